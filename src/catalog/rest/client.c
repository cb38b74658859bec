#include "catalog/rest/client.h"

#include "base/text.h"
#include "catalog/hosts.h"
#include "storage/http/url.h"
#include "storage/location.h"

#define HEADER_PREFIX "header."
#define DELEGATION_HEADER "x-iceberg-access-delegation"
#define DEFAULT_SEPARATOR "%1F"
/* A prefix comes ready for a URL, so only what no path may hold is encoded. */
#define KEPT_IN_PREFIX "%/:@!$&'()*+,;=|"
#define HTTP_NOT_ACCEPTABLE 406
/* A shorter header is taken for no secret, since blanking it would garble messages. */
#define SHORTEST_SECRET_HEADER 6

#define ADVERTISED_ROOT " /v1/{prefix}"
#define NAMESPACE_SLOT "{namespace}"
#define TABLE_SLOT "{table}"
#define NAMESPACE_PATH "/namespaces/" NAMESPACE_SLOT
#define VIEW_PATH NAMESPACE_PATH "/views/{view}"
#define TABLE_PATH NAMESPACE_PATH "/tables/" TABLE_SLOT

static const struct {
    const char *method;
    const char *path;
    bergy_status if_missing;
    bergy_status if_conflict;
    bool is_once;
} ENDPOINTS[BG_REST_ENDPOINT_COUNT] = {
    [BG_REST_LIST_NAMESPACES] = {"GET", "/namespaces", BERGY_NO_SUCH_NAMESPACE},
    [BG_REST_CREATE_NAMESPACE] = {"POST", "/namespaces", BERGY_NO_SUCH_NAMESPACE, BERGY_NAMESPACE_EXISTS,
                                  true},
    [BG_REST_LOAD_NAMESPACE] = {"GET", NAMESPACE_PATH, BERGY_NO_SUCH_NAMESPACE},
    [BG_REST_DROP_NAMESPACE] = {"DELETE", NAMESPACE_PATH, BERGY_NO_SUCH_NAMESPACE, BERGY_NAMESPACE_NOT_EMPTY,
                                true},
    [BG_REST_UPDATE_NAMESPACE] = {"POST", NAMESPACE_PATH "/properties", BERGY_NO_SUCH_NAMESPACE},
    [BG_REST_LIST_TABLES] = {"GET", NAMESPACE_PATH "/tables", BERGY_NO_SUCH_NAMESPACE},
    [BG_REST_CREATE_TABLE] = {"POST", NAMESPACE_PATH "/tables", BERGY_NO_SUCH_NAMESPACE, BERGY_TABLE_EXISTS,
                              true},
    [BG_REST_REGISTER_TABLE] = {"POST", NAMESPACE_PATH "/register", BERGY_NO_SUCH_NAMESPACE,
                                BERGY_TABLE_EXISTS, true},
    [BG_REST_LOAD_TABLE] = {"GET", TABLE_PATH, BERGY_NO_SUCH_TABLE},
    [BG_REST_COMMIT_TABLE] = {"POST", TABLE_PATH, BERGY_NO_SUCH_TABLE, BERGY_COMMIT_CONFLICT, true},
    [BG_REST_DROP_TABLE] = {"DELETE", TABLE_PATH, BERGY_NO_SUCH_TABLE, BERGY_OK, true},
    [BG_REST_RENAME_TABLE] = {"POST", "/tables/rename", BERGY_NO_SUCH_TABLE, BERGY_TABLE_EXISTS, true},
    [BG_REST_COMMIT_TABLES] = {"POST", "/transactions/commit", BERGY_NO_SUCH_TABLE, BERGY_COMMIT_CONFLICT,
                               true},
    [BG_REST_LIST_VIEWS] = {"GET", NAMESPACE_PATH "/views", BERGY_NO_SUCH_NAMESPACE},
    [BG_REST_CREATE_VIEW] = {"POST", NAMESPACE_PATH "/views", BERGY_NO_SUCH_NAMESPACE, BERGY_VIEW_EXISTS,
                             true},
    [BG_REST_LOAD_VIEW] = {"GET", VIEW_PATH, BERGY_NO_SUCH_VIEW},
    [BG_REST_DROP_VIEW] = {"DELETE", VIEW_PATH, BERGY_NO_SUCH_VIEW, BERGY_OK, true},
    [BG_REST_REGISTER_VIEW] = {"POST", NAMESPACE_PATH "/register-view", BERGY_NO_SUCH_NAMESPACE,
                               BERGY_VIEW_EXISTS, true},
    [BG_REST_LOAD_CREDENTIALS] = {"GET", TABLE_PATH "/credentials", BERGY_NO_SUCH_TABLE},
    [BG_REST_SIGN] = {"POST", TABLE_PATH "/sign"},
};

