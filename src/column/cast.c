#include "column/cast.h"

#include <math.h>

#include "base/calendar.h"
#include "base/number.h"
#include "base/text.h"
#include "column/builder.h"
#include "column/narrow.h"

#define MILLIS_PER_DAY (BG_SECONDS_PER_DAY * 1000)
#define DECIMAL_256_SIZE 32

/* Every whole type holds a count of some unit, so one rule converts them all. */
typedef struct scaling {
    bg_int128 multiplier; /* 0 when only zero fits */
    bg_int128 divisor;
    bool floors;
    bg_int128 minimum;
    bg_int128 maximum;
} scaling;

BG_ALWAYS_INLINE bg_int128 load_whole(const uint8_t *at, size_t width, bool is_signed) {
    if (width >= sizeof(bg_int128)) {
        bg_int128 value;
        memcpy(&value, at, sizeof value);
        return value;
    }

    uint64_t bits = 0;
    if (width == sizeof(uint64_t)) {
        bits = bg_load_u64(at);
    } else if (width == sizeof(uint32_t)) {
        bits = bg_load_u32(at);
    } else {
        bits = at[0] | (width == sizeof(uint16_t) ? (uint64_t)at[1] << 8 : 0);
    }
    const size_t spare = 64 - 8 * width;
    return is_signed ? (bg_int128)((int64_t)(bits << spare) >> spare) : (bg_int128)bits;
}

static bool is_beyond_128_bits(const uint8_t *at, size_t width) {
    return width == DECIMAL_256_SIZE && load_whole(at + sizeof(bg_int128), sizeof(bg_int128), true) !=
                                            (load_whole(at, width, true) < 0 ? -1 : 0);
}

static double half_to_double(unsigned bits) {
    const int exponent = (int)(bits >> 10) & 0x1F;
    const unsigned fraction = bits & 0x3FF;
    double magnitude = exponent ? ldexp(fraction | 0x400, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 0x1F) {
        magnitude = fraction ? NAN : INFINITY;
    }
    return bits & 0x8000 ? -magnitude : magnitude;
}

static inline double load_real(const uint8_t *at, size_t width) {
    if (width == sizeof(double)) {
        double value;
        memcpy(&value, at, sizeof value);
        return value;
    }
    if (width == sizeof(float)) {
        float value;
        memcpy(&value, at, sizeof value);
        return value;
    }
    return half_to_double((unsigned)load_whole(at, width, false));
}

static void append_value(bg_buffer *text, const bg_arrow_field *type, bg_bytes value) {
    if (bg_arrow_field_layout(type) == BG_LAYOUT_BYTES) {
        bg_buffer_append_text(text, "0x");
        bg_append_hex(text, bg_bytes_of(value.data, BG_MIN(value.size, (size_t)32)));
        bg_buffer_append_format(text, " (%zu bytes)", value.size);
    } else if (type->type == BG_ARROW_FLOAT) {
        bg_append_double(text, load_real(value.data, value.size));
    } else if (is_beyond_128_bits(value.data, value.size)) {
        bg_buffer_append_text(text, "of more than 38 digits");
    } else {
        const bool is_plain = type->scale >= 0 && type->scale <= BG_MAX_DECIMAL_PRECISION;
        bg_append_decimal(text, load_whole(value.data, value.size, type->type != BG_ARROW_UINT),
                          is_plain ? type->scale : 0);
        if (!is_plain) {
            bg_buffer_append_format(text, "e%d", -type->scale);
        }
    }
}

static bergy_status fail_value(const bg_arrow_field *from, const bg_arrow_field *to, const bg_column *column,
                               size_t row, bergy_error *error) {
    char from_name[BG_ARROW_TYPE_NAME_SIZE];
    char to_name[BG_ARROW_TYPE_NAME_SIZE];
    bg_buffer text = {0};
    append_value(&text, from, bg_column_bytes_at(column, row));
    bg_error_set(error, BERGY_INVALID_DATA, "the %s value %.*s %s %s",
                 bg_arrow_field_type_name(from, from_name), BG_SHOW(bg_buffer_bytes(&text)),
                 to->type == BG_ARROW_STRING ? "is not UTF-8, and so not a" : "does not fit",
                 bg_arrow_field_type_name(to, to_name));
    bg_buffer_release(&text);
    return BERGY_INVALID_DATA;
}

