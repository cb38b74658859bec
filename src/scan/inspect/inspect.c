#include "scan/inspect/inspect.h"

#include "base/sized.h"
#include "catalog/table.h"
#include "scan/time_travel.h"
#include "spec/arrow_schema.h"
#include "spec/metadata_columns.h"

#define KIND(name) bg_prepare_##name, bg_append_##name
#define BOTH_CONTENTS (BG_INSPECT_DATA | BG_INSPECT_DELETES)

static const bg_inspection_kind kinds[] = {
    {"snapshots", KIND(snapshots)},
    {"history", KIND(history)},
    {"refs", KIND(refs)},
    {"metadata_log_entries", KIND(metadata_log)},
    {"manifests", KIND(manifests)},
    {"partitions", KIND(partitions)},
    {"entries", KIND(files), BOTH_CONTENTS | BG_INSPECT_ENTRIES},
    {"files", KIND(files), BOTH_CONTENTS},
    {"data_files", KIND(files), BG_INSPECT_DATA},
    {"delete_files", KIND(files), BG_INSPECT_DELETES},
    {"all_manifests", KIND(manifests), BG_INSPECT_ALL_SNAPSHOTS},
    {"all_entries", KIND(files), BG_INSPECT_ALL_SNAPSHOTS | BOTH_CONTENTS | BG_INSPECT_ENTRIES},
    {"all_files", KIND(files), BG_INSPECT_ALL_SNAPSHOTS | BOTH_CONTENTS},
    {"all_data_files", KIND(files), BG_INSPECT_ALL_SNAPSHOTS | BG_INSPECT_DATA},
    {"all_delete_files", KIND(files), BG_INSPECT_ALL_SNAPSHOTS | BG_INSPECT_DELETES},
};

bergy_status bg_inspection_struct(bg_inspection *inspection, const bg_arrow_field *fields, size_t count,
                                  bg_arrow_field *made, bergy_error *error) {
    *made = (bg_arrow_field){"", .type = BG_ARROW_STRUCT,
                             .children = bg_arena_copy(&inspection->arena, fields, count * sizeof *fields),
                             .child_count = count};
    BG_TRY_ALLOC(made->children, error);
    return BERGY_OK;
}

bergy_status bg_inspection_partition_field(bg_inspection *inspection, const bergy_metadata *table,
                                           bg_arrow_field *field, bergy_error *error) {
    BG_TRY(bg_unified_partition_type(table, 0, &inspection->arena, &inspection->partition_type, error));
    BG_TRY(bg_struct_to_arrow(inspection->partition_type, &inspection->arena, field, error));
    field->name = "partition";
    return BERGY_OK;
}

void bg_inspection_append_partition(const bg_inspection *inspection, bg_appender *partition,
                                    const bergy_file *file) {
    for (size_t i = 0; i < inspection->partition_type->field_count; i++) {
        const bg_value value = bg_file_partition_value(file, inspection->partition_type->fields[i].id);
        bg_append_value(&partition->children[i], &value);
    }
    bg_append_nested(partition);
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    bg_inspection *inspection = (bg_inspection *)source;
    while (inspection->rows.length == 0 && inspection->next_step < inspection->step_count) {
        BG_TRY(inspection->kind->append_rows(inspection, inspection->next_step++, error));
    }
    return bg_appender_finish(&inspection->rows, batch, error);
}

static void free_source(bg_batch_source *source) {
    bg_inspection *inspection = (bg_inspection *)source;
    bg_appender_release(&inspection->rows);
    bg_arena_release(&inspection->arena);
    bergy_metadata_free(inspection->table);
    bergy_table_free(inspection->handle);
    bg_free(inspection);
}

static bergy_status find_kind(const char *name, const bg_inspection_kind **kind, bergy_error *error) {
    bg_buffer known = {0};
    for (*kind = kinds; *kind < kinds + BG_COUNT_OF(kinds); ++*kind) {
        if (strcmp((*kind)->name, name) == 0) {
            bg_buffer_release(&known);
            return BERGY_OK;
        }
        bg_buffer_append_format(&known, "%s%s", known.size ? ", " : "", (*kind)->name);
    }
    bg_error_set(error, BERGY_INVALID_ARGUMENT, "there is no metadata table '%s'; there are: %.*s", name,
                 (int)known.size, known.size ? (const char *)known.data : "");
    bg_buffer_release(&known);
    return BERGY_INVALID_ARGUMENT;
}

static bergy_status prepare(bg_inspection *inspection, const char *kind, const bergy_scan_options *options,
                            bergy_error *error) {
    const bg_schema *schema;
    BG_TRY(find_kind(kind, &inspection->kind, error));
    if (options->column_count > 0 || options->has_limit || options->kind != BERGY_SCAN_ROWS ||
        (options->filter && inspection->kind->prepare != bg_prepare_partitions)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "a metadata table takes only a snapshot, and partitions also a filter");
    }
    BG_TRY(bg_choose_snapshot(&inspection->table, options, &inspection->snapshot, &schema, error));
    BG_TRY(bg_filter_bind(options->filter, schema->root.type, options->ignore_case, &inspection->arena,
                          &inspection->filter, error));
    BG_TRY(inspection->kind->prepare(inspection, error));
    return bg_appender_init(&inspection->rows, &inspection->schema, error);
}

bergy_status bergy_table_inspect(bergy_table *table, const char *kind, const bergy_scan_options *options,
                                 struct ArrowArrayStream *stream, bergy_error *error) {
    bg_inspection *inspection = bg_calloc(1, sizeof *inspection);
    BG_TRY_ALLOC(inspection, error);
    inspection->source = (bg_batch_source){&inspection->schema, next_batch, free_source};
    inspection->handle = bg_table_retain(table);
    inspection->storage = table->storage;
    inspection->step_count = 1;
    bergy_table_metadata(table, &inspection->table);

    bergy_scan_options full;
    bg_sized_read(&full, sizeof full, options);
    const bergy_status status = prepare(inspection, kind, &full, error);
    if (status != BERGY_OK) {
        free_source(&inspection->source);
        return status;
    }
    return bg_stream_export(&inspection->source, stream, error);
}
