#include "storage/gcs/credentials.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "storage/http/crypto.h"
#include "storage/http/url.h"
#include "storage/identity.h"

#define TOKEN_SERVER "https://oauth2.googleapis.com/token"
#define METADATA_SERVER "169.254.169.254"
#define NO_CREDENTIALS "no Google credentials: set " BG_GCS_TOKEN " or GOOGLE_APPLICATION_CREDENTIALS"

typedef struct search {
    const bergy_properties *properties;
    const bg_http_settings *settings;
    bg_arena *arena;
    bg_credentials *credentials;
} search;

static const char *text_of(const bg_json *file, const char *key) {
    return bg_json_string(bg_json_member(file, key));
}

/* In the alphabet for URLs, without padding. It releases the buffer. */
static void append_segment(bg_buffer *token, bg_buffer *content) {
    const size_t start = token->size;
    bg_append_base64(token, bg_buffer_bytes(content));
    token->failed |= content->failed;
    bg_buffer_release(content);
    for (size_t i = start; i < token->size; i++) {
        const int place = bg_index_in("+/", token->data[i]);
        token->data[i] = place < 0 ? token->data[i] : (uint8_t)"-_"[place];
    }
    while (token->size > start && token->data[token->size - 1] == '=') {
        token->size--;
    }
}

static bergy_status sign_assertion(const search *self, const bg_json *file, const char *audience,
                                   const char **assertion, bergy_error *error) {
    const char *access = bg_either(bg_setting(self->properties, "gcs.access"), "read_write");
    const char *scope = bg_arena_format(self->arena, "https://www.googleapis.com/auth/devstorage.%s", access);
    BG_TRY_ALLOC(scope, error);
    const int64_t now = bg_clock_now_ms() / BG_MILLIS_PER_SECOND;
    bg_buffer token = {0};
    bg_buffer part = {0};
    bg_json_open(&part, NULL, '{');
    bg_json_put_text(&part, "alg", "RS256");
    bg_json_put_text(&part, "typ", "JWT");
    bg_json_put_text(&part, "kid", text_of(file, "private_key_id"));
    bg_json_close(&part, '}');
    append_segment(&token, &part);
    bg_buffer_append_byte(&token, '.');

    bg_json_open(&part, NULL, '{');
    bg_json_put_text(&part, "iss", text_of(file, "client_email"));
    bg_json_put_text(&part, "scope", scope);
    bg_json_put_text(&part, "aud", audience);
    bg_json_put_int(&part, "iat", now);
    bg_json_put_int(&part, "exp", now + BG_SECONDS_PER_HOUR);
    bg_json_close(&part, '}');
    append_segment(&token, &part);

    const bergy_status status =
        bg_rsa_sign(text_of(file, "private_key"), bg_buffer_bytes(&token), &part, error);
    bg_buffer_append_byte(&token, '.');
    append_segment(&token, &part);
    *assertion = bg_buffer_move_to_arena(&token, self->arena);
    BG_TRY(status);
    BG_TRY_ALLOC(*assertion, error);
    return BERGY_OK;
}

static bergy_status require_members(const bg_json *file, const char *const *keys, bergy_error *error) {
    for (; *keys; keys++) {
        if (!text_of(file, *keys)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "it has no %s", *keys);
        }
    }
    return BERGY_OK;
}

static bergy_status ask_by_file(const search *self, const bg_json *file, bergy_error *error) {
    BG_TRY(require_members(file, (const char *[]){"type", NULL}, error));
    const char *type = text_of(file, "type");
    const char *server = bg_either(text_of(file, "token_uri"), TOKEN_SERVER);
    const char *secrets[] = {text_of(file, "refresh_token"), text_of(file, "client_secret"), NULL};
    bg_buffer form = {0};
    if (strcmp(type, "service_account") == 0) {
        BG_TRY(require_members(file, (const char *[]){"client_email", "private_key", NULL}, error));
        BG_TRY(sign_assertion(self, file, server, &secrets[0], error));
        self->credentials->source =
            bg_arena_format(self->arena, "the service account %s", text_of(file, "client_email"));
        BG_TRY_ALLOC(self->credentials->source, error);
        bg_form_append(&form, "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
        bg_form_append(&form, "assertion", secrets[0]);
    } else if (strcmp(type, "authorized_user") == 0) {
        BG_TRY(require_members(file, (const char *[]){"client_id", "client_secret", "refresh_token", NULL},
                               error));
        self->credentials->source = "a user's application default credentials";
        bg_form_append(&form, "grant_type", "refresh_token");
        bg_form_append(&form, "client_id", text_of(file, "client_id"));
        bg_form_append(&form, "client_secret", text_of(file, "client_secret"));
        bg_form_append(&form, "refresh_token", text_of(file, "refresh_token"));
    } else {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "credentials of the type %.40s are not supported", type);
    }
    return bg_identity_post_form(self->settings, server, &form, secrets, BG_GCS_TOKEN, self->arena,
                                 self->credentials, error);
}

