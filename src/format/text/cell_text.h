/* Cells of columns as text for people and other programs. */
#ifndef BG_FORMAT_TEXT_CELL_TEXT_H
#define BG_FORMAT_TEXT_CELL_TEXT_H

#include "spec/value.h"

void bg_append_cell_json(bg_buffer *out, const char *key, const bg_type *type, const bg_column *column,
                         size_t row);

/* For a cell that is not null. Nested values are JSON. */
void bg_append_cell_text(bg_buffer *out, const bg_type *type, const bg_column *column, size_t row);

#endif
