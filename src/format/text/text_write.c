/* Rows as CSV, JSON or an aligned table. */
#include <bergy/text.h>

#include "base/sized.h"
#include "base/text.h"
#include "column/conform.h"
#include "format/text/cell_text.h"
#include "format/text/grid.h"
#include "spec/arrow_schema.h"

#define PIECE_SIZE (64 * BG_KIB)

typedef struct text_writer {
    bergy_text_options options;
    const bg_type *columns;
    bg_buffer out;
    bg_buffer cell;
    bg_grid grid;
    int64_t rows_written;
} text_writer;

/* Quotes set empty text apart from a null, keep spaces at either end, and keep a reader that guesses the
 * delimiter from finding another. */
static bool needs_quotes(bg_bytes text) {
    static const bool is_special[UINT8_MAX + 1] = {[','] = true, ['"'] = true, ['\n'] = true, ['\r'] = true,
                                                   [';'] = true, ['|'] = true, ['\t'] = true};
    for (size_t i = 0; i < text.size; i++) {
        if (is_special[text.data[i]]) {
            return true;
        }
    }
    return text.size == 0 || bg_trim(text).size < text.size;
}

/* Spreadsheets may skip the spaces before a formula. */
static bool looks_like_formula(bg_bytes text) {
    const bg_bytes trimmed = bg_trim(text);
    return (trimmed.size > 0 && bg_index_in("=+-@", *trimmed.data) >= 0) ||
           (text.size > 0 && bg_index_in("\t\r", *text.data) >= 0);
}

/* Writes what `cell` holds. */
static void put_csv_cell(text_writer *writer, bool is_number) {
    bg_buffer *cell = &writer->cell;
    if (!bg_buffer_reserve(cell, 1) || !cell->data) {
        return;
    }
    if (writer->options.escapes_formulas && !is_number && looks_like_formula(bg_buffer_bytes(cell))) {
        memmove(cell->data + 1, cell->data, cell->size++);
        *cell->data = '\'';
    }
    if (needs_quotes(bg_buffer_bytes(cell))) {
        bg_append_quoted(&writer->out, bg_buffer_bytes(cell), '"');
    } else {
        bg_buffer_append(&writer->out, cell->data, cell->size);
    }
}

static void write_csv_header(text_writer *writer) {
    for (size_t i = 0; i < writer->columns->field_count; i++) {
        writer->cell.size = 0;
        bg_buffer_append_text(&writer->cell, writer->columns->fields[i].name);
        put_csv_cell(writer, false);
        bg_buffer_append_byte(&writer->out, i + 1 < writer->columns->field_count ? ',' : '\n');
    }
}

/* Readers skip a line with no value. A row of nulls gets empty quotes where those can only mean a null. */
static size_t column_to_mark(const text_writer *writer, const bg_column *batch, size_t row) {
    size_t found = SIZE_MAX;
    for (size_t i = 0; i < batch->child_count; i++) {
        if (bg_column_is_valid(&batch->children[i], row)) {
            return SIZE_MAX;
        }
        found = bg_is_text_type(writer->columns->fields[i].type) ? found : BG_MIN(found, i);
    }
    return found;
}

static bergy_status write_cells(text_writer *writer, const bg_column *batch, size_t row, bergy_error *error) {
    const bool is_csv = writer->options.format == BERGY_TEXT_CSV;
    const size_t marked = column_to_mark(writer, batch, row);
    for (size_t i = 0; i < batch->child_count; i++) {
        const bergy_field *field = &writer->columns->fields[i];
        const bool is_valid = bg_column_is_valid(&batch->children[i], row);
        writer->cell.size = 0;
        BG_TRY(is_valid ? bg_append_cell_text(&writer->cell, field, &batch->children[i], row, error)
                        : BERGY_OK);

        if (!is_csv) {
            const bg_bytes cell = bg_buffer_bytes(&writer->cell);
            bg_grid_add(&writer->grid, is_valid ? &cell : NULL);
            continue;
        }
        if (is_valid || i == marked) {
            put_csv_cell(writer, bg_is_number_type(field->type));
        }
        bg_buffer_append_byte(&writer->out, i + 1 < batch->child_count ? ',' : '\n');
    }
    if (!is_csv) {
        bg_grid_flush(&writer->grid, false, &writer->out);
    }
    return BERGY_OK;
}

