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

/* The tuple that a key stands for. NULL when out of memory. */
const bg_value *bg_partition_of_key(const bg_partition_spec *spec, bg_bytes key, bg_arena *arena);

#endif
