/* Filters that let through at least the values that were seen in some columns. */
#ifndef BG_EXPR_SUMMARY_H
#define BG_EXPR_SUMMARY_H

#include "column/dictionary.h"
#include "expr/filter.h"

/* The values themselves while they are few, and their range. Set `field`, which is neither nested nor opaque,
 * in a zeroed one. */
typedef struct bg_value_summary {
    const bergy_field *field;
    bool has_null;
    bool has_nan;
    bool has_range;
    bg_value lower;
    bg_value upper;
    bool has_too_many;
    bg_dictionary distinct;
    bg_arena arena;
} bg_value_summary;

bergy_status bg_value_summary_add(bg_value_summary *summary, const bg_column *column, bergy_error *error);
/* Leaves it as if no value had been added. */
void bg_value_summary_reset(bg_value_summary *summary);

/* These three narrow a filter, which then depends on nothing but the arena. Start from a constant. */
bergy_status bg_filter_narrow_to_summary(bg_bound_filter *filter, const bg_value_summary *summary,
                                         bg_arena *arena, bergy_error *error);
/* To values in any order, which may be null or NaN, or repeat. */
bergy_status bg_filter_narrow_to_values(bg_bound_filter *filter, const bergy_field *field,
                                        const bg_value *values, size_t count, bg_arena *arena,
                                        bergy_error *error);
/* To a range, ends included, or else to null if `or_null`. */
bergy_status bg_filter_narrow_to_range(bg_bound_filter *filter, const bergy_field *field, bg_value lower,
                                       bg_value upper, bool or_null, bg_arena *arena, bergy_error *error);

#endif
