/* Reading CSV and JSON files, in two passes. The survey reads each whole file for its layout and for what its
 * columns can hold, so that a late value widens a type rather than failing. The second pass makes batches.
 * Both cut the files into chunks, which all threads work on; see pass.h. */
#ifndef BG_FORMAT_TEXT_TEXT_FILE_H
#define BG_FORMAT_TEXT_TEXT_FILE_H

#include "column/stream.h"
#include "format/codec/codec.h"
#include "format/text/binding.h"
#include "format/text/records.h"
#include "storage/storage.h"

#include <stdatomic.h>

typedef struct bg_csv_layout {
    bg_dialect dialect;
    int64_t header_line; /* 0 for none */
    size_t width;
    size_t named_width; /* without the unnamed columns at the end */
    bool is_header_padded;
    bool is_header_quoted; /* all of it */
    bool header_may_be_data;
    bool header_may_name_years; /* it has more of them than the row under it */
    const bg_shape *first_row;  /* what the header would be as values */
} bg_csv_layout;

/* A chunk that the survey found. */
typedef struct bg_cut {
    uint32_t size;
    uint32_t line_count;
} bg_cut;

typedef struct bg_text_file {
    /* The caller sets these. */
    const char *name; /* for messages */
    const char *location;
    int64_t size;
    const bg_storage *storage;
    const bergy_read_options *options;
    bergy_input_format format; /* as its name or the options say */
    bool prefers_tabs;

    /* A record was broken near a backslash and a quote, so the survey starts again and takes those for
     * escapes. */
    atomic_bool needs_backslashes;

    /* From its start, before any of its chunks is worked on. */
    bool has_layout;
    bool is_json;
    bool is_array;
    size_t data_start; /* in the text */
    bg_csv_layout csv;

    /* From the survey. */
    bg_codec codec;
    const char *encoding;
    const bg_cut *cuts; /* all but the last, which the second pass need not look for */
    size_t cut_count;
    bool is_cut;
    bg_shape columns;
    int64_t empty_row_count;
    bool has_bare_cell; /* looked for only under a quoted header; with none, "" is a null */
    bool is_padded;     /* so spaces around text mean nothing, even in prose */

    bg_binding binding;
} bg_text_file;

/* Is told, on the calling thread, how many more bytes of the files are done. A failure ends the work. */
typedef struct bg_text_progress {
    bergy_status (*advance)(void *context, int64_t bytes, bergy_error *error);
    void *context;
} bg_text_progress;

/* What it finds lives in the arena. */
bergy_status bg_text_survey(bg_text_file *files, size_t count, bg_text_progress progress, bg_arena *arena,
                            bergy_error *error);

/* `schema` is the Arrow form of `columns`. A column that the file lacks comes from its filler, or is null. */
bergy_status bg_text_bind(bg_text_file *file, const bg_type *columns, const bg_arrow_field *schema,
                          bg_arena *arena, bergy_error *error);

/* What was detected in a surveyed file, and what its user might not expect. It says more once it is bound. */
void bg_text_describe(const bg_text_file *file, bg_buffer *text);

/* Batches of bound files, which must outlive the source. */
bergy_status bg_text_open(bg_text_file *files, size_t count, const bg_arrow_field *schema,
                          bg_text_progress progress, bg_batch_source **source, bergy_error *error);

static inline bg_clues bg_text_clues(const bg_text_file *file) {
    return (bg_clues){file->options, &file->columns, file->csv.dialect.delimiter};
}

#endif
