/* Parquet files of one column, put together by hand, for what no writer at hand will produce. */
#ifndef BG_SUPPORT_CRAFTED_PARQUET_H
#define BG_SUPPORT_CRAFTED_PARQUET_H

#include "format/parquet/format.h"

#define CRAFTED_MOST 5

/* Each but the last is a group of one child. */
typedef struct crafted_element {
    const char *name;
    bg_repetition repetition;
    int id;         /* 0 for none */
    int annotation; /* a converted type plus one, or 0. A decimal is (9, 2) */
} crafted_element;

typedef struct crafted_page {
    bg_bytes body; /* levels and values, as stored */
    int count;
    bg_encoding encoding;
    bool is_dictionary;
    int size; /* once decompressed; 0 for the body's own */
} crafted_page;

/* The lists end at their first zeroed item. */
typedef struct crafted_file {
    crafted_element elements[CRAFTED_MOST];
    bg_parquet_type type;
    int type_length;
    int row_count;
    int codec;
    crafted_page pages[CRAFTED_MOST];
    bool has_zero_dictionary_offset;
    bool is_encrypted;

    bg_bytes min;
    bg_bytes max;
    bool has_old_bounds;
    bool has_null_count;
    int null_count;
} crafted_file;

/* Returns the path of the new file. */
const char *test_craft_parquet(const crafted_file *file);

#endif
