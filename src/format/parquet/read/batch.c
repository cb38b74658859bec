#include "format/parquet/read/batch.h"

#include "column/builder.h"
#include "format/constant.h"
#include "format/parquet/read/reassemble.h"

static bergy_status start_column(const bg_output_node *node, bg_column *column, bergy_error *error) {
    if (!node->stored || node->stored->kind == BG_STORED_LEAF) {
        return BERGY_OK;
    }
    column->layout = bg_arrow_field_layout(node->arrow);
    BG_TRY(bg_column_add_children(column, node->arrow->child_count, error));
    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(start_column(&node->children[i], &column->children[i], error));
    }
    return BERGY_OK;
}

bergy_status bg_batch_start(const bg_read_plan *plan, size_t length, bg_column *batch, bergy_error *error) {
    batch->length = length;
    return start_column(&plan->root, batch, error);
}

static bg_column *find_column(const bg_output_node *node, bg_column *batch, bg_column **columns,
                              size_t wanted) {
    if (!node->parent) {
        return batch;
    }
    const bg_column *parent = find_column(node->parent, batch, columns + (wanted > 0), wanted - (wanted > 0));
    bg_column *column = &parent->children[node - node->parent->children];
    if (wanted > 0) {
        *columns = column;
    }
    return column;
}

void bg_batch_find_columns(const bg_output_leaf *leaf, bg_column *batch, bg_column **columns) {
    find_column(leaf->node, batch, columns, leaf->plan.depth);
}

static bergy_status fail_in(const bg_output_node *node, const char *cause, bergy_error *error) {
    bg_error_set(error, BERGY_CORRUPT, "%s", cause);
    bg_stored_field_blame(node->stored, error);
    return BERGY_CORRUPT;
}

/* Levels make a field null wherever the struct above it is: `inherited_nulls` counts those rows. */
static bergy_status finish_column(const bg_output_node *node, size_t length, size_t inherited_nulls,
                                  bg_column *column, bergy_error *error) {
    if (!node->stored) {
        return bg_constant_column(node->arrow, node->type, &node->constant, length, column, error);
    }
    if (column->length != length) {
        return fail_in(node, "its levels disagree with those of its neighbours", error);
    }

    const bool is_struct = column->layout == BG_LAYOUT_STRUCT;
    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(finish_column(&node->children[i], is_struct ? length : (size_t)column->offsets[length],
                             is_struct ? column->null_count : 0, &column->children[i], error));
    }

    const bergy_status status =
        node->shredding ? bg_variant_reassemble(node->shredding, column, error) : BERGY_OK;
    if (status != BERGY_OK) {
        bg_stored_field_blame(node->stored, error);
        return status;
    }

    /* Arrow's writers refuse nulls in a required field, even under a null struct. */
    if (!node->arrow->nullable && column->null_count > 0) {
        if (column->null_count != inherited_nulls) {
            return fail_in(node, "it is required, but holds a null", error);
        }
        bg_column_drop_validity(column);
    }
    return BERGY_OK;
}

bergy_status bg_batch_finish(const bg_read_plan *plan, bg_column *batch, bergy_error *error) {
    return finish_column(&plan->root, batch->length, 0, batch, error);
}
