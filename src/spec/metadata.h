/* Table metadata: typed, immutable, and shared by counting references.
 *
 * A draft is the one exception. It starts as a view of its base, whose memory it keeps alive, and its
 * maker changes it before anyone else sees it. A change copies the array that it touches. */
#ifndef BG_SPEC_METADATA_H
#define BG_SPEC_METADATA_H

#include "base/alloc.h"
#include "base/properties.h"
#include "spec/schema.h"
#include "spec/sort_order.h"

#define BG_NEWEST_FORMAT_VERSION 3
#define BG_DEFAULT_FORMAT_VERSION 2
#define BG_MAIN_BRANCH "main"
#define BG_SUMMARY_OPERATION "operation"
#define BG_OPERATION_APPEND "append"
#define BG_OPERATION_DELETE "delete"
#define BG_OPERATION_OVERWRITE "overwrite"
#define BG_OPERATION_REPLACE "replace"
#define BG_SUMMARY_SOURCE_SNAPSHOT "source-snapshot-id"
#define BG_SUMMARY_ADDED_FILES "added-data-files"
#define BG_SUMMARY_TOTAL_FILES "total-data-files"

typedef struct bg_snapshot {
    int64_t id;
    bool has_parent;
    int64_t parent_id;
    int64_t sequence_number;
    int64_t timestamp_ms;
    int32_t schema_id; /* negative when not recorded */
    /* Early version 1 tables have no manifest list, and name the manifests here. */
    const char *manifest_list;
    const char *const *manifests;
    size_t manifest_count;
    bergy_properties summary;
    int64_t first_row_id; /* negative before the table had row lineage */
    int64_t added_rows;
    bool is_encrypted;
    const char *other_members; /* JSON members that we keep without using them, or NULL */
} bg_snapshot;

typedef struct bg_ref {
    const char *name;
    bool is_tag;
    int64_t snapshot_id;
    /* Retention; 0 where the table's own applies. */
    int64_t max_ref_age_ms;
    int64_t min_snapshots_to_keep;
    int64_t max_snapshot_age_ms;
    const char *other_members;
} bg_ref;

typedef struct bg_snapshot_log_entry {
    int64_t timestamp_ms;
    int64_t snapshot_id;
} bg_snapshot_log_entry;

typedef struct bg_metadata_log_entry {
    int64_t timestamp_ms;
    const char *file;
} bg_metadata_log_entry;

struct bergy_metadata {
    bg_references references;
    bg_arena arena;
    bergy_metadata *base; /* of a draft */
    const char *file;     /* NULL for a draft */

    int32_t format_version;
    const char *uuid;
    const char *location;
    int64_t last_sequence_number;
    int64_t next_row_id; /* from version 3 on */
    int64_t last_updated_ms;
    int32_t last_column_id;
    int32_t last_partition_id;
    bergy_properties properties;

    /* The current schema, spec and order are items of their arrays. */
    const bg_schema *schemas;
    size_t schema_count;
    const bg_schema *schema;
    const bg_partition_spec *specs;
    size_t spec_count;
    const bg_partition_spec *spec;
    const bg_sort_order *sort_orders;
    size_t sort_order_count;
    const bg_sort_order *sort_order;

    /* The current snapshot is that of the ref "main". Every ref's snapshot exists. */
    const bg_snapshot *snapshots;
    size_t snapshot_count;
    const bg_ref *refs;
    size_t ref_count;
    const bg_snapshot_log_entry *snapshot_log;
    size_t snapshot_log_count;
    const bg_metadata_log_entry *metadata_log;
    size_t metadata_log_count;

    const char *other_members;
    /* The table and partition statistics files that those members name. */
    const char **statistics_files;
    size_t statistics_file_count;
};

/* Of any version up to the newest. `file` is where the text came from, or NULL. */
bergy_status bg_metadata_parse(bg_bytes text, const char *file, bergy_metadata **metadata,
                               bergy_error *error);
bergy_status bg_metadata_from_json(const bg_json *root, const char *file, bergy_metadata **metadata,
                                   bergy_error *error);
void bg_metadata_put_json(bg_buffer *out, const bergy_metadata *metadata);

/* The members of the object under `key`, if there is one. Copy the result before adding to it. */
bergy_status bg_properties_from_json(const bg_json *parent, const char *key, bg_arena *arena,
                                     bergy_properties *properties, bergy_error *error);

/* The parts of that JSON which a REST catalog takes too. */
void bg_properties_put_json(bg_buffer *out, const char *key, const bergy_properties *properties);
void bg_snapshot_put_json(bg_buffer *out, const bg_snapshot *snapshot, int32_t format_version);
void bg_ref_put_json_members(bg_buffer *out, const bg_ref *ref);

/* With a NULL base, it is empty. */
bergy_status bg_metadata_draft(bergy_metadata *base, bergy_metadata **draft, bergy_error *error);

static inline bergy_metadata *bg_metadata_retain(bergy_metadata *metadata) {
    if (metadata) {
        bg_references_add(&metadata->references);
    }
    return metadata;
}

/* Each returns NULL when there is none. */
const bg_schema *bg_metadata_find_schema(const bergy_metadata *metadata, int32_t id);
const bg_partition_spec *bg_metadata_find_spec(const bergy_metadata *metadata, int32_t id);
const bg_snapshot *bg_metadata_find_snapshot(const bergy_metadata *metadata, int64_t id);
const bg_snapshot *bg_metadata_parent(const bergy_metadata *metadata, const bg_snapshot *snapshot);

/* False when its summary names no operation. */
bool bg_snapshot_is(const bg_snapshot *snapshot, const char *operation);
const bg_ref *bg_metadata_find_ref(const bergy_metadata *metadata, const char *name);
const bg_snapshot *bg_metadata_head(const bergy_metadata *metadata, const char *ref_name);

/* Whether a file is among those of the earlier versions. */
bool bg_metadata_has_logged(const bergy_metadata *metadata, const char *file);

/* Whether the log shows that no other version came between the two. */
bool bg_metadata_follows(const bergy_metadata *metadata, const bergy_metadata *earlier);

/* Fills the caller's `info`, and returns false for a NULL snapshot. */
bool bg_snapshot_describe(const bg_snapshot *snapshot, bergy_snapshot_info *info);

#endif
