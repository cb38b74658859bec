/* Calls to AWS Glue: signed JSON, one action a request. */
#ifndef BG_CATALOG_GLUE_CLIENT_H
#define BG_CATALOG_GLUE_CLIENT_H

#include "base/json.h"
#include "catalog/catalog.h"
#include "storage/aws/chain.h"

/* The state of a Glue catalog. */
typedef struct bg_glue {
    bg_aws_chain *chain;
    bg_http_settings http;
    const char *url;
    const char *region;
    const char *catalog_id; /* NULL for the account's own */
    bool skips_archive;
    _Atomic int64_t clock_lead_ms;
} bg_glue;

typedef struct bg_glue_action {
    const char *name;
    bergy_status missing; /* for EntityNotFoundException */
    bergy_status taken;   /* for AlreadyExistsException */
    /* It is never sent again once it may have been acted on, and doubt is BERGY_COMMIT_UNKNOWN. */
    bool is_once;
} bg_glue_action;

bergy_status bg_glue_configure(bg_glue *glue, const bergy_properties *properties, bg_arena *arena,
                               bergy_error *error);

/* An open object, with the catalog's id and one member, whose text may be NULL. */
bg_buffer bg_glue_request(const bg_session *session, const char *key, const char *text);

/* Closes, sends and releases the request. The reply, which may be NULL, lives in `arena`. */
bergy_status bg_glue_call(const bg_session *session, const bg_glue_action *action, bg_buffer *request,
                          bg_arena *arena, const bg_json **reply, bergy_error *error);

/* Adds the member "Parameters". False when out of memory. */
bool bg_glue_get_parameters(const bg_json *object, bergy_properties *parameters, bg_arena *arena);
void bg_glue_put_parameters(bg_buffer *out, const bergy_properties *parameters);
/* Those of the keys that the object has. The list ends with NULL. */
void bg_glue_copy_members(bg_buffer *out, const bg_json *object, const char *const *keys);

static inline const char *bg_glue_text(const bg_json *object, const char *key) {
    return bg_json_string(bg_json_member(object, key));
}

#endif
