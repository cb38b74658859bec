/* Between Iceberg's types and Arrow's. Each Iceberg type has one Arrow form, which scans return and
 * writers take: plain strings and lists, decimal128, microseconds, "UTC", and arrow.uuid. */
#ifndef BG_SPEC_ARROW_SCHEMA_H
#define BG_SPEC_ARROW_SCHEMA_H

#include "column/arrow_field.h"
#include "spec/schema.h"

/* A variant is a struct of two binary children, which are empty under its null rows. */
enum {
    BG_VARIANT_METADATA_PART,
    BG_VARIANT_VALUE_PART,
    BG_VARIANT_PART_COUNT,
};

const char *bg_variant_part_name(size_t part);
bool bg_arrow_is_variant(const bg_arrow_field *arrow);

bg_arrow_type bg_arrow_type_of(const bg_type *type);

/* The Arrow field borrows the Iceberg field's names. */
bergy_status bg_field_to_arrow(const bergy_field *field, bg_arena *arena, bg_arrow_field *arrow,
                               bergy_error *error);

/* The same for a schema's struct, as a nameless struct. */
bergy_status bg_struct_to_arrow(const bg_type *type, bg_arena *arena, bg_arrow_field *arrow,
                                bergy_error *error);

/* Which of format version 3's types an import keeps: a sum of these. Without them it gives version 2's. */
enum {
    BG_KEEP_NANOSECONDS = 1,
    BG_KEEP_UNKNOWN = 2,
    BG_KEEP_VARIANTS = 4,
    BG_KEEP_SHAPES = 8,
};

/* Those that a table of a format version has. */
static inline unsigned bg_kept_types(int64_t format_version) {
    return format_version >= 3 ? BG_KEEP_NANOSECONDS | BG_KEEP_UNKNOWN | BG_KEEP_VARIANTS | BG_KEEP_SHAPES
                               : 0;
}

/* The struct that holds an Arrow struct's values. Fields keep their ids if all have distinct ones, and else
 * get new ones. */
bergy_status bg_struct_from_arrow(const bg_arrow_field *arrow, unsigned kept, bg_arena *arena,
                                  const bg_type **type, bergy_error *error);

bergy_status bg_schema_import(const struct ArrowSchema *arrow, unsigned kept, bg_arena *arena,
                              bg_schema *schema, bergy_error *error);

#endif
