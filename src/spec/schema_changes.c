/* Applying a caller's list of schema changes. */
#include "spec/schema_edit.h"

#include "base/sized.h"
#include "base/text.h"
#include "spec/arrow_schema.h"
#include "spec/metadata_update.h"
#include "spec/type_text.h"
#include "spec/value_text.h"

static const bg_type *columns_before(const bg_schema_editor *editor) {
    return editor->table->schema->root.type;
}

/* A name means the column that had it before all the changes, and else the one that has it now. */
static bergy_status find(bg_schema_editor *editor, const char *name, bool ignore_case,
                         const bergy_field **field) {
    if (!name) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "a change to a schema names no column");
    }
    const bg_type *columns = editor->schema.root.type;
    const bergy_field *old;
    const bool was_there = bg_schema_find(columns_before(editor), name, ignore_case, &old, NULL) == BERGY_OK;
    *field = was_there ? bg_type_find_field(columns, old->id) : NULL;
    const bergy_status status =
        *field ? BERGY_OK : bg_schema_find(columns, name, ignore_case, field, editor->error);
    if (status != BERGY_OK && was_there) {
        return BG_FAIL(editor->error, status, "Cannot change a column that will be deleted: %s", name);
    }
    return status;
}

static bergy_status read_default(bg_schema_editor *editor, const bg_type *type, const char *text,
                                 const bg_value **value) {
    *value = NULL;
    if (!text) {
        return BERGY_OK;
    }
    bg_value *parsed = BG_NEW(&editor->arena, bg_value, 1);
    BG_TRY_ALLOC(parsed, editor->error);
    const bg_json *json = &(bg_json){BG_JSON_STRING, .text = bg_bytes_of_text(text)};
    bergy_status status =
        bg_type_is_nested(type) ? bg_json_parse(json->text, &editor->arena, &json, editor->error) : BERGY_OK;
    if (status == BERGY_OK && type->id == BG_STRUCT && json->count > 0) {
        status = BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT,
                         "a struct's can only be {}; give its fields defaults of their own");
    }
    if (status == BERGY_OK) {
        status = bg_value_from_json(type, json, &editor->arena, parsed, editor->error);
    }
    *value = parsed->is_null ? NULL : parsed;
    return bg_error_blame_argument(status, editor->error, "Invalid default value");
}

static bergy_status find_struct(bg_schema_editor *editor, const bergy_schema_change *change,
                                const bergy_field **parent) {
    *parent = &editor->schema.root;
    BG_TRY(change->column ? find(editor, change->column, change->ignore_case, parent) : BERGY_OK);
    const bg_type *type = (*parent)->type;
    if (type->id == BG_LIST || type->id == BG_MAP) {
        *parent = &type->fields[type->field_count - 1];
    }
    if ((*parent)->type->id != BG_STRUCT) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "Cannot add column '%s' to non-struct type: %s",
                       change->name, change->column);
    }
    return BERGY_OK;
}

static bergy_status add(bg_schema_editor *editor, const bergy_schema_change *change) {
    const bergy_field *parent;
    bergy_field field = {0, change->is_required, change->name ? change->name : "", .doc = change->doc};
    BG_TRY(find_struct(editor, change, &parent));
    const bergy_field *namesake = bg_schema_editor_child(parent->type, field.name, change->ignore_case);
    if (namesake) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "Cannot add column, name already exists: %s",
                       bg_schema_editor_path(editor, namesake));
    }
    BG_TRY(bg_type_from_text(change->type, &editor->arena, &field.type, editor->error));
    BG_TRY(read_default(editor, field.type, change->default_value, &field.initial_default));
    field.write_default = field.initial_default;
    if (field.required && !field.initial_default && !change->allows_incompatible) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT,
                       "Incompatible change: cannot add required column: %s; old rows would have no value",
                       field.name);
    }
    return bg_schema_editor_add(editor, parent, field);
}

static bergy_status drop(bg_schema_editor *editor, const bergy_field *field) {
    const bergy_field *old = bg_type_find_field(columns_before(editor), field->id);
    const bg_type *type = field->type;
    for (size_t i = 0; old && i < type->field_count; i++) {
        if (type->fields[i].id > editor->table->last_column_id) {
            return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT,
                           "Cannot delete a column that has additions: %s", old->name);
        }
    }
    if (old && (strcmp(old->name, field->name) != 0 || old->required != field->required ||
                !bg_text_equal(old->doc, field->doc) || old->type->id != type->id ||
                old->type->precision != type->precision)) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "Cannot delete a column that has updates: %s",
                       old->name);
    }
    return bg_schema_editor_drop(editor, field);
}

static bergy_status make_required(bg_schema_editor *editor, const bergy_schema_change *change,
                                  bergy_field *field) {
    const bool fills_old_rows = field->id > editor->table->last_column_id && field->initial_default;
    if (!field->required && !fills_old_rows && !change->allows_incompatible) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT,
                       "Cannot change column nullability: %s: optional -> required", change->column);
    }
    field->required = true;
    return BERGY_OK;
}

