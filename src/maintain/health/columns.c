/* Columns without bounds, by which no file can be skipped. A column that its own property or the limit on
 * wide tables leaves without them is taken to be meant so, as is a nested one, to which PyIceberg never gives
 * any; unless the table is sorted or identified by it. */
#include "maintain/health/checkup.h"
#include "write/keys.h"
#include "write/settings.h"

#define USUAL_MODE "truncate(16)"
#define SHOWN_COLUMNS 5

static bool can_have_bounds(const bg_type *columns, const bergy_field *field) {
    return field && !bg_type_is_nested(field->type) && !bg_type_is_opaque(field->type) &&
           field->type->id != BG_UUID && field->type->id != BG_UNKNOWN &&
           bg_schema_is_in_structs(columns, field->id);
}

static bool is_key(const bergy_metadata *table, int32_t id) {
    bool found = bg_schema_is_identifier(table->schema, id);
    for (size_t i = 0; i < table->sort_order->field_count; i++) {
        found |= table->sort_order->fields[i].source_id == id;
    }
    return found;
}

static bergy_status consider(bg_checkup *checkup, const bg_parquet_leaf *leaf, bg_metrics_mode mode) {
    const bergy_metadata *table = checkup->metadata;
    const char *own_key = bg_arena_format(&checkup->arena, BG_PREFIX_METRICS "%s", leaf->path);
    BG_TRY_ALLOC(own_key, checkup->error);

    const char *remedy = NULL;
    if (mode.bound_length == 0 && !bergy_properties_get(&table->properties, own_key) &&
        bergy_properties_get(&table->properties, BG_KEY_METRICS_DEFAULT)) {
        remedy = BG_KEY_METRICS_DEFAULT "=" USUAL_MODE;
    } else if (mode.bound_length == 0 && is_key(table, leaf->field->id)) {
        remedy = bg_arena_format(&checkup->arena, "%s=" USUAL_MODE, own_key);
        BG_TRY_ALLOC(remedy, checkup->error);
    }
    if (mode.bound_length > 0 || remedy) {
        checkup->census.columns[checkup->census.column_count++] = (bg_watched_column){leaf->field, remedy};
    }
    return BERGY_OK;
}

/* Files can lie apart in one column only: the first of the sort order, or else of the identifier. */
static const bergy_field *leading_column(const bergy_metadata *table) {
    const bg_sort_order *order = table->sort_order;
    const bg_type *columns = table->schema->root.type;
    const bergy_field *field = NULL;
    if (order->field_count > 0) {
        const bg_transform_kind kind = order->fields->transform.kind;
        const bool keeps_order = kind != BG_BUCKET && kind != BG_VOID && kind != BG_UNKNOWN_TRANSFORM;
        field = keeps_order ? bg_type_find_field(columns, order->fields->source_id) : NULL;
    } else if (table->schema->identifier_field_count > 0) {
        field = bg_type_find_field(columns, table->schema->identifier_field_ids[0]);
    }
    return can_have_bounds(columns, field) ? field : NULL;
}

bergy_status bg_checkup_choose_columns(bg_checkup *checkup) {
    const bergy_metadata *table = checkup->metadata;
    const bg_write_request request = {.schema = table->schema->root.type, .properties = &table->properties};
    bg_write_settings settings;
    BG_TRY(bg_write_settings_init_columns(&settings, &request, &checkup->arena, checkup->error));
    checkup->census.columns = BG_NEW(&checkup->arena, bg_watched_column, settings.layout.leaf_count);
    BG_TRY_ALLOC(checkup->census.columns, checkup->error);

    for (size_t i = 0; i < settings.layout.leaf_count; i++) {
        const bg_parquet_leaf *leaf = &settings.layout.leaves[i];
        if (leaf->has_statistics && can_have_bounds(request.schema, leaf->field) &&
            (bg_type_parent(request.schema, leaf->field->id) == request.schema ||
             is_key(table, leaf->field->id))) {
            BG_TRY(consider(checkup, leaf, settings.metrics_modes[i]));
        }
    }
    checkup->census.span_field = leading_column(table);
    return BERGY_OK;
}

static const char *spell_command(bg_checkup *checkup) {
    const bg_census *census = &checkup->census;
    bg_buffer arguments = {0};
    for (const bg_watched_column *column = census->columns; column < census->columns + census->column_count;
         column++) {
        const bg_watched_column *first = census->columns;
        while (first < column && !(first->lacks_bounds && first->remedy == column->remedy)) {
            first++;
        }
        if (column->lacks_bounds && column->remedy && first == column) {
            bg_buffer_append_text(&arguments, " --property");
            bg_append_shell_word(&arguments, column->remedy);
        }
    }

    const bool alters = arguments.size > 0 || arguments.failed;
    const char *alter =
        bg_checkup_command(checkup, "alter", bg_buffer_move_to_arena(&arguments, &checkup->arena));
    const char *compact = bg_checkup_compact_command(checkup, " --rewrite-all");
    return alters ? bg_checkup_join(checkup, alter, compact) : compact;
}

bergy_status bg_checkup_judge_statistics(bg_checkup *checkup) {
    const bg_census *census = &checkup->census;
    if (census->files_without_bounds == 0) {
        return BERGY_OK;
    }

    bg_buffer message = {0};
    int64_t count = 0;
    bg_buffer_append_format(&message, "Filters cannot skip %" PRId64 " data file%s for want of bounds on ",
                            BG_PLURAL(census->files_without_bounds));
    for (size_t i = 0; i < census->column_count; i++) {
        if (census->columns[i].lacks_bounds && count++ < SHOWN_COLUMNS) {
            bg_buffer_append_text(&message, count > 1 ? ", " : "");
            bg_type_append_path(&message, checkup->metadata->schema->root.type, census->columns[i].field->id);
        }
    }
    if (count > SHOWN_COLUMNS) {
        bg_buffer_append_format(&message, " and %" PRId64 " more", count - SHOWN_COLUMNS);
    }
    bg_buffer_append_byte(&message, '.');
    return bg_checkup_tell(
        checkup, &(bg_diagnosis){"missing_statistics",
                                 bg_buffer_move_to_arena(&message, &checkup->arena),
                                 spell_command(checkup),
                                 {{"data_files", census->files_without_bounds}, {"columns", count}}});
}
