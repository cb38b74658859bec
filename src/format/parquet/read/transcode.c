#include "format/parquet/read/transcode.h"

#include "column/kernel.h"
#include "column/mask.h"
#include "format/parquet/read/rle.h"

#define LENGTH_SIZE sizeof(uint32_t)
/* No plain page can be larger, so no other may stand for more. */
#define MAX_PAGE_SIZE ((size_t)INT32_MAX)
#define DELTA_STEP ((size_t)256)
#define MINIBLOCK_MULTIPLE 8

static bergy_status fail_damaged(const char *encoding, bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "a page's %s values are damaged", encoding);
}

bergy_status bg_held_create(bg_held_bytes *held, size_t size, bergy_error *error) {
    held->block = bg_block_create(size);
    BG_TRY_ALLOC(held->block, error);
    held->bytes = bg_bytes_of(held->block->data, size);
    return BERGY_OK;
}

static bergy_status create_page(bg_held_bytes *page, size_t size, bergy_error *error) {
    if (size > MAX_PAGE_SIZE) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "a page decodes to more than 2 GB");
    }
    return bg_held_create(page, size, error);
}

static bergy_status plain_booleans(bg_bytes from, size_t max_count, bg_held_bytes *to, bergy_error *error) {
    const size_t count = BG_MIN(max_count, from.size * 8);
    BG_TRY(create_page(to, count, error));

    /* The product copies a byte to all eight places. Each keeps its own bit, and the sum carries it up. */
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    const uint64_t own_bit = UINT64_C(0x8040201008040201);
    for (size_t i = 0; i < bg_bitmap_size(count); i++) {
        const uint64_t apart = (from.data[i] * each_byte) & own_bit;
        bg_store_u64(to->block->data + 8 * i, ((apart + INT8_MAX * each_byte) >> 7) & each_byte);
    }
    return BERGY_OK;
}

static bergy_status rle_booleans(bg_bytes from, size_t max_count, bg_held_bytes *to, bergy_error *error) {
    if (from.size < LENGTH_SIZE || bg_load_u32(from.data) > from.size - LENGTH_SIZE) {
        return fail_damaged("RLE", error);
    }
    bg_rle_decoder decoder =
        bg_rle_decoder_of(bg_bytes_of(from.data + LENGTH_SIZE, bg_load_u32(from.data)), 1);
    bg_held_bytes bits = {0};
    BG_TRY(create_page(&bits, bg_mask_size(max_count), error));

    /* How many are not null shows only in the levels, so this takes all that there are. */
    size_t count = 0;
    while (count < max_count && bg_rle_fill(&decoder)) {
        uint64_t word = 0;
        const size_t step = BG_MIN(BG_MIN(decoder.left, max_count - count), BG_WORD_BITS);
        bg_rle_read_bits(&decoder, step, &word);
        bg_mask_push_word((uint64_t *)bits.block->data, count, word, step);
        count += step;
    }

    const bergy_status status = plain_booleans(bits.bytes, count, to, error);
    bg_held_release(&bits);
    return status;
}

BG_ALWAYS_INLINE void join_body(size_t width, const uint8_t *restrict from, size_t count,
                                uint8_t *restrict to) {
    for (size_t i = 0; i < count; i++) {
        for (size_t stream = 0; stream < width; stream++) {
            to[i * width + stream] = from[stream * count + i];
        }
    }
}

static bergy_status join_streams(bg_bytes from, size_t width, bg_held_bytes *to, bergy_error *error) {
    if (from.size % width != 0) {
        return fail_damaged("BYTE_STREAM_SPLIT", error);
    }
    BG_TRY(create_page(to, from.size, error));
    BG_FOR_WIDTH(width, join_body, from.data, from.size / width, to->block->data);
    return BERGY_OK;
}

typedef struct delta_decoder {
    const uint8_t *at;
    const uint8_t *end;
    uint64_t miniblock_count;
    uint64_t miniblock_length;
    uint64_t previous;

    uint8_t *to;
    size_t width; /* of the numbers that it writes: 4 or 8 bytes */
    size_t left;
} delta_decoder;

