/* The plain forms that programs write, such as -12.5 and 2026-07-01, read with few branches. They are a short
 * cut only: spelling.h gives the same values, and knows every other form. All text here is padded. */
#ifndef BG_FORMAT_TEXT_PLAIN_H
#define BG_FORMAT_TEXT_PLAIN_H

#include "base/calendar.h"
#include "base/text.h"
#include "spec/value.h"

#define BG_MOST_PLAIN_DIGITS 19
#define BG_LARGEST_EXACT_IN_DOUBLE (UINT64_C(1) << 53)
#define BG_EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define BG_SHORTEST_MONTH 28
/* To 1970, from a March before which no plain date lies. */
#define BG_DAYS_FROM_YEAR_MINUS_400 (719468 + 146097)

typedef struct bg_plain_number {
    uint64_t digits;
    size_t whole_count;
    size_t fraction_count;
    bool is_negative;
} bg_plain_number;

static inline uint64_t bg_plain_power(size_t exponent) {
    static const uint64_t POWERS[BG_MOST_PLAIN_DIGITS + 1] = {
        (uint64_t)1e0,  (uint64_t)1e1,  (uint64_t)1e2,  (uint64_t)1e3,  (uint64_t)1e4,
        (uint64_t)1e5,  (uint64_t)1e6,  (uint64_t)1e7,  (uint64_t)1e8,  (uint64_t)1e9,
        (uint64_t)1e10, (uint64_t)1e11, (uint64_t)1e12, (uint64_t)1e13, (uint64_t)1e14,
        (uint64_t)1e15, (uint64_t)1e16, (uint64_t)1e17, (uint64_t)1e18, (uint64_t)1e19};
    return POWERS[exponent];
}

/* The highest bit of each byte that is above 9, and perhaps of those after it. */
static inline uint64_t bg_bytes_above_nine(uint64_t word) {
    return (word | (word + BG_EVERY_BYTE(0x76))) & BG_EVERY_BYTE(0x80);
}

static inline bool bg_read_long_magnitude(const uint8_t *text, size_t size, uint8_t mark,
                                          bg_plain_number *number) {
    size_t point = size;
    uint64_t digits = 0;
    for (size_t i = 0; i < size && size <= BG_MOST_PLAIN_DIGITS + 1; i++) {
        if (bg_is_digit(text[i])) {
            digits = digits * 10 + (uint64_t)(text[i] - '0');
        } else if (text[i] == mark && point == size && i + 1 < size) {
            point = i;
        } else {
            return false;
        }
    }
    number->digits = digits;
    number->whole_count = point;
    number->fraction_count = size - BG_MIN(point + 1, size);
    return point > 0 && point + number->fraction_count <= BG_MOST_PLAIN_DIGITS;
}

/* Digits, perhaps with a minus before them and the decimal mark among them. */
BG_ALWAYS_INLINE bool bg_read_plain_number(bg_bytes text, uint8_t mark, bg_plain_number *number) {
    number->is_negative = text.size > 0 && text.data[0] == '-';
    const uint8_t *magnitude = text.data + number->is_negative;
    const size_t size = text.size - number->is_negative;
    if (size - 1 >= sizeof(uint64_t)) {
        return bg_read_long_magnitude(magnitude, size, mark, number);
    }

    /* A digit a byte, after leading zeros. */
    uint64_t word = (bg_load_u64(magnitude) ^ BG_EVERY_BYTE('0')) << (64 - 8 * size);
    const uint64_t others = bg_bytes_above_nine(word);
    number->whole_count = size;
    number->fraction_count = 0;
    if (others) {
        const size_t point = (size_t)__builtin_ctzll(others) - 7;
        const uint64_t before = (UINT64_C(1) << point) - 1;
        number->fraction_count = 7 - point / 8;
        number->whole_count = size - 1 - number->fraction_count;
        if ((others & (others - 1)) || (uint8_t)(word >> point) != (mark ^ '0') || !number->fraction_count ||
            !number->whole_count) {
            return false;
        }
        word = (word & ~before << 8) | (word & before) << 8;
    }
    word = (word * (10 << 8 | 1)) >> 8 & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * (100 << 16 | 1)) >> 16 & UINT64_C(0x0000FFFF0000FFFF);
    number->digits = (word * (UINT64_C(10000) << 32 | 1)) >> 32;
    return true;
}

