#include "storage/azure/client.h"

#include "base/clock.h"
#include "base/text.h"
#include "storage/http/crypto.h"
#include "storage/http/date.h"
#include "storage/http/url.h"
#include "storage/identity.h"
#include "storage/location.h"
#include "storage/object/batch.h"

#define API_VERSION "2021-12-02"

/* Azure resolves the segments "." and "..", so such a name would reach another blob. */
static bool is_name(const char *key) {
    return *key && !bg_path_has_dot_segment(key);
}

/* At most one is set. */
typedef struct secret {
    const char *sas;
    const char *key;
    const char *token;
    bool is_for_any_account;
} secret;

static secret secret_of(const bg_store_call *call) {
    const bergy_properties *values = &call->credentials.values;
    const char *at = strchr(call->object->bucket, '@');
    const char *name =
        at ? at + 1
           : bg_either(bg_setting(&((bg_azure *)call->store)->properties, BG_AZURE_ACCOUNT_NAME), "");
    const char *own =
        bg_azure_account_setting(values, BG_AZURE_SAS_TOKEN ".", bg_bytes_of(name, strcspn(name, ".")));
    const char *sas = bg_either(own, bg_setting(values, BG_AZURE_SAS_TOKEN));
    if (sas) {
        return (secret){.sas = sas + (*sas == '?'), .is_for_any_account = own};
    }
    const char *key = bg_either(bg_setting(values, BG_AZURE_ACCOUNT_KEY),
                                bg_setting(values, "adls.auth.shared-key.account.key"));
    return key ? (secret){.key = key}
               : (secret){.token = bg_setting(values, BG_AZURE_TOKEN), .is_for_any_account = true};
}

static bool can_use(const bg_store_call *call) {
    const secret found = secret_of(call);
    return found.sas || found.key || found.token;
}

static void append_text_to_sign(bg_buffer *text, const char *account, bg_http_attempt *attempt) {
    static const char *const names[] = {"content-md5",         "content-type", "date",
                                        "if-modified-since",   "if-match",     "if-none-match",
                                        "if-unmodified-since", "range"};
    bg_buffer_append_format(text, "%s\n\n\n", attempt->method);
    if (attempt->body.size > 0) {
        bg_buffer_append_format(text, "%zu", attempt->body.size);
    }
    for (size_t i = 0; i < BG_COUNT_OF(names); i++) {
        bg_buffer_append_format(text, "\n%s",
                                bg_either(bergy_properties_get(&attempt->headers, names[i]), ""));
    }
    bg_sort_pairs(&attempt->headers);
    for (size_t i = 0; i < attempt->headers.count; i++) {
        const bg_property *header = &attempt->headers.items[i];
        if (bg_text_after(header->key, "x-ms-")) {
            bg_buffer_append_format(text, "\n%s:%s", header->key, header->value);
        }
    }
    const bg_bytes path = bg_url_parse(attempt->url).path;
    bg_buffer_append_format(text, "\n/%s%.*s", account, (int)path.size, (const char *)path.data);
    bergy_properties query;
    if (!bg_url_sorted_parameters(attempt->url, false, attempt->arena, &query)) {
        text->failed = true;
        return;
    }
    for (size_t i = 0; i < query.count; i++) {
        bg_buffer_append_format(text, "\n%s:%s", query.items[i].key, query.items[i].value);
    }
}

static bergy_status sign_with_key(const char *account, const char *key, bg_http_attempt *attempt,
                                  const char **authorization, bergy_error *error) {
    bg_buffer bytes = {0};
    bg_buffer text = {0};
    const bool is_valid = bg_append_from_base64(&bytes, bg_bytes_of_text(key)) && bytes.size > 0;
    append_text_to_sign(&text, account, attempt);
    uint8_t digest[BG_SHA256_SIZE];
    bergy_status status = bytes.failed || text.failed ? BG_FAIL_MEMORY(error) : BERGY_OK;
    if (status == BERGY_OK) {
        status = is_valid ? bg_hmac_sha256(bg_buffer_bytes(&bytes), bg_buffer_bytes(&text), digest, error)
                          : BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                                    "the key of the account %s is not in base64", account);
    }
    bg_buffer_release(&bytes);
    bg_buffer_release(&text);
    BG_TRY(status);
    bg_buffer_append_format(&text, "SharedKey %s:", account);
    bg_append_base64(&text, bg_bytes_of(digest, sizeof digest));
    *authorization = bg_buffer_move_to_arena(&text, attempt->arena);
    return BERGY_OK;
}

