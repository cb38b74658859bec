#include "write/fan_out.h"

#include "base/resources.h"
#include "column/dictionary.h"
#include "write/partition_buffer.h"
#include "write/partitioner.h"

/* Partitions that go straight on keep a file handle to the end. */
#define MAX_OPEN_PARTITIONS 64
/* With many partitions a window grows, so that what each spills is worth a read. */
#define MIN_SPILLED_SIZE (8 * BG_KIB)
/* Pieces are joined, which copies them, only until their columns are this large. */
#define JOINED_COLUMN_SIZE (8 * BG_KIB)

typedef struct sorted_parcel {
    bg_task task;
    struct sorted_parcel *next;
    const bg_write_request *request;
    bg_parcel *parcel;
    bg_partitioned_rows partitions;
} sorted_parcel;

typedef struct partition {
    bg_destination destination;
    bg_partition_buffer buffer;
    bool is_open;
    bool is_scattered; /* within the window */
} partition;

/* Spills some of the window's partitions. */
typedef struct spill_task {
    bg_task task;
    bg_spill *spill;
    size_t count;
    bg_partition_buffer *buffers[];
} spill_task;

struct bg_fan_out {
    const bg_write_settings *settings;
    bg_file_set *files;
    bg_group *group;
    bg_arena *arena;
    bg_spill *spill;

    sorted_parcel *filling;
    sorted_parcel **filling_end;
    size_t filling_weight;

    /* The window that has been sorted, and the partitions that have rows in it. */
    sorted_parcel *sorted;
    size_t sorted_weight;
    bg_buffer present;

    bg_dictionary keys;
    bg_buffer partitions; /* by the codes of their keys */
    size_t open_count;
    partition *newest; /* the last to go straight on */
};

static size_t count_of(const bg_buffer *list) {
    return list->size / sizeof(partition *);
}

static partition *partition_at(const bg_buffer *list, size_t index) {
    return ((partition *const *)list->data)[index];
}

static bergy_status add_to_list(bg_buffer *list, partition *added, bergy_error *error) {
    bg_buffer_append(list, (const void *)&added, sizeof(partition *));
    return bg_buffer_check(list, error);
}

bergy_status bg_fan_out_create(const bg_write_settings *settings, bg_file_set *files, bg_group *group,
                               bg_arena *arena, bg_fan_out **fan_out, bergy_error *error) {
    *fan_out = bg_malloc(sizeof **fan_out);
    BG_TRY_ALLOC(*fan_out, error);
    **fan_out = (bg_fan_out){settings, files, group, arena, .filling_end = &(*fan_out)->filling};
    return BERGY_OK;
}

static void free_parcels(sorted_parcel *first) {
    while (first) {
        sorted_parcel *sorted = first;
        first = sorted->next;
        bg_partitioned_rows_release(&sorted->partitions);
        bg_parcel_free(sorted->parcel);
        bg_free(sorted);
    }
}

static bergy_status find_partition(bg_fan_out *fan_out, bg_span key, partition **found, bergy_error *error) {
    uint32_t code = 0;
    size_t done = 0;
    BG_TRY(bg_dictionary_encode(&fan_out->keys, key, SIZE_MAX, &code, &done, error));
    if (done == 0) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the partition values of one write are over 2 GiB");
    }
    if (code < count_of(&fan_out->partitions)) {
        *found = partition_at(&fan_out->partitions, code);
        return BERGY_OK;
    }

    const bg_value *tuple = bg_partition_of_key(fan_out->settings->request.spec,
                                                bg_column_bytes_at(key.column, key.start), fan_out->arena);
    *found = BG_NEW(fan_out->arena, partition, 1);
    BG_TRY_ALLOC(tuple && *found, error);
    (*found)->destination.partition = tuple;
    return add_to_list(&fan_out->partitions, *found, error);
}

