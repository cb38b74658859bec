#include "format/parquet/read/convert.h"

#include "base/calendar.h"
#include "base/number.h"
#include "column/kernel.h"

#define JULIAN_DAY_OF_1970 2440588

static void choose_integer(bg_conversion *conversion, int64_t from_per_day, int64_t to_per_day) {
    conversion->multiplier = BG_MAX(to_per_day / from_per_day, 1);
    conversion->divisor = BG_MAX(from_per_day / to_per_day, 1);

    if (from_per_day != to_per_day || conversion->is_from_unsigned != conversion->is_to_unsigned ||
        conversion->to_width < conversion->from_width) {
        conversion->kind = BG_CONVERT_INTEGER;
    } else if (conversion->to_width > conversion->from_width) {
        conversion->kind = BG_CONVERT_SIGN_EXTEND;
    }
}

/* As in Java, a bare integer may stand for a date or time, and the reverse, in the wanted unit. */
static bool choose_number(const bg_stored_field *leaf, const bg_arrow_field *stored,
                          const bg_arrow_field *wanted, bg_conversion *conversion) {
    const bool is_stored_bare = stored->type == BG_ARROW_INT || stored->type == BG_ARROW_UINT;
    const bool is_stored_time =
        stored->type == BG_ARROW_DATE || stored->type == BG_ARROW_TIME || stored->type == BG_ARROW_TIMESTAMP;
    const bool is_wanted_bare = wanted->type == BG_ARROW_INT || wanted->type == BG_ARROW_UINT;
    const bool is_same_kind =
        stored->type == wanted->type ||
        (stored->type == BG_ARROW_DATE && wanted->type == BG_ARROW_TIMESTAMP && !wanted->zone);

    if (leaf->element->type == BG_PARQUET_INT96) {
        conversion->kind = BG_CONVERT_INT96;
        conversion->multiplier = bg_arrow_field_ticks_per_day(wanted);
        conversion->divisor = is_same_kind ? BG_NANOS_PER_SECOND / wanted->per_second : 1;
        return is_same_kind;
    }
    if (is_stored_time && is_same_kind) {
        choose_integer(conversion, bg_arrow_field_ticks_per_day(stored),
                       bg_arrow_field_ticks_per_day(wanted));
        return true;
    }

    conversion->is_from_unsigned = stored->type == BG_ARROW_UINT;
    conversion->is_to_unsigned = wanted->type == BG_ARROW_UINT;
    choose_integer(conversion, 1, 1);
    if (is_stored_bare && is_wanted_bare) {
        return wanted->width >= stored->width;
    }
    return (is_stored_bare || (is_stored_time && is_wanted_bare)) && wanted->width == stored->width;
}

static bool choose_decimal(const bg_stored_field *leaf, const bg_arrow_field *stored,
                           const bg_arrow_field *wanted, bg_conversion *conversion) {
    const int32_t type = leaf->element->type;
    const bool is_integer = type == BG_PARQUET_INT32 || type == BG_PARQUET_INT64;
    conversion->kind = is_integer ? BG_CONVERT_SIGN_EXTEND : BG_CONVERT_BIG_ENDIAN;
    if (type == BG_PARQUET_BYTE_ARRAY) {
        conversion->needs_fixed_decimals = true;
        conversion->from_width = wanted->width;
    }
    return stored->type == BG_ARROW_DECIMAL && stored->scale == wanted->scale &&
           stored->precision <= wanted->precision && (!is_integer || wanted->width == BG_DECIMAL_SIZE);
}

static bool choose(const bg_stored_field *leaf, const bg_arrow_field *stored, const bg_arrow_field *wanted,
                   bg_conversion *conversion) {
    switch (wanted->type) {
    case BG_ARROW_INT:
    case BG_ARROW_UINT:
    case BG_ARROW_DATE:
    case BG_ARROW_TIME:
    case BG_ARROW_TIMESTAMP:
        return choose_number(leaf, stored, wanted, conversion);
    case BG_ARROW_DECIMAL:
        return choose_decimal(leaf, stored, wanted, conversion);
    case BG_ARROW_FLOAT:
        if (stored->width == sizeof(float) && wanted->width == sizeof(double)) {
            conversion->kind = BG_CONVERT_FLOAT;
        }
        return stored->type == BG_ARROW_FLOAT &&
               (stored->width == wanted->width || conversion->kind == BG_CONVERT_FLOAT);
    case BG_ARROW_STRING:
    case BG_ARROW_BINARY:
        return stored->type == BG_ARROW_STRING || stored->type == BG_ARROW_BINARY;
    default:
        return stored->type == wanted->type && stored->width == wanted->width;
    }
}

