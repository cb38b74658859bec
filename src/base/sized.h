/* Public structs that start with their size, so that programs built against an older header still work. */
#ifndef BG_BASE_SIZED_H
#define BG_BASE_SIZED_H

#include "base/bytes.h"
#include "base/error.h"

/* Fills our `full` struct from the caller's, which may be NULL or shorter. The rest is zero. */
static inline void bg_sized_read(void *full, size_t full_size, const void *given) {
    memset(full, 0, full_size);
    if (given) {
        memcpy(full, given, BG_MIN(full_size, *(const size_t *)given));
    }
}

/* The same from an array, whose elements are as long as its first one says. */
static inline void bg_sized_read_at(void *full, size_t full_size, const void *array, size_t index) {
    const size_t stride = *(const size_t *)array;
    memset(full, 0, full_size);
    memcpy(full, (const uint8_t *)array + index * stride, BG_MIN(full_size, stride));
}

static inline bergy_status bg_sized_check_array(const void *array, size_t count, const char *type,
                                                bergy_error *error) {
    for (size_t i = 0; i < count; i++) {
        size_t size;
        bg_sized_read_at(&size, sizeof size, array, i);
        if (size < sizeof size || size != *(const size_t *)array) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "each %s needs a size, the same in all", type);
        }
    }
    return BERGY_OK;
}

/* Fills as much as the caller's struct, which may be NULL, has room for. */
static inline void bg_sized_write(void *given, const void *full, size_t full_size) {
    const size_t size = given ? BG_MIN(full_size, *(const size_t *)given) : 0;
    if (size > sizeof(size_t)) {
        memcpy((size_t *)given + 1, (const size_t *)full + 1, size - sizeof(size_t));
    }
}

#endif
