#include "storage/aws/sigv4.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "storage/http/crypto.h"
#include "storage/http/url.h"

#include <time.h>

#define ALGORITHM "AWS4-HMAC-SHA256"
#define DATE_SIZE 8

typedef struct signing {
    const bg_aws_keys *keys;
    const char *region;
    const char *service;
    char time[sizeof "YYYYMMDDTHHMMSSZ"];
    const char *scope;
    const char *payload_hash;
    const char *signed_headers;
} signing;

static const char *hex_of(const uint8_t digest[BG_SHA256_SIZE], bg_arena *arena) {
    bg_buffer text = {0};
    bg_append_hex(&text, bg_bytes_of(digest, BG_SHA256_SIZE));
    char *hex = bg_buffer_move_to_arena(&text, arena);
    if (hex) {
        bg_make_lower(hex);
    }
    return hex;
}

bergy_status bg_sigv4_hash(bg_bytes data, bg_arena *arena, const char **hash, bergy_error *error) {
    uint8_t digest[BG_SHA256_SIZE];
    BG_TRY(bg_sha256(data, digest, error));
    *hash = hex_of(digest, arena);
    BG_TRY_ALLOC(*hash, error);
    return BERGY_OK;
}

/* Proxies drop a scheme's own port, so it is not signed. */
static const char *host_of(const char *text, bg_arena *arena) {
    const bg_url url = bg_url_parse(text);
    char *host = bg_arena_copy(arena, url.host.data, url.host.size);
    const char *usual_port = bg_equal_ignoring_case(url.scheme, "https") ? ":443" : ":80";
    if (host && bg_text_ends_with(host, usual_port)) {
        host[url.host.size - strlen(usual_port)] = '\0';
    }
    return host;
}

static bergy_status add_headers(signing *self, bg_http_attempt *attempt, bergy_error *error) {
    const time_t now = (bg_clock_now_ms() + attempt->clock_lead_ms) / BG_MILLIS_PER_SECOND;
    struct tm parts;
    if (!gmtime_r(&now, &parts) || !strftime(self->time, sizeof self->time, "%Y%m%dT%H%M%SZ", &parts)) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the clock is too far off to sign a request");
    }
    bergy_properties *headers = &attempt->headers;
    bg_arena *arena = attempt->arena;
    const char *host = host_of(attempt->url, arena);
    const char *token = self->keys->session_token;
    bg_properties_remove(headers, "authorization");
    BG_TRY_ALLOC(host && bg_properties_set(headers, arena, "host", host) &&
                     bg_properties_set(headers, arena, "x-amz-date", self->time) &&
                     (!token || bg_properties_set(headers, arena, "x-amz-security-token", token)),
                 error);
    return BERGY_OK;
}

/* Services other than S3 drop empty and dotted segments. */
static void append_normal_path(bg_buffer *text, bg_bytes path) {
    const size_t start = text->size;
    bg_buffer_append_byte(text, '/');
    for (size_t at = 0; at < path.size && !text->failed;) {
        const uint8_t *slash = memchr(path.data + at, '/', path.size - at);
        const bg_bytes segment =
            bg_bytes_of(path.data + at, slash ? (size_t)(slash - path.data) - at : path.size - at);
        at += segment.size + 1;
        if (bg_equal_ignoring_case(segment, "..")) {
            text->size -= text->size > start + 1;
            while (text->data[text->size - 1] != '/') {
                text->size--;
            }
        } else if (segment.size > 0 && !bg_equal_ignoring_case(segment, ".")) {
            bg_url_append_encoded(text, segment, "");
            bg_buffer_append_text(text, slash ? "/" : "");
        }
    }
}

static void append_target(bg_buffer *text, const signing *self, const bg_http_attempt *attempt) {
    const bg_bytes path = bg_url_parse(attempt->url).path;
    if (strcmp(self->service, "s3") == 0 && path.size > 0) {
        bg_buffer_append(text, path.data, path.size);
    } else {
        append_normal_path(text, path);
    }
    bg_buffer_append_byte(text, '\n');

    bergy_properties query;
    if (!bg_url_sorted_parameters(attempt->url, true, attempt->arena, &query)) {
        text->failed = true;
        return;
    }
    for (size_t i = 0; i < query.count; i++) {
        bg_buffer_append_format(text, "%s%s=%s", i ? "&" : "", query.items[i].key, query.items[i].value);
    }
    bg_buffer_append_byte(text, '\n');
}

