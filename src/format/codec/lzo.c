/* Decompresses raw LZO1X, as ORC stores it. An instruction is a match followed by up to three literals, or
 * a longer run of literals. What a low one means depends on how many literals came just before it. */
#include "format/codec/backend.h"

#define MANY_LITERALS 4
#define FIRST_LITERALS_BIAS 17
#define FIRST_FAR_MATCH 16
#define FIRST_MIDDLE_MATCH 32
#define FIRST_NEAR_MATCH 64
#define FAR_DISTANCE 16384
#define DISTANCE_AFTER_LITERALS 2048

typedef struct decoder {
    const uint8_t *at;
    const uint8_t *end;
    uint8_t *output;
    size_t size;
    size_t limit;
    bool failed;
} decoder;

typedef struct instruction {
    size_t length;
    size_t distance;
    size_t literal_count;
    bool is_last;
} instruction;

static size_t take_byte(decoder *state) {
    state->failed |= state->at == state->end;
    return state->failed ? 1 : *state->at++;
}

/* A length of zero goes on in the next bytes. */
static size_t take_length(decoder *state, size_t first, size_t mask) {
    if (first & mask) {
        return first & mask;
    }
    size_t length = mask;
    for (size_t byte = take_byte(state);; byte = take_byte(state), length += UINT8_MAX) {
        if (byte) {
            return length + byte;
        }
    }
}

static instruction take_instruction(decoder *state, size_t literals_before) {
    const size_t first = take_byte(state);
    if (first >= FIRST_NEAR_MATCH) {
        return (instruction){(first >> 5) + 1, (take_byte(state) << 3) + (first >> 2) % 8 + 1, first % 4};
    }
    if (first >= FIRST_FAR_MATCH) {
        const bool is_far = first < FIRST_MIDDLE_MATCH;
        const size_t length = take_length(state, first, is_far ? 7 : 31) + 2;
        const size_t low = take_byte(state);
        const size_t distance =
            (take_byte(state) << 6 | low >> 2) + (is_far ? FAR_DISTANCE * (1 + first / 8 % 2) : 1);
        return (instruction){length, distance, low % 4, is_far && distance == FAR_DISTANCE};
    }
    if (literals_before == 0) {
        return (instruction){.literal_count = take_length(state, first, 15) + 3};
    }
    const bool follows_many = literals_before >= MANY_LITERALS;
    const size_t distance = (take_byte(state) << 2) + (first >> 2) + 1;
    return (instruction){2U + follows_many, distance + (follows_many ? DISTANCE_AFTER_LITERALS : 0),
                         first % 4};
}

static void carry_out(decoder *state, instruction next) {
    state->failed |= next.distance > state->size || next.literal_count > (size_t)(state->end - state->at) ||
                     next.length + next.literal_count > state->limit - state->size;
    if (state->failed) {
        return;
    }
    uint8_t *to = state->output + state->size;
    const uint8_t *from = to - next.distance;
    for (size_t i = 0; i < next.length; i++) {
        to[i] = from[i];
    }
    memcpy(to + next.length, state->at, next.literal_count);
    state->at += next.literal_count;
    state->size += next.length + next.literal_count;
}

static bergy_status decompress_unsized(bg_codec codec, bg_bytes from, size_t limit, bg_buffer *to,
                                       bergy_error *error) {
    decoder state = {from.data, from.data + from.size, bg_buffer_reserve(to, limit), 0, limit};
    BG_TRY_ALLOC(state.output, error);
    while (state.at < state.end && !state.failed) {
        instruction next = {0};
        if (*state.at > FIRST_LITERALS_BIAS) {
            next.literal_count = take_byte(&state) - FIRST_LITERALS_BIAS;
        }
        for (; !next.is_last && !state.failed; next = take_instruction(&state, next.literal_count)) {
            carry_out(&state, next);
        }
    }
    to->size += state.size;
    return state.failed ? BG_FAIL_DAMAGED(error, codec) : BERGY_OK;
}

const bg_codec_backend *bg_lzo_backend(void) {
    static const bg_codec_backend BACKEND = {.decompress_unsized = decompress_unsized};
    return &BACKEND;
}
