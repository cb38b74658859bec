/* CSV's part in reading text files. */
#ifndef BG_FORMAT_TEXT_CSV_H
#define BG_FORMAT_TEXT_CSV_H

#include "format/text/pass.h"

/* Finds the delimiter and the header in a file's first text, and moves `data_start` past that. */
bergy_status bg_csv_find_layout(bg_text_file *file, bg_bytes text, bool is_whole, bg_arena *arena,
                                bergy_error *error);

/* For text with a broken record, which escapes might explain. */
void bg_csv_check_for_backslashes(bg_text_file *file, bg_bytes text);

bool bg_spells_year(bg_bytes text);

/* A few rows of data at a time, so that each column's cells are still in the cache when its turn comes. */
typedef struct bg_csv_rows {
    bg_text_job *job;
    bg_splitter splitter;
    size_t width;
    size_t count;
    bg_cell *cells; /* row by row */
} bg_csv_rows;

bergy_status bg_csv_rows_start(bg_text_job *job, bg_csv_rows *rows, bergy_error *error);
/* Moves the job's position on. There are no rows only at the chunk's end. */
bergy_status bg_csv_rows_next(bg_csv_rows *rows, bergy_error *error);

static inline bool bg_cell_is_filled(const bg_cell *cell) {
    return cell->size > 0 && (cell->data[0] > ' ' || bg_trim(bg_cell_bytes(cell)).size > 0);
}

bergy_status bg_csv_survey(bg_text_job *job, bergy_error *error);
/* Once all chunks are surveyed. */
bergy_status bg_csv_conclude(bg_text_file *file, bergy_error *error);
/* Whether spaces around a column's text are dropped. */
bool bg_csv_trims(const bg_text_file *file, const bg_shape *column);

bergy_status bg_csv_read(bg_text_job *job, bergy_error *error);

#endif
