#include "scan/time_travel.h"

#include "base/calendar.h"

#include <inttypes.h>

static bergy_status find_by_id(const bergy_metadata *table, int64_t id, const bg_snapshot **snapshot,
                               bergy_error *error) {
    *snapshot = bg_metadata_find_snapshot(table, id);
    return *snapshot ? BERGY_OK : BG_FAIL(error, BERGY_INVALID_ARGUMENT, "Snapshot not found: %" PRId64, id);
}

/* The log says what main was at each time, which the snapshots' own times do not. */
static bergy_status find_by_time(const bergy_metadata *table, int64_t time_ms, const bg_snapshot **snapshot,
                                 bergy_error *error) {
    for (size_t i = table->snapshot_log_count; i > 0; i--) {
        if (table->snapshot_log[i - 1].timestamp_ms <= time_ms) {
            return find_by_id(table, table->snapshot_log[i - 1].snapshot_id, snapshot, error);
        }
    }

    bg_buffer when = {0};
    bg_append_timestamp(&when, time_ms, BG_MICROS_PER_SECOND / BG_MICROS_PER_MILLI);
    bg_error_set(error, BERGY_INVALID_ARGUMENT, "there is no snapshot at or before %.*sZ",
                 BG_SHOW(bg_buffer_bytes(&when)));
    bg_buffer_release(&when);
    return BERGY_INVALID_ARGUMENT;
}

bergy_status bg_choose_snapshot(const bergy_metadata *table, const bergy_scan_options *options,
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
    *schema = own ? own : table->schema;
    return BERGY_OK;
}
