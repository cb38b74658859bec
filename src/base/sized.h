/* Public structs that start with their size, so that programs built against an older header still work. */
#ifndef BG_BASE_SIZED_H
#define BG_BASE_SIZED_H

#include "base/bytes.h"

/* Fills our `full` struct from the caller's, which may be NULL or shorter. The rest is zero. */
static inline void bg_sized_read(void *full, size_t full_size, const void *given) {
    memset(full, 0, full_size);
    if (given) {
        memcpy(full, given, BG_MIN(full_size, *(const size_t *)given));
    }
}

/* Fills as much as the caller's struct, which may be NULL, has room for. */
static inline void bg_sized_write(void *given, const void *full, size_t full_size) {
    const size_t size = given ? BG_MIN(full_size, *(const size_t *)given) : 0;
    if (size > sizeof(size_t)) {
        memcpy((size_t *)given + 1, (const size_t *)full + 1, size - sizeof(size_t));
    }
}

#endif
