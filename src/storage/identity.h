/* What the clouds' settings and credentials share: variables, files, and the servers that issue tokens. */
#ifndef BG_STORAGE_IDENTITY_H
#define BG_STORAGE_IDENTITY_H

#include "base/json.h"
#include "storage/credentials.h"

/* Both give NULL for one that is empty. */
const char *bg_variable(const char *name);
const char *bg_setting(const bergy_properties *properties, const char *key);

static inline const char *bg_either(const char *first, const char *second) {
    return first ? first : second;
}

bool bg_variable_is_true(const char *name);
/* The size of a URL without the slashes at its end, for a "%.*s". */
int bg_url_base_size(const char *url);

/* Refuses any property that is set, and is not "false", of a list that ends at a NULL. A name that ends in a
 * dot stands for all that start with it. */
bergy_status bg_refuse_properties(const bergy_properties *properties, const char *const *names,
                                  bergy_error *error);

/* Without the white space around it. A missing file is BERGY_NO_SUCH_FILE if `is_optional`, and otherwise
 * BERGY_IO_FAILED, so that nobody takes it for a table's. */
bergy_status bg_identity_read_file(const char *path, bool is_optional, bg_arena *arena, const char **text,
                                   bergy_error *error);

/* For a machine's own metadata server: no proxy, and little patience where it may not exist. */
const bg_http_settings *bg_identity_nearby(bool may_be_absent);

/* Anything but a success is a failure, with the server's words less the secrets, which end at a NULL and may
 * be NULL. `http_status` may be NULL, and gets 0 when no reply came. */
bergy_status bg_identity_ask(const bg_http_request *request, const char *const *secrets, bg_arena *arena,
                             const char **body, int *http_status, bergy_error *error);

/* Asks for an OAuth access token, and sets it under `key`, with its expiry. */
bergy_status bg_identity_ask_token(const bg_http_request *request, const char *const *secrets,
                                   const char *key, bg_arena *arena, bg_credentials *credentials,
                                   bergy_error *error);
/* The same by posting a form, which it releases. */
bergy_status bg_identity_post_form(const bg_http_settings *settings, const char *url, bg_buffer *form,
                                   const char *const *secrets, const char *key, bg_arena *arena,
                                   bg_credentials *credentials, bergy_error *error);

/* Of ISO 8601 text, which may be NULL. */
bool bg_parse_instant_ms(const char *text, int64_t *milliseconds);

#endif
