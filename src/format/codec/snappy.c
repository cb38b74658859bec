/* Snappy's raw format: the decompressed size as a varint, and then elements. An element's tag has its kind
 * in the low two bits: literal bytes, or a copy of earlier output with an offset of 1, 2 or 4 bytes. */
#include "format/codec/backend.h"
#include "format/codec/records/repeats.h"

enum {
    LITERAL = 0,
    COPY_1 = 1,
    COPY_2 = 2,
    KIND_MASK = 3,

    MAX_TAG_LITERAL = 60, /* a longer literal has its length after the tag */
    MAX_COPY = 64,
    MIN_MATCH = 4,
    MAX_COPY_1 = 11,
    COPY_1_OFFSET_END = 2048,

    CHUNK = 16, /* short moves take this many bytes, whatever they need */
    FRAGMENT_SIZE = 1 << 16,
    MAX_HASH_BITS = 14,
    MIN_HASH_BITS = 8,
    HASHED_SIZE = 6,
    SKIP_SHIFT = 5, /* each 32 misses lengthen the step */
};

static uint8_t *emit_literal(uint8_t *to, const uint8_t *from, size_t size, const uint8_t *from_end) {
    const size_t code = size - 1;
    if (size <= MAX_TAG_LITERAL) {
        *to++ = (uint8_t)(code << 2);
    } else {
        const size_t length_size = code > UINT8_MAX ? 2 : 1;
        *to++ = (uint8_t)((MAX_TAG_LITERAL - 1 + length_size) << 2);
        bg_store_u32(to, (uint32_t)code);
        to += length_size;
    }

    if (size <= CHUNK && from_end - from >= CHUNK) {
        memcpy(to, from, CHUNK);
    } else {
        memcpy(to, from, size);
    }
    return to + size;
}

static inline uint8_t *emit_copy(uint8_t *to, size_t offset, size_t size) {
    while (size > MAX_COPY) {
        const size_t piece = BG_MIN((size_t)MAX_COPY, size - MIN_MATCH);
        bg_store_u32(to, (uint32_t)(COPY_2 | (piece - 1) << 2 | offset << 8));
        to += 3;
        size -= piece;
    }

    const bool is_short = size <= MAX_COPY_1 && offset < COPY_1_OFFSET_END;
    const size_t short_form = COPY_1 | (size - MIN_MATCH) << 2 | (offset >> 8) << 5 | (offset & 0xFF) << 8;
    const size_t long_form = COPY_2 | (size - 1) << 2 | offset << 8;
    bg_store_u32(to, (uint32_t)(is_short ? short_form : long_form));
    return to + 3 - is_short;
}

static inline size_t match_size(const uint8_t *earlier, const uint8_t *at, const uint8_t *end) {
    size_t size = MIN_MATCH;
    for (; end - (at + size) >= (ptrdiff_t)sizeof(uint64_t); size += sizeof(uint64_t)) {
        const uint64_t difference = bg_load_u64(earlier + size) ^ bg_load_u64(at + size);
        if (difference) {
            return size + (size_t)__builtin_ctzll(difference) / 8;
        }
    }
    while (at + size < end && earlier[size] == at[size]) {
        size++;
    }
    return size;
}

/* A shorter match saves a byte at best, and in random digits there is one at every step. */
static inline size_t hash_at(const uint8_t *at, unsigned bits) {
    return ((bg_load_u64(at) << (64 - 8 * HASHED_SIZE)) * UINT64_C(0x9E3779B97F4A7C15)) >> (64 - bits);
}

/* Fragments are independent, so that positions fit in 16 bits. */
static uint8_t *compress_fragment(const uint8_t *from, size_t size, uint8_t *to) {
    uint16_t positions[1 << MAX_HASH_BITS];
    unsigned bits = MIN_HASH_BITS;
    while (bits < MAX_HASH_BITS && ((size_t)1 << bits) < size) {
        bits++;
    }
    memset(positions, 0, sizeof *positions << bits);

    size_t emitted = 0;
    size_t misses = 0;
    for (size_t at = 1; at + sizeof(uint64_t) <= size;) {
        uint16_t *slot = &positions[hash_at(from + at, bits)];
        const size_t earlier = *slot;
        *slot = (uint16_t)at;
        if (bg_load_u32(from + earlier) != bg_load_u32(from + at)) {
            at += 1 + (misses++ >> SKIP_SHIFT);
            continue;
        }

        if (at > emitted) {
            to = emit_literal(to, from + emitted, at - emitted, from + size);
        }
        const size_t matched = match_size(from + earlier, from + at, from + size);
        to = emit_copy(to, at - earlier, matched);
        at += matched;
        emitted = at;
        misses = 0;
        if (at + sizeof(uint64_t) <= size) {
            positions[hash_at(from + at - 1, bits)] = (uint16_t)(at - 1);
        }
    }
    return emitted < size ? emit_literal(to, from + emitted, size - emitted, from + size) : to;
}

