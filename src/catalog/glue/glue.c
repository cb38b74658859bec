/* A commit reads the table, compares the pointer, and writes with the VersionId that it read, which Glue
 * refuses if the table has changed since. */
#include "catalog/glue/glue.h"

#include "base/text.h"
#include "catalog/glue/table_input.h"
#include "catalog/metastore/entry.h"

#define NAME "Name"
#define DATABASE_NAME "DatabaseName"
#define VERSION_ID "VersionId"
#define NEXT_TOKEN "NextToken"

/* Properties that are members of a database, and not among its parameters. */
static const bg_property DATABASE_MEMBERS[] = {{BG_NAMESPACE_LOCATION, "LocationUri"},
                                               {"Description", "Description"}};

static const bg_glue_action CREATE_TABLE = {"CreateTable", BERGY_NO_SUCH_NAMESPACE, BERGY_TABLE_EXISTS, true};

typedef struct glue_table {
    const bg_json *json;
    bergy_properties own_parameters;
    const bergy_properties *parameters; /* NULL where there is no table */
} glue_table;

static bergy_status get_object(bg_session *session, const bg_glue_action *action, bg_buffer *request,
                               const char *key, const bg_json **object, bergy_error *error) {
    const bg_json *reply;
    BG_TRY(bg_glue_call(session, action, request, &session->arena, &reply, error));
    *object = bg_json_member(reply, key);
    return *object && (*object)->kind == BG_JSON_OBJECT
               ? BERGY_OK
               : BG_FAIL(error, BERGY_IO_FAILED, "Glue's reply to %s holds no %s", action->name, key);
}

static bergy_status get_database(bg_session *session, const bg_name *name, const bg_json **database,
                                 bergy_properties *properties, bg_arena *arena, bergy_error *error) {
    static const bg_glue_action action = {"GetDatabase", BERGY_NO_SUCH_NAMESPACE};
    BG_TRY(bg_entry_check_levels(name, BERGY_NO_SUCH_NAMESPACE, error));
    bg_buffer request = bg_glue_request(session, NAME, name->levels[0]);
    BG_TRY(bg_entry_name_missing_namespace(
        get_object(session, &action, &request, "Database", database, error), name, error));
    BG_TRY_ALLOC(bg_glue_get_parameters(*database, properties, arena), error);
    for (size_t i = 0; i < BG_COUNT_OF(DATABASE_MEMBERS); i++) {
        const char *value = bg_glue_text(*database, DATABASE_MEMBERS[i].value);
        BG_TRY_ALLOC(!value || bg_properties_set(properties, arena, DATABASE_MEMBERS[i].key, value), error);
    }
    return BERGY_OK;
}

static bergy_status load_namespace(bg_session *session, const bg_name *name, bergy_properties *properties,
                                   bg_arena *arena, bergy_error *error) {
    const bg_json *database;
    return get_database(session, name, &database, properties, arena, error);
}

/* `old` is NULL for a new database. Takes the members out of the properties. */
static bergy_status put_database(bg_session *session, const bg_name *name, const bg_json *old,
                                 bergy_properties *properties, bergy_error *error) {
    static const bg_glue_action create = {"CreateDatabase", .taken = BERGY_NAMESPACE_EXISTS, .is_once = true};
    static const bg_glue_action update = {"UpdateDatabase", BERGY_NO_SUCH_NAMESPACE};
    bg_buffer request = bg_glue_request(session, NAME, old ? name->levels[0] : NULL);
    bg_json_open(&request, "DatabaseInput", '{');
    bg_json_put_text(&request, NAME, name->levels[0]);
    bg_glue_copy_members(
        &request, old,
        (const char *[]){"CreateTableDefaultPermissions", "TargetDatabase", "FederatedDatabase", NULL});
    for (size_t i = 0; i < BG_COUNT_OF(DATABASE_MEMBERS); i++) {
        bg_json_put_text(&request, DATABASE_MEMBERS[i].value,
                         bergy_properties_get(properties, DATABASE_MEMBERS[i].key));
        bg_properties_remove(properties, DATABASE_MEMBERS[i].key);
    }
    bg_glue_put_parameters(&request, properties);
    bg_json_close(&request, '}');
    return bg_glue_call(session, old ? &update : &create, &request, NULL, NULL, error);
}

