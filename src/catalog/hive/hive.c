/* The metastore replaces a table's record whole, with no condition. So a change locks the table, reads the
 * record again, compares, makes sure of the lock, writes, and unlocks. A table can opt out of locks, and then
 * relies on a newer metastore to compare the pointer itself. */
#include "catalog/hive/hive.h"

#include "base/text.h"
#include "catalog/hive/session.h"

#define TABLE_LOCKS "engine.hive.lock-enabled"
#define CATALOG_LOCKS "iceberg.engine.hive.lock-enabled"
#define LONGEST_PARAMETER 32672
#define TABLES_A_REQUEST 100

/* A table's record, and what it holds. */
typedef struct hive_table {
    bg_rpc_value *record;
    bergy_properties own_parameters;
    const bergy_properties *parameters; /* NULL where there is no record */
} hive_table;

static bg_rpc_value *begin_request(bg_rpc_value *arguments, const bg_name *name) {
    bg_rpc_value *request = bg_rpc_set_struct(arguments, HIVE_FIRST, NULL);
    bg_rpc_set_text(request, REQUEST_DATABASE, name->levels[0]);
    /* Else, from Hive 3 on, one such table in a database fails the whole listing. */
    bg_rpc_value *capabilities = bg_rpc_set_struct(request, REQUEST_CAPABILITIES, NULL);
    bg_rpc_set_number(bg_rpc_set_list(capabilities, HIVE_CONTENT, BG_RPC_I32), 0, BG_RPC_I32,
                      CAPABILITY_INSERT_ONLY_TABLES);
    return request;
}

static bergy_status find_table(bg_hive_session *session, const bg_name *name, hive_table *table,
                               bergy_error *error) {
    static const bg_hive_method method = {"get_table_req", true, {[1] = BERGY_NO_SUCH_TABLE}};
    *table = (hive_table){0};
    BG_TRY(bg_entry_check_levels(name, BERGY_NO_SUCH_TABLE, error));
    bg_rpc_value *arguments = bg_hive_arguments(&session->client);
    bg_rpc_set_text(begin_request(arguments, name), REQUEST_TABLE, name->table);
    bg_rpc_value *reply;
    const bergy_status status = bg_hive_call(&session->client, &method, arguments, &reply, error);
    if (status != BERGY_OK) {
        return status == BERGY_NO_SUCH_TABLE ? BERGY_OK : status;
    }

    table->record = bg_rpc_find(bg_rpc_find(reply, HIVE_RESULT, BG_RPC_STRUCT), HIVE_CONTENT, BG_RPC_STRUCT);
    if (!table->record) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the Hive Metastore's reply holds no table");
    }
    table->parameters = &table->own_parameters;
    BG_TRY_ALLOC(
        bg_rpc_get_map(table->record, TABLE_PARAMETERS, &table->own_parameters, &session->session.arena),
        error);
    return BERGY_OK;
}

static bergy_status load_table(bg_hive_session *session, const bg_name *name, hive_table *table,
                               const char **file, bergy_error *error) {
    BG_TRY(find_table(session, name, table, error));
    return bg_entry_read_pointer(table->parameters, name, file, error);
}

static bergy_status read_pointer(bg_session *session, const bg_name *name, const char **file,
                                 bergy_error *error) {
    hive_table table;
    return load_table((bg_hive_session *)session, name, &table, file, error);
}

