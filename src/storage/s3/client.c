#include "storage/s3/client.h"

#include "base/text.h"
#include "storage/http/url.h"
#include "storage/http/xml.h"
#include "storage/identity.h"

#define DEFAULT_REGION "us-east-1"
#define REMOTE_SIGNING "the catalog's remote signing"
#define LONGEST_LABEL 63

static bool is_signed_remotely(const bg_s3 *self) {
    return self->base.lender && self->base.lender->sign;
}

static const char *region_of(const bg_store_call *call) {
    bg_s3 *self = (bg_s3 *)call->store;
    pthread_mutex_lock(&self->lock);
    const char *const choices[] = {bergy_properties_get(&self->regions, call->object->bucket),
                                   bg_setting(&call->credentials.values, "s3.region"),
                                   bg_setting(&call->credentials.values, "client.region"),
                                   bg_aws_chain_region(self->chain)};
    pthread_mutex_unlock(&self->lock);
    for (size_t i = 0; i < BG_COUNT_OF(choices); i++) {
        if (choices[i] && bg_aws_is_region(choices[i])) {
            return choices[i];
        }
    }
    return DEFAULT_REGION;
}

/* A dot would take the host out of the reach of the wildcard certificate. */
static bool is_host_label(const char *bucket) {
    const size_t size = strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return !bucket[size] && size <= LONGEST_LABEL;
}

static bergy_status address(const bg_store_call *call, const char *region, bg_http_attempt *attempt,
                            bergy_error *error) {
    const bg_s3 *self = (bg_s3 *)call->store;
    const char *bucket = call->object->bucket;
    const bool is_by_host = self->addressing == BG_S3_BY_HOST ||
                            (self->addressing == BG_S3_BY_HOST_IF_ABLE && is_host_label(bucket));
    if (*bucket == '.' || strpbrk(bucket, is_by_host ? "@:$" : "@")) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "that is no valid name for a bucket");
    }
    const char *endpoint = self->endpoint ? self->endpoint
                                          : bg_arena_format(attempt->arena, "https://s3.%s%s.%s",
                                                            self->is_dual_stack ? "dualstack." : "", region,
                                                            bg_aws_domain(region));
    BG_TRY_ALLOC(endpoint, error);

    bg_buffer url = {0};
    if (is_by_host) {
        const char *host = (const char *)bg_url_parse(endpoint).host.data;
        bg_buffer_append_format(&url, "%.*s%s.%s%s", (int)(host - endpoint), endpoint, bucket, host,
                                *attempt->url == '/' ? "" : "/");
    } else {
        bg_buffer_append_format(&url, "%s/", endpoint);
        bg_url_append_encoded(&url, bg_bytes_of_text(bucket), "");
    }
    bg_buffer_append_text(&url, attempt->url);
    attempt->url = bg_buffer_move_to_arena(&url, attempt->arena);
    BG_TRY_ALLOC(attempt->url, error);
    return BERGY_OK;
}

static bool can_use(const bg_store_call *call) {
    return bg_aws_keys_of(&call->credentials).id;
}

static bergy_status prepare(void *context, bg_http_attempt *attempt, bergy_error *error) {
    bg_store_call *call = context;
    const bg_s3 *self = (bg_s3 *)call->store;
    if (is_signed_remotely(self)) {
        call->credentials.source = REMOTE_SIGNING;
    } else {
        BG_TRY(bg_call_find_credentials(call, error));
    }
    const char *region = region_of(call);
    call->region = region;
    BG_TRY(address(call, region, attempt, error));

    /* An object's bytes have a cheaper checksum, unless the call has set this one. */
    if (!bergy_properties_get(&attempt->headers, BG_AWS_PAYLOAD_HEADER)) {
        const char *hash = BG_AWS_UNSIGNED_PAYLOAD;
        if (!is_signed_remotely(self) && (attempt->body.size == 0 || strcmp(attempt->method, "PUT") != 0)) {
            BG_TRY(bg_sigv4_hash(attempt->body, attempt->arena, &hash, error));
        }
        BG_TRY_ALLOC(bg_properties_set(&attempt->headers, attempt->arena, BG_AWS_PAYLOAD_HEADER, hash),
                     error);
    }
    if (is_signed_remotely(self)) {
        return self->base.lender->sign(self->base.lender->context, region, attempt, error);
    }
    const bg_aws_keys keys = bg_aws_keys_of(&call->credentials);
    return keys.id ? bg_sigv4_sign(&keys, region, "s3", attempt, error) : BERGY_OK;
}

