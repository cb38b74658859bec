/* Moves a growing local file to the disk in the background, which leaves little for its final sync. */
#ifndef BG_STORAGE_WRITE_BACK_H
#define BG_STORAGE_WRITE_BACK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct bg_write_back {
    int descriptor;
    int64_t queued_size;
    int64_t synced_size;
    bool has_thread;
    pthread_t thread;
    atomic_bool is_syncing;
    int failure;
} bg_write_back;

/* Call after each write. */
void bg_write_back_advance(bg_write_back *state, int descriptor, int64_t file_size);

/* Call before the final sync, and before closing. Returns the errno of a sync that failed, or 0: the
 * system reports a lost write only once, so a later sync would succeed. */
int bg_write_back_wait(bg_write_back *state);

#endif
