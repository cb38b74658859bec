/* Writing a change's rows on other machines. */
#include "change/job.h"

bergy_status bg_write_elsewhere(bg_change *change, bg_written_files *written) {
    bergy_job job;
    bg_buffer out = {0};
    bergy_status status;
    BG_TRY_OR_DONE(bg_job_init(&job, change, 1));
    job.repeats_tasks = true;
    bg_job_begin_task(&job, 0, BG_ENVELOPE_WRITE_TASK, &out);
    BG_TRY_OR_DONE(bg_envelope_seal(&out, job.tasks, change->error));
    BG_TRY_OR_DONE(bg_job_run(&job, change->options.executor));
    *written = (bg_written_files){job.written->items, job.written->count};
done:
    bg_job_release(&job);
    return status;
}

bergy_status bergy_task_write(bergy_bytes task, struct ArrowArrayStream *rows,
                              const bergy_task_options *options, bergy_bytes *result, bergy_error *error) {
    bg_job_task own;
    bg_written_files written = {0};
    bergy_status status;
    BG_TRY_OR_DONE(bg_job_task_begin(&own, task, BG_ENVELOPE_WRITE_TASK, options, error));
    BG_TRY_OR_DONE(bg_unpacker_finish(&own.from, error));
    status = bg_write_rows(&own.request, rows, &own.change.arena, &written, error);
done:
    bg_stream_release(rows);
    return bg_job_task_end(&own, status,
                           (bg_file_list){written.files, status == BERGY_OK ? written.count : 0}, result);
}
