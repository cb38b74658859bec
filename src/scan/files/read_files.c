/* Several plain files, of any formats, as one stream of one schema. */
#include <bergy/io.h>

#include "base/cancel.h"
#include "base/sized.h"
#include "column/conform.h"
#include "format/write_default.h"
#include "scan/files/columns.h"
#include "scan/files/read_parquet.h"
#include "spec/schema.h"
#include "storage/handle.h"
#include "storage/router.h"

#define PARQUET_MAGIC "PAR1"
/* The survey takes about this part of the time that a text file needs. */
#define SURVEY_SHARE 4

typedef struct files_source {
    bg_batch_source source;
    bg_arena arena;
    bergy_read_options options;
    const bg_storage *storage;
    bg_found_files list;
    bg_plain_file *files;
    bg_text_file *text_files; /* in the same order, so that a run of them is read as one */
    size_t text_count;
    const bg_type *columns;
    bg_arrow_field schema;

    size_t opened_count;
    bg_batch_source *current;
    bg_read_counters counters; /* of the current Parquet file */
    bergy_progress progress;
} files_source;

static bergy_status report(const files_source *state, int64_t more_bytes, bergy_error *error) {
    const bergy_monitor *monitor = &state->options.monitor;
    bergy_progress progress = state->progress;
    progress.bytes_done += more_bytes;
    if (monitor->on_progress && !monitor->on_progress(monitor->context, &progress)) {
        return BG_FAIL(error, BERGY_CANCELLED, "cancelled");
    }
    return bg_cancel_check(error);
}

static bergy_status advance_survey(void *context, int64_t bytes, bergy_error *error) {
    files_source *state = context;
    state->progress.bytes_done += bytes / SURVEY_SHARE;
    return report(state, 0, error);
}

static bergy_status advance_reading(void *context, int64_t bytes, bergy_error *error) {
    files_source *state = context;
    state->progress.bytes_done += bytes - bytes / SURVEY_SHARE;
    state->progress.bytes_done = BG_MIN(state->progress.bytes_done, state->progress.bytes_total);
    return report(state, 0, error);
}

static bergy_status starts_as_parquet(const files_source *state, const bg_found_file *file, bool *answer,
                                      bergy_error *error) {
    bg_input *input;
    char magic[sizeof PARQUET_MAGIC] = "";
    BG_TRY(state->storage->open(state->storage, file->location, BG_SIZE_UNKNOWN, &input, error));
    const bergy_status status =
        bg_input_read(input, 0, BG_MIN((size_t)input->size, sizeof magic - 1), magic, error);
    bg_input_close(input);
    *answer = strcmp(magic, PARQUET_MAGIC) == 0;
    return status;
}

static bergy_status sort_out(files_source *state, const bg_found_file *found, bg_plain_file *file,
                             bergy_error *error) {
    bool has_tabs;
    const bergy_input_format by_name = bg_format_of_name(found->name, &has_tabs);
    const bergy_input_format format = state->options.format ? state->options.format : by_name;
    bool is_parquet = format == BERGY_INPUT_PARQUET;
    BG_TRY(format == BERGY_INPUT_DETECT ? starts_as_parquet(state, found, &is_parquet, error) : BERGY_OK);

    file->found = found;
    state->progress.bytes_total += found->size;
    if (!is_parquet) {
        file->text = &state->text_files[state->text_count++];
        *file->text = (bg_text_file){found->name,     found->location, found->size, state->storage,
                                     &state->options, format,          has_tabs};
    }
    return BERGY_OK;
}

static bergy_status find_files(files_source *state, const char *const *locations, size_t count,
                               bergy_error *error) {
    bg_found_files *list = &state->list;
    *list = (bg_found_files){state->storage, &state->options, &state->arena};
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_found_files_add(list, locations[i], error));
    }
    state->files = BG_NEW(&state->arena, bg_plain_file, list->count);
    state->text_files = BG_NEW(&state->arena, bg_text_file, list->count);
    BG_TRY_ALLOC(state->files && state->text_files, error);
    for (size_t i = 0; i < list->count; i++) {
        BG_TRY(sort_out(state, &list->files[i], &state->files[i], error));
    }
    return BERGY_OK;
}

