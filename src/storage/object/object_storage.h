/* An object store behind the table of functions that all storage has. Only src/storage/ includes it. */
#ifndef BG_STORAGE_OBJECT_OBJECT_STORAGE_H
#define BG_STORAGE_OBJECT_OBJECT_STORAGE_H

#include "storage/object/store.h"

typedef struct bg_object_storage {
    bg_storage storage;
    bg_store *store;
} bg_object_storage;

void bg_object_storage_init(bg_object_storage *storage, bg_store *store);

static inline bg_store *bg_store_of(const bg_storage *storage) {
    return ((const bg_object_storage *)storage)->store;
}

/* input.c */
bergy_status bg_object_open(const bg_storage *storage, const char *location, int64_t expected_size,
                            bg_input **input, bergy_error *error);
bergy_status bg_object_read(bg_input *input, int64_t offset, size_t size, void *to, bergy_error *error);
void bg_object_expect(bg_input *input, const bg_file_range *ranges, size_t count, const void *owner);
void bg_object_forget(bg_input *input, const void *owner);
bergy_status bg_object_borrow(bg_input *input, bg_file_range range, bg_block **block, const uint8_t **start,
                              bergy_error *error);
void bg_object_close(bg_input *input);

/* output.c */
bergy_status bg_object_create(const bg_storage *storage, const char *location, bg_create_mode mode,
                              bg_output **output, bergy_error *error);
bergy_status bg_object_write(bg_output *output, const void *data, size_t size, bergy_error *error);
bergy_status bg_object_finish(bg_output *output, bergy_error *error);
void bg_object_abandon(bg_output *output);

#endif
