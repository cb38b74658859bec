/* Outside a transaction every statement is a read or a BEGIN, so it can be sent again on a new connection.
 * Inside one, a lost connection undoes everything, unless COMMIT was already on its way. */
#include "catalog/database/database.h"

#include "base/text.h"
#include "catalog/database/driver.h"

#define CREATES_TABLES "init_catalog_tables"
#define TABLE_COUNT 2

typedef struct database_catalog {
    bg_catalog_kind kind;
    const bg_database_driver *driver;
    bg_database database;
    bool creates_tables;
} database_catalog;

typedef struct database_session {
    bg_sql_session sql;
    database_catalog *state;
    bg_database_connection *connection; /* NULL once lost */
} database_session;

static const bg_database_driver *find_driver(const char *uri) {
    static const struct {
        const char *scheme;
        const bg_database_driver *driver;
    } schemes[] = {
        {"postgresql", &bg_postgresql_driver},
        {"postgres", &bg_postgresql_driver},
        {"mysql", &bg_mariadb_driver},
        {"mariadb", &bg_mariadb_driver},
    };
    uri += bg_text_after(uri, BG_JDBC_PREFIX) ? strlen(BG_JDBC_PREFIX) : 0;
    for (size_t i = 0; i < BG_COUNT_OF(schemes); i++) {
        const char *rest = bg_text_after(uri, schemes[i].scheme);
        if (rest && (*rest == ':' || (*rest == '+' && strchr(rest, ':')))) {
            return schemes[i].driver;
        }
    }
    return NULL;
}

bool bg_is_database_uri(const char *uri) {
    return find_driver(uri);
}

static void disconnect(database_session *session) {
    if (session->connection) {
        session->connection->connection.close(&session->connection->connection);
        session->connection = NULL;
    }
}

static bergy_status run_once(database_session *session, const char *statement, const char *const *arguments,
                             size_t argument_count, bergy_names *cells, bergy_error *error) {
    const bg_database_driver *driver = session->state->driver;
    if (!session->connection && session->sql.is_in_transaction) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the connection was lost");
    }
    if (!session->connection) {
        BG_TRY(driver->connect(&session->state->database, &session->connection, error));
    }

    bergy_status status =
        driver->run(session->connection, statement, arguments, argument_count, cells, error);
    session->sql.changed_rows = session->connection->changed_rows;
    if (session->connection->is_broken) {
        disconnect(session);
    }
    if (status != BERGY_OK && status != BERGY_COMMIT_CONFLICT && bg_text_equal(statement, BG_SQL_COMMIT)) {
        status = BERGY_COMMIT_UNKNOWN;
        if (error) {
            error->status = status;
        }
    }
    return status;
}

static bergy_status run(bg_sql_session *sql, const char *statement, const char *const *arguments,
                        size_t argument_count, bergy_names *cells, bergy_error *error) {
    database_session *session = (database_session *)sql;
    const bool may_be_stale = session->connection && !sql->is_in_transaction;
    bergy_status status = run_once(session, statement, arguments, argument_count, cells, error);
    if (status == BERGY_IO_FAILED && may_be_stale && !session->connection && (!cells || cells->count == 0)) {
        status = run_once(session, statement, arguments, argument_count, cells, error);
    }
    if (status != BERGY_OK) {
        bg_error_add_context(error, "%s at %s", session->state->driver->name,
                             session->state->database.address.shown);
    }
    return status;
}

/* For every session, since another engine may add the column at any time. */
static bergy_status read_layout(database_session *session, bool *has_tables, bergy_error *error) {
    bergy_names columns = {0};
    const bergy_status status =
        run(&session->sql, session->state->driver->layout_query, NULL, 0, &columns, error);
    size_t tables = 0;
    for (size_t i = 0; i < columns.count; i++) {
        tables += bg_equal_ignoring_case(bg_bytes_of_text(columns.items[i]), "catalog_name");
    }
    *has_tables = tables >= TABLE_COUNT;
    session->sql.has_type_column = columns.count > tables;
    bg_arena_release(&columns.arena);
    return status;
}

static bergy_status require_tables(database_session *session, bergy_error *error) {
    bool has_tables;
    BG_TRY(read_layout(session, &has_tables, error));
    /* Another engine, which knows nothing of our lock, may win the race for each table. */
    for (int attempt = 0; !has_tables && session->state->creates_tables && attempt <= TABLE_COUNT;
         attempt++) {
        const bergy_status status =
            bg_sql_create_tables(&session->sql, session->connection->table_options, error);
        if (status != BERGY_COMMIT_CONFLICT) {
            BG_TRY_IN(status, error, "cannot create the catalog's tables");
        }
        BG_TRY(read_layout(session, &has_tables, error));
    }
    if (!has_tables) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "%s at %s lacks iceberg_tables or iceberg_namespace_properties%s",
                       session->state->driver->name, session->state->database.address.shown,
                       session->state->creates_tables ? "" : ", and " CREATES_TABLES " is false");
    }
    return BERGY_OK;
}

static void end(bg_session *ended) {
    database_session *session = (database_session *)ended;
    if (session->sql.is_in_transaction) {
        disconnect(session);
    }
    bg_connections_keep(&session->state->database.connections, (bg_connection *)session->connection);
    bg_free(session);
}

static bergy_status begin(bergy_catalog *catalog, bg_access access, bg_session **begun, bergy_error *error) {
    (void)access;
    database_catalog *state = catalog->state;
    database_session *session = bg_malloc(sizeof *session);
    BG_TRY_ALLOC(session, error);
    *session =
        (database_session){{{catalog}, run, &state->driver->dialect},
                           state,
                           (bg_database_connection *)bg_connections_take(&state->database.connections)};

    const bergy_status status = require_tables(session, error);
    if (status != BERGY_OK) {
        bg_arena_release(&session->sql.session.arena);
        end(&session->sql.session);
        return status;
    }
    *begun = &session->sql.session;
    return BERGY_OK;
}

static void close_catalog(bergy_catalog *catalog) {
    bg_connections_close(&((database_catalog *)catalog->state)->database.connections);
}

bergy_status bg_database_catalog_open(bergy_catalog *catalog, const char *uri, bergy_error *error) {
    database_catalog *state = BG_NEW(&catalog->arena, database_catalog, 1);
    BG_TRY_ALLOC(state, error);
    state->kind = (bg_catalog_kind){.begin = begin, .end = end, .close = close_catalog};
    bg_sql_fill_kind(&state->kind);
    state->driver = find_driver(uri);
    state->creates_tables = true;
    catalog->kind = &state->kind;
    catalog->state = state;

    const bergy_properties *properties = &catalog->properties;
    BG_TRY(bg_properties_get_bool(properties, BG_JDBC_CREATES_TABLES, &state->creates_tables, error));
    BG_TRY(bg_properties_get_bool(properties, CREATES_TABLES, &state->creates_tables, error));
    BG_TRY(bg_connections_configure(&state->database.connections, properties, error));
    BG_TRY(bg_database_address_parse(uri, properties, &catalog->arena, &state->database.address, error));
    BG_TRY(state->driver->configure(&state->database, &catalog->arena, error));

    bg_session *session;
    BG_TRY(begin(catalog, BG_ACCESS_READ, &session, error));
    return bg_session_end(session, BERGY_OK);
}
