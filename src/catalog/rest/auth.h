/* Who we are to a REST catalog: a bearer token, OAuth2 client credentials or a password, and SigV4 besides.
 */
#ifndef BG_CATALOG_REST_AUTH_H
#define BG_CATALOG_REST_AUTH_H

#include "storage/aws/chain.h"

#define BG_REST_TOKEN "token"
#define BG_AUTHORIZATION_HEADER "authorization"

/* How to ask for a token. */
typedef struct bg_oauth_request {
    const char *url; /* NULL where there are no client credentials */
    const char *form;
    bergy_properties headers;
    int64_t usual_life_seconds; /* of a token that comes without one, or 0 */
} bg_oauth_request;

/* Starts zeroed. Once configured, any thread may use it. */
typedef struct bg_rest_auth {
    const bg_http_settings *http;
    const char *source;       /* for people, or NULL */
    const char *header;       /* that does not change, or the first one of OAuth2; or NULL */
    bergy_properties secrets; /* as values */
    bg_oauth_request oauth;
    bg_credential_cache tokens;

    bg_aws_chain *aws; /* NULL without SigV4 */
    const char *signing_region;
    const char *signing_name;
} bg_rest_auth;

/* May be called again with more properties, and keeps a token that still applies. It borrows its arguments.
 */
bergy_status bg_rest_auth_configure(bg_rest_auth *auth, const bergy_properties *properties, const char *uri,
                                    const bergy_properties *headers, const bg_http_settings *http,
                                    bg_arena *arena, bergy_error *error);
void bg_rest_auth_release(bg_rest_auth *auth);

/* The credentials of one request, over its attempts. Starts zeroed. */
typedef struct bg_rest_pass {
    const char *token; /* a table's own, in place of the catalog's; or NULL */
    uint64_t token_version;
    uint64_t aws_version;
    bool was_refused;
    bool is_renewed;
} bg_rest_pass;

bergy_status bg_rest_auth_sign(bg_rest_auth *auth, bg_rest_pass *pass, bg_http_attempt *attempt,
                               bergy_error *error);
/* Whether a reply refuses credentials that the next signing will renew. That happens once for a request. */
bool bg_rest_pass_renews(bg_rest_pass *pass, int http_status);

/* `source` is NULL where there are no credentials. */
bergy_status bg_rest_auth_name(bg_rest_auth *auth, bg_arena *arena, const char **source, bergy_error *error);

#endif
