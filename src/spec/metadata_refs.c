#include "spec/metadata_refs.h"

#include "spec/statistics_files.h"

#include <inttypes.h>
#include <stdlib.h>

bool bg_metadata_is_ancestor(const bergy_metadata *table, int64_t snapshot_id, const bg_snapshot *head) {
    for (bg_ancestry at = {table, head}; at.snapshot; bg_ancestry_step(&at)) {
        if (at.snapshot->id == snapshot_id) {
            return true;
        }
    }
    return false;
}

bergy_status bg_metadata_set_ref(bergy_metadata *draft, const bg_ref *ref, bergy_error *error) {
    if (!bg_metadata_find_snapshot(draft, ref->snapshot_id)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "Cannot set %s to unknown snapshot id: %" PRId64,
                       ref->name, ref->snapshot_id);
    }
    const bg_ref *existing = bg_metadata_find_ref(draft, ref->name);
    const size_t index = existing ? (size_t)(existing - draft->refs) : draft->ref_count;
    bg_ref *refs = bg_arena_extend(&draft->arena, draft->refs, draft->ref_count, sizeof *refs);
    const char *name = bg_arena_text(&draft->arena, ref->name);
    BG_TRY_ALLOC(refs && name, error);

    refs[index] = *ref;
    refs[index].name = name;
    draft->refs = refs;
    draft->ref_count += !existing;
    return BERGY_OK;
}

bergy_status bg_metadata_remove_ref(bergy_metadata *draft, const char *name, bergy_error *error) {
    bg_ref *refs = BG_NEW(&draft->arena, bg_ref, draft->ref_count);
    BG_TRY_ALLOC(refs, error);
    size_t count = 0;
    for (size_t i = 0; i < draft->ref_count; i++) {
        if (strcmp(draft->refs[i].name, name) != 0) {
            refs[count++] = draft->refs[i];
        }
    }
    draft->refs = refs;
    draft->ref_count = count;
    return BERGY_OK;
}

typedef struct sorted_ids {
    int64_t *items;
    size_t count;
} sorted_ids;

static int compare_ids(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static bool has_id(sorted_ids ids, int64_t id) {
    return bsearch(&id, ids.items, ids.count, sizeof id, compare_ids);
}

static bool is_among(const void *ids, int64_t id) {
    return has_id(*(const sorted_ids *)ids, id);
}

static void cut_snapshot_log(bergy_metadata *draft, sorted_ids removed) {
    for (size_t end = draft->snapshot_log_count; end > 0; end--) {
        const int64_t id = draft->snapshot_log[end - 1].snapshot_id;
        if (has_id(removed, id) || !bg_metadata_find_snapshot(draft, id)) {
            draft->snapshot_log += end;
            draft->snapshot_log_count -= end;
            return;
        }
    }
}

bergy_status bg_metadata_remove_snapshots(bergy_metadata *draft, const int64_t *ids, size_t count,
                                          bergy_error *error) {
    if (count == 0) {
        return BERGY_OK;
    }
    const sorted_ids removed = {bg_arena_copy(&draft->arena, ids, count * sizeof *ids), count};
    bg_snapshot *snapshots = BG_NEW(&draft->arena, bg_snapshot, draft->snapshot_count);
    BG_TRY_ALLOC(removed.items && snapshots, error);
    qsort(removed.items, count, sizeof *ids, compare_ids);

    size_t kept = 0;
    for (size_t i = 0; i < draft->snapshot_count; i++) {
        if (!has_id(removed, draft->snapshots[i].id)) {
            snapshots[kept++] = draft->snapshots[i];
        }
    }
    draft->snapshots = snapshots;
    draft->snapshot_count = kept;

    for (size_t i = draft->ref_count; i > 0; i--) {
        if (has_id(removed, draft->refs[i - 1].snapshot_id)) {
            BG_TRY(bg_metadata_remove_ref(draft, draft->refs[i - 1].name, error));
        }
    }
    cut_snapshot_log(draft, removed);
    return bg_metadata_remove_statistics(draft, is_among, &removed, error);
}
