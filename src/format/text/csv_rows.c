/* Which records are rows of data. */
#include "format/text/csv.h"

#include "base/limits.h"

#include <inttypes.h>

#define CELLS_AT_ONCE ((size_t)2048)
#define FEWEST_ROWS_AT_ONCE ((size_t)16)
#define MOST_ROWS_AT_ONCE ((size_t)256)

static size_t rows_at_once(size_t width) {
    return BG_MAX(BG_MIN(CELLS_AT_ONCE / width, MOST_ROWS_AT_ONCE), FEWEST_ROWS_AT_ONCE);
}

bergy_status bg_csv_rows_start(bg_text_job *job, bg_csv_rows *rows, bergy_error *error) {
    const bg_csv_layout *layout = &job->file->csv;
    const size_t room = rows_at_once(layout->width) * layout->width + BG_MAX_TEXT_COLUMNS;
    *rows = (bg_csv_rows){job, .width = layout->width,
                          .cells = bg_pile_reserve(&job->cells, room * sizeof(bg_cell))};
    BG_TRY_ALLOC(rows->cells, error);
    BG_TRY(bg_splitter_start(&rows->splitter, job->chunk.text, layout->dialect, &job->marks, error));
    rows->splitter.position = job->position;
    return BERGY_OK;
}

/* Spreadsheets save lines with nothing but delimiters and spaces, so such a line is a row only when the
 * options name the empty text as null. Quotes make it one, unless everything has them. */
static bool skips_as_empty(bg_text_job *job, const bg_cell *cells, size_t count) {
    const bg_text_file *file = job->file;
    size_t quoted_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (bg_cell_is_filled(&cells[i])) {
            return false;
        }
        quoted_count += cells[i].is_quoted;
    }
    if (quoted_count > 0 && !(file->csv.is_header_quoted && quoted_count >= file->csv.named_width)) {
        return false;
    }
    if (count != file->csv.width) {
        return true;
    }
    const bool is_kept = file->options->null_text && !*file->options->null_text;
    job->empty_row_count += !is_kept;
    return !is_kept;
}

/* A delimiter at the end of a line makes an empty cell, in the header or in a row. */
static bergy_status fit_width(const bg_text_job *job, bg_cell *cells, size_t count, bergy_error *error) {
    const bg_csv_layout *layout = &job->file->csv;
    size_t filled_count = count;
    while (filled_count > layout->width && !bg_cell_is_filled(&cells[filled_count - 1])) {
        filled_count--;
    }
    const bool is_short = count < layout->named_width && !job->file->options->allows_short_rows;
    if (is_short || filled_count > layout->width) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "line %" PRId64 " has %zu %s, but the %s has %zu; %s",
                       bg_chunk_line_at(&job->chunk, cells->data), count, count == 1 ? "value" : "values",
                       layout->header_line ? "header" : "first row", layout->width,
                       is_short ? "if it is not cut off, --allow-short-rows makes the rest null"
                                : "a value that holds the delimiter needs quotes, or give --delimiter or "
                                  "--header-line");
    }
    for (; count < layout->width; count++) {
        cells[count] = (bg_cell){cells->data};
    }
    return BERGY_OK;
}

bergy_status bg_csv_rows_next(bg_csv_rows *rows, bergy_error *error) {
    bg_text_job *job = rows->job;
    bg_splitter *splitter = &rows->splitter;
    const size_t most = rows_at_once(rows->width);
    for (rows->count = 0; rows->count < most && splitter->position < splitter->text.size;) {
        bg_cell *cells = rows->cells + rows->count * rows->width;
        size_t count = 0;
        const char *flaw = bg_split_record(splitter, cells, &count);
        if (flaw) {
            return BG_FAIL(error, BERGY_INVALID_DATA, "line %" PRId64 ": %s",
                           bg_chunk_line_at(&job->chunk, splitter->text.data + splitter->position), flaw);
        }
        if (bg_cell_is_filled(cells) || !skips_as_empty(job, cells, count)) {
            BG_TRY(count == rows->width ? BERGY_OK : fit_width(job, cells, count, error));
            rows->count++;
        }
    }
    job->position = splitter->position;
    return BERGY_OK;
}
