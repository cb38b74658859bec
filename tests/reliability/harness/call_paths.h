/* Tells which of a series of calls came by the same path of the program's own functions as an earlier one, of
 * any series. */
#ifndef BG_RELIABILITY_CALL_PATHS_H
#define BG_RELIABILITY_CALL_PATHS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MOST_CALL_PATHS 32768

/* Zeroed is empty. Calls past its room count as new ones. */
typedef struct call_paths {
    atomic_size_t count;
    bool is_repeat[MOST_CALL_PATHS];
} call_paths;

/* Adds the caller's own path, from any thread. */
void call_paths_add(call_paths *paths);

bool call_paths_repeats(const call_paths *paths, size_t index);

#endif
