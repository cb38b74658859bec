/* Every match lies one record back. The first has a block to itself, where it states that offset; all others
 * name it as the last one used. So within a block, offsets have one code and take no bits. */
#include "format/codec/records/zstd_frame.h"

#include "base/alloc.h"
#include "base/resources.h"
#include "format/codec/backend.h"
#include "format/codec/records/fse.h"
#include "format/codec/records/huffman.h"
#include "format/codec/records/repeats.h"

enum {
    HAS_FOUR_BYTE_SIZE = 0x80,
    WINDOW_OF_256_KIB = 8 << 3,
    BLOCK_HEADER_SIZE = 3,
    RAW_BLOCK = 0 << 1,
    COMPRESSED_BLOCK = 2 << 1,

    RAW_LITERALS = 0 | 3 << 2,
    RAW_LITERALS_HEADER_SIZE = 3,
    CODED_LITERALS = 2 | 3 << 2,
    CODED_LITERALS_HEADER_SIZE = 5,

    ONE_BYTE_COUNT_END = 0x80,
    ONE_CODE_MODE = 1,
    TABLE_MODE = 2,
    LAST_OFFSET = 1,
    NEW_OFFSET_BIAS = 3,

    MOVE_SIZE = 16,
    FIRST_LOOK_SIZE = 512,
};
#define MAGIC UINT32_C(0xFD2FB528)
/* At worst: the literals, two tables, and 18 bits of states and 2 more for every four bytes. */
#define BLOCK_ROOM (2 * BG_RECORDS_BLOCK_SIZE + BG_HUFFMAN_SLACK)
_Static_assert(BG_MAX_REPEAT_COUNT < 0x7F00, "a count of sequences takes two bytes at most");

/* Lengths below `plain_end` are their own codes. Each later code has a base, and adds some bits to it. */
typedef struct length_codes {
    uint32_t plain_end;
    uint8_t extra_bits[BG_FSE_SYMBOLS];
} length_codes;

static const length_codes LITERAL_LENGTHS = {
    16, {[16] = 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}};
static const length_codes MATCH_LENGTHS = {
    32, {[32] = 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}};

typedef struct sequence {
    uint8_t literal_code;
    uint8_t match_code;
    uint8_t extra_count;
    uint32_t extra;
} sequence;

typedef struct workspace {
    bg_repeats repeats;
    sequence sequences[BG_MAX_REPEAT_COUNT];
    uint8_t literals[BG_RECORDS_BLOCK_SIZE + MOVE_SIZE];
    uint32_t literal_counts[BG_FSE_SYMBOLS];
    uint32_t match_counts[BG_FSE_SYMBOLS];
    bg_fse_table literal_table;
    bg_fse_table match_table;
} workspace;

/* Adds the length's extra bits to the sequence. */
BG_ALWAYS_INLINE uint8_t code_of(const length_codes *codes, uint32_t length, sequence *coded) {
    if (length < codes->plain_end) {
        return (uint8_t)length;
    }
    uint32_t code = codes->plain_end;
    for (length -= code; length >> codes->extra_bits[code]; code++) {
        length -= 1U << codes->extra_bits[code];
    }
    coded->extra |= length << coded->extra_count;
    coded->extra_count += codes->extra_bits[code];
    return (uint8_t)code;
}

/* Fills in the sequences and their counts, and gives the literals. */
static bg_bytes split_block(workspace *work, bg_bytes block) {
    memset(work->literal_counts, 0, sizeof work->literal_counts);
    memset(work->match_counts, 0, sizeof work->match_counts);
    const uint32_t *edges = work->repeats.edges;
    const size_t count = work->repeats.count;
    uint8_t *literals = work->literals;
    uint32_t done = 0;
    for (size_t i = 0; i < count; i++, edges += 2) {
        const uint32_t length = edges[0] - done;
        if (length <= MOVE_SIZE && done + MOVE_SIZE <= block.size) {
            memcpy(literals, block.data + done, MOVE_SIZE);
        } else {
            memcpy(literals, block.data + done, length);
        }
        literals += length;
        done = edges[1];

        sequence coded = {0};
        coded.literal_code = code_of(&LITERAL_LENGTHS, length, &coded);
        coded.match_code = code_of(&MATCH_LENGTHS, done - edges[0] - BG_MIN_REPEAT, &coded);
        work->literal_counts[coded.literal_code]++;
        work->match_counts[coded.match_code]++;
        work->sequences[i] = coded;
    }
    memcpy(literals, block.data + done, block.size - done);
    return bg_bytes_of(work->literals, (size_t)(literals - work->literals) + block.size - done);
}

static uint8_t *put_number(uint8_t *to, uint64_t number, size_t size) {
    memcpy(to, &number, size);
    return to + size;
}

static uint8_t *put_literals(bg_bytes literals, uint8_t *to) {
    uint8_t *end = bg_huffman_encode(literals, to + CODED_LITERALS_HEADER_SIZE);
    if (end) {
        const uint64_t size = (uint64_t)(end - to) - CODED_LITERALS_HEADER_SIZE;
        put_number(to, CODED_LITERALS | literals.size << 4 | size << 22, CODED_LITERALS_HEADER_SIZE);
        return end;
    }
    to = put_number(to, RAW_LITERALS | literals.size << 4, RAW_LITERALS_HEADER_SIZE);
    memcpy(to, literals.data, literals.size);
    return to + literals.size;
}

static uint8_t *put_table(const bg_fse_table *table, uint8_t *to) {
    return table->log ? bg_fse_describe(table, to) : put_number(to, table->last_symbol, 1);
}

static unsigned mode_of(const bg_fse_table *table) {
    return table->log ? TABLE_MODE : ONE_CODE_MODE;
}

