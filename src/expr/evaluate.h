/* Filters on columns. Each function clears the rows that do not match from a selection, and agrees with
 * bg_predicate_matches. */
#ifndef BG_EXPR_EVALUATE_H
#define BG_EXPR_EVALUATE_H

#include "column/verdicts.h"
#include "expr/expr.h"

/* A predicate, with what makes it quick on many rows. Set `predicate` in a zeroed one, and use it from
 * one thread at a time. */
typedef struct bg_matcher {
    const bg_expr *predicate;

    size_t rows_seen;
    uint32_t *slots; /* a hash table of the values of IN: each is an index plus one, or 0 */
    size_t slot_mask;
} bg_matcher;

void bg_matcher_release(bg_matcher *matcher);

/* The column has the predicate's type, and is null wherever a struct above it is. */
bergy_status bg_matcher_select(bg_matcher *matcher, const bg_column *column, uint64_t *rows,
                               bergy_error *error);

/* Tests each value of a dictionary. The verdicts are to be freed on failure too. */
bergy_status bg_matcher_judge_dictionary(bg_matcher *matcher, const bg_column *dictionary,
                                         bg_verdicts *verdicts, bergy_error *error);

/* For a column of 4-byte codes into such a dictionary, where nulls have code 0. */
void bg_predicate_select_codes(const bg_expr *predicate, const bg_column *codes, const bg_verdicts *verdicts,
                               uint64_t *rows);

/* For a column whose valid rows all hold `value`, which may be null. Only its validity is used. */
void bg_predicate_select_constant(const bg_expr *predicate, const bg_column *column, const bg_value *value,
                                  uint64_t *rows);

typedef bergy_status (*bg_predicate_selector)(void *context, const bg_expr *predicate, uint64_t *rows,
                                              bergy_error *error);

/* Combines predicates over `count` rows. It asks about one only while some row depends on it, so that
 * its column need not be read otherwise. */
bergy_status bg_expr_select(const bg_expr *expr, bg_predicate_selector selector, void *context,
                            uint64_t *rows, size_t count, bergy_error *error);

#endif
