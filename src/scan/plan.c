/* Delete manifests are read first, and then data manifests, each kind in parallel. */
#include "scan/plan.h"

#include "base/pool.h"
#include "manifest/manifest_list.h"
#include "scan/prune.h"
#include "spec/metadata_columns.h"
#include "spec/table_properties.h"

#include <pthread.h>

/* The work on one part of a manifest, which one thread does. */
typedef struct manifest_job {
    const struct planner *planner;
    const bg_manifest *manifest;
    size_t part_count; /* in a manifest's first job; 0 in its others */
    bg_pruner pruner;
    bg_arena arena;
    bg_buffer found; /* tasks, or delete files */
    bool is_done;
    int64_t files_seen;
    int64_t skipped_by_partition;
    int64_t skipped_by_statistics;
} manifest_job;

typedef struct planner {
    const bg_plan_request *request;
    bg_plan *plan;
    bg_arena scratch;
    bg_manifest_list manifests;
    bg_projection *projections; /* one for each of the table's specs, made when first needed */
    int32_t *field_ids;
    size_t field_id_count;
    manifest_job *jobs;
    bg_entry_visitor *visitors; /* one for each job */
    size_t job_count;

    /* What the jobs found moves here in their order, as they finish, so that it is not held twice. */
    pthread_mutex_t lock;
    bg_buffer joined;
    size_t joined_count;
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

static bergy_status keep_file(manifest_job *job, bergy_file *file, bergy_error *error) {
    if (file->key_metadata.size > 0) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "%s is encrypted, which is not supported", file->path);
    }
    file->metric_count = job->planner->request->keep_statistics ? file->metric_count : 0;
    BG_TRY_ALLOC(bg_file_keep(file, &job->arena), error);
    return BERGY_OK;
}

static bergy_status plan_delete_file(manifest_job *job, const bergy_file *file, bergy_error *error) {
    bg_delete_file kept = {*file};
    BG_TRY_ALLOC(bg_delete_note_referenced_file(&kept.file, &job->arena), error);
    BG_TRY(keep_file(job, &kept.file, error));
    bg_buffer_append(&job->found, &kept, sizeof kept);
    return bg_buffer_check(&job->found, error);
}

static bergy_status plan_data_file(manifest_job *job, const bergy_file *file, bergy_error *error) {
    bg_scan_task task = {*file,
                         bg_pruner_residual(&job->pruner, job->planner->request->filter.root, &job->arena)};
    BG_TRY_ALLOC(task.residual, error);
    if (task.residual->kind == BG_EXPR_FALSE) {
        job->skipped_by_statistics++;
        return BERGY_OK;
    }
    bg_pruning_note(&job->planner->plan->diagnosis, &job->pruner, task.residual);
    BG_TRY(keep_file(job, &task.file, error));
    BG_TRY(bg_delete_index_match(&job->planner->plan->deletes, &task, &job->arena, error));
    bg_buffer_append(&job->found, &task, sizeof task);
    return bg_buffer_check(&job->found, error);
}

static bergy_status plan_entry(void *context, bg_entry_status status, const bergy_file *file,
                               bergy_error *error) {
    manifest_job *job = context;
    const bg_plan_request *request = job->planner->request;
    if (status == BG_ENTRY_DELETED ||
        (request->only_added &&
         (status != BG_ENTRY_ADDED || file->snapshot_id != job->manifest->snapshot_id))) {
        return BERGY_OK;
    }
    job->files_seen++;
    if (!bg_pruner_may_match_partition(&job->pruner, request->filter.root, file)) {
        job->skipped_by_partition++;
        return BERGY_OK;
    }
    return job->manifest->holds_deletes ? plan_delete_file(job, file, error)
                                        : plan_data_file(job, file, error);
}

