/* The first that is set up of: keys and tokens, a service principal, a workload identity, a managed identity.
 */
#include "storage/azure/account.h"

#include "base/text.h"
#include "storage/http/url.h"
#include "storage/identity.h"

#define RESOURCE "https://storage.azure.com/"
#define INSTANCE_METADATA "http://169.254.169.254"
/* Their waits outlast the 70 seconds that an update of that server may take. */
#define PATIENT_ATTEMPTS 42

typedef struct principal {
    const char *tenant;
    const char *client;
    const char *secret;
    const char *token_file; /* which stands in for the secret */
} principal;

static bergy_status take_given(const bg_azure *self, bg_arena *arena, bg_credentials *credentials,
                               bergy_error *error) {
    for (size_t i = 0; i < self->properties.count; i++) {
        const bg_property *property = &self->properties.items[i];
        const char *key = property->key;
        if (*property->value &&
            (bg_text_equal(key, BG_AZURE_ACCOUNT_KEY) || bg_text_equal(key, BG_AZURE_TOKEN) ||
             bg_text_equal(key, BG_AZURE_SAS_TOKEN) || bg_text_after(key, BG_AZURE_SAS_TOKEN "."))) {
            BG_TRY_ALLOC(bg_properties_set(&credentials->values, arena, key, property->value), error);
        }
    }
    const bergy_properties *values = &credentials->values;
    const char *kind = bg_setting(values, BG_AZURE_TOKEN) ? "the property " BG_AZURE_TOKEN : "a SAS token";
    kind = bg_setting(values, BG_AZURE_ACCOUNT_KEY) ? "an account key" : kind;
    kind = bg_setting(values, BG_AZURE_SAS_TOKEN) ? "a SAS token" : kind;
    credentials->source = values->count > 0 ? kind : NULL;
    return BERGY_OK;
}

static bergy_status ask_entra(const bg_azure *self, principal who, bg_arena *arena,
                              bg_credentials *credentials, bergy_error *error) {
    if (!who.tenant || !who.client) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "a service principal needs adls.tenant-id and adls.client-id");
    }
    const char *assertion = NULL;
    if (!who.secret) {
        BG_TRY(bg_identity_read_file(who.token_file, false, arena, &assertion, error));
    }
    credentials->source = bg_arena_format(arena, "the %s %s",
                                          assertion ? "workload identity" : "service principal", who.client);
    BG_TRY_ALLOC(credentials->source, error);

    const char *authority = bg_either(bg_variable("AZURE_AUTHORITY_HOST"), "login.microsoftonline.com");
    bg_buffer url = {0};
    bg_buffer_append_format(&url, "%s%.*s/", strstr(authority, "://") ? "" : "https://",
                            bg_url_base_size(authority), authority);
    bg_url_append_encoded(&url, bg_bytes_of_text(who.tenant), "");
    bg_buffer_append_text(&url, "/oauth2/v2.0/token");

    bg_buffer form = {0};
    bg_form_append(&form, "grant_type", "client_credentials");
    bg_form_append(&form, "client_id", who.client);
    bg_form_append(&form, "scope", RESOURCE ".default");
    bg_form_append(&form, "client_secret", who.secret);
    bg_form_append(&form, "client_assertion_type",
                   assertion ? "urn:ietf:params:oauth:client-assertion-type:jwt-bearer" : NULL);
    bg_form_append(&form, "client_assertion", assertion);
    const char *const secrets[] = {bg_either(who.secret, assertion), NULL};
    BG_TRY_IN(bg_identity_post_form(&self->base.settings, bg_buffer_move_to_arena(&url, arena), &form,
                                    secrets, BG_AZURE_TOKEN, arena, credentials, error),
              error, "no token for %s", credentials->source);
    return BERGY_OK;
}

/* The server answers 404 until it knows a new identity, and 410 while it is updated. Other clouds have a
 * server at the same address, which answers 404 for good, so that alone earns no patience. */
static bg_http_verdict judge_machine(void *is_busy, const bg_http_response *response) {
    const int status = response->status;
    *(bool *)is_busy = status == BG_HTTP_GONE || status == BG_HTTP_TOO_MANY_REQUESTS;
    return status == BG_HTTP_GONE || status == BG_HTTP_NOT_FOUND ? BG_HTTP_BACK_OFF : BG_HTTP_AS_USUAL;
}

