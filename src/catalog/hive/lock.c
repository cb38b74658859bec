#include "catalog/hive/lock.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/pool.h"

#include <limits.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define TIMEOUT "iceberg.hive.lock-timeout-ms"
#define HEARTBEAT_INTERVAL "iceberg.hive.lock-heartbeat-interval-ms"
#define LONGEST_SETTING_MS INT32_MAX

/* By default a metastore drops a lock after five silent minutes. */
static const bg_hive_lock_settings DEFAULTS = {.timeout_ms = 180000,
                                               .heartbeat_ms = 60000,
                                               .shortest_wait_ms = 10,
                                               .longest_wait_ms = 500,
                                               .most_checks = INT64_MAX};

static bergy_status read_seconds(const bergy_properties *properties, const char *key, int64_t *milliseconds,
                                 bergy_error *error) {
    const char *text = bergy_properties_get(properties, key);
    double seconds;
    if (!text) {
        return BERGY_OK;
    }
    if (!bg_parse_double(bg_bytes_of_text(text), &seconds) ||
        !(seconds >= 0 && seconds * 1000 < LONGEST_SETTING_MS)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "%s must be a number of seconds", key);
    }
    *milliseconds = BG_MAX((int64_t)(seconds * 1000), 1);
    return BERGY_OK;
}

bergy_status bg_hive_lock_settings_read(const bergy_properties *properties, bg_hive_lock_settings *settings,
                                        bergy_error *error) {
    *settings = DEFAULTS;
    BG_TRY(bg_properties_get_int(properties, TIMEOUT, 0, LONGEST_SETTING_MS, &settings->timeout_ms, error));
    BG_TRY(bg_properties_get_int(properties, HEARTBEAT_INTERVAL, 1, LONGEST_SETTING_MS,
                                 &settings->heartbeat_ms, error));
    BG_TRY(
        bg_properties_get_int(properties, "lock-check-retries", 0, INT64_MAX, &settings->most_checks, error));
    BG_TRY(read_seconds(properties, "lock-check-min-wait-time", &settings->shortest_wait_ms, error));
    settings->longest_wait_ms = BG_MAX(settings->longest_wait_ms, settings->shortest_wait_ms);
    return read_seconds(properties, "lock-check-max-wait-time", &settings->longest_wait_ms, error);
}

static bergy_status call_on_lock(bg_hive_client *client, const bg_hive_method *method, int64_t id,
                                 bg_rpc_value **reply, bergy_error *error) {
    bg_rpc_value *arguments = bg_hive_arguments(client);
    bg_rpc_set_number(bg_rpc_set_struct(arguments, HIVE_FIRST, NULL), HIVE_CONTENT, BG_RPC_I64, id);
    return bg_hive_call(client, method, arguments, reply, error);
}

static void unlock(bg_hive_client *client, int64_t id) {
    static const bg_hive_method method = {"unlock", true};
    /* A lock that is left keeps every writer out for minutes, so it is worth a second try. */
    bergy_status status = BERGY_NO_MEMORY;
    for (int attempt = 0; attempt < 2 && status == BERGY_NO_MEMORY; attempt++) {
        client->memory.failed = false;
        status = call_on_lock(client, &method, id, NULL, NULL);
    }
}

bergy_status bg_hive_lock_confirm(const bg_hive_lock *lock, bg_hive_client *client, bergy_error *error) {
    static const bg_hive_method heartbeat = {"heartbeat", true, {BERGY_COMMIT_CONFLICT}};
    return call_on_lock(client, &heartbeat, lock->id, NULL, error);
}

static void *send_heartbeats(void *context) {
    bg_hive_lock *lock = context;
    while (!lock->has_expired &&
           !bg_socket_wait(lock->stop_event, POLLIN, bg_clock_steady_ms() + lock->heartbeat_ms)) {
        bg_arena arena = {0};
        bg_hive_client client = {lock->server, {&arena}};
        lock->has_expired = bg_hive_lock_confirm(lock, &client, NULL) == BERGY_COMMIT_CONFLICT;
        bg_hive_client_release(&client);
        bg_arena_release(&arena);
    }
    return NULL;
}

