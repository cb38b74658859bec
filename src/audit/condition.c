/* The checks that each row must pass alone. Each becomes a filter that matches exactly the offending rows, so
 * on a table, planning and skipping decide all that statistics can. */
#include "audit/subject.h"
#include "column/builder.h"
#include "column/mask.h"
#include "expr/filter.h"
#include "scan/deletes/fields.h"

/* Filters under way, which are freed together. */
typedef struct term_list {
    bergy_filter **items;
    size_t count;
} term_list;

static bergy_status make_room(bg_check_run *run, size_t count, term_list *terms) {
    *terms = (term_list){BG_NEW(&run->arena, bergy_filter *, count)};
    BG_TRY_ALLOC(terms->items, run->error);
    return BERGY_OK;
}

/* Frees the terms. `made` is the status of making them. */
static bergy_status join(const bg_check_run *run, bergy_status made, term_list terms, bool needs_all,
                         bergy_filter **joined) {
    const bergy_status status =
        made != BERGY_OK
            ? made
            : (needs_all ? bergy_filter_and : bergy_filter_or)(terms.items, terms.count, joined, run->error);
    for (size_t i = 0; i < terms.count; i++) {
        bergy_filter_free(terms.items[i]);
    }
    return status;
}

static bergy_status add_predicate(const bg_check_run *run, term_list *terms, const char *column,
                                  bergy_operator operation, const bergy_literal *literals, size_t count) {
    return bergy_filter_predicate(column, operation, literals, count, &terms->items[terms->count++],
                                  run->error);
}

static bergy_status negate_last(const bg_check_run *run, const term_list *terms) {
    bergy_filter **last = &terms->items[terms->count - 1];
    bergy_filter *plain = *last;
    const bergy_status status = bergy_filter_not(plain, last, run->error);
    bergy_filter_free(plain);
    return status;
}

static bergy_status add_predicate_failures(const bg_check_run *run, const bergy_filter *predicate,
                                           bool is_negated, term_list *terms) {
    BG_TRY(add_predicate(run, terms, predicate->column, predicate->operation, predicate->literals,
                         predicate->literal_count));
    BG_TRY(is_negated ? BERGY_OK : negate_last(run, terms));
    const bool knows_nulls = predicate->operation == BERGY_IS_NULL || predicate->operation == BERGY_NOT_NULL;
    return knows_nulls ? BERGY_OK : add_predicate(run, terms, predicate->column, BERGY_IS_NULL, NULL, 0);
}

/* NOT would not do: it leaves out the rows for which the filter is unknown. */
static bergy_status match_failures(bg_check_run *run, const bergy_filter *filter, bool is_negated,
                                   bergy_filter **failures) {
    is_negated = is_negated != filter->is_negated;
    term_list terms;
    BG_TRY(make_room(run, BG_MAX(filter->term_count, 2), &terms));
    if (filter->kind == BG_EXPR_PREDICATE) {
        const bergy_status status = add_predicate_failures(run, filter, is_negated, &terms);
        return join(run, status, terms, false, failures);
    }

    bergy_status status = BERGY_OK;
    for (size_t i = 0; status == BERGY_OK && i < filter->term_count; i++) {
        status = match_failures(run, filter->terms[i], is_negated, &terms.items[terms.count++]);
    }
    const bool needs_all = (filter->kind == BG_EXPR_AND || filter->kind == BG_EXPR_TRUE) != is_negated;
    return join(run, status, terms, !needs_all, failures);
}

/* By negation, so that NaN is beyond every bound. */
static bergy_status add_beyond(const bg_check_run *run, term_list *terms, const char *column,
                               bergy_operator within, const bergy_literal *bound) {
    if (bound->kind == BERGY_LITERAL_NULL) {
        return BERGY_OK;
    }
    BG_TRY(add_predicate(run, terms, column, within, bound, 1));
    return negate_last(run, terms);
}

static bergy_status add_column_failures(const bg_check_run *run, const char *column, term_list *terms) {
    if (run->check.kind == BERGY_CHECK_NOT_NULL) {
        return add_predicate(run, terms, column, BERGY_IS_NULL, NULL, 0);
    }
    BG_TRY(add_beyond(run, terms, column, BERGY_GREATER_OR_EQUAL, &run->check.lower));
    return add_beyond(run, terms, column, BERGY_LESS_OR_EQUAL, &run->check.upper);
}

static bergy_status match_offenders(bg_check_run *run, bergy_filter **offenders) {
    if (run->check.kind == BERGY_CHECK_HOLDS) {
        return match_failures(run, run->check.filter, false, offenders);
    }
    term_list terms;
    BG_TRY(make_room(run, 2 * run->check.column_count, &terms));
    bergy_status status = BERGY_OK;
    for (size_t i = 0; status == BERGY_OK && i < run->check.column_count; i++) {
        status = add_column_failures(run, run->check.columns[i], &terms);
    }
    return join(run, status, terms, false, offenders);
}

static bergy_status search_table(bg_check_run *run, const bergy_filter *offenders) {
    int64_t *count = &run->finding->result.count;
    BG_TRY(bg_subject_count(run, run->subject->staged, offenders, false, count));
    if (*count == 0) {
        return BERGY_OK;
    }

    const bergy_scan_options options = {.filter = offenders, .has_limit = true, .limit = BG_MOST_SHOWN_ROWS};
    bergy_scan *scan;
    struct ArrowArrayStream rows;
    BG_TRY(bg_subject_scan(run, run->subject->staged, options, &scan));
    const bergy_status status = bergy_scan_read(scan, &rows, run->error);
    bergy_scan_free(scan);
    return status == BERGY_OK ? bg_show_stream(run, &rows, run->columns) : status;
}

typedef struct row_search {
    bg_check_run *run;
    bg_bound_filter offenders;
    bg_pile mask;
} row_search;

static bergy_status search_batch(void *context, const bg_column *batch) {
    row_search *search = context;
    bg_check_run *run = search->run;
    uint64_t *rows = bg_pile_reserve(&search->mask, bg_mask_size(batch->length));
    BG_TRY_ALLOC(rows, run->error);
    bg_mask_push_run(rows, 0, true, batch->length);
    BG_TRY(bg_batch_select(run->columns, batch, search->offenders.root, rows, run->error));

    run->finding->result.count += (int64_t)bg_mask_count(rows, batch->length);
    for (size_t row = bg_mask_next(rows, 0, batch->length);
         row < batch->length && run->shown_count < BG_MOST_SHOWN_ROWS;
         row = bg_mask_next(rows, row + 1, batch->length)) {
        BG_TRY(bg_show_row(run, batch, row, run->columns));
    }
    return BERGY_OK;
}

static bergy_status search_rows(bg_check_run *run, const bergy_filter *offenders) {
    row_search search = {run};
    BG_TRY(bg_filter_bind(offenders, run->columns, false, &run->arena, &search.offenders, run->error));
    const bergy_status status =
        bg_subject_visit(run, run->subject->rows, run->columns, search_batch, &search);
    bg_pile_release(&search.mask);
    return status;
}

bergy_status bg_check_condition(bg_check_run *run) {
    bergy_filter *offenders;
    BG_TRY(match_offenders(run, &offenders));
    const bergy_status status = (run->subject->table ? search_table : search_rows)(run, offenders);
    bergy_filter_free(offenders);
    return status;
}