static uint64_t unpack_wide(const uint8_t *from, unsigned bits, size_t index) {
    bg_uint128 loaded = 0;
    memcpy(&loaded, from + index * bits / 8, sizeof loaded);
    return (uint64_t)(loaded >> (index * bits % 8)) & bg_low_bits(bits);
}

/* Sums wrap around, as they did in the writer. Storing eight bytes suits both widths: the rest is
 * overwritten by the next number, or falls in the padding. */
static void decode_miniblock(delta_decoder *decoder, unsigned bits, uint64_t smallest, size_t count) {
    uint32_t narrow[DELTA_STEP + BG_UNPACK_SLACK];
    const size_t width = decoder->width;
    uint64_t value = decoder->previous;
    uint8_t *to = decoder->to;

    for (size_t done = 0; done < count; done += DELTA_STEP) {
        const size_t step = BG_MIN(count - done, DELTA_STEP);
        const uint8_t *from = decoder->at + done * bits / 8;
        if (bits <= BG_MAX_PACKED_WIDTH) {
            bg_unpack(from, bits, step, narrow);
        }
        for (size_t i = 0; i < step; i++, to += width) {
            value += smallest + (bits <= BG_MAX_PACKED_WIDTH ? narrow[i] : unpack_wide(from, bits, i));
            bg_store_u64(to, value);
        }
    }

    decoder->previous = value;
    decoder->to = to;
    decoder->left -= count;
}

static bool decode_delta_block(delta_decoder *decoder) {
    uint64_t smallest = 0;
    if (!bg_varint_read(&decoder->at, decoder->end, &smallest) ||
        decoder->miniblock_count > (uint64_t)(decoder->end - decoder->at)) {
        return false;
    }
    const uint8_t *widths = decoder->at;
    decoder->at += decoder->miniblock_count;

    for (size_t i = 0; i < decoder->miniblock_count && decoder->left > 0; i++) {
        const size_t count = BG_MIN(decoder->left, decoder->miniblock_length);
        const size_t available = (size_t)(decoder->end - decoder->at);
        if (widths[i] > BG_WORD_BITS || bg_bitmap_size(count * widths[i]) > available) {
            return false;
        }
        decode_miniblock(decoder, widths[i], (uint64_t)bg_zigzag_decode(smallest), count);
        decoder->at += BG_MIN(decoder->miniblock_length * widths[i] / 8, available);
    }
    return true;
}

/* Takes one DELTA_BINARY_PACKED sequence off the front of `from`. */
static bergy_status decode_deltas(bg_bytes *from, size_t width, size_t max_count, bg_held_bytes *to,
                                  bergy_error *error) {
    delta_decoder decoder = {.at = from->data, .end = from->data + from->size, .width = width};
    uint64_t block_length = 0;
    uint64_t count = 0;
    uint64_t first = 0;
    bool is_sound = bg_varint_read(&decoder.at, decoder.end, &block_length) &&
                    bg_varint_read(&decoder.at, decoder.end, &decoder.miniblock_count) &&
                    bg_varint_read(&decoder.at, decoder.end, &count) &&
                    bg_varint_read(&decoder.at, decoder.end, &first);
    if (!is_sound || count > max_count || block_length > UINT32_MAX || decoder.miniblock_count == 0) {
        return fail_damaged("DELTA", error);
    }
    /* Each block takes some bytes. */
    if (count > 1 + block_length * (uint64_t)(decoder.end - decoder.at)) {
        return fail_damaged("DELTA", error);
    }
    BG_TRY(create_page(to, count * width, error));

    if (count > 0) {
        decoder.previous = (uint64_t)bg_zigzag_decode(first);
        bg_store_u64(to->block->data, decoder.previous);
        decoder.to = to->block->data + width;
        decoder.left = count - 1;
    }
    decoder.miniblock_length = block_length / decoder.miniblock_count;
    while (is_sound && decoder.left > 0) {
        is_sound = decoder.miniblock_length > 0 && decoder.miniblock_length % MINIBLOCK_MULTIPLE == 0 &&
                   decode_delta_block(&decoder);
    }

    *from = bg_bytes_of(decoder.at, (size_t)(decoder.end - decoder.at));
    return is_sound ? BERGY_OK : fail_damaged("DELTA", error);
}

