#include "commit/summary.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum measure {
    DATA_FILES,
    RECORDS,
    SIZE,
    DELETE_FILES,
    POSITION_FILES,
    VECTORS,
    EQUALITY_FILES,
    POSITIONS,
    EQUALITIES,
    MEASURE_COUNT,
} measure;

typedef enum role {
    ADDED,
    REMOVED,
    TOTAL,
    ROLE_COUNT,
} role;

static const char *const KEYS[MEASURE_COUNT][ROLE_COUNT] = {
    [DATA_FILES] = {BG_SUMMARY_ADDED_FILES, "deleted-data-files", BG_SUMMARY_TOTAL_FILES},
    [RECORDS] = {"added-records", "deleted-records", "total-records"},
    [SIZE] = {"added-files-size", "removed-files-size", "total-files-size"},
    [DELETE_FILES] = {"added-delete-files", "removed-delete-files", "total-delete-files"},
    [POSITION_FILES] = {"added-position-delete-files", "removed-position-delete-files"},
    [VECTORS] = {"added-dvs", "removed-dvs"},
    [EQUALITY_FILES] = {"added-equality-delete-files", "removed-equality-delete-files"},
    [POSITIONS] = {"added-position-deletes", "removed-position-deletes", "total-position-deletes"},
    [EQUALITIES] = {"added-equality-deletes", "removed-equality-deletes", "total-equality-deletes"},
};

typedef struct changed_file {
    const bergy_file *file;
    role role;
} changed_file;

typedef struct tally {
    int64_t counts[TOTAL][MEASURE_COUNT];
} tally;

bool bg_summary_is_reserved(const char *key) {
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        for (size_t j = 0; j < ROLE_COUNT; j++) {
            if (KEYS[i][j] && strcmp(key, KEYS[i][j]) == 0) {
                return true;
            }
        }
    }
    return strcmp(key, BG_SUMMARY_OPERATION) == 0;
}

static void count_file(const bergy_file *file, int64_t counts[MEASURE_COUNT]) {
    const bool is_vector = file->format == BG_FORMAT_PUFFIN;
    measure rows = RECORDS;
    measure files = DATA_FILES;
    if (file->content == BG_CONTENT_POSITION_DELETES) {
        rows = POSITIONS;
        files = is_vector ? VECTORS : POSITION_FILES;
    } else if (file->content == BG_CONTENT_EQUALITY_DELETES) {
        rows = EQUALITIES;
        files = EQUALITY_FILES;
    }
    counts[files]++;
    counts[DELETE_FILES] += file->content != BG_CONTENT_DATA;
    counts[rows] = bg_add_counts(counts[rows], file->record_count);
    counts[SIZE] = bg_add_counts(counts[SIZE], is_vector ? file->content_size : file->file_size);
}

static tally count_files(const changed_file *files, size_t count) {
    tally sum = {0};
    for (size_t i = 0; i < count; i++) {
        count_file(files[i].file, sum.counts[files[i].role]);
    }
    return sum;
}

static bergy_status set_count(bergy_properties *summary, const char *key, int64_t count, bg_arena *arena,
                              bergy_error *error) {
    BG_TRY_ALLOC(bg_properties_set(summary, arena, key, bg_arena_format(arena, "%" PRId64, count)), error);
    return BERGY_OK;
}

static bergy_status set_counts(bergy_properties *summary, const tally *sum, bg_arena *arena,
                               bergy_error *error) {
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        for (role side = ADDED; side <= REMOVED; side++) {
            if (sum->counts[side][i] > 0) {
                BG_TRY(set_count(summary, KEYS[i][side], sum->counts[side][i], arena, error));
            }
        }
    }
    return BERGY_OK;
}

static bergy_status set_totals(bergy_properties *summary, const tally *sum, const bg_snapshot *parent,
                               bg_arena *arena, bergy_error *error) {
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        const char *key = KEYS[i][TOTAL];
        const char *before = key && parent ? bergy_properties_get(&parent->summary, key) : "0";
        int64_t total;
        if (!key || !before || !bg_parse_int64(bg_bytes_of_text(before), &total)) {
            continue;
        }
        total = bg_add_counts(total, sum->counts[ADDED][i]) - sum->counts[REMOVED][i];
        if (total >= 0) {
            BG_TRY(set_count(summary, key, total, arena, error));
        }
    }
    return BERGY_OK;
}

static int compare_partitions(const void *a, const void *b) {
    const bergy_file *first = ((const changed_file *)a)->file;
    const bergy_file *second = ((const changed_file *)b)->file;
    const int order = BG_COMPARE(first->spec->id, second->spec->id);
    return order ? order : bg_partition_compare(first->spec, first->partition, second->partition);
}

static size_t end_of_partition(const changed_file *sorted, size_t count, size_t start) {
    size_t end = start + 1;
    while (end < count && compare_partitions(&sorted[start], &sorted[end]) == 0) {
        end++;
    }
    return end;
}

static bergy_status describe_partition(bergy_properties *summary, const changed_file *files, size_t count,
                                       bg_arena *arena, bergy_error *error) {
    const tally sum = count_files(files, count);
    bergy_properties counts = {0};
    BG_TRY(set_counts(&counts, &sum, arena, error));

    bg_buffer key = {0};
    bg_buffer value = {0};
    bg_buffer_append_text(&key, "partitions.");
    bg_partition_append_path(&key, files->file->spec, files->file->partition);
    for (size_t i = 0; i < counts.count; i++) {
        bg_buffer_append_format(&value, "%s%s=%s", i ? "," : "", counts.items[i].key, counts.items[i].value);
    }
    const char *key_text = bg_buffer_move_to_arena(&key, arena);
    const char *value_text = bg_buffer_move_to_arena(&value, arena);
    BG_TRY_ALLOC(key_text && bg_properties_set(summary, arena, key_text, value_text) &&
                     bg_properties_set(summary, arena, "partition-summaries-included", "true"),
                 error);
    return BERGY_OK;
}

static bergy_status set_partitions(bergy_properties *summary, changed_file *files, size_t count, size_t limit,
                                   bg_arena *arena, bergy_error *error) {
    qsort(files, count, sizeof *files, compare_partitions);
    size_t partitions = 0;
    for (size_t start = 0; start < count; start = end_of_partition(files, count, start)) {
        partitions++;
    }
    BG_TRY(set_count(summary, "changed-partition-count", (int64_t)partitions, arena, error));

    for (size_t start = 0, end; partitions <= limit && start < count; start = end) {
        end = end_of_partition(files, count, start);
        if (files[start].file->spec->field_count > 0) {
            BG_TRY(describe_partition(summary, files + start, end - start, arena, error));
        }
    }
    return BERGY_OK;
}

bergy_status bg_summary_count(bergy_properties *summary, const bg_summary_request *request, bg_arena *arena,
                              bergy_error *error) {
    const size_t added_count = request->added.count;
    const size_t count = added_count + request->removed.count;
    changed_file *files = BG_NEW(arena, changed_file, count);
    BG_TRY_ALLOC(files, error);
    for (size_t i = 0; i < count; i++) {
        files[i] = i < added_count ? (changed_file){&request->added.items[i], ADDED}
                                   : (changed_file){&request->removed.items[i - added_count], REMOVED};
    }

    const tally sum = count_files(files, count);
    BG_TRY(set_counts(summary, &sum, arena, error));
    BG_TRY(set_partitions(summary, files, count, request->partition_limit, arena, error));
    return set_totals(summary, &sum, request->parent, arena, error);
}