static bergy_status create_namespace(bg_session *session, const bg_name *name,
                                     const bergy_properties *properties, bergy_error *error) {
    bergy_properties own = {0};
    BG_TRY(bg_entry_check_levels(name, BERGY_INVALID_ARGUMENT, error));
    BG_TRY_ALLOC(bg_properties_set_all(&own, &session->arena, properties), error);
    return put_database(session, name, NULL, &own, error);
}

static bergy_status update_namespace(bg_session *session, const bg_name *name,
                                     const bergy_properties *updates, const char *const *removals,
                                     size_t removal_count, bergy_error *error) {
    const bg_json *database;
    bergy_properties properties = {0};
    BG_TRY(get_database(session, name, &database, &properties, &session->arena, error));
    BG_TRY(bg_entry_merge_namespace(session, &properties, updates, removals, removal_count, error));
    return put_database(session, name, database, &properties, error);
}

typedef struct listing {
    const char *database; /* NULL lists the databases */
    bool wants_any_table; /* of whatever format; it ends with the first page that has one */
    bergy_names *names;
    bergy_properties tokens;
    const char *token;
} listing;

static bergy_status list_page(bg_session *session, listing *list, bg_arena *scratch, bergy_error *error) {
    static const bg_glue_action get_databases = {"GetDatabases"};
    static const bg_glue_action get_tables = {"GetTables", BERGY_NO_SUCH_NAMESPACE};
    bg_buffer request = bg_glue_request(session, DATABASE_NAME, list->database);
    bg_json_put_text(&request, NEXT_TOKEN, list->token);
    const bg_json *reply;
    const bg_json *items = bg_json_empty();
    BG_TRY(bg_glue_call(session, list->database ? &get_tables : &get_databases, &request, scratch, &reply,
                        error));
    BG_TRY(bg_json_get(reply, list->database ? "TableList" : "DatabaseList", BG_JSON_ARRAY, BG_OPTIONAL,
                       &items, error));

    for (const bg_json *item = items->first; item; item = item->next) {
        const char *name = NULL;
        bergy_properties parameters = {0};
        BG_TRY(bg_json_get_text(item, NAME, BG_REQUIRED, scratch, &name, error));
        BG_TRY_ALLOC(bg_glue_get_parameters(item, &parameters, scratch), error);
        if (!list->database) {
            BG_TRY(bg_entry_add_name(list->names, name, NULL, error));
        } else if (list->wants_any_table || bg_entry_is_iceberg(&parameters)) {
            BG_TRY(bg_entry_add_name(list->names, list->database, name, error));
        }
    }
    list->token = NULL;
    return bg_json_get_text(reply, NEXT_TOKEN, BG_OPTIONAL, &session->arena, &list->token, error);
}

static bergy_status list_all(bg_session *session, listing list, bergy_error *error) {
    for (;;) {
        bg_arena scratch = {0};
        const bergy_status status = list_page(session, &list, &scratch, error);
        bg_arena_release(&scratch);
        if (status != BERGY_OK || !list.token || !*list.token ||
            (list.wants_any_table && list.names->count > 0)) {
            return status;
        }
        if (bergy_properties_get(&list.tokens, list.token)) {
            return BG_FAIL(error, BERGY_IO_FAILED,
                           "Glue repeated a page token, so its listing would never end");
        }
        BG_TRY_ALLOC(bg_properties_set(&list.tokens, &session->arena, list.token, ""), error);
    }
}

static bergy_status list_namespaces(bg_session *session, const bg_name *parent, bergy_names *names,
                                    bergy_error *error) {
    return parent->level_count > 0 ? bg_entry_require_namespace(session, parent, false, error)
                                   : list_all(session, (listing){.names = names}, error);
}

