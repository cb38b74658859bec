/* What a REST catalog or a token server says when it refuses a request. */
#ifndef BG_CATALOG_REST_REFUSAL_H
#define BG_CATALOG_REST_REFUSAL_H

#include "storage/http/complaint.h"

enum {
    BG_HTTP_AUTHORIZATION_EXPIRED = 419,
};

/* For a request that gives the HTTP status no meaning of its own. */
bergy_status bg_rest_status_of(int http_status);

/* Fails with `status` and the server's words, less the values of `secrets`. */
bergy_status bg_rest_refuse(const bg_http_request *request, const bg_http_response *response,
                            bergy_status status, const bergy_properties *secrets, bergy_error *error);

#endif
