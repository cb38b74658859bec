/* Kernels that move values of one width: by a selection, by dictionary codes, and apart around nulls. */
#ifndef BG_COLUMN_MOVE_H
#define BG_COLUMN_MOVE_H

#include "column/mask.h"

/* Copies those of `count` values that are selected. `to` may be `from`, and has a block's padding. */
void bg_compress_values(const void *from, size_t width, const uint64_t *rows, size_t count, void *to);

/* to[i] = dictionary[codes[i]], for codes that have been checked. */
void bg_gather_values(const void *dictionary, size_t width, const uint32_t *codes, size_t count, void *to);

/* 0 for no codes. */
uint32_t bg_largest_code(const uint32_t *codes, size_t count);

/* Moves values that lie together to the valid ones of `count` rows, and zeroes the others. */
void bg_spread_values(void *values, size_t width, const uint64_t *valid, size_t count);

/* The same for the offsets of strings, which makes the others empty. */
void bg_spread_offsets(int32_t *offsets, const uint64_t *valid, size_t count);

#endif
