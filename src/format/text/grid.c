#include "format/text/grid.h"

#include "base/alloc.h"
#include "base/text.h"
#include "format/text/cell_text.h"

#define ROWS_PER_BLOCK 1000
#define GAP ((size_t)2)
#define NULL_TEXT "null"
#define NULL_SIZE SIZE_MAX
/* Text is cut down to this before a column is left out, and a name only if it is longer than the next. */
#define NARROWEST_TEXT ((size_t)14)
#define WIDEST_WHOLE_NAME ((size_t)24)
/* With no width to fit, nothing is cut, and a longer cell pushes its neighbours along. */
#define WIDEST_PADDING ((size_t)60)

#define BOLD "\x1b[1m"
#define DIM "\x1b[2m"
#define PLAIN "\x1b[0m"

typedef struct bg_grid_column {
    size_t name_width;
    size_t widest_cell;
    size_t width;
    size_t earlier_width;
    bool is_number;
    bool may_be_cut;
} column_layout;

/* Takes glyphs while they fit, and returns their width. `out` may be NULL. */
static size_t put_glyphs(bg_buffer *out, bg_bytes text, size_t most_width) {
    size_t total = 0;
    for (size_t at = 0; at < text.size;) {
        char shown[BERGY_GLYPH_SIZE];
        size_t width;
        at += bergy_text_glyph((const char *)text.data + at, text.size - at, shown, &width);
        if (width > most_width - total) {
            break;
        }
        total += width;
        if (out) {
            bg_buffer_append_text(out, shown);
        }
    }
    return total;
}

static size_t width_of(bg_bytes text) {
    return put_glyphs(NULL, text, SIZE_MAX);
}

static void repeat(bg_buffer *out, const char *text, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bg_buffer_append_text(out, text);
    }
}

static bg_bytes ellipsis(const bg_grid *grid) {
    return bg_bytes_of_text(grid->options->has_unicode ? "…" : "...");
}

static size_t put_cut(const bg_grid *grid, bg_buffer *out, bg_bytes text, size_t width) {
    const size_t kept = put_glyphs(out, text, width - BG_MIN(width, width_of(ellipsis(grid))));
    return kept + put_glyphs(out, ellipsis(grid), width - kept);
}

static void set_style(const bg_grid *grid, const char *style, bg_buffer *out) {
    if (grid->options->has_color) {
        bg_buffer_append_text(out, style);
    }
}

bergy_status bg_grid_start(bg_grid *grid, const bg_type *columns, const bergy_text_options *options,
                           bergy_error *error) {
    *grid = (bg_grid){columns, options, bg_calloc(columns->field_count, sizeof *grid->layout)};
    BG_TRY_ALLOC(grid->layout, error);
    for (size_t i = 0; i < columns->field_count; i++) {
        const bg_type *type = columns->fields[i].type;
        grid->layout[i] = (column_layout){
            width_of(bg_bytes_of_text(columns->fields[i].name)),
            .is_number = bg_is_number_type(type),
            .may_be_cut = bg_is_text_type(type) || bg_is_written_as_json(type) || type->id == BG_FIXED,
        };
    }
    return BERGY_OK;
}

void bg_grid_add(bg_grid *grid, const bg_bytes *cell) {
    const size_t place = grid->cell_count++ % grid->columns->field_count;
    const size_t size = cell ? cell->size : NULL_SIZE;
    bg_buffer_append(&grid->waiting, &size, sizeof size);
    if (cell) {
        bg_buffer_append(&grid->waiting, cell->data, size);
    }
    const size_t width = cell ? width_of(*cell) : strlen(NULL_TEXT);
    grid->layout[place].widest_cell = BG_MAX(grid->layout[place].widest_cell, width);
}

static size_t full_width(const column_layout *column) {
    return BG_MAX(column->name_width, column->widest_cell);
}

static size_t least_width(const column_layout *column) {
    const size_t cell =
        column->may_be_cut ? BG_MIN(column->widest_cell, NARROWEST_TEXT) : column->widest_cell;
    return BG_MAX(BG_MIN(column->name_width, WIDEST_WHOLE_NAME), cell);
}

/* Gives as many columns as fit their least widths, and returns the room that is left. */
static size_t choose_columns(bg_grid *grid, size_t room) {
    grid->layout->width = BG_MIN(least_width(grid->layout), room);
    room -= grid->layout->width;
    for (grid->shown_count = 1; grid->shown_count < grid->columns->field_count; grid->shown_count++) {
        column_layout *column = &grid->layout[grid->shown_count];
        if (GAP + least_width(column) > room) {
            break;
        }
        column->width = least_width(column);
        room -= GAP + column->width;
    }
    return room;
}

static void share_out(bg_grid *grid, size_t room) {
    for (size_t before = 0; room != before;) {
        before = room;
        for (column_layout *column = grid->layout; room > 0 && column < grid->layout + grid->shown_count;
             column++) {
            if (column->width < full_width(column)) {
                column->width++;
                room--;
            }
        }
    }
}

