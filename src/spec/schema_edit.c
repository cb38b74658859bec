/* The single steps of changing a schema, and their rules. */
#include "spec/schema_edit.h"

#include "base/calendar.h"
#include "base/text.h"

#define FIRST_VERSION_WITH_DEFAULTS 3

bergy_status bg_schema_editor_begin(bg_schema_editor *editor, const bergy_metadata *table,
                                    bergy_error *error) {
    *editor = (bg_schema_editor){table, {0}, *table->schema, table->last_column_id, error};
    return bg_schema_copy(table->schema->root.type, &editor->arena, &editor->schema.root.type, error);
}

const char *bg_schema_editor_path(bg_schema_editor *editor, const bergy_field *field) {
    bg_buffer text = {0};
    bg_type_append_path(&text, editor->schema.root.type, field->id);
    const char *path = bg_buffer_move_to_arena(&text, &editor->arena);
    return path && *path ? path : field->name;
}

const bergy_field *bg_schema_editor_child(const bg_type *type, const char *name, bool ignore_case) {
    const bergy_field *found = bg_type_field_named(type, name);
    for (size_t i = 0; !found && ignore_case && i < type->field_count; i++) {
        found =
            bg_equal_ignoring_case(bg_bytes_of_text(name), type->fields[i].name) ? &type->fields[i] : NULL;
    }
    return found;
}

bergy_status bg_schema_editor_unlock(bg_schema_editor *editor, const bergy_field *field,
                                     bergy_field **changeable) {
    const bg_type *type = editor->schema.root.type;
    for (const bergy_field *step; (step = bg_type_field_toward(type, field->id)); type = step->type) {
        if (type->id == BG_MAP && step == type->fields) {
            return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "Cannot alter map keys: %s",
                           bg_schema_editor_path(editor, field));
        }
    }
    *changeable = (bergy_field *)field;
    return BERGY_OK;
}

static bergy_status check_default(const bg_schema_editor *editor, const bergy_field *field) {
    if (editor->table->format_version < FIRST_VERSION_WITH_DEFAULTS) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT,
                       "a default for %s needs format version 3, but the table has version %d", field->name,
                       editor->table->format_version);
    }
    if (bg_type_is_opaque(field->type) || field->type->id == BG_UNKNOWN) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "%s has a type that takes no default",
                       field->name);
    }
    return BERGY_OK;
}

static bergy_status check_new_field(const bg_schema_editor *editor, const bergy_field *field) {
    char name[BG_TYPE_NAME_SIZE];
    if (!*field->name) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "a column needs a name");
    }
    BG_TRY(field->initial_default || field->write_default ? check_default(editor, field) : BERGY_OK);
    for (size_t i = 0; i < field->type->field_count; i++) {
        BG_TRY(check_new_field(editor, &field->type->fields[i]));
    }
    if (bg_type_format_version(field->type) > editor->table->format_version) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT,
                       "the type %s of %s needs format version 3, but the table has version %d",
                       bg_type_name(field->type, name), field->name, editor->table->format_version);
    }
    return BERGY_OK;
}

bergy_status bg_schema_editor_add(bg_schema_editor *editor, const bergy_field *parent, bergy_field field) {
    bergy_field *owner;
    BG_TRY(bg_schema_editor_unlock(editor, parent, &owner));
    BG_TRY(check_new_field(editor, &field));
    field.id = ++editor->last_column_id;
    BG_TRY(bg_schema_assign_ids(field.type, &editor->last_column_id, &editor->arena, &field.type,
                                editor->error));

    bg_type *type = (bg_type *)owner->type;
    bergy_field *fields = bg_arena_extend(&editor->arena, type->fields, type->field_count, sizeof *fields);
    BG_TRY_ALLOC(fields, editor->error);
    fields[type->field_count++] = field;
    type->fields = fields;
    return BERGY_OK;
}

bergy_status bg_schema_editor_drop(bg_schema_editor *editor, const bergy_field *field) {
    bergy_field *place;
    BG_TRY(bg_schema_editor_unlock(editor, field, &place));
    bg_type *parent = (bg_type *)bg_type_parent(editor->schema.root.type, field->id);
    if (parent->id != BG_STRUCT) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "Cannot delete %s from its list or map",
                       bg_schema_editor_path(editor, field));
    }
    memmove(place, place + 1, (--parent->field_count - (size_t)(place - parent->fields)) * sizeof *place);
    return BERGY_OK;
}

static bergy_status promote_date(bg_schema_editor *editor, const bergy_field *field, const bg_value **value) {
    if (!*value) {
        return BERGY_OK;
    }
    bg_value *moment = BG_NEW(&editor->arena, bg_value, 1);
    BG_TRY_ALLOC(moment, editor->error);
    if (__builtin_mul_overflow((*value)->integer, BG_SECONDS_PER_DAY * bg_type_per_second(field->type),
                               &moment->integer)) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "the default of %s does not fit its new type",
                       field->name);
    }
    *value = moment;
    return BERGY_OK;
}

bergy_status bg_schema_editor_promote(bg_schema_editor *editor, const bergy_field *field,
                                      const bg_type *type) {
    const bg_type *old = field->type;
    const bool is_wider = !bg_type_is_nested(old) && bg_type_reads_as(old, type) &&
                          (old->id == BG_UNKNOWN || (bg_text_equal(old->crs, type->crs) &&
                                                     bg_text_equal(old->algorithm, type->algorithm)));
    if (is_wider && old->id == type->id && old->precision == type->precision) {
        return BERGY_OK;
    }
    const bool needs_upgrade = is_wider && old->id == BG_DATE && editor->table->format_version < 3;
    if (!is_wider || needs_upgrade) {
        char from[BG_TYPE_NAME_SIZE];
        char to[BG_TYPE_NAME_SIZE];
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "Cannot change column type: %s: %s -> %s%s",
                       bg_schema_editor_path(editor, field), bg_type_name(old, from), bg_type_name(type, to),
                       needs_upgrade ? ", before format version 3" : "");
    }

    bergy_field *changed;
    BG_TRY(bg_schema_editor_unlock(editor, field, &changed));
    BG_TRY(check_new_field(editor, &(bergy_field){.name = field->name, .type = type}));
    BG_TRY(
        bg_schema_assign_ids(type, &editor->last_column_id, &editor->arena, &changed->type, editor->error));
    if (old->id == BG_DATE) {
        BG_TRY(promote_date(editor, changed, &changed->initial_default));
        BG_TRY(promote_date(editor, changed, &changed->write_default));
    }
    return BERGY_OK;
}

bergy_status bg_schema_editor_set_default(bg_schema_editor *editor, const bergy_field *field,
                                          const bg_value *value) {
    bergy_field *changed;
    BG_TRY(bg_schema_editor_unlock(editor, field, &changed));
    BG_TRY(value ? check_default(editor, field) : BERGY_OK);
    changed->write_default = value;
    return BERGY_OK;
}
