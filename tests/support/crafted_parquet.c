#include "support/crafted_parquet.h"

#include "format/parquet/write/thrift.h"
#include "storage/storage.h"
#include "support/test.h"

static void put_page(bg_buffer *to, const crafted_page *page) {
    bg_thrift_writer header = {to};
    bg_thrift_put_i32(&header, BG_PQ_PAGE_TYPE, page->is_dictionary ? BG_PAGE_DICTIONARY : BG_PAGE_DATA);
    bg_thrift_put_i32(&header, BG_PQ_PAGE_UNCOMPRESSED_PAGE_SIZE,
                      page->size ? page->size : (int)page->body.size);
    bg_thrift_put_i32(&header, BG_PQ_PAGE_COMPRESSED_PAGE_SIZE, (int)page->body.size);

    bg_thrift_writer details = bg_thrift_put_struct(
        &header, page->is_dictionary ? BG_PQ_PAGE_DICTIONARY_PAGE_HEADER : BG_PQ_PAGE_DATA_PAGE_HEADER);
    bg_thrift_put_i32(&details, BG_PQ_DATA_NUM_VALUES, page->count);
    bg_thrift_put_i32(&details, BG_PQ_DATA_ENCODING, page->encoding);
    if (!page->is_dictionary) {
        bg_thrift_put_i32(&details, BG_PQ_DATA_DEFINITION_LEVEL_ENCODING, BG_ENCODING_RLE);
        bg_thrift_put_i32(&details, BG_PQ_DATA_REPETITION_LEVEL_ENCODING, BG_ENCODING_RLE);
    }
    bg_thrift_end(&details);
    bg_thrift_end(&header);
    bg_buffer_append(to, page->body.data, page->body.size);
}

static void put_element(bg_buffer *to, const crafted_file *file, const crafted_element *element,
                        bool is_leaf) {
    bg_thrift_writer out = {to};
    if (is_leaf) {
        bg_thrift_put_i32(&out, BG_PQ_ELEMENT_TYPE, file->type);
        bg_thrift_put_i32(&out, BG_PQ_ELEMENT_TYPE_LENGTH, file->type_length);
    }
    bg_thrift_put_i32(&out, BG_PQ_ELEMENT_REPETITION_TYPE, element->repetition);
    bg_thrift_put_bytes(&out, BG_PQ_ELEMENT_NAME, bg_bytes_of_text(element->name));
    if (!is_leaf) {
        bg_thrift_put_i32(&out, BG_PQ_ELEMENT_NUM_CHILDREN, 1);
    }
    if (element->annotation) {
        bg_thrift_put_i32(&out, BG_PQ_ELEMENT_CONVERTED_TYPE, element->annotation - 1);
        bg_thrift_put_i32(&out, BG_PQ_ELEMENT_SCALE, 2);
        bg_thrift_put_i32(&out, BG_PQ_ELEMENT_PRECISION, 9);
    }
    if (element->id) {
        bg_thrift_put_i32(&out, BG_PQ_ELEMENT_FIELD_ID, element->id);
    }
    bg_thrift_end(&out);
}

static void put_schema(bg_thrift_writer *footer, const crafted_file *file) {
    size_t count = 0;
    while (count < CRAFTED_MOST && file->elements[count].name) {
        count++;
    }
    bg_thrift_put_list(footer, BG_PQ_FILE_SCHEMA, BG_THRIFT_STRUCT, count + 1);
    put_element(footer->to, file, &(crafted_element){"root"}, false);
    for (size_t i = 0; i < count; i++) {
        put_element(footer->to, file, &file->elements[i], i + 1 == count);
    }
}

static void put_statistics(bg_thrift_writer *column, const crafted_file *file) {
    bg_thrift_writer out = bg_thrift_put_struct(column, BG_PQ_COLUMN_STATISTICS);
    if (file->min.data && file->has_old_bounds) {
        bg_thrift_put_bytes(&out, BG_PQ_STATISTICS_MAX, file->max);
        bg_thrift_put_bytes(&out, BG_PQ_STATISTICS_MIN, file->min);
    }
    if (file->has_null_count) {
        bg_thrift_put_i64(&out, BG_PQ_STATISTICS_NULL_COUNT, file->null_count);
    }
    if (file->min.data && !file->has_old_bounds) {
        bg_thrift_put_bytes(&out, BG_PQ_STATISTICS_MAX_VALUE, file->max);
        bg_thrift_put_bytes(&out, BG_PQ_STATISTICS_MIN_VALUE, file->min);
    }
    bg_thrift_end(&out);
}

