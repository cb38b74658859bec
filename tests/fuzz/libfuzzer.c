/* What libFuzzer calls. The variable FUZZ_TARGET names the target. */
#include "fuzz/harness/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