static bergy_status list_tables(bg_session *session, const bg_name *parent, bergy_names *names,
                                bergy_error *error) {
    if (parent->level_count == 0) {
        return BERGY_OK;
    }
    BG_TRY(bg_entry_check_levels(parent, BERGY_NO_SUCH_NAMESPACE, error));
    return bg_entry_name_missing_namespace(
        list_all(session, (listing){parent->levels[0], false, names}, error), parent, error);
}

/* Glue would drop the tables along with it. */
static bergy_status drop_namespace(bg_session *session, const bg_name *name, bergy_error *error) {
    static const bg_glue_action action = {"DeleteDatabase", BERGY_NO_SUCH_NAMESPACE, .is_once = true};
    BG_TRY(bg_entry_check_levels(name, BERGY_NO_SUCH_NAMESPACE, error));
    bergy_names tables = {0};
    const bergy_status status = list_all(session, (listing){name->levels[0], true, &tables}, error);
    bg_arena_absorb(&session->arena, &tables.arena);
    BG_TRY(bg_entry_name_missing_namespace(status, name, error));
    if (tables.count > 0) {
        return BG_FAIL(error, BERGY_NAMESPACE_NOT_EMPTY, "Namespace %s is not empty: it holds %s", name->text,
                       tables.items[0]);
    }
    bg_buffer request = bg_glue_request(session, NAME, name->levels[0]);
    return bg_glue_call(session, &action, &request, NULL, NULL, error);
}

static bg_buffer request_on_table(const bg_session *session, const bg_name *name) {
    bg_buffer request = bg_glue_request(session, DATABASE_NAME, name->levels[0]);
    bg_json_put_text(&request, NAME, name->table);
    return request;
}

static bergy_status find_table(bg_session *session, const bg_name *name, glue_table *table,
                               bergy_error *error) {
    static const bg_glue_action action = {"GetTable", BERGY_NO_SUCH_TABLE};
    *table = (glue_table){0};
    BG_TRY(bg_entry_check_levels(name, BERGY_NO_SUCH_TABLE, error));
    bg_buffer request = request_on_table(session, name);
    const bergy_status status = get_object(session, &action, &request, "Table", &table->json, error);
    if (status != BERGY_OK) {
        return status == BERGY_NO_SUCH_TABLE ? BERGY_OK : status;
    }
    table->parameters = &table->own_parameters;
    BG_TRY_ALLOC(bg_glue_get_parameters(table->json, &table->own_parameters, &session->arena), error);
    return BERGY_OK;
}

static bergy_status read_pointer(bg_session *session, const bg_name *name, const char **file,
                                 bergy_error *error) {
    glue_table table;
    BG_TRY(find_table(session, name, &table, error));
    return bg_entry_read_pointer(table.parameters, name, file, error);
}

static bergy_status swap_pointer(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    static const bg_glue_action update = {"UpdateTable", BERGY_NO_SUCH_TABLE, .is_once = true};
    if (!swap->expected) {
        BG_TRY(swap->makes_namespace ? bg_entry_require_namespace(session, swap->name, true, error)
                                     : bg_entry_check_levels(swap->name, BERGY_NO_SUCH_NAMESPACE, error));
    }
    glue_table table;
    BG_TRY(find_table(session, swap->name, &table, error));
    BG_TRY(bg_entry_check_swap(table.parameters, swap, error));
    const char *version = bg_glue_text(table.json, VERSION_ID);
    if (table.json && (!version || !*version)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "Glue gave no " VERSION_ID " for %s, so no commit to it is safe", swap->name->text);
    }

    bg_buffer request = bg_glue_request(session, DATABASE_NAME, swap->name->levels[0]);
    bg_glue_put_swapped_table(&request, table.json, swap, &session->arena);
    if (table.json) {
        bg_json_put_text(&request, VERSION_ID, version);
        bg_json_put_bool(&request, "SkipArchive", ((const bg_glue *)session->catalog->state)->skips_archive);
    }
    const bergy_status status =
        bg_glue_call(session, table.json ? &update : &CREATE_TABLE, &request, NULL, NULL, error);
    return bg_entry_confirm_refusal(session, swap, bg_entry_name_missing_namespace(status, swap->name, error),
                                    error);
}

