/* Space-filling curves, along which rows that are near in several columns lie near each other. */
#ifndef BG_COLUMN_CURVE_H
#define BG_COLUMN_CURVE_H

#include "column/builder.h"

typedef enum bg_curve {
    BG_CURVE_NONE,
    BG_CURVE_Z,
    BG_CURVE_HILBERT,
} bg_curve;

/* `axes` has `length` coordinates for each axis in turn, and is overwritten. Fills a zeroed FIXED column with
 * the points' places on the curve, as bytes that sort. The caller releases it even after a failure. */
bergy_status bg_curve_places(bg_curve curve, uint16_t *axes, size_t axis_count, size_t length,
                             bg_column *places, bergy_error *error);

#endif
