#include "maintain/health/census.h"

#include "base/hash.h"
#include "base/pool.h"

#define MANY_EQUALITY_FILES 5
#define HEAVY_DELETED_SHARE 0.3
#define ROWS_PER_TOLERATED_DELETE 100

/* Of one manifest. */
typedef struct tally {
    bg_census *census;
    const bg_storage *storage;
    const bergy_metadata *table;
    const bg_manifest *manifest;

    bg_census own;
    bg_arena arena;
    bg_buffer scratch;
    bool knows_schema;
    int64_t schema_snapshot_id;
    const bg_schema *schema;
} tally;

static const bg_schema *schema_when_added(tally *counts, const bergy_file *file) {
    if (!counts->knows_schema || counts->schema_snapshot_id != file->snapshot_id) {
        const bg_snapshot *snapshot = bg_metadata_find_snapshot(counts->table, file->snapshot_id);
        counts->schema = snapshot ? bg_metadata_find_schema(counts->table, snapshot->schema_id) : NULL;
        counts->schema_snapshot_id = file->snapshot_id;
        counts->knows_schema = true;
    }
    return counts->schema;
}

/* Without the file's snapshot, ids tell: they are given out in rising order. */
static bool is_newer_than(tally *counts, const bergy_field *field, const bergy_file *file) {
    const bg_schema *schema = schema_when_added(counts, file);
    return schema ? !bg_type_find_field(schema->root.type, field->id)
                  : file->metric_count > 0 && field->id > file->metrics[file->metric_count - 1].field_id;
}

static bool lacks_bounds(tally *counts, const bergy_field *field, const bergy_file *file) {
    const bg_column_metrics *metrics = bg_file_metrics(file, field->id);
    if (!metrics) {
        return !is_newer_than(counts, field, file);
    }
    const int64_t value_count = metrics->value_count < 0 ? file->record_count : metrics->value_count;
    return !metrics->lower_bound.data && bg_add_counts(metrics->null_count, metrics->nan_count) < value_count;
}

static bergy_status keep_span(tally *counts, const bergy_file *file, bergy_error *error) {
    const bg_column_metrics *metrics = bg_file_metrics(file, counts->census->span_field->id);
    if (!metrics || !metrics->lower_bound.data || !metrics->upper_bound.data) {
        return BERGY_OK;
    }
    counts->scratch.size = 0;
    bg_buffer_append(&counts->scratch, &file->spec->id, sizeof file->spec->id);
    bg_partition_append_path(&counts->scratch, file->spec, file->partition);
    BG_TRY(bg_buffer_check(&counts->scratch, error));

    bg_census *own = &counts->own;
    bg_file_span span = {bg_xxh64(counts->scratch.data, counts->scratch.size), metrics->lower_bound,
                         metrics->upper_bound};
    own->spans = bg_arena_grow(&counts->arena, own->spans, own->span_count, sizeof span);
    BG_TRY_ALLOC(own->spans && bg_arena_keep_bytes(&counts->arena, &span.lower) &&
                     bg_arena_keep_bytes(&counts->arena, &span.upper),
                 error);
    own->spans[own->span_count++] = span;
    return BERGY_OK;
}

static bergy_status add_to_spread(tally *counts, const bergy_file *file, bergy_error *error) {
    counts->scratch.size = 0;
    bg_partition_append_path(&counts->scratch, file->spec, file->partition);
    bg_buffer_append_byte(&counts->scratch, 0);
    BG_TRY(bg_buffer_check(&counts->scratch, error));
    return bg_spread_add(&counts->own.spread, file, (const char *)counts->scratch.data, &counts->arena,
                         error);
}

static bergy_status count_data_file(tally *counts, const bergy_file *file, bergy_error *error) {
    bg_census *census = counts->census;
    bool lacks_any = false;
    for (size_t i = 0; file->record_count > 0 && i < census->column_count; i++) {
        if (lacks_bounds(counts, census->columns[i].field, file)) {
            atomic_store_explicit(&census->columns[i].lacks_bounds, true, memory_order_relaxed);
            lacks_any = true;
        }
    }
    counts->own.files_without_bounds += lacks_any;
    counts->own.report.data_bytes = bg_add_counts(counts->own.report.data_bytes, file->file_size);
    BG_TRY(census->wants_spread ? add_to_spread(counts, file, error) : BERGY_OK);
    return census->span_field ? keep_span(counts, file, error) : BERGY_OK;
}

