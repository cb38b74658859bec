#include "format/constant.h"

static const bg_value NULL_VALUE = {.is_null = true};

static bg_value default_of(const bergy_field *field) {
    return field->initial_default ? *field->initial_default : NULL_VALUE;
}

bg_value bg_missing_field_value(const bergy_file *file, const bergy_field *field) {
    for (size_t i = 0; file->spec && i < file->spec->field_count; i++) {
        const bg_partition_field *partition = &file->spec->fields[i];
        if (partition->source_id == field->id && partition->transform.kind == BG_IDENTITY) {
            return file->partition[i];
        }
    }
    return default_of(field);
}

bergy_status bg_stand_in_for_field(const bergy_file *file, const bergy_field *field, bg_value *value,
                                   bergy_error *error) {
    if (file->content != BG_CONTENT_DATA) {
        return BG_FAIL(error, BERGY_CORRUPT, "column '%s' says what is deleted, but the file lacks it",
                       field->name);
    }
    *value = bg_missing_field_value(file, field);
    return BERGY_OK;
}

bg_value bg_struct_value_field(const bg_value *value, const bergy_field *field) {
    if (value->is_null) {
        return NULL_VALUE;
    }
    for (size_t i = 0; i + 1 < value->nested.count; i += 2) {
        if (value->nested.items[i].integer == field->id) {
            return value->nested.items[i + 1];
        }
    }
    return default_of(field);
}

/* A column's rows are these values, over and over. There are several for the elements of a list. */
typedef struct pattern {
    const bg_value *values;
    size_t count;
    size_t repeats;
} pattern;

static bergy_status create_zeroed(bg_block **block, size_t size, bergy_error *error) {
    *block = bg_block_create(size);
    BG_TRY_ALLOC(*block, error);
    memset((*block)->data, 0, size);
    return BERGY_OK;
}

/* Fills a block with copies of its first bytes. */
static void repeat_start(bg_block *block, size_t size) {
    for (size_t done = size; done > 0 && done < block->size; done *= 2) {
        memcpy(block->data + done, block->data, BG_MIN(done, block->size - done));
    }
}

static bergy_status fill_bits(pattern rows, bool of_validity, bg_block **block, bergy_error *error) {
    BG_TRY(create_zeroed(block, bg_bitmap_size(rows.count * rows.repeats), error));
    for (size_t i = 0; i < rows.count; i++) {
        const bool is_set = !rows.values[i].is_null && (of_validity || rows.values[i].integer);
        for (size_t repeat = 0; is_set && repeat < rows.repeats; repeat++) {
            bg_set_bit((*block)->data, repeat * rows.count + i);
        }
    }
    return BERGY_OK;
}

static void store_fixed(const bg_arrow_field *arrow, const bg_value *value, uint8_t *to) {
    if (value->is_null) {
        memset(to, 0, arrow->width);
    } else if (arrow->type == BG_ARROW_FIXED) {
        memset(to, 0, arrow->width);
        memcpy(to, value->bytes.data, BG_MIN(arrow->width, value->bytes.size));
    } else if (arrow->type == BG_ARROW_FLOAT && arrow->width == sizeof(float)) {
        memcpy(to, &(float){(float)value->real}, sizeof(float));
    } else {
        /* Integers, doubles and decimals all start at the union's first byte. */
        memcpy(to, &value->decimal, arrow->width);
    }
}

static bergy_status fill_fixed(const bg_arrow_field *arrow, pattern rows, bg_column *column,
                               bergy_error *error) {
    column->width = arrow->width;
    column->values_block = bg_block_create(column->length * arrow->width);
    BG_TRY_ALLOC(column->values_block, error);

    for (size_t i = 0; i < rows.count && rows.repeats > 0; i++) {
        store_fixed(arrow, &rows.values[i], column->values_block->data + i * arrow->width);
    }
    repeat_start(column->values_block, rows.count * arrow->width);
    return BERGY_OK;
}

/* The bytes, elements or entries of a value. */
static size_t extent_of(const bg_column *column, const bg_value *value) {
    if (value->is_null) {
        return 0;
    }
    return column->layout == BG_LAYOUT_BYTES ? value->bytes.size : value->nested.count / column->child_count;
}

