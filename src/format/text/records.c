/* RFC 4180, with any line ending, and with spaces allowed around a quoted cell. */
#include "format/text/records.h"

#include <inttypes.h>

#define LONGEST_RECORD (1024 * BG_MIB)

typedef enum split_result {
    SPLIT_DONE,
    SPLIT_NEEDS_MORE,
    SPLIT_TEXT_AFTER_QUOTE,
} split_result;

bg_record_reader bg_record_reader_start(bg_input *input, bg_encoding encoding, uint8_t delimiter) {
    return (bg_record_reader){.input = input, .encoding = encoding, .delimiter = delimiter, .next_line = 1};
}

static const uint8_t *skip_padding(const uint8_t *at, const uint8_t *end) {
    while (at < end && *at == ' ') {
        at++;
    }
    return at;
}

static const uint8_t *find_cell_end(const uint8_t *at, const uint8_t *end, uint8_t delimiter) {
    while (at < end && *at != delimiter && *at != '\n' && *at != '\r') {
        at++;
    }
    return at;
}

static const uint8_t *find_closing_quote(const uint8_t *at, const uint8_t *end) {
    for (;; at += 2) {
        at = memchr(at, '"', (size_t)(end - at));
        if (!at || at + 1 == end || at[1] != '"') {
            return at;
        }
    }
}

/* Changes nothing in the window, since it may have to start again with more of the file. */
static split_result split(bg_record_reader *reader, bool is_all_read) {
    const uint8_t *at = reader->window.data + reader->position;
    const uint8_t *end = reader->window.data + reader->window.size;
    reader->cell_list.size = 0;
    for (bool has_more = true; has_more;) {
        const uint8_t *start = skip_padding(at, end);
        bg_cell cell = {.is_quoted = start < end && *start == '"'};
        if (cell.is_quoted) {
            const uint8_t *quote = find_closing_quote(start + 1, end);
            if (!quote) {
                return SPLIT_NEEDS_MORE;
            }
            cell.text = bg_bytes_of(start + 1, (size_t)(quote - start - 1));
            at = skip_padding(quote + 1, end);
            if (find_cell_end(at, end, reader->delimiter) != at) {
                return SPLIT_TEXT_AFTER_QUOTE;
            }
        } else {
            cell.text.data = at;
            at = find_cell_end(start, end, reader->delimiter);
            cell.text.size = (size_t)(at - cell.text.data);
        }
        bg_buffer_append(&reader->cell_list, &cell, sizeof cell);
        has_more = at < end && *at == reader->delimiter;
        at += at < end;
    }

    if (at == end && !is_all_read) {
        return SPLIT_NEEDS_MORE;
    }
    at += at < end && at[-1] == '\r' && *at == '\n';
    reader->position = (size_t)(at - reader->window.data);
    return SPLIT_DONE;
}

/* Undoubles the quotes in place, and returns how many line breaks the cell holds. */
static int64_t unquote(bg_cell *cell) {
    uint8_t *text = (uint8_t *)cell->text.data;
    size_t size = 0;
    int64_t breaks = 0;
    for (size_t at = 0; at < cell->text.size; at++) {
        breaks += text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n');
        at += text[at] == '"';
        text[size++] = text[at];
    }
    cell->text.size = size;
    return breaks;
}

bergy_status bg_record_reader_next(bg_record_reader *reader, bergy_error *error) {
    reader->cell_count = 0;
    reader->line = reader->next_line;
    for (;;) {
        const bool is_all_read = reader->offset == reader->input->size;
        const size_t waiting = reader->window.size - reader->position;
        if (waiting == 0 && is_all_read) {
            return BERGY_OK;
        }

        const split_result result = waiting ? split(reader, is_all_read) : SPLIT_NEEDS_MORE;
        if (result == SPLIT_DONE) {
            break;
        }
        if (result == SPLIT_TEXT_AFTER_QUOTE || is_all_read || waiting > LONGEST_RECORD) {
            return BG_FAIL(error, BERGY_INVALID_DATA, "line %" PRId64 ": %s", reader->line,
                           result == SPLIT_NEEDS_MORE
                               ? "a quote is never closed; the file may be cut off"
                               : "text follows a closing quote; a quote inside quotes must be doubled");
        }
        BG_TRY(bg_record_reader_fill(reader, error));
    }

    BG_TRY(bg_buffer_check(&reader->cell_list, error));
    reader->cells = (bg_cell *)reader->cell_list.data;
    reader->cell_count = reader->cell_list.size / sizeof *reader->cells;
    reader->next_line++;
    for (size_t i = 0; i < reader->cell_count; i++) {
        reader->next_line += reader->cells[i].is_quoted ? unquote(&reader->cells[i]) : 0;
    }
    return BERGY_OK;
}

void bg_record_reader_release(bg_record_reader *reader) {
    bg_buffer_release(&reader->undecoded);
    bg_buffer_release(&reader->window);
    bg_buffer_release(&reader->cell_list);
}
