#include "maintain/expired.h"

#include "base/text.h"

bool bg_table_has_lost_snapshots(bergy_table *table, const bergy_metadata *earlier) {
    if (bergy_table_refresh(table, NULL) != BERGY_OK) {
        return false;
    }
    bergy_metadata *newest;
    bergy_table_metadata(table, &newest);
    bool has_lost = false;
    for (size_t i = 0; newest != earlier && !has_lost && i < earlier->snapshot_count; i++) {
        /* An audit that catches up saves its snapshots again, with their ids and other manifests. */
        const bg_snapshot *kept = bg_metadata_find_snapshot(newest, earlier->snapshots[i].id);
        has_lost = !kept || !bg_text_equal(kept->manifest_list, earlier->snapshots[i].manifest_list);
    }
    bergy_metadata_free(newest);
    return has_lost;
}

bergy_status bg_table_excuse_expiry(bergy_table *table, const bergy_metadata *earlier, bergy_status status,
                                    bergy_error *error) {
    if (status != BERGY_NO_SUCH_FILE || !bg_table_has_lost_snapshots(table, earlier)) {
        return status;
    }
    return BG_FAIL(error, BERGY_COMMIT_CONFLICT, "snapshots of %s expired while they were read; try again",
                   table->name);
}
