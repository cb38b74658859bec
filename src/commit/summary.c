#include "commit/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#define ADDED_FILES "added-data-files"
#define ADDED_RECORDS "added-records"
#define ADDED_SIZE "added-files-size"

static const struct {
    const char *total;
    const char *added;
} totals[] = {
    {"total-records", ADDED_RECORDS},
    {"total-files-size", ADDED_SIZE},
    {BG_SUMMARY_TOTAL_FILES, ADDED_FILES},
    {"total-delete-files", "added-delete-files"},
    {"total-position-deletes", "added-position-deletes"},
    {"total-equality-deletes", "added-equality-deletes"},
};

typedef struct tally {
    int64_t files;
    int64_t records;
    int64_t size;
} tally;

bool bg_summary_is_reserved(const char *key) {
    for (size_t i = 0; i < BG_COUNT_OF(totals); i++) {
        if (strcmp(key, totals[i].total) == 0 || strcmp(key, totals[i].added) == 0) {
            return true;
        }
    }
    return strcmp(key, BG_SUMMARY_OPERATION) == 0;
}

static bergy_status set_count(bergy_properties *summary, const char *key, int64_t count, bg_arena *arena,
                              bergy_error *error) {
    BG_TRY_ALLOC(bg_properties_set(summary, arena, key, bg_arena_format(arena, "%" PRId64, count)), error);
    return BERGY_OK;
}

static tally count_files(const bergy_file *const *files, size_t count) {
    tally sum = {(int64_t)count};
    for (size_t i = 0; i < count; i++) {
        sum.records += files[i]->record_count;
        sum.size += files[i]->file_size;
    }
    return sum;
}

static int compare_partitions(const void *a, const void *b) {
    const bergy_file *first = *(const bergy_file *const *)a;
    const bergy_file *second = *(const bergy_file *const *)b;
    return bg_partition_compare(first->spec, first->partition, second->partition);
}

static size_t end_of_partition(const bergy_file *const *sorted, size_t count, size_t start) {
    size_t end = start + 1;
    while (end < count && compare_partitions(&sorted[start], &sorted[end]) == 0) {
        end++;
    }
    return end;
}

static bergy_status describe_partition(bergy_properties *summary, const bergy_file *const *files,
                                       size_t count, bg_arena *arena, bergy_error *error) {
    bg_buffer path = {0};
    bg_buffer_append_text(&path, "partitions.");
    bg_partition_append_path(&path, files[0]->spec, files[0]->partition);
    const char *key = bg_buffer_move_to_arena(&path, arena);

    const tally sum = count_files(files, count);
    const char *value = bg_arena_format(
        arena, ADDED_FILES "=%" PRId64 "," ADDED_RECORDS "=%" PRId64 "," ADDED_SIZE "=%" PRId64, sum.files,
        sum.records, sum.size);
    BG_TRY_ALLOC(key && bg_properties_set(summary, arena, key, value), error);
    return BERGY_OK;
}

bergy_status bg_summary_add_files(bergy_properties *summary, const bergy_file *files, size_t count,
                                  size_t partition_limit, bg_arena *arena, bergy_error *error) {
    const bergy_file **sorted = BG_NEW(arena, const bergy_file *, count);
    BG_TRY_ALLOC(sorted, error);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &files[i];
    }
    qsort(sorted, count, sizeof(bergy_file *), compare_partitions);

    if (count > 0) {
        const tally sum = count_files(sorted, count);
        BG_TRY(set_count(summary, ADDED_FILES, sum.files, arena, error));
        BG_TRY(set_count(summary, ADDED_RECORDS, sum.records, arena, error));
        BG_TRY(set_count(summary, ADDED_SIZE, sum.size, arena, error));
    }

    size_t partitions = 0;
    for (size_t start = 0; start < count; start = end_of_partition(sorted, count, start)) {
        partitions++;
    }
    BG_TRY(set_count(summary, "changed-partition-count", (int64_t)partitions, arena, error));
    if (partitions == 0 || partitions > partition_limit || files->spec->field_count == 0) {
        return BERGY_OK;
    }

    BG_TRY_ALLOC(bg_properties_set(summary, arena, "partition-summaries-included", "true"), error);
    for (size_t start = 0, end; start < count; start = end) {
        end = end_of_partition(sorted, count, start);
        BG_TRY(describe_partition(summary, sorted + start, end - start, arena, error));
    }
    return BERGY_OK;
}

static bool read_count(const bergy_properties *summary, const char *key, int64_t *count) {
    const char *text = bergy_properties_get(summary, key);
    return text && bg_parse_int64(bg_bytes_of_text(text), count);
}

bergy_status bg_summary_add_totals(bergy_properties *summary, const bg_snapshot *parent, bg_arena *arena,
                                   bergy_error *error) {
    for (size_t i = 0; i < BG_COUNT_OF(totals); i++) {
        int64_t total = 0;
        int64_t added;
        if (!parent || read_count(&parent->summary, totals[i].total, &total)) {
            total = read_count(summary, totals[i].added, &added) ? bg_add_counts(total, added) : total;
            BG_TRY(set_count(summary, totals[i].total, total, arena, error));
        }
    }
    return BERGY_OK;
}
