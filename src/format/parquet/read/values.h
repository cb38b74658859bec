/* Decodes a page's values, plain or dictionary codes, straight into a column's buffers. They lie together
 * there, with no room for nulls, until the column is finished. */
#ifndef BG_FORMAT_PARQUET_READ_VALUES_H
#define BG_FORMAT_PARQUET_READ_VALUES_H

#include "column/mask.h"
#include "format/parquet/read/convert.h"
#include "format/parquet/read/rle.h"

/* The most entries that are decoded at once: their levels and codes stay in the nearest cache. */
#define BG_STEP ((size_t)2048)

typedef struct bg_stored_dictionary {
    bg_column values; /* converted */
    size_t longest;   /* of strings */
    bool is_uniform;  /* all strings are that long */
} bg_stored_dictionary;

typedef struct bg_value_source {
    bg_bytes plain;
    bg_rle_decoder codes;
    const bg_stored_dictionary *dictionary; /* NULL for plain values */
} bg_value_source;

typedef struct bg_value_sink {
    const bg_conversion *conversion;
    bg_column *column;
    bool wants_codes; /* 4-byte codes in place of their values; only with no selection */

    size_t count;
    size_t text_size;
    size_t expected_count; /* guesses that spare growing the buffers */
    size_t expected_text_size;

    size_t size_limit; /* of any one buffer */
    bool is_over_limit;
} bg_value_sink;

/* `dictionary` is NULL unless the bytes are codes. */
bergy_status bg_value_source_start(bg_value_source *source, bg_bytes bytes,
                                   const bg_stored_dictionary *dictionary, bergy_error *error);

/* `width` is that of a plain value. */
bergy_status bg_value_source_skip(bg_value_source *source, size_t width, size_t count, bergy_error *error);

/* Passes up to BG_STEP values, and adds those that are selected, or all if `selection` is NULL. */
bergy_status bg_value_source_read(bg_value_source *source, size_t count, const uint64_t *selection,
                                  bg_value_sink *sink, bergy_error *error);

/* Grows a buffer of the sink's column, or of one above it, to at least `size` bytes, within the limit. */
bergy_status bg_value_sink_reserve(bg_value_sink *sink, bg_block **block, size_t size, size_t expected_size,
                                   bergy_error *error);

/* Moves the values to the valid rows of the column, whose length and validity are final. */
bergy_status bg_value_sink_finish(bg_value_sink *sink, bergy_error *error);

/* Fills a zeroed dictionary, whose column the caller releases on failure too. */
bergy_status bg_stored_dictionary_decode(bg_stored_dictionary *dictionary, const bg_conversion *conversion,
                                         bg_bytes plain, size_t count, bergy_error *error);

#endif
