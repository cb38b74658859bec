#include "format/parquet/read/filter.h"

#include "format/parquet/read/page_survey.h"
#include "format/parquet/read/statistics.h"

/* Asks one source of knowledge about predicates, and remembers its first failure. */
typedef struct inquiry {
    bg_group_filter *filter;
    bergy_status (*ask)(struct inquiry *asked, bg_probe *probe, const bg_expr *predicate, bg_match *verdict);
    bergy_status status;
    bergy_error *error;

    /* For the page index: the verdicts on `row` hold until `end`. */
    int64_t row;
    int64_t end;
} inquiry;

static bg_probe *probe_of(const bg_group_filter *filter, const bg_expr *predicate) {
    return &filter->probes[filter->plan->probe_of[predicate->number]];
}

static bg_match judge(void *context, const bg_expr *predicate) {
    inquiry *asked = context;
    bg_match verdict = BG_MATCH_SOME;
    if (asked->status == BERGY_OK) {
        bg_probe *probe = probe_of(asked->filter, predicate);
        asked->status = asked->ask(asked, probe, predicate, &verdict);
        if (asked->status != BERGY_OK) {
            bg_stored_field_blame(probe->plan->plan.leaf, asked->error);
        }
    }
    return verdict;
}

static bergy_status ask_statistics(inquiry *asked, bg_probe *probe, const bg_expr *predicate,
                                   bg_match *verdict) {
    *verdict = bg_judge_row_group(asked->filter->file, probe->plan, asked->filter->group, predicate);
    return BERGY_OK;
}

static bg_predicate_state *state_of(bg_group_filter *filter, const bg_expr *predicate) {
    bg_predicate_state *state = &filter->predicates[predicate->number];
    state->matcher.predicate = predicate;
    return state;
}

static bergy_status judge_dictionary(bg_predicate_state *state, bg_chunk_reader *chunk, bergy_error *error) {
    if (state->verdicts.passed) {
        return BERGY_OK;
    }
    BG_TRY(bg_chunk_reader_load_dictionary(chunk, error));
    return bg_matcher_judge_dictionary(&state->matcher, &chunk->dictionary.values, &state->verdicts, error);
}

/* A dictionary lists no nulls, so it says nothing about them. */
static bergy_status ask_dictionary(inquiry *asked, bg_probe *probe, const bg_expr *predicate,
                                   bg_match *verdict) {
    bg_chunk_reader *chunk = probe->cursor.chunk;
    if (!probe->cursor.wants_codes || predicate->operation == BERGY_IS_NULL) {
        return BERGY_OK;
    }
    bg_predicate_state *state = state_of(asked->filter, predicate);
    BG_TRY(judge_dictionary(state, chunk, asked->error));

    const size_t passed = bg_mask_count(state->verdicts.passed, state->verdicts.count);
    const bool has_no_nulls = chunk->leaf->valid_level == 0 || chunk->metadata->statistics.null_count == 0;
    if (passed == 0) {
        *verdict = BG_MATCH_NONE;
    } else if (has_no_nulls && passed == state->verdicts.count) {
        *verdict = BG_MATCH_ALL;
    }
    return BERGY_OK;
}

static bergy_status ask_bloom_filter(inquiry *asked, bg_probe *probe, const bg_expr *predicate,
                                     bg_match *verdict) {
    /* A dictionary has given the exact answer already. */
    if (!probe->plan->plan.reads_values || probe->cursor.wants_codes) {
        return BERGY_OK;
    }
    return bg_judge_bloom_filter(probe->cursor.chunk, predicate, verdict, asked->error);
}

static bergy_status load_page_statistics(bg_group_filter *filter, bg_probe *probe, bergy_error *error) {
    bg_chunk_reader *chunk = probe->cursor.chunk;
    const bg_file_range range = chunk->metadata->column_index;
    probe->has_sought_pages = true;
    if (probe->plan->plan.field != chunk->leaf) {
        return BERGY_OK;
    }
    if (chunk->metadata->offset_index.offset <= 0) {
        /* From a remote store, the headers cost as much as the pages. */
        return bg_input_is_remote(filter->file->input)
                   ? BERGY_OK
                   : bg_survey_pages(chunk, filter->arena, &probe->pages, error);
    }
    if (range.offset <= 0 || range.size <= 0) {
        return BERGY_OK;
    }
    BG_TRY(bg_chunk_reader_load_index(chunk, error));
    if (chunk->index.page_count < 2) {
        return BERGY_OK;
    }

    BG_TRY(bg_parquet_file_fetch(filter->file, range, 0, &probe->page_bytes, error));
    probe->pages = BG_NEW(filter->arena, bg_page_statistics, chunk->index.page_count);
    BG_TRY_ALLOC(probe->pages, error);
    const bg_bytes bytes = bg_window_part(&probe->page_bytes, range);
    return bg_column_index_parse(bytes, probe->pages, chunk->index.page_count, error);
}