/* Gives the column the values of `converted`, whose buffer it takes over. */
static void replace_values(bg_column *column, const bg_column *converted) {
    bg_block_release(column->values_block);
    column->values_block = converted->values_block;
    column->values = converted->values;
    column->width = converted->width;
}

/* `convert` returns false for a value that does not fit. */
BG_ALWAYS_INLINE bergy_status convert_each(const bg_arrow_field *from, const bg_arrow_field *to,
                                           const scaling *rule,
                                           bool (*convert)(const bg_arrow_field *, const scaling *,
                                                           const uint8_t *, uint8_t *, size_t),
                                           bg_column *column, bergy_error *error) {
    bg_column converted = {.width = to->width, .length = column->length};
    uint8_t *values = bg_column_new_values(&converted, converted.length * converted.width);
    BG_TRY_ALLOC(values, error);

    const bg_arrow_field type = *from;
    const uint8_t *source = column->values;
    for (size_t row = 0; row < converted.length; row++) {
        if (!convert(&type, rule, source + row * type.width, values + row * converted.width,
                     converted.width) &&
            bg_column_is_valid(column, row)) {
            bg_column_release(&converted);
            return fail_value(from, to, column, row, error);
        }
    }
    replace_values(column, &converted);
    return BERGY_OK;
}

static scaling scaling_of(const bg_arrow_field *from, const bg_arrow_field *to) {
    const bg_int128 largest = to->width == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
    scaling rule = {1, 1, to->type == BG_ARROW_TIMESTAMP, -largest - 1, largest};

    if (to->type == BG_ARROW_DECIMAL) {
        const int64_t shift = (int64_t)to->scale - from->scale;
        const bool is_extreme = shift < -BG_MAX_DECIMAL_PRECISION || shift > BG_MAX_DECIMAL_PRECISION;
        rule.multiplier = is_extreme ? 0 : bg_power_of_ten((int)BG_MAX(shift, 0));
        rule.divisor = is_extreme ? 1 : bg_power_of_ten((int)BG_MAX(-shift, 0));
        rule.maximum = bg_power_of_ten(to->precision) - 1;
        rule.minimum = -rule.maximum;
    } else if (to->type == BG_ARROW_DATE) {
        rule.divisor = from->width == sizeof(int64_t) ? MILLIS_PER_DAY : 1;
    } else if (to->per_second) {
        rule.multiplier = BG_MAX(to->per_second / from->per_second, 1);
        rule.divisor = BG_MAX(from->per_second / to->per_second, 1);
    }

    if (to->type == BG_ARROW_TIME) {
        rule.minimum = 0;
        rule.maximum = BG_SECONDS_PER_DAY * to->per_second - 1;
    }
    return rule;
}

BG_ALWAYS_INLINE bool scale_whole(const bg_arrow_field *type, const scaling *rule, const uint8_t *from,
                                  uint8_t *to, size_t width) {
    bg_int128 value = load_whole(from, type->width, type->type != BG_ARROW_UINT);
    bool fits = !is_beyond_128_bits(from, type->width);
    if (rule->divisor != 1 && rule->floors) {
        value = bg_floor_divide((int64_t)value, (int64_t)rule->divisor);
    } else if (rule->divisor != 1) {
        fits &= value % rule->divisor == 0;
        value /= rule->divisor;
    } else if (rule->multiplier != 1) {
        fits &= (rule->multiplier || !value) && BG_MULTIPLY_FITS(value, rule->multiplier, &value);
    }

    /* The block's padding takes what a narrower value leaves over. */
    (void)width;
    memcpy(to, &value, sizeof value);
    return fits && value >= rule->minimum && value <= rule->maximum;
}

