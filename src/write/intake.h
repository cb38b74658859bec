/* Cuts large foreign batches, and joins small ones, into parcels whose filling imports them. */
#ifndef BG_WRITE_INTAKE_H
#define BG_WRITE_INTAKE_H

#include "column/import.h"
#include "write/parcel.h"

/* Set the first two, and leave the rest zeroed. */
typedef struct bg_intake {
    const bg_import_plan *plan;
    size_t parcel_size;

    struct bg_foreign_parcel *open;
    size_t slice_rows; /* a guess at how many fill a parcel */
} bg_intake;

/* Takes some of a batch's rows from `*start` on, and advances that. `*full` is then a parcel, or NULL. */
bergy_status bg_intake_add(bg_intake *intake, bg_foreign *batch, size_t *start, bg_parcel **full,
                           bergy_error *error);

/* The parcel that is not full yet, or NULL. */
bg_parcel *bg_intake_take_rest(bg_intake *intake);

#endif
