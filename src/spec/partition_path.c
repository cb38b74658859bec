/* Partition values in paths, spelled as Java spells them. Nothing is ever read back from a path. */
#include "spec/partition.h"

#include "base/calendar.h"
#include "base/text.h"
#include "spec/value_text.h"

#include <inttypes.h>
#include <math.h>

/* File systems take 255 bytes for a folder's name. */
#define LONGEST_FOLDER_NAME ((size_t)255)
#define JAVA_SMALLEST_PLAIN_DECIMAL_ORDER (-6)
#define JAVA_SMALLEST_PLAIN_REAL_ORDER (-3)
#define JAVA_LARGEST_PLAIN_REAL_ORDER 6

static void append_real(bg_buffer *text, double value, bool is_single) {
    bg_buffer_append(text, "-", signbit(value) && !isnan(value));
    if (!isfinite(value)) {
        bg_buffer_append_text(text, isnan(value) ? "NaN" : "Infinity");
        return;
    }

    /* Java always prints two digits, and makes both count: the least float is 1.4E-45. */
    bg_digits number = bg_shortest_digits(fabs(value), is_single, 2);
    const int order = number.exponent + number.count - 1;
    if (order >= JAVA_SMALLEST_PLAIN_REAL_ORDER && order <= JAVA_LARGEST_PLAIN_REAL_ORDER) {
        bg_append_digits(text, number);
    } else {
        number.exponent -= order;
        bg_append_digits(text, number);
        bg_buffer_append_format(text, "E%d", order);
    }
}

static void append_decimal(bg_buffer *text, bg_int128 unscaled, int scale) {
    int digits_after_first = 0;
    for (bg_int128 rest = unscaled / 10; rest != 0; rest /= 10) {
        digits_after_first++;
    }
    const int order = digits_after_first - scale;
    if (order >= JAVA_SMALLEST_PLAIN_DECIMAL_ORDER) {
        bg_append_decimal(text, unscaled, scale);
    } else {
        bg_append_decimal(text, unscaled, digits_after_first);
        bg_buffer_append_format(text, "E%d", order);
    }
}

static void append_time(bg_buffer *text, int64_t micros) {
    if (micros % BG_MICROS_PER_MILLI != 0) {
        bg_append_time(text, micros, BG_MICROS_PER_SECOND);
        return;
    }
    bg_append_time(text, micros / BG_MICROS_PER_MILLI, BG_MICROS_PER_SECOND / BG_MICROS_PER_MILLI);
    if (micros % (60 * BG_MICROS_PER_SECOND) == 0 && !text->failed) {
        text->size -= strlen(":00");
    }
}

static void append_timestamp(bg_buffer *text, const bg_type *type, int64_t ticks) {
    int64_t per_second = bg_type_per_second(type);
    for (; per_second > 1 && ticks % 10 == 0; per_second /= 10) {
        ticks /= 10;
    }
    bg_append_timestamp(text, ticks, per_second);
    bg_buffer_append_text(text, bg_type_has_zone(type) ? "+00:00" : "");
}

static void append_period(bg_buffer *text, bg_transform_kind kind, int64_t period) {
    const int64_t hours_per_day = BG_SECONDS_PER_DAY / BG_SECONDS_PER_HOUR;
    const int64_t days = kind == BG_HOUR
                             ? bg_floor_divide(period, hours_per_day)
                             : (int64_t)bg_transform_period_start(kind, bg_type_of(BG_DATE), period);
    const bg_date date = bg_date_from_days(days);
    bg_buffer_append_format(text, "%04" PRId64, date.year);
    if (kind >= BG_MONTH) {
        bg_buffer_append_format(text, "-%02d", date.month);
    }
    if (kind >= BG_DAY) {
        bg_buffer_append_format(text, "-%02d", date.day);
    }
    if (kind == BG_HOUR) {
        bg_buffer_append_format(text, "-%02d", (int)bg_floor_modulo(period, hours_per_day));
    }
}

void bg_partition_append_value(bg_buffer *text, const bg_partition_field *field, const bg_value *value) {
    const bg_type *type = bg_partition_value_type(field);
    const bg_transform_kind kind = field->transform.kind;
    if (value->is_null) {
        bg_buffer_append_text(text, "null");
    } else if (field->result_type && kind >= BG_YEAR && kind <= BG_HOUR) {
        append_period(text, kind, value->integer);
    } else if (type->id == BG_DATE) {
        append_period(text, BG_DAY, value->integer);
    } else if (type->id == BG_TIME) {
        append_time(text, value->integer);
    } else if (bg_type_per_second(type)) {
        append_timestamp(text, type, value->integer);
    } else if (bg_type_is_floating(type)) {
        append_real(text, value->real, type->id == BG_FLOAT);
    } else if (type->id == BG_DECIMAL) {
        append_decimal(text, value->decimal, type->scale);
    } else if (type->id == BG_BINARY || type->id == BG_FIXED) {
        bg_append_base64(text, value->bytes);
    } else {
        bg_value_append_text(text, type, value);
    }
}

void bg_partition_append_path(bg_buffer *path, const bg_partition_spec *spec, const bg_value *tuple) {
    bg_buffer text = {0};
    for (size_t i = 0; i < spec->field_count; i++) {
        text.size = 0;
        bg_partition_append_value(&text, &spec->fields[i], &tuple[i]);

        bg_buffer_append(path, "/", i > 0);
        const size_t start = path->size;
        bg_append_form_encoded(path, bg_bytes_of_text(spec->fields[i].name));
        bg_buffer_append_byte(path, '=');
        bg_append_form_encoded(path, bg_buffer_bytes(&text));

        /* Too long a name is cut, and not inside an escape. */
        if (path->size > start + LONGEST_FOLDER_NAME) {
            const uint8_t *escape = memchr(path->data + start + LONGEST_FOLDER_NAME - 2, '%', 2);
            path->size = escape ? (size_t)(escape - path->data) : start + LONGEST_FOLDER_NAME;
        }
    }
    path->failed |= text.failed;
    bg_buffer_release(&text);
}
