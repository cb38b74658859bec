/* The metadata tables that come from the metadata file alone. Rows are appended in the order of the fields.
 */
#include "scan/inspect/inspect.h"

#include "scan/time_travel.h"

static const bg_arrow_field text_pair[] = {{"key", REQUIRED, STRING}, {"value", OPTIONAL, STRING}};

static void append_parent(bg_appender *column, const bg_snapshot *snapshot) {
    const bool has_parent = snapshot && snapshot->has_parent;
    bg_append_value(column,
                    &(bg_value){.is_null = !has_parent, .integer = has_parent ? snapshot->parent_id : 0});
}

bergy_status bg_prepare_snapshots(bg_inspection *inspection, bergy_error *error) {
    static const bg_arrow_field fields[] = {
        {"committed_at", REQUIRED, MILLISECONDS}, {"snapshot_id", REQUIRED, INT64},
        {"parent_id", OPTIONAL, INT64},           {"operation", OPTIONAL, STRING},
        {"manifest_list", REQUIRED, STRING},      {"summary", OPTIONAL, NESTED(BG_ARROW_MAP, text_pair)},
    };
    return bg_inspection_struct(inspection, fields, BG_COUNT_OF(fields), &inspection->schema, error);
}

static void append_summary(bg_appender *map, const bergy_properties *summary) {
    for (size_t i = 0; i < summary->count; i++) {
        if (strcmp(summary->items[i].key, BG_SUMMARY_OPERATION) != 0) {
            bg_append_string(&map->children[0], summary->items[i].key);
            bg_append_string(&map->children[1], summary->items[i].value);
        }
    }
    (summary->count ? bg_append_nested : bg_append_null)(map);
}

bergy_status bg_append_snapshots(bg_inspection *inspection, size_t step, bergy_error *error) {
    (void)step;
    (void)error;
    for (size_t i = 0; i < inspection->table->snapshot_count; i++) {
        const bg_snapshot *snapshot = &inspection->table->snapshots[i];
        bg_appender *column = inspection->rows.children;
        bg_append_integer(column++, snapshot->timestamp_ms);
        bg_append_integer(column++, snapshot->id);
        append_parent(column++, snapshot);
        bg_append_string(column++, bergy_properties_get(&snapshot->summary, BG_SUMMARY_OPERATION));
        bg_append_string(column++, snapshot->manifest_list ? snapshot->manifest_list : "");
        append_summary(column, &snapshot->summary);
        bg_append_nested(&inspection->rows);
    }
    return BERGY_OK;
}

bergy_status bg_prepare_history(bg_inspection *inspection, bergy_error *error) {
    static const bg_arrow_field fields[] = {
        {"made_current_at", REQUIRED, MILLISECONDS},
        {"snapshot_id", REQUIRED, INT64},
        {"parent_id", OPTIONAL, INT64},
        {"is_current_ancestor", REQUIRED, BOOLEAN},
    };
    return bg_inspection_struct(inspection, fields, BG_COUNT_OF(fields), &inspection->schema, error);
}

bergy_status bg_append_history(bg_inspection *inspection, size_t step, bergy_error *error) {
    (void)step;
    const bergy_metadata *table = inspection->table;
    bg_lineage lineage;
    bool *is_ancestor = BG_NEW(&inspection->arena, bool, table->snapshot_count);
    BG_TRY_ALLOC(is_ancestor, error);
    BG_TRY(
        bg_lineage_of(table, bg_metadata_head(table, BG_MAIN_BRANCH), &inspection->arena, &lineage, error));
    for (size_t i = 0; i < lineage.count; i++) {
        is_ancestor[lineage.snapshots[i] - table->snapshots] = true;
    }

    for (size_t i = 0; i < table->snapshot_log_count; i++) {
        const bg_snapshot *snapshot = bg_metadata_find_snapshot(table, table->snapshot_log[i].snapshot_id);
        bg_appender *column = inspection->rows.children;
        bg_append_integer(column++, table->snapshot_log[i].timestamp_ms);
        bg_append_integer(column++, table->snapshot_log[i].snapshot_id);
        append_parent(column++, snapshot);
        bg_append_integer(column, snapshot && is_ancestor[snapshot - table->snapshots]);
        bg_append_nested(&inspection->rows);
    }
    return BERGY_OK;
}

bergy_status bg_prepare_refs(bg_inspection *inspection, bergy_error *error) {
    static const bg_arrow_field fields[] = {
        {"name", REQUIRED, STRING},
        {"type", REQUIRED, STRING},
        {"snapshot_id", REQUIRED, INT64},
        {"max_reference_age_in_ms", OPTIONAL, INT64},
        {"min_snapshots_to_keep", OPTIONAL, INT32},
        {"max_snapshot_age_in_ms", OPTIONAL, INT64},
    };
    return bg_inspection_struct(inspection, fields, BG_COUNT_OF(fields), &inspection->schema, error);
}

bergy_status bg_append_refs(bg_inspection *inspection, size_t step, bergy_error *error) {
    (void)step;
    (void)error;
    for (size_t i = 0; i < inspection->table->ref_count; i++) {
        const bg_ref *ref = &inspection->table->refs[i];
        bg_appender *column = inspection->rows.children;
        bg_append_string(column++, ref->name);
        bg_append_string(column++, ref->is_tag ? "TAG" : "BRANCH");
        bg_append_integer(column++, ref->snapshot_id);
        const int64_t settings[] = {ref->max_ref_age_ms, ref->min_snapshots_to_keep,
                                    ref->max_snapshot_age_ms};
        for (size_t at = 0; at < BG_COUNT_OF(settings); at++) {
            bg_append_count(column++, settings[at] ? settings[at] : BG_ABSENT);
        }
        bg_append_nested(&inspection->rows);
    }
    return BERGY_OK;
}

bergy_status bg_prepare_metadata_log(bg_inspection *inspection, bergy_error *error) {
    static const bg_arrow_field fields[] = {
        {"timestamp", REQUIRED, MILLISECONDS},       {"file", REQUIRED, STRING},
        {"latest_snapshot_id", OPTIONAL, INT64},     {"latest_schema_id", OPTIONAL, INT32},
        {"latest_sequence_number", OPTIONAL, INT64},
    };
    return bg_inspection_struct(inspection, fields, BG_COUNT_OF(fields), &inspection->schema, error);
}

bergy_status bg_append_metadata_log(bg_inspection *inspection, size_t step, bergy_error *error) {
    (void)step;
    (void)error;
    const bergy_metadata *table = inspection->table;
    const bg_metadata_log_entry own = {table->last_updated_ms, table->file};
    for (size_t i = 0; i <= table->metadata_log_count; i++) {
        const bg_metadata_log_entry *entry = i < table->metadata_log_count ? &table->metadata_log[i] : &own;
        const bg_snapshot_log_entry *then = bg_snapshot_log_at(table, entry->timestamp_ms);
        const bg_snapshot *latest = then ? bg_metadata_find_snapshot(table, then->snapshot_id) : NULL;
        bg_appender *column = inspection->rows.children;
        bg_append_integer(column++, entry->timestamp_ms);
        bg_append_string(column++, entry->file);
        bg_append_value(column++, &(bg_value){.is_null = !latest, .integer = latest ? latest->id : 0});
        bg_append_count(column++, latest ? latest->schema_id : BG_ABSENT);
        bg_append_count(column, latest ? latest->sequence_number : BG_ABSENT);
        bg_append_nested(&inspection->rows);
    }
    return BERGY_OK;
}