static bergy_status start_heartbeats(bg_hive_lock *lock, bergy_error *error) {
    lock->stop_event = eventfd(0, EFD_CLOEXEC);
    lock->is_held = lock->stop_event >= 0 && bg_thread_start(&lock->thread, NULL, send_heartbeats, lock);
    if (!lock->is_held && lock->stop_event >= 0) {
        close(lock->stop_event);
    }
    return lock->is_held ? BERGY_OK : BG_FAIL(error, BERGY_NO_MEMORY, "cannot start a thread for heartbeats");
}

typedef struct lock_request {
    char *database; /* in lower case, as the metastore keeps names, and older ones do not fold a lock's */
    char *table;
    const char *agent; /* tells this request from all others */
} lock_request;

static bergy_status send_request(bg_hive_client *client, const lock_request *wanted, bg_rpc_value **reply,
                                 bergy_error *error) {
    static const bg_hive_method method = {"lock"};
    char host[HOST_NAME_MAX + 1] = "";
    (void)gethostname(host, HOST_NAME_MAX);
    bg_rpc_value *arguments = bg_hive_arguments(client);
    bg_rpc_value *request = bg_rpc_set_struct(arguments, HIVE_FIRST, NULL);
    bg_rpc_value *component =
        bg_rpc_set_struct(bg_rpc_set_list(request, LOCK_COMPONENTS, BG_RPC_STRUCT), 0, NULL);
    bg_rpc_set_number(component, COMPONENT_TYPE, BG_RPC_I32, LOCK_TYPE_EXCLUSIVE);
    bg_rpc_set_number(component, COMPONENT_LEVEL, BG_RPC_I32, LOCK_LEVEL_TABLE);
    bg_rpc_set_text(component, COMPONENT_DATABASE, wanted->database);
    bg_rpc_set_text(component, COMPONENT_TABLE, wanted->table);
    bg_rpc_set_text(request, LOCK_USER, client->server->user);
    bg_rpc_set_text(request, LOCK_HOST, host);
    bg_rpc_set_text(request, LOCK_AGENT, wanted->agent);
    return bg_hive_call(client, &method, arguments, reply, error);
}

/* A request whose reply was lost would keep every writer out until it expires. */
static bool find_request(bg_hive_client *client, const lock_request *wanted, int64_t *id) {
    static const bg_hive_method method = {"show_locks", true};
    bg_rpc_value *arguments = bg_hive_arguments(client);
    bg_rpc_value *request = bg_rpc_set_struct(arguments, HIVE_FIRST, NULL);
    bg_rpc_set_text(request, REQUEST_DATABASE, wanted->database);
    bg_rpc_set_text(request, REQUEST_TABLE, wanted->table);
    bg_rpc_value *reply;
    if (bg_hive_call(client, &method, arguments, &reply, NULL) != BERGY_OK) {
        return false;
    }
    const bg_rpc_value *result = bg_rpc_find(reply, HIVE_RESULT, BG_RPC_STRUCT);
    for (const bg_rpc_value *lock = bg_rpc_items(result, HIVE_CONTENT, BG_RPC_STRUCT); lock;
         lock = lock->next) {
        if (bg_text_equal(bg_rpc_text(lock, SHOWN_LOCK_AGENT), wanted->agent)) {
            *id = bg_rpc_number(lock, SHOWN_LOCK_ID, BG_RPC_I64);
            return true;
        }
    }
    return false;
}

static int64_t read_reply(const bg_rpc_value *reply, int id, bg_rpc_type type) {
    return bg_rpc_number(bg_rpc_find(reply, HIVE_RESULT, BG_RPC_STRUCT), id, type);
}

