#include "scan/time_travel.h"

#include "base/calendar.h"

#include <inttypes.h>

static bergy_status find_by_id(const bergy_metadata *table, int64_t id, const bg_snapshot **snapshot,
                               bergy_error *error) {
    *snapshot = bg_metadata_find_snapshot(table, id);
    return *snapshot ? BERGY_OK : BG_FAIL(error, BERGY_INVALID_ARGUMENT, "Snapshot not found: %" PRId64, id);
}

const bg_snapshot_log_entry *bg_snapshot_log_at(const bergy_metadata *table, int64_t time_ms) {
    for (size_t i = table->snapshot_log_count; i > 0; i--) {
        if (table->snapshot_log[i - 1].timestamp_ms <= time_ms) {
            return &table->snapshot_log[i - 1];
        }
    }
    return NULL;
}

/* The log says what main was at each time, which the snapshots' own times do not. */
static bergy_status find_by_time(const bergy_metadata *table, int64_t time_ms, const bg_snapshot **snapshot,
                                 bergy_error *error) {
    const bg_snapshot_log_entry *entry = bg_snapshot_log_at(table, time_ms);
    if (entry) {
        return find_by_id(table, entry->snapshot_id, snapshot, error);
    }

    bg_buffer when = {0};
    bg_append_timestamp(&when, time_ms, BG_MICROS_PER_SECOND / BG_MICROS_PER_MILLI);
    bg_error_set(error, BERGY_INVALID_ARGUMENT, "there is no snapshot at or before %.*sZ",
                 BG_SHOW(bg_buffer_bytes(&when)));
    bg_buffer_release(&when);
    return BERGY_INVALID_ARGUMENT;
}

static bergy_status choose(const bergy_metadata *table, const bergy_scan_options *options,
                           const bg_snapshot **snapshot, const bg_schema **schema, bergy_error *error) {
    if (options->has_snapshot_id + options->has_as_of + (options->ref != NULL) > 1) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "give only one of a snapshot id, a time and a ref");
    }

    *schema = table->schema;
    if (options->has_snapshot_id) {
        BG_TRY(find_by_id(table, options->snapshot_id, snapshot, error));
    } else if (options->has_as_of) {
        BG_TRY(find_by_time(table, options->as_of_ms, snapshot, error));
    } else {
        const char *name = options->ref ? options->ref : BG_MAIN_BRANCH;
        const bg_ref *ref = bg_metadata_find_ref(table, name);
        if (!ref && strcmp(name, BG_MAIN_BRANCH) != 0) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "Cannot scan unknown ref=%s", name);
        }
        *snapshot = bg_metadata_head(table, name);
        if (!ref || !ref->is_tag) {
            return BERGY_OK;
        }
    }

    const bg_schema *own = bg_metadata_find_schema(table, (*snapshot)->schema_id);
    *schema = own && options->kind == BERGY_SCAN_ROWS ? own : table->schema;
    return BERGY_OK;
}

static bool has_replaced_source(const bergy_metadata *table, const bg_schema *old) {
    for (const bg_partition_spec *spec = table->specs; spec < table->specs + table->spec_count; spec++) {
        for (size_t i = 0; i < spec->field_count; i++) {
            const bergy_field *source = bg_type_find_field(old->root.type, spec->fields[i].source_id);
            if (source && spec->fields[i].source_type &&
                !bg_type_reads_as(source->type, spec->fields[i].source_type)) {
                return true;
            }
        }
    }
    return false;
}

static bergy_status bind_to_old_schema(bergy_metadata *view, const bg_schema *old, bergy_error *error) {
    bg_partition_spec *specs = bg_arena_copy(&view->arena, view->specs, view->spec_count * sizeof *specs);
    BG_TRY_ALLOC(specs, error);
    for (bg_partition_spec *spec = specs; spec < specs + view->spec_count; spec++) {
        bg_partition_field *fields =
            bg_arena_copy(&view->arena, spec->fields, spec->field_count * sizeof *fields);
        BG_TRY_ALLOC(fields, error);
        spec->fields = fields;
        for (size_t i = 0; i < spec->field_count; i++) {
            const bergy_field *source = bg_type_find_field(old->root.type, fields[i].source_id);
            bg_partition_field_bind(&fields[i], source ? source->type : fields[i].source_type);
        }
    }
    view->spec = specs + (view->spec - view->specs);
    view->specs = specs;
    view->schema = old;
    view->file = view->base->file;
    return BERGY_OK;
}

bergy_status bg_choose_snapshot(bergy_metadata **table, const bergy_scan_options *options,
                                const bg_snapshot **snapshot, const bg_schema **schema, bergy_error *error) {
    BG_TRY(choose(*table, options, snapshot, schema, error));
    const bg_schema *own = *snapshot ? bg_metadata_find_schema(*table, (*snapshot)->schema_id) : NULL;
    const bool is_chosen = options->has_snapshot_id || options->has_as_of ||
                           (options->ref && strcmp(options->ref, BG_MAIN_BRANCH) != 0);
    if (!is_chosen || !own || own == (*table)->schema || !has_replaced_source(*table, own)) {
        return BERGY_OK;
    }

    bergy_metadata *view;
    BG_TRY(bg_metadata_draft(*table, &view, error));
    bergy_metadata_free(*table);
    *table = view;
    *schema = own;
    return bind_to_old_schema(view, own, error);
}

bergy_status bg_lineage_of(const bergy_metadata *table, const bg_snapshot *last, bg_arena *arena,
                           bg_lineage *lineage, bergy_error *error) {
    const bg_snapshot **room = BG_NEW(arena, const bg_snapshot *, table->snapshot_count);
    BG_TRY_ALLOC(room, error);
    *lineage = (bg_lineage){room + table->snapshot_count};
    for (const bg_snapshot *snapshot = last; snapshot; snapshot = bg_metadata_parent(table, snapshot)) {
        if (lineage->count++ == table->snapshot_count) {
            return BG_FAIL(error, BERGY_CORRUPT, "snapshot %" PRId64 " is its own ancestor", snapshot->id);
        }
        *--lineage->snapshots = snapshot;
    }
    return BERGY_OK;
}

/* An exclusive start may have expired, as long as its child has not. */
bergy_status bg_lineage_narrow(bg_lineage *lineage, const bergy_scan_options *options, bergy_error *error) {
    const int64_t from = options->from_snapshot_id;
    for (size_t i = 0; options->has_from_snapshot_id && i < lineage->count; i++) {
        const bg_snapshot *snapshot = lineage->snapshots[i];
        const bool is_child =
            !options->is_from_inclusive && snapshot->has_parent && snapshot->parent_id == from;
        if (is_child || snapshot->id == from) {
            const size_t dropped = i + (!is_child && !options->is_from_inclusive);
            *lineage = (bg_lineage){lineage->snapshots + dropped, lineage->count - dropped};
            return BERGY_OK;
        }
    }
    if (options->has_from_snapshot_id) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "Starting snapshot (%s) %" PRId64
                       " is not %s ancestor of the end snapshot, or has expired",
                       options->is_from_inclusive ? "inclusive" : "exclusive", from,
                       options->is_from_inclusive ? "an" : "a parent");
    }
    return BERGY_OK;
}

void bg_lineage_keep_appends(bg_lineage *lineage) {
    size_t kept = 0;
    for (size_t i = 0; i < lineage->count; i++) {
        lineage->snapshots[kept] = lineage->snapshots[i];
        kept += bg_snapshot_is(lineage->snapshots[i], BG_OPERATION_APPEND);
    }
    lineage->count = kept;
}
