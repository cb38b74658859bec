/* Filters bound to a schema. They are immutable, and live in an arena.
 *
 * Binding removes NOT, so a row matches or it does not, and three-valued logic is left behind:
 * - A null row, or one under a null struct, matches BERGY_IS_NULL and nothing else.
 * - A NaN matches IS_NAN, NOT_NULL, NOT_EQUAL and NOT_IN, and nothing else. -0.0 equals +0.0.
 * - Values have the column's type, and are never null, NaN or -0.0. Those of IN and NOT_IN are sorted
 *   and distinct, and there are at least two.
 * - The field is a column or lies in structs. Only IS_NULL and NOT_NULL take a nested or variant type.
 * - The values of a spatial predicate are doubles instead, and its column's bounds are corners. */
#ifndef BG_EXPR_EXPR_H
#define BG_EXPR_EXPR_H

#include <bergy/filter.h>

#include "spec/value.h"

typedef enum bg_expr_kind {
    BG_EXPR_TRUE, /* the constants are never terms */
    BG_EXPR_FALSE,
    BG_EXPR_AND,
    BG_EXPR_OR,
    BG_EXPR_PREDICATE,
} bg_expr_kind;

typedef struct bg_expr {
    bg_expr_kind kind;

    const struct bg_expr *const *terms; /* at least two */
    size_t term_count;

    bergy_operator operation;
    int32_t field_id;
    const bg_type *type;
    const bg_value *values;
    size_t value_count;
    size_t number; /* counts the predicates of one bound filter from 0, for tables kept beside them */
} bg_expr;

const bg_expr *bg_expr_constant(bool value);

/* An AND or OR with its constants taken out, which keeps and reorders `terms`. NULL when out of
 * memory, or when a term is NULL. */
const bg_expr *bg_expr_combine(bg_expr_kind kind, const bg_expr **terms, size_t count, bg_arena *arena);

/* The operator that gives the other answer on every value that is neither null nor NaN. */
static inline bergy_operator bg_operator_opposite(bergy_operator operation) {
    return (bergy_operator)((unsigned)operation ^ 1U);
}

/* What is known of a set of rows. */
typedef enum bg_match {
    BG_MATCH_NONE,
    BG_MATCH_SOME, /* or nothing is known */
    BG_MATCH_ALL,
} bg_match;

typedef bg_match (*bg_predicate_judge)(void *context, const bg_expr *predicate);

/* Combines verdicts on predicates into one on the whole, and asks for no more than it needs. */
bg_match bg_expr_judge(const bg_expr *expr, bg_predicate_judge judge, void *context);

/* The residual: what is left to test once the decided predicates are taken out. It shares nodes with
 * `expr`, and is a constant when all is decided. NULL when out of memory. */
const bg_expr *bg_expr_reduce(const bg_expr *expr, bg_predicate_judge judge, void *context, bg_arena *arena);

/* Calls `visit` for each predicate, from left to right. */
void bg_expr_visit(const bg_expr *expr, void (*visit)(void *context, const bg_expr *predicate),
                   void *context);

/* The predicate on one value, which may be null. This is the definition that the kernels must agree with. */
bool bg_predicate_matches(const bg_expr *predicate, const bg_value *value);

/* The statistics of a file, row group or page. Counts are negative when unknown. Bounds cover the
 * values that are neither null nor NaN, and may be wider than they; a NaN bound is ignored. */
typedef struct bg_statistics {
    int64_t value_count; /* with nulls and NaNs */
    int64_t null_count;
    int64_t nan_count;
    bool has_lower;
    bool has_upper;
    bg_value lower;
    bg_value upper;
} bg_statistics;

bg_match bg_predicate_judge_statistics(const bg_expr *predicate, const bg_statistics *statistics);

#endif
