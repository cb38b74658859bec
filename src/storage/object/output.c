/* Writing an object: a small one in one request, and a large one in parts that go out while the next fills.
 * A part goes only once a further byte has come, so the last is known as such, and is never empty. */
#include "storage/object/object_storage.h"

#include "base/block.h"
#include "base/cancel.h"
#include "base/pool.h"
#include "base/resources.h"

#define FIRST_PART_SIZE (8 * BG_MIB)
/* Stores take 10,000 parts. */
#define PARTS_PER_DOUBLING 1000
#define MOST_DOUBLINGS 8
_Static_assert((FIRST_PART_SIZE << MOST_DOUBLINGS) <= 4000 * BG_MIB, "Azure takes no larger block");
#define MOST_PARTS_IN_FLIGHT 8
#define SHARE_OF_MEMORY_LIMIT 16

typedef struct flight {
    const struct object_output *output;
    bg_upload_part part;
    bg_block *block;
    bg_arena arena;
    const char *tag;
    bool has_thread;
    atomic_bool is_cancelled;
    pthread_t thread;
    bergy_status status;
    bergy_error error;
} flight;

typedef struct object_output {
    bg_output output;
    bg_store *store;
    bg_object object;
    bg_create_mode mode;
    bg_arena arena;

    bg_block *filling;
    size_t filled;

    const char *upload; /* NULL until the first part is full */
    int parts_sent;
    int parts_landed;
    int64_t bytes_sent;
    flight flights[MOST_PARTS_IN_FLIGHT];
    bergy_names tags;
} object_output;

static void release(object_output *self) {
    bg_block_release(self->filling);
    bg_arena_release(&self->tags.arena);
    bg_arena_release(&self->arena);
    bg_free(self);
}

/* Names of new files are random, so no request is spent on seeing that one is free. */
bergy_status bg_object_create(const bg_storage *storage, const char *location, bg_create_mode mode,
                              bg_output **output, bergy_error *error) {
    object_output *self = bg_calloc(1, sizeof *self);
    BG_TRY_ALLOC(self, error);
    const bergy_status status = bg_object_parse(location, &self->arena, &self->object, error);
    if (status != BERGY_OK) {
        release(self);
        return status;
    }
    self->output = (bg_output){storage, self->object.location};
    self->store = bg_store_of(storage);
    self->mode = mode;
    *output = &self->output;
    return BERGY_OK;
}

static void *send_part(void *argument) {
    flight *work = argument;
    const object_output *self = work->output;
    bg_cancel_scope scope;
    bg_cancel_enter(&scope, &work->is_cancelled);
    work->status = self->store->kind->put_part(self->store, &self->object, self->upload, &work->part,
                                               &work->arena, &work->tag, &work->error);
    bg_cancel_leave(&scope);
    bg_block_release(work->block);
    return NULL;
}

static bergy_status land_oldest(object_output *self, bergy_error *error) {
    flight *work = &self->flights[self->parts_landed++ % MOST_PARTS_IN_FLIGHT];
    if (work->has_thread) {
        bg_pool_begin_waiting();
        bg_cancel_join(work->thread, &work->is_cancelled);
        bg_pool_end_waiting();
    }
    bergy_status status = work->status == BERGY_OK ? BERGY_OK : bg_error_copy(error, &work->error);
    if (status == BERGY_OK && !bg_names_add(&self->tags, bg_bytes_of_text(work->tag ? work->tag : ""))) {
        status = BG_FAIL_MEMORY(error);
    }
    bg_arena_release(&work->arena);
    return status;
}

static size_t part_size(const object_output *self) {
    return FIRST_PART_SIZE << BG_MIN(self->parts_sent / PARTS_PER_DOUBLING, MOST_DOUBLINGS);
}

static int most_in_flight(const object_output *self) {
    const size_t affordable = bergy_runtime_memory_limit() / SHARE_OF_MEMORY_LIMIT / part_size(self);
    return self->store->kind->has_serial_parts ? 1 : (int)BG_MAX(BG_MIN(affordable, MOST_PARTS_IN_FLIGHT), 1);
}

static bergy_status send_filled(object_output *self, bool is_last, bergy_error *error) {
    if (!self->upload) {
        const char *upload;
        BG_TRY(self->store->kind->begin_upload(self->store, &self->object, &self->arena, &upload, error));
        self->upload = upload;
    }
    while (self->parts_sent - self->parts_landed >= most_in_flight(self)) {
        BG_TRY(land_oldest(self, error));
    }

    flight *work = &self->flights[self->parts_sent++ % MOST_PARTS_IN_FLIGHT];
    *work = (flight){
        self,
        {self->parts_sent, self->bytes_sent, bg_bytes_of(self->filling->data, self->filled), is_last},
        self->filling};
    self->bytes_sent += (int64_t)self->filled;
    self->filling = NULL;
    self->filled = 0;
    work->has_thread = !is_last && bg_thread_start(&work->thread, NULL, send_part, work);
    if (!work->has_thread) {
        send_part(work);
    }
    return BERGY_OK;
}

bergy_status bg_object_write(bg_output *output, const void *data, size_t size, bergy_error *error) {
    object_output *self = (object_output *)output;
    for (const uint8_t *next = data; size > 0;) {
        if (self->filled == part_size(self)) {
            BG_TRY_IN(send_filled(self, false, error), error, "cannot write %s", output->location);
        }
        const size_t taken = BG_MIN(size, part_size(self) - self->filled);
        if (!self->filling || self->filling->size < self->filled + taken) {
            /* Most objects are small, and many may be open. */
            const size_t capacity =
                self->upload ? part_size(self) : BG_MIN(2 * (self->filled + taken), part_size(self));
            BG_TRY_ALLOC(bg_block_resize(&self->filling, capacity, self->filled), error);
        }
        memcpy(self->filling->data + self->filled, next, taken);
        self->filled += taken;
        next += taken;
        size -= taken;
    }
    return BERGY_OK;
}

static bergy_status complete(object_output *self, bergy_error *error) {
    const bg_store_kind *kind = self->store->kind;
    if (!self->upload) {
        const bg_bytes content =
            self->filling ? bg_bytes_of(self->filling->data, self->filled) : bg_bytes_of_text("");
        return kind->put(self->store, &self->object, content, error);
    }
    BG_TRY(send_filled(self, true, error));
    while (self->parts_landed < self->parts_sent) {
        BG_TRY(land_oldest(self, error));
    }
    return kind->complete_upload(self->store, &self->object, self->upload, &self->tags, error);
}

bergy_status bg_object_finish(bg_output *output, bergy_error *error) {
    object_output *self = (object_output *)output;
    const bergy_status status = complete(self, error);
    if (status == BERGY_OK) {
        release(self);
    } else {
        bg_error_add_context(error, "cannot write %s", output->location);
        /* It may have landed, with the reply lost. */
        if (self->mode == BG_CREATE_NEW) {
            bg_storage_discard(output->storage, output->location);
        }
        bg_object_abandon(output);
    }
    return status;
}

void bg_object_abandon(bg_output *output) {
    object_output *self = (object_output *)output;
    while (self->parts_landed < self->parts_sent) {
        (void)land_oldest(self, NULL);
    }
    if (self->upload) {
        self->store->kind->abort_upload(self->store, &self->object, self->upload);
    }
    release(self);
}
