/* The plan command: what each level of pruning removes from a scan. */
#include "chart.h"
#include "scan.h"

#define PERCENT 100
#define MOST_LEVELS 14

static const option_spec files_option = {"files", NULL, "list the planned files too"};
static const option_spec analyze_option = {"analyze", NULL,
                                           "read the rows too, to show what is skipped inside the files"};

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
    JSON_COUNT(plan, manifests_total);
    JSON_COUNT(plan, manifests_read);
    JSON_COUNT(plan, files_total);
    JSON_COUNT(plan, files_skipped_by_manifest);
    JSON_COUNT(plan, files_skipped_by_partition);
    JSON_COUNT(plan, files_skipped_by_statistics);
    JSON_COUNT(plan, files_planned);
    JSON_COUNT(plan, delete_files);
    JSON_COUNT(plan, rows_total);
    JSON_COUNT(plan, rows_planned);
    JSON_COUNT(plan, bytes_planned);
    json_real("planning_ratio", plan->planning_ratio);
    JSON_COUNT(plan, files_without_statistics);
    json_text("cause", bergy_pruning_cause_name(plan->cause));
    json_text("remedy", plan->remedy);
}

static void json_metrics(const bergy_read_metrics *metrics) {
    json_open("metrics", '{');
    JSON_COUNT(metrics, files_opened);
    JSON_COUNT(metrics, row_groups_read);
    JSON_COUNT(metrics, row_groups_skipped_by_statistics);
    JSON_COUNT(metrics, row_groups_skipped_by_dictionary);
    JSON_COUNT(metrics, row_groups_skipped_by_bloom_filter);
    JSON_COUNT(metrics, rows_skipped_by_page_index);
    JSON_COUNT(metrics, rows_read);
    JSON_COUNT(metrics, rows_returned);
    JSON_COUNT(metrics, bytes_read);
    json_real("refinement_ratio", metrics->refinement_ratio);
    json_close('}');
}

/* Each level takes its part away from what the one above has left. */
typedef struct funnel {
    chart_row rows[MOST_LEVELS];
    size_t count;
} funnel;

static chart_row *add_level(funnel *levels, const char *label, int64_t kept, int64_t removed,
                            int64_t figure) {
    chart_row *row = &levels->rows[levels->count++];
    *row = (chart_row){.figure = spell_count(figure), .kept = kept, .removed = removed, .look = BLUE};
    WRITE_TEXT(row->label, "%s", label);
    return row;
}

static chart_row *add_start(funnel *levels, const char *heading, const char *label, int64_t total) {
    chart_row *row = add_level(levels, label, total, 0, total);
    row->heading = heading;
    return row;
}

static void add_removal(funnel *levels, const char *label, int64_t removed) {
    add_level(levels, label, levels->rows[levels->count - 1].kept - removed, removed, removed);
}

static chart_row *add_end(funnel *levels, const char *label, int64_t left) {
    chart_row *row = add_level(levels, label, left, 0, left);
    row->look = GREEN;
    return row;
}

static void add_files(funnel *levels, const bergy_plan_summary *plan) {
    chart_row *start = add_start(levels, "Files", "in the snapshot", plan->files_total);
    add_removal(levels, "skipped by manifest", plan->files_skipped_by_manifest);
    add_removal(levels, "skipped by partition", plan->files_skipped_by_partition);
    add_removal(levels, "skipped by statistics", plan->files_skipped_by_statistics);
    chart_row *end = add_end(levels, "to read", plan->files_planned);
    WRITE_TEXT(start->note, "%s", spell_amount(plan->rows_total, "row").text);
    WRITE_TEXT(levels->rows[1].note, "%s of %s read", spell_count(plan->manifests_read).text,
               spell_amount(plan->manifests_total, "manifest").text);
    WRITE_TEXT(end->note, "%s, %s", spell_amount(plan->rows_planned, "row").text,
               spell_size(plan->bytes_planned).text);
}

