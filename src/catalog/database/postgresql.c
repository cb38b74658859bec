/* PostgreSQL through libpq. Nothing outlives a transaction, so a pooler such as PgBouncer may stand between.
 */
#include "base/clock.h"
#include "base/dynamic.h"
#include "base/number.h"
#include "catalog/database/driver.h"
#include "catalog/database/pq_api.h"

#include <poll.h>

/* clang-format off */
#define PQ_FUNCTIONS(X)                                                                                      \
    X(PQconnectdbParams) X(PQfinish) X(PQstatus) X(PQerrorMessage) X(PQsetNoticeProcessor) X(PQsocket)       \
    X(PQsendQuery) X(PQsendQueryParams) X(PQconsumeInput) X(PQisBusy) X(PQgetResult) X(PQresultStatus)       \
    X(PQresultErrorField) X(PQntuples) X(PQnfields) X(PQgetvalue) X(PQcmdTuples) X(PQclear)
/* clang-format on */

BG_DYNAMIC_LIBRARY(pq, PQ_FUNCTIONS, "libpq.so.5")

#define TEXT_TYPE 25
/* "iceberg" in ASCII. */
#define NAMES_LOCK "29664159648281191"
/* Options of other drivers that only tune them. */
#define TUNING_OPTIONS                                                                                       \
    "prepareThreshold preparedStatementCacheQueries prepared_statement_cache_size reWriteBatchedInserts "    \
    "tcpKeepAlive tcpNoDelay defaultRowFetchSize stringtype loggerLevel assumeMinServerVersion "             \
    "client_encoding"

typedef struct postgresql_connection {
    bg_database_connection base;
    PGconn *handle;
    int64_t timeout_ms;
} postgresql_connection;

/* Each list ends with NULL. */
typedef struct keywords {
    const char **keys;
    const char **values;
} keywords;

/* libpq's name for an option of the JDBC driver or of asyncpg. Others are libpq's own, or it refuses them. */
static bg_property translate(bg_property option) {
    if (bg_option_is(option.key, "ssl")) {
        const char *mode = bg_option_is(option.value, "false") ? "prefer" : option.value;
        return (bg_property){"sslmode", bg_option_is(mode, "true") ? "verify-full" : mode};
    }
    if (bg_option_is(option.key, "targetServerType")) {
        const bool is_primary = bg_option_is(option.value, "primary master");
        return (bg_property){"target_session_attrs", is_primary ? "read-write" : option.value};
    }
    if (bg_option_is(option.key, "connectTimeout loginTimeout")) {
        option.key = "connect_timeout";
    } else if (bg_option_is(option.key, "ApplicationName")) {
        option.key = "application_name";
    }
    return option;
}

static bool add_search_path(bergy_properties *all, const char *schemas, bg_arena *arena) {
    const char *others = bergy_properties_get(all, "options");
    bg_buffer options = {0};
    bg_buffer_append_format(&options, "%s -c search_path=", others ? others : "");
    for (; *schemas; schemas++) {
        bg_buffer_append(&options, "\\", bg_is_space(*schemas) || *schemas == '\\');
        bg_buffer_append_byte(&options, (uint8_t)*schemas);
    }
    const char *text = bg_buffer_move_to_arena(&options, arena);
    return text && bg_properties_set(all, arena, "options", text);
}

static bool add_defaults(bergy_properties *all, const bg_database *database, bg_arena *arena) {
    bg_buffer hosts = {0};
    bg_buffer ports = {0};
    for (size_t i = 0; i < database->address.hosts.count; i++) {
        const bg_host *host = &database->address.hosts.items[i];
        bg_buffer_append_format(&hosts, "%s%s", i ? "," : "", host->name);
        bg_buffer_append_format(&ports, "%s%.0d", i ? "," : "", host->port);
    }
    const bg_property defaults[] = {
        {"host", bg_buffer_move_to_arena(&hosts, arena)},
        {"port", bg_buffer_move_to_arena(&ports, arena)},
        {"dbname", database->address.database},
        {"connect_timeout",
         bg_arena_format(arena, "%d", (int)bg_whole_seconds(database->connections.connect_timeout_ms))},
        {"client_encoding", "UTF8"},
        {"fallback_application_name", "bergy"},
        {"keepalives_idle", "60"},
    };
    for (size_t i = 0; i < BG_COUNT_OF(defaults); i++) {
        if (!defaults[i].value || !bg_properties_set(all, arena, defaults[i].key, defaults[i].value)) {
            return false;
        }
    }
    return true;
}

