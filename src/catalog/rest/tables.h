/* Loading, creating and committing to the tables of a REST catalog. */
#ifndef BG_CATALOG_REST_TABLES_H
#define BG_CATALOG_REST_TABLES_H

#include "catalog/rest/client.h"
#include "catalog/service.h"

#define BG_REST_METADATA_LOCATION "metadata-location"

typedef struct bg_rest_session {
    bg_session session;
    /* A commit follows the loading of its table, which may bring a token for it. */
    const char *loaded_name;
    const char *loaded_token;
} bg_rest_session;

const bg_table_service *bg_rest_table_service(void);

/* Refuses a name by which a table could not be loaded. */
bergy_status bg_rest_check_new_name(const bg_rest_client *client, const bg_name *name, bergy_error *error);
void bg_rest_put_registration(bg_buffer *out, const bg_name *name, const char *file, bool overwrites);
bergy_status bg_rest_drop(bg_session *session, const bg_name *name, bool purges, bergy_error *error);

#endif
