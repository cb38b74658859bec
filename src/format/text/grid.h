/* An aligned table for a terminal. The first rows set the widths, and later ones stream under them. */
#ifndef BG_FORMAT_TEXT_GRID_H
#define BG_FORMAT_TEXT_GRID_H

#include "spec/type.h"

typedef struct bg_grid {
    const bg_type *columns;
    size_t *widths;
    bg_buffer waiting; /* the cells not yet laid out, each with a zero byte after it */
    size_t waiting_count;
    bool has_widths;
} bg_grid;

/* Starts with the header. Release the grid on failure too. */
bergy_status bg_grid_start(bg_grid *grid, const bg_type *columns, bergy_error *error);

/* Cells come row by row. Control characters are escaped. */
void bg_grid_add(bg_grid *grid, bg_bytes cell);

/* Lays out the waiting rows, unless more may come that should count toward the widths. */
void bg_grid_flush(bg_grid *grid, bool is_last, bg_buffer *out);

void bg_grid_release(bg_grid *grid);

#endif
