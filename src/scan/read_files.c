/* Several plain files, CSV or Parquet, as one stream of one schema. */
#include <bergy/io.h>

#include "base/sized.h"
#include "base/text.h"
#include "column/conform.h"
#include "format/text/csv.h"
#include "format/write_default.h"
#include "spec/arrow_schema.h"

#define PARQUET_MAGIC_SIZE 4

typedef struct files_source {
    bg_batch_source source;
    bg_arena arena;
    bergy_read_options options;
    const bg_type *columns;
    bg_arrow_field schema;

    bg_csv_file *files; /* a Parquet file's has its location, and no columns */
    size_t file_count;
    size_t opened_count;
    bg_batch_source *current;
} files_source;

static bergy_status is_parquet(const char *location, bool *answer, bergy_error *error) {
    bg_input *input;
    char magic[PARQUET_MAGIC_SIZE + 1] = "";
    BG_TRY(bg_storage_local()->open(bg_storage_local(), location, BG_SIZE_UNKNOWN, &input, error));
    const bergy_status status =
        bg_input_read(input, 0, BG_MIN((size_t)input->size, PARQUET_MAGIC_SIZE), magic, error);
    bg_input_close(input);

    /* A header may start with the same letters, so the name has a say too. */
    const bool is_named_as_text = bg_text_ends_with(location, ".csv") || bg_text_ends_with(location, ".tsv");
    *answer = bg_text_ends_with(location, ".parquet") || (strcmp(magic, "PAR1") == 0 && !is_named_as_text);
    return status;
}

static bergy_status survey(files_source *state, const char *location, bg_csv_file *file, bergy_error *error) {
    bool is_binary;
    file->location = bg_arena_text(&state->arena, location);
    BG_TRY_ALLOC(file->location, error);
    BG_TRY(is_parquet(location, &is_binary, error));
    if (is_binary) {
        return BERGY_OK;
    }
    BG_TRY(bg_csv_survey(file->location, &state->options, &state->arena, file, error));
    return bg_csv_report(file, &state->arena, error);
}

static bergy_status read_columns_of_parquet(files_source *state, const char *location,
                                            const bg_type **columns, bergy_error *error) {
    struct ArrowArrayStream rows;
    bg_arrow_field fields;
    BG_TRY(bergy_io_read_parquet(location, &rows, error));
    const bergy_status status = bg_stream_schema(&rows, &state->arena, &fields, error);
    bg_stream_release(&rows);
    BG_TRY(status);
    BG_TRY_IN(bg_struct_from_arrow_keeping(&fields, BG_KEEP_NANOSECONDS | BG_KEEP_VARIANTS, &state->arena,
                                           columns, error),
              error, "%s", location);
    return BERGY_OK;
}

static bergy_status add_columns(files_source *state, const bg_type *found, bg_type *all, bergy_error *error) {
    const bergy_field *given = state->options.columns;
    for (const bergy_field *field = found->fields; field < found->fields + found->field_count; field++) {
        if (bg_type_field_named(all, field->name)) {
            continue;
        }
        bergy_field *fields =
            bg_arena_grow(&state->arena, (void *)all->fields, all->field_count, sizeof *fields);
        BG_TRY_ALLOC(fields, error);
        all->fields = fields;
        /* A nested type may have new fields, and an unknown one is yet to be found. */
        const bergy_field *known = given ? bg_type_field_named(given->type, field->name) : NULL;
        const bool keeps_type = known && !bg_type_is_nested(field->type) && known->type->id != BG_UNKNOWN;
        fields[all->field_count++] =
            keeps_type ? *known : (bergy_field){field->id, false, field->name, field->type, field->doc};
    }
    return BERGY_OK;
}