static bergy_status read_headers(bergy_catalog *catalog, bergy_error *error) {
    bg_rest_client *client = catalog->state;
    bg_arena *arena = &catalog->arena;
    BG_TRY_ALLOC(bg_properties_set(&client->headers, arena, "content-type", "application/json") &&
                     bg_properties_set(&client->headers, arena, DELEGATION_HEADER, "vended-credentials"),
                 error);
    for (size_t i = 0; i < catalog->properties.count; i++) {
        const bg_property *property = &catalog->properties.items[i];
        const char *given = bg_text_after(property->key, HEADER_PREFIX);
        if (given) {
            char *name = bg_arena_text(arena, given);
            BG_TRY_ALLOC(name, error);
            bg_make_lower(name);
            BG_TRY_ALLOC(bg_properties_set(&client->headers, arena, name, property->value), error);
        }
    }
    if (bg_text_equal(bergy_properties_get(&client->headers, DELEGATION_HEADER), "")) {
        bg_properties_remove(&client->headers, DELEGATION_HEADER);
    }
    return BERGY_OK;
}

static bergy_status read_addresses(bergy_catalog *catalog, bergy_error *error) {
    bg_rest_client *client = catalog->state;
    const char *uri = bergy_properties_get(&catalog->properties, BG_CATALOG_URI);
    const char *prefix = bergy_properties_get(&catalog->properties, "prefix");
    const char *separator = bergy_properties_get(&catalog->properties, "namespace-separator");
    /* A password with a bare slash would be shown as the port. */
    BG_TRY(bg_hosts_add(&(bg_hosts){0}, bg_url_parse(uri).host, &catalog->arena, error));
    client->uri = bg_location_without_trailing_slash(&catalog->arena, uri);
    BG_TRY_ALLOC(client->uri, error);

    bg_buffer text = {0};
    bg_buffer_append_format(&text, "%s/v1/", client->uri);
    bg_url_append_encoded(&text, bg_bytes_of_text(prefix ? prefix + strspn(prefix, "/") : ""),
                          KEPT_IN_PREFIX);
    const char *root = bg_buffer_move_to_arena(&text, &catalog->arena);
    client->root = root ? bg_location_without_trailing_slash(&catalog->arena, root) : NULL;

    text = (bg_buffer){0};
    bg_url_append_encoded(&text, bg_bytes_of_text(separator && *separator ? separator : DEFAULT_SEPARATOR),
                          "%");
    client->separator = bg_buffer_move_to_arena(&text, &catalog->arena);
    BG_TRY_ALLOC(client->root && client->separator, error);
    return BERGY_OK;
}

bergy_status bg_rest_client_configure(bergy_catalog *catalog, bergy_error *error) {
    bg_rest_client *client = catalog->state;
    const bergy_properties *properties = &catalog->properties;
    BG_TRY(read_addresses(catalog, error));
    BG_TRY(read_headers(catalog, error));
    BG_TRY(bg_http_settings_read(properties, "", &client->http, error));
    client->http.client_certificate = bergy_properties_get(properties, "ssl.client.cert");
    client->http.client_key = bergy_properties_get(properties, "ssl.client.key");
    return bg_rest_auth_configure(&client->auth, properties, client->uri, &client->headers, &client->http,
                                  &catalog->arena, error);
}

