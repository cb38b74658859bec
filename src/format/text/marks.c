#include "format/text/marks.h"

#include "column/kernel.h"

#ifdef BG_HAS_X86_KERNELS
#include <immintrin.h>
#endif

#define WORD_BITS ((size_t)64)
/* Moves the lowest bits of eight bytes into the highest byte. */
#define GATHER_BITS UINT64_C(0x0102040810204080)
/* So that a byte can count its breaks. */
#define COUNTED_AT_ONCE ((size_t)192)

static void mark_portably(const uint8_t *text, size_t words, const uint8_t *wanted, uint64_t *marks) {
    for (size_t word = 0; word < words; word++, text += WORD_BITS) {
        uint8_t matches[WORD_BITS] = {0};
        for (size_t kind = 0; kind < BG_MARKED_BYTE_COUNT; kind++) {
            for (size_t i = 0; i < WORD_BITS; i++) {
                matches[i] |= text[i] == wanted[kind];
            }
        }
        uint64_t bits = 0;
        for (size_t i = 0; i < WORD_BITS; i += 8) {
            bits |= (bg_load_u64(matches + i) * GATHER_BITS) >> 56 << i;
        }
        marks[word] = bits;
    }
}

#ifdef BG_HAS_X86_KERNELS
BG_TARGET_AVX2 static void mark_with_avx2(const uint8_t *text, size_t words, const uint8_t *wanted,
                                          uint64_t *marks) {
    __m256i patterns[BG_MARKED_BYTE_COUNT];
    for (size_t kind = 0; kind < BG_MARKED_BYTE_COUNT; kind++) {
        patterns[kind] = _mm256_set1_epi8((char)wanted[kind]);
    }
    for (size_t half = 0; half < 2 * words; half++) {
        const __m256i bytes = _mm256_loadu_si256((const __m256i *)text + half);
        __m256i matches = _mm256_setzero_si256();
        for (size_t kind = 0; kind < BG_MARKED_BYTE_COUNT; kind++) {
            matches = _mm256_or_si256(matches, _mm256_cmpeq_epi8(bytes, patterns[kind]));
        }
        bg_store_u32((uint8_t *)marks + half * sizeof(uint32_t), (uint32_t)_mm256_movemask_epi8(matches));
    }
}
#endif

static void mark(const uint8_t *text, size_t words, const uint8_t *wanted, uint64_t *marks) {
#ifdef BG_HAS_X86_KERNELS
    if (bg_simd_level() != BG_SIMD_NONE) {
        mark_with_avx2(text, words, wanted, marks);
        return;
    }
#endif
    mark_portably(text, words, wanted, marks);
}

const uint64_t *bg_mark_bytes(bg_bytes text, const uint8_t wanted[BG_MARKED_BYTE_COUNT], bg_pile *memory) {
    const size_t last = text.size / WORD_BITS;
    uint64_t *marks = bg_pile_reserve(memory, (last + 1) * sizeof *marks);
    if (marks) {
        const uint64_t end = UINT64_C(1) << text.size % WORD_BITS;
        mark(text.data, last + 1, wanted, marks);
        marks[last] = (marks[last] & (end - 1)) | end;
    }
    return marks;
}

static inline bool is_break(uint8_t byte, uint8_t next) {
    return (byte == '\n') | ((byte == '\r') & (next != '\n'));
}

BG_ALWAYS_INLINE void count_body(bg_bytes text, int64_t *count) {
    int64_t total = 0;
    size_t at = 0;
    for (; at + COUNTED_AT_ONCE < text.size; at += COUNTED_AT_ONCE) {
        uint8_t some = 0;
        for (size_t i = 0; i < COUNTED_AT_ONCE; i++) {
            some = (uint8_t)(some + is_break(text.data[at + i], text.data[at + i + 1]));
        }
        total += some;
    }
    for (; at < text.size; at++) {
        total += is_break(text.data[at], at + 1 < text.size ? text.data[at + 1] : 0);
    }
    *count = total;
}
BG_KERNEL(count_breaks, count_body, (bg_bytes text, int64_t *count), (text, count))

int64_t bg_count_line_breaks(bg_bytes text) {
    int64_t count;
    count_breaks(text, &count);
    return count;
}

bool bg_is_ascii(bg_bytes text) {
    uint8_t all = 0;
    for (size_t i = 0; i < text.size; i++) {
        all |= text.data[i];
    }
    return all <= INT8_MAX;
}