/* For values that are already in the right form. */
BG_ALWAYS_INLINE bool are_in_range(const bg_column *column, size_t width, const scaling *rule) {
    /* Most decimals are so far inside their precision that their width shows it. */
    const size_t narrow =
        rule->minimum < 0 ? bg_narrowest_width(column->values, width, column->length) : width;
    if (narrow < width && (bg_int128)1 << (8 * narrow - 1) <= rule->maximum) {
        return true;
    }

    const bg_uint128 range = (bg_uint128)rule->maximum - (bg_uint128)rule->minimum;
    bool is_outside = false;
    for (size_t row = 0; row < column->length; row++) {
        const bg_int128 value = load_whole((const uint8_t *)column->values + row * width, width, true);
        is_outside |= (bg_uint128)value - (bg_uint128)rule->minimum > range;
    }
    return !is_outside;
}

static bool are_right_already(const bg_arrow_field *from, const bg_arrow_field *to, const scaling *rule,
                              const bg_column *column) {
    if (from->type != to->type || from->width != to->width || rule->multiplier != 1 || rule->divisor != 1) {
        return false;
    }
    if (to->type == BG_ARROW_DECIMAL) {
        return are_in_range(column, sizeof(bg_int128), rule);
    }
    return to->type != BG_ARROW_TIME || are_in_range(column, sizeof(int64_t), rule);
}

static bergy_status cast_whole(const bg_arrow_field *from, const bg_arrow_field *to, bg_column *column,
                               bergy_error *error) {
    const scaling rule = scaling_of(from, to);
    return are_right_already(from, to, &rule, column)
               ? BERGY_OK
               : convert_each(from, to, &rule, scale_whole, column, error);
}

BG_ALWAYS_INLINE bool make_real(const bg_arrow_field *type, const scaling *rule, const uint8_t *from,
                                uint8_t *to, size_t width) {
    (void)rule;
    double value = 0;
    bool fits = true;
    if (type->type == BG_ARROW_FLOAT) {
        value = load_real(from, type->width);
    } else {
        const bg_int128 whole = load_whole(from, type->width, type->type == BG_ARROW_INT);
        const uint64_t magnitude = (uint64_t)(whole < 0 ? -whole : whole);
        value = whole < 0 ? -(double)magnitude : (double)magnitude;
        fits = magnitude == 0 || (magnitude >> __builtin_ctzll(magnitude)) >> __DBL_MANT_DIG__ == 0;
    }

    if (width == sizeof value) {
        memcpy(to, &value, sizeof value);
        return fits;
    }
    const float narrow = (float)value;
    memcpy(to, &narrow, sizeof narrow);
    return fits && (narrow == value || isnan(value));
}

static bergy_status cast_real(const bg_arrow_field *from, const bg_arrow_field *to, bg_column *column,
                              bergy_error *error) {
    if (from->type == to->type && from->width == to->width) {
        return BERGY_OK;
    }
    return convert_each(from, to, NULL, make_real, column, error);
}

static bergy_status keep(const bg_arrow_field *from, const bg_arrow_field *to, bg_column *column,
                         bergy_error *error) {
    (void)from;
    (void)to;
    (void)column;
    (void)error;
    return BERGY_OK;
}

static bool is_ascii(const uint8_t *bytes, size_t size) {
    uint8_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        bits |= bytes[i];
    }
    return bits < 0x80;
}

static bergy_status check_text(const bg_arrow_field *from, const bg_arrow_field *to, bg_column *column,
                               bergy_error *error) {
    enum {
        STRETCH = 256
    };
    for (size_t start = 0; start < column->length; start += STRETCH) {
        const bg_span span = {column, start, BG_MIN(column->length - start, (size_t)STRETCH)};
        if (is_ascii((const uint8_t *)column->values + bg_span_first_item(span), bg_span_item_count(span))) {
            continue;
        }
        for (size_t row = start; row < start + span.count; row++) {
            if (bg_column_is_valid(column, row) && !bg_utf8_is_valid(bg_column_bytes_at(column, row))) {
                return fail_value(from, to, column, row, error);
            }
        }
    }
    return BERGY_OK;
}

