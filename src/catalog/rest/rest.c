/* Opening a REST catalog, and its calls on names. */
#include "catalog/rest/rest.h"

#include "base/text.h"
#include "catalog/rest/tables.h"
#include "storage/http/url.h"

#define KEY_PAGE_SIZE "rest-page-size"
#define KEY_ASSUMES_VIEWS "view-endpoints-supported"

static bergy_status begin(bergy_catalog *catalog, bg_access access, bg_session **session,
                          bergy_error *error) {
    (void)access;
    return bg_session_create(catalog, sizeof(bg_rest_session), session, error);
}

static bergy_status create_namespace(bg_session *session, const bg_name *name,
                                     const bergy_properties *properties, bergy_error *error) {
    /* No namespace may get a name by which it cannot be reached. */
    bg_rest_call call = {session->catalog->state};
    const bergy_status status = bg_rest_append_namespace(&call.url, call.client, name, error);
    bg_buffer_release(&call.url);
    BG_TRY(status);

    bg_json_open(&call.body, NULL, '{');
    bg_rest_put_levels(&call.body, name);
    bg_properties_put_json(&call.body, "properties", properties ? properties : &(bergy_properties){0});
    bg_json_close(&call.body, '}');
    return bg_rest_call_make(&call, BG_REST_CREATE_NAMESPACE, name, error);
}

static bergy_status drop_namespace(bg_session *session, const bg_name *name, bergy_error *error) {
    return bg_rest_call_make(&(bg_rest_call){session->catalog->state}, BG_REST_DROP_NAMESPACE, name, error);
}

static bergy_status load_namespace(bg_session *session, const bg_name *name, bergy_properties *properties,
                                   bg_arena *arena, bergy_error *error) {
    bg_rest_call call = {session->catalog->state};
    bergy_status status;
    BG_TRY_OR_DONE(bg_rest_call_aim(&call, BG_REST_LOAD_NAMESPACE, name, error));
    BG_TRY_OR_DONE(bg_rest_call_send(&call, error));
    if (!bg_rest_read_properties(bg_json_member(call.reply, "properties"), arena, properties)) {
        status = BG_FAIL_MEMORY(error);
    }
done:
    return bg_rest_call_end(&call, status);
}

static bergy_status update_namespace(bg_session *session, const bg_name *name,
                                     const bergy_properties *updates, const char *const *removals,
                                     size_t removal_count, bergy_error *error) {
    bg_rest_call call = {session->catalog->state};
    bg_json_open(&call.body, NULL, '{');
    bg_json_open(&call.body, "removals", '[');
    for (size_t i = 0; i < removal_count; i++) {
        bg_json_put_text(&call.body, NULL, removals[i]);
    }
    bg_json_close(&call.body, ']');
    bg_properties_put_json(&call.body, "updates", updates ? updates : &(bergy_properties){0});
    bg_json_close(&call.body, '}');
    return bg_rest_call_make(&call, BG_REST_UPDATE_NAMESPACE, name, error);
}

typedef struct listing {
    bg_session *session;
    bg_rest_endpoint endpoint;
    const bg_name *parent;
    bergy_names *names;
    bergy_properties tokens; /* as keys: those that were followed */
    const char *token;       /* of the next page, or NULL */
    bergy_error *error;
} listing;

/* The level that lies directly under the parent. Some servers list deeper ones, or ignore the parent. */
static const char *find_child(const bg_name *parent, const bg_json *levels) {
    const bg_json *level = levels->first;
    for (size_t i = 0; level && i < parent->level_count; i++) {
        const bool is_same = bg_json_string(level) && bg_equal_ignoring_case(level->text, parent->levels[i]);
        level = is_same ? level->next : NULL;
    }
    return bg_json_string(level);
}

