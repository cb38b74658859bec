/* Numbers and their text, whatever the locale. Parsers take the whole text or return false. */
#ifndef BG_BASE_NUMBER_H
#define BG_BASE_NUMBER_H

#include "base/buffer.h"

#define BG_MAX_DECIMAL_PRECISION 38
#define BG_DECIMAL_SIZE 16

bool bg_parse_int64(bg_bytes text, int64_t *value);
/* Correctly rounded. Takes "nan", "inf" and "infinity" in any case; a finite number that overflows fails. */
bool bg_parse_double(bg_bytes text, double *value);
bool bg_parse_float(bg_bytes text, float *value);

typedef enum bg_decimal_fit {
    BG_DECIMAL_INVALID,
    BG_DECIMAL_EXACT,
    BG_DECIMAL_FLOORED,   /* it had more fraction digits than the scale */
    BG_DECIMAL_TOO_LARGE, /* beyond 38 digits; `unscaled` is then 1 or -1, by its sign */
} bg_decimal_fit;

/* Reads digits with an optional sign, point and exponent, as a multiple of 10^-scale. */
bg_decimal_fit bg_parse_decimal(bg_bytes text, int scale, bg_int128 *unscaled);

/* Such as 1048576, 256MB or 1.5 GiB. Every unit is a power of 1024. */
bool bg_parse_byte_size(bg_bytes text, size_t *size);

/* digits * 10^exponent, where `digits` has `count` digits. */
typedef struct bg_digits {
    int64_t digits;
    int exponent;
    int count;
} bg_digits;

/* The fewest digits that read back as a finite double or float that is not negative.
 * A subnormal is rounded to at least `subnormal_digits`. */
bg_digits bg_shortest_digits(double magnitude, bool is_single, int subnormal_digits);
/* With a point and no exponent. */
void bg_append_digits(bg_buffer *text, bg_digits number);

void bg_append_int64(bg_buffer *text, int64_t value);
/* The shortest text that reads back the same, always with a point or an exponent; or nan, inf, -inf. */
void bg_append_double(bg_buffer *text, double value);
void bg_append_float(bg_buffer *text, float value);
void bg_append_decimal(bg_buffer *text, bg_int128 unscaled, int scale);

/* For an exponent from 0 to 38. */
bg_int128 bg_power_of_ten(int exponent);

/* The fewest bytes that hold every decimal of a precision. */
size_t bg_decimal_size_for_precision(int precision);
/* The size of the value's shortest two's complement. */
size_t bg_decimal_shortest_size(bg_int128 value);
/* Big-endian two's complement in `size` bytes, at most 16. */
void bg_decimal_to_bytes(bg_int128 value, uint8_t *to, size_t size);
/* False when there are no bytes, or the number needs more than 16. */
bool bg_decimal_from_bytes(bg_bytes bytes, bg_int128 *value);

#endif