static bergy_status move(bg_schema_editor *editor, const bergy_schema_change *change, bergy_field *field) {
    const bg_type *parent = bg_type_parent(editor->schema.root.type, field->id);
    const bergy_field *other = parent->fields;
    if (change->kind != BERGY_COLUMN_MOVE_FIRST) {
        BG_TRY(find(editor, change->name, change->ignore_case, &other));
        if (other == field || bg_type_parent(editor->schema.root.type, other->id) != parent) {
            return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "Cannot move %s %s", change->column,
                           other == field ? "next to itself" : "to a different struct");
        }
    }

    bergy_field *target = (bergy_field *)other + (change->kind == BERGY_COLUMN_MOVE_AFTER) - (other > field);
    const bergy_field moved = *field;
    if (target < field) {
        memmove(target + 1, target, (size_t)(field - target) * sizeof *field);
    } else {
        memmove(field, field + 1, (size_t)(target - field) * sizeof *field);
    }
    *target = moved;
    return BERGY_OK;
}

/* The changes that a list's element and a map's value cannot have. */
static bergy_status change_member(bg_schema_editor *editor, const bergy_schema_change *change,
                                  bergy_field *field) {
    if (bg_type_parent(editor->schema.root.type, field->id)->id != BG_STRUCT) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT,
                       "%s is in no struct, so it has no name, place, doc or default of its own",
                       change->column);
    }
    const bg_value *value;
    switch (change->kind) {
    case BERGY_COLUMN_RENAME:
        field->name = change->name ? change->name : "";
        return *field->name ? BERGY_OK
                            : BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "a column needs a name");
    case BERGY_COLUMN_SET_DOC:
        field->doc = change->doc;
        return BERGY_OK;
    case BERGY_COLUMN_SET_DEFAULT:
        BG_TRY(read_default(editor, field->type, change->default_value, &value));
        if (!value && field->write_default && field->required && !change->allows_incompatible) {
            return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT,
                           "Incompatible change: cannot remove the default of the required column %s",
                           change->column);
        }
        return bg_schema_editor_set_default(editor, field, value);
    default:
        return move(editor, change, field);
    }
}

static bergy_status change_column(bg_schema_editor *editor, const bergy_schema_change *change) {
    const bergy_field *found;
    bergy_field *field;
    const bg_type *type;
    BG_TRY(find(editor, change->column, change->ignore_case, &found));
    BG_TRY(bg_schema_editor_unlock(editor, found, &field));
    switch (change->kind) {
    case BERGY_COLUMN_DROP:
        return drop(editor, field);
    case BERGY_COLUMN_PROMOTE:
        BG_TRY(bg_type_from_text(change->type, &editor->arena, &type, editor->error));
        return bg_schema_editor_promote(editor, field, type);
    case BERGY_COLUMN_MAKE_OPTIONAL:
        field->required = false;
        return BERGY_OK;
    case BERGY_COLUMN_MAKE_REQUIRED:
        return make_required(editor, change, field);
    default:
        return change_member(editor, change, field);
    }
}

static bergy_status unite(bg_schema_editor *editor, const bergy_schema_change *change) {
    const bg_type *incoming;
    if (change->arrow_schema) {
        bg_arrow_field fields;
        BG_TRY(bg_arrow_field_import(change->arrow_schema, &editor->arena, &fields, editor->error));
        BG_TRY(
            bg_metadata_columns_from_arrow(editor->table, &fields, &editor->arena, &incoming, editor->error));
    } else {
        BG_TRY(bg_type_from_text(change->type, &editor->arena, &incoming, editor->error));
    }
    return incoming->id == BG_STRUCT
               ? bg_schema_editor_union(editor, incoming, change->ignore_case)
               : BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "a union by name takes a struct of columns");
}

static bergy_status set_identifiers(bg_schema_editor *editor, const bergy_schema_change *change) {
    int32_t *ids = BG_NEW(&editor->arena, int32_t, change->column_count);
    BG_TRY_ALLOC(ids, editor->error);
    editor->schema.identifier_field_ids = ids;
    editor->schema.identifier_field_count = 0;
    for (size_t i = 0; i < change->column_count; i++) {
        const bergy_field *field;
        BG_TRY(bg_schema_find(editor->schema.root.type, change->columns[i], change->ignore_case, &field,
                              editor->error));
        if (!bg_schema_is_identifier(&editor->schema, field->id)) {
            ids[editor->schema.identifier_field_count++] = field->id;
        }
    }
    return BERGY_OK;
}

bergy_status bg_schema_editor_apply(bg_schema_editor *editor, const bergy_schema_change *changes,
                                    size_t count) {
    BG_TRY(bg_sized_check_array(changes, count, "bergy_schema_change", editor->error));
    bergy_schema_change identifiers = {0};
    for (size_t i = 0; i < count; i++) {
        bergy_schema_change change;
        bg_sized_read_at(&change, sizeof change, changes, i);
        if ((unsigned)change.kind > BERGY_COLUMN_UNION_BY_NAME) {
            return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "a change to a schema needs a kind");
        }
        if (change.kind == BERGY_COLUMN_SET_IDENTIFIERS) {
            identifiers = change;
        } else if (change.kind == BERGY_COLUMN_UNION_BY_NAME) {
            BG_TRY(unite(editor, &change));
        } else {
            BG_TRY(change.kind == BERGY_COLUMN_ADD ? add(editor, &change) : change_column(editor, &change));
        }
    }
    return identifiers.size ? set_identifiers(editor, &identifiers) : BERGY_OK;
}
