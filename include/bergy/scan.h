/* Scans. A scan is bound to one snapshot, is planned once when first needed, and can be read many times. */
#ifndef BERGY_SCAN_H
#define BERGY_SCAN_H

#include <bergy/filter.h>
#include <bergy/runtime.h>
#include <bergy/table.h>

BERGY_BEGIN_DECLARATIONS

typedef struct bergy_scan bergy_scan;

typedef enum bergy_scan_kind {
    BERGY_SCAN_ROWS = 0, /* the table as it is at one snapshot */

    /* The other kinds cover a range of snapshots, which ends at the chosen one, and have the current schema.
     */
    BERGY_SCAN_APPENDS = 1, /* the rows that appends added, whatever became of them later */
    /* The rows inserted and deleted, snapshot by snapshot, each one's deletions first. Adds the columns
     * _change_type ("INSERT" or "DELETE"), _change_ordinal and _commit_snapshot_id. It has no single plan. */
    BERGY_SCAN_CHANGES = 2,
} bergy_scan_kind;

typedef struct bergy_scan_options {
    size_t size;
    const bergy_filter *filter; /* NULL keeps every row */

    /* Dotted for nested fields. None, or "*", selects all. The metadata columns _file, _pos, _spec_id,
     * _partition, _row_id and _last_updated_sequence_number come only when named, and filters take them too.
     */
    const char *const *columns;
    size_t column_count;
    bool keep_column_order; /* return columns as listed, not in the schema's order */
    bool ignore_case;       /* of names in the filter and the columns */

    bool has_limit;
    int64_t limit;

    /* At most one of these three; with none, the current snapshot. An id, a time or a tag reads with
     * that snapshot's schema, and a branch with the current one. */
    bool has_snapshot_id;
    int64_t snapshot_id;
    bool has_as_of;
    int64_t as_of_ms;
    const char *ref;

    bool keep_statistics; /* give each planned file its column statistics, which costs memory */

    bergy_scan_kind kind;
    /* A range starts after this ancestor of its end, or at it if inclusive; by default, at the oldest. */
    bool has_from_snapshot_id;
    int64_t from_snapshot_id;
    bool is_from_inclusive;

    /* Chooses among the files that this scan of the same snapshots planned, and reads no manifest. Its filter
     * is not applied to their rows. It needs keep_statistics for more than partitions to prune. */
    bergy_scan *planned_from;
} bergy_scan_options;

BERGY_API bergy_status bergy_scan_create(bergy_table *table, const bergy_scan_options *options,
                                         bergy_scan **scan, bergy_error *error);
/* The same, on a version that you hold, whatever the table has moved on to. */
BERGY_API bergy_status bergy_scan_create_at(bergy_table *table, bergy_metadata *metadata,
                                            const bergy_scan_options *options, bergy_scan **scan,
                                            bergy_error *error);
BERGY_API void bergy_scan_free(bergy_scan *scan);

/* False for a table with no snapshot. */
BERGY_API bool bergy_scan_snapshot(const bergy_scan *scan, bergy_snapshot_info *info);
/* The selected columns, as the children of a nameless struct. */
BERGY_API const bergy_field *bergy_scan_schema(const bergy_scan *scan);
BERGY_API bergy_status bergy_scan_schema_json(const bergy_scan *scan, char **json, bergy_error *error);

/* Streams the rows, in the order of the planned files. The stream may outlive the scan. */
BERGY_API bergy_status bergy_scan_read(bergy_scan *scan, struct ArrowArrayStream *stream, bergy_error *error);

/* Counts the rows that a read would give. Files whose rows all match are not opened. */
BERGY_API bergy_status bergy_scan_count(bergy_scan *scan, const bergy_monitor *monitor, int64_t *count,
                                        bergy_error *error);

/* Why a filter skips little. */
typedef enum bergy_pruning_cause {
    BERGY_PRUNING_FINE = 0, /* it skips enough, or no rewrite would help */
    BERGY_PRUNING_MISSING_STATISTICS = 1,
    BERGY_PRUNING_UNSORTED = 2,
} bergy_pruning_cause;

/* "missing statistics" or "unsorted files", and NULL for no cause. */
BERGY_API const char *bergy_pruning_cause_name(bergy_pruning_cause cause);

