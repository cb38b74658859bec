/* Tables and views of the SQL catalog: rows that point to metadata files. */
#include "base/text.h"
#include "catalog/sql/namespaces.h"

#include <stdlib.h>

#define THE_NAME BG_SQL_ITS_TABLES " AND table_name = ?3"
#define NO_VIEW " AND (iceberg_type IS NULL OR iceberg_type = 'TABLE')"
#define ONLY_VIEWS " AND iceberg_type = 'VIEW'"
#define NOTHING " AND 1 = 0"
#define ON_TABLES(subject, statement) ((subject)->sql->has_type_column ? statement NO_VIEW : (statement))
#define ON_VIEWS(subject, statement)                                                                         \
    ((subject)->sql->has_type_column ? statement ONLY_VIEWS : statement NOTHING)
#define ON_ITS_KIND(subject, statement)                                                                      \
    ((subject)->name->is_view ? ON_VIEWS(subject, statement) : ON_TABLES(subject, statement))

static bergy_status list_tables(bg_session *session, const bg_name *parent, bergy_names *names,
                                bergy_error *error) {
    bg_sql_query subject;
    BG_TRY(bg_sql_prepare(session, parent, &subject, error));
    if (parent->level_count > 0) {
        BG_TRY(bg_sql_require_namespace(&subject));
    }
    BG_TRY(bg_sql_run(&subject,
                      ON_ITS_KIND(&subject, "SELECT table_name FROM " BG_SQL_TABLES BG_SQL_ITS_TABLES), NULL,
                      NULL, NULL));
    for (size_t i = 0; i < subject.cells.count; i++) {
        BG_TRY(bg_sql_add_child(parent, bg_bytes_of_text(subject.cells.items[i]), names, error));
    }
    return BERGY_OK;
}

static bergy_status find_file(bg_sql_query *subject, const char **file) {
    BG_TRY(bg_sql_run(subject, ON_ITS_KIND(subject, "SELECT metadata_location FROM " BG_SQL_TABLES THE_NAME),
                      subject->name->table, NULL, NULL));
    if (subject->cells.count == 0) {
        const bool is_view = subject->name->is_view;
        return BG_FAIL(subject->error, is_view ? BERGY_NO_SUCH_VIEW : BERGY_NO_SUCH_TABLE,
                       "%s does not exist: %s", is_view ? "View" : "Table", subject->name->text);
    }
    *file = subject->cells.items[0];
    return BERGY_OK;
}

static bergy_status read_pointer(bg_session *session, const bg_name *name, const char **file,
                                 bergy_error *error) {
    bg_sql_query subject;
    BG_TRY(bg_sql_prepare(session, name, &subject, error));
    return find_file(&subject, file);
}

static bergy_status require_free_name(bg_sql_query *subject, bool makes_namespace) {
    const bergy_status status = bg_sql_require_namespace(subject);
    if (status == BERGY_NO_SUCH_NAMESPACE && makes_namespace && subject->name->level_count > 0) {
        return bg_sql_write_properties(subject, NULL, NULL, 0);
    }
    BG_TRY(status);
    BG_TRY(bg_sql_run(subject,
                      subject->sql->has_type_column ? "SELECT iceberg_type FROM " BG_SQL_TABLES THE_NAME
                                                    : "SELECT '' FROM " BG_SQL_TABLES THE_NAME,
                      subject->name->table, NULL, NULL));
    if (subject->cells.count > 0) {
        return BG_FAIL(subject->error, subject->name->is_view ? BERGY_VIEW_EXISTS : BERGY_TABLE_EXISTS,
                       "%s %s already exists",
                       bg_text_equal(subject->cells.items[0], "VIEW") ? "View" : "Table",
                       subject->name->text);
    }
    return BERGY_OK;
}

static bergy_status move_row(bg_sql_query *from, bg_sql_query *to) {
    const char *file;
    BG_TRY(find_file(from, &file));
    BG_TRY(require_free_name(to, false));
    return bg_sql_run(from, "UPDATE " BG_SQL_TABLES " SET table_namespace = ?4, table_name = ?5" THE_NAME,
                      from->name->table, to->namespace_name, to->name->table);
}