/* Reserves room for the worst case, and returns where the elements go, or NULL. */
static uint8_t *begin_output(bg_buffer *to, size_t size) {
    uint8_t *start = bg_buffer_reserve(to, BG_VARINT_MAX_SIZE + MAX_COPY + size + size / MIN_MATCH);
    return start ? start + bg_varint_write(start, size) : NULL;
}

static uint8_t *emit_repeats(bg_bytes fragment, const bg_repeats *repeats, size_t offset, uint8_t *to) {
    const uint8_t *end = fragment.data + fragment.size;
    size_t emitted = 0;
    for (const uint32_t *edges = repeats->edges; edges < repeats->edges + 2 * repeats->count; edges += 2) {
        if (edges[1] - edges[0] >= MIN_MATCH) {
            to = emit_literal(to, fragment.data + emitted, edges[0] - emitted, end);
            to = emit_copy(to, offset, edges[1] - edges[0]);
            emitted = edges[1];
        }
    }
    return emitted < fragment.size ? emit_literal(to, fragment.data + emitted, fragment.size - emitted, end)
                                   : to;
}

static bergy_status compress_records(bg_codec_piece piece, bg_buffer *to, bergy_error *error) {
    const bg_bytes from = piece.bytes;
    bg_repeats *repeats = bg_codec_scratch(BG_SNAPPY_REPEATS, sizeof *repeats);
    uint8_t *end = begin_output(to, from.size);
    BG_TRY_ALLOC(repeats && end, error);
    for (size_t at = 0; at < from.size; at += FRAGMENT_SIZE) {
        const size_t size = BG_MIN(from.size - at, (size_t)FRAGMENT_SIZE);
        bg_repeats_find(from.data, at, size, piece.record_size, repeats);
        end = emit_repeats(bg_bytes_of(from.data + at, size), repeats, piece.record_size, end);
    }
    to->size = (size_t)(end - to->data);
    return BERGY_OK;
}

static bergy_status compress(bg_codec codec, int32_t level, bg_bytes from, bg_buffer *to,
                             bergy_error *error) {
    (void)codec;
    (void)level;
    uint8_t *end = begin_output(to, from.size);
    BG_TRY_ALLOC(end, error);
    for (size_t at = 0; at < from.size; at += FRAGMENT_SIZE) {
        end = compress_fragment(from.data + at, BG_MIN(from.size - at, (size_t)FRAGMENT_SIZE), end);
    }
    to->size = (size_t)(end - to->data);
    return BERGY_OK;
}

typedef struct decoder {
    const uint8_t *from;
    const uint8_t *from_end;
    uint8_t *start;
    uint8_t *to;
    uint8_t *to_end;
} decoder;

/* For each tag of a copy: its size, and above that the offset bits that the tag holds. */
#define TAG_ENTRY(tag)                                                                                       \
    (((tag) & KIND_MASK) == COPY_1 ? ((((tag) >> 2) & 7) + MIN_MATCH) | (((tag) >> 5) << 8)                  \
                                   : ((tag) >> 2) + 1)
#define TAG_ENTRIES_4(tag) TAG_ENTRY(tag), TAG_ENTRY((tag) + 1), TAG_ENTRY((tag) + 2), TAG_ENTRY((tag) + 3)
#define TAG_ENTRIES_16(tag)                                                                                  \
    TAG_ENTRIES_4(tag), TAG_ENTRIES_4((tag) + 4), TAG_ENTRIES_4((tag) + 8), TAG_ENTRIES_4((tag) + 12)
#define TAG_ENTRIES_64(tag)                                                                                  \
    TAG_ENTRIES_16(tag), TAG_ENTRIES_16((tag) + 16), TAG_ENTRIES_16((tag) + 32), TAG_ENTRIES_16((tag) + 48)
static const uint16_t TAGS[256] = {TAG_ENTRIES_64(0), TAG_ENTRIES_64(64), TAG_ENTRIES_64(128),
                                   TAG_ENTRIES_64(192)};
#define ENTRY_SIZE_MASK 0xFFU

/* Repeats the last `offset` bytes, with each move twice as long as the one before. */
static void repeat(uint8_t *to, size_t offset, size_t size) {
    const uint8_t *from = to - offset;
    for (size_t done = 0; done < size;) {
        const size_t piece = BG_MIN(offset + done, size - done);
        memcpy(to + done, from, piece);
        done += piece;
    }
}