static bergy_status take_page(const listing *state, const bg_rest_call *call) {
    const bool has_tables = state->endpoint != BG_REST_LIST_NAMESPACES;
    const bg_json *items = bg_json_member(call->reply, has_tables ? "identifiers" : "namespaces");
    if (!call->reply || call->reply->kind != BG_JSON_OBJECT || (items && items->kind != BG_JSON_ARRAY)) {
        return bg_rest_call_lacks(call, "a list of names", state->error);
    }
    for (const bg_json *item = items ? items->first : NULL; item; item = item->next) {
        const char *last =
            has_tables ? bg_json_string(bg_json_member(item, "name")) : find_child(state->parent, item);
        if (has_tables ? !last : item->kind != BG_JSON_ARRAY) {
            return bg_rest_call_lacks(call, "a name for each item", state->error);
        }
        if (last) {
            bg_buffer name = {0};
            for (size_t i = 0; i < state->parent->level_count; i++) {
                bg_append_name_level(&name, bg_bytes_of_text(state->parent->levels[i]));
            }
            bg_append_name_level(&name, bg_bytes_of_text(last));
            BG_TRY_ALLOC(bg_names_add_buffer(state->names, &name), state->error);
        }
    }
    return BERGY_OK;
}

static bergy_status follow_token(listing *state, const char *token) {
    state->token = NULL;
    if (token && *token && !bergy_properties_get(&state->tokens, token)) {
        BG_TRY_ALLOC(bg_properties_set(&state->tokens, &state->session->arena, token, ""), state->error);
        state->token = state->tokens.items[state->tokens.count - 1].key;
    }
    return BERGY_OK;
}

static bergy_status list_page(listing *state) {
    const bergy_catalog *catalog = state->session->catalog;
    bg_rest_call call = {catalog->state};
    bergy_status status;
    BG_TRY_OR_DONE(bg_rest_call_aim(&call, state->endpoint, state->parent, state->error));
    if (state->endpoint == BG_REST_LIST_NAMESPACES && state->parent->level_count > 0) {
        bg_buffer_append_text(&call.url, "?parent=");
        BG_TRY_OR_DONE(bg_rest_append_namespace(&call.url, call.client, state->parent, state->error));
    }
    /* An empty token asks for the first page. */
    const char *page_size = bergy_properties_get(&catalog->properties, KEY_PAGE_SIZE);
    bg_url_append_parameter(&call.url, "pageToken", !state->token && page_size ? "" : state->token);
    bg_url_append_parameter(&call.url, "pageSize", page_size);
    BG_TRY_OR_DONE(bg_rest_call_send(&call, state->error));
    BG_TRY_OR_DONE(take_page(state, &call));
    status = follow_token(state, bg_json_string(bg_json_member(call.reply, "next-page-token")));
done:
    return bg_rest_call_end(&call, status);
}

static bergy_status list_pages(listing *state) {
    do {
        BG_TRY(list_page(state));
    } while (state->token);
    return BERGY_OK;
}

static bergy_status list_namespaces(bg_session *session, const bg_name *parent, bergy_names *names,
                                    bergy_error *error) {
    return list_pages(&(listing){session, BG_REST_LIST_NAMESPACES, parent, names, .error = error});
}

static bergy_status list_tables(bg_session *session, const bg_name *parent, bergy_names *names,
                                bergy_error *error) {
    const bg_rest_client *client = session->catalog->state;
    const bg_rest_endpoint endpoint = parent->is_view ? BG_REST_LIST_VIEWS : BG_REST_LIST_TABLES;
    /* No table lies outside a namespace, and no view on a server that has none. */
    return parent->level_count == 0 || (parent->is_view && !client->offers[endpoint])
               ? BERGY_OK
               : list_pages(&(listing){session, endpoint, parent, names, .error = error});
}

static bergy_status rename_table(bg_session *session, const bg_name *from, const bg_name *to,
                                 bergy_error *error) {
    /* No table may get a name by which it cannot be loaded. */
    bg_rest_call call = {session->catalog->state};
    BG_TRY(bg_rest_check_new_name(call.client, to, error));
    bg_json_open(&call.body, NULL, '{');
    bg_rest_put_identifier(&call.body, "source", from);
    bg_rest_put_identifier(&call.body, "destination", to);
    bg_json_close(&call.body, '}');
    return bg_rest_call_make(&call, BG_REST_RENAME_TABLE, from, error);
}

