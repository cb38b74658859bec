#include "format/text/pass.h"

#include "base/cancel.h"
#include "base/limits.h"
#include "base/resources.h"
#include "format/text/csv.h"
#include "format/text/json.h"
#include "format/text/text_input.h"

#include <inttypes.h>

/* A chunk should stay in a core's cache, but have rows enough to pay for each column. */
#define CHUNK_SIZE (256 * BG_KIB)
#define CHUNK_SIZE_PER_COLUMN BG_KIB
#define LARGEST_CHUNK_SIZE (4 * BG_MIB)
/* Batches should be larger still. */
#define CUTS_PER_BATCH 2
#define JOBS_PER_THREAD 4
/* What a job may hold, with its batch, as a share of the memory budget. */
#define BUDGET_PER_JOB (16 * BG_MIB)
#define FEWEST_JOBS 2
/* A layout is found from so many lines, unless they are very long. */
#define LAYOUT_LINES 20
#define LARGEST_LAYOUT_SIZE (16 * BG_MIB)

struct bg_text_pass {
    bg_pass_request request;
    bg_group group;

    size_t opened_count;
    bg_text_input input; /* of the last file opened, until it ends */
    bg_pile rest;        /* what followed the last chunk */
    bg_pile marks;
    int64_t next_line;
    size_t next_cut;

    bool lends_first;
    size_t first;
    size_t count;
    size_t capacity;
    bg_text_job jobs[]; /* a ring */
};

bergy_status bg_text_pass_create(const bg_pass_request *request, bg_text_pass **created, bergy_error *error) {
    BG_TRY(bg_resources_check(error));
    const size_t wanted = JOBS_PER_THREAD * bergy_runtime_threads();
    const size_t affordable = bergy_runtime_memory_limit() / BUDGET_PER_JOB;
    const size_t capacity = BG_MAX(BG_MIN(wanted, affordable), (size_t)FEWEST_JOBS);
    bg_text_pass *pass = bg_calloc(1, sizeof *pass + capacity * sizeof *pass->jobs);
    BG_TRY_ALLOC(pass, error);
    pass->request = *request;
    pass->capacity = capacity;
    *created = pass;
    return BERGY_OK;
}

static bergy_status run_job(bg_task *task, bergy_error *unused) {
    (void)unused;
    bg_text_job *job = (bg_text_job *)task;
    const bg_pass_request *request = &job->pass->request;
    job->failure.status = bg_cancel_check(&job->failure);
    if (job->failure.status == BERGY_OK) {
        job->failure.status = request->work(job, request->context, &job->failure);
    }
    atomic_store(&job->is_done, true);
    return BERGY_OK;
}

static void submit(bg_text_pass *pass, bg_text_job *job) {
    job->task = (bg_task){run_job};
    job->pass = pass;
    atomic_store(&job->is_done, false);
    bg_group_submit(&pass->group, &job->task);
}

static bergy_status open_file(bg_text_pass *pass, const bg_text_file *file, bergy_error *error) {
    pass->input.decoder.encoding = file->encoding ? file->encoding : file->options->encoding;
    pass->next_line = 1;
    pass->next_cut = 0;
    BG_TRY(file->storage->open(file->storage, file->location, BG_SIZE_UNKNOWN, &pass->input.file, error));
    if (pass->input.file->size != file->size) {
        return BG_FAIL(error, BERGY_IO_FAILED, "%s changed while it was read", file->name);
    }
    return BERGY_OK;
}

static bergy_status read_text(bg_text_pass *pass, size_t size, bg_pile *text, bergy_error *error) {
    BG_TRY(bg_cancel_check(error));
    BG_TRY(bg_text_input_read(&pass->input, size, text, error));
    text->block->data[text->size] = 0;
    return BERGY_OK;
}

/* Doubles the text, once that is longer than a chunk. */
static bergy_status read_more(bg_text_pass *pass, bg_pile *text, bergy_error *error) {
    if (text->size >= BG_MAX_TEXT_RECORD_SIZE) {
        return BG_FAIL(error, BERGY_INVALID_DATA,
                       "line %" PRId64
                       ": a record goes on for over %zu MiB; a quote or bracket may never be closed",
                       pass->next_line, BG_MAX_TEXT_RECORD_SIZE / BG_MIB);
    }
    const size_t size = BG_MIN(text->size, BG_MAX_TEXT_RECORD_SIZE - text->size);
    return read_text(pass, BG_MAX(size, CHUNK_SIZE), text, error);
}

