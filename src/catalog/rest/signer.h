/* Having a REST catalog sign requests to S3, for a client that holds no keys. */
#ifndef BG_CATALOG_REST_SIGNER_H
#define BG_CATALOG_REST_SIGNER_H

#include "catalog/rest/client.h"

typedef struct bg_rest_signer {
    bg_rest_client *client;
    const char *url; /* NULL where the table does not use one */
    bergy_properties headers;
    bergy_properties passed; /* the server's own properties, which it wants back */
} bg_rest_signer;

/* From a table's storage properties, and the reply that loaded it. */
bergy_status bg_rest_signer_configure(bg_rest_signer *signer, const bg_name *name,
                                      const bergy_properties *properties, const bg_json *reply,
                                      bg_arena *arena, bergy_error *error);

/* `token` is the table's own, or NULL. */
bergy_status bg_rest_signer_sign(const bg_rest_signer *signer, const char *token, const char *region,
                                 bg_http_attempt *attempt, bergy_error *error);

/* An endpoint that a server names: a whole URL, or a path under `base`. NULL when out of memory. */
const char *bg_rest_resolve_url(const char *base, const char *endpoint, bg_arena *arena);

#endif
