#include "format/parquet/write/encode.h"

#include "base/number.h"
#include "base/resources.h"
#include "column/narrow.h"

#ifdef BG_HAS_X86_KERNELS
#include <immintrin.h>
#endif

/* Numbers are packed in groups of this many, which fill whole bytes. */
#define GROUP ((size_t)8)
#define SAMPLE_STEP (4 * GROUP)
/* Unless runs are the rule, one that would pack into fewer bits only costs space and slows the reader. */
#define MIN_RUN_BITS ((size_t)48)
#define DELTA_BLOCK ((size_t)128)
#define DELTA_MINIBLOCK ((size_t)32)

bool bg_convert_for_storage(const bg_parquet_leaf *leaf, bg_span values, bg_column *converted) {
    const bool is_boolean = leaf->physical_type == BG_PARQUET_BOOLEAN;
    const size_t width = is_boolean ? sizeof(uint32_t) : leaf->width;
    *converted = (bg_column){BG_LAYOUT_FIXED, width, values.count};
    uint8_t *to = bg_column_new_values(converted, values.count * width);
    const uint8_t *from = values.column->values;
    if (!to) {
        return false;
    }

    if (is_boolean) {
        for (size_t i = 0; i < values.count; i++) {
            bg_store_u32(to + i * sizeof(uint32_t), bg_bit(from, values.start + i));
        }
        return true;
    }

    const bg_int128 *decimals = (const bg_int128 *)values.column->values + values.start;
    if (leaf->physical_type != BG_PARQUET_FIXED_LEN_BYTE_ARRAY) {
        bg_change_width(decimals, sizeof *decimals, values.count, to, width);
        return true;
    }

    /* Each store may run over, into the next value's place or the block's padding. */
    for (size_t i = 0; i < values.count; i++) {
        const bg_uint128 leading = (bg_uint128)decimals[i] << (8 * (BG_DECIMAL_SIZE - width));
        bg_store_u64(to + i * width, __builtin_bswap64((uint64_t)(leading >> 64)));
        bg_store_u64(to + i * width + sizeof(uint64_t), __builtin_bswap64((uint64_t)leading));
    }
    return true;
}

size_t bg_plain_size(bg_span values) {
    return values.column->layout == BG_LAYOUT_BYTES
               ? values.count * sizeof(uint32_t) + bg_span_item_count(values)
               : values.count * values.column->width;
}

bool bg_encode_plain(bg_span values, bg_pile *to) {
    const uint8_t *from = values.column->values;
    const size_t size = bg_plain_size(values);
    if (values.column->layout == BG_LAYOUT_FIXED) {
        return size == 0 || bg_pile_append(to, from + values.start * values.column->width, size);
    }

    uint8_t *end = bg_pile_reserve(to, size);
    if (!end) {
        return false;
    }
    const int32_t *offsets = values.column->offsets + values.start;
    const int32_t last = values.column->offsets[values.column->length];
    for (size_t i = 0; i < values.count; i++) {
        const int32_t start = offsets[i];
        const uint32_t length = (uint32_t)(offsets[i + 1] - start);
        bg_store_u32(end, length);
        bg_copy_value(end + sizeof length, from + start, length, (size_t)(last - start));
        end += sizeof length + length;
    }
    to->size += size;
    return true;
}

/* The packers write whole words, and so up to 16 bytes beyond their groups. */
typedef void (*packer)(const uint32_t *numbers, size_t group_count, unsigned bits, uint8_t *to);

BG_ALWAYS_INLINE void pack_any(const uint32_t *numbers, size_t group_count, unsigned bits, uint8_t *to) {
    uint64_t pending = 0;
    unsigned filled = 0;
    const size_t step = bits <= 14 ? 4 : 1 + (bits <= 28);
    for (size_t i = 0; i < group_count * GROUP; i += step) {
        uint64_t word = numbers[i];
        if (step > 1) {
            word |= (uint64_t)numbers[i + 1] << bits;
        }
        if (step > 2) {
            word |= (numbers[i + 2] | (uint64_t)numbers[i + 3] << bits) << (2 * bits);
        }

        pending |= word << filled;
        filled += (unsigned)step * bits;
        bg_store_u64(to, pending);
        to += filled / 8;
        pending >>= filled / 8 * 8;
        filled %= 8;
    }
}

