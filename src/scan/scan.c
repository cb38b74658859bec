/* The public scan: a snapshot, a bound filter and a projection, with the plan made on first use. */
#include "scan/scan.h"

#include "base/resources.h"
#include "base/sized.h"
#include "scan/time_travel.h"
#include "spec/metadata_columns.h"
#include "spec/table_properties.h"

/* Outlives its read for as long as the scan reports it. */
typedef struct shared_counters {
    bg_references references;
    bg_read_counters counters;
} shared_counters;

typedef struct scan_source {
    bg_batch_source source;
    bg_batch_source *reader;
    bg_read_request request;
    bergy_scan *scan;
    shared_counters *counters;
} scan_source;

static void release_counters(shared_counters *counters) {
    if (counters && bg_references_drop(&counters->references)) {
        bg_free(counters);
    }
}

void bergy_scan_free(bergy_scan *scan) {
    if (scan && bg_references_drop(&scan->references)) {
        release_counters(scan->last_read);
        bg_plan_release(&scan->plan);
        bergy_filter_free(scan->filter);
        pthread_mutex_destroy(&scan->lock);
        bergy_scan_free(scan->planned_from);
        bergy_metadata_free(scan->metadata);
        bergy_table_free(scan->table);
        bg_arena_release(&scan->arena);
        bg_free(scan);
    }
}

static bergy_status choose_range(bergy_scan *scan, const bergy_scan_options *options, bergy_error *error) {
    bg_lineage *range = &scan->changes.range;
    BG_TRY(bg_lineage_of(scan->metadata, scan->snapshot, &scan->arena, range, error));
    BG_TRY(bg_lineage_narrow(range, options, error));
    scan->changes.starts_empty = !options->has_from_snapshot_id;
    if (options->kind == BERGY_SCAN_APPENDS) {
        bg_lineage_keep_appends(range);
        scan->request.snapshots = range->snapshots;
        scan->request.snapshot_count = range->count;
        scan->request.only_added = true;
    }
    return BERGY_OK;
}

static bergy_status choose_snapshots(bergy_scan *scan, const bergy_scan_options *options,
                                     bergy_error *error) {
    if ((unsigned)options->kind > BERGY_SCAN_CHANGES) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "%d is no kind of scan", (int)options->kind);
    }
    if (options->kind == BERGY_SCAN_ROWS && options->has_from_snapshot_id) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a scan of one snapshot takes no starting snapshot");
    }
    BG_TRY(bg_choose_snapshot(&scan->metadata, options, &scan->snapshot, &scan->schema, error));
    scan->request.table = scan->metadata;
    scan->request.snapshots = &scan->snapshot;
    scan->request.snapshot_count = scan->snapshot != NULL;
    return options->kind == BERGY_SCAN_ROWS ? BERGY_OK : choose_range(scan, options, error);
}

static bergy_status choose_columns(bergy_scan *scan, const bergy_scan_options *options, bergy_error *error) {
    const bg_type *own = scan->schema->root.type;
    BG_TRY(bg_add_metadata_columns(scan->metadata, own, &scan->arena, &scan->columns, error));
    BG_TRY(scan->is_of_changes ? bg_add_change_columns(scan->columns, &scan->arena, &scan->columns, error)
                               : BERGY_OK);

    const char **names = BG_NEW(&scan->arena, const char *, options->column_count);
    BG_TRY_ALLOC(names, error);
    for (size_t i = 0; i < options->column_count; i++) {
        names[i] = bg_arena_text(&scan->arena, options->columns[i]);
        BG_TRY_ALLOC(names[i], error);
    }
    scan->choice =
        (bg_column_choice){names, options->column_count, options->ignore_case, options->keep_column_order,
                           scan->columns->field_count - own->field_count};
    const bg_type **selected = &scan->projection.type;
    scan->projection = scan->schema->root;
    BG_TRY(bg_schema_select(scan->columns, &scan->choice, &scan->arena, selected, error));
    return scan->is_of_changes ? bg_add_change_columns(*selected, &scan->arena, selected, error) : BERGY_OK;
}

static bergy_status borrow_plan(bergy_scan *scan, bergy_scan *wider, bergy_error *error) {
    if (scan->is_of_changes || wider->is_of_changes || wider->metadata != scan->metadata ||
        wider->snapshot != scan->snapshot || wider->request.only_added != scan->request.only_added ||
        wider->request.snapshot_count != scan->request.snapshot_count) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "planned_from has no plan of the same snapshots");
    }
    bg_references_add(&wider->references);
    scan->planned_from = wider;
    scan->request.wider = &wider->plan;
    return BERGY_OK;
}

