#include "scan/plan.h"

#include "base/pool.h"
#include "manifest/manifest_list.h"
#include "scan/prune.h"
#include "spec/table_properties.h"

/* The work on one manifest, which one thread does. */
typedef struct manifest_job {
    const struct planner *planner;
    const bg_manifest *manifest;
    bg_pruner pruner;
    bg_arena arena;
    bg_buffer tasks;
    int64_t files_seen;
    int64_t skipped_by_partition;
    int64_t skipped_by_statistics;
} manifest_job;

typedef struct planner {
    const bg_plan_request *request;
    bg_arena scratch;
    bg_projection *projections; /* one for each of the table's specs, made when first needed */
    int32_t *field_ids;
    size_t field_id_count;
    manifest_job *jobs;
    size_t job_count;
} planner;

static void note_field(void *context, const bg_expr *predicate) {
    planner *state = context;
    size_t place = state->field_id_count;
    while (place > 0 && state->field_ids[place - 1] > predicate->field_id) {
        place--;
    }
    if (place == 0 || state->field_ids[place - 1] != predicate->field_id) {
        memmove(&state->field_ids[place + 1], &state->field_ids[place],
                (state->field_id_count++ - place) * sizeof(int32_t));
        state->field_ids[place] = predicate->field_id;
    }
}

static bergy_status plan_entry(void *context, bg_entry_status status, const bergy_file *file,
                               bergy_error *error) {
    manifest_job *job = context;
    const bg_plan_request *request = job->planner->request;
    if (status == BG_ENTRY_DELETED) {
        return BERGY_OK;
    }
    job->files_seen++;
    if (!bg_pruner_may_match_partition(&job->pruner, request->filter.root, file)) {
        job->skipped_by_partition++;
        return BERGY_OK;
    }

    bg_scan_task task = {*file, bg_pruner_residual(&job->pruner, request->filter.root, &job->arena)};
    BG_TRY_ALLOC(task.residual, error);
    if (task.residual->kind == BG_EXPR_FALSE) {
        job->skipped_by_statistics++;
        return BERGY_OK;
    }
    if (file->key_metadata.size > 0) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "%s is encrypted, which is not supported", file->path);
    }

    task.file.metric_count = request->keep_statistics ? file->metric_count : 0;
    BG_TRY_ALLOC(bg_file_keep(&task.file, &job->arena), error);
    bg_buffer_append(&job->tasks, &task, sizeof task);
    return bg_buffer_check(&job->tasks, error);
}

static bergy_status plan_manifest(void *context, size_t index, bergy_error *error) {
    const planner *state = context;
    const bg_plan_request *request = state->request;
    manifest_job *job = &state->jobs[index];
    const bg_entry_visitor visitor = {plan_entry, job, request->keep_statistics, state->field_ids,
                                      state->field_id_count};
    return bg_manifest_read(request->storage, request->table, job->manifest, &visitor, error);
}

static bergy_status make_pruner(planner *state, const bg_manifest *manifest, bg_pruner *pruner,
                                bergy_error *error) {
    const bergy_metadata *table = state->request->table;
    const bg_partition_spec *spec = bg_metadata_find_spec(table, manifest->spec_id);
    if (!spec) {
        return BG_FAIL(error, BERGY_CORRUPT, "manifest %s has partition spec %d, which the table lacks",
                       manifest->path, manifest->spec_id);
    }
    bg_projection *projection = &state->projections[spec - table->specs];
    if (!projection->spec) {
        BG_TRY(bg_projection_init(projection, &state->request->filter, spec, &state->scratch, error));
    }
    *pruner = (bg_pruner){projection, BG_NEW(&state->scratch, bg_statistics, spec->field_count)};
    BG_TRY_ALLOC(pruner->ranges, error);
    return BERGY_OK;
}

