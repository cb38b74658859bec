/* The second pass over a CSV file: cells to columns. Runs of plain cells are written straight into a column's
 * buffers, and the others go value by value. */
#include "format/text/csv.h"

#include "format/text/json.h"
#include "format/text/plain_cells.h"

#include <inttypes.h>

/* One column of the rows at hand. */
typedef struct column_reader {
    bg_text_job *job;
    const bg_binding *binding;
    bg_appender *out;
    size_t stride;
    bg_bytes null_text; /* with a size that no cell has, when there is none */
    bool trims;
    bool null_has_digit;
} column_reader;

static inline bool is_null_text(const column_reader *reader, bg_bytes text) {
    return text.size == reader->null_text.size && bg_bytes_equal(text, reader->null_text);
}

BG_ALWAYS_INLINE size_t store_plain_values(bg_type_id id, size_t width, const column_reader *reader,
                                           const bg_cell *cell, size_t count) {
    const bg_type *type = reader->binding->field->type;
    const uint8_t mark = bg_decimal_mark(reader->binding->convention);
    const size_t stride = reader->stride;
    uint8_t *to = bg_buffer_reserve(&reader->out->values, count * width);
    size_t done = 0;
    for (size_t end = 0; to && done == end && done < count;) {
        if (!reader->null_has_digit) {
            done += bg_store_plain_cells(
                type, mark, (bg_cell_run){cell + done * stride, stride, count - done}, to + done * width);
        }
        end = BG_MIN(done + BG_CELLS_BETWEEN_TRIES, count);
        while (done < end && !is_null_text(reader, bg_cell_bytes(cell + done * stride)) &&
               bg_store_plain(id, type, bg_cell_bytes(cell + done * stride), mark, to + done * width)) {
            done++;
        }
    }
    reader->out->values.size += done * width;
    return done;
}

static size_t store_plain_strings(const column_reader *reader, const bg_cell *cell, size_t count) {
    bg_buffer *values = &reader->out->values;
    int32_t *ends = (int32_t *)bg_buffer_reserve(&reader->out->offsets, count * sizeof *ends);
    const bg_cell *last = cell + (count - 1) * reader->stride;
    /* Cells lie in order, but for those that a short row lacks, which are empty. */
    const size_t span = last->data >= cell->data ? (size_t)(last->data - cell->data) + last->size : 0;
    if (!ends || !bg_buffer_reserve(values, span + BG_BLOCK_PADDING)) {
        return 0;
    }

    uint8_t *const to = values->data;
    const size_t stride = reader->stride;
    const size_t limit = values->size + span;
    const bg_bytes null_text = reader->null_text;
    const bool trims = reader->trims;
    size_t size = values->size;
    size_t done = 0;
    for (; done < count; cell += stride) {
        const bg_bytes text = trims && !cell->is_quoted ? bg_trim(bg_cell_bytes(cell)) : bg_cell_bytes(cell);
        if (text.size - 1 >= limit - size || cell->has_escapes || bg_bytes_equal(text, null_text)) {
            break;
        }
        bg_copy_value(to + size, text.data, text.size, BG_BLOCK_PADDING);
        size += text.size;
        ends[done++] = (int32_t)size;
    }
    values->size = size;
    reader->out->offsets.size += done * sizeof *ends;
    return done;
}

/* Returns how many cells it took. */
static size_t store_plain_cells(const column_reader *reader, const bg_cell *cell, size_t count) {
    switch (reader->binding->field->type->id) {
    case BG_STRING:
        return store_plain_strings(reader, cell, count);
    case BG_INT:
        return store_plain_values(BG_INT, sizeof(int32_t), reader, cell, count);
    case BG_LONG:
        return store_plain_values(BG_LONG, sizeof(int64_t), reader, cell, count);
    case BG_FLOAT:
        return store_plain_values(BG_FLOAT, sizeof(float), reader, cell, count);
    case BG_DOUBLE:
        return store_plain_values(BG_DOUBLE, sizeof(double), reader, cell, count);
    case BG_DECIMAL:
        return store_plain_values(BG_DECIMAL, sizeof(bg_int128), reader, cell, count);
    case BG_DATE:
        return store_plain_values(BG_DATE, sizeof(int32_t), reader, cell, count);
    default:
        return 0;
    }
}

