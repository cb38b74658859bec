/* Which refs and snapshots expire, as in Java's RemoveSnapshots. Only the branches of audits get more: they
 * are as young as their names say, and keep the history since they began, on other branches too. */
#include "commit/audit_branch.h"
#include "maintain/cleanup/cleanup.h"
#include "spec/metadata_refs.h"

#include <inttypes.h>

#define PROPERTY_MAX_SNAPSHOT_AGE "history.expire.max-snapshot-age-ms"
#define PROPERTY_MIN_SNAPSHOTS "history.expire.min-snapshots-to-keep"
#define PROPERTY_MAX_REF_AGE "history.expire.max-ref-age-ms"
#define DEFAULT_MAX_SNAPSHOT_AGE_MS (5 * BG_MILLIS_PER_DAY)

/* For the refs that have none of their own. */
typedef struct retention {
    int64_t now_ms;
    int64_t older_than_ms;
    int64_t min_snapshots;
    int64_t max_ref_age_ms;
} retention;

static bergy_status read_retention(const bg_cleanup *cleanup, const bergy_properties *properties,
                                   retention *usual, bergy_error *error) {
    const bergy_cleanup_options *options = &cleanup->options;
    int64_t max_age_ms = DEFAULT_MAX_SNAPSHOT_AGE_MS;
    *usual = (retention){cleanup->now_ms, .min_snapshots = 1, .max_ref_age_ms = INT64_MAX};
    BG_TRY(bg_properties_get_int(properties, PROPERTY_MAX_SNAPSHOT_AGE, 0, INT64_MAX, &max_age_ms, error));
    BG_TRY(bg_properties_get_int(properties, PROPERTY_MIN_SNAPSHOTS, 0, INT32_MAX, &usual->min_snapshots,
                                 error));
    BG_TRY(
        bg_properties_get_int(properties, PROPERTY_MAX_REF_AGE, 0, INT64_MAX, &usual->max_ref_age_ms, error));
    if (options->retain_last < 0) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the number of snapshots to retain must be at least 1");
    }
    usual->older_than_ms = options->has_older_than ? options->older_than_ms : cleanup->now_ms - max_age_ms;
    usual->min_snapshots = options->retain_last ? options->retain_last : usual->min_snapshots;
    return BERGY_OK;
}

static bool keeps_ref(const retention *usual, const bg_ref *ref, const bg_snapshot *head) {
    int64_t created_ms;
    const int64_t dated_ms = bg_audit_branch_parse(ref->name, &created_ms)
                                 ? BG_MAX(created_ms, head->timestamp_ms)
                                 : head->timestamp_ms;
    const int64_t max_age_ms = ref->max_ref_age_ms > 0 ? ref->max_ref_age_ms : usual->max_ref_age_ms;
    return strcmp(ref->name, BG_MAIN_BRANCH) == 0 || dated_ms >= usual->now_ms - max_age_ms;
}

static void keep_branch(const retention *usual, const bergy_metadata *table, const bg_ref *branch,
                        bool *is_kept, bool *is_referenced) {
    const int64_t older_than_ms =
        branch->max_snapshot_age_ms > 0 ? usual->now_ms - branch->max_snapshot_age_ms : usual->older_than_ms;
    const int64_t fewest =
        branch->min_snapshots_to_keep > 0 ? branch->min_snapshots_to_keep : usual->min_snapshots;
    bool is_retained = true;
    for (bg_ancestry at = {table, bg_metadata_head(table, branch->name)}; at.snapshot;
         bg_ancestry_step(&at)) {
        is_retained &= (int64_t)at.steps < fewest || at.snapshot->timestamp_ms >= older_than_ms;
        is_kept[at.snapshot - table->snapshots] |= is_retained;
        is_referenced[at.snapshot - table->snapshots] = true;
    }
}

/* What an audit has staged, what it began on, and all that was committed since. */
static void hold_for_audit(const bergy_metadata *table, const bg_ref *branch, int64_t created_ms,
                           bool *is_held) {
    bool is_since = true;
    for (bg_ancestry at = {table, bg_metadata_head(table, branch->name)};
         at.snapshot && (is_since || (int64_t)at.steps < branch->min_snapshots_to_keep);
         bg_ancestry_step(&at)) {
        is_held[at.snapshot - table->snapshots] = true;
        is_since &= at.snapshot->timestamp_ms >= created_ms;
    }
    for (size_t i = 0; i < table->snapshot_count; i++) {
        is_held[i] |= table->snapshots[i].timestamp_ms > created_ms;
    }
}

