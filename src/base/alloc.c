#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

static _Atomic int64_t allocations_before_failure = -1;

bool bg_alloc_fail_after(int64_t count) {
    return atomic_exchange(&allocations_before_failure, count) >= 0;
}

bool bg_alloc_should_fail(void) {
    return atomic_load_explicit(&allocations_before_failure, memory_order_relaxed) >= 0 &&
           atomic_fetch_sub(&allocations_before_failure, 1) == 0;
}

void *bg_malloc(size_t size) {
    return bg_alloc_should_fail() ? NULL : malloc(size ? size : 1);
}

void *bg_calloc(size_t count, size_t size) {
    return bg_alloc_should_fail() ? NULL : calloc(count ? count : 1, size ? size : 1);
}

void *bg_realloc(void *memory, size_t size) {
    return bg_alloc_should_fail() ? NULL : realloc(memory, size ? size : 1);
}

char *bg_strdup(const char *text) {
    const size_t size = strlen(text) + 1;
    char *copy = bg_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void bg_free(void *memory) {
    free(memory);
}
