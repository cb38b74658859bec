/* One pass over text files. The calling thread reads them and cuts chunks of whole records, the pool works on
 * a bounded number of those, and the caller gets them back in order. So the first error is that of the first
 * bad chunk, and memory does not grow with the files. */
#ifndef BG_FORMAT_TEXT_PASS_H
#define BG_FORMAT_TEXT_PASS_H

#include "base/pool.h"
#include "format/text/text_file.h"

/* A chunk of narrow rows for a wide table makes several batches, of about so many values. */
#define BG_TEXT_BATCH_WEIGHT ((size_t)1 << 21)

/* The work on one chunk. Its memory serves later chunks too. */
typedef struct bg_text_job {
    bg_task task;
    struct bg_text_pass *pass;
    bg_text_file *file;
    bg_chunk chunk;
    size_t position; /* of the next record; the job runs again until that is the end */
    bool is_last;    /* of its file */
    bool is_ascii;   /* when that is known */
    int64_t stored_size;
    atomic_bool is_done;
    bergy_error failure;

    bg_pile text;
    bg_pile marks;
    bg_pile cells;
    bg_buffer scratch;

    /* What a survey finds. */
    bg_arena arena;
    bg_shape columns;
    int64_t empty_row_count;
    bool has_bare_cell;

    /* What reading makes. */
    bg_appender rows;
    bg_column batch;
} bg_text_job;

typedef struct bg_text_pass bg_text_pass;

typedef struct bg_pass_request {
    bg_text_file *files;
    size_t file_count;
    bergy_status (*work)(bg_text_job *job, const void *context, bergy_error *error);
    const void *context;
    bg_text_progress progress;
    bg_arena *arena; /* for the layouts and cuts that a first pass finds */
} bg_pass_request;

bergy_status bg_text_pass_create(const bg_pass_request *request, bg_text_pass **created, bergy_error *error);

/* The next job that has run, which is the caller's until the next call; or NULL at the end. Errors name the
 * file. Not to be called after a failure. */
bergy_status bg_text_pass_next(bg_text_pass *pass, bg_text_job **job, bergy_error *error);

/* Waits for the work that is under way. NULL is safe. */
void bg_text_pass_free(bg_text_pass *pass);

#endif
