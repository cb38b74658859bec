/* Cells of columns as text for people and other programs. */
#ifndef BG_FORMAT_TEXT_CELL_TEXT_H
#define BG_FORMAT_TEXT_CELL_TEXT_H

#include "spec/value.h"

static inline bool bg_is_number_type(const bg_type *type) {
    return (type->id >= BG_INT && type->id <= BG_DOUBLE) || type->id == BG_DECIMAL;
}

/* One whose values have any length, and so may be spelled as empty text. */
static inline bool bg_is_text_type(const bg_type *type) {
    return type->id == BG_STRING || type->id == BG_BINARY || type->id == BG_GEOMETRY ||
           type->id == BG_GEOGRAPHY;
}

static inline bool bg_is_written_as_json(const bg_type *type) {
    return bg_type_is_nested(type) || type->id == BG_VARIANT;
}

/* For a cell that is not null, to an empty buffer. Nested values and variants are JSON. It fails for a
 * damaged variant, and leaves a lack of memory for the buffer to tell. */
bergy_status bg_append_cell_text(bg_buffer *out, const bergy_field *field, const bg_column *column,
                                 size_t row, bergy_error *error);

#endif
