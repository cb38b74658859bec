#include "column/column.h"

bergy_status bg_column_add_children(bg_column *column, size_t count, bergy_error *error) {
    column->children = bg_calloc(count, sizeof *column->children);
    BG_TRY_ALLOC(column->children, error);
    column->child_count = count;
    return BERGY_OK;
}

void bg_column_release(bg_column *column) {
    for (size_t i = 0; i < column->child_count; i++) {
        bg_column_release(&column->children[i]);
    }
    bg_free(column->children);
    bg_block_release(column->validity_block);
    bg_block_release(column->offsets_block);
    bg_block_release(column->values_block);
    *column = (bg_column){0};
}
