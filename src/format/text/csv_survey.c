/* What each column of a CSV file can hold. */
#include "format/text/csv.h"

#include "format/text/plain_cells.h"

#include <inttypes.h>

/* So many are no slips. */
#define FEWEST_PADDED_IN_PROSE 20

/* Free text, such as excerpts, whose spaces are its own. */
static bool is_prose(const bg_shape *column) {
    return column->has_tight_text && column->padded_count >= FEWEST_PADDED_IN_PROSE;
}

static inline void observe_padding(bg_shape *column, const bg_cell *cell) {
    if (cell->size == 0) {
        return;
    }
    if (cell->is_quoted || !(bg_is_space(cell->data[0]) || bg_is_space(cell->data[cell->size - 1]))) {
        column->has_tight_text = true;
        return;
    }
    column->padded_count++;
}

static bool observe(bg_text_job *job, bg_shape *column, const bg_cell *cell) {
    const bg_bytes text = bg_trim(bg_cell_bytes(cell));
    observe_padding(column, cell);
    return bg_shape_observe(column, text, BG_AS_CELL, job->file->options->null_text, cell->data, &job->arena);
}

static bool survey_column(const bg_csv_rows *rows, size_t index) {
    bg_shape *column = &rows->job->columns.fields[index];
    const bg_cell *cells = rows->cells + index;
    size_t row = 0;
    while (row < rows->count && !bg_shape_is_text(column)) {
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
    for (const size_t end = is_prose(column) ? 0 : rows->count; row < end; row++) {
        observe_padding(column, cells + row * rows->width);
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
        const bergy_status status = bg_csv_rows_next(&rows, error);
        if (status != BERGY_OK) {
            bg_csv_check_for_backslashes(job->file, job->chunk.text);
            return status;
        }
        for (size_t i = 0; i < rows.width; i++) {
            BG_TRY_ALLOC(survey_column(&rows, i), error);
        }
        if (layout->is_header_quoted && !job->has_bare_cell) {
            job->has_bare_cell = has_bare_cell(&rows, layout->named_width);
        }
    } while (rows.count > 0);
    return BERGY_OK;
}

/* pandas numbers columns from 0, after those of its index. Gives the width if the header does not. */
static size_t find_first_numbered(const bg_text_file *file) {
    const bg_shape *columns = file->columns.fields;
    const size_t width = file->csv.width;
    int64_t last;
    if (!bg_parse_int64(columns[width - 1].name, &last) || (uint64_t)last >= width) {
        return width;
    }
    const size_t first = width - 1 - (size_t)last;
    for (size_t i = first; i < width; i++) {
        int64_t number;
        if (!bg_parse_int64(columns[i].name, &number) || (size_t)number != i - first) {
            return width;
        }
    }
    /* A lone 0 beside other text is more likely a value. */
    return last > 0 || first == 0 || columns[first - 1].is_unnamed ? first : width;
}

/* True when every column with a type has a header of that type, but for years and pandas's numbers. */
static bool header_looks_like_data(const bg_text_file *file) {
    const size_t first_numbered = find_first_numbered(file);
    bool has_value = false;
    for (size_t i = 0; i < file->csv.width; i++) {
        const bg_shape *column = &file->columns.fields[i];
        const bg_shape *header = &file->csv.first_row[i];
        if (bg_infer_primitive(column) == BG_STRING || column->is_unnamed) {
            continue;
        }
        if (!((header->readings[0] | header->readings[1]) & column->settled_readings)) {
            return false;
        }
        const bool is_year = file->csv.header_may_name_years && bg_spells_year(header->name);
        has_value |= header->has_value && !is_year && i < first_numbered;
    }
    return has_value;
}

bergy_status bg_csv_conclude(bg_text_file *file, bergy_error *error) {
    file->is_padded = file->csv.is_header_padded;
    for (size_t i = 0; i < file->csv.width; i++) {
        const bg_shape *column = &file->columns.fields[i];
        file->is_padded |= column->padded_count > 0 && bg_infer_primitive(column) != BG_STRING;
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
        return column->padded_count > 0 && file->options->padding == BERGY_PADDING_TRIM;
    }
    return column->padded_count > 0 && (file->is_padded || !is_prose(column));
}
