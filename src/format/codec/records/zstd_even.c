#include "format/codec/records/zstd_even.h"

#include "format/codec/backend.h"
#include "format/codec/records/bit_writer.h"
#include "format/codec/records/repeats.h"
#include "format/codec/records/zstd_format.h"

/* The modes, three codes, and a byte of bits. */
#define EVEN_SEQUENCES_SIZE 5

typedef struct block {
    bg_bytes literals; /* if they are coded, with their header */
    size_t literal_count;
    bool is_coded;
    bg_even_repeats even; /* none for a block of only literals */
} block;

typedef struct frame_cursor {
    bg_bytes rest;
    size_t offset; /* the last one stated, or 0 */
    bool has_ended;
} frame_cursor;

typedef struct workspace {
    uint8_t frame[BG_ZSTD_FRAME_HEADER_SIZE + BG_ZSTD_BLOCK_HEADER_SIZE + BG_RECORDS_BLOCK_SIZE + 1];
    uint8_t literals[BG_RECORDS_BLOCK_SIZE];
} workspace;

static bool take_number(bg_bytes *from, size_t size, uint64_t *number) {
    bg_bytes taken;
    *number = 0;
    return bg_bytes_take(from, size, &taken) && memcpy(number, taken.data, size);
}

static bool take_literals(bg_bytes *from, block *found) {
    const unsigned form = from->size ? from->data[0] % (1U << BG_ZSTD_LITERAL_COUNT_SHIFT) : 0;
    uint64_t header = 0;
    if (form == BG_ZSTD_RAW_LITERALS && take_number(from, BG_ZSTD_RAW_LITERALS_HEADER_SIZE, &header)) {
        found->literal_count = header >> BG_ZSTD_LITERAL_COUNT_SHIFT;
        return bg_bytes_take(from, found->literal_count, &found->literals);
    }

    bg_bytes ahead = *from;
    found->is_coded = true;
    if (form == BG_ZSTD_CODED_LITERALS && take_number(&ahead, BG_ZSTD_CODED_LITERALS_HEADER_SIZE, &header)) {
        found->literal_count = header % (1U << BG_ZSTD_CODED_SIZE_SHIFT) >> BG_ZSTD_LITERAL_COUNT_SHIFT;
        return bg_bytes_take(from, BG_ZSTD_CODED_LITERALS_HEADER_SIZE + (header >> BG_ZSTD_CODED_SIZE_SHIFT),
                             &found->literals);
    }
    return false;
}

static bool read_sequences(bg_bytes from, size_t *last_offset, bg_even_repeats *even) {
    uint64_t count = 0;
    uint64_t low = 0;
    if (!take_number(&from, 1, &count) || count == UINT8_MAX) {
        return false;
    }
    if (count == 0) {
        return from.size == 0;
    }
    if (count >= BG_ZSTD_ONE_BYTE_COUNT_END && take_number(&from, 1, &low)) {
        count = (count - BG_ZSTD_ONE_BYTE_COUNT_END) << 8 | low;
    }
    if (count == 0 || from.size != EVEN_SEQUENCES_SIZE || from.data[0] != BG_ZSTD_EVEN_MODES) {
        return false;
    }

    /* With the bit that marks their end, an offset's extra bits are the offset. */
    const unsigned offset = from.data[4];
    *even = (bg_even_repeats){.count = count, .literal_size = from.data[1]};
    even->record_size = even->literal_size + from.data[3] + BG_MIN_REPEAT;
    if (count == 1 && offset > BG_ZSTD_NEW_OFFSET_BIAS) {
        *last_offset = offset - BG_ZSTD_NEW_OFFSET_BIAS;
    } else if (offset != BG_ZSTD_LAST_OFFSET) {
        return false;
    }
    return from.data[2] == bg_highest_bit(offset) && even->record_size == *last_offset &&
           even->record_size <= BG_MAX_EVEN_RECORD_SIZE && even->literal_size > 0;
}

static size_t size_of(const block *found) {
    return found->even.count ? found->even.count * found->even.record_size : found->literal_count;
}

static bool next_block(frame_cursor *cursor, block *found) {
    uint64_t header = 0;
    bg_bytes content;
    if (!take_number(&cursor->rest, BG_ZSTD_BLOCK_HEADER_SIZE, &header) ||
        !bg_bytes_take(&cursor->rest, header >> BG_ZSTD_BLOCK_SIZE_SHIFT, &content) ||
        content.size > BG_RECORDS_BLOCK_SIZE) {
        return false;
    }
    cursor->has_ended = header & BG_ZSTD_LAST_BLOCK;
    *found = (block){content, content.size};
    if ((header & BG_ZSTD_BLOCK_TYPE_MASK) == BG_ZSTD_RAW_BLOCK) {
        return true;
    }
    return (header & BG_ZSTD_BLOCK_TYPE_MASK) == BG_ZSTD_COMPRESSED_BLOCK && take_literals(&content, found) &&
           read_sequences(content, &cursor->offset, &found->even) &&
           size_of(found) <= BG_RECORDS_BLOCK_SIZE &&
           (found->even.count == 0 || found->literal_count == found->even.count * found->even.literal_size);
}

