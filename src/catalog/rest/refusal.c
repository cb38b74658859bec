#include "catalog/rest/refusal.h"

#include "storage/http/url.h"

#define HTTP_UNAVAILABLE 503
#define HTTP_REDIRECTS 3

bergy_status bg_rest_status_of(int http_status) {
    switch (http_status) {
    case BG_HTTP_BAD_REQUEST:
        return BERGY_BAD_REQUEST;
    case BG_HTTP_UNAUTHORIZED:
        return BERGY_UNAUTHORIZED;
    case BG_HTTP_FORBIDDEN:
        return BERGY_FORBIDDEN;
    case BG_HTTP_AUTHORIZATION_EXPIRED:
        return BERGY_AUTHORIZATION_EXPIRED;
    case BG_HTTP_TOO_MANY_REQUESTS:
        return BERGY_TOO_MANY_REQUESTS;
    case BG_HTTP_NOT_IMPLEMENTED:
        return BERGY_UNSUPPORTED;
    case HTTP_UNAVAILABLE:
        return BERGY_SERVICE_UNAVAILABLE;
    default:
        return http_status >= BG_HTTP_SERVER_ERROR ? BERGY_SERVER_FAILED : BERGY_REQUEST_FAILED;
    }
}

static const char *remedy(int http_status) {
    if (http_status == BG_HTTP_UNAUTHORIZED || http_status == BG_HTTP_AUTHORIZATION_EXPIRED) {
        return "; the credentials are missing, wrong or expired";
    }
    return http_status / 100 == HTTP_REDIRECTS
               ? "; redirects are not followed, so set the uri to where it leads"
               : "";
}

bergy_status bg_rest_refuse(const bg_http_request *request, const bg_http_response *response,
                            bergy_status status, const bergy_properties *secrets, bergy_error *error) {
    bg_complaint complaint = bg_complaint_of(response);
    for (size_t i = 0; i < secrets->count; i++) {
        bg_complaint_redact(&complaint, secrets->items[i].value);
    }
    return BG_FAIL(error, status, "%s %s: %.*s%s", request->method, bg_url_shown(request->url).text,
                   BG_COMPLAINT_SHOWN, complaint.text, remedy(response->status));
}
