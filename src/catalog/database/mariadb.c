/* MySQL and MariaDB, through MariaDB Connector/C. */
#include "base/dynamic.h"
#include "base/text.h"
#include "catalog/database/driver.h"
#include "catalog/database/mariadb_api.h"

#include <stdio.h>

/* clang-format off */
#define MARIADB_FUNCTIONS(X)                                                                                 \
    X(mysql_server_init) X(mysql_init) X(mysql_options) X(mysql_real_connect) X(mysql_close)                 \
    X(mysql_get_ssl_cipher) X(mysql_get_server_info) X(mysql_get_server_version) X(mysql_errno)              \
    X(mysql_error) X(mysql_real_query) X(mysql_store_result) X(mysql_field_count) X(mysql_affected_rows)     \
    X(mysql_fetch_row) X(mysql_free_result)
/* clang-format on */

BG_DYNAMIC_LIBRARY(mariadb, MARIADB_FUNCTIONS, "libmariadb.so.3")

#define DEFAULT_PORT 3306
#define ACCESS_DENIED 1045
#define DUPLICATE_KEY 1062
#define LOCK_WAIT_TIMEOUT 1205
#define DEADLOCK 1213
#define FIRST_MYSQL_WITHOUT_PADDING 80017
#define NAMES_LOCK "left(concat('iceberg:', database()), 64)"
#define TABLE_OPTIONS " ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE "
/* Options of other drivers that only tune them. */
#define TUNING_OPTIONS                                                                                       \
    "charset collation use_unicode characterEncoding serverTimezone connectionTimeZone autoReconnect "       \
    "allowPublicKeyRetrieval cachePrepStmts useServerPrepStmts rewriteBatchedStatements tcpKeepAlive "       \
    "zeroDateTimeBehavior permitMysqlScheme binary_prefix nullCatalogMeansCurrent nullDatabaseMeansCurrent"

typedef enum tls_mode {
    TLS_UNSET,
    TLS_DISABLED,
    TLS_PREFERRED,
    TLS_REQUIRED,
    TLS_VERIFIED,
} tls_mode;

typedef struct mariadb_settings {
    const char *user;
    const char *password;
    const char *socket;
    const char *ca_file;
    const char *certificate;
    const char *key;
    tls_mode tls;
    bool skips_verification;
} mariadb_settings;

typedef struct mariadb_connection {
    bg_database_connection base;
    MYSQL *handle;
} mariadb_connection;

/* TLS_UNSET where it is not understood. */
static tls_mode read_tls_option(const bg_property *option) {
    static const struct {
        const char *keys;
        const char *values;
        tls_mode mode;
    } meanings[] = {
        {"sslMode", "disabled disable", TLS_DISABLED},
        {"sslMode", "preferred", TLS_PREFERRED},
        {"sslMode", "required trust", TLS_REQUIRED},
        {"sslMode", "verify_ca verify_identity verify_full", TLS_VERIFIED},
        {"ssl useSSL", "false 0", TLS_DISABLED},
        {"ssl useSSL requireSSL", "true 1", TLS_VERIFIED},
        {"trustServerCertificate", "true 1 false 0", TLS_PREFERRED},
        {"ssl_disabled", "true 1", TLS_DISABLED},
        {"ssl_verify_cert ssl_verify_identity ssl_check_hostname verifyServerCertificate", "true 1",
         TLS_VERIFIED},
        {"ssl_disabled requireSSL ssl_verify_cert ssl_verify_identity ssl_check_hostname "
         "verifyServerCertificate",
         "false 0", TLS_PREFERRED},
    };
    for (size_t i = 0; i < BG_COUNT_OF(meanings); i++) {
        if (bg_option_is(option->key, meanings[i].keys) && bg_option_is(option->value, meanings[i].values)) {
            return meanings[i].mode;
        }
    }
    return TLS_UNSET;
}

