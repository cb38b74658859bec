#include "change/target.h"

static bergy_status delete_rows(bg_target *target, const bergy_filter *filter) {
    bg_change *change = target->change;
    BG_TRY(bg_target_plan_matching(target, filter));
    BG_TRY(bg_target_mark_matching(target));
    BG_TRY(bg_target_finish(target));
    change->result.rows_deleted = target->removed_count;

    /* Unless rows were rewritten, deleting one that another writer deletes too does no harm. */
    bool rewrites_rows = false;
    for (size_t i = 0; i < change->snapshot.added.count; i++) {
        rewrites_rows |= change->snapshot.added.items[i].content == BG_CONTENT_DATA;
    }
    change->snapshot.reliance.tolerates_position_deletes = !rewrites_rows;
    change->snapshot.reliance.tolerates_equality_deletes = !rewrites_rows;
    return bg_change_stage_unless_empty(change);
}

bergy_status bergy_transaction_delete(bergy_transaction *transaction, const bergy_filter *filter,
                                      const bergy_write_options *options, bergy_write_result *result,
                                      bergy_error *error) {
    bg_change change;
    bg_target target = {&change};
    bergy_status status;
    BG_TRY_OR_DONE(bg_change_begin(&change, transaction, options, error));
    BG_TRY_OR_DONE(bg_target_init(&target, &change, BG_COMMAND_DELETE));
    status = delete_rows(&target, filter);

done:
    bg_target_release(&target);
    return bg_change_end(&change, status, "delete from", result);
}
