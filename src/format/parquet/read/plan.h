/* Matches what a scan wants with what a file has: which leaf builds which columns of a batch, which fields
 * are constants, and where each field of the filter comes from. */
#ifndef BG_FORMAT_PARQUET_READ_PLAN_H
#define BG_FORMAT_PARQUET_READ_PLAN_H

#include "format/parquet/read/cursor.h"
#include "format/parquet/read/shredding.h"

/* A column of the output, at any depth. */
typedef struct bg_output_node {
    const bg_arrow_field *arrow;
    const bg_type *type;           /* NULL outside a table */
    const bg_stored_field *stored; /* NULL for a constant */
    bg_value constant;
    /* For a variant, which is first read as its stored group. `arrow` then describes that. */
    const bg_shredding *shredding;

    struct bg_output_node *parent;
    struct bg_output_node *children; /* as many as `arrow` has; none for a constant */
    bool has_builder;
} bg_output_node;

/* A list or struct is built by the first leaf under it. */
typedef struct bg_output_leaf {
    bg_leaf_plan plan;
    const bg_output_node *node; /* the deepest that it builds */
} bg_output_leaf;

/* A field of the filter. Unless its values are read, it holds `constant` wherever `plan.field` is not
 * null; or everywhere, if there is no `plan.leaf`. */
typedef struct bg_probe_plan {
    int32_t field_id;
    const bg_type *type;
    bool needs_values;
    bg_leaf_plan plan;
    bg_value constant;
} bg_probe_plan;

typedef struct bg_read_plan {
    bg_output_node root;
    bg_output_leaf *leaves;
    size_t leaf_count;
    size_t constant_size; /* a guess at the bytes that constants add to a row */

    bg_probe_plan *probes;
    size_t probe_count;
    size_t *probe_of; /* by the number of a predicate */
    size_t predicate_count;
} bg_read_plan;

/* With no projection in the request, its output is the file's own schema. The plan must not move. */
bergy_status bg_read_plan_build(const bg_stored_schema *schema, const bg_file_request *request,
                                bg_arena *arena, bg_read_plan *plan, bergy_error *error);

#endif
