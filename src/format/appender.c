#include "format/appender.h"

#include "base/json.h"
#include "column/builder.h"

bergy_status bg_appender_init(bg_appender *appender, const bg_arrow_field *field, bergy_error *error) {
    *appender = (bg_appender){field, bg_arrow_field_layout(field)};
    appender->children = bg_calloc(field->child_count, sizeof *appender->children);
    BG_TRY_ALLOC(appender->children, error);
    for (size_t i = 0; i < field->child_count; i++) {
        BG_TRY(bg_appender_init(&appender->children[i], &field->children[i], error));
    }
    return BERGY_OK;
}

static void append_bit(bg_buffer *bitmap, size_t index, bool bit) {
    if (index % 8 == 0) {
        bg_buffer_append_byte(bitmap, 0);
    }
    if (bit && !bitmap->failed) {
        bg_set_bit(bitmap->data, index);
    }
}

static size_t item_count(const bg_appender *appender) {
    return appender->layout == BG_LAYOUT_BYTES ? appender->values.size : appender->children->length;
}

static void end_row(bg_appender *appender, bool is_valid) {
    if (bg_layout_has_offsets(appender->layout)) {
        const int32_t end = (int32_t)item_count(appender);
        bg_buffer_append(&appender->offsets, &end, sizeof end);
    }
    append_bit(&appender->validity, appender->length++, is_valid);
}

void bg_append_null(bg_appender *appender) {
    const size_t width = appender->field->width;
    if (appender->layout == BG_LAYOUT_BITS) {
        append_bit(&appender->values, appender->length, false);
    } else if (appender->layout == BG_LAYOUT_FIXED && bg_buffer_reserve(&appender->values, width)) {
        memset(appender->values.data + appender->values.size, 0, width);
        appender->values.size += width;
    }
    for (size_t i = 0; appender->layout == BG_LAYOUT_STRUCT && i < appender->field->child_count; i++) {
        bg_append_null(&appender->children[i]);
    }
    end_row(appender, false);
}

void bg_append_value(bg_appender *appender, const bg_value *value) {
    const bg_arrow_field *field = appender->field;
    if (value->is_null || appender->layout == BG_LAYOUT_NULL) {
        bg_append_null(appender);
        return;
    }

    if (appender->layout == BG_LAYOUT_BITS) {
        append_bit(&appender->values, appender->length, value->integer != 0);
    } else if (appender->layout == BG_LAYOUT_BYTES || field->type == BG_ARROW_FIXED) {
        bg_buffer_append(&appender->values, value->bytes.data, value->bytes.size);
    } else if (field->type == BG_ARROW_FLOAT && field->width == sizeof(float)) {
        bg_buffer_append(&appender->values, &(float){(float)value->real}, sizeof(float));
    } else {
        /* The members start alike, and a narrower integer is the low bytes of a wider one. */
        bg_buffer_append(&appender->values, &value->decimal, field->width);
    }
    end_row(appender, true);
}

void bg_append_nested(bg_appender *appender) {
    end_row(appender, true);
}

void bg_append_string(bg_appender *appender, const char *text) {
    if (!text || !strstr(text, BERGY_ESCAPED_ZERO)) {
        bg_append_bytes(appender, text ? bg_bytes_of_text(text) : (bg_bytes){0});
        return;
    }
    bg_buffer data = {0};
    bg_json_append_with_zeros(&data, text);
    bg_append_bytes(appender, bg_buffer_bytes(&data));
    appender->values.failed |= data.failed;
    bg_buffer_release(&data);
}

void bg_append_written(bg_appender *appender, size_t count) {
    const size_t start = appender->length;
    const size_t end = appender->length += count;
    const size_t added = bg_bitmap_size(end) - bg_bitmap_size(start);
    bg_buffer *bits = &appender->validity;
    uint8_t *fresh = count > 0 && !bits->failed ? bg_buffer_reserve(bits, added) : NULL;
    if (!fresh) {
        return;
    }
    if (start % 8 != 0) {
        fresh[-1] |= (uint8_t)(UINT8_MAX << start % 8);
    }
    memset(fresh, UINT8_MAX, added);
    bits->size += added;
    if (end % 8 != 0) {
        bits->data[end / 8] &= (uint8_t)((1U << end % 8) - 1);
    }
}

static bool move_bytes(bg_buffer *from, void *to) {
    if (to && from->size > 0) {
        memcpy(to, from->data, from->size);
    }
    from->size = 0;
    return to && !from->failed;
}

bergy_status bg_appender_finish(bg_appender *appender, bg_column *column, bergy_error *error) {
    const bg_layout layout = appender->layout;
    *column = (bg_column){layout, layout == BG_LAYOUT_FIXED ? appender->field->width : 0, appender->length};
    appender->length = 0;
    if (layout == BG_LAYOUT_NULL) {
        column->null_count = column->length;
        appender->validity.size = 0;
        return BERGY_OK;
    }

    BG_TRY_ALLOC(move_bytes(&appender->validity, bg_column_new_validity(column)), error);
    bg_column_count_nulls(column);
    if (bg_layout_has_offsets(layout)) {
        BG_TRY(bg_check_item_count(item_count(appender), error));
        int32_t *offsets = bg_column_new_offsets(column);
        BG_TRY_ALLOC(offsets && move_bytes(&appender->offsets, offsets + 1), error);
        offsets[0] = 0;
    }
    if (layout < BG_LAYOUT_STRUCT) {
        BG_TRY_ALLOC(move_bytes(&appender->values, bg_column_new_values(column, appender->values.size)),
                     error);
        return BERGY_OK;
    }

    BG_TRY(bg_column_add_children(column, appender->field->child_count, error));
    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(bg_appender_finish(&appender->children[i], &column->children[i], error));
    }
    return BERGY_OK;
}

void bg_appender_release(bg_appender *appender) {
    for (size_t i = 0; appender->children && i < appender->field->child_count; i++) {
        bg_appender_release(&appender->children[i]);
    }
    bg_free(appender->children);
    bg_buffer_release(&appender->validity);
    bg_buffer_release(&appender->offsets);
    bg_buffer_release(&appender->values);
    *appender = (bg_appender){0};
}
