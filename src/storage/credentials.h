/* Credentials that expire: keys, tokens and signatures, of a store or a catalog. */
#ifndef BG_STORAGE_CREDENTIALS_H
#define BG_STORAGE_CREDENTIALS_H

#include "storage/http/http.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

typedef struct bg_credentials {
    bergy_properties values; /* under the names of the properties that could set them */
    int64_t expires_ms;      /* since 1970, or 0 for never */
    const char *source;      /* for people, and with no secret in it, such as "the AWS profile dev" */
    uint64_t version;        /* set by the cache, and never 0 */
} bg_credentials;

/* Set `fetch` and `context`, and give `lock` PTHREAD_MUTEX_INITIALIZER. Any thread may then use it. */
typedef struct bg_credential_cache {
    pthread_mutex_t lock;
    /* Fills zeroed credentials. One call runs at a time. */
    bergy_status (*fetch)(void *context, bg_arena *arena, bg_credentials *credentials, bergy_error *error);
    void *context;

    bg_arena arena;
    bg_credentials current;
    int64_t renew_ms;
    _Atomic pid_t process; /* that used it last; negative while that takes it over */
} bg_credential_cache;

/* Copies the credentials into `arena`. It fetches new ones shortly before they expire, and when they are the
 * version that a server `refused`, which is otherwise 0. While the old ones hold, a failed fetch is no error.
 */
bergy_status bg_credential_cache_get(bg_credential_cache *cache, uint64_t refused, bg_arena *arena,
                                     bg_credentials *credentials, bergy_error *error);
void bg_credential_cache_release(bg_credential_cache *cache);

/* What a catalog does for the stores of one table. It wins over their own credentials. Each may be NULL. */
typedef struct bg_lender {
    /* As bg_credential_cache_get, for a location. It gives no values where the catalog vends none. */
    bergy_status (*lend)(void *context, const char *location, uint64_t refused, bg_arena *arena,
                         bg_credentials *credentials, bergy_error *error);
    /* Has the catalog sign a request to S3, which may change its URL and headers. */
    bergy_status (*sign)(void *context, const char *region, bg_http_attempt *attempt, bergy_error *error);
    void (*release)(void *context);
    void *context;
} bg_lender;

#endif
