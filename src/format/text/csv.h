/* Reading CSV, in two passes. The survey reads the whole file for its layout and for what each column can
 * hold, so that a late value widens a type rather than failing. The second pass makes batches. */
#ifndef BG_FORMAT_TEXT_CSV_H
#define BG_FORMAT_TEXT_CSV_H

#include <bergy/io.h>

#include "column/stream.h"
#include "format/text/records.h"
#include "format/text/spelling.h"

typedef struct bg_csv_column {
    const char *name;
    bool is_unnamed;
    bool has_text;  /* in any cell */
    bool has_value; /* that tells its type */
    unsigned readings[BG_CONVENTION_COUNT];
    bg_convention last_standing; /* of the two, the one that read the cells for longer */
    const char *two_way_cell;    /* the first that the conventions read differently, or NULL */
    int64_t two_way_line;
    bool has_comma;

    size_t typed_count;
    size_t odd_count; /* of cells that can only be text, counted up to a few */
    const char *odd_cell;
    int64_t odd_line;
} bg_csv_column;

typedef struct bg_csv_file {
    const char *location;
    bergy_read_options options;
    bg_encoding encoding;
    uint8_t delimiter;
    int64_t header_line;
    bool has_title;
    bool is_padded;     /* the header is, so spaces around text mean nothing */
    bool quotes_always; /* the header does, so "" may be a null */
    bg_csv_column *columns;
    size_t column_count;
    int64_t empty_row_count;
} bg_csv_file;

/* Finds the encoding, the delimiter and the header. */
bergy_status bg_csv_find_layout(bg_input *input, bg_arena *arena, bg_csv_file *file, bergy_error *error);

/* Moves to the next row of data, which has a cell for each column; or to the end, which has none. */
bergy_status bg_csv_next_row(const bg_csv_file *file, bg_record_reader *reader, bergy_error *error);

bergy_status bg_csv_survey(const char *location, const bergy_read_options *options, bg_arena *arena,
                           bg_csv_file *file, bergy_error *error);

/* Tells the options' listener what it might not expect. */
bergy_status bg_csv_report(const bg_csv_file *file, bg_arena *arena, bergy_error *error);

/* The columns of some files, by name, each with the narrowest type that loses nothing. */
bergy_status bg_csv_infer_columns(const bg_csv_file *files, size_t count, bg_arena *arena,
                                  const bg_type **columns, bergy_error *error);

/* Fails when only the user can tell. */
bergy_status bg_csv_choose_convention(const bg_csv_file *file, size_t column, const bg_type *type,
                                      bg_convention *convention, bergy_error *error);

/* Batches of `columns`, whose Arrow form is `schema`. All must outlive the source. A column that the file
 * lacks comes from its filler, or is null. */
bergy_status bg_csv_open(const bg_csv_file *file, const bg_type *columns, const bg_arrow_field *schema,
                         bg_batch_source **source, bergy_error *error);

#endif
