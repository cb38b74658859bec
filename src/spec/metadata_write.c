#include "spec/metadata.h"

#include "spec/metadata_keys.h"

void bg_properties_put_json(bg_buffer *out, const char *key, const bergy_properties *properties) {
    bg_json_open(out, key, '{');
    for (size_t i = 0; i < properties->count; i++) {
        bg_json_put_text(out, properties->items[i].key, properties->items[i].value);
    }
    bg_json_close(out, '}');
}

static void close_with_other_members(bg_buffer *out, const char *other_members) {
    if (other_members) {
        bg_json_begin_value(out, NULL);
        bg_buffer_append_text(out, other_members);
    }
    bg_json_close(out, '}');
}

static void put_layout(bg_buffer *out, const bergy_metadata *table) {
    if (table->format_version == 1) {
        bg_schema_put_json(out, KEY_LEGACY_SCHEMA, table->schema);
        bg_partition_fields_put_json(out, KEY_LEGACY_SPEC, table->spec);
    }

    bg_json_put_int(out, KEY_CURRENT_SCHEMA_ID, table->schema->id);
    bg_json_open(out, KEY_SCHEMAS, '[');
    for (size_t i = 0; i < table->schema_count; i++) {
        bg_schema_put_json(out, NULL, &table->schemas[i]);
    }
    bg_json_close(out, ']');

    bg_json_put_int(out, KEY_DEFAULT_SPEC_ID, table->spec->id);
    bg_json_open(out, KEY_SPECS, '[');
    for (size_t i = 0; i < table->spec_count; i++) {
        bg_partition_spec_put_json(out, &table->specs[i]);
    }
    bg_json_close(out, ']');
    bg_json_put_int(out, KEY_LAST_PARTITION_ID, table->last_partition_id);

    bg_json_put_int(out, KEY_DEFAULT_SORT_ORDER_ID, table->sort_order->id);
    bg_json_open(out, KEY_SORT_ORDERS, '[');
    for (size_t i = 0; i < table->sort_order_count; i++) {
        bg_sort_order_put_json(out, &table->sort_orders[i]);
    }
    bg_json_close(out, ']');
}

void bg_snapshot_put_json(bg_buffer *out, const bg_snapshot *snapshot, int32_t format_version) {
    bg_json_open(out, NULL, '{');
    if (format_version > 1) {
        bg_json_put_int(out, KEY_SEQUENCE_NUMBER, snapshot->sequence_number);
    }
    bg_json_put_int(out, KEY_SNAPSHOT_ID, snapshot->id);
    if (snapshot->has_parent) {
        bg_json_put_int(out, KEY_PARENT_SNAPSHOT_ID, snapshot->parent_id);
    }
    bg_json_put_int(out, KEY_TIMESTAMP, snapshot->timestamp_ms);
    if (snapshot->summary.count > 0) {
        bg_properties_put_json(out, KEY_SUMMARY, &snapshot->summary);
    }

    bg_json_put_text(out, KEY_MANIFEST_LIST, snapshot->manifest_list);
    if (!snapshot->manifest_list) {
        bg_json_open(out, KEY_MANIFESTS, '[');
        for (size_t i = 0; i < snapshot->manifest_count; i++) {
            bg_json_put_text(out, NULL, snapshot->manifests[i]);
        }
        bg_json_close(out, ']');
    }
    if (snapshot->schema_id >= 0) {
        bg_json_put_int(out, KEY_SCHEMA_ID, snapshot->schema_id);
    }
    if (snapshot->first_row_id >= 0) {
        bg_json_put_int(out, KEY_FIRST_ROW_ID, snapshot->first_row_id);
    }
    if (snapshot->added_rows >= 0) {
        bg_json_put_int(out, KEY_ADDED_ROWS, snapshot->added_rows);
    }
    close_with_other_members(out, snapshot->other_members);
}

