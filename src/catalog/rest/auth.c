#include "catalog/rest/auth.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "base/number.h"
#include "catalog/rest/refusal.h"
#include "storage/http/url.h"
#include "storage/identity.h"

#define KEY_TYPE "auth.type"
#define KEY_JAVA_TYPE "rest.auth.type"
#define KEY_CREDENTIAL "credential"
#define KEY_SIGNING_REGION "rest.signing-region"
#define DEFAULT_SCOPE "catalog"
#define DEFAULT_SIGNING_NAME "execute-api"
#define CACHED_HEADER "header"

typedef struct setup {
    bg_rest_auth *auth;
    const bergy_properties *properties;
    const char *uri;
    const bergy_properties *headers;
    bg_arena *arena;
    bergy_error *error;
} setup;

/* By either name; the second may be NULL. An empty value is none. */
static const char *find(const setup *state, const char *key, const char *other_key) {
    const char *value = bg_setting(state->properties, key);
    return value || !other_key ? value : bg_setting(state->properties, other_key);
}

static bergy_status need(const setup *state, const char *key, const char *other_key, const char **value) {
    *value = find(state, key, other_key);
    return *value ? BERGY_OK
                  : BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "this " KEY_TYPE " needs the property %s",
                            key);
}

static bergy_status keep_secret(const setup *state, const char *secret) {
    BG_TRY_ALLOC(bg_properties_set(&state->auth->secrets, state->arena, secret, secret), state->error);
    return BERGY_OK;
}

static bergy_status spell_basic(const setup *state, const char *user, const char *password,
                                const char **header) {
    const char *pair = bg_arena_format(state->arena, "%s:%s", user, password);
    BG_TRY_ALLOC(pair, state->error);
    bg_buffer text = {0};
    bg_buffer_append_text(&text, "Basic ");
    bg_append_base64(&text, bg_bytes_of_text(pair));
    *header = bg_buffer_move_to_arena(&text, state->arena);
    BG_TRY_ALLOC(*header, state->error);
    BG_TRY(keep_secret(state, strchr(*header, ' ') + 1));
    return keep_secret(state, password);
}

static bergy_status use_password(const setup *state) {
    const char *user;
    const char *password;
    BG_TRY(need(state, "auth.basic.username", "rest.auth.basic.username", &user));
    BG_TRY(need(state, "auth.basic.password", "rest.auth.basic.password", &password));
    state->auth->source = "a user name and password";
    return spell_basic(state, user, password, &state->auth->header);
}

static bool is_same_server(const char *a, const char *b) {
    const bg_url first = bg_url_parse(a);
    const bg_url second = bg_url_parse(b);
    return bg_bytes_equal(first.scheme, second.scheme) && bg_bytes_equal(first.host, second.host);
}

/* Releases the form. Custom headers may hold secrets, so they go only to the catalog's own server. */
static bergy_status finish_oauth(const setup *state, const char *url, bg_buffer *form) {
    bg_oauth_request *oauth = &state->auth->oauth;
    bg_form_append(form, "grant_type", "client_credentials");
    oauth->url = url;
    oauth->form = bg_buffer_move_to_arena(form, state->arena);
    state->auth->source = "OAuth2 client credentials";
    BG_TRY_ALLOC(url && oauth->form, state->error);
    BG_TRY_ALLOC(bg_properties_set_all(&oauth->headers, state->arena,
                                       is_same_server(url, state->uri) ? state->headers : NULL) &&
                     bg_properties_set(&oauth->headers, state->arena, "content-type",
                                       "application/x-www-form-urlencoded"),
                 state->error);
    return BERGY_OK;
}

