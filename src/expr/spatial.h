/* BERGY_BOX_INTERSECTS and its opposite, whose four values are the corners of a box. */
#ifndef BG_EXPR_SPATIAL_H
#define BG_EXPR_SPATIAL_H

#include "expr/filter.h"
#include "spec/extent.h"

#define BG_BOX_NUMBERS 4

static inline bool bg_operator_is_spatial(bergy_operator operation) {
    return operation >= BERGY_BOX_INTERSECTS;
}

/* Reads and checks the numbers of a box. Unless it `may_wrap`, it cannot cross the antimeridian. */
bergy_status bg_box_from_literals(const bergy_literal *literals, bool may_wrap, bg_arena *arena,
                                  bg_value values[BG_BOX_NUMBERS], bergy_error *error);

static inline bg_box bg_box_of_predicate(const bg_expr *predicate) {
    const bg_value *values = predicate->values;
    return (bg_box){{values[0].real, values[1].real}, {values[2].real, values[3].real}};
}

/* The verdict of BERGY_BOX_INTERSECTS on shapes with these bounds, which may be NULL. */
bg_match bg_judge_corners(const bg_expr *predicate, const bg_value *lower, const bg_value *upper);

bergy_status bg_shape_matches(const bg_expr *predicate, bg_bytes wkb, bool *matches, bergy_error *error);

#endif