static bergy_status rename_table(bg_session *session, const bg_name *from, const bg_name *to,
                                 bergy_error *error) {
    bg_sql_query source;
    bg_sql_query target;
    BG_TRY(bg_sql_prepare(session, to, &target, error));
    BG_TRY(bg_sql_prepare_change(session, from, &source, error));
    return bg_sql_end_change(source.sql, move_row(&source, &target), error);
}

static bergy_status lock_row(bg_sql_query *subject) {
    return subject->sql->dialect->lock_names
               ? bg_sql_run(subject, "SELECT 1 FROM " BG_SQL_TABLES THE_NAME " FOR UPDATE",
                            subject->name->table, NULL, NULL)
               : BERGY_OK;
}

static bergy_status drop_table(bg_session *session, const bg_name *name, const char **file,
                               bergy_error *error) {
    bg_sql_query subject;
    BG_TRY(bg_sql_prepare_change(session, name, &subject, error));
    bergy_status status = lock_row(&subject);
    if (status == BERGY_OK) {
        status = find_file(&subject, file);
    }
    if (status == BERGY_OK) {
        status = bg_sql_run(&subject, "DELETE FROM " BG_SQL_TABLES THE_NAME, name->table, NULL, NULL);
    }
    return bg_sql_end_change(subject.sql, status, error);
}

#define IF_UNMOVED THE_NAME " AND metadata_location = ?5"
#define INSERT_TABLE                                                                                         \
    "INSERT INTO " BG_SQL_TABLES " (catalog_name, table_namespace, table_name, metadata_location"

static bergy_status write_pointer(bg_sql_query *subject, const bg_pointer_swap *swap) {
    if (!swap->expected) {
        BG_TRY(require_free_name(subject, swap->makes_namespace));
        return bg_sql_run(subject,
                          subject->sql->has_type_column ? INSERT_TABLE
                              ", iceberg_type) VALUES (?1, ?2, ?3, ?4, ?5)"
                                                        : INSERT_TABLE ") VALUES (?1, ?2, ?3, ?4)",
                          swap->name->table, swap->wanted, swap->name->is_view ? "VIEW" : "TABLE");
    }

    BG_TRY(bg_sql_run(subject,
                      swap->wanted ? "UPDATE " BG_SQL_TABLES
                                     " SET metadata_location = ?4, previous_metadata_location = ?5" IF_UNMOVED
                                   : "UPDATE " BG_SQL_TABLES " SET metadata_location = ?5" IF_UNMOVED,
                      swap->name->table, swap->wanted, swap->expected));
    if (subject->sql->changed_rows == 0) {
        return BG_FAIL(subject->error, BERGY_COMMIT_CONFLICT, "another writer changed %s first",
                       swap->name->text);
    }
    return BERGY_OK;
}

static int compare_swaps(const void *left, const void *right) {
    const bg_name *a = ((const bg_pointer_swap *)left)->name;
    const bg_name *b = ((const bg_pointer_swap *)right)->name;
    int order = BG_COMPARE(a->level_count, b->level_count);
    for (size_t i = 0; order == 0 && i < a->level_count; i++) {
        order = strcmp(a->levels[i], b->levels[i]);
    }
    return order ? order : strcmp(a->table, b->table);
}

static bergy_status keep_in_order(bg_sql_session *sql, const bg_pointer_swap *swap, bergy_error *error) {
    sql->swaps = NULL;
    for (sql->swap_count = 0; swap; swap = swap->next) {
        bg_pointer_swap *swaps =
            bg_arena_grow(&sql->session.arena, sql->swaps, sql->swap_count, sizeof *swap);
        BG_TRY_ALLOC(swaps, error);
        sql->swaps = swaps;
        swaps[sql->swap_count++] = *swap;
    }
    if (sql->swap_count > 1) {
        qsort(sql->swaps, sql->swap_count, sizeof *swap, compare_swaps);
    }
    return BERGY_OK;
}

