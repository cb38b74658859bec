/* Limits on input, set above real use and checked before allocating. docs/limits.md lists them. */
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
/* Levels of XML in a store's reply, and the memory for a reply's headers. */
#define BG_MAX_XML_DEPTH 32
#define BG_MAX_HTTP_HEADERS_SIZE ((size_t)1 << 20)
/* The columns of a CSV or JSON file, and the bytes of one of its records. */
#define BG_MAX_TEXT_COLUMNS 20000
#define BG_MAX_TEXT_RECORD_SIZE ((size_t)512 << 20)

#endif
