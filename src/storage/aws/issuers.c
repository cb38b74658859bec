#include "storage/aws/issuers.h"

#include "base/text.h"
#include "storage/aws/chain.h"
#include "storage/http/complaint.h"
#include "storage/http/url.h"
#include "storage/http/xml.h"
#include "storage/identity.h"

#include <arpa/inet.h>

#define KEY_ID "s3.access-key-id"
#define SECRET "s3.secret-access-key"
#define SESSION_TOKEN "s3.session-token"

#define CONTAINER_AGENT "http://169.254.170.2"
#define INSTANCE_METADATA "http://169.254.169.254"
#define INSTANCE_METADATA_IPV6 "http://[fd00:ec2::254]"
#define INSTANCE_ROLES "meta-data/iam/security-credentials/"
#define LOOPBACK_NETWORK 127
#define METHOD_NOT_ALLOWED 405

bg_aws_keys bg_aws_keys_of(const bg_credentials *credentials) {
    const bergy_properties *values = &credentials->values;
    const char *secret = bg_setting(values, SECRET);
    return (bg_aws_keys){secret ? bg_setting(values, KEY_ID) : NULL, secret,
                         bg_setting(values, SESSION_TOKEN)};
}

bergy_status bg_aws_set_keys(bg_aws_keys keys, const char *source, bg_arena *arena,
                             bg_credentials *credentials, bergy_error *error) {
    BG_TRY_ALLOC(source, error);
    if (!keys.id || !keys.secret || !*keys.id || !*keys.secret) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the AWS credentials from %s lack %s", source,
                       keys.id ? "a secret access key" : "an access key id");
    }
    *credentials = (bg_credentials){.source = source};
    bergy_properties *values = &credentials->values;
    BG_TRY_ALLOC(
        bg_properties_set(values, arena, KEY_ID, keys.id) &&
            bg_properties_set(values, arena, SECRET, keys.secret) &&
            (!keys.session_token || bg_properties_set(values, arena, SESSION_TOKEN, keys.session_token)),
        error);
    return BERGY_OK;
}

static bergy_status take_issued(bg_aws_keys keys, const char *expiration, const char *source, bg_arena *arena,
                                bg_credentials *credentials, bergy_error *error) {
    BG_TRY_ALLOC(source, error);
    if (!keys.id || !keys.secret) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the reply for %s holds no keys", source);
    }
    BG_TRY(bg_aws_set_keys(keys, source, arena, credentials, error));
    /* Keys with no known end are renewed once they are refused. */
    if (!bg_parse_instant_ms(expiration, &credentials->expires_ms)) {
        credentials->expires_ms = 0;
    }
    return BERGY_OK;
}

typedef struct sts_call {
    const bg_sts *sts;
    bg_aws_keys keys;      /* that sign it, or else */
    const char *web_token; /* that it carries */
} sts_call;

static bergy_status sign_for_sts(void *context, bg_http_attempt *attempt, bergy_error *error) {
    const sts_call *call = context;
    return call->web_token ? BERGY_OK : bg_sigv4_sign(&call->keys, call->sts->region, "sts", attempt, error);
}

static bg_http_verdict judge_sts(void *context, const bg_http_response *response) {
    (void)context;
    const bg_complaint complaint = bg_complaint_of(response);
    return bg_complaint_is_throttling(&complaint) || strcmp(complaint.code, "IDPCommunicationError") == 0
               ? BG_HTTP_BACK_OFF
               : BG_HTTP_AS_USUAL;
}

