/* Prefixes are compared with substr, since LIKE has wildcards and may ignore case. */
#include "catalog/sql/namespaces.h"

#include "base/text.h"

#define THE_NAMESPACE " WHERE catalog_name = ?1 AND namespace = ?2"
#define ALL_NAMESPACES                                                                                       \
    "SELECT name FROM (SELECT table_namespace AS name FROM " BG_SQL_TABLES " WHERE catalog_name = ?1"        \
    " UNION SELECT namespace FROM " BG_SQL_PROPERTIES " WHERE catalog_name = ?1) AS namespaces"
/* With no concatenation: on MySQL its parts may differ in collation, and then it compares with nothing. */
#define UNDER_IT "(substr(name, 1, char_length(?2)) = ?2 AND substr(name, char_length(?2) + 1, 1) = '.')"

/* The property that keeps an empty namespace in being. */
#define EXISTS_KEY "exists"

bergy_status bg_sql_require_namespace(bg_sql_query *subject) {
    BG_TRY(bg_sql_run(subject, ALL_NAMESPACES " WHERE name = ?2 OR " UNDER_IT " LIMIT 1", NULL, NULL, NULL));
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

bergy_status bg_sql_write_properties(bg_sql_query *subject, const bergy_properties *updates,
                                     const char *const *removals, size_t removal_count) {
    static const char remove[] = "DELETE FROM " BG_SQL_PROPERTIES THE_NAMESPACE " AND property_key = ?3";
    static const char insert[] =
        "INSERT INTO " BG_SQL_PROPERTIES
        " (catalog_name, namespace, property_key, property_value) VALUES (?1, ?2, ?3, ?4)";
    for (size_t i = 0; i < removal_count; i++) {
        BG_TRY(bg_sql_run(subject, remove, removals[i], NULL, NULL));
    }
    for (size_t i = 0; i < bergy_properties_count(updates); i++) {
        const char *key = bergy_properties_key_at(updates, i);
        BG_TRY(bg_sql_run(subject, remove, key, NULL, NULL));
        BG_TRY(bg_sql_run(subject, insert, key, bergy_properties_value_at(updates, i), NULL));
    }

    BG_TRY(bg_sql_run(subject, "SELECT property_key FROM " BG_SQL_PROPERTIES THE_NAMESPACE " LIMIT 1", NULL,
                      NULL, NULL));
    return subject->cells.count > 0 ? BERGY_OK : bg_sql_run(subject, insert, EXISTS_KEY, "true", NULL);
}

static bergy_status create_namespace(bg_session *session, const bg_name *name,
                                     const bergy_properties *properties, bergy_error *error) {
    bg_sql_query subject;
    BG_TRY(bg_sql_prepare_change(session, name, &subject, error));
    bergy_status status = bg_sql_require_namespace(&subject);
    if (status == BERGY_OK) {
        status =
            BG_FAIL(error, BERGY_NAMESPACE_EXISTS, "Namespace %s already exists", subject.namespace_name);
    } else if (status == BERGY_NO_SUCH_NAMESPACE) {
        status = bg_sql_write_properties(&subject, properties, NULL, 0);
    }
    return bg_sql_end_change(subject.sql, status, error);
}

static bergy_status remove_empty_namespace(bg_sql_query *subject) {
    BG_TRY(bg_sql_require_namespace(subject));
    BG_TRY(bg_sql_run(subject,
                      "SELECT table_name FROM " BG_SQL_TABLES BG_SQL_ITS_TABLES " UNION ALL " ALL_NAMESPACES
                      " WHERE " UNDER_IT " LIMIT 1",
                      NULL, NULL, NULL));
    if (subject->cells.count > 0) {
        return BG_FAIL(subject->error, BERGY_NAMESPACE_NOT_EMPTY, "Namespace %s is not empty: it holds %s",
                       subject->namespace_name, subject->cells.items[0]);
    }
    return bg_sql_run(subject, "DELETE FROM " BG_SQL_PROPERTIES THE_NAMESPACE, NULL, NULL, NULL);
}

static bergy_status drop_namespace(bg_session *session, const bg_name *name, bergy_error *error) {
    bg_sql_query subject;
    BG_TRY(bg_sql_prepare_change(session, name, &subject, error));
    return bg_sql_end_change(subject.sql, remove_empty_namespace(&subject), error);
}

bergy_status bg_sql_add_child(const bg_name *parent, bg_bytes child, bergy_names *names, bergy_error *error) {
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
    bg_sql_query subject;
    BG_TRY(bg_sql_prepare(session, parent, &subject, error));
    const bool is_top = parent->level_count == 0;
    if (!is_top) {
        BG_TRY(bg_sql_require_namespace(&subject));
    }
    BG_TRY(bg_sql_run(&subject,
                      is_top ? ALL_NAMESPACES " WHERE name <> ''" : ALL_NAMESPACES " WHERE " UNDER_IT, NULL,
                      NULL, NULL));

    for (size_t i = 0; i < subject.cells.count; i++) {
        /* By levels and not by bytes, since a collation may take other spellings as equal. */
        const char *child = subject.cells.items[i];
        for (size_t level = 0; level < parent->level_count && strchr(child, '.'); level++) {
            child = strchr(child, '.') + 1;
        }
        BG_TRY(bg_sql_add_child(parent, bg_bytes_of(child, strcspn(child, ".")), names, error));
    }
    return BERGY_OK;
}

static bergy_status load_namespace(bg_session *session, const bg_name *name, bergy_properties *properties,
                                   bg_arena *arena, bergy_error *error) {
    bg_sql_query subject;
    BG_TRY(bg_sql_prepare(session, name, &subject, error));
    BG_TRY(bg_sql_require_namespace(&subject));
    BG_TRY(bg_sql_run(&subject, "SELECT property_key, property_value FROM " BG_SQL_PROPERTIES THE_NAMESPACE,
                      NULL, NULL, NULL));
    for (size_t i = 0; i + 1 < subject.cells.count; i += 2) {
        BG_TRY_ALLOC(bg_properties_set(properties, arena, subject.cells.items[i], subject.cells.items[i + 1]),
                     error);
    }
    return BERGY_OK;
}

static bergy_status update_namespace(bg_session *session, const bg_name *name,
                                     const bergy_properties *updates, const char *const *removals,
                                     size_t removal_count, bergy_error *error) {
    bg_sql_query subject;
    BG_TRY(bg_sql_prepare_change(session, name, &subject, error));
    bergy_status status = bg_sql_require_namespace(&subject);
    if (status == BERGY_OK) {
        status = bg_sql_write_properties(&subject, updates, removals, removal_count);
    }
    return bg_sql_end_change(subject.sql, status, error);
}

void bg_sql_fill_namespace_calls(bg_catalog_kind *kind) {
    kind->create_namespace = create_namespace;
    kind->drop_namespace = drop_namespace;
    kind->list_namespaces = list_namespaces;
    kind->load_namespace = load_namespace;
    kind->update_namespace = update_namespace;
}
