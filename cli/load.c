#include "command.h"
#include "print.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_SIZE 65536

static const char *const modes[] = {[BERGY_WRITE_APPEND] = "append",
                                    [BERGY_WRITE_OVERWRITE] = "overwrite",
                                    [BERGY_WRITE_OVERWRITE_PARTITIONS] = "overwrite-partitions",
                                    [BERGY_WRITE_UPSERT] = "upsert"};
static const char *const schema_modes[] = {[BERGY_SCHEMA_MERGE] = "merge",
                                           [BERGY_SCHEMA_OVERWRITE] = "overwrite"};
static const char *const orders[] = {[BERGY_DATE_ORDER_DAY_FIRST] = "dmy",
                                     [BERGY_DATE_ORDER_MONTH_FIRST] = "mdy"};

static const option_spec mode_option = {
    "mode", "MODE", "append (the default), overwrite, overwrite-partitions or upsert", CHOICES(modes)};
static const option_spec replaced_option = {"where", "FILTER", "overwrite only the rows that match"};
static const option_spec key_option = {"key", "COLUMNS",
                                       "what an upsert matches on (default: the identifier fields)"};
static const option_spec insert_only_option = {"insert-only", NULL, "an upsert leaves rows that match alone"};
static const option_spec update_only_option = {"update-only", NULL, "an upsert adds no rows"};
static const option_spec equality_deletes_option = {"equality-deletes", NULL,
                                                    "an upsert writes without reading the table"};
static const option_spec schema_mode_option = {
    "schema-mode", "MODE", "merge adds the files' new columns; overwrite also drops the others",
    CHOICES(schema_modes)};
static const option_spec delimiter_option = {"delimiter", "CHAR",
                                             "between CSV values, or \"tab\"; detected by default"};
static const option_spec decimal_option = {"decimal", "CHAR", "the decimal mark in CSV, . or ,"};
static const option_spec date_order_option = {
    "date-order", "ORDER", "dmy or mdy, for CSV dates such as 03/04/2026", CHOICES(orders)};
static const option_spec null_option = {"null", "TEXT", "a CSV value that stands for null in every column"};

static bool copy_all(FILE *from, FILE *to) {
    char piece[COPY_SIZE];
    size_t size = sizeof piece;
    while (size == sizeof piece) {
        size = fread(piece, 1, sizeof piece, from);
        if (ferror(from) || fwrite(piece, 1, size, to) != size) {
            return false;
        }
    }
    return fflush(to) == 0;
}

/* Files are read twice, which a pipe does not allow. The copy has no name, and goes with the program. */
static bergy_status copy_if_piped(invocation *call, const char **location) {
    struct stat status;
    const bool is_standard_input = strcmp(*location, "-") == 0;
    if (!is_standard_input && (stat(*location, &status) != 0 || !S_ISFIFO(status.st_mode))) {
        return BERGY_OK;
    }

    const size_t path_size = sizeof "/dev/fd/2147483647";
    char *path = allocate(call, path_size);
    FILE *from = is_standard_input ? stdin : fopen(*location, "rb");
    FILE *copy = from ? tmpfile() : NULL;
    const bool is_copied = path && copy && copy_all(from, copy) &&
                           snprintf(path, path_size, "/dev/fd/%d", dup(fileno(copy))) > 0;
    const int cause = errno;
    if (from && from != stdin) {
        (void)fclose(from);
    }
    if (copy) {
        (void)fclose(copy);
    }
    if (!is_copied) {
        return FAIL(call, BERGY_IO_FAILED, "cannot copy %s to a temporary file: %s", *location,
                    strerror(cause));
    }
    *location = path;
    return BERGY_OK;
}

static bergy_status option_character(invocation *call, const option_spec *spec, char *character) {
    const char *text = option(call, spec);
    if (text && (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)) {
        text = "\t";
    }
    if (text && strlen(text) != 1) {
        return MISUSE(call, "--%s is '%s', but must be one character", spec->name, text);
    }
    *character = *(text ? text : "");
    return BERGY_OK;
}

static void print_note(void *context, const char *note) {
    (void)context;
    print_escaped(stderr, note);
    print_to(stderr, "\n");
}

static bergy_status read_options(invocation *call, bergy_read_options *options) {
    size_t order;
    TRY(option_choice(call, &date_order_option, &order));
    options->date_order = (bergy_date_order)order;
    options->takes_columns_of_files = option(call, &schema_mode_option);
    options->null_text = option(call, &null_option);
    options->on_note = print_note;
    TRY(option_character(call, &delimiter_option, &options->delimiter));
    return option_character(call, &decimal_option, &options->decimal_mark);
}