static bergy_status read_option(bg_database *database, const bg_property *option, bergy_error *error) {
    mariadb_settings *settings = database->settings;
    const struct {
        const char *keys;
        const char **value;
    } texts[] = {
        {BG_DATABASE_USER, &settings->user},
        {BG_DATABASE_PASSWORD " passwd", &settings->password},
        {"unix_socket localSocket", &settings->socket},
        {"ssl_ca serverSslCert", &settings->ca_file},
        {"ssl_cert", &settings->certificate},
        {"ssl_key", &settings->key},
    };
    for (size_t i = 0; i < BG_COUNT_OF(texts); i++) {
        if (bg_option_is(option->key, texts[i].keys)) {
            *texts[i].value = option->value;
            return BERGY_OK;
        }
    }

    /* Python's drivers count seconds, and Java's milliseconds. */
    const int64_t unit = strchr(option->key, '_') ? 1000 : 1;
    if (bg_option_is(option->key, "connect_timeout")) {
        return bg_option_number(option, unit, &database->connections.connect_timeout_ms, error);
    }
    if (bg_option_is(option->key, "read_timeout write_timeout socketTimeout")) {
        return bg_option_number(option, unit, &database->connections.request_timeout_ms, error);
    }

    settings->skips_verification |= bg_option_is(
        option->key, bg_option_is(option->value, "true 1") ? "trustServerCertificate"
                                                           : "ssl_verify_cert verifyServerCertificate");
    const tls_mode tls = read_tls_option(option);
    settings->tls = BG_MAX(settings->tls, tls);
    if (tls == TLS_UNSET && !bg_option_is(option->key, TUNING_OPTIONS)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the MySQL option '%s', or its value, is not supported",
                       option->key);
    }
    return BERGY_OK;
}

static bool is_library_ready;

/* Left to the first connection, this would not be safe among threads. */
static void start_library(void) {
    is_library_ready = has_mariadb() && mariadb.mysql_server_init(0, NULL, NULL) == 0;
}

static bergy_status configure(bg_database *database, bg_arena *arena, bergy_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, start_library) != 0 || !is_library_ready) {
        return BG_FAIL_WITHOUT_LIBRARY(error, "a catalog on MySQL or MariaDB", "libmariadb.so.3",
                                       "libmariadb3");
    }
    if (!*database->address.database) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the catalog's URI must name a database, as in mysql://user@host/database");
    }
    mariadb_settings *settings = BG_NEW(arena, mariadb_settings, 1);
    BG_TRY_ALLOC(settings, error);
    database->settings = settings;
    for (size_t i = 0; i < database->address.options.count; i++) {
        BG_TRY(read_option(database, &database->address.options.items[i], error));
    }
    if (settings->tls != TLS_DISABLED) {
        const tls_mode implied = settings->certificate ? TLS_REQUIRED : TLS_PREFERRED;
        settings->tls = settings->ca_file ? TLS_VERIFIED : BG_MAX(settings->tls, implied);
    }
    if (settings->skips_verification) {
        settings->tls = BG_MIN(settings->tls, TLS_REQUIRED);
    }
    return BERGY_OK;
}

static bergy_status fail(mariadb_connection *connection, bergy_error *error) {
    const unsigned code = mariadb.mysql_errno(connection->handle);
    const bergy_status status =
        code == DUPLICATE_KEY || code == DEADLOCK ? BERGY_COMMIT_CONFLICT : BERGY_IO_FAILED;
    /* Many codes mean that the server is going, or has become a replica. A new connection is the safe side.
     */
    connection->base.is_broken = status != BERGY_COMMIT_CONFLICT && code != LOCK_WAIT_TIMEOUT;
    return BG_FAIL(error, status, "%s", mariadb.mysql_error(connection->handle));
}

/* Arguments go in hexadecimal, which means the same whatever the server's mode. */
static void append_bound(bg_buffer *text, const char *statement, const char *const *arguments, size_t count) {
    for (const char *at = statement; *at; at++) {
        const size_t index = *at == '?' ? (size_t)(at[1] - '1') : count;
        if (arguments && index < count && arguments[index]) {
            bg_buffer_append_text(text, "_utf8mb4 X'");
            bg_append_hex(text, bg_bytes_of_text(arguments[index]));
            bg_buffer_append_byte(text, '\'');
            at++;
        } else {
            bg_buffer_append_byte(text, (uint8_t)*at);
        }
    }
}

