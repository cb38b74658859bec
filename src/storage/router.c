#include "storage/router.h"

#include "base/text.h"
#include "storage/azure/azure.h"
#include "storage/file_cache.h"
#include "storage/gcs/gcs.h"
#include "storage/location.h"
#include "storage/object/object_storage.h"
#include "storage/s3/s3.h"

#define MOST_SCHEMES 4

static const struct {
    const char *schemes[MOST_SCHEMES];
    const bg_store_kind *(*kind)(void);
} STORES[] = {
    {{"s3", "s3a", "s3n"}, bg_s3_kind},
    {{"abfs", "abfss", "wasb", "wasbs"}, bg_azure_kind},
    {{"gs", "gcs"}, bg_gcs_kind},
};

typedef struct router {
    bg_storage storage;
    bg_references references;
    bg_arena arena;
    bergy_properties properties;
    bg_lender lender;
    pthread_mutex_t lock;
    bg_object_storage stores[BG_COUNT_OF(STORES)];
    bg_cached_storage cached;
} router;

/* The count of stores when there is none. */
static size_t find_store(const char *location) {
    const bg_bytes scheme = bg_bytes_of(location, strcspn(location, ":"));
    for (size_t i = 0; i < BG_COUNT_OF(STORES); i++) {
        for (size_t j = 0; j < MOST_SCHEMES && STORES[i].schemes[j]; j++) {
            if (bg_equal_ignoring_case(scheme, STORES[i].schemes[j])) {
                return i;
            }
        }
    }
    return BG_COUNT_OF(STORES);
}

static bergy_status open_store(router *self, size_t place, bergy_error *error) {
    if (!self->stores[place].store) {
        const bg_store_kind *kind = STORES[place].kind();
        bg_store *store;
        BG_TRY(kind->open(&self->properties, &self->lender, &store, error));
        store->kind = kind;
        bg_object_storage_init(&self->stores[place], store);
    }
    return BERGY_OK;
}

/* Replaces the router with the storage of the location. */
static bergy_status route(const bg_storage **storage, const char *location, bergy_error *error) {
    router *self = (router *)*storage;
    if (bg_location_local_path(location)) {
        *storage = bg_storage_local();
        return BERGY_OK;
    }
    const size_t place = find_store(location);
    if (place == BG_COUNT_OF(STORES)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "the store %.*s:// is not supported: only local files, S3, Azure and GCS are",
                       (int)strcspn(location, ":"), location);
    }
    pthread_mutex_lock(&self->lock);
    const bergy_status status = open_store(self, place, error);
    pthread_mutex_unlock(&self->lock);
    *storage = &self->stores[place].storage;
    return status;
}

static bergy_status open_input(const bg_storage *storage, const char *location, int64_t expected_size,
                               bg_input **input, bergy_error *error) {
    BG_TRY(route(&storage, location, error));
    return storage->open(storage, location, expected_size, input, error);
}

static bergy_status create(const bg_storage *storage, const char *location, bg_create_mode mode,
                           bg_output **output, bergy_error *error) {
    BG_TRY(route(&storage, location, error));
    return storage->create(storage, location, mode, output, error);
}

static bergy_status remove_one(const bg_storage *storage, const char *location, bergy_error *error) {
    BG_TRY(route(&storage, location, error));
    return storage->remove(storage, location, error);
}

static bergy_status list(const bg_storage *storage, const char *folder, bergy_names *names,
                         bergy_error *error) {
    BG_TRY(route(&storage, folder, error));
    return storage->list(storage, folder, names, error);
}

static bergy_status walk(const bg_storage *storage, const char *folder, const bg_listing_visitor *visitor,
                         bergy_error *error) {
    BG_TRY(route(&storage, folder, error));
    return storage->walk(storage, folder, visitor, error);
}

static bergy_status remove_run(const bg_storage *storage, const char *const *locations, size_t count,
                               bool *is_removed, bergy_error *error) {
    BG_TRY(route(&storage, *locations, error));
    return bg_storage_remove_all(storage, locations, count, is_removed, error);
}

static bool share_a_store(const char *a, const char *b) {
    return bg_location_local_path(a) ? bg_location_local_path(b) != NULL
                                     : !bg_location_local_path(b) && find_store(a) == find_store(b);
}

static bergy_status remove_all(const bg_storage *storage, const char *const *locations, size_t count,
                               bool *is_removed, bergy_error *error) {
    bergy_status status = BERGY_OK;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && share_a_store(locations[first], locations[end])) {
            end++;
        }
        const bergy_status result = remove_run(storage, locations + first, end - first, is_removed + first,
                                               status == BERGY_OK ? error : NULL);
        status = status == BERGY_OK ? result : status;
    }
    return status;
}

static bergy_status name_credentials(const bg_storage *storage, const char *location, bg_arena *arena,
                                     const char **source, bergy_error *error) {
    BG_TRY(route(&storage, location, error));
    *source = NULL;
    return storage->name_credentials ? storage->name_credentials(storage, location, arena, source, error)
                                     : BERGY_OK;
}

static void release_lender(const bg_lender *lender) {
    if (lender && lender->release) {
        lender->release(lender->context);
    }
}

static void destroy(const bg_storage *storage) {
    router *self = (router *)storage;
    for (size_t i = 0; i < BG_COUNT_OF(STORES); i++) {
        if (self->stores[i].store) {
            self->stores[i].store->kind->close(self->stores[i].store);
        }
    }
    release_lender(&self->lender);
    bg_arena_release(&self->arena);
    bg_free(self);
}

bergy_status bg_storage_create(const bergy_properties *properties, const bg_lender *lender,
                               const bg_storage **storage, bergy_error *error) {
    router *self = bg_calloc(1, sizeof *self);
    if (!self) {
        release_lender(lender);
        return BG_FAIL_MEMORY(error);
    }
    *self = (router){{.open = open_input,
                      .create = create,
                      .remove = remove_one,
                      .list = list,
                      .walk = walk,
                      .remove_all = remove_all,
                      .name_credentials = name_credentials,
                      .references = &self->references,
                      .destroy = destroy},
                     1,
                     .lender = lender ? *lender : (bg_lender){0},
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    const bergy_status status =
        bg_properties_set_all(&self->properties, &self->arena, properties)
            ? bg_cached_storage_init(&self->cached, &self->storage, &self->properties, error)
            : BG_FAIL_MEMORY(error);
    if (status != BERGY_OK) {
        destroy(&self->storage);
        return status;
    }
    *storage = &self->storage;
    return BERGY_OK;
}