static bergy_status distribute(bg_fan_out *fan_out, const sorted_parcel *sorted, bergy_error *error) {
    const bg_column *rows = &sorted->parcel->rows;
    const bg_partitioned_rows *partitions = &sorted->partitions;
    const size_t weight = bg_span_weight(bg_span_of(rows));
    fan_out->sorted_weight += weight;

    for (size_t i = 0, start = 0; i < partitions->keys.length; start = partitions->ends[i++]) {
        partition *own = NULL;
        BG_TRY(find_partition(fan_out, (bg_span){&partitions->keys, i, 1}, &own, error));
        if (own->buffer.spans.size == 0) {
            own->is_scattered = false;
            BG_TRY(add_to_list(&fan_out->present, own, error));
        }
        own->is_scattered |= !partitions->was_clustered;

        const bg_span span = {rows, start, partitions->ends[i] - start};
        BG_TRY(bg_partition_buffer_add(&own->buffer, span, weight * span.count / rows->length, error));
    }
    return BERGY_OK;
}

/* Waits for the sorting of the filling window, and for all that used the one before. */
static bergy_status take_window(bg_fan_out *fan_out, bergy_error *error) {
    BG_TRY(bg_group_wait(fan_out->group, error));
    free_parcels(fan_out->sorted);
    fan_out->sorted = fan_out->filling;
    fan_out->sorted_weight = 0;
    fan_out->present.size = 0;
    fan_out->filling = NULL;
    fan_out->filling_end = &fan_out->filling;
    fan_out->filling_weight = 0;

    for (const sorted_parcel *sorted = fan_out->sorted; sorted; sorted = sorted->next) {
        BG_TRY(distribute(fan_out, sorted, error));
    }
    return BERGY_OK;
}

static bergy_status pass_on_parcel(bg_fan_out *fan_out, partition *own, bergy_error *error) {
    const bg_write_settings *settings = fan_out->settings;
    const size_t weight = BG_MIN(settings->layout.leaf_count * JOINED_COLUMN_SIZE, settings->parcel_size);
    bg_parcel *parcel = NULL;
    BG_TRY(bg_partition_buffer_take(&own->buffer, fan_out->spill, weight, &parcel, error));
    return bg_file_set_add(fan_out->files, &own->destination, parcel, error);
}

/* Turning to a partition ends another's row group, so each does that for few rows only once. */
static bool goes_straight_on(const bg_fan_out *fan_out, const partition *own) {
    const bool is_new = !own->is_open && own->buffer.spilled.size == 0;
    const bool is_stretch = !own->is_scattered && (is_new || own == fan_out->newest);
    return (own->is_open || fan_out->open_count < MAX_OPEN_PARTITIONS) &&
           (is_stretch || own->buffer.weight > fan_out->sorted_weight / 2);
}

static bergy_status spill_partitions(bg_task *task, bergy_error *error) {
    spill_task *own = (spill_task *)task;
    const bergy_status status = bg_partition_buffers_spill(own->buffers, own->count, own->spill, error);
    bg_free(own);
    return status;
}

/* Starts a task for the present partitions from `*next` on that make up a parcel. */
static bergy_status start_spill(bg_fan_out *fan_out, size_t *next, bergy_error *error) {
    const bg_buffer *present = &fan_out->present;
    size_t end = *next;
    for (size_t weight = 0; end < count_of(present) && weight < fan_out->settings->parcel_size / 4; end++) {
        weight += partition_at(present, end)->buffer.weight;
    }
    if (!fan_out->spill) {
        BG_TRY(bg_spill_create(&fan_out->spill, error));
    }

    spill_task *task = bg_calloc(1, sizeof *task + (end - *next) * sizeof(bg_partition_buffer *));
    BG_TRY_ALLOC(task, error);
    task->task = (bg_task){spill_partitions, BG_ORDER_OF_OUTPUT};
    task->spill = fan_out->spill;
    while (*next < end) {
        task->buffers[task->count++] = &partition_at(present, (*next)++)->buffer;
    }
    bg_group_submit(fan_out->group, &task->task);
    return BERGY_OK;
}

