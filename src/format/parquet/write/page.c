#include "format/parquet/write/page.h"

#include "base/crc32.h"
#include "format/parquet/write/encode.h"
#include "format/parquet/write/thrift.h"

/* A smaller page is not worth a task. */
#define MIN_TASK_SIZE (64 * BG_KIB)

/* In a version 1 page, levels follow their size. */
static bool append_levels(bg_written_page *page, const uint32_t *levels, uint32_t highest) {
    if (highest == 0) {
        return true;
    }

    const size_t start = page->levels.size;
    const uint32_t placeholder = 0;
    const size_t prefix_size = page->type == BG_PAGE_DATA_V2 ? 0 : sizeof placeholder;
    const unsigned bits = bg_bits_for(highest);
    if (!bg_pile_append(&page->levels, &placeholder, prefix_size) ||
        !(levels ? bg_encode_hybrid(levels, page->level_count, bits, &page->levels)
                 : bg_encode_run(highest, page->level_count, bits, &page->levels))) {
        return false;
    }

    if (prefix_size) {
        bg_store_u32(page->levels.block->data + start, (uint32_t)(page->levels.size - start - prefix_size));
    }
    return true;
}

bergy_status bg_page_encode_levels(bg_written_page *page, const uint32_t *repetitions,
                                   const uint32_t *definitions, bergy_error *error) {
    BG_TRY_ALLOC(append_levels(page, repetitions, page->leaf->max_repetition), error);
    page->repetitions_size = page->levels.size;
    BG_TRY_ALLOC(append_levels(page, definitions, page->leaf->max_definition), error);
    return BERGY_OK;
}

bergy_status bg_page_encode_codes(bg_written_page *page, const uint32_t *codes, size_t dictionary_length,
                                  bergy_error *error) {
    const uint8_t bits = (uint8_t)bg_code_bits(dictionary_length);
    page->encoding = BG_ENCODING_RLE_DICTIONARY;
    BG_TRY_ALLOC(bg_pile_append(&page->values, &bits, sizeof bits) &&
                     bg_encode_hybrid(codes, page->value_count, bits, &page->values),
                 error);
    return BERGY_OK;
}

static void put_details(bg_thrift_writer *header, const bg_written_page *page) {
    bg_thrift_writer details;
    if (page->type == BG_PAGE_DICTIONARY) {
        details = bg_thrift_put_struct(header, BG_PQ_PAGE_DICTIONARY_PAGE_HEADER);
        bg_thrift_put_i32(&details, BG_PQ_DICTIONARY_NUM_VALUES, (int64_t)page->value_count);
        bg_thrift_put_i32(&details, BG_PQ_DICTIONARY_ENCODING, page->encoding);
    } else if (page->type == BG_PAGE_DATA) {
        details = bg_thrift_put_struct(header, BG_PQ_PAGE_DATA_PAGE_HEADER);
        bg_thrift_put_i32(&details, BG_PQ_DATA_NUM_VALUES, (int64_t)page->level_count);
        bg_thrift_put_i32(&details, BG_PQ_DATA_ENCODING, page->encoding);
        bg_thrift_put_i32(&details, BG_PQ_DATA_DEFINITION_LEVEL_ENCODING, BG_ENCODING_RLE);
        bg_thrift_put_i32(&details, BG_PQ_DATA_REPETITION_LEVEL_ENCODING, BG_ENCODING_RLE);
    } else {
        details = bg_thrift_put_struct(header, BG_PQ_PAGE_DATA_PAGE_HEADER_V2);
        bg_thrift_put_i32(&details, BG_PQ_DATA_V2_NUM_VALUES, (int64_t)page->level_count);
        bg_thrift_put_i32(&details, BG_PQ_DATA_V2_NUM_NULLS,
                          (int64_t)(page->level_count - page->value_count));
        bg_thrift_put_i32(&details, BG_PQ_DATA_V2_NUM_ROWS, (int64_t)page->row_count);
        bg_thrift_put_i32(&details, BG_PQ_DATA_V2_ENCODING, page->encoding);
        bg_thrift_put_i32(&details, BG_PQ_DATA_V2_DEFINITION_LEVELS_BYTE_LENGTH,
                          (int64_t)(page->levels.size - page->repetitions_size));
        bg_thrift_put_i32(&details, BG_PQ_DATA_V2_REPETITION_LEVELS_BYTE_LENGTH,
                          (int64_t)page->repetitions_size);
    }
    bg_thrift_end(&details);
}

/* Values that are plain although they might have had a dictionary seldom repeat. */
static int32_t choose_level(const bg_written_page *page) {
    const bg_parquet_leaf *leaf = page->leaf;
    const bool has_distinct_longs = leaf->physical_type == BG_PARQUET_INT64 && leaf->has_dictionary &&
                                    page->encoding == BG_ENCODING_PLAIN;
    const bool is_default = leaf->options->codec == BG_CODEC_ZSTD && leaf->options->level == BG_DEFAULT_LEVEL;
    return is_default && has_distinct_longs ? BG_ZSTD_LEVEL_FOR_LONGS : leaf->options->level;
}

/* Byte arrays count as records if they may all be as long as the first. */
static size_t guess_record_size(const bg_written_page *page) {
    if (page->encoding != BG_ENCODING_PLAIN || page->value_count == 0) {
        return 0;
    }
    if (page->leaf->physical_type != BG_PARQUET_BYTE_ARRAY) {
        return page->leaf->width;
    }
    const size_t size = sizeof(uint32_t) + bg_load_u32(bg_pile_data(&page->values));
    return page->values.size == size * page->value_count ? size : 0;
}

