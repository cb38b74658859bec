/* Remote files that never change, kept for a while by the process, so that planning the next scan of a table
 * waits for no round trip. Only names that hold a UUID are kept, since no other content ever takes those. */
#ifndef BG_STORAGE_FILE_CACHE_H
#define BG_STORAGE_FILE_CACHE_H

#include "storage/storage.h"

/* A storage that can only open files. */
typedef struct bg_cached_storage {
    bg_storage storage;
    const bg_storage *source;
    bg_uint128 settings; /* a hash: other endpoints and credentials see nothing of what these fetched */
} bg_cached_storage;

/* Sets `source->cached`, unless the properties turn the cache off. */
bergy_status bg_cached_storage_init(bg_cached_storage *cached, bg_storage *source,
                                    const bergy_properties *properties, bergy_error *error);

#endif