/* True when the header must come, or come again. */
static bool choose_widths(bg_grid *grid) {
    const size_t earlier_count = grid->shown_count;
    if (grid->options->width > 0) {
        share_out(grid, choose_columns(grid, grid->options->width));
    } else if (earlier_count == 0) {
        grid->shown_count = grid->columns->field_count;
        for (size_t i = 0; i < grid->shown_count; i++) {
            grid->layout[i].width = BG_MIN(full_width(&grid->layout[i]), WIDEST_PADDING);
        }
    }

    bool has_changed = grid->shown_count != earlier_count;
    for (size_t i = 0; i < grid->shown_count; i++) {
        has_changed |= grid->layout[i].width != grid->layout[i].earlier_width;
        grid->layout[i].earlier_width = grid->layout[i].width;
    }
    return has_changed;
}

/* `style` may be NULL. */
static void put_cell(const bg_grid *grid, size_t place, bg_bytes text, const char *style, bg_buffer *out) {
    const column_layout *column = &grid->layout[place];
    const size_t own = width_of(text);
    const bool is_cut = grid->options->width > 0 && own > column->width;
    const size_t before = column->is_number ? column->width - BG_MIN(own, column->width) : 0;

    repeat(out, " ", before);
    set_style(grid, style ? style : "", out);
    const size_t used = is_cut ? put_cut(grid, out, text, column->width) : put_glyphs(out, text, SIZE_MAX);
    set_style(grid, style ? PLAIN : "", out);
    if (place + 1 < grid->shown_count) {
        repeat(out, " ", column->width - BG_MIN(before + used, column->width) + GAP);
    } else {
        bg_buffer_append_byte(out, '\n');
    }
}

static void put_header(const bg_grid *grid, bg_buffer *out) {
    for (size_t i = 0; i < grid->shown_count; i++) {
        put_cell(grid, i, bg_bytes_of_text(grid->columns->fields[i].name), BOLD, out);
    }
    set_style(grid, DIM, out);
    for (size_t i = 0; i < grid->shown_count; i++) {
        repeat(out, " ", i > 0 ? GAP : 0);
        repeat(out, grid->options->has_unicode ? "─" : "-", grid->layout[i].width);
    }
    set_style(grid, PLAIN, out);
    bg_buffer_append_byte(out, '\n');
}

static void put_rows(bg_grid *grid, bg_buffer *out) {
    for (size_t at = 0, i = 0; at < grid->waiting.size; i++) {
        size_t size;
        memcpy(&size, grid->waiting.data + at, sizeof size);
        at += sizeof size;

        const size_t place = i % grid->columns->field_count;
        const bool is_null = size == NULL_SIZE;
        if (place < grid->shown_count) {
            put_cell(grid, place,
                     is_null ? bg_bytes_of_text(NULL_TEXT) : bg_bytes_of(grid->waiting.data + at, size),
                     is_null ? DIM : NULL, out);
        }
        at += is_null ? 0 : size;
    }
    grid->waiting.size = 0;
}

/* Such as "5 rows; 2 more columns: a, b". */
static void put_footer(const bg_grid *grid, bg_buffer *out) {
    const size_t row_count = grid->cell_count / grid->columns->field_count;
    const size_t hidden_count = grid->columns->field_count - grid->shown_count;
    bg_buffer text = {0};
    bg_buffer_append_format(&text, "%zu row%s", row_count, row_count == 1 ? "" : "s");
    if (hidden_count > 0) {
        bg_buffer_append_format(&text, "; %zu more column%s", hidden_count, hidden_count == 1 ? "" : "s");
    }
    for (size_t i = grid->shown_count; i < grid->columns->field_count; i++) {
        bg_buffer_append_format(&text, "%s %s", i > grid->shown_count ? "," : ":",
                                grid->columns->fields[i].name);
    }

    set_style(grid, DIM, out);
    if (width_of(bg_buffer_bytes(&text)) > grid->options->width) {
        put_cut(grid, out, bg_buffer_bytes(&text), grid->options->width);
    } else {
        put_glyphs(out, bg_buffer_bytes(&text), SIZE_MAX);
    }
    set_style(grid, PLAIN, out);
    bg_buffer_append_byte(out, '\n');
    out->failed |= text.failed;
    bg_buffer_release(&text);
}

void bg_grid_flush(bg_grid *grid, bool is_last, bg_buffer *out) {
    const size_t count = grid->columns->field_count;
    out->failed |= grid->waiting.failed;
    if (out->failed || count == 0 || (!is_last && grid->cell_count % (ROWS_PER_BLOCK * count) != 0)) {
        return;
    }

    const bool is_first = grid->shown_count == 0;
    if (choose_widths(grid)) {
        repeat(out, "\n", !is_first);
        put_header(grid, out);
    }
    put_rows(grid, out);
    if (is_last && grid->options->width > 0) {
        put_footer(grid, out);
    }
}

void bg_grid_release(bg_grid *grid) {
    bg_free(grid->layout);
    bg_buffer_release(&grid->waiting);
}