static void pack_portable(const uint32_t *numbers, size_t group_count, unsigned bits, uint8_t *to) {
    pack_any(numbers, group_count, bits, to);
}

#ifdef BG_HAS_X86_KERNELS
/* Joins neighbours twice, which leaves four numbers in each half of the vector. */
BG_TARGET_AVX2 static void pack_avx2(const uint32_t *numbers, size_t group_count, unsigned bits,
                                     uint8_t *to) {
    if (bits > 15) {
        pack_any(numbers, group_count, bits, to);
        return;
    }

    const __m256i low_halves = _mm256_set1_epi64x(UINT32_MAX);
    const __m256i single = _mm256_set1_epi64x(bits);
    const __m256i pair = _mm256_set1_epi64x(2LL * bits);
    for (size_t group = 0; group < group_count; group++, to += bits) {
        const __m256i all = _mm256_loadu_si256((const __m256i *)(numbers + group * GROUP));
        const __m256i pairs = _mm256_or_si256(_mm256_and_si256(all, low_halves),
                                              _mm256_sllv_epi64(_mm256_srli_epi64(all, 32), single));
        const __m256i fours = _mm256_or_si256(pairs, _mm256_sllv_epi64(_mm256_srli_si256(pairs, 8), pair));
        const uint64_t low = (uint64_t)_mm256_extract_epi64(fours, 0);
        const uint64_t high = (uint64_t)_mm256_extract_epi64(fours, 2);
        bg_store_u64(to, low | high << (4 * bits));
        bg_store_u64(to + sizeof low, high >> (64 - 4 * bits));
    }
}
#endif

static packer choose_packer(void) {
#ifdef BG_HAS_X86_KERNELS
    if (bg_simd_level() >= BG_SIMD_AVX2) {
        return pack_avx2;
    }
#endif
    return pack_portable;
}

/* Zeros fill the last group. */
static uint8_t *pack(packer kernel, const uint32_t *numbers, size_t count, unsigned bits, uint8_t *to) {
    kernel(numbers, count / GROUP, bits, to);
    to += count / GROUP * bits;
    if (count % GROUP == 0) {
        return to;
    }

    uint32_t last[GROUP] = {0};
    memcpy(last, numbers + count / GROUP * GROUP, count % GROUP * sizeof *last);
    kernel(last, 1, bits, to);
    return to + bits;
}

bool bg_encode_packed(const uint32_t *numbers, size_t count, unsigned bits, bg_pile *to) {
    uint8_t *start = bg_pile_reserve(to, (count / GROUP + 1) * bits);
    if (start) {
        to->size += (size_t)(pack(choose_packer(), numbers, count, bits, start) - start);
    }
    return start != NULL;
}

static uint8_t *put_run(uint32_t number, size_t count, unsigned bits, uint8_t *to) {
    to += bg_varint_write(to, count << 1);
    bg_store_u32(to, number);
    return to + bg_bitmap_size(bits);
}

static uint8_t *put_packed(packer kernel, const uint32_t *numbers, size_t count, unsigned bits, uint8_t *to) {
    if (count == 0) {
        return to;
    }
    to += bg_varint_write(to, (count + GROUP - 1) / GROUP << 1 | 1);
    return pack(kernel, numbers, count, bits, to);
}

static inline bool group_is_all(const uint32_t *group, uint32_t number) {
    const uint64_t twice = (uint64_t)number << 32 | number;
    return ((bg_load_u64(group) ^ twice) | (bg_load_u64(group + 2) ^ twice) |
            (bg_load_u64(group + 4) ^ twice) | (bg_load_u64(group + 6) ^ twice)) == 0;
}

