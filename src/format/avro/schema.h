/* Avro schemas, compiled from their JSON into a tree in an arena. */
#ifndef BG_FORMAT_AVRO_SCHEMA_H
#define BG_FORMAT_AVRO_SCHEMA_H

#include "base/arena.h"

typedef enum bg_avro_kind {
    BG_AVRO_NULL,
    BG_AVRO_BOOLEAN,
    BG_AVRO_INT,
    BG_AVRO_LONG,
    BG_AVRO_FLOAT,
    BG_AVRO_DOUBLE,
    BG_AVRO_BYTES,
    BG_AVRO_STRING,
    BG_AVRO_FIXED,
    BG_AVRO_ENUM,
    BG_AVRO_RECORD, /* a child for each field */
    BG_AVRO_ARRAY,  /* one child */
    BG_AVRO_MAP,    /* one child, the value; keys are strings */
    BG_AVRO_UNION,  /* a child for each branch */
} bg_avro_kind;

typedef struct bg_avro_node {
    bg_avro_kind kind;
    size_t size; /* of a fixed; or how many symbols an enum has */
    const bg_bytes *symbols;
    const char *logical_type; /* or NULL */
    int32_t precision;
    int32_t scale;
    bool is_empty; /* its values take no bytes */
    const struct bg_avro_node *children;
    size_t child_count;

    /* Of a record's field. */
    const char *name;
    int32_t field_id; /* negative when there is none */
} bg_avro_node;

/* Recursive types are refused: Iceberg has none. */
bergy_status bg_avro_schema_parse(bg_bytes json, bg_arena *arena, bg_avro_node *root, bergy_error *error);

/* The type of an optional value, or else the node itself. */
const bg_avro_node *bg_avro_without_null(const bg_avro_node *node);

#endif
