#include "change/job.h"

#include "base/clock.h"
#include "base/resources.h"
#include "base/sized.h"
#include "scan/shipping/files.h"
#include "scan/shipping/table.h"
#include "storage/location.h"
#include "write/layout.h"

#include <stdlib.h>

bergy_status bg_job_init(bergy_job *job, bg_change *change, size_t task_count) {
    *job = (bergy_job){change, .tasks = BG_NEW(&change->arena, bergy_bytes, task_count),
                       .is_answered = BG_NEW(&change->arena, bool, task_count),
                       .written = BG_NEW(&change->arena, bg_file_list, task_count)};
    BG_TRY_ALLOC(job->tasks && job->is_answered && job->written, change->error);
    job->task_count = task_count;
    return bg_random_uuid(job->tag, change->error);
}

void bg_job_release(bergy_job *job) {
    for (size_t i = 0; i < job->task_count; i++) {
        bergy_bytes_free(&job->tasks[i]);
    }
}

void bg_job_begin_task(const bergy_job *job, size_t index, bg_envelope_kind kind, bg_buffer *out) {
    const bergy_transaction *transaction = job->change->transaction;
    bg_envelope_begin(out, kind);
    bg_pack_text(out, job->tag);
    bg_avro_write_long(out, (int64_t)index);
    bg_pack_table(out, transaction->table, transaction->current, transaction->current->schema);
}

bergy_status bergy_job_accept(bergy_job *job, bergy_bytes result, bergy_error *error) {
    bg_arena *arena = &job->change->arena;
    bg_unpacker from;
    BG_TRY(bg_envelope_open(result, BG_ENVELOPE_WRITTEN_FILES, arena, &from, error));
    const char *tag = bg_unpack_text(&from);
    BG_TRY(bg_unpacker_check(&from, error));
    if (strcmp(tag, job->tag) != 0) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the result is of another job's task");
    }
    const size_t index = (size_t)bg_unpack_within(&from, 0, (int64_t)job->task_count - 1);
    const bg_file_list files = bg_unpack_files(&from, job->change->transaction->current);
    BG_TRY(bg_unpacker_finish(&from, error));
    if (job->is_answered[index] && !job->repeats_tasks) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "task %zu has a result already", index);
    }

    bg_file_list written = job->written[index];
    for (size_t i = 0; i < files.count; i++) {
        if (!strstr(bg_location_name(files.items[i].path), job->tag)) {
            return BG_FAIL(error, BERGY_CORRUPT, "%s is no file of this job", files.items[i].path);
        }
        BG_TRY_ALLOC(bg_file_list_add(&written, &files.items[i], arena), error);
    }
    job->written[index] = written;
    job->is_answered[index] = true;
    return BERGY_OK;
}

void bergy_job_note_lost_attempt(bergy_job *job) {
    job->has_lost_attempt = true;
}

/* Also lists the names of the files, sorted. */
static bergy_status check_results(const bergy_job *job, bergy_names *names) {
    bergy_error *error = job->change->error;
    for (size_t task = 0; task < job->task_count; task++) {
        if (!job->is_answered[task] && !job->repeats_tasks) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the executor gave no result for task %zu", task);
        }
        for (size_t i = 0; i < job->written[task].count; i++) {
            const char *name = bg_location_name(job->written[task].items[i].path);
            BG_TRY_ALLOC(bg_names_add(names, bg_bytes_of_text(name)), error);
        }
    }
    const size_t count = names->count;
    bg_names_sort(names);
    return names->count == count
               ? BERGY_OK
               : BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the executor gave one result twice");
}

typedef struct sweep {
    const char *tag;
    const bergy_names *kept;
    bergy_names strays;
} sweep;

static int compare_to_name(const void *name, const void *item) {
    return strcmp(name, *(const char *const *)item);
}

static bergy_status note_if_stray(void *context, const bg_listed_file *file, bergy_error *error) {
    sweep *state = context;
    const bergy_names *kept = state->kept;
    const char *name = bg_location_name(file->location);
    if (strstr(name, state->tag) && !(kept->count && bsearch(name, (const void *)kept->items, kept->count,
                                                             sizeof(char *), compare_to_name))) {
        BG_TRY_ALLOC(bg_names_add(&state->strays, bg_bytes_of_text(file->location)), error);
    }
    return BERGY_OK;
}

