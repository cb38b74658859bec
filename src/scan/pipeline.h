/* Runs the readers of a sequence of files on the pool, ahead of a consumer, and gives it their batches in
 * order. It knows neither file formats nor tables. */
#ifndef BG_SCAN_PIPELINE_H
#define BG_SCAN_PIPELINE_H

#include "format/reader.h"

typedef struct bg_pipeline bg_pipeline;

typedef struct bg_pipeline_files {
    size_t count;
    void *context;
    /* Called once for each file that is reached, on any thread. Its errors name the file. */
    bergy_status (*open)(void *context, size_t index, bg_file_reader **reader, bergy_error *error);
    bool is_remote; /* so more are begun at once, to hide the round trips */
} bg_pipeline_files;

/* `limit` is a count of rows, or negative for none. Nothing runs until the first batch is asked for. */
bergy_status bg_pipeline_create(const bg_pipeline_files *files, int64_t limit, bg_pipeline **created,
                                bergy_error *error);

/* Fills a zeroed batch, which has no rows only at the end. Not to be called after a failure. */
bergy_status bg_pipeline_next(bg_pipeline *pipeline, bg_column *batch, bergy_error *error);

/* The index of the file that the last batch came from. */
size_t bg_pipeline_last_file(const bg_pipeline *pipeline);

/* Waits for the work that is under way. NULL is safe. */
void bg_pipeline_free(bg_pipeline *pipeline);

#endif