static bergy_status request_lock(bg_hive_client *client, const bg_name *table, int64_t *id, int64_t *state,
                                 bergy_error *error) {
    /* Older metastores put these names into their SQL as they are. */
    if (strpbrk(table->levels[0], "'\\") || strpbrk(table->table, "'\\")) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a name in Hive cannot hold a quote or a backslash");
    }
    char uuid[BG_UUID_TEXT_SIZE];
    BG_TRY(bg_random_uuid(uuid, error));
    bg_arena *arena = client->memory.arena;
    const lock_request wanted = {bg_arena_text(arena, table->levels[0]), bg_arena_text(arena, table->table),
                                 bg_arena_format(arena, "Bergy-%s", uuid)};
    BG_TRY_ALLOC(wanted.database && wanted.table && wanted.agent, error);
    bg_make_lower(wanted.database);
    bg_make_lower(wanted.table);

    bg_rpc_value *reply;
    bergy_error cause;
    const bergy_status status = send_request(client, &wanted, &reply, &cause);
    if (status == BERGY_OK) {
        *id = read_reply(reply, LOCK_REPLY_ID, BG_RPC_I64);
        *state = read_reply(reply, LOCK_REPLY_STATE, BG_RPC_I32);
        return BERGY_OK;
    }
    if (status != BERGY_COMMIT_UNKNOWN) {
        return bg_error_copy(error, &cause);
    }
    *state = LOCK_STATE_WAITING;
    return find_request(client, &wanted, id) ? BERGY_OK
                                             : BG_FAIL(error, BERGY_IO_FAILED, "%s", cause.message);
}

/* Each check is a heartbeat too. */
static bergy_status await_lock(bg_hive_client *client, int64_t id, int64_t state,
                               const bg_hive_lock_settings *settings, bergy_error *error) {
    static const bg_hive_method check = {"check_lock", true, {[2] = BERGY_COMMIT_CONFLICT}};
    const int64_t deadline_ms = bg_clock_steady_ms() + settings->timeout_ms;
    int64_t wait_ms = settings->shortest_wait_ms;
    for (int64_t checks = 0; state == LOCK_STATE_WAITING; checks++) {
        if (checks >= settings->most_checks || bg_clock_steady_ms() > deadline_ms) {
            return BG_FAIL(error, BERGY_COMMIT_CONFLICT, "another writer still holds it (see " TIMEOUT ")");
        }
        wait_ms = BG_MIN(wait_ms, settings->longest_wait_ms);
        bg_clock_sleep_ms(wait_ms);
        BG_TRY(bg_cancel_check(error));
        wait_ms += wait_ms / 4 + 1;
        bg_rpc_value *reply;
        BG_TRY(call_on_lock(client, &check, id, &reply, error));
        state = read_reply(reply, LOCK_REPLY_STATE, BG_RPC_I32);
    }
    return state == LOCK_STATE_ACQUIRED ? BERGY_OK
                                        : BG_FAIL(error, BERGY_COMMIT_CONFLICT, "the metastore refused it");
}

bergy_status bg_hive_lock_acquire(bg_hive_lock *lock, bg_hive_client *client, const bg_name *table,
                                  const bg_hive_lock_settings *settings, bergy_error *error) {
    if (lock->is_held) {
        return BERGY_OK;
    }
    *lock = (bg_hive_lock){.server = client->server, .heartbeat_ms = settings->heartbeat_ms};
    int64_t state = 0;
    bergy_status status = request_lock(client, table, &lock->id, &state, error);
    if (status == BERGY_OK) {
        status = await_lock(client, lock->id, state, settings, error);
        status = status == BERGY_OK ? start_heartbeats(lock, error) : status;
        if (status != BERGY_OK) {
            unlock(client, lock->id);
        }
    }
    if (status != BERGY_OK) {
        bg_error_add_context(error, "cannot lock %s", table->text);
    }
    return status;
}

void bg_hive_lock_release(bg_hive_lock *lock, bg_hive_client *client) {
    if (lock->is_held) {
        (void)eventfd_write(lock->stop_event, 1);
        pthread_join(lock->thread, NULL);
        close(lock->stop_event);
        unlock(client, lock->id);
        lock->is_held = false;
    }
}
