#include "format/codec/records/huffman.h"

#include "base/resources.h"
#include "format/codec/records/fse.h"

#define SYMBOLS 256
#define MAX_BITS 11
#define STREAMS 4
#define CODES_PER_FLUSH 5
#define MAX_PLAIN_WEIGHTS 128
#define WEIGHTS_LOG 6

#define MIN_SIZE 64
/* Coding must save one part in this many. */
#define SAVING_DIVISOR 50
#define SAMPLE_PIECES 16
#define SAMPLE_PIECE_SIZE ((size_t)64)
/* In noise, one pair of bytes in 256 is equal. */
#define NOISY_PAIRS_PER_EQUAL 224

typedef struct code_book {
    uint16_t codes[SYMBOLS];
    uint8_t lengths[SYMBOLS];
    unsigned longest;
    unsigned last_symbol;
} code_book;

/* Judges by a sample, so that packed codes and random numbers cost next to nothing. */
static bool is_noise(bg_bytes literals) {
    const size_t step = literals.size / SAMPLE_PIECES;
    if (step < SAMPLE_PIECE_SIZE) {
        return false;
    }
    uint16_t counts[SYMBOLS] = {0};
    size_t equal_pairs = 0;
    for (size_t piece = 0; piece < SAMPLE_PIECES; piece++) {
        for (size_t i = 0; i < SAMPLE_PIECE_SIZE; i++) {
            equal_pairs += counts[literals.data[piece * step + i]]++;
        }
    }
    const size_t count = SAMPLE_PIECES * SAMPLE_PIECE_SIZE;
    return equal_pairs * NOISY_PAIRS_PER_EQUAL < count * (count - 1) / 2;
}

/* Neighbours go to different tables, so that equal ones do not wait for each other. */
static void count_symbols(bg_bytes literals, uint32_t counts[SYMBOLS]) {
    uint32_t tables[4][SYMBOLS] = {{0}};
    size_t at = 0;
    for (; at + 4 <= literals.size; at += 4) {
        tables[0][literals.data[at]]++;
        tables[1][literals.data[at + 1]]++;
        tables[2][literals.data[at + 2]]++;
        tables[3][literals.data[at + 3]]++;
    }
    for (; at < literals.size; at++) {
        tables[0][literals.data[at]]++;
    }
    for (size_t i = 0; i < SYMBOLS; i++) {
        counts[i] = tables[0][i] + tables[1][i] + tables[2][i] + tables[3][i];
    }
}

/* The symbols that occur, each below its count, from the rarest up. Returns how many they are. */
static size_t rank_symbols(const uint32_t counts[SYMBOLS], uint32_t ranked[SYMBOLS]) {
    size_t count = 0;
    for (uint32_t symbol = 0; symbol < SYMBOLS; symbol++) {
        ranked[count] = counts[symbol] * SYMBOLS + symbol;
        count += counts[symbol] > 0;
    }

    static const size_t GAPS[] = {57, 10, 1};
    for (const size_t *gap = GAPS; gap < GAPS + BG_COUNT_OF(GAPS); gap++) {
        for (size_t i = *gap; i < count; i++) {
            const uint32_t moved = ranked[i];
            size_t at = i;
            for (; at >= *gap && ranked[at - *gap] > moved; at -= *gap) {
                ranked[at] = ranked[at - *gap];
            }
            ranked[at] = moved;
        }
    }
    return count;
}