static bergy_status bind_scan(bergy_scan *scan, const bergy_scan_options *options, bergy_error *error) {
    BG_TRY(bg_resources_check(error));
    if (options->has_limit && options->limit < 0) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the limit is negative");
    }
    scan->limit = options->has_limit ? options->limit : -1;
    scan->is_of_changes = options->kind == BERGY_SCAN_CHANGES;
    scan->request = (bg_plan_request){scan->table->storage, .keep_statistics = options->keep_statistics};
    BG_TRY(choose_snapshots(scan, options, error));
    BG_TRY(options->planned_from ? borrow_plan(scan, options->planned_from, error) : BERGY_OK);
    BG_TRY(choose_columns(scan, options, error));
    BG_TRY(bg_filter_bind(options->filter, scan->columns, options->ignore_case, &scan->arena,
                          &scan->request.filter, error));
    if (options->filter) {
        scan->filter = (bergy_filter *)options->filter;
        bg_references_add(&scan->filter->references);
    }
    scan->changes.columns = scan->schema->root.type;
    scan->changes.filter = scan->request.filter;

    const char *mapping = bergy_properties_get(&scan->metadata->properties, BG_PROPERTY_NAME_MAPPING);
    return mapping ? bg_name_mapping_parse(mapping, &scan->arena, &scan->name_mapping, error) : BERGY_OK;
}

bergy_status bergy_scan_create_at(bergy_table *table, bergy_metadata *metadata,
                                  const bergy_scan_options *options, bergy_scan **scan, bergy_error *error) {
    bergy_scan *created = bg_malloc(sizeof *created);
    *scan = NULL;
    BG_TRY_ALLOC(created, error);
    *created = (bergy_scan){.references = 1,
                            .table = bg_table_retain(table),
                            .metadata = bg_metadata_retain(metadata),
                            .lock = PTHREAD_MUTEX_INITIALIZER};

    bergy_scan_options full;
    bg_sized_read(&full, sizeof full, options);
    const bergy_status status = bind_scan(created, &full, error);
    if (status != BERGY_OK) {
        bg_error_add_context(error, "cannot scan %s", table->name);
        bergy_scan_free(created);
        return status;
    }
    *scan = created;
    return BERGY_OK;
}

bergy_status bergy_scan_create(bergy_table *table, const bergy_scan_options *options, bergy_scan **scan,
                               bergy_error *error) {
    bergy_metadata *metadata;
    bergy_table_metadata(table, &metadata);
    const bergy_status status = bergy_scan_create_at(table, metadata, options, scan, error);
    bergy_metadata_free(metadata);
    return status;
}

bool bergy_scan_snapshot(const bergy_scan *scan, bergy_snapshot_info *info) {
    return bg_snapshot_describe(scan->snapshot, info);
}

const bergy_field *bergy_scan_schema(const bergy_scan *scan) {
    return &scan->projection;
}

bergy_status bergy_scan_schema_json(const bergy_scan *scan, char **json, bergy_error *error) {
    const bg_schema *whole = scan->schema;
    int32_t *identifiers = bg_calloc(whole->identifier_field_count, sizeof *identifiers);
    BG_TRY_ALLOC(identifiers, error);
    bg_schema selected = {whole->id, scan->projection, identifiers};
    for (size_t i = 0; i < whole->identifier_field_count; i++) {
        if (bg_type_find_field(scan->projection.type, whole->identifier_field_ids[i])) {
            identifiers[selected.identifier_field_count++] = whole->identifier_field_ids[i];
        }
    }
    const bergy_status status = bg_schema_to_text(&selected, json, error);
    bg_free(identifiers);
    return status;
}

static bergy_status ensure_planned(bergy_scan *scan, bergy_error *error) {
    if (scan->is_planned || scan->is_of_changes) {
        return BERGY_OK;
    }
    BG_TRY(scan->planned_from ? ensure_planned(scan->planned_from, error) : BERGY_OK);
    pthread_mutex_lock(&scan->lock);
    const bergy_status status =
        scan->is_planned ? BERGY_OK : bg_plan_make(&scan->request, &scan->plan, error);
    scan->is_planned = status == BERGY_OK;
    pthread_mutex_unlock(&scan->lock);
    BG_TRY_IN(status, error, "cannot scan %s", scan->table->name);
    return BERGY_OK;
}

bergy_status bg_scan_require_plan(bergy_scan *scan, bergy_error *error) {
    return scan->is_of_changes
               ? BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a scan of changes has no single plan")
               : ensure_planned(scan, error);
}

bergy_status bergy_scan_explain(bergy_scan *scan, bergy_plan_summary *summary, bergy_error *error) {
    BG_TRY(bg_scan_require_plan(scan, error));
    bg_sized_write(summary, &scan->plan.summary, sizeof scan->plan.summary);
    return BERGY_OK;
}

bergy_status bergy_scan_file_at(bergy_scan *scan, size_t index, const bergy_file **file, bergy_error *error) {
    BG_TRY(bg_scan_require_plan(scan, error));
    if (index >= (size_t)scan->plan.summary.files_planned) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the plan has no file %zu", index);
    }
    *file = &scan->plan.tasks[index].file;
    return BERGY_OK;
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    bg_batch_source *reader = ((scan_source *)source)->reader;
    return reader->next(reader, batch, error);
}

static void free_source(bg_batch_source *source) {
    scan_source *own = (scan_source *)source;
    if (own->reader) {
        own->reader->free(own->reader);
    }
    release_counters(own->counters);
    bergy_scan_free(own->scan);
    bg_free(own);
}