static bergy_status add_options(bergy_properties *all, bg_database *database, bg_arena *arena,
                                bergy_error *error) {
    const bergy_properties *options = &database->address.options;
    const char *schemas = NULL;
    for (size_t i = 0; i < options->count; i++) {
        const bg_property *option = &options->items[i];
        const bool is_overruled =
            bg_option_is(option->key, "ssl") && bergy_properties_get(options, "sslmode");
        if (bg_option_is(option->key, "currentSchema")) {
            schemas = option->value;
        } else if (bg_option_is(option->key, "socketTimeout")) {
            BG_TRY(bg_option_number(option, 1000, &database->connections.request_timeout_ms, error));
        } else if (!is_overruled && !bg_option_is(option->key, TUNING_OPTIONS)) {
            const bg_property ours = translate(*option);
            BG_TRY_ALLOC(bg_properties_set(all, arena, ours.key, ours.value), error);
        }
    }
    BG_TRY_ALLOC(!schemas || add_search_path(all, schemas, arena), error);
    return BERGY_OK;
}

static bergy_status configure(bg_database *database, bg_arena *arena, bergy_error *error) {
    if (!has_pq()) {
        return BG_FAIL_WITHOUT_LIBRARY(error, "a catalog on PostgreSQL", "libpq.so.5", "libpq5");
    }
    bergy_properties all = {0};
    BG_TRY_ALLOC(add_defaults(&all, database, arena), error);
    BG_TRY(add_options(&all, database, arena, error));

    keywords *settings = BG_NEW(arena, keywords, 1);
    BG_TRY_ALLOC(settings, error);
    *settings =
        (keywords){BG_NEW(arena, const char *, all.count + 1), BG_NEW(arena, const char *, all.count + 1)};
    BG_TRY_ALLOC(settings->keys && settings->values, error);
    for (size_t i = 0; i < all.count; i++) {
        settings->keys[i] = all.items[i].key;
        settings->values[i] = all.items[i].value;
    }
    database->settings = settings;
    return BERGY_OK;
}

static bergy_status fail_connection(postgresql_connection *connection, bergy_error *error) {
    const char *message = pq.PQerrorMessage(connection->handle);
    connection->base.is_broken = true;
    return BG_FAIL(error, BERGY_IO_FAILED, "%.*s", (int)strcspn(message, "\n"), message);
}

static void close_connection(bg_connection *connection) {
    pq.PQfinish(((postgresql_connection *)connection)->handle);
    bg_free(connection);
}

static void ignore_notice(void *context, const char *message) {
    (void)context;
    (void)message;
}

static bergy_status connect_to(const bg_database *database, bg_database_connection **opened,
                               bergy_error *error) {
    const keywords *settings = database->settings;
    postgresql_connection *connection = bg_malloc(sizeof *connection);
    BG_TRY_ALLOC(connection, error);
    *connection = (postgresql_connection){{{close_connection}, ""},
                                          pq.PQconnectdbParams(settings->keys, settings->values, false),
                                          database->connections.request_timeout_ms};
    if (pq.PQstatus(connection->handle) != CONNECTION_OK) {
        /* All of it: there is a line for each host and each way that was tried. */
        const bg_bytes message = bg_trim(bg_bytes_of_text(pq.PQerrorMessage(connection->handle)));
        bg_error_set(error, BERGY_IO_FAILED, "%.*s", (int)message.size, message.data);
        close_connection(&connection->base.connection);
        return BERGY_IO_FAILED;
    }
    pq.PQsetNoticeProcessor(connection->handle, ignore_notice, NULL);
    *opened = &connection->base;
    return BERGY_OK;
}

static bergy_status send_statement(postgresql_connection *connection, const char *statement,
                                   const char *const *arguments, size_t count, bergy_error *error) {
    if (count == 0) {
        return pq.PQsendQuery(connection->handle, statement) ? BERGY_OK : fail_connection(connection, error);
    }
    bg_arena arena = {0};
    char *text = bg_arena_text(&arena, statement);
    Oid *types = BG_NEW(&arena, Oid, count);
    bergy_status status = text && types ? BERGY_OK : BG_FAIL_MEMORY(error);
    if (status == BERGY_OK) {
        for (char *mark = text; (mark = strchr(mark, '?'));) {
            *mark = '$';
        }
        for (size_t i = 0; i < count; i++) {
            types[i] = TEXT_TYPE;
        }
        if (!pq.PQsendQueryParams(connection->handle, text, (int)count, types, arguments, NULL, NULL, 0)) {
            status = fail_connection(connection, error);
        }
    }
    bg_arena_release(&arena);
    return status;
}