/* Strings as 4-byte lengths of what each shares with the one before, if any do, and of the rest. */
typedef struct delta_strings {
    bg_held_bytes shared;
    bg_held_bytes own;
    bg_bytes text;
    size_t width; /* that they all must have; or 0, for which each gets its length before it */
} delta_strings;

static size_t length_at(const bg_held_bytes *lengths, size_t index) {
    return lengths->block ? bg_load_u32(lengths->bytes.data + index * LENGTH_SIZE) : 0;
}

static bool measure_strings(const delta_strings *strings, size_t count, size_t *size) {
    size_t previous = 0;
    size_t text_left = strings->text.size;
    for (size_t i = 0; i < count; i++) {
        const size_t shared = length_at(&strings->shared, i);
        const size_t own = length_at(&strings->own, i);
        if (shared > previous || own > text_left || (strings->width && shared + own != strings->width)) {
            return false;
        }
        text_left -= own;
        previous = shared + own;
        *size += previous + (strings->width ? 0 : LENGTH_SIZE);
    }
    return true;
}

static bergy_status join_strings(const delta_strings *strings, bg_held_bytes *page, bergy_error *error) {
    const size_t count = strings->own.bytes.size / LENGTH_SIZE;
    size_t size = 0;
    if ((strings->shared.block && strings->shared.bytes.size != strings->own.bytes.size) ||
        !measure_strings(strings, count, &size)) {
        return fail_damaged("DELTA", error);
    }
    BG_TRY(create_page(page, size, error));

    const uint8_t *text = strings->text.data;
    uint8_t *to = page->block->data;
    const uint8_t *previous = to;
    for (size_t i = 0; i < count; i++) {
        const size_t shared = length_at(&strings->shared, i);
        const size_t own = length_at(&strings->own, i);
        if (!strings->width) {
            bg_store_u32(to, (uint32_t)(shared + own));
            to += LENGTH_SIZE;
        }
        memcpy(to, previous, shared);
        memcpy(to + shared, text, own);
        previous = to;
        to += shared + own;
        text += own;
    }
    return BERGY_OK;
}

static bergy_status decode_strings(bg_bytes from, bool shares, size_t width, size_t max_count,
                                   bg_held_bytes *to, bergy_error *error) {
    delta_strings strings = {.text = from, .width = width};
    bergy_status status = BERGY_OK;

    if (shares) {
        BG_TRY_OR_DONE(decode_deltas(&strings.text, LENGTH_SIZE, max_count, &strings.shared, error));
    }
    BG_TRY_OR_DONE(decode_deltas(&strings.text, LENGTH_SIZE, max_count, &strings.own, error));
    status = join_strings(&strings, to, error);

done:
    bg_held_release(&strings.shared);
    bg_held_release(&strings.own);
    return status;
}

static bergy_status decode(const bg_stored_field *leaf, int32_t encoding, size_t max_count, bg_bytes from,
                           bg_held_bytes *to, bergy_error *error) {
    const int32_t type = leaf->element->type;
    const size_t width = bg_stored_width(leaf);

    if (type == BG_PARQUET_BOOLEAN && encoding == BG_ENCODING_PLAIN) {
        return plain_booleans(from, max_count, to, error);
    }
    if (type == BG_PARQUET_BOOLEAN && encoding == BG_ENCODING_RLE) {
        return rle_booleans(from, max_count, to, error);
    }
    if (type != BG_PARQUET_BOOLEAN && width > 0 && encoding == BG_ENCODING_BYTE_STREAM_SPLIT) {
        return join_streams(from, width, to, error);
    }
    if ((type == BG_PARQUET_INT32 || type == BG_PARQUET_INT64) &&
        encoding == BG_ENCODING_DELTA_BINARY_PACKED) {
        return decode_deltas(&from, width, max_count, to, error);
    }
    if ((type == BG_PARQUET_BYTE_ARRAY || type == BG_PARQUET_FIXED_LEN_BYTE_ARRAY) &&
        (encoding == BG_ENCODING_DELTA_LENGTH_BYTE_ARRAY || encoding == BG_ENCODING_DELTA_BYTE_ARRAY)) {
        return decode_strings(from, encoding == BG_ENCODING_DELTA_BYTE_ARRAY, width, max_count, to, error);
    }
    if (encoding == BG_ENCODING_ALP) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the ALP encoding is not supported");
    }
    return BG_FAIL(error, BERGY_UNSUPPORTED, "encoding %d is not supported for the column's type", encoding);
}

