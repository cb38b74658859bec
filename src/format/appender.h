/* Building a column value by value, for rows that do not come in columns. An appender remembers a
 * failure, so append freely and check when finishing. */
#ifndef BG_FORMAT_APPENDER_H
#define BG_FORMAT_APPENDER_H

#include "column/arrow_field.h"
#include "spec/value.h"

typedef struct bg_appender {
    const bg_arrow_field *field;
    bg_layout layout;
    size_t length;
    bg_buffer validity;
    bg_buffer offsets; /* where each row ends */
    bg_buffer values;
    struct bg_appender *children;
} bg_appender;

/* Release the appender on failure too. */
bergy_status bg_appender_init(bg_appender *appender, const bg_arrow_field *field, bergy_error *error);

void bg_append_null(bg_appender *appender);
/* For a type that is not nested, or for a null. */
void bg_append_value(bg_appender *appender, const bg_value *value);
/* Ends rows that are not null, whose values and offsets the caller has appended to the buffers. */
void bg_append_written(bg_appender *appender, size_t count);
/* Ends a row of a struct, list or map, once its children have been appended. */
void bg_append_nested(bg_appender *appender);

static inline void bg_append_integer(bg_appender *appender, int64_t integer) {
    bg_append_value(appender, &(bg_value){.integer = integer});
}

/* A negative number is a null. */
static inline void bg_append_count(bg_appender *appender, int64_t count) {
    bg_append_value(appender, &(bg_value){.is_null = count < 0, .integer = count});
}

/* In these two, a NULL pointer is a null. */
static inline void bg_append_bytes(bg_appender *appender, bg_bytes bytes) {
    bg_append_value(appender, &(bg_value){.is_null = !bytes.data, .bytes = bytes});
}

void bg_append_string(bg_appender *appender, const char *text);

/* Fills a zeroed column, which the caller releases on failure too, and starts again from no rows. */
bergy_status bg_appender_finish(bg_appender *appender, bg_column *column, bergy_error *error);

void bg_appender_release(bg_appender *appender);

#endif
