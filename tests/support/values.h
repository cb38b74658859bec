/* Types, values and transforms from their text. */
#ifndef BG_SUPPORT_VALUES_H
#define BG_SUPPORT_VALUES_H

#include "expr/filter.h"
#include "spec/partition.h"

const bg_type *type_named(const char *name);
/* NULL is a null. */
bg_value value_named(const bg_type *type, const char *text);
bg_partition_field partition_field(const char *transform, const bg_type *source);

/* A filter bound to a schema whose one column, `x`, has id 1. */
bergy_status try_bind(const bg_type *type, const char *filter, bg_bound_filter *bound);
bool filter_matches(const bg_expr *filter, const bg_value *value);

#endif
