#include "scan/deletes/rows.h"

#include "format/open.h"
#include "scan/pipeline.h"
#include "spec/arrow_schema.h"

#include <inttypes.h>

typedef struct reading {
    const bg_storage *storage;
    bg_file_request request;
    bg_read_counters counters;
} reading;

static bergy_status open_file(void *context, size_t index, bg_file_reader **reader, bergy_error *error) {
    reading *read = context;
    (void)index;
    return bg_file_open(read->storage, &read->request, &read->counters, reader, error);
}

static bergy_status consume_all(bg_pipeline *pipeline, const bergy_file *file, bg_batch_consumer consume,
                                void *context, bergy_error *error) {
    int64_t count = 0;
    for (;;) {
        bg_column batch = {0};
        BG_TRY(bg_pipeline_next(pipeline, &batch, error));
        if (batch.length == 0) {
            break;
        }
        count += (int64_t)batch.length;
        const bergy_status status = consume(context, &batch, error);
        bg_column_release(&batch);
        BG_TRY_IN(status, error, "%s", file->path);
    }

    /* A delete that went missing would bring its row back. */
    if (count < file->record_count) {
        return BG_FAIL(error, BERGY_CORRUPT, "%s has %" PRId64 " deletes, and the manifest says %" PRId64,
                       file->path, count, file->record_count);
    }
    return BERGY_OK;
}

bergy_status bg_read_delete_rows(const bg_read_request *request, const bergy_file *file,
                                 const bg_type *projection, bg_batch_consumer consume, void *context,
                                 bergy_error *error) {
    bg_arena arena = {0};
    bg_arrow_field output;
    reading read = {request->storage,
                    {file, projection, bg_expr_constant(true), projection, &output, request->name_mapping}};
    bg_pipeline *pipeline = NULL;
    bergy_status status = BERGY_OK;

    BG_TRY_OR_DONE(bg_struct_to_arrow(projection, &arena, &output, error));
    BG_TRY_OR_DONE(bg_pipeline_create(&(bg_pipeline_files){1, &read, open_file}, -1, &pipeline, error));
    status = consume_all(pipeline, file, consume, context, error);

done:
    bg_pipeline_free(pipeline);
    bg_arena_release(&arena);
    request->counters->bytes_read += read.counters.bytes_read;
    return status;
}
