#include "maintain/cleanup/neighbours.h"

#include "base/resources.h"
#include "base/text.h"
#include "catalog/folders.h"
#include "catalog/metadata_file.h"
#include "maintain/cleanup/reach.h"
#include "storage/location.h"

typedef struct survey {
    const bg_cleanup *cleanup;
    const bergy_metadata *table;
    bg_arena arena;
    const char *home;            /* the table's folder, resolved */
    const char *metadata_folder; /* the same */
    char *own_name;              /* as the catalog lists it */
    bg_suspects *strays;         /* all suspects, if any is a stray; else NULL */
    bergy_names found;
    bergy_error *error;
} survey;

static bergy_status refuse(const survey *state, const char *evidence) {
    return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                   "another table shares the folder %s, so their orphans cannot be told apart: see %s",
                   state->table->location, evidence);
}

static bergy_status note_table(survey *state, const bergy_metadata *other, const char *evidence) {
    const size_t first = state->found.count;
    BG_TRY(bg_folders_add_own(&state->found, other, state->error));
    return strcmp(state->found.items[first], state->home) == 0 ? refuse(state, evidence) : BERGY_OK;
}

static bergy_status spare_reached_by(const survey *state, const char *name) {
    bg_cleanup theirs = *state->cleanup;
    BG_TRY(bergy_catalog_load_table(state->cleanup->table->catalog, name, &theirs.table, state->error));
    bergy_metadata *other;
    bergy_table_metadata(theirs.table, &other);
    const bergy_status status = bg_spare_reached(&theirs, other, state->strays, state->error);
    bergy_metadata_free(other);
    bergy_table_free(theirs.table);
    return status;
}

static bergy_status note_listed_table(survey *state, const char *name) {
    BG_TRY(bg_monitor_report(&state->cleanup->options.monitor, 0, -1, state->error));
    bergy_metadata *other;
    bergy_status status =
        bg_catalog_load_metadata(state->cleanup->table->catalog, name, NULL, &other, state->error);
    if (status == BERGY_OK) {
        status = note_table(state, other, name);
        bergy_metadata_free(other);
        BG_TRY(status);
        status = state->strays ? spare_reached_by(state, name) : BERGY_OK;
        if (status == BERGY_OK || status == BERGY_NO_SUCH_TABLE || status == BERGY_FORBIDDEN) {
            return BERGY_OK;
        }
        bg_error_add_context(state->error, "cannot tell which files table %s has", name);
        return status;
    }
    /* A table that we may not see is known only by its metadata files, as one of another catalog is. */
    if (status == BERGY_NO_SUCH_TABLE || status == BERGY_NO_SUCH_FILE || status == BERGY_FORBIDDEN) {
        return BERGY_OK;
    }
    bg_error_add_context(state->error, "cannot tell where table %s keeps its files", name);
    return status;
}

/* NULL is the top. */
static bergy_status survey_namespace(survey *state, const char *name) {
    bergy_catalog *catalog = state->cleanup->table->catalog;
    bergy_names *tables = NULL;
    bergy_names *children = NULL;
    bergy_status status = name ? bergy_catalog_list_tables(catalog, name, &tables, state->error) : BERGY_OK;
    for (size_t i = 0; status == BERGY_OK && i < bergy_names_count(tables); i++) {
        const char *table = bergy_names_at(tables, i);
        status = strcmp(table, state->own_name) == 0 ? BERGY_OK : note_listed_table(state, table);
    }
    if (status == BERGY_OK) {
        status = bergy_catalog_list_namespaces(catalog, name, &children, state->error);
    }
    for (size_t i = 0; status == BERGY_OK && i < bergy_names_count(children); i++) {
        status = survey_namespace(state, children->items[i]);
    }
    bergy_names_free(children);
    bergy_names_free(tables);
    return status == BERGY_NO_SUCH_NAMESPACE || status == BERGY_FORBIDDEN ? BERGY_OK : status;
}

static char *folder_of(bg_arena *arena, const char *location) {
    const char *name = bg_location_name(location);
    return bg_arena_copy(arena, location, (size_t)(name - location) - (name > location));
}

