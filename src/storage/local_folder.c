#include "storage/local_folder.h"

#include "base/alloc.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_MODE 0777
#define SHOWN_PATH_SIZE 200

bergy_status bg_local_fail(bergy_error *error, const char *action, const char *location) {
    const int cause = errno;
    return BG_FAIL(error, cause == ENOENT ? BERGY_NO_SUCH_FILE : BERGY_IO_FAILED, "cannot %s %s: %s", action,
                   location, strerror(cause));
}

/* Runs `action` on the folder that holds `path`. */
static bergy_status on_parent(const char *path, bergy_status (*action)(const char *, bergy_error *),
                              bergy_error *error) {
    char *parent = bg_strdup(path);
    BG_TRY_ALLOC(parent, error);
    char *slash = strrchr(parent, '/');
    if (slash) {
        slash[slash == parent ? 1 : 0] = '\0';
    }
    const bergy_status status = action(slash ? parent : ".", error);
    bg_free(parent);
    return status;
}

static bergy_status sync_folder(const char *path, bergy_error *error) {
    int descriptor;
    BG_UNINTERRUPTED(descriptor, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (descriptor < 0) {
        return bg_local_fail(error, "open the folder", path);
    }
    int result;
    BG_UNINTERRUPTED(result, fsync(descriptor));
    /* Some file systems cannot sync folders, and need not. */
    const bool is_synced = result == 0 || errno == EINVAL || errno == ENOTSUP;
    const bergy_status status = is_synced ? BERGY_OK : bg_local_fail(error, "sync the folder", path);
    close(descriptor);
    return status;
}

bergy_status bg_local_sync_folder_of(const char *path, bergy_error *error) {
    return on_parent(path, sync_folder, error);
}

/* One that we may only pass through was not made by us, and we could not sync it. */
static bergy_status sync_folder_if_readable(const char *path, bergy_error *error) {
    return access(path, R_OK) != 0 && errno == EACCES ? BERGY_OK : sync_folder(path, error);
}

/* False too where that cannot be told. */
static bool holds_anything(const char *path) {
    DIR *entries = opendir(path);
    if (!entries) {
        return false;
    }
    const struct dirent *entry;
    do {
        entry = readdir(entries);
    } while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
    const bool has_entry = entry != NULL;
    closedir(entries);
    return has_entry;
}

static bergy_status prepare_folder(const char *path, bergy_error *error) {
    if (strcmp(path, "/") == 0 || strcmp(path, ".") == 0 || holds_anything(path)) {
        return BERGY_OK;
    }
    BG_TRY(bg_local_prepare_folder_of(path, error));
    int result;
    BG_UNINTERRUPTED(result, mkdir(path, FOLDER_MODE));
    if (result != 0 && errno != EEXIST) {
        return bg_local_fail(error, "make the folder", path);
    }
    return on_parent(path, result == 0 ? sync_folder : sync_folder_if_readable, error);
}

bergy_status bg_local_prepare_folder_of(const char *path, bergy_error *error) {
    /* This bounds the depth of the calls. */
    if (strlen(path) >= PATH_MAX) {
        return BG_FAIL(error, BERGY_IO_FAILED, "cannot create %.*s...: %s", SHOWN_PATH_SIZE, path,
                       strerror(ENAMETOOLONG));
    }
    return on_parent(path, prepare_folder, error);
}
