#include "support/batches.h"

#include <math.h>
#include <stdio.h>

#include "column/builder.h"
#include "spec/arrow_schema.h"
#include "support/test.h"

#define MAX_TEXT_SIZE 80

static const bg_type *nested(bg_type_id id, const bergy_field *fields, size_t count) {
    const bg_type type = {id, .fields = bg_arena_copy(test_arena(), fields, count * sizeof *fields),
                          .field_count = count};
    return bg_arena_copy(test_arena(), &type, sizeof type);
}

const bg_type *test_mixed_schema(void) {
    static const bg_type SMALL_DECIMAL = {BG_DECIMAL, 9, 2};
    static const bg_type WIDE_DECIMAL = {BG_DECIMAL, 30, 4};
    const bergy_field inner[] = {{20, false, "at", bg_type_of(BG_TIMESTAMP)},
                                 {21, true, "flag", bg_type_of(BG_BOOLEAN)}};
    const bergy_field element[] = {{22, false, "element", bg_type_of(BG_STRING)}};
    const bergy_field entry[] = {{23, true, "key", bg_type_of(BG_INT)},
                                 {24, false, "value", nested(BG_LIST, element, 1)}};
    const bergy_field fields[] = {
        {1, true, "id", bg_type_of(BG_LONG)},         {2, false, "name", bg_type_of(BG_STRING)},
        {3, false, "score", bg_type_of(BG_DOUBLE)},   {4, false, "day", bg_type_of(BG_DATE)},
        {5, false, "price", &SMALL_DECIMAL},          {6, false, "total", &WIDE_DECIMAL},
        {7, false, "token", bg_type_of(BG_UUID)},     {8, false, "event", nested(BG_STRUCT, inner, 2)},
        {9, false, "tags", nested(BG_MAP, entry, 2)},
    };
    return nested(BG_STRUCT, fields, BG_COUNT_OF(fields));
}

const bg_arrow_field *test_arrow_schema(const bg_type *schema) {
    bg_arrow_field *type = BG_NEW(test_arena(), bg_arrow_field, 1);
    assert_ok(bg_struct_to_arrow(schema, test_arena(), type, &test_error));
    type->nullable = false;
    return type;
}

/* Around zero. */
static int64_t draw(size_t variety, uint64_t *seed) {
    return (int64_t)(test_random(seed) % variety) - (int64_t)variety / 2;
}

static void fill_fixed(const bg_arrow_field *type, size_t variety, uint64_t *seed, bg_column *column) {
    const double specials[] = {NAN, -NAN, 0.0, -0.0};
    uint8_t *values = bg_column_new_values(column, column->length * type->width);
    for (size_t row = 0; row < column->length; row++) {
        const int64_t number = draw(variety, seed);
        const bg_int128 whole = (bg_int128)number * (type->type == BG_ARROW_TIMESTAMP ? 20000000001 : 1);
        const double real = number >= 0 && number < 4 ? specials[number] : (double)number / 4;
        memcpy(values + row * type->width, type->type == BG_ARROW_FLOAT ? (const void *)&real : &whole,
               type->width);
    }
}

static void fill_bytes(size_t variety, uint64_t *seed, bg_column *column) {
    int32_t *offsets = bg_column_new_offsets(column);
    char *values = bg_column_new_values(column, column->length * MAX_TEXT_SIZE);
    offsets[0] = 0;
    for (size_t row = 0; row < column->length; row++) {
        const int number = (int)(test_random(seed) % variety);
        offsets[row + 1] =
            offsets[row] + snprintf(values + offsets[row], MAX_TEXT_SIZE, "%.*d", number * 7 % 60, number);
    }
}

static uint8_t *fill_bits(uint8_t *bits, size_t length, unsigned one_in, uint64_t *seed) {
    for (size_t row = 0; row < length; row++) {
        if (test_random(seed) % one_in) {
            bg_set_bit(bits, row);
        }
    }
    return bits;
}

static void fill_nested(const bg_arrow_field *type, size_t variety, uint64_t *seed, bg_column *column) {
    size_t child_length = column->length;
    if (column->layout != BG_LAYOUT_STRUCT) {
        int32_t *offsets = bg_column_new_offsets(column);
        offsets[0] = 1;
        for (size_t row = 0; row < column->length; row++) {
            offsets[row + 1] = offsets[row] + (int32_t)(test_random(seed) % 3);
        }
        child_length = (size_t)offsets[column->length];
    }

    assert_ok(bg_column_add_children(column, type->child_count, &test_error));
    for (size_t i = 0; i < type->child_count; i++) {
        column->children[i] = test_random_column(&type->children[i], child_length, variety, seed);
    }
}

bg_column test_random_column(const bg_arrow_field *type, size_t length, size_t variety, uint64_t *seed) {
    bg_column column = {bg_arrow_field_layout(type), type->width, length};
    if (type->nullable) {
        fill_bits(bg_column_new_validity(&column), length, 6, seed);
        bg_column_count_nulls(&column);
    }

    if (column.layout == BG_LAYOUT_BITS) {
        fill_bits(bg_column_new_bits(&column), length, 2, seed);
    } else if (column.layout == BG_LAYOUT_FIXED) {
        fill_fixed(type, variety, seed, &column);
    } else if (column.layout == BG_LAYOUT_BYTES) {
        fill_bytes(variety, seed, &column);
    } else {
        fill_nested(type, variety, seed, &column);
    }
    return column;
}

bool test_rows_equal(const bg_column *a, size_t a_row, const bg_column *b, size_t b_row) {
    if (!bg_column_is_valid(a, a_row) || !bg_column_is_valid(b, b_row)) {
        return bg_column_is_valid(a, a_row) == bg_column_is_valid(b, b_row);
    }
    if (a->layout == BG_LAYOUT_BITS) {
        return bg_bit(a->values, a_row) == bg_bit(b->values, b_row);
    }
    if (a->child_count == 0) {
        return bg_bytes_equal(bg_column_bytes_at(a, a_row), bg_column_bytes_at(b, b_row));
    }

    bool is_equal = true;
    for (size_t i = 0; i < a->child_count; i++) {
        const bg_span x = bg_span_child((bg_span){a, a_row, 1}, i);
        const bg_span y = bg_span_child((bg_span){b, b_row, 1}, i);
        is_equal &= x.count == y.count;
        for (size_t item = 0; is_equal && item < x.count; item++) {
            is_equal = test_rows_equal(x.column, x.start + item, y.column, y.start + item);
        }
    }
    return is_equal;
}
