/* Namespaces are stored dotted. One exists while it, or one under it, has a table or a property.
 * Prefixes are compared with substr, since LIKE has wildcards and may ignore case.
 *
 * On a server, a commit locks only its tables' rows, which holds other engines off too. Whatever makes or
 * removes a name first takes one lock for the whole database. Rows are locked after it, in order of name. */
#include "catalog/sql.h"

#include "base/text.h"

#include <stdlib.h>

#define TABLES "iceberg_tables"
#define PROPERTIES "iceberg_namespace_properties"
#define THE_NAMESPACE " WHERE catalog_name = ?1 AND namespace = ?2"
#define ITS_TABLES " WHERE catalog_name = ?1 AND table_namespace = ?2"
#define THE_NAME ITS_TABLES " AND table_name = ?3"
#define NO_VIEW " AND (iceberg_type IS NULL OR iceberg_type = 'TABLE')"
#define ONLY_VIEWS " AND iceberg_type = 'VIEW'"
#define NOTHING " AND 1 = 0"
#define ALL_NAMESPACES                                                                                       \
    "SELECT name FROM (SELECT table_namespace AS name FROM " TABLES " WHERE catalog_name = ?1"               \
    " UNION SELECT namespace FROM " PROPERTIES " WHERE catalog_name = ?1) AS namespaces"
/* With no concatenation: on MySQL its parts may differ in collation, and then it compares with nothing. */
#define UNDER_IT "(substr(name, 1, char_length(?2)) = ?2 AND substr(name, char_length(?2) + 1, 1) = '.')"

/* The property that keeps an empty namespace in being. */
#define EXISTS_KEY "exists"
#define MOST_ARGUMENTS 5

/* A statement's subject: ?1 is the catalog, ?2 the namespace, and ?3 the table if there is one. */
typedef struct query {
    bg_sql_session *sql;
    const bg_name *name;
    const char *namespace_name;
    bergy_names cells;
    bergy_error *error;
} query;

static bergy_status prepare(bg_session *session, const bg_name *name, query *subject, bergy_error *error) {
    for (size_t i = 0; i < name->level_count; i++) {
        if (strchr(name->levels[i], '.')) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "a SQL catalog cannot hold the namespace level '%s', which has a dot",
                           name->levels[i]);
        }
    }
    bg_buffer dotted = {0};
    for (size_t i = 0; i < name->level_count; i++) {
        bg_buffer_append(&dotted, ".", i > 0);
        bg_buffer_append_text(&dotted, name->levels[i]);
    }
    *subject = (query){(bg_sql_session *)session, name, bg_buffer_move_to_arena(&dotted, &session->arena),
                       .error = error};
    BG_TRY_ALLOC(subject->namespace_name, error);
    return BERGY_OK;
}

/* The cells live in the session's arena. */
static bergy_status run(query *subject, const char *statement, const char *third, const char *fourth,
                        const char *fifth) {
    bg_session *session = &subject->sql->session;
    const char *const arguments[MOST_ARGUMENTS] = {session->catalog->name, subject->namespace_name, third,
                                                   fourth, fifth};
    subject->cells = (bergy_names){0};
    const bergy_status status = subject->sql->run(subject->sql, statement, arguments, MOST_ARGUMENTS,
                                                  &subject->cells, subject->error);
    bg_arena_absorb(&session->arena, &subject->cells.arena);
    return status;
}

#define ON_TABLES(subject, statement) ((subject)->sql->has_type_column ? statement NO_VIEW : (statement))
#define ON_VIEWS(subject, statement)                                                                         \
    ((subject)->sql->has_type_column ? statement ONLY_VIEWS : statement NOTHING)
#define ON_ITS_KIND(subject, statement)                                                                      \
    ((subject)->name->is_view ? ON_VIEWS(subject, statement) : ON_TABLES(subject, statement))

static bergy_status begin_transaction(bg_sql_session *sql, bergy_error *error) {
    if (!sql->is_in_transaction) {
        BG_TRY(sql->run(sql, sql->dialect->begin, NULL, 0, NULL, error));
        sql->is_in_transaction = true;
    }
    return BERGY_OK;
}

