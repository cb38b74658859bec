#include "format/parquet/copy/verbatim.h"

#include "format/parquet/read/statistics.h"

static bool read_bound(const bg_parquet_leaf *leaf, bg_bytes bytes, bool is_exact, bg_value *bound) {
    const bg_type *type = leaf->field->type;
    if (!bytes.data || (leaf->width && bytes.size != leaf->width) ||
        (leaf->physical_type == BG_PARQUET_BYTE_ARRAY && !is_exact)) {
        return false;
    }
    if (type->id == BG_DECIMAL && leaf->physical_type != BG_PARQUET_FIXED_LEN_BYTE_ARRAY) {
        bound->decimal = leaf->width == sizeof(int32_t) ? (int32_t)bg_load_u32(bytes.data)
                                                        : (int64_t)bg_load_u64(bytes.data);
        return true;
    }

    /* A stored zero does not tell the sign of the values. */
    return bg_value_from_bytes(type, bytes, bound) &&
           (!bg_type_is_floating(type) || bound->real < 0 || bound->real > 0);
}

static bool read_bounds(const bg_chunk_source *source, const bg_parquet_leaf *leaf, bg_value *lower,
                        bg_value *upper) {
    const bg_footer *footer = &source->file->footer;
    const size_t column = source->leaf->column;
    const bg_stored_statistics *stored = &source->group->chunks[column].statistics;
    return column < footer->order_count && footer->orders[column] == BG_ORDER_TYPE_DEFINED &&
           !stored->is_old_order && !bg_type_is_opaque(leaf->field->type) &&
           read_bound(leaf, stored->min, stored->is_min_exact, lower) &&
           read_bound(leaf, stored->max, stored->is_max_exact, upper) &&
           bg_value_compare(leaf->field->type, lower, upper) <= 0;
}

static bergy_status carry_statistics(const bg_chunk_source *source, bg_chunk_writer *to, bool *are_known,
                                     bergy_error *error) {
    const bg_type *type = to->leaf->field->type;
    const bg_chunk_metadata *metadata = &source->group->chunks[source->leaf->column];
    const int64_t null_count = to->leaf->max_definition ? metadata->statistics.null_count : 0;
    const int64_t nan_count =
        bg_type_is_floating(type) && !source->has_no_nans ? metadata->statistics.nan_count : 0;
    to->statistics.value_count = metadata->value_count;
    *are_known = !to->leaf->has_statistics;
    if (*are_known || null_count < 0 || null_count > metadata->value_count || nan_count < 0 ||
        nan_count > metadata->value_count - null_count) {
        return BERGY_OK;
    }

    to->statistics.null_count = null_count;
    to->statistics.nan_count = nan_count;
    *are_known = null_count + nan_count == metadata->value_count || type->id == BG_VARIANT;
    bg_value lower = {0};
    bg_value upper = {0};
    if (!*are_known && read_bounds(source, to->leaf, &lower, &upper)) {
        BG_TRY_ALLOC(bg_statistics_widen(&to->statistics, type, &lower, &upper), error);
        *are_known = true;
    }
    return BERGY_OK;
}

/* The index gives the rows of a page, if it lists just the pages that were found. */
static bool count_rows(const bg_chunk_reader *from, size_t place, const bg_page *page,
                       bg_written_page *copy) {
    const bg_offset_index *index = &from->index;
    if (place >= index->page_count || index->pages[place].offset != page->offset) {
        return index->page_count == 0;
    }
    const int64_t end = place + 1 < index->page_count ? index->pages[place + 1].first_row : from->row_count;
    copy->row_count = (size_t)(end - index->pages[place].first_row);
    return true;
}

static bergy_status carry_pages(bg_chunk_reader *from, bg_chunk_writer *to, bool *suits, bergy_error *error) {
    BG_TRY(bg_chunk_reader_load_index(from, error));
    to->has_no_page_index = from->index.page_count == 0;
    BG_TRY(bg_dictionary_carry_over(from, to, suits, error));

    bg_page page = {.body_offset = from->metadata->pages.offset};
    int64_t value_count = 0;
    size_t count = 0;
    for (; *suits && value_count < from->metadata->value_count; count++) {
        bg_written_page *copy = NULL;
        BG_TRY(bg_chunk_reader_find_page(from, bg_page_end(&page), &page, error));
        BG_TRY(bg_chunk_add_page(to, &copy, error));
        *suits = page.header.value_count && bg_page_suits(from, &page, to->leaf) &&
                 count_rows(from, count, &page, copy);
        BG_TRY(*suits ? bg_page_carry_over(from, &page, copy, error) : BERGY_OK);
        value_count += page.header.value_count;
    }
    *suits &= value_count == from->metadata->value_count &&
              (to->has_no_page_index || count == from->index.page_count);
    return BERGY_OK;
}

static bergy_status carry_range(bg_chunk_reader *from, bg_file_range range, bg_buffer *to,
                                bergy_error *error) {
    BG_TRY(bg_parquet_file_fetch(from->file, range, 0, &from->window, error));
    bg_buffer_append(to, bg_window_part(&from->window, range).data, (size_t)range.size);
    return bg_buffer_check(to, error);
}

static bergy_status carry_column_index(bg_chunk_reader *from, bg_chunk_writer *to, bergy_error *error) {
    const bg_file_range range = from->metadata->column_index;
    if (to->has_no_page_index || range.offset <= 0 || range.size <= 0) {
        return BERGY_OK;
    }
    BG_TRY(carry_range(from, range, &to->index.copied, error));

    bg_page_statistics *pages = bg_calloc(from->index.page_count, sizeof *pages);
    BG_TRY_ALLOC(pages, error);
    const bergy_status status =
        bg_column_index_parse(bg_buffer_bytes(&to->index.copied), pages, from->index.page_count, error);
    bg_free(pages);
    return status;
}

static bergy_status carry_bloom_filter(bg_chunk_reader *from, bg_chunk_writer *to, bool *suits,
                                       bergy_error *error) {
    const int64_t offset = from->metadata->bloom_filter.offset;
    bg_file_range bits = {0};
    if (offset > 0) {
        BG_TRY(bg_find_bloom_bits(from, &from->window, &bits, error));
    }
    *suits = bits.size || !to->leaf->has_bloom_filter;
    return bits.size ? carry_range(from, (bg_file_range){offset, bits.offset + bits.size - offset},
                                   &to->bloom_filter, error)
                     : BERGY_OK;
}

static bergy_status carry_all(const bg_chunk_source *source, bg_chunk_reader *from, bg_chunk_writer *to,
                              bool *suits, bergy_error *error) {
    BG_TRY(bg_chunk_reader_open(from, source->file, source->group, source->leaf, error));
    BG_TRY(carry_statistics(source, to, suits, error));
    BG_TRY(*suits ? carry_bloom_filter(from, to, suits, error) : BERGY_OK);
    BG_TRY(*suits ? carry_pages(from, to, suits, error) : BERGY_OK);
    return *suits ? carry_column_index(from, to, error) : BERGY_OK;
}

bergy_status bg_copy_verbatim(const bg_chunk_source *source, bg_chunk_writer *to, bool *is_copied,
                              bergy_error *error) {
    bg_chunk_reader from = {0};
    const bergy_status status = carry_all(source, &from, to, is_copied, error);
    bg_chunk_reader_release(&from);
    if (!*is_copied) {
        bg_chunk_release(to);
        bg_chunk_init(to, to->leaf, to->group);
    }
    return status;
}
