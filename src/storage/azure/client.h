/* How requests reach Azure. A call's `url` is the blob's name, from its slash on, and the query. Each attempt
 * puts the container's address first, and writes the body of a batch. */
#ifndef BG_STORAGE_AZURE_CLIENT_H
#define BG_STORAGE_AZURE_CLIENT_H

#include "storage/azure/account.h"

const bg_store_protocol *bg_azure_protocol(void);

#endif
