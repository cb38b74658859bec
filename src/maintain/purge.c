/* Dropping a table with its files. The name goes first, so that no reader meets a table with holes. */
#include "catalog/copied.h"
#include "catalog/metadata_file.h"
#include "catalog/table.h"
#include "catalog/territory.h"
#include "manifest/manifest_list.h"
#include "spec/table_properties.h"

#define BATCH_SIZE 1000

typedef struct purge {
    const bg_storage *storage;
    bergy_metadata *table;
    bg_territory territory;
    bergy_names doomed; /* deleted in batches */
    bergy_error *error;
} purge;

static bergy_status delete_doomed(purge *state) {
    bool *is_removed = BG_NEW(&state->doomed.arena, bool, state->doomed.count);
    const bergy_status status = is_removed
                                    ? bg_storage_remove_all(state->storage, state->doomed.items,
                                                            state->doomed.count, is_removed, state->error)
                                    : BG_FAIL_MEMORY(state->error);
    bg_arena_release(&state->doomed.arena);
    state->doomed = (bergy_names){0};
    return status;
}

static bergy_status remove_file(purge *state, const char *file) {
    if (!file) {
        return BERGY_OK;
    }
    bool is_own;
    BG_TRY(bg_territory_holds(&state->territory, file, NULL, &is_own, state->error));
    BG_TRY_ALLOC(!is_own || bg_names_add(&state->doomed, bg_bytes_of_text(file)), state->error);
    return state->doomed.count >= BATCH_SIZE ? delete_doomed(state) : BERGY_OK;
}

static bergy_status remove_entry(void *context, bg_entry_status status, const bergy_file *file,
                                 bergy_error *error) {
    (void)status;
    (void)error;
    return remove_file(context, file->path);
}

/* What is already gone is as it should be. */
static bergy_status unless_missing(bergy_status status) {
    return status == BERGY_NO_SUCH_FILE ? BERGY_OK : status;
}

static bergy_status remove_manifests(purge *state, const bg_snapshot *snapshot, bool removes_data,
                                     bg_arena *arena) {
    bg_manifest_list list = {0};
    BG_TRY(unless_missing(
        bg_manifest_list_read(state->storage, state->table, snapshot, arena, &list, state->error)));

    /* A manifest that several snapshots share is gone by its second turn. */
    const bg_entry_visitor visitor = {remove_entry, state, .skips_partitions = true};
    for (size_t i = 0; i < list.count; i++) {
        if (removes_data) {
            BG_TRY(unless_missing(
                bg_manifest_read(state->storage, state->table, &list.items[i], &visitor, state->error)));
        }
        BG_TRY(remove_file(state, list.items[i].path));
    }
    BG_TRY(remove_file(state, snapshot->manifest_list));
    return delete_doomed(state);
}

static bergy_status remove_files(purge *state) {
    const bergy_metadata *table = state->table;
    bool removes_data = true;
    BG_TRY(bg_properties_get_bool(&table->properties, BG_PROPERTY_GC_ENABLED, &removes_data, state->error));
    for (size_t i = 0; i < table->snapshot_count; i++) {
        bg_arena scratch = {0};
        const bergy_status status = remove_manifests(state, &table->snapshots[i], removes_data, &scratch);
        bg_arena_release(&scratch);
        BG_TRY(status);
    }

    for (size_t i = 0; i < table->statistics_file_count; i++) {
        BG_TRY(remove_file(state, table->statistics_files[i]));
    }
    for (size_t i = 0; i < table->metadata_log_count; i++) {
        BG_TRY(remove_file(state, table->metadata_log[i].file));
    }
    BG_TRY(remove_file(state, table->file));
    return delete_doomed(state);
}

static bergy_status check_not_copied(bg_session *session, const bg_name *name, bergy_error *error) {
    if (!session->catalog->sqlite_path) {
        return BERGY_OK;
    }
    const char *file;
    BG_TRY(session->catalog->kind->read_pointer(session, name, &file, error));
    BG_TRY_IN(bg_catalog_check_not_copied(session->catalog, file, error), error, "cannot purge %s",
              name->text);
    return BERGY_OK;
}

bergy_status bergy_catalog_purge_table(bergy_catalog *catalog, const char *name, bergy_error *error) {
    bg_session *session;
    bg_name parsed;
    BG_TRY(bg_session_begin_on_table(catalog, BG_ACCESS_WRITE, name, &session, &parsed, error));
    if (catalog->kind->service) {
        return bg_session_end(session, catalog->kind->service->purge(session, &parsed, error));
    }

    purge state = {.storage = catalog->storage, .error = error};
    const char *file;
    bergy_status status;
    BG_TRY_OR_DONE(check_not_copied(session, &parsed, error));
    BG_TRY_OR_DONE(catalog->kind->drop_table(session, &parsed, &file, error));
    status = bg_metadata_file_read(catalog->storage, file, &state.table, error);
    if (status == BERGY_OK) {
        state.territory = (bg_territory){catalog, catalog->storage, state.table};
        status = remove_files(&state);
    }
    if (status != BERGY_OK) {
        bg_error_add_context(error, "%s was dropped, but some of its files remain", name);
    }
done:
    bg_arena_release(&state.doomed.arena);
    bg_territory_release(&state.territory);
    bergy_metadata_free(state.table);
    return bg_session_end(session, status);
}
