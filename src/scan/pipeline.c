/* A job reads one part of a file. Jobs form a list in the order of their rows, and so do the slices of each.
 *
 * Invariants:
 * - One lock guards the lists and counts. Readers work outside it, and no task ever waits.
 * - A job that has not started stands for all that follows in its file, or for a whole file that is not
 *   open yet. Nothing after it in the list is given new work.
 * - Work is started only within the memory budget, but for the first job that has rows left: that may
 *   always be a few slices ahead of the consumer, so the pipeline cannot stall.
 * - A slice is delivered, and a part closed, only once no lane has work left on it. */
#include "scan/pipeline.h"

#include "base/cancel.h"
#include "base/pool.h"
#include "base/resources.h"
#include "scan/slice.h"

#include <pthread.h>

#define SLICES_AHEAD 3
#define BUDGET_PER_THREAD (16 * BG_MIB)
#define PIPELINES_IN_MEMORY_LIMIT 4
#define JOBS_PER_THREAD 4
#define REMOTE_FACTOR 4
/* Stands for a file's first part until the file is open. */
#define UNOPENED_MEMORY (2 * BG_MIB)
/* A part under this size is not worth a task for each lane. */
#define SMALL_PART_SIZE (512 * BG_KIB)
/* A task's order is its file, then its part, then its slice. Overflow would only cost speed. */
#define ORDER_BITS 20

typedef struct queued_slice {
    bg_slice slice;
    struct queued_slice *next;
    int64_t order;
    size_t lanes_left;
    size_t memory;
    bool is_decoded;
} queued_slice;

typedef struct lane_task {
    bg_task task;
    struct job *job;
    queued_slice *slice; /* NULL while idle */
} lane_task;

typedef struct open_file {
    bg_file_reader *reader;
    size_t job_count;
} open_file;

typedef struct job {
    bg_task task; /* opens what is not open, and selects one slice */
    bg_pipeline *pipeline;
    struct job *next;
    size_t file_index;
    size_t part_index;

    open_file *file;
    bg_part *part;
    lane_task *lanes;
    size_t lane_count; /* 0 when the selecting task reads the lanes itself */
    bg_slice_sizer sizer;
    size_t memory;

    bool has_started;
    bool is_selecting;
    bool is_exhausted;
    bool must_rewind;

    queued_slice *first_slice;
    queued_slice *last_slice;
    size_t slice_count;
    size_t undecoded_count;
    int64_t next_order;
} job;

struct bg_pipeline {
    bg_pipeline_files files;
    bg_group group;
    pthread_mutex_t lock;
    atomic_bool is_stopping;
    atomic_bool has_news; /* the consumer has a slice to take, or has reached the end */

    job *jobs;
    size_t next_file;
    size_t last_delivered_file;
    size_t memory;
    size_t budget;
    size_t job_limit; /* grows from one under a row limit, which the first jobs may fill */
    int64_t rows_wanted;
};

static size_t breadth(const bg_pipeline *pipeline) {
    return bergy_runtime_threads() * (pipeline->files.is_remote ? REMOTE_FACTOR : 1);
}

static size_t most_jobs(const bg_pipeline *pipeline) {
    return JOBS_PER_THREAD * breadth(pipeline);
}

static const bg_file_format_reader *format_of(const job *work) {
    return work->file->reader->format;
}

static bool should_stop(bg_pipeline *pipeline) {
    return pipeline->is_stopping || bg_group_has_failed(&pipeline->group);
}

static void charge(bg_pipeline *pipeline, size_t *account, size_t memory) {
    pipeline->memory += memory - *account;
    *account = memory;
}

static queued_slice *pop_slice(job *work) {
    queued_slice *first = work->first_slice;
    work->first_slice = first->next;
    work->slice_count--;
    charge(work->pipeline, &first->memory, 0);
    return first;
}

static void free_slice(queued_slice *queued) {
    bg_slice_release(&queued->slice);
    bg_free(queued);
}

