/* Making a schema the current one, and keeping all that refers to columns true. */
#include "spec/metadata_update.h"

#include "base/text.h"
#include "spec/geoarrow.h"
#include "spec/name_mapping.h"
#include "spec/table_properties.h"

/* As in write.metadata.metrics.column.id */
#define COLUMN_PROPERTY_PREFIX "write."
#define COLUMN_PROPERTY_MARK ".column."

typedef struct updater {
    bergy_metadata *draft;
    const bg_type *before;
    const bg_type *after;
    bergy_error *error;
} updater;

static bergy_status check_fields(const updater *state, const bergy_field *parent, const bg_type *old) {
    const bg_type *type = parent->type;
    if (type->id == BG_STRUCT && type->field_count == 0 && old && old->field_count > 0) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "Cannot delete every field of %s",
                       *parent->name ? parent->name : "the table");
    }
    for (const bergy_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (bg_type_field_named(type, field->name) != field) {
            return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "two columns have the name '%s'",
                           field->name);
        }
        if (field->required && field->type->id == BG_UNKNOWN) {
            return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                           "%s has no type yet, so it cannot be required", field->name);
        }
        const bergy_field *was =
            old && field->type->id >= BG_STRUCT ? bg_type_find_field(old, field->id) : NULL;
        BG_TRY(check_fields(state, field, was ? was->type : NULL));
    }
    return BERGY_OK;
}

static bergy_status check_kept(const updater *state, int32_t id, const char *role) {
    const bergy_field *old = bg_type_find_field(state->before, id);
    if (old && !bg_type_find_field(state->after, id)) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "Cannot delete %s while it is %s", old->name,
                       role);
    }
    return BERGY_OK;
}

/* Java cannot load a table in which a field of any spec has the name of a column that is not its source. */
static bergy_status check_partition_field(const updater *state, const bg_partition_field *field) {
    const bergy_field *namesake;
    const bergy_field *old;
    if (bg_schema_find(state->after, field->name, false, &namesake, NULL) == BERGY_OK &&
        namesake->id != field->source_id &&
        (bg_schema_find(state->before, field->name, false, &old, NULL) != BERGY_OK ||
         old->id != namesake->id)) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                       "a column cannot take the name %s, which a partition field has or had", field->name);
    }

    const bergy_field *source = bg_type_find_field(state->after, field->source_id);
    const bg_transform_kind kind = field->transform.kind;
    const bool keeps_values = kind == BG_YEAR || kind == BG_MONTH || kind == BG_DAY || kind == BG_VOID;
    if (source && field->source_type && source->type->id != field->source_type->id && !keeps_values &&
        (field->source_type->id == BG_DATE || !bg_transform_accepts(&field->transform, source->type))) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                       "Cannot change column type: %s: the values of partition field %s would change",
                       source->name, field->name);
    }
    return BERGY_OK;
}

static bergy_status check_users(const updater *state, const bg_schema *schema) {
    const bergy_metadata *draft = state->draft;
    for (size_t i = 0; i < schema->identifier_field_count; i++) {
        BG_TRY(check_kept(state, schema->identifier_field_ids[i], "an identifier field"));
    }
    for (size_t i = 0; i < draft->spec->field_count; i++) {
        const bg_partition_field *field = &draft->spec->fields[i];
        /* Java cannot write to a spec whose void field has lost its column. */
        BG_TRY(check_kept(
            state, field->source_id,
            field->transform.kind == BG_VOID
                ? "the source of a void partition field, which can be removed from format version 2 on"
                : "the source of a partition field"));
    }
    for (size_t i = 0; i < draft->sort_order->field_count; i++) {
        BG_TRY(check_kept(state, draft->sort_order->fields[i].source_id, "in the sort order"));
    }
    return bg_schema_check_identifiers(schema, state->error);
}