/* A version 1 page compresses its levels with its values, and a version 2 page leaves them as they are. */
static bergy_status compress_body(bg_written_page *page, bg_buffer *body, bergy_error *error) {
    const bg_pile *content = &page->values;
    if (page->type == BG_PAGE_DATA_V2) {
        bg_buffer_append(body, bg_pile_data(&page->levels), page->levels.size);
    } else if (page->levels.size) {
        BG_TRY_ALLOC(bg_pile_append(&page->levels, bg_pile_data(&page->values), page->values.size), error);
        content = &page->levels;
    }

    const bg_codec_piece piece = {bg_pile_bytes(content), guess_record_size(page),
                                  content->size - page->values.size};
    bg_codec_habit *habit = &page->leaf->habits[page->encoding != BG_ENCODING_PLAIN];
    BG_TRY(bg_compress_by_habit(page->leaf->options->codec, choose_level(page), piece, habit, body, error));
    return bg_buffer_check(body, error);
}

/* A page with nulls, or with numbers that lie far apart, stays plain. */
static bool suits_deltas(const bg_written_page *page) {
    if (!page->leaf->is_nearly_sequential || page->type == BG_PAGE_DICTIONARY ||
        page->encoding != BG_ENCODING_PLAIN || page->value_count != page->level_count) {
        return false;
    }
    const int64_t *numbers = bg_pile_data(&page->values);
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    for (size_t i = 0; i < page->value_count; i++) {
        lowest = BG_MIN(lowest, numbers[i]);
        highest = BG_MAX(highest, numbers[i]);
    }
    return (uint64_t)highest - (uint64_t)lowest <= INT32_MAX;
}

static bool replace_with_deltas(bg_written_page *page) {
    bg_pile plain = page->values;
    page->values = (bg_pile){0};
    page->encoding = BG_ENCODING_DELTA_BINARY_PACKED;
    const bool is_encoded = bg_encode_deltas(bg_pile_data(&plain), page->value_count, &page->values);
    bg_pile_release(&plain);
    return is_encoded;
}

static bergy_status store_with(bg_written_page *page, bg_buffer *bytes, bergy_error *error) {
    const size_t size = page->levels.size + page->values.size;
    if (size <= INT32_MAX) {
        BG_TRY(compress_body(page, bytes, error));
    }
    const size_t body_size = bytes->size;
    if (BG_MAX(size, body_size) > INT32_MAX) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "a row of column '%s' is over Parquet's limit of 2 GiB",
                       page->leaf->path);
    }

    bg_thrift_writer header = {bytes};
    const uint32_t checksum = bg_crc32(0, bytes->data, body_size);
    bg_thrift_put_i32(&header, BG_PQ_PAGE_TYPE, page->type);
    bg_thrift_put_i32(&header, BG_PQ_PAGE_UNCOMPRESSED_PAGE_SIZE, (int64_t)size);
    bg_thrift_put_i32(&header, BG_PQ_PAGE_COMPRESSED_PAGE_SIZE, (int64_t)body_size);
    bg_thrift_put_i32(&header, BG_PQ_PAGE_CRC, (int32_t)checksum);
    put_details(&header, page);
    bg_thrift_end(&header);
    BG_TRY(bg_buffer_check(bytes, error));

    bg_pile_release(&page->levels);
    bg_pile_release(&page->values);
    const size_t header_size = bytes->size - body_size;
    BG_TRY_ALLOC(bg_pile_reserve(&page->stored, bytes->size) &&
                     bg_pile_append(&page->stored, bytes->data + body_size, header_size) &&
                     bg_pile_append(&page->stored, bytes->data, body_size),
                 error);

    atomic_fetch_add(&page->totals->uncompressed, header_size + size);
    atomic_fetch_add(&page->totals->stored, page->stored.size);
    return BERGY_OK;
}

static bergy_status store(bg_task *task, bergy_error *error) {
    bg_buffer bytes = {0};
    const bergy_status status = store_with((bg_written_page *)task, &bytes, error);
    bg_buffer_release(&bytes);
    return status;
}

bergy_status bg_page_store(bg_written_page *page, bg_group *group, bergy_error *error) {
    BG_TRY_ALLOC(!suits_deltas(page) || replace_with_deltas(page), error);
    page->task = (bg_task){store, BG_ORDER_OF_COMPRESSION};
    if (!group || page->levels.size + page->values.size < MIN_TASK_SIZE) {
        return store(&page->task, error);
    }
    bg_group_submit(group, &page->task);
    return BERGY_OK;
}

bergy_status bg_page_adopt(bg_written_page *page, bg_bytes stored, size_t uncompressed_size,
                           bergy_error *error) {
    BG_TRY_ALLOC(bg_pile_append(&page->stored, stored.data, stored.size), error);
    atomic_fetch_add(&page->totals->uncompressed, uncompressed_size);
    atomic_fetch_add(&page->totals->stored, stored.size);
    return BERGY_OK;
}

void bg_pages_free(bg_written_page *first) {
    while (first) {
        bg_written_page *page = first;
        first = page->next;
        bg_pile_release(&page->levels);
        bg_pile_release(&page->values);
        bg_pile_release(&page->stored);
        bg_free(page);
    }
}
