/* The Avro schemas of manifests and manifest lists: their field ids, and the text that we write, which
 * mirrors Java's. */
#ifndef BG_MANIFEST_SCHEMAS_H
#define BG_MANIFEST_SCHEMAS_H

#include "spec/partition.h"

enum {
    ENTRY_STATUS = 0,
    ENTRY_SNAPSHOT_ID = 1,
    ENTRY_DATA_FILE = 2,
    ENTRY_SEQUENCE_NUMBER = 3,
    ENTRY_FILE_SEQUENCE_NUMBER = 4,

    FILE_PATH = 100,
    FILE_FORMAT = 101,
    FILE_PARTITION = 102,
    FILE_RECORD_COUNT = 103,
    FILE_SIZE = 104,
    FILE_BLOCK_SIZE = 105,
    FILE_COLUMN_SIZES = 108,
    FILE_VALUE_COUNTS = 109,
    FILE_NULL_COUNTS = 110,
    FILE_LOWER_BOUNDS = 125,
    FILE_UPPER_BOUNDS = 128,
    FILE_KEY_METADATA = 131,
    FILE_SPLIT_OFFSETS = 132,
    FILE_CONTENT = 134,
    FILE_EQUALITY_IDS = 135,
    FILE_NAN_COUNTS = 137,
    FILE_SORT_ORDER_ID = 140,
    FILE_FIRST_ROW_ID = 142,
    FILE_REFERENCED_DATA_FILE = 143,
    FILE_CONTENT_OFFSET = 144,
    FILE_CONTENT_SIZE = 145,

    MANIFEST_PATH = 500,
    MANIFEST_LENGTH = 501,
    MANIFEST_SPEC_ID = 502,
    MANIFEST_SNAPSHOT_ID = 503,
    MANIFEST_ADDED_FILES = 504,
    MANIFEST_EXISTING_FILES = 505,
    MANIFEST_DELETED_FILES = 506,
    MANIFEST_PARTITIONS = 507,
    MANIFEST_ADDED_ROWS = 512,
    MANIFEST_EXISTING_ROWS = 513,
    MANIFEST_DELETED_ROWS = 514,
    MANIFEST_SEQUENCE_NUMBER = 515,
    MANIFEST_MIN_SEQUENCE_NUMBER = 516,
    MANIFEST_CONTENT = 517,
    MANIFEST_KEY_METADATA = 519,
    MANIFEST_FIRST_ROW_ID = 520,

    SUMMARY_RECORD = 508,
    SUMMARY_CONTAINS_NULL = 509,
    SUMMARY_LOWER_BOUND = 510,
    SUMMARY_UPPER_BOUND = 511,
    SUMMARY_CONTAINS_NAN = 518,
};

#define HEADER_SPEC_ID "partition-spec-id"
#define HEADER_FORMAT_VERSION "format-version"

/* Both return NULL when out of memory. */
const char *bg_manifest_schema(int format_version, const bg_partition_spec *spec, bg_arena *arena);
const char *bg_manifest_list_schema(int format_version, bg_arena *arena);

/* Fails where the version's schemas have no place for such deletes, which only damaged metadata leads to. */
bergy_status bg_manifest_check_deletes_fit(int format_version, bool is_vector, bergy_error *error);

#endif
