#include "format/parquet/write/chunk.h"

#include "column/take.h"
#include "format/parquet/write/bloom_builder.h"
#include "format/parquet/write/encode.h"
#include "format/parquet/write/levels.h"
#include "format/variant/check.h"

/* Rows go through all steps in blocks that stay in the cache. */
#define BLOCK_ROWS ((size_t)4096)

/* When the leaf's last trial was lost, this many values may show that the next is hopeless. */
#define FIRST_VALUE_COUNT ((size_t)1 << 11)

void bg_chunk_init(bg_chunk_writer *chunk, const bg_parquet_leaf *leaf, bg_group *group) {
    const bool may_have_dictionary = leaf->has_dictionary && leaf->physical_type != BG_PARQUET_BOOLEAN;
    *chunk = (bg_chunk_writer){
        .leaf = leaf, .group = group, .mode = may_have_dictionary ? BG_CHUNK_ON_TRIAL : BG_CHUNK_PLAIN};
    chunk->has_lost_trial = leaf->has_lost_trial;
    chunk->is_in_doubt = leaf->has_lost_trial;
}

static bool stores_codes(const bg_chunk_writer *chunk) {
    return chunk->mode == BG_CHUNK_DICTIONARY || chunk->leaf->physical_type == BG_PARQUET_BOOLEAN;
}

static bergy_status new_page(bg_chunk_writer *chunk, bg_written_page **page, bergy_error *error) {
    *page = bg_calloc(1, sizeof **page);
    BG_TRY_ALLOC(*page, error);
    (*page)->leaf = chunk->leaf;
    (*page)->totals = &chunk->sizes;
    (*page)->type = chunk->leaf->options->has_v2_pages ? BG_PAGE_DATA_V2 : BG_PAGE_DATA;
    (*page)->encoding = BG_ENCODING_PLAIN;
    return BERGY_OK;
}

static void link_page(bg_chunk_writer *chunk, bg_written_page *page) {
    *(chunk->last_page ? &chunk->last_page->next : &chunk->first_page) = page;
    chunk->last_page = page;
}

bergy_status bg_chunk_add_page(bg_chunk_writer *chunk, bg_written_page **page, bergy_error *error) {
    BG_TRY(new_page(chunk, page, error));
    link_page(chunk, *page);
    chunk->mode = BG_CHUNK_PLAIN;
    return BERGY_OK;
}

bergy_status bg_chunk_add_dictionary_page(bg_chunk_writer *chunk, size_t value_count, bergy_error *error) {
    BG_TRY(new_page(chunk, &chunk->dictionary_page, error));
    chunk->dictionary_page->type = BG_PAGE_DICTIONARY;
    chunk->dictionary_page->value_count = value_count;
    return BERGY_OK;
}

static bergy_status append_plain(bg_chunk_writer *chunk, bg_written_page *page, bg_span values,
                                 bergy_error *error) {
    BG_TRY_ALLOC(bg_encode_plain(values, &page->values), error);
    return bg_bloom_collect(chunk->leaf, values, &chunk->hashes, error);
}

/* Gives a page that has no values yet those of some codes, in the encoding that the mode calls for. */
static bergy_status encode_codes(bg_chunk_writer *chunk, bg_written_page *page, const uint32_t *codes,
                                 bergy_error *error) {
    if (chunk->leaf->physical_type == BG_PARQUET_BOOLEAN) {
        BG_TRY_ALLOC(bg_encode_packed(codes, page->value_count, 1, &page->values), error);
        return BERGY_OK;
    }

    if (chunk->mode == BG_CHUNK_DICTIONARY) {
        return bg_page_encode_codes(page, codes, chunk->dictionary.values.length, error);
    }

    if (page->value_count == 0) {
        return BERGY_OK;
    }
    bg_column values = {0};
    bergy_status status = bg_column_take(&chunk->dictionary.values, codes, page->value_count, &values, error);
    if (status == BERGY_OK) {
        status = append_plain(chunk, page, bg_span_of(&values), error);
    }
    bg_column_release(&values);
    return status;
}