/* digits / 10^exponent, correctly rounded to a double or a float. */
double bg_divide_digits(uint64_t digits, size_t exponent, bool is_single);

/* Whether a double that is not negative, printed to as many digits, gives digits / 10^exponent again. */
bool bg_double_keeps_digits(double magnitude, uint64_t digits, int64_t exponent);

static inline double bg_plain_magnitude(const bg_plain_number *number) {
    return number->digits <= BG_LARGEST_EXACT_IN_DOUBLE
               ? (double)(int64_t)number->digits / (double)(int64_t)bg_plain_power(number->fraction_count)
               : bg_divide_digits(number->digits, number->fraction_count, false);
}

BG_ALWAYS_INLINE bool bg_read_plain_date(bg_bytes text, int32_t *days) {
    static const uint16_t SINCE_MARCH[] = {306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    const uint8_t *at = text.data;
    const uint64_t word = bg_load_u64(at) ^ bg_load_u64("0000-00-");
    if (text.size != strlen("0000-00-00") || at[4] != '-' || at[7] != '-' || bg_bytes_above_nine(word) ||
        !bg_is_digit(at[8]) || !bg_is_digit(at[9])) {
        return false;
    }

    const uint64_t pairs = word * 10 + (word >> 8);
    const uint32_t year = (uint8_t)pairs * 100U + (uint8_t)(pairs >> 16);
    const uint32_t month = (uint8_t)(pairs >> 40);
    const uint32_t day = (uint32_t)((at[8] - '0') * 10 + (at[9] - '0'));
    if (month - 1 >= BG_COUNT_OF(SINCE_MARCH) ||
        (day - 1 >= BG_SHORTEST_MONTH && !bg_date_is_valid((bg_date){year, (int)month, (int)day}))) {
        return false;
    }
    const uint32_t years = year + 400 - (month <= 2);
    *days =
        (int32_t)(years * 365 + years / 4 - years / 100 + years / 400 + SINCE_MARCH[month - 1] + day - 1) -
        BG_DAYS_FROM_YEAR_MINUS_400;
    return true;
}

static inline bool bg_store_plain_decimal(const bg_type *type, const bg_plain_number *number, void *to) {
    const size_t missing = (size_t)type->scale - number->fraction_count;
    if (missing > BG_MOST_PLAIN_DIGITS || (int)number->whole_count > type->precision - type->scale) {
        return false;
    }
    const bg_int128 magnitude = (bg_int128)((bg_uint128)number->digits * bg_plain_power(missing));
    memcpy(to, &(bg_int128){number->is_negative ? -magnitude : magnitude}, sizeof magnitude);
    return true;
}

/* Writes a value as a column of the type holds it. `id` is the type's, and best a constant. */
BG_ALWAYS_INLINE bool bg_store_plain(bg_type_id id, const bg_type *type, bg_bytes text, uint8_t mark,
                                     void *to) {
    if (id == BG_DATE) {
        return bg_read_plain_date(text, to);
    }
    bg_plain_number number;
    if (!bg_read_plain_number(text, mark, &number)) {
        return false;
    }
    const uint64_t integer = number.is_negative ? 0 - number.digits : number.digits;
    double real;
    switch (id) {
    case BG_INT:
        bg_store_u32(to, (uint32_t)integer);
        return number.fraction_count == 0 && number.digits <= INT32_MAX;
    case BG_LONG:
        bg_store_u64(to, integer);
        return number.fraction_count == 0 && number.digits <= INT64_MAX;
    case BG_FLOAT:
        real = bg_divide_digits(number.digits, number.fraction_count, true);
        *(float *)to = (float)(number.is_negative ? -real : real);
        return true;
    case BG_DOUBLE:
        real = bg_plain_magnitude(&number);
        *(double *)to = number.is_negative ? -real : real;
        return true;
    default:
        return id == BG_DECIMAL && bg_store_plain_decimal(type, &number, to);
    }
}

#endif
