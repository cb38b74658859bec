#include "catalog/glue/client.h"

#include "base/text.h"
#include "storage/http/complaint.h"
#include "storage/http/url.h"

#define PREFIX "glue."
#define MOST_RETRIES 99

typedef struct glue_call {
    bg_glue *glue;
    const bg_glue_action *action;
    bg_arena arena;
    bg_credentials credentials;
    uint64_t refused;
} glue_call;

bergy_status bg_glue_configure(bg_glue *glue, const bergy_properties *properties, bg_arena *arena,
                               bergy_error *error) {
    int64_t retries = -1;
    glue->skips_archive = true;
    glue->catalog_id = bergy_properties_get(properties, PREFIX "id");
    BG_TRY(bg_properties_get_bool(properties, PREFIX "skip-archive", &glue->skips_archive, error));
    BG_TRY(bg_properties_get_int(properties, PREFIX "max-retries", 0, MOST_RETRIES, &retries, error));
    bool uses_lake_formation = false;
    BG_TRY(bg_properties_get_bool(properties, PREFIX "lakeformation-enabled", &uses_lake_formation, error));
    if (uses_lake_formation) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       PREFIX "lakeformation-enabled is not supported: use Glue's REST endpoint for that");
    }

    BG_TRY(bg_aws_chain_create(properties, PREFIX, &glue->chain, error));
    glue->http = *bg_aws_chain_settings(glue->chain);
    glue->http.attempts = retries < 0 ? glue->http.attempts : retries + 1;
    glue->region = bg_aws_chain_region(glue->chain);
    if (!glue->region || !bg_aws_is_region(glue->region)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "Glue needs a region, such as us-east-1: set " PREFIX
                       "region, client.region or AWS_REGION");
    }
    const char *endpoint = bergy_properties_get(properties, PREFIX "endpoint");
    endpoint = endpoint ? endpoint : bg_aws_chain_endpoint(glue->chain, "GLUE");
    glue->url =
        endpoint ? bg_arena_format(arena, "%s%s", endpoint, bg_url_parse(endpoint).path.size ? "" : "/")
                 : bg_arena_format(arena, "https://glue.%s.%s/", glue->region, bg_aws_domain(glue->region));
    BG_TRY_ALLOC(glue->url, error);
    return BERGY_OK;
}

bg_buffer bg_glue_request(const bg_session *session, const char *key, const char *text) {
    bg_buffer request = {0};
    bg_json_open(&request, NULL, '{');
    bg_json_put_text(&request, "CatalogId", ((const bg_glue *)session->catalog->state)->catalog_id);
    bg_json_put_text(&request, key, text);
    return request;
}

static bergy_status sign(void *context, bg_http_attempt *attempt, bergy_error *error) {
    glue_call *call = context;
    BG_TRY(bg_aws_chain_get(call->glue->chain, call->refused, &call->arena, &call->credentials, error));
    const bg_aws_keys keys = bg_aws_keys_of(&call->credentials);
    if (!keys.id) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "Glue needs AWS credentials, and none were found");
    }
    return bg_sigv4_sign(&keys, call->glue->region, "glue", attempt, error);
}

/* AWS names an error in a header, in the body, or in both, with other words before or after it. */
static bool is_error(const bg_http_response *response, const char *name) {
    const char *header = bergy_properties_get(&response->headers, "x-amzn-errortype");
    return (header && strstr(header, name)) || strstr(bg_complaint_of(response).code, name);
}

/* Glue gives these with the status 400, though it may have acted, and may do better next time. */
static bool has_faltered(const bg_http_response *response) {
    return is_error(response, "OperationTimeout") || is_error(response, "InternalService") ||
           is_error(response, "RequestTimeout") || is_error(response, "FederationSourceRetryable");
}

static bg_http_verdict judge(void *context, const bg_http_response *response) {
    glue_call *call = context;
    if (response->status / 100 != BG_HTTP_BAD_REQUEST / 100) {
        return BG_HTTP_AS_USUAL;
    }
    const bg_complaint complaint = bg_complaint_of(response);
    if (bg_complaint_is_throttling(&complaint) || (!call->action->is_once && has_faltered(response))) {
        return BG_HTTP_BACK_OFF;
    }
    if (!call->refused && (is_error(response, "ExpiredToken") || is_error(response, "UnrecognizedClient"))) {
        call->refused = call->credentials.version;
        return BG_HTTP_RESEND;
    }
    return BG_HTTP_AS_USUAL;
}

