#include "catalog/copied.h"

#include "storage/location.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static bool is_same_folder(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Whether the warehouse holds what follows `slash` in the path. Links and mounts give one folder several
 * names, so the twin's folder must be another. The files themselves may be hard links. */
static bool has_twin(const char *warehouse, const char *path, const char *slash) {
    char twin[PATH_MAX];
    char folder[PATH_MAX];
    struct stat found;
    if ((size_t)snprintf(twin, sizeof twin, "%s%s", warehouse, slash) >= sizeof twin ||
        (size_t)snprintf(folder, sizeof folder, "%s", path) >= sizeof folder || stat(twin, &found) != 0) {
        return false;
    }
    *strrchr(twin, '/') = '\0';
    *strrchr(folder, '/') = '\0';
    return !is_same_folder(twin, folder);
}

bergy_status bg_catalog_check_not_copied(const bergy_catalog *catalog, const char *file, bergy_error *error) {
    const char *warehouse =
        catalog->sqlite_path && catalog->warehouse ? bg_location_local_path(catalog->warehouse) : NULL;
    const char *path = warehouse && file ? bg_location_local_path(file) : NULL;
    if (!path || bg_location_is_inside(path, warehouse)) {
        return BERGY_OK;
    }
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (has_twin(warehouse, path, slash)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "%s was copied or moved from %.*s, where its tables' files still lie by their "
                           "absolute paths; use that folder, or load the rows into a new warehouse",
                           warehouse, (int)(slash - path), path);
        }
    }
    return BERGY_OK;
}
