/* The servers that issue AWS keys: STS, a container's agent, and an instance's metadata. */
#ifndef BG_STORAGE_AWS_ISSUERS_H
#define BG_STORAGE_AWS_ISSUERS_H

#include "storage/aws/sigv4.h"

typedef struct bg_sts {
    const bg_http_settings *settings;
    const char *endpoint;
    const char *region;
} bg_sts;

/* All but the first may be NULL. */
typedef struct bg_aws_role {
    const char *arn;
    const char *session_name;
    const char *external_id;
    const char *seconds;
} bg_aws_role;

/* Replaces the credentials with these keys, which never expire. */
bergy_status bg_aws_set_keys(bg_aws_keys keys, const char *source, bg_arena *arena,
                             bg_credentials *credentials, bergy_error *error);

/* Replaces the credentials with those of the role. */
bergy_status bg_aws_assume_role(const bg_sts *sts, const bg_aws_role *role, bg_arena *arena,
                                bg_credentials *credentials, bergy_error *error);
bergy_status bg_aws_ask_web_identity(const bg_sts *sts, const bg_aws_role *role, const char *token_file,
                                     bg_arena *arena, bg_credentials *credentials, bergy_error *error);

/* Each leaves the credentials empty where there is no such thing. `endpoint` is a profile's, or NULL. */
bergy_status bg_aws_ask_container(bg_arena *arena, bg_credentials *credentials, bergy_error *error);
bergy_status bg_aws_ask_instance(const char *endpoint, bg_arena *arena, bg_credentials *credentials,
                                 bergy_error *error);

#endif