/* What planning kept. Totals are of the snapshot's live data. */
typedef struct bergy_plan_summary {
    size_t size;
    int64_t manifests_total;
    int64_t manifests_read;
    int64_t files_total;
    int64_t files_skipped_by_manifest;
    int64_t files_skipped_by_partition;
    int64_t files_skipped_by_statistics;
    int64_t files_planned;
    int64_t delete_files;
    int64_t rows_total;
    int64_t rows_planned;
    int64_t bytes_planned;
    double planning_ratio;            /* files_planned / files_total; 0 for no files */
    int64_t files_without_statistics; /* planned, with no bounds for a column of the filter */
    bergy_pruning_cause cause;
    const char *remedy; /* for people, and the scan's; NULL without a cause */
} bergy_plan_summary;

BERGY_API bergy_status bergy_scan_explain(bergy_scan *scan, bergy_plan_summary *summary, bergy_error *error);

/* What the last read or count did, so far. */
typedef struct bergy_read_metrics {
    size_t size;
    int64_t files_opened;
    int64_t row_groups_read;
    int64_t row_groups_skipped_by_statistics;
    int64_t row_groups_skipped_by_dictionary;
    int64_t row_groups_skipped_by_bloom_filter;
    int64_t rows_skipped_by_page_index;
    int64_t rows_read; /* those that no pruning removed */
    int64_t rows_returned;
    int64_t bytes_read;
    double refinement_ratio;   /* rows_returned / rows_read; 0 for no rows */
    bergy_pruning_cause cause; /* the plan's, or disorder inside the files */
    const char *remedy;
} bergy_read_metrics;

BERGY_API void bergy_scan_metrics(bergy_scan *scan, bergy_read_metrics *metrics);

/* A data or delete file in a plan. It lives as long as the scan. */
typedef struct bergy_file bergy_file;

/* The planned data file at `index`, which is below files_planned. */
BERGY_API bergy_status bergy_scan_file_at(bergy_scan *scan, size_t index, const bergy_file **file,
                                          bergy_error *error);

/* The delete files and deletion vectors that apply to the planned data file. NULL past the last. */
BERGY_API const bergy_file *bergy_file_delete_at(const bergy_file *data_file, size_t index);

typedef struct bergy_file_info {
    size_t size;
    int content; /* the spec's: 0 data, 1 position deletes, 2 equality deletes */
    const char *path;
    const char *format; /* "PARQUET", "AVRO", "ORC" or "PUFFIN" */
    int32_t spec_id;
    int64_t record_count;
    int64_t file_size_in_bytes;
    int64_t sequence_number;
    int32_t sort_order_id; /* -1 when absent */
    size_t partition_count;
    size_t statistics_count;
    int64_t first_row_id; /* -1 when absent */
    const int64_t *split_offsets;
    size_t split_count;

    /* Of delete files. */
    const int32_t *equality_ids;
    size_t equality_id_count;
    const char *referenced_data_file; /* NULL when it may refer to several */
    int64_t content_offset;           /* of a deletion vector, else -1 */
    int64_t content_size_in_bytes;
} bergy_file_info;

BERGY_API void bergy_file_describe(const bergy_file *file, bergy_file_info *info);

/* Enough for the text of any decimal. */
#define BERGY_LITERAL_SCRATCH_SIZE 96

/* One value of the partition tuple; null past the end. The literal may point into `scratch`. */
BERGY_API bergy_literal bergy_file_partition_at(const bergy_file *file, size_t index,
                                                char scratch[BERGY_LITERAL_SCRATCH_SIZE]);

/* Counts are -1, and bounds NULL, where the manifest has none. Bounds are in the spec's binary form. */
typedef struct bergy_column_statistics {
    size_t size;
    int32_t field_id;
    int64_t column_size;
    int64_t value_count;
    int64_t null_count;
    int64_t nan_count;
    const uint8_t *lower_bound;
    size_t lower_bound_size;
    const uint8_t *upper_bound;
    size_t upper_bound_size;
} bergy_column_statistics;

/* False past the end. */
BERGY_API bool bergy_file_statistics_at(const bergy_file *file, size_t index,
                                        bergy_column_statistics *statistics);

/* Streams a metadata table, with PyIceberg's columns: "snapshots", "history", "refs",
 * "metadata_log_entries", "manifests", "partitions", "entries", "files", "data_files", "delete_files",
 * "all_manifests", "all_entries", "all_files", "all_data_files" or "all_delete_files". The options choose
 * the snapshot, and for "partitions" may hold a filter on the table's rows. */
BERGY_API bergy_status bergy_table_inspect(bergy_table *table, const char *kind,
                                           const bergy_scan_options *options, struct ArrowArrayStream *stream,
                                           bergy_error *error);

BERGY_END_DECLARATIONS

#endif