static bergy_status count_entry(void *context, bg_entry_status status, const bergy_file *file,
                                bergy_error *error) {
    tally *counts = context;
    bg_census *own = &counts->own;
    if (status == BG_ENTRY_DELETED) {
        return BERGY_OK;
    }
    if (file->content == BG_CONTENT_DATA) {
        return count_data_file(counts, file, error);
    }
    if (file->content == BG_CONTENT_EQUALITY_DELETES) {
        own->report.equality_delete_files++;
        own->equality_delete_rows = bg_add_counts(own->equality_delete_rows, file->record_count);
    } else if (file->format == BG_FORMAT_PUFFIN) {
        own->report.deletion_vectors++;
    } else {
        own->report.position_delete_files++;
        own->position_delete_rows = bg_add_counts(own->position_delete_rows, file->record_count);
    }
    return BERGY_OK;
}

static bergy_status count_manifest(void *context, size_t index, bergy_error *error) {
    tally *counts = (tally *)context + index;
    const bg_manifest *manifest = counts->manifest;
    const bg_entry_visitor visitor = {count_entry, counts, .wants_all_metrics = !manifest->holds_deletes};
    const bergy_status status =
        bg_live_count(manifest->file_counts) > 0
            ? bg_manifest_read(counts->storage, counts->table, manifest, &visitor, error)
            : BERGY_OK;
    bg_buffer_release(&counts->scratch);
    return status;
}

static void add_tally(bg_census *census, const tally *counts) {
    bergy_health_report *report = &census->report;
    const bg_census *own = &counts->own;
    if (!counts->manifest->holds_deletes) {
        report->data_files = bg_add_counts(report->data_files, bg_live_count(counts->manifest->file_counts));
        report->data_rows = bg_add_counts(report->data_rows, bg_live_count(counts->manifest->row_counts));
    }
    report->data_bytes = bg_add_counts(report->data_bytes, own->report.data_bytes);
    report->position_delete_files += own->report.position_delete_files;
    report->deletion_vectors += own->report.deletion_vectors;
    report->equality_delete_files += own->report.equality_delete_files;
    census->equality_delete_rows = bg_add_counts(census->equality_delete_rows, own->equality_delete_rows);
    census->position_delete_rows = bg_add_counts(census->position_delete_rows, own->position_delete_rows);
    census->files_without_bounds += own->files_without_bounds;
    for (size_t i = 0; i < own->span_count; i++) {
        census->spans[census->span_count++] = own->spans[i];
    }
}

bergy_status bg_census_take(bg_census *census, const bg_storage *storage, const bergy_metadata *table,
                            bg_arena *arena, bergy_error *error) {
    const bg_snapshot *head = bg_metadata_head(table, BG_MAIN_BRANCH);
    bg_manifest_list list = {0};
    BG_TRY(head ? bg_manifest_list_read(storage, table, head, arena, &list, error) : BERGY_OK);
    tally *tallies = BG_NEW(arena, tally, list.count);
    BG_TRY_ALLOC(tallies, error);
    for (size_t i = 0; i < list.count; i++) {
        tallies[i] = (tally){census, storage, table, &list.items[i]};
    }

    const bergy_status status = bg_parallel_requests(list.count, count_manifest, tallies, error);
    size_t span_count = 0;
    for (size_t i = 0; i < list.count; i++) {
        span_count += tallies[i].own.span_count;
        bg_arena_absorb(arena, &tallies[i].arena);
    }
    BG_TRY(status);

    census->spans = BG_NEW(arena, bg_file_span, span_count);
    BG_TRY_ALLOC(census->spans, error);
    for (size_t i = 0; i < list.count; i++) {
        add_tally(census, &tallies[i]);
        BG_TRY(bg_spread_absorb(&census->spread, &tallies[i].own.spread, arena, error));
    }
    census->report.snapshots = (int64_t)table->snapshot_count;
    census->report.manifests = (int64_t)list.count;
    return BERGY_OK;
}

bool bg_census_has_equality_load(const bg_census *census) {
    const int64_t file_count = census->report.equality_delete_files;
    return file_count >= MANY_EQUALITY_FILES ||
           (file_count > 0 &&
            census->equality_delete_rows >= census->report.data_rows / ROWS_PER_TOLERATED_DELETE);
}

bool bg_census_has_position_load(const bg_census *census) {
    return census->position_delete_rows > 0 &&
           (double)census->position_delete_rows >= (double)census->report.data_rows * HEAVY_DELETED_SHARE;
}
