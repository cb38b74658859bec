#include "support/test.h"

#include "base/alloc.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#define OPEN_FOLDERS 16

bergy_error test_error;

static bg_arena arena;
static char *root_folder;

void check_status(bergy_status found, bergy_status wanted, const char *words, const char *file, int line) {
    if (found != wanted || (words && !strstr(test_error.message, words))) {
        print_error("status %d \"%s\", expected %d \"%s\"\n", found, found ? test_error.message : "", wanted,
                    words ? words : "");
        _fail(file, line);
        abort();
    }
}

bg_arena *test_arena(void) {
    return &arena;
}

const char *test_folder(void) {
    static int count;
    if (!root_folder) {
        const char *temporary = getenv("TMPDIR");
        root_folder = bg_arena_format(&arena, "%s/bergy-test-XXXXXX", temporary ? temporary : "/tmp");
        assert_non_null(mkdtemp(root_folder));
    }
    char *folder = bg_arena_format(&arena, "%s/%d-XXXXXX", root_folder, count++);
    assert_non_null(mkdtemp(folder));
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status;
    (void)kind;
    (void)position;
    return remove(path);
}

__attribute__((destructor)) static void clean_up(void) {
    if (root_folder && nftw(root_folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0) {
        perror(root_folder);
    }
    bg_arena_release(&arena);
}

static int file_count;

static int count_file(const char *path, const struct stat *status, int kind) {
    (void)path;
    (void)status;
    file_count += kind == FTW_F;
    return 0;
}

int test_count_files(const char *folder) {
    file_count = 0;
    assert_int_equal(ftw(folder, count_file, OPEN_FOLDERS), 0);
    return file_count;
}

uint64_t test_random(uint64_t *seed) {
    /* SplitMix64 */
    uint64_t mixed = (*seed += 0x9E3779B97F4A7C15U);
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EBU;
    return mixed ^ (mixed >> 31);
}

void test_each_allocation_failure(bergy_status (*attempt)(void *context), void *context) {
    for (int64_t count = 0;; count++) {
        bg_alloc_fail_after(count);
        const bergy_status status = attempt(context);
        if (bg_alloc_fail_after(-1)) {
            assert_ok(status);
            return;
        }
        if (status != BERGY_OK) {
            assert_fails(status, BERGY_NO_MEMORY, "memory");
        }
    }
}
