#include "format/parquet/read/chunk.h"

/* Enough for most headers. They grow with the statistics in them. */
#define HEADER_SIZE ((int64_t)512)
#define MAX_HEADER_SIZE ((int64_t)(64 * BG_MIB))
#define READ_AHEAD ((int64_t)(128 * BG_KIB))

bergy_status bg_chunk_reader_open(bg_chunk_reader *chunk, const bg_parquet_file *file,
                                  const bg_group_metadata *group, const bg_stored_field *leaf,
                                  bergy_error *error) {
    const bg_chunk_metadata *metadata = &group->chunks[leaf->column];
    *chunk =
        (bg_chunk_reader){.file = file, .leaf = leaf, .metadata = metadata, .row_count = group->row_count};

    if (metadata->is_encrypted) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "it is encrypted, which is not supported");
    }
    if (metadata->is_elsewhere) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "its pages are in another file, which is not supported");
    }
    if (!bg_parquet_file_holds(file, metadata->pages)) {
        return BG_FAIL(error, BERGY_CORRUPT, "its pages lie outside the file, which is damaged or cut off");
    }
    if (leaf->repetition == 0 ? metadata->value_count != group->row_count
                              : metadata->value_count < group->row_count) {
        return BG_FAIL(error, BERGY_CORRUPT, "it has %lld values for %lld rows",
                       (long long)metadata->value_count, (long long)group->row_count);
    }
    return bg_codec_from_parquet(metadata->codec, &chunk->codec, error);
}

static size_t kept_count(const bg_chunk_reader *chunk) {
    return chunk->kept_pages.size / sizeof(bg_page);
}

static bg_page *kept_page(const bg_chunk_reader *chunk, size_t index) {
    return (bg_page *)chunk->kept_pages.data + index;
}

void bg_chunk_reader_forget_pages(bg_chunk_reader *chunk, size_t count) {
    if (kept_count(chunk) <= count) {
        return;
    }
    const size_t forgotten = kept_count(chunk) - count;
    for (size_t i = 0; i < forgotten; i++) {
        bg_page_release(kept_page(chunk, i));
    }
    memmove(kept_page(chunk, 0), kept_page(chunk, forgotten), count * sizeof(bg_page));
    chunk->kept_pages.size = count * sizeof(bg_page);
}

void bg_chunk_reader_release(bg_chunk_reader *chunk) {
    bg_chunk_reader_forget_pages(chunk, 0);
    bg_buffer_release(&chunk->kept_pages);
    bg_held_release(&chunk->window.held);
    bg_column_release(&chunk->dictionary.values);
    bg_free(chunk->index.pages);
}

