/* The unit in which rows move through a write: a batch that a task has yet to make. */
#ifndef BG_WRITE_PARCEL_H
#define BG_WRITE_PARCEL_H

#include "base/pool.h"
#include "column/column.h"

/* The maker's own state follows these fields. */
typedef struct bg_parcel {
    bg_task task; /* the receiver's */
    struct bg_parcel *next;

    /* Fills `rows`. Runs at most once, on any thread. */
    bergy_status (*fill)(struct bg_parcel *parcel, bergy_error *error);
    /* Frees all but `rows`. */
    void (*free)(struct bg_parcel *parcel);
    size_t weight; /* about the bytes that it holds */
    bg_column rows;
} bg_parcel;

static inline void bg_parcel_free(bg_parcel *parcel) {
    bg_column_release(&parcel->rows);
    parcel->free(parcel);
}

#endif
