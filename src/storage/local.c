/* The local file system. A finished file survives power loss: it is synced, and so is its folder. */
#include "storage/storage.h"

#include "base/alloc.h"
#include "base/calendar.h"
#include "base/clock.h"
#include "storage/local_folder.h"
#include "storage/location.h"
#include "storage/write_back.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_MODE 0666

typedef struct local_input {
    bg_input input;
    int descriptor;
    char location[];
} local_input;

typedef struct local_output {
    bg_output output;
    bg_arena arena;
    int descriptor;
    const char *path;
    const char *final_path; /* when it replaces a file, else NULL */
    bg_write_back write_back;
} local_output;

static bergy_status find_path(const char *location, const char **path, bergy_error *error) {
    *path = bg_location_local_path(location);
    if (!*path) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "%.*s:// is not supported here: only local files are",
                       (int)strcspn(location, ":"), location);
    }
    return BERGY_OK;
}

static void local_close(bg_input *input) {
    close(((local_input *)input)->descriptor);
    bg_free(input);
}

static bergy_status measure(local_input *file, bergy_error *error) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) {
        return bg_local_fail(error, "open", file->location);
    }
    if (!S_ISREG(status.st_mode)) {
        return BG_FAIL(error, BERGY_IO_FAILED, "cannot read %s: it is %s", file->location,
                       S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    }
    file->input.size = status.st_size;
    return BERGY_OK;
}

static bergy_status local_open(const bg_storage *storage, const char *location, int64_t expected_size,
                               bg_input **input, bergy_error *error) {
    (void)expected_size;
    const char *path;
    BG_TRY(find_path(location, &path, error));
    int descriptor;
    BG_UNINTERRUPTED(descriptor, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (descriptor < 0) {
        return bg_local_fail(error, "open", location);
    }

    local_input *file = bg_malloc(sizeof *file + strlen(location) + 1);
    if (!file) {
        close(descriptor);
        return BG_FAIL_MEMORY(error);
    }
    memcpy(file->location, location, strlen(location) + 1);
    file->input = (bg_input){storage, file->location, 0};
    file->descriptor = descriptor;

    const bergy_status status = measure(file, error);
    if (status != BERGY_OK) {
        local_close(&file->input);
        return status;
    }
    *input = &file->input;
    return BERGY_OK;
}

static bergy_status local_read(bg_input *input, int64_t offset, size_t size, void *to, bergy_error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(((local_input *)input)->descriptor, (uint8_t *)to + done, size - done,
                                    offset + (off_t)done);
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0) {
            return BG_FAIL(error, BERGY_CORRUPT, "%s was cut off while it was read", input->location);
        } else if (errno != EINTR) {
            return bg_local_fail(error, "read", input->location);
        }
    }
    return BERGY_OK;
}

static void free_output(local_output *file) {
    bg_arena_release(&file->arena);
    bg_free(file);
}

static bergy_status open_output(local_output *file, const char *location, bg_create_mode mode,
                                bergy_error *error) {
    file->output.location = bg_arena_text(&file->arena, location);
    BG_TRY_ALLOC(file->output.location, error);
    BG_TRY(find_path(file->output.location, &file->path, error));

    if (mode == BG_CREATE_REPLACE) {
        struct stat existing;
        if (stat(file->path, &existing) == 0 && !S_ISREG(existing.st_mode)) {
            return BG_FAIL(error, BERGY_IO_FAILED, "cannot replace %s: it is not a regular file", location);
        }
        char uuid[BG_UUID_TEXT_SIZE];
        BG_TRY(bg_random_uuid(uuid, error));
        file->final_path = file->path;
        file->path = bg_arena_format(&file->arena, "%s.%s.tmp", file->final_path, uuid);
        BG_TRY_ALLOC(file->path, error);
    }

    BG_TRY(bg_local_prepare_folder_of(file->path, error));
    BG_UNINTERRUPTED(file->descriptor, open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE));
    return file->descriptor < 0 ? bg_local_fail(error, "create", location) : BERGY_OK;
}

static bergy_status local_create(const bg_storage *storage, const char *location, bg_create_mode mode,
                                 bg_output **output, bergy_error *error) {
    local_output *file = bg_calloc(1, sizeof *file);
    BG_TRY_ALLOC(file, error);
    file->output.storage = storage;

    const bergy_status status = open_output(file, location, mode, error);
    if (status != BERGY_OK) {
        free_output(file);
        return status;
    }
    *output = &file->output;
    return BERGY_OK;
}