static bergy_status consider_manifest(planner *state, const bg_manifest *manifest,
                                      bergy_plan_summary *summary, bergy_error *error) {
    const int64_t live_files = bg_live_count(manifest->file_counts);
    summary->manifests_total++;
    if (live_files == 0) {
        return BERGY_OK;
    }
    if (manifest->holds_deletes) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "the snapshot has delete files, and reading those is not supported");
    }

    manifest_job job = {state, manifest};
    BG_TRY(make_pruner(state, manifest, &job.pruner, error));
    summary->rows_total = bg_add_counts(summary->rows_total, bg_live_count(manifest->row_counts));
    if (bg_pruner_may_match_manifest(&job.pruner, state->request->filter.root, manifest)) {
        state->jobs[state->job_count++] = job;
    } else {
        summary->files_skipped_by_manifest = bg_add_counts(summary->files_skipped_by_manifest, live_files);
    }
    return BERGY_OK;
}

static bergy_status gather(planner *state, bg_plan *plan, bergy_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < state->job_count; i++) {
        count += state->jobs[i].tasks.size / sizeof(bg_scan_task);
    }
    bg_scan_task *tasks = BG_NEW(&plan->arena, bg_scan_task, count);
    BG_TRY_ALLOC(tasks, error);
    plan->tasks = tasks;

    bergy_plan_summary *summary = &plan->summary;
    summary->manifests_read = (int64_t)state->job_count;
    summary->files_total = summary->files_skipped_by_manifest;
    for (size_t i = 0; i < state->job_count; i++) {
        manifest_job *job = &state->jobs[i];
        const bg_scan_task *found = (const bg_scan_task *)job->tasks.data;
        for (size_t at = 0; at < job->tasks.size / sizeof *found; at++) {
            tasks[summary->files_planned++] = found[at];
            summary->rows_planned = bg_add_counts(summary->rows_planned, found[at].file.record_count);
            summary->bytes_planned = bg_add_counts(summary->bytes_planned, found[at].file.file_size);
        }
        summary->files_total = bg_add_counts(summary->files_total, job->files_seen);
        summary->files_skipped_by_partition += job->skipped_by_partition;
        summary->files_skipped_by_statistics += job->skipped_by_statistics;
        bg_arena_absorb(&plan->arena, &job->arena);
        bg_buffer_release(&job->tasks);
    }
    summary->planning_ratio = count ? (double)count / (double)summary->files_total : 0;
    return BERGY_OK;
}

static bergy_status make_plan(planner *state, bg_plan *plan, bergy_error *error) {
    const bg_plan_request *request = state->request;
    if (bergy_properties_get(&request->table->properties, BG_PROPERTY_ENCRYPTION_KEY)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the table is encrypted, which is not supported");
    }
    bg_manifest_list list = {0};
    if (request->snapshot) {
        BG_TRY(bg_manifest_list_read(request->storage, request->table, request->snapshot, &state->scratch,
                                     &list, error));
    }

    state->projections = BG_NEW(&state->scratch, bg_projection, request->table->spec_count);
    state->field_ids = BG_NEW(&state->scratch, int32_t, request->filter.predicate_count);
    state->jobs = BG_NEW(&state->scratch, manifest_job, list.count);
    BG_TRY_ALLOC(state->projections && state->field_ids && state->jobs, error);
    bg_expr_visit(request->filter.root, note_field, state);

    for (size_t i = 0; i < list.count; i++) {
        BG_TRY(consider_manifest(state, &list.items[i], &plan->summary, error));
    }
    BG_TRY(bg_parallel_for(state->job_count, plan_manifest, state, error));
    return gather(state, plan, error);
}

bergy_status bg_plan_make(const bg_plan_request *request, bg_plan *plan, bergy_error *error) {
    *plan = (bg_plan){0};
    planner state = {request};
    const bergy_status status = make_plan(&state, plan, error);

    for (size_t i = 0; i < state.job_count; i++) {
        bg_arena_release(&state.jobs[i].arena);
        bg_buffer_release(&state.jobs[i].tasks);
    }
    bg_arena_release(&state.scratch);
    if (status != BERGY_OK) {
        bg_plan_release(plan);
    }
    return status;
}

void bg_plan_release(bg_plan *plan) {
    bg_arena_release(&plan->arena);
    *plan = (bg_plan){0};
}
