#include "format/parquet/read/cursor.h"

#include "column/compare.h"
#include "column/move.h"
#include "format/selecting.h"

#define STEP_WORDS (BG_STEP / BG_WORD_BITS)
/* Room over the guessed size of a column's strings. What is not used is given back. */
#define TEXT_MARGIN 1.125
#define TEXT_SLACK ((size_t)256)

/* One call of bg_cursor_read. */
typedef struct reading {
    bg_cursor *cursor;
    const bg_row_request *rows;
    bg_column *const *columns;
    bg_value_sink sink;
    bool is_in_selected_row;
} reading;

/* The levels of up to BG_STEP entries. */
typedef struct step {
    size_t count;
    bool is_all_defined; /* the members below are then not filled */
    uint64_t defined[STEP_WORDS];
    uint32_t definition[BG_STEP + BG_UNPACK_SLACK];
} step;

static bergy_status fail_levels(bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "a page's levels are damaged");
}

static bergy_status fail_rows(bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "its pages have fewer rows than the row group");
}

void bg_cursor_reset(bg_cursor *cursor) {
    bg_page_release(&cursor->page);
    *cursor = (bg_cursor){.plan = cursor->plan, .chunk = cursor->chunk, .wants_codes = cursor->wants_codes};
}

static bergy_status go_to_page(bg_cursor *cursor, int64_t offset, bergy_error *error) {
    BG_TRY(bg_chunk_reader_find_page(cursor->chunk, offset, &cursor->page, error));
    cursor->entries_left = (size_t)cursor->page.header.value_count;
    cursor->has_decoders = false;
    if (cursor->entries_left == 0) {
        cursor->page.body_offset = INT64_MAX;
    }
    return BERGY_OK;
}

static bergy_status go_to_next_page(bg_cursor *cursor, bergy_error *error) {
    return go_to_page(cursor, BG_MAX(bg_page_end(&cursor->page), cursor->chunk->metadata->pages.offset),
                      error);
}

/* Goes straight to the page that holds a row, if there is an index and that page is a later one. */
static bergy_status jump_towards(bg_cursor *cursor, int64_t row, bergy_error *error) {
    BG_TRY(bg_chunk_reader_load_index(cursor->chunk, error));
    const bg_offset_index *index = &cursor->chunk->index;
    if (index->page_count == 0) {
        return BERGY_OK;
    }

    const bg_page_location page = index->pages[bg_offset_index_find(index, row)];
    if (page.offset <= cursor->page.offset || page.first_row < cursor->row) {
        return BERGY_OK;
    }
    cursor->row = page.first_row;
    return go_to_page(cursor, page.offset, error);
}

static bergy_status start_decoders(bg_cursor *cursor, bergy_error *error) {
    if (cursor->has_decoders) {
        return BERGY_OK;
    }
    bg_page *page = &cursor->page;
    const bg_stored_field *leaf = cursor->plan->leaf;
    BG_TRY(bg_chunk_reader_load_page(cursor->chunk, page, error));
    cursor->has_decoders = true;

    if (leaf->repetition > 0) {
        cursor->repetition = bg_rle_decoder_of(page->repetition.bytes, bg_level_width(leaf->repetition));
    }
    if (leaf->valid_level > 0) {
        cursor->definition = bg_rle_decoder_of(page->definition.bytes, bg_level_width(leaf->valid_level));
    }
    if (!cursor->plan->reads_values) {
        return BERGY_OK;
    }
    return bg_value_source_start(&cursor->values, page->values.bytes,
                                 bg_page_has_codes(page) ? &cursor->chunk->dictionary : NULL, error);
}

static void find_at_least(const step *levels, uint32_t level, uint64_t *entries) {
    const bg_column column = {
        .width = sizeof(uint32_t), .length = levels->count, .values = levels->definition};
    bg_mask_push_run(entries, 0, true, levels->count);
    bg_keep_integers(&column, level, INT32_MAX, true, entries);
}

