#include "expr/filter.h"

#include "expr/spatial.h"
#include "spec/metadata_columns.h"
#include "spec/schema.h"

#include <stdlib.h>

typedef struct binder {
    const bg_type *columns;
    bool ignore_case;
    bg_arena *arena;
    size_t predicate_count;
    bergy_error *error;
} binder;

/* These makers return NULL when out of memory. */

static const bg_expr *make_predicate(binder *state, const bergy_field *column, bergy_operator operation,
                                     const bg_value *values, size_t count) {
    const bg_expr predicate = {.kind = BG_EXPR_PREDICATE,
                               .operation = operation,
                               .field_id = column->id,
                               .type = column->type,
                               .values = values,
                               .value_count = count,
                               .number = state->predicate_count++};
    return bg_arena_copy(state->arena, &predicate, sizeof predicate);
}

/* For a comparison that has the same answer for every value. */
static const bg_expr *make_settled(binder *state, const bergy_field *column, bool answer) {
    return answer ? make_predicate(state, column, BERGY_NOT_NULL, NULL, 0) : bg_expr_constant(false);
}

static const bg_expr *make_membership(binder *state, const bergy_field *column, bool is_negated,
                                      bg_value *values, size_t count) {
    qsort_r(values, count, sizeof *values, bg_value_compare_items, (void *)column->type);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || bg_value_compare(column->type, &values[kept - 1], &values[i]) != 0) {
            values[kept++] = values[i];
        }
    }
    if (kept == 0) {
        return make_settled(state, column, is_negated);
    }
    const bergy_operator operation = kept == 1 ? BERGY_EQUAL : BERGY_IN;
    return make_predicate(state, column, is_negated ? bg_operator_opposite(operation) : operation, values,
                          kept);
}

static const bg_expr *make_comparison(binder *state, const bergy_field *column, bergy_operator operation,
                                      bool is_negated, const bg_value *value, bg_literal_fit fit) {
    const bool wants_less = operation == BERGY_LESS || operation == BERGY_LESS_OR_EQUAL;
    if (fit == BG_FIT_JUST_ABOVE) {
        operation = wants_less ? BERGY_LESS_OR_EQUAL : BERGY_GREATER;
    } else if (fit != BG_FIT_EXACT) {
        return make_settled(state, column,
                            is_negated != (fit == (wants_less ? BG_FIT_ABOVE_ALL : BG_FIT_BELOW_ALL)));
    }

    const bg_expr *comparison =
        make_predicate(state, column, is_negated ? bg_operator_opposite(operation) : operation, value, 1);
    if (!is_negated || !bg_type_is_floating(column->type)) {
        return comparison;
    }

    /* A NaN fails both a comparison and its opposite, so it passes the negation. */
    const bg_expr *pair[] = {comparison, make_predicate(state, column, BERGY_IS_NAN, NULL, 0)};
    const bg_expr **terms = bg_arena_copy(state->arena, pair, sizeof pair);
    return terms ? bg_expr_combine(BG_EXPR_OR, terms, BG_COUNT_OF(pair), state->arena) : NULL;
}

static bergy_status check_operand(const binder *state, const bergy_filter *filter,
                                  const bergy_field *column) {
    if (!bg_schema_is_in_structs(state->columns, column->id)) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "a filter cannot reach into a list or map");
    }

    const bg_type *type = column->type;
    const bool wants_text =
        filter->operation == BERGY_STARTS_WITH || filter->operation == BERGY_NOT_STARTS_WITH;
    char name[BG_TYPE_NAME_SIZE];
    if (bg_operator_is_spatial(filter->operation)) {
        return bg_type_is_shape(type) ? BERGY_OK
                                      : BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                                                "a box needs a geometry or geography, or four columns of "
                                                "numbers, and its type is %s",
                                                bg_type_name(type, name));
    }
    if (bg_type_is_opaque(type) && filter->operation != BERGY_IS_NULL &&
        filter->operation != BERGY_NOT_NULL) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "a %s can be tested only for being null%s",
                       bg_type_name(type, name), bg_type_is_shape(type) ? ", or against a box" : "");
    }
    if (wants_text && type->id != BG_STRING && type->id != BG_BINARY) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                       "only text can start with a prefix, and its type is %s", bg_type_name(type, name));
    }
    return BERGY_OK;
}

