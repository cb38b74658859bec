/* Work goes in steps, with the group idle between them, so that sizes are known and nothing needs a lock.
 * A window usually takes one step, and more where a row group or file ends inside it. Its last step runs
 * while the next window fills. */
#include "write/file_set.h"

#include "base/clock.h"
#include "column/builder.h"
#include "write/closer.h"
#include "write/new_file.h"

/* Bounds the files that one step has open. */
#define MAX_DELIVERIES 32
/* What a file's column takes even for a few rows. */
#define COLUMN_OVERHEAD (2 * BG_KIB)
/* However small the limits, a row group may have this many rows, or rows of this weight. */
#define MIN_GROUP_ROWS 100
#define MIN_GROUP_WEIGHT (64.0 * BG_KIB)
/* A file that is within this part of its target is full: more would make a small row group. */
#define FULL_FILE_MARGIN 10

typedef struct bg_data_file {
    struct bg_data_file *next;
    bg_file_set *set;
    bg_parquet_writer *writer; /* until the closer takes it */
    double open_weight;        /* of the rows in the open row group */
    bool is_durable;
    bergy_file description;
} bg_data_file;

typedef enum ending {
    ENDS_NOTHING,
    ENDS_ROW_GROUP,
    ENDS_FILE,
} ending;

/* A window's rows for one destination. */
typedef struct delivery {
    bg_destination *destination;
    bg_buffer batches; /* pointers to the parcels' rows */
    ending ending;
    size_t row_count;
    double row_weight;
    size_t started_count;
    bool is_running;
    bool leaves_group_open; /* by its running step */
    bool is_complete;
} delivery;

typedef struct window {
    delivery deliveries[MAX_DELIVERIES];
    size_t count;
    size_t weight;
    bg_parcel *parcels;
} window;

struct bg_file_set {
    const bg_write_settings *settings;
    bg_group *group;
    bg_arena *arena;
    char uuid[BG_UUID_TEXT_SIZE];

    window filling;
    window running;
    bg_destination *newest;

    bg_data_file *files; /* the newest first */
    size_t file_count;
    bg_group flushes; /* they outlast a step, and would hold it up */
    bg_closer closer;
    bool has_finished;
};

static bergy_status describe(void *context, const bg_parquet_writer *writer, bergy_error *error) {
    bg_data_file *file = context;
    const bg_file_set *set = file->set;
    const bg_parquet_progress *progress = bg_parquet_writer_progress(writer);
    file->is_durable = true;
    return set->settings->request.only_file
               ? BERGY_OK
               : bg_data_file_describe(set->settings, progress, set->arena, &file->description, error);
}

bergy_status bg_file_set_create(const bg_write_settings *settings, bg_group *group, bg_arena *arena,
                                bg_file_set **set, bergy_error *error) {
    *set = bg_calloc(1, sizeof **set);
    BG_TRY_ALLOC(*set, error);
    (*set)->settings = settings;
    (*set)->group = group;
    (*set)->arena = arena;
    (*set)->closer.memory_limit = settings->window_size;
    (*set)->closer.on_closed = describe;
    return bg_random_uuid((*set)->uuid, error);
}

static bergy_status open_file(bg_file_set *set, bg_destination *destination, bergy_error *error) {
    const bg_write_request *request = &set->settings->request;
    const char *location =
        bg_data_file_location(set->settings, destination->partition, set->file_count, set->uuid, set->arena);
    bg_data_file *file = BG_NEW(set->arena, bg_data_file, 1);
    BG_TRY_ALLOC(location && file, error);

    *file = (bg_data_file){set->files, set};
    file->description =
        (bergy_file){BG_CONTENT_DATA, BG_FORMAT_PARQUET, location, request->spec, destination->partition};
    set->files = file;
    set->file_count++;
    destination->file = file;

    const bg_parquet_target target = {request->storage, location,
                                      request->only_file ? BG_CREATE_REPLACE : BG_CREATE_NEW};
    return bg_parquet_writer_create(&set->settings->layout, target, set->group, &file->writer, error);
}

/* How many of a delivery's rows the open row group takes next, and whether it then ends. Its size is only
 * known as it grows, so it ends on an estimate only once it is half full. */
