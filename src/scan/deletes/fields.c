#include "scan/deletes/fields.h"

#include "column/builder.h"
#include "expr/evaluate.h"

bergy_status bg_projection_add_field(const bg_read_request *request, int32_t id, bg_arena *arena,
                                     const bg_type **projection, bergy_error *error) {
    const bg_schema *newest = NULL;
    const bool is_dropped = !bg_type_find_field(request->schema, id);
    for (size_t i = 0; is_dropped && request->table && i < request->table->schema_count; i++) {
        const bg_schema *schema = &request->table->schemas[i];
        if ((!newest || schema->id > newest->id) && bg_type_find_field(schema->root.type, id)) {
            newest = schema;
        }
    }
    if (is_dropped && !newest) {
        return BG_FAIL(error, BERGY_CORRUPT, "none of the table's schemas has field %d", id);
    }

    const bg_type *whole = newest ? newest->root.type : request->schema;
    if (!bg_schema_is_in_structs(whole, id)) {
        return BG_FAIL(error, BERGY_CORRUPT, "field %d lies in a list or a map", id);
    }
    *projection = bg_schema_include(*projection, whole, id, arena);
    BG_TRY_ALLOC(*projection, error);
    return BERGY_OK;
}

static bergy_status inherit_nulls(bg_column *view, const bg_column *from, bergy_error *error) {
    uint8_t *validity = view->validity_block ? view->validity_block->data : NULL;
    if (!validity) {
        validity = bg_column_new_validity(view);
        BG_TRY_ALLOC(validity, error);
        bg_bitmap_copy(validity, 0, NULL, 0, view->length);
    }
    for (size_t i = 0; i < bg_bitmap_size(view->length); i++) {
        validity[i] &= from->validity ? from->validity[i] : 0;
    }
    return BERGY_OK;
}

bergy_status bg_batch_view_field(const bg_type *projection, const bg_column *batch, int32_t id,
                                 bg_column *view, bergy_error *error) {
    *view = (bg_column){.length = batch->length};
    const bg_column *column = batch;
    const bergy_field *field = NULL;
    for (const bg_type *type = projection; !field || field->id != id; type = field->type) {
        field = bg_type_field_toward(type, id);
        column = &column->children[field - type->fields];
        if (column->null_count > 0) {
            BG_TRY(inherit_nulls(view, column, error));
        }
    }

    if (view->validity) {
        bg_column_count_nulls(view);
    }
    view->layout = column->layout;
    view->width = column->width;
    view->offsets = column->offsets;
    view->values = column->values;
    return BERGY_OK;
}

typedef struct judging {
    const bg_type *projection;
    const bg_column *batch;
} judging;

static bergy_status select_predicate(void *context, const bg_expr *predicate, uint64_t *rows,
                                     bergy_error *error) {
    const judging *judged = context;
    bg_matcher matcher = {predicate};
    bg_column view;
    bergy_status status =
        bg_batch_view_field(judged->projection, judged->batch, predicate->field_id, &view, error);
    if (status == BERGY_OK) {
        status = bg_matcher_select(&matcher, &view, rows, error);
    }
    bg_matcher_release(&matcher);
    bg_column_release(&view);
    return status;
}

bergy_status bg_batch_select(const bg_type *projection, const bg_column *batch, const bg_expr *filter,
                             uint64_t *rows, bergy_error *error) {
    return bg_expr_select(filter, select_predicate, &(judging){projection, batch}, rows, batch->length,
                          error);
}
