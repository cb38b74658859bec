/* The cache of credentials, across a fork. */
#include "support/test.h"

#include "storage/credentials.h"

#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_SECONDS 20

static pthread_barrier_t meeting;
static atomic_int fetches;

/* The first lasts until the fork is over. */
static bergy_status fetch(void *context, bg_arena *arena, bg_credentials *credentials, bergy_error *error) {
    (void)context;
    (void)arena;
    (void)error;
    if (atomic_fetch_add(&fetches, 1) == 0) {
        pthread_barrier_wait(&meeting);
        pthread_barrier_wait(&meeting);
    }
    credentials->source = "the test";
    return BERGY_OK;
}

/* Gives the cache on success. */
static void *get(void *cache) {
    bg_arena arena = {0};
    bg_credentials credentials;
    const bool has_them = bg_credential_cache_get(cache, 0, &arena, &credentials, NULL) == BERGY_OK &&
                          strcmp(credentials.source, "the test") == 0;
    bg_arena_release(&arena);
    return has_them ? cache : NULL;
}

static void a_child_that_is_forked_during_a_fetch_fetches_its_own(void **state) {
    (void)state;
    bg_credential_cache cache = {PTHREAD_MUTEX_INITIALIZER, fetch};
    pthread_t thread;
    assert_int_equal(pthread_barrier_init(&meeting, NULL, 2), 0);
    assert_int_equal(pthread_create(&thread, NULL, get, &cache), 0);
    pthread_barrier_wait(&meeting);
    const pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        _exit(get(&cache) ? 0 : 1);
    }
    pthread_barrier_wait(&meeting);

    void *result;
    int ending;
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_ptr_equal(result, &cache);
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_int_equal(ending, 0);
    bg_credential_cache_release(&cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_that_is_forked_during_a_fetch_fetches_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
