/* A manifest cannot serve here: it holds one spec, and only one that can still be written. */
#include "scan/shipping/files.h"

#include <stdlib.h>

/* The members of a file that are any int64_t. */
static const size_t NUMBERS[] = {
    offsetof(bergy_file, record_count),    offsetof(bergy_file, file_size),
    offsetof(bergy_file, sequence_number), offsetof(bergy_file, file_sequence_number),
    offsetof(bergy_file, snapshot_id),     offsetof(bergy_file, first_row_id),
    offsetof(bergy_file, content_offset),  offsetof(bergy_file, content_size),
};

static void pack_value(bg_buffer *out, const bg_type *type, const bg_value *value) {
    uint8_t scratch[BG_DECIMAL_SIZE];
    if (bg_avro_write_presence(out, !value->is_null)) {
        bg_avro_write_bytes(out, bg_value_to_bytes(type, value, scratch));
    }
}

static bg_value unpack_value(bg_unpacker *from, const bg_type *type) {
    bg_value value = {.is_null = true};
    if (bg_unpack_bool(from) && !bg_value_from_bytes(type, bg_unpack_bytes(from), &value)) {
        bg_avro_fail(&from->in);
    }
    return value;
}

static bg_bytes unpack_optional_bytes(bg_unpacker *from) {
    return bg_unpack_bool(from) ? bg_unpack_bytes(from) : (bg_bytes){0};
}

static void pack_metrics(bg_buffer *out, const bergy_file *file) {
    bg_avro_write_long(out, (int64_t)file->metric_count);
    for (size_t i = 0; i < file->metric_count; i++) {
        const bg_column_metrics *column = &file->metrics[i];
        bg_avro_write_long(out, column->field_id);
        bg_avro_write_long(out, column->column_size);
        bg_avro_write_long(out, column->value_count);
        bg_avro_write_long(out, column->null_count);
        bg_avro_write_long(out, column->nan_count);
        bg_avro_write_optional_bytes(out, column->lower_bound);
        bg_avro_write_optional_bytes(out, column->upper_bound);
    }
}

static void unpack_metrics(bg_unpacker *from, bergy_file *file) {
    bg_column_metrics *metrics = bg_unpack_array(from, sizeof *metrics, &file->metric_count);
    file->metrics = metrics;
    for (size_t i = 0; i < file->metric_count; i++) {
        bg_column_metrics *column = &metrics[i];
        column->field_id = bg_unpack_int(from);
        column->column_size = bg_unpack_long(from);
        column->value_count = bg_unpack_long(from);
        column->null_count = bg_unpack_long(from);
        column->nan_count = bg_unpack_long(from);
        column->lower_bound = unpack_optional_bytes(from);
        column->upper_bound = unpack_optional_bytes(from);
    }
}

static void pack_lists(bg_buffer *out, const bergy_file *file) {
    bg_avro_write_long(out, (int64_t)file->split_count);
    for (size_t i = 0; i < file->split_count; i++) {
        bg_avro_write_long(out, file->split_offsets[i]);
    }
    bg_avro_write_long(out, (int64_t)file->equality_id_count);
    for (size_t i = 0; i < file->equality_id_count; i++) {
        bg_avro_write_long(out, file->equality_ids[i]);
    }
}

static void unpack_lists(bg_unpacker *from, bergy_file *file) {
    int64_t *offsets = bg_unpack_array(from, sizeof *offsets, &file->split_count);
    for (size_t i = 0; i < file->split_count; i++) {
        offsets[i] = bg_unpack_long(from);
    }
    int32_t *ids = bg_unpack_array(from, sizeof *ids, &file->equality_id_count);
    for (size_t i = 0; i < file->equality_id_count; i++) {
        ids[i] = bg_unpack_int(from);
    }
    file->split_offsets = offsets;
    file->equality_ids = ids;
}

static void pack_file(bg_buffer *out, const bergy_file *file) {
    bg_avro_write_long(out, file->content);
    bg_avro_write_long(out, file->format);
    bg_pack_text(out, file->path);
    bg_avro_write_long(out, file->sort_order_id);
    for (size_t i = 0; i < BG_COUNT_OF(NUMBERS); i++) {
        bg_avro_write_long(out, (int64_t)bg_load_u64((const uint8_t *)file + NUMBERS[i]));
    }
    if (bg_avro_write_presence(out, file->referenced_data_file != NULL)) {
        bg_pack_text(out, file->referenced_data_file);
    }
    pack_metrics(out, file);
    pack_lists(out, file);

    bg_avro_write_long(out, file->spec->id);
    for (size_t i = 0; i < file->spec->field_count; i++) {
        pack_value(out, bg_partition_value_type(&file->spec->fields[i]), &file->partition[i]);
    }
}

