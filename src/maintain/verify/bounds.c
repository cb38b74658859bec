#include "maintain/verify/bounds.h"

#include <math.h>

bool bg_value_is_nan(const bg_type *type, const bg_value *value) {
    return bg_type_is_floating(type) && !value->is_null && isnan(value->real);
}

static bg_value read_bound(const bg_type *type, bg_bytes bytes) {
    bg_value bound = {0};
    bound.is_null = !bytes.data || bg_type_is_opaque(type) || !bg_value_from_bytes(type, bytes, &bound) ||
                    bg_value_is_nan(type, &bound);
    return bound;
}

bg_bounds bg_bounds_read(const bg_type *type, bg_bytes lower, bg_bytes upper) {
    return (bg_bounds){read_bound(type, lower), read_bound(type, upper)};
}

int bg_compare_as_filters(const bg_type *type, const bg_value *a, const bg_value *b) {
    const bool are_equal = bg_type_is_floating(type) && !a->is_null && !b->is_null && a->real == b->real;
    return are_equal ? 0 : bg_value_compare_nulls_first(type, a, b);
}

bool bg_bounds_hold(const bg_bounds *bounds, const bg_type *type, const bg_value *value) {
    return (bounds->lower.is_null || bg_compare_as_filters(type, &bounds->lower, value) <= 0) &&
           (bounds->upper.is_null || bg_compare_as_filters(type, value, &bounds->upper) <= 0);
}