static void close_part(job *work) {
    if (work->part) {
        format_of(work)->close_part(work->part);
    }
    if (work->file && --work->file->job_count == 0) {
        if (work->file->reader) {
            format_of(work)->close(work->file->reader);
        }
        bg_free(work->file);
    }
    work->part = NULL;
    work->file = NULL;
    charge(work->pipeline, &work->memory, 0);
}

static void remove_job(job **link) {
    job *work = *link;
    *link = work->next;
    while (work->first_slice) {
        free_slice(pop_slice(work));
    }
    close_part(work);
    bg_free(work->lanes);
    bg_free(work);
}

static bergy_status run_select(bg_task *task, bergy_error *error);

static bergy_status insert_job(bg_pipeline *pipeline, job **link, size_t file_index, size_t part_index,
                               open_file *file, bergy_error *error) {
    job *work = bg_calloc(1, sizeof *work);
    BG_TRY_ALLOC(work, error);
    *work = (job){.task.run = run_select,
                  .pipeline = pipeline,
                  .next = *link,
                  .file_index = file_index,
                  .part_index = part_index,
                  .file = file};
    work->next_order = (int64_t)(((file_index << ORDER_BITS) + part_index) << ORDER_BITS);
    if (file) {
        file->job_count++;
    }
    *link = work;
    return BERGY_OK;
}

/* Once a job's file is open: accounts for its part, and lets a new job stand for the parts after it. */
static bergy_status claim_part(job *work, bergy_error *error) {
    const bg_file_reader *reader = work->file->reader;
    if (work->part_index < reader->part_count) {
        charge(work->pipeline, &work->memory, reader->format->part_memory(reader, work->part_index));
    }
    if (work->part_index + 1 < reader->part_count) {
        return insert_job(work->pipeline, &work->next, work->file_index, work->part_index + 1, work->file,
                          error);
    }
    return BERGY_OK;
}

static bergy_status start_job(job *work, bergy_error *error) {
    work->has_started = true;
    if (work->file) {
        return claim_part(work, error);
    }
    charge(work->pipeline, &work->memory, UNOPENED_MEMORY);
    return BERGY_OK;
}

static void submit_select(job *work) {
    work->is_selecting = true;
    /* Just ahead of the lanes of the slice before, so that they do not run dry. */
    work->task.order = work->next_order - 1;
    /* A remote part is asked for before all decoding, so that it has arrived when its turn comes. */
    if (!work->part && work->pipeline->files.is_remote) {
        work->task.order = work->next_order | INT64_MIN;
    }
    bg_group_submit(&work->pipeline->group, &work->task);
}

/* Closes what is done. Returns whether the job has nothing left to deliver either. */
static bool tidy_job(job *work) {
    const bool is_done = work->is_exhausted && work->undecoded_count == 0 && !work->must_rewind;
    if (is_done) {
        close_part(work);
    }
    return is_done && !work->first_slice;
}

static bergy_status start_work(bg_pipeline *pipeline, bergy_error *error) {
    size_t jobs_before = 0;
    size_t slices_before = 0;
    bool is_first_with_rows = true;

    for (job **link = &pipeline->jobs; *link || pipeline->next_file < pipeline->files.count;
         link = &(*link)->next) {
        if (!*link) {
            BG_TRY(insert_job(pipeline, link, pipeline->next_file++, 0, NULL, error));
        }
        job *work = *link;
        slices_before += work->slice_count;
        const bool has_room =
            pipeline->memory < pipeline->budget || (is_first_with_rows && slices_before < SLICES_AHEAD);

        if (!work->has_started) {
            if (!has_room || jobs_before >= pipeline->job_limit) {
                break;
            }
            BG_TRY(start_job(work, error));
        }
        if (has_room && !work->is_selecting && !work->is_exhausted && !work->must_rewind &&
            work->undecoded_count < SLICES_AHEAD) {
            submit_select(work);
        }
        is_first_with_rows &= work->is_exhausted;
        jobs_before++;
    }
    return BERGY_OK;
}

