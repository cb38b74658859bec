/* Dates, and plain numbers of up to eight characters, four cells at a time. This is a short cut for plain.h,
 * which alone is portable: each call takes the first cells that it can, which may be none, and returns their
 * count. */
#ifndef BG_FORMAT_TEXT_PLAIN_CELLS_H
#define BG_FORMAT_TEXT_PLAIN_CELLS_H

#include "format/text/records.h"
#include "format/text/shape.h"

/* After a call, so many cells are best taken singly, since more may follow that it cannot take. */
#define BG_CELLS_BETWEEN_TRIES 16

/* Some of a column's cells, whose text is padded. */
typedef struct bg_cell_run {
    const bg_cell *first;
    size_t stride;
    size_t count;
} bg_cell_run;

/* As bg_store_plain. */
size_t bg_store_plain_cells(const bg_type *type, uint8_t mark, bg_cell_run cells, void *to);

/* As bg_shape_covers. */
size_t bg_shape_covers_cells(const bg_shape *shape, bg_cell_run cells);

#endif
