/* How requests reach S3: its settings, addresses, regions and signatures. */
#ifndef BG_STORAGE_S3_CLIENT_H
#define BG_STORAGE_S3_CLIENT_H

#include "storage/aws/chain.h"
#include "storage/object/call.h"

#define BG_S3_NAMESPACE "http://s3.amazonaws.com/doc/2006-03-01/"
#define BG_S3_CUSTOMER_KEY_HEADER "x-amz-server-side-encryption-customer-key"

typedef enum bg_s3_checksum {
    BG_S3_CRC32,
    BG_S3_MD5,
    BG_S3_SHA256, /* as part of the signature */
} bg_s3_checksum;

typedef enum bg_s3_addressing {
    BG_S3_BY_PATH,
    BG_S3_BY_HOST,
    BG_S3_BY_HOST_IF_ABLE,
} bg_s3_addressing;

typedef struct bg_s3 {
    bg_http_store base;
    bg_arena arena;
    bg_aws_chain *chain;
    bg_credential_cache keyless; /* stands in for the chain where no keys of our own may be used */

    const char *endpoint; /* NULL for Amazon's own */
    bg_s3_addressing addressing;
    bool is_dual_stack;
    bg_s3_checksum checksum;
    bergy_properties creation_headers; /* for a new object */
    bergy_properties content_headers;  /* whenever an object's bytes are read or written */

    pthread_mutex_t lock;     /* for the regions, and the arena once the store is open */
    bergy_properties regions; /* by bucket, where a redirect has told of one */
} bg_s3;

bergy_status bg_s3_configure(bg_s3 *self, const bergy_properties *properties, bergy_error *error);

/* A call's `url` is the key, from its slash on, and the query. Each attempt puts the bucket's address first.
 */
const bg_store_protocol *bg_s3_protocol(void);

/* As a store's `name_credentials`. */
bergy_status bg_s3_name_credentials(bg_store *store, const bg_object *object, bg_arena *arena,
                                    const char **source, bergy_error *error);

#endif