void bg_rest_client_offer(bg_rest_client *client, const bg_json *endpoints, bool assumes_views) {
    const bg_json *first = endpoints ? endpoints->first : NULL;
    /* AWS's services commit one table at a time, and may not say so. */
    const char *service = client->auth.signing_name;
    const bool is_aws = bg_text_equal(service, "glue") || bg_text_equal(service, "s3tables");
    const size_t assumed_count = assumes_views ? BG_REST_LOAD_CREDENTIALS : BG_REST_LIST_VIEWS;
    for (size_t i = 0; i < BG_REST_ENDPOINT_COUNT; i++) {
        client->offers[i] = !first && i < assumed_count && !(is_aws && i == BG_REST_COMMIT_TABLES);
        for (const bg_json *item = first; item; item = item->next) {
            const char *rest =
                bg_json_string(item) ? bg_text_after(bg_json_string(item), ENDPOINTS[i].method) : NULL;
            client->offers[i] |=
                rest && bg_text_equal(bg_text_after(rest, ADVERTISED_ROOT), ENDPOINTS[i].path);
        }
    }
}

/* A server or a proxy would resolve . and .., however they are encoded, and a server makes a folder of a
 * name. */
static bergy_status append_segment(bg_buffer *url, const char *segment, bergy_error *error) {
    if (bg_path_has_dot_segment(segment) || !*segment) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a REST catalog cannot address the name '%s'", segment);
    }
    bg_url_append_encoded(url, bg_bytes_of_text(segment), "");
    return BERGY_OK;
}

static bergy_status check_levels(const bg_rest_client *client, const bg_name *name, bergy_error *error) {
    bg_buffer decoded = {0};
    bg_url_append_decoded(&decoded, bg_bytes_of_text(client->separator));
    char *separator = bg_buffer_detach(&decoded);
    BG_TRY_ALLOC(separator, error);
    bool is_split = false;
    for (size_t i = 0; i < name->level_count; i++) {
        is_split |= strstr(name->levels[i], separator) || strchr(name->levels[i], '\x1F');
    }
    bg_free(separator);
    return is_split ? BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                              "a level of %s holds the character by which this catalog separates levels",
                              name->text)
                    : BERGY_OK;
}

bergy_status bg_rest_append_namespace(bg_buffer *url, const bg_rest_client *client, const bg_name *name,
                                      bergy_error *error) {
    for (size_t i = 0; i < name->level_count; i++) {
        bg_buffer_append_text(url, i ? client->separator : "");
        BG_TRY(append_segment(url, name->levels[i], error));
    }
    return BERGY_OK;
}

bergy_status bg_rest_append_url(bg_buffer *url, const bg_rest_client *client, bg_rest_endpoint endpoint,
                                const bg_name *name, bergy_error *error) {
    BG_TRY(check_levels(client, name, error));
    bg_buffer_append_text(url, client->root);
    for (const char *at = ENDPOINTS[endpoint].path; *at; at++) {
        if (*at != '{') {
            bg_buffer_append_byte(url, (uint8_t)*at);
            continue;
        }
        if (name->level_count == 0) {
            return BG_FAIL(
                error, ENDPOINTS[endpoint].if_missing ? ENDPOINTS[endpoint].if_missing : BERGY_NO_SUCH_TABLE,
                "'%s' names no namespace, and every %s of a REST catalog has one", name->text,
                name->is_view ? "view" : "table");
        }
        BG_TRY(bg_text_after(at, NAMESPACE_SLOT) ? bg_rest_append_namespace(url, client, name, error)
                                                 : append_segment(url, name->table, error));
        at += strcspn(at, "}");
    }
    return BERGY_OK;
}

