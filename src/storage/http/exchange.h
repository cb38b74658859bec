/* One request and its reply, through libcurl. */
#ifndef BG_STORAGE_HTTP_EXCHANGE_H
#define BG_STORAGE_HTTP_EXCHANGE_H

#include "storage/http/http.h"

/* Why no whole reply came. */
typedef enum bg_http_mishap {
    BG_HTTP_HOPELESS,
    BG_HTTP_UNREACHABLE,
    BG_HTTP_TIMED_OUT,
    BG_HTTP_BROKEN,
} bg_http_mishap;

/* `settings` has no value left to the defaults, and `response` is empty. */
bergy_status bg_http_exchange(const bg_http_request *request, const bg_http_settings *settings,
                              const bg_http_attempt *attempt, bg_http_response *response,
                              bg_http_mishap *mishap, bergy_error *error);

#endif
