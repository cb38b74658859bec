/* Iceberg's types and fields. They are immutable, and live in an arena. */
#ifndef BG_SPEC_TYPE_H
#define BG_SPEC_TYPE_H

#include <bergy/metadata.h>

#include "base/buffer.h"

typedef enum bg_type_id {
    BG_BOOLEAN,
    BG_INT,
    BG_LONG,
    BG_FLOAT,
    BG_DOUBLE,
    BG_DATE,
    BG_TIME,
    BG_TIMESTAMP,
    BG_TIMESTAMPTZ,
    BG_TIMESTAMP_NS,
    BG_TIMESTAMPTZ_NS,
    BG_STRING,
    BG_UUID,
    BG_BINARY,
    BG_UNKNOWN,
    BG_VARIANT,
    /* From here on, types have parameters. */
    BG_DECIMAL,
    BG_FIXED,
    BG_GEOMETRY,
    BG_GEOGRAPHY,
    BG_STRUCT,
    BG_LIST, /* one field, "element" */
    BG_MAP,  /* two fields, "key" and "value" */
} bg_type_id;

typedef struct bg_type {
    bg_type_id id;
    int precision; /* decimal */
    int scale;
    size_t length;              /* fixed, and 16 for uuid */
    const char *crs;            /* geometry and geography; NULL for the default */
    const char *crs_definition; /* the PROJJSON of a CRS that names a table property; or NULL */
    const char *algorithm;      /* geography; NULL for the default */
    const bergy_field *fields;
    size_t field_count;
} bg_type;

struct bergy_field {
    int32_t id;
    bool required;
    const char *name;
    const bg_type *type;
    const char *doc;
    const struct bg_value *initial_default; /* NULL when there is none */
    const struct bg_value *write_default;
};

/* The one instance of a type that has no parameters. */
const bg_type *bg_type_of(bg_type_id id);

static inline bool bg_type_is_nested(const bg_type *type) {
    return type->id >= BG_STRUCT;
}

static inline bool bg_type_is_shape(const bg_type *type) {
    return type->id == BG_GEOMETRY || type->id == BG_GEOGRAPHY;
}

/* Their values have no order, and equal ones may differ in their bytes. */
static inline bool bg_type_is_opaque(const bg_type *type) {
    return type->id == BG_VARIANT || bg_type_is_shape(type);
}

static inline bool bg_type_is_floating(const bg_type *type) {
    return type->id == BG_FLOAT || type->id == BG_DOUBLE;
}

static inline bool bg_type_has_zone(const bg_type *type) {
    return type->id == BG_TIMESTAMPTZ || type->id == BG_TIMESTAMPTZ_NS;
}

/* Ticks a second of a time or timestamp type, and 0 for the others. */
int64_t bg_type_per_second(const bg_type *type);

/* True when values of one type read as the other: it is the same, or wider. Not for nested types. */
bool bg_type_reads_as(const bg_type *stored, const bg_type *wanted);

/* The first format version that has the type, and all that is nested in it. */
int bg_type_format_version(const bg_type *type);

/* Reads the spec's name of a type that is not nested, such as "decimal(9, 2)". */
bergy_status bg_type_parse(const char *text, bg_arena *arena, const bg_type **type, bergy_error *error);

/* The spec's name, or for nested types such as "list<int>". */
void bg_type_append_name(bg_buffer *text, const bg_type *type);

/* For messages; cut when long. */
#define BG_TYPE_NAME_SIZE 128
const char *bg_type_name(const bg_type *type, char name[BG_TYPE_NAME_SIZE]);

/* The field with an id, at any depth, or NULL. */
const bergy_field *bg_type_find_field(const bg_type *type, int32_t id);

/* The type's own field that has the name, or NULL. */
const bergy_field *bg_type_field_named(const bg_type *type, const char *name);

/* The type's own field that has the id, or holds the field that has it; or NULL. */
const bergy_field *bg_type_field_toward(const bg_type *type, int32_t id);

/* The type, at any depth, whose own field has the id; or NULL. */
const bg_type *bg_type_parent(const bg_type *type, int32_t id);

/* Appends the dotted name of the field with an id, and returns false if there is none. */
bool bg_type_append_path(bg_buffer *text, const bg_type *type, int32_t id);

#endif
