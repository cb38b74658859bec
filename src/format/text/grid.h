/* An aligned table for a terminal. Rows are laid out in blocks, so that they stream. When a block needs other
 * widths than those before it, the header comes again. */
#ifndef BG_FORMAT_TEXT_GRID_H
#define BG_FORMAT_TEXT_GRID_H

#include <bergy/text.h>

#include "spec/type.h"

typedef struct bg_grid {
    const bg_type *columns;
    const bergy_text_options *options;
    struct bg_grid_column *layout;
    size_t shown_count; /* the first columns, which fit; 0 before the first block */

    bg_buffer waiting; /* the cells not yet laid out: each a size and its bytes */
    size_t cell_count;
} bg_grid;

/* Release the grid on failure too. */
bergy_status bg_grid_start(bg_grid *grid, const bg_type *columns, const bergy_text_options *options,
                           bergy_error *error);

/* Cells come row by row. NULL is a null. */
void bg_grid_add(bg_grid *grid, const bg_bytes *cell);

/* Call it after each row, and once more at the end. Lays out the waiting rows when they make a block. */
void bg_grid_flush(bg_grid *grid, bool is_last, bg_buffer *out);

void bg_grid_release(bg_grid *grid);

#endif