static bergy_status replace_codes(bg_chunk_writer *chunk, bg_written_page *page, bergy_error *error) {
    bg_pile codes = page->values;
    page->values = (bg_pile){0};
    const bergy_status status = encode_codes(chunk, page, bg_pile_data(&codes), error);
    bg_pile_release(&codes);
    return status;
}

static bergy_status end_trial(bg_chunk_writer *chunk, size_t size_limit, bergy_error *error) {
    chunk->mode =
        bg_trial_is_won(&chunk->trial, &chunk->dictionary, size_limit) ? BG_CHUNK_DICTIONARY : BG_CHUNK_PLAIN;
    if (chunk->trial.value_count >= BG_TELLING_VALUE_COUNT) {
        chunk->has_lost_trial = chunk->mode == BG_CHUNK_PLAIN;
    }
    for (bg_written_page *page = chunk->first_page; page; page = page->next) {
        BG_TRY(replace_codes(chunk, page, error));
        BG_TRY(bg_page_store(page, chunk->group, error));
    }
    if (chunk->mode == BG_CHUNK_PLAIN) {
        bg_dictionary_release(&chunk->dictionary);
    }
    return BERGY_OK;
}

/* Bounds of bytes are dear, so a coded page finds them at its end. */
static bool takes_bounds_from_codes(const bg_chunk_writer *chunk) {
    return chunk->mode != BG_CHUNK_PLAIN && bg_value_kind_of(chunk->leaf->field->type) == BG_KIND_BYTES;
}

static bool add_coded_bounds(bg_chunk_writer *chunk, const bg_written_page *page) {
    if (!chunk->leaf->has_statistics || !takes_bounds_from_codes(chunk)) {
        return true;
    }

    return bg_statistics_add_coded(&chunk->open_statistics, chunk->leaf->field->type,
                                   &chunk->dictionary.values, bg_pile_data(&page->values), page->value_count);
}

bergy_status bg_chunk_record_statistics(bg_chunk_writer *chunk, const bg_written_page *page,
                                        bergy_error *error) {
    bg_written_statistics *statistics = &chunk->open_statistics;
    statistics->value_count = (int64_t)page->level_count;
    statistics->null_count = (int64_t)(page->level_count - page->value_count);
    BG_TRY_ALLOC(bg_statistics_merge(&chunk->statistics, chunk->leaf->field->type, statistics), error);
    BG_TRY(bg_column_index_add_page(&chunk->index, chunk->leaf, statistics, error));

    statistics->has_bounds = false;
    statistics->nan_count = 0;
    return BERGY_OK;
}

/* While the first page is still open. */
static bergy_status settle_doubt(bg_chunk_writer *chunk, bergy_error *error) {
    bg_written_page *page = chunk->open_page;
    bg_trial so_far = {0};
    bg_trial_add(&so_far, bg_pile_data(&page->values), page->value_count, chunk->open_plain_size);
    chunk->is_in_doubt = false;
    if (!bg_trial_is_hopeless(&so_far, &chunk->dictionary)) {
        return BERGY_OK;
    }

    BG_TRY_ALLOC(add_coded_bounds(chunk, page), error);
    chunk->mode = BG_CHUNK_PLAIN;
    BG_TRY(replace_codes(chunk, page, error));
    bg_dictionary_release(&chunk->dictionary);
    return BERGY_OK;
}

