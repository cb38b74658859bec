/* The unit in which rows move through a write: a batch that a task has yet to make. */
#ifndef BG_WRITE_PARCEL_H
#define BG_WRITE_PARCEL_H

#include "base/pool.h"
#include "column/column.h"
#include "format/parquet/write/page.h"

/* The maker's own state follows these fields. */
typedef struct bg_parcel {
    bg_task task; /* the receiver's */
    struct bg_parcel *next;

    /* Fills `rows`. Runs at most once, on any thread. NULL when they are there already. */
    bergy_status (*fill)(struct bg_parcel *parcel, bergy_error *error);
    /* Frees all but `rows`. */
    void (*free)(struct bg_parcel *parcel);
    size_t weight; /* about the bytes that it holds */
    bg_column rows;
} bg_parcel;

static inline bergy_status bg_parcel_fill_task(bg_task *task, bergy_error *error) {
    bg_parcel *parcel = (bg_parcel *)task;
    return parcel->fill(parcel, error);
}

/* The parcel is filled by the time the group is next idle. */
static inline void bg_parcel_start(bg_parcel *parcel, bg_group *group) {
    if (parcel->fill) {
        parcel->task = (bg_task){bg_parcel_fill_task, BG_ORDER_OF_INPUT};
        bg_group_submit(group, &parcel->task);
    }
}

static inline void bg_parcel_free(bg_parcel *parcel) {
    bg_column_release(&parcel->rows);
    parcel->free(parcel);
}

#endif
