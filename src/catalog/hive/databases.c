/* Namespaces, which are the metastore's databases. */
#include "base/text.h"
#include "catalog/hive/session.h"
#include "storage/location.h"

#define OWNER "hive.metastore.database.owner"

/* Properties that are fields of a database, and not among its parameters. */
static const struct {
    const char *key;
    int id;
} FIELDS[] = {{BG_ENTRY_COMMENT, DATABASE_DESCRIPTION},
              {BG_NAMESPACE_LOCATION, DATABASE_LOCATION},
              {OWNER, DATABASE_OWNER}};

static bg_hive_client *client_of(bg_session *session) {
    return &((bg_hive_session *)session)->client;
}

static bg_rpc_value *arguments_on(bg_session *session, const bg_name *name) {
    bg_rpc_value *arguments = bg_hive_arguments(client_of(session));
    bg_rpc_set_text(arguments, HIVE_FIRST, name->levels[0]);
    return arguments;
}

static bergy_status get_database(bg_session *session, const bg_name *name, bg_rpc_value **database,
                                 bergy_properties *properties, bg_arena *arena, bergy_error *error) {
    static const bg_hive_method method = {"get_database", true, {BERGY_NO_SUCH_NAMESPACE}};
    BG_TRY(bg_entry_check_levels(name, BERGY_NO_SUCH_NAMESPACE, error));
    bg_rpc_value *reply;
    const bergy_status status =
        bg_hive_call(client_of(session), &method, arguments_on(session, name), &reply, error);
    BG_TRY(bg_entry_name_missing_namespace(status, name, error));
    *database = bg_rpc_find(reply, HIVE_RESULT, BG_RPC_STRUCT);
    if (!*database) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the Hive Metastore's reply holds no database");
    }

    BG_TRY_ALLOC(bg_rpc_get_map(*database, DATABASE_PARAMETERS, properties, arena), error);
    for (size_t i = 0; i < BG_COUNT_OF(FIELDS); i++) {
        const char *value = bg_rpc_text(*database, FIELDS[i].id);
        BG_TRY_ALLOC(!value || !*value || bg_properties_set(properties, arena, FIELDS[i].key, value), error);
    }
    return BERGY_OK;
}

static bergy_status load_namespace(bg_session *session, const bg_name *name, bergy_properties *properties,
                                   bg_arena *arena, bergy_error *error) {
    bg_rpc_value *database;
    return get_database(session, name, &database, properties, arena, error);
}

/* Takes the fields out of the properties. */
static void set_properties(bg_rpc_value *database, bergy_properties *properties) {
    if (bg_rpc_text(database, DATABASE_DESCRIPTION)) {
        bg_rpc_set_text(database, DATABASE_DESCRIPTION, "");
    }
    for (size_t i = 0; i < BG_COUNT_OF(FIELDS); i++) {
        bg_rpc_set_text(database, FIELDS[i].id, bergy_properties_get(properties, FIELDS[i].key));
        bg_properties_remove(properties, FIELDS[i].key);
    }
    bg_rpc_set_map(database, DATABASE_PARAMETERS, properties);
}

static bergy_status create_namespace(bg_session *session, const bg_name *name,
                                     const bergy_properties *properties, bergy_error *error) {
    static const bg_hive_method method = {
        "create_database", false, {BERGY_NAMESPACE_EXISTS, BERGY_INVALID_ARGUMENT}};
    BG_TRY(bg_entry_check_levels(name, BERGY_INVALID_ARGUMENT, error));
    bg_arena *arena = &session->arena;
    bg_rpc_value *arguments = bg_hive_arguments(client_of(session));
    bg_rpc_value *database = bg_rpc_set_struct(arguments, HIVE_FIRST, NULL);
    bg_rpc_set_text(database, DATABASE_NAME, name->levels[0]);
    bg_rpc_set_text(database, DATABASE_OWNER, client_of(session)->server->user);
    bg_rpc_set_number(database, DATABASE_OWNER_TYPE, BG_RPC_I32, PRINCIPAL_USER);
    if (session->catalog->warehouse) {
        const char *folder = bg_arena_format(arena, "%s.db", name->levels[0]);
        folder = folder ? bg_location_join(arena, session->catalog->warehouse, folder) : NULL;
        /* The server would take a bare path to be on its own default file system. */
        folder = folder && *folder == '/' ? bg_arena_format(arena, "file://%s", folder) : folder;
        BG_TRY_ALLOC(folder, error);
        bg_rpc_set_text(database, DATABASE_LOCATION, folder);
    }

    bergy_properties own = {0};
    BG_TRY_ALLOC(bg_properties_set_all(&own, arena, properties), error);
    set_properties(database, &own);
    return bg_hive_call(client_of(session), &method, arguments, NULL, error);
}

