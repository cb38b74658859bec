#include "base/number.h"

#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LARGEST_EXPONENT 100000
/* No double is decided by digits after these, except by whether any is not zero. */
#define MOST_SIGNIFICANT_DIGITS 780
#define EXPONENT_TEXT_SIZE 24
#define LARGEST_EXACT_POWER 22
#define INT128_DIGITS 39

static const double exact_powers[LARGEST_EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                             1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                             1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* A number's text, taken apart: its value is the digits of `whole` and `fraction`, times 10^exponent. */
typedef struct numeral {
    bool is_negative;
    bg_bytes whole;
    bg_bytes fraction;
    int64_t exponent;
} numeral;

static bool take_sign(bg_bytes *text) {
    if (text->size == 0 || (text->data[0] != '-' && text->data[0] != '+')) {
        return false;
    }
    text->size--;
    return *text->data++ == '-';
}

static bg_bytes take_digits(bg_bytes *text) {
    size_t count = 0;
    while (count < text->size && bg_is_digit(text->data[count])) {
        count++;
    }
    *text = bg_bytes_of(text->data + count, text->size - count);
    return bg_bytes_of(text->data - count, count);
}

static bool split_numeral(bg_bytes text, numeral *number) {
    if (text.size == 0) {
        return false;
    }
    *number = (numeral){.is_negative = take_sign(&text)};
    number->whole = take_digits(&text);
    if (text.size > 0 && text.data[0] == '.') {
        text = bg_bytes_of(text.data + 1, text.size - 1);
        number->fraction = take_digits(&text);
    }

    if (text.size > 0 && (bg_to_lower(text.data[0]) != 'e' ||
                          !bg_parse_int64(bg_bytes_of(text.data + 1, text.size - 1), &number->exponent))) {
        return false;
    }
    number->exponent = BG_MAX(BG_MIN(number->exponent, LARGEST_EXPONENT), -LARGEST_EXPONENT);
    number->exponent -= (int64_t)number->fraction.size;
    return number->whole.size + number->fraction.size > 0;
}

static int digit_at(const numeral *number, size_t index) {
    const size_t whole = number->whole.size;
    return (index < whole ? number->whole.data[index] : number->fraction.data[index - whole]) - '0';
}

bool bg_parse_int64(bg_bytes text, int64_t *value) {
    const bool is_negative = take_sign(&text);
    int64_t result = 0;
    for (size_t i = 0; i < text.size; i++) {
        const int digit = text.data[i] - '0';
        if (!bg_is_digit(text.data[i]) || !BG_MULTIPLY_FITS(result, 10, &result) ||
            !BG_ADD_FITS(result, is_negative ? -digit : digit, &result)) {
            return false;
        }
    }
    *value = result;
    return text.size > 0;
}

/* Hands the C library digits and an exponent with no point, which every locale reads alike. */
static double convert_with_library(const numeral *number, bool is_single) {
    char text[MOST_SIGNIFICANT_DIGITS + 2 + EXPONENT_TEXT_SIZE] = {'0'};
    size_t size = 1;
    int64_t exponent = number->exponent - 1;
    bool dropped_any = false;
    for (size_t i = 0; i < number->whole.size + number->fraction.size; i++) {
        const int digit = digit_at(number, i);
        if (size > MOST_SIGNIFICANT_DIGITS) {
            dropped_any |= digit != 0;
            exponent++;
        } else if (digit != 0 || size > 1) {
            text[size++] = (char)('0' + digit);
        }
    }

    text[size++] = dropped_any ? '1' : '0';
    (void)snprintf(text + size, EXPONENT_TEXT_SIZE, "e%lld", (long long)exponent);
    return is_single ? (double)strtof(text, NULL) : strtod(text, NULL);
}

static double convert(const numeral *number, bool is_single) {
    const size_t count = number->whole.size + number->fraction.size;
    if (is_single || count > DBL_DIG || llabs(number->exponent) > LARGEST_EXACT_POWER) {
        return convert_with_library(number, is_single);
    }

    /* Both operands are exact, so the one operation rounds correctly. */
    int64_t digits = 0;
    for (size_t i = 0; i < count; i++) {
        digits = digits * 10 + digit_at(number, i);
    }
    return number->exponent < 0 ? (double)digits / exact_powers[-number->exponent]
                                : (double)digits * exact_powers[number->exponent];
}

static bool parse_real(bg_bytes text, bool is_single, double *value) {
    numeral number;
    if (split_numeral(text, &number)) {
        const double magnitude = convert(&number, is_single);
        *value = number.is_negative ? -magnitude : magnitude;
        return !isinf(magnitude);
    }

    const bool is_negative = take_sign(&text);
    if (bg_equal_ignoring_case(text, "inf") || bg_equal_ignoring_case(text, "infinity")) {
        *value = is_negative ? -INFINITY : INFINITY;
        return true;
    }
    *value = NAN;
    return bg_equal_ignoring_case(text, "nan");
}

bool bg_parse_double(bg_bytes text, double *value) {
    return parse_real(text, false, value);
}

bool bg_parse_float(bg_bytes text, float *value) {
    double wide;
    const bool is_valid = parse_real(text, true, &wide);
    *value = (float)wide;
    return is_valid;
}

bg_decimal_fit bg_parse_decimal(bg_bytes text, int scale, bg_int128 *unscaled) {
    numeral number;
    if (!split_numeral(text, &number)) {
        return BG_DECIMAL_INVALID;
    }

    const int64_t count = (int64_t)(number.whole.size + number.fraction.size);
    const int64_t kept = count + number.exponent + scale;
    const bg_int128 full = bg_power_of_ten(BG_MAX_DECIMAL_PRECISION - 1);
    bg_int128 magnitude = 0;
    for (int64_t i = 0; i < kept && (i < count || magnitude != 0); i++) {
        if (magnitude >= full) {
            *unscaled = number.is_negative ? -1 : 1;
            return BG_DECIMAL_TOO_LARGE;
        }
        magnitude = magnitude * 10 + (i < count ? digit_at(&number, (size_t)i) : 0);
    }

    bool dropped_any = false;
    for (int64_t i = BG_MAX(kept, 0); i < count; i++) {
        dropped_any |= digit_at(&number, (size_t)i) != 0;
    }
    *unscaled = number.is_negative ? -magnitude - dropped_any : magnitude;
    return dropped_any ? BG_DECIMAL_FLOORED : BG_DECIMAL_EXACT;
}

bool bg_parse_byte_size(bg_bytes text, size_t *size) {
    static const char units[] = "kmgt";
    size_t length = 0;
    while (length < text.size && (bg_is_digit(text.data[length]) || text.data[length] == '.')) {
        length++;
    }
    double amount;
    if (!bg_parse_double(bg_bytes_of(text.data, length), &amount)) {
        return false;
    }

    bg_bytes unit = bg_trim(bg_bytes_of(text.data + length, text.size - length));
    const int power = unit.size ? bg_index_in(units, bg_to_lower(unit.data[0])) + 1 : 0;
    if (power > 0) {
        amount = ldexp(amount, 10 * power);
        unit = bg_bytes_of(unit.data + 1, unit.size - 1);
    }
    if (amount > (double)INT64_MAX || !(unit.size == 0 || bg_equal_ignoring_case(unit, "b") ||
                                        (power > 0 && bg_equal_ignoring_case(unit, "ib")))) {
        return false;
    }
    *size = (size_t)amount;
    return true;
}

void bg_append_int64(bg_buffer *text, int64_t value) {
    bg_append_decimal(text, value, 0);
}

static void append_zeros(bg_buffer *text, int count) {
    for (int i = 0; i < count; i++) {
        bg_buffer_append_byte(text, '0');
    }
}

void bg_append_decimal(bg_buffer *text, bg_int128 unscaled, int scale) {
    char digits[INT128_DIGITS] = {0};
    char *const end = digits + sizeof digits;
    char *first = end;
    bg_uint128 wide = unscaled < 0 ? 0 - (bg_uint128)unscaled : (bg_uint128)unscaled;
    for (; wide > UINT64_MAX; wide /= 10) {
        *--first = (char)('0' + (int)(wide % 10));
    }
    for (uint64_t narrow = (uint64_t)wide; narrow > 0; narrow /= 10) {
        *--first = (char)('0' + (int)(narrow % 10));
    }

    const int count = (int)(end - first);
    const int whole = BG_MAX(count - BG_MAX(scale, 0), 0);
    bg_buffer_append(text, "-", unscaled < 0);
    bg_buffer_append(text, whole ? first : "0", (size_t)BG_MAX(whole, 1));
    if (scale > 0) {
        bg_buffer_append_byte(text, '.');
        append_zeros(text, scale - count);
        bg_buffer_append(text, first + whole, (size_t)(count - whole));
    } else if (count > 0) {
        append_zeros(text, -scale);
    }
}

/* Most numbers that people write have few decimals, and one division proves that they read back. */
static bool find_few_decimals(double magnitude, bg_digits *shortest) {
    for (int decimals = 0; decimals <= FLT_DIG && magnitude * exact_powers[decimals] < exact_powers[DBL_DIG];
         decimals++) {
        const double scaled = nearbyint(magnitude * exact_powers[decimals]);
        if (scaled / exact_powers[decimals] == magnitude) {
            *shortest = (bg_digits){(int64_t)scaled, -decimals};
            return true;
        }
    }
    return false;
}

static bg_digits round_to_digits(double magnitude, int count) {
    char text[DBL_DECIMAL_DIG + EXPONENT_TEXT_SIZE] = "0e0";
    (void)snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
    bg_digits rounded = {0};
    const char *at = text;
    for (; *at != 'e'; at++) {
        rounded.digits = bg_is_digit(*at) ? rounded.digits * 10 + (*at - '0') : rounded.digits;
    }
    rounded.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return rounded;
}

static bool reads_back(bg_digits candidate, double magnitude, bool is_single) {
    char text[2 * EXPONENT_TEXT_SIZE] = "";
    (void)snprintf(text, sizeof text, "%llde%d", (long long)candidate.digits, candidate.exponent);
    return (is_single ? (double)strtof(text, NULL) : strtod(text, NULL)) == magnitude;
}

bg_digits bg_shortest_digits(double magnitude, bool is_single, int subnormal_digits) {
    bg_digits shortest;
    if (is_single || !find_few_decimals(magnitude, &shortest)) {
        const bool is_subnormal = magnitude < (is_single ? (double)FLT_MIN : DBL_MIN);
        const int always_exact = is_single ? FLT_DIG : DBL_DIG;
        int count = is_subnormal ? subnormal_digits : always_exact;
        do {
            shortest = round_to_digits(magnitude, count++);
        } while (count <= DBL_DECIMAL_DIG && !reads_back(shortest, magnitude, is_single));
    }

    for (; shortest.digits != 0 && shortest.digits % 10 == 0; shortest.digits /= 10) {
        shortest.exponent++;
    }
    shortest.count = 1;
    for (int64_t rest = shortest.digits; rest >= 10; rest /= 10) {
        shortest.count++;
    }
    shortest.exponent = shortest.digits ? shortest.exponent : 0;
    return shortest;
}

void bg_append_digits(bg_buffer *text, bg_digits number) {
    bg_append_decimal(text, number.digits, -number.exponent);
    if (number.exponent >= 0) {
        bg_buffer_append_text(text, ".0");
    }
}

static void append_real(bg_buffer *text, double value, bool is_single) {
    if (isnan(value)) {
        bg_buffer_append_text(text, "nan");
        return;
    }
    bg_buffer_append(text, "-", signbit(value) != 0);
    if (isinf(value)) {
        bg_buffer_append_text(text, "inf");
        return;
    }

    /* The same switch to an exponent as Python's. */
    const bg_digits number = bg_shortest_digits(fabs(value), is_single, 1);
    const int order = number.exponent + number.count - 1;
    if (order >= -4 && order < 16) {
        bg_append_digits(text, number);
    } else {
        bg_append_decimal(text, number.digits, number.count - 1);
        bg_buffer_append_format(text, "e%+03d", order);
    }
}

void bg_append_double(bg_buffer *text, double value) {
    append_real(text, value, false);
}

void bg_append_float(bg_buffer *text, float value) {
    append_real(text, (double)value, true);
}

bg_int128 bg_power_of_ten(int exponent) {
    /* The exact doubles serve as the table. */
    const int step = 18;
    bg_int128 power = 1;
    for (; exponent > step; exponent -= step) {
        power *= (int64_t)exact_powers[step];
    }
    return power * (int64_t)exact_powers[exponent];
}

size_t bg_decimal_size_for_precision(int precision) {
    return bg_decimal_shortest_size(bg_power_of_ten(precision) - 1);
}

size_t bg_decimal_shortest_size(bg_int128 value) {
    size_t size = 1;
    for (bg_uint128 rest = (bg_uint128)(value < 0 ? ~value : value) >> 7; rest != 0; rest >>= 8) {
        size++;
    }
    return size;
}

void bg_decimal_to_bytes(bg_int128 value, uint8_t *to, size_t size) {
    for (bg_uint128 rest = (bg_uint128)value; size > 0; rest >>= 8) {
        to[--size] = (uint8_t)rest;
    }
}

bool bg_decimal_from_bytes(bg_bytes bytes, bg_int128 *value) {
    if (bytes.size == 0) {
        return false;
    }

    const bool is_negative = bytes.data[0] >= 0x80;
    bg_uint128 bits = is_negative ? ~(bg_uint128)0 : 0;
    for (size_t i = 0; i < bytes.size; i++) {
        if (i + BG_DECIMAL_SIZE < bytes.size && bytes.data[i] != (is_negative ? 0xFF : 0)) {
            return false;
        }
        bits = bits << 8 | bytes.data[i];
    }
    *value = (bg_int128)bits;
    return (*value < 0) == is_negative;
}
