#include "reliability/harness/rows.h"

#include "base/hash.h"
#include "column/builder.h"
#include "column/stream.h"
#include "support/batches.h"
#include "support/reading.h"
#include "support/test.h"

#include <bergy/scan.h>

#define REGION_COUNT 6
#define VALUES_PER_REGION 5
#define ASCII_BITS UINT64_C(0x7F7F7F7F7F7F7F7F)

enum {
    ID,
    REGION,
    VALUE,
    NOTE,
    COLUMN_COUNT
};

typedef struct row_source {
    bg_batch_source source;
    row_range range;
} row_source;

static const bg_arrow_field *schema;

/* Before any fault is armed. */
__attribute__((constructor)) static void make_schema(void) {
    schema = test_arrow_schema(test_struct_of("{'id':1,'name':'id','required':false,'type':'long'},"
                                              "{'id':2,'name':'region','required':false,'type':'long'},"
                                              "{'id':3,'name':'value','required':false,'type':'long'},"
                                              "{'id':4,'name':'note','required':false,'type':'string'}"));
}

int64_t region_of(int64_t id, int64_t value) {
    return (id % 2 + value / VALUES_PER_REGION) % REGION_COUNT;
}

static void write_note(uint8_t *to, size_t size, int64_t id) {
    uint64_t seed = (uint64_t)id;
    memset(to, 'a' + (int)(id % 26), size);
    for (size_t at = 0; size == NOISY_NOTE && at < size; at += sizeof seed) {
        bg_store_u64(to + at, test_random(&seed) & ASCII_BITS);
    }
}

static bergy_status fill_batch(row_range range, bg_column *batch, bergy_error *error) {
    const size_t count = (size_t)range.count;
    *batch = (bg_column){BG_LAYOUT_STRUCT, 0, count};
    BG_TRY(bg_column_add_children(batch, COLUMN_COUNT, error));
    int64_t *numbers[NOTE];
    for (size_t i = 0; i < NOTE; i++) {
        batch->children[i] = (bg_column){BG_LAYOUT_FIXED, sizeof(int64_t), count};
        numbers[i] = bg_column_new_values(&batch->children[i], count * sizeof(int64_t));
        BG_TRY_ALLOC(numbers[i], error);
    }
    batch->children[NOTE] = (bg_column){BG_LAYOUT_BYTES, 0, count};
    int32_t *offsets = bg_column_new_offsets(&batch->children[NOTE]);
    uint8_t *notes = bg_column_new_values(&batch->children[NOTE], count * range.note_size);
    BG_TRY_ALLOC(offsets && notes, error);

    offsets[0] = 0;
    for (size_t row = 0; row < count; row++) {
        const int64_t id = range.first + (int64_t)row;
        numbers[ID][row] = id;
        numbers[REGION][row] = region_of(id, range.value);
        numbers[VALUE][row] = range.value;
        write_note(notes + offsets[row], range.note_size, id);
        offsets[row + 1] = offsets[row] + (int32_t)range.note_size;
    }
    return BERGY_OK;
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    row_range *range = &((row_source *)source)->range;
    BG_TRY(range->count > 0 ? fill_batch(*range, batch, error) : BERGY_OK);
    range->count = 0;
    return BERGY_OK;
}

static void free_source(bg_batch_source *source) {
    bg_free(source);
}

bergy_status rows_stream(row_range range, struct ArrowArrayStream *stream, bergy_error *error) {
    row_source *rows = bg_malloc(sizeof *rows);
    BG_TRY_ALLOC(rows, error);
    *rows = (row_source){{schema, next_batch, free_source}, range};
    return bg_stream_export(&rows->source, stream, error);
}

static void add_row(row_digest *digest, int64_t id, int64_t region, int64_t value, size_t note_size) {
    const int64_t row[] = {id, region, value, (int64_t)note_size};
    digest->count++;
    digest->sum += bg_xxh64(row, sizeof row);
}

static int64_t number_at(const struct ArrowArray *batch, size_t column, int64_t row) {
    return ((const int64_t *)batch->children[column]->buffers[1])[batch->children[column]->offset + row];
}

/* SIZE_MAX for a wrong note. */
static size_t measure_note(const struct ArrowArray *batch, int64_t row) {
    static uint8_t expected[NOISY_NOTE];
    const struct ArrowArray *notes = batch->children[NOTE];
    const int32_t *offsets = (const int32_t *)notes->buffers[1] + notes->offset + row;
    const size_t size = (size_t)(offsets[1] - offsets[0]);
    if (size == 0 || size > sizeof expected) {
        return size;
    }
    write_note(expected, size, number_at(batch, ID, row));
    return memcmp(expected, (const uint8_t *)notes->buffers[2] + offsets[0], size) == 0 ? size : SIZE_MAX;
}

bergy_status digest_table(bergy_table *table, row_digest *digest, bergy_error *error) {
    const bergy_scan_options options = {sizeof options,
                                        .columns = (const char *[]){"id", "region", "value", "note"},
                                        .column_count = COLUMN_COUNT, .keep_column_order = true};
    bergy_scan *scan = NULL;
    struct ArrowArrayStream rows = {0};
    struct ArrowArray batch;
    bergy_status status;
    *digest = (row_digest){0};
    BG_TRY_OR_DONE(bergy_scan_create(table, &options, &scan, error));
    BG_TRY_OR_DONE(bergy_scan_read(scan, &rows, error));
    while ((status = bergy_stream_next(&rows, &batch, error)) == BERGY_OK && batch.release) {
        for (int64_t row = 0; row < batch.length; row++) {
            add_row(digest, number_at(&batch, ID, row), number_at(&batch, REGION, row),
                    number_at(&batch, VALUE, row), measure_note(&batch, row));
        }
        batch.release(&batch);
    }
done:
    bg_stream_release(&rows);
    bergy_scan_free(scan);
    return status;
}

row_digest digest_model(const table_model *table) {
    row_digest digest = {0};
    for (int64_t id = 0; id < MOST_IDS; id++) {
        const struct model_row *row = &table->rows[id];
        if (row->value) {
            add_row(&digest, id, row->region, row->value, row->note_size);
        }
    }
    return digest;
}
