/* What each column of a CSV file can hold, and by which convention it is written. */
#include "format/text/csv.h"

#include "base/text.h"

#include <inttypes.h>

#define FEW_ODD_CELLS 10
#define LONGEST_SHOWN_CELL 40

/* From the narrowest on. */
static const struct {
    unsigned reading;
    bg_type_id type;
} inferred_types[] = {
    {BG_READS_BOOLEAN, BG_BOOLEAN}, {BG_READS_LONG, BG_LONG},           {BG_READS_DOUBLE, BG_DOUBLE},
    {BG_READS_DATE, BG_DATE},       {BG_READS_TIMESTAMP, BG_TIMESTAMP}, {BG_READS_ZONED, BG_TIMESTAMPTZ},
    {BG_READS_TIME, BG_TIME},
};

static bergy_status survey_cell(const bg_csv_file *file, bg_csv_column *column, bg_bytes cell, int64_t line,
                                bg_arena *arena, bergy_error *error) {
    column->has_text |= cell.size > 0;
    const bool is_settled =
        !(column->readings[0] | column->readings[1]) && column->odd_count >= FEW_ODD_CELLS;
    if (is_settled || bg_spells_null(cell) ||
        (file->options.null_text && bg_bytes_equal(cell, bg_bytes_of_text(file->options.null_text)))) {
        return BERGY_OK;
    }

    unsigned readings[BG_CONVENTION_COUNT];
    if (bg_find_readings(cell, readings)) {
        column->has_comma |= memchr(cell.data, ',', cell.size) != NULL;
        if (!column->two_way_cell) {
            column->two_way_cell = bg_arena_copy(arena, cell.data, cell.size);
            column->two_way_line = line;
            BG_TRY_ALLOC(column->two_way_cell, error);
        }
    }

    if (readings[0] | readings[1]) {
        column->typed_count++;
    } else if (column->odd_count++ == 0) {
        column->odd_cell = bg_arena_format(arena, "%.*s", BG_SHOW(bg_utf8_prefix(cell, LONGEST_SHOWN_CELL)));
        column->odd_line = line;
        BG_TRY_ALLOC(column->odd_cell, error);
    }

    /* Inf and Nan may be words or names, until a number stands beside them. */
    column->has_value |= !(readings[0] & BG_READS_NUMBER) || !bg_is_letter(cell.data[cell.size - 1]);
    column->readings[0] &= readings[0];
    column->readings[1] &= readings[1];
    if (!column->readings[0] != !column->readings[1]) {
        column->last_standing = column->readings[0] ? BG_CONVENTION_FIRST : BG_CONVENTION_SECOND;
    }
    return BERGY_OK;
}

static bergy_status survey_rows(bg_csv_file *file, bg_record_reader *reader, bg_arena *arena,
                                bergy_error *error) {
    for (;;) {
        BG_TRY(bg_csv_next_row(file, reader, error));
        if (reader->cell_count == 0) {
            file->empty_row_count = reader->empty_row_count;
            return BERGY_OK;
        }
        for (size_t i = 0; i < file->column_count; i++) {
            BG_TRY(survey_cell(file, &file->columns[i], bg_trim(reader->cells[i].text), reader->line, arena,
                               error));
        }
    }
}

bergy_status bg_csv_survey(const char *location, const bergy_read_options *options, bg_arena *arena,
                           bg_csv_file *file, bergy_error *error) {
    const bg_storage *storage = bg_storage_local();
    bg_input *input;
    BG_TRY(storage->open(storage, location, BG_SIZE_UNKNOWN, &input, error));
    *file = (bg_csv_file){location, *options};

    bergy_status status = bg_csv_find_layout(input, arena, file, error);
    if (status == BERGY_OK) {
        bg_record_reader reader = bg_record_reader_start(input, file->encoding, file->delimiter);
        status = survey_rows(file, &reader, arena, error);
        bg_record_reader_release(&reader);
    }
    bg_input_close(input);
    BG_TRY_IN(status, error, "%s", location);
    return BERGY_OK;
}

