/* What libFuzzer calls. The variable FUZZ_TARGET names the target. */
#include "fuzz/harness/fuzz.h"

#include <stdlib.h>

#define MOST_PARTS 64
#define TRIES_TO_KEEP_SIZE 4

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

void check_pointer(void *place, uintptr_t base,
                   uintptr_t result) __asm__("__wrap___ubsan_handle_pointer_overflow");
void report_pointer(void *place, uintptr_t base,
                    uintptr_t result) __asm__("__ubsan_handle_pointer_overflow_abort");

/* clang reports NULL + 0, the end of an empty array, which gcc, C++ and the next C standard all allow. */
void check_pointer(void *place, uintptr_t base, uintptr_t result) {
    if (base != 0 || result != 0) {
        report_pointer(place, base, result);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool has_target;
    if (!has_target) {
        fuzz_choose_target(getenv("FUZZ_TARGET"));
        has_target = true;
    }
    fuzz_run(bg_bytes_of(data, size));
    return 0;
}

/* The last part holds what a target is about, and is chosen half of the time. */
static bg_bytes choose_part(bg_bytes input, unsigned *seed) {
    const size_t gap = strlen(FUZZ_SEPARATOR);
    const uint8_t *input_end = input.data + input.size;
    bg_bytes parts[MOST_PARTS];
    size_t count = 0;
    for (const uint8_t *at = input.data; count == 0 || (at && count < MOST_PARTS); count++) {
        const uint8_t *end = memmem(at, (size_t)(input_end - at), FUZZ_SEPARATOR, gap);
        parts[count] = bg_bytes_of(at, (size_t)((end ? end : input_end) - at));
        at = end ? end + gap : NULL;
    }
    return parts[rand_r(seed) % 2 ? count - 1 : (size_t)rand_r(seed) % count];
}

/* Offsets and lengths in a binary file hold only while nothing moves, so half of all changes move nothing. */
static size_t mutate(bg_bytes part, uint8_t *to, size_t capacity, unsigned *seed) {
    const bool keeps_size = part.size > 0 && rand_r(seed) % 2;
    size_t size = 0;
    for (int tries = 0; tries == 0 || (keeps_size && size != part.size && tries < TRIES_TO_KEEP_SIZE);
         tries++) {
        memcpy(to, part.data, part.size);
        size = LLVMFuzzerMutate(to, part.size, keeps_size ? part.size : capacity);
    }
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    const bg_bytes part = choose_part(bg_bytes_of(data, size), &seed);
    const size_t others = size - part.size;
    if (size >= capacity || rand_r(&seed) % 10 == 0) {
        return LLVMFuzzerMutate(data, size, capacity);
    }

    uint8_t *changed = malloc(capacity - others);
    FUZZ_REQUIRE(changed);
    const size_t changed_size = mutate(part, changed, capacity - others, &seed);
    const size_t start = (size_t)(part.data - data);
    memmove(data + start + changed_size, data + start + part.size, others - start);
    memcpy(data + start, changed, changed_size);
    free(changed);
    return others + changed_size;
}