/* With one level and no lists, the bits that say which entries are defined are all there is to know. */
static bergy_status read_definition(bg_cursor *cursor, size_t count, step *levels, bergy_error *error) {
    const bg_stored_field *leaf = cursor->plan->leaf;
    const bool is_flat = leaf->repetition == 0;
    cursor->entries_left -= count;
    levels->count = count;
    levels->is_all_defined = is_flat && (leaf->valid_level == 0 ||
                                         bg_rle_skip_run_of(&cursor->definition, count, leaf->valid_level));
    if (levels->is_all_defined) {
        return BERGY_OK;
    }
    if (is_flat && leaf->valid_level == 1) {
        return bg_rle_read_bits(&cursor->definition, count, levels->defined) ? BERGY_OK : fail_levels(error);
    }

    if (!bg_rle_read(&cursor->definition, count, levels->definition) ||
        bg_largest_code(levels->definition, count) > leaf->valid_level) {
        return fail_levels(error);
    }
    find_at_least(levels, leaf->valid_level, levels->defined);
    return BERGY_OK;
}

static size_t count_defined(const step *levels) {
    return levels->is_all_defined ? levels->count : bg_mask_count(levels->defined, levels->count);
}

/* Reads the values of the entries that `selection`, which may be NULL, keeps. */
static bergy_status read_values(reading *read, const step *levels, const uint64_t *selection,
                                bergy_error *error) {
    if (!read->cursor->plan->reads_values) {
        return BERGY_OK;
    }
    uint64_t of_values[STEP_WORDS];
    if (selection && !levels->is_all_defined) {
        bg_mask_extract(selection, levels->defined, levels->count, of_values);
        selection = of_values;
    }
    return bg_value_source_read(&read->cursor->values, count_defined(levels), selection, &read->sink, error);
}

/* Adds slots to a column. It gets a bitmap only once one may be null: `valid` is NULL when none is. */
static bergy_status add_slots(reading *read, bg_column *column, const uint64_t *valid, size_t count,
                              bergy_error *error) {
    if (valid || column->validity_block) {
        const size_t unrecorded = column->validity_block ? 0 : column->length;
        BG_TRY(bg_value_sink_reserve(&read->sink, &column->validity_block,
                                     bg_mask_size(column->length + count),
                                     bg_mask_size(read->rows->selected_count), error));

        uint64_t *bitmap = (uint64_t *)column->validity_block->data;
        bg_mask_push_run(bitmap, 0, true, unrecorded);
        if (valid) {
            bg_mask_push_all(bitmap, column->length, valid, count);
        } else {
            bg_mask_push_run(bitmap, column->length, true, count);
        }
    }
    column->length += count;
    return BERGY_OK;
}

/* Adds a slot to a field's column for each of `slots`, or for every entry if that is NULL. */
static bergy_status add_field_slots(reading *read, const bg_stored_field *field, bg_column *column,
                                    const step *levels, const uint64_t *slots, bergy_error *error) {
    const size_t count = slots ? bg_mask_count(slots, levels->count) : levels->count;
    if (levels->is_all_defined || field->valid_level == field->slot_level) {
        return add_slots(read, column, NULL, count, error);
    }

    uint64_t of_entries[STEP_WORDS];
    uint64_t of_slots[STEP_WORDS];
    const uint64_t *valid = levels->defined;
    if (field->valid_level != read->cursor->plan->leaf->valid_level) {
        find_at_least(levels, field->valid_level, of_entries);
        valid = of_entries;
    }
    if (slots) {
        bg_mask_extract(valid, slots, levels->count, of_slots);
        valid = of_slots;
    }
    return add_slots(read, column, valid, count, error);
}

/* The first selected row of the row group that is not before `row`, or else the end of the request. */
static int64_t next_selected(const bg_row_request *rows, int64_t row) {
    const size_t from = (size_t)BG_MAX(row - rows->first, 0);
    return rows->first + (int64_t)(rows->selection ? bg_mask_next(rows->selection, from, rows->count) : from);
}