static bergy_status call_sts(sts_call call, const bg_aws_role *role, const char *source, bg_arena *arena,
                             bg_credentials *credentials, bergy_error *error) {
    bg_buffer form = {0};
    bg_form_append(&form, "Action", call.web_token ? "AssumeRoleWithWebIdentity" : "AssumeRole");
    bg_form_append(&form, "Version", "2011-06-15");
    bg_form_append(&form, "RoleArn", role->arn);
    bg_form_append(&form, "RoleSessionName", role->session_name ? role->session_name : "bergy");
    bg_form_append(&form, "ExternalId", call.web_token ? NULL : role->external_id);
    bg_form_append(&form, "DurationSeconds", role->seconds);
    bg_form_append(&form, "WebIdentityToken", call.web_token);
    const char *body = bg_buffer_move_to_arena(&form, arena);
    BG_TRY_ALLOC(body, error);

    const bergy_properties headers = {&(bg_property){"content-type", "application/x-www-form-urlencoded"}, 1};
    _Atomic int64_t clock_lead_ms = 0;
    const bg_http_request request = {call.sts->settings,
                                     "POST",
                                     call.sts->endpoint,
                                     &headers,
                                     bg_bytes_of_text(body),
                                     .prepare = sign_for_sts,
                                     .judge = judge_sts,
                                     .context = &call,
                                     .clock_lead_ms = &clock_lead_ms};
    const char *const secrets[] = {call.web_token ? call.web_token : call.keys.secret,
                                   call.keys.session_token, NULL};
    const char *reply;
    BG_TRY_IN(bg_identity_ask(&request, secrets, arena, &reply, NULL, error), error,
              "cannot assume the role %s", role->arn);

    const bg_xml *root = NULL;
    BG_TRY_ALLOC(bg_xml_parse(bg_bytes_of_text(reply), arena, &root, NULL) != BERGY_NO_MEMORY, error);
    const bg_xml *issued = bg_xml_child(
        bg_xml_child(root, call.web_token ? "AssumeRoleWithWebIdentityResult" : "AssumeRoleResult"),
        "Credentials");
    const bg_aws_keys keys = {bg_xml_child_text(issued, "AccessKeyId"),
                              bg_xml_child_text(issued, "SecretAccessKey"),
                              bg_xml_child_text(issued, "SessionToken")};
    return take_issued(keys, bg_xml_child_text(issued, "Expiration"), source, arena, credentials, error);
}

bergy_status bg_aws_assume_role(const bg_sts *sts, const bg_aws_role *role, bg_arena *arena,
                                bg_credentials *credentials, bergy_error *error) {
    const char *source =
        bg_arena_format(arena, "the role %s, assumed with %s", role->arn, credentials->source);
    return call_sts((sts_call){sts, bg_aws_keys_of(credentials)}, role, source, arena, credentials, error);
}

bergy_status bg_aws_ask_web_identity(const bg_sts *sts, const bg_aws_role *role, const char *token_file,
                                     bg_arena *arena, bg_credentials *credentials, bergy_error *error) {
    if (!role->arn) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the web identity in %s needs a role's ARN",
                       token_file);
    }
    sts_call call = {sts};
    BG_TRY(bg_identity_read_file(token_file, false, arena, &call.web_token, error));
    const char *source = bg_arena_format(arena, "the role %s, assumed with a web identity", role->arn);
    return call_sts(call, role, source, arena, credentials, error);
}

static bergy_status ask_nearby(const char *url, bg_property header, const char *source, bg_arena *arena,
                               bg_credentials *credentials, bergy_error *error) {
    BG_TRY_ALLOC(url && source, error);
    const bergy_properties headers = {&header, header.value != NULL};
    const bg_http_request request = {bg_identity_nearby(false), "GET", url, &headers};
    const char *body;
    BG_TRY_IN(bg_identity_ask(&request, (const char *[]){header.value, NULL}, arena, &body, NULL, error),
              error, "no keys from %s", source);
    const bg_json *reply = NULL;
    const bergy_status parsed = bg_json_parse(bg_bytes_of_text(body), arena, &reply, NULL);
    BG_TRY_ALLOC(parsed != BERGY_NO_MEMORY, error);
    reply = parsed == BERGY_OK ? reply : bg_json_empty();
    const bg_aws_keys keys = {bg_json_string(bg_json_member(reply, "AccessKeyId")),
                              bg_json_string(bg_json_member(reply, "SecretAccessKey")),
                              bg_json_string(bg_json_member(reply, "Token"))};
    return take_issued(keys, bg_json_string(bg_json_member(reply, "Expiration")), source, arena, credentials,
                       error);
}

