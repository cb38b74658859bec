/* Matches what a scan wants with what a file has, for the formats that decode whole trees of columns: Avro
 * and ORC. The tree to decode is the projection, with the fields that only the filter needs at the end of
 * each struct. */
#ifndef BG_FORMAT_DECODE_PLAN_H
#define BG_FORMAT_DECODE_PLAN_H

#include "format/reader.h"

/* A field of a file. A map has two children, and a list one. */
typedef struct bg_file_field {
    bg_arrow_field arrow; /* its name, id and type, without children */
    bool is_union;        /* of several types, which no Iceberg type reads */
    const struct bg_file_field *children;
    size_t child_count;
    const void *source; /* the format's own description */
} bg_file_field;

typedef struct bg_planned_field {
    const bg_arrow_field *arrow;
    const bg_type *type;         /* NULL inside a variant */
    const bg_file_field *stored; /* NULL for a constant */
    bg_value constant;
    /* From the unit of a stored date or time to the wanted one. At most one is not 1. */
    int64_t multiplier;
    int64_t divisor;

    const struct bg_planned_field *parent;
    struct bg_planned_field *children; /* as many as `arrow` has; none for a constant */
} bg_planned_field;

typedef struct bg_decode_plan {
    bg_planned_field root;
    bg_arrow_field arrow;
    const bg_arrow_field *output;
    const bg_expr *filter; /* without the predicates on columns that the file lacks */
    size_t predicate_count;
    size_t constant_size; /* a guess at the bytes that constants add to a row */
} bg_decode_plan;

/* The plan must not move. */
bergy_status bg_decode_plan_build(const bg_file_field *schema, const bg_file_request *request,
                                  bg_arena *arena, bg_decode_plan *plan, bergy_error *error);

/* The index of the child of a struct that is, or holds, a field of the filter. */
static inline size_t bg_child_toward(const bg_type *type, int32_t field_id) {
    return (size_t)(bg_type_field_toward(type, field_id) - type->fields);
}

/* Converts a stored integer to the field's unit. False when it does not fit. */
static inline bool bg_planned_field_scale(const bg_planned_field *field, int64_t *value) {
    if (field->divisor > 1) {
        *value = bg_floor_divide(*value, field->divisor);
    }
    return BG_MULTIPLY_FITS(*value, field->multiplier, value);
}

/* Puts the column's name before an error's message. */
void bg_planned_field_blame(const bg_planned_field *field, bergy_error *error);

#define BG_NULL_IN_REQUIRED "it is required, but holds a null"
#define BG_OUT_OF_RANGE "it holds a value that does not fit its type"

#endif
