/* Each session has a connection of its own, so a catalog can be shared by threads and used after a fork. */
#include "catalog/sqlite.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/text.h"
#include "catalog/sql/sql.h"
#include "storage/local_folder.h"
#include "storage/location.h"

#include <errno.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#define LOCK_TIMEOUT_MS 120000
#define LONGEST_LOCK_PAUSE_MS 8
#define MEMORY_SCHEME "file:"

static const bg_sql_dialect DIALECT = {"BEGIN IMMEDIATE"};

typedef struct sqlite_catalog {
    bg_catalog_kind kind;
    const char *path;
    bool is_made_on_write; /* with its folder */
    sqlite3 *keeper;       /* keeps a catalog in memory alive */
    bool is_borrowed;      /* it is in memory, and another handle made it */
} sqlite_catalog;

typedef struct sqlite_session {
    bg_sql_session sql;
    sqlite3 *connection;
} sqlite_session;

/* The errno behind a failure, or 0. SQLite often looks for files that are missing, so that one tells nothing.
 */
static int find_system_error(sqlite3 *connection, int code) {
    int number = errno;
    if (connection && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)) {
        number = number == 0 || number == ENOENT ? sqlite3_system_errno(connection) : number;
        return number == ENOENT ? 0 : number;
    }
    /* It takes a read that the disk fails for damage to the database. */
    return code == SQLITE_CORRUPT && number == EIO ? number : 0;
}

/* Clear errno before the call that failed. */
static bergy_status fail(const sqlite_session *session, int code, const char *statement, bergy_error *error) {
    const sqlite_catalog *state = session->sql.session.catalog->state;
    const int number = find_system_error(session->connection, code);
    bergy_status status = code == SQLITE_NOMEM ? BERGY_NO_MEMORY : BERGY_IO_FAILED;
    if ((code == SQLITE_CORRUPT && !number) || code == SQLITE_NOTADB) {
        status = BERGY_CORRUPT;
    }
    /* A COMMIT that got no lock, or no room, has not landed. After any other failure it may have. */
    if (bg_text_equal(statement, BG_SQL_COMMIT) && code != SQLITE_BUSY && code != SQLITE_FULL) {
        status = BERGY_COMMIT_UNKNOWN;
    }

    if (number) {
        return BG_FAIL(error, status, "catalog %s: %s: %s", state->path,
                       sqlite3_errstr(code == SQLITE_CANTOPEN ? code : SQLITE_IOERR), strerror(number));
    }
    /* When it cannot open a file to write, it tries to read it, and forgets the first cause. */
    const bool hides_cause = code == SQLITE_CANTOPEN || code == SQLITE_READONLY;
    return BG_FAIL(error, status, "catalog %s: %s%s", state->path,
                   session->connection ? sqlite3_errmsg(session->connection) : sqlite3_errstr(code),
                   hides_cause ? "; check that it and its folder can be written, and that the disk has room"
                               : "");
}

static int add_row(sqlite3_stmt *statement, bergy_names *cells) {
    for (int column = 0; cells && column < sqlite3_column_count(statement); column++) {
        const bool is_null = sqlite3_column_type(statement, column) == SQLITE_NULL;
        const char *text = is_null ? "" : (const char *)sqlite3_column_text(statement, column);
        if (!text || !bg_names_add(cells, bg_bytes_of_text(text))) {
            return SQLITE_NOMEM;
        }
    }
    return SQLITE_OK;
}

/* SQLite reports a commit as done when it could not open the folder to sync it, and leaves only errno to
 * tell. */
static bool may_have_skipped_sync(const char *statement) {
    return (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EIO) &&
           bg_text_equal(statement, BG_SQL_COMMIT);
}