static bergy_status use_file(const search *self, const char *path, bool is_optional, bergy_error *error) {
    if (*path == '{') {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "Google's credentials must be given by their file's path, not its content");
    }
    const char *text;
    BG_TRY(bg_identity_read_file(path, is_optional, self->arena, &text, error));
    const bg_json *file;
    const bergy_status status = bg_json_parse(bg_bytes_of_text(text), self->arena, &file, NULL);
    BG_TRY_ALLOC(status != BERGY_NO_MEMORY, error);
    if (status != BERGY_OK) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the credentials in %s are not JSON", path);
    }
    BG_TRY_IN(ask_by_file(self, file, error), error, "no token from %s", path);
    return BERGY_OK;
}

/* BERGY_NO_SUCH_FILE where nobody has logged in. */
static bergy_status use_gcloud_login(const search *self, bergy_error *error) {
    const char *folder = bg_variable("CLOUDSDK_CONFIG");
    const char *path = bg_arena_format(self->arena, "%s%s/application_default_credentials.json",
                                       bg_either(folder, bg_either(bg_variable("HOME"), "")),
                                       folder ? "" : "/.config/gcloud");
    BG_TRY_ALLOC(path, error);
    return use_file(self, path, true, error);
}

static bergy_status ask_machine(const search *self, bergy_error *error) {
    if (bg_variable_is_true("NO_GCE_CHECK")) {
        return BG_FAIL(error, BERGY_IO_FAILED, NO_CREDENTIALS);
    }
    const char *url =
        bg_arena_format(self->arena, "http://%s/computeMetadata/v1/instance/service-accounts/default/token",
                        bg_either(bg_variable("GCE_METADATA_HOST"), METADATA_SERVER));
    BG_TRY_ALLOC(url, error);
    const bergy_properties headers = {&(bg_property){"metadata-flavor", "Google"}, 1};
    self->credentials->source = "the machine's service account";
    BG_TRY_IN(bg_identity_ask_token(&(bg_http_request){bg_identity_nearby(true), "GET", url, &headers}, NULL,
                                    BG_GCS_TOKEN, self->arena, self->credentials, error),
              error, NO_CREDENTIALS ", or give the machine a service account");
    return BERGY_OK;
}

bergy_status bg_gcs_find_token(const bergy_properties *properties, const bg_http_settings *settings,
                               bg_arena *arena, bg_credentials *credentials, bergy_error *error) {
    const search self = {properties, settings, arena, credentials};
    /* PyIceberg hands the token to gcsfs, for which it may also be a path or one of these words. */
    const char *token = bg_setting(properties, BG_GCS_TOKEN);
    bool is_anonymous = bg_text_equal(token, "anon");
    BG_TRY(bg_properties_get_bool(properties, "gcs.no-auth", &is_anonymous, error));
    if (is_anonymous) {
        credentials->source = "none, by gcs.no-auth";
        return BERGY_OK;
    }
    if (token && bg_text_ends_with(token, ".json")) {
        return use_file(&self, token, false, error);
    }
    if (token && strcmp(token, "google_default") != 0 && strcmp(token, "cloud") != 0) {
        credentials->source = "the property " BG_GCS_TOKEN;
        BG_TRY_ALLOC(bg_properties_set(&credentials->values, arena, BG_GCS_TOKEN, token), error);
        return BERGY_OK;
    }
    const char *path = bg_either(bg_setting(properties, "gcs.credentials-file"),
                                 bg_variable("GOOGLE_APPLICATION_CREDENTIALS"));
    if (path) {
        return use_file(&self, path, false, error);
    }
    if (bg_variable(BG_GCS_EMULATOR_VARIABLE) && !bg_setting(properties, "gcs.service.host")) {
        credentials->source = "none, by " BG_GCS_EMULATOR_VARIABLE;
        return BERGY_OK;
    }
    const bergy_status status = use_gcloud_login(&self, error);
    return status == BERGY_NO_SUCH_FILE ? ask_machine(&self, error) : status;
}
