/* Stand-ins for the heap and for threads. */
#include "reliability/harness/faults.h"
#include "reliability/harness/stand_in.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MOST_RUNTIME_SEGMENTS 64

/* The sanitizer allocates before it is ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

/* The code of the C library, the loader and the sanitizers, which may abort when they get no memory. */
static struct {
    uintptr_t start;
    size_t size;
} runtime[MOST_RUNTIME_SEGMENTS];
static size_t runtime_count;

static atomic_bool refuses_threads;
static _Atomic int64_t unjoined;

static int note_runtime(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size;
    (void)unused;
    const char *name = library->dlpi_name;
    if (!strstr(name, "/libc.so") && !strstr(name, "/ld-") && !strstr(name, "san.so")) {
        return 0;
    }
    for (size_t i = 0; i < library->dlpi_phnum && runtime_count < MOST_RUNTIME_SEGMENTS; i++) {
        if (library->dlpi_phdr[i].p_flags & PF_X) {
            runtime[runtime_count].start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
            runtime[runtime_count++].size = library->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void find_runtime(void) {
    dl_iterate_phdr(note_runtime, NULL);
}

UNCHECKED static bool is_refused(const void *caller) {
    for (size_t i = 0; i < runtime_count; i++) {
        if ((uintptr_t)caller - runtime[i].start < runtime[i].size) {
            return false;
        }
    }
    if (runtime_count == 0 || !faults_strike(CALL_ALLOCATE, NULL)) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

STAND_IN(UNCHECKED void *, malloc, (size_t size)) {
    return is_refused(__builtin_return_address(0)) ? NULL : REAL(malloc)(size);
}

STAND_IN(UNCHECKED void *, calloc, (size_t count, size_t size)) {
    return is_refused(__builtin_return_address(0)) ? NULL : REAL(calloc)(count, size);
}

STAND_IN(UNCHECKED void *, realloc, (void *memory, size_t size)) {
    return is_refused(__builtin_return_address(0)) ? NULL : REAL(realloc)(memory, size);
}

/* The leak check excuses what the loader allocates, but behind a stand-in it no longer sees who called. */
STAND_IN(UNCHECKED const char *, __lsan_default_suppressions, (void)) {
    return "leak:ld-linux";
}

/* Fresh pages cost more than all else, and this much freed memory still outlasts a try. */
STAND_IN(UNCHECKED const char *, __asan_default_options, (void)) {
    return "quarantine_size_mb=32:print_suppressions=0";
}

STAND_IN(int, pthread_create,
         (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)) {
    if (refuses_threads || faults_strike(CALL_START_THREAD, NULL)) {
        return EAGAIN;
    }
    int state = PTHREAD_CREATE_JOINABLE;
    if (attributes) {
        pthread_attr_getdetachstate(attributes, &state);
    }
    const int result = REAL(pthread_create)(thread, attributes, run, argument);
    unjoined += result == 0 && state == PTHREAD_CREATE_JOINABLE;
    return result;
}

STAND_IN(int, pthread_join, (pthread_t thread, void **value)) {
    const int result = REAL(pthread_join)(thread, value);
    unjoined -= result == 0;
    return result;
}

STAND_IN(int, pthread_timedjoin_np, (pthread_t thread, void **value, const struct timespec *deadline)) {
    const int result = REAL(pthread_timedjoin_np)(thread, value, deadline);
    unjoined -= result == 0;
    return result;
}

void threads_allow(bool are_allowed) {
    refuses_threads = !are_allowed;
}

int64_t threads_unjoined(void) {
    return unjoined;
}
