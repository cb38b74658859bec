/* Limits on input, set above real use and checked before allocating. docs/reliability.md lists them. */
#ifndef BG_BASE_LIMITS_H
#define BG_BASE_LIMITS_H

#include <stddef.h>

/* Levels of struct, list and map in a schema. */
#define BG_MAX_TYPE_DEPTH 128
/* A level of a schema takes up to four levels of JSON. */
#define BG_MAX_JSON_DEPTH 640
/* Levels of objects and arrays in a variant that is written as JSON. */
#define BG_MAX_VARIANT_DEPTH 1024
/* Levels of AND, OR and NOT in a filter, after chains of one operator are flattened. */
#define BG_MAX_FILTER_DEPTH 256
/* A metadata file, manifest or Avro block, once decompressed. */
#define BG_MAX_METADATA_SIZE ((size_t)2 << 30)
/* Such data may always expand to this size, and further only by this ratio, so that a small file cannot
 * take all memory. */
#define BG_MAX_FREELY_EXPANDED_SIZE ((size_t)128 << 20)
#define BG_MAX_EXPANSION 64
/* Levels of XML in a store's reply, and the memory for a reply's headers and body. */
#define BG_MAX_XML_DEPTH 32
#define BG_MAX_HTTP_HEADERS_SIZE ((size_t)1 << 20)
#define BG_MAX_HTTP_BODY_SIZE ((size_t)256 << 20)
/* The columns of a CSV or JSON file, and the bytes of one of its records. */
#define BG_MAX_TEXT_COLUMNS 20000
#define BG_MAX_TEXT_RECORD_SIZE ((size_t)256 << 20)

/* A limit that is a plain number, for a message that is not formatted. */
#define BG_LIMIT_TEXT(limit) BG_LIMIT_DIGITS(limit)
#define BG_LIMIT_DIGITS(number) #number

static inline size_t bg_max_expanded_size(size_t compressed_size) {
    if (compressed_size > BG_MAX_METADATA_SIZE / BG_MAX_EXPANSION) {
        return BG_MAX_METADATA_SIZE;
    }
    const size_t size = compressed_size * BG_MAX_EXPANSION;
    return size > BG_MAX_FREELY_EXPANDED_SIZE ? size : BG_MAX_FREELY_EXPANDED_SIZE;
}

#endif