static bergy_status status_of(const bg_glue_action *action, const bg_http_response *response) {
    if (response->status >= BG_HTTP_SERVER_ERROR || response->status == BG_HTTP_REQUEST_TIMEOUT ||
        has_faltered(response) || is_error(response, "FederationSource")) {
        return action->is_once ? BERGY_COMMIT_UNKNOWN : BERGY_IO_FAILED;
    }
    if (action->missing && is_error(response, "EntityNotFound")) {
        return action->missing;
    }
    if (action->taken && is_error(response, "AlreadyExists")) {
        return action->taken;
    }
    if (is_error(response, "ConcurrentModification") || is_error(response, "VersionMismatch")) {
        return BERGY_COMMIT_CONFLICT;
    }
    const bool is_invalid = is_error(response, "InvalidInput") || is_error(response, "Validation");
    return is_invalid ? BERGY_INVALID_ARGUMENT : BERGY_IO_FAILED;
}

static bergy_status fail(const glue_call *call, const bg_glue_action *action,
                         const bg_http_response *response, bergy_error *error) {
    const bg_aws_keys keys = bg_aws_keys_of(&call->credentials);
    bg_complaint complaint = bg_complaint_of(response);
    bg_complaint_redact(&complaint, keys.secret);
    bg_complaint_redact(&complaint, keys.session_token);
    const bergy_status status = status_of(action, response);
    bg_error_set(error, status, "%.*s", BG_COMPLAINT_SHOWN, complaint.text);
    if (status == BERGY_IO_FAILED) {
        bg_error_add_context(error, "%s, with credentials from %s", bg_url_shown(call->glue->url).text,
                             call->credentials.source);
    }
    return status;
}

static bergy_status read_reply(const bg_http_response *response, bg_arena *arena, const bg_json **reply,
                               bergy_error *error) {
    bg_bytes body = bg_buffer_bytes(&response->body);
    BG_TRY_ALLOC(bg_arena_keep_bytes(arena, &body), error);
    const bergy_status status = bg_json_parse(body, arena, reply, error);
    if (status == BERGY_NO_MEMORY || (status == BERGY_OK && (*reply)->kind == BG_JSON_OBJECT)) {
        return status;
    }
    return BG_FAIL(error, BERGY_IO_FAILED, "the reply is no JSON object");
}

static bergy_status post(glue_call *call, const bg_glue_action *action, bg_bytes body,
                         bg_http_response *response, bergy_error *error) {
    bg_property headers[] = {{"content-type", "application/x-amz-json-1.1"},
                             {"x-amz-target", bg_arena_format(&call->arena, "AWSGlue.%s", action->name)}};
    BG_TRY_ALLOC(headers[1].value, error);
    const bg_http_request request = {&call->glue->http,
                                     "POST",
                                     call->glue->url,
                                     &(bergy_properties){headers, BG_COUNT_OF(headers)},
                                     body,
                                     .is_once = action->is_once,
                                     .prepare = sign,
                                     .judge = judge,
                                     .context = call,
                                     .clock_lead_ms = &call->glue->clock_lead_ms};
    bergy_error cause;
    const bergy_status status = bg_http_send(&request, response, &cause);
    if (status != BERGY_OK) {
        const bergy_status outcome =
            action->is_once && response->may_have_arrived ? BERGY_COMMIT_UNKNOWN : status;
        return BG_FAIL(error, outcome, "%s", cause.message);
    }
    return bg_http_succeeded(&request, response) ? BERGY_OK : fail(call, action, response, error);
}

bergy_status bg_glue_call(const bg_session *session, const bg_glue_action *action, bg_buffer *request,
                          bg_arena *arena, const bg_json **reply, bergy_error *error) {
    glue_call call = {session->catalog->state, action};
    bg_http_response response = {0};
    bg_json_close(request, '}');
    bergy_status status = bg_buffer_check(request, error);
    if (status == BERGY_OK) {
        status = post(&call, action, bg_buffer_bytes(request), &response, error);
    }
    if (status == BERGY_OK && reply) {
        status = read_reply(&response, arena, reply, error);
    }
    if (status != BERGY_OK) {
        bg_error_add_context(error, "Glue's %s", action->name);
    }
    bg_http_response_release(&response);
    bg_arena_release(&call.arena);
    bg_buffer_release(request);
    return status;
}

bool bg_glue_get_parameters(const bg_json *object, bergy_properties *parameters, bg_arena *arena) {
    const bg_json *map = bg_json_member(object, "Parameters");
    for (const bg_json *item = map && map->kind == BG_JSON_OBJECT ? map->first : NULL; item;
         item = item->next) {
        if (bg_json_string(item) && !bg_properties_set(parameters, arena, item->key, bg_json_string(item))) {
            return false;
        }
    }
    return true;
}

void bg_glue_put_parameters(bg_buffer *out, const bergy_properties *parameters) {
    bg_json_open(out, "Parameters", '{');
    for (size_t i = 0; i < parameters->count; i++) {
        bg_json_put_text(out, parameters->items[i].key, parameters->items[i].value);
    }
    bg_json_close(out, '}');
}

void bg_glue_copy_members(bg_buffer *out, const bg_json *object, const char *const *keys) {
    for (; *keys; keys++) {
        if (bg_json_member(object, *keys)) {
            bg_json_put_tree(out, *keys, bg_json_member(object, *keys));
        }
    }
}