/* Outside lists an entry is a row, so a page's header tells how many rows it has. */
static bergy_status seek_flat(bg_cursor *cursor, int64_t row, bergy_error *error) {
    if (row - cursor->row > (int64_t)cursor->entries_left) {
        BG_TRY(jump_towards(cursor, row, error));
    }
    while (row - cursor->row >= (int64_t)cursor->entries_left) {
        cursor->row += (int64_t)cursor->entries_left;
        BG_TRY(go_to_next_page(cursor, error));
        if (cursor->entries_left == 0) {
            return fail_rows(error);
        }
    }
    BG_TRY(start_decoders(cursor, error));

    size_t passed_values = 0;
    while (cursor->row < row) {
        step levels;
        BG_TRY(read_definition(cursor, BG_MIN((size_t)(row - cursor->row), BG_STEP), &levels, error));
        passed_values += count_defined(&levels);
        cursor->row += (int64_t)levels.count;
    }
    if (!cursor->plan->reads_values) {
        return BERGY_OK;
    }
    return bg_value_source_skip(&cursor->values, cursor->plan->conversion.from_width, passed_values, error);
}

static bergy_status read_flat(reading *read, bergy_error *error) {
    bg_cursor *cursor = read->cursor;
    const bg_row_request *rows = read->rows;
    const int64_t end = rows->first + (int64_t)rows->count;

    for (int64_t row = next_selected(rows, cursor->row); row < end; row = next_selected(rows, cursor->row)) {
        BG_TRY(seek_flat(cursor, row, error));
        const size_t count = BG_MIN(BG_MIN((size_t)(end - row), cursor->entries_left), BG_STEP);
        step levels;
        BG_TRY(read_definition(cursor, count, &levels, error));
        cursor->row += (int64_t)count;

        uint64_t sliced[STEP_WORDS];
        const uint64_t *selection = rows->selection ? sliced : NULL;
        if (selection) {
            bg_mask_slice(rows->selection, (size_t)(row - rows->first), count, sliced);
        }

        const bg_stored_field *field = cursor->plan->field;
        for (size_t i = 0; i < cursor->plan->depth; i++, field = field->parent) {
            BG_TRY(add_field_slots(read, field, read->columns[i], &levels, selection, error));
        }
        BG_TRY(read_values(read, &levels, selection, error));
    }
    return BERGY_OK;
}

/* The entries of a step in a column that repeats. */
typedef struct nested_step {
    step levels;
    uint32_t repetition[BG_STEP + BG_UNPACK_SLACK];
    uint32_t deepest; /* no repetition is above it */
    uint64_t selected[STEP_WORDS];
} nested_step;

static void keep_repeated_at_most(const nested_step *entries, size_t count, uint32_t level, uint64_t *kept) {
    const bg_column column = {.width = sizeof(uint32_t), .length = count, .values = entries->repetition};
    bg_keep_integers(&column, 0, level, true, kept);
}

/* Which of `count` rows are selected. They start at the cursor, which may be before the request. */
static void select_rows(const reading *read, size_t count, uint64_t *selected) {
    const bg_row_request *rows = read->rows;
    const int64_t first = read->cursor->row - rows->first;
    const size_t early = BG_MIN((size_t)BG_MAX(-first, 0), count);
    bg_mask_push_run(selected, 0, false, early);
    if (!rows->selection || early == count) {
        bg_mask_push_run(selected, early, true, count - early);
        return;
    }
    uint64_t sliced[STEP_WORDS];
    bg_mask_slice(rows->selection, (size_t)BG_MAX(first, 0), count - early, sliced);
    bg_mask_push_all(selected, early, sliced, count - early);
}