static bergy_status ask_machine(const char *client, bg_arena *arena, bg_credentials *credentials,
                                bergy_error *error) {
    /* App Service and Container Apps name a server of their own. */
    const char *endpoint = bg_variable("IDENTITY_ENDPOINT");
    const char *secret = endpoint ? bg_variable("IDENTITY_HEADER") : NULL;
    const char *instance = bg_either(bg_variable("AZURE_POD_IDENTITY_AUTHORITY_HOST"), INSTANCE_METADATA);
    bg_buffer text = {0};
    if (endpoint) {
        bg_buffer_append_text(&text, endpoint);
    } else {
        bg_buffer_append_format(&text, "%.*s/metadata/identity/oauth2/token", bg_url_base_size(instance),
                                instance);
    }
    bg_url_append_parameter(&text, "api-version", endpoint ? "2019-08-01" : "2018-02-01");
    bg_url_append_parameter(&text, "resource", RESOURCE);
    bg_url_append_parameter(&text, "client_id", client);
    const char *url = bg_buffer_move_to_arena(&text, arena);
    BG_TRY_ALLOC(url, error);

    bg_property header =
        secret ? (bg_property){"x-identity-header", secret} : (bg_property){"metadata", "true"};
    bool is_busy = false;
    bg_http_settings settings = *bg_identity_nearby(!endpoint);
    const bg_http_request request = {
        &settings, "GET", url, &(bergy_properties){&header, 1}, .judge = judge_machine, .context = &is_busy};
    const char *const secrets[] = {secret, NULL};
    credentials->source = "the managed identity";
    bergy_error cause;
    bergy_status status =
        bg_identity_ask_token(&request, secrets, BG_AZURE_TOKEN, arena, credentials, &cause);
    if (status == BERGY_IO_FAILED && is_busy) {
        settings = *bg_identity_nearby(false);
        settings.attempts = PATIENT_ATTEMPTS;
        status = bg_identity_ask_token(&request, secrets, BG_AZURE_TOKEN, arena, credentials, &cause);
    }
    return status == BERGY_OK ? BERGY_OK : bg_error_copy(error, &cause);
}

/* Microsoft's libraries narrow their chain by the same variable. */
static bool is_allowed(const char *kind) {
    const char *chosen = bg_variable("AZURE_TOKEN_CREDENTIALS");
    return !chosen || bg_equal_ignoring_case(bg_bytes_of_text(chosen), "prod") ||
           bg_equal_ignoring_case(bg_bytes_of_text(chosen), kind);
}

#define NO_CREDENTIALS "no Azure credentials: set adls.account-key, adls.sas-token or adls.client-secret"

bergy_status bg_azure_fetch_credentials(void *context, bg_arena *arena, bg_credentials *credentials,
                                        bergy_error *error) {
    const bg_azure *self = context;
    const bergy_properties *given = &self->properties;
    bool is_anonymous = false;
    BG_TRY(bg_properties_get_bool(given, "adls.anon", &is_anonymous, error));
    BG_TRY(take_given(self, arena, credentials, error));
    if (credentials->source || is_anonymous) {
        credentials->source = bg_either(credentials->source, "none, by adls.anon");
        return BERGY_OK;
    }
    const principal who = {
        bg_either(bg_setting(given, "adls.tenant-id"), bg_variable("AZURE_TENANT_ID")),
        bg_either(bg_setting(given, "adls.client-id"), bg_variable("AZURE_CLIENT_ID")),
        bg_either(bg_setting(given, "adls.client-secret"),
                  is_allowed("EnvironmentCredential") ? bg_variable("AZURE_CLIENT_SECRET") : NULL),
        is_allowed("WorkloadIdentityCredential") ? bg_variable("AZURE_FEDERATED_TOKEN_FILE") : NULL};
    if (who.secret || who.token_file) {
        return ask_entra(self, who, arena, credentials, error);
    }
    if (bg_variable("AZURE_CLIENT_CERTIFICATE_PATH") && is_allowed("EnvironmentCredential")) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "AZURE_CLIENT_CERTIFICATE_PATH is not supported");
    }
    if (!is_allowed("ManagedIdentityCredential")) {
        return BG_FAIL(error, BERGY_IO_FAILED, NO_CREDENTIALS);
    }
    BG_TRY_IN(ask_machine(who.client, arena, credentials, error), error,
              NO_CREDENTIALS ", or assign a managed identity");
    return BERGY_OK;
}