static bergy_status delete_table(bg_session *session, const bg_name *name, bergy_error *error) {
    static const bg_glue_action action = {"DeleteTable", BERGY_NO_SUCH_TABLE, .is_once = true};
    bg_buffer request = request_on_table(session, name);
    return bg_glue_call(session, &action, &request, NULL, NULL, error);
}

static bergy_status drop_table(bg_session *session, const bg_name *name, const char **file,
                               bergy_error *error) {
    BG_TRY(read_pointer(session, name, file, error));
    return delete_table(session, name, error);
}

static bergy_status delete_if_unmoved(bg_session *session, const bg_name *name, const char *file,
                                      bergy_error *error) {
    glue_table table;
    BG_TRY(find_table(session, name, &table, error));
    BG_TRY(bg_entry_check_swap(table.parameters, &(bg_pointer_swap){name, file}, error));
    return delete_table(session, name, error);
}

/* Glue has no rename. The copy is taken back if the original cannot go, or has had a commit meanwhile. */
static bergy_status rename_table(bg_session *session, const bg_name *from, const bg_name *to,
                                 bergy_error *error) {
    glue_table table;
    const char *file;
    BG_TRY(find_table(session, from, &table, error));
    BG_TRY(bg_entry_read_pointer(table.parameters, from, &file, error));
    BG_TRY(bg_entry_check_levels(to, BERGY_NO_SUCH_NAMESPACE, error));
    bg_buffer request = bg_glue_request(session, DATABASE_NAME, to->levels[0]);
    bg_glue_put_renamed_table(&request, table.json, to->table);
    BG_TRY(bg_glue_call(session, &CREATE_TABLE, &request, NULL, NULL, error));

    const bergy_status status = delete_if_unmoved(session, from, file, error);
    if (status != BERGY_OK &&
        (status == BERGY_COMMIT_UNKNOWN || delete_if_unmoved(session, to, file, NULL) != BERGY_OK)) {
        bg_error_add_context(error, "the table may now be both %s and %s: drop one, and do not purge it",
                             from->text, to->text);
    }
    return status;
}

static bergy_status name_credentials(bergy_catalog *catalog, bg_arena *arena, const char **source,
                                     bergy_error *error) {
    bg_credentials credentials;
    BG_TRY(bg_aws_chain_get(((bg_glue *)catalog->state)->chain, 0, arena, &credentials, error));
    *source = credentials.source;
    return BERGY_OK;
}

static bergy_status begin(bergy_catalog *catalog, bg_access access, bg_session **session,
                          bergy_error *error) {
    (void)access;
    return bg_session_create(catalog, sizeof(bg_session), session, error);
}

static void close_catalog(bergy_catalog *catalog) {
    bg_aws_chain_free(((bg_glue *)catalog->state)->chain);
}

bergy_status bg_glue_catalog_open(bergy_catalog *catalog, bergy_error *error) {
    static const bg_catalog_kind kind = {
        .begin = begin,
        .end = bg_session_free,
        .create_namespace = create_namespace,
        .drop_namespace = drop_namespace,
        .list_namespaces = list_namespaces,
        .load_namespace = load_namespace,
        .update_namespace = update_namespace,
        .list_tables = list_tables,
        .rename_table = rename_table,
        .drop_table = drop_table,
        .read_pointer = read_pointer,
        .swap_pointer = swap_pointer,
        .close = close_catalog,
        .name_credentials = name_credentials,
    };
    bg_glue *glue = BG_NEW(&catalog->arena, bg_glue, 1);
    BG_TRY_ALLOC(glue, error);
    catalog->kind = &kind;
    catalog->state = glue;
    return bg_glue_configure(glue, &catalog->properties, &catalog->arena, error);
}
