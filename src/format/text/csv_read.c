/* The second pass over a CSV file: rows to batches. */
#include "format/text/csv.h"

#include "base/text.h"
#include "column/builder.h"
#include "format/constant.h"

#include <inttypes.h>

#define BATCH_CELLS ((size_t)1 << 20)
#define MOST_BATCH_ROWS ((size_t)1 << 16)
#define BATCH_TEXT_SIZE (32 * BG_MIB)
#define NO_CELL SIZE_MAX

/* One of the wanted columns. */
typedef struct target {
    const bergy_field *field;
    size_t cell;
    bg_convention convention;
    bg_pile text; /* of the batch, for strings and binaries */
} target;

typedef struct csv_source {
    bg_batch_source source;
    const bg_csv_file *file;
    bg_record_reader reader;
    bg_buffer scratch;
    size_t text_size;
    size_t target_count;
    target targets[];
} csv_source;

/* An exact name wins over one in another case. */
static target *find_target(csv_source *csv, const char *name) {
    target *found = NULL;
    for (target *column = csv->targets; column < csv->targets + csv->target_count; column++) {
        if (strcmp(column->field->name, name) == 0) {
            return column;
        }
        found =
            !found && bg_equal_ignoring_case(bg_bytes_of_text(name), column->field->name) ? column : found;
    }
    return found;
}

static bergy_status match_columns(csv_source *csv, bergy_error *error) {
    const bg_csv_file *file = csv->file;
    for (size_t cell = 0; cell < file->column_count; cell++) {
        const bg_csv_column *column = &file->columns[cell];
        target *wanted = find_target(csv, column->name);
        if (!wanted && column->is_unnamed && !column->has_text) {
            continue;
        }
        if (!wanted || wanted->cell != NO_CELL) {
            return BG_FAIL(error, BERGY_INVALID_DATA,
                           wanted ? "two columns are named '%s'" : "the table has no column '%s'",
                           column->name);
        }
        if (bg_type_is_nested(wanted->field->type) && column->has_text) {
            return BG_FAIL(error, BERGY_UNSUPPORTED,
                           "column %s is nested, which CSV cannot hold; load it from Parquet", column->name);
        }
        wanted->cell = bg_type_is_nested(wanted->field->type) ? NO_CELL : cell;
        BG_TRY(bg_csv_choose_convention(file, cell, wanted->field->type, &wanted->convention, error));
    }

    for (size_t i = 0; i < csv->target_count; i++) {
        if (csv->targets[i].cell == NO_CELL && csv->targets[i].field->required) {
            return BG_FAIL(error, BERGY_INVALID_DATA, "the required column %s is missing",
                           csv->targets[i].field->name);
        }
    }
    return BERGY_OK;
}

/* The buffers are for `column->length` rows, which is cut to the true count later. */
static bool allocate(const bg_arrow_field *arrow, size_t capacity, bg_column *column) {
    *column = (bg_column){.layout = bg_arrow_field_layout(arrow), .width = arrow->width, .length = capacity};
    if (!bg_column_new_validity(column)) {
        return false;
    }
    if (column->layout == BG_LAYOUT_BITS) {
        return bg_column_new_bits(column);
    }
    if (column->layout == BG_LAYOUT_FIXED) {
        void *values = bg_column_new_values(column, capacity * column->width);
        return values && memset(values, 0, capacity * column->width);
    }
    int32_t *offsets = bg_column_new_offsets(column);
    if (offsets) {
        offsets[0] = 0;
    }
    return offsets;
}

static bool is_all_quoted(const bg_record_reader *reader) {
    for (size_t i = 0; i < reader->cell_count; i++) {
        if (!reader->cells[i].is_quoted) {
            return false;
        }
    }
    return true;
}

static bergy_status read_cell(csv_source *csv, const target *column, bg_value *value, bergy_error *error) {
    const bg_csv_file *file = csv->file;
    const bg_cell *cell = &csv->reader.cells[column->cell];
    const bg_type *type = column->field->type;
    const bool is_text = type->id == BG_STRING || type->id == BG_BINARY;
    const bg_bytes text = is_text && (cell->is_quoted || !file->is_padded) ? cell->text : bg_trim(cell->text);

    /* Quotes tell empty text from a null, unless everything has them. */
    value->is_null =
        is_text ? text.size == 0 && (!cell->is_quoted || (file->quotes_always && is_all_quoted(&csv->reader)))
                : bg_spells_null(text);
    value->is_null |=
        file->options.null_text && bg_bytes_equal(text, bg_bytes_of_text(file->options.null_text));
    if (value->is_null) {
        return column->field->required
                   ? BG_FAIL(error, BERGY_INVALID_DATA, "it is required, but has no value")
                   : BERGY_OK;
    }
    if (type->id == BG_STRING) {
        value->bytes = text;
    } else if (!bg_read_spelling(type, text, column->convention, &csv->scratch, value)) {
        char name[BG_TYPE_NAME_SIZE];
        BG_TRY(bg_buffer_check(&csv->scratch, error));
        return BG_FAIL(error, BERGY_INVALID_DATA, "'%.*s' is not a valid %s", BG_SHOW(text),
                       bg_type_name(type, name));
    }
    return BERGY_OK;
}

