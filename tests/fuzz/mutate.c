/* How inputs change. libFuzzer's own changes seldom leave a file whole, so these keep to one part, and know a
 * little of JSON and of varints. */
#include "fuzz/harness/fuzz.h"

#include <stdlib.h>

#define MOST_PARTS 64
#define SMALL_PART_SIZE 20
#define TRIES_TO_KEEP_SIZE 4

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static unsigned state;

static size_t choose(size_t count) {
    return count > 0 ? (size_t)rand_r(&state) % count : 0;
}

/* The last parts hold what a target is about, so they are chosen more often, unless they are small. */
static bg_bytes choose_part(bg_bytes input) {
    const size_t gap = strlen(FUZZ_SEPARATOR);
    const uint8_t *input_end = input.data + input.size;
    bg_bytes parts[MOST_PARTS] = {input};
    size_t count = 0;
    for (const uint8_t *at = input.data; at && count < MOST_PARTS; count++) {
        const uint8_t *end = memmem(at, (size_t)(input_end - at), FUZZ_SEPARATOR, gap);
        parts[count] = bg_bytes_of(at, (size_t)((end ? end : input_end) - at));
        at = end ? end + gap : NULL;
    }
    const bg_bytes one = parts[choose(count)];
    const size_t first = choose(count);
    const size_t second = choose(count);
    const bg_bytes later = parts[BG_MAX(first, second)];
    return later.size > SMALL_PART_SIZE ? later : one;
}

/* The value of some member, with no care for brackets in strings. It has no data when none is found. */
static bg_bytes choose_json_value(bg_bytes part) {
    const size_t from = choose(part.size);
    const uint8_t *key_end = memmem(part.data + from, part.size - from, "\":", 2);
    if (!key_end) {
        return (bg_bytes){0};
    }
    const uint8_t *start = key_end + 2;
    const uint8_t *at = start;
    for (int depth = 0; at < part.data + part.size; at++) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth < 0 || (depth == 0 && *at == ',')) {
            break;
        }
    }
    return bg_bytes_of(start, (size_t)(at - start));
}

static void append_json_value(bg_buffer *out, bg_bytes part, bg_bytes old) {
    static const char *const ODD[] = {"null",
                                      "true",
                                      "0",
                                      "1",
                                      "2",
                                      "3",
                                      "-1",
                                      "1000",
                                      "2147483647",
                                      "-2147483648",
                                      "9223372036854775807",
                                      "-9223372036854775808",
                                      "1e999",
                                      "\"\"",
                                      "\"-1\"",
                                      "\"9223372036854775807\"",
                                      "\"a\\u0000\"",
                                      "[]",
                                      "{}",
                                      "[null]",
                                      "[[1]]"};
    const bg_bytes other = choose_json_value(part);
    if (old.size > 2 && old.data[0] == '[' && choose(2)) {
        /* Each item comes twice. */
        bg_buffer_append(out, old.data, old.size - 1);
        bg_buffer_append_byte(out, ',');
        bg_buffer_append(out, old.data + 1, old.size - 1);
    } else if (other.data && choose(3) == 0) {
        bg_buffer_append(out, other.data, other.size);
    } else {
        bg_buffer_append_text(out, ODD[choose(BG_COUNT_OF(ODD))]);
    }
}

static bg_bytes choose_varint(bg_bytes part) {
    const size_t start = choose(part.size);
    size_t end = start;
    for (bool goes_on = true; goes_on && end < part.size; end++) {
        goes_on = part.data[end] > INT8_MAX;
    }
    return bg_bytes_of(part.data + start, end - start);
}

/* Beside a power of two, and mostly one that ends a type's range. */
static void append_varint(bg_buffer *out) {
    static const size_t EDGES[] = {31, 32, 63, 64};
    const size_t bits = choose(2) ? EDGES[choose(BG_COUNT_OF(EDGES))] : choose(64);
    bg_buffer_append_varint(out, (bits < 64 ? UINT64_C(1) << bits : 0) - choose(3));
}

/* Offsets and lengths in a binary file hold only while nothing moves, so half of these move nothing. */
static void append_mutated(bg_buffer *out, bg_bytes part, size_t capacity) {
    const bool keeps_size = part.size > 0 && choose(2);
    uint8_t *to = bg_buffer_reserve(out, capacity);
    FUZZ_REQUIRE(to);
    for (int tries = 0; tries < TRIES_TO_KEEP_SIZE; tries++) {
        memcpy(to, part.data, part.size);
        out->size = LLVMFuzzerMutate(to, part.size, keeps_size ? part.size : capacity);
        if (!keeps_size || out->size == part.size) {
            break;
        }
    }
}

/* Returns the bytes that `out` is to replace. */
static bg_bytes change(bg_bytes part, size_t capacity, bg_buffer *out) {
    const bg_bytes value = choose(3) == 0 ? choose_json_value(part) : (bg_bytes){0};
    if (value.data) {
        append_json_value(out, part, value);
        return value;
    }
    if (choose(8) == 0) {
        append_varint(out);
        return choose_varint(part);
    }
    append_mutated(out, part, capacity);
    return part;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    state = seed;
    if (size >= capacity || choose(10) == 0) {
        return LLVMFuzzerMutate(data, size, capacity);
    }

    const bg_bytes part = choose_part(bg_bytes_of(data, size));
    FUZZ_REQUIRE(part.data);
    bg_buffer changed = {0};
    const bg_bytes old = change(part, capacity - size + part.size, &changed);
    const size_t start = (size_t)(old.data - data);
    if (changed.data && size - old.size + changed.size <= capacity) {
        memmove(data + start + changed.size, data + start + old.size, size - start - old.size);
        memcpy(data + start, changed.data, changed.size);
        size = size - old.size + changed.size;
    }
    bg_buffer_release(&changed);
    return size;
}
