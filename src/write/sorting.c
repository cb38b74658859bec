#include "write/sorting.h"

#include "column/take.h"
#include "write/order_keys.h"
#include "write/partitioner.h"

struct bg_sorting {
    const bg_write_settings *settings;
    bg_file_set *files;
    bg_group *group;
    bg_arena *arena;
    bg_arena scratch;
    bg_key_maker *keys;
    bg_sorter *sorter;

    bg_parcel *filling; /* the oldest first */
    bg_parcel **filling_end;
    size_t filling_weight;
    bg_destination *current;
};

bergy_status bg_sorting_create(const bg_write_settings *settings, bg_file_set *files, bg_group *group,
                               bg_arena *arena, bg_sorting **sorting, bergy_error *error) {
    const bg_write_request *request = &settings->request;
    bg_sorting *own = *sorting = bg_malloc(sizeof *own);
    BG_TRY_ALLOC(own, error);
    *own = (bg_sorting){settings, files, group, arena, .filling_end = &own->filling};

    BG_TRY(bg_order_keys_create(request->schema, request->spec, &settings->order, &own->scratch, &own->keys,
                                error));
    return bg_sorter_create((bg_sorter_options){own->keys, settings->sort_memory, &request->monitor},
                            &own->sorter, error);
}

static void drop_oldest(bg_sorting *sorting) {
    bg_parcel *parcel = sorting->filling;
    sorting->filling = parcel->next;
    bg_parcel_free(parcel);
}

static bergy_status take_window(bg_sorting *sorting, bergy_error *error) {
    BG_TRY(bg_group_wait(sorting->group, error));
    for (; sorting->filling; drop_oldest(sorting)) {
        BG_TRY(bg_sorter_add(sorting->sorter, &sorting->filling->rows, error));
    }
    sorting->filling_end = &sorting->filling;
    sorting->filling_weight = 0;
    return BERGY_OK;
}

bergy_status bg_sorting_add(bg_sorting *sorting, bg_parcel *parcel, bergy_error *error) {
    parcel->next = NULL;
    *sorting->filling_end = parcel;
    sorting->filling_end = &parcel->next;
    sorting->filling_weight += parcel->weight;
    bg_parcel_start(parcel, sorting->group);
    return sorting->filling_weight < sorting->settings->window_size ? BERGY_OK : take_window(sorting, error);
}

static bg_value partition_value_at(const bg_write_request *request, size_t field, const bg_column *batch,
                                   size_t row) {
    const bg_partition_field *own = &request->spec->fields[field];
    return bg_partition_value_at(own, bg_find_source_column(request->schema, batch, own->source_id), row);
}

static bool is_in_current(const bg_sorting *sorting, const bg_column *batch, size_t row) {
    const bg_write_request *request = &sorting->settings->request;
    for (size_t i = 0; i < request->spec->field_count; i++) {
        const bg_value value = partition_value_at(request, i, batch, row);
        const bg_type *type = bg_partition_value_type(&request->spec->fields[i]);
        if (bg_value_compare_nulls_first(type, &value, &sorting->current->partition[i]) != 0) {
            return false;
        }
    }
    return true;
}

/* The first row from `start` on that is in a later partition. */
static size_t find_end(const bg_sorting *sorting, const bg_column *batch, size_t start) {
    size_t end = batch->length;
    while (start < end) {
        const size_t middle = start + (end - start) / 2;
        if (is_in_current(sorting, batch, middle)) {
            start = middle + 1;
        } else {
            end = middle;
        }
    }
    return end;
}

static bergy_status close_current(const bg_sorting *sorting, bergy_error *error) {
    return sorting->current ? bg_file_set_close(sorting->files, sorting->current, error) : BERGY_OK;
}

static bergy_status turn_to_row(bg_sorting *sorting, const bg_column *batch, size_t row, bergy_error *error) {
    const bg_write_request *request = &sorting->settings->request;
    BG_TRY(close_current(sorting, error));
    bg_value *tuple = BG_NEW(sorting->arena, bg_value, request->spec->field_count);
    sorting->current = BG_NEW(&sorting->scratch, bg_destination, 1);
    BG_TRY_ALLOC(tuple && sorting->current, error);

    sorting->current->partition = tuple;
    for (size_t i = 0; i < request->spec->field_count; i++) {
        tuple[i] = partition_value_at(request, i, batch, row);
        BG_TRY_ALLOC(
            bg_value_keep(bg_partition_value_type(&request->spec->fields[i]), &tuple[i], sorting->arena),
            error);
    }
    return BERGY_OK;
}

static void free_parcel(bg_parcel *parcel) {
    bg_free(parcel);
}

static bergy_status pass_on(const bg_sorting *sorting, bg_span rows, bergy_error *error) {
    bg_parcel *parcel = bg_malloc(sizeof *parcel);
    BG_TRY_ALLOC(parcel, error);
    *parcel = (bg_parcel){.free = free_parcel, .weight = bg_span_weight(rows)};

    const bergy_status status = bg_column_concatenate(&rows, 1, &parcel->rows, error);
    if (status != BERGY_OK) {
        bg_parcel_free(parcel);
        return status;
    }
    return bg_file_set_add(sorting->files, sorting->current, parcel, error);
}

static bergy_status receive(void *context, bg_column *batch, bergy_error *error) {
    bg_sorting *sorting = context;
    for (size_t start = 0, end = 0; start < batch->length; start = end) {
        if (!sorting->current || !is_in_current(sorting, batch, start)) {
            BG_TRY(turn_to_row(sorting, batch, start, error));
        }
        end = find_end(sorting, batch, start + 1);
        BG_TRY(pass_on(sorting, (bg_span){batch, start, end - start}, error));
    }
    return BERGY_OK;
}

bergy_status bg_sorting_finish(bg_sorting *sorting, bergy_error *error) {
    BG_TRY(take_window(sorting, error));
    BG_TRY(bg_sorter_drain(sorting->sorter, sorting->settings->parcel_size, receive, sorting, error));
    return close_current(sorting, error);
}

void bg_sorting_free(bg_sorting *sorting) {
    if (!sorting) {
        return;
    }
    while (sorting->filling) {
        drop_oldest(sorting);
    }
    bg_sorter_free(sorting->sorter);
    bg_order_keys_release(sorting->keys);
    bg_arena_release(&sorting->scratch);
    bg_free(sorting);
}
