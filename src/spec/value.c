#include "spec/value.h"

#include "base/calendar.h"
#include "base/text.h"

#include <math.h>

#define UUID_HALF_SIZE (BG_UUID_SIZE / 2)
#define SIGN_BIT 0x80

bg_value_kind bg_value_kind_of(const bg_type *type) {
    if (bg_type_is_floating(type)) {
        return BG_KIND_REAL;
    }
    if (type->id == BG_DECIMAL) {
        return BG_KIND_DECIMAL;
    }
    if (bg_type_is_nested(type)) {
        return BG_KIND_NESTED;
    }
    return type->id < BG_STRING ? BG_KIND_INTEGER : BG_KIND_BYTES;
}

static int compare_reals(double a, double b) {
    if (isnan(a) || isnan(b)) {
        return BG_COMPARE(isnan(a) != 0, isnan(b) != 0);
    }
    return a == b ? BG_COMPARE(signbit(b) != 0, signbit(a) != 0) : BG_COMPARE(a, b);
}

int bg_value_compare(const bg_type *type, const bg_value *a, const bg_value *b) {
    switch (bg_value_kind_of(type)) {
    case BG_KIND_INTEGER:
        return BG_COMPARE(a->integer, b->integer);
    case BG_KIND_REAL:
        return compare_reals(a->real, b->real);
    case BG_KIND_DECIMAL:
        return BG_COMPARE(a->decimal, b->decimal);
    default:
        return bg_bytes_compare(a->bytes, b->bytes);
    }
}

bool bg_value_keep(const bg_type *type, bg_value *value, bg_arena *arena) {
    if (value->is_null || bg_value_kind_of(type) != BG_KIND_BYTES) {
        return true;
    }
    value->bytes.data = bg_arena_copy(arena, value->bytes.data, value->bytes.size);
    return value->bytes.data != NULL;
}

static size_t integer_size(const bg_type *type) {
    if (type->id == BG_BOOLEAN) {
        return 1;
    }
    return type->id == BG_INT || type->id == BG_DATE ? sizeof(int32_t) : sizeof(int64_t);
}

bg_bytes bg_value_to_bytes(const bg_type *type, const bg_value *value, uint8_t scratch[BG_DECIMAL_SIZE]) {
    switch (bg_value_kind_of(type)) {
    case BG_KIND_INTEGER:
        bg_store_u64(scratch, (uint64_t)value->integer);
        return bg_bytes_of(scratch, integer_size(type));
    case BG_KIND_REAL:
        if (type->id == BG_FLOAT) {
            const float narrow = (float)value->real;
            return bg_bytes_of(memcpy(scratch, &narrow, sizeof narrow), sizeof narrow);
        }
        return bg_bytes_of(memcpy(scratch, &value->real, sizeof(double)), sizeof(double));
    case BG_KIND_DECIMAL: {
        const size_t size = bg_decimal_shortest_size(value->decimal);
        bg_decimal_to_bytes(value->decimal, scratch, size);
        return bg_bytes_of(scratch, size);
    }
    default:
        return value->bytes;
    }
}

static bool integer_from_bytes(const bg_type *type, bg_bytes bytes, int64_t *integer) {
    if (type->id == BG_BOOLEAN) {
        *integer = bytes.size == 1 && bytes.data[0] != 0;
        return bytes.size == 1;
    }
    if (bytes.size == sizeof(int64_t)) {
        *integer = (int64_t)bg_load_u64(bytes.data);
        return true;
    }
    if (bytes.size != sizeof(int32_t) || type->id == BG_TIME) {
        return false;
    }

    /* Four bytes under a timestamp were a date. */
    const int64_t per_day = bg_type_per_second(type) * BG_SECONDS_PER_DAY;
    return BG_MULTIPLY_FITS((int64_t)(int32_t)bg_load_u32(bytes.data), per_day ? per_day : 1, integer);
}

static bool real_from_bytes(bg_bytes bytes, double *real) {
    float narrow;
    if (bytes.size == sizeof narrow) {
        memcpy(&narrow, bytes.data, sizeof narrow);
        *real = (double)narrow;
        return true;
    }
    if (bytes.size == sizeof *real) {
        memcpy(real, bytes.data, sizeof *real);
        return true;
    }
    return false;
}

bool bg_value_from_bytes(const bg_type *type, bg_bytes bytes, bg_value *value) {
    value->is_null = false;
    switch (bg_value_kind_of(type)) {
    case BG_KIND_INTEGER:
        return integer_from_bytes(type, bytes, &value->integer);
    case BG_KIND_REAL:
        return real_from_bytes(bytes, &value->real);
    case BG_KIND_DECIMAL:
        return bg_decimal_from_bytes(bytes, &value->decimal);
    case BG_KIND_BYTES:
        value->bytes = bytes;
        return type->id != BG_UUID || bytes.size == BG_UUID_SIZE;
    default:
        return false;
    }
}

bg_value bg_value_at(const bg_type *type, const bg_column *column, size_t row) {
    bg_value value = {.is_null = !bg_column_is_valid(column, row)};
    if (value.is_null) {
        return value;
    }

    if (type->id == BG_BOOLEAN) {
        value.integer = bg_bit(column->values, row);
    } else if (type->id == BG_DECIMAL) {
        memcpy(&value.decimal, bg_column_bytes_at(column, row).data, sizeof value.decimal);
    } else {
        /* Arrow lays the other types out as their single-value form. */
        bg_value_from_bytes(type, bg_column_bytes_at(column, row), &value);
    }
    return value;
}

static bool have_same_sign(const uint8_t *a, const uint8_t *b) {
    return ((*a ^ *b) & SIGN_BIT) == 0;
}

static bool is_same_half(const uint8_t *a, const uint8_t *b) {
    return memcmp(a, b, UUID_HALF_SIZE) == 0;
}

bool bg_uuid_bounds_are_portable(bg_bytes lower, bg_bytes upper) {
    const uint8_t *lower_tail = lower.data + UUID_HALF_SIZE;
    const uint8_t *upper_tail = upper.data + UUID_HALF_SIZE;
    if (is_same_half(lower.data, upper.data)) {
        return have_same_sign(lower_tail, upper_tail);
    }

    /* A UUID that shares a bound's first half must not cross that bound by the sign of its second.
     * None above a negative second half, or below a positive one, can. */
    return have_same_sign(lower.data, upper.data) && (*lower_tail & SIGN_BIT) && !(*upper_tail & SIGN_BIT);
}
