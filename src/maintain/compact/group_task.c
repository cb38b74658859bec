/* Rewriting groups on other machines. A task has the rewrite's options, from which the other side reads the
 * same settings. */
#include "change/job.h"
#include "maintain/compact/groups.h"
#include "scan/shipping/files.h"

static bergy_status pack_group(const bergy_job *job, size_t index, const bergy_rewrite_options *options,
                               const bg_file_group *group) {
    bg_buffer out = {0};
    bg_job_begin_task(job, index, BG_ENVELOPE_COMPACTION_GROUP, &out);
    bg_pack_properties(&out, options->options);
    bg_avro_write_long(&out, options->strategy);
    bg_pack_texts(&out, options->sort_by, options->sort_by_count);
    bg_avro_write_long(&out, group->size);
    bg_avro_write_long(&out, group->live_size);
    bg_avro_write_long(&out, group->changes_spec);
    bg_pack_tasks(&out, group->tasks, group->count);
    return bg_envelope_seal(&out, &job->tasks[index], job->change->error);
}

bergy_status bg_rewrite_groups_elsewhere(bg_rewrite *rewrite, bg_file_group *groups, size_t count) {
    bergy_job job;
    bergy_status status;
    BG_TRY_OR_DONE(bg_job_init(&job, &rewrite->reading, count));
    for (size_t i = 0; i < count; i++) {
        BG_TRY_OR_DONE(pack_group(&job, i, &rewrite->options, &groups[i]));
    }
    BG_TRY_OR_DONE(count > 0 ? bg_job_run(&job, rewrite->options.executor) : BERGY_OK);
    for (size_t i = 0; i < count; i++) {
        groups[i].written = job.written[i];
    }
done:
    bg_job_release(&job);
    return status;
}

static bergy_status rewrite_packed_group(bg_job_task *task, bg_file_group *group, bergy_error *error) {
    bg_unpacker *from = &task->from;
    bg_rewrite rewrite = {task->transaction.table, .start = task->transaction.current,
                          .reading = {&task->transaction, .error = error}, .error = error};
    const bergy_properties options = bg_unpack_properties(from);
    rewrite.options.options = &options;
    rewrite.options.strategy = (bergy_rewrite_strategy)bg_unpack_within(from, 0, INT8_MAX);
    rewrite.options.sort_by = bg_unpack_texts(from, &rewrite.options.sort_by_count);
    group->size = bg_unpack_within(from, 0, INT64_MAX);
    group->live_size = bg_unpack_within(from, 0, INT64_MAX);
    group->changes_spec = bg_unpack_bool(from);

    bg_plan plan = {0};
    bg_compaction_settings settings;
    bergy_status status;
    BG_TRY_OR_DONE(bg_unpack_tasks(from, rewrite.start, bg_expr_constant(true), &plan, error));
    BG_TRY_OR_DONE(bg_unpacker_finish(from, error));
    BG_TRY_OR_DONE(bg_compaction_settings_read(&rewrite, &settings));
    BG_TRY_OR_DONE(bg_target_init(&rewrite.target, &rewrite.reading, BG_COMMAND_DELETE));
    rewrite.target.reading.delete_file_count = plan.deletes.count;
    group->tasks = plan.tasks;
    group->count = (size_t)plan.summary.files_planned;

    const bg_write_request request = bg_group_write_request(&rewrite, &settings, task->request);
    status = bg_rewrite_file_group(&rewrite, &settings, &request, group, error);
done:
    bg_arena_absorb(&task->change.arena, &rewrite.reading.arena);
    return status;
}

bergy_status bergy_task_rewrite(bergy_bytes task, const bergy_task_options *options, bergy_bytes *result,
                                bergy_error *error) {
    bg_job_task own;
    bg_file_group group = {0};
    bergy_status status = bg_job_task_begin(&own, task, BG_ENVELOPE_COMPACTION_GROUP, options, error);
    if (status == BERGY_OK) {
        status = rewrite_packed_group(&own, &group, error);
    }
    bg_arena_absorb(&own.change.arena, &group.arena);
    return bg_job_task_end(&own, status, group.written, result);
}
