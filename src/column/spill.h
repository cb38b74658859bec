/* Columns set aside in temporary files, in TMPDIR or else /tmp. They have no names, so they go when they
 * are closed or the process dies. Any number of threads may write and read at once. */
#ifndef BG_COLUMN_SPILL_H
#define BG_COLUMN_SPILL_H

#include "column/builder.h"

typedef struct bg_spill bg_spill;

/* Where one column lies. */
typedef struct bg_spilled {
    size_t offset;
    size_t size;
    uint32_t lane;   /* which of the files */
    uint32_t weight; /* about its bytes once read */
} bg_spilled;

bergy_status bg_spill_create(bg_spill **spill, bergy_error *error);
void bg_spill_free(bg_spill *spill);

/* Writes some columns at once, and fills a place for each. */
bergy_status bg_spill_write(bg_spill *spill, const bg_column *columns, size_t count, bg_spilled *places,
                            bergy_error *error);

/* Fills a zeroed column, which the caller releases even after a failure. */
bergy_status bg_spill_read(bg_spill *spill, bg_spilled place, bg_column *column, bergy_error *error);

#endif
