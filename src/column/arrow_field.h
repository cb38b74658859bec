/* Arrow schemas as a tree in an arena, in place of the C interface's format strings. */
#ifndef BG_COLUMN_ARROW_FIELD_H
#define BG_COLUMN_ARROW_FIELD_H

#include <bergy/arrow.h>

#include "base/arena.h"
#include "column/column.h"

typedef enum bg_arrow_type {
    BG_ARROW_NULL,
    BG_ARROW_BOOLEAN,
    BG_ARROW_INT,       /* width */
    BG_ARROW_UINT,      /* width */
    BG_ARROW_FLOAT,     /* width: 2, 4 or 8 */
    BG_ARROW_DECIMAL,   /* width, precision, scale */
    BG_ARROW_DATE,      /* width: 4 for days, 8 for milliseconds */
    BG_ARROW_TIME,      /* width, per_second */
    BG_ARROW_TIMESTAMP, /* width, per_second, zone */
    BG_ARROW_DURATION,  /* width, per_second */
    BG_ARROW_STRING,    /* form */
    BG_ARROW_BINARY,    /* form */
    BG_ARROW_FIXED,     /* width */
    BG_ARROW_STRUCT,
    BG_ARROW_LIST,       /* form; one child */
    BG_ARROW_MAP,        /* two children, key and value: the entries struct is left out */
    BG_ARROW_DICTIONARY, /* two children: indices and values */
    BG_ARROW_RUN_END,    /* two children: run ends and values */
} bg_arrow_type;

/* How a string, binary or list finds its items. A bg_column has only the plain form. */
typedef enum bg_arrow_form {
    BG_FORM_PLAIN, /* 32-bit offsets */
    BG_FORM_LARGE, /* 64-bit offsets */
    BG_FORM_VIEW,
    BG_FORM_LARGE_VIEW, /* lists only */
    BG_FORM_FIXED_SIZE, /* lists only: `width` items each */
} bg_arrow_form;

#define BG_EXTENSION_UUID "arrow.uuid"
#define BG_EXTENSION_VARIANT "arrow.parquet.variant"

/* What import puts in place of a column that its input lacks. The maker's own state follows these fields. */
typedef struct bg_filler {
    /* Fills a zeroed column, which the caller releases even after a failure. Any thread may call it. */
    bergy_status (*fill)(const struct bg_filler *filler, size_t length, bg_column *column,
                         bergy_error *error);
    size_t row_size; /* about */
} bg_filler;

typedef struct bg_arrow_field {
    const char *name;
    bool nullable;
    bool has_field_id;
    int32_t field_id;      /* metadata: PARQUET:field_id */
    const char *doc;       /* metadata: doc; or NULL */
    const char *extension; /* metadata: ARROW:extension:name; or NULL */
    const char *extension_metadata;

    bg_arrow_type type;
    bg_arrow_form form;
    size_t width; /* in bytes */
    int precision;
    int scale;
    int64_t per_second;
    const char *zone; /* NULL for none */

    struct bg_arrow_field *children;
    size_t child_count;

    const bg_filler *filler; /* NULL for nulls */
} bg_arrow_field;

/* Copies a schema, which stays the caller's. Unions and intervals are refused, with the column's name. */
bergy_status bg_arrow_field_import(const struct ArrowSchema *schema, bg_arena *arena, bg_arrow_field *field,
                                   bergy_error *error);

/* For the types and forms that a bg_column can hold. The schema does not depend on the arena. */
bergy_status bg_arrow_field_export(const bg_arrow_field *field, struct ArrowSchema *schema,
                                   bergy_error *error);

bg_layout bg_arrow_field_layout(const bg_arrow_field *field);

static inline bool bg_arrow_field_is_temporal(const bg_arrow_field *field) {
    return field->type == BG_ARROW_DATE || field->type == BG_ARROW_TIME || field->type == BG_ARROW_TIMESTAMP;
}

int64_t bg_arrow_field_ticks_per_day(const bg_arrow_field *field);

bool bg_arrow_field_has_child(const bg_arrow_field *parent, const char *name);

/* With all that is nested in it. */
void bg_arrow_field_make_nullable(bg_arrow_field *field);

/* For messages: "int32", "timestamp[ns]". */
#define BG_ARROW_TYPE_NAME_SIZE 64
const char *bg_arrow_field_type_name(const bg_arrow_field *field, char name[BG_ARROW_TYPE_NAME_SIZE]);

#endif
