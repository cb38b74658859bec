/* Which values of a dictionary pass a test, and from that, which rows of codes do. */
#ifndef BG_COLUMN_VERDICTS_H
#define BG_COLUMN_VERDICTS_H

#include "column/column.h"
#include "column/mask.h"

typedef struct bg_verdicts {
    uint64_t *passed; /* a mask of the values, padded for vector loads; free it with bg_free */
    size_t count;
} bg_verdicts;

/* At first every value passes. */
bergy_status bg_verdicts_init(bg_verdicts *verdicts, size_t count, bergy_error *error);

/* Keeps the rows whose 4-byte code has passed. Every code, a null's too, must be 0 or below the count. */
void bg_keep_codes(const bg_column *codes, const bg_verdicts *verdicts, uint64_t *rows);

#endif
