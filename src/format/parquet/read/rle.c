#include "format/parquet/read/rle.h"

#include "base/varint.h"
#include "column/mask.h"

#define GROUP 8
/* The bits that one unaligned 8-byte load is sure to hold. */
#define BITS_PER_LOAD ((size_t)56)
#define FILL_STEP 16

static bool start_run(bg_rle_decoder *decoder) {
    uint64_t header = 0;
    if (!bg_varint_read(&decoder->at, decoder->end, &header) || header > UINT32_MAX) {
        return false;
    }
    const size_t length = header >> 1;
    const size_t available = (size_t)(decoder->end - decoder->at);

    if (header & 1) {
        /* Some writers leave out the bytes that would only pad the last run. */
        const bool is_whole = length * decoder->width <= available;
        decoder->left = is_whole ? length * GROUP : available * 8 / decoder->width;
        decoder->packed = decoder->at;
        decoder->packed_index = 0;
        decoder->at += is_whole ? length * decoder->width : available;
        return true;
    }

    const size_t size = (decoder->width + 7) / 8;
    if (size > available) {
        return false;
    }
    decoder->left = length;
    decoder->packed = NULL;
    decoder->repeated = bg_load_u32(decoder->at) & (uint32_t)bg_low_bits(8 * size);
    decoder->at += size;
    return true;
}

bool bg_rle_fill(bg_rle_decoder *decoder) {
    while (decoder->left == 0) {
        if (!start_run(decoder)) {
            return false;
        }
    }
    return true;
}

static void advance(bg_rle_decoder *decoder, size_t count) {
    decoder->left -= count;
    decoder->packed_index += count;
}

static void read_packed(const bg_rle_decoder *decoder, size_t count, uint32_t *to) {
    size_t index = decoder->packed_index;
    for (; index % GROUP != 0 && count > 0; count--) {
        *to++ = bg_unpack_one(decoder->packed, decoder->width, index++);
    }
    bg_unpack(decoder->packed + index / GROUP * decoder->width, decoder->width, count, to);
}

static void read_repeated(uint32_t value, size_t count, uint32_t *to) {
    _Static_assert(FILL_STEP <= BG_UNPACK_SLACK, "filling runs over into the slack");
    for (size_t done = 0; done < count; done += FILL_STEP) {
        for (size_t i = 0; i < FILL_STEP; i++) {
            to[done + i] = value;
        }
    }
}

bool bg_rle_read(bg_rle_decoder *decoder, size_t count, uint32_t *to) {
    for (size_t done = 0; done < count;) {
        if (!bg_rle_fill(decoder)) {
            return false;
        }
        const size_t step = BG_MIN(count - done, decoder->left);
        if (decoder->packed) {
            read_packed(decoder, step, to + done);
        } else {
            read_repeated(decoder->repeated, step, to + done);
        }
        advance(decoder, step);
        done += step;
    }
    return true;
}

static inline bool skip(bg_rle_decoder *decoder, size_t count) {
    while (count > decoder->left) {
        count -= decoder->left;
        if (!start_run(decoder)) {
            return false;
        }
    }
    advance(decoder, count);
    return true;
}

bool bg_rle_skip(bg_rle_decoder *decoder, size_t count) {
    return skip(decoder, count);
}

bool bg_rle_pick(bg_rle_decoder *decoder, size_t count, const uint64_t *selection, uint32_t *to) {
    size_t passed = 0;
    for (size_t word = 0; word < bg_mask_words(count); word++) {
        for (uint64_t rest = selection[word]; rest; rest &= rest - 1) {
            const size_t end = word * BG_WORD_BITS + bg_lowest_bit(rest) + 1;
            if (!skip(decoder, end - passed)) {
                return false;
            }
            *to++ = decoder->packed
                        ? bg_unpack_one(decoder->packed, decoder->width, decoder->packed_index - 1)
                        : decoder->repeated;
            passed = end;
        }
    }
    return skip(decoder, count - passed);
}

bool bg_rle_read_bits(bg_rle_decoder *decoder, size_t count, uint64_t *to) {
    for (size_t done = 0; done < count;) {
        if (!bg_rle_fill(decoder)) {
            return false;
        }
        size_t step = BG_MIN(count - done, decoder->left);
        if (decoder->packed) {
            step = BG_MIN(step, BITS_PER_LOAD);
            const uint64_t bits =
                bg_load_u64(decoder->packed + decoder->packed_index / 8) >> (decoder->packed_index % 8);
            bg_mask_push_word(to, done, bits & bg_low_bits(step), step);
        } else {
            bg_mask_push_run(to, done, decoder->repeated != 0, step);
        }
        advance(decoder, step);
        done += step;
    }
    return true;
}

bool bg_rle_skip_run_of(bg_rle_decoder *decoder, size_t count, uint32_t value) {
    bg_rle_decoder ahead = *decoder;
    if (!bg_rle_fill(&ahead) || ahead.packed || ahead.repeated != value || ahead.left < count) {
        return false;
    }
    advance(&ahead, count);
    *decoder = ahead;
    return true;
}
