/* Storage for any location: its scheme picks local files or a store, which is set up on first use. */
#ifndef BG_STORAGE_ROUTER_H
#define BG_STORAGE_ROUTER_H

#include "storage/credentials.h"
#include "storage/storage.h"

/* Copies the properties, and takes over the lender, on failure too. Either may be NULL. Release the storage
 * only after its inputs and outputs. */
bergy_status bg_storage_create(const bergy_properties *properties, const bg_lender *lender,
                               const bg_storage **storage, bergy_error *error);

#endif
