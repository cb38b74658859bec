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

static const bg_partition_field *find_earlier_field(const bergy_metadata *draft, int32_t source_id,
                                                    const bg_transform *transform) {
    for (size_t i = draft->spec_count; i > 0; i--) {
        const bg_partition_spec *spec = &draft->specs[i - 1];
        for (size_t at = 0; at < spec->field_count; at++) {
            if (has_transform(&spec->fields[at], source_id, transform)) {
                return &spec->fields[at];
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

    const bg_partition_field *earlier = find_earlier_field(draft, column->id, transform);
    bg_partition_field *field = &builder->fields[builder->field_count++];
    *field = (bg_partition_field){column->id, earlier ? earlier->field_id : ++draft->last_partition_id,
                                  .transform = *transform};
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
                  strcmp(spec->fields[i].name, field->name) == 0;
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

static bergy_status add_named_column(bg_spec_builder *builder, const bergy_spec_change *change,
                                     bergy_error *error) {
    bergy_metadata *draft = builder->draft;
    const bergy_field *column;
    bg_transform transform;
    const char *spelled = change->transform ? change->transform : bg_transform_kind_name(BG_IDENTITY);
    BG_TRY(bg_schema_find(draft->schema->root.type, change->subject, false, &column, error));
    BG_TRY(bg_error_blame_argument(bg_transform_parse(spelled, &draft->arena, &transform, error), error,
                                   change->subject));
    return bg_spec_builder_add(builder, column, &transform, change->name, error);
}

static bergy_status change_field(bg_spec_builder *builder, const bergy_spec_change *change,
                                 bergy_error *error) {
    size_t index = 0;
    while (index < builder->field_count && strcmp(builder->fields[index].name, change->subject) != 0) {
        index++;
    }
    if (index == builder->field_count) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "No such partition field: %s", change->subject);
    }

    bg_partition_field *field = &builder->fields[index];
    if (change->kind == BERGY_SPEC_RENAME_FIELD) {
        field->name = bg_arena_text(&builder->draft->arena, change->name ? change->name : "");
        BG_TRY_ALLOC(field->name, error);
    } else {
        memmove(field, field + 1, (--builder->field_count - index) * sizeof *field);
    }
    return BERGY_OK;
}

bergy_status bg_metadata_update_spec(bergy_metadata *draft, const bergy_spec_change *changes,
                                     size_t change_count, bergy_error *error) {
    const bg_partition_spec *current = draft->spec;
    bg_spec_builder builder = {
        draft, BG_NEW(&draft->arena, bg_partition_field, current->field_count + change_count)};
    BG_TRY_ALLOC(builder.fields, error);
    for (; builder.field_count < current->field_count; builder.field_count++) {
        builder.fields[builder.field_count] = current->fields[builder.field_count];
    }

    for (size_t i = 0; i < change_count; i++) {
        const bergy_spec_change *change = &changes[i];
        if (!change->subject || (unsigned)change->kind > BERGY_SPEC_RENAME_FIELD) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "a change to a partition spec needs a kind and a subject");
        }
        BG_TRY(change->kind == BERGY_SPEC_ADD_FIELD ? add_named_column(&builder, change, error)
                                                    : change_field(&builder, change, error));
    }
    return bg_spec_builder_finish(&builder, error);
}