static bergy_status bind_files(files_source *state, bergy_error *error) {
    const bergy_read_options *options = &state->options;
    bg_plain_file *const end = state->files + state->list.count;
    bg_arena *arena = &state->arena;
    for (bg_plain_file *file = state->files; file < end; file++) {
        BG_TRY_IN(bg_find_folder_columns(file->found, file->text ? &file->text->columns : NULL, options,
                                         arena, &file->folders, error),
                  error, "%s", file->found->name);
    }

    const bg_type *known = options->columns ? options->columns->type : NULL;
    BG_TRY(known && !options->takes_columns_of_files
               ? bg_schema_copy(known, arena, &state->columns, error)
               : bg_gather_columns(state->files, state->list.count, state->storage, known, arena,
                                   &state->columns, error));
    BG_TRY(bg_struct_to_arrow_with_defaults(state->columns, arena, &state->schema, error));

    for (bg_plain_file *file = state->files; file < end; file++) {
        file->schema = state->schema;
        BG_TRY_IN(bg_fill_from_folders(&file->folders, options, state->columns, arena, &file->schema, error),
                  error, "%s", file->found->name);
        BG_TRY(file->text ? bg_text_bind(file->text, state->columns, &file->schema, arena, error) : BERGY_OK);
    }
    return BERGY_OK;
}

static void describe(const bg_plain_file *file, bg_buffer *text) {
    const bg_shape *folders = &file->folders.columns;
    text->size = 0;
    if (file->text) {
        bg_text_describe(file->text, text);
    } else if (folders->field_count > 0) {
        bg_buffer_append_text(text, "Parquet");
    }
    for (size_t i = 0; i < folders->field_count; i++) {
        bg_buffer_append_format(text, "%s%.*s=", i == 0 ? "; in folders " : ", ",
                                BG_SHOW(folders->fields[i].name));
    }
}

/* Files that follow each other share a line if it is the same for them. */
static bergy_status tell_what_was_detected(const files_source *state, bergy_error *error) {
    bg_buffer text = {0};
    bg_buffer next = {0};
    bg_buffer note = {0};
    for (size_t first = 0, end = 1; first < state->list.count; first = end++) {
        describe(&state->files[first], &text);
        for (; end < state->list.count; end++) {
            describe(&state->files[end], &next);
            if (!bg_bytes_equal(bg_buffer_bytes(&text), bg_buffer_bytes(&next))) {
                break;
            }
        }
        note.size = 0;
        bg_buffer_append_text(&note, state->files[first].found->name);
        if (end > first + 1) {
            bg_buffer_append_format(&note, " and %zu more", end - first - 1);
        }
        bg_buffer_append_text(&note, ": ");
        bg_buffer_append(&note, text.data, text.size);
        bg_buffer_append_byte(&note, 0);
        if (text.size > 0 && !note.failed) {
            state->options.on_note(state->options.note_context, (const char *)note.data);
        }
    }
    const bool has_failed = text.failed || next.failed || note.failed;
    bg_buffer_release(&text);
    bg_buffer_release(&next);
    bg_buffer_release(&note);
    return has_failed ? BG_FAIL_MEMORY(error) : BERGY_OK;
}

