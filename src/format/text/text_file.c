#include "format/text/text_file.h"

#include "format/text/csv.h"
#include "format/text/encoding.h"
#include "format/text/json.h"

#include <inttypes.h>

static bergy_status survey_chunk(bg_text_job *job, const void *unused, bergy_error *error) {
    (void)unused;
    const bg_bytes text = job->chunk.text;
    const size_t valid_size = job->is_ascii ? text.size : bg_valid_utf8_size(text);
    if (valid_size < text.size) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "line %" PRId64 " is not UTF-8, so " BG_MIXED_ENCODINGS,
                       bg_chunk_line_at(&job->chunk, text.data + valid_size));
    }
    bg_arena_release(&job->arena);
    job->columns = bg_shape_start(bg_bytes_of_text(""));
    job->columns.has_object = true;
    job->empty_row_count = 0;
    job->has_bare_cell = false;
    return job->file->is_json ? bg_json_survey(job, error) : bg_csv_survey(job, error);
}

static bergy_status take_in(const bg_text_job *job, bg_arena *arena, bergy_error *error) {
    bg_text_file *file = job->file;
    file->empty_row_count += job->empty_row_count;
    file->has_bare_cell |= job->has_bare_cell;
    BG_TRY(bg_shape_merge(&file->columns, &job->columns, &job->chunk, arena, error));
    if (!job->is_last) {
        return BERGY_OK;
    }
    const bg_clues clues = bg_text_clues(file);
    bg_settle_readings(&clues, &file->columns);
    return file->is_json ? BERGY_OK : bg_csv_conclude(file, error);
}

static bergy_status survey_all(bg_text_pass *pass, bg_arena *arena, size_t *done_count, bergy_error *error) {
    for (;;) {
        bg_text_job *job;
        BG_TRY(bg_text_pass_next(pass, &job, error));
        if (!job) {
            return BERGY_OK;
        }
        BG_TRY_IN(take_in(job, arena, error), error, "%s", job->file->name);
        *done_count += job->is_last;
    }
}

/* Forgets what was found in the files. True when another survey would read one of them differently. */
static bool start_again(bg_text_file *files, size_t count) {
    bool differs = false;
    for (bg_text_file *file = files; file < files + count; file++) {
        const bool needs_backslashes = atomic_load(&file->needs_backslashes);
        differs |= needs_backslashes && !file->csv.dialect.uses_backslashes;
        if (file->has_layout || needs_backslashes) {
            *file = (bg_text_file){
                file->name,         file->location,    file->size,
                file->storage,      file->options,     file->format,
                file->prefers_tabs, needs_backslashes, .csv.dialect.uses_backslashes = needs_backslashes};
        }
    }
    return differs;
}

static bergy_status survey_from(size_t *done_count, bg_pass_request request, bergy_error *error) {
    request.files += *done_count;
    request.file_count -= *done_count;
    bg_text_pass *pass;
    BG_TRY(bg_text_pass_create(&request, &pass, error));
    const bergy_status status = survey_all(pass, request.arena, done_count, error);
    bg_text_pass_free(pass);
    return status;
}

bergy_status bg_text_survey(bg_text_file *files, size_t count, bg_text_progress progress, bg_arena *arena,
                            bergy_error *error) {
    const bg_pass_request request = {files, count, survey_chunk, NULL, progress, arena};
    size_t done = 0;
    bergy_status status = survey_from(&done, request, error);
    while (status == BERGY_INVALID_DATA && start_again(files + done, count - done)) {
        const size_t failed = done;
        const bergy_error earlier = error ? *error : (bergy_error){0};
        status = survey_from(&done, request, error);
        /* Either reading may be the one that was meant. */
        if (status == BERGY_INVALID_DATA && done == failed && error &&
            strcmp(earlier.message, error->message) != 0) {
            bg_error_add_context(error, "%s. With backslashes as escapes", earlier.message);
        }
    }
    return status;
}

bergy_status bg_text_bind(bg_text_file *file, const bg_type *columns, const bg_arrow_field *schema,
                          bg_arena *arena, bergy_error *error) {
    const bg_clues clues = bg_text_clues(file);
    bg_binding binding;
    BG_TRY_IN(bg_bind_columns(&clues, columns, schema, arena, &binding, error), error, "%s", file->name);
    file->binding = binding;
    return BERGY_OK;
}

typedef struct text_source {
    bg_batch_source source;
    bg_text_pass *pass;
} text_source;

static bergy_status read_chunk(bg_text_job *job, const void *schema, bergy_error *error) {
    BG_TRY(job->rows.field ? BERGY_OK : bg_appender_init(&job->rows, schema, error));
    BG_TRY(job->file->is_json ? bg_json_read(job, error) : bg_csv_read(job, error));
    bg_column *batch = &job->batch;
    BG_TRY(bg_appender_finish(&job->rows, batch, error));

    for (size_t i = 0; batch->length > 0 && i < batch->child_count; i++) {
        const bg_binding *column = &job->file->binding.children[i];
        if (column->filler) {
            bg_column_release(&batch->children[i]);
            BG_TRY_IN(column->filler->fill(column->filler, batch->length, &batch->children[i], error), error,
                      "column %s", column->path);
        }
    }
    return BERGY_OK;
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    while (batch->length == 0) {
        bg_text_job *job;
        bg_column_release(batch);
        BG_TRY(bg_text_pass_next(((text_source *)source)->pass, &job, error));
        if (!job) {
            break;
        }
        *batch = job->batch;
        job->batch = (bg_column){0};
    }
    return BERGY_OK;
}

static void free_source(bg_batch_source *source) {
    bg_text_pass_free(((text_source *)source)->pass);
    bg_free(source);
}

bergy_status bg_text_open(bg_text_file *files, size_t count, const bg_arrow_field *schema,
                          bg_text_progress progress, bg_batch_source **source, bergy_error *error) {
    text_source *self = bg_calloc(1, sizeof *self);
    BG_TRY_ALLOC(self, error);
    self->source = (bg_batch_source){schema, next_batch, free_source};
    const bergy_status status = bg_text_pass_create(
        &(bg_pass_request){files, count, read_chunk, schema, progress}, &self->pass, error);
    if (status != BERGY_OK) {
        free_source(&self->source);
        return status;
    }
    *source = &self->source;
    return BERGY_OK;
}
