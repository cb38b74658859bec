#include "format/text/cell_text.h"

#include "spec/value_text.h"

static void append_members(bg_buffer *out, const bg_type *type, const bg_column *column, size_t row) {
    for (size_t i = 0; i < type->field_count; i++) {
        bg_append_cell_json(out, type->fields[i].name, type->fields[i].type, &column->children[i], row);
    }
}

/* JSON's keys are strings, so other keys become their text. */
static void append_entry(bg_buffer *out, const bg_type *type, const bg_column *column, size_t item) {
    bg_buffer key = {0};
    bg_append_cell_text(&key, type->fields[0].type, &column->children[0], item);
    bg_json_begin_value(out, NULL);
    bg_json_append_string(out, bg_buffer_bytes(&key));
    bg_buffer_append_byte(out, ':');
    out->failed |= key.failed;
    bg_buffer_release(&key);
    bg_append_cell_json(out, NULL, type->fields[1].type, &column->children[1], item);
}

static void append_nested(bg_buffer *out, const bg_type *type, const bg_column *column, size_t row) {
    bg_buffer_append_byte(out, type->id == BG_LIST ? '[' : '{');
    if (type->id == BG_STRUCT) {
        append_members(out, type, column, row);
    } else {
        for (size_t item = (size_t)column->offsets[row]; item < (size_t)column->offsets[row + 1]; item++) {
            if (type->id == BG_LIST) {
                bg_append_cell_json(out, NULL, type->fields->type, column->children, item);
            } else {
                append_entry(out, type, column, item);
            }
        }
    }
    bg_buffer_append_byte(out, type->id == BG_LIST ? ']' : '}');
}

void bg_append_cell_json(bg_buffer *out, const char *key, const bg_type *type, const bg_column *column,
                         size_t row) {
    if (bg_column_is_valid(column, row) && bg_type_is_nested(type)) {
        bg_json_begin_value(out, key);
        append_nested(out, type, column, row);
    } else {
        const bg_value value = bg_value_at(type, column, row);
        bg_value_put_json(out, key, type, &value);
    }
}

void bg_append_cell_text(bg_buffer *out, const bg_type *type, const bg_column *column, size_t row) {
    if (bg_type_is_nested(type)) {
        append_nested(out, type, column, row);
    } else {
        const bg_value value = bg_value_at(type, column, row);
        bg_value_append_text(out, type, &value);
    }
}
