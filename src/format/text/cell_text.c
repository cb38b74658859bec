#include "format/text/cell_text.h"

#include "format/variant/to_json.h"
#include "spec/arrow_schema.h"
#include "spec/value_text.h"

static bergy_status put_cell(bg_buffer *out, const bergy_field *field, const bg_column *column, size_t row,
                             bergy_error *error);

static bergy_status put_members(bg_buffer *out, const bg_type *type, const bg_column *column, size_t row,
                                bergy_error *error) {
    for (size_t i = 0; i < type->field_count; i++) {
        bg_json_begin_value(out, type->fields[i].name);
        BG_TRY(put_cell(out, &type->fields[i], &column->children[i], row, error));
    }
    return BERGY_OK;
}

/* JSON's keys are strings, so other keys become their text. */
static bergy_status put_key(bg_buffer *out, const bergy_field *field, const bg_column *keys, size_t item,
                            bergy_error *error) {
    bg_buffer key = {0};
    const bergy_status status = bg_append_cell_text(&key, field, keys, item, error);
    bg_json_begin_value(out, NULL);
    bg_json_append_string(out, bg_buffer_bytes(&key));
    bg_buffer_append_byte(out, ':');
    out->failed |= key.failed;
    bg_buffer_release(&key);
    return status;
}

static bergy_status put_items(bg_buffer *out, const bg_type *type, const bg_column *column, size_t row,
                              bergy_error *error) {
    const size_t last = type->field_count - 1;
    for (size_t item = (size_t)column->offsets[row]; item < (size_t)column->offsets[row + 1]; item++) {
        if (type->id == BG_MAP) {
            BG_TRY(put_key(out, type->fields, column->children, item, error));
        }
        BG_TRY(put_cell(out, &type->fields[last], &column->children[last], item, error));
    }
    return BERGY_OK;
}

static bergy_status put_cell(bg_buffer *out, const bergy_field *field, const bg_column *column, size_t row,
                             bergy_error *error) {
    const bg_type *type = field->type;
    if (!bg_column_is_valid(column, row) || !bg_is_written_as_json(type)) {
        const bg_value value = bg_value_at(type, column, row);
        bg_value_put_json(out, NULL, type, &value);
    } else if (type->id == BG_VARIANT) {
        const bg_bytes metadata = bg_column_bytes_at(&column->children[BG_VARIANT_METADATA_PART], row);
        const bg_bytes value = bg_column_bytes_at(&column->children[BG_VARIANT_VALUE_PART], row);
        BG_TRY_IN(bg_variant_put_json(out, metadata, value, error), error, "column '%s'", field->name);
    } else {
        bg_json_open(out, NULL, type->id == BG_LIST ? '[' : '{');
        BG_TRY(type->id == BG_STRUCT ? put_members(out, type, column, row, error)
                                     : put_items(out, type, column, row, error));
        bg_json_close(out, type->id == BG_LIST ? ']' : '}');
    }
    return BERGY_OK;
}

bergy_status bg_append_cell_text(bg_buffer *out, const bergy_field *field, const bg_column *column,
                                 size_t row, bergy_error *error) {
    if (bg_is_written_as_json(field->type)) {
        return put_cell(out, field, column, row, error);
    }
    const bg_value value = bg_value_at(field->type, column, row);
    bg_value_append_text(out, field->type, &value);
    return BERGY_OK;
}
