/* How Arrow's C interface spells a field's type and metadata. */
#ifndef BG_COLUMN_ARROW_FORMAT_H
#define BG_COLUMN_ARROW_FORMAT_H

#include "column/arrow_field.h"

#define BG_ARROW_KEY_FIELD_ID "PARQUET:field_id"
#define BG_ARROW_KEY_DOC "doc"
#define BG_ARROW_KEY_EXTENSION "ARROW:extension:name"
#define BG_ARROW_KEY_EXTENSION_METADATA "ARROW:extension:metadata"

/* A format that ends in a colon is followed by parameters. */
typedef struct bg_arrow_format {
    const char *format;
    const char *name;
    bg_arrow_type type;
    bg_arrow_form form;
    size_t width; /* 0 when it has none, or it is a parameter */
    int64_t per_second;
} bg_arrow_format;

/* NULL for one that is not supported. */
const bg_arrow_format *bg_arrow_format_of_text(const char *text);
/* NULL for a dictionary, which has no format of its own. */
const bg_arrow_format *bg_arrow_format_of_field(const bg_arrow_field *field);

#endif
