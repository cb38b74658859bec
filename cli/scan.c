/* scan, count and plan. */
#include "command.h"
#include "print.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define PARQUET "parquet"
#define PERCENT 100

static const struct {
    const char *name;
    bergy_text_format format;
} text_formats[] = {
    {"csv", BERGY_TEXT_CSV},   {"jsonl", BERGY_TEXT_JSON_LINES}, {"ndjson", BERGY_TEXT_JSON_LINES},
    {"json", BERGY_TEXT_JSON}, {"table", BERGY_TEXT_TABLE},
};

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

static bergy_status open_scan(invocation *call) {
    bergy_scan_options options = BERGY_INIT(bergy_scan_options);
    word_list columns;
    TRY(option_list(call, OPTION_SELECT, &columns));
    TRY(option_number(call, OPTION_LIMIT, &options.has_limit, &options.limit));
    TRY(option_number(call, OPTION_SNAPSHOT, &options.has_snapshot_id, &options.snapshot_id));
    TRY(read_time(call, &options));
    options.ref = option(call, OPTION_REF);
    options.columns = columns.items;
    options.column_count = columns.count;
    options.keep_column_order = true;
    if (options.has_snapshot_id + options.has_as_of + (options.ref != NULL) > 1) {
        return MISUSE(call, "give only one of --snapshot, --ref and --as-of");
    }

    bergy_filter *filter;
    TRY(open_table(call));
    TRY(read_filter(call, &filter));
    options.filter = filter;
    const bergy_status status = bergy_scan_create(call->table, &options, &call->scan, &call->error);
    bergy_filter_free(filter);
    return status;
}

static const char *choose_format(const invocation *call) {
    const char *output = option(call, OPTION_OUTPUT);
    const char *ending = output ? strrchr(output, '.') : NULL;
    if (option(call, OPTION_FORMAT)) {
        return option(call, OPTION_FORMAT);
    }
    if (ending && !strchr(ending, '/')) {
        return ending + 1;
    }
    if (option(call, OPTION_JSON)) {
        return "json";
    }
    return !output && isatty(STDOUT_FILENO) ? "table" : "csv";
}

static bool write_piece(void *file, const char *text, size_t size) {
    return fwrite(text, 1, size, file) == size;
}

static bergy_status write_text(invocation *call, bergy_text_format format, struct ArrowArrayStream *rows) {
    const char *output = option(call, OPTION_OUTPUT);
    const bool is_to_file = output && strcmp(output, "-") != 0;
    FILE *file = is_to_file ? fopen(output, "wb") : stdout;
    if (!file) {
        const int cause = errno;
        rows->release(rows);
        return FAIL(call, BERGY_IO_FAILED, "cannot create %s: %s", output, strerror(cause));
    }

    const bergy_text_options options = {sizeof options, format, bergy_scan_schema(call->scan), write_piece,
                                        file};
    const bergy_status status = bergy_io_write_text(rows, &options, &call->error);
    const bool is_closed = !is_to_file || fclose(file) == 0;
    if (status == BERGY_CANCELLED || (status == BERGY_OK && !is_closed)) {
        return FAIL(call, BERGY_IO_FAILED, "cannot write to %s: %s", is_to_file ? output : "standard output",
                    strerror(errno));
    }
    return status;
}

bergy_status run_scan(invocation *call) {
    const char *format = choose_format(call);
    const bool is_parquet = strcasecmp(format, PARQUET) == 0;
    size_t choice = 0;
    while (choice < COUNT_OF(text_formats) && strcasecmp(format, text_formats[choice].name) != 0) {
        choice++;
    }
    if (!is_parquet && choice == COUNT_OF(text_formats)) {
        return MISUSE(call, "'%s' is no format; give --format table, csv, jsonl, json or parquet", format);
    }
    if (is_parquet && (!option(call, OPTION_OUTPUT) || strcmp(option(call, OPTION_OUTPUT), "-") == 0)) {
        return MISUSE(call, "Parquet goes to a file; name it with -o");
    }

    struct ArrowArrayStream rows;
    TRY(open_scan(call));
    TRY(bergy_scan_read(call->scan, &rows, &call->error));
    return is_parquet ? bergy_io_write_parquet(&rows, option(call, OPTION_OUTPUT), &call->error)
                      : write_text(call, text_formats[choice].format, &rows);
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
    TRY(open_scan(call));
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
}

bergy_status run_plan(invocation *call) {
    bergy_plan_summary plan = BERGY_INIT(bergy_plan_summary);
    TRY(open_scan(call));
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