static bergy_status read_rows(mariadb_connection *connection, bergy_names *cells, bergy_error *error) {
    const unsigned columns = mariadb.mysql_field_count(connection->handle);
    if (columns == 0) {
        connection->base.changed_rows = (int64_t)mariadb.mysql_affected_rows(connection->handle);
        return BERGY_OK;
    }
    MYSQL_RES *result = mariadb.mysql_store_result(connection->handle);
    if (!result) {
        return fail(connection, error);
    }
    bool has_memory = true;
    for (char **row; (row = mariadb.mysql_fetch_row(result));) {
        for (unsigned i = 0; cells && has_memory && i < columns; i++) {
            has_memory = bg_names_add(cells, bg_bytes_of_text(row[i] ? row[i] : ""));
        }
    }
    mariadb.mysql_free_result(result);
    BG_TRY_ALLOC(has_memory, error);
    return BERGY_OK;
}

static bergy_status run(bg_database_connection *base, const char *statement, const char *const *arguments,
                        size_t argument_count, bergy_names *cells, bergy_error *error) {
    mariadb_connection *connection = (mariadb_connection *)base;
    bg_buffer text = {0};
    append_bound(&text, statement, arguments, argument_count);
    bergy_status status = bg_buffer_check(&text, error);
    if (status == BERGY_OK) {
        const bool has_run = mariadb.mysql_real_query(connection->handle, (char *)text.data, text.size) == 0;
        status = has_run ? read_rows(connection, cells, error) : fail(connection, error);
    }
    /* It may hold a lock that it could not give up. */
    base->is_broken |= status == BERGY_NO_MEMORY;
    bg_buffer_release(&text);
    return status;
}

static void close_connection(bg_connection *connection) {
    mariadb.mysql_close(((mariadb_connection *)connection)->handle);
    bg_free(connection);
}

static bool set_options(MYSQL *handle, const bg_database *database, tls_mode tls) {
    const mariadb_settings *settings = database->settings;
    const unsigned connect_seconds = (unsigned)bg_whole_seconds(database->connections.connect_timeout_ms);
    const unsigned request_seconds = (unsigned)bg_whole_seconds(database->connections.request_timeout_ms);
    /* Else "localhost" would mean the system's socket, whatever the port. */
    const unsigned protocol = settings->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    const unsigned sends_files = false;
    const char uses_tls = (char)(tls >= TLS_PREFERRED);
    const char verifies = (char)(tls == TLS_VERIFIED);
    const struct {
        enum mysql_option option;
        const void *value;
    } options[] = {
        {MYSQL_OPT_CONNECT_TIMEOUT, &connect_seconds},
        {MYSQL_OPT_READ_TIMEOUT, &request_seconds},
        {MYSQL_OPT_WRITE_TIMEOUT, &request_seconds},
        {MYSQL_OPT_PROTOCOL, &protocol},
        {MYSQL_OPT_LOCAL_INFILE, &sends_files},
        {MYSQL_SET_CHARSET_NAME, "utf8mb4"},
        {MYSQL_OPT_SSL_ENFORCE, &uses_tls},
        {MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies},
        {MYSQL_OPT_SSL_CA, verifies ? settings->ca_file : NULL},
        {MYSQL_OPT_SSL_CERT, uses_tls ? settings->certificate : NULL},
        {MYSQL_OPT_SSL_KEY, uses_tls ? settings->key : NULL},
    };
    for (size_t i = 0; i < BG_COUNT_OF(options); i++) {
        if (options[i].value && mariadb.mysql_options(handle, options[i].option, options[i].value) != 0) {
            return false;
        }
    }
    return true;
}

/* Collations that tell case, accents and trailing spaces apart, as other databases do. */
static const char *choose_table_options(MYSQL *handle) {
    if (strstr(mariadb.mysql_get_server_info(handle), "MariaDB")) {
        return TABLE_OPTIONS "utf8mb4_nopad_bin";
    }
    return mariadb.mysql_get_server_version(handle) >= FIRST_MYSQL_WITHOUT_PADDING
               ? TABLE_OPTIONS "utf8mb4_0900_bin"
               : TABLE_OPTIONS "utf8mb4_bin";
}