/* Marks the entries of selected rows, and returns how many entries come before the request's end. */
static size_t select_entries(reading *read, nested_step *entries, size_t count) {
    uint64_t starts[STEP_WORDS];
    bg_mask_push_run(starts, 0, true, count);
    keep_repeated_at_most(entries, count, 0, starts);

    const size_t rows_left = (size_t)(read->rows->first + (int64_t)read->rows->count - read->cursor->row);
    size_t row_count = bg_mask_count(starts, count);
    const bool meets_end = row_count > rows_left;
    if (meets_end) {
        row_count = rows_left;
        count = bg_mask_find(starts, count, row_count);
        bg_mask_truncate(starts, count, row_count);
    }

    uint64_t of_rows[STEP_WORDS];
    select_rows(read, row_count, of_rows);
    bg_mask_deposit(of_rows, starts, count, entries->selected);
    bg_mask_fill_runs(entries->selected, starts, count, read->is_in_selected_row);

    read->cursor->row += (int64_t)row_count;
    read->is_in_selected_row = !meets_end && bg_mask_has(entries->selected, count - 1);
    return count;
}

/* Those of the selected entries that make a slot at these levels. */
static void find_slots(const nested_step *entries, uint32_t repetition, uint32_t slot_level,
                       uint64_t *slots) {
    const size_t count = entries->levels.count;
    const bg_column column = {
        .width = sizeof(uint32_t), .length = count, .values = entries->levels.definition};
    memcpy(slots, entries->selected, bg_mask_size(count));
    if (repetition < entries->deepest) {
        keep_repeated_at_most(entries, count, repetition, slots);
    }
    if (slot_level > 0) {
        bg_keep_integers(&column, slot_level, INT32_MAX, true, slots);
    }
}

/* Gives each new slot of a list its start. The offset after the last holds the count of elements so far. */
static bergy_status add_offsets(reading *read, const bg_stored_field *list, bg_column *column,
                                const nested_step *entries, const uint64_t *slots, bergy_error *error) {
    const size_t count = entries->levels.count;
    const size_t length = column->length + bg_mask_count(slots, count);
    const bool is_first = !column->offsets_block;
    BG_TRY(bg_value_sink_reserve(&read->sink, &column->offsets_block, (length + 1) * sizeof(int32_t),
                                 (read->rows->selected_count + 1) * sizeof(int32_t), error));

    uint64_t elements[STEP_WORDS];
    find_slots(entries, list->repetition + 1, list->valid_level + 1, elements);
    int32_t *offset = (int32_t *)column->offsets_block->data + column->length;
    const size_t earlier = is_first ? 0 : (size_t)*offset;
    const size_t element_count = earlier + bg_mask_count(elements, count);
    bg_mask_rank(elements, slots, count, (uint32_t)earlier, (uint32_t *)offset);
    offset[length - column->length] = (int32_t)element_count;

    if (element_count > read->sink.size_limit) {
        read->sink.is_over_limit = true;
        return BG_FAIL(error, BERGY_UNSUPPORTED, "one row holds more than two billion elements");
    }
    return BERGY_OK;
}

static bergy_status read_nested_step(reading *read, bergy_error *error) {
    bg_cursor *cursor = read->cursor;
    nested_step entries;

    /* Only the levels show where the request ends, so a copy of their decoder looks ahead. */
    bg_rle_decoder ahead = cursor->repetition;
    const size_t most = BG_MIN(cursor->entries_left, BG_STEP);
    entries.deepest = cursor->plan->leaf->repetition;
    if (!bg_rle_read(&ahead, most, entries.repetition) ||
        bg_largest_code(entries.repetition, most) > entries.deepest ||
        (cursor->row == 0 && entries.repetition[0] != 0)) {
        return fail_levels(error);
    }
    const size_t count = select_entries(read, &entries, most);
    bg_rle_skip(&cursor->repetition, count);
    BG_TRY(read_definition(cursor, count, &entries.levels, error));

    const bg_stored_field *field = cursor->plan->field;
    for (size_t i = 0; i < cursor->plan->depth; i++, field = field->parent) {
        bg_column *column = read->columns[i];
        uint64_t slots[STEP_WORDS];
        find_slots(&entries, field->repetition, field->slot_level, slots);
        if (column->layout == BG_LAYOUT_LIST || column->layout == BG_LAYOUT_MAP) {
            BG_TRY(add_offsets(read, field, column, &entries, slots, error));
        }
        BG_TRY(add_field_slots(read, field, column, &entries.levels, slots, error));
    }
    return read_values(read, &entries.levels, entries.selected, error);
}