static size_t rows_that_fit(const bg_write_settings *settings, const delivery *rows, bool *ends) {
    const bg_data_file *file = rows->destination->file;
    const bg_parquet_progress *progress = bg_parquet_writer_progress(file->writer);
    const size_t file_room =
        settings->target_file_size - BG_MIN(settings->target_file_size, progress->file_size);
    const size_t limit = BG_MIN(settings->row_group_size, file_room);
    const size_t available = rows->row_count - rows->started_count;
    const size_t allowed = settings->row_group_limit - progress->open_row_count;

    const bool has_rows = progress->open_row_count > 0;
    const double shrinkage = has_rows ? (double)(progress->open_size + 1) / file->open_weight : 1;
    const double room = (double)(limit - BG_MIN(limit, progress->open_size));
    const double least =
        has_rows ? 0 : BG_MAX(1, BG_MIN(MIN_GROUP_ROWS, MIN_GROUP_WEIGHT / rows->row_weight));
    const double estimate = BG_MAX(room / (rows->row_weight * shrinkage), least);
    size_t count = estimate < (double)available ? (size_t)estimate : available;
    if (progress->open_memory > settings->row_group_memory) {
        count = 0;
    }

    *ends = count >= allowed || (count < available && (count == 0 || progress->open_size >= limit / 2));
    return BG_MIN(count, allowed);
}

static bergy_status start_step(bg_file_set *set, delivery *rows, bergy_error *error) {
    bg_destination *destination = rows->destination;
    if (!destination->file && rows->started_count == rows->row_count && !set->settings->request.only_file) {
        rows->is_complete = true;
        return BERGY_OK;
    }
    if (!destination->file) {
        BG_TRY(open_file(set, destination, error));
    }

    bool ends = false;
    const size_t count = rows_that_fit(set->settings, rows, &ends);
    const bg_batch_rows part = {(const bg_column *const *)rows->batches.data, rows->started_count, count};
    destination->file->open_weight += (double)count * rows->row_weight;
    rows->started_count += count;
    rows->is_running = true;
    rows->is_complete = rows->started_count == rows->row_count;

    ends |= rows->is_complete && rows->ending != ENDS_NOTHING;
    rows->leaves_group_open = !ends && count > 0;
    return bg_parquet_writer_encode(destination->file->writer, part, ends, error);
}

static bergy_status end_step(bg_file_set *set, delivery *rows, bergy_error *error) {
    bg_data_file *file = rows->destination->file;
    bg_parquet_writer *writer = file->writer;
    const bg_parquet_progress *progress = bg_parquet_writer_progress(writer);
    rows->is_running = false;
    BG_TRY(bg_parquet_writer_settle(writer, error));
    if (progress->open_row_count) {
        return BERGY_OK;
    }

    file->open_weight = 0;
    const size_t target = set->settings->target_file_size;
    const bool is_full = progress->file_size >= target - target / FULL_FILE_MARGIN;
    if (!is_full && !(rows->is_complete && rows->ending == ENDS_FILE)) {
        bg_parquet_writer_flush(writer, &set->flushes);
        return BERGY_OK;
    }

    file->writer = NULL;
    rows->destination->file = NULL;
    return bg_closer_add(&set->closer, writer, file, error);
}

static bergy_status await_step(bg_file_set *set, bergy_error *error) {
    BG_TRY(bg_group_wait(set->group, error));
    for (size_t i = 0; i < set->running.count; i++) {
        if (set->running.deliveries[i].is_running && !set->running.deliveries[i].leaves_group_open) {
            BG_TRY(bg_group_wait(&set->flushes, error));
        }
    }
    for (size_t i = 0; i < set->running.count; i++) {
        if (set->running.deliveries[i].is_running) {
            BG_TRY(end_step(set, &set->running.deliveries[i], error));
        }
    }
    return BERGY_OK;
}

static void clear_window(window *cleared) {
    for (size_t i = 0; i < cleared->count; i++) {
        bg_buffer_release(&cleared->deliveries[i].batches);
    }
    while (cleared->parcels) {
        bg_parcel *parcel = cleared->parcels;
        cleared->parcels = parcel->next;
        bg_parcel_free(parcel);
    }
    *cleared = (window){0};
}

static void measure(delivery *rows) {
    const bg_column *const *batches = (const bg_column *const *)rows->batches.data;
    size_t weight = 1;
    for (size_t i = 0; i < rows->batches.size / sizeof *batches; i++) {
        rows->row_count += batches[i]->length;
        weight += bg_span_weight(bg_span_of(batches[i]));
    }
    rows->row_weight = (double)weight / (double)BG_MAX(rows->row_count, (size_t)1);
}

