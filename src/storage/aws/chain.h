/* AWS credentials, from the first source that has any: properties, the environment, a web identity, a
 * profile, the container, the instance. A role is assumed with those. Any thread may use a chain. */
#ifndef BG_STORAGE_AWS_CHAIN_H
#define BG_STORAGE_AWS_CHAIN_H

#include "storage/aws/sigv4.h"

typedef struct bg_aws_chain bg_aws_chain;

/* Makes no request, and copies what it needs. The prefix, such as "glue.", falls back on "client.". */
bergy_status bg_aws_chain_create(const bergy_properties *properties, const char *prefix, bg_aws_chain **chain,
                                 bergy_error *error);
/* NULL is safe. */
void bg_aws_chain_free(bg_aws_chain *chain);

/* Those of the prefix, and AWS_CA_BUNDLE. */
const bg_http_settings *bg_aws_chain_settings(const bg_aws_chain *chain);

/* From the properties, the environment or the profile. NULL where none names one. */
const char *bg_aws_chain_region(const bg_aws_chain *chain);

/* As bg_credential_cache_get. The values have the names of S3's properties, whatever the prefix. */
bergy_status bg_aws_chain_get(bg_aws_chain *chain, uint64_t refused, bg_arena *arena,
                              bg_credentials *credentials, bergy_error *error);
bg_credential_cache *bg_aws_chain_cache(bg_aws_chain *chain);

/* Borrows from the credentials. The id is NULL where they hold no AWS keys. */
bg_aws_keys bg_aws_keys_of(const bg_credentials *credentials);

/* Whether a region can be part of a host's name, and the end of such names there, such as "amazonaws.com". */
bool bg_aws_is_region(const char *text);
const char *bg_aws_domain(const char *region);

/* AWS_ENDPOINT_URL_<SERVICE>, else AWS_ENDPOINT_URL, else the profile's. The service is such as "GLUE". */
const char *bg_aws_chain_endpoint(const bg_aws_chain *chain, const char *service);

#endif