static bergy_status lock_names(bg_sql_session *sql, bergy_error *error) {
    BG_TRY(begin_transaction(sql, error));
    if (!sql->dialect->lock_names || sql->has_locked_names) {
        return BERGY_OK;
    }
    bergy_names answer = {0};
    const bergy_status status = sql->run(sql, sql->dialect->lock_names, NULL, 0, &answer, error);
    sql->has_locked_names = answer.count == 1 && bg_text_equal(answer.items[0], "1");
    bg_arena_release(&answer.arena);
    BG_TRY(status);
    return sql->has_locked_names
               ? BERGY_OK
               : BG_FAIL(error, BERGY_IO_FAILED, "timed out while another writer held the catalog's lock");
}

/* Commits after success, and else rolls back. */
static bergy_status unlock(bg_sql_session *sql, bergy_status status, bergy_error *error) {
    if (status == BERGY_OK) {
        status = sql->run(sql, BG_SQL_COMMIT, NULL, 0, NULL, error);
    }
    if (status != BERGY_OK) {
        /* A lost race is run again in this session, which cannot be while its transaction stays open. */
        const bool is_lost_race = status == BERGY_COMMIT_CONFLICT || status == BERGY_TABLE_EXISTS;
        const bergy_status undone = sql->run(sql, "ROLLBACK", NULL, 0, NULL, is_lost_race ? error : NULL);
        status = is_lost_race && undone != BERGY_OK ? undone : status;
    }
    if (sql->has_locked_names && sql->dialect->unlock_names) {
        (void)sql->run(sql, sql->dialect->unlock_names, NULL, 0, NULL, NULL);
    }
    sql->has_locked_names = false;
    sql->is_in_transaction = false;
    return status;
}

static bergy_status prepare_change(bg_session *session, const bg_name *name, query *subject,
                                   bergy_error *error) {
    BG_TRY(prepare(session, name, subject, error));
    return lock_names(subject->sql, error);
}

static bergy_status require_namespace(query *subject) {
    BG_TRY(run(subject, ALL_NAMESPACES " WHERE name = ?2 OR " UNDER_IT " LIMIT 1", NULL, NULL, NULL));
    if (subject->cells.count == 0 && subject->name->table && subject->name->level_count == 0) {
        return BG_FAIL(subject->error, BERGY_NO_SUCH_NAMESPACE,
                       "the table '%s' needs a namespace, as in shop.orders", subject->name->text);
    }
    if (subject->cells.count == 0) {
        return BG_FAIL(subject->error, BERGY_NO_SUCH_NAMESPACE, "Namespace does not exist: %s",
                       subject->namespace_name);
    }
    return BERGY_OK;
}

static bergy_status write_properties(query *subject, const bergy_properties *updates,
                                     const char *const *removals, size_t removal_count) {
    static const char remove[] = "DELETE FROM " PROPERTIES THE_NAMESPACE " AND property_key = ?3";
    static const char insert[] =
        "INSERT INTO " PROPERTIES
        " (catalog_name, namespace, property_key, property_value) VALUES (?1, ?2, ?3, ?4)";
    for (size_t i = 0; i < removal_count; i++) {
        BG_TRY(run(subject, remove, removals[i], NULL, NULL));
    }
    for (size_t i = 0; i < bergy_properties_count(updates); i++) {
        const char *key = bergy_properties_key_at(updates, i);
        BG_TRY(run(subject, remove, key, NULL, NULL));
        BG_TRY(run(subject, insert, key, bergy_properties_value_at(updates, i), NULL));
    }

    BG_TRY(run(subject, "SELECT property_key FROM " PROPERTIES THE_NAMESPACE " LIMIT 1", NULL, NULL, NULL));
    return subject->cells.count > 0 ? BERGY_OK : run(subject, insert, EXISTS_KEY, "true", NULL);
}

static bergy_status create_namespace(bg_session *session, const bg_name *name,
                                     const bergy_properties *properties, bergy_error *error) {
    query subject;
    BG_TRY(prepare_change(session, name, &subject, error));
    bergy_status status = require_namespace(&subject);
    if (status == BERGY_OK) {
        status =
            BG_FAIL(error, BERGY_NAMESPACE_EXISTS, "Namespace %s already exists", subject.namespace_name);
    } else if (status == BERGY_NO_SUCH_NAMESPACE) {
        status = write_properties(&subject, properties, NULL, 0);
    }
    return unlock(subject.sql, status, error);
}