static void put_if_set(bg_buffer *out, const char *key, int64_t setting) {
    if (setting != 0) {
        bg_json_put_int(out, key, setting);
    }
}

void bg_ref_put_json_members(bg_buffer *out, const bg_ref *ref) {
    bg_json_put_int(out, KEY_SNAPSHOT_ID, ref->snapshot_id);
    bg_json_put_text(out, KEY_REF_TYPE, ref->is_tag ? REF_TYPE_TAG : REF_TYPE_BRANCH);
    put_if_set(out, KEY_MAX_REF_AGE, ref->max_ref_age_ms);
    put_if_set(out, KEY_MIN_SNAPSHOTS_TO_KEEP, ref->min_snapshots_to_keep);
    put_if_set(out, KEY_MAX_SNAPSHOT_AGE, ref->max_snapshot_age_ms);
}

static void put_snapshots(bg_buffer *out, const bergy_metadata *table) {
    const bg_ref *main_branch = bg_metadata_find_ref(table, BG_MAIN_BRANCH);
    if (main_branch) {
        bg_json_put_int(out, KEY_CURRENT_SNAPSHOT_ID, main_branch->snapshot_id);
    }

    bg_json_open(out, KEY_REFS, '{');
    for (size_t i = 0; i < table->ref_count; i++) {
        const bg_ref *ref = &table->refs[i];
        bg_json_open(out, ref->name, '{');
        bg_ref_put_json_members(out, ref);
        close_with_other_members(out, ref->other_members);
    }
    bg_json_close(out, '}');

    bg_json_open(out, KEY_SNAPSHOTS, '[');
    for (size_t i = 0; i < table->snapshot_count; i++) {
        bg_snapshot_put_json(out, &table->snapshots[i], table->format_version);
    }
    bg_json_close(out, ']');
}

static void put_logs(bg_buffer *out, const bergy_metadata *table) {
    bg_json_open(out, KEY_SNAPSHOT_LOG, '[');
    for (size_t i = 0; i < table->snapshot_log_count; i++) {
        bg_json_open(out, NULL, '{');
        bg_json_put_int(out, KEY_TIMESTAMP, table->snapshot_log[i].timestamp_ms);
        bg_json_put_int(out, KEY_SNAPSHOT_ID, table->snapshot_log[i].snapshot_id);
        bg_json_close(out, '}');
    }
    bg_json_close(out, ']');

    bg_json_open(out, KEY_METADATA_LOG, '[');
    for (size_t i = 0; i < table->metadata_log_count; i++) {
        bg_json_open(out, NULL, '{');
        bg_json_put_int(out, KEY_TIMESTAMP, table->metadata_log[i].timestamp_ms);
        bg_json_put_text(out, KEY_METADATA_FILE, table->metadata_log[i].file);
        bg_json_close(out, '}');
    }
    bg_json_close(out, ']');
}

void bg_metadata_put_json(bg_buffer *out, const bergy_metadata *metadata) {
    bg_json_open(out, NULL, '{');
    bg_json_put_int(out, KEY_FORMAT_VERSION, metadata->format_version);
    bg_json_put_text(out, KEY_TABLE_UUID, metadata->uuid);
    bg_json_put_text(out, KEY_LOCATION, metadata->location);
    if (metadata->format_version > 1) {
        bg_json_put_int(out, KEY_LAST_SEQUENCE_NUMBER, metadata->last_sequence_number);
    }
    if (metadata->format_version > 2) {
        bg_json_put_int(out, KEY_NEXT_ROW_ID, metadata->next_row_id);
    }
    bg_json_put_int(out, KEY_LAST_UPDATED, metadata->last_updated_ms);
    bg_json_put_int(out, KEY_LAST_COLUMN_ID, metadata->last_column_id);

    put_layout(out, metadata);
    bg_properties_put_json(out, KEY_PROPERTIES, &metadata->properties);
    put_snapshots(out, metadata);
    put_logs(out, metadata);
    close_with_other_members(out, metadata->other_members);
}
