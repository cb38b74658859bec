/* Naming, listing and removing objects. */
#include "storage/object/object_storage.h"

#include "base/pool.h"
#include "base/text.h"
#include "storage/location.h"

bergy_status bg_object_parse(const char *location, bg_arena *arena, bg_object *object, bergy_error *error) {
    const size_t scheme_size = strcspn(location, ":");
    const char *bucket = bg_text_after(location + scheme_size, "://");
    const size_t bucket_size = bucket ? strcspn(bucket, "/") : 0;
    /* It may become part of a host's name. */
    if (bucket_size == 0 ||
        strspn(bucket, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_@:$") !=
            bucket_size) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "%.*s names no valid bucket",
                       (int)strcspn(location, "?"), location);
    }
    *object = (bg_object){bg_arena_text(arena, location), bg_arena_copy(arena, location, scheme_size),
                          bg_arena_copy(arena, bucket, bucket_size),
                          bg_arena_text(arena, bucket + bucket_size + (bucket[bucket_size] == '/'))};
    BG_TRY_ALLOC(object->location && object->scheme && object->bucket && object->key, error);
    return BERGY_OK;
}

typedef struct listing {
    bg_object folder;
    const bg_listing_visitor *visitor; /* or else the names are gathered */
    bergy_names *names;
    bg_buffer location;
} listing;

static bergy_status note_object(void *context, const bg_listed_file *file, bergy_error *error) {
    listing *state = context;
    const char *name = bg_text_after(file->location, state->folder.key);
    /* Some tools mark a folder with an empty object. */
    if (!name || !*name || bg_text_ends_with(name, "/")) {
        return BERGY_OK;
    }
    if (!state->visitor) {
        BG_TRY_ALLOC(bg_names_add(state->names, bg_bytes_of_text(name)), error);
        return BERGY_OK;
    }
    state->location.size = 0;
    bg_buffer_append_text(&state->location, state->folder.location);
    bg_buffer_append(&state->location, name, strlen(name) + 1);
    BG_TRY(bg_buffer_check(&state->location, error));
    const bg_listed_file located = {(const char *)state->location.data, file->size, file->modified_ms};
    return state->visitor->visit(state->visitor->context, &located, error);
}

static bergy_status list_objects(bg_store *store, const char *folder, listing state, bergy_error *error) {
    bg_arena arena = {0};
    const char *prefix = bg_location_join(&arena, folder, "");
    bergy_status status =
        prefix ? bg_object_parse(prefix, &arena, &state.folder, error) : BG_FAIL_MEMORY(error);
    if (status == BERGY_OK) {
        status = store->kind->list(store, &state.folder, state.visitor,
                                   &(bg_listing_visitor){note_object, &state}, error);
    }
    if (status != BERGY_OK) {
        bg_error_add_context(error, "cannot list %s", folder);
    }
    bg_buffer_release(&state.location);
    bg_arena_release(&arena);
    return status;
}

static bergy_status list(const bg_storage *storage, const char *folder, bergy_names *names,
                         bergy_error *error) {
    return list_objects(bg_store_of(storage), folder, (listing){.names = names}, error);
}

static bergy_status walk(const bg_storage *storage, const char *folder, const bg_listing_visitor *visitor,
                         bergy_error *error) {
    return list_objects(bg_store_of(storage), folder, (listing){.visitor = visitor}, error);
}

typedef struct batch {
    bg_store *store;
    const bg_object *objects;
    bool *is_removed;
    size_t count;
    bergy_error *failure; /* the first, which is claimed by setting the flag */
    atomic_bool *has_failed;
} batch;

/* A failure does not stop the other batches. */
static bergy_status remove_batch(void *context, size_t index, bergy_error *error) {
    (void)error;
    const batch *work = (batch *)context + index;
    bergy_error own;
    if (work->store->kind->remove(work->store, work->objects, work->count, work->is_removed, &own) !=
            BERGY_OK &&
        !atomic_exchange(work->has_failed, true)) {
        bg_error_copy(work->failure, &own);
        bg_error_add_context(work->failure, "cannot delete %s%s", work->objects->location,
                             work->count > 1 ? " or another of its batch" : "");
    }
    return BERGY_OK;
}

static bergy_status remove_in_batches(bg_store *store, const char *const *locations, size_t count,
                                      bool *is_removed, bg_arena *arena, bergy_error *error) {
    bg_object *objects = BG_NEW(arena, bg_object, count);
    batch *batches = BG_NEW(arena, batch, count);
    BG_TRY_ALLOC(objects && batches, error);
    bergy_error failure;
    atomic_bool has_failed = false;
    size_t batch_count = 0;
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_object_parse(locations[i], arena, &objects[i], error));
        if (i == 0 || batches[batch_count - 1].count == store->kind->batch_size ||
            strcmp(objects[i].bucket, objects[i - 1].bucket) != 0) {
            batches[batch_count] =
                (batch){store, &objects[i], .failure = &failure, .has_failed = &has_failed};
            batches[batch_count++].is_removed = &is_removed[i];
        }
        batches[batch_count - 1].count++;
    }
    BG_TRY(bg_parallel_requests(batch_count, remove_batch, batches, error));
    return has_failed ? bg_error_copy(error, &failure) : BERGY_OK;
}

static bergy_status remove_all(const bg_storage *storage, const char *const *locations, size_t count,
                               bool *is_removed, bergy_error *error) {
    bg_arena arena = {0};
    const bergy_status status =
        remove_in_batches(bg_store_of(storage), locations, count, is_removed, &arena, error);
    bg_arena_release(&arena);
    return status;
}

static bergy_status remove_one(const bg_storage *storage, const char *location, bergy_error *error) {
    bool is_removed = false;
    return remove_all(storage, &location, 1, &is_removed, error);
}

static bergy_status name_credentials(const bg_storage *storage, const char *location, bg_arena *arena,
                                     const char **source, bergy_error *error) {
    bg_store *store = bg_store_of(storage);
    bg_object object;
    BG_TRY(bg_object_parse(location, arena, &object, error));
    return store->kind->name_credentials(store, &object, arena, source, error);
}

void bg_object_storage_init(bg_object_storage *storage, bg_store *store) {
    *storage = (bg_object_storage){{bg_object_open, bg_object_read, bg_object_close, bg_object_create,
                                    bg_object_write, bg_object_finish, bg_object_abandon, remove_one, list,
                                    walk, bg_object_expect, bg_object_forget, bg_object_borrow, remove_all,
                                    name_credentials},
                                   store};
}