static bergy_status read_cell(const column_reader *reader, const bg_cell *cell, bergy_error *error) {
    const bg_text_file *file = reader->job->file;
    const bg_binding *binding = reader->binding;
    const bg_type *type = binding->field->type;
    bg_buffer *scratch = &reader->job->scratch;
    bg_bytes text = bg_cell_bytes(cell);
    if (type->id != BG_STRING || (reader->trims && !cell->is_quoted)) {
        text = bg_trim(text);
    }

    /* Quotes tell text from a null, unless everything has them. */
    const bool is_literal = cell->is_quoted && (!file->csv.is_header_quoted || file->has_bare_cell);
    bg_value value = {.is_null = text.size == 0 ? !is_literal : is_null_text(reader, text)};
    value.is_null &= !(is_literal && type->id == BG_STRING);
    if (value.is_null) {
        return bg_append_checked(binding, &value, reader->out, error);
    }
    if (type->id == BG_STRING) {
        value.bytes = cell->has_escapes ? bg_cell_text(cell, file->csv.dialect, scratch) : text;
        BG_TRY(bg_buffer_check(scratch, error));
    } else if (bg_type_is_nested(type) ? !bg_spells_null(text) : type->id == BG_VARIANT && text.size > 0) {
        return bg_json_read_cell(binding, cell, file, scratch, reader->out, error);
    } else {
        BG_TRY(bg_read_value(binding, text, binding->convention, scratch, &value, error));
    }
    return bg_append_checked(binding, &value, reader->out, error);
}

/* After a failure, `*count` is the row that caused it. */
static bergy_status read_column(const bg_csv_rows *rows, size_t index, size_t *count, bergy_error *error) {
    bg_text_job *job = rows->job;
    const bg_text_file *file = job->file;
    const bg_binding *binding = &file->binding.children[index];
    bg_appender *out = &job->rows.children[index];
    if (!binding->shape) {
        for (size_t row = 0; row < *count; row++) {
            bg_append_null(out);
        }
        return BERGY_OK;
    }

    const char *null_text = file->options->null_text;
    const column_reader reader = {job,
                                  binding,
                                  out,
                                  rows->width,
                                  null_text ? bg_bytes_of_text(null_text) : bg_bytes_of("", SIZE_MAX),
                                  bg_csv_trims(file, binding->shape),
                                  null_text && strpbrk(null_text, "0123456789")};
    const bg_cell *cells = rows->cells + (binding->shape - file->columns.fields);
    for (size_t row = 0; row < *count; row++) {
        const size_t plain_count = store_plain_cells(&reader, cells + row * rows->width, *count - row);
        bg_append_written(out, plain_count);
        row += plain_count;

        const bg_cell *cell = cells + row * rows->width;
        const bergy_status status = row < *count ? read_cell(&reader, cell, error) : BERGY_OK;
        if (status != BERGY_OK) {
            *count = row;
            bg_error_add_context(error, "line %" PRId64 ", column %s",
                                 bg_chunk_line_at(&job->chunk, cell->data), binding->path);
            return status;
        }
    }
    return BERGY_OK;
}

bergy_status bg_csv_read(bg_text_job *job, bergy_error *error) {
    const bg_binding *root = &job->file->binding;
    bg_csv_rows rows;
    BG_TRY(bg_csv_rows_start(job, &rows, error));
    do {
        BG_TRY(bg_csv_rows_next(&rows, error));

        /* A later column may fail in an earlier row, and that is the one to tell of. */
        bergy_status failure = BERGY_OK;
        size_t count = rows.count;
        for (size_t i = 0; i < root->field->type->field_count; i++) {
            const bergy_status status = read_column(&rows, i, &count, error);
            failure = status == BERGY_OK ? failure : status;
        }
        BG_TRY(failure);
        bg_append_written(&job->rows, rows.count);
    } while (rows.count > 0 && job->rows.length * root->weight < BG_TEXT_BATCH_WEIGHT);
    return BERGY_OK;
}