bergy_status bg_conversion_choose(const bg_stored_field *leaf, const bg_arrow_field *wanted,
                                  bg_conversion *conversion, bergy_error *error) {
    const bg_arrow_field stored = bg_stored_leaf_type(leaf);
    *conversion = (bg_conversion){
        .layout = bg_arrow_field_layout(wanted),
        .from_width = bg_stored_width(leaf),
        .to_width = wanted->type == BG_ARROW_BOOLEAN ? 1 : wanted->width,
        .multiplier = 1,
        .divisor = 1,
    };
    if (choose(leaf, &stored, wanted, conversion)) {
        return BERGY_OK;
    }

    char stored_name[BG_ARROW_TYPE_NAME_SIZE];
    char wanted_name[BG_ARROW_TYPE_NAME_SIZE];
    return BG_FAIL(error, BERGY_CORRUPT, "the file has %s, which cannot be read as %s",
                   bg_arrow_field_type_name(&stored, stored_name),
                   bg_arrow_field_type_name(wanted, wanted_name));
}

BG_ALWAYS_INLINE int64_t load_signed(const uint8_t *from, size_t width) {
    return width == sizeof(int32_t) ? (int32_t)bg_load_u32(from) : (int64_t)bg_load_u64(from);
}

BG_ALWAYS_INLINE void store_extended(uint8_t *to, size_t width, int64_t value) {
    bg_store_u64(to, (uint64_t)value);
    if (width == BG_DECIMAL_SIZE) {
        bg_store_u64(to + sizeof value, value < 0 ? UINT64_MAX : 0);
    }
}

BG_ALWAYS_INLINE void extend_each(size_t from_width, size_t to_width, const uint8_t *restrict from,
                                  size_t count, uint8_t *restrict to) {
    for (size_t i = 0; i < count; i++) {
        store_extended(to + i * to_width, to_width, load_signed(from + i * from_width, from_width));
    }
}

BG_ALWAYS_INLINE void extend_body(const bg_conversion *conversion, const uint8_t *from, size_t count,
                                  uint8_t *to) {
    if (conversion->from_width == sizeof(int64_t)) {
        extend_each(sizeof(int64_t), BG_DECIMAL_SIZE, from, count, to);
    } else if (conversion->to_width == sizeof(int64_t)) {
        extend_each(sizeof(int32_t), sizeof(int64_t), from, count, to);
    } else {
        extend_each(sizeof(int32_t), BG_DECIMAL_SIZE, from, count, to);
    }
}

BG_KERNEL(sign_extend, extend_body,
          (const bg_conversion *conversion, const uint8_t *from, size_t count, uint8_t *to),
          (conversion, from, count, to))

BG_ALWAYS_INLINE void integers_body(size_t to_width, const bg_conversion *given, const uint8_t *from,
                                    size_t count, uint8_t *to, bool *fits) {
    const bg_conversion conversion = *given;
    const bool is_short_unsigned = conversion.is_from_unsigned && conversion.from_width == sizeof(uint32_t);
    const int64_t largest = (int64_t)(UINT64_MAX >> (64 - 8 * to_width + !conversion.is_to_unsigned));
    const int64_t smallest = conversion.is_from_unsigned ? 0 : -largest - 1;

    bool all_fit = true;
    for (size_t i = 0; i < count; i++, from += conversion.from_width) {
        int64_t value = is_short_unsigned ? bg_load_u32(from) : load_signed(from, conversion.from_width);
        if (conversion.divisor > 1) {
            value = bg_floor_divide(value, conversion.divisor);
        }
        all_fit &= BG_MULTIPLY_FITS(value, conversion.multiplier, &value);
        all_fit &= value >= smallest && value <= largest;
        memcpy(to + i * to_width, &value, BG_MIN(to_width, sizeof value));
    }
    *fits = all_fit;
}

