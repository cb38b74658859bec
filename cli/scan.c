/* The commands that read a snapshot's rows: scan, changes, inspect and count. */
#include "scan.h"

#include "print.h"

#include <inttypes.h>

const option_spec select_option = {"select", "COLUMNS",
                                   "the columns, with commas between; dots reach nested fields"};
const option_spec read_snapshot_option = {"snapshot", "ID", "read this snapshot"};
const option_spec read_ref_option = {"ref", "REF", "read this branch or tag"};
const option_spec read_as_of_option = {
    "as-of", "TIME", "read the table as it was then: ISO 8601, milliseconds, or an age such as 2h"};
static const option_spec from_option = {"from", "ID",
                                        "start after this snapshot (default: from an empty table)"};
static const option_spec to_option = {"to", "ID", "end with this snapshot; the same as --snapshot"};
static const option_spec appends_only_option = {"appends-only", NULL,
                                                "only the rows that appends added, with no change columns"};

/* Opens the table too, once the command line is known to make sense. */
static bergy_status read_options(invocation *call, bergy_scan_options *options) {
    *options = (bergy_scan_options)BERGY_INIT(bergy_scan_options);
    const option_spec *end = option(call, &to_option) ? &to_option : &read_snapshot_option;
    word_list columns;
    TRY(option_list(call, &select_option, &columns));
    TRY(option_number(call, &limit_option, &options->has_limit, &options->limit));
    TRY(option_number(call, end, &options->has_snapshot_id, &options->snapshot_id));
    TRY(option_number(call, &from_option, &options->has_from_snapshot_id, &options->from_snapshot_id));
    TRY(option_time(call, &read_as_of_option, &options->has_as_of, &options->as_of_ms));
    options->ref = option(call, &read_ref_option);
    options->columns = columns.items;
    options->column_count = columns.count;
    options->keep_column_order = true;
    if (options->has_snapshot_id + options->has_as_of + (options->ref != NULL) > 1 ||
        (end == &to_option && option(call, &read_snapshot_option))) {
        return MISUSE(call, "give only one of %s--snapshot, --ref and --as-of",
                      end == &to_option ? "--to, " : "");
    }

    TRY(open_table(call));
    TRY(read_filter(call));
    options->filter = call->filter;
    return BERGY_OK;
}

bergy_status open_scan(invocation *call, bergy_scan_kind kind) {
    bergy_scan_options options;
    TRY(read_options(call, &options));
    options.kind = kind;
    return bergy_scan_create(call->table, &options, &call->scan, &call->error);
}

static int64_t count_rows_passed(void *scan) {
    bergy_read_metrics metrics = BERGY_INIT(bergy_read_metrics);
    bergy_scan_metrics(scan, &metrics);
    return metrics.rows_read + metrics.rows_skipped_by_page_index;
}

bergy_status watch_scan(invocation *call, const char *activity) {
    watch_work(activity, "row");
    /* A limit may end the read long before its plan does, and changes have no single plan. */
    if (can_redraw(stderr) && !option(call, &limit_option) && call->command != &changes_command) {
        bergy_plan_summary plan = BERGY_INIT(bergy_plan_summary);
        TRY(bergy_scan_explain(call->scan, &plan, &call->error));
        measure_work(plan.rows_planned, count_rows_passed, call->scan);
    }
    return BERGY_OK;
}

static bergy_status print_scan(invocation *call, bergy_scan_kind kind) {
    row_output output;
    struct ArrowArrayStream rows;
    TRY(choose_output(call, &output));
    TRY(open_scan(call, kind));
    TRY(begin_output(call, &output));
    TRY(goes_to_disk(call, &output) ? watch_scan(call, "Writing") : BERGY_OK);
    TRY(bergy_scan_read(call->scan, &rows, &call->error));
    output.text.columns = bergy_scan_schema(call->scan);
    return write_rows(call, &output, &rows);
}

static bergy_status run_scan(invocation *call) {
    return print_scan(call, BERGY_SCAN_ROWS);
}

static bergy_status run_changes(invocation *call) {
    return print_scan(call, option(call, &appends_only_option) ? BERGY_SCAN_APPENDS : BERGY_SCAN_CHANGES);
}

static bergy_status run_inspect(invocation *call) {
    row_output output;
    bergy_scan_options options;
    struct ArrowArrayStream rows;
    TRY(choose_output(call, &output));
    TRY(read_options(call, &options));
    TRY(begin_output(call, &output));
    if (goes_to_disk(call, &output)) {
        watch_work("Writing", "row");
    }
    TRY(bergy_table_inspect(call->table, call->operands.items[1], &options, &rows, &call->error));
    return write_rows(call, &output, &rows);
}

void json_snapshot_id(const invocation *call) {
    bergy_snapshot_info snapshot = BERGY_INIT(bergy_snapshot_info);
    if (bergy_scan_snapshot(call->scan, &snapshot)) {
        json_integer("snapshot_id", snapshot.snapshot_id);
    } else {
        json_text("snapshot_id", NULL);
    }
}

static bergy_status run_count(invocation *call) {
    int64_t count;
    TRY(open_scan(call, BERGY_SCAN_ROWS));
    const bergy_monitor monitor = watch_work("Counting", "row");
    TRY(bergy_scan_count(call->scan, &monitor, &count, &call->error));
    if (option(call, &json_option)) {
        json_open(NULL, '{');
        json_integer("count", count);
        json_snapshot_id(call);
        json_close('}');
    } else {
        print("%" PRId64 "\n", count);
    }
    return BERGY_OK;
}

const command scan_command = {
    "scan",
    "TABLE",
    1,
    1,
    OPTIONS(SCAN_OPTIONS, OUTPUT_OPTIONS),
    "print rows, or write them to a file",
    EXAMPLES("scan shop.orders --where 'amount > 100' --select id,amount --limit 5",
             "scan shop.orders --as-of 2h -o before.parquet", "scan shop.orders --format jsonl | head"),
    run_scan,
};

const command count_command = {
    "count",
    "TABLE",
    1,
    1,
    OPTIONS(SCAN_OPTIONS),
    "count rows",
    EXAMPLES("count shop.orders --as-of 2026-07-01", "count shop.orders --where \"region = 'EU'\""),
    run_count,
};

const command changes_command = {
    "changes",
    "TABLE",
    1,
    1,
    OPTIONS(SCAN_OPTIONS, &from_option, &to_option, &appends_only_option, OUTPUT_OPTIONS),
    "print the rows inserted and deleted between two snapshots",
    EXAMPLES("changes shop.orders --from 4358109269873137077",
             "changes shop.orders --appends-only -o new.csv"),
    run_changes,
};

static const char *const kinds[] = {
    "snapshots",     "history",     "refs",      "metadata_log_entries", "manifests",
    "partitions",    "entries",     "files",     "data_files",           "delete_files",
    "all_manifests", "all_entries", "all_files", "all_data_files",       "all_delete_files"};

const command inspect_command = {
    "inspect",
    "TABLE KIND",
    2,
    2,
    OPTIONS(&where_option, SNAPSHOT_OPTIONS, OUTPUT_OPTIONS),
    "print a metadata table, such as snapshots, files or partitions",
    EXAMPLES("inspect shop.orders partitions --where \"region = 'EU'\"",
             "inspect shop.orders files -o files.parquet"),
    run_inspect,
    CHOICES(kinds),
};
