#include "column/arrow_field.h"

#include <stdio.h>

#include "base/calendar.h"
#include "column/arrow_format.h"

#define MILLIS 1000
#define MICROS BG_MICROS_PER_SECOND
#define NANOS BG_NANOS_PER_SECOND

static const bg_arrow_format FORMATS[] = {
    {"n", "null", BG_ARROW_NULL},
    {"b", "bool", BG_ARROW_BOOLEAN},
    {"c", "int8", BG_ARROW_INT, .width = 1},
    {"s", "int16", BG_ARROW_INT, .width = 2},
    {"i", "int32", BG_ARROW_INT, .width = 4},
    {"l", "int64", BG_ARROW_INT, .width = 8},
    {"C", "uint8", BG_ARROW_UINT, .width = 1},
    {"S", "uint16", BG_ARROW_UINT, .width = 2},
    {"I", "uint32", BG_ARROW_UINT, .width = 4},
    {"L", "uint64", BG_ARROW_UINT, .width = 8},
    {"e", "float16", BG_ARROW_FLOAT, .width = 2},
    {"f", "float", BG_ARROW_FLOAT, .width = 4},
    {"g", "double", BG_ARROW_FLOAT, .width = 8},
    {"d:", "decimal", BG_ARROW_DECIMAL},
    {"tdD", "date32", BG_ARROW_DATE, .width = 4},
    {"tdm", "date64", BG_ARROW_DATE, .width = 8},
    {"tts", "time32[s]", BG_ARROW_TIME, .width = 4, .per_second = 1},
    {"ttm", "time32[ms]", BG_ARROW_TIME, .width = 4, .per_second = MILLIS},
    {"ttu", "time64[us]", BG_ARROW_TIME, .width = 8, .per_second = MICROS},
    {"ttn", "time64[ns]", BG_ARROW_TIME, .width = 8, .per_second = NANOS},
    {"tss:", "timestamp[s", BG_ARROW_TIMESTAMP, .width = 8, .per_second = 1},
    {"tsm:", "timestamp[ms", BG_ARROW_TIMESTAMP, .width = 8, .per_second = MILLIS},
    {"tsu:", "timestamp[us", BG_ARROW_TIMESTAMP, .width = 8, .per_second = MICROS},
    {"tsn:", "timestamp[ns", BG_ARROW_TIMESTAMP, .width = 8, .per_second = NANOS},
    {"tDs", "duration[s]", BG_ARROW_DURATION, .width = 8, .per_second = 1},
    {"tDm", "duration[ms]", BG_ARROW_DURATION, .width = 8, .per_second = MILLIS},
    {"tDu", "duration[us]", BG_ARROW_DURATION, .width = 8, .per_second = MICROS},
    {"tDn", "duration[ns]", BG_ARROW_DURATION, .width = 8, .per_second = NANOS},
    {"u", "string", BG_ARROW_STRING},
    {"U", "large_string", BG_ARROW_STRING, BG_FORM_LARGE},
    {"vu", "string_view", BG_ARROW_STRING, BG_FORM_VIEW},
    {"z", "binary", BG_ARROW_BINARY},
    {"Z", "large_binary", BG_ARROW_BINARY, BG_FORM_LARGE},
    {"vz", "binary_view", BG_ARROW_BINARY, BG_FORM_VIEW},
    {"w:", "fixed_size_binary", BG_ARROW_FIXED},
    {"+s", "struct", BG_ARROW_STRUCT},
    {"+l", "list", BG_ARROW_LIST},
    {"+L", "large_list", BG_ARROW_LIST, BG_FORM_LARGE},
    {"+vl", "list_view", BG_ARROW_LIST, BG_FORM_VIEW},
    {"+vL", "large_list_view", BG_ARROW_LIST, BG_FORM_LARGE_VIEW},
    {"+w:", "fixed_size_list", BG_ARROW_LIST, BG_FORM_FIXED_SIZE},
    {"+m", "map", BG_ARROW_MAP},
    {"+r", "run_end_encoded", BG_ARROW_RUN_END},
};

