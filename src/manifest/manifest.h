/* Manifests: what a manifest list says of one, and reading and writing its entries. */
#ifndef BG_MANIFEST_MANIFEST_H
#define BG_MANIFEST_MANIFEST_H

#include "format/avro/container.h"
#include "spec/data_file.h"
#include "spec/metadata.h"
#include "storage/storage.h"

typedef enum bg_entry_status {
    BG_ENTRY_EXISTING = 0,
    BG_ENTRY_ADDED = 1,
    BG_ENTRY_DELETED = 2,
} bg_entry_status;

#define BG_ENTRY_STATUS_COUNT 3

/* The range of one partition field. Bounds are absent when every value is null or NaN. */
typedef struct bg_field_summary {
    bool contains_null;
    int64_t contains_nan; /* 0, 1 or BG_ABSENT */
    bg_bytes lower_bound;
    bg_bytes upper_bound;
} bg_field_summary;

typedef struct bg_manifest {
    const char *path;
    int64_t length;
    int32_t spec_id;
    bool holds_deletes;
    int64_t snapshot_id;
    /* BG_ABSENT in a new manifest, until its manifest list gives it the snapshot's. */
    int64_t sequence_number;
    int64_t min_sequence_number;
    /* By entry status. */
    int64_t file_counts[BG_ENTRY_STATUS_COUNT];
    int64_t row_counts[BG_ENTRY_STATUS_COUNT];
    const bg_field_summary *summaries; /* NULL when there are none */
    size_t summary_count;
    bg_bytes key_metadata;
    int64_t first_row_id; /* or BG_ABSENT */
} bg_manifest;

/* The sum of the counts of added and existing entries. */
static inline int64_t bg_live_count(const int64_t counts[BG_ENTRY_STATUS_COUNT]) {
    return bg_add_counts(counts[BG_ENTRY_ADDED], counts[BG_ENTRY_EXISTING]);
}

/* Adds an entry to the manifest's counts. */
static inline void bg_manifest_count(bg_manifest *manifest, bg_entry_status status, const bergy_file *file) {
    manifest->file_counts[status]++;
    manifest->row_counts[status] = bg_add_counts(manifest->row_counts[status], file->record_count);
}

/* What to read of a manifest, and whom to tell. */
typedef struct bg_entry_visitor {
    /* The file has inherited its numbers, and lasts only for the call: see bg_file_keep. */
    bergy_status (*visit)(void *context, bg_entry_status status, const bergy_file *file, bergy_error *error);
    void *context;
    /* The columns whose metrics are wanted, in rising order. */
    bool wants_all_metrics;
    const int32_t *field_ids;
    size_t field_id_count;
    /* Partition values come as nulls, so that a manifest from before their types were replaced can be read.
     */
    bool skips_partitions;
} bg_entry_visitor;

/* With a spec id that is BG_ABSENT, the manifest's own header names the spec. */
bergy_status bg_manifest_read(const bg_storage *storage, const bergy_metadata *table,
                              const bg_manifest *manifest, const bg_entry_visitor *visitor,
                              bergy_error *error);

/* Into how many parts a manifest is best split. */
size_t bg_manifest_part_count(const bg_manifest *manifest);

/* The same on several threads. There is a visitor for each part, and the parts are in the entries' order. */
bergy_status bg_manifest_read_in_parts(const bg_storage *storage, const bergy_metadata *table,
                                       const bg_manifest *manifest, const bg_entry_visitor *visitors,
                                       size_t part_count, bergy_error *error);

/* Writes the data files, or the delete files, of one spec into one manifest. */
typedef struct bg_manifest_writer {
    bg_arena *arena;
    int format_version;
    const bg_partition_spec *spec;
    bg_avro_writer avro;
    bg_manifest manifest;
    struct bg_partition_range *ranges;
} bg_manifest_writer;

/* What it says of the manifest goes into `arena`. Release the writer on failure too. */
bergy_status bg_manifest_writer_open(bg_manifest_writer *writer, const bergy_metadata *table,
                                     const bg_partition_spec *spec, bool holds_deletes, int64_t snapshot_id,
                                     bg_arena *arena, bergy_error *error);

/* An added or deleted file takes the snapshot's id. Only an added one's numbers may be BG_ABSENT, to be
 * inherited. */
bergy_status bg_manifest_writer_add(bg_manifest_writer *writer, bg_entry_status status,
                                    const bergy_file *file, bergy_error *error);

/* Stores it at `path`, which must last as long as the arena, and completes `writer->manifest`. */
bergy_status bg_manifest_writer_finish(bg_manifest_writer *writer, const bg_storage *storage,
                                       const char *path, bergy_error *error);
void bg_manifest_writer_release(bg_manifest_writer *writer);

/* From write.manifest.compression-*. */
bergy_status bg_manifest_compression(const bergy_properties *properties, bg_avro_compression *compression,
                                     bergy_error *error);

#endif