static void put_column(bg_thrift_writer *chunk, const crafted_file *file, size_t page_count, int64_t size) {
    bg_thrift_writer out = bg_thrift_put_struct(chunk, BG_PQ_CHUNK_META_DATA);
    int64_t value_count = 0;
    bg_thrift_put_list(&out, BG_PQ_COLUMN_ENCODINGS, BG_THRIFT_I32, page_count);
    for (size_t i = 0; i < page_count; i++) {
        bg_thrift_append_integer(out.to, file->pages[i].encoding);
        value_count += file->pages[i].is_dictionary ? 0 : file->pages[i].count;
    }

    bg_thrift_put_i32(&out, BG_PQ_COLUMN_CODEC, file->codec);
    bg_thrift_put_i64(&out, BG_PQ_COLUMN_NUM_VALUES, value_count);
    bg_thrift_put_i64(&out, BG_PQ_COLUMN_TOTAL_COMPRESSED_SIZE, size);
    bg_thrift_put_i64(&out, BG_PQ_COLUMN_DATA_PAGE_OFFSET, BG_PARQUET_MAGIC_SIZE);
    if (file->has_zero_dictionary_offset) {
        bg_thrift_put_i64(&out, BG_PQ_COLUMN_DICTIONARY_PAGE_OFFSET, 0);
    }
    put_statistics(&out, file);
    bg_thrift_end(&out);
}

static void put_footer(bg_buffer *to, const crafted_file *file, size_t page_count) {
    const int64_t size = (int64_t)to->size - BG_PARQUET_MAGIC_SIZE;
    bg_thrift_writer footer = {to};
    put_schema(&footer, file);

    bg_thrift_put_list(&footer, BG_PQ_FILE_ROW_GROUPS, BG_THRIFT_STRUCT, 1);
    bg_thrift_writer group = {to};
    bg_thrift_put_list(&group, BG_PQ_GROUP_COLUMNS, BG_THRIFT_STRUCT, 1);
    bg_thrift_writer chunk = {to};
    put_column(&chunk, file, page_count, size);
    if (file->is_encrypted) {
        bg_thrift_put_choice(&chunk, BG_PQ_CHUNK_CRYPTO_METADATA, 1);
    }
    bg_thrift_end(&chunk);
    bg_thrift_put_i64(&group, BG_PQ_GROUP_NUM_ROWS, file->row_count);
    bg_thrift_end(&group);

    bg_thrift_put_list(&footer, BG_PQ_FILE_COLUMN_ORDERS, BG_THRIFT_STRUCT, 1);
    bg_thrift_append_choice(to, BG_ORDER_TYPE_DEFINED);
    bg_thrift_end(&footer);
}

const char *test_craft_parquet(const crafted_file *file) {
    bg_buffer bytes = {0};
    bg_buffer_append_text(&bytes, BG_PARQUET_MAGIC);
    size_t page_count = 0;
    for (; page_count < CRAFTED_MOST && file->pages[page_count].body.data; page_count++) {
        put_page(&bytes, &file->pages[page_count]);
    }

    const size_t footer_offset = bytes.size;
    put_footer(&bytes, file, page_count);
    bg_buffer_append(&bytes, &(uint32_t){(uint32_t)(bytes.size - footer_offset)}, sizeof(uint32_t));
    bg_buffer_append_text(&bytes, BG_PARQUET_MAGIC);

    const char *path = bg_arena_format(test_arena(), "%s/crafted.parquet", test_folder());
    assert_ok(bg_storage_write_file(bg_storage_local(), path, bg_buffer_bytes(&bytes), &test_error));
    bg_buffer_release(&bytes);
    return path;
}
