/* Building a partition spec, for a new table or as a change to the current one. */
#include "spec/metadata_update.h"

#include "spec/term.h"

static bool has_transform(const bg_partition_field *field, int32_t source_id, const bg_transform *transform) {
    return field->source_id == source_id && strcmp(field->transform.name, transform->name) == 0;
}

static const char *make_usual_name(bergy_metadata *draft, int32_t source_id, const bg_transform *transform) {
    bg_buffer name = {0};
    bg_type_append_path(&name, draft->schema->root.type, source_id);
    if (transform->parameter) {
        bg_buffer_append_format(&name, "_%s_%d", transform->kind == BG_BUCKET ? "bucket" : "trunc",
                                transform->parameter);
    } else if (transform->kind != BG_IDENTITY) {
        bg_buffer_append_format(&name, "_%s", transform->kind == BG_VOID ? "null" : transform->name);
    }
    return bg_buffer_move_to_arena(&name, &draft->arena);
}

static bool has_field_id(const bg_spec_builder *builder, int32_t id) {
    for (size_t i = 0; i < builder->field_count; i++) {
        if (builder->fields[i].field_id == id) {
            return true;
        }
    }
    return false;
}

/* In version 1 an id is a place in the spec, and a void field may still hold one from those days. */
static const bg_partition_field *find_earlier_field(const bg_spec_builder *builder, int32_t source_id,
                                                    const bg_transform *transform, const char *name) {
    const bergy_metadata *draft = builder->draft;
    for (size_t i = draft->format_version > 1 ? draft->spec_count : 0; i > 0; i--) {
        const bg_partition_spec *spec = &draft->specs[i - 1];
        for (const bg_partition_field *field = spec->fields; field < spec->fields + spec->field_count;
             field++) {
            if (has_transform(field, source_id, transform) && (!name || strcmp(name, field->name) == 0) &&
                !has_field_id(builder, field->field_id)) {
                return field;
            }
        }
    }
    return NULL;
}

bergy_status bg_spec_builder_add(bg_spec_builder *builder, const bergy_field *column,
                                 const bg_transform *transform, const char *name, bergy_error *error) {
    bergy_metadata *draft = builder->draft;
    BG_TRY(bg_term_check(draft->schema->root.type, column, transform, error));
    for (size_t i = 0; i < builder->field_count; i++) {
        if (has_transform(&builder->fields[i], column->id, transform)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "Duplicate partition field: %s already is the %s of %s", builder->fields[i].name,
                           transform->name, column->name);
        }
    }

    const bg_partition_field *earlier = find_earlier_field(builder, column->id, transform, name);
    bg_partition_field *field = &builder->fields[builder->field_count++];
    *field = (bg_partition_field){column->id, earlier ? earlier->field_id : ++draft->last_partition_id,
                                  .transform = *transform, .reuse_count = earlier ? earlier->reuse_count : 0};
    name = !name && earlier ? earlier->name : name;
    field->name = name ? bg_arena_text(&draft->arena, name) : make_usual_name(draft, column->id, transform);
    BG_TRY_ALLOC(field->name, error);
    bg_partition_field_bind(field, column->type);
    return BERGY_OK;
}

static bergy_status check_name(const bg_spec_builder *builder, size_t index, bergy_error *error) {
    const bg_partition_field *field = &builder->fields[index];
    if (!*field->name) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a partition field needs a name");
    }
    for (size_t i = 0; i < index; i++) {
        if (strcmp(builder->fields[i].name, field->name) == 0) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "two partition fields have the name %s",
                           field->name);
        }
    }

    const bergy_field *namesake;
    const bool keeps_values = field->transform.kind == BG_IDENTITY || field->transform.kind == BG_VOID;
    if (bg_schema_find(builder->draft->schema->root.type, field->name, false, &namesake, NULL) == BERGY_OK &&
        !(keeps_values && namesake->id == field->source_id)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "partition field %s has the name of a column, but is not that column's identity",
                       field->name);
    }
    return BERGY_OK;
}

static bool is_same_spec(const bg_spec_builder *builder, const bg_partition_spec *spec) {
    bool is_same = spec->field_count == builder->field_count;
    for (size_t i = 0; is_same && i < spec->field_count; i++) {
        const bg_partition_field *field = &builder->fields[i];
        is_same = has_transform(&spec->fields[i], field->source_id, &field->transform) &&
                  strcmp(spec->fields[i].name, field->name) == 0 &&
                  spec->fields[i].field_id == field->field_id;
    }
    return is_same;
}

bergy_status bg_spec_builder_finish(bg_spec_builder *builder, bergy_error *error) {
    bergy_metadata *draft = builder->draft;
    int32_t id = 0;
    for (size_t i = 0; i < draft->spec_count; i++) {
        if (is_same_spec(builder, &draft->specs[i])) {
            draft->spec = &draft->specs[i];
            return BERGY_OK;
        }
        id = BG_MAX(id, draft->specs[i].id + 1);
    }
    for (size_t i = 0; i < builder->field_count; i++) {
        BG_TRY(check_name(builder, i, error));
    }

    bg_partition_spec *specs = bg_arena_extend(&draft->arena, draft->specs, draft->spec_count, sizeof *specs);
    BG_TRY_ALLOC(specs, error);
    specs[draft->spec_count] = (bg_partition_spec){id, builder->fields, builder->field_count};
    draft->specs = specs;
    draft->spec = &specs[draft->spec_count++];
    return BERGY_OK;
}

/* The current spec's fields keep their places until the end, so that adding one again undoes its removal. */
typedef struct spec_editor {
    bg_spec_builder builder;
    const bg_partition_spec *current;
    bool *is_removed;
    bergy_error *error;
} spec_editor;

