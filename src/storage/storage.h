/* Bytes at a location. All I/O on table files passes through one table of functions, which is also where
 * tests inject faults. Errors name the location. */
#ifndef BG_STORAGE_STORAGE_H
#define BG_STORAGE_STORAGE_H

#include "base/block.h"
#include "base/buffer.h"
#include "base/properties.h"

typedef struct bg_storage bg_storage;

/* A file open for reading, by any number of threads. A store's own state follows these fields. */
typedef struct bg_input {
    const bg_storage *storage;
    const char *location;
    int64_t size;
} bg_input;

/* A file being written, by one thread at a time. */
typedef struct bg_output {
    const bg_storage *storage;
    const char *location;
    int64_t size; /* written so far */
} bg_output;

typedef struct bg_file_range {
    int64_t offset;
    int64_t size;
} bg_file_range;

#define BG_SIZE_UNKNOWN INT64_C(-1)
/* In place of an expected size: the file is opened only to learn it. */
#define BG_SIZE_WANTED INT64_C(-2)

typedef enum bg_create_mode {
    BG_CREATE_NEW,     /* fails if a local file exists */
    BG_CREATE_REPLACE, /* the old file stays whole until the new one is finished */
} bg_create_mode;

typedef struct bg_listed_file {
    const char *location;
    int64_t size;
    int64_t modified_ms;
} bg_listed_file;

/* Takes a listing file by file, in any order, so that a store can fetch it a page at a time. */
typedef struct bg_listing_visitor {
    /* The file lasts only for the call. A failure ends the listing. */
    bergy_status (*visit)(void *context, const bg_listed_file *file, bergy_error *error);
    void *context;
} bg_listing_visitor;

struct bg_storage {
    /* `expected_size`, from a manifest, can save a request. Real tables have wrong ones, so it is only a
     * hint. */
    bergy_status (*open)(const bg_storage *storage, const char *location, int64_t expected_size,
                         bg_input **input, bergy_error *error);
    bergy_status (*read)(bg_input *input, int64_t offset, size_t size, void *to, bergy_error *error);
    void (*close)(bg_input *input);

    /* Makes the folders above the file too. */
    bergy_status (*create)(const bg_storage *storage, const char *location, bg_create_mode mode,
                           bg_output **output, bergy_error *error);
    bergy_status (*write)(bg_output *output, const void *data, size_t size, bergy_error *error);
    /* Makes the file and its name durable, and frees `output`. A failure leaves no file. */
    bergy_status (*finish)(bg_output *output, bergy_error *error);
    /* Removes what was written, and frees `output`. */
    void (*abandon)(bg_output *output);

    /* A missing file is no error. */
    bergy_status (*remove)(const bg_storage *storage, const char *location, bergy_error *error);
    /* Adds the names directly inside a folder. A missing folder has none. */
    bergy_status (*list)(const bg_storage *storage, const char *folder, bergy_names *names,
                         bergy_error *error);
    /* Visits the files at any depth under a folder. Symbolic links are passed over. */
    bergy_status (*walk)(const bg_storage *storage, const char *folder, const bg_listing_visitor *visitor,
                         bergy_error *error);

    /* The rest may be NULL. */

    /* Says that the ranges, in the order of the file, will soon be read side by side, each from front to
     * back. What is fetched for them is held until it is read, or their `owner` is forgotten. */
    void (*expect)(bg_input *input, const bg_file_range *ranges, size_t count, const void *owner);
    void (*forget)(bg_input *input, const void *owner);
    /* A read with no copy, where one fetched block holds the whole range: gives a reference to that, and
     * where the range starts in it. Else it leaves `*block` NULL. */
    bergy_status (*borrow)(bg_input *input, bg_file_range range, bg_block **block, const uint8_t **start,
                           bergy_error *error);
    /* As bg_storage_remove_all. */
    bergy_status (*remove_all)(const bg_storage *storage, const char *const *locations, size_t count,
                               bool *is_removed, bergy_error *error);
    /* Where the credentials for a location come from, for people. NULL where it needs none. */
    bergy_status (*name_credentials)(const bg_storage *storage, const char *location, bg_arena *arena,
                                     const char **source, bergy_error *error);

    const bg_storage *cached; /* see bg_storage_for_planning */
    bg_references *references;
    void (*destroy)(const bg_storage *storage);
};

/* Takes bare paths, file:/x and file:///x, and refuses other schemes by name. router.h has storage for all.
 */
const bg_storage *bg_storage_local(void);

const bg_storage *bg_storage_retain(const bg_storage *storage);
/* NULL is safe. */
void bg_storage_release(const bg_storage *storage);

/* For reading manifests and their lists, where it does not matter that they may just have been deleted. */
static inline const bg_storage *bg_storage_for_planning(const bg_storage *storage) {
    return storage->cached ? storage->cached : storage;
}

/* Whether a read costs a round trip. */
static inline bool bg_input_is_remote(const bg_input *input) {
    return input->storage->expect;
}

bergy_status bg_storage_size(const bg_storage *storage, const char *location, int64_t *size,
                             bergy_error *error);

/* Reads exactly `size` bytes. A range outside the file is BERGY_CORRUPT. */
bergy_status bg_input_read(bg_input *input, int64_t offset, size_t size, void *to, bergy_error *error);
/* NULL is safe. */
void bg_input_close(bg_input *input);

/* Unbuffered: write in large pieces. */
bergy_status bg_output_write(bg_output *output, const void *data, size_t size, bergy_error *error);
/* Both clear `*output`, and abandoning a cleared one does nothing. */
bergy_status bg_output_finish(bg_output **output, bergy_error *error);
void bg_output_abandon(bg_output **output);

/* Whole metadata files. Reading appends to `content`. */
bergy_status bg_storage_read_file(const bg_storage *storage, const char *location, int64_t expected_size,
                                  bg_buffer *content, bergy_error *error);
bergy_status bg_storage_write_file(const bg_storage *storage, const char *location, bg_bytes content,
                                   bergy_error *error);

/* Goes on after a failure, and returns one. Sets `is_removed`, which starts false, for each file that is
 * gone. */
bergy_status bg_storage_remove_all(const bg_storage *storage, const char *const *locations, size_t count,
                                   bool *is_removed, bergy_error *error);

/* Removes a file that nothing refers to. If that fails it is only an orphan, so nothing is reported. */
void bg_storage_discard(const bg_storage *storage, const char *location);
void bg_storage_discard_all(const bg_storage *storage, const char *const *locations, size_t count);

#endif