static bergy_status end_page(bg_chunk_writer *chunk, bergy_error *error) {
    bg_written_page *page = chunk->open_page;
    if (!page || page->row_count == 0) {
        return BERGY_OK;
    }
    link_page(chunk, page);
    chunk->last_values_size = page->values.size;
    chunk->open_page = NULL;

    const uint32_t *definitions = chunk->definitions.size ? bg_pile_data(&chunk->definitions) : NULL;
    BG_TRY(bg_page_encode_levels(page, bg_pile_data(&chunk->repetitions), definitions, error));
    BG_TRY_ALLOC(add_coded_bounds(chunk, page), error);
    BG_TRY(bg_chunk_record_statistics(chunk, page, error));
    if (chunk->mode == BG_CHUNK_ON_TRIAL) {
        bg_trial_add(&chunk->trial, bg_pile_data(&page->values), page->value_count, chunk->open_plain_size);
        chunk->is_in_doubt = false;
    }
    chunk->open_plain_size = 0;
    chunk->repetitions.size = 0;
    chunk->definitions.size = 0;

    if (chunk->mode == BG_CHUNK_ON_TRIAL) {
        return BERGY_OK;
    }
    if (stores_codes(chunk)) {
        BG_TRY(replace_codes(chunk, page, error));
    }
    return bg_page_store(page, chunk->group, error);
}

/* After this, the chunk is plain. */
static bergy_status end_dictionary(bg_chunk_writer *chunk, bergy_error *error) {
    BG_TRY(end_page(chunk, error));
    if (chunk->mode == BG_CHUNK_ON_TRIAL) {
        BG_TRY(end_trial(chunk, 0, error));
    }
    if (chunk->mode == BG_CHUNK_PLAIN) {
        return BERGY_OK;
    }

    BG_TRY(bg_chunk_add_dictionary_page(chunk, chunk->dictionary.values.length, error));
    bg_written_page *page = chunk->dictionary_page;
    BG_TRY(append_plain(chunk, page, bg_span_of(&chunk->dictionary.values), error));

    bg_dictionary_release(&chunk->dictionary);
    chunk->mode = BG_CHUNK_PLAIN;
    return bg_page_store(page, chunk->group, error);
}

static bergy_status open_page(bg_chunk_writer *chunk, bergy_error *error) {
    if (!chunk->open_page) {
        BG_TRY(new_page(chunk, &chunk->open_page, error));
        BG_TRY_ALLOC(bg_pile_reserve(&chunk->open_page->values, chunk->last_values_size * 9 / 8), error);
    }
    return BERGY_OK;
}

static bool append_highest(bg_pile *levels, uint32_t highest, size_t count) {
    uint32_t *end = bg_pile_reserve(levels, count * sizeof *end);
    for (size_t i = 0; end && i < count; i++) {
        end[i] = highest;
    }
    levels->size += end ? count * sizeof *end : 0;
    return end != NULL;
}

static bool append_levels(bg_chunk_writer *chunk, const bg_shredded *block) {
    const uint32_t highest = chunk->leaf->max_definition;
    const size_t size = block->level_count * sizeof(uint32_t);
    bg_pile *definitions = &chunk->definitions;
    if (block->repetitions && !bg_pile_append(&chunk->repetitions, block->repetitions, size)) {
        return false;
    }

    if (!block->definitions) {
        return definitions->size == 0 || append_highest(definitions, highest, block->level_count);
    }
    return (definitions->size || append_highest(definitions, highest, chunk->open_page->level_count)) &&
           bg_pile_append(definitions, block->definitions, size);
}

/* Appends the values' codes; or, when the dictionary is full, ends it and appends nothing. */
static bergy_status append_codes(bg_chunk_writer *chunk, bg_span values, bergy_error *error) {
    BG_TRY(open_page(chunk, error));
    bg_pile *pile = &chunk->open_page->values;
    uint32_t *codes = bg_pile_reserve(pile, values.count * sizeof *codes);
    BG_TRY_ALLOC(codes, error);

    size_t done = 0;
    BG_TRY(bg_dictionary_encode(&chunk->dictionary, values, chunk->leaf->options->dictionary_size, codes,
                                &done, error));
    if (done < values.count) {
        return end_dictionary(chunk, error);
    }
    pile->size += done * sizeof *codes;
    return BERGY_OK;
}