/* How many leaves of Huffman's tree lie at each depth. Deeper ones count as the deepest allowed. */
static void count_depths(const uint32_t *ranked, size_t count, uint32_t at_depth[MAX_BITS + 1]) {
    uint32_t weights[2 * SYMBOLS] = {0};
    uint16_t parents[2 * SYMBOLS] = {0};
    for (size_t i = 0; i < count; i++) {
        weights[i] = ranked[i] / SYMBOLS;
    }

    const size_t root = 2 * count - 2;
    for (size_t made = count, leaf = 0, inner = count; made <= root; made++) {
        for (size_t child = 0; child < 2; child++) {
            const bool takes_leaf = leaf < count && (inner == made || weights[leaf] <= weights[inner]);
            const size_t lightest = takes_leaf ? leaf++ : inner++;
            weights[made] += weights[lightest];
            parents[lightest] = (uint16_t)made;
        }
    }

    uint8_t depths[2 * SYMBOLS] = {0};
    for (size_t node = root; node-- > 0;) {
        depths[node] = (uint8_t)BG_MIN(depths[parents[node]] + 1, MAX_BITS);
        at_depth[depths[node]] += node < count;
    }
}

/* Leaves that were lifted overfill the tree. Each step moves one of them beside a leaf that it pushes down.
 */
static void make_room(uint32_t at_depth[MAX_BITS + 1]) {
    uint32_t filled = 0;
    for (unsigned depth = 1; depth <= MAX_BITS; depth++) {
        filled += at_depth[depth] << (MAX_BITS - depth);
    }
    for (; filled > 1U << MAX_BITS; filled--) {
        unsigned depth = MAX_BITS - 1;
        while (depth > 1 && at_depth[depth] == 0) {
            depth--;
        }
        at_depth[MAX_BITS]--;
        at_depth[depth]--;
        at_depth[depth + 1] += 2;
    }
}

static void make_codes(const uint32_t *ranked, size_t count, code_book *book) {
    uint32_t at_depth[MAX_BITS + 1] = {0};
    count_depths(ranked, count, at_depth);
    make_room(at_depth);

    uint32_t next_codes[MAX_BITS + 1] = {0};
    for (unsigned depth = MAX_BITS, rank = 0; depth > 0; depth--) {
        for (uint32_t i = 0; i < at_depth[depth]; i++) {
            book->lengths[ranked[rank++] % SYMBOLS] = (uint8_t)depth;
        }
        next_codes[depth - 1] = (next_codes[depth] + at_depth[depth]) / 2;
    }
    book->longest = book->lengths[ranked[0] % SYMBOLS];
    for (unsigned symbol = 0; symbol < SYMBOLS; symbol++) {
        if (book->lengths[symbol]) {
            book->codes[symbol] = (uint16_t)next_codes[book->lengths[symbol]]++;
            book->last_symbol = symbol;
        }
    }
}

/* Two states take turns. Returns NULL where the weights cannot be written so. */
static uint8_t *put_coded_weights(const uint8_t *weights, size_t count, uint8_t *to) {
    uint32_t counts[BG_FSE_SYMBOLS] = {0};
    for (size_t i = 0; i < count; i++) {
        counts[weights[i]]++;
    }
    bg_fse_table table = {0};
    bg_fse_build(counts, WEIGHTS_LOG, &table);
    if (table.log == 0) {
        return NULL;
    }

    bg_bit_writer writer = {bg_fse_describe(&table, to + 1)};
    uint32_t states[2] = {0};
    for (size_t i = count; i-- > 0;) {
        states[i % 2] = i + 2 >= count ? bg_fse_start(&table, weights[i])
                                       : bg_fse_put(&writer, &table, states[i % 2], weights[i]);
        bg_bits_flush(&writer);
    }
    bg_fse_put_state(&writer, &table, states[1]);
    bg_fse_put_state(&writer, &table, states[0]);
    uint8_t *end = bg_bits_end_marked(&writer);
    *to = (uint8_t)(end - to - 1);
    return end - to <= MAX_PLAIN_WEIGHTS ? end : NULL;
}

