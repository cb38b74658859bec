/* Parquet's Thrift structs, as far as reading needs them. They borrow the bytes that they were parsed from.
 * Numbers that a file leaves out are negative. Nothing here has been checked against anything else. */
#ifndef BG_FORMAT_PARQUET_READ_METADATA_H
#define BG_FORMAT_PARQUET_READ_METADATA_H

#include "format/parquet/read/thrift.h"
#include "spec/extent.h"
#include "storage/storage.h"

/* The logical type of a schema element, also when it is given as an old converted type. */
typedef struct bg_annotation {
    bg_logical_type type;
    int32_t precision;
    int32_t scale;
    int32_t bit_width;
    bool is_unsigned;
    bool is_utc;
    int64_t per_second; /* 0 for a unit that we do not know */
    bg_bytes crs;
    int32_t algorithm;
} bg_annotation;

typedef struct bg_schema_element {
    bg_bytes name;
    int32_t type;
    int32_t type_length;
    int32_t repetition;
    int32_t child_count;
    bool has_field_id;
    int32_t field_id;
    bg_annotation annotation;
} bg_schema_element;

/* Bounds are absent when `data` is NULL. */
typedef struct bg_stored_statistics {
    bg_bytes min;
    bg_bytes max;
    bool is_old_order; /* the bounds were compared as signed, whatever their type */
    bool is_min_exact; /* the file says so */
    bool is_max_exact;
    int64_t null_count;
    int64_t nan_count;
    const bg_box *box; /* of a chunk of shapes, whose other bounds mean nothing; or NULL */
} bg_stored_statistics;

/* Reads the fields of a Statistics struct, and leaves the counts that it lacks. It borrows the bytes. */
void bg_statistics_parse(bg_thrift_reader *reader, bg_stored_statistics *statistics);

typedef struct bg_chunk_metadata {
    bool is_encrypted;
    bool is_elsewhere;
    bool is_all_dictionary; /* every data page is known to hold dictionary codes */
    int32_t codec;
    int64_t value_count;
    int64_t uncompressed_size;
    int64_t string_size; /* of the byte arrays once decoded */
    bg_file_range pages;
    bg_file_range offset_index;
    bg_file_range column_index;
    bg_file_range bloom_filter;
    bg_stored_statistics statistics;
} bg_chunk_metadata;

typedef struct bg_group_metadata {
    int64_t row_count;
    bg_chunk_metadata *chunks;
    size_t chunk_count;
} bg_group_metadata;

typedef struct bg_footer {
    bg_schema_element *elements;
    size_t element_count;
    bg_group_metadata *groups;
    size_t group_count;
    bg_column_order *orders;
    size_t order_count;
    bg_bytes pairs; /* the list of keys and values, and what follows it, unparsed */
} bg_footer;

bergy_status bg_footer_parse(bg_bytes bytes, bg_arena *arena, bg_footer *footer, bergy_error *error);

/* The value that the footer has for a key, or no bytes. */
bg_bytes bg_footer_value(const bg_footer *footer, bg_bytes key);

#endif
