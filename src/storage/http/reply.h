/* Gathering a reply from the pieces in which it arrives. */
#ifndef BG_STORAGE_HTTP_REPLY_H
#define BG_STORAGE_HTTP_REPLY_H

#include "storage/http/http.h"

typedef struct bg_http_reply {
    bg_http_response *response;
    bg_http_range *range; /* or NULL */
    int64_t body_size;    /* so far */
} bg_http_reply;

bergy_status bg_http_reply_add_header(bg_http_reply *reply, bg_bytes line, bergy_error *error);
bergy_status bg_http_reply_add_body(bg_http_reply *reply, bg_bytes piece, bergy_error *error);

/* Checks that a range is the one asked for, and whole. */
bergy_status bg_http_reply_finish(const bg_http_reply *reply, bergy_error *error);

#endif