/* A row may go on in the next page, so it ends only where another begins, or with the chunk. */
static bergy_status read_nested(reading *read, bergy_error *error) {
    bg_cursor *cursor = read->cursor;
    const int64_t end = read->rows->first + (int64_t)read->rows->count;

    for (;;) {
        const int64_t wanted = next_selected(read->rows, cursor->row);
        if (!read->is_in_selected_row && wanted >= end) {
            return BERGY_OK;
        }
        if (!read->is_in_selected_row && wanted > cursor->row) {
            BG_TRY(jump_towards(cursor, wanted, error));
        }
        if (cursor->entries_left == 0) {
            BG_TRY(go_to_next_page(cursor, error));
        }
        if (cursor->entries_left == 0) {
            return wanted >= end ? BERGY_OK : fail_rows(error);
        }
        BG_TRY(start_decoders(cursor, error));
        BG_TRY(read_nested_step(read, error));
    }
}

static void finish_levels(bg_column *column) {
    if (column->validity_block) {
        column->null_count =
            column->length - bg_mask_count((const uint64_t *)column->validity_block->data, column->length);
    }
    if (column->null_count == 0) {
        bg_block_release(column->validity_block);
        column->validity_block = NULL;
    }
    column->validity = column->validity_block ? column->validity_block->data : NULL;
    column->offsets = column->offsets_block ? (const int32_t *)column->offsets_block->data : NULL;
}

static size_t guess_text_size(const bg_cursor *cursor, size_t count) {
    const bg_chunk_metadata *metadata = cursor->chunk->metadata;
    double per_row = cursor->text_per_row;
    if (per_row == 0) {
        const int64_t total =
            metadata->string_size >= 0 ? metadata->string_size : metadata->uncompressed_size;
        per_row = (double)BG_MAX(total, 0) / (double)cursor->chunk->row_count;
    }
    /* The footer may claim anything. */
    const size_t most = bg_slice_buffer_limit();
    return (size_t)BG_MIN(per_row * TEXT_MARGIN * (double)count, (double)most) + TEXT_SLACK;
}

static bergy_status read_all(reading *read, bergy_error *error) {
    bg_cursor *cursor = read->cursor;
    BG_TRY(cursor->plan->leaf->repetition > 0 ? read_nested(read, error) : read_flat(read, error));

    for (size_t i = 0; i < cursor->plan->depth; i++) {
        finish_levels(read->columns[i]);
    }
    cursor->text_per_row = (double)read->sink.text_size / (double)read->rows->selected_count;
    return cursor->plan->reads_values ? bg_value_sink_finish(&read->sink, error) : BERGY_OK;
}

bergy_status bg_cursor_read(bg_cursor *cursor, const bg_row_request *rows, bg_column *const *columns,
                            bool *is_over_limit, bergy_error *error) {
    reading read = {.cursor = cursor, .rows = rows, .columns = columns};
    read.sink = (bg_value_sink){
        .conversion = &cursor->plan->conversion,
        .column = columns[0],
        .wants_codes = cursor->wants_codes,
        .expected_count = rows->selected_count,
        .expected_text_size = guess_text_size(cursor, rows->selected_count),
        .size_limit = rows->size_limit,
    };

    const bergy_status status = read_all(&read, error);
    if (status != BERGY_OK) {
        *is_over_limit = read.sink.is_over_limit;
        bg_stored_field_blame(cursor->plan->leaf, error);
    }
    return status;
}
