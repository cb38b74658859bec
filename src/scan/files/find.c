#include "scan/files/find.h"

#include "base/cancel.h"
#include "base/text.h"
#include "scan/files/spool.h"
#include "storage/location.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *ending;
    bergy_input_format format;
    bool has_tabs;
} DATA_ENDINGS[] = {
    {".csv", BERGY_INPUT_CSV},       {".psv", BERGY_INPUT_CSV},         {".tsv", BERGY_INPUT_CSV, true},
    {".tab", BERGY_INPUT_CSV, true}, {".json", BERGY_INPUT_JSON},       {".jsonl", BERGY_INPUT_JSON},
    {".ndjson", BERGY_INPUT_JSON},   {".parquet", BERGY_INPUT_PARQUET}, {".parq", BERGY_INPUT_PARQUET},
    {".pq", BERGY_INPUT_PARQUET},
};
static const char *const COMPRESSED_ENDINGS[] = {".gz", ".gzip", ".zst", ".zstd"};
/* These may hold rows too, so a folder's are refused by name rather than left out. */
static const char *const REFUSED_ENDINGS[] = {".xlsx", ".xls", ".ods", ".zip",
                                              ".bz2",  ".xz",  ".lz4", ".avro"};

static bool take_ending(bg_bytes *name, const char *ending) {
    const size_t size = strlen(ending);
    const bool is_there = name->size >= size &&
                          bg_equal_ignoring_case(bg_bytes_of(name->data + name->size - size, size), ending);
    name->size -= is_there ? size : 0;
    return is_there;
}

static bool take_any_ending(bg_bytes *name, const char *const *endings, size_t count) {
    size_t i = 0;
    while (i < count && !take_ending(name, endings[i])) {
        i++;
    }
    return i < count;
}

bergy_input_format bg_format_of_name(const char *name, bool *has_tabs) {
    bg_bytes rest = bg_bytes_of_text(name);
    take_any_ending(&rest, COMPRESSED_ENDINGS, BG_COUNT_OF(COMPRESSED_ENDINGS));
    for (size_t i = 0; i < BG_COUNT_OF(DATA_ENDINGS); i++) {
        if (take_ending(&rest, DATA_ENDINGS[i].ending)) {
            *has_tabs = DATA_ENDINGS[i].has_tabs;
            return DATA_ENDINGS[i].format;
        }
    }
    *has_tabs = false;
    return BERGY_INPUT_DETECT;
}

static bool is_named_as_data(const char *name) {
    bg_bytes rest = bg_bytes_of_text(name);
    return bg_format_of_name(name, &(bool){false}) != BERGY_INPUT_DETECT ||
           take_any_ending(&rest, REFUSED_ENDINGS, BG_COUNT_OF(REFUSED_ENDINGS));
}

static bergy_status add_file(bg_found_files *list, bg_found_file file, bergy_error *error) {
    bg_found_file *files = bg_arena_grow(list->arena, list->files, list->count, sizeof *files);
    BG_TRY_ALLOC(files, error);
    list->files = files;
    file.location = bg_arena_text(list->arena, file.location);
    file.name = file.name ? bg_arena_text(list->arena, file.name) : file.location;
    BG_TRY_ALLOC(file.location && file.name, error);
    files[list->count++] = file;
    return BERGY_OK;
}

typedef struct listing {
    bg_found_files *list;
    const char *folder;  /* with no slash at its end */
    const char *pattern; /* for what follows the folder; or NULL */
} listing;

/* As in Hive and Spark, which keep their own files there. A partition's key may start with an underscore. */
static bool is_hidden(const char *inside) {
    for (const char *part = inside; *part; part += *part == '/') {
        const size_t size = strcspn(part, "/");
        if (*part == '.' || (*part == '_' && !memchr(part, '=', size))) {
            return true;
        }
        part += size;
    }
    return false;
}

static bool matches(const char *pattern, const char *inside) {
    const char *any_depth = strstr(pattern, "**/");
    if (any_depth != pattern) {
        return fnmatch(pattern, inside, strstr(pattern, "**") ? 0 : FNM_PATHNAME) == 0;
    }
    return matches(pattern + strlen("**/"), inside) || fnmatch(pattern, inside, 0) == 0;
}

static const char *inside_folder(const listing *self, const char *location) {
    const char *inside = location + BG_MIN(strlen(self->folder), strlen(location));
    return inside + (*inside == '/');
}

static bergy_status visit(void *context, const bg_listed_file *file, bergy_error *error) {
    const listing *self = context;
    const char *inside = inside_folder(self, file->location);
    if (self->pattern && !matches(self->pattern, inside)) {
        return BERGY_OK;
    }
    if (!self->pattern && (bg_text_ends_with(inside, ".metadata.json") || strstr(inside, "_delta_log/"))) {
        return BG_FAIL(
            error, BERGY_UNSUPPORTED,
            "%s holds an Iceberg or Delta table, not all of whose files are live; export its rows first",
            self->folder);
    }
    if (is_hidden(inside) || file->size == 0) {
        return BERGY_OK;
    }
    return add_file(self->list, (bg_found_file){NULL, file->location, file->size, strlen(self->folder)},
                    error);
}