static bergy_status ask_page_index(inquiry *asked, bg_probe *probe, const bg_expr *predicate,
                                   bg_match *verdict) {
    if (!probe->has_sought_pages) {
        BG_TRY(load_page_statistics(asked->filter, probe, asked->error));
    }
    if (!probe->pages) {
        return BERGY_OK;
    }

    const bg_offset_index *index = &probe->cursor.chunk->index;
    const size_t page = bg_offset_index_find(index, asked->row);
    const int64_t end =
        page + 1 < index->page_count ? index->pages[page + 1].first_row : asked->filter->group->row_count;
    const int64_t row_count = end - index->pages[page].first_row;
    asked->end = BG_MIN(asked->end, end);

    /* Some writers call any page without bounds a null page, so only its count of nulls is believed. */
    bg_stored_statistics statistics = probe->pages[page].statistics;
    if (probe->pages[page].is_all_null) {
        statistics = (bg_stored_statistics){.null_count = statistics.null_count, .nan_count = -1};
    }
    *verdict =
        bg_judge_stored_statistics(asked->filter->file, probe->plan, &statistics, row_count, predicate);
    return BERGY_OK;
}

static bergy_status find_ranges(bg_group_filter *filter, bergy_error *error) {
    const int64_t row_count = filter->group->row_count;
    inquiry asked = {.filter = filter, .ask = ask_page_index, .error = error};
    bg_row_range range = {0};

    for (; asked.row < row_count; asked.row = asked.end) {
        asked.end = row_count;
        const bool may_match = bg_expr_judge(filter->residual, judge, &asked) != BG_MATCH_NONE;
        BG_TRY(asked.status);
        if (may_match) {
            range = (bg_row_range){range.end > range.first ? range.first : asked.row, asked.end};
        } else {
            filter->file->counters->rows_skipped_by_page_index += asked.end - asked.row;
        }

        if (range.end > range.first && (!may_match || asked.end == row_count)) {
            bg_buffer_append(&filter->ranges, &range, sizeof range);
            range = (bg_row_range){0};
        }
    }
    return bg_buffer_check(&filter->ranges, error);
}

bergy_status bg_group_filter_prune(bg_group_filter *filter, bergy_error *error) {
    bg_read_counters *counters = filter->file->counters;
    const struct {
        inquiry asked;
        _Atomic int64_t *skipped;
    } sources[] = {
        {{filter, ask_statistics, BERGY_OK, error}, &counters->row_groups_skipped_by_statistics},
        {{filter, ask_dictionary, BERGY_OK, error}, &counters->row_groups_skipped_by_dictionary},
        {{filter, ask_bloom_filter, BERGY_OK, error}, &counters->row_groups_skipped_by_bloom_filter},
    };

    for (size_t i = 0; i < BG_COUNT_OF(sources); i++) {
        inquiry asked = sources[i].asked;
        filter->residual = bg_expr_reduce(filter->residual, judge, &asked, filter->arena);
        BG_TRY(asked.status);
        BG_TRY_ALLOC(filter->residual, error);
        if (filter->residual->kind == BG_EXPR_FALSE) {
            (*sources[i].skipped)++;
            return BERGY_OK;
        }
    }
    counters->row_groups_read++;
    return find_ranges(filter, error);
}

typedef struct selecting {
    bg_group_filter *filter;
    const bg_row_request *rows;
    bool *is_over_limit;
} selecting;

static bergy_status select_predicate(void *context, const bg_expr *predicate, uint64_t *selection,
                                     bergy_error *error) {
    const selecting *select = context;
    bg_probe *probe = probe_of(select->filter, predicate);
    bg_predicate_state *state = state_of(select->filter, predicate);

    if (!probe->has_rows) {
        probe->has_rows = true;
        probe->rows.layout = BG_LAYOUT_STRUCT;
        BG_TRY(bg_cursor_read(&probe->cursor, select->rows, &(bg_column *){&probe->rows},
                              select->is_over_limit, error));
    }

    if (!probe->plan->plan.reads_values) {
        bg_predicate_select_constant(predicate, &probe->rows, &probe->plan->constant, selection);
    } else if (probe->cursor.wants_codes) {
        BG_TRY(judge_dictionary(state, probe->cursor.chunk, error));
        bg_predicate_select_codes(predicate, &probe->rows, &state->verdicts, selection);
    } else {
        return bg_matcher_select(&state->matcher, &probe->rows, selection, error);
    }
    return BERGY_OK;
}

bergy_status bg_group_filter_select(bg_group_filter *filter, const bg_row_request *rows, uint64_t *selection,
                                    bool *is_over_limit, bergy_error *error) {
    for (size_t i = 0; i < filter->plan->probe_count; i++) {
        bg_chunk_reader *chunk = filter->probes[i].cursor.chunk;
        /* The last page may go on into these rows. */
        if (chunk && chunk->is_shared) {
            bg_chunk_reader_forget_pages(chunk, 1);
        }
    }

    bool is_over = false;
    selecting select = {filter, rows, &is_over};
    const bergy_status status =
        bg_expr_select(filter->residual, select_predicate, &select, selection, rows->count, error);
    *is_over_limit = is_over;

    for (size_t i = 0; i < filter->plan->probe_count; i++) {
        bg_column_release(&filter->probes[i].rows);
        filter->probes[i].has_rows = false;
    }
    return status;
}

void bg_group_filter_release(bg_group_filter *filter) {
    for (size_t i = 0; filter->probes && i < filter->plan->probe_count; i++) {
        bg_cursor_reset(&filter->probes[i].cursor);
        bg_held_release(&filter->probes[i].page_bytes.held);
    }
    for (size_t i = 0; filter->predicates && i < filter->plan->predicate_count; i++) {
        bg_matcher_release(&filter->predicates[i].matcher);
        bg_free(filter->predicates[i].verdicts.passed);
    }
    bg_buffer_release(&filter->ranges);
}
