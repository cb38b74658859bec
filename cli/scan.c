/* The commands that read a snapshot: scan, changes, inspect, count and plan. */
#include "command.h"
#include "print.h"

#include <inttypes.h>
#include <string.h>

#define PERCENT 100
#define SNAPSHOT_OPTIONS &snapshot_option, &ref_option, &as_of_option
#define SCAN_OPTIONS &where_option, &select_option, &limit_option, SNAPSHOT_OPTIONS
#define OUTPUT_OPTIONS &format_option, &output_option

static const option_spec select_option = {"select", "COLUMNS",
                                          "the columns, with commas between; dots reach nested fields"};
static const option_spec snapshot_option = {"snapshot", "ID", "read this snapshot"};
static const option_spec ref_option = {"ref", "NAME", "read this branch or tag"};
static const option_spec as_of_option = {
    "as-of", "TIME", "read the table as it was then: ISO 8601, milliseconds, or an age such as 2h"};
static const option_spec from_option = {"from", "ID",
                                        "start after this snapshot (default: from an empty table)"};
static const option_spec to_option = {"to", "ID", "end with this snapshot; the same as --snapshot"};
static const option_spec appends_only_option = {"appends-only", NULL,
                                                "only the rows that appends added, with no change columns"};
static const option_spec files_option = {"files", NULL, "list the planned files too"};

/* Opens the table too, once the command line is known to make sense. */
static bergy_status read_options(invocation *call, bergy_scan_options *options) {
    *options = (bergy_scan_options)BERGY_INIT(bergy_scan_options);
    const option_spec *end = option(call, &to_option) ? &to_option : &snapshot_option;
    word_list columns;
    TRY(option_list(call, &select_option, &columns));
    TRY(option_number(call, &limit_option, &options->has_limit, &options->limit));
    TRY(option_number(call, end, &options->has_snapshot_id, &options->snapshot_id));
    TRY(option_number(call, &from_option, &options->has_from_snapshot_id, &options->from_snapshot_id));
    TRY(option_time(call, &as_of_option, &options->has_as_of, &options->as_of_ms));
    options->ref = option(call, &ref_option);
    options->columns = columns.items;
    options->column_count = columns.count;
    options->keep_column_order = true;
    if (options->has_snapshot_id + options->has_as_of + (options->ref != NULL) > 1 ||
        (end == &to_option && option(call, &snapshot_option))) {
        return MISUSE(call, "give only one of %s--snapshot, --ref and --as-of",
                      end == &to_option ? "--to, " : "");
    }

    TRY(open_table(call));
    TRY(read_filter(call));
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

static bergy_status run_count(invocation *call) {
    int64_t count;
    TRY(open_scan(call, BERGY_SCAN_ROWS));
    TRY(bergy_scan_count(call->scan, NULL, &count, &call->error));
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

static bergy_status list_files(invocation *call, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const bergy_file *file;
        bergy_file_info info = BERGY_INIT(bergy_file_info);
        TRY(bergy_scan_file_at(call->scan, i, &file, &call->error));
        bergy_file_describe(file, &info);
        if (option(call, &json_option)) {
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
    json_integer("files_without_statistics", plan->files_without_statistics);
    json_text("cause", bergy_pruning_cause_name(plan->cause));
    json_text("remedy", plan->remedy);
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
    if (plan->remedy) {
        print("\nLittle is skipped, because of %s. ", bergy_pruning_cause_name(plan->cause));
        print_escaped(stdout, plan->remedy);
        print("\n");
    }
}

static bergy_status run_plan(invocation *call) {
    bergy_plan_summary plan = BERGY_INIT(bergy_plan_summary);
    TRY(open_scan(call, BERGY_SCAN_ROWS));
    TRY(bergy_scan_explain(call->scan, &plan, &call->error));
    const size_t listed = option(call, &files_option) ? (size_t)plan.files_planned : 0;
    if (!option(call, &json_option)) {
        print_plan(&plan);
        return list_files(call, listed);
    }

    json_open(NULL, '{');
    json_snapshot_id(call);
    json_plan(&plan);
    if (option(call, &files_option)) {
        json_open("files", '[');
        TRY(list_files(call, listed));
        json_close(']');
    }
    json_close('}');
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

const command plan_command = {
    "plan",
    "TABLE",
    1,
    1,
    OPTIONS(SCAN_OPTIONS, &files_option),
    "show how many files a scan would skip, and why",
    EXAMPLES("plan shop.orders --where \"ts >= '2026-07-01'\"", "plan shop.orders --where 'id = 7' --files"),
    run_plan,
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

const command inspect_command = {
    "inspect",
    "TABLE KIND",
    2,
    2,
    OPTIONS(&where_option, SNAPSHOT_OPTIONS, OUTPUT_OPTIONS),
    "print a metadata table, such as snapshots, manifests, files or partitions",
    EXAMPLES("inspect shop.orders partitions --where \"region = 'EU'\"",
             "inspect shop.orders files -o files.parquet"),
    run_inspect,
};
