#include "fuzz/harness/files.h"

#include "base/text.h"
#include "catalog/sqlite.h"
#include "fuzz/harness/fuzz.h"
#include "storage/read_hint.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct memory_file {
    const char *words;
    bg_bytes content;
    struct memory_file *older;
} memory_file;

typedef struct memory_input {
    bg_input input;
    bg_bytes content;
} memory_input;

typedef struct memory_output {
    bg_output output;
    bg_buffer content;
} memory_output;

/* A writer finishes its files on other threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bg_arena arena;
static _Atomic(memory_file *) newest;

static void *keep(const void *data, size_t size) {
    pthread_mutex_lock(&lock);
    void *copy = bg_arena_copy(&arena, data, size);
    pthread_mutex_unlock(&lock);
    FUZZ_REQUIRE(copy);
    return copy;
}

void fuzz_put_file(const char *words, bg_bytes content) {
    memory_file *file = keep(&(memory_file){words, content, newest}, sizeof *file);
    while (!atomic_compare_exchange_weak(&newest, &file->older, file)) {
    }
}

void fuzz_forget_files(void) {
    newest = NULL;
    bg_arena_release(&arena);
}

static const memory_file *find_file(const char *location) {
    const memory_file *file = newest;
    while (file && !strstr(location, file->words)) {
        file = file->older;
    }
    return file;
}

static bergy_status open_input(const bg_storage *storage, const char *location, int64_t expected_size,
                               bg_input **input, bergy_error *error) {
    (void)expected_size;
    const memory_file *file = find_file(location);
    if (!file) {
        return BG_FAIL(error, BERGY_NO_SUCH_FILE, "%s does not exist", location);
    }
    memory_input *opened = bg_malloc(sizeof *opened);
    FUZZ_REQUIRE(opened);
    *opened = (memory_input){{storage, keep(location, strlen(location)), (int64_t)file->content.size},
                             file->content};
    *input = &opened->input;
    return BERGY_OK;
}

static bergy_status read_input(bg_input *input, int64_t offset, size_t size, void *to, bergy_error *error) {
    (void)error;
    FUZZ_REQUIRE(offset >= 0 && offset <= input->size && size <= (size_t)(input->size - offset));
    if (size > 0) {
        memcpy(to, ((memory_input *)input)->content.data + offset, size);
    }
    return BERGY_OK;
}

static void close_input(bg_input *input) {
    bg_free(input);
}

static bergy_status create_output(const bg_storage *storage, const char *location, bg_create_mode mode,
                                  bg_output **output, bergy_error *error) {
    (void)mode;
    (void)error;
    memory_output *created = bg_calloc(1, sizeof *created);
    FUZZ_REQUIRE(created);
    created->output = (bg_output){storage, keep(location, strlen(location))};
    *output = &created->output;
    return BERGY_OK;
}

static bergy_status write_output(bg_output *output, const void *data, size_t size, bergy_error *error) {
    bg_buffer *content = &((memory_output *)output)->content;
    bg_buffer_append(content, data, size);
    return bg_buffer_check(content, error);
}

static void abandon_output(bg_output *output) {
    bg_buffer_release(&((memory_output *)output)->content);
    bg_free(output);
}

static bergy_status finish_output(bg_output *output, bergy_error *error) {
    (void)error;
    const bg_buffer *content = &((memory_output *)output)->content;
    fuzz_put_file(output->location, bg_bytes_of(keep(content->data, content->size), content->size));
    abandon_output(output);
    return BERGY_OK;
}

static bergy_status remove_nothing(const bg_storage *storage, const char *location, bergy_error *error) {
    (void)storage;
    (void)error;
    fuzz_touch_text(location);
    return BERGY_OK;
}

static bergy_status list_nothing(const bg_storage *storage, const char *folder, bergy_names *names,
                                 bergy_error *error) {
    (void)names;
    return remove_nothing(storage, folder, error);
}

static bergy_status walk_nothing(const bg_storage *storage, const char *folder,
                                 const bg_listing_visitor *visitor, bergy_error *error) {
    (void)visitor;
    return remove_nothing(storage, folder, error);
}

/* These are all the library's ways to a path that an input could name. */
FUZZ_STAND_IN(bg_storage_local);
FUZZ_STAND_IN(bg_local_will_read);
FUZZ_STAND_IN(bg_sqlite_catalog_open);
FUZZ_STAND_IN(fopen);
FUZZ_STAND_IN(realpath);

const bg_storage *stand_in_bg_storage_local(void) {
    static const bg_storage MEMORY = {open_input,   read_input,    close_input,    create_output,
                                      write_output, finish_output, abandon_output, remove_nothing,
                                      list_nothing, walk_nothing};
    return &MEMORY;
}

void stand_in_bg_local_will_read(const char *location) {
    fuzz_touch_text(location);
}

bergy_status stand_in_bg_sqlite_catalog_open(bergy_catalog *catalog, const char *path,
                                             bg_sqlite_creation creation, bergy_error *error) {
    (void)catalog;
    (void)creation;
    return BG_FAIL(error, BERGY_IO_FAILED, "a fuzz target opens no database, such as '%s'", path);
}

/* The library only reads with it. libFuzzer also writes, to save an input that has just failed. */
FILE *stand_in_fopen(const char *path, const char *mode) {
    if (!fuzz_is_running() || mode[0] != 'r') {
        return real_fopen(path, mode);
    }
    const memory_file *file = find_file(path);
    errno = ENOENT;
    return file && file->content.size > 0 ? fmemopen((void *)file->content.data, file->content.size, "r")
                                          : NULL;
}

char *stand_in_realpath(const char *path, char *resolved) { /* NOLINT(readability-non-const-parameter) */
    (void)path;
    (void)resolved;
    errno = ENOENT;
    return NULL;
}
