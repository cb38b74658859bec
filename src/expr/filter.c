#include "expr/filter.h"

#include "base/calendar.h"
#include "base/limits.h"
#include "expr/spatial.h"

static bergy_status create(bg_expr_kind kind, bergy_filter **filter, bergy_error *error) {
    *filter = bg_calloc(1, sizeof **filter);
    BG_TRY_ALLOC(*filter, error);
    (*filter)->references = 1;
    (*filter)->kind = kind;
    return BERGY_OK;
}

static bergy_status finish(bergy_status status, bergy_filter **filter) {
    if (status != BERGY_OK) {
        bergy_filter_free(*filter);
        *filter = NULL;
    }
    return status;
}

void bergy_filter_free(bergy_filter *filter) {
    if (filter && bg_references_drop(&filter->references)) {
        for (size_t i = 0; i < filter->term_count; i++) {
            bergy_filter_free(filter->terms[i]);
        }
        bg_arena_release(&filter->arena);
        bg_free(filter);
    }
}

bergy_status bergy_filter_constant(bool value, bergy_filter **filter, bergy_error *error) {
    return create(value ? BG_EXPR_TRUE : BG_EXPR_FALSE, filter, error);
}

static bergy_status copy_operands(bergy_filter *predicate, const char *column, const bergy_literal *literals,
                                  bergy_error *error) {
    bergy_literal *copies = BG_NEW(&predicate->arena, bergy_literal, predicate->literal_count);
    predicate->column = bg_arena_text(&predicate->arena, column);
    BG_TRY_ALLOC(copies && predicate->column, error);
    predicate->literals = copies;

    for (size_t i = 0; i < predicate->literal_count; i++) {
        const bergy_literal_kind kind = literals[i].kind;
        if (kind == BERGY_LITERAL_NULL || (unsigned)kind > BERGY_LITERAL_TIMESTAMP_NS) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "%s is compared with null, which is never true; use IS NULL", column);
        }
        copies[i] = literals[i];
        copies[i].byte_count =
            kind >= BERGY_LITERAL_DECIMAL && kind <= BERGY_LITERAL_UUID ? literals[i].byte_count : 0;
        copies[i].bytes = bg_arena_copy(&predicate->arena, literals[i].bytes, copies[i].byte_count);
        BG_TRY_ALLOC(copies[i].bytes, error);
    }
    return BERGY_OK;
}

bergy_status bergy_filter_predicate(const char *column, bergy_operator operation,
                                    const bergy_literal *literals, size_t literal_count,
                                    bergy_filter **filter, bergy_error *error) {
    *filter = NULL;
    if (!column || (unsigned)operation > BERGY_NOT_BOX_INTERSECTS) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a predicate needs a column and an operator");
    }
    const size_t expected = bg_operator_is_spatial(operation) ? BG_BOX_NUMBERS : operation >= BERGY_EQUAL;
    if (operation != BERGY_IN && operation != BERGY_NOT_IN && literal_count != expected) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the predicate on %s has %zu values, but takes %zu",
                       column, literal_count, expected);
    }

    BG_TRY(create(BG_EXPR_PREDICATE, filter, error));
    (*filter)->operation = operation;
    (*filter)->literal_count = literal_count;
    return finish(copy_operands(*filter, column, literals, error), filter);
}

static bergy_status add_term(bergy_filter *parent, bergy_filter *term, bergy_error *error) {
    if (!term) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a filter's term is NULL");
    }
    /* Chains of one operator stay flat, however they were built. */
    if (term->kind == parent->kind && !term->is_negated) {
        for (size_t i = 0; i < term->term_count; i++) {
            BG_TRY(add_term(parent, term->terms[i], error));
        }
        return BERGY_OK;
    }

    if (term->depth >= BG_MAX_FILTER_DEPTH) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the filter is nested more than %d levels deep",
                       BG_MAX_FILTER_DEPTH);
    }
    bergy_filter **terms =
        bg_arena_grow(&parent->arena, parent->terms, parent->term_count, sizeof(bergy_filter *));
    BG_TRY_ALLOC(terms, error);
    bg_references_add(&term->references);
    terms[parent->term_count++] = term;
    parent->terms = terms;
    parent->depth = BG_MAX(parent->depth, term->depth + 1);
    return BERGY_OK;
}

static bergy_status combine(bg_expr_kind kind, bergy_filter *const *terms, size_t count,
                            bergy_filter **filter, bergy_error *error) {
    bergy_filter *combined;
    bergy_status status = create(kind, &combined, error);
    for (size_t i = 0; i < count && status == BERGY_OK; i++) {
        status = add_term(combined, terms[i], error);
    }
    *filter = combined;
    return finish(status, filter);
}

bergy_status bergy_filter_and(bergy_filter *const *terms, size_t count, bergy_filter **filter,
                              bergy_error *error) {
    return combine(BG_EXPR_AND, terms, count, filter, error);
}

bergy_status bergy_filter_or(bergy_filter *const *terms, size_t count, bergy_filter **filter,
                             bergy_error *error) {
    return combine(BG_EXPR_OR, terms, count, filter, error);
}

bergy_status bergy_filter_not(bergy_filter *term, bergy_filter **filter, bergy_error *error) {
    BG_TRY(combine(BG_EXPR_AND, &term, 1, filter, error));
    (*filter)->is_negated = true;
    return BERGY_OK;
}

bergy_status bergy_time_parse(const char *text, int64_t *epoch_ms, bergy_error *error) {
    const int64_t millis_per_second = BG_MICROS_PER_SECOND / BG_MICROS_PER_MILLI;
    bg_instant instant;
    if (!bg_parse_instant(bg_bytes_of_text(text), &instant)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "'%s' is not a time such as 2026-07-01T12:00:00Z",
                       text);
    }
    *epoch_ms = instant.seconds * millis_per_second + instant.nanos / BG_NANOS_PER_MILLI;
    return BERGY_OK;
}
