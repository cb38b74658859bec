/* The keys of a metadata file that its reader and its writer share. */
#ifndef BG_SPEC_METADATA_KEYS_H
#define BG_SPEC_METADATA_KEYS_H

#define KEY_FORMAT_VERSION "format-version"
#define KEY_TABLE_UUID "table-uuid"
#define KEY_LOCATION "location"
#define KEY_LAST_SEQUENCE_NUMBER "last-sequence-number"
#define KEY_LAST_UPDATED "last-updated-ms"
#define KEY_LAST_COLUMN_ID "last-column-id"
#define KEY_LEGACY_SCHEMA "schema"
#define KEY_SCHEMAS "schemas"
#define KEY_CURRENT_SCHEMA_ID "current-schema-id"
#define KEY_LEGACY_SPEC "partition-spec"
#define KEY_SPECS "partition-specs"
#define KEY_DEFAULT_SPEC_ID "default-spec-id"
#define KEY_LAST_PARTITION_ID "last-partition-id"
#define KEY_SORT_ORDERS "sort-orders"
#define KEY_DEFAULT_SORT_ORDER_ID "default-sort-order-id"
#define KEY_PROPERTIES "properties"
#define KEY_CURRENT_SNAPSHOT_ID "current-snapshot-id"
#define KEY_REFS "refs"
#define KEY_SNAPSHOTS "snapshots"
#define KEY_SNAPSHOT_LOG "snapshot-log"
#define KEY_METADATA_LOG "metadata-log"

#define KEY_SNAPSHOT_ID "snapshot-id"
#define KEY_PARENT_SNAPSHOT_ID "parent-snapshot-id"
#define KEY_SEQUENCE_NUMBER "sequence-number"
#define KEY_TIMESTAMP "timestamp-ms"
#define KEY_SUMMARY "summary"
#define KEY_MANIFEST_LIST "manifest-list"
#define KEY_MANIFESTS "manifests"
#define KEY_SCHEMA_ID "schema-id"
#define KEY_REF_TYPE "type"
#define KEY_MAX_REF_AGE "max-ref-age-ms"
#define KEY_MIN_SNAPSHOTS_TO_KEEP "min-snapshots-to-keep"
#define KEY_MAX_SNAPSHOT_AGE "max-snapshot-age-ms"
#define KEY_METADATA_FILE "metadata-file"

#define REF_TYPE_TAG "tag"
#define REF_TYPE_BRANCH "branch"

#endif
