/* A CSV file's layout, from its first records. Each delimiter gets a sample of them, and the best one wins.
 */
#include "format/text/csv.h"

#include "base/limits.h"

#include <inttypes.h>

#define SAMPLE_RECORDS 60
#define MOST_TITLE_LINES 30
/* Enough to tell names from values, and a header of the table's from others. */
#define MOST_JUDGED_CELLS 32
#define EARLIEST_YEAR 1800
#define LATEST_YEAR 2200
#define DELIMITER_LINE "sep="

/* In order of preference. */
static const char DELIMITERS[] = "\t;|,";

typedef struct sampled_record {
    size_t start;
    size_t width;
    size_t filled;
    size_t known; /* cells that name a wanted column */
    size_t year_count;
    bool has_value; /* such as a number */
    bool has_name;
    bool is_first_filled;
    bool is_spaced; /* a space follows a delimiter, as it follows a comma in a phrase */
    bool follows_gap;
} sampled_record;

typedef struct sample {
    uint8_t delimiter;
    sampled_record records[SAMPLE_RECORDS]; /* without the empty ones */
    size_t count;
    size_t usual_width;
    size_t usual_count;
    size_t header; /* among the records */
} sample;

typedef struct finder {
    bg_text_file *file;
    bg_chunk chunk;
    bool is_whole;
    bg_pile marks;
    bg_cell *cells;
    bg_buffer scratch;
    bg_arena *arena;
    bergy_error *error;
} finder;

bool bg_spells_year(bg_bytes text) {
    int64_t number;
    return bg_parse_int64(text, &number) && number >= EARLIEST_YEAR && number <= LATEST_YEAR;
}

void bg_csv_check_for_backslashes(bg_text_file *file, bg_bytes text) {
    const uint8_t escape[] = {'\\', file->csv.dialect.quote};
    if (memmem(text.data, text.size, escape, sizeof escape)) {
        atomic_store(&file->needs_backslashes, true);
    }
}

