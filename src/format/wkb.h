/* Well-known binary in its ISO form, as geometries and geographies are stored. */
#ifndef BG_FORMAT_WKB_H
#define BG_FORMAT_WKB_H

#include "base/bytes.h"
#include "base/error.h"

enum {
    BG_AXIS_X,
    BG_AXIS_Y,
    BG_AXIS_Z,
    BG_AXIS_M,
    BG_AXIS_COUNT,
};

/* The box around some shapes, and their kinds. NaN is left out. Zeroed is empty. */
typedef struct bg_extent {
    bool has_axis[BG_AXIS_COUNT];
    double lowest[BG_AXIS_COUNT];
    double highest[BG_AXIS_COUNT];
    uint32_t kinds;
} bg_extent;

#define BG_SHAPE_KIND_COUNT 32

/* WKB's number for a bit of `kinds`. */
uint32_t bg_shape_kind_code(unsigned bit);

/* BERGY_INVALID_DATA unless the bytes are exactly one shape. */
bergy_status bg_extent_add(bg_extent *extent, bg_bytes wkb, bergy_error *error);
void bg_extent_merge(bg_extent *extent, const bg_extent *other);

#endif