static bergy_status empty_window(bg_fan_out *fan_out, bergy_error *error) {
    bg_buffer *present = &fan_out->present;
    size_t kept = 0;
    for (size_t i = 0; i < count_of(present); i++) {
        partition *own = partition_at(present, i);
        if (!goes_straight_on(fan_out, own)) {
            ((partition **)present->data)[kept++] = own;
            continue;
        }
        fan_out->open_count += !own->is_open;
        own->is_open = true;
        fan_out->newest = own;
        while (!bg_partition_buffer_is_empty(&own->buffer)) {
            BG_TRY(pass_on_parcel(fan_out, own, error));
        }
    }

    present->size = kept * sizeof(partition *);
    for (size_t next = 0; next < kept;) {
        BG_TRY(start_spill(fan_out, &next, error));
    }
    return BERGY_OK;
}

static bergy_status sort_parcel(bg_task *task, bergy_error *error) {
    sorted_parcel *sorted = (sorted_parcel *)task;
    bg_parcel *parcel = sorted->parcel;
    BG_TRY(parcel->fill ? parcel->fill(parcel, error) : BERGY_OK);
    return bg_partition_rows(sorted->request->schema, sorted->request->spec, &parcel->rows,
                             &sorted->partitions, error);
}

bergy_status bg_fan_out_add(bg_fan_out *fan_out, bg_parcel *parcel, bergy_error *error) {
    const bg_write_settings *settings = fan_out->settings;
    sorted_parcel *sorted = bg_malloc(sizeof *sorted);
    if (!sorted) {
        bg_parcel_free(parcel);
        return BG_FAIL_MEMORY(error);
    }
    *sorted = (sorted_parcel){{sort_parcel, BG_ORDER_OF_INPUT}, NULL, &settings->request, parcel};
    *fan_out->filling_end = sorted;
    fan_out->filling_end = &sorted->next;
    fan_out->filling_weight += parcel->weight;
    bg_group_submit(fan_out->group, &sorted->task);

    const size_t wanted = BG_MAX(settings->window_size, count_of(&fan_out->present) * MIN_SPILLED_SIZE);
    if (fan_out->filling_weight < BG_MIN(wanted, settings->max_window_size)) {
        return BERGY_OK;
    }
    BG_TRY(take_window(fan_out, error));
    return empty_window(fan_out, error);
}

static bergy_status close_partition(bg_fan_out *fan_out, partition *own, int64_t row_count,
                                    bergy_error *error) {
    while (!bg_partition_buffer_is_empty(&own->buffer)) {
        BG_TRY(pass_on_parcel(fan_out, own, error));
        BG_TRY(bg_monitor_report(&fan_out->settings->request.monitor, row_count, -1, error));
    }
    return bg_file_set_close(fan_out->files, &own->destination, error);
}

bergy_status bg_fan_out_finish(bg_fan_out *fan_out, int64_t row_count, bergy_error *error) {
    BG_TRY(take_window(fan_out, error));

    /* This one's row group is still open. */
    if (fan_out->newest) {
        BG_TRY(close_partition(fan_out, fan_out->newest, row_count, error));
    }
    for (size_t i = 0; i < count_of(&fan_out->partitions); i++) {
        partition *own = partition_at(&fan_out->partitions, i);
        if (own != fan_out->newest) {
            BG_TRY(close_partition(fan_out, own, row_count, error));
        }
    }
    return BERGY_OK;
}

void bg_fan_out_free(bg_fan_out *fan_out) {
    if (!fan_out) {
        return;
    }

    for (size_t i = 0; i < count_of(&fan_out->partitions); i++) {
        bg_partition_buffer_release(&partition_at(&fan_out->partitions, i)->buffer);
    }
    free_parcels(fan_out->filling);
    free_parcels(fan_out->sorted);
    bg_buffer_release(&fan_out->present);
    bg_buffer_release(&fan_out->partitions);
    bg_dictionary_release(&fan_out->keys);
    bg_spill_free(fan_out->spill);
    bg_free(fan_out);
}
