/* Predicates on single values and on statistics. The rows fall into three kinds: nulls, NaNs and the
 * rest, which the bounds cover. Each kind that may be present gets its own verdict. */
#include "expr/expr.h"
#include "expr/spatial.h"

#include <math.h>

/* Unlike the order of bounds, this holds the two zeros equal. */
static int compare(const bg_type *type, const bg_value *a, const bg_value *b) {
    return bg_type_is_floating(type) ? BG_COMPARE(a->real, b->real) : bg_value_compare(type, a, b);
}

static bool is_nan(const bg_type *type, const bg_value *value) {
    return bg_type_is_floating(type) && isnan(value->real);
}

static bg_match decide(bool all_match, bool none_matches) {
    if (none_matches) {
        return BG_MATCH_NONE;
    }
    return all_match ? BG_MATCH_ALL : BG_MATCH_SOME;
}

static bg_match judge_membership(const bg_expr *predicate, const bg_value *lower, const bg_value *upper) {
    size_t first = 0;
    for (size_t end = lower ? predicate->value_count : 0; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (compare(predicate->type, &predicate->values[middle], lower) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return decide(lower && upper && compare(predicate->type, lower, upper) == 0,
                  first == predicate->value_count ||
                      (upper && compare(predicate->type, &predicate->values[first], upper) > 0));
}

static int compare_start(bg_bytes bound, bg_bytes prefix) {
    return bg_bytes_compare(bg_bytes_of(bound.data, BG_MIN(bound.size, prefix.size)), prefix);
}

static bg_match judge_prefix(bg_bytes prefix, const bg_value *lower, const bg_value *upper) {
    const int lower_order = lower ? compare_start(lower->bytes, prefix) : -1;
    const int upper_order = upper ? compare_start(upper->bytes, prefix) : 1;
    return decide(lower_order == 0 && upper_order == 0, lower_order > 0 || upper_order < 0);
}

static bg_match judge_order(const bg_expr *predicate, bool wants_less, const bg_value *lower,
                            const bg_value *upper) {
    const int lower_order = lower ? compare(predicate->type, lower, predicate->values) : -1;
    const int upper_order = upper ? compare(predicate->type, upper, predicate->values) : 1;
    return wants_less ? decide(upper_order < 0, lower_order >= 0) : decide(lower_order > 0, upper_order <= 0);
}

/* On values that are neither null nor NaN, each odd operator is the opposite of the one before it. */
static bg_match judge_bounds(const bg_expr *predicate, const bg_value *lower, const bg_value *upper) {
    const bool is_opposite = predicate->operation % 2 == 1;
    bg_match match = BG_MATCH_NONE;
    switch (is_opposite ? bg_operator_opposite(predicate->operation) : predicate->operation) {
    case BERGY_EQUAL:
    case BERGY_IN:
        match = judge_membership(predicate, lower, upper);
        break;
    case BERGY_LESS:
        match = judge_order(predicate, true, lower, upper);
        break;
    case BERGY_GREATER:
        match = judge_order(predicate, false, lower, upper);
        break;
    case BERGY_STARTS_WITH:
        match = judge_prefix(predicate->values->bytes, lower, upper);
        break;
    case BERGY_BOX_INTERSECTS:
        match = bg_judge_corners(predicate, lower, upper);
        break;
    default:
        break;
    }
    return is_opposite ? decide(match == BG_MATCH_NONE, match == BG_MATCH_ALL) : match;
}

static bool matches_nan(bergy_operator operation) {
    return operation == BERGY_IS_NAN || operation == BERGY_NOT_NULL || operation == BERGY_NOT_EQUAL ||
           operation == BERGY_NOT_IN;
}

bool bg_predicate_matches(const bg_expr *predicate, const bg_value *value) {
    if (value->is_null) {
        return predicate->operation == BERGY_IS_NULL;
    }
    if (is_nan(predicate->type, value)) {
        return matches_nan(predicate->operation);
    }
    if (bg_operator_is_spatial(predicate->operation)) {
        bool matches = false;
        return bg_shape_matches(predicate, value->bytes, &matches, NULL) == BERGY_OK && matches;
    }
    return judge_bounds(predicate, value, value) == BG_MATCH_ALL;
}

bg_match bg_predicate_judge_statistics(const bg_expr *predicate, const bg_statistics *statistics) {
    const bg_type *type = predicate->type;
    const int64_t nulls = statistics->null_count;
    const int64_t nans = bg_type_is_floating(type) ? statistics->nan_count : 0;
    const uint64_t known = (uint64_t)BG_MAX(nulls, 0) + (uint64_t)BG_MAX(nans, 0);
    const bool may_have_more = statistics->value_count < 0 || known < (uint64_t)statistics->value_count;

    bool any_may_match = false;
    bool any_may_fail = false;
    if (nulls > 0 || (nulls < 0 && may_have_more)) {
        *(predicate->operation == BERGY_IS_NULL ? &any_may_match : &any_may_fail) = true;
    }
    if (nans > 0 || (nans < 0 && may_have_more)) {
        *(matches_nan(predicate->operation) ? &any_may_match : &any_may_fail) = true;
    }

    if (may_have_more) {
        const bg_value *lower = statistics->has_lower ? &statistics->lower : NULL;
        const bg_value *upper = statistics->has_upper ? &statistics->upper : NULL;
        /* A writer that let a NaN into one bound, or crossed them, cannot be trusted with either. */
        const bool is_sound = !(lower && is_nan(type, lower)) && !(upper && is_nan(type, upper)) &&
                              !(lower && upper && !bg_type_is_shape(type) && compare(type, lower, upper) > 0);
        const bg_match match = judge_bounds(predicate, is_sound ? lower : NULL, is_sound ? upper : NULL);
        any_may_match |= match != BG_MATCH_NONE;
        any_may_fail |= match != BG_MATCH_ALL;
    }
    return decide(!any_may_fail, !any_may_match);
}
