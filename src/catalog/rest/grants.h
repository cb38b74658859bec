/* The credentials in a catalog's reply, held as one set of values so that they expire and renew together. */
#ifndef BG_CATALOG_REST_GRANTS_H
#define BG_CATALOG_REST_GRANTS_H

#include "base/json.h"
#include "storage/credentials.h"

/* Takes `storage-credentials`, and the credentials and the token in `config`. False when out of memory. */
bool bg_grants_read(const bg_json *reply, bg_arena *arena, bg_credentials *grants);

/* Whether any is for a store. */
bool bg_grants_reach_a_store(const bg_credentials *grants);
/* The table's own token for the catalog, or NULL. */
const char *bg_grants_token(const bg_credentials *grants);

/* Sets the values of the grant for the location's store that has the longest prefix, if there is one. With
 * `only_settings`, those that are no credentials, such as a region. False when out of memory. */
bool bg_grants_choose(const bg_credentials *grants, const char *location, bool only_settings, bg_arena *arena,
                      bergy_properties *values);

#endif
