#include "expr/summary.h"

#include <math.h>
#include <stdlib.h>

/* Beyond this, testing the values costs more than their pruning saves. */
#define MOST_DISTINCT_SIZE (256 * BG_KIB)
#define ROWS_AT_ONCE ((size_t)1024)

static bool is_nan(const bg_type *type, const bg_value *value) {
    return !value->is_null && bg_type_is_floating(type) && isnan(value->real);
}

static bergy_status add_distinct(bg_value_summary *summary, const bg_column *column, bergy_error *error) {
    uint32_t codes[ROWS_AT_ONCE];
    summary->has_too_many |= column->layout != BG_LAYOUT_FIXED && column->layout != BG_LAYOUT_BYTES;
    for (size_t start = 0; !summary->has_too_many && start < column->length; start += ROWS_AT_ONCE) {
        const bg_span rows = {column, start, BG_MIN(ROWS_AT_ONCE, column->length - start)};
        size_t done = 0;
        BG_TRY(bg_dictionary_encode(&summary->distinct, rows, MOST_DISTINCT_SIZE, codes, &done, error));
        summary->has_too_many = done < rows.count;
    }
    return BERGY_OK;
}

bergy_status bg_value_summary_add(bg_value_summary *summary, const bg_column *column, bergy_error *error) {
    const bg_type *type = summary->field->type;
    bool has_new_lower = false;
    bool has_new_upper = false;
    for (size_t row = 0; row < column->length; row++) {
        const bg_value value = bg_value_at(type, column, row);
        if (value.is_null || is_nan(type, &value)) {
            *(value.is_null ? &summary->has_null : &summary->has_nan) = true;
            continue;
        }
        if (!summary->has_range || bg_value_compare(type, &value, &summary->upper) > 0) {
            summary->upper = value;
            has_new_upper = true;
        }
        if (!summary->has_range || bg_value_compare(type, &value, &summary->lower) < 0) {
            summary->lower = value;
            has_new_lower = true;
        }
        summary->has_range = true;
    }
    BG_TRY_ALLOC((!has_new_lower || bg_value_keep(type, &summary->lower, &summary->arena)) &&
                     (!has_new_upper || bg_value_keep(type, &summary->upper, &summary->arena)),
                 error);
    return add_distinct(summary, column, error);
}

void bg_value_summary_reset(bg_value_summary *summary) {
    bg_dictionary_release(&summary->distinct);
    bg_arena_release(&summary->arena);
    *summary = (bg_value_summary){summary->field};
}

/* Makes predicates on one field. Each function returns NULL when out of memory. */
typedef struct builder {
    bg_bound_filter *filter;
    const bergy_field *field;
    bg_arena *arena;
} builder;

static bool keep_value(const builder *state, bg_value *value) {
    if (bg_type_is_floating(state->field->type) && value->real == 0) {
        value->real = 0;
    }
    return bg_value_keep(state->field->type, value, state->arena);
}

/* The values are in the arena already. */
static const bg_expr *predicate(const builder *state, bergy_operator operation, const bg_value *values,
                                size_t count) {
    const bg_expr made = {BG_EXPR_PREDICATE,
                          .operation = operation,
                          .field_id = state->field->id,
                          .type = bg_arena_copy(state->arena, state->field->type, sizeof(bg_type)),
                          .values = values,
                          .value_count = count,
                          .number = state->filter->predicate_count++};
    return made.type ? bg_arena_copy(state->arena, &made, sizeof made) : NULL;
}

static const bg_expr *join(const builder *state, bg_expr_kind kind, const bg_expr *first,
                           const bg_expr *second) {
    const bg_expr *both[] = {first, second};
    const bg_expr **terms = (const bg_expr **)bg_arena_copy(state->arena, (const void *)both, sizeof both);
    return terms && first && second ? bg_expr_combine(kind, terms, BG_COUNT_OF(both), state->arena) : NULL;
}

