/* Times as HTTP spells them: "Wed, 09 Sep 2009 09:20:02 GMT". */
#ifndef BG_STORAGE_HTTP_DATE_H
#define BG_STORAGE_HTTP_DATE_H

#include "base/text.h"

/* NULL when out of memory. */
const char *bg_http_date_text(int64_t time_ms, bg_arena *arena);

/* -1 for any other text, and for NULL. */
int64_t bg_http_date_ms(const char *text);

#endif
