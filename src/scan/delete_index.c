#include "scan/delete_index.h"

#include "spec/metadata_columns.h"

#include <stdlib.h>

bool bg_delete_note_referenced_file(bergy_file *file, bg_arena *arena) {
    const bg_column_metrics *paths = bg_file_metrics(file, BG_ID_DELETED_FILE_PATH);
    if (file->content != BG_CONTENT_POSITION_DELETES || file->referenced_data_file || !paths ||
        !paths->lower_bound.data || paths->lower_bound.size == 0 || !paths->upper_bound.data ||
        !bg_bytes_equal(paths->lower_bound, paths->upper_bound)) {
        return true;
    }
    file->referenced_data_file = bg_arena_copy(arena, paths->lower_bound.data, paths->lower_bound.size);
    return file->referenced_data_file != NULL;
}

static bg_delete_scope scope_of(const bergy_file *file) {
    if (file->content == BG_CONTENT_EQUALITY_DELETES) {
        return bg_partition_spec_is_unpartitioned(file->spec) ? BG_DELETES_GLOBAL_EQUALITY
                                                              : BG_DELETES_PARTITION_EQUALITY;
    }
    if (file->format == BG_FORMAT_PUFFIN) {
        return BG_DELETES_VECTOR;
    }
    return file->referenced_data_file ? BG_DELETES_FILE_POSITIONS : BG_DELETES_PARTITION_POSITIONS;
}

/* A place in the index: the deletes of a scope that reach a path and partition, from a sequence number on. */
typedef struct place {
    bg_delete_scope scope;
    const char *path;
    const bergy_file *in_partition;
    int64_t sequence_number;
} place;

static int compare_to_place(const bergy_file *file, const place *wanted) {
    const bg_delete_scope scope = scope_of(file);
    int order = BG_COMPARE(scope, wanted->scope);
    if (!order && scope <= BG_DELETES_FILE_POSITIONS) {
        order = strcmp(file->referenced_data_file, wanted->path);
    }
    if (!order && scope != BG_DELETES_GLOBAL_EQUALITY) {
        order = BG_COMPARE(file->spec->id, wanted->in_partition->spec->id);
        order = order ? order
                      : bg_partition_compare(file->spec, file->partition, wanted->in_partition->partition);
    }
    return order ? order : BG_COMPARE(file->sequence_number, wanted->sequence_number);
}

static int compare_files(const void *a, const void *b) {
    const bergy_file *first = &((const bg_delete_file *)a)->file;
    const bergy_file *second = &((const bg_delete_file *)b)->file;
    const int order = compare_to_place(
        first, &(place){scope_of(second), second->referenced_data_file, second, second->sequence_number});
    return order ? order : strcmp(first->path, second->path);
}

static bergy_status check_sequence_number(const bergy_file *file, bergy_error *error) {
    if (file->sequence_number < 0 || file->sequence_number == INT64_MAX) {
        return BG_FAIL(error, BERGY_CORRUPT, "the entry of %s has no sequence number", file->path);
    }
    return BERGY_OK;
}

static bergy_status check_delete_file(const bergy_file *file, bergy_error *error) {
    if (file->content == BG_CONTENT_EQUALITY_DELETES && file->equality_id_count == 0) {
        return BG_FAIL(error, BERGY_CORRUPT, "the equality delete file %s names no columns", file->path);
    }
    if (scope_of(file) == BG_DELETES_VECTOR &&
        (!file->referenced_data_file || file->content_offset < 0 || file->content_size < 0)) {
        return BG_FAIL(error, BERGY_CORRUPT, "a deletion vector in %s lacks its data file, offset or size",
                       file->path);
    }
    return check_sequence_number(file, error);
}

bergy_status bg_delete_index_build(bg_delete_index *index, bg_delete_file *files, size_t count,
                                   bergy_error *error) {
    for (size_t i = 0; i < count; i++) {
        BG_TRY(check_delete_file(&files[i].file, error));
    }
    qsort(files, count, sizeof *files, compare_files);
    for (size_t i = 0; i < count; i++) {
        files[i].number = i;
    }
    *index = (bg_delete_index){files, count};
    return BERGY_OK;
}

static size_t find(const bg_delete_index *index, size_t first, const place *wanted) {
    for (size_t end = index->count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (compare_to_place(&index->files[middle].file, wanted) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

bergy_status bg_delete_index_match(const bg_delete_index *index, bg_scan_task *task, bg_arena *arena,
                                   bergy_error *error) {
    const bergy_file *file = &task->file;
    task->deletes = NULL;
    if (index->count == 0) {
        return BERGY_OK;
    }
    BG_TRY(check_sequence_number(file, error));

    bg_delete_run runs[BG_DELETE_SCOPE_COUNT];
    size_t total = 0;
    for (bg_delete_scope scope = BG_DELETES_VECTOR; scope < BG_DELETE_SCOPE_COUNT; scope++) {
        /* Equality deletes spare the data of their own commit, and the others do not. */
        const bool is_equality = scope >= BG_DELETES_PARTITION_EQUALITY;
        const size_t first =
            find(index, 0, &(place){scope, file->path, file, file->sequence_number + is_equality});
        const size_t end = find(index, first, &(place){scope, file->path, file, INT64_MAX});
        const bool is_superseded =
            scope != BG_DELETES_VECTOR && !is_equality && runs[BG_DELETES_VECTOR].count > 0;
        runs[scope] = (bg_delete_run){index->files + first, is_superseded ? 0 : end - first};
        total += runs[scope].count;
    }

    if (runs[BG_DELETES_VECTOR].count > 1) {
        return BG_FAIL(error, BERGY_CORRUPT, "%s has more than one deletion vector", file->path);
    }
    task->deletes = total ? bg_arena_copy(arena, runs, sizeof runs) : NULL;
    BG_TRY_ALLOC(task->deletes || !total, error);
    return BERGY_OK;
}

size_t bg_task_delete_count(const bg_scan_task *task) {
    size_t count = 0;
    for (size_t scope = 0; task->deletes && scope < BG_DELETE_SCOPE_COUNT; scope++) {
        count += task->deletes[scope].count;
    }
    return count;
}

const bg_delete_file *bg_task_delete_at(const bg_scan_task *task, size_t index) {
    for (size_t scope = 0; task->deletes && scope < BG_DELETE_SCOPE_COUNT; scope++) {
        if (index < task->deletes[scope].count) {
            return &task->deletes[scope].files[index];
        }
        index -= task->deletes[scope].count;
    }
    return NULL;
}

const bergy_file *bergy_file_delete_at(const bergy_file *data_file, size_t index) {
    /* A plan gives out only the data files at the start of its tasks. */
    const bg_delete_file *found = data_file->content == BG_CONTENT_DATA
                                      ? bg_task_delete_at((const bg_scan_task *)data_file, index)
                                      : NULL;
    return found ? &found->file : NULL;
}
