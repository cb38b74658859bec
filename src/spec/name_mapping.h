/* The name mapping, which gives field ids to the columns of files that have none. */
#ifndef BG_SPEC_NAME_MAPPING_H
#define BG_SPEC_NAME_MAPPING_H

#include "spec/type.h"

/* The root has no names, and the table's columns as its fields. A list's field is named "element", and
 * a map's are "key" and "value". */
typedef struct bg_name_mapping {
    const char *const *names;
    size_t name_count;
    bool has_field_id;
    int32_t field_id;
    const struct bg_name_mapping *fields;
    size_t field_count;
} bg_name_mapping;

bergy_status bg_name_mapping_parse(const char *json, bg_arena *arena, const bg_name_mapping **mapping,
                                   bergy_error *error);

/* The field of `parent`, which may be NULL, that has a name; or NULL. */
const bg_name_mapping *bg_name_mapping_find(const bg_name_mapping *parent, const char *name);

/* The JSON mapping that gives each field of a struct its own name. NULL when out of memory. */
const char *bg_name_mapping_of_schema(const bg_type *columns, bg_arena *arena);

/* The JSON of a mapping after a schema change. Fields keep their old names as aliases, and new fields are
 * added. A name passes to another field only while the table has no files that may use it. NULL when out of
 * memory. */
const char *bg_name_mapping_evolve(const bg_name_mapping *mapping, const bg_type *before,
                                   const bg_type *after, bool has_files, bg_arena *arena);

#endif
