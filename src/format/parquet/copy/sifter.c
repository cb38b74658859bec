#include "format/parquet/copy/sifter.h"

#include "column/move.h"

/* A page is worked on whole, and a few bytes of runs can stand for any number of values. */
#define MAX_PAGE_LEVELS (1 << 22)

static bergy_status fail_damaged(const char *what, bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "its pages have damaged %s", what);
}

bergy_status bg_page_sifter_open(bg_page_sifter *sifter, const bg_chunk_source *source, bergy_error *error) {
    const size_t width = bg_stored_width(source->leaf);
    sifter->kept = source->kept;
    sifter->conversion =
        (bg_conversion){BG_CONVERT_COPY, width ? BG_LAYOUT_FIXED : BG_LAYOUT_BYTES, width, width};
    BG_TRY(bg_chunk_reader_open(&sifter->chunk, source->file, source->group, source->leaf, error));
    sifter->chunk.conversion = &sifter->conversion;
    bg_page_sifter_rewind(sifter);
    return bg_chunk_reader_load_dictionary(&sifter->chunk, error);
}

void bg_page_sifter_rewind(bg_page_sifter *sifter) {
    bg_page_release(&sifter->page);
    sifter->page.body_offset = sifter->chunk.metadata->pages.offset;
    sifter->next_row = 0;
    sifter->passed_level_count = 0;
}

void bg_page_sifter_release(bg_page_sifter *sifter) {
    bg_page_release(&sifter->page);
    bg_chunk_reader_release(&sifter->chunk);
    bg_pile_release(&sifter->repetitions);
    bg_pile_release(&sifter->definitions);
    bg_pile_release(&sifter->masks);
    bg_pile_release(&sifter->codes);
}

/* Each is below `limit`. */
static bergy_status read_numbers(bg_rle_decoder *decoder, size_t count, size_t limit, bg_pile *room,
                                 uint32_t **numbers, bergy_error *error) {
    *numbers = bg_pile_reserve(room, (count + BG_UNPACK_SLACK) * sizeof **numbers);
    BG_TRY_ALLOC(*numbers, error);
    if (count && (!bg_rle_read(decoder, count, *numbers) || bg_largest_code(*numbers, count) >= limit)) {
        return fail_damaged("levels or dictionary codes", error);
    }
    return BERGY_OK;
}

static bergy_status read_levels(bg_page_sifter *sifter, bergy_error *error) {
    const bg_stored_field *leaf = sifter->chunk.leaf;
    bg_sifted_page *sifted = &sifter->sifted;
    if (leaf->repetition) {
        bg_rle_decoder decoder =
            bg_rle_decoder_of(sifter->page.repetition.bytes, bg_level_width(leaf->repetition));
        BG_TRY(read_numbers(&decoder, sifted->level_count, leaf->repetition + 1, &sifter->repetitions,
                            &sifted->repetitions, error));
    }
    if (leaf->valid_level == 0) {
        return BERGY_OK;
    }

    bg_rle_decoder decoder =
        bg_rle_decoder_of(sifter->page.definition.bytes, bg_level_width(leaf->valid_level));
    if (bg_rle_skip_run_of(&decoder, sifted->level_count, leaf->valid_level)) {
        return BERGY_OK;
    }
    return read_numbers(&decoder, sifted->level_count, leaf->valid_level + 1, &sifter->definitions,
                        &sifted->definitions, error);
}

/* Returns how many levels it marks. */
static size_t mark_equal(const uint32_t *levels, size_t count, uint32_t wanted, uint64_t *mask) {
    for (size_t first = 0; first < count; first += BG_WORD_BITS) {
        uint8_t flags[BG_WORD_BITS] = {0};
        for (size_t i = 0; i < BG_MIN(count - first, BG_WORD_BITS); i++) {
            flags[i] = levels[first + i] == wanted;
        }
        mask[first / BG_WORD_BITS] = bg_word_from_flags(flags);
    }
    return bg_mask_count(mask, count);
}

/* A page may start within the last row of the one before. */
static bergy_status mark_kept_levels(bg_page_sifter *sifter, uint64_t *mask, bergy_error *error) {
    const uint32_t *repetitions = sifter->sifted.repetitions;
    const size_t count = sifter->sifted.level_count;
    const size_t first_row = sifter->next_row;
    sifter->next_row += repetitions ? mark_equal(repetitions, count, 0, mask) : count;
    if (sifter->next_row > (size_t)sifter->chunk.row_count ||
        (repetitions && first_row == 0 && repetitions[0])) {
        return fail_damaged("levels", error);
    }

    if (!sifter->kept) {
        bg_mask_push_run(mask, 0, true, count);
    } else if (!repetitions) {
        bg_mask_slice(sifter->kept, first_row, count, mask);
    } else {
        for (size_t i = 0, row_end = first_row; i < count; i++) {
            row_end += repetitions[i] == 0;
            bg_mask_push(mask, i, bg_mask_has(sifter->kept, row_end - 1));
        }
    }
    return BERGY_OK;
}

