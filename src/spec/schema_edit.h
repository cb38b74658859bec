/* Working out a table's next schema, by the rules of Java's SchemaUpdate.
 *
 * An editor holds a copy of the current schema, which it changes in place. Adding to a struct moves that
 * struct's fields, so pointers to them last only until then. */
#ifndef BG_SPEC_SCHEMA_EDIT_H
#define BG_SPEC_SCHEMA_EDIT_H

#include <bergy/alter.h>

#include "column/arrow_field.h"
#include "spec/metadata.h"

typedef struct bg_schema_editor {
    const bergy_metadata *table;
    bg_arena arena;
    bg_schema schema;
    int32_t last_column_id;
    bergy_error *error;
} bg_schema_editor;

/* Release the editor's arena afterwards, on failure too. */
bergy_status bg_schema_editor_begin(bg_schema_editor *editor, const bergy_metadata *table,
                                    bergy_error *error);

/* `changes` is the caller's array, whose items have the size that the first one gives. */
bergy_status bg_schema_editor_apply(bg_schema_editor *editor, const bergy_schema_change *changes,
                                    size_t count);

/* Adds a struct's new fields, and widens the others. */
bergy_status bg_schema_editor_union(bg_schema_editor *editor, const bg_type *incoming, bool ignore_case);

/* Changes no more than it takes to write rows of an Arrow struct. */
bergy_status bg_schema_editor_merge(bg_schema_editor *editor, const bg_arrow_field *incoming,
                                    bool drops_missing);

/* The steps of all three. Fields are the editor's own. */

/* Gives the field, and all in it, new ids. */
bergy_status bg_schema_editor_add(bg_schema_editor *editor, const bergy_field *parent, bergy_field field);
bergy_status bg_schema_editor_drop(bg_schema_editor *editor, const bergy_field *field);
bergy_status bg_schema_editor_promote(bg_schema_editor *editor, const bergy_field *field,
                                      const bg_type *type);
bergy_status bg_schema_editor_set_default(bg_schema_editor *editor, const bergy_field *field,
                                          const bg_value *value);
/* Gives the field for changing, unless it is part of a map's key. */
bergy_status bg_schema_editor_unlock(bg_schema_editor *editor, const bergy_field *field,
                                     bergy_field **changeable);
/* The field's dotted name, for messages. */
const char *bg_schema_editor_path(bg_schema_editor *editor, const bergy_field *field);
/* The field of a struct that has a name, or NULL. */
const bergy_field *bg_schema_editor_child(const bg_type *type, const char *name, bool ignore_case);

#endif