/* A table that was moved or copied here names another location, so the file's own place counts too. */
static bergy_status note_place(survey *state, const char *folder) {
    const char *above =
        strcmp(bg_location_name(folder), "metadata") == 0 ? folder_of(&state->arena, folder) : folder;
    BG_TRY_ALLOC(above, state->error);
    return strcmp(above, state->home) == 0 ? BERGY_OK : bg_folders_add(&state->found, above, state->error);
}

static bergy_status note_metadata_file(survey *state, const char *file) {
    const char *folder = folder_of(&state->arena, file);
    BG_TRY_ALLOC(folder, state->error);
    BG_TRY(bg_monitor_report(&state->cleanup->options.monitor, 0, -1, state->error));
    const bool is_among_ours = strcmp(folder, state->metadata_folder) == 0;
    if (!is_among_ours) {
        BG_TRY(note_place(state, folder));
    }

    bergy_metadata *other;
    bergy_status status = bg_metadata_file_read(state->cleanup->table->storage, file, &other, state->error);
    if (status != BERGY_OK) {
        /* A killed writer leaves half a file. */
        return status == BERGY_CORRUPT || status == BERGY_NO_SUCH_FILE ? BERGY_OK : status;
    }
    if (other->uuid && !bg_text_equal(other->uuid, state->table->uuid)) {
        status = is_among_ours ? refuse(state, file) : note_table(state, other, file);
    }
    bergy_metadata_free(other);
    return status;
}

/* A stray is an old file where the table does not write, so another may have adopted it, or once have written
 * there. Only that is worth reading the manifests of the whole catalog. */
static bergy_status look_for_strays(survey *state, bg_suspects *suspects) {
    bergy_names own = {0};
    const bergy_status status = bg_folders_add_own(&own, state->table, state->error);
    for (size_t i = 0; status == BERGY_OK && !state->strays && i < suspects->count; i++) {
        const bg_suspect *file = suspects->items[i];
        /* The first is the table's folder itself. */
        const bergy_names written = {.items = own.items + 1, .count = own.count - 1};
        if (!file->is_spared && !file->is_young && !bg_folders_hold(&written, file->resolved) &&
            !bg_folders_hold(&state->found, file->resolved)) {
            state->strays = suspects;
        }
    }
    bg_arena_release(&own.arena);
    return status;
}

static bergy_status find_all(survey *state, bg_suspects *suspects) {
    bergy_names *levels;
    BG_TRY(bergy_names_split(state->cleanup->table->name, &levels, state->error));
    const bergy_status status =
        bergy_names_join(levels->items, levels->count, &state->own_name, state->error);
    bergy_names_free(levels);
    BG_TRY(status);

    const char *metadata_folder = bg_metadata_folder(state->table, &state->arena);
    const char *home = bg_location_without_trailing_slash(&state->arena, state->table->location);
    state->metadata_folder = metadata_folder ? bg_location_resolve(&state->arena, metadata_folder) : NULL;
    state->home = home ? bg_location_resolve(&state->arena, home) : NULL;
    BG_TRY_ALLOC(state->metadata_folder && state->home, state->error);

    for (size_t i = 0; i < suspects->count; i++) {
        const bg_suspect *file = suspects->items[i];
        if (!file->is_spared && strstr(bg_location_name(file->location), ".metadata.json")) {
            BG_TRY(note_metadata_file(state, file->location));
        }
    }
    BG_TRY(look_for_strays(state, suspects));
    return survey_namespace(state, NULL);
}

static bool is_searched(const bergy_names *searched, const char *folder) {
    bool is_among = bg_folders_hold(searched, folder);
    for (size_t i = 0; i < searched->count; i++) {
        is_among |= strcmp(searched->items[i], folder) == 0;
    }
    return is_among;
}

bergy_status bg_find_neighbours(const bg_cleanup *cleanup, const bergy_metadata *table,
                                const bergy_names *searched, bg_suspects *suspects, bergy_names *folders,
                                bergy_error *error) {
    survey state = {cleanup, table, .error = error};
    bergy_status status = find_all(&state, suspects);
    bg_names_sort(&state.found);
    for (size_t i = 0; status == BERGY_OK && i < state.found.count; i++) {
        if (is_searched(searched, state.found.items[i])) {
            status = bg_folders_add(folders, state.found.items[i], error);
        }
    }
    bergy_text_free(state.own_name);
    bg_arena_release(&state.found.arena);
    bg_arena_release(&state.arena);
    return status;
}