/* `extent` is that of the pattern's values together. */
static bergy_status fill_offsets(pattern rows, bg_column *column, size_t *extent, bergy_error *error) {
    for (size_t i = 0; i < rows.count; i++) {
        *extent += extent_of(column, &rows.values[i]);
    }
    if (*extent * rows.repeats > INT32_MAX) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "a default value fills more than 2 GB of one batch");
    }
    BG_TRY(create_zeroed(&column->offsets_block, (column->length + 1) * sizeof(int32_t), error));

    int32_t *offsets = (int32_t *)column->offsets_block->data;
    column->offsets = offsets;
    for (size_t repeat = 0; *extent > 0 && repeat < rows.repeats; repeat++) {
        for (size_t i = 0; i < rows.count; i++, offsets++) {
            offsets[1] = offsets[0] + (int32_t)extent_of(column, &rows.values[i]);
        }
    }
    return BERGY_OK;
}

static bergy_status fill_bytes(pattern rows, bg_column *column, bergy_error *error) {
    size_t size = 0;
    BG_TRY(fill_offsets(rows, column, &size, error));
    column->values_block = bg_block_create(size * rows.repeats);
    BG_TRY_ALLOC(column->values_block, error);

    for (size_t i = 0; i < rows.count && rows.repeats > 0; i++) {
        if (extent_of(column, &rows.values[i]) > 0) {
            memcpy(column->values_block->data + column->offsets[i], rows.values[i].bytes.data,
                   rows.values[i].bytes.size);
        }
    }
    repeat_start(column->values_block, size);
    return BERGY_OK;
}

/* Collects the values that the pattern has for one child. */
static void collect_child(const bg_type *type, pattern rows, const bg_column *column, size_t child,
                          bg_value *to) {
    for (size_t i = 0; i < rows.count; i++) {
        const bg_value *value = &rows.values[i];
        if (column->layout == BG_LAYOUT_STRUCT) {
            *to++ = type ? bg_struct_value_field(value, &type->fields[child]) : NULL_VALUE;
            continue;
        }
        for (size_t item = child; !value->is_null && item < value->nested.count;
             item += column->child_count) {
            *to++ = value->nested.items[item];
        }
    }
}

static bergy_status fill(const bg_arrow_field *arrow, const bg_type *type, pattern rows, bg_column *column,
                         bergy_error *error);

static bergy_status fill_children(const bg_arrow_field *arrow, const bg_type *type, pattern rows,
                                  bg_column *column, bergy_error *error) {
    /* The parts of a variant, which is always null here, are no fields of its type. */
    type = type && bg_type_is_nested(type) ? type : NULL;
    BG_TRY(bg_column_add_children(column, arrow->child_count, error));
    size_t count = column->layout == BG_LAYOUT_STRUCT ? rows.count : 0;
    if (column->layout != BG_LAYOUT_STRUCT) {
        BG_TRY(fill_offsets(rows, column, &count, error));
    }
    bg_value *values = bg_calloc(count, sizeof *values);
    BG_TRY_ALLOC(values, error);

    bergy_status status = BERGY_OK;
    for (size_t i = 0; status == BERGY_OK && i < arrow->child_count; i++) {
        collect_child(type, rows, column, i, values);
        status = fill(&arrow->children[i], type ? type->fields[i].type : NULL,
                      (pattern){values, count, rows.repeats}, &column->children[i], error);
    }
    bg_free(values);
    return status;
}

static bergy_status fill(const bg_arrow_field *arrow, const bg_type *type, pattern rows, bg_column *column,
                         bergy_error *error) {
    column->layout = bg_arrow_field_layout(arrow);
    column->length = rows.count * rows.repeats;
    if (column->layout == BG_LAYOUT_NULL) {
        column->null_count = column->length;
        return BERGY_OK;
    }

    /* A required field under a null struct holds zeros, not nulls. */
    for (size_t i = 0; arrow->nullable && i < rows.count; i++) {
        column->null_count += rows.values[i].is_null ? rows.repeats : 0;
    }
    if (column->null_count > 0) {
        BG_TRY(fill_bits(rows, true, &column->validity_block, error));
        column->validity = column->validity_block->data;
    }

    if (column->layout == BG_LAYOUT_BITS) {
        BG_TRY(fill_bits(rows, false, &column->values_block, error));
    } else if (column->layout == BG_LAYOUT_FIXED) {
        BG_TRY(fill_fixed(arrow, rows, column, error));
    } else if (column->layout == BG_LAYOUT_BYTES) {
        BG_TRY(fill_bytes(rows, column, error));
    } else {
        return fill_children(arrow, type, rows, column, error);
    }
    column->values = column->values_block->data;
    return BERGY_OK;
}

bergy_status bg_constant_column(const bg_arrow_field *arrow, const bg_type *type, const bg_value *value,
                                size_t length, bg_column *column, bergy_error *error) {
    return fill(arrow, type, (pattern){value, 1, length}, column, error);
}
