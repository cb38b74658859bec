#include "format/text/plain.h"

#include <math.h>

#define LARGEST_EXACT_IN_FLOAT (UINT64_C(1) << 24)
#define LARGEST_EXACT_POWER_IN_FLOAT 10
/* Half of the last digit, and room for the error of the check itself. */
#define LARGEST_ROUNDING 0.53L

double bg_divide_digits(uint64_t digits, size_t exponent, bool is_single) {
    const uint64_t divisor = bg_plain_power(exponent);
    if (digits == 0) {
        return 0;
    }
    if (is_single && digits <= LARGEST_EXACT_IN_FLOAT && exponent <= LARGEST_EXACT_POWER_IN_FLOAT) {
        return (double)((float)digits / (float)divisor);
    }

    /* The quotient has 62 or 63 bits. Its last tells whether anything was left, so it is rounded only once.
     */
    const int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(divisor);
    const bg_uint128 dividend = shift >= 0 ? (bg_uint128)digits << shift : digits >> 1;
    const uint64_t quotient = (uint64_t)(dividend / divisor);
    const bool has_rest = (bg_uint128)quotient * divisor != dividend || (shift < 0 && (digits & 1));
    const int64_t bits = (int64_t)(quotient | has_rest);
    return ldexp(is_single ? (double)(float)bits : (double)bits, -shift);
}

bool bg_double_keeps_digits(double magnitude, uint64_t digits, int64_t exponent) {
    const bool is_near = exponent >= 0 && exponent <= BG_MOST_PLAIN_DIGITS;
    const long double power =
        is_near ? (long double)bg_plain_power((size_t)exponent) : powl(10, (long double)exponent);
    return fabsl((long double)magnitude * power - (long double)digits) <= LARGEST_ROUNDING;
}
