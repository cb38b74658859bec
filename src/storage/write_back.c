#include "storage/write_back.h"

#include "base/bytes.h"
#include "base/pool.h"
#include "storage/local_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Queuing is cheap, but reaches only the disk's cache, which on a virtual disk can hold the whole file. */
#define QUEUE_STEP ((int64_t)BG_MIB)
#define SYNC_STEP ((int64_t)(8 * BG_MIB))

static void *sync_data(void *argument) {
    bg_write_back *state = argument;
    int result;
    BG_UNINTERRUPTED(result, fdatasync(state->descriptor));
    if (result != 0) {
        state->failure = errno;
    }
    atomic_store(&state->is_syncing, false);
    return NULL;
}

int bg_write_back_wait(bg_write_back *state) {
    if (state->has_thread) {
        pthread_join(state->thread, NULL);
        state->has_thread = false;
    }
    return state->failure;
}

void bg_write_back_advance(bg_write_back *state, int descriptor, int64_t file_size) {
#ifdef SYNC_FILE_RANGE_WRITE
    const int64_t whole = file_size / QUEUE_STEP * QUEUE_STEP;
    if (whole > state->queued_size) {
        /* Only a hint: a sync reports any failure. */
        sync_file_range(descriptor, state->queued_size, whole - state->queued_size, SYNC_FILE_RANGE_WRITE);
        state->queued_size = whole;
    }
#endif

    if (file_size - state->synced_size >= SYNC_STEP && !atomic_load(&state->is_syncing) &&
        bg_write_back_wait(state) == 0) {
        state->descriptor = descriptor;
        state->synced_size = file_size;
        atomic_store(&state->is_syncing, true);
        state->has_thread = bg_thread_start(&state->thread, NULL, sync_data, state);
    }
}