static const bg_expr *between(const builder *state, bg_value lower, bg_value upper) {
    bg_value *ends = bg_arena_copy(state->arena, (bg_value[]){lower, upper}, 2 * sizeof *ends);
    if (!ends || !keep_value(state, &ends[0]) || !keep_value(state, &ends[1])) {
        return NULL;
    }
    const bg_expr *from = predicate(state, BERGY_GREATER_OR_EQUAL, &ends[0], 1);
    return join(state, BG_EXPR_AND, from, predicate(state, BERGY_LESS_OR_EQUAL, &ends[1], 1));
}

/* Nulls and NaNs are passed over. */
static const bg_expr *among(const builder *state, const bg_value *given, size_t given_count) {
    const bg_type *type = state->field->type;
    bg_value *values = BG_NEW(state->arena, bg_value, given_count);
    size_t count = 0;
    for (size_t i = 0; values && i < given_count; i++) {
        if (!given[i].is_null && !is_nan(type, &given[i])) {
            values[count] = given[i];
            values = keep_value(state, &values[count++]) ? values : NULL;
        }
    }
    if (!values || count == 0) {
        return values ? bg_expr_constant(false) : NULL;
    }

    qsort_r(values, count, sizeof *values, bg_value_compare_items, (void *)type);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++) {
        if (bg_value_compare(type, &values[i], &values[distinct - 1]) != 0) {
            values[distinct++] = values[i];
        }
    }
    return predicate(state, distinct > 1 ? BERGY_IN : BERGY_EQUAL, values, distinct);
}

static bergy_status narrow(const builder *state, const bg_expr *term, bool or_null, bool or_nan,
                           bergy_error *error) {
    term = or_null ? join(state, BG_EXPR_OR, term, predicate(state, BERGY_IS_NULL, NULL, 0)) : term;
    term = or_nan ? join(state, BG_EXPR_OR, term, predicate(state, BERGY_IS_NAN, NULL, 0)) : term;
    state->filter->root = join(state, BG_EXPR_AND, state->filter->root, term);
    BG_TRY_ALLOC(state->filter->root, error);
    return BERGY_OK;
}

bergy_status bg_filter_narrow_to_summary(bg_bound_filter *filter, const bg_value_summary *summary,
                                         bg_arena *arena, bergy_error *error) {
    const builder state = {filter, summary->field, arena};
    if (!summary->has_range || summary->has_too_many) {
        const bg_expr *term =
            summary->has_range ? between(&state, summary->lower, summary->upper) : bg_expr_constant(false);
        return narrow(&state, term, summary->has_null, summary->has_nan, error);
    }

    /* The dictionary also has what lay under nulls, of which the range keeps most out. */
    const bg_type *type = summary->field->type;
    const bg_column *distinct = &summary->distinct.values;
    bg_value *values = bg_calloc(distinct->length, sizeof *values);
    BG_TRY_ALLOC(values, error);
    for (size_t i = 0; i < distinct->length; i++) {
        values[i] = bg_value_at(type, distinct, i);
        values[i].is_null = bg_value_compare(type, &values[i], &summary->lower) < 0 ||
                            bg_value_compare(type, &values[i], &summary->upper) > 0;
    }
    const bg_expr *term = among(&state, values, distinct->length);
    bg_free(values);
    return narrow(&state, term, summary->has_null, summary->has_nan, error);
}

bergy_status bg_filter_narrow_to_values(bg_bound_filter *filter, const bergy_field *field,
                                        const bg_value *values, size_t count, bg_arena *arena,
                                        bergy_error *error) {
    const builder state = {filter, field, arena};
    bool has_null = false;
    bool has_nan = false;
    for (size_t i = 0; i < count; i++) {
        has_null |= values[i].is_null;
        has_nan |= is_nan(field->type, &values[i]);
    }
    return narrow(&state, among(&state, values, count), has_null, has_nan, error);
}

bergy_status bg_filter_narrow_to_range(bg_bound_filter *filter, const bergy_field *field, bg_value lower,
                                       bg_value upper, bool or_null, bg_arena *arena, bergy_error *error) {
    const builder state = {filter, field, arena};
    return narrow(&state, between(&state, lower, upper), or_null, false, error);
}
