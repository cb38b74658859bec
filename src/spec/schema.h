/* Schemas: finding and selecting columns by name, assigning ids, and the JSON form. */
#ifndef BG_SPEC_SCHEMA_H
#define BG_SPEC_SCHEMA_H

#include "base/json.h"
#include "spec/type.h"

typedef struct bg_schema {
    int32_t id;
    bergy_field root; /* nameless; its type is the struct of the columns */
    const int32_t *identifier_field_ids;
    size_t identifier_field_count;
} bg_schema;

static inline bergy_field bg_root_field(const bg_type *columns) {
    return (bergy_field){.id = -1, .required = true, .name = "", .type = columns};
}

/* Finds a dotted name. "element" and "value" may be left out before a struct's field. The error for a
 * missing one lists the columns. */
bergy_status bg_schema_find(const bg_type *columns, const char *name, bool ignore_case,
                            const bergy_field **field, bergy_error *error);

/* True when no list or map lies on the way to the field. */
bool bg_schema_is_in_structs(const bg_type *columns, int32_t id);

typedef struct bg_column_choice {
    const char *const *names; /* none, or "*", selects all */
    size_t count;
    bool ignore_case;
    bool keep_order;     /* of the top-level columns as named */
    size_t hidden_count; /* of the last columns, which come only when named */
} bg_column_choice;

/* The selected fields, whole, with what is needed to reach them. */
bergy_status bg_schema_select(const bg_type *columns, const bg_column_choice *selection, bg_arena *arena,
                              const bg_type **selected, bergy_error *error);

/* `part`, which is NULL or a part of the struct `whole`, with one of its fields that lies in structs only.
 * What is added comes last in its struct, and an added struct starts empty. NULL when out of memory. */
const bg_type *bg_schema_include(const bg_type *part, const bg_type *whole, int32_t id, bg_arena *arena);

/* A copy with ids that go on from `*last_id`, in Java's order. Two fields of one name are an error. */
bergy_status bg_schema_assign_ids(const bg_type *type, int32_t *last_id, bg_arena *arena,
                                  const bg_type **copy, bergy_error *error);

/* The field of `copy` that stands where the field with an id stands in `original`, or NULL. */
const bergy_field *bg_schema_follow(const bg_type *original, const bg_type *copy, int32_t id);

bool bg_schema_is_identifier(const bg_schema *schema, int32_t id);
bergy_status bg_schema_check_identifiers(const bg_schema *schema, bergy_error *error);

/* Whether two schemas have the same fields and identifier fields, whatever their own ids. */
bergy_status bg_schema_compare(const bg_schema *a, const bg_schema *b, bool *is_same, bergy_error *error);

bergy_status bg_type_from_json(const bg_json *json, bg_arena *arena, const bg_type **type,
                               bergy_error *error);
bergy_status bg_schema_from_json(const bg_json *json, bg_arena *arena, bg_schema *schema, bergy_error *error);
void bg_schema_put_json(bg_buffer *out, const char *key, const bg_schema *schema);

/* The same on text that a caller gives or gets. */
bergy_status bg_schema_parse(const char *text, bg_arena *arena, bg_schema *schema, bergy_error *error);
bergy_status bg_schema_to_text(const bg_schema *schema, char **text, bergy_error *error);

/* A copy of a struct that shares nothing with it. */
bergy_status bg_schema_copy(const bg_type *columns, bg_arena *arena, const bg_type **copy,
                            bergy_error *error);

#endif
