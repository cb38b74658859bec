/* The records of a delimited text file, as UTF-8 cells, read through a window. */
#ifndef BG_FORMAT_TEXT_RECORDS_H
#define BG_FORMAT_TEXT_RECORDS_H

#include "storage/storage.h"

typedef enum bg_encoding {
    BG_ENCODING_UTF8,
    BG_ENCODING_UTF16_LITTLE,
    BG_ENCODING_UTF16_BIG,
    BG_ENCODING_WINDOWS_1252,
} bg_encoding;

typedef struct bg_cell {
    bg_bytes text;
    bool is_quoted;
} bg_cell;

typedef struct bg_record_reader {
    bg_input *input;
    bg_encoding encoding;
    uint8_t delimiter;

    int64_t offset; /* in the file, of what the window has not had yet */
    bg_buffer undecoded;
    bg_buffer window;
    size_t position;
    int64_t next_line;
    /* Of those that bg_csv_next_row passed over, which may have been rows of nulls. */
    int64_t empty_row_count;

    /* The last record, which lasts until the next is read. There are no cells only at the end. */
    bg_buffer cell_list;
    bg_cell *cells;
    size_t cell_count;
    int64_t line;
} bg_record_reader;

/* Reads the whole file. One that is not text, such as a workbook, is refused by name. */
bergy_status bg_detect_encoding(bg_input *input, bg_encoding *encoding, bergy_error *error);
const char *bg_encoding_name(bg_encoding encoding);

/* Starts at the top of the file. The input stays the caller's. */
bg_record_reader bg_record_reader_start(bg_input *input, bg_encoding encoding, uint8_t delimiter);
bergy_status bg_record_reader_next(bg_record_reader *reader, bergy_error *error);
void bg_record_reader_release(bg_record_reader *reader);

/* Appends the file's next piece to the window, as UTF-8. */
bergy_status bg_record_reader_fill(bg_record_reader *reader, bergy_error *error);

#endif
