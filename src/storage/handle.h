/* Storage as the public API hands it out. */
#ifndef BG_STORAGE_HANDLE_H
#define BG_STORAGE_HANDLE_H

#include <bergy/storage.h>

#include "storage/storage.h"

struct bergy_storage {
    const bg_storage *inner;
};

/* Retains `inner`. */
bergy_status bg_storage_hand_out(const bg_storage *inner, bergy_storage **storage, bergy_error *error);

#endif
