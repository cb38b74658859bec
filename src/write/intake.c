#include "write/intake.h"

#include "base/buffer.h"
#include "column/take.h"

/* Sorting a parcel takes memory for each row, however narrow. */
#define MIN_ROW_WEIGHT ((size_t)16)
/* What a producer holds for each column of a batch, beyond its rows. */
#define ARRAY_OVERHEAD ((size_t)256)

typedef struct slice {
    bg_foreign *batch;
    size_t start;
    size_t count;
} slice;

typedef struct bg_foreign_parcel {
    bg_parcel parcel;
    const bg_import_plan *plan;
    bg_buffer slices; /* each holds a reference to its batch */
} bg_foreign_parcel;

static void release_slices(bg_foreign_parcel *own) {
    const slice *slices = (const slice *)own->slices.data;
    for (size_t i = 0; i < own->slices.size / sizeof *slices; i++) {
        bg_block_release(&slices[i].batch->block);
    }
    bg_buffer_release(&own->slices);
}

static void free_parcel(bg_parcel *parcel) {
    release_slices((bg_foreign_parcel *)parcel);
    bg_free(parcel);
}

static bergy_status import_and_join(bg_foreign_parcel *own, size_t count, bergy_error *error) {
    const slice *slices = (const slice *)own->slices.data;
    bg_column parts = {0};
    bg_span *spans = bg_calloc(count, sizeof *spans);
    bergy_status status = spans ? bg_column_add_children(&parts, count, error) : BG_FAIL_MEMORY(error);

    for (size_t i = 0; i < count && status == BERGY_OK; i++) {
        status = bg_import_rows(own->plan, slices[i].batch, slices[i].start, slices[i].count,
                                &parts.children[i], error);
        spans[i] = bg_span_of(&parts.children[i]);
    }
    if (status == BERGY_OK) {
        status = bg_column_concatenate(spans, count, &own->parcel.rows, error);
    }
    bg_column_release(&parts);
    bg_free(spans);
    return status;
}

static bergy_status fill_parcel(bg_parcel *parcel, bergy_error *error) {
    bg_foreign_parcel *own = (bg_foreign_parcel *)parcel;
    const slice *first = (const slice *)own->slices.data;
    const size_t count = own->slices.size / sizeof *first;
    const bergy_status status =
        count == 1 ? bg_import_rows(own->plan, first->batch, first->start, first->count, &parcel->rows, error)
                   : import_and_join(own, count, error);
    release_slices(own);
    return status;
}

/* Shrinks the slice until it fits a parcel, or has one row, and returns its weight. */
static size_t fit_slice(bg_intake *intake, slice *rows) {
    const size_t padding = bg_import_plan_padding(intake->plan);
    for (;;) {
        const size_t own_weight =
            bg_foreign_weight(intake->plan->source, &rows->batch->array, rows->start, rows->count);
        const size_t weight = BG_MAX(own_weight + padding * rows->count, MIN_ROW_WEIGHT * rows->count);
        intake->slice_rows = BG_MAX(intake->parcel_size / (weight / rows->count + 1), (size_t)1);
        if (weight <= 2 * intake->parcel_size || rows->count == 1) {
            return weight;
        }
        rows->count = intake->slice_rows;
    }
}

bergy_status bg_intake_add(bg_intake *intake, bg_foreign *batch, size_t *start, bg_parcel **full,
                           bergy_error *error) {
    const size_t remaining = (size_t)batch->array.length - *start;
    const size_t guess = intake->slice_rows ? intake->slice_rows : intake->parcel_size / MIN_ROW_WEIGHT;
    slice rows = {batch, *start, remaining <= guess + guess / 2 ? remaining : guess};
    const size_t weight = fit_slice(intake, &rows);

    /* Joining copies, so a large slice goes alone. */
    const bool is_large = weight >= intake->parcel_size / 8;
    *full = is_large ? bg_intake_take_rest(intake) : NULL;
    if (*full) {
        return BERGY_OK;
    }

    if (!intake->open) {
        intake->open = bg_malloc(sizeof *intake->open);
        BG_TRY_ALLOC(intake->open, error);
        *intake->open = (bg_foreign_parcel){{.fill = fill_parcel, .free = free_parcel}, intake->plan};
    }
    bg_foreign_parcel *open = intake->open;
    bg_buffer_append(&open->slices, &rows, sizeof rows);
    BG_TRY(bg_buffer_check(&open->slices, error));
    bg_block_retain(&batch->block);
    open->parcel.weight += weight + intake->plan->target->child_count * ARRAY_OVERHEAD;
    *start += rows.count;

    if (is_large || open->parcel.weight >= intake->parcel_size) {
        *full = bg_intake_take_rest(intake);
    }
    return BERGY_OK;
}

bg_parcel *bg_intake_take_rest(bg_intake *intake) {
    bg_parcel *rest = (bg_parcel *)intake->open;
    intake->open = NULL;
    return rest;
}
