/* Which branches dead jobs left behind, and which snapshots go with them. */
#include "base/text.h"
#include "commit/audit_branch.h"
#include "maintain/cleanup/cleanup.h"
#include "spec/metadata_refs.h"

/* Without one, its head says nothing of its age. */
static bool has_own_commit(const bergy_metadata *table, const bg_ref *branch) {
    for (const bg_ref *other = table->refs; other < table->refs + table->ref_count; other++) {
        if (other != branch &&
            bg_metadata_is_ancestor(table, branch->snapshot_id,
                                    bg_metadata_find_snapshot(table, other->snapshot_id))) {
            return false;
        }
    }
    return true;
}

static bool was_current(const bergy_metadata *table, int64_t snapshot_id) {
    for (size_t i = 0; i < table->snapshot_log_count; i++) {
        if (table->snapshot_log[i].snapshot_id == snapshot_id) {
            return true;
        }
    }
    return false;
}

static bool is_abandoned(const bergy_cleanup_options *options, const bergy_metadata *table,
                         const bg_ref *ref) {
    int64_t created_ms;
    const bool is_audit = bg_audit_branch_parse(ref->name, &created_ms);
    const bool is_named = options->prefix ? bg_text_after(ref->name, options->prefix) != NULL : is_audit;
    if (!is_named || ref->is_tag || strcmp(ref->name, BG_MAIN_BRANCH) == 0) {
        return false;
    }
    if (is_audit) {
        return created_ms < options->older_than_ms;
    }
    return bg_metadata_find_snapshot(table, ref->snapshot_id)->timestamp_ms < options->older_than_ms &&
           (options->is_forced || (has_own_commit(table, ref) && !was_current(table, ref->snapshot_id)));
}

static bergy_status choose(const bg_cleanup *cleanup, const bergy_metadata *table,
                           const bg_retirement *choice, bg_arena *scratch, bergy_error *error) {
    bool *is_needed = BG_NEW(scratch, bool, table->snapshot_count);
    BG_TRY_ALLOC(is_needed, error);
    memset(choice->keeps_snapshot, true, table->snapshot_count);
    for (size_t i = 0; i < table->ref_count; i++) {
        choice->keeps_ref[i] = !is_abandoned(&cleanup->options, table, &table->refs[i]);
        bg_ancestry at = {table, bg_metadata_head(table, table->refs[i].name)};
        for (; choice->keeps_ref[i] && at.snapshot; bg_ancestry_step(&at)) {
            is_needed[at.snapshot - table->snapshots] = true;
        }
    }

    /* What main was rolled back from stays for time travel, until it expires. */
    for (size_t i = 0; i < table->ref_count; i++) {
        bg_ancestry at = {table, bg_metadata_head(table, table->refs[i].name)};
        for (; at.snapshot && !is_needed[at.snapshot - table->snapshots] &&
               !was_current(table, at.snapshot->id);
             bg_ancestry_step(&at)) {
            choice->keeps_snapshot[at.snapshot - table->snapshots] = false;
        }
    }
    return BERGY_OK;
}

static bergy_status sweep(bg_cleanup *cleanup, bergy_error *error) {
    if (cleanup->options.prefix && !*cleanup->options.prefix) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the prefix is empty, and so would match every branch");
    }
    return bg_retire(cleanup, choose, error);
}

bergy_status bergy_table_sweep_branches(bergy_table *table, const bergy_cleanup_options *options,
                                        bergy_maintenance_report *report, bergy_cleanup_details *details,
                                        bergy_error *error) {
    return bg_cleanup_run(sweep, table, options, report, details, error);
}