static bool is_time_transform(const bg_transform *transform) {
    return transform->kind >= BG_YEAR && transform->kind <= BG_HOUR;
}

static bergy_status rename_field(const spec_editor *editor, size_t index, const char *name) {
    editor->builder.fields[index].name = bg_arena_text(&editor->builder.draft->arena, name);
    BG_TRY_ALLOC(editor->builder.fields[index].name, editor->error);
    return BERGY_OK;
}

static bergy_status read_term(bergy_metadata *draft, const bergy_spec_change *change,
                              const bergy_field **column, bg_transform *transform, bergy_error *error) {
    const bg_type *columns = draft->schema->root.type;
    if (!change->transform) {
        return bg_term_parse(change->subject, columns, &draft->arena, column, transform, error);
    }
    BG_TRY(bg_schema_find(columns, change->subject, false, column, error));
    return bg_error_blame_argument(bg_transform_parse(change->transform, &draft->arena, transform, error),
                                   error, change->subject);
}

static bergy_status add_field(spec_editor *editor, const bergy_spec_change *change) {
    bg_spec_builder *builder = &editor->builder;
    bergy_error *error = editor->error;
    const bergy_field *column;
    bg_transform transform;
    BG_TRY(read_term(builder->draft, change, &column, &transform, error));

    for (size_t i = 0; i < builder->field_count; i++) {
        const bg_partition_field *field = &builder->fields[i];
        if (editor->is_removed[i] && has_transform(field, column->id, &transform)) {
            editor->is_removed[i] = false;
            return change->name ? rename_field(editor, i, change->name) : BERGY_OK;
        }
        if (i >= editor->current->field_count && field->source_id == column->id &&
            field->transform.kind != transform.kind && is_time_transform(&field->transform) &&
            is_time_transform(&transform)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "Cannot add time partition field: the %s of %s conflicts with %s", transform.name,
                           column->name, field->name);
        }
    }
    return bg_spec_builder_add(builder, column, &transform, change->name, error);
}

static bergy_status change_field(const spec_editor *editor, const bergy_spec_change *change) {
    const bg_spec_builder *builder = &editor->builder;
    size_t index = 0;
    while (index < builder->field_count &&
           (editor->is_removed[index] || strcmp(builder->fields[index].name, change->subject) != 0)) {
        index++;
    }
    if (index == builder->field_count) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "No such partition field: %s", change->subject);
    }
    if (change->kind == BERGY_SPEC_RENAME_FIELD) {
        return rename_field(editor, index, change->name ? change->name : "");
    }
    if (index >= editor->current->field_count) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "Cannot delete newly added field %s",
                       change->subject);
    }
    editor->is_removed[index] = true;
    return BERGY_OK;
}

/* Version 1 numbers fields by their places, so there a removed one stays, as a void. */
static bergy_status remove_fields(spec_editor *editor) {
    bg_spec_builder *builder = &editor->builder;
    const bool has_fixed_places = builder->draft->format_version == 1;
    size_t kept = 0;
    for (size_t i = 0; i < builder->field_count; i++) {
        bg_partition_field field = builder->fields[i];
        if (has_fixed_places && field.field_id != BG_FIRST_PARTITION_FIELD_ID + (int32_t)i) {
            return BG_FAIL(
                editor->error, BERGY_INVALID_ARGUMENT,
                "partition field %s cannot have the id that its place gives it in format version 1; "
                "upgrade the table first",
                field.name);
        }
        if (editor->is_removed[i]) {
            field.transform = (bg_transform){BG_VOID, 0, bg_transform_kind_name(BG_VOID)};
            bg_partition_field_bind(&field, field.source_type);
        }
        builder->fields[kept] = field;
        kept += has_fixed_places || !editor->is_removed[i];
    }
    builder->field_count = kept;
    return BERGY_OK;
}

static bergy_status free_names_of_voids(const bg_spec_builder *builder, bergy_error *error) {
    bg_partition_field *end = builder->fields + builder->field_count;
    for (bg_partition_field *field = builder->fields; field < end; field++) {
        for (const bg_partition_field *other = builder->fields;
             field->transform.kind == BG_VOID && other < end; other++) {
            if (other->transform.kind != BG_VOID && strcmp(other->name, field->name) == 0) {
                field->name = bg_arena_format(&builder->draft->arena, "%s_%d", field->name, field->field_id);
                BG_TRY_ALLOC(field->name, error);
            }
        }
    }
    return BERGY_OK;
}

bergy_status bg_metadata_update_spec(bergy_metadata *draft, const bergy_spec_change *changes,
                                     size_t change_count, bergy_error *error) {
    const size_t room = draft->spec->field_count + change_count;
    spec_editor editor = {{draft, BG_NEW(&draft->arena, bg_partition_field, room)},
                          draft->spec,
                          BG_NEW(&draft->arena, bool, room),
                          error};
    bg_spec_builder *builder = &editor.builder;
    BG_TRY_ALLOC(builder->fields && editor.is_removed, error);
    for (; builder->field_count < draft->spec->field_count; builder->field_count++) {
        builder->fields[builder->field_count] = draft->spec->fields[builder->field_count];
    }

    for (size_t i = 0; i < change_count; i++) {
        const bergy_spec_change *change = &changes[i];
        if (!change->subject || (unsigned)change->kind > BERGY_SPEC_RENAME_FIELD) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "a change to a partition spec needs a kind and a subject");
        }
        BG_TRY(change->kind == BERGY_SPEC_ADD_FIELD ? add_field(&editor, change)
                                                    : change_field(&editor, change));
    }
    BG_TRY(remove_fields(&editor));
    BG_TRY(free_names_of_voids(builder, error));
    return bg_spec_builder_finish(builder, error);
}