/* Follows every change of state. */
static bergy_status schedule(bg_pipeline *pipeline, bergy_error *error) {
    for (job **link = &pipeline->jobs; *link;) {
        if (tidy_job(*link)) {
            remove_job(link);
            pipeline->job_limit = BG_MIN(2 * pipeline->job_limit, most_jobs(pipeline));
        } else {
            link = &(*link)->next;
        }
    }
    if (!should_stop(pipeline)) {
        BG_TRY(start_work(pipeline, error));
    }

    const job *first = pipeline->jobs;
    pipeline->has_news = !first || (first->first_slice && first->first_slice->is_decoded);
    return BERGY_OK;
}

static void submit_lane(lane_task *lane, queued_slice *queued) {
    lane->slice = queued;
    if (queued) {
        lane->task.order = queued->order;
        bg_group_submit(&lane->job->pipeline->group, &lane->task);
    }
}

/* Runs outside the lock, after the slice's last lane. */
static bergy_status complete_slice(job *work, queued_slice *queued, bergy_error *error) {
    bg_pipeline *pipeline = work->pipeline;
    if (!queued->slice.is_too_large) {
        BG_TRY_IN(format_of(work)->finish(work->part, &queued->slice, error), error, "%s",
                  work->file->reader->location);
    }
    const size_t memory = bg_slice_memory(&queued->slice);

    pthread_mutex_lock(&pipeline->lock);
    charge(pipeline, &queued->memory, memory);
    bg_slice_sizer_learn(&work->sizer, &queued->slice, memory);
    queued->is_decoded = true;
    work->undecoded_count--;
    work->must_rewind |= queued->slice.is_too_large;
    const bergy_status status = schedule(pipeline, error);
    pthread_mutex_unlock(&pipeline->lock);
    return status;
}

static bergy_status read_lane(job *work, size_t lane, queued_slice *queued, bergy_error *error) {
    if (!queued->slice.is_too_large) {
        BG_TRY_IN(format_of(work)->read_lane(work->part, lane, &queued->slice, error), error, "%s",
                  work->file->reader->location);
    }
    return BERGY_OK;
}

static bergy_status run_lane(bg_task *task, bergy_error *error) {
    lane_task *lane = (lane_task *)task;
    job *work = lane->job;
    queued_slice *queued = lane->slice;
    if (should_stop(work->pipeline)) {
        return BERGY_OK;
    }
    BG_TRY(read_lane(work, (size_t)(lane - work->lanes), queued, error));

    pthread_mutex_lock(&work->pipeline->lock);
    /* A reader that gave up on a slice has lost its place, so the later ones are given up too. */
    if (queued->slice.is_too_large) {
        work->must_rewind = true;
        if (queued->next) {
            queued->next->slice.is_too_large = true;
        }
    }
    const bool is_last = --queued->lanes_left == 0;
    submit_lane(lane, queued->next);
    pthread_mutex_unlock(&work->pipeline->lock);
    return is_last ? complete_slice(work, queued, error) : BERGY_OK;
}

