#include "catalog/copied.h"

#include "storage/location.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_folder(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Whether `root` holds what follows `slash` in the path. Links and mounts give one folder several names, so
 * the twin's folder must be another. The files themselves may be hard links. */
static bool has_twin(const char *root, const char *path, const char *slash) {
    char twin[PATH_MAX];
    char folder[PATH_MAX];
    if ((size_t)snprintf(twin, sizeof twin, "%s%s", root, slash) >= sizeof twin ||
        (size_t)snprintf(folder, sizeof folder, "%s", path) >= sizeof folder || access(twin, F_OK) != 0) {
        return false;
    }
    *strrchr(twin, '/') = '\0';
    *strrchr(folder, '/') = '\0';
    return !is_same_folder(twin, folder);
}

static bool has_catalog_before(const bergy_catalog *catalog, const char *path, const char *slash) {
    char other[PATH_MAX];
    return (size_t)snprintf(other, sizeof other, "%.*s/%s", (int)(slash - path), path,
                            bg_location_name(catalog->sqlite_path)) < sizeof other &&
           access(other, F_OK) == 0;
}

static bergy_status check_root(const bergy_catalog *catalog, const char *root, const char *path,
                               bergy_error *error) {
    /* A twin of a file inside may be only a table's backup, unless that file has its own catalog too. */
    const bool is_inside = bg_location_is_inside(path, root);
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        const bool is_below_root = (size_t)(slash - path) > strlen(root);
        if ((!is_inside || (is_below_root && has_catalog_before(catalog, path, slash))) &&
            has_twin(root, path, slash)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "%s was copied or moved from %.*s, where its tables' files still lie by their "
                           "absolute paths; use that folder, or load the rows into a new warehouse",
                           root, (int)(slash - path), path);
        }
    }
    return BERGY_OK;
}

bergy_status bg_catalog_check_not_copied(const bergy_catalog *catalog, const char *file, bergy_error *error) {
    const char *path = catalog->sqlite_path && file ? bg_location_local_path(file) : NULL;
    if (!path) {
        return BERGY_OK;
    }
    const char *warehouse = catalog->warehouse ? bg_location_local_path(catalog->warehouse) : NULL;
    if (warehouse && !bg_location_is_inside(path, warehouse)) {
        BG_TRY(check_root(catalog, warehouse, path, error));
    }

    char home[PATH_MAX];
    const char *name = bg_location_name(catalog->sqlite_path);
    const bool has_home = *catalog->sqlite_path == '/' &&
                          (size_t)snprintf(home, sizeof home, "%.*s", (int)(name - catalog->sqlite_path) - 1,
                                           catalog->sqlite_path) < sizeof home;
    return has_home ? check_root(catalog, home, path, error) : BERGY_OK;
}
