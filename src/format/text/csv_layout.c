/* A CSV file's layout, from its first records. */
#include "format/text/csv.h"

#include "base/text.h"

#include <inttypes.h>

#define SAMPLE_RECORDS 60
#define MOST_TITLE_LINES 10
#define DELIMITER_LINE "sep="

/* In order of preference. */
static const char delimiters[] = "\t;|,";

typedef struct record_shape {
    int64_t line;
    size_t width;
    size_t filled;
    bool is_first_filled;
    bool follows_gap;
} record_shape;

typedef struct sample {
    uint8_t delimiter;
    record_shape records[SAMPLE_RECORDS]; /* without the empty ones */
    size_t count;
    size_t usual_width;
    size_t usual_count;
    size_t header; /* among the records */
} sample;

static bool is_filled(const bg_cell *cell) {
    return bg_trim(cell->text).size > 0;
}

static size_t count_filled(const bg_record_reader *reader) {
    size_t count = 0;
    for (size_t i = 0; i < reader->cell_count; i++) {
        count += is_filled(&reader->cells[i]);
    }
    return count;
}

static void find_usual_width(sample *found) {
    for (size_t i = 0; i < found->count; i++) {
        size_t same = 0;
        for (size_t other = 0; other < found->count; other++) {
            same += found->records[other].width == found->records[i].width;
        }
        if (same > found->usual_count ||
            (same == found->usual_count && found->records[i].width > found->usual_width)) {
            found->usual_count = same;
            found->usual_width = found->records[i].width;
        }
    }
}

/* A title fills only its first cell, or is narrower than the table and stands apart from it. */
static void find_header(sample *found) {
    bool all_are_single = true;
    for (size_t i = 0; i < BG_MIN(found->count, MOST_TITLE_LINES); i++) {
        const record_shape *record = &found->records[i];
        const bool is_single = record->filled == 1 && record->is_first_filled;
        if (!is_single && record->width + 1 >= found->usual_width &&
            (all_are_single || record->follows_gap) &&
            (record->width >= found->usual_width || i + 1 == found->count || !record[1].follows_gap)) {
            found->header = found->usual_width > 1 ? i : 0;
            return;
        }
        all_are_single &= is_single;
    }
}

static bergy_status take_sample(bg_input *input, const bg_csv_file *file, uint8_t delimiter, sample *found,
                                bergy_error *error) {
    *found = (sample){.delimiter = delimiter};
    bg_record_reader reader = bg_record_reader_start(input, file->encoding, delimiter);
    bergy_status status = BERGY_OK;
    bool follows_gap = false;
    while (found->count < SAMPLE_RECORDS && (status = bg_record_reader_next(&reader, error)) == BERGY_OK &&
           reader.cell_count > 0) {
        const record_shape shape = {reader.line, reader.cell_count, count_filled(&reader),
                                    is_filled(reader.cells), follows_gap};
        follows_gap = shape.filled == 0;
        if (shape.filled > 0 && reader.line > file->header_line) {
            found->records[found->count++] = shape;
        }
    }
    bg_record_reader_release(&reader);
    find_usual_width(found);
    find_header(found);

    /* Quotes look broken under a wrong delimiter. If they are, the survey will say so. */
    return status == BERGY_INVALID_DATA ? BERGY_OK : status;
}

/* A delimiter is better for splitting the header, and then for splitting more rows as it does. */
static bool is_better(const sample *challenger, const sample *holder) {
    size_t ranks[2][4];
    const sample *const samples[] = {challenger, holder};
    for (size_t i = 0; i < BG_COUNT_OF(samples); i++) {
        const size_t width = samples[i]->records[samples[i]->header].width;
        ranks[i][0] = width > 1;
        ranks[i][1] = width > 1 ? (width == samples[i]->usual_width) * samples[i]->usual_count : 0;
        ranks[i][2] = width > 1 ? SAMPLE_RECORDS - samples[i]->header : 0;
        ranks[i][3] = width;
    }
    for (size_t rank = 0; rank < BG_COUNT_OF(ranks[0]); rank++) {
        if (ranks[0][rank] != ranks[1][rank]) {
            return ranks[0][rank] > ranks[1][rank];
        }
    }
    /* With one column, a comma inside a value should not pass unnoticed. */
    return ranks[0][0] == 0 && challenger->delimiter == ',';
}

/* Excel's way to name the delimiter, on a line of its own. */
static bergy_status read_delimiter_line(bg_input *input, bg_csv_file *file, bergy_error *error) {
    bg_record_reader reader = bg_record_reader_start(input, file->encoding, 0);
    const bergy_status status = bg_record_reader_next(&reader, error);
    const bg_bytes line = status == BERGY_OK && reader.cell_count == 1 ? reader.cells->text : (bg_bytes){0};
    const size_t size = strlen(DELIMITER_LINE);
    if (line.size == size + 1 && bg_equal_ignoring_case(bg_bytes_of(line.data, size), DELIMITER_LINE)) {
        file->delimiter = file->delimiter ? file->delimiter : line.data[size];
        file->header_line = 1;
    }
    bg_record_reader_release(&reader);
    return status == BERGY_INVALID_DATA ? BERGY_OK : status;
}

