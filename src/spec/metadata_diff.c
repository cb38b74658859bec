#include "spec/metadata_diff.h"

#include "base/text.h"
#include "spec/metadata_keys.h"
#include "spec/metadata_refs.h"
#include "spec/statistics_files.h"

size_t bg_draft_first_new_snapshot(const bergy_metadata *base, const bergy_metadata *draft) {
    size_t kept = 0;
    for (size_t i = 0; i < base->snapshot_count && kept < draft->snapshot_count; i++) {
        kept += base->snapshots[i].id == draft->snapshots[kept].id;
    }
    return kept;
}

bool bg_ref_is_same(const bg_ref *a, const bg_ref *b) {
    return a && b ? a->snapshot_id == b->snapshot_id && a->is_tag == b->is_tag &&
                        a->max_ref_age_ms == b->max_ref_age_ms &&
                        a->max_snapshot_age_ms == b->max_snapshot_age_ms &&
                        a->min_snapshots_to_keep == b->min_snapshots_to_keep
                  : a == b;
}

bool bg_draft_left_snapshot(const bergy_metadata *base, const bergy_metadata *draft,
                            const bergy_metadata *newest) {
    bool is_found = false;
    for (size_t i = bg_draft_first_new_snapshot(base, draft); !is_found && i < draft->snapshot_count; i++) {
        is_found = bg_metadata_find_snapshot(newest, draft->snapshots[i].id);
    }
    return is_found;
}

typedef struct versions {
    const bergy_metadata *base;
    const bergy_metadata *draft;
    const bergy_metadata *newest;
} versions;

/* A branch that was moved forward may have gone further since. */
static bool shows_ref(const versions *all, const char *name) {
    const bg_ref *wanted = bg_metadata_find_ref(all->draft, name);
    if (bg_ref_is_same(wanted, bg_metadata_find_ref(all->base, name)) ||
        bg_ref_is_same(wanted, bg_metadata_find_ref(all->newest, name))) {
        return true;
    }
    return wanted && !wanted->is_tag &&
           !bg_metadata_is_ancestor(all->base, wanted->snapshot_id, bg_metadata_head(all->base, name)) &&
           bg_metadata_is_ancestor(all->newest, wanted->snapshot_id, bg_metadata_head(all->newest, name));
}

static bool shows_property(const versions *all, const char *key) {
    const char *wanted = bergy_properties_get(&all->draft->properties, key);
    return bg_text_equal(wanted, bergy_properties_get(&all->base->properties, key)) ||
           bg_text_equal(wanted, bergy_properties_get(&all->newest->properties, key));
}

static bool shows_those_of(const versions *all, const bergy_metadata *table) {
    bool shows = true;
    for (size_t i = 0; shows && i < table->ref_count; i++) {
        shows = shows_ref(all, table->refs[i].name);
    }
    for (size_t i = 0; shows && i < table->properties.count; i++) {
        shows = shows_property(all, table->properties.items[i].key);
    }
    return shows;
}

static bool shows_removals(const versions *all) {
    size_t kept = 0;
    for (size_t i = 0; i < all->base->snapshot_count; i++) {
        const int64_t id = all->base->snapshots[i].id;
        if (kept < all->draft->snapshot_count && all->draft->snapshots[kept].id == id) {
            kept++;
        } else if (bg_metadata_find_snapshot(all->newest, id)) {
            return false;
        }
    }
    return true;
}

/* By the file's path, since a server spells the rest in its own way. */
static bool shows_statistics(void *context, int64_t snapshot_id, const bg_json *wanted) {
    const versions *all = context;
    bg_arena arena = {0};
    const bg_json *found;
    const bool shows =
        bg_metadata_find_statistics(all->newest, snapshot_id, &arena, &found, NULL) == BERGY_OK &&
        bg_text_equal(bg_json_string(bg_json_member(found, KEY_STATISTICS_PATH)),
                      bg_json_string(bg_json_member(wanted, KEY_STATISTICS_PATH)));
    bg_arena_release(&arena);
    return shows;
}

static void put_changed_layout(bg_buffer *out, const versions *all, const bergy_metadata *table) {
    if (all->draft->schema->id != all->base->schema->id) {
        bg_schema_put_json(out, NULL, table->schema);
    }
    if (all->draft->spec->id != all->base->spec->id) {
        bg_partition_spec_put_json(out, table->spec);
    }
    if (all->draft->sort_order->id != all->base->sort_order->id) {
        bg_sort_order_put_json(out, table->sort_order);
    }
}

/* Another writer's layout would have had the same ids, so the content counts. */
static bool shows_layout(const versions *all) {
    bg_buffer wanted = {0};
    bg_buffer found = {0};
    put_changed_layout(&wanted, all, all->draft);
    put_changed_layout(&found, all, all->newest);
    const bool is_same =
        !wanted.failed && !found.failed && bg_bytes_equal(bg_buffer_bytes(&wanted), bg_buffer_bytes(&found));
    bg_buffer_release(&wanted);
    bg_buffer_release(&found);
    return is_same && all->newest->format_version >= all->draft->format_version;
}

bool bg_draft_is_in_effect(const bergy_metadata *base, const bergy_metadata *draft,
                           const bergy_metadata *newest) {
    if (bg_draft_first_new_snapshot(base, draft) < draft->snapshot_count) {
        return bg_draft_left_snapshot(base, draft, newest);
    }
    versions all = {base, draft, newest};
    return (!draft->uuid || bg_text_equal(draft->uuid, newest->uuid)) && shows_layout(&all) &&
           shows_those_of(&all, base) && shows_those_of(&all, draft) && shows_removals(&all) &&
           bg_draft_visit_statistics(base, draft, shows_statistics, &all);
}
