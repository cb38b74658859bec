/* A data or delete file, as a manifest describes it. Its parts live in an arena. */
#ifndef BG_SPEC_DATA_FILE_H
#define BG_SPEC_DATA_FILE_H

#include <bergy/scan.h>

#include "spec/partition.h"

/* A count, id or offset that is not recorded. */
#define BG_ABSENT (-1)

/* As the first row id of a file to read: its rows inherit no lineage yet, and have only what is stored. */
#define BG_ROW_IDS_PENDING (-2)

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
    int64_t first_row_id; /* or BG_ABSENT */

    /* Of delete files. */
    const int32_t *equality_ids;
    size_t equality_id_count;
    const char *referenced_data_file; /* or NULL */
    int64_t content_offset;           /* of a deletion vector, else BG_ABSENT */
    int64_t content_size;
};

/* Adds two stored counts. A damaged file may hold any number, so negative ones are left out, and the
 * sum stops at the largest. */
static inline int64_t bg_add_counts(int64_t a, int64_t b) {
    int64_t sum;
    return BG_ADD_FITS(BG_MAX(a, 0), BG_MAX(b, 0), &sum) ? sum : INT64_MAX;
}

/* Where a column's metrics are, or would be, among those of a manifest entry, which rise by field id. */
static inline size_t bg_metrics_place(const bg_column_metrics *metrics, size_t count, int32_t field_id) {
    size_t first = 0;
    while (first < count) {
        const size_t middle = first + (count - first) / 2;
        if (metrics[middle].field_id < field_id) {
            first = middle + 1;
        } else {
            count = middle;
        }
    }
    return first;
}

/* NULL when the entry has none for the column. */
static inline const bg_column_metrics *bg_file_metrics(const bergy_file *file, int32_t field_id) {
    const size_t place = bg_metrics_place(file->metrics, file->metric_count, field_id);
    return place < file->metric_count && file->metrics[place].field_id == field_id ? &file->metrics[place]
                                                                                   : NULL;
}

/* The file's value of a field of bg_unified_partition_type; null if its spec lacks that field. */
bg_value bg_file_partition_value(const bergy_file *file, int32_t partition_field_id);

/* Of a value that is neither null nor nested. It borrows the value's bytes, or the scratch. */
bergy_literal bg_value_to_literal(const bg_type *type, const bg_value *value,
                                  char scratch[BERGY_LITERAL_SCRATCH_SIZE]);

/* By spec, and then by tuple. */
static inline int bg_file_compare_partitions(const bergy_file *a, const bergy_file *b) {
    const int order = BG_COMPARE(a->spec->id, b->spec->id);
    return order ? order : bg_partition_compare(a->spec, a->partition, b->partition);
}

/* A deletion vector's is that of its blob. */
static inline int64_t bg_file_stored_size(const bergy_file *file) {
    return file->format == BG_FORMAT_PUFFIN ? file->content_size : file->file_size;
}

/* Zeroed is empty. */
typedef struct bg_file_list {
    bergy_file *items;
    size_t count;
} bg_file_list;

/* The copy points to what the file does. False when out of memory. */
bool bg_file_list_add(bg_file_list *list, const bergy_file *file, bg_arena *arena);

/* Copies all that the file points to, but its spec, into the arena. False when out of memory. */
bool bg_file_keep(bergy_file *file, bg_arena *arena);

#endif
