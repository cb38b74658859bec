#include "spec/metadata_refs.h"

#include "base/text.h"
#include "spec/metadata_keys.h"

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

static bergy_status put_kept_statistics(bg_buffer *out, const bg_json *list, sorted_ids removed,
                                        bergy_metadata *draft, bergy_error *error) {
    bg_json_open(out, list->key, '[');
    for (const bg_json *item = list->first; item; item = item->next) {
        int64_t id;
        BG_TRY(bg_json_get_int64(item, KEY_SNAPSHOT_ID, BG_REQUIRED, &id, error));
        if (!has_id(removed, id)) {
            bg_json_put_tree(out, NULL, item);
            BG_TRY(bg_json_get_text(item, KEY_STATISTICS_PATH, BG_REQUIRED, &draft->arena,
                                    &draft->statistics_files[draft->statistics_file_count++], error));
        }
    }
    bg_json_close(out, ']');
    return BERGY_OK;
}

/* Statistics are among the members that are kept as text. */
static bergy_status remove_statistics(bergy_metadata *draft, sorted_ids removed, bergy_error *error) {
    const char *object = bg_arena_format(&draft->arena, "{%s}", draft->other_members);
    draft->statistics_files = BG_NEW(&draft->arena, const char *, draft->statistics_file_count);
    draft->statistics_file_count = 0;
    BG_TRY_ALLOC(object && draft->statistics_files, error);
    const bg_json *root;
    BG_TRY(bg_json_parse(bg_bytes_of_text(object), &draft->arena, &root, error));

    bg_buffer out = {0};
    bergy_status status = BERGY_OK;
    for (const bg_json *member = root->first; member && status == BERGY_OK; member = member->next) {
        const bool is_statistics = bg_text_equal(member->key, KEY_STATISTICS) ||
                                   bg_text_equal(member->key, KEY_PARTITION_STATISTICS);
        if (is_statistics && member->count > 0 && member == bg_json_member(root, member->key)) {
            status = put_kept_statistics(&out, member, removed, draft, error);
        } else {
            bg_json_put_tree(&out, member->key, member);
        }
    }
    draft->other_members = bg_buffer_move_to_arena(&out, &draft->arena);
    return status == BERGY_OK && !draft->other_members ? BG_FAIL_MEMORY(error) : status;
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
    return draft->statistics_file_count > 0 ? remove_statistics(draft, removed, error) : BERGY_OK;
}
