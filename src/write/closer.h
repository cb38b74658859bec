/* Finishes files on threads of their own. That is mostly waiting for the store, which on the pool would
 * leave cores idle, and a disk syncs many files at once about as fast as one. */
#ifndef BG_WRITE_CLOSER_H
#define BG_WRITE_CLOSER_H

#include <pthread.h>
#include <stdatomic.h>

#include "format/parquet/write/writer.h"

#define BG_MAX_CLOSING_FILES 16

typedef struct bg_closing {
    bg_parquet_writer *writer;
    void *context;
    size_t size;
    atomic_bool is_cancelled;
    bool has_thread;
    pthread_t thread;
    bergy_error error;
} bg_closing;

/* Set the first two, and leave the rest zeroed. */
typedef struct bg_closer {
    size_t memory_limit; /* for the unwritten bytes of all files but one */
    /* Runs on the caller's thread for each durable file, in order. */
    bergy_status (*on_closed)(void *context, const bg_parquet_writer *writer, bergy_error *error);

    bg_closing files[BG_MAX_CLOSING_FILES];
    size_t first;
    size_t count;
    size_t memory;
} bg_closer;

/* Takes the writer, even on failure, which may be that of an earlier file. */
bergy_status bg_closer_add(bg_closer *closer, bg_parquet_writer *writer, void *context, bergy_error *error);

/* Waits for every file, even after a failure, and returns the first. */
bergy_status bg_closer_wait(bg_closer *closer, bergy_error *error);

#endif
