/* Borrowed byte ranges, unaligned loads and stores, and checked arithmetic. */
#ifndef BG_BASE_BYTES_H
#define BG_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Bergy needs a little-endian machine");
_Static_assert(sizeof(size_t) == 8, "Bergy needs a 64-bit machine");

/* Arrow promises only 8-byte alignment for decimals. */
__extension__ typedef __int128 bg_int128 __attribute__((aligned(8)));
__extension__ typedef unsigned __int128 bg_uint128 __attribute__((aligned(8)));

#define BG_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define BG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BG_MAX(a, b) ((a) > (b) ? (a) : (b))
#define BG_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define BG_KIB ((size_t)1 << 10)
#define BG_MIB ((size_t)1 << 20)

/* For one body that is compiled several times, for each CPU or width. */
#define BG_ALWAYS_INLINE static inline __attribute__((always_inline))

/* True when the result fits. */
#define BG_ADD_FITS(a, b, result) (!__builtin_add_overflow((a), (b), (result)))
#define BG_MULTIPLY_FITS(a, b, result) (!__builtin_mul_overflow((a), (b), (result)))

typedef struct bg_bytes {
    const uint8_t *data;
    size_t size;
} bg_bytes;

/* The arguments of a "%.*s", cut to a length that suits a message. */
#define BG_SHOW(bytes) (int)BG_MIN((bytes).size, (size_t)200), (const char *)(bytes).data

static inline bg_bytes bg_bytes_of(const void *data, size_t size) {
    return (bg_bytes){data, size};
}

static inline bg_bytes bg_bytes_of_text(const char *text) {
    return bg_bytes_of(text, strlen(text));
}

/* Unsigned and lexicographic. */
static inline int bg_bytes_compare(bg_bytes a, bg_bytes b) {
    const size_t shared = BG_MIN(a.size, b.size);
    const int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : BG_COMPARE(a.size, b.size);
}

/* For qsort and bsearch, on an array of bg_bytes. */
static inline int bg_bytes_compare_items(const void *a, const void *b) {
    return bg_bytes_compare(*(const bg_bytes *)a, *(const bg_bytes *)b);
}

static inline bool bg_bytes_starts_with(bg_bytes bytes, bg_bytes prefix) {
    return bytes.size >= prefix.size &&
           (prefix.size == 0 || memcmp(bytes.data, prefix.data, prefix.size) == 0);
}

static inline bool bg_bytes_equal(bg_bytes a, bg_bytes b) {
    return a.size == b.size && bg_bytes_starts_with(a, b);
}

/* Moves the first `size` bytes of `rest` to `taken`. False when it has too few. */
static inline bool bg_bytes_take(bg_bytes *rest, size_t size, bg_bytes *taken) {
    if (size > rest->size) {
        return false;
    }
    *taken = bg_bytes_of(rest->data, size);
    *rest = bg_bytes_of(rest->data + size, rest->size - size);
    return true;
}

static inline uint32_t bg_load_u32(const void *from) {
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint64_t bg_load_u64(const void *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint32_t bg_load_u32_big_endian(const void *from) {
    return __builtin_bswap32(bg_load_u32(from));
}

static inline void bg_store_u32(void *to, uint32_t value) {
    memcpy(to, &value, sizeof value);
}

static inline void bg_store_u64(void *to, uint64_t value) {
    memcpy(to, &value, sizeof value);
}

/* The bits that the numbers up to `largest` need. */
static inline unsigned bg_bits_for(uint64_t largest) {
    return largest ? 64 - (unsigned)__builtin_clzll(largest) : 0;
}

/* For a positive divisor. */
static inline int64_t bg_floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

static inline int64_t bg_floor_modulo(int64_t value, int64_t divisor) {
    const int64_t remainder = value % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

#endif
