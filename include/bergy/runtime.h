/* The library as a whole: its version, its resources, and watching long work. */
#ifndef BERGY_RUNTIME_H
#define BERGY_RUNTIME_H

#include <bergy/common.h>

BERGY_BEGIN_DECLARATIONS

/* Such as "0.1.0". */
BERGY_API const char *bergy_runtime_version(void);

/* Threads that one call may keep busy, the caller's included: BERGY_THREADS, else the usable cores. */
BERGY_API size_t bergy_runtime_threads(void);

/* The budget in bytes: BERGY_MEMORY_LIMIT, else a quarter of what the process may use. */
BERGY_API size_t bergy_runtime_memory_limit(void);

/* The kernels in use: "none", "avx2" or "avx512". BERGY_SIMD can lower it. */
BERGY_API const char *bergy_runtime_simd(void);

typedef struct bergy_progress {
    size_t size;
    int64_t rows_done;
    int64_t rows_total; /* -1 when unknown */
    /* Of the files being read, where a call counts those; else 0. */
    int64_t bytes_done;
    int64_t bytes_total;
} bergy_progress;

/* Watches long work. `on_progress` may be NULL. It runs between batches, on the thread that called
 * Bergy, and returns false to cancel: the call then fails with BERGY_CANCELLED and commits nothing. */
typedef struct bergy_monitor {
    bool (*on_progress)(void *context, const bergy_progress *progress);
    void *context;
} bergy_monitor;

/* Watches every later call on this thread, until it is replaced; NULL is none. It is asked about 50 times a
 * second, with no counts, also while a call plans or waits for the network or a lock. Once it returns false,
 * calls fail early, and start no commit. Returns the previous one. The monitor is not copied. */
BERGY_API const bergy_monitor *bergy_runtime_watch(const bergy_monitor *monitor);

/* Frees text that a function gave out through a `char **`. */
BERGY_API void bergy_text_free(char *text);

BERGY_END_DECLARATIONS

#endif