static bergy_status open_next(files_source *state, bergy_error *error) {
    const bg_plain_file *file = &state->files[state->opened_count++];
    if (file->text) {
        size_t count = 1;
        for (; state->opened_count < state->list.count && file[count].text; count++) {
            state->opened_count++;
        }
        return bg_text_open(file->text, count, &state->schema, (bg_text_progress){advance_reading, state},
                            &state->current, error);
    }
    struct ArrowArrayStream rows;
    state->counters.bytes_read = 0;
    BG_TRY(bg_read_parquet(state->storage, file->found, state->columns, &state->counters, &rows, error));
    BG_TRY_IN(bg_conform_open(&rows, &file->schema, &state->current, error), error, "%s", file->found->name);
    return BERGY_OK;
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    files_source *state = (files_source *)source;
    while (state->current || state->opened_count < state->list.count) {
        if (!state->current) {
            BG_TRY(open_next(state, error));
            continue;
        }
        const bg_plain_file *file = &state->files[state->opened_count - 1];
        const int64_t parquet_size = file->text ? 0 : file->found->size;
        const bergy_status status = state->current->next(state->current, batch, error);
        if (status == BERGY_INVALID_DATA && !file->text) {
            bg_error_add_context(error, "%s", file->found->name);
        }
        BG_TRY(status);
        if (batch->length > 0) {
            const int64_t bytes_read = state->counters.bytes_read;
            state->progress.rows_done += (int64_t)batch->length;
            return report(state, BG_MIN(bytes_read, parquet_size), error);
        }
        bg_column_release(batch);
        state->current->free(state->current);
        state->current = NULL;
        state->progress.bytes_done += parquet_size;
    }
    state->progress.bytes_done = state->progress.bytes_total;
    return report(state, 0, error);
}

static void free_source(bg_batch_source *source) {
    files_source *state = (files_source *)source;
    if (state->current) {
        state->current->free(state->current);
    }
    bg_found_files_release(&state->list);
    bg_storage_release(state->storage);
    bg_arena_release(&state->arena);
    bg_free(state);
}

static bool is_usable_mark(char mark) {
    return (uint8_t)mark <= INT8_MAX && bg_index_in("\r\n ", mark) < 0;
}

static bergy_status check_options(const bergy_read_options *options, bergy_error *error) {
    const int quote = options->quote ? options->quote : '"';
    if (!strchr(".,", options->decimal_mark)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the decimal mark must be . or ,");
    }
    if (!is_usable_mark(options->delimiter) || !is_usable_mark(options->quote) ||
        options->delimiter == quote || bg_index_in(",;|\t", quote) >= 0) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the delimiter and the quote must differ, be ASCII, and be no space or line break");
    }
    if (options->header_line < BERGY_NO_HEADER || (unsigned)options->format > BERGY_INPUT_PARQUET) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the header's line is negative, or the format is unknown");
    }
    return BERGY_OK;
}

static bool keep_text(bg_arena *arena, const char **text) {
    if (!*text) {
        return true;
    }
    *text = bg_arena_text(arena, *text);
    return *text;
}

static bergy_status prepare(files_source *state, const char *const *locations, size_t count,
                            bergy_error *error) {
    bergy_read_options *options = &state->options;
    if (count == 0) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "there is no file to read");
    }
    BG_TRY(check_options(options, error));
    BG_TRY_ALLOC(
        keep_text(&state->arena, &options->null_text) && keep_text(&state->arena, &options->encoding), error);
    if (options->storage) {
        state->storage = bg_storage_retain(options->storage->inner);
    } else {
        BG_TRY(bg_storage_create(NULL, NULL, &state->storage, error));
    }

    BG_TRY(find_files(state, locations, count, error));
    BG_TRY(bg_text_survey(state->text_files, state->text_count, (bg_text_progress){advance_survey, state},
                          &state->arena, error));

    /* What was detected may explain a failure. */
    const bergy_status status = bind_files(state, error);
    if (options->on_note && (status == BERGY_OK || status == BERGY_INVALID_DATA)) {
        BG_TRY(tell_what_was_detected(state, error));
    }
    return status;
}

bergy_status bergy_io_read_files(const char *const *locations, size_t count,
                                 const bergy_read_options *options, struct ArrowArrayStream *stream,
                                 bergy_error *error) {
    files_source *state = bg_calloc(1, sizeof *state);
    BG_TRY_ALLOC(state, error);
    state->source = (bg_batch_source){&state->schema, next_batch, free_source};
    state->progress = (bergy_progress){sizeof state->progress, 0, -1};
    bg_sized_read(&state->options, sizeof state->options, options);

    const bergy_status status = prepare(state, locations, count, error);
    if (status != BERGY_OK) {
        free_source(&state->source);
        return status;
    }
    return bg_stream_export(&state->source, stream, error);
}
