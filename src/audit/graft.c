#include "audit/graft.h"

#include "base/text.h"
#include "commit/snapshot.h"
#include "spec/metadata_refs.h"
#include "spec/metadata_update.h"

static bool is_ref_kept(const bergy_audit *audit, const bg_ref *ref, const bg_ref *other) {
    const bool is_target = strcmp(ref->name, audit->target) == 0;
    const bg_ref fresh = {0};
    if (!other && !is_target) {
        return false;
    }
    other = other ? other : &fresh;
    return (is_target || ref->snapshot_id == other->snapshot_id) && ref->is_tag == other->is_tag &&
           ref->max_ref_age_ms == other->max_ref_age_ms &&
           ref->max_snapshot_age_ms == other->max_snapshot_age_ms &&
           ref->min_snapshots_to_keep == other->min_snapshots_to_keep;
}

bergy_status bg_graft_check_scope(const bergy_audit *audit, bergy_error *error) {
    const bergy_metadata *base = audit->transaction->base;
    const bergy_metadata *staged = audit->transaction->current;
    bool is_within = staged->snapshot_count >= base->snapshot_count;
    for (size_t i = 0; is_within && i < base->ref_count; i++) {
        is_within = bg_metadata_find_ref(staged, base->refs[i].name);
    }
    for (size_t i = 0; is_within && i < staged->ref_count; i++) {
        is_within = is_ref_kept(audit, &staged->refs[i], bg_metadata_find_ref(base, staged->refs[i].name));
    }
    const bg_snapshot *head = bg_metadata_head(staged, audit->target);
    for (size_t i = 0; is_within && i < bg_staged_count(audit); i++) {
        is_within = bg_metadata_is_ancestor(staged, bg_staged_at(audit, i)->id, head);
    }
    return is_within ? BERGY_OK
                     : BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                               "an audit of %s publishes to the branch %s, so it can write to no other, and "
                               "change no refs",
                               audit->transaction->table->name, audit->target);
}

bool bg_has_same_layout(const bergy_metadata *a, const bergy_metadata *b) {
    bool is_same = a->format_version == b->format_version && a->last_column_id == b->last_column_id &&
                   a->last_partition_id == b->last_partition_id && a->schema->id == b->schema->id &&
                   a->spec->id == b->spec->id && a->sort_order->id == b->sort_order->id &&
                   a->schema_count == b->schema_count && a->spec_count == b->spec_count &&
                   a->sort_order_count == b->sort_order_count;
    for (size_t i = 0; is_same && i < a->schema_count; i++) {
        is_same = bg_metadata_find_schema(b, a->schemas[i].id);
    }
    for (size_t i = 0; is_same && i < a->spec_count; i++) {
        is_same = bg_metadata_find_spec(b, a->specs[i].id);
    }
    return is_same;
}

static bool has_same_properties(const bergy_properties *a, const bergy_properties *b) {
    bool is_same = a->count == b->count;
    for (size_t i = 0; is_same && i < a->count; i++) {
        is_same = bg_text_equal(a->items[i].value, bergy_properties_get(b, a->items[i].key));
    }
    return is_same;
}

bool bg_graft_has_moved(const bergy_audit *audit, const bergy_metadata *newest) {
    const bergy_metadata *base = audit->transaction->base;
    const bg_snapshot *then = bg_snapshot_parent_on(base, audit->target);
    const bg_snapshot *now = bg_snapshot_parent_on(newest, audit->target);
    return (then && now ? then->id != now->id : then != now) || !bg_has_same_layout(base, newest) ||
           !has_same_properties(&base->properties, &newest->properties);
}

bool bg_graft_fits(const bergy_audit *audit, const bergy_metadata *newest) {
    if (audit->saved.count == bg_staged_count(audit)) {
        return true;
    }
    /* A rollback that was staged first can give it a parent that no ref keeps from expiring. */
    const bg_snapshot *next = bg_staged_at(audit, audit->saved.count);
    return (!next->has_parent || bg_metadata_find_snapshot(newest, next->parent_id)) &&
           (next->sequence_number == 0 || next->sequence_number > newest->last_sequence_number) &&
           (next->first_row_id < 0 || next->first_row_id >= newest->next_row_id);
}

bergy_status bg_graft_snapshots(const bergy_audit *audit, bergy_metadata *draft, bergy_error *error) {
    const int64_t updated_ms = draft->last_updated_ms;
    for (size_t i = audit->saved.count; i < bg_staged_count(audit); i++) {
        BG_TRY(bg_metadata_add_snapshot(draft, bg_staged_at(audit, i), NULL, error));
    }
    draft->last_updated_ms = BG_MAX(draft->last_updated_ms, updated_ms);
    return BERGY_OK;
}

static void take_layout(bergy_metadata *draft, const bergy_metadata *staged) {
    draft->format_version = staged->format_version;
    draft->uuid = staged->uuid;
    draft->last_column_id = staged->last_column_id;
    draft->last_partition_id = staged->last_partition_id;
    draft->schemas = staged->schemas;
    draft->schema_count = staged->schema_count;
    draft->schema = staged->schema;
    draft->specs = staged->specs;
    draft->spec_count = staged->spec_count;
    draft->spec = staged->spec;
    draft->sort_orders = staged->sort_orders;
    draft->sort_order_count = staged->sort_order_count;
    draft->sort_order = staged->sort_order;
}

bergy_status bg_graft_all(const bergy_audit *audit, bergy_metadata *draft, bergy_error *error) {
    const bergy_metadata *staged = audit->transaction->current;
    BG_TRY(bg_snapshot_check_branch(draft, audit->target, error));
    BG_TRY(bg_graft_snapshots(audit, draft, error));
    take_layout(draft, staged);
    draft->properties = staged->properties;

    const bg_snapshot *head = bg_metadata_head(staged, audit->target);
    const bg_ref *existing = bg_metadata_find_ref(draft, audit->target);
    if (!head) {
        return BERGY_OK;
    }
    bg_ref target = existing ? *existing : (bg_ref){audit->target};
    target.snapshot_id = head->id;
    return bg_metadata_set_ref(draft, &target, error);
}