static bergy_status drop_table(bg_session *session, const bg_name *name, const char **file,
                               bergy_error *error) {
    *file = NULL;
    return name->is_view
               ? bg_rest_call_make(&(bg_rest_call){session->catalog->state}, BG_REST_DROP_VIEW, name, error)
               : bg_rest_drop(session, name, false, error);
}

static void close_catalog(bergy_catalog *catalog) {
    bg_rest_auth_release(&((bg_rest_client *)catalog->state)->auth);
}

static bergy_status name_credentials(bergy_catalog *catalog, bg_arena *arena, const char **source,
                                     bergy_error *error) {
    return bg_rest_auth_name(&((bg_rest_client *)catalog->state)->auth, arena, source, error);
}

/* The warehouse stays as it was given, since that is the name by which the server is asked. */
static bergy_status merge_configuration(bergy_catalog *catalog, const bg_rest_call *call,
                                        bergy_error *error) {
    const bg_json *defaults = bg_json_member(call->reply, "defaults");
    const bg_json *overrides = bg_json_member(call->reply, "overrides");
    if (!call->reply || call->reply->kind != BG_JSON_OBJECT) {
        return bg_rest_call_lacks(call, "a configuration", error);
    }
    const char *warehouse = bergy_properties_get(&catalog->properties, BG_CATALOG_WAREHOUSE);
    bg_arena *arena = &catalog->arena;
    bergy_properties merged = {0};
    BG_TRY_ALLOC(bg_rest_read_properties(defaults, arena, &merged) &&
                     bg_properties_set_all(&merged, arena, &catalog->properties) &&
                     bg_rest_read_properties(overrides, arena, &merged) &&
                     (!warehouse || bg_properties_set(&merged, arena, BG_CATALOG_WAREHOUSE, warehouse)),
                 error);
    catalog->properties = merged;

    bool assumes_views = false;
    BG_TRY(bg_properties_get_bool(&merged, KEY_ASSUMES_VIEWS, &assumes_views, error));
    bg_rest_client_offer(call->client, bg_json_member(call->reply, "endpoints"), assumes_views);
    return BERGY_OK;
}

static bergy_status fetch_configuration(bergy_catalog *catalog, bergy_error *error) {
    bg_rest_call call = {catalog->state, "GET"};
    bg_buffer_append_format(&call.url, "%s/v1/config", call.client->uri);
    bg_url_append_parameter(&call.url, "warehouse",
                            bergy_properties_get(&catalog->properties, BG_CATALOG_WAREHOUSE));
    const bergy_status status = bg_rest_call_send(&call, error);
    return bg_rest_call_end(&call, status == BERGY_OK ? merge_configuration(catalog, &call, error) : status);
}

static bergy_status connect_client(bergy_catalog *catalog, bergy_error *error) {
    BG_TRY(bg_properties_get_int(&catalog->properties, KEY_PAGE_SIZE, 1, INT32_MAX, &(int64_t){0}, error));
    BG_TRY(bg_rest_client_configure(catalog, error));
    BG_TRY(fetch_configuration(catalog, error));
    return bg_rest_client_configure(catalog, error);
}

bergy_status bg_rest_catalog_open(bergy_catalog *catalog, bergy_error *error) {
    bg_rest_client *client = BG_NEW(&catalog->arena, bg_rest_client, 1);
    BG_TRY_ALLOC(client, error);
    client->kind = (bg_catalog_kind){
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
        .has_views = true,
        .close = close_catalog,
        .service = bg_rest_table_service(),
        .name_credentials = name_credentials,
    };
    catalog->state = client;
    catalog->kind = &client->kind;
    BG_TRY_IN(connect_client(catalog, error), error, "cannot open catalog %s", catalog->name);
    client->kind.swaps_several = client->offers[BG_REST_COMMIT_TABLES];
    return BERGY_OK;
}
