#include "format/text/records.h"

#include "base/limits.h"

bg_bytes bg_cell_text(const bg_cell *cell, bg_dialect dialect, bg_buffer *scratch) {
    uint8_t *text = cell->has_escapes ? bg_buffer_reserve(scratch, cell->size + BG_BLOCK_PADDING) : NULL;
    if (!text) {
        return bg_cell_bytes(cell);
    }
    size_t size = 0;
    for (size_t at = 0; at < cell->size; at++) {
        const uint8_t next = cell->data[at + 1];
        at += cell->data[at] == dialect.quote ||
              (dialect.uses_backslashes && cell->data[at] == '\\' && (next == dialect.quote || next == '\\'));
        text[size++] = cell->data[at];
    }
    return bg_bytes_of(text, size);
}

bergy_status bg_splitter_start(bg_splitter *splitter, bg_bytes text, bg_dialect dialect, bg_pile *memory,
                               bergy_error *error) {
    const uint8_t wanted[] = {dialect.delimiter, dialect.quote, '\n', '\r'};
    *splitter = (bg_splitter){text, dialect, bg_mark_bytes(text, wanted, memory)};
    BG_TRY_ALLOC(splitter->marks, error);
    return BERGY_OK;
}

static inline size_t before_spaces(const uint8_t *text, size_t start, size_t at) {
    while (at > start && text[at - 1] == ' ') {
        at--;
    }
    return at;
}

static bool is_escaped(const uint8_t *text, size_t at) {
    size_t count = 0;
    while (count < at && text[at - count - 1] == '\\') {
        count++;
    }
    return count % 2;
}

/* The cursor is after the opening quote. Gives the text's size if nothing closes it. */
static inline size_t find_closing_quote(bg_bytes text, bg_dialect dialect, bg_mark_cursor *cursor,
                                        bool *has_escapes) {
    for (;;) {
        const size_t at = bg_next_mark(cursor);
        if (at < text.size &&
            (text.data[at] != dialect.quote || (dialect.uses_backslashes && is_escaped(text.data, at)))) {
            continue;
        }
        if (at == text.size || text.data[at + 1] != dialect.quote) {
            return at;
        }
        bg_next_mark(cursor);
        *has_escapes = true;
    }
}

/* In one store of the flags and the size. */
static inline void set_bare_cell(bg_cell *cell, const uint8_t *data, size_t size) {
    cell->data = data;
    bg_store_u64((uint8_t *)cell + offsetof(bg_cell, size), size);
}

const char *bg_split_record(bg_splitter *splitter, bg_cell *cells, size_t *count) {
    const bg_bytes text = splitter->text;
    const bg_dialect dialect = splitter->dialect;
    const bg_cell *const limit = cells + BG_MAX_TEXT_COLUMNS;
    bg_mark_cursor cursor = bg_marks_from(splitter->marks, splitter->position);
    size_t start = splitter->position;
    for (bg_cell *cell = cells; cell < limit;) {
        size_t at = bg_next_mark(&cursor);
        if (__builtin_expect(text.data[at] == dialect.delimiter, true)) {
            set_bare_cell(cell++, text.data + start, at - start);
            start = at + 1;
            continue;
        }

        if (text.data[at] != dialect.quote) {
            set_bare_cell(cell++, text.data + start, at - start);
        } else if (before_spaces(text.data, start, at) == start) {
            bool has_escapes = false;
            const size_t closing = find_closing_quote(text, dialect, &cursor, &has_escapes);
            if (closing == text.size) {
                splitter->ends_in_quotes = true;
                return "a quote is never closed; the file may be cut off, or need --quote none";
            }
            has_escapes |= dialect.uses_backslashes;
            *cell++ = (bg_cell){text.data + at + 1, (uint32_t)(closing - at - 1), true, has_escapes};
            at = bg_next_mark(&cursor);
            if (text.data[at] == dialect.quote || before_spaces(text.data, closing, at) != closing + 1) {
                return "text follows a closing quote; double a quote inside quotes, or give --quote none";
            }
        } else {
            continue;
        }

        start = at + 1;
        if (text.data[at] != dialect.delimiter) {
            start += text.data[at] == '\r' && text.data[at + 1] == '\n';
            splitter->position = BG_MIN(start, text.size);
            *count = (size_t)(cell - cells);
            return NULL;
        }
    }
    return "it has more values than the limit of " BG_LIMIT_TEXT(BG_MAX_TEXT_COLUMNS) " columns";
}

static bool starts_cell(bg_bytes text, size_t at, uint8_t delimiter) {
    at = before_spaces(text.data, 0, at);
    return at == 0 || text.data[at - 1] == delimiter || text.data[at - 1] == '\n' ||
           text.data[at - 1] == '\r';
}

bergy_status bg_find_end_of_records(bg_bytes text, bg_dialect dialect, bg_pile *memory, size_t *end,
                                    bergy_error *error) {
    const uint8_t wanted[] = {dialect.quote, '\n', '\r', '\r'};
    const uint64_t *marks = bg_mark_bytes(text, wanted, memory);
    BG_TRY_ALLOC(marks, error);

    size_t last = 0;
    bg_mark_cursor cursor = bg_marks_from(marks, 0);
    for (size_t at = bg_next_mark(&cursor); at < text.size; at = bg_next_mark(&cursor)) {
        const uint8_t byte = text.data[at];
        if (byte != dialect.quote) {
            last = byte == '\n' || (at + 1 < text.size && text.data[at + 1] != '\n') ? at + 1 : last;
        } else if (starts_cell(text, at, dialect.delimiter) &&
                   find_closing_quote(text, dialect, &cursor, &(bool){false}) == text.size) {
            break;
        }
    }
    *end = last;
    return BERGY_OK;
}
