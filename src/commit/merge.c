/* The manifests of each spec and content are packed into bins of the target size, from the oldest on, so that
 * only the newest bin is underfilled. That one is merged once it has enough manifests, and the others
 * whenever they have more than one. */
#include "commit/merge.h"

#include "commit/settings.h"

typedef struct merger {
    const bg_new_snapshot *snapshot;
    bg_commit_settings settings;
    bg_manifest_list *merged;
    bergy_error *error;
} merger;

static bergy_status carry_entry(void *context, bg_entry_status status, const bergy_file *file,
                                bergy_error *error) {
    bg_manifest_writer *writer = context;
    if (file->snapshot_id == writer->manifest.snapshot_id) {
        return bg_manifest_writer_add(writer, status, file, error);
    }
    return status == BG_ENTRY_DELETED ? BERGY_OK
                                      : bg_manifest_writer_add(writer, BG_ENTRY_EXISTING, file, error);
}

static bergy_status merge_bin(const merger *state, const bg_partition_spec *spec, const bg_manifest *bin,
                              size_t count) {
    const bg_new_snapshot *snapshot = state->snapshot;
    const bg_storage *storage = snapshot->transaction->table->storage;
    bg_manifest_writer writer;
    const bg_entry_visitor visitor = {carry_entry, &writer, .wants_all_metrics = true};
    const char *file;
    bergy_status status;
    BG_TRY_OR_DONE(bg_manifest_writer_open(&writer, snapshot->table, spec, bin->holds_deletes, snapshot->id,
                                           snapshot->arena, state->error));
    for (size_t i = 0; i < count; i++) {
        BG_TRY_OR_DONE(bg_manifest_read(storage, snapshot->table, &bin[i], &visitor, state->error));
        if (bin[i].snapshot_id == snapshot->id) {
            BG_TRY_OR_DONE(
                bg_transaction_track(snapshot->transaction, BG_FILE_SUPERSEDED, bin[i].path, state->error));
        }
    }

    BG_TRY_OR_DONE(bg_new_snapshot_name_manifest(snapshot, &file, state->error));
    BG_TRY_OR_DONE(bg_manifest_writer_finish(&writer, storage, file, state->error));
    if (!bg_manifest_list_add(state->merged, &writer.manifest, snapshot->arena)) {
        status = BG_FAIL_MEMORY(state->error);
    }
done:
    bg_manifest_writer_release(&writer);
    return status;
}

static bergy_status keep_all(const merger *state, const bg_manifest *manifests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        BG_TRY_ALLOC(bg_manifest_list_add(state->merged, &manifests[i], state->snapshot->arena),
                     state->error);
    }
    return BERGY_OK;
}

static bergy_status merge_group(const merger *state, const bg_partition_spec *spec,
                                const bg_manifest_list *group, bool has_newest) {
    bool *starts_bin = BG_NEW(state->snapshot->arena, bool, group->count + 1);
    BG_TRY_ALLOC(starts_bin, state->error);
    starts_bin[group->count] = true;
    int64_t filled = 0;
    for (size_t i = group->count; i > 0; i--) {
        filled = bg_add_counts(filled, group->items[i - 1].length);
        if (filled > state->settings.manifest_target_size) {
            starts_bin[i] = true;
            filled = group->items[i - 1].length;
        }
    }

    for (size_t start = 0, end = 1; start < group->count; start = end++) {
        while (!starts_bin[end]) {
            end++;
        }
        const size_t count = end - start;
        const bool is_too_few =
            count == 1 || (has_newest && start == 0 && count < (size_t)state->settings.min_count_to_merge);
        BG_TRY(is_too_few ? keep_all(state, &group->items[start], count)
                          : merge_bin(state, spec, &group->items[start], count));
    }
    return BERGY_OK;
}

static bool can_merge(const merger *state, const bg_manifest *manifest) {
    const bg_partition_spec *spec = bg_metadata_find_spec(state->snapshot->table, manifest->spec_id);
    return state->settings.merges_manifests && spec &&
           bg_partition_spec_check_writable(spec, NULL) == BERGY_OK;
}

bergy_status bg_merge_manifests(const bg_new_snapshot *snapshot, const bg_manifest_list *all,
                                bg_manifest_list *merged, bergy_error *error) {
    merger state = {.snapshot = snapshot, .merged = merged, .error = error};
    BG_TRY(bg_commit_settings_read(&snapshot->table->properties, &state.settings, error));
    bool *is_grouped = BG_NEW(snapshot->arena, bool, all->count);
    BG_TRY_ALLOC(is_grouped, error);

    bool has_seen[2] = {false, false}; /* a data manifest, a delete manifest */
    for (size_t first = 0; first < all->count; first++) {
        const bg_manifest *leader = &all->items[first];
        const bool is_newest = !has_seen[leader->holds_deletes];
        has_seen[leader->holds_deletes] = true;
        if (is_grouped[first]) {
            continue;
        }
        if (!can_merge(&state, leader)) {
            BG_TRY(keep_all(&state, leader, 1));
            continue;
        }

        bg_manifest_list group = {0};
        for (size_t i = first; i < all->count; i++) {
            if (all->items[i].spec_id == leader->spec_id &&
                all->items[i].holds_deletes == leader->holds_deletes) {
                is_grouped[i] = true;
                BG_TRY_ALLOC(bg_manifest_list_add(&group, &all->items[i], snapshot->arena), error);
            }
        }
        BG_TRY(
            merge_group(&state, bg_metadata_find_spec(snapshot->table, leader->spec_id), &group, is_newest));
    }
    return BERGY_OK;
}