static bergy_status local_write(bg_output *output, const void *data, size_t size, bergy_error *error) {
    local_output *file = (local_output *)output;
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(file->descriptor, (const uint8_t *)data + done, size - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            return bg_local_fail(error, "write", output->location);
        }
    }

    bg_write_back_advance(&file->write_back, file->descriptor, output->size + (int64_t)size);
    return BERGY_OK;
}

static void local_abandon(bg_output *output) {
    local_output *file = (local_output *)output;
    if (file->descriptor >= 0) {
        bg_write_back_wait(&file->write_back);
        close(file->descriptor);
    }
    unlink(file->path);
    free_output(file);
}

static bergy_status make_durable(local_output *file, bergy_error *error) {
    errno = bg_write_back_wait(&file->write_back);
    int result = -1;
    if (errno == 0) {
        BG_UNINTERRUPTED(result, fsync(file->descriptor));
    }
    if (result != 0) {
        return bg_local_fail(error, "sync", file->output.location);
    }
    const int descriptor = file->descriptor;
    file->descriptor = -1;
    if (close(descriptor) != 0 || (file->final_path && rename(file->path, file->final_path) != 0)) {
        return bg_local_fail(error, "finish", file->output.location);
    }
    return bg_local_sync_folder_of(file->path, error);
}

static bergy_status local_finish(bg_output *output, bergy_error *error) {
    const bergy_status status = make_durable((local_output *)output, error);
    if (status == BERGY_OK) {
        free_output((local_output *)output);
    } else {
        local_abandon(output);
    }
    return status;
}

static bergy_status local_remove(const bg_storage *storage, const char *location, bergy_error *error) {
    (void)storage;
    const char *path;
    BG_TRY(find_path(location, &path, error));
    return unlink(path) == 0 || errno == ENOENT ? BERGY_OK : bg_local_fail(error, "remove", location);
}

static bergy_status add_entries(DIR *entries, const char *folder, bergy_names *names, bergy_error *error) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry) {
            return errno ? bg_local_fail(error, "list", folder) : BERGY_OK;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            BG_TRY_ALLOC(bg_names_add(names, bg_bytes_of_text(entry->d_name)), error);
        }
    }
}

static bergy_status local_list(const bg_storage *storage, const char *folder, bergy_names *names,
                               bergy_error *error) {
    (void)storage;
    const char *path;
    BG_TRY(find_path(folder, &path, error));
    DIR *entries = opendir(path);
    if (!entries) {
        return errno == ENOENT || errno == ENOTDIR ? BERGY_OK : bg_local_fail(error, "list", folder);
    }
    const bergy_status status = add_entries(entries, folder, names, error);
    closedir(entries);
    return status;
}

static bergy_status local_walk(const bg_storage *storage, const char *folder,
                               const bg_listing_visitor *visitor, bergy_error *error);

static bergy_status walk_entry(const bg_storage *storage, const char *location,
                               const bg_listing_visitor *visitor, bergy_error *error) {
    struct stat found;
    if (lstat(bg_location_key(location), &found) != 0) {
        return errno == ENOENT ? BERGY_OK : bg_local_fail(error, "list", location);
    }
    if (S_ISDIR(found.st_mode)) {
        return local_walk(storage, location, visitor, error);
    }
    const bg_listed_file file = {location, found.st_size,
                                 found.st_mtim.tv_sec * BG_MILLIS_PER_SECOND +
                                     found.st_mtim.tv_nsec / BG_NANOS_PER_MILLI};
    return S_ISREG(found.st_mode) ? visitor->visit(visitor->context, &file, error) : BERGY_OK;
}

/* The system's limit on a path's length bounds the depth. */
static bergy_status local_walk(const bg_storage *storage, const char *folder,
                               const bg_listing_visitor *visitor, bergy_error *error) {
    bergy_names names = {0};
    bergy_status status = local_list(storage, folder, &names, error);
    for (size_t i = 0; status == BERGY_OK && i < names.count; i++) {
        const char *location = bg_location_join(&names.arena, folder, names.items[i]);
        status = location ? walk_entry(storage, location, visitor, error) : BG_FAIL_MEMORY(error);
    }
    bg_arena_release(&names.arena);
    return status;
}

const bg_storage *bg_storage_local(void) {
    static const bg_storage local = {local_open,   local_read,    local_close,  local_create, local_write,
                                     local_finish, local_abandon, local_remove, local_list,   local_walk};
    return &local;
}