/* The one convention under which a column has a reading, or BG_CONVENTION_COUNT. */
static bg_convention only_convention(const bg_csv_column *column, unsigned reading) {
    if (!(column->readings[0] & reading) == !(column->readings[1] & reading)) {
        return BG_CONVENTION_COUNT;
    }
    return column->readings[0] & reading ? BG_CONVENTION_FIRST : BG_CONVENTION_SECOND;
}

static bg_convention convention_asked_for(const bergy_read_options *options, bool is_number) {
    if (is_number && options->decimal_mark) {
        return options->decimal_mark == '.' ? BG_CONVENTION_FIRST : BG_CONVENTION_SECOND;
    }
    if (!is_number && options->date_order != BERGY_DATE_ORDER_DETECT) {
        return options->date_order == BERGY_DATE_ORDER_DAY_FIRST ? BG_CONVENTION_FIRST : BG_CONVENTION_SECOND;
    }
    return BG_CONVENTION_COUNT;
}

/* What the file's other columns show, if they agree. */
static bg_convention convention_of_file(const bg_csv_file *file, unsigned reading) {
    bool is_shown[BG_CONVENTION_COUNT + 1] = {false};
    for (size_t i = 0; i < file->column_count; i++) {
        is_shown[only_convention(&file->columns[i], reading)] = true;
    }
    if (is_shown[BG_CONVENTION_FIRST] == is_shown[BG_CONVENTION_SECOND]) {
        return BG_CONVENTION_COUNT;
    }
    return is_shown[BG_CONVENTION_FIRST] ? BG_CONVENTION_FIRST : BG_CONVENTION_SECOND;
}

/* BG_CONVENTION_COUNT when nothing settles it. `reading` is BG_READS_NUMBER or BG_READS_INSTANT. */
static bg_convention settle(const bg_csv_file *file, const bg_csv_column *column, unsigned reading) {
    const bool is_number = reading == BG_READS_NUMBER;
    const bg_convention clues[] = {convention_asked_for(&file->options, is_number),
                                   only_convention(column, reading)};
    for (size_t i = 0; i < BG_COUNT_OF(clues); i++) {
        if (clues[i] != BG_CONVENTION_COUNT) {
            return clues[i];
        }
    }
    if (!column->two_way_cell || !(column->readings[0] & reading)) {
        return column->last_standing;
    }

    /* Where commas mark decimals, files are seldom delimited by them. */
    const bg_convention shown = convention_of_file(file, reading);
    const bool has_points =
        is_number && (file->delimiter == ',' || (file->delimiter != ';' && !column->has_comma));
    return shown == BG_CONVENTION_COUNT && has_points ? BG_CONVENTION_FIRST : shown;
}

bergy_status bg_csv_choose_convention(const bg_csv_file *file, size_t column, const bg_type *type,
                                      bg_convention *convention, bergy_error *error) {
    const bg_csv_column *surveyed = &file->columns[column];
    const bool is_instant = type->id == BG_DATE || (type->id != BG_TIME && bg_type_per_second(type) > 0);
    const bool is_whole = type->id == BG_INT || type->id == BG_LONG;
    const bool is_number = is_whole || type->id == BG_DECIMAL || bg_type_is_floating(type);
    *convention = is_instant || is_number
                      ? settle(file, surveyed, is_number ? BG_READS_NUMBER : BG_READS_INSTANT)
                      : BG_CONVENTION_FIRST;
    if (*convention == BG_CONVENTION_COUNT && is_whole && file->options.columns) {
        *convention = only_convention(surveyed, BG_READS_WHOLE);
    }
    if (*convention != BG_CONVENTION_COUNT) {
        return BERGY_OK;
    }
    return BG_FAIL(error, BERGY_INVALID_DATA,
                   "line %" PRId64
                   ", column %s: '%s' is ambiguous, and nothing in the file settles it; give %s",
                   surveyed->two_way_line, surveyed->name, surveyed->two_way_cell,
                   is_number ? "the decimal mark (--decimal . or --decimal ,)"
                             : "the date order (--date-order dmy or mdy)");
}

