/* Each function decodes one run from bytes that are all at hand, and returns false if they do not hold it.
 * Sums wrap, as the writer's differences did. */
#include "format/orc/runs.h"

#include "column/mask.h"

#define SHORTEST_REPEAT 3
#define MOST_PATCHES 31
#define LARGEST_RUN_SIZE ((BG_ORC_LONGEST_RUN + MOST_PATCHES + 4) * sizeof(int64_t))

enum {
    SHORT_REPEAT,
    DIRECT,
    PATCHED_BASE,
    DELTA
};

static const uint8_t WIDTHS[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

static bool take_varint(bg_orc_stream *in, bool is_signed, uint64_t *value) {
    const bool is_whole = bg_varint_read(&in->at, in->end, value);
    *value = is_signed ? (uint64_t)bg_zigzag_decode(*value) : *value;
    return is_whole;
}

/* Big-endian. No width lies between 56 and 64, so a value is within one load. */
static bool unpack(bg_orc_stream *in, size_t width, size_t count, uint64_t *to) {
    const size_t size = (count * width + 7) / 8;
    if (size > bg_orc_stream_held(in)) {
        return false;
    }
    const uint8_t *from = in->at;
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        to[i] = __builtin_bswap64(bg_load_u64(from + bit / 8)) << (bit % 8) >> (64 - width);
    }
    in->at += size;
    return true;
}

static void fill_sequence(uint64_t *values, size_t count, uint64_t first, uint64_t step) {
    for (size_t i = 0; i < count; i++) {
        values[i] = first + i * step;
    }
}

static bool take_value(bg_orc_runs *runs, uint64_t *value) {
    bg_orc_stream *in = &runs->stream;
    if (runs->encoding == BG_ORC_RUNS_V1) {
        return take_varint(in, runs->is_signed, value);
    }
    const bool is_whole = unpack(in, 8, 1, value);
    *value = (uint64_t)(int8_t)*value;
    return is_whole;
}

/* Of bytes, or of version 1, whose repeats also have a step. */
static bool decode_simple(bg_orc_runs *runs, uint8_t header, uint64_t *values) {
    if (header > INT8_MAX) {
        runs->count = (size_t)UINT8_MAX + 1 - header;
        bool is_whole = true;
        for (size_t i = 0; is_whole && i < runs->count; i++) {
            is_whole = take_value(runs, &values[i]);
        }
        return is_whole;
    }

    uint64_t step = 0;
    if ((runs->encoding == BG_ORC_RUNS_V1 && !unpack(&runs->stream, 8, 1, &step)) ||
        !take_value(runs, values)) {
        return false;
    }
    runs->count = (size_t)header + SHORTEST_REPEAT;
    fill_sequence(values, runs->count, values[0], (uint64_t)(int8_t)step);
    return true;
}

static bool unpack_values(bg_orc_runs *runs, size_t width, size_t count, uint64_t *values) {
    const bool is_whole = unpack(&runs->stream, width, count, values);
    for (size_t i = 0; runs->is_signed && i < count; i++) {
        values[i] = (uint64_t)bg_zigzag_decode(values[i]);
    }
    return is_whole;
}

static size_t round_up_width(size_t width) {
    size_t code = 0;
    while (WIDTHS[code] < width) {
        code++;
    }
    return WIDTHS[code];
}

/* A patch is a gap from the last patched value, and the bits above the run's width. */
static bool apply_patches(bg_orc_runs *runs, uint64_t header, size_t width, uint64_t *values) {
    const size_t patch_width = WIDTHS[(header >> 8) % BG_COUNT_OF(WIDTHS)];
    const size_t gap_width = (header >> 5) % 8 + 1;
    const size_t count = header % (MOST_PATCHES + 1);
    uint64_t patches[MOST_PATCHES] = {0};
    if (patch_width + gap_width > BG_WORD_BITS || (count > 0 && width == BG_WORD_BITS) ||
        !unpack(&runs->stream, round_up_width(patch_width + gap_width), count, patches)) {
        return false;
    }

    for (size_t i = 0, index = 0; i < count; i++) {
        index += patches[i] >> patch_width;
        if (index >= runs->count) {
            return false;
        }
        values[index] |= (patches[i] & bg_low_bits(patch_width)) << width;
    }
    return true;
}

