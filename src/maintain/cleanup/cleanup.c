#include "maintain/cleanup/cleanup.h"

#include "base/clock.h"
#include "base/pool.h"
#include "base/resources.h"
#include "base/sized.h"
#include "maintain/expired.h"
#include "spec/table_properties.h"

#define DEFAULT_AGE_MS (3 * BG_MILLIS_PER_DAY)
#define FILES_PER_REPORT 256

bergy_status bg_cleanup_check_allowed(const bg_cleanup *cleanup, const bergy_metadata *table,
                                      bergy_error *error) {
    bool is_enabled = true;
    BG_TRY(bg_properties_get_bool(&table->properties, BG_PROPERTY_GC_ENABLED, &is_enabled, error));
    return is_enabled ? BERGY_OK
                      : BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                                "%s sets " BG_PROPERTY_GC_ENABLED
                                "=false, so nothing is deleted: other tables may share its files",
                                cleanup->table->name);
}

typedef struct stretch {
    bergy_status (*body)(void *context, size_t index, bergy_error *error);
    void *context;
    size_t first;
} stretch;

static bergy_status run_in_stretch(void *context, size_t index, bergy_error *error) {
    const stretch *part = context;
    return part->body(part->context, part->first + index, error);
}

bergy_status bg_cleanup_for_each(const bg_cleanup *cleanup, size_t count,
                                 bergy_status (*body)(void *context, size_t index, bergy_error *error),
                                 void *context, bergy_error *error) {
    for (stretch part = {body, context}; part.first < count; part.first += FILES_PER_REPORT) {
        BG_TRY(bg_monitor_report(&cleanup->options.monitor, (int64_t)part.first, (int64_t)count, error));
        BG_TRY(
            bg_parallel_requests(BG_MIN(count - part.first, FILES_PER_REPORT), run_in_stretch, &part, error));
    }
    return BERGY_OK;
}

static bergy_status start(bergy_status (*work)(bg_cleanup *cleanup, bergy_error *error), bg_cleanup *cleanup,
                          bool *is_worth_restarting, bergy_error *error) {
    BG_TRY(bergy_table_refresh(cleanup->table, error));
    BG_TRY(bg_names_create(&cleanup->details.names, error));
    bergy_table_metadata(cleanup->table, &cleanup->version);
    bergy_status status = bg_cleanup_check_allowed(cleanup, cleanup->version, error);
    if (status == BERGY_OK) {
        status = work(cleanup, error);
    }
    if (status == BERGY_NO_SUCH_FILE && !cleanup->has_committed) {
        cleanup->report = (bergy_maintenance_report){0};
        status = bg_table_excuse_expiry(cleanup->table, cleanup->version, status, error);
        *is_worth_restarting = status == BERGY_COMMIT_CONFLICT;
    }
    bergy_metadata_free(cleanup->version);
    return bg_names_finish(status, &cleanup->details.names);
}

bergy_status bg_cleanup_run(bergy_status (*work)(bg_cleanup *cleanup, bergy_error *error), bergy_table *table,
                            const bergy_cleanup_options *options, bergy_maintenance_report *report,
                            bergy_cleanup_details *details, bergy_error *error) {
    BG_TRY(bg_table_check_writable(table, error));
    bg_cleanup fresh = {table, .now_ms = bg_clock_now_ms()};
    bg_sized_read(&fresh.options, sizeof fresh.options, options);
    if (!fresh.options.has_older_than) {
        fresh.options.older_than_ms = fresh.now_ms - DEFAULT_AGE_MS;
    }

    bg_cleanup cleanup;
    bergy_status status = BERGY_OK;
    bool is_due = true;
    for (int starts = 0; is_due && starts < BG_MOST_STARTS; starts++) {
        cleanup = fresh;
        is_due = false;
        status = start(work, &cleanup, &is_due, error);
    }
    bg_sized_write(report, &cleanup.report, sizeof cleanup.report);
    BG_TRY(status);

    bg_names_sort(cleanup.details.names);
    bg_sized_write(details, &cleanup.details, sizeof cleanup.details);
    if (!details) {
        bergy_names_free(cleanup.details.names);
    }
    return BERGY_OK;
}
