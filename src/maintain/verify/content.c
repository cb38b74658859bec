/* Verifying a file's rows against its entry. Columns inside lists and maps are only decoded: writers count
 * their values in different ways, and no reader prunes by them. */
#include "base/pool.h"
#include "base/text.h"
#include "format/orc/statistics.h"
#include "format/puffin/deletion_vector.h"
#include "maintain/verify/bounds.h"
#include "maintain/verify/verification.h"
#include "scan/deletes/fields.h"
#include "scan/deletes/rows.h"
#include "spec/metadata_columns.h"
#include "spec/value_text.h"

#include <inttypes.h>

#define SHOWN_CHARACTERS 60

/* A column against its metrics, or else against a partition value. */
typedef struct column_check {
    const bergy_field *field;
    const bg_column_metrics *metrics;
    bg_bounds bounds;
    const bg_partition_field *partition;
    const bg_value *partition_value;

    int64_t null_count;
    int64_t nan_count;
    int64_t stray_count; /* of values outside the bounds or the partition */
    bg_buffer first_stray;
} column_check;

typedef struct content_check {
    bg_verification *state;
    const bergy_file *file;
    bg_arena arena;
    const bg_type *projection;
    column_check *columns;
    size_t column_count;
    const bg_column *batch;
    int64_t row_count;
} content_check;

static bergy_status choose_projection(content_check *check, const bg_read_request *request,
                                      bergy_error *error) {
    const bergy_file *file = check->file;
    if (file->content == BG_CONTENT_POSITION_DELETES) {
        const bergy_field fields[] = {{BG_ID_DELETED_FILE_PATH, true, "file_path", bg_type_of(BG_STRING)},
                                      {BG_ID_DELETED_POSITION, true, "pos", bg_type_of(BG_LONG)}};
        const bg_type type = {BG_STRUCT, .fields = bg_arena_copy(&check->arena, fields, sizeof fields),
                              .field_count = BG_COUNT_OF(fields)};
        check->projection = bg_arena_copy(&check->arena, &type, sizeof type);
        BG_TRY_ALLOC(type.fields && check->projection, error);
        return BERGY_OK;
    }
    check->projection = file->content == BG_CONTENT_DATA ? request->schema : NULL;
    for (size_t i = 0; file->content == BG_CONTENT_EQUALITY_DELETES && i < file->equality_id_count; i++) {
        BG_TRY(bg_projection_add_field(request, file->equality_ids[i], &check->arena, &check->projection,
                                       error));
    }
    return check->projection ? BERGY_OK : BG_FAIL(error, BERGY_CORRUPT, "its entry names no equality fields");
}

static const bergy_field *find_leaf(const bg_type *columns, int32_t id) {
    const bergy_field *field = bg_type_find_field(columns, id);
    const bool is_plain = field && !bg_type_is_nested(field->type) && field->type->id != BG_VARIANT &&
                          field->type->id != BG_UNKNOWN;
    return is_plain && bg_schema_is_in_structs(columns, id) ? field : NULL;
}

/* With the allowances that pruning makes for what sound writers record. */
static bg_bounds trusted_bounds(const content_check *check, const bg_type *type,
                                const bg_column_metrics *metrics) {
    const bool is_orc = check->file->format == BG_FORMAT_ORC;
    bg_bounds bounds = bg_bounds_read(type, metrics->lower_bound, metrics->upper_bound);
    if ((type->id == BG_UUID && check->file->split_count != 1) ||
        (is_orc && bg_type_is_floating(type) && metrics->nan_count < 0)) {
        bounds.lower.is_null = bounds.upper.is_null = true;
    }
    if (is_orc && bg_type_per_second(type) > 0 && type->id != BG_TIME) {
        const int64_t slack = bg_type_per_second(type) *
                              bg_orc_timestamp_slack(check->state->name_mapping && bg_type_has_zone(type));
        bounds.lower.is_null |= !BG_ADD_FITS(bounds.lower.integer, -slack, &bounds.lower.integer);
        bounds.upper.is_null |= !BG_ADD_FITS(bounds.upper.integer, slack, &bounds.upper.integer);
    }
    return bounds;
}

static bergy_status choose_columns(content_check *check, bergy_error *error) {
    const bergy_file *file = check->file;
    check->columns = BG_NEW(&check->arena, column_check, file->metric_count + file->spec->field_count);
    BG_TRY_ALLOC(check->columns, error);
    for (size_t i = 0; i < file->metric_count; i++) {
        const bg_column_metrics *metrics = &file->metrics[i];
        const bergy_field *field = find_leaf(check->projection, metrics->field_id);
        if (field) {
            check->columns[check->column_count++] =
                (column_check){field, metrics, trusted_bounds(check, field->type, metrics)};
        }
    }
    for (size_t i = 0; file->content == BG_CONTENT_DATA && i < file->spec->field_count; i++) {
        const bg_partition_field *partition = &file->spec->fields[i];
        const bergy_field *field = find_leaf(check->projection, partition->source_id);
        if (field && partition->result_type && partition->transform.kind != BG_VOID &&
            bg_type_reads_as(field->type, partition->source_type)) {
            check->columns[check->column_count++] =
                (column_check){field, .partition = partition, .partition_value = &file->partition[i]};
        }
    }
    return BERGY_OK;
}

static bool is_in_partition(const column_check *column, const bg_value *value) {
    const bg_transform *transform = &column->partition->transform;
    const bg_value *recorded = column->partition_value;
    const bg_value own = bg_transform_apply(transform, column->field->type, value);
    if (bg_compare_as_filters(column->partition->result_type, &own, recorded) == 0) {
        return true;
    }
    /* Java once wrote periods before 1970 one too high, and readers allow for that. */
    const bool is_period = transform->kind >= BG_YEAR && transform->kind <= BG_HOUR;
    return is_period && !own.is_null && !recorded->is_null && own.integer < 0 &&
           own.integer + 1 == recorded->integer;
}

