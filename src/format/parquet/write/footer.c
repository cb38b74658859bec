#include "format/parquet/write/footer.h"

#include "base/text.h"
#include "spec/geoarrow.h"

/* In the form that Java parses, since it distrusts the statistics of writers that it cannot. */
#define CREATED_BY "bergy version " BG_VERSION " (build release)"

/* The sizes of a chunk's structs. */
typedef struct chunk_record {
    size_t metadata_size;
    size_t column_index_size;
    size_t offset_index_size;
} chunk_record;

typedef struct group_record {
    size_t row_count;
    size_t offset;
    size_t uncompressed_size;
    size_t stored_size;
} group_record;

static void put_path(bg_thrift_writer *writer, const bg_parquet_leaf *leaf) {
    bg_thrift_put_list(writer, BG_PQ_COLUMN_PATH_IN_SCHEMA, BG_THRIFT_BINARY,
                       leaf->step_count + leaf->max_repetition);
    for (size_t i = 0; i < leaf->step_count; i++) {
        if (leaf->steps[i].group_name) {
            bg_thrift_append_bytes(writer->to, bg_bytes_of_text(leaf->steps[i].group_name));
        }
        bg_thrift_append_bytes(writer->to, bg_bytes_of_text(leaf->steps[i].name));
    }
}

#define PAGE_TYPE_COUNT (BG_PAGE_DATA_V2 + 1)
#define ENCODING_COUNT (BG_ENCODING_RLE_DICTIONARY + 1)

typedef struct page_counts {
    int64_t of[PAGE_TYPE_COUNT][ENCODING_COUNT];
    size_t kind_count; /* of those that are not 0 */
    size_t data_page_count;
    unsigned encodings; /* a bit for each */
} page_counts;

static void count_page(page_counts *counts, const bg_written_page *page) {
    counts->kind_count += counts->of[page->type][page->encoding]++ == 0;
    counts->data_page_count += page->type != BG_PAGE_DICTIONARY;
    counts->encodings |= 1U << page->encoding;
}

static page_counts count_pages(const bg_chunk_writer *chunk) {
    page_counts counts = {.encodings = 1U << BG_ENCODING_RLE};
    if (chunk->dictionary_page) {
        count_page(&counts, chunk->dictionary_page);
    }
    for (const bg_written_page *page = chunk->first_page; page; page = page->next) {
        count_page(&counts, page);
    }
    return counts;
}

static void put_encodings(bg_thrift_writer *writer, const bg_chunk_writer *chunk) {
    const unsigned encodings = count_pages(chunk).encodings;
    bg_thrift_put_list(writer, BG_PQ_COLUMN_ENCODINGS, BG_THRIFT_I32, (size_t)__builtin_popcount(encodings));
    for (int encoding = 0; encoding < ENCODING_COUNT; encoding++) {
        if (encodings >> encoding & 1) {
            bg_thrift_append_integer(writer->to, encoding);
        }
    }
}

static void append_page_count(bg_buffer *to, bg_page_type type, bg_encoding encoding, int64_t count) {
    if (count) {
        bg_thrift_writer item = {to};
        bg_thrift_put_i32(&item, BG_PQ_ENCODING_STATS_PAGE_TYPE, type);
        bg_thrift_put_i32(&item, BG_PQ_ENCODING_STATS_ENCODING, encoding);
        bg_thrift_put_i32(&item, BG_PQ_ENCODING_STATS_COUNT, count);
        bg_thrift_end(&item);
    }
}

/* These tell a reader whether the dictionary has all the values. */
static void put_page_counts(bg_thrift_writer *writer, const bg_chunk_writer *chunk) {
    const page_counts counts = count_pages(chunk);
    static const bg_page_type TYPES[] = {BG_PAGE_DICTIONARY, BG_PAGE_DATA, BG_PAGE_DATA_V2};
    bg_thrift_put_list(writer, BG_PQ_COLUMN_ENCODING_STATS, BG_THRIFT_STRUCT, counts.kind_count);
    for (size_t i = 0; i < BG_COUNT_OF(TYPES); i++) {
        for (int encoding = 0; encoding < ENCODING_COUNT; encoding++) {
            append_page_count(writer->to, TYPES[i], (bg_encoding)encoding, counts.of[TYPES[i]][encoding]);
        }
    }
}

