/* The table properties that shape data files, with Java's names and defaults. */
#ifndef BG_WRITE_KEYS_H
#define BG_WRITE_KEYS_H

#define BG_KEY_FILE_FORMAT "write.format.default"
#define BG_KEY_TARGET_FILE_SIZE "write.target-file-size-bytes"
#define BG_DEFAULT_TARGET_FILE_SIZE (512 * BG_MIB)

#define BG_KEY_CODEC "write.parquet.compression-codec"
#define BG_KEY_COMPRESSION_LEVEL "write.parquet.compression-level"
#define BG_KEY_ROW_GROUP_SIZE "write.parquet.row-group-size-bytes"
#define BG_DEFAULT_ROW_GROUP_SIZE (128 * BG_MIB)
/* This one is PyIceberg's. */
#define BG_KEY_ROW_GROUP_LIMIT "write.parquet.row-group-limit"
#define BG_DEFAULT_ROW_GROUP_LIMIT 1048576
#define BG_KEY_PAGE_SIZE "write.parquet.page-size-bytes"
#define BG_DEFAULT_PAGE_SIZE BG_MIB
#define BG_KEY_PAGE_ROW_LIMIT "write.parquet.page-row-limit"
#define BG_DEFAULT_PAGE_ROW_LIMIT 20000
#define BG_KEY_PAGE_VERSION "write.parquet.page-version"
#define BG_KEY_DICTIONARY_SIZE "write.parquet.dict-size-bytes"
#define BG_DEFAULT_DICTIONARY_SIZE (2 * BG_MIB)
#define BG_KEY_BLOOM_FILTER_SIZE "write.parquet.bloom-filter-max-bytes"
#define BG_DEFAULT_BLOOM_FILTER_SIZE BG_MIB

#define BG_KEY_METRICS_DEFAULT "write.metadata.metrics.default"
#define BG_DEFAULT_BOUND_LENGTH 16
#define BG_KEY_METRICS_COLUMN_LIMIT "write.metadata.metrics.max-inferred-column-defaults"
#define BG_DEFAULT_METRICS_COLUMN_LIMIT 100

/* A column's dotted name follows each of these. */
#define BG_PREFIX_METRICS "write.metadata.metrics.column."
#define BG_PREFIX_DICTIONARY "write.parquet.dict-encoding-enabled.column."
#define BG_PREFIX_STATISTICS "write.parquet.stats-enabled.column."
#define BG_PREFIX_BLOOM_FILTER "write.parquet.bloom-filter-enabled.column."
#define BG_PREFIX_BLOOM_RATE "write.parquet.bloom-filter-fpp.column."
#define BG_PREFIX_BLOOM_DISTINCT_COUNT "write.parquet.bloom-filter-ndv.column."

#endif
