#include "format/parquet/copy/filled.h"

#include "format/parquet/copy/sifter.h"

#define BLOCK_ROWS ((size_t)4096)

bergy_status bg_fill_with_nulls(size_t row_count, bg_chunk_writer *to, bergy_error *error) {
    static const uint32_t ZEROS[BLOCK_ROWS] = {0};
    for (size_t done = 0; done < row_count;) {
        bg_written_page *page = NULL;
        BG_TRY(bg_chunk_add_page(to, &page, error));
        page->row_count = BG_MIN(row_count - done, BLOCK_ROWS);
        page->level_count = page->row_count;
        done += page->row_count;
        BG_TRY(bg_chunk_record_statistics(to, page, error));
        BG_TRY(bg_page_encode_levels(page, ZEROS, ZEROS, error));
        BG_TRY(bg_page_store(page, NULL, error));
    }
    return BERGY_OK;
}

typedef struct numbering {
    const bg_chunk_source *source;
    bg_inheritance inheritance;
    size_t next_row;
    bg_column batch; /* of a schema that ends with the column; it borrows the numbers */
    bg_pile numbers;
} numbering;

/* Gives what the next kept rows inherit, up to `*count` of them. NULL when out of memory. */
static uint64_t *inherit(numbering *rows, size_t *count) {
    uint64_t *numbers = bg_pile_reserve(&rows->numbers, *count * sizeof *numbers);
    const uint64_t *kept = rows->source->kept;
    const bg_inheritance inheritance = rows->inheritance;
    const size_t end = (size_t)rows->source->group->row_count;
    const size_t wanted = numbers ? *count : 0;

    size_t row = rows->next_row;
    size_t done = 0;
    for (; done < wanted && row < end; row++) {
        numbers[done] = inheritance.first + inheritance.step * row;
        done += !kept || bg_mask_has(kept, row);
    }
    rows->next_row = row;
    *count = done;
    return numbers;
}

static bergy_status append(numbering *rows, size_t count, bg_chunk_writer *to, bergy_error *error) {
    bg_column *batch = &rows->batch;
    batch->length = count;
    batch->children[batch->child_count - 1] =
        (bg_column){BG_LAYOUT_FIXED, sizeof(uint64_t), count, .values = bg_pile_data(&rows->numbers)};
    return bg_chunk_append(to, bg_span_of(batch), error);
}

static bergy_status number_all(numbering *rows, bg_chunk_writer *to, bergy_error *error) {
    for (size_t count = BLOCK_ROWS; count == BLOCK_ROWS;) {
        BG_TRY_ALLOC(inherit(rows, &count), error);
        BG_TRY(append(rows, count, to, error));
    }
    return BERGY_OK;
}

static bergy_status number_page(numbering *rows, bg_page_sifter *from, bg_chunk_writer *to,
                                bergy_error *error) {
    size_t count = from->sifted.level_count;
    uint64_t *numbers = inherit(rows, &count);
    BG_TRY_ALLOC(numbers, error);

    bg_column stored = {0};
    const bergy_status status = bg_page_sifter_read_values(from, &stored, error);
    const uint32_t *definitions = from->sifted.definitions;
    for (size_t i = 0, next = 0; status == BERGY_OK && i < count; i++) {
        if (!definitions || definitions[i]) {
            numbers[i] = ((const uint64_t *)stored.values)[next++];
        }
    }
    bg_column_release(&stored);
    BG_TRY(status);
    return append(rows, count, to, error);
}

static bergy_status number_pages(numbering *rows, bg_chunk_writer *to, bergy_error *error) {
    bg_page_sifter from = {0};
    bergy_status status = bg_page_sifter_open(&from, rows->source, error);
    for (bool is_found = true; status == BERGY_OK && is_found;) {
        status = bg_page_sifter_next(&from, false, &is_found, error);
        if (status == BERGY_OK && is_found) {
            status = number_page(rows, &from, to, error);
        }
    }
    bg_page_sifter_release(&from);
    return status;
}

bergy_status bg_fill_with_inherited(const bg_chunk_source *source, bg_inheritance inheritance,
                                    bg_chunk_writer *to, bergy_error *error) {
    numbering rows = {source, inheritance, .batch = {BG_LAYOUT_STRUCT}};
    bergy_status status = bg_column_add_children(&rows.batch, to->leaf->steps[0].child + 1, error);
    if (status == BERGY_OK) {
        status = source->leaf ? number_pages(&rows, to, error) : number_all(&rows, to, error);
    }
    bg_column_release(&rows.batch);
    bg_pile_release(&rows.numbers);
    return status;
}
