/* A column has an entry only for the rows in which its parent is not null, and a value only for the entries
 * that are present. Reading spreads both out to Arrow's rows. */
#include "format/orc/column.h"

#include "column/move.h"
#include "format/decoded_batch.h"

#define SKIP_STEP 4096

struct bg_orc_column {
    bg_orc_values values;
    bool has_nulls;
    bg_orc_runs present;
    size_t child_count;
    bg_orc_column *children[]; /* NULL for a constant */
};

static bergy_status blame(const bg_planned_field *field, bergy_status status, bergy_error *error) {
    if (status != BERGY_OK) {
        bg_planned_field_blame(field, error);
    }
    return status;
}

bergy_status bg_orc_column_open(bg_orc_reading *reading, const bg_planned_field *field,
                                bg_orc_column **column, bergy_error *error) {
    const size_t child_count = field->arrow->child_count;
    bg_orc_column *opened = bg_calloc(1, sizeof *opened + child_count * sizeof(bg_orc_column *));
    *column = opened;
    BG_TRY_ALLOC(opened, error);
    opened->child_count = child_count;
    opened->present.stream.source = reading->source;
    opened->present.stream.unread =
        reading->layout->columns[bg_orc_type_of(field)->number].streams[BG_ORC_PRESENT];
    opened->has_nulls = opened->present.stream.unread.size > 0;
    BG_TRY(blame(field, bg_orc_values_open(&opened->values, reading, field, error), error));

    for (size_t i = 0; i < child_count; i++) {
        if (field->children[i].stored) {
            BG_TRY(bg_orc_column_open(reading, &field->children[i], &opened->children[i], error));
        }
    }
    return BERGY_OK;
}

/* Marks the rows that have a value, of those that `entries` marks. NULL stands for all. */
static bergy_status read_validity(bg_orc_column *column, const uint64_t *entries, bg_column *rows,
                                  bergy_error *error) {
    if (!column->has_nulls && !entries) {
        return BERGY_OK;
    }
    uint64_t *valid = (uint64_t *)bg_column_new_validity(rows);
    BG_TRY_ALLOC(valid, error);
    if (!column->has_nulls) {
        bg_bitmap_copy((uint8_t *)valid, 0, (const uint8_t *)entries, 0, rows->length);
        return BERGY_OK;
    }

    const size_t entry_count = entries ? bg_mask_count(entries, rows->length) : rows->length;
    BG_TRY(bg_orc_runs_read_bits(&column->present, valid, entry_count, error));
    if (!column->values.field->arrow->nullable && bg_mask_count(valid, entry_count) < entry_count) {
        return BG_FAIL(error, BERGY_CORRUPT, BG_NULL_IN_REQUIRED);
    }
    if (entries) {
        bg_mask_deposit(valid, entries, rows->length, valid);
    }
    return BERGY_OK;
}

/* A struct with no nulls has no stream, and none of its fields need be read. Its first one speaks for it. */
static bergy_status require_struct_entries(const bg_orc_reading *reading, const bg_file_field *field,
                                           size_t count, bergy_error *error) {
    const bg_orc_column_layout *stored =
        &reading->layout->columns[((const bg_orc_type *)field->source)->number];
    const bg_layout layout = bg_arrow_field_layout(&field->arrow);
    const bool has_nulls = stored->streams[BG_ORC_PRESENT].size > 0;
    if (!has_nulls && layout == BG_LAYOUT_STRUCT && field->child_count > 0) {
        return require_struct_entries(reading, field->children, count, error);
    }

    const bool has_lengths = bg_layout_has_offsets(layout) && !(stored->encoding & BG_ORC_HAS_DICTIONARY);
    const bg_orc_stream_kind of_values = has_lengths ? BG_ORC_LENGTH : BG_ORC_DATA;
    bg_orc_runs runs = {.stream = {reading->source, stored->streams[has_nulls ? BG_ORC_PRESENT : of_values]}};
    const bergy_status status = bg_orc_runs_require(&runs, count, error);
    bg_orc_stream_release(&runs.stream);
    return status;
}