static size_t after_line(bg_bytes text, size_t at) {
    while (at < text.size && text.data[at] != '\n' && text.data[at] != '\r') {
        at++;
    }
    at += text.data[at] == '\r' && text.data[at + 1] == '\n';
    return BG_MIN(at + 1, text.size);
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
static size_t find_header_under_title(const sample *found) {
    bool all_are_single = true;
    for (size_t i = 0; i < BG_MIN(found->count, MOST_TITLE_LINES) && found->usual_width > 1; i++) {
        const sampled_record *record = &found->records[i];
        const bool is_single = record->filled == 1 && record->is_first_filled;
        if (!is_single && record->width + 1 >= found->usual_width &&
            (all_are_single || record->follows_gap) &&
            (record->width >= found->usual_width || i + 1 == found->count || !record[1].follows_gap)) {
            /* Otherwise it is more likely a row with too many values. */
            return record->follows_gap || (record->has_name && i + 1 < found->count) ? i : 0;
        }
        all_are_single &= is_single;
    }
    return 0;
}

/* Details of an export, or the names of groups of columns, fill fewer cells than the names under them. A
 * title with a comma in it may fill as many. */
static size_t find_fuller_header(const sample *found, size_t first) {
    const sampled_record *top = &found->records[first];
    size_t most_filled = top->filled + !top->is_first_filled;
    for (size_t i = first + 1; i + 1 < BG_MIN(found->count, MOST_TITLE_LINES); i++) {
        const sampled_record *record = &found->records[i];
        const bool follows_phrase = i == first + 1 && top->is_spaced && !record->is_spaced;
        if (record->filled > most_filled ||
            (follows_phrase && record->follows_gap && record->filled == most_filled)) {
            const bool stands_out =
                record->follows_gap || record[1].has_value || (follows_phrase && top->width < record->width);
            const bool is_header = !record->has_value && record->width == found->usual_width && stands_out;
            return is_header ? i : first;
        }
    }
    return first;
}

static void find_header(sample *found) {
    found->header = find_fuller_header(found, find_header_under_title(found));
    for (size_t i = 0; i < BG_MIN(found->count, MOST_TITLE_LINES); i++) {
        const sampled_record *record = &found->records[i];
        if (record->known > found->records[found->header].known &&
            2 * record->known > BG_MIN(record->filled, MOST_JUDGED_CELLS)) {
            found->header = i;
        }
    }
}

static void judge_cells(const finder *self, bool may_be_header, sampled_record *record) {
    const bergy_field *given = self->file->options->columns;
    record->is_first_filled = bg_cell_is_filled(self->cells);
    for (const bg_cell *cell = self->cells; cell < self->cells + record->width; cell++) {
        if (!bg_cell_is_filled(cell) || record->filled++ >= MOST_JUDGED_CELLS || !may_be_header) {
            continue;
        }
        const bg_bytes text = bg_trim(bg_cell_bytes(cell));
        unsigned readings[BG_CONVENTION_COUNT] = {0};
        bg_find_readings(text, readings);
        const bool is_value = (readings[0] | readings[1]) && !bg_may_be_word(text);
        record->has_value |= is_value;
        record->has_name |= !is_value;
        record->is_spaced |= cell > self->cells && !cell->is_quoted && cell->data[0] == ' ';
        record->year_count += bg_spells_year(text);
        record->known += given && bg_find_field_alike(given->type, text);
    }
}

static bergy_status take_sample(finder *self, uint8_t delimiter, sample *found) {
    const bg_text_file *file = self->file;
    const bg_bytes text = self->chunk.text;
    *found = (sample){.delimiter = delimiter};
    bg_splitter splitter;
    bg_dialect dialect = file->csv.dialect;
    dialect.delimiter = delimiter;
    BG_TRY(bg_splitter_start(&splitter, text, dialect, &self->marks, self->error));
    splitter.position = file->data_start;

    for (bool follows_gap = false; found->count < SAMPLE_RECORDS && splitter.position < text.size;) {
        sampled_record record = {splitter.position, .follows_gap = follows_gap};
        if (bg_split_record(&splitter, self->cells, &record.width)) {
            /* Quotes look broken in a title, and under a wrong delimiter. If they are, the survey says so. */
            record =
                (sampled_record){record.start, 1, 1, .is_first_filled = true, .follows_gap = follows_gap};
            splitter.position = splitter.ends_in_quotes ? text.size : after_line(text, record.start);
        } else {
            judge_cells(self, found->count < MOST_TITLE_LINES, &record);
        }
        follows_gap = record.filled == 0;
        if (record.filled > 0 && (self->is_whole || splitter.position < text.size)) {
            found->records[found->count++] = record;
        }
    }
    find_usual_width(found);
    if (file->options->header_line == 0) {
        find_header(found);
    }
    return BERGY_OK;
}

/* A delimiter is better for finding the table's columns, for splitting the header, and then for splitting
 * more rows as it does. */
static bool is_better(const bg_text_file *file, const sample *challenger, const sample *holder) {
    size_t ranks[2][6];
    const sample *const samples[] = {challenger, holder};
    for (size_t i = 0; i < BG_COUNT_OF(samples); i++) {
        const sampled_record *header = &samples[i]->records[samples[i]->header];
        const bool is_doubtful =
            file->prefers_tabs && samples[i]->delimiter != '\t' && samples[i]->header > 0;
        const size_t width = is_doubtful ? 0 : header->width;
        ranks[i][0] = header->known;
        ranks[i][1] = width > 1;
        ranks[i][2] = width > 1 ? (width == samples[i]->usual_width) * samples[i]->usual_count : 0;
        ranks[i][3] = width > 1 ? SAMPLE_RECORDS - samples[i]->header : 0;
        ranks[i][4] = width > 1 && !header->is_spaced;
        ranks[i][5] = width;
    }
    for (size_t rank = 0; rank < BG_COUNT_OF(ranks[0]); rank++) {
        if (ranks[0][rank] != ranks[1][rank]) {
            return ranks[0][rank] > ranks[1][rank];
        }
    }
    /* With one column, a comma inside a value should not pass unnoticed. */
    return ranks[0][1] == 0 && challenger->delimiter == ',' && !file->prefers_tabs &&
           file->options->decimal_mark != ',';
}

/* Excel's way to name the delimiter, on a line of its own. */
static void read_delimiter_line(bg_text_file *file, bg_bytes text) {
    const size_t end = after_line(text, file->data_start);
    bg_bytes line = bg_bytes_of(text.data + file->data_start, end - file->data_start);
    while (line.size > 0 && (line.data[line.size - 1] == '\n' || line.data[line.size - 1] == '\r')) {
        line.size--;
    }
    if (line.size > 2 && line.data[0] == '"' && line.data[line.size - 1] == '"') {
        line = bg_bytes_of(line.data + 1, line.size - 2);
    }

    const size_t size = strlen(DELIMITER_LINE);
    bg_dialect *dialect = &file->csv.dialect;
    if (line.size == size + 1 && bg_equal_ignoring_case(bg_bytes_of(line.data, size), DELIMITER_LINE) &&
        line.data[size] > 0 && line.data[size] <= INT8_MAX && line.data[size] != dialect->quote) {
        dialect->delimiter = dialect->delimiter ? dialect->delimiter : line.data[size];
        file->data_start = end;
    }
}

static bergy_status make_name_unique(finder *self, size_t index, bg_bytes *name) {
    const bg_text_file *file = self->file;
    const bg_shape earlier = {.fields = file->columns.fields, .field_count = index};
    const bg_shape *twin = bg_shape_find(&earlier, *name, 0);
    if (twin && !file->options->renames_duplicates) {
        return BG_FAIL(self->error, BERGY_INVALID_DATA,
                       "line %" PRId64 ": columns %zu and %zu are both named '%.*s'; rename one, or give "
                       "--rename-duplicates",
                       file->csv.header_line, (size_t)(twin - earlier.fields) + 1, index + 1, BG_SHOW(*name));
    }
    const bg_bytes plain = *name;
    for (size_t number = 2; twin; number++) {
        const char *numbered = bg_arena_format(self->arena, "%s_%zu", (const char *)plain.data, number);
        BG_TRY_ALLOC(numbered, self->error);
        *name = bg_bytes_of_text(numbered);
        twin = bg_shape_find(&earlier, *name, (size_t)(twin - earlier.fields));
    }
    return BERGY_OK;
}

/* With no header, the wanted columns are taken in their order. */
static bergy_status name_column(finder *self, size_t index, bg_bytes header, bg_shape *column) {
    const bergy_field *given = self->file->options->columns;
    bg_bytes name = header;
    if (!self->file->csv.header_line) {
        const bool is_given = given && index < given->type->field_count;
        name = bg_bytes_of_text(is_given ? given->type->fields[index].name : "");
    }
    if (memchr(name.data, 0, name.size)) {
        return BG_FAIL(self->error, BERGY_INVALID_DATA,
                       "it holds zero bytes, so it is none of CSV, JSON and Parquet");
    }

    const bool is_unnamed = name.size == 0;
    const char *text = is_unnamed ? bg_arena_format(self->arena, "column_%zu", index + 1)
                                  : bg_arena_copy(self->arena, name.data, name.size);
    BG_TRY_ALLOC(text, self->error);
    name = bg_bytes_of_text(text);
    BG_TRY(make_name_unique(self, index, &name));
    *column = bg_shape_start(name);
    column->is_unnamed = is_unnamed && (self->file->csv.header_line || given);
    return BERGY_OK;
}

static bergy_status name_columns(finder *self) {
    bg_text_file *file = self->file;
    bg_csv_layout *layout = &file->csv;
    bg_shape *first_row = BG_NEW(self->arena, bg_shape, layout->width);
    file->columns.fields = BG_NEW(self->arena, bg_shape, layout->width);
    BG_TRY_ALLOC(first_row && file->columns.fields, self->error);
    file->columns.field_count = layout->width;
    layout->first_row = first_row;
    layout->is_header_quoted = layout->header_line > 0;

    for (size_t i = 0; i < layout->width; i++) {
        const bg_cell *cell = &self->cells[i];
        const bg_bytes text = bg_trim(bg_cell_text(cell, layout->dialect, &self->scratch));
        bg_shape *column = &file->columns.fields[i];
        BG_TRY(bg_buffer_check(&self->scratch, self->error));
        BG_TRY(name_column(self, i, text, column));
        first_row[i] = bg_shape_start(column->name);
        BG_TRY_ALLOC(bg_shape_observe(&first_row[i], text, BG_AS_CELL, NULL, NULL, self->arena), self->error);

        layout->named_width = column->is_unnamed ? layout->named_width : i + 1;
        layout->is_header_padded |= layout->header_line && !cell->is_quoted && text.size < cell->size;
        layout->is_header_quoted &= cell->is_quoted || text.size == 0;
    }
    return BERGY_OK;
}

static bergy_status read_header(finder *self, const sampled_record *header) {
    bg_text_file *file = self->file;
    const int64_t line = bg_chunk_line_at(&self->chunk, self->chunk.text.data + header->start);
    bg_splitter splitter;
    BG_TRY(bg_splitter_start(&splitter, self->chunk.text, file->csv.dialect, &self->marks, self->error));
    splitter.position = header->start;
    const char *flaw = bg_split_record(&splitter, self->cells, &file->csv.width);
    if (flaw) {
        bg_csv_check_for_backslashes(file, self->chunk.text);
        return BG_FAIL(self->error, BERGY_INVALID_DATA, "line %" PRId64 ": %s", line, flaw);
    }
    if (file->options->header_line != BERGY_NO_HEADER) {
        file->csv.header_line = line;
        file->csv.header_may_be_data = file->options->header_line == 0 && header->known == 0;
        file->csv.header_may_name_years = header->year_count > header[1].year_count;
        file->data_start = splitter.position;
    }
    return name_columns(self);
}

static bergy_status find_layout(finder *self) {
    bg_text_file *file = self->file;
    const bergy_read_options *options = file->options;
    const uint8_t quote = options->quote ? (uint8_t)options->quote : '"';
    file->csv.dialect.delimiter = (uint8_t)options->delimiter;
    file->csv.dialect.quote = options->ignores_quotes ? BG_NO_QUOTE : quote;
    const size_t first_start = file->data_start;
    read_delimiter_line(file, self->chunk.text);
    for (int64_t line = 1 + (file->data_start > first_start);
         line < options->header_line && file->data_start < self->chunk.text.size; line++) {
        file->data_start = after_line(self->chunk.text, file->data_start);
    }

    const uint8_t given = file->csv.dialect.delimiter;
    sample best;
    BG_TRY(take_sample(self, given ? given : (uint8_t)*DELIMITERS, &best));
    for (const char *other = DELIMITERS + 1; *other && !given; other++) {
        sample challenger;
        BG_TRY(take_sample(self, (uint8_t)*other, &challenger));
        best = challenger.count > 0 && is_better(file, &challenger, &best) ? challenger : best;
    }
    if (best.count == 0) {
        const char *cause = options->header_line > 1 ? "it ends before the header's line"
                                                     : "it is empty, and needs at least a header";
        return BG_FAIL(self->error, BERGY_INVALID_DATA, "%s",
                       self->is_whole ? cause : "it has no header at its start");
    }
    file->csv.dialect.delimiter = best.delimiter;
    return read_header(self, &best.records[best.header]);
}

bergy_status bg_csv_find_layout(bg_text_file *file, bg_bytes text, bool is_whole, bg_arena *arena,
                                bergy_error *error) {
    finder self = {file,           {text, 1},
                   is_whole,       .cells = bg_malloc(BG_MAX_TEXT_COLUMNS * sizeof(bg_cell)),
                   .arena = arena, .error = error};
    BG_TRY_ALLOC(self.cells, error);
    const bergy_status status = find_layout(&self);
    bg_free(self.cells);
    bg_pile_release(&self.marks);
    bg_buffer_release(&self.scratch);
    return status;
}
