/* The values that an update sets, and setting them in batches. */
#ifndef BG_ASSIGNMENT_H
#define BG_ASSIGNMENT_H

#include "column/column.h"
#include "spec/type.h"

#include <bergy/change.h>

typedef struct bg_assignment {
    const bergy_field *field;
    bg_column value; /* one row */
} bg_assignment;

/* Fills a zeroed one, whose value the caller releases on failure too. */
bergy_status bg_assignment_bind(const bergy_assignment *given, const bg_type *columns, bool ignore_case,
                                bg_arena *arena, bg_assignment *bound, bergy_error *error);

/* As in Spark, setting a field of a null struct makes a struct whose other fields are null. */
bergy_status bg_assignment_apply(const bg_assignment *assignment, const bg_type *columns, bg_column *batch,
                                 bergy_error *error);

#endif
