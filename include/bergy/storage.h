/* Bytes at a location, local or in an object store, with the credentials that a table's own files get. */
#ifndef BERGY_STORAGE_H
#define BERGY_STORAGE_H

#include <bergy/table.h>

BERGY_BEGIN_DECLARATIONS

/* Threads may share one. */
typedef struct bergy_storage bergy_storage;

/* From properties such as `s3.endpoint`, which may be NULL. */
BERGY_API bergy_status bergy_storage_open(const bergy_properties *properties, bergy_storage **storage,
                                          bergy_error *error);
/* With whatever credentials the table's catalog vends. */
BERGY_API bergy_status bergy_table_storage(bergy_table *table, bergy_storage **storage, bergy_error *error);

BERGY_API void bergy_storage_free(bergy_storage *storage);

/* BERGY_NO_SUCH_FILE where there is none. */
BERGY_API bergy_status bergy_storage_size(bergy_storage *storage, const char *location, int64_t *size,
                                          bergy_error *error);
/* Reads exactly `size` bytes. */
BERGY_API bergy_status bergy_storage_read(bergy_storage *storage, const char *location, int64_t offset,
                                          size_t size, void *to, bergy_error *error);
/* Writes a whole file, durably. One that is there stays whole until the new one takes its place. */
BERGY_API bergy_status bergy_storage_write(bergy_storage *storage, const char *location, const void *data,
                                           size_t size, bergy_error *error);
/* A missing file is no error. */
BERGY_API bergy_status bergy_storage_delete(bergy_storage *storage, const char *location, bergy_error *error);

BERGY_END_DECLARATIONS

#endif
