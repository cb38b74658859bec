/* Well-known binary in its ISO form, as geometries and geographies are stored. */
#ifndef BG_SPEC_WKB_H
#define BG_SPEC_WKB_H

#include "base/error.h"
#include "spec/extent.h"

#define BG_SHAPE_KIND_COUNT 32

/* WKB's number for a bit of an extent's `kinds`. */
uint32_t bg_shape_kind_code(unsigned bit);

/* BERGY_INVALID_DATA unless the bytes are exactly one shape. */
bergy_status bg_extent_add(bg_extent *extent, const bg_type *type, bg_bytes wkb, bergy_error *error);

#endif