/* `values` are the block's, in their Parquet form. */
static bergy_status append_shredded(bg_chunk_writer *chunk, const bg_shredded *block, bg_span values,
                                    size_t row_count, bergy_error *error) {
    const bg_parquet_leaf *leaf = chunk->leaf;
    if (chunk->mode != BG_CHUNK_PLAIN) {
        BG_TRY(append_codes(chunk, values, error));
    }
    BG_TRY(open_page(chunk, error));
    bg_written_page *page = chunk->open_page;
    if (chunk->mode == BG_CHUNK_PLAIN) {
        BG_TRY(append_plain(chunk, page, values, error));
    }

    if (leaf->has_statistics && !takes_bounds_from_codes(chunk)) {
        const bg_span comparable =
            leaf->physical_type == BG_PARQUET_FIXED_LEN_BYTE_ARRAY ? block->values : values;
        BG_TRY_ALLOC(bg_statistics_add(&chunk->open_statistics, leaf->field->type, comparable), error);
    }
    BG_TRY_ALLOC(append_levels(chunk, block), error);

    page->row_count += row_count;
    page->level_count += block->level_count;
    page->value_count += values.count;
    chunk->open_plain_size += bg_plain_size(values);

    const bool can_settle =
        chunk->mode == BG_CHUNK_ON_TRIAL && chunk->is_in_doubt && page->value_count >= FIRST_VALUE_COUNT;
    return can_settle ? settle_doubt(chunk, error) : BERGY_OK;
}

bergy_status bg_chunk_measure_shapes(bg_chunk_writer *chunk, bg_span values, bergy_error *error) {
    for (size_t i = 0; bg_leaf_has_shapes(chunk->leaf) && i < values.count; i++) {
        BG_TRY(bg_extent_add(&chunk->statistics.extent, chunk->leaf->field->type,
                             bg_column_bytes_at(values.column, values.start + i), error));
    }
    return BERGY_OK;
}

/* For the types whose bytes have a form of their own. `values` are the leaf's, in `rows`. */
static bergy_status check_values(bg_chunk_writer *chunk, bg_span rows, bg_span values, bergy_error *error) {
    bergy_status status = bg_chunk_measure_shapes(chunk, values, error);
    if (bg_leaf_is_variant_value(chunk->leaf)) {
        bg_shredded metadata = {0};
        status = bg_shred(chunk->leaf - 1, rows, &metadata, error);
        status = status == BERGY_OK ? bg_variants_check(metadata.values, values, error) : status;
        bg_shredded_release(&metadata);
    }
    BG_TRY_IN(status, error, "column '%s'", chunk->leaf->path);
    return BERGY_OK;
}

static bergy_status append_block(bg_chunk_writer *chunk, bg_span rows, bergy_error *error) {
    const bg_type_id type = chunk->leaf->field->type->id;
    bg_shredded block = {0};
    bg_column converted = {0};

    bergy_status status = bg_shred(chunk->leaf, rows, &block, error);
    bg_span values = block.values;
    if (status == BERGY_OK) {
        status = check_values(chunk, rows, values, error);
    }
    if (status == BERGY_OK && (type == BG_BOOLEAN || type == BG_DECIMAL)) {
        status =
            bg_convert_for_storage(chunk->leaf, block.values, &converted) ? BERGY_OK : BG_FAIL_MEMORY(error);
        values = bg_span_of(&converted);
    }
    if (status == BERGY_OK) {
        status = append_shredded(chunk, &block, values, rows.count, error);
    }

    bg_column_release(&converted);
    bg_shredded_release(&block);
    return status;
}

/* At most what the rows add to a plain page. */
static size_t size_of_rows(const bg_parquet_leaf *leaf, bg_span rows) {
    const bg_span values = bg_leaf_span(leaf, rows);
    return leaf->physical_type == BG_PARQUET_BYTE_ARRAY ? bg_plain_size(values)
                                                        : values.count * BG_MAX(leaf->width, (size_t)1);
}