/* Asks for the records of some of the names, and moves past those. */
static bergy_status list_some(bg_hive_client *client, const bg_name *parent, const bg_rpc_value **name,
                              bergy_names *names, bergy_error *error) {
    static const bg_hive_method method = {
        "get_table_objects_by_name_req", true, {[2] = BERGY_NO_SUCH_NAMESPACE}};
    bg_rpc_value *arguments = bg_hive_arguments(client);
    bg_rpc_value *wanted = bg_rpc_set_list(begin_request(arguments, parent), REQUEST_TABLE, BG_RPC_STRING);
    for (int count = 0; *name && count < TABLES_A_REQUEST; count++, *name = (*name)->next) {
        bg_rpc_set_text(wanted, 0, (const char *)(*name)->text.data);
    }
    bg_rpc_value *reply;
    BG_TRY(bg_hive_call(client, &method, arguments, &reply, error));

    const bg_rpc_value *result = bg_rpc_find(reply, HIVE_RESULT, BG_RPC_STRUCT);
    for (const bg_rpc_value *record = bg_rpc_items(result, HIVE_CONTENT, BG_RPC_STRUCT); record;
         record = record->next) {
        bergy_properties parameters = {0};
        BG_TRY_ALLOC(bg_rpc_get_map(record, TABLE_PARAMETERS, &parameters, client->memory.arena), error);
        const char *table = bg_rpc_text(record, TABLE_NAME);
        if (table && bg_entry_is_iceberg(&parameters)) {
            BG_TRY(bg_entry_add_name(names, parent->levels[0], table, error));
        }
    }
    return BERGY_OK;
}

static bergy_status list_tables(bg_session *session, const bg_name *parent, bergy_names *names,
                                bergy_error *error) {
    static const bg_hive_method method = {"get_all_tables", true};
    if (parent->level_count == 0) {
        return BERGY_OK;
    }
    BG_TRY(bg_entry_require_namespace(session, parent, false, error));
    bg_hive_client *client = &((bg_hive_session *)session)->client;
    bg_rpc_value *arguments = bg_hive_arguments(client);
    bg_rpc_set_text(arguments, HIVE_FIRST, parent->levels[0]);
    bg_rpc_value *reply;
    bergy_status status = bg_hive_call(client, &method, arguments, &reply, error);

    const bg_rpc_value *name = status == BERGY_OK ? bg_rpc_items(reply, HIVE_RESULT, BG_RPC_STRING) : NULL;
    while (name && status == BERGY_OK) {
        bg_arena scratch = {0};
        client->memory.arena = &scratch;
        status = list_some(client, parent, &name, names, error);
        client->memory.arena = &session->arena;
        bg_arena_release(&scratch);
    }
    return status;
}

static bergy_status acquire(bg_hive_session *session, const bg_name *name, bergy_error *error) {
    return bg_hive_lock_acquire(&session->lock, &session->client, name, &session->hive->lock_settings, error);
}

static bergy_status lock_unless_opted_out(bg_hive_session *session, const bg_name *name,
                                          const bergy_properties *properties, bergy_error *error) {
    bool locks = session->hive->locks;
    BG_TRY(bg_properties_get_bool(properties, TABLE_LOCKS, &locks, error));
    if (!locks) {
        bg_hive_lock_release(&session->lock, &session->client);
    }
    session->contested = name;
    session->session.is_lock_free = !locks;
    return locks ? acquire(session, name, error) : BERGY_OK;
}

static bergy_status lock(bg_session *base, bergy_error *error) {
    bg_hive_session *session = (bg_hive_session *)base;
    return session->contested ? acquire(session, session->contested, error) : BERGY_OK;
}

static bergy_status unlock(bg_hive_session *session, bergy_status status) {
    bg_hive_lock_release(&session->lock, &session->client);
    return status;
}

/* `error` is not NULL here and below, since some refusals differ only in their words. */
static bergy_status write_record(bg_hive_session *session, const bg_hive_method *method,
                                 const bg_rpc_value *arguments, bergy_error *error) {
    if (session->lock.is_held) {
        BG_TRY(bg_hive_lock_confirm(&session->lock, &session->client, error));
    }
    const bergy_status status = bg_hive_call(&session->client, method, arguments, NULL, error);
    if (status == BERGY_OK && session->lock.is_held && session->lock.has_expired) {
        return BG_FAIL(error, BERGY_COMMIT_UNKNOWN,
                       "the table's lock expired while the metastore was writing");
    }
    return status;
}

