#include "scan/deletes/positions.h"

#include "column/mask.h"
#include "scan/deletes/rows.h"
#include "spec/metadata_columns.h"

#include <stdlib.h>

typedef struct bg_position_file {
    bg_pile positions;
    bg_buffer stretches;
    bg_arena paths;
} bg_position_file;

/* Consecutive rows of a delete file that name the same data file. */
typedef struct stretch {
    bg_bytes path;
    size_t first;
    size_t count;
    size_t place; /* of the delete file, in its run */
} stretch;

static size_t stretch_count(const bg_position_file *loaded) {
    return loaded->stretches.size / sizeof(stretch);
}

static size_t position_count(const bg_pile *positions) {
    return positions->size / sizeof(int64_t);
}

static bergy_status add_stretch(bg_position_file *loaded, stretch added, bergy_error *error) {
    added.path.data = bg_arena_copy(&loaded->paths, added.path.data, added.path.size);
    BG_TRY_ALLOC(added.path.data, error);
    bg_buffer_append(&loaded->stretches, &added, sizeof added);
    return bg_buffer_check(&loaded->stretches, error);
}

static bergy_status note_paths(bg_position_file *loaded, const bg_column *paths, bergy_error *error) {
    for (size_t row = 0; row < paths->length; row++) {
        const bg_bytes path = bg_column_bytes_at(paths, row);
        const size_t count = stretch_count(loaded);
        stretch *last = count > 0 ? (stretch *)loaded->stretches.data + count - 1 : NULL;
        if (last && bg_bytes_equal(last->path, path)) {
            last->count++;
        } else {
            BG_TRY(add_stretch(loaded, (stretch){path, position_count(&loaded->positions) + row, 1}, error));
        }
    }
    return BERGY_OK;
}

static bergy_status add_batch(void *context, const bg_column *batch, bergy_error *error) {
    bg_position_file *loaded = context;
    const int64_t *positions = batch->children[0].values;
    bool has_negative = false;
    for (size_t row = 0; row < batch->length; row++) {
        has_negative |= positions[row] < 0;
    }
    if (has_negative) {
        return BG_FAIL(error, BERGY_CORRUPT, "it deletes a negative position");
    }

    if (batch->child_count > 1) {
        BG_TRY(note_paths(loaded, &batch->children[1], error));
    }
    BG_TRY_ALLOC(bg_pile_append(&loaded->positions, positions, batch->length * sizeof *positions), error);
    return BERGY_OK;
}

static bergy_status load_file(const bg_read_request *request, const bergy_file *file,
                              bg_position_file *loaded, bergy_error *error) {
    const bergy_field fields[] = {{BG_ID_DELETED_POSITION, true, "pos", bg_type_of(BG_LONG)},
                                  {BG_ID_DELETED_FILE_PATH, true, "file_path", bg_type_of(BG_STRING)}};
    /* The paths cost far more than the positions, and are not read when the manifest gives the only one. */
    const char *only_path = file->referenced_data_file;
    const bg_type projection = {BG_STRUCT, .fields = fields, .field_count = only_path ? 1 : 2};
    BG_TRY(bg_read_delete_rows(request, file, &projection, add_batch, loaded, error));

    if (only_path) {
        return add_stretch(
            loaded, (stretch){bg_bytes_of_text(only_path), 0, position_count(&loaded->positions)}, error);
    }
    return BERGY_OK;
}

static void release_file(bg_position_file *loaded) {
    bg_pile_release(&loaded->positions);
    bg_buffer_release(&loaded->stretches);
    bg_arena_release(&loaded->paths);
}

bergy_status bg_position_run_init(bg_position_run *loaded, size_t file_count, bergy_error *error) {
    loaded->files = bg_calloc(file_count, sizeof *loaded->files);
    BG_TRY_ALLOC(loaded->files, error);
    loaded->file_count = file_count;
    return BERGY_OK;
}

bergy_status bg_position_run_load(bg_position_run *loaded, const bg_read_request *request,
                                  const bergy_file *file, size_t place, bergy_error *error) {
    return load_file(request, file, &loaded->files[place], error);
}

static int compare_stretches(const void *left, const void *right) {
    const stretch *a = left;
    const stretch *b = right;
    const int order = bg_bytes_compare(a->path, b->path);
    return order ? order : BG_COMPARE(a->place, b->place);
}

bergy_status bg_position_run_seal(bg_position_run *loaded, bergy_error *error) {
    for (size_t place = 0; place < loaded->file_count; place++) {
        bg_position_file *file = &loaded->files[place];
        for (size_t i = 0; i < stretch_count(file); i++) {
            stretch own = ((const stretch *)file->stretches.data)[i];
            own.place = place;
            bg_buffer_append(&loaded->stretches, &own, sizeof own);
        }
        bg_buffer_release(&file->stretches);
    }
    if (loaded->stretches.size > 0) {
        qsort(loaded->stretches.data, loaded->stretches.size / sizeof(stretch), sizeof(stretch),
              compare_stretches);
    }
    return bg_buffer_check(&loaded->stretches, error);
}

void bg_position_run_release(bg_position_run *loaded) {
    for (size_t place = 0; place < loaded->file_count; place++) {
        release_file(&loaded->files[place]);
    }
    bg_free(loaded->files);
    bg_buffer_release(&loaded->stretches);
}

bergy_status bg_position_run_collect(const bg_position_run *loaded, const char *path, size_t first_place,
                                     bg_pile *positions, bergy_error *error) {
    const stretch *stretches = (const stretch *)loaded->stretches.data;
    const size_t count = loaded->stretches.size / sizeof *stretches;
    const stretch wanted = {bg_bytes_of_text(path), .place = first_place};
    size_t index = 0;
    for (size_t end = count; index < end;) {
        const size_t middle = index + (end - index) / 2;
        if (compare_stretches(&stretches[middle], &wanted) < 0) {
            index = middle + 1;
        } else {
            end = middle;
        }
    }

    for (; index < count && bg_bytes_equal(stretches[index].path, wanted.path); index++) {
        const stretch *found = &stretches[index];
        const int64_t *all = bg_pile_data(&loaded->files[found->place].positions);
        BG_TRY_ALLOC(!all || bg_pile_append(positions, all + found->first, found->count * sizeof *all),
                     error);
    }
    return BERGY_OK;
}

static int compare_positions(const void *a, const void *b) {
    return BG_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void bg_positions_sort(bg_pile *positions) {
    int64_t *all = bg_pile_data(positions);
    for (size_t i = 1; i < position_count(positions); i++) {
        if (all[i] < all[i - 1]) {
            qsort(all, position_count(positions), sizeof *all, compare_positions);
            return;
        }
    }
}

void bg_positions_clear_rows(const bg_pile *positions, int64_t first, size_t count, uint64_t *rows) {
    const int64_t *all = bg_pile_data(positions);
    const size_t total = position_count(positions);
    size_t index = 0;
    for (size_t end = total; index < end;) {
        const size_t middle = index + (end - index) / 2;
        if (all[middle] < first) {
            index = middle + 1;
        } else {
            end = middle;
        }
    }
    for (; index < total && (size_t)(all[index] - first) < count; index++) {
        bg_mask_clear(rows, (size_t)(all[index] - first));
    }
}