static bergy_status name_columns(const bg_record_reader *reader, bg_arena *arena, bg_csv_file *file,
                                 bergy_error *error) {
    file->column_count = reader->cell_count;
    file->columns = BG_NEW(arena, bg_csv_column, file->column_count);
    BG_TRY_ALLOC(file->columns, error);
    file->quotes_always = true;

    for (size_t i = 0; i < file->column_count; i++) {
        const bg_cell *cell = &reader->cells[i];
        const bg_bytes name = bg_trim(cell->text);
        bg_csv_column *column = &file->columns[i];
        *column = (bg_csv_column){.is_unnamed = name.size == 0, .readings = {BG_READS_ALL, BG_READS_ALL}};
        column->name = name.size ? bg_arena_copy(arena, name.data, name.size)
                                 : bg_arena_format(arena, "column_%zu", i + 1);
        BG_TRY_ALLOC(column->name, error);
        file->is_padded |= !cell->is_quoted && name.size < cell->text.size;
        file->quotes_always &= cell->is_quoted || name.size == 0;

        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(file->columns[earlier].name, column->name) == 0) {
                return BG_FAIL(error, BERGY_INVALID_DATA,
                               "line %" PRId64 ": columns %zu and %zu are both named '%s'; rename one",
                               reader->line, earlier + 1, i + 1, column->name);
            }
        }
    }
    return BERGY_OK;
}

static bergy_status read_header(bg_input *input, bg_arena *arena, bg_csv_file *file, bergy_error *error) {
    bg_record_reader reader = bg_record_reader_start(input, file->encoding, file->delimiter);
    bergy_status status;
    do {
        status = bg_record_reader_next(&reader, error);
    } while (status == BERGY_OK && reader.cell_count > 0 && reader.line < file->header_line);

    if (status == BERGY_OK) {
        status = reader.cell_count > 0
                     ? name_columns(&reader, arena, file, error)
                     : BG_FAIL(error, BERGY_INVALID_DATA, "it is empty, and needs at least a header");
    }
    bg_record_reader_release(&reader);
    return status;
}

bergy_status bg_csv_find_layout(bg_input *input, bg_arena *arena, bg_csv_file *file, bergy_error *error) {
    file->delimiter = (uint8_t)file->options.delimiter;
    BG_TRY(bg_detect_encoding(input, &file->encoding, error));
    BG_TRY(read_delimiter_line(input, file, error));

    sample best;
    BG_TRY(take_sample(input, file, file->delimiter ? file->delimiter : (uint8_t)*delimiters, &best, error));
    for (const char *other = delimiters + 1; *other && !file->delimiter; other++) {
        sample challenger;
        BG_TRY(take_sample(input, file, (uint8_t)*other, &challenger, error));
        best = is_better(&challenger, &best) ? challenger : best;
    }

    file->delimiter = best.delimiter;
    file->has_title = best.header > 0;
    file->header_line = best.count > 0 ? best.records[best.header].line : INT64_MAX;
    return read_header(input, arena, file, error);
}

/* Spreadsheets save lines with nothing but delimiters and spaces, so such a line is a row only when the
 * options name the empty text as null. In a file of one column, "" is always one. */
static bool skips_as_empty(const bg_csv_file *file, bg_record_reader *reader) {
    for (size_t i = 0; i < reader->cell_count; i++) {
        if (is_filled(&reader->cells[i]) || (reader->cells[i].is_quoted && !file->quotes_always)) {
            return false;
        }
    }
    if (reader->cell_count != file->column_count) {
        return true;
    }
    const bool is_kept = file->options.null_text && !*file->options.null_text;
    reader->empty_row_count += !is_kept;
    return !is_kept;
}

bergy_status bg_csv_next_row(const bg_csv_file *file, bg_record_reader *reader, bergy_error *error) {
    do {
        BG_TRY(bg_record_reader_next(reader, error));
    } while (reader->cell_count > 0 && (reader->line <= file->header_line || skips_as_empty(file, reader)));
    if (reader->cell_count == 0) {
        return BERGY_OK;
    }

    /* A delimiter at the end of a line makes an empty cell, in the header or in a row. */
    size_t filled_width = reader->cell_count;
    while (filled_width > file->column_count && !is_filled(&reader->cells[filled_width - 1])) {
        filled_width--;
    }
    size_t named_width = file->column_count;
    while (named_width > reader->cell_count && file->columns[named_width - 1].is_unnamed) {
        named_width--;
    }
    if (filled_width != named_width) {
        return BG_FAIL(error, BERGY_INVALID_DATA,
                       "line %" PRId64 " has %zu values, but the header on line %" PRId64 " has %zu; %s",
                       reader->line, reader->cell_count, file->header_line, file->column_count,
                       filled_width < named_width ? "the row or the file may be cut off"
                                                  : "a value that holds the delimiter needs quotes");
    }

    for (; reader->cell_count < file->column_count; reader->cell_count++) {
        bg_buffer_append(&reader->cell_list, &(bg_cell){bg_bytes_of_text("")}, sizeof(bg_cell));
    }
    reader->cells = (bg_cell *)reader->cell_list.data;
    reader->cell_count = file->column_count;
    return bg_buffer_check(&reader->cell_list, error);
}
