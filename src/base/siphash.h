/* A hash for standing in for data. Unlike those of hash.h, it has no known way to make two inputs collide. */
#ifndef BG_BASE_SIPHASH_H
#define BG_BASE_SIPHASH_H

#include "base/bytes.h"

/* SipHash-1-3 with 128 bits of output, under a key of zeros. */
bg_uint128 bg_siphash128(bg_bytes bytes);

#endif
