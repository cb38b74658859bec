#include "scan/read.h"

#include "scan/pipeline.h"
#include "scan/task_reader.h"
#include "spec/arrow_schema.h"
#include "storage/location.h"
#include "storage/read_hint.h"

/* A disk takes longer to find a small file than we take to decode it, so such files are asked for early. */
#define SMALL_FILE_SIZE ((int64_t)BG_MIB)
#define FILES_AHEAD 16

typedef struct task_source {
    bg_batch_source source;
    bg_read_request request;
    bg_arena arena;
    bg_arrow_field schema;
    bg_delete_store *deletes;
    bg_pipeline *pipeline;
} task_source;

static bergy_status open_task(void *context, size_t index, bg_file_reader **reader, bergy_error *error) {
    task_source *tasks = context;
    const bg_read_request *request = &tasks->request;
    const size_t ahead = index + FILES_AHEAD;
    if (request->limit < 0 && ahead < request->task_count &&
        request->tasks[ahead].file.file_size <= SMALL_FILE_SIZE) {
        bg_local_will_read(request->tasks[ahead].file.path);
    }
    return bg_task_reader_open(request, &tasks->schema, tasks->deletes, &request->tasks[index], reader,
                               error);
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    task_source *tasks = (task_source *)source;
    BG_TRY(bg_pipeline_next(tasks->pipeline, batch, error));
    tasks->request.counters->rows_returned += (int64_t)batch->length;
    return BERGY_OK;
}

size_t bg_read_last_task(const bg_batch_source *source) {
    return bg_pipeline_last_file(((const task_source *)source)->pipeline);
}

static void free_source(bg_batch_source *source) {
    task_source *tasks = (task_source *)source;
    bg_pipeline_free(tasks->pipeline);
    bg_delete_store_free(tasks->deletes);
    bg_arena_release(&tasks->arena);
    bg_free(tasks);
}

size_t bg_count_needed_tasks(const bg_scan_task *tasks, size_t task_count, int64_t limit) {
    int64_t missing = limit;
    size_t count = 0;
    for (; count < task_count && (limit < 0 || missing > 0); count++) {
        const bg_scan_task *task = &tasks[count];
        if (missing > 0 && bg_task_is_whole(task) && task->file.record_count > 0) {
            missing -= task->file.record_count;
        }
    }
    return count;
}

bergy_status bg_read_open(const bg_read_request *request, bg_batch_source **source, bergy_error *error) {
    task_source *tasks = bg_calloc(1, sizeof *tasks);
    BG_TRY_ALLOC(tasks, error);
    tasks->source = (bg_batch_source){.schema = &tasks->schema, .next = next_batch, .free = free_source};
    tasks->request = *request;

    const bg_pipeline_files files = {
        .count = bg_count_needed_tasks(request->tasks, request->task_count, request->limit),
        .context = tasks,
        .open = open_task,
        .is_remote = request->task_count > 0 && !bg_location_local_path(request->tasks->file.path)};
    bergy_status status = bg_struct_to_arrow(request->projection, &tasks->arena, &tasks->schema, error);
    if (status == BERGY_OK) {
        status = bg_delete_store_create(&tasks->request, files.count, &tasks->deletes, error);
    }
    if (status == BERGY_OK) {
        status = bg_pipeline_create(&files, request->limit, &tasks->pipeline, error);
    }
    if (status != BERGY_OK) {
        free_source(&tasks->source);
        return status;
    }
    *source = &tasks->source;
    return BERGY_OK;
}
