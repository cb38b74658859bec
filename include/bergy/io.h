/* Plain files, outside any table, as Arrow streams. */
#ifndef BERGY_IO_H
#define BERGY_IO_H

#include <bergy/runtime.h>
#include <bergy/storage.h>
#include <bergy/text.h>

BERGY_BEGIN_DECLARATIONS

/* Streams any Parquet file, with the Arrow types that its own types stand for. An object store is reached
 * with the credentials of the environment. */
BERGY_API bergy_status bergy_io_read_parquet(const char *location, struct ArrowArrayStream *stream,
                                             bergy_error *error);
/* The same through a storage, which need not outlive the stream. */
BERGY_API bergy_status bergy_io_read_parquet_from(bergy_storage *storage, const char *location,
                                                  struct ArrowArrayStream *stream, bergy_error *error);

/* Writes rows to one Parquet file, replacing any that is there. Types become their Iceberg forms. */
BERGY_API bergy_status bergy_io_write_parquet(struct ArrowArrayStream *rows, const char *location,
                                              bergy_error *error);

typedef enum bergy_date_order {
    BERGY_DATE_ORDER_DETECT = 0,
    BERGY_DATE_ORDER_DAY_FIRST = 1,
    BERGY_DATE_ORDER_MONTH_FIRST = 2,
} bergy_date_order;

typedef enum bergy_input_format {
    BERGY_INPUT_DETECT = 0,
    BERGY_INPUT_CSV = 1,
    BERGY_INPUT_JSON = 2, /* objects one after another, as in JSON Lines, or in one array */
    BERGY_INPUT_PARQUET = 3,
} bergy_input_format;

/* Spaces around text that is not in quotes. */
typedef enum bergy_padding {
    BERGY_PADDING_DETECT = 0,
    BERGY_PADDING_TRIM = 1,
    BERGY_PADDING_KEEP = 2,
} bergy_padding;

#define BERGY_NO_HEADER (-1)

/* What is left at zero is detected, and a file that leaves it open is an error. */
typedef struct bergy_read_options {
    size_t size;
    /* The columns to give, such as a table's schema. With none, they are all that the files have, with the
     * narrowest types that lose nothing. */
    const bergy_field *columns;

    char delimiter;
    char decimal_mark;
    bergy_date_order date_order;
    /* Stands for null in every column, of text too; "" also keeps lines of only delimiters. */
    const char *null_text;

    /* Is told, before the call returns, what was detected in each text file, and which files were left out.
     */
    void (*on_note)(void *context, const char *note);
    void *note_context;

    /* Gives all the columns that any file has, and only those. `columns` then decides the types of those that
     * it has, and of their fields. */
    bool takes_columns_of_files;

    bergy_input_format format;
    const char *encoding; /* by a name that iconv knows */
    int64_t header_line;  /* from 1, or BERGY_NO_HEADER */
    char quote;           /* by default " */
    bool ignores_quotes;
    bergy_padding padding;
    bool renames_duplicates; /* a second column `id` becomes `id_2` */
    bool allows_short_rows;  /* the values that a row lacks at its end are null */

    /* Reaches object stores; by default, with the environment's credentials. It need not outlive the call. */
    bergy_storage *storage;
    /* Follows the bytes of the files, during the call and while the stream is read. */
    bergy_monitor monitor;
} bergy_read_options;

/* Streams CSV, JSON and Parquet files one after another. Columns match by name. A location is a file, a
 * folder, a pattern with *, or "-" for standard input. The call reads each text file once for its types. */
BERGY_API bergy_status bergy_io_read_files(const char *const *locations, size_t count,
                                           const bergy_read_options *options, struct ArrowArrayStream *stream,
                                           bergy_error *error);

BERGY_END_DECLARATIONS

#endif