static bergy_status bind_predicate(binder *state, const bergy_filter *filter, const bergy_field *column,
                                   bool is_negated, const bg_expr **expr) {
    BG_TRY(check_operand(state, filter, column));
    bg_value *values = BG_NEW(state->arena, bg_value, filter->literal_count);
    BG_TRY_ALLOC(values, state->error);
    const bergy_operator operation = is_negated ? bg_operator_opposite(filter->operation) : filter->operation;
    if (bg_operator_is_spatial(operation)) {
        BG_TRY(bg_box_from_literals(filter->literals, column->type->id == BG_GEOGRAPHY, state->arena, values,
                                    state->error));
        *expr = make_predicate(state, column, operation, values, BG_BOX_NUMBERS);
        BG_TRY_ALLOC(*expr, state->error);
        return BERGY_OK;
    }

    size_t exact_count = 0;
    bg_literal_fit fit = BG_FIT_EXACT;
    for (size_t i = 0; i < filter->literal_count; i++) {
        BG_TRY(bg_literal_convert(&filter->literals[i], column->type, state->arena, &values[exact_count],
                                  &fit, state->error));
        exact_count += fit == BG_FIT_EXACT;
    }

    if (operation >= BERGY_LESS && operation <= BERGY_LESS_OR_EQUAL) {
        *expr = make_comparison(state, column, filter->operation, is_negated, values, fit);
    } else if (operation == BERGY_EQUAL || operation == BERGY_NOT_EQUAL || operation >= BERGY_IN) {
        *expr = make_membership(state, column, operation == BERGY_NOT_EQUAL || operation == BERGY_NOT_IN,
                                values, exact_count);
    } else if ((operation == BERGY_IS_NAN || operation == BERGY_NOT_NAN) &&
               !bg_type_is_floating(column->type)) {
        *expr = make_settled(state, column, operation == BERGY_NOT_NAN);
    } else {
        *expr = make_predicate(state, column, operation, values, exact_count);
    }
    BG_TRY_ALLOC(*expr, state->error);
    return BERGY_OK;
}

/* Negation moves down to the predicates. */
static bergy_status bind(binder *state, const bergy_filter *filter, bool is_negated, const bg_expr **expr) {
    is_negated = is_negated != filter->is_negated;
    if (filter->kind == BG_EXPR_PREDICATE) {
        const bergy_field *column;
        BG_TRY(bg_schema_find(state->columns, filter->column, state->ignore_case, &column, state->error));
        BG_TRY_IN(bind_predicate(state, filter, column, is_negated, expr), state->error, "the filter on %s",
                  filter->column);
        return BERGY_OK;
    }

    const bg_expr **terms = BG_NEW(state->arena, const bg_expr *, filter->term_count);
    BG_TRY_ALLOC(terms, state->error);
    for (size_t i = 0; i < filter->term_count; i++) {
        BG_TRY(bind(state, filter->terms[i], is_negated, &terms[i]));
    }
    const bool needs_all = (filter->kind == BG_EXPR_AND || filter->kind == BG_EXPR_TRUE) != is_negated;
    *expr = bg_expr_combine(needs_all ? BG_EXPR_AND : BG_EXPR_OR, terms, filter->term_count, state->arena);
    BG_TRY_ALLOC(*expr, state->error);
    return BERGY_OK;
}

bergy_status bg_filter_bind(const bergy_filter *filter, const bg_type *columns, bool ignore_case,
                            bg_arena *arena, bg_bound_filter *bound, bergy_error *error) {
    binder state = {columns, ignore_case, arena, 0, error};
    bound->root = bg_expr_constant(true);
    if (filter) {
        BG_TRY(bind(&state, filter, false, &bound->root));
    }
    bound->predicate_count = state.predicate_count;
    return BERGY_OK;
}

static bg_match pass_metadata(void *context, const bg_expr *predicate) {
    (void)context;
    return bg_is_metadata_id(predicate->field_id) ? BG_MATCH_ALL : BG_MATCH_SOME;
}

const bg_expr *bg_filter_without_metadata(const bg_expr *filter, bg_arena *arena) {
    return bg_expr_reduce(filter, pass_metadata, NULL, arena);
}