static bergy_status read_own_buffers(bg_orc_column *column, const uint64_t *entries, bg_column *rows,
                                     bergy_error *error) {
    BG_TRY(bg_orc_check_size(column->values.reading, rows->length,
                             bg_layout_has_offsets(rows->layout) ? sizeof(int32_t) : rows->width, error));
    /* A list's length is only a claim. With `entries`, the struct above has borne it out. */
    if (!entries && (column->has_nulls || rows->layout != BG_LAYOUT_STRUCT)) {
        BG_TRY(bg_orc_runs_require(column->has_nulls ? &column->present : &column->values.numbers,
                                   rows->length, error));
    } else if (!entries) {
        BG_TRY(require_struct_entries(column->values.reading, column->values.field->stored, rows->length,
                                      error));
    }
    BG_TRY(read_validity(column, entries, rows, error));
    bg_column_count_nulls(rows);
    BG_TRY(bg_orc_values_read(&column->values, rows->length - rows->null_count, rows, error));

    const uint64_t *valid = (const uint64_t *)rows->validity;
    if (valid && bg_layout_has_offsets(rows->layout)) {
        bg_spread_offsets((int32_t *)rows->offsets_block->data, valid, rows->length);
    } else if (valid && rows->layout == BG_LAYOUT_FIXED) {
        bg_spread_values(rows->values_block->data, rows->width, valid, rows->length);
    } else if (valid && rows->layout == BG_LAYOUT_BITS) {
        uint64_t *bits = (uint64_t *)rows->values_block->data;
        bg_mask_deposit(bits, valid, rows->length, bits);
    }
    return BERGY_OK;
}

static bergy_status read_rows(bg_orc_column *column, size_t count, const uint64_t *entries, bg_column *rows,
                              bergy_error *error) {
    const bg_planned_field *field = column->values.field;
    rows->layout = bg_arrow_field_layout(field->arrow);
    rows->width = rows->layout == BG_LAYOUT_FIXED ? field->arrow->width : 0;
    rows->length = count;
    BG_TRY(blame(field, read_own_buffers(column, entries, rows, error), error));

    if (rows->layout >= BG_LAYOUT_STRUCT) {
        BG_TRY(bg_column_add_children(rows, column->child_count, error));
        const bool is_struct = rows->layout == BG_LAYOUT_STRUCT;
        for (size_t i = 0; i < column->child_count; i++) {
            if (column->children[i]) {
                BG_TRY(read_rows(column->children[i], is_struct ? count : (size_t)rows->offsets[count],
                                 is_struct ? (const uint64_t *)rows->validity : NULL, &rows->children[i],
                                 error));
            }
        }
        BG_TRY(bg_decoded_column_add_constants(field, rows, error));
    }
    /* Arrow's writers refuse nulls in a required field, even under a null struct. */
    if (!field->arrow->nullable) {
        bg_column_drop_validity(rows);
    }
    return BERGY_OK;
}

bergy_status bg_orc_column_read(bg_orc_column *column, size_t count, bg_column *rows, bergy_error *error) {
    return read_rows(column, count, NULL, rows, error);
}

static bergy_status skip_own_values(bg_orc_column *column, size_t count, size_t *child_count,
                                    bergy_error *error) {
    uint64_t present[SKIP_STEP / BG_WORD_BITS];
    if (column->has_nulls) {
        BG_TRY(bg_orc_runs_read_bits(&column->present, present, count, error));
        count = bg_mask_count(present, count);
    }
    *child_count = column->values.field->arrow->type == BG_ARROW_STRUCT ? count : 0;
    return bg_orc_values_skip(&column->values, count, child_count, error);
}

bergy_status bg_orc_column_skip(bg_orc_column *column, size_t count, bergy_error *error) {
    for (size_t first = 0; first < count; first += SKIP_STEP) {
        size_t child_count = 0;
        BG_TRY(blame(column->values.field,
                     skip_own_values(column, BG_MIN(count - first, SKIP_STEP), &child_count, error), error));
        for (size_t i = 0; i < column->child_count; i++) {
            if (column->children[i]) {
                BG_TRY(bg_orc_column_skip(column->children[i], child_count, error));
            }
        }
    }
    return BERGY_OK;
}

void bg_orc_column_free(bg_orc_column *column) {
    if (!column) {
        return;
    }
    for (size_t i = 0; i < column->child_count; i++) {
        bg_orc_column_free(column->children[i]);
    }
    bg_orc_values_release(&column->values);
    bg_orc_stream_release(&column->present.stream);
    bg_free(column);
}
