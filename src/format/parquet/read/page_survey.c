#include "format/parquet/read/page_survey.h"

typedef struct survey {
    bg_chunk_reader *chunk;
    bg_arena *arena;
    bg_page page;
    bg_buffer locations;
    bg_buffer statistics;
    int64_t row_count;
} survey;

static bergy_status note_page(survey *state, bergy_error *error) {
    const bg_page *page = &state->page;
    bg_stored_statistics stored = {0};
    if (page->header.statistics_offset > 0) {
        const int64_t offset = page->offset + (int64_t)page->header.statistics_offset;
        bg_thrift_reader reader = bg_thrift_reader_of(bg_window_from(&state->chunk->window, offset));
        bg_statistics_parse(&reader, &stored);
        BG_TRY_ALLOC(bg_arena_keep_bytes(state->arena, &stored.min) &&
                         bg_arena_keep_bytes(state->arena, &stored.max),
                     error);
    }
    /* Few readers use these, so only what stays true if a writer forgot to reset them is believed. */
    stored.null_count = -1;
    stored.nan_count = -1;

    const bg_page_location location = {page->offset, state->row_count};
    bg_buffer_append(&state->locations, &location, sizeof location);
    bg_buffer_append(&state->statistics, &(bg_page_statistics){stored}, sizeof(bg_page_statistics));
    state->row_count += page->header.value_count;
    BG_TRY(bg_buffer_check(&state->locations, error));
    return bg_buffer_check(&state->statistics, error);
}

static bergy_status walk_pages(survey *state, bergy_error *error) {
    bg_chunk_reader *chunk = state->chunk;
    const bg_page_header *header = &state->page.header;
    for (int64_t offset = chunk->metadata->pages.offset; state->row_count < chunk->row_count;
         offset = bg_page_end(&state->page)) {
        BG_TRY(bg_chunk_reader_find_page(chunk, offset, &state->page, error));
        if (header->value_count == 0 || (state->row_count == 0 && header->statistics_offset == 0)) {
            break;
        }
        BG_TRY(note_page(state, error));
    }
    return BERGY_OK;
}

bergy_status bg_survey_pages(bg_chunk_reader *chunk, bg_arena *arena, bg_page_statistics **pages,
                             bergy_error *error) {
    survey state = {chunk, arena};
    bergy_status status = walk_pages(&state, error);
    const size_t count = state.locations.size / sizeof(bg_page_location);
    if (status == BERGY_OK && count > 1 && state.row_count == chunk->row_count) {
        *pages = bg_arena_copy(arena, state.statistics.data, state.statistics.size);
        status = *pages ? BERGY_OK : BG_FAIL_MEMORY(error);
        chunk->index = (bg_offset_index){(bg_page_location *)state.locations.data, count};
        state.locations = (bg_buffer){0};
    }

    bg_page_release(&state.page);
    bg_buffer_release(&state.locations);
    bg_buffer_release(&state.statistics);
    return status;
}
