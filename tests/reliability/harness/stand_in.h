/* The program defines some of the C library's functions itself, so that Bergy's calls, SQLite's and the
 * codecs' all pass by the faults and the disk's log. */
#ifndef BG_RELIABILITY_STAND_IN_H
#define BG_RELIABILITY_STAND_IN_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

/* Begins the definition of the function that takes the place of `name`. */
#define STAND_IN(result, name, parameters)                                                                   \
    __attribute__((visibility("default"))) extern result stand_in_for_##name parameters __asm__(#name);      \
    result stand_in_for_##name parameters

/* The function that it hides: the sanitizer's, or else the library's. */
#define REAL(name)                                                                                           \
    __extension__({                                                                                          \
        static void *_Atomic hidden;                                                                         \
        if (!hidden) {                                                                                       \
            hidden = dlsym(RTLD_NEXT, #name);                                                                \
        }                                                                                                    \
        (__typeof__(&(name)))hidden;                                                                         \
    })

/* While it is false, no thread starts, and the caller does all the work in one order. */
void threads_allow(bool are_allowed);

/* Those that were started and not yet joined. The pool's workers are detached, and do not count. */
int64_t threads_unjoined(void);

#endif