static bool convert_integers(const bg_conversion *conversion, const uint8_t *from, size_t count,
                             uint8_t *to) {
    bool fits = false;
    if (conversion->to_width == sizeof(int64_t)) {
        integers_body(sizeof(int64_t), conversion, from, count, to, &fits);
    } else if (conversion->to_width == sizeof(int32_t)) {
        integers_body(sizeof(int32_t), conversion, from, count, to, &fits);
    } else {
        integers_body(conversion->to_width, conversion, from, count, to, &fits);
    }
    return fits;
}

static void widen_floats(const uint8_t *restrict from, size_t count, uint8_t *restrict to) {
    for (size_t i = 0; i < count; i++) {
        float narrow = 0;
        memcpy(&narrow, from + i * sizeof narrow, sizeof narrow);
        const double wide = narrow;
        memcpy(to + i * sizeof wide, &wide, sizeof wide);
    }
}

/* For up to 16 bytes: loads past each number, and shifts what is too much away again. */
static void reverse_decimals(size_t width, const uint8_t *restrict from, size_t count, uint8_t *restrict to) {
    if (width <= sizeof(int64_t)) {
        const size_t excess = 8 * (sizeof(int64_t) - width);
        for (size_t i = 0; i < count; i++) {
            const int64_t value = (int64_t)__builtin_bswap64(bg_load_u64(from + i * width)) >> excess;
            store_extended(to + i * BG_DECIMAL_SIZE, BG_DECIMAL_SIZE, value);
        }
        return;
    }

    const size_t excess = 8 * (BG_DECIMAL_SIZE - width);
    for (size_t i = 0; i < count; i++, from += width, to += BG_DECIMAL_SIZE) {
        bg_store_u64(to, __builtin_bswap64(bg_load_u64(from + width - sizeof(uint64_t))));
        bg_store_u64(to + sizeof(uint64_t),
                     (uint64_t)((int64_t)__builtin_bswap64(bg_load_u64(from)) >> excess));
    }
}

static bool reverse_wide_decimals(const bg_conversion *conversion, const uint8_t *from, size_t count,
                                  uint8_t *to) {
    const size_t kept = BG_MIN(conversion->from_width, conversion->to_width);
    const size_t cut = conversion->from_width - kept;
    bool fits = true;

    for (size_t i = 0; i < count; i++, from += conversion->from_width, to += conversion->to_width) {
        const uint8_t sign = from[cut] > INT8_MAX ? UINT8_MAX : 0;
        for (size_t byte = 0; byte < cut; byte++) {
            fits &= from[byte] == sign;
        }
        for (size_t byte = 0; byte < conversion->to_width; byte++) {
            to[byte] = byte < kept ? from[conversion->from_width - 1 - byte] : sign;
        }
    }
    return fits;
}

/* Nanoseconds within a day, then its Julian number. */
static bool convert_int96(const bg_conversion *conversion, const uint8_t *from, size_t count, uint8_t *to) {
    bool fits = true;
    for (size_t i = 0; i < count; i++, from += BG_PARQUET_INT96_SIZE) {
        const int64_t within_day = bg_floor_divide((int64_t)bg_load_u64(from), conversion->divisor);
        const bg_int128 day = (bg_int128)(int32_t)bg_load_u32(from + sizeof(int64_t)) - JULIAN_DAY_OF_1970;
        const bg_int128 ticks = day * conversion->multiplier + within_day;
        fits &= ticks >= INT64_MIN && ticks <= INT64_MAX;
        bg_store_u64(to + i * sizeof(int64_t), (uint64_t)ticks);
    }
    return fits;
}

bool bg_convert(const bg_conversion *conversion, const uint8_t *from, size_t count, uint8_t *to) {
    switch (conversion->kind) {
    case BG_CONVERT_COPY:
        memcpy(to, from, count * conversion->to_width);
        break;
    case BG_CONVERT_SIGN_EXTEND:
        sign_extend(conversion, from, count, to);
        break;
    case BG_CONVERT_INTEGER:
        return convert_integers(conversion, from, count, to);
    case BG_CONVERT_FLOAT:
        widen_floats(from, count, to);
        break;
    case BG_CONVERT_BIG_ENDIAN:
        if (conversion->from_width > BG_DECIMAL_SIZE || conversion->to_width != BG_DECIMAL_SIZE) {
            return reverse_wide_decimals(conversion, from, count, to);
        }
        reverse_decimals(conversion->from_width, from, count, to);
        break;
    case BG_CONVERT_INT96:
        return convert_int96(conversion, from, count, to);
    }
    return true;
}
