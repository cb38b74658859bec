/* The line that says what was detected in a text file. */
#include "format/text/csv.h"

#include <inttypes.h>

#define MOST_NAMED_COLUMNS 5

static void describe_layout(const bg_text_file *file, bg_buffer *text) {
    const bg_csv_layout *csv = &file->csv;
    const char *json = file->is_array ? "a JSON array" : "JSON Lines";
    bg_buffer_append_format(text, "%s, %s", file->is_json ? json : "CSV", file->encoding);
    if (file->codec != BG_CODEC_NONE) {
        bg_buffer_append_format(text, ", %s", bg_codec_name(file->codec));
    }
    if (file->is_json) {
        return;
    }
    const char delimiter[] = {'\'', (char)csv->dialect.delimiter, '\'', '\0'};
    bg_buffer_append_format(text, ", delimited by %s", csv->dialect.delimiter == '\t' ? "tabs" : delimiter);
    bg_buffer_append_text(text, csv->dialect.uses_backslashes ? ", backslash escapes" : "");
    if (csv->header_line != 1) {
        bg_buffer_append_format(text, csv->header_line ? ", header on line %" PRId64 : ", no header",
                                csv->header_line);
    }
}

typedef struct habits {
    bool has_decimal_commas;
    bool has_order[BG_CONVENTION_COUNT];
    bool is_trimmed;
    bool keeps_spaces;
} habits;

static void find_habits(const bg_text_file *file, const bg_binding *binding, habits *found) {
    const bg_type *type = binding->field->type;
    const bg_shape *shape = binding->shape;
    if (shape && shape->two_way.text && binding->convention != BG_CONVENTION_COUNT) {
        const bool is_instant = type->id == BG_DATE || (type->id != BG_TIME && bg_type_per_second(type) > 0);
        found->has_order[binding->convention] |= is_instant;
        found->has_decimal_commas |= !is_instant && binding->convention == BG_CONVENTION_SECOND;
    }
    if (shape && type->id == BG_STRING && shape->padded_count > 0 &&
        file->options->padding == BERGY_PADDING_DETECT) {
        *(bg_csv_trims(file, shape) ? &found->is_trimmed : &found->keeps_spaces) = true;
    }
    for (size_t i = 0; i < type->field_count; i++) {
        find_habits(file, &binding->children[i], found);
    }
}

/* A row of totals or units, or one slip, turns a column into text. */
static void name_odd_columns(const bg_text_file *file, bg_buffer *text) {
    const bergy_field *given = file->options->columns;
    size_t count = 0;
    for (size_t i = 0; i < file->columns.field_count; i++) {
        const bg_shape *column = &file->columns.fields[i];
        if (column->odd.text && column->has_value && column->odd_count < BG_FEW_ODD_VALUES &&
            column->odd_count <= column->typed_count &&
            !(given && bg_find_field_alike(given->type, column->name)) && count++ < MOST_NAMED_COLUMNS) {
            bg_buffer_append_format(text, "; column %.*s is text, because line %" PRId64 " has '%s'",
                                    BG_SHOW(column->name), column->odd.line, column->odd.text);
        }
    }
    if (count > MOST_NAMED_COLUMNS) {
        bg_buffer_append_format(text, "; likewise %zu more", count - MOST_NAMED_COLUMNS);
    }
}

void bg_text_describe(const bg_text_file *file, bg_buffer *text) {
    describe_layout(file, text);
    if (!file->binding.field) {
        return;
    }
    habits found = {0};
    find_habits(file, &file->binding, &found);
    bg_buffer_append_text(text, found.has_decimal_commas ? ", decimal commas" : "");
    bg_buffer_append_text(text, found.has_order[BG_CONVENTION_FIRST] ? ", day before month" : "");
    bg_buffer_append_text(text, found.has_order[BG_CONVENTION_SECOND] ? ", month before day" : "");
    bg_buffer_append_text(text, found.is_trimmed ? ", padding trimmed (--padding keep keeps it)" : "");
    bg_buffer_append_text(text,
                          found.keeps_spaces ? ", spaces around prose kept (--padding trim drops them)" : "");
    if (file->empty_row_count > 0) {
        bg_buffer_append_format(text,
                                "; skipped %" PRId64 " empty %s (--null '' loads those as rows of nulls)",
                                file->empty_row_count, file->empty_row_count == 1 ? "line" : "lines");
    }
    name_odd_columns(file, text);
}
