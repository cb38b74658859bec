#include "format/parquet/read/read_ahead.h"

/* Smaller chunks are not worth cutting to some rows. */
#define LARGE_CHUNK_SIZE ((int64_t)(256 * BG_KIB))

static bool is_chosen(const bg_chunk_reader *chunk, bg_chunk_choice choice) {
    if (!chunk || chunk->is_expected || chunk->is_tested != (choice == BG_CHUNKS_TESTED)) {
        return false;
    }
    return choice != BG_CHUNKS_WITHOUT_INDEX || chunk->metadata->offset_index.offset <= 0 ||
           chunk->metadata->pages.size <= LARGE_CHUNK_SIZE;
}

static bergy_status add_ranges(bg_chunk_reader *chunk, int64_t first_row, int64_t end_row, bg_buffer *ranges,
                               bergy_error *error) {
    bg_file_range pages = chunk->metadata->pages;
    const bool is_cut = pages.size > LARGE_CHUNK_SIZE && end_row - first_row < chunk->row_count;
    if (is_cut) {
        BG_TRY(bg_chunk_reader_load_index(chunk, error));
    }
    const bg_offset_index *index = &chunk->index;
    if (is_cut && index->page_count > 0) {
        const bg_file_range dictionary = {pages.offset, index->pages[0].offset - pages.offset};
        const size_t after = bg_offset_index_find(index, end_row - 1) + 1;
        const int64_t end =
            after < index->page_count ? index->pages[after].offset : pages.offset + pages.size;
        pages.offset = index->pages[bg_offset_index_find(index, first_row)].offset;
        pages.size = end - pages.offset;
        bg_buffer_append(ranges, &dictionary, dictionary.size > 0 ? sizeof dictionary : 0);
    }
    bg_buffer_append(ranges, &pages, sizeof pages);
    return bg_buffer_check(ranges, error);
}

bergy_status bg_chunks_read_ahead(bg_chunk_reader *const *chunks, size_t count, bg_chunk_choice choice,
                                  int64_t first_row, int64_t end_row, bergy_error *error) {
    bg_buffer ranges = {0};
    bg_input *input = NULL;
    bergy_status status = BERGY_OK;
    for (size_t i = 0; status == BERGY_OK && i < count; i++) {
        if (is_chosen(chunks[i], choice)) {
            chunks[i]->is_expected = true;
            input = chunks[i]->file->input;
            status = add_ranges(chunks[i], first_row, end_row, &ranges, error);
        }
    }
    if (status == BERGY_OK && input) {
        input->storage->expect(input, (const bg_file_range *)ranges.data, ranges.size / sizeof(bg_file_range),
                               (const void *)chunks);
    }
    bg_buffer_release(&ranges);
    return status;
}

void bg_chunks_forget(const bg_parquet_file *file, bg_chunk_reader *const *chunks) {
    if (chunks && bg_input_is_remote(file->input)) {
        file->input->storage->forget(file->input, (const void *)chunks);
    }
}