/* Unlike a storage's own walk, it follows links. The system stops those that go round. */
static bergy_status walk_local(listing *self, const char *folder, bergy_error *error) {
    bergy_names names = {0};
    bergy_status status = bg_storage_local()->list(bg_storage_local(), *folder ? folder : "/", &names, error);
    for (size_t i = 0; status == BERGY_OK && i < names.count; i++) {
        const char *location = bg_location_join(&names.arena, folder, names.items[i]);
        struct stat found;
        status = location ? bg_cancel_check(error) : BG_FAIL_MEMORY(error);
        if (status != BERGY_OK || names.items[i][0] == '.') {
            continue;
        }
        if (stat(bg_location_key(location), &found) != 0) {
            status = BG_FAIL(error, BERGY_IO_FAILED, "cannot open %s: %s", location, strerror(errno));
        } else if (S_ISDIR(found.st_mode)) {
            const bool is_too_deep =
                self->pattern && !strchr(self->pattern, '/') && !strstr(self->pattern, "**");
            status = is_too_deep ? BERGY_OK : walk_local(self, location, error);
        } else {
            status = visit(self, &(bg_listed_file){location, found.st_size}, error);
        }
    }
    bg_arena_release(&names.arena);
    return status;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(((const bg_found_file *)a)->name, ((const bg_found_file *)b)->name);
}

/* Where some files are named as data, the others are taken to be something else. */
static bergy_status leave_out_others(bg_found_files *list, size_t first, bergy_error *error) {
    bool has_data = false;
    for (size_t i = first; i < list->count; i++) {
        has_data |= is_named_as_data(list->files[i].name);
    }
    size_t kept = first;
    const char *example = NULL;
    for (size_t i = first; i < list->count; i++) {
        if (!has_data || is_named_as_data(list->files[i].name)) {
            list->files[kept++] = list->files[i];
        } else if (!example) {
            example = list->files[i].name;
        }
    }

    const size_t more = list->count - kept - 1;
    list->count = kept;
    if (example && list->options->on_note) {
        const char *files = more ? bg_arena_format(list->arena, "%s and %zu more", example, more) : example;
        const char *note =
            files
                ? bg_arena_format(list->arena, "%s: left out, as not named like CSV, JSON or Parquet", files)
                : NULL;
        BG_TRY_ALLOC(note, error);
        list->options->on_note(list->options->note_context, note);
    }
    return BERGY_OK;
}

static bergy_status add_listed(bg_found_files *list, const char *folder, const char *pattern,
                               bergy_error *error) {
    const size_t first = list->count;
    listing self = {list, bg_location_without_trailing_slash(list->arena, folder), pattern};
    BG_TRY_ALLOC(self.folder, error);
    BG_TRY(bg_location_local_path(folder)
               ? walk_local(&self, self.folder, error)
               : list->storage->walk(list->storage, self.folder, &(bg_listing_visitor){visit, &self}, error));
    if (list->count == first) {
        return BERGY_OK;
    }
    qsort(list->files + first, list->count - first, sizeof *list->files, compare_names);
    return pattern ? BERGY_OK : leave_out_others(list, first, error);
}

static bergy_status add_pattern(bg_found_files *list, const char *location, bergy_error *error) {
    const char *slash = memrchr(location, '/', strcspn(location, "*"));
    const char *folder = slash ? bg_arena_copy(list->arena, location, (size_t)(slash - location) + 1) : ".";
    BG_TRY_ALLOC(folder, error);
    return add_listed(list, folder, slash ? slash + 1 : location, error);
}

static bergy_status add_pipe(bg_found_files *list, const char *path, const char *name, bergy_error *error) {
    int descriptor = -1;
    bg_found_file file = {name};
    BG_TRY_ALLOC(bg_buffer_reserve(&list->descriptors, sizeof descriptor), error);
    BG_TRY_IN(bg_spool(path, &descriptor, &file.size, error), error, "%s", name);
    bg_buffer_append(&list->descriptors, &descriptor, sizeof descriptor);
    file.location = bg_arena_format(list->arena, "/dev/fd/%d", descriptor);
    BG_TRY_ALLOC(file.location, error);
    return add_file(list, file, error);
}

/* A store has no folders, or else empty objects that stand for them. */
static bergy_status add_named(bg_found_files *list, const char *location, bool is_folder,
                              bergy_error *error) {
    const size_t first = list->count;
    const bool is_remote = !bg_location_local_path(location);
    int64_t size = 0;
    const bergy_status status =
        is_folder ? BERGY_NO_SUCH_FILE : bg_storage_size(list->storage, location, &size, error);
    if (status != BERGY_OK && status != BERGY_NO_SUCH_FILE) {
        return status;
    }

    const bool is_pattern = status != BERGY_OK && !is_folder && strchr(location, '*');
    if (is_pattern || is_folder || (is_remote && size == 0)) {
        BG_TRY(is_pattern ? add_pattern(list, location, error) : add_listed(list, location, NULL, error));
    }
    if (list->count > first) {
        return BERGY_OK;
    }
    if (is_pattern || is_folder) {
        return BG_FAIL(error, BERGY_NO_SUCH_FILE, "%s %s", location,
                       is_pattern ? "matches no file" : "holds no file to read");
    }
    BG_TRY(status);
    return add_file(list, (bg_found_file){NULL, location, size, strlen(location)}, error);
}

bergy_status bg_found_files_add(bg_found_files *list, const char *location, bergy_error *error) {
    BG_TRY(bg_cancel_check(error));
    if (strcmp(location, "-") == 0) {
        return add_pipe(list, NULL, "standard input", error);
    }
    const char *path = bg_location_local_path(location);
    if (!path) {
        const bool is_folder = bg_text_ends_with(location, "/") || !*bg_location_path(location);
        return add_named(list, location, is_folder, error);
    }
    struct stat found;
    const bool exists = stat(path, &found) == 0;
    return exists && S_ISFIFO(found.st_mode)
               ? add_pipe(list, path, location, error)
               : add_named(list, location, exists && S_ISDIR(found.st_mode), error);
}

void bg_found_files_release(bg_found_files *list) {
    for (size_t i = 0; i < list->descriptors.size / sizeof(int); i++) {
        close(((const int *)list->descriptors.data)[i]);
    }
    bg_buffer_release(&list->descriptors);
}