static bergy_status log_in(mariadb_connection *connection, const bg_database *database, const bg_host *host,
                           tls_mode tls, bergy_error *error) {
    const mariadb_settings *settings = database->settings;
    BG_TRY_ALLOC(connection->handle && set_options(connection->handle, database, tls), error);
    if (!mariadb.mysql_real_connect(
            connection->handle, *host->name && !settings->socket ? host->name : "localhost", settings->user,
            settings->password, database->address.database, host->port ? (unsigned)host->port : DEFAULT_PORT,
            settings->socket, CLIENT_FOUND_ROWS)) {
        return fail(connection, error);
    }
    if (tls >= TLS_REQUIRED && !mariadb.mysql_get_ssl_cipher(connection->handle)) {
        return BG_FAIL(error, BERGY_IO_FAILED, "TLS is required, and the server does not offer it");
    }
    connection->base.table_options = choose_table_options(connection->handle);

    /* The strict mode refuses a name that is too long, which would else be cut. */
    char statement[256];
    (void)snprintf(statement, sizeof statement,
                   "SET sql_mode = 'STRICT_ALL_TABLES', autocommit = 1, completion_type = 0,"
                   " sql_select_limit = 18446744073709551615, innodb_lock_wait_timeout = %d,"
                   " wait_timeout = " BG_IDLE_TRANSACTION_SECONDS,
                   (int)bg_whole_seconds(database->connections.request_timeout_ms));
    BG_TRY(run(&connection->base, statement, NULL, 0, NULL, error));
    return run(&connection->base, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", NULL, 0, NULL,
               error);
}

/* Once asked for TLS, the library takes even a plain connection for secure, and then fails the full
 * exchange of MySQL's caching_sha2_password. */
static bergy_status log_in_either_way(mariadb_connection *connection, const bg_database *database,
                                      const bg_host *host, bergy_error *error) {
    const tls_mode tls = ((const mariadb_settings *)database->settings)->tls;
    const bergy_status status = log_in(connection, database, host, tls, error);
    if (status != BERGY_IO_FAILED || tls != TLS_PREFERRED ||
        mariadb.mysql_errno(connection->handle) != ACCESS_DENIED) {
        return status;
    }
    mariadb.mysql_close(connection->handle);
    *connection = (mariadb_connection){{{close_connection}}, mariadb.mysql_init(NULL)};
    return log_in(connection, database, host, TLS_DISABLED, NULL) == BERGY_OK ? BERGY_OK : status;
}

static bergy_status connect_to(const bg_database *database, bg_database_connection **opened,
                               bergy_error *error) {
    for (size_t i = 0;; i++) {
        mariadb_connection *connection = bg_malloc(sizeof *connection);
        BG_TRY_ALLOC(connection, error);
        *connection = (mariadb_connection){{{close_connection}}, mariadb.mysql_init(NULL)};
        const bergy_status status =
            log_in_either_way(connection, database, &database->address.hosts.items[i], error);
        if (status == BERGY_OK) {
            *opened = &connection->base;
            return BERGY_OK;
        }
        close_connection(&connection->base.connection);
        if (i + 1 == database->address.hosts.count) {
            return status;
        }
    }
}

const bg_database_driver bg_mariadb_driver = {
    .name = "MySQL",
    .dialect = {"START TRANSACTION", "SELECT get_lock(" NAMES_LOCK ", @@innodb_lock_wait_timeout)",
                "DO release_lock(" NAMES_LOCK ")"},
    .layout_query = "SELECT column_name FROM information_schema.columns WHERE table_schema = database()"
                    " AND table_name IN ('iceberg_tables', 'iceberg_namespace_properties')"
                    " AND column_name IN ('catalog_name', 'iceberg_type')",
    .configure = configure,
    .connect = connect_to,
    .run = run,
};