static size_t first_data_offset(const bg_chunk_writer *chunk, size_t offset) {
    return offset + (chunk->dictionary_page ? chunk->dictionary_page->stored.size : 0);
}

static void append_metadata(bg_buffer *to, const bg_chunk_writer *chunk, size_t offset, size_t bloom_offset) {
    const bg_parquet_leaf *leaf = chunk->leaf;
    bg_parquet_codec codec = BG_PARQUET_UNCOMPRESSED;
    bg_codec_to_parquet(leaf->options->codec, &codec);

    bg_thrift_writer writer = {to};
    bg_thrift_put_i32(&writer, BG_PQ_COLUMN_TYPE, leaf->physical_type);
    put_encodings(&writer, chunk);
    put_path(&writer, leaf);
    bg_thrift_put_i32(&writer, BG_PQ_COLUMN_CODEC, codec);
    bg_thrift_put_i64(&writer, BG_PQ_COLUMN_NUM_VALUES, chunk->statistics.value_count);
    bg_thrift_put_i64(&writer, BG_PQ_COLUMN_TOTAL_UNCOMPRESSED_SIZE,
                      (int64_t)atomic_load(&chunk->sizes.uncompressed));
    bg_thrift_put_i64(&writer, BG_PQ_COLUMN_TOTAL_COMPRESSED_SIZE,
                      (int64_t)atomic_load(&chunk->sizes.stored));
    bg_thrift_put_i64(&writer, BG_PQ_COLUMN_DATA_PAGE_OFFSET, (int64_t)first_data_offset(chunk, offset));
    if (chunk->dictionary_page) {
        bg_thrift_put_i64(&writer, BG_PQ_COLUMN_DICTIONARY_PAGE_OFFSET, (int64_t)offset);
    }
    if (leaf->has_statistics) {
        bg_put_statistics(&writer, BG_PQ_COLUMN_STATISTICS, leaf, &chunk->statistics);
    }
    put_page_counts(&writer, chunk);
    if (chunk->bloom_filter.size) {
        bg_thrift_put_i64(&writer, BG_PQ_COLUMN_BLOOM_FILTER_OFFSET, (int64_t)bloom_offset);
        bg_thrift_put_i32(&writer, BG_PQ_COLUMN_BLOOM_FILTER_LENGTH, (int64_t)chunk->bloom_filter.size);
    }
    if (leaf->has_statistics) {
        bg_put_extent(&writer, BG_PQ_COLUMN_GEOSPATIAL_STATISTICS, &chunk->statistics.extent);
    }
    bg_thrift_end(&writer);
}

static void append_offset_index(bg_buffer *to, const bg_chunk_writer *chunk, size_t offset) {
    bg_thrift_writer writer = {to};
    bg_thrift_put_list(&writer, BG_PQ_OFFSET_INDEX_PAGE_LOCATIONS, BG_THRIFT_STRUCT,
                       count_pages(chunk).data_page_count);

    size_t row = 0;
    offset = first_data_offset(chunk, offset);
    for (const bg_written_page *page = chunk->first_page; page; page = page->next) {
        bg_thrift_writer location = {to};
        bg_thrift_put_i64(&location, BG_PQ_LOCATION_OFFSET, (int64_t)offset);
        bg_thrift_put_i32(&location, BG_PQ_LOCATION_COMPRESSED_PAGE_SIZE, (int64_t)page->stored.size);
        bg_thrift_put_i64(&location, BG_PQ_LOCATION_FIRST_ROW_INDEX, (int64_t)row);
        bg_thrift_end(&location);
        offset += page->stored.size;
        row += page->row_count;
    }
    bg_thrift_end(&writer);
}

static chunk_record sizes_so_far(const bg_footer_builder *footer) {
    return (chunk_record){footer->column_metadata.size, footer->column_indexes.size,
                          footer->offset_indexes.size};
}

