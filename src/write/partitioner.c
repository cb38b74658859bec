/* Rows are grouped by a cheap coarse value that settles a field's result, such as a timestamp's day. The
 * transform itself then runs once for each group, so the tuples are bg_transform_apply's own. */
#include "write/partitioner.h"

#include <math.h>

#include "base/calendar.h"
#include "column/dictionary.h"
#include "column/take.h"
#include "spec/schema.h"

#define NULL_SIZE UINT32_MAX

/* Each row's group, numbered by first appearance, and each group's first row. */
typedef struct grouping {
    uint32_t *codes;
    uint32_t *first_rows;
    size_t count;
} grouping;

typedef struct job {
    const bg_type *schema;
    const bg_column *rows;
    grouping all;   /* by the fields so far */
    grouping field; /* by the current one */
    uint32_t *renumbered;
    int64_t *numbers;
} job;

const bg_column *bg_find_source_column(const bg_type *type, const bg_column *batch, int32_t id) {
    for (size_t i = 0; type->id == BG_STRUCT && i < type->field_count; i++) {
        const bg_column *child = &batch->children[i];
        const bg_column *found =
            type->fields[i].id == id ? child : bg_find_source_column(type->fields[i].type, child, id);
        if (found) {
            return found;
        }
    }
    return NULL;
}

bergy_status bg_check_partition_source(const bg_type *schema, const bg_partition_field *field,
                                       bergy_error *error) {
    if (!bg_type_find_field(schema, field->source_id) || !bg_schema_is_in_structs(schema, field->source_id)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "the column of partition field '%s' is missing, or inside a list or map", field->name);
    }
    return BERGY_OK;
}

static bergy_status group_by(const bg_column *values, uint32_t *codes, size_t *count, bergy_error *error) {
    bg_dictionary dictionary = {0};
    size_t done = 0;
    const bergy_status status =
        bg_dictionary_encode(&dictionary, bg_span_of(values), SIZE_MAX, codes, &done, error);
    *count = dictionary.values.length;
    bg_dictionary_release(&dictionary);
    BG_TRY(status);
    return done == values->length ? BERGY_OK
                                  : BG_FAIL(error, BERGY_UNSUPPORTED, "a partition value is over 2 GiB");
}

static bergy_status group_by_numbers(const job *work, grouping *groups, bergy_error *error) {
    const bg_column numbers = {BG_LAYOUT_FIXED, sizeof(int64_t), work->rows->length, .values = work->numbers};
    return group_by(&numbers, groups->codes, &groups->count, error);
}

static void find_first_rows(grouping *groups, size_t row_count) {
    for (size_t row = 0, next = 0; row < row_count && next < groups->count; row++) {
        if (groups->codes[row] == next) {
            groups->first_rows[next++] = (uint32_t)row;
        }
    }
}

/* By which whole values are divided to give their coarse ones, or 0. */
static int64_t coarse_step(const bg_partition_field *field) {
    const bg_transform_kind kind = field->transform.kind;
    if (kind == BG_TRUNCATE) {
        return bg_value_kind_of(field->source_type) == BG_KIND_INTEGER ? field->transform.parameter : 0;
    }
    if (kind == BG_IDENTITY || kind == BG_BUCKET) {
        return 0;
    }
    return bg_type_per_second(field->source_type) *
           (kind == BG_HOUR ? BG_SECONDS_PER_HOUR : BG_SECONDS_PER_DAY);
}

static void find_buckets(const bg_partition_field *field, const bg_column *source, int64_t *buckets) {
    const uint32_t bucket_count = (uint32_t)field->transform.parameter;
    for (size_t row = 0; row < source->length; row++) {
        const bg_value value = bg_value_at(field->source_type, source, row);
        const int32_t hash = value.is_null ? 0 : bg_transform_hash(field->source_type, &value);
        buckets[row] = (uint32_t)(hash & INT32_MAX) % bucket_count;
    }
}

static bergy_status group_coarsely(job *work, const bg_partition_field *field, const bg_column *source,
                                   bergy_error *error) {
    const size_t length = source->length;
    const int64_t step = coarse_step(field);
    int64_t *numbers = work->numbers;
    if (field->transform.kind == BG_BUCKET) {
        find_buckets(field, source, numbers);
    } else if (step) {
        for (size_t row = 0; row < length; row++) {
            const bool is_narrow = source->width == sizeof(int32_t);
            numbers[row] = bg_floor_divide(is_narrow ? ((const int32_t *)source->values)[row]
                                                     : ((const int64_t *)source->values)[row],
                                           step);
        }
    } else if (source->layout == BG_LAYOUT_BITS) {
        for (size_t row = 0; row < length; row++) {
            numbers[row] = bg_bit(source->values, row);
        }
    } else {
        return group_by(source, work->field.codes, &work->field.count, error);
    }
    return group_by_numbers(work, &work->field, error);
}

