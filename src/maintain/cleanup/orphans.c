/* Orphan removal. The listing comes before the metadata is loaded, so a file that is committed meanwhile is
 * known. Only their age protects the files of a write that is still under way. */
#include "base/resources.h"
#include "base/text.h"
#include "catalog/folders.h"
#include "catalog/territory.h"
#include "maintain/cleanup/neighbours.h"
#include "maintain/cleanup/reach.h"
#include "spec/table_properties.h"
#include "storage/location.h"

#define FILES_PER_REPORT 1024

typedef struct search {
    bg_cleanup *cleanup;
    bergy_names folders;
    const char *folder; /* being listed */
    bg_suspects suspects;
    bergy_names neighbours;
} search;

/* As in Java, a file or folder whose name starts with a dot or an underscore, unless it is a partition's. */
static bool is_hidden(const char *below_folder) {
    for (const char *slash = below_folder; slash; slash = strchr(slash + 1, '/')) {
        const size_t size = strcspn(slash + 1, "/");
        const bool is_partition = slash[1 + size] == '/' && memchr(slash + 1, '=', size);
        if ((slash[1] == '.' || slash[1] == '_') && !is_partition) {
            return true;
        }
    }
    return false;
}

static bergy_status note_file(void *context, const bg_listed_file *file, bergy_error *error) {
    search *state = context;
    const bg_cleanup *cleanup = state->cleanup;
    if (state->suspects.count % FILES_PER_REPORT == 0) {
        BG_TRY(bg_monitor_report(&cleanup->options.monitor, (int64_t)state->suspects.count, -1, error));
    }
    const char *name = bg_location_name(file->location);
    if (is_hidden(file->location + strlen(state->folder)) || strcmp(name, "version-hint.text") == 0 ||
        bg_is_catalog_file(cleanup->table->catalog, name)) {
        return BERGY_OK;
    }
    const bg_suspect suspect = {file->location, file->size, BG_SUSPECT_OTHER,
                                .is_young = file->modified_ms >= cleanup->options.older_than_ms};
    return bg_suspects_add(&state->suspects, &suspect, error);
}

/* NULL is no folder. A store is asked in the table's own spelling, for which its credentials were lent. */
static bergy_status list_folder(search *state, const char *folder, bergy_error *error) {
    if (!folder) {
        return BERGY_OK;
    }
    BG_TRY(bg_folders_add(&state->folders, folder, error));
    state->folder = bg_location_local_path(folder)
                        ? state->folders.items[state->folders.count - 1]
                        : bg_location_without_trailing_slash(&state->folders.arena, folder);
    BG_TRY_ALLOC(state->folder, error);
    if (!*state->folder || bg_text_ends_with(state->folder, "/")) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "its files lie at the root of the file system");
    }
    const bg_storage *storage = state->cleanup->table->storage;
    return storage->walk(storage, state->folder, &(bg_listing_visitor){note_file, state}, error);
}

/* Tables of other catalogs may share a folder outside the table's, and leave no sign of it there. */
static bergy_status list_files(search *state, bergy_error *error) {
    const bergy_properties *properties = &state->cleanup->version->properties;
    BG_TRY(list_folder(state, state->cleanup->version->location, error));
    if (!state->cleanup->options.deletes_outside) {
        return BERGY_OK;
    }
    BG_TRY(list_folder(state, bg_data_path_of(properties), error));
    return list_folder(state, bergy_properties_get(properties, BG_PROPERTY_METADATA_PATH), error);
}

static bergy_status spare_neighbours(search *state, bergy_error *error) {
    bg_suspects *suspects = &state->suspects;
    const int64_t unreached = bg_suspects_count_unspared(suspects);
    if (unreached > 0) {
        BG_TRY(bg_find_neighbours(state->cleanup, state->cleanup->version, &state->folders, suspects,
                                  &state->neighbours, error));
    }
    for (size_t i = 0; i < suspects->count; i++) {
        bg_suspect *file = suspects->items[i];
        file->is_spared = file->is_spared || bg_folders_hold(&state->neighbours, file->resolved);
    }
    state->cleanup->details.files_left_outside = unreached - bg_suspects_count_unspared(suspects);
    return BERGY_OK;
}

static bergy_status find_orphans(search *state, bergy_error *error) {
    bg_cleanup *cleanup = state->cleanup;
    BG_TRY(list_files(state, error));
    BG_TRY(bergy_table_refresh(cleanup->table, error));
    bergy_metadata_free(cleanup->version);
    bergy_table_metadata(cleanup->table, &cleanup->version);
    BG_TRY(bg_cleanup_check_allowed(cleanup, cleanup->version, error));
    BG_TRY(bg_spare_reached(cleanup, cleanup->version, &state->suspects, error));
    BG_TRY(spare_neighbours(state, error));
    return bg_suspects_spare_outside(&state->suspects, cleanup, cleanup->version, error);
}

static bergy_status find_and_delete(search *state, bergy_error *error) {
    BG_TRY_IN(find_orphans(state, error), error, "no file of %s was deleted", state->cleanup->table->name);
    BG_TRY(bg_suspects_delete(&state->suspects, state->cleanup, error));
    for (size_t i = 0; i < state->suspects.count; i++) {
        const bg_suspect *file = state->suspects.items[i];
        BG_TRY_ALLOC(file->has_failed ||
                         bg_names_add(state->cleanup->details.names, bg_bytes_of_text(file->location)),
                     error);
    }
    return BERGY_OK;
}

static bergy_status remove_orphans(bg_cleanup *cleanup, bergy_error *error) {
    if (cleanup->options.older_than_ms > cleanup->now_ms - BG_MILLIS_PER_DAY && !cleanup->options.is_forced) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "files less than a day old may belong to a write that is under way; "
                       "use force only when nothing writes to %s",
                       cleanup->table->name);
    }
    search state = {cleanup, .suspects = {PTHREAD_MUTEX_INITIALIZER, .is_listing = true}};
    const bergy_status status = find_and_delete(&state, error);
    bg_suspects_release(&state.suspects);
    bg_arena_release(&state.neighbours.arena);
    bg_arena_release(&state.folders.arena);
    return status;
}

bergy_status bergy_table_remove_orphan_files(bergy_table *table, const bergy_cleanup_options *options,
                                             bergy_maintenance_report *report, bergy_cleanup_details *details,
                                             bergy_error *error) {
    return bg_cleanup_run(remove_orphans, table, options, report, details, error);
}