/* A field whose column is gone keeps the type that it had. */
static bergy_status rebind_specs(const updater *state) {
    bergy_metadata *draft = state->draft;
    bg_partition_spec *specs = bg_arena_copy(&draft->arena, draft->specs, draft->spec_count * sizeof *specs);
    BG_TRY_ALLOC(specs, state->error);
    draft->spec = specs + (draft->spec - draft->specs);
    draft->specs = specs;

    for (bg_partition_spec *spec = specs; spec < specs + draft->spec_count; spec++) {
        bg_partition_field *fields =
            bg_arena_copy(&draft->arena, spec->fields, spec->field_count * sizeof *fields);
        BG_TRY_ALLOC(fields, state->error);
        spec->fields = fields;
        for (size_t i = 0; i < spec->field_count; i++) {
            BG_TRY(check_partition_field(state, &fields[i]));
            const bergy_field *source = bg_type_find_field(state->after, fields[i].source_id);
            bg_partition_field_bind(&fields[i], source ? source->type : fields[i].source_type);
        }
    }
    return BERGY_OK;
}

/* Sets `*key` to NULL when its column is gone. */
static bergy_status follow_column(const updater *state, const char **key) {
    const char *mark =
        bg_text_after(*key, COLUMN_PROPERTY_PREFIX) ? strstr(*key, COLUMN_PROPERTY_MARK) : NULL;
    const char *name = mark ? mark + strlen(COLUMN_PROPERTY_MARK) : NULL;
    const bergy_field *old;
    const bergy_field *now;
    if (!name || bg_schema_find(state->before, name, false, &old, NULL) != BERGY_OK ||
        (bg_schema_find(state->after, name, false, &now, NULL) == BERGY_OK && now->id == old->id)) {
        return BERGY_OK;
    }
    bg_buffer text = {0};
    bg_buffer_append(&text, *key, (size_t)(name - *key));
    const bool is_kept = bg_type_append_path(&text, state->after, old->id);
    const char *renamed = bg_buffer_move_to_arena(&text, &state->draft->arena);
    BG_TRY_ALLOC(renamed, state->error);
    *key = is_kept ? renamed : NULL;
    return BERGY_OK;
}

static bergy_status update_properties(const updater *state) {
    bergy_metadata *draft = state->draft;
    bergy_properties changed = {0};
    for (size_t i = 0; i < draft->properties.count; i++) {
        bg_property property = draft->properties.items[i];
        if (strcmp(property.key, BG_PROPERTY_NAME_MAPPING) == 0) {
            const bg_name_mapping *mapping;
            BG_TRY(bg_name_mapping_parse(property.value, &draft->arena, &mapping, state->error));
            property.value = bg_name_mapping_evolve(mapping, state->before, state->after,
                                                    draft->snapshot_count > 0, &draft->arena);
            BG_TRY_ALLOC(property.value, state->error);
        }
        BG_TRY(follow_column(state, &property.key));
        BG_TRY_ALLOC(!property.key ||
                         bg_properties_set(&changed, &draft->arena, property.key, property.value),
                     state->error);
    }
    draft->properties = changed;
    return BERGY_OK;
}

static bergy_status add_or_reuse(bergy_metadata *draft, bg_schema schema, bergy_error *error) {
    schema.id = 0;
    for (size_t i = 0; i < draft->schema_count; i++) {
        bool is_same;
        BG_TRY(bg_schema_compare(&schema, &draft->schemas[i], &is_same, error));
        if (is_same) {
            draft->schema = &draft->schemas[i];
            return BERGY_OK;
        }
        schema.id = BG_MAX(schema.id, draft->schemas[i].id + 1);
    }
    bg_schema *schemas = bg_arena_extend(&draft->arena, draft->schemas, draft->schema_count, sizeof *schemas);
    BG_TRY_ALLOC(schemas, error);
    schemas[draft->schema_count] = schema;
    draft->schemas = schemas;
    draft->schema = &schemas[draft->schema_count++];
    return BERGY_OK;
}

bergy_status bg_metadata_set_schema(bergy_metadata *draft, const bg_schema *schema, int32_t last_column_id,
                                    bergy_error *error) {
    const updater state = {draft, draft->schema->root.type, schema->root.type, error};
    bg_resolve_crs_keys(state.after, &draft->properties);
    BG_TRY(check_fields(&state, &schema->root, state.before));
    BG_TRY(check_users(&state, schema));
    BG_TRY(rebind_specs(&state));
    BG_TRY(update_properties(&state));
    draft->last_column_id = BG_MAX(draft->last_column_id, last_column_id);
    return add_or_reuse(draft, *schema, error);
}