/* Any element, with every bound checked. */
static bool decode_element(decoder *state) {
    static const uint8_t OFFSET_SIZES[] = {0, 1, 2, 4};
    const size_t tag = *state->from++;
    const size_t kind = tag & KIND_MASK;
    size_t size = TAGS[tag] & ENTRY_SIZE_MASK;
    const bool is_long_literal = kind == LITERAL && size > MAX_TAG_LITERAL;
    const size_t extra_size = is_long_literal ? size - MAX_TAG_LITERAL : OFFSET_SIZES[kind];
    if (extra_size > (size_t)(state->from_end - state->from)) {
        return false;
    }

    size_t extra = 0;
    for (size_t i = 0; i < extra_size; i++) {
        extra |= (size_t)*state->from++ << (8 * i);
    }
    size = is_long_literal ? extra + 1 : size;
    if (size > (size_t)(state->to_end - state->to)) {
        return false;
    }

    if (kind == LITERAL) {
        if (size > (size_t)(state->from_end - state->from)) {
            return false;
        }
        memcpy(state->to, state->from, size);
        state->from += size;
    } else {
        const size_t offset = (TAGS[tag] & ~ENTRY_SIZE_MASK) | extra;
        if (offset == 0 || offset > (size_t)(state->to - state->start)) {
            return false;
        }
        repeat(state->to, offset, size);
    }
    state->to += size;
    return true;
}

static inline void move_chunk(uint8_t *to, const uint8_t *from) {
    uint8_t chunk[CHUNK];
    memcpy(chunk, from, CHUNK);
    memcpy(to, chunk, CHUNK);
}

/* The usual elements, while both buffers have room to spare. Literals and copies take one path, since a
 * branch between them is unpredictable. Stops before any other element. */
static void decode_usual_elements(decoder *state) {
    static const uint32_t OFFSET_MASKS[] = {0, UINT8_MAX, UINT16_MAX, 0};
    const uint8_t *from = state->from;
    uint8_t *to = state->to;
    const decoder ends = *state;

    while (ends.from_end - from > MAX_COPY && ends.to_end - to >= MAX_COPY) {
        const uint32_t word = bg_load_u32(from);
        const size_t tag = word & UINT8_MAX;
        const size_t kind = tag & KIND_MASK;
        const size_t size = TAGS[tag] & ENTRY_SIZE_MASK;
        const size_t offset = (TAGS[tag] & ~ENTRY_SIZE_MASK) | ((word >> 8) & OFFSET_MASKS[kind]);
        const size_t literal_mask = 0 - (size_t)(kind == LITERAL);

        /* A copy with four offset bytes has offset 0 here, and so leaves as an overlapping one does. */
        const size_t available = offset | (MAX_TAG_LITERAL & literal_mask);
        if (__builtin_expect(size > available || offset > (size_t)(to - ends.start), 0)) {
            break;
        }

        const uint8_t *const sources[] = {to - offset, from + 1};
        const uint8_t *source = sources[literal_mask & 1];
        move_chunk(to, source);
        for (size_t done = CHUNK; done < size; done += CHUNK) {
            move_chunk(to + done, source + done);
        }
        to += size;
        from += 1 + kind + (((tag >> 2) + 1) & literal_mask);
    }
    state->from = from;
    state->to = to;
}

static bergy_status decompress(bg_codec codec, bg_bytes from, uint8_t *to, size_t size, bergy_error *error) {
    decoder state = {.from = from.data, .from_end = from.data + from.size, .to_end = to + size};
    state.start = to;
    state.to = to;

    uint64_t declared = 0;
    bool is_sound = bg_varint_read(&state.from, state.from_end, &declared) && declared == size;
    while (is_sound && state.from < state.from_end) {
        decode_usual_elements(&state);
        is_sound = decode_element(&state);
    }
    return is_sound && state.to == state.to_end ? BERGY_OK : BG_FAIL_DAMAGED(error, codec);
}

static bergy_status decompress_unsized(bg_codec codec, bg_bytes from, size_t limit, bg_buffer *to,
                                       bergy_error *error) {
    const uint8_t *cursor = from.data;
    uint64_t size = 0;
    if (!bg_varint_read(&cursor, from.data + from.size, &size)) {
        return BG_FAIL_DAMAGED(error, codec);
    }
    BG_TRY(bg_codec_check_size(codec, from, size, error));
    if (size > limit) {
        return BG_FAIL_OVER_LIMIT(error, codec, limit);
    }

    uint8_t *end = bg_buffer_reserve(to, size);
    BG_TRY_ALLOC(end, error);
    BG_TRY(decompress(codec, from, end, size, error));
    to->size += size;
    return BERGY_OK;
}

const bg_codec_backend *bg_snappy_backend(void) {
    static const bg_codec_backend BACKEND = {compress, decompress, decompress_unsized, compress_records};
    return &BACKEND;
}
