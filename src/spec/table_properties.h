/* The keys of the table properties that steer metadata and commits. Those that steer data files are
 * with the writer. */
#ifndef BG_SPEC_TABLE_PROPERTIES_H
#define BG_SPEC_TABLE_PROPERTIES_H

#include <bergy/strings.h>

#define BG_PROPERTY_FORMAT_VERSION "format-version"
#define BG_PROPERTY_NAME_MAPPING "schema.name-mapping.default"
#define BG_PROPERTY_ENCRYPTION_KEY "encryption.key-id"
#define BG_PROPERTY_GC_ENABLED "gc.enabled"

#define BG_PROPERTY_DATA_PATH "write.data.path"
#define BG_PROPERTY_OBJECT_STORAGE "write.object-storage.enabled"
#define BG_PROPERTY_METADATA_PATH "write.metadata.path"
#define BG_PROPERTY_METADATA_CODEC "write.metadata.compression-codec"
#define BG_PROPERTY_PREVIOUS_VERSIONS_MAX "write.metadata.previous-versions-max"
#define BG_PROPERTY_DELETE_AFTER_COMMIT "write.metadata.delete-after-commit.enabled"
#define BG_PROPERTY_MANIFEST_CODEC "write.manifest.compression-codec"
#define BG_PROPERTY_MANIFEST_LEVEL "write.manifest.compression-level"
#define BG_PROPERTY_SUMMARY_PARTITION_LIMIT "write.summary.partition-limit"

#define BG_PROPERTY_RETRIES "commit.retry.num-retries"
#define BG_PROPERTY_RETRY_MIN_WAIT "commit.retry.min-wait-ms"
#define BG_PROPERTY_RETRY_MAX_WAIT "commit.retry.max-wait-ms"
#define BG_PROPERTY_RETRY_TIMEOUT "commit.retry.total-timeout-ms"
#define BG_PROPERTY_MANIFEST_TARGET_SIZE "commit.manifest.target-size-bytes"
#define BG_PROPERTY_MANIFEST_MIN_MERGE_COUNT "commit.manifest.min-count-to-merge"
#define BG_PROPERTY_MANIFEST_MERGE_ENABLED "commit.manifest-merge.enabled"

/* write.data.path, or one of its older names; NULL when the table sets none. */
const char *bg_data_path_of(const bergy_properties *properties);

#endif
