/* HTTP for stores and catalogs, with the one policy of retries. Calls block, and any thread may make them.
 * Connections are kept for reuse, but not across a fork. Redirects are never followed, so credentials go only
 * where the caller sends them. No message holds a header, or a URL's query or password. */
#ifndef BG_STORAGE_HTTP_HTTP_H
#define BG_STORAGE_HTTP_HTTP_H

#include "base/properties.h"

enum {
    BG_HTTP_OK = 200,
    BG_HTTP_PARTIAL_CONTENT = 206,
    BG_HTTP_MOVED = 301,
    BG_HTTP_BAD_REQUEST = 400,
    BG_HTTP_UNAUTHORIZED = 401,
    BG_HTTP_FORBIDDEN = 403,
    BG_HTTP_NOT_FOUND = 404,
    BG_HTTP_REQUEST_TIMEOUT = 408,
    BG_HTTP_CONFLICT = 409,
    BG_HTTP_GONE = 410,
    BG_HTTP_BAD_RANGE = 416,
    BG_HTTP_TOO_MANY_REQUESTS = 429,
    BG_HTTP_SERVER_ERROR = 500,
    BG_HTTP_NOT_IMPLEMENTED = 501,
};

/* Zeroed gives the defaults. */
typedef struct bg_http_settings {
    int64_t connect_timeout_ms;
    int64_t stall_timeout_ms; /* with no byte in either direction */
    int64_t attempts;
    const char *proxy;   /* NULL leaves it to the usual variables, and "" means none */
    const char *ca_file; /* or a folder; NULL for SSL_CERT_FILE and its like, else the system's */
    const char *client_certificate;
    const char *client_key;
    bool skips_verification;
} bg_http_settings;

/* Reads <prefix>connect-timeout and request-timeout, in seconds, max-attempts, proxy-uri and ssl.cabundle,
 * where a prefix is such as "s3." or "". The texts are borrowed. */
bergy_status bg_http_settings_read(const bergy_properties *properties, const char *prefix,
                                   bg_http_settings *settings, bergy_error *error);

/* What is about to be sent. Header names are in lower case. */
typedef struct bg_http_attempt {
    const char *method;
    const char *url; /* sent as it is, so already encoded */
    bergy_properties headers;
    bg_bytes body;
    bg_arena *arena;       /* for whatever replaces or adds to these */
    int64_t clock_lead_ms; /* to add to our time in a signature */
} bg_http_attempt;

/* Starts zeroed. */
typedef struct bg_http_response {
    int status;
    bergy_properties headers; /* with names in lower case */
    bg_buffer body;
    /* After a failure: the server may have acted on the request. */
    bool may_have_arrived;
    bg_arena arena;
} bg_http_response;

/* A part of an object, which a successful reply puts straight into `to`. */
typedef struct bg_http_range {
    int64_t offset;
    size_t size; /* not 0 */
    void *to;
    size_t received;     /* fewer at the object's end, and none past it */
    int64_t object_size; /* -1 where a range past the end left it unknown */
} bg_http_range;

typedef enum bg_http_verdict {
    BG_HTTP_AS_USUAL, /* 408, 429 and most 5xx back off, and all else is accepted */
    BG_HTTP_ACCEPT,
    BG_HTTP_BACK_OFF, /* the server did not act, and may later */
    BG_HTTP_RESEND,   /* it did not act, and `prepare` will now do better, as with a new token or region */
} bg_http_verdict;

typedef struct bg_http_request {
    const bg_http_settings *settings; /* or NULL */
    const char *method;
    const char *url;
    const bergy_properties *headers; /* or NULL */
    bg_bytes body;
    bg_http_range *range; /* or NULL */

    /* Never sent again once it may have been acted on: a 5xx is accepted, and a lost reply is a failure. */
    bool is_once;

    /* Each may be NULL. The first runs before every attempt, to sign it, and the second on every whole reply.
     */
    bergy_status (*prepare)(void *context, bg_http_attempt *attempt, bergy_error *error);
    bg_http_verdict (*judge)(void *context, const bg_http_response *response);
    void *context;
    /* For a signature that holds the time, else NULL: how far the server's clock is ahead of ours. A refusal
     * that shows this to be wrong corrects it, and the request is sent again. */
    _Atomic int64_t *clock_lead_ms;
} bg_http_request;

/* Succeeds once there is a whole reply of any status, which after many attempts may still be a 503. Release
 * the response after a failure too. */
bergy_status bg_http_send(const bg_http_request *request, bg_http_response *response, bergy_error *error);
void bg_http_response_release(bg_http_response *response);

/* For a request with a range, a reply that the range lies past the end is a success too. */
static inline bool bg_http_succeeded(const bg_http_request *request, const bg_http_response *response) {
    return response->status / 100 == 2 || (request->range && response->status == BG_HTTP_BAD_RANGE);
}

#endif
