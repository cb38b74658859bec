/* entries, files, and their narrower and all_ forms, a manifest at a time. */
#include "scan/inspect/inspect.h"

#include "base/text.h"
#include "spec/arrow_schema.h"

#include <stdlib.h>

static const bg_arrow_field count_pair[] = {{"key", REQUIRED, INT32}, {"value", OPTIONAL, INT64}};
static const bg_arrow_field bound_pair[] = {{"key", REQUIRED, INT32}, {"value", OPTIONAL, BINARY}};
static const bg_arrow_field long_item[] = {{"item", OPTIONAL, INT64}};
static const bg_arrow_field int_item[] = {{"item", OPTIONAL, INT32}};

enum {
    SPEC_ID_PLACE = 3,
    PARTITION_PLACE = 4,
    DATA_FILE_PLACE = 4, /* in an entry */
    COUNTS_PER_COLUMN = 4,
};

/* An entry's data_file has these without spec_id and readable_metrics. */
static const bg_arrow_field file_fields[] = {
    {"content", REQUIRED, INT8},
    {"file_path", REQUIRED, STRING},
    {"file_format", REQUIRED, STRING},
    [SPEC_ID_PLACE] = {"spec_id", REQUIRED, INT32},
    [PARTITION_PLACE] = {"partition"},
    {"record_count", REQUIRED, INT64},
    {"file_size_in_bytes", REQUIRED, INT64},
    {"column_sizes", OPTIONAL, NESTED(BG_ARROW_MAP, count_pair)},
    {"value_counts", OPTIONAL, NESTED(BG_ARROW_MAP, count_pair)},
    {"null_value_counts", OPTIONAL, NESTED(BG_ARROW_MAP, count_pair)},
    {"nan_value_counts", OPTIONAL, NESTED(BG_ARROW_MAP, count_pair)},
    {"lower_bounds", OPTIONAL, NESTED(BG_ARROW_MAP, bound_pair)},
    {"upper_bounds", OPTIONAL, NESTED(BG_ARROW_MAP, bound_pair)},
    {"key_metadata", OPTIONAL, BINARY},
    {"split_offsets", OPTIONAL, NESTED(BG_ARROW_LIST, long_item)},
    {"equality_ids", OPTIONAL, NESTED(BG_ARROW_LIST, int_item)},
    {"sort_order_id", OPTIONAL, INT32},
    {"readable_metrics"},
};

static const bg_arrow_field entry_fields[] = {
    {"status", REQUIRED, INT8},           {"snapshot_id", REQUIRED, INT64},
    {"sequence_number", REQUIRED, INT64}, {"file_sequence_number", REQUIRED, INT64},
    [DATA_FILE_PLACE] = {"data_file"},    {"readable_metrics"},
};

static const bg_arrow_field readable_fields[] = {
    {"column_size", OPTIONAL, INT64},      {"value_count", OPTIONAL, INT64},
    {"null_value_count", OPTIONAL, INT64}, {"nan_value_count", OPTIONAL, INT64},
    [COUNTS_PER_COLUMN] = {"lower_bound"}, {"upper_bound"},
};

static bool shows_entries(const bg_inspection *inspection) {
    return inspection->kind->flags & BG_INSPECT_ENTRIES;
}

static bergy_status describe_readable_metrics(bg_inspection *inspection, bg_arrow_field *field,
                                              bergy_error *error) {
    const bg_type *columns = inspection->table->schema->root.type;
    BG_TRY(bg_struct_to_arrow(columns, &inspection->arena, field, error));
    field->name = "readable_metrics";
    field->nullable = true;

    for (bg_arrow_field *column = field->children; column < field->children + field->child_count; column++) {
        const bg_arrow_field own = *column;
        BG_TRY(
            bg_inspection_struct(inspection, readable_fields, BG_COUNT_OF(readable_fields), column, error));
        column->name = own.name;
        for (size_t i = COUNTS_PER_COLUMN; i < column->child_count; i++) {
            bg_arrow_field *bound = &column->children[i];
            *bound = own;
            bound->name = readable_fields[i].name;
            bound->nullable = true;
            bound->has_field_id = false;
            bound->doc = NULL;
        }
    }
    return BERGY_OK;
}

