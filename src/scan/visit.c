#include "scan/visit.h"

#include "spec/metadata_columns.h"

/* The last column is the position. */
static bergy_status visit_batches(bg_batch_source *source, bg_row_visitor visit, void *context,
                                  bergy_error *error) {
    bg_arrow_field type = *source->schema;
    type.child_count--;
    for (;;) {
        bg_column batch = {0};
        BG_TRY(source->next(source, &batch, error));
        if (batch.length == 0) {
            return BERGY_OK;
        }
        bg_column rows = batch;
        rows.child_count--;
        const bergy_status status = visit(context, bg_read_last_task(source),
                                          batch.children[rows.child_count].values, &type, &rows, error);
        bg_column_release(&batch);
        BG_TRY(status);
    }
}

bergy_status bg_visit_rows(const bg_read_request *request, const bg_type *columns, bg_row_visitor visit,
                           void *context, bergy_error *error) {
    bg_arena arena = {0};
    bergy_field *fields = bg_arena_extend(&arena, columns->fields, columns->field_count, sizeof *fields);
    BG_TRY_ALLOC(fields, error);
    fields[columns->field_count] = (bergy_field){BG_ID_POSITION, true, "_pos", bg_type_of(BG_LONG)};

    bg_read_counters counters = {0};
    bg_read_request own = *request;
    own.projection = &(bg_type){BG_STRUCT, .fields = fields, .field_count = columns->field_count + 1};
    own.limit = -1;
    own.counters = &counters;

    bg_batch_source *source;
    bergy_status status = bg_read_open(&own, &source, error);
    if (status == BERGY_OK) {
        status = visit_batches(source, visit, context, error);
        source->free(source);
    }
    request->counters->bytes_read += counters.bytes_read;
    bg_arena_release(&arena);
    return status;
}