static void join_finished(planner *state, size_t first, size_t count) {
    pthread_mutex_lock(&state->lock);
    for (size_t i = first; i < first + count; i++) {
        state->jobs[i].is_done = true;
    }
    while (state->joined_count < state->job_count && state->jobs[state->joined_count].is_done) {
        manifest_job *job = &state->jobs[state->joined_count++];
        bg_buffer_append(&state->joined, job->found.data, job->found.size);
        bg_buffer_release(&job->found);
        bg_arena_absorb(&state->plan->arena, &job->arena);
    }
    pthread_mutex_unlock(&state->lock);
}

static bergy_status plan_manifest(void *context, size_t index, bergy_error *error) {
    planner *state = context;
    const manifest_job *job = &state->jobs[index];
    if (job->part_count == 0) {
        return BERGY_OK;
    }
    BG_TRY(bg_manifest_read_in_parts(bg_storage_for_planning(state->request->storage), state->request->table,
                                     job->manifest, &state->visitors[index], job->part_count, error));
    join_finished(state, index, job->part_count);
    return BERGY_OK;
}

static bg_entry_visitor visitor_for(manifest_job *job) {
    static const int32_t path_id = BG_ID_DELETED_FILE_PATH;
    const planner *state = job->planner;
    bg_entry_visitor visitor = {plan_entry, job, state->request->keep_statistics, state->field_ids,
                                state->field_id_count};
    if (job->manifest->holds_deletes) {
        visitor.field_ids = &path_id;
        visitor.field_id_count = 1;
    }
    return visitor;
}

static bergy_status make_pruner(planner *state, int32_t spec_id, const char *path, bg_pruner *pruner,
                                bergy_error *error) {
    const bergy_metadata *table = state->request->table;
    const bg_partition_spec *spec = bg_metadata_find_spec(table, spec_id);
    if (!spec) {
        return BG_FAIL(error, BERGY_CORRUPT, "%s has partition spec %d, which the table lacks", path,
                       spec_id);
    }
    bg_projection *projection = &state->projections[spec - table->specs];
    if (!projection->spec) {
        BG_TRY(bg_projection_init(projection, &state->request->filter, spec, &state->scratch, error));
    }
    *pruner = (bg_pruner){projection, BG_NEW(&state->scratch, bg_statistics, spec->field_count),
                          .may_have_adopted_files =
                              bergy_properties_get(&table->properties, BG_PROPERTY_NAME_MAPPING) != NULL};
    BG_TRY_ALLOC(pruner->ranges, error);
    return BERGY_OK;
}

static bergy_status add_jobs(planner *state, manifest_job first, bergy_error *error) {
    for (size_t part = 0; part < first.part_count; part++) {
        manifest_job *job = &state->jobs[state->job_count];
        *job = first;
        state->visitors[state->job_count++] = visitor_for(job);
        if (part > 0) {
            job->part_count = 0;
            BG_TRY(make_pruner(state, first.manifest->spec_id, first.manifest->path, &job->pruner, error));
        }
    }
    return BERGY_OK;
}

static bergy_status consider_manifest(planner *state, const bg_manifest *manifest, bergy_error *error) {
    bergy_plan_summary *summary = &state->plan->summary;
    const bool only_added = state->request->only_added;
    const int64_t files =
        only_added ? manifest->file_counts[BG_ENTRY_ADDED] : bg_live_count(manifest->file_counts);
    const int64_t rows =
        only_added ? manifest->row_counts[BG_ENTRY_ADDED] : bg_live_count(manifest->row_counts);
    summary->manifests_total++;
    if (files == 0) {
        return BERGY_OK;
    }

    manifest_job job = {state, manifest, bg_manifest_part_count(manifest)};
    BG_TRY(make_pruner(state, manifest->spec_id, manifest->path, &job.pruner, error));
    const bool may_match = bg_pruner_may_match_manifest(&job.pruner, state->request->filter.root, manifest);
    if (may_match) {
        BG_TRY(add_jobs(state, job, error));
        summary->manifests_read++;
    }
    if (!manifest->holds_deletes) {
        summary->rows_total = bg_add_counts(summary->rows_total, rows);
        summary->files_skipped_by_manifest =
            bg_add_counts(summary->files_skipped_by_manifest, may_match ? 0 : files);
    }
    return BERGY_OK;
}

