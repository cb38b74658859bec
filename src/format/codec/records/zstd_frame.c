/* Every match lies one record back. The first has a block to itself, where it states that offset; all others
 * name it as the last one used. So within a block, offsets have one code and take no bits. */
#include "format/codec/records/zstd_frame.h"

#include "base/resources.h"
#include "format/codec/backend.h"
#include "format/codec/records/fse.h"
#include "format/codec/records/huffman.h"
#include "format/codec/records/repeats.h"
#include "format/codec/records/zstd_format.h"

#define MOVE_SIZE 16
#define FIRST_LOOK_SIZE 512
/* Such an end stays literal, so that it keeps no frame from being even. */
#define SHORT_END_SIZE 256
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

/* NULL where coding does not pay. */
static uint8_t *put_coded_literals(bg_bytes literals, uint8_t *to) {
    uint8_t *end = bg_huffman_encode(literals, to + BG_ZSTD_CODED_LITERALS_HEADER_SIZE);
    if (end) {
        const uint64_t size = (uint64_t)(end - to) - BG_ZSTD_CODED_LITERALS_HEADER_SIZE;
        put_number(to,
                   BG_ZSTD_CODED_LITERALS | literals.size << BG_ZSTD_LITERAL_COUNT_SHIFT |
                       size << BG_ZSTD_CODED_SIZE_SHIFT,
                   BG_ZSTD_CODED_LITERALS_HEADER_SIZE);
    }
    return end;
}

static uint8_t *put_literals(bg_bytes literals, uint8_t *to) {
    uint8_t *end = put_coded_literals(literals, to);
    if (end) {
        return end;
    }
    to = put_number(to, BG_ZSTD_RAW_LITERALS | literals.size << BG_ZSTD_LITERAL_COUNT_SHIFT,
                    BG_ZSTD_RAW_LITERALS_HEADER_SIZE);
    return mempcpy(to, literals.data, literals.size);
}

static uint8_t *put_table(const bg_fse_table *table, uint8_t *to) {
    return table->log ? bg_fse_describe(table, to) : put_number(to, table->last_symbol, 1);
}