static void note_stray(column_check *column, bg_value value) {
    const bg_type *type = column->field->type;
    if (column->stray_count++ > 0) {
        return;
    }
    if (value.is_null) {
        bg_buffer_append_text(&column->first_stray, "null");
        return;
    }
    if (type->id == BG_STRING || type->id == BG_BINARY) {
        value.bytes = bg_utf8_prefix(value.bytes, SHOWN_CHARACTERS);
    }
    bg_value_append_text(&column->first_stray, type, &value);
}

static void check_values(column_check *column, const bg_column *values) {
    const bg_type *type = column->field->type;
    column->null_count += (int64_t)values->null_count;
    for (size_t row = 0; row < values->length; row++) {
        const bg_value value = bg_value_at(type, values, row);
        const bool is_nan = bg_value_is_nan(type, &value);
        column->nan_count += is_nan;
        if (column->partition ? !is_in_partition(column, &value)
                              : !value.is_null && !is_nan && !bg_bounds_hold(&column->bounds, type, &value)) {
            note_stray(column, value);
        }
    }
}

static bergy_status check_column(void *context, size_t index, bergy_error *error) {
    const content_check *check = context;
    column_check *column = &check->columns[index];
    bg_column values;
    const bergy_status status =
        bg_batch_view_field(check->projection, check->batch, column->field->id, &values, error);
    if (status == BERGY_OK) {
        check_values(column, &values);
    }
    bg_column_release(&values);
    return status;
}

static bergy_status check_batch(void *context, const bg_column *batch, bergy_error *error) {
    content_check *check = context;
    check->batch = batch;
    check->row_count += (int64_t)batch->length;
    check->state->rows_decoded += (int64_t)batch->length;
    BG_TRY(bg_parallel_for(check->column_count, check_column, check, error));
    return bg_verification_go_on(check->state, error);
}

static void compare_count(bg_causes *causes, const char *column, const char *what, int64_t counted,
                          int64_t recorded) {
    if (recorded >= 0 && counted != recorded) {
        BG_ADD_CAUSE(causes, "column '%s' has a %s count of %" PRId64 ", but the manifest says %" PRId64,
                     column, what, counted, recorded);
    }
}

static void compare_counts(const content_check *check, const column_check *column, const char *name,
                           bg_causes *causes) {
    const bg_column_metrics *metrics = column->metrics;
    /* Some writers count neither values nor nulls in rows where a struct above the field is null. */
    const bool is_in_struct = bg_type_parent(check->projection, column->field->id) != check->projection;
    const int64_t shortfall = metrics->value_count < 0 ? 0 : check->row_count - metrics->value_count;
    const int64_t uncounted =
        is_in_struct && shortfall > 0 && shortfall <= column->null_count ? shortfall : 0;
    compare_count(causes, name, "value", check->row_count - uncounted, metrics->value_count);
    compare_count(causes, name, "null", column->null_count - uncounted, metrics->null_count);
    compare_count(causes, name, "NaN", column->nan_count, metrics->nan_count);
}

static bergy_status judge_column(content_check *check, column_check *column, bg_causes *causes,
                                 bergy_error *error) {
    bg_buffer path = {0};
    bg_type_append_path(&path, check->projection, column->field->id);
    const char *name = bg_buffer_move_to_arena(&path, &check->arena);
    const char *stray = bg_buffer_move_to_arena(&column->first_stray, &check->arena);
    BG_TRY_ALLOC(name && stray, error);
    if (column->metrics) {
        compare_counts(check, column, name, causes);
    }
    if (column->stray_count > 0) {
        BG_ADD_CAUSE(causes,
                     "column '%s' lies outside its recorded %s in %" PRId64 " of the rows, first with %s",
                     name, column->partition ? "partition" : "bounds", column->stray_count, stray);
    }
    return BERGY_OK;
}

static bergy_status check_rows(content_check *check, bg_waiting_file *waiting, bergy_error *error) {
    const bg_verification *state = check->state;
    bg_read_counters counters = {0};
    const bg_read_request request = {state->storage, .table = state->table, .schema = waiting->columns,
                                     .name_mapping = state->name_mapping, .counters = &counters};
    BG_TRY(choose_projection(check, &request, error));
    BG_TRY(choose_columns(check, error));

    /* The reader is to take whatever rows there are. */
    bergy_file uncounted = *check->file;
    uncounted.record_count = 0;
    BG_TRY(bg_read_delete_rows(&request, &uncounted, check->projection, check_batch, check, error));

    if (check->row_count != check->file->record_count) {
        BG_ADD_CAUSE(&waiting->causes, "it has a record count of %" PRId64 ", but the manifest says %" PRId64,
                     check->row_count, check->file->record_count);
    }
    for (size_t i = 0; i < check->column_count; i++) {
        BG_TRY(judge_column(check, &check->columns[i], &waiting->causes, error));
    }
    return BERGY_OK;
}

bergy_status bg_verify_content(bg_verification *state, bg_waiting_file *waiting, bergy_error *error) {
    if (waiting->file.format == BG_FORMAT_PUFFIN) {
        /* Reading checks the checksum and the cardinality. */
        bg_deletion_vector vector = {0};
        const bergy_status status = bg_deletion_vector_read(state->storage, &waiting->file, &vector, error);
        bg_deletion_vector_release(&vector);
        return status;
    }

    content_check check = {state, &waiting->file};
    const bergy_status status = check_rows(&check, waiting, error);
    for (size_t i = 0; i < check.column_count; i++) {
        bg_buffer_release(&check.columns[i].first_stray);
    }
    bg_arena_release(&check.arena);
    return status;
}
