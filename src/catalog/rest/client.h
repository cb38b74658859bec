/* Requests to a REST catalog: its endpoints, their URLs, and what their failures mean. */
#ifndef BG_CATALOG_REST_CLIENT_H
#define BG_CATALOG_REST_CLIENT_H

#include "base/json.h"
#include "catalog/catalog.h"
#include "catalog/rest/auth.h"
#include "catalog/rest/refusal.h"

typedef enum bg_rest_endpoint {
    BG_REST_LIST_NAMESPACES,
    BG_REST_CREATE_NAMESPACE,
    BG_REST_LOAD_NAMESPACE,
    BG_REST_DROP_NAMESPACE,
    BG_REST_UPDATE_NAMESPACE,
    BG_REST_LIST_TABLES,
    BG_REST_CREATE_TABLE,
    BG_REST_REGISTER_TABLE,
    BG_REST_LOAD_TABLE,
    BG_REST_COMMIT_TABLE,
    BG_REST_DROP_TABLE,
    BG_REST_RENAME_TABLE,
    BG_REST_COMMIT_TABLES,
    /* A server that advertises nothing has only those above, and if the user says so, these four. */
    BG_REST_LIST_VIEWS,
    BG_REST_CREATE_VIEW,
    BG_REST_LOAD_VIEW,
    BG_REST_DROP_VIEW,
    BG_REST_LOAD_CREDENTIALS,
    BG_REST_SIGN,
    BG_REST_REGISTER_VIEW,
    BG_REST_ENDPOINT_COUNT,
} bg_rest_endpoint;

/* The state of a REST catalog. Starts zeroed. */
typedef struct bg_rest_client {
    bg_catalog_kind kind;
    const char *uri;       /* with no slash at its end */
    const char *root;      /* the URI, the version and the prefix */
    const char *separator; /* of a namespace's levels, encoded */
    bool offers[BG_REST_ENDPOINT_COUNT];
    bg_http_settings http;
    bergy_properties headers;
    bg_rest_auth auth;
    _Atomic int64_t clock_lead_ms;
} bg_rest_client;

/* From the catalog's properties. It may be called again, but only before threads share the catalog. */
bergy_status bg_rest_client_configure(bergy_catalog *catalog, bergy_error *error);
/* Takes the `endpoints` of the server's configuration, or NULL. */
void bg_rest_client_offer(bg_rest_client *client, const bg_json *endpoints, bool assumes_views);

/* One request and its reply. Starts zeroed but for the client. */
typedef struct bg_rest_call {
    bg_rest_client *client;
    const char *method;
    bg_buffer url;
    bg_buffer body;
    const bergy_properties *headers; /* beside the catalog's, or NULL */
    bg_rest_pass pass;
    bool is_once;
    bergy_status if_missing;  /* what 404 means, or 0 for no more than that */
    bergy_status if_conflict; /* the same for 409 */

    const bg_json *reply; /* NULL where it has no body */
    bool may_have_acted;  /* after a failure */

    bg_http_response response;
    bergy_properties secrets;
    bg_arena arena;
} bg_rest_call;

/* Sets the method, the URL and the meanings. It fails where the server does not offer the endpoint. */
bergy_status bg_rest_call_aim(bg_rest_call *call, bg_rest_endpoint endpoint, const bg_name *name,
                              bergy_error *error);
/* The URL alone, whether offered or not. */
bergy_status bg_rest_append_url(bg_buffer *url, const bg_rest_client *client, bg_rest_endpoint endpoint,
                                const bg_name *name, bergy_error *error);
/* Its levels, encoded. */
bergy_status bg_rest_append_namespace(bg_buffer *url, const bg_rest_client *client, const bg_name *name,
                                      bergy_error *error);

/* Succeeds for a reply of 2xx. */
bergy_status bg_rest_call_send(bg_rest_call *call, bergy_error *error);
/* Aims, sends and ends a call whose reply is of no interest. */
bergy_status bg_rest_call_make(bg_rest_call *call, bg_rest_endpoint endpoint, const bg_name *name,
                               bergy_error *error);
/* Returns `status`. */
bergy_status bg_rest_call_end(bg_rest_call *call, bergy_status status);

/* For a reply that lacks what the protocol promises, such as "a list of tables". */
bergy_status bg_rest_call_lacks(const bg_rest_call *call, const char *what, bergy_error *error);

/* Sets the members of an object, which may be NULL. False when out of memory. */
bool bg_rest_read_properties(const bg_json *object, bg_arena *arena, bergy_properties *properties);
void bg_rest_put_levels(bg_buffer *out, const bg_name *name);
void bg_rest_put_identifier(bg_buffer *out, const char *key, const bg_name *name);

#endif