/* A variable spells _ as -. */
static bergy_status use_oauth_block(const setup *state) {
    bg_oauth_request *oauth = &state->auth->oauth;
    const char *id;
    const char *secret;
    const char *url;
    const char *header;
    BG_TRY(need(state, "auth.oauth2.client_id", "auth.oauth2.client-id", &id));
    BG_TRY(need(state, "auth.oauth2.client_secret", "auth.oauth2.client-secret", &secret));
    BG_TRY(need(state, "auth.oauth2.token_url", "auth.oauth2.token-url", &url));
    BG_TRY(bg_properties_get_int(state->properties, "auth.oauth2.expires_in", 1, INT32_MAX,
                                 &oauth->usual_life_seconds, state->error));
    BG_TRY(bg_properties_get_int(state->properties, "auth.oauth2.expires-in", 1, INT32_MAX,
                                 &oauth->usual_life_seconds, state->error));
    BG_TRY(spell_basic(state, id, secret, &header));

    bg_buffer form = {0};
    bg_form_append(&form, "scope", find(state, "auth.oauth2.scope", NULL));
    BG_TRY(finish_oauth(state, url, &form));
    BG_TRY_ALLOC(bg_properties_set(&oauth->headers, state->arena, BG_AUTHORIZATION_HEADER, header),
                 state->error);
    return BERGY_OK;
}

/* It is "id:secret", or the secret alone. */
static bergy_status use_credential(const setup *state, const char *credential) {
    const char *colon = strchr(credential, ':');
    const char *secret = colon ? colon + 1 : credential;
    const char *id = colon ? bg_arena_copy(state->arena, credential, (size_t)(colon - credential)) : NULL;
    BG_TRY_ALLOC(id || !colon, state->error);
    BG_TRY(keep_secret(state, secret));

    const char *scope = find(state, "scope", NULL);
    const char *url = find(state, "oauth2-server-uri", "rest.authorization-url");
    bg_buffer form = {0};
    bg_form_append(&form, "client_id", id);
    bg_form_append(&form, "client_secret", secret);
    bg_form_append(&form, "scope", scope ? scope : DEFAULT_SCOPE);
    bg_form_append(&form, "audience", find(state, "audience", NULL));
    bg_form_append(&form, "resource", find(state, "resource", NULL));
    return finish_oauth(state, url ? url : bg_arena_format(state->arena, "%s/v1/oauth/tokens", state->uri),
                        &form);
}

static bergy_status use_token_or_credential(const setup *state) {
    const char *token = find(state, BG_REST_TOKEN, NULL);
    const char *credential = find(state, KEY_CREDENTIAL, NULL);
    if (token) {
        state->auth->source = "a bearer token";
        state->auth->header = bg_arena_format(state->arena, "Bearer %s", token);
        BG_TRY_ALLOC(state->auth->header, state->error);
        BG_TRY(keep_secret(state, token));
    }
    return credential ? use_credential(state, credential) : BERGY_OK;
}

static bergy_status use_sigv4(const setup *state) {
    bg_rest_auth *auth = state->auth;
    BG_TRY(auth->aws ? BERGY_OK : bg_aws_chain_create(state->properties, "rest.", &auth->aws, state->error));
    const char *region = find(state, KEY_SIGNING_REGION, NULL);
    const char *name = find(state, "rest.signing-name", NULL);
    auth->signing_region = region ? region : bg_aws_chain_region(auth->aws);
    auth->signing_name = name ? name : DEFAULT_SIGNING_NAME;
    return auth->signing_region ? BERGY_OK
                                : BG_FAIL(state->error, BERGY_INVALID_ARGUMENT,
                                          "SigV4 needs a region: set " KEY_SIGNING_REGION);
}

static bergy_status choose_method(const setup *state) {
    const char *named = find(state, KEY_TYPE, KEY_JAVA_TYPE);
    const bg_bytes type = bg_bytes_of_text(named ? named : "");
    const bool is_oauth = bg_equal_ignoring_case(type, "oauth2");
    bool signs = bg_equal_ignoring_case(type, "sigv4");
    const bool takes_token = !named || is_oauth || signs;
    BG_TRY(signs ? BERGY_OK
                 : bg_properties_get_bool(state->properties, "rest.sigv4-enabled", &signs, state->error));
    BG_TRY(signs ? use_sigv4(state) : BERGY_OK);

    if (is_oauth && (find(state, "auth.oauth2.client_id", "auth.oauth2.client-id") ||
                     !find(state, BG_REST_TOKEN, KEY_CREDENTIAL))) {
        return use_oauth_block(state);
    }
    if (takes_token) {
        return use_token_or_credential(state);
    }
    if (bg_equal_ignoring_case(type, "basic")) {
        return use_password(state);
    }
    return bg_equal_ignoring_case(type, "noop") || bg_equal_ignoring_case(type, "none")
               ? BERGY_OK
               : BG_FAIL(state->error, BERGY_UNSUPPORTED,
                         "the " KEY_TYPE " '%s' is not supported: only noop, basic, oauth2 and sigv4 are",
                         named);
}

