#include "format/parquet/read/page_index.h"

#include "base/alloc.h"
#include "format/parquet/read/thrift.h"

static bergy_status fail_damaged(bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "the page index is damaged");
}

static bg_page_location parse_location(bg_thrift_reader *reader) {
    bg_page_location location = {-1, -1};
    for (bg_thrift_field field = {0}; bg_thrift_next(reader, &field);) {
        if (field.id == BG_PQ_LOCATION_OFFSET) {
            bg_thrift_read_i64(reader, &field, &location.offset);
        } else if (field.id == BG_PQ_LOCATION_FIRST_ROW_INDEX) {
            bg_thrift_read_i64(reader, &field, &location.first_row);
        }
    }
    return location;
}

static bool is_in_order(const bg_offset_index *index, bg_file_range chunk, int64_t row_count) {
    bg_page_location previous = {chunk.offset - 1, 0};
    for (size_t i = 0; i < index->page_count; i++) {
        const bg_page_location page = index->pages[i];
        if (page.offset <= previous.offset || page.offset - chunk.offset >= chunk.size ||
            page.first_row < previous.first_row || page.first_row > row_count) {
            return false;
        }
        previous = page;
    }
    return index->page_count == 0 || index->pages[0].first_row == 0;
}

bergy_status bg_offset_index_parse(bg_bytes bytes, bg_file_range chunk, int64_t row_count,
                                   bg_offset_index *index, bergy_error *error) {
    bg_thrift_reader reader = bg_thrift_reader_of(bytes);
    for (bg_thrift_field field = {0}; bg_thrift_next(&reader, &field);) {
        if (field.id != BG_PQ_OFFSET_INDEX_PAGE_LOCATIONS || index->pages) {
            continue;
        }
        const size_t count = bg_thrift_enter_list(&reader, &field, BG_THRIFT_STRUCT);
        index->pages = bg_calloc(count, sizeof *index->pages);
        BG_TRY_ALLOC(index->pages, error);
        for (; index->page_count < count; index->page_count++) {
            index->pages[index->page_count] = parse_location(&reader);
        }
    }
    return !reader.failed && is_in_order(index, chunk, row_count) ? BERGY_OK : fail_damaged(error);
}

size_t bg_offset_index_find(const bg_offset_index *index, int64_t row) {
    size_t low = 0;
    size_t high = index->page_count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (index->pages[middle].first_row <= row) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The type of the items of a field that has one for each page, or else BG_THRIFT_STOP. */
static bg_thrift_type item_type_of(int32_t id) {
    switch (id) {
    case BG_PQ_COLUMN_INDEX_NULL_PAGES:
        return BG_THRIFT_TRUE;
    case BG_PQ_COLUMN_INDEX_MIN_VALUES:
    case BG_PQ_COLUMN_INDEX_MAX_VALUES:
        return BG_THRIFT_BINARY;
    case BG_PQ_COLUMN_INDEX_NULL_COUNTS:
    case BG_PQ_COLUMN_INDEX_NAN_COUNTS:
        return BG_THRIFT_I64;
    default:
        return BG_THRIFT_STOP;
    }
}

static void parse_item(bg_thrift_reader *reader, int32_t id, bg_page_statistics *page) {
    if (id == BG_PQ_COLUMN_INDEX_NULL_PAGES) {
        page->is_all_null = bg_thrift_bool_item(reader);
    } else if (id == BG_PQ_COLUMN_INDEX_MIN_VALUES) {
        page->statistics.min = bg_thrift_bytes_item(reader);
    } else if (id == BG_PQ_COLUMN_INDEX_MAX_VALUES) {
        page->statistics.max = bg_thrift_bytes_item(reader);
    } else if (id == BG_PQ_COLUMN_INDEX_NULL_COUNTS) {
        page->statistics.null_count = bg_thrift_integer_item(reader);
    } else {
        page->statistics.nan_count = bg_thrift_integer_item(reader);
    }
}

bergy_status bg_column_index_parse(bg_bytes bytes, bg_page_statistics *pages, size_t page_count,
                                   bergy_error *error) {
    for (size_t i = 0; i < page_count; i++) {
        pages[i] = (bg_page_statistics){.statistics = {.null_count = -1, .nan_count = -1}};
    }

    bg_thrift_reader reader = bg_thrift_reader_of(bytes);
    for (bg_thrift_field field = {0}; bg_thrift_next(&reader, &field);) {
        const bg_thrift_type item_type = item_type_of(field.id);
        const size_t count =
            item_type == BG_THRIFT_STOP ? 0 : bg_thrift_enter_list(&reader, &field, item_type);
        if (count != 0 && count != page_count) {
            return fail_damaged(error);
        }
        for (size_t i = 0; i < count; i++) {
            parse_item(&reader, field.id, &pages[i]);
        }
    }
    return reader.failed ? fail_damaged(error) : BERGY_OK;
}
