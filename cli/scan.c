/* The commands that read a snapshot: scan, changes, inspect, count and plan. */
#include "command.h"
#include "print.h"

#include <inttypes.h>
#include <string.h>

#define PERCENT 100

static bergy_status read_time(invocation *call, bergy_scan_options *options) {
    const char *text = option(call, OPTION_AS_OF);
    if (!text || strspn(text, "0123456789") == strlen(text)) {
        return option_number(call, OPTION_AS_OF, &options->has_as_of, &options->as_of_ms);
    }
    options->has_as_of = true;
    const bergy_status status = bergy_time_parse(text, &options->as_of_ms, &call->error);
    call->is_misused = status != BERGY_OK;
    return status;
}

/* Several --where must all hold. */
static bergy_status read_filter(invocation *call, bergy_filter **filter) {
    const word_list *given = &call->options[OPTION_WHERE];
    bergy_filter **terms = allocate(call, given->count * sizeof(bergy_filter *));
    if (!terms) {
        return BERGY_NO_MEMORY;
    }
    bergy_status status = BERGY_OK;
    for (size_t i = 0; i < given->count && status == BERGY_OK; i++) {
        status = bergy_filter_parse(given->items[i], &terms[i], &call->error);
    }
    if (status == BERGY_OK) {
        status = bergy_filter_and(terms, given->count, filter, &call->error);
    }
    for (size_t i = 0; i < given->count; i++) {
        bergy_filter_free(terms[i]);
    }
    return status;
}

/* Opens the table too, once the command line is known to make sense. */
static bergy_status read_options(invocation *call, bergy_scan_options *options) {
    *options = (bergy_scan_options)BERGY_INIT(bergy_scan_options);
    const option_id end = option(call, OPTION_TO) ? OPTION_TO : OPTION_SNAPSHOT;
    word_list columns;
    TRY(option_list(call, OPTION_SELECT, &columns));
    TRY(option_number(call, OPTION_LIMIT, &options->has_limit, &options->limit));
    TRY(option_number(call, end, &options->has_snapshot_id, &options->snapshot_id));
    TRY(option_number(call, OPTION_FROM, &options->has_from_snapshot_id, &options->from_snapshot_id));
    TRY(read_time(call, options));
    options->ref = option(call, OPTION_REF);
    options->columns = columns.items;
    options->column_count = columns.count;
    options->keep_column_order = true;
    if (options->has_snapshot_id + options->has_as_of + (options->ref != NULL) > 1 ||
        (end == OPTION_TO && option(call, OPTION_SNAPSHOT))) {
        return MISUSE(call, "give only one of %s--snapshot, --ref and --as-of",
                      end == OPTION_TO ? "--to, " : "");
    }

    TRY(open_table(call));
    TRY(option(call, OPTION_WHERE) ? read_filter(call, &call->filter) : BERGY_OK);
    options->filter = call->filter;
    return BERGY_OK;
}

static bergy_status open_scan(invocation *call, bergy_scan_kind kind) {
    bergy_scan_options options;
    TRY(read_options(call, &options));
    options.kind = kind;
    return bergy_scan_create(call->table, &options, &call->scan, &call->error);
}

static bergy_status print_scan(invocation *call, bergy_scan_kind kind) {
    row_output output;
    struct ArrowArrayStream rows;
    TRY(choose_output(call, &output));
    TRY(open_scan(call, kind));
    TRY(bergy_scan_read(call->scan, &rows, &call->error));
    return write_rows(call, output, bergy_scan_schema(call->scan), &rows);
}

bergy_status run_scan(invocation *call) {
    return print_scan(call, BERGY_SCAN_ROWS);
}

bergy_status run_changes(invocation *call) {
    return print_scan(call, option(call, OPTION_APPENDS_ONLY) ? BERGY_SCAN_APPENDS : BERGY_SCAN_CHANGES);
}

bergy_status run_inspect(invocation *call) {
    row_output output;
    bergy_scan_options options;
    struct ArrowArrayStream rows;
    TRY(choose_output(call, &output));
    TRY(read_options(call, &options));
    TRY(bergy_table_inspect(call->table, call->operands.items[1], &options, &rows, &call->error));
    return write_rows(call, output, NULL, &rows);
}

