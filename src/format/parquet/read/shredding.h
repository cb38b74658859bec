/* How a file stores a variant: as a group of metadata, a value, and a typed value, which is a plain
 * column, a list or a struct whose members are again such a pair of values. */
#ifndef BG_FORMAT_PARQUET_READ_SHREDDING_H
#define BG_FORMAT_PARQUET_READ_SHREDDING_H

#include "format/parquet/read/schema.h"
#include "format/variant/encoding.h"

#define BG_NO_CHILD SIZE_MAX

typedef struct bg_shredded {
    bg_bytes name;
    size_t child;  /* its place in the struct above it */
    size_t number; /* its place among all pairs of the variant */
    size_t value_child;
    size_t typed_child;

    bg_variant_type type; /* of the typed value; BG_VARIANT_TRUE stands for booleans */
    int scale;
    struct bg_shredded *members; /* an array's element, or an object's fields in the order of their names */
    size_t member_count;
} bg_shredded;

typedef struct bg_shredding {
    size_t metadata_child;
    bg_shredded root;
    size_t pair_count;
} bg_shredding;

/* Fails for a group that is not laid out as a variant, and names the part that is not. */
bergy_status bg_shredding_find(const bg_stored_field *group, bg_arena *arena, bg_shredding *shredding,
                               bergy_error *error);

#endif
