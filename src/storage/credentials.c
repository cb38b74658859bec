#include "storage/credentials.h"

#include "base/clock.h"

#include <sched.h>
#include <unistd.h>

#define LONGEST_LEAD_MS (INT64_C(5) * 60 * 1000)
/* For credentials that come expired, as with a wrong clock. */
#define SHORTEST_USE_MS 200

/* Halfway through what is left of their life, but no earlier than five minutes before its end. */
static int64_t time_to_renew(const bg_credentials *credentials) {
    const int64_t now_ms = bg_clock_now_ms();
    const int64_t left_ms = BG_MAX(credentials->expires_ms, now_ms) - now_ms;
    return credentials->expires_ms == 0
               ? INT64_MAX
               : now_ms + BG_MAX(left_ms - BG_MIN(left_ms / 2, LONGEST_LEAD_MS), SHORTEST_USE_MS);
}

static bergy_status renew(bg_credential_cache *cache, bool is_usable, bergy_error *error) {
    bg_arena arena = {0};
    bg_credentials fetched = {0};
    const bergy_status status = cache->fetch(cache->context, &arena, &fetched, error);
    if (status == BERGY_OK) {
        fetched.version = cache->current.version + 1;
        cache->current = fetched;
        bg_arena_release(&cache->arena);
        bg_arena_absorb(&cache->arena, &arena);
    }
    bg_arena_release(&arena);
    if (status != BERGY_OK && !(is_usable && bg_clock_now_ms() < cache->current.expires_ms)) {
        return status;
    }
    cache->renew_ms = time_to_renew(&cache->current);
    return BERGY_OK;
}

static bergy_status get_locked(bg_credential_cache *cache, uint64_t refused, bg_arena *arena,
                               bg_credentials *credentials, bergy_error *error) {
    const bg_credentials *current = &cache->current;
    const bool is_usable = current->version != 0 && current->version != refused;
    if (!is_usable || bg_clock_now_ms() >= cache->renew_ms) {
        BG_TRY(renew(cache, is_usable, error));
    }
    *credentials = (bg_credentials){.expires_ms = current->expires_ms,
                                    .source = bg_arena_text(arena, current->source ? current->source : ""),
                                    .version = current->version};
    BG_TRY_ALLOC(credentials->source && bg_properties_set_all(&credentials->values, arena, &current->values),
                 error);
    return BERGY_OK;
}

/* A thread that held the lock at a fork never drops it in the child, and may have left the cache half set. */
static void take_over(bg_credential_cache *cache) {
    if (pthread_mutex_trylock(&cache->lock) == 0) {
        pthread_mutex_unlock(&cache->lock);
        return;
    }
    pthread_mutex_init(&cache->lock, NULL);
    cache->arena = (bg_arena){0};
    cache->current = (bg_credentials){.version = cache->current.version};
    cache->renew_ms = 0;
}

static void catch_up_with_fork(bg_credential_cache *cache) {
    const pid_t own = getpid();
    for (pid_t last; (last = atomic_load(&cache->process)) != own;) {
        if (last != -own && atomic_compare_exchange_strong(&cache->process, &last, -own)) {
            take_over(cache);
            atomic_store(&cache->process, own);
        } else {
            sched_yield();
        }
    }
}

bergy_status bg_credential_cache_get(bg_credential_cache *cache, uint64_t refused, bg_arena *arena,
                                     bg_credentials *credentials, bergy_error *error) {
    catch_up_with_fork(cache);
    pthread_mutex_lock(&cache->lock);
    const bergy_status status = get_locked(cache, refused, arena, credentials, error);
    pthread_mutex_unlock(&cache->lock);
    return status;
}

void bg_credential_cache_release(bg_credential_cache *cache) {
    bg_arena_release(&cache->arena);
}
