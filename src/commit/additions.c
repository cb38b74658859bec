#include "commit/additions.h"

#include "commit/settings.h"

typedef struct additions {
    const bg_new_snapshot *snapshot;
    bg_file_list files;
    bool *is_written;
    size_t target_size;
    bergy_error *error;
} additions;

static bool holds_deletes(const bergy_file *file) {
    return file->content != BG_CONTENT_DATA;
}

static bergy_status fill_manifest(const additions *state, size_t first, bg_manifest_writer *writer) {
    const bg_new_snapshot *snapshot = state->snapshot;
    const bergy_file *leader = &state->files.items[first];
    BG_TRY(bg_manifest_writer_open(writer, snapshot->table, leader->spec, holds_deletes(leader), snapshot->id,
                                   snapshot->arena, state->error));

    for (size_t i = first;
         i < state->files.count && (i == first || writer->avro.file.size < state->target_size); i++) {
        const bergy_file *file = &state->files.items[i];
        if (!state->is_written[i] && file->spec == leader->spec &&
            holds_deletes(file) == holds_deletes(leader)) {
            BG_TRY(bg_manifest_writer_add(writer, BG_ENTRY_ADDED, file, state->error));
            state->is_written[i] = true;
        }
    }

    const char *path;
    BG_TRY(bg_new_snapshot_name_manifest(snapshot, &path, state->error));
    return bg_manifest_writer_finish(writer, snapshot->transaction->table->storage, path, state->error);
}

bergy_status bg_write_additions(const bg_new_snapshot *snapshot, bg_file_list added, bg_manifest_list *list,
                                bergy_error *error) {
    bg_commit_settings settings;
    BG_TRY(bg_commit_settings_read(&snapshot->table->properties, &settings, error));
    const additions state = {snapshot, added, BG_NEW(snapshot->arena, bool, added.count),
                             (size_t)settings.manifest_target_size, error};
    BG_TRY_ALLOC(state.is_written, error);

    for (size_t first = 0; first < added.count; first++) {
        if (state.is_written[first]) {
            continue;
        }
        bg_manifest_writer writer;
        const bergy_status status = fill_manifest(&state, first, &writer);
        bg_manifest_writer_release(&writer);
        BG_TRY(status);
        BG_TRY_ALLOC(bg_manifest_list_add(list, &writer.manifest, snapshot->arena), error);
    }
    return BERGY_OK;
}
