/* A snapshot's manifests and their entries, as they are stored. To find a table's rows, use a scan, which
 * also matches delete files to data files. */
#ifndef BERGY_MANIFEST_H
#define BERGY_MANIFEST_H

#include <bergy/scan.h>
#include <bergy/storage.h>

BERGY_BEGIN_DECLARATIONS

/* It never changes, and what it lends lives as long as it does. */
typedef struct bergy_manifests bergy_manifests;

BERGY_API bergy_status bergy_manifests_read(bergy_storage *storage, bergy_metadata *metadata,
                                            int64_t snapshot_id, bergy_manifests **manifests,
                                            bergy_error *error);
BERGY_API void bergy_manifests_free(bergy_manifests *manifests);

typedef enum bergy_entry_status {
    BERGY_ENTRY_EXISTING = 0,
    BERGY_ENTRY_ADDED = 1,
    BERGY_ENTRY_DELETED = 2,
} bergy_entry_status;

typedef struct bergy_manifest_info {
    size_t size;
    const char *path;
    int64_t length;
    int32_t spec_id;
    bool holds_deletes;
    int64_t added_snapshot_id;
    int64_t sequence_number;
    int64_t min_sequence_number;
    int64_t file_counts[3]; /* by bergy_entry_status */
    int64_t row_counts[3];
} bergy_manifest_info;

/* The range of one partition field in a manifest. */
typedef struct bergy_partition_summary {
    size_t size;
    bool contains_null;
    int contains_nan; /* 0, 1, or -1 where it is not recorded */
    /* In the spec's binary form; NULL when every value is null or NaN. */
    const void *lower_bound;
    size_t lower_bound_size;
    const void *upper_bound;
    size_t upper_bound_size;
} bergy_partition_summary;

/* Each of these fills its last argument and returns true, or returns false past the end. */
BERGY_API bool bergy_manifests_at(const bergy_manifests *manifests, size_t index, bergy_manifest_info *info);
BERGY_API bool bergy_manifests_summary_at(const bergy_manifests *manifests, size_t index, size_t field_index,
                                          bergy_partition_summary *summary);

/* With the numbers that it inherits from its manifest. */
typedef struct bergy_entry {
    bergy_entry_status status;
    int64_t snapshot_id;
    int64_t sequence_number;
    int64_t file_sequence_number;
    const bergy_file *file; /* it lists no delete files */
} bergy_entry;

/* Reads one manifest. An entry lasts only for its visit. Returning false ends the call with BERGY_CANCELLED.
 */
BERGY_API bergy_status bergy_manifests_visit(const bergy_manifests *manifests, size_t index,
                                             bool (*visit)(void *context, const bergy_entry *entry),
                                             void *context, bergy_error *error);

BERGY_END_DECLARATIONS

#endif