static bool is_mostly_runs(const uint32_t *numbers, size_t count) {
    size_t in_runs = 0;
    for (size_t at = 0; at + GROUP <= count; at += SAMPLE_STEP) {
        in_runs += group_is_all(numbers + at, numbers[at]) ? SAMPLE_STEP : 0;
    }
    return in_runs > count / 2;
}

bool bg_encode_hybrid(const uint32_t *numbers, size_t count, unsigned bits, bg_pile *to) {
    /* At worst, each group has a header of its own. */
    uint8_t *start = bg_pile_reserve(to, (count / GROUP + 1) * (bits + 2));
    if (!start) {
        return false;
    }

    const packer kernel = choose_packer();
    const size_t min_run_bits = is_mostly_runs(numbers, count) ? GROUP : MIN_RUN_BITS;
    uint8_t *end = start;
    size_t written = 0;
    for (size_t at = 0; at + GROUP <= count;) {
        size_t run_end = at;
        while (run_end + GROUP <= count && group_is_all(numbers + run_end, numbers[at])) {
            run_end += GROUP;
        }
        if ((run_end - at) * bits < min_run_bits) {
            at = BG_MAX(run_end, at + GROUP);
            continue;
        }

        while (run_end < count && numbers[run_end] == numbers[at]) {
            run_end++;
        }
        end = put_packed(kernel, numbers + written, at - written, bits, end);
        end = put_run(numbers[at], run_end - at, bits, end);
        at = run_end;
        written = run_end;
    }
    end = put_packed(kernel, numbers + written, count - written, bits, end);
    to->size += (size_t)(end - start);
    return true;
}

bool bg_encode_run(uint32_t number, size_t count, unsigned bits, bg_pile *to) {
    uint8_t *start = bg_pile_reserve(to, BG_VARINT_MAX_SIZE + sizeof number);
    if (start) {
        to->size += (size_t)(put_run(number, count, bits, start) - start);
    }
    return start != NULL;
}

/* Of the `count` steps that start at `numbers`. */
static uint8_t *put_delta_block(packer kernel, const int64_t *numbers, size_t count, uint8_t *to) {
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        least = BG_MIN(least, numbers[i + 1] - numbers[i]);
    }
    uint32_t excess[DELTA_BLOCK] = {0};
    for (size_t i = 0; i < count; i++) {
        excess[i] = (uint32_t)(numbers[i + 1] - numbers[i] - least);
    }

    uint8_t *widths = to + bg_varint_write(to, bg_zigzag_encode(least));
    to = widths + DELTA_BLOCK / DELTA_MINIBLOCK;
    for (const uint32_t *part = excess; part < excess + DELTA_BLOCK; part += DELTA_MINIBLOCK) {
        uint32_t all = 0;
        for (size_t i = 0; i < DELTA_MINIBLOCK; i++) {
            all |= part[i];
        }
        *widths++ = (uint8_t)bg_bits_for(all);
        to = all ? pack(kernel, part, DELTA_MINIBLOCK, bg_bits_for(all), to) : to;
    }
    return to;
}

bool bg_encode_deltas(const int64_t *numbers, size_t count, bg_pile *to) {
    const size_t block_size =
        BG_VARINT_MAX_SIZE + DELTA_BLOCK / DELTA_MINIBLOCK + DELTA_BLOCK * sizeof(uint32_t);
    uint8_t *start = bg_pile_reserve(to, (count / DELTA_BLOCK + 2) * block_size);
    if (!start) {
        return false;
    }

    uint8_t *end = start + bg_varint_write(start, DELTA_BLOCK);
    end += bg_varint_write(end, DELTA_BLOCK / DELTA_MINIBLOCK);
    end += bg_varint_write(end, count);
    end += bg_varint_write(end, bg_zigzag_encode(numbers[0]));
    const packer kernel = choose_packer();
    for (size_t done = 0; done + 1 < count; done += DELTA_BLOCK) {
        end = put_delta_block(kernel, numbers + done, BG_MIN(count - 1 - done, DELTA_BLOCK), end);
    }
    to->size += (size_t)(end - start);
    return true;
}