static bergy_status find_layout(bg_text_pass *pass, bg_text_file *file, bg_pile *text, bergy_error *error) {
    BG_TRY(read_more(pass, text, error));
    const bg_bytes mark = bg_bytes_of_text(BG_BYTE_ORDER_MARK);
    file->data_start = bg_bytes_starts_with(bg_bytes_of(text->block->data, text->size), mark) ? mark.size : 0;
    if (!bg_json_find_layout(file, bg_pile_bytes(text))) {
        const int64_t lines = LAYOUT_LINES + BG_MIN(file->options->header_line, INT32_MAX);
        while (!pass->input.has_ended && text->size < LARGEST_LAYOUT_SIZE &&
               bg_count_line_breaks(bg_pile_bytes(text)) < lines) {
            BG_TRY(read_more(pass, text, error));
        }
        BG_TRY(
            bg_csv_find_layout(file, bg_pile_bytes(text), pass->input.has_ended, pass->request.arena, error));
    }
    file->has_layout = true;
    return BERGY_OK;
}

/* Reads until the text has a whole record after the job's position, and gives the end of the last. With no
 * more to read, it leaves `*end` at 0. */
static bergy_status find_end(bg_text_pass *pass, bg_text_job *job, size_t *end, bergy_error *error) {
    const bg_text_file *file = job->file;
    const size_t for_columns = BG_MIN(file->columns.field_count * CHUNK_SIZE_PER_COLUMN, LARGEST_CHUNK_SIZE);
    while (!pass->input.has_ended) {
        if (job->text.size >= BG_MAX(for_columns, CHUNK_SIZE) && job->text.size > job->position) {
            const bg_bytes text =
                bg_bytes_of(job->text.block->data + job->position, job->text.size - job->position);
            BG_TRY(file->is_json ? bg_json_find_end_of_records(text, &pass->marks, end, error)
                                 : bg_find_end_of_records(text, file->csv.dialect, &pass->marks, end, error));
            if (*end > 0) {
                *end += job->position;
                return BERGY_OK;
            }
        }
        BG_TRY(read_more(pass, &job->text, error));
    }
    return BERGY_OK;
}

/* The same, and keeps the cut for later passes. */
static bergy_status find_cut(bg_text_pass *pass, bg_text_job *job, size_t *end, bergy_error *error) {
    bg_text_file *file = job->file;
    BG_TRY(find_end(pass, job, end, error));
    if (*end == 0) {
        return BERGY_OK;
    }
    bg_cut *cuts = bg_arena_grow(pass->request.arena, (void *)file->cuts, file->cut_count, sizeof *cuts);
    BG_TRY_ALLOC(cuts, error);
    const int64_t line_count = bg_count_line_breaks(bg_bytes_of(job->text.block->data, *end));
    cuts[file->cut_count++] = (bg_cut){(uint32_t)*end, (uint32_t)line_count};
    file->cuts = cuts;
    pass->next_line += line_count;
    return BERGY_OK;
}

/* Reads up to a cut that is known. After the last, it reads the rest, and leaves `*end` at 0. */
static bergy_status follow_cuts(bg_text_pass *pass, bg_text_job *job, size_t *end, bergy_error *error) {
    const bg_text_file *file = job->file;
    for (size_t i = 0; i < CUTS_PER_BATCH && pass->next_cut < file->cut_count; i++, pass->next_cut++) {
        *end += file->cuts[pass->next_cut].size;
        pass->next_line += file->cuts[pass->next_cut].line_count;
    }
    while (!pass->input.has_ended && (*end == 0 || job->text.size < *end)) {
        BG_TRY(*end == 0 ? read_more(pass, &job->text, error)
                         : read_text(pass, BG_MAX(*end - job->text.size, BG_KIB), &job->text, error));
    }
    return job->text.size < *end ? BG_FAIL(error, BERGY_IO_FAILED, "it changed while it was read") : BERGY_OK;
}