static bergy_status fixed_to_bytes(const bg_arrow_field *from, const bg_arrow_field *to, bg_column *column,
                                   bergy_error *error) {
    (void)to;
    BG_TRY(bg_check_item_count(column->length * from->width, error));
    int32_t *offsets = bg_column_new_offsets(column);
    BG_TRY_ALLOC(offsets, error);

    for (size_t row = 0; row <= column->length; row++) {
        offsets[row] = (int32_t)(row * from->width);
    }
    column->layout = BG_LAYOUT_BYTES;
    column->width = 0;
    return BERGY_OK;
}

static bergy_status bytes_to_fixed(const bg_arrow_field *from, const bg_arrow_field *to, bg_column *column,
                                   bergy_error *error) {
    for (size_t row = 0; row < column->length; row++) {
        if (bg_column_is_valid(column, row) && bg_column_bytes_at(column, row).size != to->width) {
            return fail_value(from, to, column, row, error);
        }
    }

    bg_column converted = {.width = to->width};
    uint8_t *values = bg_column_new_values(&converted, column->length * to->width);
    BG_TRY_ALLOC(values, error);
    memset(values, 0, column->length * to->width);
    for (size_t row = 0; row < column->length; row++) {
        if (bg_column_is_valid(column, row)) {
            memcpy(values + row * to->width, bg_column_bytes_at(column, row).data, to->width);
        }
    }

    replace_values(column, &converted);
    bg_block_release(column->offsets_block);
    column->offsets_block = NULL;
    column->offsets = NULL;
    column->layout = BG_LAYOUT_FIXED;
    return BERGY_OK;
}

static const struct {
    bg_arrow_type from;
    bg_arrow_type to;
    bg_cast cast;
} CASTS[] = {
    {BG_ARROW_BOOLEAN, BG_ARROW_BOOLEAN, keep},
    {BG_ARROW_INT, BG_ARROW_INT, cast_whole},
    {BG_ARROW_UINT, BG_ARROW_INT, cast_whole},
    {BG_ARROW_INT, BG_ARROW_DECIMAL, cast_whole},
    {BG_ARROW_UINT, BG_ARROW_DECIMAL, cast_whole},
    {BG_ARROW_DECIMAL, BG_ARROW_DECIMAL, cast_whole},
    {BG_ARROW_DATE, BG_ARROW_DATE, cast_whole},
    {BG_ARROW_TIME, BG_ARROW_TIME, cast_whole},
    {BG_ARROW_TIMESTAMP, BG_ARROW_TIMESTAMP, cast_whole},
    {BG_ARROW_INT, BG_ARROW_FLOAT, cast_real},
    {BG_ARROW_UINT, BG_ARROW_FLOAT, cast_real},
    {BG_ARROW_FLOAT, BG_ARROW_FLOAT, cast_real},
    {BG_ARROW_STRING, BG_ARROW_STRING, check_text},
    {BG_ARROW_BINARY, BG_ARROW_STRING, check_text},
    {BG_ARROW_STRING, BG_ARROW_BINARY, keep},
    {BG_ARROW_BINARY, BG_ARROW_BINARY, keep},
    {BG_ARROW_FIXED, BG_ARROW_BINARY, fixed_to_bytes},
    {BG_ARROW_BINARY, BG_ARROW_FIXED, bytes_to_fixed},
    {BG_ARROW_FIXED, BG_ARROW_FIXED, keep},
};

bg_cast bg_cast_find(const bg_arrow_field *from, const bg_arrow_field *to) {
    const bool is_same_type = from->type == to->type;
    if (is_same_type && to->type == BG_ARROW_FIXED && from->width != to->width) {
        return NULL;
    }
    if (is_same_type && to->type == BG_ARROW_TIMESTAMP && !from->zone != !to->zone) {
        return NULL;
    }

    for (size_t i = 0; i < BG_COUNT_OF(CASTS); i++) {
        if (CASTS[i].from == from->type && CASTS[i].to == to->type) {
            return CASTS[i].cast;
        }
    }
    return NULL;
}
