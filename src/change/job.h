/* Files that other machines write for a change.
 *
 * Each file of a job has the job's tag in its name. So the job takes no file but its own, and can find those
 * of attempts that never answered. */
#ifndef BG_CHANGE_JOB_H
#define BG_CHANGE_JOB_H

#include "base/text.h"
#include "change/change.h"
#include "scan/shipping/envelope.h"

struct bergy_job {
    bg_change *change;
    char tag[BG_UUID_TEXT_SIZE];
    bool repeats_tasks; /* a task may have any number of results; else it has exactly one */
    bool has_lost_attempt;

    size_t task_count;
    bergy_bytes *tasks;
    bool *is_answered;
    bg_file_list *written; /* by each task, in the change's arena */
};

/* Release the job on failure too. */
bergy_status bg_job_init(bergy_job *job, bg_change *change, size_t task_count);
void bg_job_release(bergy_job *job);

/* Starts a task's bytes with what all share. The caller adds the rest, and seals them into `job->tasks`. */
void bg_job_begin_task(const bergy_job *job, size_t index, bg_envelope_kind kind, bg_buffer *out);

/* After success the written files are the caller's to own. A failure leaves none that can be found. */
bergy_status bg_job_run(bergy_job *job, const bergy_executor *executor);

/* The other side of a task. Its change is never staged: it only leads to the table. */
typedef struct bg_job_task {
    bg_change change;
    bergy_transaction transaction;
    bg_unpacker from; /* at what follows the shared start */
    int64_t index;
    bg_write_request request;
} bg_job_task;

/* End the task on failure too. */
bergy_status bg_job_task_begin(bg_job_task *task, bergy_bytes bytes, bg_envelope_kind kind,
                               const bergy_task_options *options, bergy_error *error);
/* Makes the result, or after a failure deletes the files. Returns the outcome. */
bergy_status bg_job_task_end(bg_job_task *task, bergy_status status, bg_file_list written,
                             bergy_bytes *result);

/* Has the executor of the change's options write rows. */
bergy_status bg_write_elsewhere(bg_change *change, bg_written_files *written);

#endif
