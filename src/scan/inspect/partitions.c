/* partitions: the live files of a plan, summed by partition. */
#include "scan/inspect/inspect.h"

#include <stdlib.h>

/* The first fields, which an unpartitioned table lacks. */
#define PARTITION_FIELDS 2

static const bg_arrow_field fields[] = {
    {"partition"},
    {"spec_id", REQUIRED, INT32},
    {"record_count", REQUIRED, INT64},
    {"file_count", REQUIRED, INT32},
    {"total_data_file_size_in_bytes", REQUIRED, INT64},
    {"position_delete_record_count", REQUIRED, INT64},
    {"position_delete_file_count", REQUIRED, INT32},
    {"equality_delete_record_count", REQUIRED, INT64},
    {"equality_delete_file_count", REQUIRED, INT32},
    {"last_updated_at", OPTIONAL, MILLISECONDS},
    {"last_updated_snapshot_id", OPTIONAL, INT64},
};

/* The partition struct has the fields of the specs that the snapshot uses. */
bergy_status bg_prepare_partitions(bg_inspection *inspection, bergy_error *error) {
    const bergy_metadata *table = inspection->table;
    bg_manifest_list *list = &inspection->manifests;
    if (inspection->snapshot) {
        BG_TRY(bg_manifest_list_read(inspection->storage, table, inspection->snapshot, &inspection->arena,
                                     list, error));
    }
    bg_partition_spec *used = BG_NEW(&inspection->arena, bg_partition_spec, table->spec_count);
    BG_TRY_ALLOC(used, error);
    bergy_metadata narrowed = {.specs = used};
    for (size_t spec = 0; spec < table->spec_count; spec++) {
        size_t i = 0;
        while (i < list->count && list->items[i].spec_id != table->specs[spec].id) {
            i++;
        }
        if (i < list->count) {
            used[narrowed.spec_count++] = table->specs[spec];
        }
    }

    bg_arrow_field *schema = &inspection->schema;
    BG_TRY(bg_inspection_struct(inspection, fields, BG_COUNT_OF(fields), schema, error));
    BG_TRY(bg_inspection_partition_field(inspection, &narrowed, schema->children, error));
    if (inspection->partition_type->field_count == 0) {
        schema->children += PARTITION_FIELDS;
        schema->child_count -= PARTITION_FIELDS;
    }
    return BERGY_OK;
}

static int compare_partitions(const void *a, const void *b, void *context) {
    const bg_type *type = context;
    int order = 0;
    for (size_t i = 0; i < type->field_count && order == 0; i++) {
        const bg_value first = bg_file_partition_value(*(const bergy_file *const *)a, type->fields[i].id);
        const bg_value second = bg_file_partition_value(*(const bergy_file *const *)b, type->fields[i].id);
        order = bg_value_compare_nulls_first(type->fields[i].type, &first, &second);
    }
    return order;
}

static void append_partition(bg_inspection *inspection, const bergy_file *const *files, size_t count) {
    int64_t records[BG_CONTENT_EQUALITY_DELETES + 1] = {0};
    int64_t file_counts[BG_CONTENT_EQUALITY_DELETES + 1] = {0};
    int64_t data_size = 0;
    const bergy_file *newest = files[0];
    const bg_snapshot *latest = NULL;
    for (size_t i = 0; i < count; i++) {
        const bergy_file *file = files[i];
        records[file->content] = bg_add_counts(records[file->content], file->record_count);
        file_counts[file->content]++;
        data_size = bg_add_counts(data_size, file->content == BG_CONTENT_DATA ? file->file_size : 0);
        const bg_snapshot *adder = bg_metadata_find_snapshot(inspection->table, file->snapshot_id);
        if (adder && (!latest || adder->timestamp_ms > latest->timestamp_ms)) {
            latest = adder;
            newest = file;
        }
    }

    bg_appender *column = inspection->rows.children;
    if (inspection->partition_type->field_count > 0) {
        bg_inspection_append_partition(inspection, column++, newest);
        bg_append_integer(column++, newest->spec->id);
    }
    for (size_t content = 0; content < BG_COUNT_OF(records); content++) {
        bg_append_integer(column++, records[content]);
        bg_append_integer(column++, file_counts[content]);
        if (content == BG_CONTENT_DATA) {
            bg_append_integer(column++, data_size);
        }
    }
    bg_append_value(column++, &(bg_value){!latest, .integer = latest ? latest->timestamp_ms : 0});
    bg_append_value(column, &(bg_value){!latest, .integer = latest ? latest->id : 0});
    bg_append_nested(&inspection->rows);
}

static bergy_status append_plan(bg_inspection *inspection, bg_plan *plan, bergy_error *error) {
    const size_t data_count = (size_t)plan->summary.files_planned;
    const size_t count = data_count + plan->deletes.count;
    const bergy_file **files = BG_NEW(&plan->arena, const bergy_file *, count);
    BG_TRY_ALLOC(files, error);
    for (size_t i = 0; i < count; i++) {
        files[i] = i < data_count ? &plan->tasks[i].file : &plan->deletes.files[i - data_count].file;
    }

    void *type = (void *)inspection->partition_type;
    qsort_r(files, count, sizeof(bergy_file *), compare_partitions, type);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && compare_partitions(&files[start], &files[end], type) == 0) {
            end++;
        }
        append_partition(inspection, files + start, end - start);
    }
    return BERGY_OK;
}

bergy_status bg_append_partitions(bg_inspection *inspection, size_t step, bergy_error *error) {
    (void)step;
    const bg_plan_request request = {inspection->storage, inspection->table, &inspection->snapshot,
                                     inspection->snapshot != NULL, .filter = inspection->filter};
    bg_plan plan;
    BG_TRY(bg_plan_make(&request, &plan, error));
    const bergy_status status = append_plan(inspection, &plan, error);
    bg_plan_release(&plan);
    return status;
}