static bergy_status read_token(const bg_rest_auth *auth, const bg_http_response *response, bg_arena *arena,
                               const char **header, int64_t *life_seconds, bergy_error *error) {
    if (response->status / 100 != 2) {
        const bergy_status status = bg_rest_status_of(response->status);
        const bool is_refusal =
            status == BERGY_BAD_REQUEST || status == BERGY_UNAUTHORIZED || status == BERGY_FORBIDDEN;
        return bg_rest_refuse(&(bg_http_request){.method = "POST", .url = auth->oauth.url}, response,
                              is_refusal ? BERGY_OAUTH_FAILED : status, &auth->secrets, error);
    }
    const bg_json *reply = NULL;
    const bergy_status parsed = bg_json_parse(bg_buffer_bytes(&response->body), arena, &reply, NULL);
    BG_TRY_ALLOC(parsed != BERGY_NO_MEMORY, error);
    const char *token = parsed == BERGY_OK ? bg_json_string(bg_json_member(reply, "access_token")) : NULL;
    if (!token || !*token) {
        return BG_FAIL(error, BERGY_OAUTH_FAILED, "the reply of %s has no access_token",
                       bg_url_shown(auth->oauth.url).text);
    }

    /* Some servers put the number in quotes. */
    const bg_json *life = bg_json_member(reply, "expires_in");
    double seconds;
    const bool has_life = life && bg_parse_double(life->text, &seconds) && seconds > 0 && seconds < INT32_MAX;
    *life_seconds = has_life ? BG_MAX((int64_t)seconds, 1) : auth->oauth.usual_life_seconds;
    *header = bg_arena_format(arena, "Bearer %s", token);
    BG_TRY_ALLOC(*header, error);
    return BERGY_OK;
}

static bergy_status fetch_token(void *context, bg_arena *arena, bg_credentials *credentials,
                                bergy_error *error) {
    const bg_rest_auth *auth = context;
    const char *header = auth->tokens.current.version == 0 ? auth->header : NULL;
    if (!header) {
        const bg_http_request request = {auth->http, "POST", auth->oauth.url, &auth->oauth.headers,
                                         bg_bytes_of_text(auth->oauth.form)};
        const int64_t asked_ms = bg_clock_now_ms();
        int64_t life_seconds = 0;
        bg_http_response response = {0};
        bergy_status status = bg_http_send(&request, &response, error);
        if (status == BERGY_OK) {
            status = read_token(auth, &response, arena, &header, &life_seconds, error);
        }
        bg_http_response_release(&response);
        BG_TRY_IN(status, error, "cannot get an OAuth2 token");
        credentials->expires_ms = life_seconds ? asked_ms + life_seconds * BG_MILLIS_PER_SECOND : 0;
    }
    BG_TRY_ALLOC(bg_properties_set(&credentials->values, arena, CACHED_HEADER, header), error);
    return BERGY_OK;
}

bergy_status bg_rest_auth_configure(bg_rest_auth *auth, const bergy_properties *properties, const char *uri,
                                    const bergy_properties *headers, const bg_http_settings *http,
                                    bg_arena *arena, bergy_error *error) {
    const char *old_header = auth->header;
    const char *old_form = auth->oauth.form;
    auth->http = http;
    auth->header = NULL;
    auth->source = bergy_properties_get(headers, BG_AUTHORIZATION_HEADER) ? "a custom header" : NULL;
    auth->oauth = (bg_oauth_request){0};
    BG_TRY(choose_method(&(setup){auth, properties, uri, headers, arena, error}));

    if (!bg_text_equal(old_header, auth->header) || !bg_text_equal(old_form, auth->oauth.form)) {
        bg_credential_cache_release(&auth->tokens);
        auth->tokens = (bg_credential_cache){PTHREAD_MUTEX_INITIALIZER, fetch_token, auth};
    }
    return BERGY_OK;
}