static bergy_status alter_table(bg_hive_session *session, const bg_name *name, const bg_rpc_value *record,
                                const char *expected, bergy_error *error) {
    static const bg_hive_method method = {
        "alter_table_with_environment_context", false, {BERGY_INVALID_ARGUMENT, BERGY_COMMIT_UNKNOWN}};
    bg_property context[] = {{"DO_NOT_UPDATE_STATS", "true"},
                             {"expected_parameter_key", BG_ENTRY_POINTER},
                             {"expected_parameter_value", expected}};
    bg_rpc_value *arguments = bg_hive_arguments(&session->client);
    bg_rpc_set_text(arguments, HIVE_FIRST, name->levels[0]);
    bg_rpc_set_text(arguments, HIVE_SECOND, name->table);
    bg_rpc_set_struct(arguments, HIVE_THIRD, record);
    bg_rpc_set_map(bg_rpc_set_struct(arguments, HIVE_FOURTH, NULL), HIVE_CONTENT,
                   &(bergy_properties){context, session->lock.is_held ? 1 : BG_COUNT_OF(context)});

    const bergy_status status = write_record(session, &method, arguments, error);
    if (status != BERGY_OK && strstr(error->message, "The table has been modified. The parameter value")) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT, "another writer changed %s first", name->text);
    }
    if (status == BERGY_INVALID_ARGUMENT && strstr(error->message, "types incompatible")) {
        bg_error_add_context(
            error, "to change this schema, set hive.metastore.disallow.incompatible.col.type.changes"
                   " to false on the metastore");
    }
    return status;
}

static bergy_status create_table(bg_hive_session *session, const bg_rpc_value *record, bergy_error *error) {
    static const bg_hive_method method = {
        "create_table",
        false,
        {BERGY_TABLE_EXISTS, BERGY_INVALID_ARGUMENT, BERGY_COMMIT_UNKNOWN, BERGY_NO_SUCH_NAMESPACE}};
    bg_rpc_value *arguments = bg_hive_arguments(&session->client);
    bg_rpc_set_struct(arguments, HIVE_FIRST, record);
    return write_record(session, &method, arguments, error);
}

static bergy_status compare_and_write(bg_hive_session *session, const bg_pointer_swap *swap,
                                      bergy_error *error) {
    hive_table table;
    BG_TRY(find_table(session, swap->name, &table, error));
    BG_TRY(bg_entry_check_swap(table.parameters, swap, error));
    bg_rpc_value *record = table.record ? table.record : bg_hive_record_create(session, swap);
    BG_TRY(bg_hive_record_update(session, record, swap, error));
    const bergy_status status = table.record ? alter_table(session, swap->name, record, swap->expected, error)
                                             : create_table(session, record, error);
    return bg_entry_confirm_refusal(&session->session, swap, status, error);
}

static bergy_status swap_under_lock(bg_hive_session *session, const bg_pointer_swap *swap,
                                    bergy_error *error) {
    if (!swap->expected) {
        BG_TRY(bg_entry_require_namespace(&session->session, swap->name, swap->makes_namespace, error));
    }
    /* By the table as it is, since that is what other writers go by. */
    const bergy_metadata *current = swap->base ? swap->base : swap->metadata;
    BG_TRY(lock_unless_opted_out(session, swap->name, &current->properties, error));
    return compare_and_write(session, swap, error);
}

static bergy_status swap_pointer(bg_session *base, const bg_pointer_swap *swap, bergy_error *error) {
    bg_hive_session *session = (bg_hive_session *)base;
    bergy_error own;
    return unlock(session, swap_under_lock(session, swap, error ? error : &own));
}

static bergy_status load_locked(bg_hive_session *session, const bg_name *name, hive_table *table,
                                const char **file, bergy_error *error) {
    BG_TRY(load_table(session, name, table, file, error));
    BG_TRY(lock_unless_opted_out(session, name, table->parameters, error));
    return session->lock.is_held ? load_table(session, name, table, file, error) : BERGY_OK;
}

