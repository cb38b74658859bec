/* Each step is dearer than the last, and works only on what that left:
 * 1. A file that both plans have, with the same deletes or with new keys beyond its bounds, is dropped
 * unread.
 * 2. A file that both have, with other deletes, keeps the positions that are live on one side only.
 * 3. Rows that a rewrite carried over cancel out. */
#include "scan/changes/difference.h"

#include "scan/changes/carried_rows.h"
#include "scan/changes/same_deletes.h"

#include <stdlib.h>

static int compare_paths(const void *a, const void *b) {
    return strcmp((*(const bg_scan_task *const *)a)->file.path, (*(const bg_scan_task *const *)b)->file.path);
}

typedef struct pairing {
    const bg_plan *plan;
    size_t count;
    const bg_scan_task **by_path;
    bool *is_paired; /* in the plan's order */
} pairing;

static bergy_status begin_pairing(const bg_plan *plan, bg_arena *arena, pairing *files, bg_side *side,
                                  bergy_error *error) {
    const size_t count = (size_t)plan->summary.files_planned;
    *files = (pairing){plan, count, BG_NEW(arena, const bg_scan_task *, count), BG_NEW(arena, bool, count)};
    BG_TRY_ALLOC(files->by_path && files->is_paired, error);
    for (size_t i = 0; i < count; i++) {
        files->by_path[i] = &plan->tasks[i];
    }
    qsort(files->by_path, count, sizeof(const bg_scan_task *), compare_paths);
    return bg_side_init(side, count, plan->deletes.count, error);
}

static void add_unpaired(const pairing *files, bg_side *side) {
    for (size_t i = 0; i < files->count; i++) {
        if (!files->is_paired[i]) {
            side->tasks[side->count++] = files->plan->tasks[i];
        }
    }
}

/* Files whose deletes differ come first, at the same place on both sides. Returns how many there are. */
static size_t pair_files(const bg_new_keys *added, const pairing *before, const pairing *after,
                         bg_side *deleted, bg_side *inserted) {
    for (size_t i = 0, j = 0; i < before->count && j < after->count;) {
        const bg_scan_task *earlier = before->by_path[i];
        const bg_scan_task *later = after->by_path[j];
        const int order = strcmp(earlier->file.path, later->file.path);
        i += order <= 0;
        j += order >= 0;
        if (order != 0) {
            continue;
        }
        before->is_paired[earlier - before->plan->tasks] = true;
        after->is_paired[later - after->plan->tasks] = true;
        if (!bg_deletes_leave_same_rows(added, earlier, later)) {
            deleted->tasks[deleted->count++] = *earlier;
            inserted->tasks[inserted->count++] = *later;
        }
    }
    const size_t shared_count = deleted->count;
    add_unpaired(before, deleted);
    add_unpaired(after, inserted);
    return shared_count;
}

static bergy_status mark_all(void *side, size_t task, const int64_t *positions, const bg_arrow_field *type,
                             const bg_column *rows, bergy_error *error) {
    (void)type;
    for (size_t row = 0; row < rows->length; row++) {
        BG_TRY(bg_side_mark(side, task, positions[row], error));
    }
    return BERGY_OK;
}

static bergy_status drop_shared_positions(const bg_read_request *model, size_t shared_count, bg_side *deleted,
                                          bg_side *inserted, bergy_error *error) {
    static const bg_type no_columns = {BG_STRUCT};
    BG_TRY(bg_side_visit(deleted, shared_count, model, &no_columns, mark_all, deleted, error));
    BG_TRY(bg_side_visit(inserted, shared_count, model, &no_columns, mark_all, inserted, error));
    for (size_t task = 0; task < shared_count; task++) {
        const bg_buffer *earlier = &deleted->marks[task];
        const bg_buffer *later = &inserted->marks[task];
        for (size_t i = 0; i < BG_MIN(earlier->size, later->size); i++) {
            const uint8_t both = earlier->data[i] & later->data[i];
            earlier->data[i] ^= both;
            later->data[i] ^= both;
        }
    }
    bg_side_keep_marked(deleted, shared_count);
    bg_side_keep_marked(inserted, shared_count);
    return BERGY_OK;
}

bergy_status bg_find_difference(const bg_read_request *model, const bg_type *columns,
                                const bg_snapshot *snapshot, const bg_plan *before, const bg_plan *after,
                                bg_side *deleted, bg_side *inserted, bergy_error *error) {
    const bg_new_keys added = bg_find_new_keys(snapshot, after, columns);
    bg_arena arena = {0};
    pairing earlier;
    pairing later;
    bergy_status status = BERGY_OK;
    BG_TRY_OR_DONE(begin_pairing(before, &arena, &earlier, deleted, error));
    BG_TRY_OR_DONE(begin_pairing(after, &arena, &later, inserted, error));
    BG_TRY_OR_DONE(drop_shared_positions(model, pair_files(&added, &earlier, &later, deleted, inserted),
                                         deleted, inserted, error));
    status = bg_cancel_carried_rows(model, columns, deleted, inserted, error);
done:
    bg_arena_release(&arena);
    return status;
}
