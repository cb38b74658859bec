#include "audit/subject.h"

#include <bergy/io.h>

#include "base/resources.h"
#include "column/conform.h"
#include "column/take.h"
#include "spec/arrow_schema.h"
#include "spec/metadata_update.h"

bergy_status bg_subject_columns_from_arrow(bg_check_run *run, const bg_arrow_field *arrow,
                                           const bg_type **columns) {
    return run->subject->table
               ? bg_metadata_columns_from_arrow(run->subject->staged, arrow, &run->arena, columns, run->error)
               : bg_struct_from_arrow(arrow, bg_kept_types(BG_NEWEST_FORMAT_VERSION), &run->arena, columns,
                                      run->error);
}

bergy_status bg_subject_find_columns(bg_check_run *run) {
    if (run->subject->table) {
        run->columns = run->subject->staged->schema->root.type;
        return BERGY_OK;
    }
    bg_arrow_field arrow;
    BG_TRY(bg_stream_schema(run->subject->rows, &run->arena, &arrow, run->error));
    return bg_subject_columns_from_arrow(run, &arrow, &run->columns);
}

bergy_status bg_subject_scan(const bg_check_run *run, bergy_metadata *version, bergy_scan_options options,
                             bergy_scan **scan) {
    /* A branch that is missing would start from main. */
    options.size = sizeof options;
    options.ref = bg_metadata_find_ref(version, run->subject->branch) ? run->subject->branch : NULL;
    return bergy_scan_create_at(run->subject->table, version, &options, scan, run->error);
}

bergy_status bg_subject_count(const bg_check_run *run, bergy_metadata *version, const bergy_filter *filter,
                              bool is_one_enough, int64_t *count) {
    const bergy_scan_options options = {.filter = filter, .has_limit = is_one_enough, .limit = 1};
    bergy_scan *scan;
    BG_TRY(bg_subject_scan(run, version, options, &scan));
    const bergy_status status = bergy_scan_count(scan, run->monitor, count, run->error);
    bergy_scan_free(scan);
    return status;
}

static bergy_status visit_batches(const bg_check_run *run, bg_batch_source *source, bg_batch_visitor visit,
                                  void *context) {
    for (int64_t done = 0;;) {
        bg_column batch = {0};
        bergy_status status = source->next(source, &batch, run->error);
        const size_t length = batch.length;
        if (status == BERGY_OK && length > 0) {
            status = visit(context, &batch);
        }
        bg_column_release(&batch);
        if (status != BERGY_OK || length == 0) {
            return status;
        }
        done += (int64_t)length;
        BG_TRY(bg_monitor_report(run->monitor, done, -1, run->error));
    }
}

bergy_status bg_subject_visit(bg_check_run *run, struct ArrowArrayStream *rows, const bg_type *columns,
                              bg_batch_visitor visit, void *context) {
    bg_arrow_field arrow;
    bg_batch_source *source;
    bergy_status status;
    BG_TRY_OR_DONE(bg_struct_to_arrow(columns, &run->arena, &arrow, run->error));
    /* A null where the schema allows none is for the checks to find. */
    for (size_t i = 0; i < arrow.child_count; i++) {
        bg_arrow_field_make_nullable(&arrow.children[i]);
    }
    BG_TRY_OR_DONE(bg_conform_open(rows, &arrow, &source, run->error));
    status = visit_batches(run, source, visit, context);
    source->free(source);
done:
    bg_stream_release(rows);
    return status;
}

static bool keep_text(void *context, const char *text, size_t size) {
    bg_buffer_append(context, text, size);
    return true;
}

bergy_status bg_show_stream(bg_check_run *run, struct ArrowArrayStream *rows, const bg_type *columns) {
    const bergy_field root = bg_root_field(columns);
    const bergy_text_options options = {sizeof options, BERGY_TEXT_JSON_LINES, columns ? &root : NULL,
                                        keep_text, &run->shown};
    BG_TRY(bergy_io_write_text(rows, &options, run->error));
    return bg_buffer_check(&run->shown, run->error);
}

typedef struct one_row {
    bg_batch_source source;
    const bg_column *batch; /* NULL once the row is given */
    uint32_t row;
} one_row;

static bergy_status give_row(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    one_row *self = (one_row *)source;
    const bg_column *from = self->batch;
    self->batch = NULL;
    return from ? bg_column_take(from, &self->row, 1, batch, error) : BERGY_OK;
}

static void forget_row(bg_batch_source *source) {
    (void)source;
}

bergy_status bg_show_row(bg_check_run *run, const bg_column *batch, size_t row, const bg_type *columns) {
    if (run->shown_count == BG_MOST_SHOWN_ROWS) {
        return BERGY_OK;
    }
    run->shown_count++;
    bg_arrow_field arrow;
    one_row source = {{&arrow, give_row, forget_row}, batch, (uint32_t)row};
    struct ArrowArrayStream rows;
    BG_TRY(bg_struct_to_arrow(columns, &run->arena, &arrow, run->error));
    BG_TRY(bg_stream_export(&source.source, &rows, run->error));
    return bg_show_stream(run, &rows, columns);
}
