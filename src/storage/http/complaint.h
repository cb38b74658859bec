/* What a cloud's server says when it refuses, in XML or JSON, made fit for a message. */
#ifndef BG_STORAGE_HTTP_COMPLAINT_H
#define BG_STORAGE_HTTP_COMPLAINT_H

#include "storage/http/http.h"

/* Show no more of the text, so that a secret which its end cut short is never seen. */
#define BG_COMPLAINT_SHOWN 300

typedef struct bg_complaint {
    char code[64];                     /* such as NoSuchKey, or "" */
    char text[2 * BG_COMPLAINT_SHOWN]; /* such as "404 NoSuchKey: The key does not exist" */
} bg_complaint;

bg_complaint bg_complaint_of(const bg_http_response *response);

/* The codes end at a NULL. */
bool bg_complaint_is_among(const bg_complaint *complaint, const char *const *codes);
/* AWS turns requests away in these words, mostly with the status 400. */
bool bg_complaint_is_throttling(const bg_complaint *complaint);

/* Blanks out the secret, which may be NULL, and any long piece of it, percent-encoded or not. */
void bg_complaint_redact(bg_complaint *complaint, const char *secret);

#endif
