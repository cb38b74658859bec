/* One snapshot at a time is planned, compared with its parent, and read: its deletions, then its insertions.
 *
 * Comparing ignores the filter's terms on metadata and change columns, which may differ for a row that was
 * only carried over. They are applied to what comes out. */
#include "scan/changes/changes.h"

#include "format/constant.h"
#include "scan/changes/difference.h"
#include "spec/arrow_schema.h"
#include "spec/metadata_columns.h"

#include <inttypes.h>

/* The bounds of such keys may spare data files from being read. */
#define SUMMARY_ADDED_KEYS "added-equality-deletes"

enum {
    DELETED,
    INSERTED,
    SIDES
};

typedef struct changes_source {
    bg_batch_source source;
    bg_changes_request request;
    bg_read_request model; /* its projection is without the change columns, and its limit what is left */
    const bg_type *projection;
    bg_type stored;
    bg_arrow_field schema;
    bg_arena arena;
    bg_plan_request planning;

    size_t next_snapshot;
    const bg_snapshot *snapshot;
    int64_t ordinal;
    bg_plan before;
    bg_plan after;
    bool is_after_whole; /* it is the snapshot's own plan, and not only what that added */

    bg_side sides[SIDES];
    size_t side;
    bg_arena residuals;
    bg_batch_source *reader;
} changes_source;

static bool find_change_value(const changes_source *state, int32_t id, bg_value *value) {
    if (id == BG_ID_CHANGE_TYPE) {
        *value = (bg_value){.bytes = bg_bytes_of_text(state->side == DELETED ? "DELETE" : "INSERT")};
    } else {
        *value = (bg_value){.integer = id == BG_ID_CHANGE_ORDINAL ? state->ordinal : state->snapshot->id};
    }
    return bg_is_change_id(id);
}

static bergy_status plan_whole(changes_source *state, const bg_snapshot *snapshot, bg_plan *plan,
                               bergy_error *error) {
    bg_plan_request request = state->planning;
    request.snapshots = &snapshot;
    request.snapshot_count = 1;
    request.keep_statistics = bergy_properties_get(&snapshot->summary, SUMMARY_ADDED_KEYS) != NULL;
    return bg_plan_make(&request, plan, error);
}

static bool is_first_of_all(const changes_source *state, const bg_snapshot *snapshot) {
    return state->request.starts_empty && snapshot == state->request.range.snapshots[0];
}

static bergy_status plan_snapshot(changes_source *state, const bg_snapshot *snapshot, bergy_error *error) {
    const bg_snapshot *parent = bg_metadata_parent(state->model.table, snapshot);
    const bool has_past = snapshot->has_parent && !is_first_of_all(state, snapshot);
    const bool is_append = has_past && bg_snapshot_is(snapshot, BG_OPERATION_APPEND);
    const bool reuses_plan = state->is_after_whole && state->snapshot == parent && !is_append;
    bg_plan_release(&state->before);
    if (reuses_plan) {
        state->before = state->after;
        state->after = (bg_plan){0};
    }
    bg_plan_release(&state->after);
    state->is_after_whole = !is_append;

    if (is_append) {
        bg_plan_request request = state->planning;
        request.snapshots = &snapshot;
        request.snapshot_count = 1;
        request.only_added = true;
        return bg_plan_make(&request, &state->after, error);
    }
    if (has_past && !parent) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the changes of snapshot %" PRId64 " cannot be found, since its parent has expired",
                       snapshot->id);
    }
    BG_TRY(has_past && !reuses_plan ? plan_whole(state, parent, &state->before, error) : BERGY_OK);
    return plan_whole(state, snapshot, &state->after, error);
}

/* Leaves `side` at SIDES when no snapshot is left. */
static bergy_status next_snapshot(changes_source *state, bergy_error *error) {
    const bg_lineage *range = &state->request.range;
    bg_side_release(&state->sides[DELETED]);
    bg_side_release(&state->sides[INSERTED]);
    while (state->next_snapshot < range->count) {
        const bg_snapshot *snapshot = range->snapshots[state->next_snapshot++];
        if (bg_snapshot_is(snapshot, BG_OPERATION_REPLACE) && !is_first_of_all(state, snapshot)) {
            continue;
        }
        BG_TRY(plan_snapshot(state, snapshot, error));
        state->ordinal += state->snapshot != NULL;
        state->snapshot = snapshot;
        state->side = DELETED;
        return bg_find_difference(&state->model, state->request.columns, snapshot, &state->before,
                                  &state->after, &state->sides[DELETED], &state->sides[INSERTED], error);
    }
    return BERGY_OK;
}

typedef struct settling {
    const changes_source *state;
    const bergy_file *file;
} settling;

