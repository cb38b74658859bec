/* A file's schema as structs, lists, maps and leaves, whichever of Parquet's layouts it uses for them.
 *
 * Each entry of a column has a repetition and a definition level. It makes a slot of a field when its
 * repetition level is at most the field's `repetition` and its definition level at least `slot_level`.
 * That slot is not null when the definition level also reaches `valid_level`. */
#ifndef BG_FORMAT_PARQUET_READ_SCHEMA_H
#define BG_FORMAT_PARQUET_READ_SCHEMA_H

#include "column/arrow_field.h"
#include "format/parquet/read/metadata.h"

typedef enum bg_stored_kind {
    BG_STORED_LEAF,
    BG_STORED_STRUCT,
    BG_STORED_LIST, /* one child */
    BG_STORED_MAP,  /* two children */
} bg_stored_kind;

typedef struct bg_stored_field {
    bg_stored_kind kind;
    const char *name;
    const bg_schema_element *element;
    bool has_field_id;
    bool is_optional;

    uint32_t repetition;
    uint32_t slot_level;
    uint32_t valid_level;
    size_t column; /* a leaf's place among the chunks of a row group */

    const struct bg_stored_field *parent;
    struct bg_stored_field *children;
    size_t child_count;
} bg_stored_field;

typedef struct bg_stored_schema {
    bg_stored_field root;
    size_t column_count;
    bool has_field_ids;
} bg_stored_schema;

/* The schema must not move afterwards. */
bergy_status bg_stored_schema_build(const bg_footer *footer, bg_arena *arena, bg_stored_schema *schema,
                                    bergy_error *error);

/* The bytes of a leaf's plain value. It is 1 for a boolean, and 0 for a byte array. */
size_t bg_stored_width(const bg_stored_field *leaf);

/* The Arrow type that a leaf stands for. An annotation that does not suit its physical type is ignored. */
bg_arrow_field bg_stored_leaf_type(const bg_stored_field *leaf);

/* The same for the whole file, with names and ids. INT96 becomes microseconds, which hold all its dates.
 * Variants, geometries and geographies take the form that they have in a table. */
bergy_status bg_stored_schema_to_arrow(const bg_stored_schema *schema, const bg_footer *footer,
                                       bg_arena *arena, bg_arrow_field *arrow, bergy_error *error);

/* A variant's group as the plain columns that it is stored in, all nullable. */
bergy_status bg_stored_variant_to_arrow(const bg_stored_field *group, bg_arena *arena, bg_arrow_field *arrow,
                                        bergy_error *error);

/* Puts the field's dotted name before an error's message. */
void bg_stored_field_blame(const bg_stored_field *field, bergy_error *error);

#endif
