#include "expr/spatial.h"

#include "spec/wkb.h"

#include <math.h>

enum {
    X_MIN,
    Y_MIN,
    X_MAX,
    Y_MAX
};

bergy_status bg_box_from_literals(const bergy_literal *literals, bool may_wrap, bg_arena *arena,
                                  bg_value values[BG_BOX_NUMBERS], bergy_error *error) {
    for (size_t i = 0; i < BG_BOX_NUMBERS; i++) {
        bg_literal_fit fit;
        BG_TRY(bg_literal_convert(&literals[i], bg_type_of(BG_DOUBLE), arena, &values[i], &fit, error));
        if (fit != BG_FIT_EXACT && fit != BG_FIT_JUST_ABOVE) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a corner of the box is not a number");
        }
    }
    if (values[Y_MIN].real > values[Y_MAX].real) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the box has its ymin above its ymax; the order is xmin, ymin, xmax, ymax");
    }
    if (!may_wrap && values[X_MIN].real > values[X_MAX].real) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the box has its xmin above its xmax, but a geometry's plane does not wrap; "
                       "to cross the antimeridian, join two boxes with OR");
    }
    return BERGY_OK;
}

/* Never all, since an empty shape meets no box. */
bg_match bg_judge_corners(const bg_expr *predicate, const bg_value *lower, const bg_value *upper) {
    const bg_box wanted = bg_box_of_predicate(predicate);
    bg_box bounds;
    const bool is_known = lower && upper && bg_box_from_corners(lower->bytes, upper->bytes, &bounds);
    return is_known && !bg_boxes_meet(predicate->type, &bounds, &wanted) ? BG_MATCH_NONE : BG_MATCH_SOME;
}

bergy_status bg_shape_matches(const bg_expr *predicate, bg_bytes wkb, bool *matches, bergy_error *error) {
    const bg_box wanted = bg_box_of_predicate(predicate);
    bg_extent extent = {0};
    bg_box own;
    BG_TRY(bg_extent_add(&extent, predicate->type, wkb, error));
    const bool meets = bg_extent_box(&extent, &own) ? bg_boxes_meet(predicate->type, &own, &wanted)
                                                    : extent.is_off_the_globe;
    *matches = meets == (predicate->operation == BERGY_BOX_INTERSECTS);
    return BERGY_OK;
}

/* `terms` gets a test for each column, and then one for both of x. */
static bergy_status compare_columns(const char *const *columns, const bergy_literal *box, bool wraps,
                                    bergy_filter **terms, bergy_filter **filter, bergy_error *error) {
    for (size_t i = 0; i < BG_BOX_NUMBERS; i++) {
        const bergy_operator operation = i < X_MAX ? BERGY_LESS_OR_EQUAL : BERGY_GREATER_OR_EQUAL;
        BG_TRY(bergy_filter_predicate(columns[i], operation, &box[(i + X_MAX) % BG_BOX_NUMBERS], 1, &terms[i],
                                      error));
    }
    bergy_filter *across[] = {terms[X_MIN], terms[X_MAX]};
    BG_TRY((wraps ? bergy_filter_or : bergy_filter_and)(across, BG_COUNT_OF(across), &terms[BG_BOX_NUMBERS],
                                                        error));
    bergy_filter *all[] = {terms[BG_BOX_NUMBERS], terms[Y_MIN], terms[Y_MAX]};
    return bergy_filter_and(all, BG_COUNT_OF(all), filter, error);
}

bergy_status bergy_filter_box_intersects(const char *const *columns, size_t column_count, const double box[4],
                                         bergy_filter **filter, bergy_error *error) {
    bergy_literal literals[BG_BOX_NUMBERS];
    bg_value values[BG_BOX_NUMBERS];
    for (size_t i = 0; i < BG_BOX_NUMBERS; i++) {
        literals[i] = (bergy_literal){BERGY_LITERAL_DOUBLE, .real = box[i]};
    }
    *filter = NULL;
    BG_TRY(bg_box_from_literals(literals, true, NULL, values, error));
    if (column_count == 1) {
        return bergy_filter_predicate(*columns, BERGY_BOX_INTERSECTS, literals, BG_BOX_NUMBERS, filter,
                                      error);
    }
    if (column_count != BG_BOX_NUMBERS) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "a box is tested on one column of shapes, or on four of xmin, ymin, xmax and ymax; "
                       "for points, name x and y twice");
    }

    bergy_filter *terms[BG_BOX_NUMBERS + 1] = {0};
    const bergy_status status =
        compare_columns(columns, literals, box[X_MIN] > box[X_MAX], terms, filter, error);
    for (size_t i = 0; i < BG_COUNT_OF(terms); i++) {
        bergy_filter_free(terms[i]);
    }
    return status;
}
