/* From a leaf's plain values to those of the Arrow type that it is read as. Every conversion keeps the
 * order of values, so it serves for their bounds too. */
#ifndef BG_FORMAT_PARQUET_READ_CONVERT_H
#define BG_FORMAT_PARQUET_READ_CONVERT_H

#include "format/parquet/read/schema.h"

typedef enum bg_conversion_kind {
    BG_CONVERT_COPY,
    BG_CONVERT_SIGN_EXTEND,
    BG_CONVERT_INTEGER, /* multiplies or divides, and checks the range */
    BG_CONVERT_FLOAT,
    BG_CONVERT_BIG_ENDIAN,
    BG_CONVERT_INT96,
} bg_conversion_kind;

/* Widths are 0 for strings and 1 for booleans. */
typedef struct bg_conversion {
    bg_conversion_kind kind;
    bg_layout layout; /* of the result */
    size_t from_width;
    size_t to_width;
    bool needs_fixed_decimals; /* the values are byte arrays, for bg_transcode_decimals to make one width */
    bool is_from_unsigned;
    bool is_to_unsigned;
    int64_t multiplier;
    int64_t divisor;
} bg_conversion;

/* Fails when the leaf's type is not the wanted one, and cannot be promoted to it. */
bergy_status bg_conversion_choose(const bg_stored_field *leaf, const bg_arrow_field *wanted,
                                  bg_conversion *conversion, bergy_error *error);

/* For fixed widths. `from` has a block's padding. False when a value does not fit. */
bool bg_convert(const bg_conversion *conversion, const uint8_t *from, size_t count, uint8_t *to);

#endif