static bergy_status separate_nulls(job *work, const bg_column *source, bergy_error *error) {
    for (size_t row = 0; row < source->length; row++) {
        work->numbers[row] = bg_column_is_valid(source, row) ? (int64_t)work->field.codes[row] : -1;
    }
    return group_by_numbers(work, &work->field, error);
}

bg_value bg_partition_value_at(const bg_partition_field *field, const bg_column *source, size_t row) {
    if (!source || field->transform.kind == BG_VOID) {
        return (bg_value){.is_null = true};
    }
    const bg_value given = bg_value_at(field->source_type, source, row);
    bg_value value = bg_transform_apply(&field->transform, field->source_type, &given);
    if (!value.is_null && bg_type_is_floating(field->result_type) && isnan(value.real)) {
        value.real = NAN;
    }
    return value;
}

/* A value's size and bytes. */
static void append_key(bg_buffer *key, const bg_partition_field *field, const bg_column *source, size_t row) {
    const bg_value value = bg_partition_value_at(field, source, row);
    uint8_t scratch[BG_DECIMAL_SIZE];
    const bg_bytes bytes =
        value.is_null ? (bg_bytes){0} : bg_value_to_bytes(field->result_type, &value, scratch);
    const uint32_t size = value.is_null ? NULL_SIZE : (uint32_t)bytes.size;
    bg_buffer_append(key, &size, sizeof size);
    bg_buffer_append(key, bytes.data, bytes.size);
}

/* NULL for a field whose result is always null. */
static bergy_status source_of(const job *work, const bg_partition_field *field, const bg_column **source,
                              bergy_error *error) {
    *source = NULL;
    if (field->transform.kind == BG_VOID) {
        return BERGY_OK;
    }

    BG_TRY(bg_check_partition_source(work->schema, field, error));
    const bg_column *found = bg_find_source_column(work->schema, work->rows, field->source_id);
    *source = found->layout == BG_LAYOUT_NULL ? NULL : found;
    return BERGY_OK;
}

static bergy_status append_keys(const job *work, const bg_partition_field *fields, size_t field_count,
                                const grouping *groups, bg_buffer *bytes, int32_t *offsets,
                                bergy_error *error) {
    const bg_column **sources = (const bg_column **)bg_calloc(field_count, sizeof(const bg_column *));
    BG_TRY_ALLOC(sources, error);

    bergy_status status = BERGY_OK;
    for (size_t i = 0; i < field_count && status == BERGY_OK; i++) {
        status = source_of(work, &fields[i], &sources[i], error);
    }
    offsets[0] = 0;
    for (size_t group = 0; group < groups->count && status == BERGY_OK; group++) {
        for (size_t i = 0; i < field_count; i++) {
            append_key(bytes, &fields[i], sources[i], groups->first_rows[group]);
        }
        offsets[group + 1] = (int32_t)bytes->size;
    }
    bg_free((void *)sources);

    BG_TRY(status);
    BG_TRY(bg_buffer_check(bytes, error));
    return bg_check_item_count(bytes->size, error);
}

/* A key for each group, made of some fields. */
static bergy_status make_keys(const job *work, const bg_partition_field *fields, size_t field_count,
                              grouping *groups, bg_column *keys, bergy_error *error) {
    find_first_rows(groups, work->rows->length);
    *keys = (bg_column){BG_LAYOUT_BYTES, .length = groups->count};
    int32_t *offsets = bg_column_new_offsets(keys);
    BG_TRY_ALLOC(offsets, error);

    bg_buffer bytes = {0};
    bergy_status status = append_keys(work, fields, field_count, groups, &bytes, offsets, error);
    if (status == BERGY_OK) {
        uint8_t *values = bg_column_new_values(keys, bytes.size);
        status = values ? BERGY_OK : BG_FAIL_MEMORY(error);
        if (values && bytes.size) {
            memcpy(values, bytes.data, bytes.size);
        }
    }
    bg_buffer_release(&bytes);
    return status;
}

/* Joins the coarse groups that have the same result. */
static bergy_status merge_groups(job *work, const bg_partition_field *field, bergy_error *error) {
    bg_column keys = {0};
    size_t count = 0;
    bergy_status status = make_keys(work, field, 1, &work->field, &keys, error);
    if (status == BERGY_OK) {
        status = group_by(&keys, work->renumbered, &count, error);
    }
    bg_column_release(&keys);
    BG_TRY(status);

    for (size_t row = 0; count < work->field.count && row < work->rows->length; row++) {
        work->field.codes[row] = work->renumbered[work->field.codes[row]];
    }
    work->field.count = count;
    return BERGY_OK;
}