static void unpack_file(bg_unpacker *from, const bergy_metadata *table, bool is_data, bergy_file *file) {
    file->content = (bg_content)(is_data ? bg_unpack_within(from, BG_CONTENT_DATA, BG_CONTENT_DATA)
                                         : bg_unpack_within(from, BG_CONTENT_POSITION_DELETES,
                                                            BG_CONTENT_EQUALITY_DELETES));
    file->format = (bg_file_format)bg_unpack_within(from, BG_FORMAT_PARQUET, BG_FORMAT_PUFFIN);
    file->path = bg_unpack_text(from);
    file->sort_order_id = bg_unpack_int(from);
    for (size_t i = 0; i < BG_COUNT_OF(NUMBERS); i++) {
        bg_store_u64((uint8_t *)file + NUMBERS[i], (uint64_t)bg_unpack_long(from));
    }
    file->referenced_data_file = bg_unpack_bool(from) ? bg_unpack_text(from) : NULL;
    unpack_metrics(from, file);
    unpack_lists(from, file);

    file->spec = bg_metadata_find_spec(table, bg_unpack_int(from));
    if (!file->spec) {
        bg_avro_fail(&from->in);
        return;
    }
    bg_value *partition = bg_unpacker_allocated(from, BG_NEW(from->arena, bg_value, file->spec->field_count));
    for (size_t i = 0; partition && i < file->spec->field_count; i++) {
        partition[i] = unpack_value(from, bg_partition_value_type(&file->spec->fields[i]));
    }
    file->partition = partition;
}

void bg_pack_files(bg_buffer *out, bg_file_list files) {
    bg_avro_write_long(out, (int64_t)files.count);
    for (size_t i = 0; i < files.count; i++) {
        pack_file(out, &files.items[i]);
    }
}

bg_file_list bg_unpack_files(bg_unpacker *from, const bergy_metadata *table) {
    bg_file_list files;
    files.items = bg_unpack_array(from, sizeof *files.items, &files.count);
    for (size_t i = 0; i < files.count && !from->in.failed; i++) {
        unpack_file(from, table, true, &files.items[i]);
    }
    return files;
}

static int compare_starts(const void *a, const void *b) {
    return BG_COMPARE(((const bg_delete_run *)a)->files->number, ((const bg_delete_run *)b)->files->number);
}

/* Runs that overlap share their end, so the one that starts first holds all the others. */
static void pack_deletes(bg_buffer *out, const bg_scan_task *tasks, size_t count) {
    bg_buffer found = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t scope = 0; tasks[i].deletes && scope < BG_DELETE_SCOPE_COUNT; scope++) {
            if (tasks[i].deletes[scope].count > 0) {
                bg_buffer_append(&found, &tasks[i].deletes[scope], sizeof(bg_delete_run));
            }
        }
    }
    out->failed |= found.failed;
    bg_delete_run *runs = (bg_delete_run *)found.data;
    const size_t run_count = found.size / sizeof *runs;
    if (run_count > 0) {
        qsort(runs, run_count, sizeof *runs, compare_starts);
    }

    size_t total = 0;
    for (size_t i = 0, reach = 0; i < run_count; i++) {
        runs[i].count = runs[i].files->number < reach ? 0 : runs[i].count;
        reach = BG_MAX(reach, runs[i].files->number + runs[i].count);
        total += runs[i].count;
    }
    bg_avro_write_long(out, (int64_t)total);
    for (size_t i = 0; i < run_count; i++) {
        for (size_t place = 0; place < runs[i].count; place++) {
            pack_file(out, &runs[i].files[place].file);
        }
    }
    bg_buffer_release(&found);
}

void bg_pack_tasks(bg_buffer *out, const bg_scan_task *tasks, size_t count) {
    pack_deletes(out, tasks, count);
    bg_avro_write_long(out, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        pack_file(out, &tasks[i].file);
        bg_avro_write_long(out, tasks[i].residual->kind == BG_EXPR_TRUE);
    }
}

bergy_status bg_unpack_tasks(bg_unpacker *from, const bergy_metadata *table, const bg_expr *filter,
                             bg_plan *plan, bergy_error *error) {
    size_t delete_count;
    bg_delete_file *deletes = bg_unpack_array(from, sizeof *deletes, &delete_count);
    for (size_t i = 0; i < delete_count && !from->in.failed; i++) {
        unpack_file(from, table, false, &deletes[i].file);
    }
    size_t count;
    bg_scan_task *tasks = bg_unpack_array(from, sizeof *tasks, &count);
    for (size_t i = 0; i < count && !from->in.failed; i++) {
        unpack_file(from, table, true, &tasks[i].file);
        tasks[i].residual = bg_unpack_bool(from) ? bg_expr_constant(true) : filter;
        from->in.failed |= tasks[i].residual->kind == BG_EXPR_FALSE;
    }
    BG_TRY(bg_unpacker_check(from, error));

    BG_TRY(bg_delete_index_build(&plan->deletes, deletes, delete_count, error));
    bergy_plan_summary *summary = &plan->summary;
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_delete_index_match(&plan->deletes, &tasks[i], from->arena, error));
        summary->rows_planned = bg_add_counts(summary->rows_planned, tasks[i].file.record_count);
        summary->bytes_planned = bg_add_counts(summary->bytes_planned, tasks[i].file.file_size);
    }
    plan->tasks = tasks;
    summary->files_total = summary->files_planned = (int64_t)count;
    summary->rows_total = summary->rows_planned;
    summary->delete_files = (int64_t)delete_count;
    summary->planning_ratio = count > 0;
    return BERGY_OK;
}