static void keep_back_to_held(const bergy_metadata *table, const bg_ref *branch, const bool *is_held,
                              bool *is_kept) {
    const bg_ancestry head = {table, bg_metadata_head(table, branch->name)};
    size_t count = 0;
    for (bg_ancestry at = head; at.snapshot; bg_ancestry_step(&at)) {
        count = is_held[at.snapshot - table->snapshots] ? at.steps + 1 : count;
    }
    for (bg_ancestry at = head; at.snapshot && at.steps < count; bg_ancestry_step(&at)) {
        is_kept[at.snapshot - table->snapshots] = true;
    }
}

/* An audit judges conflicts by each commit to its target since it began, and any branch may be that. */
static void keep_for_audits(const bergy_metadata *table, const bg_retirement *choice, bool *is_held) {
    for (size_t i = 0; i < table->ref_count; i++) {
        int64_t created_ms;
        if (choice->keeps_ref[i] && !table->refs[i].is_tag &&
            bg_audit_branch_parse(table->refs[i].name, &created_ms)) {
            hold_for_audit(table, &table->refs[i], created_ms, is_held);
        }
    }
    for (size_t i = 0; i < table->ref_count; i++) {
        if (choice->keeps_ref[i] && !table->refs[i].is_tag) {
            keep_back_to_held(table, &table->refs[i], is_held, choice->keeps_snapshot);
        }
    }
}

static bergy_status keep_by_retention(const bg_cleanup *cleanup, const bergy_metadata *table,
                                      const bg_retirement *choice, bg_arena *scratch, bergy_error *error) {
    retention usual;
    BG_TRY(read_retention(cleanup, &table->properties, &usual, error));
    bool *is_referenced = BG_NEW(scratch, bool, table->snapshot_count);
    bool *is_held = BG_NEW(scratch, bool, table->snapshot_count);
    BG_TRY_ALLOC(is_referenced && is_held, error);

    for (size_t i = 0; i < table->ref_count; i++) {
        const bg_ref *ref = &table->refs[i];
        const bg_snapshot *head = bg_metadata_find_snapshot(table, ref->snapshot_id);
        choice->keeps_ref[i] = keeps_ref(&usual, ref, head);
        choice->keeps_snapshot[head - table->snapshots] |= choice->keeps_ref[i];
        if (choice->keeps_ref[i] && !ref->is_tag) {
            keep_branch(&usual, table, ref, choice->keeps_snapshot, is_referenced);
        }
    }
    keep_for_audits(table, choice, is_held);

    /* A young snapshot on no branch may be another engine's staged commit. */
    for (size_t i = 0; i < table->snapshot_count; i++) {
        choice->keeps_snapshot[i] |=
            !is_referenced[i] && table->snapshots[i].timestamp_ms >= usual.older_than_ms;
    }
    return BERGY_OK;
}

static bergy_status drop_by_id(int64_t id, const bergy_metadata *table, const bg_retirement *choice,
                               bergy_error *error) {
    for (size_t i = 0; i < table->ref_count; i++) {
        if (choice->keeps_ref[i] && table->refs[i].snapshot_id == id) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "Snapshot with ID %" PRId64
                           " is protected and cannot be expired. It is the head of %s",
                           id, table->refs[i].name);
        }
    }
    const bg_snapshot *snapshot = bg_metadata_find_snapshot(table, id);
    if (!snapshot) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "Snapshot with ID %" PRId64 " does not exist.", id);
    }
    choice->keeps_snapshot[snapshot - table->snapshots] = false;
    return BERGY_OK;
}

static bergy_status choose(const bg_cleanup *cleanup, const bergy_metadata *table,
                           const bg_retirement *choice, bg_arena *scratch, bergy_error *error) {
    const bergy_cleanup_options *options = &cleanup->options;
    if (options->snapshot_ids && !options->has_older_than && !options->retain_last) {
        memset(choice->keeps_ref, true, table->ref_count);
        memset(choice->keeps_snapshot, true, table->snapshot_count);
    } else {
        BG_TRY(keep_by_retention(cleanup, table, choice, scratch, error));
    }
    for (size_t i = 0; options->snapshot_ids && i < options->snapshot_id_count; i++) {
        BG_TRY(drop_by_id(options->snapshot_ids[i], table, choice, error));
    }
    return BERGY_OK;
}

static bergy_status expire(bg_cleanup *cleanup, bergy_error *error) {
    return bg_retire(cleanup, choose, error);
}

bergy_status bergy_table_expire_snapshots(bergy_table *table, const bergy_cleanup_options *options,
                                          bergy_maintenance_report *report, bergy_cleanup_details *details,
                                          bergy_error *error) {
    return bg_cleanup_run(expire, table, options, report, details, error);
}
