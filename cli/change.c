/* The commands that change rows in place: delete, update and add-files. */
#include "command.h"
#include "print.h"

#include <inttypes.h>
#include <string.h>

static const option_spec all_option = {"all", NULL, "every row, in place of --where"};
static const option_spec set_option = {"set", "COLUMN=VALUE",
                                       "the value is read as the column's type; may be repeated"};
static const option_spec set_null_option = {"set-null", "COLUMN", "may be repeated"};
static const option_spec allow_duplicates_option = {"allow-duplicates", NULL,
                                                    "do not refuse a file that the table already has"};

static void json_change(const invocation *call, const bergy_write_result *result) {
    json_open(NULL, '{');
    json_text("table", call->operands.items[0]);
    if (result->has_snapshot) {
        json_integer("snapshot_id", result->snapshot_id);
    } else {
        json_text("snapshot_id", NULL);
    }
    json_integer("rows_inserted", result->rows_inserted);
    json_integer("rows_updated", result->rows_updated);
    json_integer("rows_deleted", result->rows_deleted);
    json_integer("files_added", result->files_added);
    json_integer("bytes_added", result->bytes_added);
    json_real("seconds", seconds_taken(call));
    json_checks(call);
    json_close('}');
}

void report_change(const invocation *call, const char *verb, int64_t count, const char *preposition,
                   const bergy_write_result *result) {
    if (option(call, &json_option)) {
        json_change(call, result);
        return;
    }
    if (!result->has_snapshot) {
        print("No row of %s changed\n", ESCAPED(call->operands.items[0]));
        return;
    }
    print("%s %s %s %s", verb, spell_amount(count, "row").text, preposition,
          ESCAPED(call->operands.items[0]));
    if ((result->rows_inserted > 0) + (result->rows_updated > 0) + (result->rows_deleted > 0) > 1) {
        print(" (%s inserted, %s updated, %s deleted)", spell_count(result->rows_inserted).text,
              spell_count(result->rows_updated).text, spell_count(result->rows_deleted).text);
    }
    print(": %s, %s, snapshot %" PRId64 " (%.2f s)\n", spell_amount(result->files_added, "file").text,
          spell_size(result->bytes_added).text, result->snapshot_id, seconds_taken(call));
}

static bergy_status begin_change(invocation *call, const char *activity, bergy_write_options *options) {
    TRY(read_write_options(call, options));
    TRY(begin_transaction(call));
    options->monitor = watch_work(activity, "row");
    return BERGY_OK;
}

/* A forgotten filter must not reach every row. */
static bergy_status check_reach(invocation *call) {
    if (!option(call, &where_option) == !option(call, &all_option)) {
        return MISUSE(call, "%s needs either --where, or --all for every row", call->command->name);
    }
    return BERGY_OK;
}

static bergy_status run_delete(invocation *call) {
    bergy_write_options options;
    bergy_write_result result = BERGY_INIT(bergy_write_result);
    TRY(check_reach(call));
    TRY(begin_change(call, "Deleting", &options));
    TRY(bergy_transaction_delete(call->transaction, call->filter, &options, &result, &call->error));
    TRY(bergy_transaction_commit(call->transaction, &call->error));
    report_change(call, "Deleted", result.rows_deleted, "from", &result);
    return BERGY_OK;
}

static bergy_status read_assignments(invocation *call, bergy_assignment *assignments, size_t *count) {
    for (const given_option *given = call->options; given < call->options + call->option_count; given++) {
        if (is_option(given, &set_null_option)) {
            assignments[(*count)++] = (bergy_assignment){sizeof *assignments, given->value};
        } else if (is_option(given, &set_option)) {
            bergy_assignment *next = &assignments[(*count)++];
            next->size = sizeof *next;
            TRY(split_pair(call, &set_option, given->value, &next->column, &next->value.bytes));
            next->value.kind = BERGY_LITERAL_STRING;
            next->value.byte_count = strlen(next->value.bytes);
        }
    }
    return *count > 0 ? BERGY_OK : MISUSE(call, "update needs --set or --set-null");
}

static bergy_status run_update(invocation *call) {
    bergy_write_options options;
    bergy_write_result result = BERGY_INIT(bergy_write_result);
    bergy_assignment *assignments = allocate(call, call->option_count * sizeof *assignments);
    size_t count = 0;
    TRY(assignments ? read_assignments(call, assignments, &count) : BERGY_NO_MEMORY);
    TRY(check_reach(call));
    TRY(begin_change(call, "Updating", &options));
    TRY(bergy_transaction_update(call->transaction, assignments, count, call->filter, &options, &result,
                                 &call->error));
    TRY(bergy_transaction_commit(call->transaction, &call->error));
    report_change(call, "Updated", result.rows_updated, "of", &result);
    return BERGY_OK;
}

static bergy_status run_add_files(invocation *call) {
    bergy_write_options options;
    bergy_write_result result = BERGY_INIT(bergy_write_result);
    TRY(begin_change(call, "Adding", &options));
    TRY(bergy_transaction_add_files(call->transaction, call->operands.items + 1, call->operands.count - 1,
                                    option(call, &allow_duplicates_option), &options, &result, &call->error));
    TRY(bergy_transaction_commit(call->transaction, &call->error));
    report_change(call, "Added", result.rows_inserted, "to", &result);
    return BERGY_OK;
}

const command delete_command = {
    "delete",
    "TABLE",
    1,
    1,
    OPTIONS(&where_option, &all_option, WRITE_OPTIONS),
    "delete the rows that match a filter",
    EXAMPLES("delete shop.orders --where \"status = 'void'\"", "delete shop.orders --all --branch backfill"),
    run_delete,
};

const command update_command = {
    "update",
    "TABLE",
    1,
    1,
    OPTIONS(&set_option, &set_null_option, &where_option, &all_option, WRITE_OPTIONS),
    "set columns in the rows that match a filter",
    EXAMPLES("update shop.orders --set status=void --where 'id = 7'",
             "update shop.orders --set-null note --all"),
    run_update,
};

const command add_files_command = {
    "add-files",
    "TABLE FILE...",
    2,
    SIZE_MAX,
    OPTIONS(&allow_duplicates_option, WRITE_OPTIONS),
    "adopt Parquet files where they lie, without copying them",
    EXAMPLES("add-files shop.orders archive/*.parquet"),
    run_add_files,
};
