/* What each column of a CSV file can hold. */
#include "format/text/csv.h"

#include "format/text/plain_cells.h"

#include <inttypes.h>

#define EARLIEST_YEAR 1800
#define LATEST_YEAR 2200

static bool observe(bg_text_job *job, bg_shape *column, const bg_cell *cell) {
    const bg_bytes text = bg_trim(bg_cell_bytes(cell));
    if (text.size > 0) {
        const bool is_padded = !cell->is_quoted && text.size < cell->size;
        column->has_padded_text |= is_padded;
        column->has_tight_text |= !is_padded;
    }
    return bg_shape_observe(column, text, BG_AS_CELL, job->file->options->null_text, cell->data, &job->arena);
}

static bool survey_column(const bg_csv_rows *rows, size_t index) {
    bg_shape *column = &rows->job->columns.fields[index];
    const bg_cell *cells = rows->cells + index;
    for (size_t row = 0; row < rows->count && !(bg_shape_is_text(column) && column->has_tight_text);) {
        const size_t covered_count = bg_shape_covers_cells(
            column, (bg_cell_run){cells + row * rows->width, rows->width, rows->count - row});
        column->typed_count += covered_count;
        row += covered_count;

        for (const size_t end = BG_MIN(row + BG_CELLS_BETWEEN_TRIES, rows->count); row < end; row++) {
            const bg_cell *cell = cells + row * rows->width;
            if (bg_shape_covers(column, bg_cell_bytes(cell), BG_AS_CELL)) {
                column->typed_count++;
            } else if (cell->size > 0 && !observe(rows->job, column, cell)) {
                return false;
            }
        }
    }
    return true;
}

static bool has_bare_cell(const bg_csv_rows *rows, size_t named_width) {
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t i = 0; i < named_width; i++) {
            if (!rows->cells[row * rows->width + i].is_quoted) {
                return true;
            }
        }
    }
    return false;
}

bergy_status bg_csv_survey(bg_text_job *job, bergy_error *error) {
    const bg_csv_layout *layout = &job->file->csv;
    job->columns.field_count = layout->width;
    job->columns.fields = BG_NEW(&job->arena, bg_shape, layout->width);
    BG_TRY_ALLOC(job->columns.fields, error);
    for (size_t i = 0; i < layout->width; i++) {
        job->columns.fields[i] = bg_shape_start(layout->first_row[i].name);
    }

    bg_csv_rows rows;
    BG_TRY(bg_csv_rows_start(job, &rows, error));
    do {
        BG_TRY(bg_csv_rows_next(&rows, error));
        for (size_t i = 0; i < rows.width; i++) {
            BG_TRY_ALLOC(survey_column(&rows, i), error);
        }
        if (layout->is_header_quoted && !job->has_bare_cell) {
            job->has_bare_cell = has_bare_cell(&rows, layout->named_width);
        }
    } while (rows.count > 0);
    return BERGY_OK;
}

/* Columns are named after years, and pandas numbers them. */
static bool is_usual_name(bg_bytes name, size_t index) {
    int64_t number;
    return bg_parse_int64(name, &number) && ((number >= EARLIEST_YEAR && number <= LATEST_YEAR) ||
                                             (number >= 0 && (size_t)number + 1 - index <= 1));
}

/* True when every column with a type has a header of that type. */
static bool header_looks_like_data(const bg_text_file *file) {
    size_t typed_count = 0;
    size_t usual_count = 0;
    for (size_t i = 0; i < file->csv.width; i++) {
        const bg_shape *column = &file->columns.fields[i];
        const bg_shape *header = &file->csv.first_row[i];
        if (bg_infer_primitive(column) == BG_STRING || column->is_unnamed) {
            continue;
        }
        if (!((header->readings[0] | header->readings[1]) & column->settled_readings)) {
            return false;
        }
        typed_count += header->has_value;
        usual_count += is_usual_name(header->name, i);
    }
    /* A first row that starts with the id 0 is no numbering. */
    const bool is_numbered_alone = usual_count == 1 && file->csv.width > 1 && typed_count == 1 &&
                                   bg_bytes_equal(file->csv.first_row->name, bg_bytes_of_text("0"));
    return typed_count > usual_count || is_numbered_alone;
}

bergy_status bg_csv_conclude(bg_text_file *file, bergy_error *error) {
    file->is_padded = file->csv.is_header_padded;
    for (size_t i = 0; i < file->csv.width; i++) {
        const bg_shape *column = &file->columns.fields[i];
        file->is_padded |= column->has_padded_text && bg_infer_primitive(column) != BG_STRING;
    }
    if (file->csv.header_may_be_data && header_looks_like_data(file)) {
        return BG_FAIL(error, BERGY_INVALID_DATA,
                       "line %" PRId64
                       " looks like data, not a header; give --no-header, or --header-line %" PRId64,
                       file->csv.header_line, file->csv.header_line);
    }
    return BERGY_OK;
}

bool bg_csv_trims(const bg_text_file *file, const bg_shape *column) {
    if (file->options->padding != BERGY_PADDING_DETECT) {
        return file->options->padding == BERGY_PADDING_TRIM;
    }
    return file->is_padded || (column->has_padded_text && !column->has_tight_text);
}