static bergy_status run(bg_sql_session *sql, const char *text, const char *const *arguments,
                        size_t argument_count, bergy_names *cells, bergy_error *error) {
    sqlite_session *session = (sqlite_session *)sql;
    sqlite3_stmt *statement = NULL;
    errno = 0;
    int code = sqlite3_prepare_v2(session->connection, text, -1, &statement, NULL);
    for (int i = 0;
         code == SQLITE_OK && i < sqlite3_bind_parameter_count(statement) && (size_t)i < argument_count;
         i++) {
        code = sqlite3_bind_text(statement, i + 1, arguments[i], -1, SQLITE_STATIC);
    }
    while (code == SQLITE_OK && (code = sqlite3_step(statement)) == SQLITE_ROW) {
        code = add_row(statement, cells);
    }

    bergy_status status = BERGY_OK;
    if (code != SQLITE_DONE) {
        status = code == SQLITE_NOMEM && cells ? BG_FAIL_MEMORY(error) : fail(session, code, text, error);
    } else if (may_have_skipped_sync(text) &&
               bg_sqlite_catalog_sync(sql->session.catalog, error) != BERGY_OK) {
        status = bg_error_restate(error, BERGY_COMMIT_UNKNOWN);
    }
    sql->changed_rows = sqlite3_changes(session->connection);
    sqlite3_finalize(statement);
    return status;
}

/* SQLite's own pauses grow to 100 ms, which lets a busy writer starve the others. */
static int wait_for_lock(void *unused, int attempts) {
    (void)unused;
    sqlite3_sleep(BG_MIN(attempts + 1, LONGEST_LOCK_PAUSE_MS));
    return attempts < LOCK_TIMEOUT_MS / LONGEST_LOCK_PAUSE_MS && !bg_is_cancelled();
}

/* Standard SQL's name for SQLite's `length`, which in MySQL counts bytes. */
static void char_length(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    int length = 0;
    for (const uint8_t *at = sqlite3_value_text(values[0]); at && *at; at++) {
        length += (*at & 0xC0) != 0x80;
    }
    sqlite3_result_int(context, length);
}

static bergy_status connect_to(sqlite_session *session, const char *path, bergy_error *error) {
    sqlite3_close(session->connection);
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    errno = 0;
    int code = sqlite3_open_v2(path, &session->connection, flags, NULL);
    if (code == SQLITE_OK) {
        code = sqlite3_create_function(session->connection, "char_length", 1,
                                       SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, char_length, NULL, NULL);
    }
    if (code != SQLITE_OK) {
        return fail(session, code, NULL, error);
    }
    sqlite3_busy_handler(session->connection, wait_for_lock, NULL);
    /* EXTRA also syncs the folder once the journal is gone, which is the moment of the commit. */
    return run(&session->sql, "PRAGMA synchronous = EXTRA", NULL, 0, NULL, error);
}