static bergy_status open_job_file(job *work, bergy_error *error) {
    bg_pipeline *pipeline = work->pipeline;
    work->file = bg_calloc(1, sizeof *work->file);
    BG_TRY_ALLOC(work->file, error);
    work->file->job_count = 1;
    BG_TRY(pipeline->files.open(pipeline->files.context, work->file_index, &work->file->reader, error));

    pthread_mutex_lock(&pipeline->lock);
    bergy_status status = claim_part(work, error);
    if (status == BERGY_OK) {
        status = schedule(pipeline, error);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return status;
}

static bergy_status open_job_part(job *work, bergy_error *error) {
    bg_file_reader *reader = work->file->reader;
    BG_TRY_IN(reader->format->open_part(reader, work->part_index, &work->part, error), error, "%s",
              reader->location);
    work->sizer = bg_slice_sizer_for(work->part);
    if (work->part->size < SMALL_PART_SIZE || bergy_runtime_threads() == 1) {
        return BERGY_OK;
    }

    work->lanes = bg_calloc(work->part->lane_count, sizeof *work->lanes);
    BG_TRY_ALLOC(work->lanes, error);
    for (; work->lane_count < work->part->lane_count; work->lane_count++) {
        work->lanes[work->lane_count] = (lane_task){.task.run = run_lane, .job = work};
    }
    return BERGY_OK;
}

/* Leaves the slice with no selected rows when the job has no more. */
static bergy_status select_slice(job *work, queued_slice *queued, bergy_error *error) {
    if (!work->file) {
        BG_TRY(open_job_file(work, error));
    }
    if (work->part_index >= work->file->reader->part_count) {
        return BERGY_OK;
    }
    if (!work->part) {
        BG_TRY(open_job_part(work, error));
    }

    pthread_mutex_lock(&work->pipeline->lock);
    const bg_slice_bounds bounds = {bg_slice_sizer_next(&work->sizer),
                                    (size_t)BG_MAX(work->pipeline->rows_wanted - work->sizer.rows_queued, 1)};
    pthread_mutex_unlock(&work->pipeline->lock);
    BG_TRY_IN(format_of(work)->select(work->part, bounds, &queued->slice, error), error, "%s",
              work->file->reader->location);

    const bool reads_lanes = work->lane_count == 0 && queued->slice.selected_count > 0;
    for (size_t lane = 0; reads_lanes && lane < work->part->lane_count; lane++) {
        BG_TRY(read_lane(work, lane, queued, error));
    }
    return BERGY_OK;
}

static void queue_slice(job *work, queued_slice *queued) {
    if (work->must_rewind) {
        queued->slice.is_too_large = true;
    }
    work->must_rewind |= queued->slice.is_too_large;
    queued->order = work->next_order++;
    queued->lanes_left = work->lane_count;
    charge(work->pipeline, &queued->memory, bg_slice_sizer_take(&work->sizer, &queued->slice));

    *(work->first_slice ? &work->last_slice->next : &work->first_slice) = queued;
    work->last_slice = queued;
    work->slice_count++;
    work->undecoded_count++;
    for (size_t i = 0; i < work->lane_count; i++) {
        if (!work->lanes[i].slice) {
            submit_lane(&work->lanes[i], queued);
        }
    }
}

static bergy_status run_select(bg_task *task, bergy_error *error) {
    job *work = (job *)task;
    bg_pipeline *pipeline = work->pipeline;
    if (should_stop(pipeline)) {
        return BERGY_OK;
    }
    queued_slice *queued = bg_calloc(1, sizeof *queued);
    BG_TRY_ALLOC(queued, error);
    bergy_status status = select_slice(work, queued, error);
    if (status != BERGY_OK) {
        free_slice(queued);
        return status;
    }

    const bool has_rows = queued->slice.selected_count > 0;
    const bool is_read = has_rows && work->lane_count == 0;
    pthread_mutex_lock(&pipeline->lock);
    if (has_rows) {
        queue_slice(work, queued);
    } else {
        free_slice(queued);
    }
    work->is_selecting = false;
    work->is_exhausted =
        !has_rows || work->part->is_exhausted || work->sizer.rows_queued >= pipeline->rows_wanted;
    status = schedule(pipeline, error);
    pthread_mutex_unlock(&pipeline->lock);
    return status == BERGY_OK && is_read ? complete_slice(work, queued, error) : status;
}

/* Drops the first job's slices, of which the first is too large, and has it go on from there in smaller ones.
 */
static bergy_status rewind_first_job(bg_pipeline *pipeline, bergy_error *error) {
    BG_TRY(bg_group_wait(&pipeline->group, error));
    job *work = pipeline->jobs;
    const bg_slice *failed = &work->first_slice->slice;
    format_of(work)->rewind(work->part, failed->first_position);
    bg_slice_sizer_shrink(&work->sizer, failed);

    while (work->first_slice) {
        free_slice(pop_slice(work));
    }
    work->must_rewind = false;
    work->is_exhausted = false;
    return BERGY_OK;
}

static bool has_news(void *context) {
    return ((bg_pipeline *)context)->has_news;
}

/* Takes the first slice if it is ready, and sets `*is_at_end` or `*must_rewind` when those hold. */
static bergy_status take_batch(bg_pipeline *pipeline, bg_column *batch, bool *is_at_end, bool *must_rewind,
                               bergy_error *error) {
    pthread_mutex_lock(&pipeline->lock);
    job *work = pipeline->jobs;
    queued_slice *first = work ? work->first_slice : NULL;

    *must_rewind = first && first->is_decoded && first->slice.is_too_large;
    if (first && first->is_decoded && !*must_rewind) {
        work->sizer.rows_queued -= (int64_t)first->slice.selected_count;
        bg_slice_move_batch(&first->slice, (size_t)pipeline->rows_wanted, batch);
        pipeline->rows_wanted -= (int64_t)batch->length;
        pipeline->last_delivered_file = work->file_index;
        free_slice(pop_slice(work));
    }
    if (pipeline->rows_wanted == 0) {
        pipeline->is_stopping = true;
    }

    const bergy_status status = schedule(pipeline, error);
    *is_at_end = !pipeline->jobs && pipeline->next_file == pipeline->files.count;
    pthread_mutex_unlock(&pipeline->lock);
    return status;
}

bergy_status bg_pipeline_next(bg_pipeline *pipeline, bg_column *batch, bergy_error *error) {
    bergy_status status = BERGY_OK;
    bool is_at_end = false;
    while (status == BERGY_OK && batch->length == 0 && !is_at_end && pipeline->rows_wanted > 0) {
        bool must_rewind = false;
        status = bg_group_wait_until(&pipeline->group, has_news, pipeline, error);
        status = status == BERGY_OK ? bg_cancel_check(error) : status;
        if (status == BERGY_OK) {
            status = take_batch(pipeline, batch, &is_at_end, &must_rewind, error);
        }
        if (status == BERGY_OK && must_rewind) {
            status = rewind_first_job(pipeline, error);
        }
    }

    if (status != BERGY_OK) {
        pipeline->is_stopping = true;
        bg_column_release(batch);
    }
    return status;
}

size_t bg_pipeline_last_file(const bg_pipeline *pipeline) {
    return pipeline->last_delivered_file;
}

bergy_status bg_pipeline_create(const bg_pipeline_files *files, int64_t limit, bg_pipeline **created,
                                bergy_error *error) {
    BG_TRY(bg_resources_check(error));
    bg_pipeline *pipeline = bg_calloc(1, sizeof *pipeline);
    BG_TRY_ALLOC(pipeline, error);
    if (pthread_mutex_init(&pipeline->lock, NULL) != 0) {
        bg_free(pipeline);
        return BG_FAIL_MEMORY(error);
    }

    pipeline->files = *files;
    pipeline->rows_wanted = limit < 0 ? INT64_MAX : limit;
    pipeline->job_limit = limit < 0 ? most_jobs(pipeline) : 1;
    pipeline->budget = BG_MIN(breadth(pipeline) * BUDGET_PER_THREAD,
                              bergy_runtime_memory_limit() / PIPELINES_IN_MEMORY_LIMIT);
    *created = pipeline;
    return BERGY_OK;
}

void bg_pipeline_free(bg_pipeline *pipeline) {
    if (!pipeline) {
        return;
    }
    /* A failure in rows that nobody asked for concerns nobody. */
    pipeline->is_stopping = true;
    pipeline->group.is_cancelled = true;
    (void)bg_group_wait(&pipeline->group, NULL);

    while (pipeline->jobs) {
        remove_job(&pipeline->jobs);
    }
    pthread_mutex_destroy(&pipeline->lock);
    bg_free(pipeline);
}
