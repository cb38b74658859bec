/* Making URLs and taking them apart. */
#ifndef BG_STORAGE_HTTP_URL_H
#define BG_STORAGE_HTTP_URL_H

#include "base/properties.h"

/* Each points into the text, is still encoded, and is empty where the URL lacks it. */
typedef struct bg_url {
    bg_bytes scheme;
    bg_bytes user; /* all before the @, a password too */
    bg_bytes host; /* with its port */
    bg_bytes path;
    bg_bytes query; /* without the question mark */
} bg_url;

bg_url bg_url_parse(const char *text);

/* For messages: `"%s", bg_url_shown(url).text` has no user and no query, since either may be a secret. */
typedef struct bg_shown_url {
    char text[512];
} bg_shown_url;
bg_shown_url bg_url_shown(const char *text);

/* Percent-encodes all but RFC 3986's unreserved characters and those of `kept`, such as "/". */
void bg_url_append_encoded(bg_buffer *url, bg_bytes text, const char *kept);
/* A percent sign without two digits stays, and so does a plus. */
void bg_url_append_decoded(bg_buffer *text, bg_bytes encoded);

/* Adds ?key=value or &key=value, encoded. A NULL value adds nothing. */
void bg_url_append_parameter(bg_buffer *url, const char *key, const char *value);
/* The same for the body of a form. */
void bg_form_append(bg_buffer *form, const char *key, const char *value);

/* For signatures: a query's parameters in order, decoded or else encoded afresh. False when out of memory. */
bool bg_url_sorted_parameters(const char *url, bool is_encoded, bg_arena *arena, bergy_properties *sorted);
void bg_sort_pairs(bergy_properties *pairs);

#endif