static bergy_status run_window(bg_file_set *set, bergy_error *error) {
    BG_TRY(await_step(set, error));
    clear_window(&set->running);
    set->running = set->filling;
    set->filling = (window){0};
    for (size_t i = 0; i < set->running.count; i++) {
        measure(&set->running.deliveries[i]);
    }

    for (;;) {
        bool has_more = false;
        for (delivery *rows = set->running.deliveries; rows < set->running.deliveries + set->running.count;
             rows++) {
            if (!rows->is_complete) {
                BG_TRY(start_step(set, rows, error));
                has_more |= !rows->is_complete;
            }
        }
        if (!has_more) {
            return BERGY_OK;
        }
        BG_TRY(await_step(set, error));
    }
}

static bool needs_new_window(const bg_file_set *set, const bg_destination *destination) {
    const window *filling = &set->filling;
    for (size_t i = 0; i < filling->count; i++) {
        if (filling->deliveries[i].destination == destination) {
            return true;
        }
    }
    return filling->count == MAX_DELIVERIES || filling->weight >= set->settings->window_size;
}

/* The last delivery of the filling window, made for the destination if it is another's. */
static bergy_status find_delivery(bg_file_set *set, bg_destination *destination, delivery **found,
                                  bergy_error *error) {
    window *filling = &set->filling;
    if (!filling->count || filling->deliveries[filling->count - 1].destination != destination) {
        if (needs_new_window(set, destination)) {
            BG_TRY(run_window(set, error));
        }
        filling->deliveries[filling->count++].destination = destination;
        filling->weight += set->settings->layout.leaf_count * COLUMN_OVERHEAD;
    }
    *found = &filling->deliveries[filling->count - 1];
    return BERGY_OK;
}

static bergy_status turn_to(bg_file_set *set, bg_destination *destination, delivery **found,
                            bergy_error *error) {
    if (set->newest && set->newest != destination) {
        BG_TRY(find_delivery(set, set->newest, found, error));
        (*found)->ending = ENDS_ROW_GROUP;
    }
    set->newest = destination;
    return find_delivery(set, destination, found, error);
}

bergy_status bg_file_set_add(bg_file_set *set, bg_destination *destination, bg_parcel *parcel,
                             bergy_error *error) {
    delivery *rows = NULL;
    const bergy_status status = turn_to(set, destination, &rows, error);
    if (status != BERGY_OK) {
        bg_parcel_free(parcel);
        return status;
    }

    parcel->next = set->filling.parcels;
    set->filling.parcels = parcel;
    set->filling.weight += parcel->weight;
    bg_parcel_start(parcel, set->group);

    const bg_column *batch = &parcel->rows;
    bg_buffer_append(&rows->batches, (const void *)&batch, sizeof(const bg_column *));
    BG_TRY(bg_buffer_check(&rows->batches, error));
    return set->filling.weight < set->settings->window_size ? BERGY_OK : run_window(set, error);
}

bergy_status bg_file_set_close(bg_file_set *set, bg_destination *destination, bergy_error *error) {
    delivery *rows = NULL;
    BG_TRY(turn_to(set, destination, &rows, error));
    rows->ending = ENDS_FILE;
    set->newest = NULL;
    return BERGY_OK;
}

bergy_status bg_file_set_finish(bg_file_set *set, bg_written_files *written, bergy_error *error) {
    BG_TRY(run_window(set, error));

    /* This comes before the last step, so that nothing can fail once a file has replaced another. */
    bergy_file *files = BG_NEW(set->arena, bergy_file, set->file_count);
    BG_TRY_ALLOC(files, error);
    BG_TRY(await_step(set, error));
    BG_TRY(bg_closer_wait(&set->closer, error));

    size_t remaining = set->file_count;
    for (const bg_data_file *file = set->files; file; file = file->next) {
        files[--remaining] = file->description;
    }
    *written = (bg_written_files){files, set->file_count};
    set->has_finished = true;
    return BERGY_OK;
}

void bg_file_set_free(bg_file_set *set) {
    if (!set) {
        return;
    }

    (void)bg_group_wait(&set->flushes, NULL);
    (void)bg_closer_wait(&set->closer, NULL);
    clear_window(&set->filling);
    clear_window(&set->running);
    for (const bg_data_file *file = set->files; file && !set->has_finished; file = file->next) {
        bg_parquet_writer_free(file->writer);
        if (file->is_durable && !set->settings->request.only_file) {
            bg_storage_discard(set->settings->request.storage, file->description.path);
        }
    }
    bg_free(set);
}
