#include "write/partition_buffer.h"

#include "column/take.h"

/* A spilled column for each place, and then the spans, which have room for those in front. */
typedef struct waiting_rows {
    bg_parcel parcel;
    bg_spill *spill;
    bg_spilled *places;
    size_t place_count;
    size_t span_count;
    bg_span spans[];
} waiting_rows;

bergy_status bg_partition_buffer_add(bg_partition_buffer *buffer, bg_span rows, size_t weight,
                                     bergy_error *error) {
    buffer->weight += weight;
    bg_buffer_append(&buffer->spans, &rows, sizeof rows);
    return bg_buffer_check(&buffer->spans, error);
}

static void free_columns(bg_column *columns, size_t count) {
    for (size_t i = 0; columns && i < count; i++) {
        bg_column_release(&columns[i]);
    }
    bg_free(columns);
}

static bergy_status spill_through(bg_partition_buffer *const *buffers, size_t count, bg_spill *spill,
                                  bg_column *columns, bg_spilled *places, bergy_error *error) {
    BG_TRY_ALLOC(columns && places, error);
    for (size_t i = 0; i < count; i++) {
        const bg_buffer *spans = &buffers[i]->spans;
        BG_TRY(bg_column_concatenate((const bg_span *)spans->data, spans->size / sizeof(bg_span), &columns[i],
                                     error));
    }
    BG_TRY(bg_spill_write(spill, columns, count, places, error));

    for (size_t i = 0; i < count; i++) {
        buffers[i]->spans.size = 0;
        buffers[i]->weight = 0;
        bg_buffer_append(&buffers[i]->spilled, &places[i], sizeof *places);
        BG_TRY(bg_buffer_check(&buffers[i]->spilled, error));
    }
    return BERGY_OK;
}

bergy_status bg_partition_buffers_spill(bg_partition_buffer *const *buffers, size_t count, bg_spill *spill,
                                        bergy_error *error) {
    bg_column *columns = bg_calloc(count, sizeof *columns);
    bg_spilled *places = bg_calloc(count, sizeof *places);
    const bergy_status status = spill_through(buffers, count, spill, columns, places, error);
    free_columns(columns, count);
    bg_free(places);
    return status;
}

static bergy_status gather(bg_parcel *parcel, bergy_error *error) {
    waiting_rows *rows = (waiting_rows *)parcel;
    bg_column *columns = bg_calloc(rows->place_count, sizeof *columns);
    BG_TRY_ALLOC(columns, error);

    bergy_status status = BERGY_OK;
    for (size_t i = 0; i < rows->place_count && status == BERGY_OK; i++) {
        status = bg_spill_read(rows->spill, rows->places[i], &columns[i], error);
        rows->spans[i] = bg_span_of(&columns[i]);
    }
    if (status == BERGY_OK) {
        status =
            bg_column_concatenate(rows->spans, rows->place_count + rows->span_count, &parcel->rows, error);
    }
    free_columns(columns, rows->place_count);
    return status;
}

static void free_waiting(bg_parcel *parcel) {
    bg_free(parcel);
}

bergy_status bg_partition_buffer_take(bg_partition_buffer *buffer, bg_spill *spill, size_t weight,
                                      bg_parcel **parcel, bergy_error *error) {
    const bg_spilled *places = (const bg_spilled *)buffer->spilled.data;
    const bg_span *spans = (const bg_span *)buffer->spans.data;
    const size_t all_places = buffer->spilled.size / sizeof *places;
    const size_t all_spans = buffer->spans.size / sizeof *spans;

    waiting_rows plan = {{.fill = gather, .free = free_waiting}, spill};
    while (plan.parcel.weight < weight && buffer->taken_spilled_count + plan.place_count < all_places) {
        plan.parcel.weight += places[buffer->taken_spilled_count + plan.place_count++].weight;
    }
    while (plan.parcel.weight < weight && buffer->taken_span_count + plan.span_count < all_spans) {
        plan.parcel.weight += bg_span_weight(spans[buffer->taken_span_count + plan.span_count++]);
    }

    const size_t count = plan.place_count + plan.span_count;
    waiting_rows *rows = bg_malloc(sizeof *rows + count * sizeof *spans + plan.place_count * sizeof *places);
    BG_TRY_ALLOC(rows, error);
    *rows = plan;
    rows->places = (bg_spilled *)(rows->spans + count);
    for (size_t i = 0; i < plan.place_count; i++) {
        rows->places[i] = places[buffer->taken_spilled_count++];
    }
    for (size_t i = plan.place_count; i < count; i++) {
        rows->spans[i] = spans[buffer->taken_span_count++];
    }

    if (buffer->taken_spilled_count == all_places && buffer->taken_span_count == all_spans) {
        bg_partition_buffer_release(buffer);
    }
    *parcel = &rows->parcel;
    return BERGY_OK;
}

void bg_partition_buffer_release(bg_partition_buffer *buffer) {
    bg_buffer_release(&buffer->spilled);
    bg_buffer_release(&buffer->spans);
    *buffer = (bg_partition_buffer){0};
}