/* The last symbol's weight follows from the others. Returns NULL where the tree cannot be written. */
static uint8_t *put_tree(const code_book *book, uint8_t *to) {
    const size_t count = book->last_symbol;
    uint8_t weights[SYMBOLS] = {0};
    for (size_t i = 0; i < count; i++) {
        weights[i] = (uint8_t)(book->lengths[i] ? book->longest + 1 - book->lengths[i] : 0);
    }
    if (count > MAX_PLAIN_WEIGHTS) {
        return put_coded_weights(weights, count, to);
    }

    *to++ = (uint8_t)(MAX_PLAIN_WEIGHTS - 1 + count);
    for (size_t i = 0; i < count; i += 2) {
        *to++ = (uint8_t)(weights[i] << 4 | weights[i + 1]);
    }
    return to;
}

BG_ALWAYS_INLINE uint8_t *put_stream_any(const code_book *book, bg_bytes part, uint8_t *to) {
    bg_bit_writer writer = {0};
    writer.to = to;
    const uint8_t *at = part.data + part.size;
    for (size_t i = 0; i < part.size % CODES_PER_FLUSH; i++) {
        at--;
        bg_bits_put(&writer, book->codes[*at], book->lengths[*at]);
    }
    bg_bits_flush(&writer);

    /* A group is put together apart from the writer, so that several are under way at once. */
    while (at > part.data) {
        at -= CODES_PER_FLUSH;
        uint64_t group = book->codes[at[0]];
        unsigned length = book->lengths[at[0]];
        for (size_t i = 1; i < CODES_PER_FLUSH; i++) {
            group = group << book->lengths[at[i]] | book->codes[at[i]];
            length += book->lengths[at[i]];
        }
        bg_bits_put(&writer, group, length);
        bg_bits_flush(&writer);
    }
    return bg_bits_end_marked(&writer);
}

#ifdef BG_HAS_X86_KERNELS
BG_TARGET_AVX2 static uint8_t *put_stream_avx2(const code_book *book, bg_bytes part, uint8_t *to) {
    return put_stream_any(book, part, to);
}
#endif

static uint8_t *put_stream(const code_book *book, bg_bytes part, uint8_t *to) {
#ifdef BG_HAS_X86_KERNELS
    if (bg_simd_level() >= BG_SIMD_AVX2) {
        return put_stream_avx2(book, part, to);
    }
#endif
    return put_stream_any(book, part, to);
}

/* The sizes of all streams but the last come first. */
static uint8_t *put_streams(const code_book *book, bg_bytes literals, uint8_t *sizes) {
    const size_t quarter = (literals.size + STREAMS - 1) / STREAMS;
    uint8_t *end = sizes + (STREAMS - 1) * sizeof(uint16_t);
    for (size_t i = 0; i < STREAMS; i++) {
        uint8_t *start = end;
        const size_t done = i * quarter;
        end =
            put_stream(book, bg_bytes_of(literals.data + done, BG_MIN(quarter, literals.size - done)), start);
        if (i + 1 < STREAMS) {
            const uint16_t size = (uint16_t)(end - start);
            memcpy(sizes + i * sizeof size, &size, sizeof size);
        }
    }
    return end;
}

uint8_t *bg_huffman_encode(bg_bytes literals, uint8_t *to) {
    if (literals.size < MIN_SIZE || is_noise(literals)) {
        return NULL;
    }
    uint32_t counts[SYMBOLS];
    uint32_t ranked[SYMBOLS];
    count_symbols(literals, counts);
    /* A tree has two leaves at least. */
    counts[literals.data[0] ^ 1] |= counts[literals.data[0]] == literals.size;

    code_book book = {0};
    make_codes(ranked, rank_symbols(counts, ranked), &book);
    size_t bits = 0;
    for (size_t i = 0; i < SYMBOLS; i++) {
        bits += (size_t)counts[i] * book.lengths[i];
    }

    uint8_t *end = put_tree(&book, to);
    if (!end || (size_t)(end - to) + bits / 8 + STREAMS * sizeof(uint32_t) >
                    literals.size - literals.size / SAVING_DIVISOR) {
        return NULL;
    }
    return put_streams(&book, literals, end);
}
