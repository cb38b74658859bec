#include "reliability/harness/call_paths.h"

#include "base/hash.h"

#include <execinfo.h>

#define MOST_FRAMES 64
#define SLOT_COUNT (1 << 20)

/* The end of the program's code, above which the libraries lie. The linker defines it. */
extern const char etext[];

static _Atomic uint64_t seen[SLOT_COUNT];

/* Each hash has one slot. One that another has pushed out only counts as new again. */
void call_paths_add(call_paths *paths) {
    void *frames[MOST_FRAMES];
    const int depth = backtrace(frames, MOST_FRAMES);
    size_t kept = 0;
    for (int i = 0; i < depth; i++) {
        if ((uintptr_t)frames[i] < (uintptr_t)etext) {
            frames[kept++] = frames[i];
        }
    }
    const uint64_t hash = bg_xxh64((const void *)frames, kept * sizeof *frames);
    const size_t index = paths->count++;
    if (index < MOST_CALL_PATHS) {
        paths->is_repeat[index] = atomic_exchange(&seen[hash % SLOT_COUNT], hash) == hash;
    }
}

bool call_paths_repeats(const call_paths *paths, size_t index) {
    return index < MOST_CALL_PATHS && paths->is_repeat[index];
}
