#include "format/parquet/read/page.h"

#include "base/crc32.h"
#include "format/parquet/read/rle.h"
#include "format/parquet/read/thrift.h"

/* Where a field of the header for a page's own type goes, or NULL. A dictionary's starts as version 1's. */
static int32_t *place_of(bg_page_header *header, int32_t kind, int32_t id) {
    int32_t *const first[] = {
        [BG_PQ_DATA_NUM_VALUES] = &header->value_count,
        [BG_PQ_DATA_ENCODING] = &header->encoding,
        [BG_PQ_DATA_DEFINITION_LEVEL_ENCODING] = &header->definition_encoding,
        [BG_PQ_DATA_REPETITION_LEVEL_ENCODING] = &header->repetition_encoding,
    };
    int32_t *const second[] = {
        [BG_PQ_DATA_V2_NUM_VALUES] = &header->value_count,
        [BG_PQ_DATA_V2_ENCODING] = &header->encoding,
        [BG_PQ_DATA_V2_DEFINITION_LEVELS_BYTE_LENGTH] = &header->definition_size,
        [BG_PQ_DATA_V2_REPETITION_LEVELS_BYTE_LENGTH] = &header->repetition_size,
    };
    if (kind == BG_PQ_PAGE_DATA_PAGE_HEADER_V2) {
        return (size_t)id < BG_COUNT_OF(second) ? second[id] : NULL;
    }
    return (size_t)id < BG_COUNT_OF(first) ? first[id] : NULL;
}

static void parse_details(bg_thrift_reader *reader, const uint8_t *start, int32_t kind,
                          bg_page_header *header) {
    const int32_t statistics_id =
        kind == BG_PQ_PAGE_DATA_PAGE_HEADER_V2 ? BG_PQ_DATA_V2_STATISTICS : BG_PQ_DATA_STATISTICS;
    for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
        int32_t *place = place_of(header, kind, field.id);
        if (place) {
            bg_thrift_read_i32(reader, &field, place);
        } else if (kind == BG_PQ_PAGE_DATA_PAGE_HEADER_V2 && field.id == BG_PQ_DATA_V2_IS_COMPRESSED) {
            bg_thrift_read_bool(&field, &header->is_compressed);
        } else if (field.id == statistics_id && field.type == BG_THRIFT_STRUCT) {
            header->statistics_offset = (size_t)(reader->at - start);
        }
    }
}

size_t bg_page_header_parse(bg_bytes bytes, bg_page_header *header) {
    *header = (bg_page_header){.type = -1, .stored_size = -1, .size = -1, .is_compressed = true};
    bg_thrift_reader reader = bg_thrift_reader_of(bytes);

    for (bg_thrift_field field = {0}; bg_thrift_next(&reader, &field);) {
        const bool is_details =
            field.id >= BG_PQ_PAGE_DATA_PAGE_HEADER && field.id <= BG_PQ_PAGE_DATA_PAGE_HEADER_V2;
        if (field.id == BG_PQ_PAGE_TYPE) {
            bg_thrift_read_i32(&reader, &field, &header->type);
        } else if (field.id == BG_PQ_PAGE_UNCOMPRESSED_PAGE_SIZE) {
            bg_thrift_read_i32(&reader, &field, &header->size);
        } else if (field.id == BG_PQ_PAGE_COMPRESSED_PAGE_SIZE) {
            bg_thrift_read_i32(&reader, &field, &header->stored_size);
        } else if (field.id == BG_PQ_PAGE_CRC) {
            header->has_checksum = bg_thrift_read_i32(&reader, &field, &header->checksum);
        } else if (is_details && bg_thrift_enter(&field)) {
            parse_details(&reader, bytes.data, field.id, header);
        }
    }

    const bool is_sound = !reader.failed && header->type >= 0 && header->size >= 0 &&
                          header->stored_size >= 0 && header->value_count >= 0 &&
                          header->definition_size >= 0 && header->repetition_size >= 0;
    return is_sound ? (size_t)(reader.at - bytes.data) : 0;
}

