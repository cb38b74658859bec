#include "spec/metadata_update.h"

#include "base/clock.h"
#include "spec/data_file.h"
#include "spec/metadata_refs.h"
#include "spec/table_properties.h"
#include "spec/term.h"

static bergy_status set_format_version(bergy_metadata *draft, const bergy_properties *updates,
                                       bergy_error *error) {
    int64_t wanted = draft->format_version ? draft->format_version : BG_DEFAULT_FORMAT_VERSION;
    BG_TRY(bg_properties_get_int(updates, BG_PROPERTY_FORMAT_VERSION, 1, INT32_MAX, &wanted, error));
    if (wanted > BG_NEWEST_FORMAT_VERSION) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "Unsupported table format version: %d", (int)wanted);
    }
    if (wanted < draft->format_version) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "Cannot downgrade v%d table to v%d",
                       draft->format_version, (int)wanted);
    }
    /* Only version 1 may lack a UUID. Sequence numbers and row ids start from the 0 that they already are. */
    if (!draft->uuid && wanted > draft->format_version) {
        char uuid[BG_UUID_TEXT_SIZE];
        BG_TRY(bg_random_uuid(uuid, error));
        draft->uuid = bg_arena_text(&draft->arena, uuid);
        BG_TRY_ALLOC(draft->uuid, error);
    }
    draft->format_version = (int32_t)wanted;
    return BERGY_OK;
}

bergy_status bg_metadata_update_properties(bergy_metadata *draft, const bergy_properties *updates,
                                           const char *const *removals, size_t removal_count,
                                           bergy_error *error) {
    BG_TRY(set_format_version(draft, updates, error));

    bergy_properties changed = {0};
    BG_TRY_ALLOC(bg_properties_set_all(&changed, &draft->arena, &draft->properties) &&
                     bg_properties_set_all(&changed, &draft->arena, updates),
                 error);
    for (size_t i = 0; i < removal_count; i++) {
        bg_properties_remove(&changed, removals[i]);
    }
    bg_properties_remove(&changed, BG_PROPERTY_FORMAT_VERSION);
    draft->properties = changed;
    return BERGY_OK;
}

bergy_status bg_metadata_set_sort_order(bergy_metadata *draft, const bg_sort_order *order,
                                        bergy_error *error) {
    const bg_type *columns = draft->schema->root.type;
    for (const bg_sort_field *field = order->fields; field < order->fields + order->field_count; field++) {
        const bergy_field *column = bg_type_find_field(columns, field->source_id);
        if (!column) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "the sort order refers to field id %d, which the schema does not have",
                           field->source_id);
        }
        BG_TRY(bg_term_check(columns, column, &field->transform, error));
    }

    int32_t last_id = BG_UNSORTED_ORDER_ID;
    for (size_t i = 0; i < draft->sort_order_count; i++) {
        if (bg_sort_order_is_same(order, &draft->sort_orders[i])) {
            draft->sort_order = &draft->sort_orders[i];
            return BERGY_OK;
        }
        last_id = BG_MAX(last_id, draft->sort_orders[i].id);
    }
    bg_sort_order *orders =
        bg_arena_extend(&draft->arena, draft->sort_orders, draft->sort_order_count, sizeof *orders);
    BG_TRY_ALLOC(orders, error);
    orders[draft->sort_order_count] = *order;
    orders[draft->sort_order_count].id = order->field_count ? last_id + 1 : BG_UNSORTED_ORDER_ID;
    draft->sort_orders = orders;
    draft->sort_order = &orders[draft->sort_order_count++];
    return BERGY_OK;
}

static bergy_status move_branch(bergy_metadata *draft, const char *branch, int64_t snapshot_id,
                                bergy_error *error) {
    const bg_ref *existing = bg_metadata_find_ref(draft, branch);
    bg_ref ref = existing ? *existing : (bg_ref){branch};
    ref.snapshot_id = snapshot_id;
    return bg_metadata_set_ref(draft, &ref, error);
}

bergy_status bg_metadata_add_snapshot(bergy_metadata *draft, const bg_snapshot *snapshot, const char *branch,
                                      bergy_error *error) {
    bg_snapshot *snapshots =
        bg_arena_extend(&draft->arena, draft->snapshots, draft->snapshot_count, sizeof *snapshots);
    BG_TRY_ALLOC(snapshots, error);
    snapshots[draft->snapshot_count++] = *snapshot;
    draft->snapshots = snapshots;
    draft->last_sequence_number = snapshot->sequence_number;
    draft->last_updated_ms = snapshot->timestamp_ms;
    if (snapshot->first_row_id >= 0) {
        draft->next_row_id = bg_add_counts(snapshot->first_row_id, snapshot->added_rows);
    }
    return branch ? move_branch(draft, branch, snapshot->id, error) : BERGY_OK;
}

/* Only where main ends up is logged: the steps of a transaction were never current. */
static bergy_status log_current_snapshot(bergy_metadata *draft, const bergy_metadata *base,
                                         bergy_error *error) {
    const bg_snapshot *head = bg_metadata_head(draft, BG_MAIN_BRANCH);
    const bg_snapshot *old_head = base ? bg_metadata_head(base, BG_MAIN_BRANCH) : NULL;
    if (!head || (old_head && old_head->id == head->id)) {
        return BERGY_OK;
    }

    bg_snapshot_log_entry *log =
        bg_arena_extend(&draft->arena, draft->snapshot_log, draft->snapshot_log_count, sizeof *log);
    BG_TRY_ALLOC(log, error);
    const bool is_new = !base || !bg_metadata_find_snapshot(base, head->id);
    log[draft->snapshot_log_count++] =
        (bg_snapshot_log_entry){is_new ? head->timestamp_ms : draft->last_updated_ms, head->id};
    draft->snapshot_log = log;
    return BERGY_OK;
}

bergy_status bg_metadata_seal(bergy_metadata *draft, const bergy_metadata *base, size_t log_limit,
                              bergy_error *error) {
    const int64_t now = bg_clock_now_ms();
    draft->last_updated_ms = BG_MAX(draft->last_updated_ms, now);
    BG_TRY(log_current_snapshot(draft, base, error));
    if (!base) {
        return BERGY_OK;
    }

    const size_t count = draft->metadata_log_count + 1;
    bg_metadata_log_entry *log = bg_arena_extend(&draft->arena, draft->metadata_log, count - 1, sizeof *log);
    BG_TRY_ALLOC(log, error);
    log[count - 1] = (bg_metadata_log_entry){base->last_updated_ms, base->file};
    draft->metadata_log_count = BG_MIN(count, log_limit);
    draft->metadata_log = log + (count - draft->metadata_log_count);
    return BERGY_OK;
}