const bg_arrow_format *bg_arrow_format_of_text(const char *text) {
    for (size_t i = 0; i < BG_COUNT_OF(FORMATS); i++) {
        const char *format = FORMATS[i].format;
        const size_t size = strlen(format);
        if (strncmp(text, format, size) == 0 && (format[size - 1] == ':' || text[size] == '\0')) {
            return &FORMATS[i];
        }
    }
    return NULL;
}

const bg_arrow_format *bg_arrow_format_of_field(const bg_arrow_field *field) {
    for (size_t i = 0; i < BG_COUNT_OF(FORMATS); i++) {
        const bg_arrow_format *format = &FORMATS[i];
        if (format->type == field->type && format->form == field->form &&
            (format->width == 0 || format->width == field->width) &&
            (format->per_second == 0 || format->per_second == field->per_second)) {
            return format;
        }
    }
    return NULL;
}

int64_t bg_arrow_field_ticks_per_day(const bg_arrow_field *field) {
    return field->per_second ? field->per_second * BG_SECONDS_PER_DAY : 1;
}

bool bg_arrow_field_has_child(const bg_arrow_field *parent, const char *name) {
    for (size_t i = 0; i < parent->child_count; i++) {
        if (strcmp(parent->children[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

void bg_arrow_field_make_nullable(bg_arrow_field *field) {
    field->nullable = true;
    for (size_t i = 0; i < field->child_count; i++) {
        bg_arrow_field_make_nullable(&field->children[i]);
    }
}

bg_layout bg_arrow_field_layout(const bg_arrow_field *field) {
    switch (field->type) {
    case BG_ARROW_NULL:
        return BG_LAYOUT_NULL;
    case BG_ARROW_BOOLEAN:
        return BG_LAYOUT_BITS;
    case BG_ARROW_STRING:
    case BG_ARROW_BINARY:
        return BG_LAYOUT_BYTES;
    case BG_ARROW_STRUCT:
        return BG_LAYOUT_STRUCT;
    case BG_ARROW_LIST:
        return BG_LAYOUT_LIST;
    case BG_ARROW_MAP:
        return BG_LAYOUT_MAP;
    case BG_ARROW_DICTIONARY:
    case BG_ARROW_RUN_END:
        return bg_arrow_field_layout(&field->children[1]);
    default:
        return BG_LAYOUT_FIXED;
    }
}

const char *bg_arrow_field_type_name(const bg_arrow_field *field, char name[BG_ARROW_TYPE_NAME_SIZE]) {
    if (field->type == BG_ARROW_DICTIONARY || field->type == BG_ARROW_RUN_END) {
        return bg_arrow_field_type_name(&field->children[1], name);
    }

    const bg_arrow_format *format = bg_arrow_format_of_field(field);
    const char *base = format ? format->name : "unknown";
    const size_t size = BG_ARROW_TYPE_NAME_SIZE;
    if (field->type == BG_ARROW_DECIMAL) {
        (void)snprintf(name, size, "%s(%d, %d)", base, field->precision, field->scale);
    } else if (field->type == BG_ARROW_TIMESTAMP) {
        (void)snprintf(name, size, "%s%s%s]", base, field->zone ? ", tz=" : "",
                       field->zone ? field->zone : "");
    } else if (field->extension && strcmp(field->extension, BG_EXTENSION_UUID) == 0) {
        (void)snprintf(name, size, "uuid");
    } else if (field->extension && strcmp(field->extension, BG_EXTENSION_VARIANT) == 0) {
        (void)snprintf(name, size, "variant");
    } else if (field->type == BG_ARROW_FIXED || field->form == BG_FORM_FIXED_SIZE) {
        (void)snprintf(name, size, "%s[%zu]", base, field->width);
    } else {
        (void)snprintf(name, size, "%s", base);
    }
    return name;
}