void bg_rest_auth_release(bg_rest_auth *auth) {
    bg_credential_cache_release(&auth->tokens);
    bg_aws_chain_free(auth->aws);
}

static bergy_status find_header(bg_rest_auth *auth, bg_rest_pass *pass, bg_arena *arena, const char **header,
                                bergy_error *error) {
    *header = auth->header;
    if (pass->token) {
        *header = bg_arena_format(arena, "Bearer %s", pass->token);
        BG_TRY_ALLOC(*header, error);
    } else if (auth->oauth.url) {
        bg_credentials token;
        BG_TRY(bg_credential_cache_get(&auth->tokens, pass->was_refused ? pass->token_version : 0, arena,
                                       &token, error));
        pass->token_version = token.version;
        *header = bergy_properties_get(&token.values, CACHED_HEADER);
    }
    return BERGY_OK;
}

/* The signature takes the header, so a token moves to the one that servers then look in. */
static bergy_status add_signature(const bg_rest_auth *auth, bg_rest_pass *pass, bg_http_attempt *attempt,
                                  bergy_error *error) {
    const char *header = bergy_properties_get(&attempt->headers, BG_AUTHORIZATION_HEADER);
    BG_TRY_ALLOC(!header || bg_properties_set(&attempt->headers, attempt->arena,
                                              "original-" BG_AUTHORIZATION_HEADER, header),
                 error);
    bg_properties_remove(&attempt->headers, BG_AUTHORIZATION_HEADER);

    bg_credentials credentials;
    BG_TRY(bg_aws_chain_get(auth->aws, pass->was_refused ? pass->aws_version : 0, attempt->arena,
                            &credentials, error));
    pass->aws_version = credentials.version;
    const bg_aws_keys keys = bg_aws_keys_of(&credentials);
    return keys.id
               ? bg_sigv4_sign(&keys, auth->signing_region, auth->signing_name, attempt, error)
               : BG_FAIL(error, BERGY_INVALID_ARGUMENT, "SigV4 needs AWS credentials, and none were found");
}

bergy_status bg_rest_auth_sign(bg_rest_auth *auth, bg_rest_pass *pass, bg_http_attempt *attempt,
                               bergy_error *error) {
    const char *header;
    BG_TRY(find_header(auth, pass, attempt->arena, &header, error));
    BG_TRY_ALLOC(!header ||
                     bg_properties_set(&attempt->headers, attempt->arena, BG_AUTHORIZATION_HEADER, header),
                 error);
    BG_TRY(auth->aws ? add_signature(auth, pass, attempt, error) : BERGY_OK);
    pass->was_refused = false;
    return BERGY_OK;
}

bool bg_rest_pass_renews(bg_rest_pass *pass, int http_status) {
    const bool is_stale = http_status == BG_HTTP_UNAUTHORIZED || http_status == BG_HTTP_AUTHORIZATION_EXPIRED;
    /* AWS answers an expired session with 403. */
    pass->was_refused =
        !pass->is_renewed && ((is_stale && pass->token_version) ||
                              ((is_stale || http_status == BG_HTTP_FORBIDDEN) && pass->aws_version));
    pass->is_renewed |= pass->was_refused;
    return pass->was_refused;
}

bergy_status bg_rest_auth_name(bg_rest_auth *auth, bg_arena *arena, const char **source, bergy_error *error) {
    *source = auth->source;
    if (auth->aws) {
        bg_credentials credentials;
        BG_TRY(bg_aws_chain_get(auth->aws, 0, arena, &credentials, error));
        *source = bg_arena_format(arena, "%s%sSigV4 with %s", auth->source ? auth->source : "",
                                  auth->source ? ", and " : "", credentials.source);
        BG_TRY_ALLOC(*source, error);
    }
    return BERGY_OK;
}