static bergy_status describe(bg_inspection *inspection, bergy_error *error) {
    bg_arrow_field *schema = &inspection->schema;
    BG_TRY(bg_inspection_struct(inspection, file_fields, BG_COUNT_OF(file_fields), schema, error));
    BG_TRY(bg_inspection_partition_field(inspection, inspection->table, &schema->children[PARTITION_PLACE],
                                         error));
    if (shows_entries(inspection)) {
        bg_arrow_field file = *schema;
        memmove(&file.children[1], file.children, SPEC_ID_PLACE * sizeof file);
        file.children++;
        file.child_count -= 2;
        file.name = entry_fields[DATA_FILE_PLACE].name;
        BG_TRY(bg_inspection_struct(inspection, entry_fields, BG_COUNT_OF(entry_fields), schema, error));
        schema->children[DATA_FILE_PLACE] = file;
    }
    return describe_readable_metrics(inspection, &schema->children[schema->child_count - 1], error);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const bg_manifest *)a)->path, ((const bg_manifest *)b)->path);
}

/* Adds the snapshot's manifests that are not there yet, and keeps the list sorted by path. */
static bergy_status add_new_manifests(bg_inspection *inspection, const bg_snapshot *snapshot,
                                      bg_arena *scratch, bergy_error *error) {
    bg_manifest_list *known = &inspection->manifests;
    bg_manifest_list list = {0};
    BG_TRY(bg_manifest_list_read(inspection->storage, inspection->table, snapshot, scratch, &list, error));

    const size_t sorted = known->count;
    for (bg_manifest *manifest = list.items; manifest && manifest < list.items + list.count; manifest++) {
        if (!sorted || !bsearch(manifest, known->items, sorted, sizeof *manifest, compare_paths)) {
            BG_TRY_ALLOC(bg_manifest_keep(manifest, &inspection->arena) &&
                             bg_manifest_list_add(known, manifest, &inspection->arena),
                         error);
        }
    }
    if (known->count > sorted) {
        qsort(known->items, known->count, sizeof *known->items, compare_paths);
    }
    return BERGY_OK;
}

bergy_status bg_prepare_files(bg_inspection *inspection, bergy_error *error) {
    const bergy_metadata *table = inspection->table;
    if (inspection->kind->flags & BG_INSPECT_ALL_SNAPSHOTS) {
        for (size_t i = 0; i < table->snapshot_count; i++) {
            bg_arena scratch = {0};
            const bergy_status status = add_new_manifests(inspection, &table->snapshots[i], &scratch, error);
            bg_arena_release(&scratch);
            BG_TRY(status);
        }
    } else if (inspection->snapshot) {
        BG_TRY(bg_manifest_list_read(inspection->storage, table, inspection->snapshot, &inspection->arena,
                                     &inspection->manifests, error));
    }
    inspection->step_count = inspection->manifests.count;
    return describe(inspection, error);
}

static void append_pair(bg_appender *map, int32_t field_id, bg_value value) {
    if (!value.is_null) {
        bg_append_integer(&map->children[0], field_id);
        bg_append_value(&map->children[1], &value);
    }
}

/* Fills the six maps that start at `maps`, and returns the column after them. */
static bg_appender *append_metrics(bg_appender *maps, const bergy_file *file) {
    for (size_t i = 0; i < file->metric_count; i++) {
        const bg_column_metrics *column = &file->metrics[i];
        const int64_t counts[COUNTS_PER_COLUMN] = {column->column_size, column->value_count,
                                                   column->null_count, column->nan_count};
        bg_appender *map = maps;
        for (size_t at = 0; at < COUNTS_PER_COLUMN; at++) {
            append_pair(map++, column->field_id, (bg_value){counts[at] < 0, .integer = counts[at]});
        }
        append_pair(map++, column->field_id,
                    (bg_value){!column->lower_bound.data, .bytes = column->lower_bound});
        append_pair(map, column->field_id,
                    (bg_value){!column->upper_bound.data, .bytes = column->upper_bound});
    }
    for (size_t i = 0; i < BG_COUNT_OF(readable_fields); i++) {
        bg_append_nested(maps++);
    }
    return maps;
}

