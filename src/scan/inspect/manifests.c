/* manifests and all_manifests, a snapshot at a time. */
#include "scan/inspect/inspect.h"

static const bg_arrow_field summary_fields[] = {
    {"contains_null", REQUIRED, BOOLEAN},
    {"contains_nan", OPTIONAL, BOOLEAN},
    {"lower_bound", OPTIONAL, STRING},
    {"upper_bound", OPTIONAL, STRING},
};
static const bg_arrow_field summary_item[] = {{"item", OPTIONAL, NESTED(BG_ARROW_STRUCT, summary_fields)}};

static const bg_arrow_field fields[] = {
    {"content", REQUIRED, INT8},
    {"path", REQUIRED, STRING},
    {"length", REQUIRED, INT64},
    {"partition_spec_id", REQUIRED, INT32},
    {"added_snapshot_id", REQUIRED, INT64},
    {"added_data_files_count", REQUIRED, INT32},
    {"existing_data_files_count", REQUIRED, INT32},
    {"deleted_data_files_count", REQUIRED, INT32},
    {"added_delete_files_count", REQUIRED, INT32},
    {"existing_delete_files_count", REQUIRED, INT32},
    {"deleted_delete_files_count", REQUIRED, INT32},
    {"partition_summaries", REQUIRED, NESTED(BG_ARROW_LIST, summary_item)},
    {"reference_snapshot_id", REQUIRED, INT64},
    {"key_metadata", OPTIONAL, BINARY},
};

/* The last fields, which only all_manifests has. */
#define FIELDS_OF_ALL 2

static bool covers_all(const bg_inspection *inspection) {
    return inspection->kind->flags & BG_INSPECT_ALL_SNAPSHOTS;
}

bergy_status bg_prepare_manifests(bg_inspection *inspection, bergy_error *error) {
    inspection->step_count =
        covers_all(inspection) ? inspection->table->snapshot_count : inspection->snapshot != NULL;
    const size_t count = BG_COUNT_OF(fields) - (covers_all(inspection) ? 0 : FIELDS_OF_ALL);
    return bg_inspection_struct(inspection, fields, count, &inspection->schema, error);
}

static void append_bound(bg_appender *column, const bg_partition_field *field, bg_bytes bound) {
    bg_value value;
    if (!field || !field->result_type || !bound.data ||
        !bg_value_from_bytes(field->result_type, bound, &value)) {
        bg_append_null(column);
        return;
    }
    bg_buffer text = {0};
    bg_partition_append_value(&text, field, &value);
    bg_append_value(column, &(bg_value){.bytes = bg_buffer_bytes(&text)});
    column->values.failed |= text.failed;
    bg_buffer_release(&text);
}

static void append_summaries(bg_appender *list, const bg_partition_spec *spec, const bg_manifest *manifest) {
    for (size_t i = 0; i < manifest->summary_count; i++) {
        const bg_field_summary *summary = &manifest->summaries[i];
        const bg_partition_field *field = spec && i < spec->field_count ? &spec->fields[i] : NULL;
        bg_appender *column = list->children->children;
        bg_append_integer(column++, summary->contains_null);
        bg_append_count(column++, summary->contains_nan);
        append_bound(column++, field, summary->lower_bound);
        append_bound(column, field, summary->upper_bound);
        bg_append_nested(list->children);
    }
    bg_append_nested(list);
}

static void append_manifest(bg_inspection *inspection, const bg_snapshot *snapshot,
                            const bg_manifest *manifest) {
    static const bg_entry_status order[] = {BG_ENTRY_ADDED, BG_ENTRY_EXISTING, BG_ENTRY_DELETED};
    bg_appender *column = inspection->rows.children;
    bg_append_integer(column++, manifest->holds_deletes);
    bg_append_string(column++, manifest->path);
    bg_append_integer(column++, manifest->length);
    bg_append_integer(column++, manifest->spec_id);
    bg_append_integer(column++, manifest->snapshot_id);
    for (int of_deletes = 0; of_deletes <= 1; of_deletes++) {
        for (size_t i = 0; i < BG_COUNT_OF(order); i++) {
            bg_append_integer(column++,
                              manifest->holds_deletes == of_deletes ? manifest->file_counts[order[i]] : 0);
        }
    }
    append_summaries(column++, bg_metadata_find_spec(inspection->table, manifest->spec_id), manifest);
    if (covers_all(inspection)) {
        bg_append_integer(column++, snapshot->id);
        bg_append_bytes(column, manifest->key_metadata);
    }
    bg_append_nested(&inspection->rows);
}

bergy_status bg_append_manifests(bg_inspection *inspection, size_t step, bergy_error *error) {
    const bg_snapshot *snapshot =
        covers_all(inspection) ? &inspection->table->snapshots[step] : inspection->snapshot;
    bg_arena arena = {0};
    bg_manifest_list list = {0};
    const bergy_status status =
        bg_manifest_list_read(inspection->storage, inspection->table, snapshot, &arena, &list, error);
    for (size_t i = 0; status == BERGY_OK && i < list.count; i++) {
        append_manifest(inspection, snapshot, &list.items[i]);
    }
    bg_arena_release(&arena);
    return status;
}
