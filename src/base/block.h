/* Reference-counted memory for columns and pages. Large blocks come from huge pages and are reused,
 * since page faults can cost as much as decoding. Any thread may release a block. */
#ifndef BG_BASE_BLOCK_H
#define BG_BASE_BLOCK_H

#include "base/alloc.h"

/* Bytes after `size` that may be read and overwritten, so that kernels can work in whole vectors. */
#define BG_BLOCK_PADDING ((size_t)64)

typedef struct bg_block {
    uint8_t *data;
    size_t size;
    bg_references references;
    /* Runs at the last release. Embed a bg_block with your own to keep foreign memory alive. */
    void (*destroy)(struct bg_block *block);
} bg_block;

/* Not zeroed, aligned to 64 bytes, and padded. NULL on failure. */
bg_block *bg_block_create(size_t size);

/* Changes the size of a created block that has one owner, and keeps its first `keep` bytes. `*block`
 * may be NULL, and may move only when it grows. False on failure, with the block as it was. */
bool bg_block_resize(bg_block **block, size_t size, size_t keep);

/* A fork takes locks in the reverse order of their pthread_atfork. Call this before yours, if you make or
 * release blocks under your lock. */
void bg_block_guard_against_fork(void);

static inline bg_block *bg_block_retain(bg_block *block) {
    if (block) {
        bg_references_add(&block->references);
    }
    return block;
}

static inline void bg_block_release(bg_block *block) {
    if (block && bg_references_drop(&block->references)) {
        block->destroy(block);
    }
}

#endif