static bg_match judge_constant(void *context, const bg_expr *predicate) {
    const settling *known = context;
    bg_value value;
    if (!find_change_value(known->state, predicate->field_id, &value) &&
        !bg_file_constant_column(known->file, predicate->field_id, predicate->type, &value)) {
        return BG_MATCH_SOME;
    }
    return bg_predicate_matches(predicate, &value) ? BG_MATCH_ALL : BG_MATCH_NONE;
}

static bergy_status apply_whole_filter(changes_source *state, bg_side *side, bergy_error *error) {
    size_t kept = 0;
    bg_arena_release(&state->residuals);
    for (size_t i = 0; i < side->count; i++) {
        bg_scan_task task = side->tasks[i];
        task.residual = bg_expr_reduce(state->request.filter.root, judge_constant,
                                       &(settling){state, &task.file}, &state->residuals);
        BG_TRY_ALLOC(task.residual, error);
        side->tasks[kept] = task;
        kept += task.residual->kind != BG_EXPR_FALSE;
    }
    side->count = kept;
    return BERGY_OK;
}

static bergy_status open_side(changes_source *state, bergy_error *error) {
    bg_side *side = &state->sides[state->side];
    if (state->planning.filter.root != state->request.filter.root) {
        BG_TRY(apply_whole_filter(state, side, error));
    }
    const bg_read_request request = bg_side_request(side, &state->model);
    return bg_read_open(&request, &state->reader, error);
}

/* Moves the columns of `rows` to a zeroed batch, and adds the change columns. */
static bergy_status label_rows(const changes_source *state, bg_column *rows, bg_column *batch,
                               bergy_error *error) {
    *batch = (bg_column){BG_LAYOUT_STRUCT, .length = rows->length};
    BG_TRY(bg_column_add_children(batch, state->projection->field_count, error));
    for (size_t i = 0; i < batch->child_count; i++) {
        const bergy_field *field = &state->projection->fields[i];
        bg_value value;
        if (find_change_value(state, field->id, &value)) {
            BG_TRY(bg_constant_column(&state->schema.children[i], field->type, &value, batch->length,
                                      &batch->children[i], error));
        } else {
            batch->children[i] = rows->children[i];
            rows->children[i] = (bg_column){0};
        }
    }
    return BERGY_OK;
}

static bergy_status read_side(changes_source *state, bg_column *batch, bergy_error *error) {
    bg_column rows = {0};
    bergy_status status = state->reader->next(state->reader, &rows, error);
    if (status == BERGY_OK && rows.length > 0) {
        state->model.limit -= state->model.limit > 0 ? (int64_t)rows.length : 0;
        status = label_rows(state, &rows, batch, error);
    } else {
        state->reader->free(state->reader);
        state->reader = NULL;
        state->side++;
    }
    bg_column_release(&rows);
    return status;
}

static bergy_status find_batch(changes_source *state, bg_column *batch, bergy_error *error) {
    while (batch->length == 0 && state->model.limit != 0) {
        BG_TRY(state->side == SIDES ? next_snapshot(state, error) : BERGY_OK);
        if (state->side >= SIDES) {
            break;
        }
        BG_TRY(state->reader ? read_side(state, batch, error) : open_side(state, error));
    }
    return BERGY_OK;
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    const bergy_status status = find_batch((changes_source *)source, batch, error);
    if (status != BERGY_OK) {
        bg_column_release(batch);
    }
    return status;
}

static void free_source(bg_batch_source *source) {
    changes_source *state = (changes_source *)source;
    if (state->reader) {
        state->reader->free(state->reader);
    }
    bg_side_release(&state->sides[DELETED]);
    bg_side_release(&state->sides[INSERTED]);
    bg_plan_release(&state->before);
    bg_plan_release(&state->after);
    bg_arena_release(&state->residuals);
    bg_arena_release(&state->arena);
    bg_free(state);
}

static bergy_status set_up(changes_source *state, bergy_error *error) {
    state->stored = *state->projection;
    while (state->stored.field_count > 0 &&
           bg_is_change_id(state->stored.fields[state->stored.field_count - 1].id)) {
        state->stored.field_count--;
    }
    state->model.projection = &state->stored;

    state->planning =
        (bg_plan_request){state->model.storage, state->model.table, .filter = state->request.filter};
    state->planning.filter.root = bg_filter_without_metadata(state->request.filter.root, &state->arena);
    BG_TRY_ALLOC(state->planning.filter.root, error);
    return bg_struct_to_arrow(state->projection, &state->arena, &state->schema, error);
}

bergy_status bg_changes_open(const bg_changes_request *request, const bg_read_request *read,
                             bg_batch_source **source, bergy_error *error) {
    changes_source *state = bg_malloc(sizeof *state);
    BG_TRY_ALLOC(state, error);
    *state = (changes_source){
        {&state->schema, next_batch, free_source}, *request, *read, read->projection, .side = SIDES};
    const bergy_status status = set_up(state, error);
    if (status != BERGY_OK) {
        free_source(&state->source);
        return status;
    }
    *source = &state->source;
    return BERGY_OK;
}
