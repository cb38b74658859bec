/* The metastore's exclusive lock on a table, which every engine takes around a commit. */
#ifndef BG_CATALOG_HIVE_LOCK_H
#define BG_CATALOG_HIVE_LOCK_H

#include "catalog/catalog.h"
#include "catalog/hive/client.h"

#include <pthread.h>

typedef struct bg_hive_lock_settings {
    int64_t timeout_ms;
    int64_t heartbeat_ms;
    int64_t shortest_wait_ms;
    int64_t longest_wait_ms;
    int64_t most_checks;
} bg_hive_lock_settings;

/* Zeroed is not held. It must not move while held, since a thread sends its heartbeats. */
typedef struct bg_hive_lock {
    bool is_held;
    int64_t id;
    bg_hive_server *server;
    int64_t heartbeat_ms;
    pthread_t thread;
    int stop_event;
    atomic_bool has_expired;
} bg_hive_lock;

bergy_status bg_hive_lock_settings_read(const bergy_properties *properties, bg_hive_lock_settings *settings,
                                        bergy_error *error);

/* Does nothing when it is held. Giving up is BERGY_COMMIT_CONFLICT, and leaves no request behind. */
bergy_status bg_hive_lock_acquire(bg_hive_lock *lock, bg_hive_client *client, const bg_name *table,
                                  const bg_hive_lock_settings *settings, bergy_error *error);

/* Sends a heartbeat now. A lock that has expired is BERGY_COMMIT_CONFLICT. */
bergy_status bg_hive_lock_confirm(const bg_hive_lock *lock, bg_hive_client *client, bergy_error *error);

/* Safe when it is not held. Where the server cannot be told, the lock expires there. */
void bg_hive_lock_release(bg_hive_lock *lock, bg_hive_client *client);

#endif