static bergy_status rename_under_lock(bg_hive_session *session, const bg_name *from, const bg_name *to,
                                      bergy_error *error) {
    hive_table table;
    hive_table namesake;
    const char *file;
    BG_TRY(load_locked(session, from, &table, &file, error));
    BG_TRY(bg_entry_require_namespace(&session->session, to, false, error));
    BG_TRY(find_table(session, to, &namesake, error));
    BG_TRY(bg_entry_check_swap(namesake.parameters, &(bg_pointer_swap){to}, error));
    if (!bg_text_equal(bg_rpc_text(table.record, TABLE_TYPE), BG_ENTRY_EXTERNAL_TABLE)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "%s is not an external table, so the metastore would move its files", from->text);
    }
    bg_rpc_set_text(table.record, TABLE_DATABASE, to->levels[0]);
    bg_rpc_set_text(table.record, TABLE_NAME, to->table);
    return alter_table(session, from, table.record, file, error);
}

static bergy_status rename_table(bg_session *base, const bg_name *from, const bg_name *to,
                                 bergy_error *error) {
    bg_hive_session *session = (bg_hive_session *)base;
    bergy_error own;
    return unlock(session, rename_under_lock(session, from, to, error ? error : &own));
}

static bergy_status drop_table(bg_session *base, const bg_name *name, const char **file, bergy_error *error) {
    static const bg_hive_method method = {"drop_table", false, {BERGY_NO_SUCH_TABLE}};
    bg_hive_session *session = (bg_hive_session *)base;
    hive_table table;
    bergy_status status = load_locked(session, name, &table, file, error);
    if (status == BERGY_OK) {
        bg_rpc_value *arguments = bg_hive_arguments(&session->client);
        bg_rpc_set_text(arguments, HIVE_FIRST, name->levels[0]);
        bg_rpc_set_text(arguments, HIVE_SECOND, name->table);
        bg_rpc_set_number(arguments, HIVE_THIRD, BG_RPC_BOOL, false); /* not its files */
        status = bg_hive_call(&session->client, &method, arguments, NULL, error);
    }
    return unlock(session, status);
}

static bergy_status begin(bergy_catalog *catalog, bg_access access, bg_session **begun, bergy_error *error) {
    (void)access;
    bg_hive_catalog *hive = catalog->state;
    bg_hive_session *session = bg_malloc(sizeof *session);
    BG_TRY_ALLOC(session, error);
    *session = (bg_hive_session){{catalog}, hive, {&hive->server, {&session->session.arena}}};
    *begun = &session->session;
    return BERGY_OK;
}

static void end(bg_session *base) {
    bg_hive_session *session = (bg_hive_session *)base;
    bg_hive_lock_release(&session->lock, &session->client);
    bg_hive_client_release(&session->client);
    bg_arena_release(&base->arena);
    bg_free(session);
}

static void close_catalog(bergy_catalog *catalog) {
    bg_connections_close(&((bg_hive_catalog *)catalog->state)->server.connections);
}

bergy_status bg_hive_catalog_open(bergy_catalog *catalog, bergy_error *error) {
    bg_hive_catalog *hive = BG_NEW(&catalog->arena, bg_hive_catalog, 1);
    BG_TRY_ALLOC(hive, error);
    hive->kind = (bg_catalog_kind){.begin = begin,
                                   .end = end,
                                   .list_tables = list_tables,
                                   .rename_table = rename_table,
                                   .drop_table = drop_table,
                                   .read_pointer = read_pointer,
                                   .lock = lock,
                                   .swap_pointer = swap_pointer,
                                   .close = close_catalog};
    bg_hive_fill_databases(&hive->kind);
    hive->locks = true;
    hive->longest_parameter = LONGEST_PARAMETER;
    catalog->kind = &hive->kind;
    catalog->state = hive;

    const bergy_properties *properties = &catalog->properties;
    const char *uris = bergy_properties_get(properties, BG_CATALOG_URI);
    BG_TRY(bg_hive_server_configure(&hive->server, uris ? uris : "", properties, &catalog->arena, error));
    BG_TRY(bg_properties_get_bool(properties, CATALOG_LOCKS, &hive->locks, error));
    BG_TRY(bg_properties_get_bool(properties, "hive.hive2-compatible", &hive->is_hive2, error));
    BG_TRY(bg_properties_get_int(properties, "iceberg.hive.table-property-max-size", 0, INT32_MAX,
                                 &hive->longest_parameter, error));
    return bg_hive_lock_settings_read(properties, &hive->lock_settings, error);
}