/* Moves the first bytes of `rest` to `front`. */
static bergy_status split(bg_held_bytes *rest, size_t size, bg_held_bytes *front, bergy_error *error) {
    if (size > rest->bytes.size) {
        return BG_FAIL(error, BERGY_CORRUPT, "a page is shorter than its levels");
    }
    *front = (bg_held_bytes){bg_bytes_of(rest->bytes.data, size), bg_block_retain(rest->block)};
    rest->bytes = bg_bytes_of(rest->bytes.data + size, rest->bytes.size - size);
    return BERGY_OK;
}

static bergy_status split_levels(bg_page *page, uint32_t largest, int32_t encoding, bg_held_bytes *levels,
                                 bergy_error *error) {
    if (largest == 0) {
        return BERGY_OK;
    }
    if (encoding == BG_ENCODING_BIT_PACKED) {
        const size_t count = (size_t)page->header.value_count;
        BG_TRY(split(&page->values, bg_bitmap_size(count * bg_level_width(largest)), levels, error));
        return bg_transcode_levels(bg_level_width(largest), count, levels, error);
    }
    if (encoding != BG_ENCODING_RLE) {
        return BG_FAIL(error, BERGY_CORRUPT, "a page's levels have encoding %d", encoding);
    }

    BG_TRY(split(&page->values, sizeof(uint32_t), levels, error));
    const size_t size = bg_load_u32(levels->bytes.data);
    bg_held_release(levels);
    return split(&page->values, size, levels, error);
}

static bergy_status decompress(bg_codec codec, size_t size, bg_held_bytes *held, bergy_error *error) {
    if (codec == BG_CODEC_NONE) {
        return BERGY_OK;
    }
    /* Some writers compress nothing to nothing, which no codec takes. */
    if (size == 0) {
        held->bytes.size = 0;
        return BERGY_OK;
    }

    BG_TRY(bg_codec_check_size(codec, held->bytes, size, error));
    bg_held_bytes stored = *held;
    *held = (bg_held_bytes){0};
    bergy_status status = bg_held_create(held, size, error);
    if (status == BERGY_OK) {
        status = bg_decompress(codec, stored.bytes, held->block->data, size, error);
    }
    bg_held_release(&stored);
    return status;
}

static bergy_status load_second_version(bg_page *page, bg_codec codec, bergy_error *error) {
    const bg_page_header *header = &page->header;
    BG_TRY(split(&page->values, (size_t)header->repetition_size, &page->repetition, error));
    BG_TRY(split(&page->values, (size_t)header->definition_size, &page->definition, error));

    const int64_t size = (int64_t)header->size - header->repetition_size - header->definition_size;
    if (size < 0) {
        return BG_FAIL(error, BERGY_CORRUPT, "a page is shorter than its levels");
    }
    return decompress(header->is_compressed ? codec : BG_CODEC_NONE, (size_t)size, &page->values, error);
}

bergy_status bg_page_load(bg_page *page, const bg_stored_field *leaf, bg_codec codec, bg_held_bytes body,
                          bergy_error *error) {
    const bg_page_header *header = &page->header;
    if (header->has_checksum && bg_crc32(0, body.bytes.data, body.bytes.size) != (uint32_t)header->checksum) {
        return BG_FAIL(error, BERGY_CORRUPT, "the page at offset %lld does not match its checksum",
                       (long long)page->offset);
    }

    page->is_loaded = true;
    page->values = bg_held_share(body);
    if (header->type == BG_PAGE_DATA_V2) {
        return load_second_version(page, codec, error);
    }
    BG_TRY(decompress(codec, (size_t)header->size, &page->values, error));
    if (header->type == BG_PAGE_DICTIONARY) {
        return BERGY_OK;
    }
    BG_TRY(split_levels(page, leaf->repetition, header->repetition_encoding, &page->repetition, error));
    return split_levels(page, leaf->valid_level, header->definition_encoding, &page->definition, error);
}

bg_page bg_page_share(const bg_page *page) {
    bg_block_retain(page->repetition.block);
    bg_block_retain(page->definition.block);
    bg_block_retain(page->values.block);
    return *page;
}

void bg_page_release(bg_page *page) {
    bg_held_release(&page->repetition);
    bg_held_release(&page->definition);
    bg_held_release(&page->values);
    *page = (bg_page){0};
}
