/* What every C test includes: cmocka, assertions on statuses, temporary folders and seeded numbers. */
#ifndef BG_SUPPORT_TEST_H
#define BG_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka needs the four above. */
#include <cmocka.h>

#include "base/arena.h"

/* The error that the assertions below read: pass `&test_error` to the call. */
extern bergy_error test_error;

void check_status(bergy_status found, bergy_status wanted, const char *words, const char *file, int line);

#define assert_ok(call) check_status((call), BERGY_OK, NULL, __FILE__, __LINE__)
/* The message must contain `words`. */
#define assert_fails(call, status, words) check_status((call), (status), (words), __FILE__, __LINE__)

/* Released when the program ends. */
bg_arena *test_arena(void);

/* A new, empty folder, removed when the program ends. */
const char *test_folder(void);

/* At any depth. */
int test_count_files(const char *folder);

/* The next number of the sequence that `*seed` stands at. */
uint64_t test_random(uint64_t *seed);

/* The next allocation to fail in a sweep over long work. Under the sanitizers each piece of an arena is an
 * allocation too, and a table that grows with each try would outrun a fixed stride. */
static inline int64_t test_next_failure(int64_t count, int64_t stride) {
#ifdef BG_CHECK_MEMORY
    stride += count / 40;
#endif
    return count + stride;
}

/* Runs `attempt` with its first allocation failing, then its second, until a run meets no failure.
 * Each run must succeed or report BERGY_NO_MEMORY, and the last must succeed. */
void test_each_allocation_failure(bergy_status (*attempt)(void *context), void *context);

#endif