static bergy_status read_modes(invocation *call, bergy_write_options *options) {
    size_t mode;
    size_t schema_mode;
    word_list key;
    TRY(option_choice(call, &mode_option, &mode));
    TRY(option_choice(call, &schema_mode_option, &schema_mode));
    TRY(option_list(call, &key_option, &key));
    options->mode = (bergy_write_mode)mode;
    options->schema_mode = (bergy_schema_mode)schema_mode;
    options->key_columns = key.items;
    options->key_column_count = key.count;
    options->skips_updates = option(call, &insert_only_option);
    options->skips_inserts = option(call, &update_only_option);
    options->uses_equality_deletes = option(call, &equality_deletes_option);

    if (options->filter && mode != BERGY_WRITE_OVERWRITE) {
        return MISUSE(call, "--where needs --mode overwrite");
    }
    if (mode != BERGY_WRITE_UPSERT && (key.count > 0 || options->skips_updates || options->skips_inserts ||
                                       options->uses_equality_deletes)) {
        return MISUSE(call, "--key, --insert-only, --update-only and --equality-deletes need --mode upsert");
    }
    return BERGY_OK;
}

/* An existing table decides the types. */
static bergy_status open_files(invocation *call, bergy_read_options *options, struct ArrowArrayStream *rows) {
    TRY(open_catalog(call));
    const bergy_status status =
        bergy_catalog_load_table(call->catalog, call->operands.items[0], &call->table, &call->error);
    if (status == BERGY_OK) {
        bergy_table_metadata(call->table, &call->metadata);
        options->columns = bergy_metadata_schema(call->metadata);
    } else if (status != BERGY_NO_SUCH_TABLE) {
        return status;
    }

    for (size_t i = 1; i < call->operands.count; i++) {
        TRY(copy_if_piped(call, &call->operands.items[i]));
    }
    return bergy_io_read_files(call->operands.items + 1, call->operands.count - 1, options, rows,
                               &call->error);
}

static bergy_status write_audited(invocation *call, struct ArrowArrayStream *rows,
                                  const bergy_table_definition *definition,
                                  const bergy_write_options *writing, bergy_write_result *result) {
    const bergy_audit_options options = {sizeof options, writing->branch};
    bergy_status status = bergy_transaction_begin_write(call->catalog, call->operands.items[0], rows,
                                                        definition, &call->transaction, &call->error);
    if (status == BERGY_OK) {
        status = bergy_audit_begin(call->transaction, &options, &call->audit, &call->error);
    }
    if (status != BERGY_OK) {
        rows->release(rows);
        return status;
    }
    bergy_transaction *staged = call->transaction;
    call->transaction = NULL;
    TRY(bergy_transaction_write(staged, rows, writing, result, &call->error));
    return publish_audit(call, &writing->monitor);
}

static bergy_status run_load(invocation *call) {
    bergy_read_options reading = BERGY_INIT(bergy_read_options);
    bergy_table_definition definition;
    bergy_write_options writing;
    struct ArrowArrayStream rows;
    TRY(read_options(call, &reading));
    TRY(read_definition(call, &definition));
    TRY(read_write_options(call, &writing));
    TRY(read_modes(call, &writing));
    TRY(read_checks(call));
    TRY(open_files(call, &reading, &rows));

    bergy_write_result result = BERGY_INIT(bergy_write_result);
    writing.monitor = watch_work("Loading", "row");
    TRY(call->check_count > 0 ? write_audited(call, &rows, &definition, &writing, &result)
                              : bergy_catalog_write(call->catalog, call->operands.items[0], &rows,
                                                    &definition, &writing, &result, &call->error));
    report_change(call, "Loaded", result.rows_inserted + result.rows_updated,
                  call->table ? "into" : "into the new table", &result);
    return BERGY_OK;
}

const command load_command = {
    "load",
    "TABLE FILE...",
    2,
    SIZE_MAX,
    OPTIONS(&mode_option, &replaced_option, &key_option, &insert_only_option, &update_only_option,
            &equality_deletes_option, &schema_mode_option, &check_option, WRITE_OPTIONS, DEFINITION_OPTIONS,
            &delimiter_option, &decimal_option, &date_order_option, &null_option),
    "write CSV or Parquet files, or - for standard input, in one commit",
    EXAMPLES("load shop.orders orders.csv --partition-by 'day(ts)'",
             "load shop.orders changes.csv --mode upsert --key id",
             "load shop.orders july/*.parquet --check 'unique(id)'"),
    run_load,
};
