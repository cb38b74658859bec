#include "column/conform.h"

typedef struct conformer {
    bg_batch_source source;
    struct ArrowArrayStream rows;
    bg_arena arena;
    bg_arrow_field given;
    bg_import_plan plan;
} conformer;

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    conformer *state = (conformer *)source;
    struct ArrowArray array = {0};
    do {
        if (array.release) {
            array.release(&array);
        }
        BG_TRY(bergy_stream_next(&state->rows, &array, error));
    } while (array.release && array.length == 0);
    if (!array.release) {
        return BERGY_OK;
    }

    bg_foreign *foreign;
    BG_TRY(bg_foreign_adopt(&state->given, &array, &foreign, error));
    const bergy_status status =
        bg_import_rows(&state->plan, foreign, 0, (size_t)foreign->array.length, batch, error);
    bg_block_release(&foreign->block);
    return status;
}

static void free_source(bg_batch_source *source) {
    conformer *state = (conformer *)source;
    bg_stream_release(&state->rows);
    bg_arena_release(&state->arena);
    bg_free(state);
}

bergy_status bg_conform_open(struct ArrowArrayStream *rows, const bg_arrow_field *target,
                             bg_batch_source **source, bergy_error *error) {
    conformer *state = bg_calloc(1, sizeof *state);
    if (!state) {
        bg_stream_release(rows);
        return BG_FAIL_MEMORY(error);
    }
    state->source = (bg_batch_source){target, next_batch, free_source};
    state->rows = *rows;
    rows->release = NULL;

    bergy_status status = bg_stream_schema(&state->rows, &state->arena, &state->given, error);
    if (status == BERGY_OK) {
        status = bg_import_plan_create(&state->given, target, &state->arena, &state->plan, error);
    }
    if (status != BERGY_OK) {
        free_source(&state->source);
        return status;
    }
    *source = &state->source;
    return BERGY_OK;
}
