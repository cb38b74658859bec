#include "storage/file_cache.h"

#include "base/clock.h"
#include "base/resources.h"
#include "base/siphash.h"
#include "base/text.h"
#include "storage/location.h"

#include <pthread.h>

#define KEY_ENABLED "io.manifest.cache-enabled"
/* How long a file that has been deleted, or is no longer allowed, may still be read. */
#define LIFETIME_MS 60000
#define MOST_FILES ((size_t)4096)
#define LARGEST_BUDGET (64 * BG_MIB)
#define SHARE_OF_MEMORY_LIMIT 32
#define FEWEST_FILES_IN_BUDGET 4

typedef struct kept_file {
    bg_uint128 key;
    int64_t fetched_ms;
    bg_block *content;
} kept_file;

/* A ring, from the oldest on. */
static struct {
    pthread_mutex_t lock;
    kept_file files[MOST_FILES];
    size_t first;
    size_t count;
    size_t size;
} cache = {PTHREAD_MUTEX_INITIALIZER};

static void lock_cache(void) {
    pthread_mutex_lock(&cache.lock);
}

static void unlock_cache(void) {
    pthread_mutex_unlock(&cache.lock);
}

static void guard_against_fork(void) {
    bg_block_guard_against_fork();
    pthread_atfork(lock_cache, unlock_cache, unlock_cache);
}

static size_t budget(void) {
    return BG_MIN(bergy_runtime_memory_limit() / SHARE_OF_MEMORY_LIMIT, LARGEST_BUDGET);
}

static void drop_oldest(void) {
    cache.size -= cache.files[cache.first].content->size;
    bg_block_release(cache.files[cache.first].content);
    cache.first = (cache.first + 1) % MOST_FILES;
    cache.count--;
}

static bg_block *find(bg_uint128 key) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_against_fork);
    lock_cache();
    const int64_t now_ms = bg_clock_steady_ms();
    while (cache.count > 0 && now_ms - cache.files[cache.first].fetched_ms > LIFETIME_MS) {
        drop_oldest();
    }
    bg_block *content = NULL;
    for (size_t i = 0; i < cache.count && !content; i++) {
        const kept_file *file = &cache.files[(cache.first + i) % MOST_FILES];
        content = file->key == key ? bg_block_retain(file->content) : NULL;
    }
    unlock_cache();
    return content;
}

static void keep(bg_uint128 key, bg_block *content) {
    lock_cache();
    while (cache.count == MOST_FILES || (cache.count > 0 && cache.size + content->size > budget())) {
        drop_oldest();
    }
    cache.files[(cache.first + cache.count++) % MOST_FILES] =
        (kept_file){key, bg_clock_steady_ms(), bg_block_retain(content)};
    cache.size += content->size;
    unlock_cache();
}

typedef struct kept_input {
    bg_input input;
    bg_block *content;
    char location[];
} kept_input;

static bergy_status read_kept(bg_input *input, int64_t offset, size_t size, void *to, bergy_error *error) {
    (void)error;
    memcpy(to, ((kept_input *)input)->content->data + offset, size);
    return BERGY_OK;
}

static void close_kept(bg_input *input) {
    bg_block_release(((kept_input *)input)->content);
    bg_free(input);
}

static bergy_status open_kept(const bg_storage *storage, const char *location, bg_block *content,
                              bg_input **input, bergy_error *error) {
    const size_t location_size = strlen(location) + 1;
    kept_input *self = bg_malloc(sizeof *self + location_size);
    BG_TRY_ALLOC(self, error);
    memcpy(self->location, location, location_size);
    self->input = (bg_input){storage, self->location, (int64_t)content->size};
    self->content = bg_block_retain(content);
    *input = &self->input;
    return BERGY_OK;
}

static bool has_unique_name(const char *location) {
    const char *slash = strrchr(location, '/');
    uint8_t uuid[BG_UUID_SIZE];
    for (bg_bytes rest = bg_bytes_of_text(slash ? slash : location); rest.size >= BG_UUID_TEXT_SIZE - 1;
         rest = bg_bytes_of(rest.data + 1, rest.size - 1)) {
        if (bg_parse_uuid(bg_bytes_of(rest.data, BG_UUID_TEXT_SIZE - 1), uuid)) {
            return true;
        }
    }
    return false;
}

/* Reads and closes the input. */
static bergy_status fetch(bg_input *input, bg_block **content, bergy_error *error) {
    *content = bg_block_create((size_t)input->size);
    const bergy_status status =
        *content ? bg_input_read(input, 0, (*content)->size, (*content)->data, error) : BG_FAIL_MEMORY(error);
    bg_input_close(input);
    return status;
}

static bergy_status open_input(const bg_storage *storage, const char *location, int64_t expected_size,
                               bg_input **input, bergy_error *error) {
    const bg_cached_storage *self = (const bg_cached_storage *)storage;
    const bg_storage *source = self->source;
    if (bg_location_local_path(location) || !has_unique_name(location)) {
        return source->open(source, location, expected_size, input, error);
    }

    const bg_uint128 key = self->settings ^ bg_siphash128(bg_bytes_of_text(location));
    bg_block *content = find(key);
    bergy_status status = BERGY_OK;
    if (!content) {
        BG_TRY(source->open(source, location, expected_size, input, error));
        if ((size_t)(*input)->size > budget() / FEWEST_FILES_IN_BUDGET) {
            return BERGY_OK;
        }
        BG_TRY_OR_DONE(fetch(*input, &content, error));
        keep(key, content);
    }
    status = open_kept(storage, location, content, input, error);

done:
    bg_block_release(content);
    return status;
}

bergy_status bg_cached_storage_init(bg_cached_storage *cached, bg_storage *source,
                                    const bergy_properties *properties, bergy_error *error) {
    *cached = (bg_cached_storage){{.open = open_input, .read = read_kept, .close = close_kept}, source};
    for (size_t i = 0; i < properties->count; i++) {
        const bg_uint128 pair[] = {bg_siphash128(bg_bytes_of_text(properties->items[i].key)),
                                   bg_siphash128(bg_bytes_of_text(properties->items[i].value))};
        cached->settings += bg_siphash128(bg_bytes_of(pair, sizeof pair));
    }

    bool is_enabled = true;
    BG_TRY(bg_properties_get_bool(properties, KEY_ENABLED, &is_enabled, error));
    source->cached = is_enabled ? &cached->storage : NULL;
    return BERGY_OK;
}