/* What this misses is only an orphan, so nothing is reported. */
static void discard_strays(const bergy_job *job, const bergy_names *kept) {
    const bergy_metadata *table = job->change->transaction->current;
    const bg_storage *storage = job->change->transaction->table->storage;
    sweep state = {job->tag, kept};
    bg_file_layout layout;
    bergy_error ignored;
    if (bg_file_layout_read(&table->properties, &layout, &ignored) == BERGY_OK &&
        bg_file_layout_place(&layout, table->location, &state.strays.arena, &ignored) == BERGY_OK) {
        (void)storage->walk(storage, layout.folder, &(bg_listing_visitor){note_if_stray, &state}, &ignored);
    }
    bg_storage_discard_all(storage, state.strays.items, state.strays.count);
    bg_arena_release(&state.strays.arena);
}

static void discard_accepted(const bergy_job *job) {
    for (size_t task = 0; task < job->task_count; task++) {
        for (size_t i = 0; i < job->written[task].count; i++) {
            bg_storage_discard(job->change->transaction->table->storage, job->written[task].items[i].path);
        }
    }
}

bergy_status bg_job_run(bergy_job *job, const bergy_executor *executor) {
    bergy_error failure = {.message = "the executor failed"};
    bergy_names kept = {0};
    bergy_status status = executor->run(executor->context, job->tasks, job->task_count, job, &failure);
    status = status == BERGY_OK ? check_results(job, &kept)
                                : BG_FAIL(job->change->error, status, "%s", failure.message);
    if (status != BERGY_OK) {
        discard_accepted(job);
        kept.count = 0;
    }
    if (status != BERGY_OK || job->has_lost_attempt) {
        discard_strays(job, &kept);
    }
    bg_arena_release(&kept.arena);
    return status;
}

bergy_status bg_job_task_begin(bg_job_task *task, bergy_bytes bytes, bg_envelope_kind kind,
                               const bergy_task_options *options, bergy_error *error) {
    bergy_task_options full;
    bg_sized_read(&full, sizeof full, options);
    bergy_transaction *transaction = &task->transaction;
    *task = (bg_job_task){{transaction, {.monitor = full.monitor}, .error = error}};
    BG_TRY(bg_resources_check(error));
    BG_TRY(bg_envelope_open(bytes, kind, &task->change.arena, &task->from, error));
    const char *tag = bg_unpack_text(&task->from);
    task->index = bg_unpack_long(&task->from);
    task->from.in.failed |= strlen(tag) != BG_UUID_TEXT_SIZE - 1 || strchr(tag, '/');
    BG_TRY(bg_unpack_table(&task->from, full.properties, &transaction->table, error));

    transaction->base = transaction->current = transaction->table->metadata;
    task->request = bg_change_write_request(&task->change);
    task->request.name_tag = tag;
    task->request.memory_limit = bergy_runtime_memory_limit() / BG_MAX(full.tasks_at_once, 1);
    return BERGY_OK;
}

bergy_status bg_job_task_end(bg_job_task *task, bergy_status status, bg_file_list written,
                             bergy_bytes *result) {
    bergy_table *table = task->transaction.table;
    *result = (bergy_bytes){0};
    if (status == BERGY_OK) {
        bg_buffer out = {0};
        bg_envelope_begin(&out, BG_ENVELOPE_WRITTEN_FILES);
        bg_pack_text(&out, task->request.name_tag);
        bg_avro_write_long(&out, task->index);
        bg_pack_files(&out, written);
        status = bg_envelope_seal(&out, result, task->change.error);
    }
    for (size_t i = 0; status != BERGY_OK && i < written.count; i++) {
        bg_storage_discard(table->storage, written.items[i].path);
    }
    if (status != BERGY_OK && table) {
        bg_error_add_context(task->change.error, "cannot write files for %s", table->name);
    }
    bergy_table_free(table);
    bg_arena_release(&task->change.arena);
    return status;
}