static const bg_page *find_kept(const bg_chunk_reader *chunk, int64_t offset) {
    size_t low = 0;
    size_t high = kept_count(chunk);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (kept_page(chunk, middle)->offset < offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < kept_count(chunk) && kept_page(chunk, low)->offset == offset ? kept_page(chunk, low) : NULL;
}

static bergy_status keep(bg_chunk_reader *chunk, const bg_page *page, bergy_error *error) {
    const size_t count = kept_count(chunk);
    if (!chunk->is_shared || (count > 0 && kept_page(chunk, count - 1)->offset >= page->offset)) {
        return BERGY_OK;
    }
    BG_TRY_ALLOC(bg_buffer_reserve(&chunk->kept_pages, sizeof *page), error);
    *kept_page(chunk, count) = bg_page_share(page);
    chunk->kept_pages.size += sizeof *page;
    return BERGY_OK;
}

static int64_t chunk_end(const bg_chunk_reader *chunk) {
    return chunk->metadata->pages.offset + chunk->metadata->pages.size;
}

/* A header's size shows only by parsing it, so this tries ever more bytes. */
bergy_status bg_chunk_reader_read_header(bg_chunk_reader *chunk, int64_t offset, bg_page *page,
                                         bergy_error *error) {
    const bg_page *kept = find_kept(chunk, offset);
    if (kept) {
        *page = bg_page_share(kept);
        return BERGY_OK;
    }

    const int64_t most = BG_MIN(chunk->file->input->size - offset, MAX_HEADER_SIZE);
    const bool is_small = chunk->metadata->pages.size <= BG_SMALL_CHUNK_SIZE;
    for (;;) {
        const bg_bytes bytes = bg_window_from(&chunk->window, offset);
        const size_t size = bytes.size ? bg_page_header_parse(bytes, &page->header) : 0;
        if (size > 0) {
            page->offset = offset;
            page->body_offset = offset + (int64_t)size;
            return BERGY_OK;
        }
        if ((int64_t)bytes.size >= most) {
            return BG_FAIL(error, BERGY_CORRUPT, "the page header at offset %lld is damaged",
                           (long long)offset);
        }

        const bg_file_range range = {offset, BG_MIN(2 * (int64_t)bytes.size + HEADER_SIZE, most)};
        const int64_t ahead = is_small ? chunk_end(chunk) - offset - range.size : 0;
        BG_TRY(bg_parquet_file_fetch(chunk->file, range, ahead, &chunk->window, error));
    }
}

bergy_status bg_chunk_reader_find_page(bg_chunk_reader *chunk, int64_t offset, bg_page *page,
                                       bergy_error *error) {
    for (bg_page_release(page); offset < chunk_end(chunk); bg_page_release(page)) {
        BG_TRY(bg_chunk_reader_read_header(chunk, offset, page, error));
        const bg_page_header *header = &page->header;
        if ((header->type == BG_PAGE_DATA || header->type == BG_PAGE_DATA_V2) && header->value_count > 0) {
            return header->value_count <= chunk->metadata->value_count
                       ? BERGY_OK
                       : BG_FAIL(error, BERGY_CORRUPT, "a page has more values than its column");
        }
        offset = bg_page_end(page);
    }
    return BERGY_OK;
}

static bergy_status load_body(bg_chunk_reader *chunk, bg_page *page, bergy_error *error) {
    /* Reading ahead pays only while no pages are skipped. Otherwise the next header is enough. */
    const int64_t wanted = page->offset == chunk->loaded_until ? READ_AHEAD : HEADER_SIZE;
    const bg_file_range range = {page->body_offset, page->header.stored_size};
    chunk->loaded_until = bg_page_end(page);
    BG_TRY(bg_parquet_file_fetch(chunk->file, range, BG_MIN(wanted, chunk_end(chunk) - bg_page_end(page)),
                                 &chunk->window, error));

    const bg_bytes body = bg_window_part(&chunk->window, range);
    BG_TRY(bg_page_load(page, chunk->leaf, chunk->codec, (bg_held_bytes){body, chunk->window.held.block},
                        error));
    if (!chunk->conversion || bg_page_has_codes(page)) {
        return BERGY_OK;
    }

    const size_t count = (size_t)page->header.value_count;
    const int32_t encoding =
        page->header.type == BG_PAGE_DICTIONARY && page->header.encoding == BG_ENCODING_PLAIN_DICTIONARY
            ? BG_ENCODING_PLAIN
            : page->header.encoding;
    BG_TRY(bg_transcode_values(chunk->leaf, encoding, count, &page->values, error));
    if (chunk->conversion->needs_fixed_decimals) {
        return bg_transcode_decimals(chunk->conversion->from_width, count, &page->values, error);
    }
    return BERGY_OK;
}

bergy_status bg_chunk_reader_load_dictionary(bg_chunk_reader *chunk, bergy_error *error) {
    if (chunk->has_dictionary) {
        return BERGY_OK;
    }
    bg_page page = {0};
    bergy_status status = BERGY_OK;

    /* A chunk of nulls may have no dictionary, which then is an empty one. */
    BG_TRY_OR_DONE(bg_chunk_reader_read_header(chunk, chunk->metadata->pages.offset, &page, error));
    size_t count = 0;
    if (page.header.type == BG_PAGE_DICTIONARY) {
        BG_TRY_OR_DONE(load_body(chunk, &page, error));
        count = (size_t)page.header.value_count;
    }
    const bg_bytes plain = count ? page.values.bytes : bg_bytes_of_text("");
    BG_TRY_OR_DONE(bg_stored_dictionary_decode(&chunk->dictionary, chunk->conversion, plain, count, error));
    chunk->has_dictionary = true;

done:
    bg_page_release(&page);
    return status;
}

bergy_status bg_chunk_reader_load_page(bg_chunk_reader *chunk, bg_page *page, bergy_error *error) {
    if (page->is_loaded) {
        return BERGY_OK;
    }
    if (chunk->conversion && bg_page_has_codes(page)) {
        BG_TRY(bg_chunk_reader_load_dictionary(chunk, error));
    }
    BG_TRY(load_body(chunk, page, error));
    return keep(chunk, page, error);
}

bergy_status bg_chunk_reader_load_index(bg_chunk_reader *chunk, bergy_error *error) {
    const bg_file_range range = chunk->metadata->offset_index;
    if (chunk->has_sought_index || range.offset <= 0 || range.size <= 0) {
        return BERGY_OK;
    }
    chunk->has_sought_index = true;

    bg_window window = {0};
    BG_TRY(bg_parquet_file_fetch(chunk->file, range, 0, &window, error));
    const bg_bytes bytes = bg_window_part(&window, range);
    const bergy_status status =
        bg_offset_index_parse(bytes, chunk->metadata->pages, chunk->row_count, &chunk->index, error);
    bg_held_release(&window.held);
    return status;
}