static void add_reading(funnel *levels, const bergy_read_metrics *metrics) {
    add_start(levels, "Row groups", "in those files",
              metrics->row_groups_read + metrics->row_groups_skipped_by_statistics +
                  metrics->row_groups_skipped_by_dictionary + metrics->row_groups_skipped_by_bloom_filter);
    add_removal(levels, "skipped by statistics", metrics->row_groups_skipped_by_statistics);
    add_removal(levels, "skipped by bloom filter", metrics->row_groups_skipped_by_bloom_filter);
    add_removal(levels, "skipped by dictionary", metrics->row_groups_skipped_by_dictionary);
    add_end(levels, "read", metrics->row_groups_read);

    add_start(levels, "Rows", "in those row groups",
              metrics->rows_read + metrics->rows_skipped_by_page_index);
    add_removal(levels, "skipped by page index", metrics->rows_skipped_by_page_index);
    add_removal(levels, "filtered or deleted", metrics->rows_read - metrics->rows_returned);
    chart_row *end = add_end(levels, "returned", metrics->rows_returned);
    WRITE_TEXT(end->note, "%s read", spell_size(metrics->bytes_read).text);
}

/* `metrics` may be NULL. */
static void print_plan(const bergy_plan_summary *plan, const bergy_read_metrics *metrics) {
    funnel levels = {0};
    add_files(&levels, plan);
    if (metrics) {
        add_reading(&levels, metrics);
    }
    draw_chart(levels.rows, levels.count);

    char verdict[LONGEST_LINE];
    WRITE_TEXT(verdict, "The scan reads %.1f%% of the files%s.", plan->planning_ratio * PERCENT,
               plan->delete_files > 0
                   ? spell(", and applies %s", spell_amount(plan->delete_files, "delete file").text).text
                   : "");
    print_wrapped(stdout, 0, verdict);
    const char *remedy = metrics ? metrics->remedy : plan->remedy;
    if (remedy) {
        print("Little is skipped, because of %s. ",
              bergy_pruning_cause_name(metrics ? metrics->cause : plan->cause));
        print_escaped(stdout, remedy);
        print("\n");
    }
}

static bergy_status read_all(invocation *call, bergy_read_metrics *metrics) {
    struct ArrowArrayStream rows;
    TRY(watch_scan(call, "Reading"));
    TRY(bergy_scan_read(call->scan, &rows, &call->error));
    struct ArrowArray batch;
    int failure;
    while ((failure = rows.get_next(&rows, &batch)) == 0 && batch.release) {
        batch.release(&batch);
    }
    const bergy_status status =
        failure ? FAIL(call, BERGY_IO_FAILED, "%s", rows.get_last_error(&rows)) : BERGY_OK;
    rows.release(&rows);
    bergy_scan_metrics(call->scan, metrics);
    return status;
}

static bergy_status run_plan(invocation *call) {
    bergy_plan_summary plan = BERGY_INIT(bergy_plan_summary);
    bergy_read_metrics metrics = BERGY_INIT(bergy_read_metrics);
    const bool analyzes = option(call, &analyze_option);
    TRY(open_scan(call, BERGY_SCAN_ROWS));
    TRY(bergy_scan_explain(call->scan, &plan, &call->error));
    TRY(analyzes ? read_all(call, &metrics) : BERGY_OK);
    const size_t listed = option(call, &files_option) ? (size_t)plan.files_planned : 0;
    if (!option(call, &json_option)) {
        print_plan(&plan, analyzes ? &metrics : NULL);
        return list_files(call, listed);
    }

    json_open(NULL, '{');
    json_snapshot_id(call);
    json_plan(&plan);
    if (analyzes) {
        json_metrics(&metrics);
    }
    if (option(call, &files_option)) {
        json_open("files", '[');
        TRY(list_files(call, listed));
        json_close(']');
    }
    json_close('}');
    return BERGY_OK;
}

const command plan_command = {
    "plan",
    "TABLE",
    1,
    1,
    OPTIONS(SCAN_OPTIONS, &files_option, &analyze_option),
    "show what each level of pruning removes from a scan",
    EXAMPLES("plan shop.orders --where \"ts >= '2026-07-01'\"",
             "plan shop.orders --where 'id = 7' --analyze"),
    run_plan,
};
