/* The storage of one table of a REST catalog, with the credentials that the catalog vends for it. */
#ifndef BG_CATALOG_REST_LENDER_H
#define BG_CATALOG_REST_LENDER_H

#include "catalog/rest/client.h"
#include "spec/metadata.h"

/* `reply` is the one that brought the metadata. */
bergy_status bg_rest_storage_create(bergy_catalog *catalog, const bg_name *name,
                                    const bergy_metadata *metadata, const bg_json *reply,
                                    const bg_storage **storage, bergy_error *error);

#endif
