/* A filter's parts, for callers that want the tree. */
#include "base/sized.h"
#include "expr/filter.h"

static bergy_filter_kind kind_of(const bergy_filter *filter) {
    switch (filter->kind) {
    case BG_EXPR_TRUE:
        return BERGY_FILTER_TRUE;
    case BG_EXPR_FALSE:
        return BERGY_FILTER_FALSE;
    case BG_EXPR_AND:
        return BERGY_FILTER_AND;
    case BG_EXPR_OR:
        return BERGY_FILTER_OR;
    default:
        return BERGY_FILTER_PREDICATE;
    }
}

void bergy_filter_describe(const bergy_filter *filter, bergy_filter_info *info) {
    const bergy_filter_info full = {
        .kind = kind_of(filter),
        .is_negated = filter->is_negated,
        .terms = filter->terms,
        .term_count = filter->term_count,
        .column = filter->column,
        .operation = filter->operation,
        .literals = filter->literals,
        .literal_count = filter->literal_count,
    };
    bg_sized_write(info, &full, sizeof full);
}
