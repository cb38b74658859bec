/* Sorts a batch's rows by partition, keeping their order within each. */
#ifndef BG_WRITE_PARTITIONER_H
#define BG_WRITE_PARTITIONER_H

#include "column/builder.h"
#include "spec/partition.h"

typedef struct bg_partitioned_rows {
    bg_column keys;     /* each partition's tuple as bytes, in the order of their first rows */
    uint32_t *ends;     /* where each one's rows end */
    bool was_clustered; /* no row had to move */
} bg_partitioned_rows;

/* Reorders `rows`, in which a null struct's fields must be null too, as import leaves them. Fills a zeroed
 * result, which the caller releases even after a failure. Any thread may call it. */
bergy_status bg_partition_rows(const bg_type *schema, const bg_partition_spec *spec, bg_column *rows,
                               bg_partitioned_rows *result, bergy_error *error);
void bg_partitioned_rows_release(bg_partitioned_rows *result);

/* The column of a field in a batch. NULL unless the field is reached through structs alone. */
const bg_column *bg_find_source_column(const bg_type *type, const bg_column *batch, int32_t id);

/* Fails unless a batch of the schema has such a column for the field. */
bergy_status bg_check_partition_source(const bg_type *schema, const bg_partition_field *field,
                                       bergy_error *error);

/* One row's value, which borrows from the column. That may be NULL for a value that is always null. Every
 * NaN is the same partition, and the two zeros are not, as in Java. */
bg_value bg_partition_value_at(const bg_partition_field *field, const bg_column *source, size_t row);

/* The tuple that a key stands for. NULL when out of memory. */
const bg_value *bg_partition_of_key(const bg_partition_spec *spec, bg_bytes key, bg_arena *arena);

#endif
