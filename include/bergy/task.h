/* Work for other machines. A scan, a write and a compaction can each be handed out as tasks, which are bytes.
 * Bergy schedules nothing: moving the bytes is the caller's job.
 *
 * A task stands alone. It holds the table's layout and the catalog's properties, secrets included, and is
 * good only for the release that made it. Bytes that are damaged are BERGY_CORRUPT. */
#ifndef BERGY_TASK_H
#define BERGY_TASK_H

#include <bergy/scan.h>

BERGY_BEGIN_DECLARATIONS

typedef struct bergy_bytes {
    const void *data;
    size_t size;
} bergy_bytes;

/* Frees bytes that a function gave out, and zeroes them. */
BERGY_API void bergy_bytes_free(bergy_bytes *bytes);

/* Handing work out. */

typedef struct bergy_scan_part {
    size_t size;
    bergy_bytes task;   /* lasts only for the call */
    int64_t row_count;  /* -1 when only reading can tell */
    int64_t file_bytes; /* of its data files */
} bergy_scan_part;

/* Plans the scan, and gives `take` up to `count` parts of about one size, whose rows in that order are the
 * scan's. Under a limit, all from the first file that has to be read to be counted is one part. Returning
 * false ends the call with BERGY_CANCELLED. */
BERGY_API bergy_status bergy_scan_split(bergy_scan *scan, size_t count,
                                        bool (*take)(void *context, const bergy_scan_part *part),
                                        void *context, bergy_error *error);

/* Gathers the files that the tasks of a write or a compaction made. It is for one thread at a time. */
typedef struct bergy_job bergy_job;

/* For the options of a write or a compaction. `run` has the tasks done, and gives their results to the job. A
 * write has one task, to be done once for each portion of the rows, and a compaction one for each group.
 * After a failure, the job's files are looked for and deleted. */
typedef struct bergy_executor {
    bergy_status (*run)(void *context, const bergy_bytes *tasks, size_t count, bergy_job *job,
                        bergy_error *error);
    void *context;
} bergy_executor;

/* Only files that are accepted get committed. Of several attempts at the same work, accept one. */
BERGY_API bergy_status bergy_job_accept(bergy_job *job, bergy_bytes result, bergy_error *error);

/* Says that an attempt was lost, so that its files are looked for and deleted. That lists the data folder. */
BERGY_API void bergy_job_note_lost_attempt(bergy_job *job);

/* Doing it. */

typedef struct bergy_task_options {
    size_t size;
    const bergy_properties *properties; /* set over those in the task */
    bergy_monitor monitor;
    size_t tasks_at_once; /* on this machine; they share the memory budget */
} bergy_task_options;

/* A scan of one part, which is planned already and has no snapshot. */
BERGY_API bergy_status bergy_task_open_scan(bergy_bytes task, const bergy_task_options *options,
                                            bergy_scan **scan, bergy_error *error);

/* These two write data files, and describe them in `result`. A failure leaves none. */
BERGY_API bergy_status bergy_task_write(bergy_bytes task, struct ArrowArrayStream *rows,
                                        const bergy_task_options *options, bergy_bytes *result,
                                        bergy_error *error);
BERGY_API bergy_status bergy_task_rewrite(bergy_bytes task, const bergy_task_options *options,
                                          bergy_bytes *result, bergy_error *error);

BERGY_END_DECLARATIONS

#endif