static bergy_status remove_empty_namespace(query *subject) {
    BG_TRY(require_namespace(subject));
    BG_TRY(run(subject,
               "SELECT table_name FROM " TABLES ITS_TABLES " UNION ALL " ALL_NAMESPACES " WHERE " UNDER_IT
               " LIMIT 1",
               NULL, NULL, NULL));
    if (subject->cells.count > 0) {
        return BG_FAIL(subject->error, BERGY_NAMESPACE_NOT_EMPTY, "Namespace %s is not empty: it holds %s",
                       subject->namespace_name, subject->cells.items[0]);
    }
    return run(subject, "DELETE FROM " PROPERTIES THE_NAMESPACE, NULL, NULL, NULL);
}

static bergy_status drop_namespace(bg_session *session, const bg_name *name, bergy_error *error) {
    query subject;
    BG_TRY(prepare_change(session, name, &subject, error));
    return unlock(subject.sql, remove_empty_namespace(&subject), error);
}

static bergy_status add_child(const bg_name *parent, bg_bytes child, bergy_names *names, bergy_error *error) {
    bg_buffer full = {0};
    for (size_t i = 0; i < parent->level_count; i++) {
        bg_append_name_level(&full, bg_bytes_of_text(parent->levels[i]));
    }
    bg_append_name_level(&full, child);
    BG_TRY_ALLOC(bg_names_add_buffer(names, &full), error);
    return BERGY_OK;
}

static bergy_status list_namespaces(bg_session *session, const bg_name *parent, bergy_names *names,
                                    bergy_error *error) {
    query subject;
    BG_TRY(prepare(session, parent, &subject, error));
    const bool is_top = parent->level_count == 0;
    if (!is_top) {
        BG_TRY(require_namespace(&subject));
    }
    BG_TRY(run(&subject, is_top ? ALL_NAMESPACES " WHERE name <> ''" : ALL_NAMESPACES " WHERE " UNDER_IT,
               NULL, NULL, NULL));

    for (size_t i = 0; i < subject.cells.count; i++) {
        /* By levels and not by bytes, since a collation may take other spellings as equal. */
        const char *child = subject.cells.items[i];
        for (size_t level = 0; level < parent->level_count && strchr(child, '.'); level++) {
            child = strchr(child, '.') + 1;
        }
        BG_TRY(add_child(parent, bg_bytes_of(child, strcspn(child, ".")), names, error));
    }
    return BERGY_OK;
}

static bergy_status load_namespace(bg_session *session, const bg_name *name, bergy_properties *properties,
                                   bg_arena *arena, bergy_error *error) {
    query subject;
    BG_TRY(prepare(session, name, &subject, error));
    BG_TRY(require_namespace(&subject));
    BG_TRY(run(&subject, "SELECT property_key, property_value FROM " PROPERTIES THE_NAMESPACE, NULL, NULL,
               NULL));
    for (size_t i = 0; i + 1 < subject.cells.count; i += 2) {
        BG_TRY_ALLOC(bg_properties_set(properties, arena, subject.cells.items[i], subject.cells.items[i + 1]),
                     error);
    }
    return BERGY_OK;
}

static bergy_status update_namespace(bg_session *session, const bg_name *name,
                                     const bergy_properties *updates, const char *const *removals,
                                     size_t removal_count, bergy_error *error) {
    query subject;
    BG_TRY(prepare_change(session, name, &subject, error));
    bergy_status status = require_namespace(&subject);
    if (status == BERGY_OK) {
        status = write_properties(&subject, updates, removals, removal_count);
    }
    return unlock(subject.sql, status, error);
}

static bergy_status list_tables(bg_session *session, const bg_name *parent, bergy_names *names,
                                bergy_error *error) {
    query subject;
    BG_TRY(prepare(session, parent, &subject, error));
    if (parent->level_count > 0) {
        BG_TRY(require_namespace(&subject));
    }
    BG_TRY(
        run(&subject, ON_ITS_KIND(&subject, "SELECT table_name FROM " TABLES ITS_TABLES), NULL, NULL, NULL));
    for (size_t i = 0; i < subject.cells.count; i++) {
        BG_TRY(add_child(parent, bg_bytes_of_text(subject.cells.items[i]), names, error));
    }
    return BERGY_OK;
}

