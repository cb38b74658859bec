#include "format/text/grid.h"

#include "base/alloc.h"
#include "base/text.h"

#define ROWS_FOR_WIDTHS 1000
#define WIDEST_PADDING ((size_t)60)
#define GAP "  "
#define LAST_CONTROL 0x9FU
#define DELETE 0x7FU

typedef struct code_range {
    uint32_t first;
    uint32_t last;
    size_t width;
} code_range;

/* Combining marks and joiners; East Asian scripts; emoji. */
static const code_range odd_widths[] = {
    {0x0300, 0x036F, 0}, {0x200B, 0x200F, 0}, {0xFE00, 0xFE0F, 0},   {0x1100, 0x115F, 2},
    {0x2E80, 0xA4CF, 2}, {0xAC00, 0xD7A3, 2}, {0xF900, 0xFAFF, 2},   {0xFE30, 0xFE6F, 2},
    {0xFF00, 0xFF60, 2}, {0xFFE0, 0xFFE6, 2}, {0x1F300, 0x1FAFF, 2}, {0x20000, 0x3FFFD, 2},
};

static size_t width_of(const char *text) {
    size_t width = 0;
    for (bg_bytes rest = bg_bytes_of_text(text); rest.size > 0;) {
        uint32_t point = 0;
        const size_t size = bg_utf8_decode(rest, &point);
        size_t own = 1;
        for (size_t i = 0; point > LAST_CONTROL && i < BG_COUNT_OF(odd_widths); i++) {
            own = point >= odd_widths[i].first && point <= odd_widths[i].last ? odd_widths[i].width : own;
        }
        width += own;
        rest = bg_bytes_of(rest.data + BG_MAX(size, 1), rest.size - BG_MAX(size, 1));
    }
    return width;
}

void bg_grid_add(bg_grid *grid, bg_bytes cell) {
    while (cell.size > 0) {
        uint32_t point;
        size_t size = bg_utf8_decode(cell, &point);
        if (size > 0 && point >= ' ' && (point < DELETE || point > LAST_CONTROL)) {
            bg_buffer_append(&grid->waiting, cell.data, size);
        } else if (*cell.data == '\n' || *cell.data == '\t') {
            bg_buffer_append_text(&grid->waiting, *cell.data == '\n' ? "\\n" : "\\t");
        } else {
            bg_buffer_append_format(&grid->waiting, "\\x%02x", *cell.data);
            size = 1;
        }
        cell = bg_bytes_of(cell.data + size, cell.size - size);
    }
    bg_buffer_append_byte(&grid->waiting, 0);
    grid->waiting_count++;
}

bergy_status bg_grid_start(bg_grid *grid, const bg_type *columns, bergy_error *error) {
    *grid = (bg_grid){columns, bg_calloc(columns->field_count, sizeof *grid->widths)};
    BG_TRY_ALLOC(grid->widths, error);
    for (size_t i = 0; i < columns->field_count; i++) {
        bg_grid_add(grid, bg_bytes_of_text(columns->fields[i].name));
    }
    return BERGY_OK;
}

static void repeat(bg_buffer *out, uint8_t character, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bg_buffer_append_byte(out, character);
    }
}

static void lay_out_cell(const bg_grid *grid, size_t column, const char *cell, bg_buffer *out) {
    const bg_type_id type = grid->columns->fields[column].type->id;
    const bool is_number = (type >= BG_INT && type <= BG_DOUBLE) || type == BG_DECIMAL;
    const bool is_last = column + 1 == grid->columns->field_count;
    const size_t width = width_of(cell);
    const size_t padding = grid->widths[column] - BG_MIN(width, grid->widths[column]);
    repeat(out, ' ', is_number ? padding : 0);
    bg_buffer_append_text(out, cell);
    repeat(out, ' ', is_number || is_last ? 0 : padding);
    bg_buffer_append_text(out, is_last ? "\n" : GAP);
}

static void measure(bg_grid *grid) {
    const char *cell = (const char *)grid->waiting.data;
    for (size_t i = 0; i < grid->waiting_count; i++, cell += strlen(cell) + 1) {
        size_t *width = &grid->widths[i % grid->columns->field_count];
        const size_t own = width_of(cell);
        *width = BG_MAX(*width, BG_MIN(own, WIDEST_PADDING));
    }
}

void bg_grid_flush(bg_grid *grid, bool is_last, bg_buffer *out) {
    const size_t count = grid->columns->field_count;
    out->failed |= grid->waiting.failed;
    if (out->failed || count == 0 ||
        (!grid->has_widths && !is_last && grid->waiting_count < ROWS_FOR_WIDTHS * count)) {
        return;
    }
    if (!grid->has_widths) {
        measure(grid);
    }

    const char *cell = (const char *)grid->waiting.data;
    for (size_t i = 0; i < grid->waiting_count; i++, cell += strlen(cell) + 1) {
        lay_out_cell(grid, i % count, cell, out);
        for (size_t column = 0; !grid->has_widths && i + 1 == count && column < count; column++) {
            repeat(out, '-', grid->widths[column]);
            bg_buffer_append_text(out, column + 1 == count ? "\n" : GAP);
        }
    }
    grid->has_widths = true;
    grid->waiting.size = grid->waiting_count = 0;
}

void bg_grid_release(bg_grid *grid) {
    bg_free(grid->widths);
    bg_buffer_release(&grid->waiting);
}