/* libpq's own waiting has no limit. */
static bergy_status await_result(postgresql_connection *connection, int64_t deadline_ms, bergy_error *error) {
    while (pq.PQisBusy(connection->handle)) {
        if (!bg_socket_wait(pq.PQsocket(connection->handle), POLLIN, deadline_ms)) {
            connection->base.is_broken = true;
            return BG_FAIL(error, BERGY_IO_FAILED, "no answer in %.3g s (see request-timeout)",
                           (double)connection->timeout_ms / 1000);
        }
        if (!pq.PQconsumeInput(connection->handle)) {
            return fail_connection(connection, error);
        }
    }
    return BERGY_OK;
}

static bergy_status fail_statement(postgresql_connection *connection, const PGresult *result,
                                   bergy_error *error) {
    /* A duplicate key, type or table; a failure to serialise; a deadlock. */
    static const char conflicts[] = "23505 42710 42P07 40001 40P01";
    const char *code = pq.PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = pq.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!code || !message) {
        return fail_connection(connection, error);
    }
    const bergy_status status = bg_option_is(code, conflicts) ? BERGY_COMMIT_CONFLICT : BERGY_IO_FAILED;
    /* After a failover, the server that we hold may have become a replica. */
    connection->base.is_broken |= bg_text_equal(code, "25006");
    return BG_FAIL(error, status, "%s", message);
}

static bergy_status read_result(postgresql_connection *connection, PGresult *result, bergy_names *cells,
                                bergy_error *error) {
    const ExecStatusType outcome = pq.PQresultStatus(result);
    if (outcome != PGRES_COMMAND_OK && outcome != PGRES_TUPLES_OK) {
        return fail_statement(connection, result, error);
    }
    if (!bg_parse_int64(bg_bytes_of_text(pq.PQcmdTuples(result)), &connection->base.changed_rows)) {
        connection->base.changed_rows = 0;
    }
    for (int row = 0; cells && row < pq.PQntuples(result); row++) {
        for (int column = 0; column < pq.PQnfields(result); column++) {
            BG_TRY_ALLOC(bg_names_add(cells, bg_bytes_of_text(pq.PQgetvalue(result, row, column))), error);
        }
    }
    return BERGY_OK;
}

static bergy_status run(bg_database_connection *base, const char *statement, const char *const *arguments,
                        size_t argument_count, bergy_names *cells, bergy_error *error) {
    postgresql_connection *connection = (postgresql_connection *)base;
    const int64_t deadline_ms = bg_clock_steady_ms() + connection->timeout_ms;
    BG_TRY(send_statement(connection, statement, arguments, argument_count, error));

    bergy_status status = BERGY_OK;
    while (!base->is_broken) {
        /* The first failure says the most. */
        const bergy_status waited = await_result(connection, deadline_ms, status == BERGY_OK ? error : NULL);
        status = status == BERGY_OK ? waited : status;
        PGresult *result = waited == BERGY_OK ? pq.PQgetResult(connection->handle) : NULL;
        if (!result) {
            break;
        }
        status = status == BERGY_OK ? read_result(connection, result, cells, error) : status;
        pq.PQclear(result);
    }
    base->is_broken |= pq.PQstatus(connection->handle) != CONNECTION_OK;
    return status;
}

const bg_database_driver bg_postgresql_driver = {
    .name = "PostgreSQL",
    .dialect.begin = "BEGIN ISOLATION LEVEL READ COMMITTED;"
                     " SET LOCAL idle_in_transaction_session_timeout = '" BG_IDLE_TRANSACTION_SECONDS "s'",
    .dialect.lock_names = "SELECT 1 FROM pg_advisory_xact_lock(" NAMES_LOCK ")",
    .layout_query =
        "SELECT attname FROM pg_attribute WHERE attname IN ('catalog_name', 'iceberg_type') AND"
        " attrelid IN (to_regclass('iceberg_tables'), to_regclass('iceberg_namespace_properties'))",
    .configure = configure,
    .connect = connect_to,
    .run = run,
};