static bergy_status find_file(query *subject, const char **file) {
    BG_TRY(run(subject, ON_ITS_KIND(subject, "SELECT metadata_location FROM " TABLES THE_NAME),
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
    query subject;
    BG_TRY(prepare(session, name, &subject, error));
    return find_file(&subject, file);
}

static bergy_status require_free_name(query *subject, bool makes_namespace) {
    const bergy_status status = require_namespace(subject);
    if (status == BERGY_NO_SUCH_NAMESPACE && makes_namespace && subject->name->level_count > 0) {
        return write_properties(subject, NULL, NULL, 0);
    }
    BG_TRY(status);
    BG_TRY(run(subject,
               subject->sql->has_type_column ? "SELECT iceberg_type FROM " TABLES THE_NAME
                                             : "SELECT '' FROM " TABLES THE_NAME,
               subject->name->table, NULL, NULL));
    if (subject->cells.count > 0) {
        return BG_FAIL(subject->error, subject->name->is_view ? BERGY_VIEW_EXISTS : BERGY_TABLE_EXISTS,
                       "%s %s already exists",
                       bg_text_equal(subject->cells.items[0], "VIEW") ? "View" : "Table",
                       subject->name->text);
    }
    return BERGY_OK;
}

static bergy_status move_row(query *from, query *to) {
    const char *file;
    BG_TRY(find_file(from, &file));
    BG_TRY(require_free_name(to, false));
    return run(from, "UPDATE " TABLES " SET table_namespace = ?4, table_name = ?5" THE_NAME,
               from->name->table, to->namespace_name, to->name->table);
}

static bergy_status rename_table(bg_session *session, const bg_name *from, const bg_name *to,
                                 bergy_error *error) {
    query source;
    query target;
    BG_TRY(prepare(session, to, &target, error));
    BG_TRY(prepare_change(session, from, &source, error));
    return unlock(source.sql, move_row(&source, &target), error);
}

static bergy_status lock_row(query *subject) {
    return subject->sql->dialect->lock_names ? run(subject, "SELECT 1 FROM " TABLES THE_NAME " FOR UPDATE",
                                                   subject->name->table, NULL, NULL)
                                             : BERGY_OK;
}

static bergy_status drop_table(bg_session *session, const bg_name *name, const char **file,
                               bergy_error *error) {
    query subject;
    BG_TRY(prepare_change(session, name, &subject, error));
    bergy_status status = lock_row(&subject);
    if (status == BERGY_OK) {
        status = find_file(&subject, file);
    }
    if (status == BERGY_OK) {
        status = run(&subject, "DELETE FROM " TABLES THE_NAME, name->table, NULL, NULL);
    }
    return unlock(subject.sql, status, error);
}

#define IF_UNMOVED THE_NAME " AND metadata_location = ?5"
#define INSERT_TABLE "INSERT INTO " TABLES " (catalog_name, table_namespace, table_name, metadata_location"

static bergy_status write_pointer(query *subject, const bg_pointer_swap *swap) {
    if (!swap->expected) {
        BG_TRY(require_free_name(subject, swap->makes_namespace));
        return run(subject,
                   subject->sql->has_type_column ? INSERT_TABLE ", iceberg_type) VALUES (?1, ?2, ?3, ?4, ?5)"
                                                 : INSERT_TABLE ") VALUES (?1, ?2, ?3, ?4)",
                   swap->name->table, swap->wanted, swap->name->is_view ? "VIEW" : "TABLE");
    }

    BG_TRY(run(subject,
               swap->wanted ? "UPDATE " TABLES
                              " SET metadata_location = ?4, previous_metadata_location = ?5" IF_UNMOVED
                            : "UPDATE " TABLES " SET metadata_location = ?5" IF_UNMOVED,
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
            return lock_names(sql, error);
        }
    }
    return begin_transaction(sql, error);
}

static bergy_status lock(bg_session *session, bergy_error *error) {
    bg_sql_session *sql = (bg_sql_session *)session;
    BG_TRY(begin_swapping(sql, error));
    for (size_t i = 0; i < sql->swap_count; i++) {
        query subject;
        BG_TRY(prepare(session, sql->swaps[i].name, &subject, error));
        BG_TRY(lock_row(&subject));
    }
    return BERGY_OK;
}

static bergy_status write_pointers(bg_sql_session *sql, bergy_error *error) {
    for (size_t i = 0; i < sql->swap_count; i++) {
        query subject;
        BG_TRY(prepare(&sql->session, sql->swaps[i].name, &subject, error));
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
    const bergy_status status =
        sql->run(sql, "ALTER TABLE " TABLES " ADD COLUMN iceberg_type VARCHAR(5)", NULL, 0, NULL, error);
    sql->has_type_column =
        status == BERGY_OK ||
        sql->run(sql, "SELECT iceberg_type FROM " TABLES " WHERE 1 = 0", NULL, 0, NULL, NULL) == BERGY_OK;
    return sql->has_type_column ? BERGY_OK : status;
}

static bergy_status swap_pointer(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    bg_sql_session *sql = (bg_sql_session *)session;
    if (swap->name->is_view && !sql->has_type_column) {
        BG_TRY_IN(add_type_column(sql, error), error,
                  "views need the column iceberg_type, which " TABLES " lacks");
    }
    BG_TRY(keep_in_order(sql, swap, error));
    BG_TRY(begin_swapping(sql, error));
    return unlock(sql, write_pointers(sql, error), error);
}

static bergy_status create_table(bg_sql_session *session, const char *statement, const char *options,
                                 bergy_error *error) {
    const char *whole = bg_arena_format(&session->session.arena, "%s%s", statement, options);
    BG_TRY_ALLOC(whole, error);
    return session->run(session, whole, NULL, 0, NULL, error);
}

bergy_status bg_sql_create_tables(bg_sql_session *session, const char *options, bergy_error *error) {
    static const char tables[] =
        "CREATE TABLE IF NOT EXISTS " TABLES
        " (catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL,"
        " table_name VARCHAR(255) NOT NULL, metadata_location VARCHAR(1000), previous_metadata_location "
        "VARCHAR(1000),"
        " iceberg_type VARCHAR(5), PRIMARY KEY (catalog_name, table_namespace, table_name))";
    static const char properties[] = "CREATE TABLE IF NOT EXISTS " PROPERTIES
                                     " (catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,"
                                     " property_key VARCHAR(255) NOT NULL, property_value VARCHAR(1000), "
                                     "PRIMARY KEY (catalog_name, namespace, property_key))";
    BG_TRY(lock_names(session, error));
    bergy_status status = create_table(session, tables, options, error);
    if (status == BERGY_OK) {
        status = create_table(session, properties, options, error);
    }
    return unlock(session, status, error);
}

bergy_status bg_sql_adopt_name(bergy_catalog *catalog, bergy_error *error) {
    if (catalog->kind->swap_pointer != swap_pointer) {
        return BERGY_OK;
    }
    bg_session *session;
    BG_TRY(catalog->kind->begin(catalog, BG_ACCESS_READ, &session, error));
    bg_sql_session *sql = (bg_sql_session *)session;
    bergy_names names = {0};
    const bergy_status status =
        sql->run(sql, "SELECT catalog_name FROM " TABLES " UNION SELECT catalog_name FROM " PROPERTIES, NULL,
                 0, &names, error);
    if (status == BERGY_OK && names.count == 1) {
        catalog->name = names.items[0];
    }
    bg_arena_absorb(&catalog->arena, &names.arena);
    return bg_session_end(session, status);
}

void bg_sql_fill_kind(bg_catalog_kind *kind) {
    kind->create_namespace = create_namespace;
    kind->drop_namespace = drop_namespace;
    kind->list_namespaces = list_namespaces;
    kind->load_namespace = load_namespace;
    kind->update_namespace = update_namespace;
    kind->list_tables = list_tables;
    kind->rename_table = rename_table;
    kind->drop_table = drop_table;
    kind->read_pointer = read_pointer;
    kind->lock = lock;
    kind->swap_pointer = swap_pointer;
    kind->swaps_several = true;
    kind->has_views = true;
}