static bergy_status cut_chunk(bg_text_pass *pass, bg_text_job *job, bool is_first, bergy_error *error) {
    const int64_t offset = pass->input.offset;
    const int64_t first_line = pass->next_line;
    job->text.size = 0;
    BG_TRY_ALLOC(bg_pile_append(&job->text, bg_pile_data(&pass->rest), pass->rest.size), error);
    job->text.block->data[job->text.size] = 0;
    BG_TRY(job->file->has_layout ? BERGY_OK : find_layout(pass, job->file, &job->text, error));
    job->position = is_first ? job->file->data_start : 0;

    size_t end = 0;
    BG_TRY(job->file->is_cut ? follow_cuts(pass, job, &end, error) : find_cut(pass, job, &end, error));
    job->is_last = end == 0;
    end = job->is_last ? job->text.size : end;
    uint8_t *text = job->text.block->data;
    pass->rest.size = 0;
    BG_TRY_ALLOC(bg_pile_append(&pass->rest, text + end, job->text.size - end), error);
    text[end] = 0;

    job->chunk = (bg_chunk){bg_bytes_of(text, end), first_line};
    job->position = BG_MIN(job->position, end);
    job->is_ascii = !pass->input.decoder.encoding;
    job->stored_size = pass->input.offset - offset;
    return BERGY_OK;
}

static bergy_status add_job(bg_text_pass *pass, bergy_error *error) {
    bg_text_job *job = &pass->jobs[(pass->first + pass->count) % pass->capacity];
    const bool is_first = !pass->input.file;
    pass->opened_count += is_first;
    bg_text_file *file = job->file = &pass->request.files[pass->opened_count - 1];
    BG_TRY(is_first ? open_file(pass, file, error) : BERGY_OK);
    BG_TRY_IN(cut_chunk(pass, job, is_first, error), error, "%s", file->name);
    if (job->is_last) {
        file->is_cut = true;
        file->codec = pass->input.codec;
        file->encoding = pass->input.decoder.encoding ? pass->input.decoder.encoding : BG_UTF8;
        bg_text_input_close(&pass->input);
    }
    pass->count++;
    submit(pass, job);
    return BERGY_OK;
}

static bergy_status take_back_first(bg_text_pass *pass, bergy_error *error) {
    bg_text_job *job = &pass->jobs[pass->first];
    pass->lends_first = false;
    if (job->position < job->chunk.text.size) {
        submit(pass, job);
        return BERGY_OK;
    }
    pass->first = (pass->first + 1) % pass->capacity;
    pass->count--;
    return pass->request.progress.advance(pass->request.progress.context, job->stored_size, error);
}

static bool is_done(void *job) {
    return atomic_load(&((bg_text_job *)job)->is_done);
}

bergy_status bg_text_pass_next(bg_text_pass *pass, bg_text_job **job, bergy_error *error) {
    *job = NULL;
    BG_TRY(pass->lends_first ? take_back_first(pass, error) : BERGY_OK);
    while (pass->count < pass->capacity &&
           (pass->input.file || pass->opened_count < pass->request.file_count)) {
        BG_TRY(add_job(pass, error));
    }
    if (pass->count == 0) {
        return BERGY_OK;
    }

    bg_text_job *first = &pass->jobs[pass->first];
    BG_TRY(bg_group_wait_until(&pass->group, is_done, first, error));
    if (!is_done(first) || first->failure.status == BERGY_CANCELLED) {
        return BG_FAIL(error, BERGY_CANCELLED, "cancelled");
    }
    if (first->failure.status != BERGY_OK) {
        bg_error_add_context(&first->failure, "%s", first->file->name);
        return bg_error_copy(error, &first->failure);
    }
    pass->lends_first = true;
    *job = first;
    return BERGY_OK;
}

void bg_text_pass_free(bg_text_pass *pass) {
    if (!pass) {
        return;
    }
    atomic_store(&pass->group.is_cancelled, true);
    (void)bg_group_wait(&pass->group, NULL);
    for (bg_text_job *job = pass->jobs; job < pass->jobs + pass->capacity; job++) {
        bg_pile_release(&job->text);
        bg_pile_release(&job->marks);
        bg_pile_release(&job->cells);
        bg_buffer_release(&job->scratch);
        bg_arena_release(&job->arena);
        bg_appender_release(&job->rows);
        bg_column_release(&job->batch);
    }
    bg_text_input_close(&pass->input);
    bg_pile_release(&pass->rest);
    bg_pile_release(&pass->marks);
    bg_free(pass);
}