bergy_status bg_rest_call_aim(bg_rest_call *call, bg_rest_endpoint endpoint, const bg_name *name,
                              bergy_error *error) {
    if (!call->client->offers[endpoint]) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the catalog at %s does not offer %s" ADVERTISED_ROOT "%s",
                       bg_url_shown(call->client->uri).text, ENDPOINTS[endpoint].method,
                       ENDPOINTS[endpoint].path);
    }
    call->method = ENDPOINTS[endpoint].method;
    call->if_missing = ENDPOINTS[endpoint].if_missing;
    call->if_conflict = ENDPOINTS[endpoint].if_conflict;
    call->is_once = ENDPOINTS[endpoint].is_once;
    return bg_rest_append_url(&call->url, call->client, endpoint, name, error);
}

/* A server may quote the request when it refuses it. */
static bool note_secrets(bg_rest_call *call, const bergy_properties *headers) {
    bool is_noted = true;
    for (size_t i = 0; is_noted && i < headers->count; i++) {
        const bg_property *header = &headers->items[i];
        const char *space = strchr(header->value, ' ');
        const bool has_scheme = space && bg_text_ends_with(header->key, BG_AUTHORIZATION_HEADER);
        const char *secret = has_scheme ? space + 1 : header->value;
        const bool is_plain = strcmp(header->key, "content-type") == 0 || strcmp(header->key, "host") == 0 ||
                              strcmp(header->key, DELEGATION_HEADER) == 0 ||
                              (!has_scheme && strlen(secret) < SHORTEST_SECRET_HEADER);
        is_noted = is_plain || bg_properties_set(&call->secrets, &call->arena, secret, secret);
    }
    return is_noted;
}

static bergy_status prepare(void *context, bg_http_attempt *attempt, bergy_error *error) {
    bg_rest_call *call = context;
    BG_TRY_ALLOC(bg_properties_set_all(&attempt->headers, attempt->arena, call->headers), error);
    BG_TRY(bg_rest_auth_sign(&call->client->auth, &call->pass, attempt, error));
    BG_TRY_ALLOC(note_secrets(call, &attempt->headers), error);
    return BERGY_OK;
}

static bg_http_verdict judge(void *context, const bg_http_response *response) {
    bg_rest_call *call = context;
    if (response->status == BG_HTTP_BAD_REQUEST) {
        const bg_complaint complaint = bg_complaint_of(response);
        return bg_complaint_is_throttling(&complaint) ? BG_HTTP_BACK_OFF : BG_HTTP_AS_USUAL;
    }
    return bg_rest_pass_renews(&call->pass, response->status) ? BG_HTTP_RESEND : BG_HTTP_AS_USUAL;
}

static bergy_status status_of_refusal(const bg_rest_call *call) {
    const int http_status = call->response.status;
    const bg_complaint complaint = bg_complaint_of(&call->response);
    if (http_status == BG_HTTP_NOT_FOUND && call->if_missing) {
        /* A rename or a commit may miss either. To a reader, a table with no namespace is just missing. */
        const bool may_miss_either = call->is_once && call->if_conflict;
        return may_miss_either && strstr(complaint.code, "NoSuchNamespace") ? BERGY_NO_SUCH_NAMESPACE
                                                                            : call->if_missing;
    }
    if (http_status == BG_HTTP_CONFLICT && call->if_conflict) {
        return call->if_conflict;
    }
    if (strstr(complaint.code, "NamespaceNotEmpty")) {
        return BERGY_NAMESPACE_NOT_EMPTY;
    }
    if (bg_complaint_is_throttling(&complaint) && http_status == BG_HTTP_BAD_REQUEST) {
        return BERGY_TOO_MANY_REQUESTS;
    }
    return http_status == HTTP_NOT_ACCEPTABLE ? BERGY_UNSUPPORTED : bg_rest_status_of(http_status);
}