static bergy_status store(csv_source *csv, target *from, const bg_value *value, size_t row, bg_column *column,
                          bergy_error *error) {
    if (column->layout == BG_LAYOUT_BYTES) {
        const size_t size = value->is_null ? 0 : value->bytes.size;
        BG_TRY(bg_check_item_count(from->text.size + size, error));
        BG_TRY_ALLOC(size == 0 || bg_pile_append(&from->text, value->bytes.data, size), error);
        ((int32_t *)column->offsets)[row + 1] = (int32_t)from->text.size;
        csv->text_size += size;
    }
    if (value->is_null) {
        return BERGY_OK;
    }

    bg_set_bit((uint8_t *)column->validity, row);
    if (column->layout == BG_LAYOUT_BITS && value->integer) {
        bg_set_bit((uint8_t *)column->values, row);
    } else if (column->layout == BG_LAYOUT_FIXED) {
        uint8_t scratch[BG_DECIMAL_SIZE];
        const bg_type *type = from->field->type;
        const void *bytes = type->id == BG_DECIMAL ? (const void *)&value->decimal
                                                   : bg_value_to_bytes(type, value, scratch).data;
        memcpy((uint8_t *)column->values + row * column->width, bytes, column->width);
    }
    return BERGY_OK;
}

static bergy_status read_rows(csv_source *csv, size_t capacity, bg_column *batch, bergy_error *error) {
    for (csv->text_size = 0; batch->length < capacity && csv->text_size < BATCH_TEXT_SIZE; batch->length++) {
        BG_TRY(bg_csv_next_row(csv->file, &csv->reader, error));
        if (csv->reader.cell_count == 0) {
            break;
        }
        for (size_t i = 0; i < csv->target_count; i++) {
            target *column = &csv->targets[i];
            bg_value value;
            if (column->cell != NO_CELL) {
                BG_TRY_IN(read_cell(csv, column, &value, error), error, "line %" PRId64 ", column %s",
                          csv->reader.line, column->field->name);
                BG_TRY(store(csv, column, &value, batch->length, &batch->children[i], error));
            }
        }
    }
    return BERGY_OK;
}

static bergy_status finish_column(target *from, const bg_arrow_field *arrow, size_t length, bg_column *column,
                                  bergy_error *error) {
    if (from->cell == NO_CELL) {
        return bg_constant_column(arrow, NULL, &(bg_value){.is_null = true}, length, column, error);
    }
    column->length = length;
    bg_column_count_nulls(column);
    if (column->layout == BG_LAYOUT_BYTES) {
        BG_TRY_ALLOC(bg_pile_reserve(&from->text, 1), error);
        column->values = bg_pile_data(&from->text);
        column->values_block = from->text.block;
        from->text = (bg_pile){0};
    }
    return BERGY_OK;
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    csv_source *csv = (csv_source *)source;
    const size_t capacity = BG_MIN(BATCH_CELLS / (csv->target_count + 1) + 1, MOST_BATCH_ROWS);
    batch->layout = BG_LAYOUT_STRUCT;
    BG_TRY(bg_column_add_children(batch, csv->target_count, error));
    for (size_t i = 0; i < csv->target_count; i++) {
        BG_TRY_ALLOC(csv->targets[i].cell == NO_CELL ||
                         allocate(&source->schema->children[i], capacity, &batch->children[i]),
                     error);
    }

    BG_TRY_IN(read_rows(csv, capacity, batch, error), error, "%s", csv->file->location);
    for (size_t i = 0; i < csv->target_count; i++) {
        BG_TRY(finish_column(&csv->targets[i], &source->schema->children[i], batch->length,
                             &batch->children[i], error));
    }
    return BERGY_OK;
}

static void free_source(bg_batch_source *source) {
    csv_source *csv = (csv_source *)source;
    for (size_t i = 0; i < csv->target_count; i++) {
        bg_pile_release(&csv->targets[i].text);
    }
    bg_input_close(csv->reader.input);
    bg_record_reader_release(&csv->reader);
    bg_buffer_release(&csv->scratch);
    bg_free(csv);
}

bergy_status bg_csv_open(const bg_csv_file *file, const bg_type *columns, const bg_arrow_field *schema,
                         bg_batch_source **source, bergy_error *error) {
    csv_source *csv = bg_calloc(1, sizeof *csv + columns->field_count * sizeof *csv->targets);
    BG_TRY_ALLOC(csv, error);
    csv->source = (bg_batch_source){schema, next_batch, free_source};
    csv->file = file;
    csv->reader = bg_record_reader_start(NULL, file->encoding, file->delimiter);
    for (; csv->target_count < columns->field_count; csv->target_count++) {
        csv->targets[csv->target_count] = (target){&columns->fields[csv->target_count], NO_CELL};
    }

    bergy_status status = match_columns(csv, error);
    if (status == BERGY_OK) {
        status = bg_storage_local()->open(bg_storage_local(), file->location, BG_SIZE_UNKNOWN,
                                          &csv->reader.input, error);
    }
    if (status != BERGY_OK) {
        bg_error_add_context(error, "%s", file->location);
        free_source(&csv->source);
        return status;
    }
    *source = &csv->source;
    return BERGY_OK;
}
