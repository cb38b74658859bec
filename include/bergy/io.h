/* Plain files, outside any table, as Arrow streams. */
#ifndef BERGY_IO_H
#define BERGY_IO_H

#include <bergy/text.h>

BERGY_BEGIN_DECLARATIONS

/* Streams any Parquet file, with the Arrow types that its own types stand for. */
BERGY_API bergy_status bergy_io_read_parquet(const char *location, struct ArrowArrayStream *stream,
                                             bergy_error *error);

/* Writes rows to one Parquet file, replacing any that is there. Types become their Iceberg forms. */
BERGY_API bergy_status bergy_io_write_parquet(struct ArrowArrayStream *rows, const char *location,
                                              bergy_error *error);

typedef enum bergy_date_order {
    BERGY_DATE_ORDER_DETECT = 0,
    BERGY_DATE_ORDER_DAY_FIRST = 1,
    BERGY_DATE_ORDER_MONTH_FIRST = 2,
} bergy_date_order;

typedef struct bergy_read_options {
    size_t size;
    /* The columns to give, such as a table's schema. With none, they are those of the first Parquet
     * file, or else all that the CSV files have, with the narrowest types that lose nothing. */
    const bergy_field *columns;

    /* For CSV. What is left at zero is detected, and a file that leaves it open is an error. */
    char delimiter;
    char decimal_mark;
    bergy_date_order date_order;
    /* Stands for null in every column, of text too; "" also keeps lines of only delimiters. */
    const char *null_text;

    /* Is told, before the call returns, of each CSV file that is not plain UTF-8 with commas or has empty
     * lines, and of each column that a few odd values turn into text. */
    void (*on_note)(void *context, const char *note);
    void *note_context;

    /* Gives all the columns that any file has, and only those. `columns` then decides the types of those that
     * it has, but for nested ones. */
    bool takes_columns_of_files;
} bergy_read_options;

/* Streams CSV and Parquet files one after another. Columns match by name. */
BERGY_API bergy_status bergy_io_read_files(const char *const *locations, size_t count,
                                           const bergy_read_options *options, struct ArrowArrayStream *stream,
                                           bergy_error *error);

BERGY_END_DECLARATIONS

#endif