static void json_snapshot_id(const invocation *call) {
    bergy_snapshot_info snapshot = BERGY_INIT(bergy_snapshot_info);
    if (bergy_scan_snapshot(call->scan, &snapshot)) {
        json_integer("snapshot_id", snapshot.snapshot_id);
    } else {
        json_text("snapshot_id", NULL);
    }
}

bergy_status run_count(invocation *call) {
    int64_t count;
    TRY(open_scan(call, BERGY_SCAN_ROWS));
    TRY(bergy_scan_count(call->scan, NULL, &count, &call->error));
    if (option(call, OPTION_JSON)) {
        json_open(NULL, '{');
        json_integer("count", count);
        json_snapshot_id(call);
        json_close('}');
    } else {
        print("%" PRId64 "\n", count);
    }
    return BERGY_OK;
}

static bergy_status list_files(invocation *call, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const bergy_file *file;
        bergy_file_info info = BERGY_INIT(bergy_file_info);
        TRY(bergy_scan_file_at(call->scan, i, &file, &call->error));
        bergy_file_describe(file, &info);
        if (option(call, OPTION_JSON)) {
            json_open(NULL, '{');
            json_text("file_path", info.path);
            json_integer("record_count", info.record_count);
            json_integer("file_size_in_bytes", info.file_size_in_bytes);
            json_close('}');
        } else {
            print("%s%16s %10s  ", i ? "" : "\n", spell_amount(info.record_count, "row").text,
                  spell_size(info.file_size_in_bytes).text);
            print_escaped(stdout, info.path);
            print("\n");
        }
    }
    return BERGY_OK;
}

static void json_plan(const bergy_plan_summary *plan) {
    json_integer("manifests_total", plan->manifests_total);
    json_integer("manifests_read", plan->manifests_read);
    json_integer("files_total", plan->files_total);
    json_integer("files_skipped_by_manifest", plan->files_skipped_by_manifest);
    json_integer("files_skipped_by_partition", plan->files_skipped_by_partition);
    json_integer("files_skipped_by_statistics", plan->files_skipped_by_statistics);
    json_integer("files_planned", plan->files_planned);
    json_integer("delete_files", plan->delete_files);
    json_integer("rows_total", plan->rows_total);
    json_integer("rows_planned", plan->rows_planned);
    json_integer("bytes_planned", plan->bytes_planned);
    json_real("planning_ratio", plan->planning_ratio);
}

static void print_plan(const bergy_plan_summary *plan) {
    print("Files in the snapshot   %10s   %s in %s\n", spell_count(plan->files_total).text,
          spell_amount(plan->rows_total, "row").text, spell_amount(plan->manifests_total, "manifest").text);
    print("  skipped by manifest   %10s\n", spell_count(plan->files_skipped_by_manifest).text);
    print("  skipped by partition  %10s\n", spell_count(plan->files_skipped_by_partition).text);
    print("  skipped by statistics %10s\n", spell_count(plan->files_skipped_by_statistics).text);
    print("Files to read           %10s   %s, %s (%.1f%% of the files)\n",
          spell_count(plan->files_planned).text, spell_amount(plan->rows_planned, "row").text,
          spell_size(plan->bytes_planned).text, plan->planning_ratio * PERCENT);
    if (plan->delete_files > 0) {
        print("Delete files to apply   %10s\n", spell_count(plan->delete_files).text);
    }
}

bergy_status run_plan(invocation *call) {
    bergy_plan_summary plan = BERGY_INIT(bergy_plan_summary);
    TRY(open_scan(call, BERGY_SCAN_ROWS));
    TRY(bergy_scan_explain(call->scan, &plan, &call->error));
    const size_t listed = option(call, OPTION_FILES) ? (size_t)plan.files_planned : 0;
    if (!option(call, OPTION_JSON)) {
        print_plan(&plan);
        return list_files(call, listed);
    }

    json_open(NULL, '{');
    json_snapshot_id(call);
    json_plan(&plan);
    if (option(call, OPTION_FILES)) {
        json_open("files", '[');
        TRY(list_files(call, listed));
        json_close(']');
    }
    json_close('}');
    return BERGY_OK;
}