bergy_status bg_footer_add_row_group(bg_footer_builder *footer, const bg_chunk_writer *chunks,
                                     size_t chunk_count, size_t row_count, size_t offset,
                                     bergy_error *error) {
    group_record group = {row_count, offset};
    for (size_t i = 0; i < chunk_count; i++) {
        group.uncompressed_size += atomic_load(&chunks[i].sizes.uncompressed);
        group.stored_size += atomic_load(&chunks[i].sizes.stored);
    }
    bg_buffer_append(&footer->group_records, &group, sizeof group);

    size_t bloom_offset = offset + group.stored_size;
    for (const bg_chunk_writer *chunk = chunks; chunk < chunks + chunk_count; chunk++) {
        const chunk_record before = sizes_so_far(footer);
        append_metadata(&footer->column_metadata, chunk, offset, bloom_offset);
        if (!chunk->has_no_page_index) {
            bg_column_index_append(&chunk->index, chunk->leaf, &footer->column_indexes);
            append_offset_index(&footer->offset_indexes, chunk, offset);
        }

        chunk_record record = sizes_so_far(footer);
        record.metadata_size -= before.metadata_size;
        record.column_index_size -= before.column_index_size;
        record.offset_index_size -= before.offset_index_size;
        bg_buffer_append(&footer->chunk_records, &record, sizeof record);
        offset += atomic_load(&chunk->sizes.stored);
        bloom_offset += chunk->bloom_filter.size;
    }

    const bool has_failed = footer->column_metadata.failed || footer->column_indexes.failed ||
                            footer->offset_indexes.failed || footer->chunk_records.failed ||
                            footer->group_records.failed;
    return has_failed ? BG_FAIL_MEMORY(error) : BERGY_OK;
}

/* Walks the chunks in order. */
typedef struct chunk_cursor {
    const chunk_record *record;
    const uint8_t *metadata;
    size_t column_index_offset;
    size_t offset_index_offset;
} chunk_cursor;

static void append_chunk(bg_buffer *to, chunk_cursor *cursor) {
    const chunk_record *record = cursor->record++;
    bg_thrift_writer writer = {to};
    bg_thrift_put_i64(&writer, BG_PQ_CHUNK_FILE_OFFSET, 0);
    bg_thrift_put_header(&writer, BG_PQ_CHUNK_META_DATA, BG_THRIFT_STRUCT);
    bg_buffer_append(to, cursor->metadata, record->metadata_size);
    if (record->offset_index_size) {
        bg_thrift_put_i64(&writer, BG_PQ_CHUNK_OFFSET_INDEX_OFFSET, (int64_t)cursor->offset_index_offset);
        bg_thrift_put_i32(&writer, BG_PQ_CHUNK_OFFSET_INDEX_LENGTH, (int64_t)record->offset_index_size);
    }
    if (record->column_index_size) {
        bg_thrift_put_i64(&writer, BG_PQ_CHUNK_COLUMN_INDEX_OFFSET, (int64_t)cursor->column_index_offset);
        bg_thrift_put_i32(&writer, BG_PQ_CHUNK_COLUMN_INDEX_LENGTH, (int64_t)record->column_index_size);
    }
    bg_thrift_end(&writer);

    cursor->metadata += record->metadata_size;
    cursor->column_index_offset += record->column_index_size;
    cursor->offset_index_offset += record->offset_index_size;
}

static void append_row_group(bg_buffer *to, const group_record *group, size_t chunk_count,
                             chunk_cursor *cursor) {
    bg_thrift_writer writer = {to};
    bg_thrift_put_list(&writer, BG_PQ_GROUP_COLUMNS, BG_THRIFT_STRUCT, chunk_count);
    for (size_t i = 0; i < chunk_count; i++) {
        append_chunk(to, cursor);
    }
    bg_thrift_put_i64(&writer, BG_PQ_GROUP_TOTAL_BYTE_SIZE, (int64_t)group->uncompressed_size);
    bg_thrift_put_i64(&writer, BG_PQ_GROUP_NUM_ROWS, (int64_t)group->row_count);
    bg_thrift_put_i64(&writer, BG_PQ_GROUP_FILE_OFFSET, (int64_t)group->offset);
    bg_thrift_put_i64(&writer, BG_PQ_GROUP_TOTAL_COMPRESSED_SIZE, (int64_t)group->stored_size);
    bg_thrift_end(&writer);
}

/* The key under which the leaf's CRS is defined, unless it has none or an earlier leaf has the same. */
static const char *new_crs_key(const bg_parquet_layout *layout, size_t leaf) {
    const bg_type *type = layout->leaves[leaf].field->type;
    for (size_t i = 0; type->crs_definition && i < leaf; i++) {
        const bg_type *earlier = layout->leaves[i].field->type;
        if (earlier->crs_definition && strcmp(earlier->crs, type->crs) == 0) {
            return NULL;
        }
    }
    return type->crs_definition ? bg_text_after(type->crs, BG_CRS_BY_KEY) : NULL;
}