static void replace(bg_held_bytes *held, bg_held_bytes with) {
    bg_held_release(held);
    *held = with;
}

bergy_status bg_transcode_values(const bg_stored_field *leaf, int32_t encoding, size_t max_count,
                                 bg_held_bytes *values, bergy_error *error) {
    /* A page of nulls may have no bytes, not even its encoding's header. */
    if (values->bytes.size == 0 ||
        (encoding == BG_ENCODING_PLAIN && leaf->element->type != BG_PARQUET_BOOLEAN)) {
        return BERGY_OK;
    }

    bg_held_bytes plain = {0};
    const bergy_status status = decode(leaf, encoding, max_count, values->bytes, &plain, error);
    replace(values, plain);
    return status;
}

/* Sign-extends a big-endian number, or cuts off bytes that only repeat its sign. */
static bool fit_decimal(bg_bytes number, size_t width, uint8_t *to) {
    const size_t kept = BG_MIN(number.size, width);
    const size_t cut = number.size - kept;
    const uint8_t sign = kept > 0 && number.data[cut] > INT8_MAX ? UINT8_MAX : 0;
    for (size_t i = 0; i < cut; i++) {
        if (number.data[i] != sign) {
            return false;
        }
    }
    memset(to, sign, width - kept);
    memcpy(to + width - kept, number.data + cut, kept);
    return true;
}

bergy_status bg_transcode_decimals(size_t width, size_t max_count, bg_held_bytes *values,
                                   bergy_error *error) {
    bg_bytes rest = values->bytes;
    bg_held_bytes fixed = {0};
    BG_TRY(create_page(&fixed, BG_MIN(max_count, rest.size / LENGTH_SIZE) * width, error));

    size_t size = 0;
    for (; size < fixed.bytes.size && rest.size >= LENGTH_SIZE; size += width) {
        const bg_bytes number = bg_bytes_of(rest.data + LENGTH_SIZE, bg_load_u32(rest.data));
        if (number.size > rest.size - LENGTH_SIZE || !fit_decimal(number, width, fixed.block->data + size)) {
            bg_held_release(&fixed);
            return fail_damaged("decimal", error);
        }
        rest = bg_bytes_of(number.data + number.size, rest.size - LENGTH_SIZE - number.size);
    }

    fixed.bytes.size = size;
    replace(values, fixed);
    return BERGY_OK;
}

bergy_status bg_transcode_levels(unsigned width, size_t count, bg_held_bytes *levels, bergy_error *error) {
    const size_t groups = bg_bitmap_size(count);
    bg_held_bytes run = {0};
    BG_TRY(create_page(&run, BG_VARINT_MAX_SIZE + groups * width, error));
    memset(run.block->data, 0, run.bytes.size);
    uint8_t *to = run.block->data + bg_varint_write(run.block->data, groups << 1 | 1);

    /* The old encoding has the highest bit first, both in a byte and in a level. */
    for (size_t bit = 0; bit < count * width; bit++) {
        if ((levels->bytes.data[bit / 8] >> (7 - bit % 8)) & 1) {
            bg_set_bit(to, bit - bit % width + (width - 1 - bit % width));
        }
    }
    replace(levels, run);
    return BERGY_OK;
}
