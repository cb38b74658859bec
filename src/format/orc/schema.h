/* The types in an ORC footer, as the fields of a data file. Each field's source is its bg_orc_type. */
#ifndef BG_FORMAT_ORC_SCHEMA_H
#define BG_FORMAT_ORC_SCHEMA_H

#include "format/decode_plan.h"
#include "format/orc/format.h"

typedef struct bg_orc_type {
    size_t number; /* of its column */
    bg_orc_kind kind;
} bg_orc_type;

static inline const bg_orc_type *bg_orc_type_of(const bg_planned_field *field) {
    return field->stored->source;
}

bergy_status bg_orc_schema_read(bg_bytes footer, bg_arena *arena, bg_file_field *root, size_t *column_count,
                                bergy_error *error);

#endif
