/* How the columns of a file fill the wanted ones, and how one value's text becomes a value. */
#ifndef BG_FORMAT_TEXT_BINDING_H
#define BG_FORMAT_TEXT_BINDING_H

#include "format/appender.h"
#include "format/text/infer.h"

/* One wanted field. */
typedef struct bg_binding {
    const bergy_field *field;
    const char *path;      /* for messages: "order.lines.element" */
    const bg_shape *shape; /* NULL when the file lacks it, or the survey did not look inside its parent */
    bg_bytes key;          /* as the file spells it */
    bg_convention convention;
    const bg_filler *filler;     /* of a column that the file lacks, or NULL */
    size_t weight;               /* how many values a row has at least */
    struct bg_binding *children; /* one for each field of its type */
} bg_binding;

/* `schema` is the Arrow form of `columns`. The binding borrows from all three. */
bergy_status bg_bind_columns(const bg_clues *clues, const bg_type *columns, const bg_arrow_field *schema,
                             bg_arena *arena, bg_binding *root, bergy_error *error);

/* For a column, or a field inside `parent`, that is not wanted. */
bergy_status bg_fail_unknown_key(const bg_binding *parent, bg_bytes key, bergy_error *error);

/* Reads trimmed text for a field that is not nested, and no string. Such as NA is a null. The value may
 * point into `scratch`. */
bergy_status bg_read_value(const bg_binding *binding, bg_bytes text, bg_convention convention,
                           bg_buffer *scratch, bg_value *value, bergy_error *error);

/* Fails for a null in a required field. */
bergy_status bg_append_checked(const bg_binding *binding, const bg_value *value, bg_appender *rows,
                               bergy_error *error);

#endif
