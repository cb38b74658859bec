#include "scan/metadata_reader.h"

#include "column/builder.h"
#include "column/mask.h"
#include "format/constant.h"
#include "format/open.h"
#include "scan/wrapper.h"
#include "spec/metadata_columns.h"

typedef enum column_source {
    STORED,
    CONSTANT,
    POSITION,
    LINEAGE, /* stored, and inherited where that is null */
} column_source;

typedef struct column_plan {
    column_source source;
    bg_value constant;
} column_plan;

typedef struct metadata_reader {
    bg_wrapper wrapper;
    bg_file_request request;
    column_plan *columns;
    size_t added_size; /* a guess at the bytes that a row gains */

    /* What is asked of the file itself. */
    bg_type stored;
    bg_arrow_field stored_output;
} metadata_reader;

/* Gives each selected row `base` plus its position. */
static void write_positions(const bg_slice *slice, int64_t base, uint64_t *to) {
    const uint64_t first = (uint64_t)base + (uint64_t)slice->first_position;
    if (!slice->selection) {
        for (size_t row = 0; row < slice->selected_count; row++) {
            to[row] = first + row;
        }
        return;
    }
    const uint64_t *rows = (const uint64_t *)slice->selection->data;
    for (size_t word = 0; word < bg_mask_words(slice->row_count); word++) {
        for (uint64_t rest = rows[word]; rest; rest &= rest - 1) {
            *to++ = first + word * BG_WORD_BITS + bg_lowest_bit(rest);
        }
    }
}

/* Fills a zeroed column with positions or inherited lineage, but where `stored` has a value. */
static bergy_status number_rows(const bergy_file *file, int32_t id, const bg_slice *slice,
                                const bg_column *stored, bg_column *column, bergy_error *error) {
    *column = (bg_column){BG_LAYOUT_FIXED, sizeof(int64_t), slice->selected_count};
    uint64_t *values = bg_column_new_values(column, column->length * sizeof *values);
    BG_TRY_ALLOC(values, error);

    if (id == BG_ID_LAST_UPDATED) {
        for (size_t row = 0; row < column->length; row++) {
            values[row] = (uint64_t)file->sequence_number;
        }
    } else {
        write_positions(slice, id == BG_ID_ROW_ID ? file->first_row_id : 0, values);
    }
    for (size_t row = 0; stored && stored->null_count < stored->length && row < column->length; row++) {
        if (bg_column_is_valid(stored, row)) {
            values[row] = bg_load_u64(bg_column_bytes_at(stored, row).data);
        }
    }
    return BERGY_OK;
}

/* Moves the columns that are stored as they are wanted from the slice's batch. */
static bergy_status assemble(const metadata_reader *own, bg_slice *slice, bg_column *batch,
                             bergy_error *error) {
    const bg_file_request *request = &own->request;
    BG_TRY(bg_column_add_children(batch, request->projection->field_count, error));
    for (size_t i = 0, next = 0; i < batch->child_count; i++) {
        const bergy_field *field = &request->projection->fields[i];
        const column_plan *plan = &own->columns[i];
        bg_column *column = &batch->children[i];
        bg_column *stored =
            plan->source == STORED || plan->source == LINEAGE ? &slice->batch.children[next++] : NULL;

        if (plan->source == CONSTANT) {
            BG_TRY(bg_constant_column(&request->output->children[i], field->type, &plan->constant,
                                      batch->length, column, error));
        } else if (stored && (plan->source == STORED || stored->null_count == 0)) {
            *column = *stored;
            *stored = (bg_column){0};
        } else {
            BG_TRY(number_rows(request->file, field->id, slice, stored, column, error));
        }
    }
    return BERGY_OK;
}

static bergy_status finish(const bg_part *part, bg_slice *slice, bergy_error *error) {
    BG_TRY(bg_wrapper_finish(part, slice, error));
    bg_column batch = {BG_LAYOUT_STRUCT, .length = slice->selected_count};
    const bergy_status status =
        assemble((const metadata_reader *)((const bg_wrapper_part *)part)->file, slice, &batch, error);
    bg_column_release(&slice->batch);
    slice->batch = batch;
    return status;
}

static bergy_status open_part(bg_file_reader *file, size_t index, bg_part **part, bergy_error *error) {
    BG_TRY(bg_wrapper_open_part(file, index, sizeof(bg_wrapper_part), part, error));
    (*part)->row_size += ((metadata_reader *)file)->added_size;
    return BERGY_OK;
}