/* How many of the rows the open page takes next. An empty page takes at least one. */
static size_t rows_for_page(const bg_chunk_writer *chunk, bg_span rows) {
    const bg_parquet_options *options = chunk->leaf->options;
    const size_t held_rows = chunk->open_page ? chunk->open_page->row_count : 0;
    const size_t room = options->page_size - BG_MIN(options->page_size, chunk->open_plain_size);

    rows.count = BG_MIN(BG_MIN(rows.count, BLOCK_ROWS), options->page_row_limit - held_rows);
    while (rows.count > (held_rows == 0) && size_of_rows(chunk->leaf, rows) > room) {
        rows.count /= 2;
    }
    return rows.count;
}

bergy_status bg_chunk_append(bg_chunk_writer *chunk, bg_span rows, bergy_error *error) {
    while (rows.count) {
        const size_t count = rows_for_page(chunk, rows);
        if (count) {
            BG_TRY(append_block(chunk, (bg_span){rows.column, rows.start, count}, error));
            rows.start += count;
            rows.count -= count;
            continue;
        }

        BG_TRY(end_page(chunk, error));
        if (chunk->mode == BG_CHUNK_ON_TRIAL && bg_trial_is_over(&chunk->trial, &chunk->dictionary)) {
            BG_TRY(end_trial(chunk, chunk->leaf->options->dictionary_size, error));
        }
    }
    return BERGY_OK;
}

static void release_work(bg_chunk_writer *chunk) {
    bg_dictionary_release(&chunk->dictionary);
    bg_statistics_release(&chunk->open_statistics);
    bg_pile_release(&chunk->hashes);
    bg_pile_release(&chunk->repetitions);
    bg_pile_release(&chunk->definitions);
}

bergy_status bg_chunk_finish(bg_chunk_writer *chunk, bergy_error *error) {
    BG_TRY(end_dictionary(chunk, error));
    BG_TRY(bg_bloom_build(chunk->leaf, &chunk->hashes, &chunk->bloom_filter, error));
    release_work(chunk);
    return BERGY_OK;
}

static size_t pending_value_count(const bg_chunk_writer *chunk) {
    return (chunk->mode == BG_CHUNK_ON_TRIAL ? chunk->trial.value_count : 0) +
           (chunk->open_page ? chunk->open_page->value_count : 0);
}

size_t bg_chunk_pending_size(const bg_chunk_writer *chunk) {
    const size_t coded_size =
        bg_dictionary_size(&chunk->dictionary) +
        bg_bitmap_size(pending_value_count(chunk) * bg_code_bits(chunk->dictionary.values.length));
    if (chunk->mode == BG_CHUNK_ON_TRIAL) {
        return BG_MIN(coded_size, chunk->trial.plain_size + chunk->open_plain_size);
    }
    return stores_codes(chunk) ? coded_size : chunk->open_plain_size;
}

size_t bg_chunk_memory(const bg_chunk_writer *chunk) {
    const size_t values_size = chunk->mode == BG_CHUNK_PLAIN ? chunk->open_plain_size
                                                             : pending_value_count(chunk) * sizeof(uint32_t);
    return atomic_load(&chunk->sizes.stored) + values_size + bg_dictionary_memory(&chunk->dictionary) +
           chunk->hashes.size + chunk->repetitions.size + chunk->definitions.size;
}

void bg_chunk_release(bg_chunk_writer *chunk) {
    release_work(chunk);
    bg_pages_free(chunk->dictionary_page);
    bg_pages_free(chunk->first_page);
    bg_pages_free(chunk->open_page);
    bg_statistics_release(&chunk->statistics);
    bg_column_index_builder_release(&chunk->index);
    bg_buffer_release(&chunk->bloom_filter);
}
