/* The heap. Every allocation passes through here, which is where tests make one fail. */
#ifndef BG_BASE_ALLOC_H
#define BG_BASE_ALLOC_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each returns NULL on failure only, even for no bytes. */
void *bg_malloc(size_t size);
void *bg_calloc(size_t count, size_t size);
void *bg_realloc(void *memory, size_t size);
char *bg_strdup(const char *text);
void bg_free(void *memory);

/* For tests: lets `count` allocations succeed and fails the next. A negative count turns that off.
 * Returns true if the failure asked for before had not happened yet. */
bool bg_alloc_fail_after(int64_t count);

/* For allocators that do not use the heap: whether this allocation is the one to fail. */
bool bg_alloc_should_fail(void);

/* A count of owners, which starts at one. */
typedef atomic_size_t bg_references;

static inline void bg_references_add(bg_references *references) {
    atomic_fetch_add_explicit(references, 1, memory_order_relaxed);
}

/* True for the last owner. */
static inline bool bg_references_drop(bg_references *references) {
    return atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

#endif