/* Iceberg looks for them in the table's properties, and other readers of Parquet here. */
static void put_crs_definitions(bg_thrift_writer *writer, const bg_parquet_layout *layout) {
    size_t count = 0;
    for (size_t i = 0; i < layout->leaf_count; i++) {
        count += new_crs_key(layout, i) != NULL;
    }
    if (count) {
        bg_thrift_put_list(writer, BG_PQ_FILE_KEY_VALUE_METADATA, BG_THRIFT_STRUCT, count);
    }

    for (size_t i = 0; i < layout->leaf_count; i++) {
        const char *key = new_crs_key(layout, i);
        if (key) {
            bg_thrift_writer pair = {writer->to};
            bg_thrift_put_bytes(&pair, BG_PQ_PAIR_KEY, bg_bytes_of_text(key));
            bg_thrift_put_bytes(&pair, BG_PQ_PAIR_VALUE,
                                bg_bytes_of_text(layout->leaves[i].field->type->crs_definition));
            bg_thrift_end(&pair);
        }
    }
}

static void append_file_metadata(const bg_footer_builder *footer, const bg_parquet_layout *layout,
                                 size_t offset, bg_buffer *to) {
    const group_record *groups = (const group_record *)footer->group_records.data;
    const size_t group_count = footer->group_records.size / sizeof *groups;
    size_t row_count = 0;
    for (size_t i = 0; i < group_count; i++) {
        row_count += groups[i].row_count;
    }

    bg_thrift_writer writer = {to};
    bg_thrift_put_i32(&writer, BG_PQ_FILE_VERSION, 1);
    bg_thrift_put_list(&writer, BG_PQ_FILE_SCHEMA, BG_THRIFT_STRUCT, layout->element_count);
    bg_buffer_append(to, layout->elements.data, layout->elements.size);
    bg_thrift_put_i64(&writer, BG_PQ_FILE_NUM_ROWS, (int64_t)row_count);

    chunk_cursor cursor = {(const chunk_record *)footer->chunk_records.data, footer->column_metadata.data,
                           offset, offset + footer->column_indexes.size};
    bg_thrift_put_list(&writer, BG_PQ_FILE_ROW_GROUPS, BG_THRIFT_STRUCT, group_count);
    for (size_t i = 0; i < group_count; i++) {
        append_row_group(to, &groups[i], layout->leaf_count, &cursor);
    }

    put_crs_definitions(&writer, layout);
    bg_thrift_put_bytes(&writer, BG_PQ_FILE_CREATED_BY, bg_bytes_of_text(CREATED_BY));
    bg_thrift_put_list(&writer, BG_PQ_FILE_COLUMN_ORDERS, BG_THRIFT_STRUCT, layout->leaf_count);
    for (size_t i = 0; i < layout->leaf_count; i++) {
        bg_thrift_append_choice(to, BG_ORDER_TYPE_DEFINED);
    }
    bg_thrift_end(&writer);
}

bergy_status bg_footer_append(const bg_footer_builder *footer, const bg_parquet_layout *layout, size_t offset,
                              bg_buffer *to, bergy_error *error) {
    bg_buffer_append(to, footer->column_indexes.data, footer->column_indexes.size);
    bg_buffer_append(to, footer->offset_indexes.data, footer->offset_indexes.size);

    const size_t start = to->size;
    append_file_metadata(footer, layout, offset, to);
    if (to->size - start > INT32_MAX) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the Parquet footer is over 2 GiB: use larger row groups");
    }

    const uint32_t size = (uint32_t)(to->size - start);
    bg_buffer_append(to, &size, sizeof size);
    bg_buffer_append_text(to, BG_PARQUET_MAGIC);
    return bg_buffer_check(to, error);
}

void bg_footer_builder_release(bg_footer_builder *footer) {
    bg_buffer_release(&footer->column_metadata);
    bg_buffer_release(&footer->column_indexes);
    bg_buffer_release(&footer->offset_indexes);
    bg_buffer_release(&footer->chunk_records);
    bg_buffer_release(&footer->group_records);
}
