#include "write/closer.h"

#include "base/cancel.h"
#include "base/pool.h"

static void *close_file(void *argument) {
    bg_closing *file = argument;
    bg_cancel_scope scope;
    bg_cancel_enter(&scope, &file->is_cancelled);
    file->error.status = bg_parquet_writer_finish(file->writer, &file->error);
    bg_cancel_leave(&scope);
    return NULL;
}

static bergy_status wait_for_oldest(bg_closer *closer, bergy_error *error) {
    bg_closing *file = &closer->files[closer->first];
    if (file->has_thread) {
        bg_cancel_join(file->thread, &file->is_cancelled);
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
    file->has_thread = bg_thread_start(&file->thread, NULL, close_file, file);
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