/* Whether all blocks can be read here and fill the output, and some of them are even. */
static bool is_even(frame_cursor cursor, size_t size) {
    size_t done = 0;
    for (block found; !cursor.has_ended; done += size_of(&found)) {
        if (!next_block(&cursor, &found) || done < found.even.record_size) {
            return false;
        }
    }
    return done == size && cursor.rest.size == 0 && cursor.offset > 0;
}

/* libzstd gets them as a frame of their own. NULL if it fails. */
static const uint8_t *decode_literals(const block *found) {
    workspace *work = bg_codec_scratch(BG_ZSTD_EVEN_WORKSPACE, sizeof *work);
    if (!work) {
        return NULL;
    }
    const size_t size = found->literals.size + 1;
    uint8_t *at = mempcpy(work->frame, BG_ZSTD_FRAME_START, BG_ZSTD_FRAME_START_SIZE);
    bg_store_u32(at, (uint32_t)found->literal_count);
    at += sizeof(uint32_t);
    bg_store_u32(
        at, (uint32_t)(BG_ZSTD_LAST_BLOCK | BG_ZSTD_COMPRESSED_BLOCK | size << BG_ZSTD_BLOCK_SIZE_SHIFT));
    at = mempcpy(at + BG_ZSTD_BLOCK_HEADER_SIZE, found->literals.data, found->literals.size);
    *at++ = 0;

    bergy_error ignored;
    const bg_bytes frame = bg_bytes_of(work->frame, (size_t)(at - work->frame));
    return bg_decompress(BG_CODEC_ZSTD, frame, work->literals, found->literal_count, &ignored) == BERGY_OK
               ? work->literals
               : NULL;
}

/* Each record is its literals, and then the rest of the record before the block. */
static void expand(bg_even_repeats even, const uint8_t *literals, uint8_t *to) {
    uint8_t shared[BG_MAX_EVEN_RECORD_SIZE] = {0};
    uint8_t own[BG_MAX_EVEN_RECORD_SIZE] = {0};
    memcpy(shared, to - even.record_size, even.record_size);
    memset(shared, 0, even.literal_size);
    memset(own, UINT8_MAX, even.literal_size);

    /* Whole words run over into the next records, so the last ones are left out. */
    size_t left = even.count;
    const bool has_two_words = even.record_size > sizeof(uint64_t);
    const uint64_t masks[] = {bg_load_u64(own), bg_load_u64(own + sizeof(uint64_t))};
    const uint64_t rests[] = {bg_load_u64(shared), bg_load_u64(shared + sizeof(uint64_t))};
    for (; left > BG_MAX_EVEN_RECORD_SIZE; left--, literals += even.literal_size, to += even.record_size) {
        bg_store_u64(to, (bg_load_u64(literals) & masks[0]) | rests[0]);
        if (has_two_words) {
            bg_store_u64(to + sizeof(uint64_t),
                         (bg_load_u64(literals + sizeof(uint64_t)) & masks[1]) | rests[1]);
        }
    }
    for (; left > 0; left--, literals += even.literal_size, to += even.record_size) {
        memcpy(to, shared, even.record_size);
        memcpy(to, literals, even.literal_size);
    }
}

bool bg_zstd_expand_even(bg_bytes frame, uint8_t *to, size_t size) {
    frame_cursor cursor = {frame};
    bg_bytes header;
    if (!bg_bytes_take(&cursor.rest, BG_ZSTD_FRAME_HEADER_SIZE, &header) ||
        !bg_bytes_starts_with(header, bg_bytes_of(BG_ZSTD_FRAME_START, BG_ZSTD_FRAME_START_SIZE)) ||
        bg_load_u32(header.data + BG_ZSTD_FRAME_START_SIZE) != size || !is_even(cursor, size)) {
        return false;
    }

    for (block found; !cursor.has_ended && next_block(&cursor, &found); to += size_of(&found)) {
        const uint8_t *literals = found.is_coded ? decode_literals(&found) : found.literals.data;
        if (!literals) {
            return false;
        }
        if (found.even.count) {
            expand(found.even, literals, to);
        } else {
            memcpy(to, literals, found.literal_count);
        }
    }
    return true;
}