/* Returns the column after the file's own. */
static bg_appender *append_file(const bg_inspection *inspection, bg_appender *column,
                                const bergy_file *file) {
    bg_append_integer(column++, file->content);
    bg_append_string(column++, file->path);
    bg_append_string(column++, bg_file_format_name(file->format));
    if (!shows_entries(inspection)) {
        bg_append_integer(column++, file->spec->id);
    }
    bg_inspection_append_partition(inspection, column++, file);
    bg_append_integer(column++, file->record_count);
    bg_append_integer(column++, file->file_size);
    column = append_metrics(column, file);
    bg_append_bytes(column++, file->key_metadata);

    for (size_t i = 0; i < file->split_count; i++) {
        bg_append_integer(column->children, file->split_offsets[i]);
    }
    (file->split_count ? bg_append_nested : bg_append_null)(column++);
    for (size_t i = 0; i < file->equality_id_count; i++) {
        bg_append_integer(column->children, file->equality_ids[i]);
    }
    (file->equality_id_count ? bg_append_nested : bg_append_null)(column++);
    bg_append_count(column++, file->sort_order_id);
    return column;
}

/* A bound that is no value of its type, such as a cut fixed or a geometry's corner, is left null. */
static void append_readable_bound(bg_appender *column, const bg_type *type, bg_bytes bound) {
    bg_value value;
    const bool is_readable = bound.data && !bg_type_is_opaque(type) &&
                             bg_value_from_bytes(type, bound, &value) &&
                             (type->id != BG_FIXED || bound.size == type->length) &&
                             (type->id != BG_STRING || bg_utf8_is_valid(bound));
    value.is_null = !is_readable;
    bg_append_value(column, &value);
}

static void append_readable_metrics(bg_appender *readable, const bg_type *columns, const bergy_file *file) {
    static const bg_column_metrics none = {0, BG_ABSENT, BG_ABSENT, BG_ABSENT, BG_ABSENT};
    for (size_t i = 0; i < columns->field_count; i++) {
        const bg_column_metrics *metrics = bg_file_metrics(file, columns->fields[i].id);
        metrics = metrics ? metrics : &none;
        bg_appender *column = readable->children[i].children;
        bg_append_count(column++, metrics->column_size);
        bg_append_count(column++, metrics->value_count);
        bg_append_count(column++, metrics->null_count);
        bg_append_count(column++, metrics->nan_count);
        append_readable_bound(column++, columns->fields[i].type, metrics->lower_bound);
        append_readable_bound(column, columns->fields[i].type, metrics->upper_bound);
        bg_append_nested(&readable->children[i]);
    }
    bg_append_nested(readable);
}

static bergy_status append_entry(void *context, bg_entry_status status, const bergy_file *file,
                                 bergy_error *error) {
    (void)error;
    bg_inspection *inspection = context;
    bg_appender *column = inspection->rows.children;
    if (shows_entries(inspection)) {
        bg_append_integer(column++, status);
        bg_append_integer(column++, file->snapshot_id);
        bg_append_integer(column++, file->sequence_number);
        bg_append_integer(column++, file->file_sequence_number);
        append_file(inspection, column->children, file);
        bg_append_nested(column++);
    } else if (status != BG_ENTRY_DELETED) {
        column = append_file(inspection, column, file);
    } else {
        return BERGY_OK;
    }
    append_readable_metrics(column, inspection->table->schema->root.type, file);
    bg_append_nested(&inspection->rows);
    return BERGY_OK;
}

bergy_status bg_append_files(bg_inspection *inspection, size_t step, bergy_error *error) {
    const bg_manifest *manifest = &inspection->manifests.items[step];
    if (!(inspection->kind->flags & (manifest->holds_deletes ? BG_INSPECT_DELETES : BG_INSPECT_DATA))) {
        return BERGY_OK;
    }
    const bg_entry_visitor visitor = {append_entry, inspection, .wants_all_metrics = true};
    return bg_manifest_read(inspection->storage, inspection->table, manifest, &visitor, error);
}
