/* Amazon S3, and the stores that speak its protocol. */
#ifndef BG_STORAGE_S3_S3_H
#define BG_STORAGE_S3_S3_H

#include "storage/object/store.h"

const bg_store_kind *bg_s3_kind(void);

#endif
