/* Foreign Arrow arrays, in any form, to columns of a wanted type. A plan matches the two schemas once,
 * by name; importing follows it, and shares every buffer that is already right. */
#ifndef BG_COLUMN_IMPORT_H
#define BG_COLUMN_IMPORT_H

#include "column/cast.h"
#include "column/foreign.h"

typedef struct bg_import_plan {
    const char *path;             /* for messages: "order.lines.element" */
    const bg_arrow_field *source; /* NULL when the input lacks the column */
    size_t source_index;          /* among its parent's children */
    const bg_arrow_field *target;
    bg_cast cast;
    /* One for each child of the target, but a map has one: the struct of its entries. */
    struct bg_import_plan *children;
} bg_import_plan;

/* For two structs, which must outlive the plan. A mismatch is BERGY_INVALID_DATA. */
bergy_status bg_import_plan_create(const bg_arrow_field *source, const bg_arrow_field *target,
                                   bg_arena *arena, bg_import_plan *plan, bergy_error *error);

/* The bytes that a row gains from the columns that the input lacks. */
size_t bg_import_plan_padding(const bg_import_plan *plan);

/* Fills a zeroed column, which the caller releases even after a failure. Any thread may call it. */
bergy_status bg_import_rows(const bg_import_plan *plan, bg_foreign *batch, size_t start, size_t count,
                            bg_column *rows, bergy_error *error);

#endif