static bergy_status sift_levels(bg_page_sifter *sifter, bergy_error *error) {
    bg_sifted_page *sifted = &sifter->sifted;
    const size_t count = (size_t)sifter->page.header.value_count;
    const size_t words = bg_mask_words(count) + 1;
    uint64_t *kept_levels = bg_pile_reserve(&sifter->masks, 3 * words * sizeof *kept_levels);
    BG_TRY_ALLOC(kept_levels, error);
    uint64_t *marked = kept_levels + words;
    uint64_t *kept_values = marked + words;

    *sifted = (bg_sifted_page){.level_count = count};
    BG_TRY(read_levels(sifter, error));
    BG_TRY(mark_kept_levels(sifter, kept_levels, error));
    sifted->level_count = bg_mask_count(kept_levels, count);
    sifted->is_whole = sifted->level_count == count;

    sifter->stored_value_count = count;
    sifter->kept_values = kept_levels;
    if (sifted->definitions) {
        sifter->stored_value_count =
            mark_equal(sifted->definitions, count, sifter->chunk.leaf->valid_level, marked);
        bg_mask_extract(kept_levels, marked, count, kept_values);
        sifter->kept_values = kept_values;
        bg_compress_values(sifted->definitions, sizeof(uint32_t), kept_levels, count, sifted->definitions);
    }
    sifted->value_count = bg_mask_count(sifter->kept_values, sifter->stored_value_count);
    sifter->kept_values = sifted->is_whole ? NULL : sifter->kept_values;

    sifted->row_count = sifted->level_count;
    if (sifted->repetitions) {
        bg_compress_values(sifted->repetitions, sizeof(uint32_t), kept_levels, count, sifted->repetitions);
        sifted->row_count = mark_equal(sifted->repetitions, sifted->level_count, 0, marked);
    }
    return BERGY_OK;
}

static bergy_status find_page(bg_page_sifter *sifter, bergy_error *error) {
    bg_page *page = &sifter->page;
    BG_TRY(bg_chunk_reader_find_page(&sifter->chunk, bg_page_end(page), page, error));
    if (page->header.value_count == 0 ||
        page->header.value_count > sifter->chunk.metadata->value_count - sifter->passed_level_count) {
        return fail_damaged("counts", error);
    }
    sifter->passed_level_count += page->header.value_count;
    return page->header.value_count > MAX_PAGE_LEVELS ? BG_FAIL_UNCOPYABLE(error, "a page is too large")
                                                      : BERGY_OK;
}

bergy_status bg_page_sifter_next(bg_page_sifter *sifter, bool only_codes, bool *is_found,
                                 bergy_error *error) {
    *is_found = false;
    while (!*is_found && sifter->passed_level_count < sifter->chunk.metadata->value_count) {
        BG_TRY(find_page(sifter, error));
        const bool is_wanted = !only_codes || bg_page_has_codes(&sifter->page);
        if (!is_wanted && sifter->chunk.leaf->repetition == 0) {
            sifter->next_row += (size_t)sifter->page.header.value_count;
            continue;
        }

        BG_TRY(bg_chunk_reader_load_page(&sifter->chunk, &sifter->page, error));
        BG_TRY(sift_levels(sifter, error));
        *is_found = is_wanted && sifter->sifted.level_count > 0;
    }
    return *is_found || sifter->next_row == (size_t)sifter->chunk.row_count ? BERGY_OK
                                                                            : fail_damaged("levels", error);
}

bergy_status bg_page_sifter_read_codes(bg_page_sifter *sifter, uint32_t **codes, bergy_error *error) {
    const bg_stored_dictionary *dictionary = &sifter->chunk.dictionary;
    const size_t count = sifter->stored_value_count;
    bg_value_source source;
    BG_TRY(bg_value_source_start(&source, sifter->page.values.bytes, dictionary, error));
    BG_TRY(read_numbers(&source.codes, count, dictionary->values.length, &sifter->codes, codes, error));
    if (sifter->kept_values) {
        bg_compress_values(*codes, sizeof **codes, sifter->kept_values, count, *codes);
    }
    return BERGY_OK;
}

bergy_status bg_page_sifter_read_values(bg_page_sifter *sifter, bg_column *values, bergy_error *error) {
    const bg_bytes bytes = sifter->page.values.bytes;
    bg_value_source source;
    bg_value_sink sink = {&sifter->conversion, values, .expected_count = sifter->sifted.value_count,
                          .expected_text_size = bytes.size, .size_limit = INT32_MAX};
    BG_TRY(bg_value_source_start(&source, bytes,
                                 bg_page_has_codes(&sifter->page) ? &sifter->chunk.dictionary : NULL, error));

    for (size_t done = 0; done < sifter->stored_value_count; done += BG_STEP) {
        const uint64_t *selection = sifter->kept_values ? sifter->kept_values + done / BG_WORD_BITS : NULL;
        BG_TRY(bg_value_source_read(&source, BG_MIN(sifter->stored_value_count - done, BG_STEP), selection,
                                    &sink, error));
    }
    values->length = sink.count;
    return bg_value_sink_finish(&sink, error);
}
