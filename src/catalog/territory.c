#include "catalog/territory.h"

#include "base/text.h"
#include "catalog/folders.h"
#include "catalog/metadata_file.h"
#include "storage/location.h"

#define FOREIGN "foreign"
/* Of the folders that `write.object-storage.enabled` makes. */
#define HASH_FOLDER_DIGITS 4

bool bg_is_catalog_file(const bergy_catalog *catalog, const char *file) {
    const char *name = bg_location_name(file);
    const char *uri = bergy_properties_get(&catalog->properties, BG_CATALOG_URI);
    const char *own = uri && strstr(uri, "sqlite") ? bg_location_name(uri) : "";
    own = strrchr(own, ':') ? strrchr(own, ':') + 1 : own;
    const size_t size = strcspn(own, "?");
    return bg_text_after(name, BG_EMBEDDED_CATALOG_FILE) ||
           (size > 0 && strncmp(name, own, size) == 0 && (!name[size] || name[size] == '-'));
}

static bergy_status find_folders(bg_territory *self, bergy_error *error) {
    bergy_names warehouse = {0};
    const bergy_status status = bg_folders_add(&warehouse, self->catalog->warehouse, error);
    self->warehouse = warehouse.count > 0 ? warehouse.items[0] : NULL;
    bg_arena_absorb(&self->folders.arena, &warehouse.arena);
    BG_TRY(status);
    return bg_folders_add_own(&self->folders, self->table, error);
}

static bool holds_warehouse(const bg_territory *self, const char *folder) {
    return self->warehouse &&
           (strcmp(self->warehouse, folder) == 0 || bg_location_is_inside(self->warehouse, folder));
}

static bool is_in_own_folder(const bg_territory *self, const char *resolved) {
    for (size_t i = 0; i < self->folders.count; i++) {
        const char *folder = self->folders.items[i];
        if (!bg_location_is_inside(resolved, folder)) {
            continue;
        }
        const char *below = bg_location_key(resolved) + strlen(bg_location_key(folder)) + 1;
        const bool is_hashed = strspn(below, "01") == HASH_FOLDER_DIGITS && below[HASH_FOLDER_DIGITS] == '/';
        if (is_hashed || !holds_warehouse(self, folder)) {
            return true;
        }
    }
    return false;
}

/* A folder above the table's own may be closed to us. One inside them that cannot be read is in doubt. */
static bergy_status is_foreign(bg_territory *self, const char *folder, bool *verdict, bergy_error *error) {
    const char *known = bergy_properties_get(&self->verdicts, folder);
    if (known || strcmp(folder, self->folders.items[0]) == 0) {
        *verdict = bg_text_equal(known, FOREIGN);
        return BERGY_OK;
    }
    const bergy_status status =
        bg_metadata_folder_holds_other(self->storage, folder, self->table->uuid, verdict, NULL);
    BG_TRY_ALLOC(status != BERGY_NO_MEMORY, error);
    *verdict = status == BERGY_OK ? *verdict : bg_folders_hold(&self->folders, folder);
    BG_TRY_ALLOC(bg_properties_set(&self->verdicts, &self->folders.arena, folder, *verdict ? FOREIGN : ""),
                 error);
    return BERGY_OK;
}

static bool starts_usual_folder(const char *path) {
    return path && (bg_text_after(path, "/data/") || bg_text_after(path, "/metadata/"));
}

/* A table's own data and metadata stay its own where it lies inside another. */
static bergy_status is_in_other_table(bg_territory *self, const char *resolved, bg_arena *scratch,
                                      bool *is_theirs, bergy_error *error) {
    const char *below_home = bg_text_after(resolved, self->folders.items[0]);
    const char *start = starts_usual_folder(below_home) ? below_home + 1 : bg_location_path(resolved);
    *is_theirs = false;
    for (const char *slash = strchr(start, '/'); slash && !*is_theirs; slash = strchr(slash + 1, '/')) {
        if (slash > resolved && starts_usual_folder(slash)) {
            const char *folder = bg_arena_copy(scratch, resolved, (size_t)(slash - resolved));
            BG_TRY_ALLOC(folder, error);
            BG_TRY(is_foreign(self, folder, is_theirs, error));
        }
    }
    return BERGY_OK;
}

static bergy_status holds_resolved(bg_territory *self, const char *resolved, bg_arena *scratch, bool *holds,
                                   bergy_error *error) {
    BG_TRY_ALLOC(resolved, error);
    bool is_theirs = true;
    if (is_in_own_folder(self, resolved) && !bg_is_catalog_file(self->catalog, resolved)) {
        BG_TRY(is_in_other_table(self, resolved, scratch, &is_theirs, error));
    }
    *holds = !is_theirs;
    return BERGY_OK;
}

static bergy_status holds_file(bg_territory *self, const char *file, const char *resolved, bg_arena *scratch,
                               bool *holds, bergy_error *error) {
    resolved = resolved ? resolved : bg_location_resolve(scratch, file);
    BG_TRY(holds_resolved(self, resolved, scratch, holds, error));
    const char *path = bg_location_local_path(file);
    if (!*holds || !path || strcmp(path, resolved) == 0) {
        return BERGY_OK;
    }

    /* Deleting a link deletes the link, so its own place counts too. */
    const char *name = bg_location_name(path);
    const char *folder = bg_arena_format(scratch, "%.*s.", (int)(name - path), path);
    folder = folder ? bg_location_resolve(scratch, folder) : NULL;
    return holds_resolved(self, folder ? bg_location_join(scratch, folder, name) : NULL, scratch, holds,
                          error);
}

bergy_status bg_territory_holds(bg_territory *territory, const char *file, const char *resolved, bool *holds,
                                bergy_error *error) {
    if (territory->folders.count == 0) {
        BG_TRY(find_folders(territory, error));
    }
    bg_arena scratch = {0};
    const bergy_status status = holds_file(territory, file, resolved, &scratch, holds, error);
    bg_arena_release(&scratch);
    return status;
}

void bg_territory_release(bg_territory *territory) {
    bg_arena_release(&territory->folders.arena);
}