static bergy_status write_object(text_writer *writer, const bg_column *batch, size_t row,
                                 bergy_error *error) {
    const bool is_array = writer->options.format == BERGY_TEXT_JSON;
    writer->cell.size = 0;
    const bergy_field root = bg_root_field(writer->columns);
    BG_TRY(bg_append_cell_text(&writer->cell, &root, batch, row, error));
    bg_buffer_append_text(&writer->out, is_array && writer->rows_written > 0 ? ",\n" : "");
    bg_buffer_append(&writer->out, writer->cell.data, writer->cell.size);
    bg_buffer_append_text(&writer->out, is_array ? "" : "\n");
    return BERGY_OK;
}

static bergy_status deliver(text_writer *writer, bergy_error *error) {
    BG_TRY_ALLOC(!writer->out.failed && !writer->cell.failed, error);
    if (writer->out.size > 0 &&
        !writer->options.write(writer->options.context, (const char *)writer->out.data, writer->out.size)) {
        return BG_FAIL(error, BERGY_CANCELLED, "the output takes no more");
    }
    writer->out.size = 0;
    return BERGY_OK;
}

static bergy_status write_batch(text_writer *writer, const bg_column *batch, bergy_error *error) {
    for (size_t row = 0; row < batch->length; row++, writer->rows_written++) {
        if (writer->options.format == BERGY_TEXT_JSON || writer->options.format == BERGY_TEXT_JSON_LINES) {
            BG_TRY(write_object(writer, batch, row, error));
        } else {
            BG_TRY(write_cells(writer, batch, row, error));
        }
        if (writer->out.size >= PIECE_SIZE) {
            BG_TRY(deliver(writer, error));
        }
    }
    return BERGY_OK;
}

static bergy_status write_all(text_writer *writer, bg_batch_source *source, bergy_error *error) {
    const bergy_text_format format = writer->options.format;
    if (format == BERGY_TEXT_TABLE) {
        BG_TRY(bg_grid_start(&writer->grid, writer->columns, &writer->options, error));
    } else if (format == BERGY_TEXT_CSV) {
        write_csv_header(writer);
    }
    bg_buffer_append_text(&writer->out, format == BERGY_TEXT_JSON ? "[" : "");

    for (bool has_more = true; has_more;) {
        bg_column batch = {0};
        bergy_status status = source->next(source, &batch, error);
        if (status == BERGY_OK) {
            status = write_batch(writer, &batch, error);
        }
        has_more = batch.length > 0;
        bg_column_release(&batch);
        BG_TRY(status);
    }

    if (format == BERGY_TEXT_TABLE) {
        bg_grid_flush(&writer->grid, true, &writer->out);
    }
    bg_buffer_append_text(&writer->out, format == BERGY_TEXT_JSON ? "]\n" : "");
    return deliver(writer, error);
}

static bergy_status open_rows(text_writer *writer, struct ArrowArrayStream *rows, bg_arena *arena,
                              bg_batch_source **source, bergy_error *error) {
    if (!writer->options.write || (unsigned)writer->options.format > BERGY_TEXT_TABLE) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "writing text needs a format and a function that takes it");
    }
    bg_arrow_field *schema = BG_NEW(arena, bg_arrow_field, 1);
    BG_TRY_ALLOC(schema, error);
    if (writer->options.columns) {
        writer->columns = writer->options.columns->type;
    } else {
        BG_TRY(bg_stream_schema(rows, arena, schema, error));
        BG_TRY(bg_struct_from_arrow(schema, BG_KEEP_NANOSECONDS | BG_KEEP_UNKNOWN | BG_KEEP_VARIANTS, arena,
                                    &writer->columns, error));
    }
    BG_TRY(bg_struct_to_arrow(writer->columns, arena, schema, error));
    return bg_conform_open(rows, schema, source, error);
}

bergy_status bergy_io_write_text(struct ArrowArrayStream *rows, const bergy_text_options *options,
                                 bergy_error *error) {
    text_writer writer = {0};
    bg_sized_read(&writer.options, sizeof writer.options, options);

    bg_arena arena = {0};
    bg_batch_source *source;
    bergy_status status = open_rows(&writer, rows, &arena, &source, error);
    if (status == BERGY_OK) {
        status = write_all(&writer, source, error);
        source->free(source);
    }
    bg_stream_release(rows);
    bg_grid_release(&writer.grid);
    bg_buffer_release(&writer.cell);
    bg_buffer_release(&writer.out);
    bg_arena_release(&arena);
    return status;
}
