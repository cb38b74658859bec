/* Which rows of a foreign array to import, and the import of the types that are not nested.
 * Only the files of import include it. */
#ifndef BG_COLUMN_SELECTION_H
#define BG_COLUMN_SELECTION_H

#include "column/builder.h"
#include "column/foreign.h"

/* Row i is at slot `start + i`, or with `picks` at `start + picks[i]`. Even a row that is not live has a
 * slot inside the array, but what that holds may be anything. */
typedef struct bg_selection {
    const struct ArrowArray *array;
    bg_block *owner;
    size_t start;
    size_t count;
    const uint32_t *picks;
    const uint8_t *live; /* the rows that no null parent hides; NULL for all */
} bg_selection;

static inline size_t bg_selection_slot(const bg_selection *rows, size_t row) {
    return rows->start + (rows->picks ? rows->picks[row] : row);
}

#define BG_FAIL_MALFORMED(error, what) BG_FAIL((error), BERGY_INVALID_DATA, "the Arrow array has %s", (what))

/* These fill a column that has its length. Rows that are not live become null. */
bergy_status bg_select_validity(const bg_selection *rows, bg_column *column, bergy_error *error);
/* For a column that has its validity too. The values keep their type, and lose their form. */
bergy_status bg_select_values(const bg_arrow_field *type, const bg_selection *rows, bg_column *column,
                              bergy_error *error);

#endif
