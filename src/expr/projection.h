/* A filter seen through a partition spec: what partition values say about its predicates.
 *
 * The spec describes an inclusive and a strict projection of each predicate. Here the transform runs
 * backwards instead: a range of partition values becomes bounds on the source column, and one verdict
 * on those bounds is both projections. Only buckets, which keep no order, project the predicate. */
#ifndef BG_EXPR_PROJECTION_H
#define BG_EXPR_PROJECTION_H

#include "expr/filter.h"
#include "spec/partition.h"

typedef struct bg_projection {
    const bg_partition_spec *spec;
    /* For each predicate and partition field: the buckets that can hold a match, or NULL. */
    const bg_expr **buckets;
} bg_projection;

bergy_status bg_projection_init(bg_projection *projection, const bg_bound_filter *filter,
                                const bg_partition_spec *spec, bg_arena *arena, bergy_error *error);

/* `ranges` has the statistics of the partition values of some files, an item for each partition field. */
bg_match bg_projection_judge(const bg_projection *projection, const bg_expr *predicate,
                             const bg_statistics *ranges);

/* The range that holds one partition value. */
bg_statistics bg_partition_range_of(const bg_type *type, const bg_value *value);

#endif