/* Only the region's name is taken from a redirect, never an address. */
static bool learn_region(bg_store_call *call, const bg_http_response *response) {
    const char *region = bergy_properties_get(&response->headers, "x-amz-bucket-region");
    const bg_xml *root;
    if (!region && response->body.size > 0 &&
        bg_xml_parse(bg_buffer_bytes(&response->body), &call->arena, &root, NULL) == BERGY_OK) {
        region = bg_xml_child_text(root, "Region");
    }
    if (!region || !bg_aws_is_region(region) || bg_text_equal(region, call->region)) {
        return false;
    }
    bg_s3 *self = (bg_s3 *)call->store;
    pthread_mutex_lock(&self->lock);
    const bool is_noted = bg_properties_set(&self->regions, &self->arena, call->object->bucket, region);
    pthread_mutex_unlock(&self->lock);
    return is_noted;
}

static bool is_broken_listing(const bg_store_call *call, const bg_http_response *response) {
    static const char end[] = "ListBucketResult>";
    const bg_bytes body = bg_trim(bg_buffer_bytes(&response->body));
    return bg_text_after(call->request.url, "?list-type=") &&
           (body.size < strlen(end) || memcmp(body.data + body.size - strlen(end), end, strlen(end)) != 0);
}

/* A long POST or a listing starts its reply with 200, and may then end it with an error, or with nothing. */
static bool lacks_result(bg_store_call *call, const bg_http_response *response) {
    const bg_xml *root;
    return response->body.size == 0 ||
           bg_xml_parse(bg_buffer_bytes(&response->body), &call->arena, &root, NULL) != BERGY_OK;
}

static bg_http_verdict judge(void *context, const bg_http_response *response) {
    static const char *const stale[] = {"ExpiredToken", "InvalidToken", "TokenRefreshRequired",
                                        "InvalidTokenId", NULL};
    /* Among them are the words for bytes that were damaged on their way. */
    static const char *const passing[] = {"InternalError",
                                          "ServiceUnavailable",
                                          "RequestTimeout",
                                          "OperationAborted",
                                          "IncompleteBody",
                                          "BadDigest",
                                          "XAmzContentChecksumMismatch",
                                          "XAmzContentSHA256Mismatch",
                                          NULL};
    bg_store_call *call = context;
    const int status = response->status;
    const bool is_success = bg_http_succeeded(&call->request, response);
    if (is_success && strcmp(call->request.method, "POST") != 0 && !is_broken_listing(call, response)) {
        return BG_HTTP_ACCEPT;
    }
    if (status >= BG_HTTP_MOVED && status <= BG_HTTP_BAD_REQUEST && learn_region(call, response)) {
        return BG_HTTP_RESEND;
    }
    const bg_complaint complaint = bg_complaint_of(response);
    if (status == BG_HTTP_UNAUTHORIZED || status == BG_HTTP_FORBIDDEN ||
        bg_complaint_is_among(&complaint, stale)) {
        return bg_call_renew(call);
    }
    return bg_complaint_is_among(&complaint, passing) || bg_complaint_is_throttling(&complaint) ||
                   (is_success && lacks_result(call, response))
               ? BG_HTTP_BACK_OFF
               : BG_HTTP_AS_USUAL;
}

static void redact(const bg_store_call *call, bg_complaint *complaint) {
    const bg_aws_keys keys = bg_aws_keys_of(&call->credentials);
    bg_complaint_redact(complaint, keys.secret);
    bg_complaint_redact(complaint, keys.session_token);
    bg_complaint_redact(complaint, bergy_properties_get(&call->headers, BG_S3_CUSTOMER_KEY_HEADER));
}

const bg_store_protocol *bg_s3_protocol(void) {
    static const bg_store_protocol protocol = {prepare, judge, can_use, redact};
    return &protocol;
}

bergy_status bg_s3_name_credentials(bg_store *store, const bg_object *object, bg_arena *arena,
                                    const char **source, bergy_error *error) {
    *source = REMOTE_SIGNING;
    return is_signed_remotely((bg_s3 *)store) ? BERGY_OK
                                              : bg_call_name_credentials(store, object, arena, source, error);
}