static bool has_column(const sqlite_session *session, const char *table, const char *column) {
    return sqlite3_table_column_metadata(session->connection, NULL, table, column, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

/* Loads the file's schema, so that has_column can fail for no other reason than a missing column. */
static bergy_status load_schema(sqlite_session *session, bergy_error *error) {
    return run(&session->sql, "SELECT 1 FROM sqlite_master LIMIT 1", NULL, 0, NULL, error);
}

static bergy_status open_connection(sqlite_session *session, bg_access wanted, bergy_error *error) {
    const sqlite_catalog *state = session->sql.session.catalog->state;
    const bool is_unseen = state->is_made_on_write && access(state->path, F_OK) != 0;
    const bool is_missing = is_unseen && errno == ENOENT;
    if (is_unseen && wanted == BG_ACCESS_WRITE) {
        BG_TRY(bg_local_prepare_folder_of(state->path, error));
    }
    BG_TRY(connect_to(session, is_missing && wanted == BG_ACCESS_READ ? ":memory:" : state->path, error));

    BG_TRY(load_schema(session, error));
    if (!has_column(session, "iceberg_tables", NULL) ||
        !has_column(session, "iceberg_namespace_properties", NULL)) {
        if (state->is_borrowed) {
            return BG_FAIL(error, BERGY_UNSUPPORTED,
                           "catalog %s is in the memory of another process, or is gone: keep it in a file",
                           session->sql.session.catalog->name);
        }
        BG_TRY(bg_sql_create_tables(&session->sql, "", error));
        BG_TRY(load_schema(session, error));
    }
    session->sql.has_type_column = has_column(session, "iceberg_tables", "iceberg_type");
    return BERGY_OK;
}

static void end(bg_session *session) {
    sqlite3_close(((sqlite_session *)session)->connection);
    bg_free(session);
}

static bergy_status begin(bergy_catalog *catalog, bg_access wanted, bg_session **begun, bergy_error *error) {
    sqlite_session *session = bg_calloc(1, sizeof *session);
    BG_TRY_ALLOC(session, error);
    session->sql = (bg_sql_session){{catalog}, run, &DIALECT};

    const bergy_status status = open_connection(session, wanted, error);
    if (status != BERGY_OK) {
        bg_arena_release(&session->sql.session.arena);
        end(&session->sql.session);
        return status;
    }
    *begun = &session->sql.session;
    return BERGY_OK;
}

static void close_catalog(bergy_catalog *catalog) {
    sqlite3_close(((sqlite_catalog *)catalog->state)->keeper);
}

static bergy_status find_path(bergy_catalog *catalog, const char *path, const char **found,
                              bergy_error *error) {
    if (*path) {
        BG_TRY(bg_location_absolute(path, &catalog->arena, found, error));
        *found = bg_location_local_path(*found);
        return *found ? BERGY_OK
                      : BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a SQLite catalog must be a local file");
    }
    char uuid[BG_UUID_TEXT_SIZE];
    BG_TRY(bg_random_uuid(uuid, error));
    *found = bg_arena_format(&catalog->arena, MEMORY_SCHEME "/%s?vfs=memdb", uuid);
    BG_TRY_ALLOC(*found, error);
    return BERGY_OK;
}

static bergy_status set_up(bergy_catalog *catalog, const char *path, bergy_error *error) {
    sqlite_catalog *state = BG_NEW(&catalog->arena, sqlite_catalog, 1);
    BG_TRY_ALLOC(state, error);
    state->kind = (bg_catalog_kind){.begin = begin, .end = end, .close = close_catalog};
    bg_sql_fill_kind(&state->kind);
    catalog->kind = &state->kind;
    catalog->state = state;
    catalog->sqlite_path = state->path = path;
    return BERGY_OK;
}

bergy_status bg_sqlite_catalog_reopen(bergy_catalog *catalog, const char *path, bergy_error *error) {
    BG_TRY(set_up(catalog, path, error));
    sqlite_catalog *state = catalog->state;
    if (bg_text_after(path, MEMORY_SCHEME)) {
        sqlite_session session = {{{catalog}, run, &DIALECT}};
        const bergy_status status = connect_to(&session, path, error);
        state->keeper = session.connection;
        state->is_borrowed = true;
        return status;
    }
    if (path[0] != '/') {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "'%s' is not the whole path of a catalog", path);
    }
    state->is_made_on_write = true;
    return BERGY_OK;
}

/* A missing folder stays an error, since its name may be mistyped. */
static bergy_status prepare_existing_folder(bergy_catalog *catalog, const char *path, bergy_error *error) {
    const char *folder = bg_arena_copy(&catalog->arena, path, (size_t)(bg_location_name(path) - path));
    BG_TRY_ALLOC(folder, error);
    return access(folder, F_OK) == 0 ? bg_local_prepare_folder_of(path, error) : BERGY_OK;
}

bergy_status bg_sqlite_catalog_open(bergy_catalog *catalog, const char *path, bg_sqlite_creation creation,
                                    bergy_error *error) {
    const char *found;
    BG_TRY(find_path(catalog, path, &found, error));
    if (creation == BG_SQLITE_CREATE_ON_WRITE) {
        return bg_sqlite_catalog_reopen(catalog, found, error);
    }
    BG_TRY(set_up(catalog, found, error));
    BG_TRY(*path ? prepare_existing_folder(catalog, found, error) : BERGY_OK);

    bg_session *session;
    BG_TRY(begin(catalog, BG_ACCESS_WRITE, &session, error));
    if (!*path) {
        ((sqlite_catalog *)catalog->state)->keeper = ((sqlite_session *)session)->connection;
        ((sqlite_session *)session)->connection = NULL;
    }
    return bg_session_end(session, BERGY_OK);
}

bergy_status bg_sqlite_catalog_sync(const bergy_catalog *catalog, bergy_error *error) {
    const char *path = catalog->sqlite_path;
    if (!path || bg_text_after(path, MEMORY_SCHEME)) {
        return BERGY_OK;
    }
    /* The journal lies beside the file itself, and not beside a link to it. */
    char real[PATH_MAX];
    return realpath(path, real) ? bg_local_sync_folder_of(real, error) : bg_local_fail(error, "sync", path);
}
