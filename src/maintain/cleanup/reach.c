#include "maintain/cleanup/reach.h"

#include "manifest/manifest_list.h"

/* The distinct manifests of a version's snapshots. */
typedef struct reach {
    pthread_mutex_t lock;
    const bg_cleanup *cleanup;
    const bergy_metadata *table;
    bg_suspects *suspects;
    const struct reach *kept; /* unless NULL, this is only what that lacks */
    const bool *was_kept;     /* with `kept`, by the places of the snapshots */
    bg_arena arena;
    bg_manifest_list manifests;
    bg_text_index paths;
} reach;

static void release(reach *state) {
    bg_text_index_release(&state->paths);
    bg_arena_release(&state->arena);
}

/* A damaged snapshot can still expire. What it hides is left for orphan removal. */
static bergy_status excuse_retired(const reach *state, bergy_status status) {
    return state->kept && (status == BERGY_NO_SUCH_FILE || status == BERGY_CORRUPT) ? BERGY_OK : status;
}

static bool add_manifest(reach *state, bg_manifest manifest) {
    if (bg_text_index_find(&state->paths, manifest.path) ||
        (state->kept && bg_text_index_find(&state->kept->paths, manifest.path))) {
        return true;
    }
    return bg_manifest_keep(&manifest, &state->arena) &&
           bg_manifest_list_add(&state->manifests, &manifest, &state->arena) &&
           bg_text_index_add(&state->paths, manifest.path, state);
}

static bergy_status read_list(void *context, size_t index, bergy_error *error) {
    reach *state = context;
    const bg_snapshot *snapshot = &state->table->snapshots[index];
    if (state->kept &&
        (state->was_kept[index] || bg_metadata_find_snapshot(state->kept->table, snapshot->id))) {
        return BERGY_OK;
    }
    if (state->kept && snapshot->manifest_list) {
        BG_TRY(bg_suspects_add(state->suspects,
                               &(bg_suspect){snapshot->manifest_list, BG_SIZE_UNKNOWN, BG_SUSPECT_OTHER},
                               error));
    }

    bg_arena scratch = {0};
    bg_manifest_list list = {0};
    bergy_status status =
        bg_manifest_list_read(state->cleanup->table->storage, state->table, snapshot, &scratch, &list, error);
    pthread_mutex_lock(&state->lock);
    for (size_t i = 0; status == BERGY_OK && i < list.count; i++) {
        status = add_manifest(state, list.items[i]) ? BERGY_OK : BG_FAIL_MEMORY(error);
    }
    pthread_mutex_unlock(&state->lock);
    bg_arena_release(&scratch);
    return excuse_retired(state, status);
}

static bergy_status note_file(const reach *state, const bg_suspect *file, bergy_error *error) {
    return state->kept ? bg_suspects_add(state->suspects, file, error)
                       : bg_suspects_spare(state->suspects, file->location, error);
}

static bergy_status note_entry(void *context, bg_entry_status status, const bergy_file *file,
                               bergy_error *error) {
    const bg_suspect_kind kind = file->content == BG_CONTENT_DATA ? BG_SUSPECT_DATA : BG_SUSPECT_DELETES;
    return status == BG_ENTRY_DELETED
               ? BERGY_OK
               : note_file(context, &(bg_suspect){file->path, file->file_size, kind}, error);
}

static bergy_status read_manifest(void *context, size_t index, bergy_error *error) {
    reach *state = context;
    const bg_manifest *manifest = &state->manifests.items[index];
    const bg_entry_visitor visitor = {note_entry, state, .skips_partitions = true};
    BG_TRY(note_file(state, &(bg_suspect){manifest->path, manifest->length, BG_SUSPECT_MANIFEST}, error));
    return excuse_retired(
        state, bg_manifest_read(state->cleanup->table->storage, state->table, manifest, &visitor, error));
}

static bergy_status read_lists(reach *state, bergy_error *error) {
    return bg_cleanup_for_each(state->cleanup, state->table->snapshot_count, read_list, state, error);
}

static bergy_status note_files(reach *state, bergy_error *error) {
    for (size_t i = 0; i < state->table->statistics_file_count; i++) {
        const bg_suspect file = {state->table->statistics_files[i], BG_SIZE_UNKNOWN, BG_SUSPECT_OTHER};
        BG_TRY(note_file(state, &file, error));
    }
    return bg_cleanup_for_each(state->cleanup, state->manifests.count, read_manifest, state, error);
}

static bergy_status spare(reach *kept, bergy_error *error) {
    const bergy_metadata *table = kept->table;
    BG_TRY(bg_suspects_spare(kept->suspects, table->file, error));
    for (size_t i = 0; i < table->metadata_log_count; i++) {
        BG_TRY(bg_suspects_spare(kept->suspects, table->metadata_log[i].file, error));
    }
    for (size_t i = 0; i < table->snapshot_count; i++) {
        BG_TRY(bg_suspects_spare(kept->suspects, table->snapshots[i].manifest_list, error));
    }
    return note_files(kept, error);
}

bergy_status bg_spare_reached(const bg_cleanup *cleanup, const bergy_metadata *table, bg_suspects *suspects,
                              bergy_error *error) {
    reach kept = {PTHREAD_MUTEX_INITIALIZER, cleanup, table, suspects};
    bergy_status status;
    BG_TRY_OR_DONE(read_lists(&kept, error));
    status = spare(&kept, error);
done:
    release(&kept);
    return status;
}

bergy_status bg_suspect_retired(const bg_cleanup *cleanup, const bergy_metadata *before, const bool *was_kept,
                                const bergy_metadata *after, bg_suspects *suspects, bergy_error *error) {
    reach kept = {PTHREAD_MUTEX_INITIALIZER, cleanup, after, suspects};
    reach retired = {PTHREAD_MUTEX_INITIALIZER, cleanup, before, suspects, &kept, was_kept};
    bergy_status status;
    BG_TRY_OR_DONE(read_lists(&kept, error));
    BG_TRY_OR_DONE(read_lists(&retired, error));
    BG_TRY_OR_DONE(note_files(&retired, error));
    status = spare(&kept, error);
done:
    release(&retired);
    release(&kept);
    return status;
}
