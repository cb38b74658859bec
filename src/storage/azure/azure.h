/* Azure Blob Storage and Data Lake Storage, both through the Blob API. */
#ifndef BG_STORAGE_AZURE_AZURE_H
#define BG_STORAGE_AZURE_AZURE_H

#include "storage/object/store.h"

const bg_store_kind *bg_azure_kind(void);

#endif