static bergy_status gather_columns(files_source *state, bergy_error *error) {
    bg_type all = {BG_STRUCT};
    const bg_type *found;
    for (size_t i = 0; i < state->file_count; i++) {
        if (!state->files[i].columns) {
            BG_TRY(read_columns_of_parquet(state, state->files[i].location, &found, error));
            BG_TRY(add_columns(state, found, &all, error));
        }
    }
    BG_TRY(bg_csv_infer_columns(state->files, state->file_count, &state->arena, &found, error));
    BG_TRY(add_columns(state, found, &all, error));
    BG_TRY(bg_schema_assign_ids(&all, &(int32_t){0}, &state->arena, &found, error));
    return bg_schema_copy(found, &state->arena, &state->columns, error);
}

static bergy_status choose_columns(files_source *state, bergy_error *error) {
    if (state->options.takes_columns_of_files) {
        return gather_columns(state, error);
    }
    if (state->options.columns) {
        return bg_schema_copy(state->options.columns->type, &state->arena, &state->columns, error);
    }
    for (size_t i = 0; i < state->file_count; i++) {
        if (!state->files[i].columns) {
            return read_columns_of_parquet(state, state->files[i].location, &state->columns, error);
        }
    }
    return bg_csv_infer_columns(state->files, state->file_count, &state->arena, &state->columns, error);
}

static bergy_status open_next_file(files_source *state, bergy_error *error) {
    const bg_csv_file *file = &state->files[state->opened_count++];
    if (file->columns) {
        return bg_csv_open(file, state->columns, &state->schema, &state->current, error);
    }
    struct ArrowArrayStream rows;
    BG_TRY(bergy_io_read_parquet(file->location, &rows, error));
    BG_TRY_IN(bg_conform_open(&rows, &state->schema, &state->current, error), error, "%s", file->location);
    return BERGY_OK;
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    files_source *state = (files_source *)source;
    while (state->current || state->opened_count < state->file_count) {
        if (!state->current) {
            BG_TRY(open_next_file(state, error));
            continue;
        }
        const bg_csv_file *file = &state->files[state->opened_count - 1];
        const bergy_status status = state->current->next(state->current, batch, error);
        if (status == BERGY_INVALID_DATA && !file->columns) {
            bg_error_add_context(error, "%s", file->location);
        }
        if (status != BERGY_OK || batch->length > 0) {
            return status;
        }
        bg_column_release(batch);
        state->current->free(state->current);
        state->current = NULL;
    }
    return BERGY_OK;
}

static void free_source(bg_batch_source *source) {
    files_source *state = (files_source *)source;
    if (state->current) {
        state->current->free(state->current);
    }
    bg_arena_release(&state->arena);
    bg_free(state);
}

static bergy_status prepare(files_source *state, const char *const *locations, bergy_error *error) {
    bergy_read_options *options = &state->options;
    if (state->file_count == 0) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "there is no file to read");
    }
    if (!strchr(".,", options->decimal_mark) ||
        (options->delimiter && strchr("\"\r\n ", options->delimiter))) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the decimal mark must be . or , and the delimiter no quote, space or line break");
    }
    if (options->null_text) {
        options->null_text = bg_arena_text(&state->arena, options->null_text);
        BG_TRY_ALLOC(options->null_text, error);
    }

    state->files = BG_NEW(&state->arena, bg_csv_file, state->file_count);
    BG_TRY_ALLOC(state->files, error);
    for (size_t i = 0; i < state->file_count; i++) {
        BG_TRY(survey(state, locations[i], &state->files[i], error));
    }
    BG_TRY(choose_columns(state, error));
    return bg_struct_to_arrow_with_defaults(state->columns, &state->arena, &state->schema, error);
}

bergy_status bergy_io_read_files(const char *const *locations, size_t count,
                                 const bergy_read_options *options, struct ArrowArrayStream *stream,
                                 bergy_error *error) {
    files_source *state = bg_calloc(1, sizeof *state);
    BG_TRY_ALLOC(state, error);
    state->source = (bg_batch_source){&state->schema, next_batch, free_source};
    state->file_count = count;
    bg_sized_read(&state->options, sizeof state->options, options);

    const bergy_status status = prepare(state, locations, error);
    if (status != BERGY_OK) {
        free_source(&state->source);
        return status;
    }
    return bg_stream_export(&state->source, stream, error);
}
