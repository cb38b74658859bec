/* AWS Signature Version 4, for any service. */
#ifndef BG_STORAGE_AWS_SIGV4_H
#define BG_STORAGE_AWS_SIGV4_H

#include "storage/credentials.h"

#define BG_AWS_PAYLOAD_HEADER "x-amz-content-sha256"
#define BG_AWS_UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"

typedef struct bg_aws_keys {
    const char *id;
    const char *secret;
    const char *session_token; /* or NULL */
} bg_aws_keys;

/* Call it last in a request's `prepare`: it signs all headers, and adds host, x-amz-date, the session token
 * and authorization. The body is hashed, unless BG_AWS_PAYLOAD_HEADER is set already. The service "s3" signs
 * the path as it is sent, and the others encode it once more. */
bergy_status bg_sigv4_sign(const bg_aws_keys *keys, const char *region, const char *service,
                           bg_http_attempt *attempt, bergy_error *error);

/* A value for BG_AWS_PAYLOAD_HEADER. */
bergy_status bg_sigv4_hash(bg_bytes data, bg_arena *arena, const char **hash, bergy_error *error);

#endif
