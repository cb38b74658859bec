#include "write/closer.h"

#include <signal.h>

static void *close_file(void *argument) {
    bg_closing *file = argument;
    file->error.status = bg_parquet_writer_finish(file->writer, &file->error);
    return NULL;
}

/* Signals belong to the program's own threads. */
static bool start_thread(bg_closing *file) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool is_started = pthread_create(&file->thread, NULL, close_file, file) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_started;
}

static bergy_status wait_for_oldest(bg_closer *closer, bergy_error *error) {
    bg_closing *file = &closer->files[closer->first];
    if (file->has_thread) {
        pthread_join(file->thread, NULL);
    } else {
        close_file(file);
    }
    closer->first = (closer->first + 1) % BG_MAX_CLOSING_FILES;
    closer->count--;
    closer->memory -= file->size;

    const bergy_status status = file->error.status == BERGY_OK
                                    ? closer->on_closed(file->context, file->writer, error)
                                    : bg_error_copy(error, &file->error);
    bg_parquet_writer_free(file->writer);
    return status;
}

bergy_status bg_closer_add(bg_closer *closer, bg_parquet_writer *writer, void *context, bergy_error *error) {
    const size_t size = bg_parquet_writer_progress(writer)->unwritten_size;
    while (closer->count == BG_MAX_CLOSING_FILES ||
           (closer->count && closer->memory + size > closer->memory_limit)) {
        const bergy_status status = wait_for_oldest(closer, error);
        if (status != BERGY_OK) {
            bg_parquet_writer_free(writer);
            return status;
        }
    }

    bg_closing *file = &closer->files[(closer->first + closer->count++) % BG_MAX_CLOSING_FILES];
    file->writer = writer;
    file->context = context;
    file->size = size;
    closer->memory += size;
    file->has_thread = start_thread(file);
    return BERGY_OK;
}

bergy_status bg_closer_wait(bg_closer *closer, bergy_error *error) {
    bergy_status status = BERGY_OK;
    while (closer->count) {
        const bergy_status result = wait_for_oldest(closer, status == BERGY_OK ? error : NULL);
        status = status == BERGY_OK ? result : status;
    }
    return status;
}
