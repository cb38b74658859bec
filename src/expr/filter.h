/* Filters as callers make them, with columns still named; and binding them to a schema. */
#ifndef BG_EXPR_FILTER_H
#define BG_EXPR_FILTER_H

#include "base/alloc.h"
#include "expr/expr.h"

/* NOT is an AND of one term that is negated. */
struct bergy_filter {
    bg_references references;
    bg_arena arena;
    bg_expr_kind kind;
    bool is_negated;
    int depth;

    bergy_filter **terms;
    size_t term_count;

    const char *column;
    bergy_operator operation;
    const bergy_literal *literals;
    size_t literal_count;
};

typedef struct bg_bound_filter {
    const bg_expr *root;
    size_t predicate_count; /* above every predicate's number */
} bg_bound_filter;

/* A NULL filter keeps every row. The result does not depend on the filter. */
bergy_status bg_filter_bind(const bergy_filter *filter, const bg_type *columns, bool ignore_case,
                            bg_arena *arena, bg_bound_filter *bound, bergy_error *error);

/* Takes the predicates on metadata columns as true. A bound filter has no NOT, so that can only let more rows
 * through. Gives the filter itself when it has none, and NULL when out of memory. */
const bg_expr *bg_filter_without_metadata(const bg_expr *filter, bg_arena *arena);

/* Where a literal lies among the values of a type. */
typedef enum bg_literal_fit {
    BG_FIT_EXACT,
    BG_FIT_JUST_ABOVE, /* the value is the greatest one below the literal */
    BG_FIT_ABOVE_ALL,
    BG_FIT_BELOW_ALL,
    BG_FIT_NAN,
} bg_literal_fit;

bergy_status bg_literal_convert(const bergy_literal *literal, const bg_type *type, bg_arena *arena,
                                bg_value *value, bg_literal_fit *fit, bergy_error *error);

#endif