/* A source that keeps the scan alive, and whose counters become the scan's metrics. */
static bergy_status open_source(bergy_scan *scan, bg_read_request request, bg_batch_source **source,
                                bergy_error *error) {
    scan_source *own = bg_calloc(1, sizeof *own);
    BG_TRY_ALLOC(own, error);
    bg_references_add(&scan->references);
    *own = (scan_source){
        {NULL, next_batch, free_source}, NULL, request, scan, bg_calloc(1, sizeof *own->counters)};
    if (!own->counters) {
        free_source(&own->source);
        return BG_FAIL_MEMORY(error);
    }

    own->counters->references = 2;
    pthread_mutex_lock(&scan->lock);
    release_counters(scan->last_read);
    scan->last_read = own->counters;
    pthread_mutex_unlock(&scan->lock);

    own->request.storage = scan->table->storage;
    own->request.table = scan->metadata;
    own->request.schema = scan->columns;
    own->request.delete_file_count = scan->plan.deletes.count;
    own->request.name_mapping = scan->name_mapping;
    own->request.counters = &own->counters->counters;
    bg_batch_source *reader;
    const bergy_status status = scan->is_of_changes
                                    ? bg_changes_open(&scan->changes, &own->request, &reader, error)
                                    : bg_read_open(&own->request, &reader, error);
    if (status != BERGY_OK) {
        free_source(&own->source);
        return status;
    }
    own->reader = reader;
    own->source.schema = reader->schema;
    *source = &own->source;
    return BERGY_OK;
}

bergy_status bergy_scan_read(bergy_scan *scan, struct ArrowArrayStream *stream, bergy_error *error) {
    BG_TRY(ensure_planned(scan, error));
    const bg_read_request request = {.tasks = scan->plan.tasks,
                                     .task_count = (size_t)scan->plan.summary.files_planned,
                                     .projection = scan->projection.type,
                                     .limit = scan->limit};
    bg_batch_source *source;
    BG_TRY(open_source(scan, request, &source, error));
    return bg_stream_export(source, stream, error);
}

static bergy_status count_batches(bg_batch_source *source, const bergy_monitor *monitor, int64_t *count,
                                  bergy_error *error) {
    for (;;) {
        bg_column batch = {0};
        const bergy_status status = source->next(source, &batch, error);
        const size_t length = batch.length;
        bg_column_release(&batch);
        if (status != BERGY_OK || length == 0) {
            return status;
        }
        *count += (int64_t)length;
        BG_TRY(bg_monitor_report(monitor, *count, -1, error));
    }
}

bergy_status bergy_scan_count(bergy_scan *scan, const bergy_monitor *monitor, int64_t *count,
                              bergy_error *error) {
    static const bg_type no_columns = {BG_STRUCT};
    BG_TRY(ensure_planned(scan, error));
    const size_t planned = (size_t)scan->plan.summary.files_planned;
    bg_scan_task *undecided = bg_calloc(planned, sizeof *undecided);
    BG_TRY_ALLOC(undecided, error);

    *count = 0;
    bg_read_request request = {.tasks = undecided, .projection = &no_columns, .limit = -1};
    for (size_t i = 0; i < planned; i++) {
        const bg_scan_task *task = &scan->plan.tasks[i];
        if (bg_task_is_whole(task) && task->file.record_count >= 0) {
            *count = bg_add_counts(*count, task->file.record_count);
        } else {
            undecided[request.task_count++] = *task;
        }
    }
    if (scan->limit >= 0) {
        *count = BG_MIN(*count, scan->limit);
        request.limit = scan->limit - *count;
    }

    bg_batch_source *source;
    bergy_status status = open_source(scan, request, &source, error);
    if (status == BERGY_OK) {
        status = count_batches(source, monitor, count, error);
        source->free(source);
    }
    bg_free(undecided);
    return status;
}

void bergy_scan_metrics(bergy_scan *scan, bergy_read_metrics *metrics) {
    bergy_read_metrics full = {0};
    pthread_mutex_lock(&scan->lock);
    if (scan->last_read) {
        const bg_read_counters *counters = &scan->last_read->counters;
        full = (bergy_read_metrics){
            .files_opened = counters->files_opened,
            .row_groups_read = counters->row_groups_read,
            .row_groups_skipped_by_statistics = counters->row_groups_skipped_by_statistics,
            .row_groups_skipped_by_dictionary = counters->row_groups_skipped_by_dictionary,
            .row_groups_skipped_by_bloom_filter = counters->row_groups_skipped_by_bloom_filter,
            .rows_skipped_by_page_index = counters->rows_skipped_by_page_index,
            .rows_read = counters->rows_read,
            .rows_returned = counters->rows_returned,
            .bytes_read = counters->bytes_read,
        };
        bg_pruning_judge_read(&scan->plan.diagnosis, &scan->plan.summary, &full);
    }
    pthread_mutex_unlock(&scan->lock);
    full.refinement_ratio = full.rows_read ? (double)full.rows_returned / (double)full.rows_read : 0;
    bg_sized_write(metrics, &full, sizeof full);
}