static unsigned mode_of(const bg_fse_table *table) {
    return table->log ? BG_ZSTD_TABLE_MODE : BG_ZSTD_ONE_CODE_MODE;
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

static uint8_t *put_count(size_t count, uint8_t *to) {
    if (count >= BG_ZSTD_ONE_BYTE_COUNT_END) {
        *to++ = (uint8_t)(BG_ZSTD_ONE_BYTE_COUNT_END + (count >> 8));
    }
    return put_number(to, count, 1);
}

static uint8_t *put_sequences(workspace *work, uint32_t offset, uint8_t *to) {
    bg_fse_build(work->literal_counts, BG_FSE_MAX_LOG, &work->literal_table);
    bg_fse_build(work->match_counts, BG_FSE_MAX_LOG, &work->match_table);
    to = put_count(work->repeats.count, to);
    *to++ = (uint8_t)BG_ZSTD_MODES(mode_of(&work->literal_table), BG_ZSTD_ONE_CODE_MODE,
                                   mode_of(&work->match_table));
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

typedef struct frame_writer {
    bg_codec_piece piece;
    workspace *work;
    bg_buffer *to;
    size_t done;
    bool is_offset_known;
} frame_writer;

/* Where the content of a block of `size` bytes goes, or NULL. At worst it has all those as literals, three
 * tables, and 20 bits for each four bytes. */
static uint8_t *begin_block(frame_writer *frame, size_t size) {
    uint8_t *header = bg_buffer_reserve(frame->to, 2 * size + BG_HUFFMAN_SLACK);
    return header ? header + BG_ZSTD_BLOCK_HEADER_SIZE : NULL;
}

/* The block that states the offset stays compressed, whatever that costs. */
static void end_block(frame_writer *frame, size_t size, const uint8_t *end, bool may_be_raw) {
    uint8_t *header = frame->to->data + frame->to->size;
    size_t stored_size = (size_t)(end - header) - BG_ZSTD_BLOCK_HEADER_SIZE;
    unsigned type = BG_ZSTD_COMPRESSED_BLOCK;
    if (may_be_raw && stored_size >= size) {
        memcpy(header + BG_ZSTD_BLOCK_HEADER_SIZE, frame->piece.bytes.data + frame->done, size);
        stored_size = size;
        type = BG_ZSTD_RAW_BLOCK;
    }
    frame->done += size;
    type |= frame->done == frame->piece.bytes.size ? BG_ZSTD_LAST_BLOCK : 0;
    put_number(header, type | stored_size << BG_ZSTD_BLOCK_SIZE_SHIFT, BG_ZSTD_BLOCK_HEADER_SIZE);
    frame->to->size += BG_ZSTD_BLOCK_HEADER_SIZE + stored_size;
}

static uint32_t next_offset(frame_writer *frame) {
    const bool was_known = frame->is_offset_known;
    frame->is_offset_known = true;
    return was_known ? BG_ZSTD_LAST_OFFSET : (uint32_t)frame->piece.record_size + BG_ZSTD_NEW_OFFSET_BIAS;
}

static void put_literal_block(frame_writer *frame, size_t size) {
    uint8_t *to = size ? begin_block(frame, size) : NULL;
    if (to) {
        uint8_t *end = put_coded_literals(bg_bytes_of(frame->piece.bytes.data + frame->done, size), to);
        end_block(frame, size, end ? put_count(0, end) : to + size, true);
    }
}

/* Its sequences are all the same, so only the last byte has bits: those of the offset. */
static void put_even_block(frame_writer *frame, bg_even_repeats even) {
    uint8_t *to = begin_block(frame, even.count * even.record_size);
    if (!to) {
        return;
    }
    const uint8_t *record = frame->piece.bytes.data + frame->done;
    uint8_t *literals = frame->work->literals;
    size_t left = even.count;
    for (; left > MOVE_SIZE; left--, record += even.record_size, literals += even.literal_size) {
        memcpy(literals, record, MOVE_SIZE);
    }
    for (; left > 0; left--, record += even.record_size, literals += even.literal_size) {
        memcpy(literals, record, even.literal_size);
    }

    const uint32_t offset = next_offset(frame);
    const uint8_t sequences[] = {
        BG_ZSTD_EVEN_MODES, (uint8_t)even.literal_size, (uint8_t)bg_highest_bit(offset),
        (uint8_t)(even.record_size - even.literal_size - BG_MIN_REPEAT), (uint8_t)offset};
    to = put_literals(bg_bytes_of(frame->work->literals, even.count * even.literal_size), to);
    to = mempcpy(put_count(even.count, to), sequences, sizeof sequences);
    end_block(frame, even.count * even.record_size, to, offset == BG_ZSTD_LAST_OFFSET);
}

static void put_even_blocks(frame_writer *frame, bg_even_repeats even) {
    put_literal_block(frame, even.skipped);
    if (!frame->is_offset_known) {
        bg_even_repeats first = even;
        first.count = 1;
        even.count--;
        put_even_block(frame, first);
    }
    put_even_block(frame, even);
}

/* Leaves at most one repeat, and returns the size of a block that ends with it. */
static size_t find_first_repeat(const frame_writer *frame, size_t size) {
    const size_t record_size = frame->piece.record_size;
    const size_t near_size = BG_MIN(size, FIRST_LOOK_SIZE + record_size);
    bg_repeats *repeats = &frame->work->repeats;
    bg_repeats_find(frame->piece.bytes.data, frame->done, near_size, record_size, repeats);
    if (repeats->count == 0) {
        bg_repeats_find(frame->piece.bytes.data, frame->done, size, record_size, repeats);
    }
    repeats->count = repeats->count > 0;
    return repeats->count ? repeats->edges[1] : size;
}

static void put_uneven_block(frame_writer *frame, size_t size) {
    workspace *work = frame->work;
    if (frame->is_offset_known) {
        bg_repeats_find(frame->piece.bytes.data, frame->done, size, frame->piece.record_size, &work->repeats);
    } else {
        size = find_first_repeat(frame, size);
    }
    if (work->repeats.count == 0) {
        put_literal_block(frame, size);
        return;
    }

    uint8_t *to = begin_block(frame, size);
    if (to) {
        const uint32_t offset = next_offset(frame);
        to = put_literals(split_block(work, bg_bytes_of(frame->piece.bytes.data + frame->done, size)), to);
        end_block(frame, size, put_sequences(work, offset, to), offset == BG_ZSTD_LAST_OFFSET);
    }
}

static void put_next_blocks(frame_writer *frame) {
    const bg_codec_piece *piece = &frame->piece;
    const size_t size = BG_MIN(piece->bytes.size - frame->done, BG_RECORDS_BLOCK_SIZE);
    const size_t second_record = piece->records_start + piece->record_size;
    if (piece->record_size == 0 || size <= SHORT_END_SIZE) {
        put_literal_block(frame, size);
        return;
    }
    if (frame->done < second_record) {
        put_literal_block(frame, BG_MIN(size, second_record - frame->done));
        return;
    }

    const bg_even_repeats even =
        bg_repeats_find_even(piece->bytes.data, frame->done, size, piece->record_size);
    if (even.count) {
        put_even_blocks(frame, even);
    } else {
        put_uneven_block(frame, size);
    }
}

bergy_status bg_zstd_compress_records(bg_codec_piece piece, bg_buffer *to, bergy_error *error) {
    frame_writer frame = {piece, bg_codec_scratch(BG_ZSTD_RECORDS_WORKSPACE, sizeof(workspace)), to};
    BG_TRY_ALLOC(frame.work, error);
    const uint32_t size = (uint32_t)piece.bytes.size;
    bg_buffer_append(to, BG_ZSTD_FRAME_START, BG_ZSTD_FRAME_START_SIZE);
    bg_buffer_append(to, &size, sizeof size);
    while (frame.done < size && !to->failed) {
        put_next_blocks(&frame);
    }
    return bg_buffer_check(to, error);
}