static void append_collapsed(bg_buffer *text, const char *value) {
    const bg_bytes trimmed = bg_trim(bg_bytes_of_text(value));
    for (size_t i = 0; i < trimmed.size; i++) {
        if (!bg_is_space(trimmed.data[i])) {
            bg_buffer_append_byte(text, trimmed.data[i]);
        } else if (!bg_is_space(trimmed.data[i + 1])) {
            bg_buffer_append_byte(text, ' ');
        }
    }
}

static bergy_status hash_request(signing *self, bg_http_attempt *attempt, const char **hash,
                                 bergy_error *error) {
    bg_buffer text = {0};
    bg_buffer names = {0};
    bg_buffer_append_format(&text, "%s\n", attempt->method);
    append_target(&text, self, attempt);
    bg_sort_pairs(&attempt->headers);
    for (size_t i = 0; i < attempt->headers.count; i++) {
        const bg_property *header = &attempt->headers.items[i];
        if (strcmp(header->key, "user-agent") != 0) {
            bg_buffer_append_format(&names, "%s%s", names.size ? ";" : "", header->key);
            bg_buffer_append_format(&text, "%s:", header->key);
            append_collapsed(&text, header->value);
            bg_buffer_append_byte(&text, '\n');
        }
    }
    self->signed_headers = bg_buffer_move_to_arena(&names, attempt->arena);
    if (self->signed_headers) {
        bg_buffer_append_format(&text, "\n%s\n%s", self->signed_headers, self->payload_hash);
    }
    const bergy_status status = text.failed || !self->signed_headers
                                    ? BG_FAIL_MEMORY(error)
                                    : bg_sigv4_hash(bg_buffer_bytes(&text), attempt->arena, hash, error);
    bg_buffer_release(&text);
    return status;
}

/* Each step's digest is the key of the next. */
static bergy_status compute_signature(const signing *self, const char *request_hash, bg_arena *arena,
                                      const char **signature, bergy_error *error) {
    const char *secret = bg_arena_format(arena, "AWS4%s", self->keys->secret);
    const char *date = bg_arena_copy(arena, self->time, DATE_SIZE);
    const char *text =
        bg_arena_format(arena, ALGORITHM "\n%s\n%s\n%s", self->time, self->scope, request_hash);
    BG_TRY_ALLOC(secret && date && text, error);

    const char *const steps[] = {date, self->region, self->service, "aws4_request", text};
    uint8_t digests[BG_COUNT_OF(steps)][BG_SHA256_SIZE];
    bg_bytes key = bg_bytes_of_text(secret);
    for (size_t i = 0; i < BG_COUNT_OF(steps); i++) {
        BG_TRY(bg_hmac_sha256(key, bg_bytes_of_text(steps[i]), digests[i], error));
        key = bg_bytes_of(digests[i], BG_SHA256_SIZE);
    }
    *signature = hex_of(key.data, arena);
    BG_TRY_ALLOC(*signature, error);
    return BERGY_OK;
}

bergy_status bg_sigv4_sign(const bg_aws_keys *keys, const char *region, const char *service,
                           bg_http_attempt *attempt, bergy_error *error) {
    bg_arena *arena = attempt->arena;
    signing self = {keys, region, service,
                    .payload_hash = bergy_properties_get(&attempt->headers, BG_AWS_PAYLOAD_HEADER)};
    if (!self.payload_hash) {
        BG_TRY(bg_sigv4_hash(attempt->body, arena, &self.payload_hash, error));
    }
    BG_TRY(add_headers(&self, attempt, error));
    self.scope = bg_arena_format(arena, "%.*s/%s/%s/aws4_request", DATE_SIZE, self.time, region, service);
    BG_TRY_ALLOC(self.scope, error);

    const char *request_hash;
    const char *signature;
    BG_TRY(hash_request(&self, attempt, &request_hash, error));
    BG_TRY(compute_signature(&self, request_hash, arena, &signature, error));
    const char *authorization =
        bg_arena_format(arena, ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s", keys->id,
                        self.scope, self.signed_headers, signature);
    BG_TRY_ALLOC(authorization && bg_properties_set(&attempt->headers, arena, "authorization", authorization),
                 error);
    return BERGY_OK;
}