static const bg_file_format_reader WITH_METADATA = {
    .part_memory = bg_wrapper_part_memory,
    .open_part = open_part,
    .select = bg_wrapper_select,
    .read_lane = bg_wrapper_read_lane,
    .finish = finish,
    .rewind = bg_wrapper_rewind,
    .close_part = bg_wrapper_close_part,
    .close = bg_wrapper_close,
};

static size_t guess_size(const bg_type *type, const bg_value *value) {
    const bool has_bytes = !value->is_null && bg_value_kind_of(type) == BG_KIND_BYTES;
    return sizeof(int64_t) + (has_bytes ? value->bytes.size : 0);
}

static bergy_status plan_partition(metadata_reader *own, const bg_type *type, bg_value *value,
                                   bergy_error *error) {
    bg_value *items = BG_NEW(&own->wrapper.arena, bg_value, 2 * type->field_count);
    BG_TRY_ALLOC(items, error);
    bg_file_constant_column(own->request.file, BG_ID_PARTITION, type, value);
    value->nested.items = items;
    value->nested.count = 2 * type->field_count;
    for (size_t i = 0; i < type->field_count; i++, items += 2) {
        items[0].integer = type->fields[i].id;
        bg_file_constant_column(own->request.file, type->fields[i].id, type->fields[i].type, &items[1]);
        own->added_size += guess_size(type->fields[i].type, &items[1]);
    }
    return BERGY_OK;
}

static bergy_status plan_column(metadata_reader *own, const bergy_field *field, column_plan *plan,
                                bergy_error *error) {
    const bergy_file *file = own->request.file;
    *plan = (column_plan){CONSTANT, {.is_null = true}};
    if (field->id == BG_ID_PARTITION) {
        return plan_partition(own, field->type, &plan->constant, error);
    }

    if (field->id == BG_ID_POSITION) {
        plan->source = POSITION;
    } else if (file->first_row_id == BG_ROW_IDS_PENDING &&
               (field->id == BG_ID_ROW_ID || field->id == BG_ID_LAST_UPDATED)) {
        plan->source = STORED;
    } else if (field->id == BG_ID_ROW_ID || field->id == BG_ID_LAST_UPDATED) {
        plan->source = file->first_row_id == BG_ABSENT ? CONSTANT : LINEAGE;
    } else if (!bg_file_constant_column(file, field->id, field->type, &plan->constant)) {
        plan->source = STORED;
        return BERGY_OK;
    }
    own->added_size += guess_size(field->type, &plan->constant);
    return BERGY_OK;
}

static bergy_status open_stored(metadata_reader *own, const bg_storage *storage, bg_read_counters *counters,
                                bergy_error *error) {
    bg_file_request request = own->request;
    const size_t count = request.projection->field_count;
    bergy_field *fields = BG_NEW(&own->wrapper.arena, bergy_field, count);
    own->stored = (bg_type){BG_STRUCT, .fields = fields};
    own->stored_output = *request.output;
    own->stored_output.children = BG_NEW(&own->wrapper.arena, bg_arrow_field, count);
    own->columns = BG_NEW(&own->wrapper.arena, column_plan, count);
    BG_TRY_ALLOC(fields && own->stored_output.children && own->columns, error);

    for (size_t i = 0; i < count; i++) {
        BG_TRY(plan_column(own, &request.projection->fields[i], &own->columns[i], error));
        if (own->columns[i].source == STORED || own->columns[i].source == LINEAGE) {
            own->stored_output.children[own->stored.field_count] = request.output->children[i];
            fields[own->stored.field_count++] = request.projection->fields[i];
        }
    }
    own->stored_output.child_count = own->stored.field_count;
    request.projection = &own->stored;
    request.output = &own->stored_output;
    return bg_file_open(storage, &request, counters, &own->wrapper.inner, error);
}

bergy_status bg_metadata_reader_open(const bg_storage *storage, const bg_file_request *request,
                                     bg_read_counters *counters, bg_file_reader **reader,
                                     bergy_error *error) {
    bool has_metadata = false;
    for (size_t i = 0; i < request->projection->field_count; i++) {
        has_metadata |= bg_is_metadata_id(request->projection->fields[i].id);
    }
    if (!has_metadata) {
        return bg_file_open(storage, request, counters, reader, error);
    }

    metadata_reader *own = bg_calloc(1, sizeof *own);
    BG_TRY_ALLOC(own, error);
    own->wrapper.reader.format = &WITH_METADATA;
    own->request = *request;
    return bg_wrapper_hand_over(&own->wrapper, open_stored(own, storage, counters, error), reader);
}
