/* Google Cloud Storage, through its JSON API. */
#ifndef BG_STORAGE_GCS_GCS_H
#define BG_STORAGE_GCS_GCS_H

#include "storage/object/store.h"

const bg_store_kind *bg_gcs_kind(void);

#endif
