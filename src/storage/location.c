#include "storage/location.h"

#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static bool has_scheme(const char *location) {
    size_t length = 0;
    while (bg_is_letter(location[length]) || bg_is_digit(location[length]) || location[length] == '+') {
        length++;
    }
    return length > 0 && bg_text_after(location + length, "://");
}

static const char *without_local_scheme(const char *location) {
    const char *path = bg_text_after(location, "file:");
    if (!path) {
        return location;
    }
    if (bg_text_after(path, "//localhost/")) {
        return path + strlen("//localhost");
    }
    /* As in PyIceberg, file://warehouse is a relative path. */
    return bg_text_after(path, "//") ? path + strlen("//") : path;
}

static bool is_remote(const char *location) {
    return has_scheme(location) && !bg_text_after(location, "file:");
}

const char *bg_location_local_path(const char *location) {
    return is_remote(location) ? NULL : without_local_scheme(location);
}

static size_t length_without_trailing_slash(const char *location) {
    size_t length = strlen(location);
    while (length > 0 && location[length - 1] == '/') {
        length--;
    }
    return length;
}

char *bg_location_join(bg_arena *arena, const char *folder, const char *name) {
    return bg_arena_format(arena, "%.*s/%s", (int)length_without_trailing_slash(folder), folder, name);
}

char *bg_location_without_trailing_slash(bg_arena *arena, const char *location) {
    return bg_arena_copy(arena, location, length_without_trailing_slash(location));
}

const char *bg_location_path(const char *location) {
    if (!has_scheme(location)) {
        return without_local_scheme(location);
    }
    const char *host = strstr(location, "://") + strlen("://");
    return host + strcspn(host, "/");
}

static const char *resolve_remote(bg_arena *arena, const char *location) {
    const char *host = location + strcspn(location, ":") + strlen("://");
    if (bg_text_after(location, "s3a:") || bg_text_after(location, "s3n:")) {
        return bg_arena_format(arena, "s3://%s", host);
    }
    if (!bg_text_after(location, "abfs") && !bg_text_after(location, "wasb")) {
        return location;
    }
    const char *service = strstr(host, ".blob.");
    return service && service < bg_location_path(location)
               ? bg_arena_format(arena, "abfs://%.*s.dfs.%s", (int)(service - host), host,
                                 service + strlen(".blob."))
               : bg_arena_format(arena, "abfs://%s", host);
}

const char *bg_location_resolve(bg_arena *arena, const char *location) {
    if (is_remote(location)) {
        return resolve_remote(arena, location);
    }
    const char *path = without_local_scheme(location);
    char real[PATH_MAX];
    if (!realpath(path, real)) {
        return path[0] == '/' ? path : location;
    }
    return strcmp(real, path) == 0 ? path : bg_arena_text(arena, real);
}

bergy_status bg_location_absolute(const char *location, bg_arena *arena, const char **absolute,
                                  bergy_error *error) {
    const char *path = bg_location_local_path(location);
    if (!path || path[0] == '/') {
        *absolute = bg_arena_text(arena, location);
    } else {
        char current[PATH_MAX];
        if (!getcwd(current, sizeof current)) {
            return BG_FAIL(error, BERGY_IO_FAILED, "cannot find the current folder: %s", strerror(errno));
        }
        while (bg_text_after(path, "./")) {
            path += strlen("./");
        }
        *absolute = bg_arena_format(arena, "file://%.*s/%s", (int)length_without_trailing_slash(current),
                                    current, strcmp(path, ".") == 0 ? "" : path);
    }
    BG_TRY_ALLOC(*absolute, error);
    return BERGY_OK;
}

const char *bg_location_name(const char *location) {
    const char *slash = strrchr(location, '/');
    return slash ? slash + 1 : location;
}

bool bg_path_has_dot_segment(const char *path) {
    for (const char *segment = path; *segment; segment += *segment != '\0') {
        const size_t size = strcspn(segment, "/\\");
        if (size > 0 && size <= 2 && strspn(segment, ".") == size) {
            return true;
        }
        segment += size;
    }
    return false;
}

bool bg_location_is_inside(const char *location, const char *folder) {
    location = without_local_scheme(location);
    folder = without_local_scheme(folder);
    const size_t length = length_without_trailing_slash(folder);
    return length > 0 && strncmp(location, folder, length) == 0 && location[length] == '/' &&
           !bg_path_has_dot_segment(location + length);
}
