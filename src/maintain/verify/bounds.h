/* Recorded bounds, and whether they hold a value. They may be wider than the values, never narrower. */
#ifndef BG_VERIFY_BOUNDS_H
#define BG_VERIFY_BOUNDS_H

#include "spec/value.h"

/* A bound is null when it says nothing. */
typedef struct bg_bounds {
    bg_value lower;
    bg_value upper;
} bg_bounds;

/* Those that readers ignore, such as NaN, come out null. */
bg_bounds bg_bounds_read(const bg_type *type, bg_bytes lower, bg_bytes upper);

/* As bg_value_compare, but the two zeros are equal, as they are to filters. */
int bg_compare_as_filters(const bg_type *type, const bg_value *a, const bg_value *b);

bool bg_value_is_nan(const bg_type *type, const bg_value *value);

/* For a value that is neither null nor NaN. */
bool bg_bounds_hold(const bg_bounds *bounds, const bg_type *type, const bg_value *value);

#endif
