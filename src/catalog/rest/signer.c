#include "catalog/rest/signer.h"

#include "base/text.h"
#include "spec/metadata.h"
#include "storage/http/url.h"
#include "storage/location.h"

#define PYICEBERG_SIGNER "S3V4RestSigner"
#define OLD_ENDPOINT "v1/aws/s3/sign"

const char *bg_rest_resolve_url(const char *base, const char *endpoint, bg_arena *arena) {
    return bg_text_after(endpoint, "http://") || bg_text_after(endpoint, "https://")
               ? endpoint
               : bg_location_join(arena, base, endpoint + strspn(endpoint, "/"));
}

/* Sets each header of a map from names to lists of values. */
static bool read_headers(const bg_json *map, bg_arena *arena, bergy_properties *headers) {
    bool is_read = true;
    const bg_json *header = map && map->kind == BG_JSON_OBJECT ? map->first : NULL;
    for (; is_read && header; header = header->next) {
        bg_buffer joined = {0};
        bg_buffer_append_text(&joined, bg_json_string(header) ? bg_json_string(header) : "");
        for (const bg_json *value = header->first; value; value = value->next) {
            bg_buffer_append_text(&joined, value == header->first ? "" : ",");
            bg_buffer_append(&joined, value->text.data, value->text.size);
        }
        const char *text = bg_buffer_move_to_arena(&joined, arena);
        char *name = bg_arena_text(arena, header->key);
        if (name) {
            bg_make_lower(name);
        }
        is_read = text && name && bg_properties_set(headers, arena, name, text);
    }
    return is_read;
}

static const char *find_either(const bergy_properties *properties, const char *key, const char *old_key) {
    const char *value = bergy_properties_get(properties, key);
    return value ? value : bergy_properties_get(properties, old_key);
}

bergy_status bg_rest_signer_configure(bg_rest_signer *signer, const bg_name *name,
                                      const bergy_properties *properties, const bg_json *reply,
                                      bg_arena *arena, bergy_error *error) {
    const char *named = bergy_properties_get(properties, "s3.signer");
    if (named && strcmp(named, PYICEBERG_SIGNER) != 0) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "the s3.signer '%s' is not supported: only " PYICEBERG_SIGNER " is", named);
    }
    const bg_json *settings = bg_json_member(reply, "remote-signing-config");
    bool is_enabled = named || settings;
    BG_TRY(bg_properties_get_bool(properties, "s3.remote-signing-enabled", &is_enabled, error));
    if (!is_enabled) {
        return BERGY_OK;
    }

    const char *base = find_either(properties, "signer.uri", "s3.signer.uri");
    const char *endpoint = find_either(properties, "signer.endpoint", "s3.signer.endpoint");
    if (base || endpoint || !(settings || signer->client->offers[BG_REST_SIGN])) {
        signer->url =
            bg_rest_resolve_url(base ? base : signer->client->uri, endpoint ? endpoint : OLD_ENDPOINT, arena);
    } else {
        bg_buffer url = {0};
        const bergy_status status = bg_rest_append_url(&url, signer->client, BG_REST_SIGN, name, error);
        signer->url = bg_buffer_move_to_arena(&url, arena);
        BG_TRY(status);
    }
    BG_TRY_ALLOC(signer->url && read_headers(bg_json_member(settings, "headers"), arena, &signer->headers) &&
                     bg_rest_read_properties(bg_json_member(settings, "properties"), arena, &signer->passed),
                 error);
    return BERGY_OK;
}

static void put_request(bg_buffer *out, const bg_rest_signer *signer, const char *region,
                        const bg_http_attempt *attempt) {
    bg_json_open(out, NULL, '{');
    bg_json_put_text(out, "region", region);
    bg_json_put_text(out, "method", attempt->method);
    bg_json_put_text(out, "uri", attempt->url);
    bg_json_open(out, "headers", '{');
    for (size_t i = 0; i < attempt->headers.count; i++) {
        bg_json_open(out, attempt->headers.items[i].key, '[');
        bg_json_put_text(out, NULL, attempt->headers.items[i].value);
        bg_json_close(out, ']');
    }
    bg_json_close(out, '}');
    if (signer->passed.count > 0) {
        bg_properties_put_json(out, "properties", &signer->passed);
    }
    /* Only the body of a batch delete says which files the request touches. */
    if (strcmp(attempt->method, "POST") == 0 &&
        bg_bytes_starts_with(bg_url_parse(attempt->url).query, bg_bytes_of_text("delete"))) {
        bg_json_begin_value(out, "body");
        bg_json_append_string(out, attempt->body);
    }
    bg_json_close(out, '}');
}

static bergy_status take_signature(const bg_rest_call *call, bg_http_attempt *attempt, bergy_error *error) {
    const char *url = bg_json_string(bg_json_member(call->reply, "uri"));
    const bg_json *headers = bg_json_member(call->reply, "headers");
    if (!url || !headers) {
        return bg_rest_call_lacks(call, "a signed request", error);
    }
    attempt->url = bg_arena_text(attempt->arena, url);
    BG_TRY_ALLOC(attempt->url && read_headers(headers, attempt->arena, &attempt->headers), error);
    return BERGY_OK;
}

bergy_status bg_rest_signer_sign(const bg_rest_signer *signer, const char *token, const char *region,
                                 bg_http_attempt *attempt, bergy_error *error) {
    bg_rest_call call = {signer->client, "POST", .headers = &signer->headers, .pass = {token}};
    bg_buffer_append_text(&call.url, signer->url);
    put_request(&call.body, signer, region, attempt);
    bergy_status status = bg_rest_call_send(&call, error);
    if (status == BERGY_OK) {
        status = take_signature(&call, attempt, error);
    } else {
        bg_error_add_context(error, "the catalog did not sign the request");
    }
    return bg_rest_call_end(&call, status);
}
