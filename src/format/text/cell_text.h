/* Cells of columns as text for people and other programs. */
#ifndef BG_FORMAT_TEXT_CELL_TEXT_H
#define BG_FORMAT_TEXT_CELL_TEXT_H

#include "spec/value.h"

/* For a cell that is not null, to an empty buffer. Nested values and variants are JSON. It fails for a
 * damaged variant, and leaves a lack of memory for the buffer to tell. */
bergy_status bg_append_cell_text(bg_buffer *out, const bergy_field *field, const bg_column *column,
                                 size_t row, bergy_error *error);

#endif