/* Polaris gives an unknown outcome the status 400, and AWS does so for its own timeouts and failures. */
static bool leaves_doubt(const bg_http_response *response) {
    const bg_complaint complaint = bg_complaint_of(response);
    return response->status >= BG_HTTP_SERVER_ERROR || response->status == BG_HTTP_REQUEST_TIMEOUT ||
           strstr(complaint.code, "CommitStateUnknown") || strstr(complaint.code, "OperationTimeout") ||
           strstr(complaint.code, "InternalService");
}

bergy_status bg_rest_call_send(bg_rest_call *call, bergy_error *error) {
    bg_rest_client *client = call->client;
    bg_buffer_append_byte(&call->url, '\0');
    BG_TRY_ALLOC(!call->url.failed && !call->body.failed, error);
    const bg_http_request request = {&client->http,
                                     call->method,
                                     (const char *)call->url.data,
                                     &client->headers,
                                     bg_buffer_bytes(&call->body),
                                     .is_once = call->is_once,
                                     .prepare = prepare,
                                     .judge = judge,
                                     .context = call,
                                     .clock_lead_ms = client->auth.aws ? &client->clock_lead_ms : NULL};
    const bergy_status status = bg_http_send(&request, &call->response, error);
    const int http_status = call->response.status;
    if (status != BERGY_OK) {
        call->may_have_acted = call->response.may_have_arrived;
        return status;
    }

    call->may_have_acted = http_status / 100 == 2 || leaves_doubt(&call->response);
    if (http_status / 100 != 2) {
        BG_TRY_ALLOC(bg_properties_set_all(&call->secrets, &call->arena, &client->auth.secrets), error);
        return bg_rest_refuse(&request, &call->response, status_of_refusal(call), &call->secrets, error);
    }
    const bg_bytes body = bg_trim(bg_buffer_bytes(&call->response.body));
    const bergy_status parsed = body.size ? bg_json_parse(body, &call->arena, &call->reply, error) : BERGY_OK;
    return parsed == BERGY_OK || parsed == BERGY_NO_MEMORY ? parsed
                                                           : bg_rest_call_lacks(call, "valid JSON", error);
}

bergy_status bg_rest_call_make(bg_rest_call *call, bg_rest_endpoint endpoint, const bg_name *name,
                               bergy_error *error) {
    const bergy_status status = bg_rest_call_aim(call, endpoint, name, error);
    return bg_rest_call_end(call, status == BERGY_OK ? bg_rest_call_send(call, error) : status);
}

bergy_status bg_rest_call_end(bg_rest_call *call, bergy_status status) {
    bg_http_response_release(&call->response);
    bg_buffer_release(&call->body);
    bg_buffer_release(&call->url);
    bg_arena_release(&call->arena);
    return status;
}

bergy_status bg_rest_call_lacks(const bg_rest_call *call, const char *what, bergy_error *error) {
    return BG_FAIL(error, BERGY_REQUEST_FAILED, "the reply to %s %s lacks %s: is that a REST catalog?",
                   call->method, bg_url_shown((const char *)call->url.data).text, what);
}

bool bg_rest_read_properties(const bg_json *object, bg_arena *arena, bergy_properties *properties) {
    bool is_read = true;
    const bg_json *member = object && object->kind == BG_JSON_OBJECT ? object->first : NULL;
    for (; is_read && member; member = member->next) {
        const char *value = bg_arena_copy(arena, member->text.data, member->text.size);
        is_read = value &&
                  (member->kind == BG_JSON_NULL || bg_properties_set(properties, arena, member->key, value));
    }
    return is_read;
}

void bg_rest_put_levels(bg_buffer *out, const bg_name *name) {
    bg_json_open(out, "namespace", '[');
    for (size_t i = 0; i < name->level_count; i++) {
        bg_json_put_text(out, NULL, name->levels[i]);
    }
    bg_json_close(out, ']');
}

void bg_rest_put_identifier(bg_buffer *out, const char *key, const bg_name *name) {
    bg_json_open(out, key, '{');
    bg_rest_put_levels(out, name);
    bg_json_put_text(out, "name", name->table);
    bg_json_close(out, '}');
}