/* Completes the URL too. */
static bergy_status authorize(const bg_azure_place *place, const secret *found, bg_http_attempt *attempt,
                              bergy_error *error) {
    bg_arena *arena = attempt->arena;
    bg_buffer url = {0};
    bg_buffer_append_format(&url, "%s/%s%s", place->endpoint, place->container, attempt->url);
    if (found->sas) {
        bg_buffer_append_byte(&url, strchr(attempt->url, '?') ? '&' : '?');
        bg_url_append_encoded(&url, bg_bytes_of_text(found->sas), "%&=:,/");
    }
    attempt->url = bg_buffer_move_to_arena(&url, arena);
    const char *now = bg_http_date_text(bg_clock_now_ms() + attempt->clock_lead_ms, arena);
    BG_TRY_ALLOC(attempt->url && now && bg_properties_set(&attempt->headers, arena, "x-ms-date", now), error);
    if (!found->key && !found->token) {
        return BERGY_OK;
    }
    const char *authorization = found->token ? bg_arena_format(arena, "Bearer %s", found->token) : NULL;
    if (found->key) {
        BG_TRY(sign_with_key(place->account, found->key, attempt, &authorization, error));
    }
    BG_TRY_ALLOC(authorization && bg_properties_set(&attempt->headers, arena, "authorization", authorization),
                 error);
    return BERGY_OK;
}

static bergy_status append_deletion(bg_buffer *body, size_t id, const char *key, const bg_azure_place *place,
                                    const secret *found, const bg_http_attempt *outer, bergy_error *error) {
    bg_arena *arena = outer->arena;
    bg_buffer name = {0};
    bg_buffer_append_byte(&name, '/');
    bg_url_append_encoded(&name, bg_bytes_of_text(key), "/");
    bg_http_attempt inner = {"DELETE", bg_buffer_move_to_arena(&name, arena), .arena = arena,
                             .clock_lead_ms = outer->clock_lead_ms};
    BG_TRY_ALLOC(inner.url, error);
    BG_TRY(authorize(place, found, &inner, error));

    bg_buffer_append_format(body, BG_BATCH_PART "DELETE %s HTTP/1.1\r\n", id,
                            (const char *)bg_url_parse(inner.url).path.data);
    for (size_t i = 0; i < inner.headers.count; i++) {
        const bg_property *header = &inner.headers.items[i];
        bg_buffer_append_format(body, "%s: %s\r\n", header->key, header->value);
    }
    bg_buffer_append_text(body, "Content-Length: 0\r\n\r\n\r\n");
    return BERGY_OK;
}

static bergy_status write_batch(const bg_store_call *call, const bg_azure_place *place, const secret *found,
                                bg_http_attempt *attempt, bergy_error *error) {
    bg_buffer body = {0};
    bergy_status status = BERGY_OK;
    for (size_t i = 0; i < call->batch_size && status == BERGY_OK; i++) {
        if (is_name(call->object[i].key)) {
            status = append_deletion(&body, i, call->object[i].key, place, found, attempt, error);
        }
    }
    bg_buffer_append_text(&body, BG_BATCH_END);
    const char *text = bg_buffer_move_to_arena(&body, attempt->arena);
    BG_TRY(status);
    BG_TRY_ALLOC(text, error);
    attempt->body = bg_bytes_of_text(text);
    return BERGY_OK;
}

static bergy_status prepare(void *context, bg_http_attempt *attempt, bergy_error *error) {
    bg_store_call *call = context;
    if (call->needs_key && !is_name(call->object->key)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a blob's name can have no folder called . or ..");
    }
    bg_azure_place place;
    BG_TRY(bg_azure_locate((bg_azure *)call->store, call->object->bucket, attempt->arena, &place, error));
    BG_TRY(bg_call_find_credentials(call, error));
    const secret found = secret_of(call);
    const bool is_for_another =
        can_use(call) ? place.is_foreign && !found.is_for_any_account : call->credentials.values.count > 0;
    if (!call->is_lent && is_for_another) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the credentials are for another account than %s",
                       place.account);
    }
    if (call->batch_size > 0) {
        BG_TRY(write_batch(call, &place, &found, attempt, error));
    }
    BG_TRY_ALLOC(bg_properties_set(&attempt->headers, attempt->arena, "x-ms-version", API_VERSION), error);
    return authorize(&place, &found, attempt, error);
}

static bg_http_verdict judge(void *context, const bg_http_response *response) {
    if (response->status == BG_HTTP_UNAUTHORIZED || response->status == BG_HTTP_FORBIDDEN) {
        return bg_call_renew(context);
    }
    const bool was_damaged =
        response->status == BG_HTTP_BAD_REQUEST && bg_call_was_answered(context, "Md5Mismatch");
    return was_damaged ? BG_HTTP_BACK_OFF : BG_HTTP_AS_USUAL;
}

static void redact(const bg_store_call *call, bg_complaint *complaint) {
    const secret found = secret_of(call);
    bg_complaint_redact(complaint, bg_either(found.sas, bg_either(found.key, found.token)));
}

const bg_store_protocol *bg_azure_protocol(void) {
    static const bg_store_protocol protocol = {prepare, judge, can_use, redact};
    return &protocol;
}