static bergy_status drop_namespace(bg_session *session, const bg_name *name, bergy_error *error) {
    static const bg_hive_method method = {
        "drop_database", false, {BERGY_NO_SUCH_NAMESPACE, BERGY_NAMESPACE_NOT_EMPTY}};
    BG_TRY(bg_entry_require_namespace(session, name, false, error));
    /* Neither its files nor its tables. */
    bg_rpc_value *arguments = arguments_on(session, name);
    bg_rpc_set_number(arguments, HIVE_SECOND, BG_RPC_BOOL, false);
    bg_rpc_set_number(arguments, HIVE_THIRD, BG_RPC_BOOL, false);
    return bg_hive_call(client_of(session), &method, arguments, NULL, error);
}

static bergy_status list_namespaces(bg_session *session, const bg_name *parent, bergy_names *names,
                                    bergy_error *error) {
    static const bg_hive_method method = {"get_all_databases", true};
    if (parent->level_count > 0) {
        return bg_entry_require_namespace(session, parent, false, error);
    }
    bg_rpc_value *reply;
    BG_TRY(bg_hive_call(client_of(session), &method, bg_hive_arguments(client_of(session)), &reply, error));
    for (const bg_rpc_value *name = bg_rpc_items(reply, HIVE_RESULT, BG_RPC_STRING); name;
         name = name->next) {
        BG_TRY(bg_entry_add_name(names, (const char *)name->text.data, NULL, error));
    }
    return BERGY_OK;
}

/* An older metastore says nothing, and keeps a database's comment and location as they were. */
static bergy_status check_changed(bg_session *session, const bg_name *name, const bergy_properties *before,
                                  const bergy_properties *wanted, bergy_error *error) {
    bergy_properties after = {0};
    BG_TRY(load_namespace(session, name, &after, &session->arena, error));
    for (size_t i = 0; i < BG_COUNT_OF(FIELDS); i++) {
        const char *key = FIELDS[i].key;
        const char *old = bergy_properties_get(before, key);
        if (!bg_text_equal(old, bergy_properties_get(wanted, key)) &&
            bg_text_equal(old, bergy_properties_get(&after, key))) {
            return BG_FAIL(error, BERGY_UNSUPPORTED,
                           "this Hive Metastore did not change the '%s' of %s; the other changes were made",
                           key, name->text);
        }
    }
    return BERGY_OK;
}

static bergy_status update_namespace(bg_session *session, const bg_name *name,
                                     const bergy_properties *updates, const char *const *removals,
                                     size_t removal_count, bergy_error *error) {
    static const bg_hive_method method = {"alter_database", true, {[1] = BERGY_NO_SUCH_NAMESPACE}};
    bg_rpc_value *database;
    bergy_properties before = {0};
    bergy_properties wanted = {0};
    bergy_properties parameters = {0};
    BG_TRY(get_database(session, name, &database, &before, &session->arena, error));
    BG_TRY_ALLOC(bg_properties_set_all(&wanted, &session->arena, &before), error);
    BG_TRY(bg_entry_merge_namespace(session, &wanted, updates, removals, removal_count, error));
    BG_TRY_ALLOC(bg_properties_set_all(&parameters, &session->arena, &wanted), error);
    set_properties(database, &parameters);

    bg_rpc_value *arguments = arguments_on(session, name);
    bg_rpc_set_struct(arguments, HIVE_SECOND, database);
    BG_TRY(bg_hive_call(client_of(session), &method, arguments, NULL, error));
    return check_changed(session, name, &before, &wanted, error);
}

void bg_hive_fill_databases(bg_catalog_kind *kind) {
    kind->create_namespace = create_namespace;
    kind->drop_namespace = drop_namespace;
    kind->list_namespaces = list_namespaces;
    kind->load_namespace = load_namespace;
    kind->update_namespace = update_namespace;
}