static bool decode_patched(bg_orc_runs *runs, size_t width, uint64_t *values) {
    uint64_t header = 0;
    uint64_t base = 0;
    if (!unpack(&runs->stream, 16, 1, &header)) {
        return false;
    }
    const size_t base_width = 8 * ((header >> 13) % 8 + 1);
    if (!unpack(&runs->stream, base_width, 1, &base) || !unpack(&runs->stream, width, runs->count, values) ||
        !apply_patches(runs, header, width, values)) {
        return false;
    }

    const uint64_t magnitude = base & bg_low_bits(base_width - 1);
    base = magnitude == base ? base : 0 - magnitude;
    for (size_t i = 0; i < runs->count; i++) {
        values[i] += base;
    }
    return true;
}

/* With no width every step is the first. Otherwise the later ones take its sign. */
static bool decode_delta(bg_orc_runs *runs, size_t width, uint64_t *values) {
    uint64_t step = 0;
    if (!take_varint(&runs->stream, runs->is_signed, values) || !take_varint(&runs->stream, true, &step)) {
        return false;
    }
    fill_sequence(values, width ? 2 : runs->count, values[0], step);
    if (width == 0) {
        return true;
    }
    if (runs->count < 2 || !unpack(&runs->stream, width, runs->count - 2, values + 2)) {
        return false;
    }
    const uint64_t sign = (int64_t)step < 0 ? UINT64_MAX : 1;
    for (size_t i = 2; i < runs->count; i++) {
        values[i] = values[i - 1] + sign * values[i];
    }
    return true;
}

static bool decode_v2(bg_orc_runs *runs, uint8_t header, uint64_t *values) {
    const unsigned kind = header >> 6;
    if (kind == SHORT_REPEAT) {
        const bool is_whole = unpack_values(runs, 8 * ((size_t)(header >> 3) + 1), 1, values);
        runs->count = header % 8U + SHORTEST_REPEAT;
        fill_sequence(values, runs->count, values[0], 0);
        return is_whole;
    }

    uint64_t low_count = 0;
    if (!unpack(&runs->stream, 8, 1, &low_count)) {
        return false;
    }
    const size_t width_code = (header >> 1) % BG_COUNT_OF(WIDTHS);
    runs->count = ((header & 1U) << 8 | low_count) + 1;
    if (kind == DELTA) {
        return decode_delta(runs, width_code ? WIDTHS[width_code] : 0, values);
    }
    return kind == DIRECT ? unpack_values(runs, WIDTHS[width_code], runs->count, values)
                          : decode_patched(runs, WIDTHS[width_code], values);
}

static bergy_status next_run(bg_orc_runs *runs, bergy_error *error) {
    BG_TRY(bg_orc_stream_want(&runs->stream, LARGEST_RUN_SIZE, error));
    if (bg_orc_stream_held(&runs->stream) == 0) {
        return bg_orc_fail_damaged(error);
    }
    const uint8_t header = *runs->stream.at++;
    uint64_t *values = (uint64_t *)runs->values;
    const bool is_sound = runs->encoding == BG_ORC_RUNS_V2 ? decode_v2(runs, header, values)
                                                           : decode_simple(runs, header, values);
    runs->position = 0;
    return is_sound ? BERGY_OK : bg_orc_fail_damaged(error);
}

bergy_status bg_orc_runs_read(bg_orc_runs *runs, int64_t *to, size_t count, bergy_error *error) {
    for (size_t done = 0; done < count;) {
        if (runs->position == runs->count) {
            BG_TRY(next_run(runs, error));
        }
        const size_t step = BG_MIN(count - done, runs->count - runs->position);
        memcpy(to + done, runs->values + runs->position, step * sizeof *to);
        runs->position += step;
        done += step;
    }
    return BERGY_OK;
}

static uint64_t reverse_bits(uint8_t byte) {
    unsigned bits = (byte & 0xF0U) >> 4 | (byte & 0x0FU) << 4;
    bits = (bits & 0xCCU) >> 2 | (bits & 0x33U) << 2;
    return (bits & 0xAAU) >> 1 | (bits & 0x55U) << 1;
}

bergy_status bg_orc_runs_read_bits(bg_orc_runs *runs, uint64_t *to, size_t count, bergy_error *error) {
    for (size_t done = 0; done < count;) {
        if (runs->spare_bit_count == 0) {
            BG_TRY(runs->position == runs->count ? next_run(runs, error) : BERGY_OK);
            runs->spare_bits = reverse_bits((uint8_t)runs->values[runs->position++]);
            runs->spare_bit_count = 8;
        }
        const size_t step = BG_MIN(count - done, runs->spare_bit_count);
        bg_mask_push_word(to, done, runs->spare_bits & bg_low_bits(step), step);
        runs->spare_bits >>= step;
        runs->spare_bit_count -= step;
        done += step;
    }
    return BERGY_OK;
}