static unsigned find_readings(const bg_csv_file *file, const bg_csv_column *column) {
    const unsigned either = column->readings[0] | column->readings[1];
    const bg_convention convention =
        settle(file, column, either & BG_READS_NUMBER ? BG_READS_NUMBER : BG_READS_INSTANT);
    return convention == BG_CONVENTION_COUNT ? either : column->readings[convention];
}

static const bg_type *infer_type(const bg_csv_file *files, size_t count, const char *name) {
    unsigned readings = BG_READS_ALL;
    bool has_value = false;
    for (const bg_csv_file *file = files; file < files + count; file++) {
        for (size_t i = 0; i < file->column_count; i++) {
            if (strcmp(file->columns[i].name, name) == 0) {
                readings &= find_readings(file, &file->columns[i]);
                has_value |= file->columns[i].has_value;
            }
        }
    }
    for (size_t i = 0; has_value && i < BG_COUNT_OF(inferred_types); i++) {
        if (readings & inferred_types[i].reading) {
            return bg_type_of(inferred_types[i].type);
        }
    }
    return bg_type_of(BG_STRING);
}

bergy_status bg_csv_infer_columns(const bg_csv_file *files, size_t count, bg_arena *arena,
                                  const bg_type **columns, bergy_error *error) {
    bg_type found = {BG_STRUCT};
    bergy_field *fields = NULL;
    for (const bg_csv_file *file = files; file < files + count; file++) {
        for (const bg_csv_column *column = file->columns; column < file->columns + file->column_count;
             column++) {
            size_t place = 0;
            while (place < found.field_count && strcmp(fields[place].name, column->name) != 0) {
                place++;
            }
            if (place < found.field_count || (column->is_unnamed && !column->has_text)) {
                continue;
            }
            fields = bg_arena_grow(arena, fields, found.field_count++, sizeof *fields);
            BG_TRY_ALLOC(fields, error);
            fields[place] = (bergy_field){(int32_t)place + 1, false, column->name,
                                          infer_type(files, count, column->name)};
        }
    }
    found.fields = fields;
    *columns = bg_arena_copy(arena, &found, sizeof found);
    BG_TRY_ALLOC(*columns, error);
    return BERGY_OK;
}

static bergy_status tell(const bg_csv_file *file, const char *note, bergy_error *error) {
    BG_TRY_ALLOC(note, error);
    file->options.on_note(file->options.note_context, note);
    return BERGY_OK;
}

bergy_status bg_csv_report(const bg_csv_file *file, bg_arena *arena, bergy_error *error) {
    if (!file->options.on_note) {
        return BERGY_OK;
    }
    if (file->encoding != BG_ENCODING_UTF8 || file->delimiter != ',' || file->has_title) {
        const char delimiter[] = {'\'', (char)file->delimiter, '\'', '\0'};
        BG_TRY(tell(file,
                    bg_arena_format(arena, "%s: %s, delimited by %s, header on line %" PRId64, file->location,
                                    bg_encoding_name(file->encoding),
                                    file->delimiter == '\t' ? "tabs" : delimiter, file->header_line),
                    error));
    }

    if (file->empty_row_count > 0) {
        BG_TRY(
            tell(file,
                 bg_arena_format(
                     arena, "%s: skipped %" PRId64 " empty %s; --null '' loads such lines as rows of nulls",
                     file->location, file->empty_row_count, file->empty_row_count == 1 ? "line" : "lines"),
                 error));
    }

    /* A row of totals or units, or one slip, turns a column into text. */
    for (size_t i = 0; !file->options.columns && i < file->column_count; i++) {
        const bg_csv_column *column = &file->columns[i];
        if (column->odd_cell && column->odd_count < FEW_ODD_CELLS &&
            column->odd_count < column->typed_count) {
            BG_TRY(tell(file,
                        bg_arena_format(arena, "%s: column %s is text, because line %" PRId64 " has '%s'",
                                        file->location, column->name, column->odd_line, column->odd_cell),
                        error));
        }
    }
    return BERGY_OK;
}
