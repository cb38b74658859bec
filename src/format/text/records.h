/* The records of delimited text: RFC 4180, with any line ending, and with spaces allowed around a quoted
 * cell. A quote that does not start a cell is an ordinary character. */
#ifndef BG_FORMAT_TEXT_RECORDS_H
#define BG_FORMAT_TEXT_RECORDS_H

#include "base/buffer.h"
#include "format/text/marks.h"

/* UTF-8 never has it. */
#define BG_NO_QUOTE 0xFF

typedef struct bg_dialect {
    uint8_t delimiter;
    uint8_t quote;
    bool uses_backslashes; /* inside quotes, before a quote or a backslash, as Spark does */
} bg_dialect;

typedef struct bg_cell {
    const uint8_t *data; /* inside any quotes */
    uint32_t size;
    bool is_quoted;
    bool has_escapes;
} bg_cell;

static inline bg_bytes bg_cell_bytes(const bg_cell *cell) {
    return bg_bytes_of(cell->data, cell->size);
}

/* What the cell stands for, padded, perhaps in `scratch`; check that for failure. */
bg_bytes bg_cell_text(const bg_cell *cell, bg_dialect dialect, bg_buffer *scratch);

/* The text is padded, and a zero byte follows it. */
typedef struct bg_splitter {
    bg_bytes text;
    bg_dialect dialect;
    const uint64_t *marks;
    size_t position;
    bool ends_in_quotes; /* as found by the last split */
} bg_splitter;

bergy_status bg_splitter_start(bg_splitter *splitter, bg_bytes text, bg_dialect dialect, bg_pile *memory,
                               bergy_error *error);

/* Splits the record at `position`, which is before the end, into room for BG_MAX_TEXT_COLUMNS cells, and
 * moves on. Returns NULL, or else what is wrong with the record. */
const char *bg_split_record(bg_splitter *splitter, bg_cell *cells, size_t *count);

/* Where the last record ends that more text could not change; or 0. */
bergy_status bg_find_end_of_records(bg_bytes text, bg_dialect dialect, bg_pile *memory, size_t *end,
                                    bergy_error *error);

#endif
