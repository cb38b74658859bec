#include "change/adopt/adoption.h"

#include "format/open.h"
#include "scan/pipeline.h"

typedef struct reading {
    const bg_storage *storage;
    bg_file_request request;
    bg_read_counters counters;
} reading;

static bg_file_request request_for(const bg_adoption *adoption, const bg_type *projection,
                                   const bg_arrow_field *output) {
    return (bg_file_request){adoption->file, projection, bg_expr_constant(true),
                             projection,     output,     adoption->adopter->name_mapping};
}

static bergy_status open_reader(void *context, size_t index, bg_file_reader **reader, bergy_error *error) {
    (void)index;
    reading *own = context;
    return bg_file_open(own->storage, &own->request, &own->counters, reader, error);
}

bergy_status bg_adopt_read(const bg_adoption *adoption, const bg_type *projection,
                           const bg_arrow_field *output, bg_batch_visitor visit, void *context,
                           bergy_error *error) {
    reading own = {adoption->adopter->settings.request.storage, request_for(adoption, projection, output)};
    const bg_pipeline_files files = {1, &own, open_reader};
    bg_pipeline *pipeline = NULL;
    bergy_status status = bg_pipeline_create(&files, -1, &pipeline, error);
    for (bool has_rows = true; status == BERGY_OK && has_rows;) {
        bg_column batch = {0};
        status = bg_pipeline_next(pipeline, &batch, error);
        has_rows = batch.length > 0;
        if (status == BERGY_OK && has_rows) {
            status = visit(context, &batch, error);
        }
        bg_column_release(&batch);
    }
    bg_pipeline_free(pipeline);
    return status;
}

static bergy_status count_rows(const bg_adoption *adoption, bergy_error *error) {
    const bg_footer *footer = &adoption->parquet.footer;
    for (const bg_group_metadata *group = footer->groups; group < footer->groups + footer->group_count;
         group++) {
        adoption->file->record_count += group->row_count;
        for (size_t i = 0; i < group->chunk_count; i++) {
            if (group->chunks[i].is_encrypted || group->chunks[i].is_elsewhere) {
                return BG_FAIL(error, BERGY_UNSUPPORTED, "its columns are encrypted, or lie in other files");
            }
        }
    }
    return BERGY_OK;
}

/* A file that does not match is not corrupt: it is not the table's yet. */
static bergy_status match_columns(bg_adoption *adoption, bergy_error *error) {
    const bg_adopter *adopter = adoption->adopter;
    const bg_file_request request = request_for(adoption, adopter->settings.request.schema, &adopter->output);
    bergy_error cause;
    const bergy_status status = bg_read_plan_build(&adoption->parquet.schema, &request,
                                                   &adoption->parquet.arena, &adoption->plan, &cause);
    if (status != BERGY_OK) {
        return BG_FAIL(error, status == BERGY_CORRUPT ? BERGY_INVALID_DATA : status, "%s", cause.message);
    }
    return bg_adopt_check_columns(adoption, error);
}

static bergy_status describe(bg_adoption *adoption, bg_input *input, bg_read_counters *counters,
                             bergy_error *error) {
    BG_TRY(bg_parquet_file_open(&adoption->parquet, input, counters, error));
    adoption->file->file_size = input->size;
    BG_TRY(count_rows(adoption, error));
    BG_TRY(bg_adopt_guess_partition(adoption, error));
    BG_TRY(match_columns(adoption, error));
    BG_TRY(bg_adopt_find_partition(adoption, error));
    return bg_adopt_metrics(adoption, error);
}

bergy_status bg_adopt_file(const bg_adopter *adopter, bg_arena *arena, bergy_file *file, bergy_error *error) {
    const bg_write_request *request = &adopter->settings.request;
    bg_adoption adoption = {adopter, arena, file, BG_NEW(arena, bg_value, request->spec->field_count)};
    BG_TRY_ALLOC(adoption.partition, error);
    *file = (bergy_file){BG_CONTENT_DATA,
                         BG_FORMAT_PARQUET,
                         file->path,
                         request->spec,
                         adoption.partition,
                         .sort_order_id = BG_ABSENT,
                         .first_row_id = BG_ABSENT};

    bg_input *input = NULL;
    bg_read_counters counters = {0};
    BG_TRY(request->storage->open(request->storage, file->path, BG_SIZE_UNKNOWN, &input, error));
    const bergy_status status = describe(&adoption, input, &counters, error);
    bg_parquet_file_close(&adoption.parquet);

    /* A reader's errors name the file already. */
    if (status != BERGY_OK && error && !strstr(error->message, file->path)) {
        bg_error_add_context(error, "%s", file->path);
    }
    return status;
}