static void release_jobs(planner *state) {
    for (size_t i = 0; i < state->job_count; i++) {
        bg_arena_release(&state->jobs[i].arena);
        bg_buffer_release(&state->jobs[i].found);
    }
    bg_buffer_release(&state->joined);
    state->job_count = 0;
    state->joined_count = 0;
}

/* Reads the manifests of one kind, and joins what they yield in the plan's arena. */
static bergy_status read_manifests(planner *state, bool holds_deletes, void **joined, size_t *size,
                                   bergy_error *error) {
    release_jobs(state);
    for (size_t i = 0; i < state->manifests.count; i++) {
        if (state->manifests.items[i].holds_deletes == holds_deletes) {
            BG_TRY(consider_manifest(state, &state->manifests.items[i], error));
        }
    }
    const uint8_t spare[BG_ARENA_SPARE_SIZE] = {0};
    bg_buffer_append(&state->joined, spare, sizeof spare);
    BG_TRY(bg_parallel_requests(state->job_count, plan_manifest, state, error));
    BG_TRY(bg_buffer_check(&state->joined, error));

    *joined = state->joined.data + sizeof spare;
    *size = state->joined.size - sizeof spare;
    bg_arena_adopt(&state->plan->arena, state->joined.data, state->joined.size);
    state->joined = (bg_buffer){0};
    return BERGY_OK;
}

/* Runs overlap, so each is noted only at its start, as how far it reaches. */
static bergy_status count_applied_deletes(planner *state, bergy_error *error) {
    bg_plan *plan = state->plan;
    size_t *reach = BG_NEW(&state->scratch, size_t, plan->deletes.count);
    BG_TRY_ALLOC(reach, error);
    for (int64_t i = 0; i < plan->summary.files_planned; i++) {
        const bg_delete_run *runs = plan->tasks[i].deletes;
        for (size_t scope = 0; runs && scope < BG_DELETE_SCOPE_COUNT; scope++) {
            if (runs[scope].count > 0) {
                reach[runs[scope].files->number] = runs[scope].files->number + runs[scope].count;
            }
        }
    }
    for (size_t i = 0, end = 0; i < plan->deletes.count; i++) {
        end = BG_MAX(end, reach[i]);
        plan->summary.delete_files += i < end;
    }
    return BERGY_OK;
}

static void summarise(const planner *state) {
    bergy_plan_summary *summary = &state->plan->summary;
    summary->files_total = bg_add_counts(summary->files_total, summary->files_skipped_by_manifest);
    for (const manifest_job *job = state->jobs; job < state->jobs + state->job_count; job++) {
        summary->files_total = bg_add_counts(summary->files_total, job->files_seen);
        summary->files_skipped_by_partition += job->skipped_by_partition;
        summary->files_skipped_by_statistics += job->skipped_by_statistics;
    }
    for (int64_t i = 0; i < summary->files_planned; i++) {
        summary->rows_planned = bg_add_counts(summary->rows_planned, state->plan->tasks[i].file.record_count);
        summary->bytes_planned = bg_add_counts(summary->bytes_planned, state->plan->tasks[i].file.file_size);
    }
    summary->planning_ratio =
        summary->files_planned ? (double)summary->files_planned / (double)summary->files_total : 0;
}

static bergy_status list_manifests(planner *state, const bg_snapshot *snapshot, bergy_error *error) {
    const bg_plan_request *request = state->request;
    bg_arena arena = {0};
    bg_manifest_list list = {0};
    bergy_status status = bg_manifest_list_read(bg_storage_for_planning(request->storage), request->table,
                                                snapshot, &arena, &list, error);
    for (size_t i = 0; status == BERGY_OK && i < list.count; i++) {
        bg_manifest *manifest = &list.items[i];
        const bool is_wanted =
            !request->only_added || (manifest->snapshot_id == snapshot->id && !manifest->holds_deletes);
        if (is_wanted && !(bg_manifest_keep(manifest, &state->scratch) &&
                           bg_manifest_list_add(&state->manifests, manifest, &state->scratch))) {
            status = BG_FAIL_MEMORY(error);
        }
    }
    bg_arena_release(&arena);
    return status;
}