BG_ALWAYS_INLINE uint8_t *put_codes_any(const workspace *work, uint32_t offset, uint8_t *to) {
    const sequence *at = &work->sequences[work->repeats.count - 1];
    bg_bit_writer writer = {0};
    writer.to = to;
    uint32_t literal_state = bg_fse_start(&work->literal_table, at->literal_code);
    uint32_t match_state = bg_fse_start(&work->match_table, at->match_code);
    bg_bits_put(&writer, at->extra, at->extra_count);
    bg_bits_put(&writer, offset - (1U << bg_highest_bit(offset)), bg_highest_bit(offset));
    bg_bits_flush(&writer);

    while (at > work->sequences) {
        at--;
        match_state = bg_fse_put(&writer, &work->match_table, match_state, at->match_code);
        literal_state = bg_fse_put(&writer, &work->literal_table, literal_state, at->literal_code);
        bg_bits_put(&writer, at->extra, at->extra_count);
        bg_bits_flush(&writer);
    }
    bg_fse_put_state(&writer, &work->match_table, match_state);
    bg_fse_put_state(&writer, &work->literal_table, literal_state);
    return bg_bits_end_marked(&writer);
}

#ifdef BG_HAS_X86_KERNELS
BG_TARGET_AVX2 static uint8_t *put_codes_avx2(const workspace *work, uint32_t offset, uint8_t *to) {
    return put_codes_any(work, offset, to);
}
#endif

static uint8_t *put_sequences(workspace *work, uint32_t offset, uint8_t *to) {
    const size_t count = work->repeats.count;
    if (count >= ONE_BYTE_COUNT_END) {
        *to++ = (uint8_t)(ONE_BYTE_COUNT_END + (count >> 8));
    }
    *to++ = (uint8_t)count;
    if (count == 0) {
        return to;
    }

    bg_fse_build(work->literal_counts, BG_FSE_MAX_LOG, &work->literal_table);
    bg_fse_build(work->match_counts, BG_FSE_MAX_LOG, &work->match_table);
    *to++ =
        (uint8_t)(mode_of(&work->literal_table) << 6 | ONE_CODE_MODE << 4 | mode_of(&work->match_table) << 2);
    to = put_table(&work->literal_table, to);
    *to++ = (uint8_t)bg_highest_bit(offset);
    to = put_table(&work->match_table, to);
#ifdef BG_HAS_X86_KERNELS
    if (bg_simd_level() >= BG_SIMD_AVX2) {
        return put_codes_avx2(work, offset, to);
    }
#endif
    return put_codes_any(work, offset, to);
}

/* The workspace has the block's repeats. Returns the end. */
static uint8_t *put_block(workspace *work, bg_bytes block, uint32_t offset, bool is_last, uint8_t *header) {
    uint8_t *start = header + BLOCK_HEADER_SIZE;
    const bg_bytes literals = work->repeats.count ? split_block(work, block) : block;
    size_t size = (size_t)(put_sequences(work, offset, put_literals(literals, start)) - start);

    const bool is_raw = size >= block.size && offset == LAST_OFFSET;
    if (is_raw) {
        size = block.size;
        memcpy(start, block.data, size);
    }
    put_number(header, is_last | (is_raw ? RAW_BLOCK : COMPRESSED_BLOCK) | size << 3, BLOCK_HEADER_SIZE);
    return start + size;
}

/* Leaves at most one repeat, and returns the size of a block that ends with it. */
static size_t find_first_repeat(const uint8_t *data, size_t start, size_t size, size_t record_size,
                                bg_repeats *repeats) {
    bg_repeats_find(data, start, BG_MIN(size, FIRST_LOOK_SIZE + 2 * record_size), record_size, repeats);
    if (repeats->count == 0) {
        bg_repeats_find(data, start, size, record_size, repeats);
    }
    repeats->count = repeats->count > 0;
    return repeats->count ? repeats->edges[1] : size;
}

bergy_status bg_zstd_compress_records(bg_bytes from, size_t record_size, bg_buffer *to, bergy_error *error) {
    workspace *work = bg_codec_scratch(BG_ZSTD_RECORDS_WORKSPACE, sizeof *work);
    BG_TRY_ALLOC(work, error);
    const uint32_t magic = MAGIC;
    const uint32_t content_size = (uint32_t)from.size;
    bg_buffer_append(to, &magic, sizeof magic);
    bg_buffer_append_byte(to, HAS_FOUR_BYTE_SIZE);
    bg_buffer_append_byte(to, WINDOW_OF_256_KIB);
    bg_buffer_append(to, &content_size, sizeof content_size);

    bool is_offset_known = false;
    for (size_t start = 0, size = 0; start < from.size; start += size) {
        size = BG_MIN(from.size - start, BG_RECORDS_BLOCK_SIZE);
        uint32_t offset = LAST_OFFSET;
        if (is_offset_known) {
            bg_repeats_find(from.data, start, size, record_size, &work->repeats);
        } else {
            size = find_first_repeat(from.data, start, size, record_size, &work->repeats);
            is_offset_known = work->repeats.count > 0;
            offset = is_offset_known ? (uint32_t)record_size + NEW_OFFSET_BIAS : offset;
        }

        uint8_t *end = bg_buffer_reserve(to, BLOCK_ROOM - 2 * (BG_RECORDS_BLOCK_SIZE - size));
        BG_TRY_ALLOC(end, error);
        end = put_block(work, bg_bytes_of(from.data + start, size), offset, start + size == from.size, end);
        to->size = (size_t)(end - to->data);
    }
    return bg_buffer_check(to, error);
}
