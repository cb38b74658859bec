/* A new table's first metadata. Its fields get new ids, and all that refers to a field follows it. */
#include "spec/metadata_update.h"

#include "spec/arrow_schema.h"
#include "spec/term.h"
#include "spec/type_text.h"

typedef struct definer {
    const bergy_table_definition *definition;
    bg_schema given;
    bergy_metadata *draft;
    bergy_error *error;
} definer;

static bergy_status follow(const definer *state, int32_t given_id, const char *user,
                           const bergy_field **column) {
    *column = bg_schema_follow(state->given.root.type, state->draft->schema->root.type, given_id);
    if (!*column) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                       "%s refers to field id %d, which the schema does not have", user, given_id);
    }
    return BERGY_OK;
}

bergy_status bg_metadata_columns_from_arrow(const bergy_metadata *table, const bg_arrow_field *arrow,
                                            bg_arena *arena, const bg_type **columns, bergy_error *error) {
    return bg_struct_from_arrow(arrow, bg_kept_types(table->format_version), arena, columns, error);
}

static bergy_status read_given_schema(definer *state, const bg_arrow_field *rows) {
    const bergy_table_definition *definition = state->definition;
    bg_arena *arena = &state->draft->arena;
    const bg_type **columns = &state->given.root.type;
    const int count = !!definition->schema_json + !!definition->arrow_schema + !!definition->schema_text;
    if (count > 1 || (count == 0 && !rows)) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "a new table needs exactly one schema");
    }
    if (definition->schema_json) {
        return bg_schema_parse(definition->schema_json, arena, &state->given, state->error);
    }
    if (definition->schema_text) {
        const char *text = bg_arena_format(arena, "struct<%s>", definition->schema_text);
        BG_TRY_ALLOC(text, state->error);
        return bg_type_from_text(text, arena, columns, state->error);
    }

    bg_arrow_field imported;
    if (definition->arrow_schema) {
        BG_TRY(bg_arrow_field_import(definition->arrow_schema, arena, &imported, state->error));
        rows = &imported;
    }
    BG_TRY(bg_metadata_columns_from_arrow(state->draft, rows, arena, columns, state->error));
    return bg_schema_copy(*columns, arena, columns, state->error);
}

static bergy_status define_schema(definer *state) {
    bergy_metadata *draft = state->draft;
    const bg_type *columns;
    BG_TRY(bg_schema_assign_ids(state->given.root.type, &draft->last_column_id, &draft->arena, &columns,
                                state->error));
    for (size_t i = 0; i < columns->field_count; i++) {
        const bergy_field *column = &columns->fields[i];
        if ((column->initial_default ? 3 : bg_type_format_version(column->type)) > draft->format_version) {
            return BG_FAIL(
                state->error, BERGY_UNSUPPORTED,
                "column %s has a type or default of format version 3, but the table has version %d",
                column->name, draft->format_version);
        }
    }

    const size_t identifier_count = state->given.identifier_field_count;
    bg_schema *schema = BG_NEW(&draft->arena, bg_schema, 1);
    int32_t *identifiers = BG_NEW(&draft->arena, int32_t, identifier_count);
    BG_TRY_ALLOC(schema && identifiers, state->error);
    *schema = (bg_schema){0, bg_root_field(columns), identifiers, identifier_count};
    draft->schemas = draft->schema = schema;
    draft->schema_count = 1;

    for (size_t i = 0; i < identifier_count; i++) {
        const bergy_field *column;
        BG_TRY(follow(state, state->given.identifier_field_ids[i], "an identifier field", &column));
        identifiers[i] = column->id;
    }
    return bg_schema_check_identifiers(schema, state->error);
}

static bergy_status parse_given_spec(const definer *state, bg_partition_spec *spec) {
    const bg_json *json;
    BG_TRY(bg_json_parse(bg_bytes_of_text(state->definition->partition_spec_json), &state->draft->arena,
                         &json, state->error));
    return bg_partition_spec_from_json(json, &state->draft->arena, spec, state->error);
}

static bergy_status define_spec(const definer *state) {
    const bergy_table_definition *definition = state->definition;
    bergy_metadata *draft = state->draft;
    bg_partition_spec given = {0};
    if (definition->partition_spec_json) {
        BG_TRY(bg_error_blame_argument(parse_given_spec(state, &given), state->error, "the partition spec"));
    }
    if (given.field_count > 0 && definition->partition_by_count > 0) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                       "give a partition spec or partition terms, not both");
    }

    bg_spec_builder builder = {
        draft, BG_NEW(&draft->arena, bg_partition_field, given.field_count + definition->partition_by_count)};
    BG_TRY_ALLOC(builder.fields, state->error);
    const bergy_field *column;
    for (size_t i = 0; i < given.field_count; i++) {
        BG_TRY(follow(state, given.fields[i].source_id, "the partition spec", &column));
        BG_TRY(bg_spec_builder_add(&builder, column, &given.fields[i].transform, given.fields[i].name,
                                   state->error));
    }
    for (size_t i = 0; i < definition->partition_by_count; i++) {
        bg_transform transform;
        BG_TRY(bg_term_parse(definition->partition_by[i], draft->schema->root.type, &draft->arena, &column,
                             &transform, state->error));
        BG_TRY(bg_spec_builder_add(&builder, column, &transform, NULL, state->error));
    }
    return bg_spec_builder_finish(&builder, state->error);
}

static bergy_status define_sort_order(const definer *state) {
    const bergy_table_definition *definition = state->definition;
    bergy_metadata *draft = state->draft;
    bg_sort_order order;
    if (!definition->sort_order_json) {
        BG_TRY(bg_sort_order_from_terms(definition->sort_by, definition->sort_by_count,
                                        draft->schema->root.type, &draft->arena, &order, state->error));
        return bg_metadata_set_sort_order(draft, &order, state->error);
    }
    if (definition->sort_by_count > 0) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "give a sort order or sort terms, not both");
    }

    BG_TRY(bg_sort_order_parse(definition->sort_order_json, &draft->arena, &order, state->error));
    for (size_t i = 0; i < order.field_count; i++) {
        const bergy_field *column;
        BG_TRY(follow(state, order.fields[i].source_id, "the sort order", &column));
        ((bg_sort_field *)order.fields)[i].source_id = column->id;
    }
    return bg_metadata_set_sort_order(draft, &order, state->error);
}

static bergy_status define_table(definer *state, const bg_arrow_field *rows, const char *location) {
    bergy_metadata *draft = state->draft;
    draft->location = bg_arena_text(&draft->arena, location);
    BG_TRY_ALLOC(draft->location, state->error);
    draft->last_partition_id = BG_FIRST_PARTITION_FIELD_ID - 1;

    /* Setting the first format version gives the table its UUID too. */
    BG_TRY(bg_metadata_update_properties(draft, state->definition->properties, NULL, 0, state->error));
    BG_TRY(read_given_schema(state, rows));
    BG_TRY(define_schema(state));
    BG_TRY(define_spec(state));
    return define_sort_order(state);
}

bergy_status bg_metadata_define(const bergy_table_definition *definition, const bg_arrow_field *rows,
                                const char *location, bergy_metadata **draft, bergy_error *error) {
    definer state = {.definition = definition, .error = error};
    BG_TRY(bg_metadata_draft(NULL, &state.draft, error));
    const bergy_status status = define_table(&state, rows, location);
    if (status != BERGY_OK) {
        bergy_metadata_free(state.draft);
        return status;
    }
    *draft = state.draft;
    return BERGY_OK;
}
