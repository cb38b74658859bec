/* A data or delete file, as a manifest describes it. Its parts live in an arena. */
#ifndef BG_SPEC_DATA_FILE_H
#define BG_SPEC_DATA_FILE_H

#include <bergy/scan.h>

#include "spec/partition.h"

/* A count, id or offset that is not recorded. */
#define BG_ABSENT (-1)

typedef enum bg_content {
    BG_CONTENT_DATA = 0,
    BG_CONTENT_POSITION_DELETES = 1,
    BG_CONTENT_EQUALITY_DELETES = 2,
} bg_content;

typedef enum bg_file_format {
    BG_FORMAT_PARQUET,
    BG_FORMAT_AVRO,
    BG_FORMAT_ORC,
    BG_FORMAT_PUFFIN,
} bg_file_format;

/* In capitals, as manifests have it. */
const char *bg_file_format_name(bg_file_format format);

/* Counts may be BG_ABSENT. Bounds are in the binary single-value form, and absent when `data` is NULL:
 * an empty bound is a value. */
typedef struct bg_column_metrics {
    int32_t field_id;
    int64_t column_size;
    int64_t value_count;
    int64_t null_count;
    int64_t nan_count;
    bg_bytes lower_bound;
    bg_bytes upper_bound;
} bg_column_metrics;

struct bergy_file {
    bg_content content;
    bg_file_format format;
    const char *path;
    const bg_partition_spec *spec;
    const bg_value *partition;
    int64_t record_count;
    int64_t file_size;

    const bg_column_metrics *metrics;
    size_t metric_count;
    const int64_t *split_offsets;
    size_t split_count;
    int32_t sort_order_id; /* or BG_ABSENT */

    /* Set by reading a manifest; the writer of a new file leaves them zeroed. */
    int64_t sequence_number;
    int64_t file_sequence_number;
    int64_t snapshot_id;
    bg_bytes key_metadata;
};

#endif