static bergy_status begin_swapping(bg_sql_session *sql, bergy_error *error) {
    for (size_t i = 0; i < sql->swap_count; i++) {
        if (!sql->swaps[i].expected) {
            return bg_sql_lock_names(sql, error);
        }
    }
    return bg_sql_begin_transaction(sql, error);
}

static bergy_status lock(bg_session *session, bergy_error *error) {
    bg_sql_session *sql = (bg_sql_session *)session;
    BG_TRY(begin_swapping(sql, error));
    for (size_t i = 0; i < sql->swap_count; i++) {
        bg_sql_query subject;
        BG_TRY(bg_sql_prepare(session, sql->swaps[i].name, &subject, error));
        BG_TRY(lock_row(&subject));
    }
    return BERGY_OK;
}

static bergy_status write_pointers(bg_sql_session *sql, bergy_error *error) {
    for (size_t i = 0; i < sql->swap_count; i++) {
        bg_sql_query subject;
        BG_TRY(bg_sql_prepare(&sql->session, sql->swaps[i].name, &subject, error));
        BG_TRY(write_pointer(&subject, &sql->swaps[i]));
    }
    return BERGY_OK;
}

static bool asks_for_type_column(const bergy_catalog *catalog, const char *key) {
    const char *version = bergy_properties_get(&catalog->properties, key);
    return version && bg_equal_ignoring_case(bg_bytes_of_text(version), "v1");
}

/* Outside any transaction, which MySQL would commit here. Another session may add the column first. */
static bergy_status add_type_column(bg_sql_session *sql, bergy_error *error) {
    const bergy_catalog *catalog = sql->session.catalog;
    if (!asks_for_type_column(catalog, "schema_version") &&
        !asks_for_type_column(catalog, "jdbc.schema-version")) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "set the property schema_version to v1 to add it");
    }
    const bergy_status status = sql->run(
        sql, "ALTER TABLE " BG_SQL_TABLES " ADD COLUMN iceberg_type VARCHAR(5)", NULL, 0, NULL, error);
    sql->has_type_column =
        status == BERGY_OK || sql->run(sql, "SELECT iceberg_type FROM " BG_SQL_TABLES " WHERE 1 = 0", NULL, 0,
                                       NULL, NULL) == BERGY_OK;
    return sql->has_type_column ? BERGY_OK : status;
}

static bergy_status swap_pointer(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    bg_sql_session *sql = (bg_sql_session *)session;
    if (swap->name->is_view && !sql->has_type_column) {
        BG_TRY_IN(add_type_column(sql, error), error,
                  "views need the column iceberg_type, which " BG_SQL_TABLES " lacks");
    }
    BG_TRY(keep_in_order(sql, swap, error));
    BG_TRY(begin_swapping(sql, error));
    return bg_sql_end_change(sql, write_pointers(sql, error), error);
}

bergy_status bg_sql_adopt_name(bergy_catalog *catalog, bergy_error *error) {
    if (catalog->kind->swap_pointer != swap_pointer) {
        return BERGY_OK;
    }
    bg_session *session;
    BG_TRY(catalog->kind->begin(catalog, BG_ACCESS_READ, &session, error));
    bg_sql_session *sql = (bg_sql_session *)session;
    bergy_names names = {0};
    const bergy_status status = sql->run(
        sql, "SELECT catalog_name FROM " BG_SQL_TABLES " UNION SELECT catalog_name FROM " BG_SQL_PROPERTIES,
        NULL, 0, &names, error);
    if (status == BERGY_OK && names.count == 1) {
        catalog->name = names.items[0];
    }
    bg_arena_absorb(&catalog->arena, &names.arena);
    return bg_session_end(session, status);
}

void bg_sql_fill_kind(bg_catalog_kind *kind) {
    bg_sql_fill_namespace_calls(kind);
    kind->list_tables = list_tables;
    kind->rename_table = rename_table;
    kind->drop_table = drop_table;
    kind->read_pointer = read_pointer;
    kind->lock = lock;
    kind->swap_pointer = swap_pointer;
    kind->swaps_several = true;
    kind->has_views = true;
}