/* Keys must not cross a network in the clear. */
static bool is_safe_for_keys(const char *text) {
    static const char *const agents[] = {"localhost", "[::1]", "169.254.170.2", "169.254.170.23",
                                         "[fd00:ec2::23]"};
    const bg_url url = bg_url_parse(text);
    const char *host = (const char *)url.host.data;
    const size_t size = BG_MIN(*host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":"), url.host.size);
    char name[INET6_ADDRSTRLEN] = {0};
    memcpy(name, host, size < sizeof name ? size : 0);
    uint8_t address[sizeof(struct in_addr)];
    bool is_near = inet_pton(AF_INET, name, address) == 1 && address[0] == LOOPBACK_NETWORK;
    for (size_t i = 0; i < BG_COUNT_OF(agents); i++) {
        is_near = is_near || strcmp(name, agents[i]) == 0;
    }
    return bg_equal_ignoring_case(url.scheme, "https") || (is_near && url.user.size == 0);
}

bergy_status bg_aws_ask_container(bg_arena *arena, bg_credentials *credentials, bergy_error *error) {
    const char *path = bg_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *url = bg_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    if (path) {
        url = bg_arena_format(arena, CONTAINER_AGENT "/%s", path + (*path == '/'));
    } else if (!url) {
        return BERGY_OK;
    } else if (!is_safe_for_keys(url)) {
        return BG_FAIL(
            error, BERGY_INVALID_ARGUMENT,
            "AWS_CONTAINER_CREDENTIALS_FULL_URI must use https, or name loopback or the container's agent");
    }
    bg_property header = {"authorization", bg_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN")};
    const char *token_file = bg_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    if (token_file) {
        BG_TRY(bg_identity_read_file(token_file, false, arena, &header.value, error));
    }
    return ask_nearby(url, header, "the container's role", arena, credentials, error);
}

static const char *instance_url(const char *endpoint, const char *path, const char *name, bg_arena *arena) {
    const char *mode = bg_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE");
    const char *base = bg_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    base = base ? base : endpoint;
    if (!base) {
        const bool is_ipv6 = mode && bg_equal_ignoring_case(bg_bytes_of_text(mode), "ipv6");
        base = is_ipv6 ? INSTANCE_METADATA_IPV6 : INSTANCE_METADATA;
    }
    bg_buffer url = {0};
    bg_buffer_append_format(&url, "%.*s/latest/%s", bg_url_base_size(base), base, path);
    bg_url_append_encoded(&url, bg_bytes_of(name, strcspn(name, "\r\n")), "+=,@");
    return bg_buffer_move_to_arena(&url, arena);
}

bergy_status bg_aws_ask_instance(const char *endpoint, bg_arena *arena, bg_credentials *credentials,
                                 bergy_error *error) {
    if (bg_variable_is_true("AWS_EC2_METADATA_DISABLED")) {
        return BERGY_OK;
    }
    const char *token_url = instance_url(endpoint, "api/token", "", arena);
    const char *roles_url = instance_url(endpoint, INSTANCE_ROLES, "", arena);
    BG_TRY_ALLOC(token_url && roles_url, error);

    bg_property token = {"x-aws-ec2-metadata-token"};
    const bergy_properties life = {&(bg_property){"x-aws-ec2-metadata-token-ttl-seconds", "300"}, 1};
    int answer;
    bergy_status status =
        bg_identity_ask(&(bg_http_request){bg_identity_nearby(true), "PUT", token_url, &life}, NULL, arena,
                        &token.value, &answer, NULL);
    BG_TRY_ALLOC(status != BERGY_NO_MEMORY, error);
    /* Stand-ins for the service may know only its first version, which has no tokens. */
    const bool lacks_tokens =
        answer == BG_HTTP_FORBIDDEN || answer == BG_HTTP_NOT_FOUND || answer == METHOD_NOT_ALLOWED;
    if (status != BERGY_OK && (!lacks_tokens || bg_variable_is_true("AWS_EC2_METADATA_V1_DISABLED"))) {
        return BERGY_OK;
    }

    const bergy_properties headers = {&token, token.value != NULL};
    const char *role;
    status = bg_identity_ask(&(bg_http_request){bg_identity_nearby(false), "GET", roles_url, &headers}, NULL,
                             arena, &role, NULL, NULL);
    BG_TRY_ALLOC(status != BERGY_NO_MEMORY, error);
    return status == BERGY_OK ? ask_nearby(instance_url(endpoint, INSTANCE_ROLES, role, arena), token,
                                           "the instance's role", arena, credentials, error)
                              : BERGY_OK;
}
