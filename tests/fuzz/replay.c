/* Gives files to a fuzz target, in any build: fuzz_replay TARGET FILE... */
#include "fuzz/harness/fuzz.h"

#include <stdio.h>

static void replay(const char *path) {
    FILE *file = fopen(path, "rbe");
    FUZZ_REQUIRE(file);
    bg_buffer content = {0};
    for (size_t size = 1; size > 0; content.size += size) {
        uint8_t *end = bg_buffer_reserve(&content, BG_KIB);
        FUZZ_REQUIRE(end);
        size = feof(file) ? 0 : fread(end, 1, BG_KIB, file);
        FUZZ_REQUIRE(!ferror(file));
    }
    (void)fclose(file);

    (void)fprintf(stderr, "%s\n", path);
    fuzz_run(fuzz_keep(&content));
}

int main(int count, char **arguments) {
    if (count < 3) {
        (void)fprintf(stderr, "usage: fuzz_replay TARGET FILE...\n");
        return 2;
    }
    fuzz_choose_target(arguments[1]);
    for (int i = 2; i < count; i++) {
        replay(arguments[i]);
    }
    return 0;
}
