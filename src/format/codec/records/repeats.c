#include "format/codec/records/repeats.h"

#include "base/resources.h"

#ifdef BG_HAS_X86_KERNELS
#include <immintrin.h>
#endif

#define WORD ((size_t)64)
#define EDGES_AT_ONCE 8
#define MIN_EVEN_COUNT 16
/* Even repeats may leave this many literals for each 100 bytes that differ. */
#define MAX_EVEN_LITERALS 115

/* A bit for each of 64 bytes that is equal in both places. */
typedef uint64_t (*comparer)(const uint8_t *at, const uint8_t *earlier);

BG_ALWAYS_INLINE uint64_t compare_portable(const uint8_t *at, const uint8_t *earlier) {
    const uint64_t low_bits = UINT64_C(0x7F7F7F7F7F7F7F7F);
    const uint64_t gatherer = UINT64_C(0x0002040810204081);
    uint64_t equal = 0;
    for (size_t i = 0; i < WORD; i += sizeof(uint64_t)) {
        const uint64_t difference = bg_load_u64(at + i) ^ bg_load_u64(earlier + i);
        const uint64_t zeros = ~(((difference & low_bits) + low_bits) | difference | low_bits);
        equal |= (zeros * gatherer) >> 56 << i;
    }
    return equal;
}

BG_ALWAYS_INLINE uint64_t equal_bytes(comparer compare, const uint8_t *data, size_t at, size_t end,
                                      size_t record_size) {
    if (at >= record_size && at + WORD <= end) {
        return compare(data + at, data + at - record_size);
    }
    uint64_t equal = 0;
    for (size_t i = BG_MAX(at, record_size); i < BG_MIN(at + WORD, end); i++) {
        equal |= (uint64_t)(data[i] == data[i - record_size]) << (i - at);
    }
    return equal;
}

/* Writes some edges too many, which saves a branch for each. */
BG_ALWAYS_INLINE uint32_t *put_edges(uint64_t edges, uint32_t base, uint32_t *to) {
    uint32_t *end = to + __builtin_popcountll(edges);
    for (; to < end; to += EDGES_AT_ONCE) {
        for (size_t i = 0; i < EDGES_AT_ONCE; i++) {
            to[i] = base + (uint32_t)__builtin_ctzll(edges | UINT64_C(1) << 63);
            edges &= edges - 1;
        }
    }
    return end;
}

BG_ALWAYS_INLINE size_t find_any(comparer compare, const uint8_t *data, size_t start, size_t size,
                                 size_t record_size, uint32_t *edges) {
    const size_t end = start + size;
    uint32_t *to = edges;
    uint64_t equal = equal_bytes(compare, data, start, end, record_size) & ~UINT64_C(1);
    uint64_t last_triples = 0;
    uint64_t last_repeated = 0;
    for (size_t done = 0; done <= size; done += WORD) {
        const uint64_t next = equal_bytes(compare, data, start + done + WORD, end, record_size);
        const uint64_t triples = equal & (equal >> 1 | next << 63) & (equal >> 2 | next << 62);
        const uint64_t repeated =
            triples | triples << 1 | triples << 2 | last_triples >> 63 | last_triples >> 62;
        to = put_edges(repeated ^ (repeated << 1 | last_repeated >> 63), (uint32_t)done, to);
        equal = next;
        last_triples = triples;
        last_repeated = repeated;
    }
    return (size_t)(to - edges) / 2;
}

#ifdef BG_HAS_X86_KERNELS
BG_TARGET_AVX2 BG_ALWAYS_INLINE uint64_t compare_avx2(const uint8_t *at, const uint8_t *earlier) {
    uint64_t equal = 0;
    for (size_t i = 0; i < WORD; i += sizeof(__m256i)) {
        const __m256i same = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)(at + i)),
                                               _mm256_loadu_si256((const __m256i *)(earlier + i)));
        equal |= (uint64_t)(uint32_t)_mm256_movemask_epi8(same) << i;
    }
    return equal;
}

BG_TARGET_AVX2 static size_t find_avx2(const uint8_t *data, size_t start, size_t size, size_t record_size,
                                       uint32_t *edges) {
    return find_any(compare_avx2, data, start, size, record_size, edges);
}
#endif

void bg_repeats_find(const uint8_t *data, size_t start, size_t size, size_t record_size,
                     bg_repeats *repeats) {
    if (record_size == 0 || record_size > BG_MAX_RECORD_SIZE) {
        repeats->count = 0;
        return;
    }
#ifdef BG_HAS_X86_KERNELS
    if (bg_simd_level() >= BG_SIMD_AVX2) {
        repeats->count = find_avx2(data, start, size, record_size, repeats->edges);
        return;
    }
#endif
    repeats->count = find_any(compare_portable, data, start, size, record_size, repeats->edges);
}

/* Flags each place in a record at which some byte differs, and counts such bytes. */
static size_t find_differences(const uint8_t *at, size_t size, size_t record_size, bool *differs) {
    enum {
        ROW_RECORDS = 32,
        MAX_ROW_COUNT = UINT8_MAX
    };
    const size_t row_size = ROW_RECORDS * record_size;
    const uint8_t *earlier = at - record_size;
    size_t total = 0;
    for (size_t done = 0; done < size;) {
        uint8_t counts[ROW_RECORDS * BG_MAX_EVEN_RECORD_SIZE] = {0};
        for (size_t row = 0; row < MAX_ROW_COUNT && done < size; row++, done += row_size) {
            for (size_t i = 0, width = BG_MIN(row_size, size - done); i < width; i++) {
                counts[i] = (uint8_t)(counts[i] + (at[done + i] != earlier[done + i]));
            }
        }
        for (size_t row_start = 0; row_start < row_size; row_start += record_size) {
            for (size_t i = 0; i < record_size; i++) {
                differs[i] |= counts[row_start + i] > 0;
                total += counts[row_start + i];
            }
        }
    }
    return total;
}

bg_even_repeats bg_repeats_find_even(const uint8_t *data, size_t start, size_t size, size_t record_size) {
    const bg_even_repeats none = {0};
    if (record_size <= BG_MIN_REPEAT || record_size > BG_MAX_EVEN_RECORD_SIZE ||
        size < MIN_EVEN_COUNT * record_size) {
        return none;
    }
    bool differs[BG_MAX_EVEN_RECORD_SIZE] = {0};
    const size_t different = find_differences(data + start, size, record_size, differs);

    /* The longest run of places that never differ may go round the record's end. */
    bg_even_repeats even = {.literal_size = record_size, .record_size = record_size};
    for (size_t end = 1, run = 0; end <= 2 * record_size; end++) {
        run = differs[(end - 1) % record_size] ? 0 : run + 1;
        if (run < record_size && record_size - run < even.literal_size) {
            even.literal_size = record_size - run;
            even.skipped = end % record_size;
        }
    }
    even.count = (size - even.skipped) / record_size;
    const bool pays = even.literal_size + BG_MIN_REPEAT <= record_size &&
                      even.count * even.literal_size * 100 <= different * MAX_EVEN_LITERALS;
    return pays ? even : none;
}