static bergy_status refine(job *work, const bg_partition_field *field, bergy_error *error) {
    const bg_column *source = NULL;
    BG_TRY(source_of(work, field, &source, error));
    if (!source) {
        return BERGY_OK;
    }

    BG_TRY(group_coarsely(work, field, source, error));
    if (source->null_count) {
        BG_TRY(separate_nulls(work, source, error));
    }
    BG_TRY(merge_groups(work, field, error));

    if (work->all.count == 1) {
        const grouping unused = work->all;
        work->all = work->field;
        work->field = unused;
        return BERGY_OK;
    }
    for (size_t row = 0; row < source->length; row++) {
        work->numbers[row] = (int64_t)(work->all.codes[row] * work->field.count + work->field.codes[row]);
    }
    return group_by_numbers(work, &work->all, error);
}

/* A counting sort. Returns false, with no order written, when the rows are in it already. */
static bool sort_rows(const grouping *groups, size_t row_count, uint32_t *ends, uint32_t *order) {
    const uint32_t *codes = groups->codes;
    int falls = 0;
    for (size_t row = 1; row < row_count; row++) {
        falls |= codes[row] < codes[row - 1];
    }
    if (!falls) {
        memcpy(ends, groups->first_rows + 1, (groups->count - 1) * sizeof *ends);
        ends[groups->count - 1] = (uint32_t)row_count;
        return false;
    }

    for (size_t row = 0; row < row_count; row++) {
        ends[codes[row]]++;
    }
    for (uint32_t group = 0, start = 0; group < groups->count; group++) {
        const uint32_t size = ends[group];
        ends[group] = start;
        start += size;
    }
    for (size_t row = 0; row < row_count; row++) {
        order[ends[codes[row]]++] = (uint32_t)row;
    }
    return true;
}

static bergy_status run(job *work, const bg_partition_spec *spec, bg_column *rows,
                        bg_partitioned_rows *result, bergy_error *error) {
    memset(work->all.codes, 0, rows->length * sizeof(uint32_t));
    for (size_t i = 0; i < spec->field_count; i++) {
        BG_TRY(refine(work, &spec->fields[i], error));
    }
    BG_TRY(make_keys(work, spec->fields, spec->field_count, &work->all, &result->keys, error));

    result->ends = bg_calloc(work->all.count, sizeof *result->ends);
    BG_TRY_ALLOC(result->ends, error);
    result->was_clustered = !sort_rows(&work->all, rows->length, result->ends, work->renumbered);
    if (result->was_clustered) {
        return BERGY_OK;
    }

    bg_column given = *rows;
    *rows = (bg_column){0};
    const bergy_status status = bg_column_take(&given, work->renumbered, given.length, rows, error);
    bg_column_release(&given);
    return status;
}

bergy_status bg_partition_rows(const bg_type *schema, const bg_partition_spec *spec, bg_column *rows,
                               bg_partitioned_rows *result, bergy_error *error) {
    enum {
        CODE_ARRAYS = 5
    };
    const size_t length = rows->length;
    bg_pile scratch = {0};
    int64_t *numbers = bg_pile_reserve(&scratch, length * (sizeof(int64_t) + CODE_ARRAYS * sizeof(uint32_t)));
    BG_TRY_ALLOC(numbers, error);

    uint32_t *codes = (uint32_t *)(numbers + length);
    job work = {schema,
                rows,
                {codes, codes + length, 1},
                {codes + 2 * length, codes + 3 * length},
                codes + 4 * length,
                numbers};
    const bergy_status status = run(&work, spec, rows, result, error);
    bg_pile_release(&scratch);
    return status;
}

void bg_partitioned_rows_release(bg_partitioned_rows *result) {
    bg_column_release(&result->keys);
    bg_free(result->ends);
    *result = (bg_partitioned_rows){0};
}

const bg_value *bg_partition_of_key(const bg_partition_spec *spec, bg_bytes key, bg_arena *arena) {
    bg_value *tuple = BG_NEW(arena, bg_value, spec->field_count);
    const uint8_t *at = bg_arena_copy(arena, key.data, key.size);
    if (!tuple || !at) {
        return NULL;
    }

    for (size_t i = 0; i < spec->field_count; i++) {
        const uint32_t size = bg_load_u32(at);
        at += sizeof size;
        tuple[i].is_null = size == NULL_SIZE;
        if (!tuple[i].is_null) {
            bg_value_from_bytes(spec->fields[i].result_type, bg_bytes_of(at, size), &tuple[i]);
            at += size;
        }
    }
    return tuple;
}