static bergy_status make_plan(planner *state, bergy_error *error) {
    const bg_plan_request *request = state->request;
    bg_plan *plan = state->plan;
    for (size_t i = 0; i < request->snapshot_count; i++) {
        BG_TRY(list_manifests(state, request->snapshots[i], error));
    }
    state->projections = BG_NEW(&state->scratch, bg_projection, request->table->spec_count);
    state->field_ids = BG_NEW(&state->scratch, int32_t, request->filter.predicate_count);
    size_t most_jobs = 0;
    for (size_t i = 0; i < state->manifests.count; i++) {
        most_jobs += bg_manifest_part_count(&state->manifests.items[i]);
    }
    state->jobs = BG_NEW(&state->scratch, manifest_job, most_jobs);
    state->visitors = BG_NEW(&state->scratch, bg_entry_visitor, most_jobs);
    BG_TRY_ALLOC(state->projections && state->field_ids && state->jobs && state->visitors, error);
    bg_expr_visit(request->filter.root, note_field, state);

    void *found;
    size_t size;
    BG_TRY(read_manifests(state, true, &found, &size, error));
    BG_TRY(bg_delete_index_build(&plan->deletes, found, size / sizeof(bg_delete_file), error));
    BG_TRY(read_manifests(state, false, &found, &size, error));
    plan->tasks = found;
    plan->summary.files_planned = (int64_t)(size / sizeof(bg_scan_task));
    summarise(state);
    return count_applied_deletes(state, error);
}

static bergy_status narrow_plan(planner *state, const bg_plan *wider, bergy_error *error) {
    bg_plan *plan = state->plan;
    const bg_expr *filter = state->request->filter.root;
    const size_t count = (size_t)wider->summary.files_planned;
    bg_scan_task *kept = BG_NEW(&plan->arena, bg_scan_task, count);
    state->projections = BG_NEW(&state->scratch, bg_projection, state->request->table->spec_count);
    BG_TRY_ALLOC(kept && state->projections, error);
    plan->tasks = kept;
    plan->deletes = wider->deletes;
    plan->summary = (bergy_plan_summary){.manifests_total = wider->summary.manifests_total,
                                         .files_total = wider->summary.files_planned,
                                         .rows_total = wider->summary.rows_planned};

    bg_pruner pruner = {0};
    for (size_t i = 0; i < count; i++) {
        bg_scan_task task = wider->tasks[i];
        if (!pruner.projection || pruner.projection->spec != task.file.spec) {
            BG_TRY(make_pruner(state, task.file.spec->id, task.file.path, &pruner, error));
        }
        if (!bg_pruner_may_match_partition(&pruner, filter, &task.file)) {
            plan->summary.files_skipped_by_partition++;
            continue;
        }
        task.residual = bg_pruner_residual(&pruner, filter, &plan->arena);
        BG_TRY_ALLOC(task.residual, error);
        if (task.residual->kind == BG_EXPR_FALSE) {
            plan->summary.files_skipped_by_statistics++;
        } else {
            bg_pruning_note(&plan->diagnosis, &pruner, task.residual);
            kept[plan->summary.files_planned++] = task;
        }
    }
    summarise(state);
    return count_applied_deletes(state, error);
}

bergy_status bg_plan_make(const bg_plan_request *request, bg_plan *plan, bergy_error *error) {
    *plan = (bg_plan){0};
    planner state = {request, plan, .lock = PTHREAD_MUTEX_INITIALIZER};
    bergy_status status = bg_pruning_begin(&plan->diagnosis, &request->filter, &plan->arena, error);
    if (status == BERGY_OK) {
        status = request->wider ? narrow_plan(&state, request->wider, error) : make_plan(&state, error);
    }
    if (status == BERGY_OK) {
        status =
            bg_pruning_judge_plan(&plan->diagnosis, request->filter.root, request->table->schema->root.type,
                                  &plan->arena, &plan->summary, error);
    }
    release_jobs(&state);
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
