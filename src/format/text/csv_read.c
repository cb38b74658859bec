/* The second pass over a CSV file: rows to batches. */
#include "format/text/csv.h"

#include "base/text.h"
#include "format/appender.h"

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
    const bg_filler *filler; /* when the file lacks the column, and it has a default */
} target;

typedef struct csv_source {
    bg_batch_source source;
    const bg_csv_file *file;
    bg_record_reader reader;
    bg_buffer scratch;
    bg_appender rows;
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
        wanted->filler = NULL;
        wanted->cell = bg_type_is_nested(wanted->field->type) ? NO_CELL : cell;
        BG_TRY(bg_csv_choose_convention(file, cell, wanted->field->type, &wanted->convention, error));
    }

    for (size_t i = 0; i < csv->target_count; i++) {
        if (csv->targets[i].cell == NO_CELL && !csv->targets[i].filler && csv->targets[i].field->required) {
            return BG_FAIL(error, BERGY_INVALID_DATA, "the required column %s is missing",
                           csv->targets[i].field->name);
        }
    }
    return BERGY_OK;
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

static bergy_status read_row(csv_source *csv, size_t *text_size, bergy_error *error) {
    for (size_t i = 0; i < csv->target_count; i++) {
        const target *column = &csv->targets[i];
        bg_value value = {.is_null = true};
        if (column->cell != NO_CELL) {
            BG_TRY_IN(read_cell(csv, column, &value, error), error, "line %" PRId64 ", column %s",
                      csv->reader.line, column->field->name);
            *text_size += csv->reader.cells[column->cell].text.size;
        }
        bg_append_value(&csv->rows.children[i], &value);
    }
    bg_append_nested(&csv->rows);
    return BERGY_OK;
}

static bergy_status fill_defaults(const csv_source *csv, bg_column *batch, bergy_error *error) {
    for (size_t i = 0; i < csv->target_count; i++) {
        const bg_filler *filler = csv->targets[i].filler;
        if (filler) {
            bg_column_release(&batch->children[i]);
            BG_TRY_IN(filler->fill(filler, batch->length, &batch->children[i], error), error, "%s: column %s",
                      csv->file->location, csv->targets[i].field->name);
        }
    }
    return BERGY_OK;
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    csv_source *csv = (csv_source *)source;
    const size_t most_rows = BG_MIN(BATCH_CELLS / (csv->target_count + 1) + 1, MOST_BATCH_ROWS);
    for (size_t text_size = 0; csv->rows.length < most_rows && text_size < BATCH_TEXT_SIZE;) {
        BG_TRY_IN(bg_csv_next_row(csv->file, &csv->reader, error), error, "%s", csv->file->location);
        if (csv->reader.cell_count == 0) {
            break;
        }
        BG_TRY_IN(read_row(csv, &text_size, error), error, "%s", csv->file->location);
    }
    BG_TRY(bg_appender_finish(&csv->rows, batch, error));
    return batch->length > 0 ? fill_defaults(csv, batch, error) : BERGY_OK;
}

static void free_source(bg_batch_source *source) {
    csv_source *csv = (csv_source *)source;
    bg_appender_release(&csv->rows);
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
        csv->targets[csv->target_count] = (target){&columns->fields[csv->target_count], NO_CELL,
                                                   .filler = schema->children[csv->target_count].filler};
    }

    bergy_status status = match_columns(csv, error);
    if (status == BERGY_OK) {
        status = bg_appender_init(&csv->rows, schema, error);
    }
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
