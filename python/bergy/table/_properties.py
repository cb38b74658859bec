"""The keys of table properties under PyIceberg's names, with the defaults that Bergy applies."""

_MIB = 1 << 20


class TableProperties:
    FORMAT_VERSION = "format-version"
    DEFAULT_FORMAT_VERSION = 2
    DEFAULT_NAME_MAPPING = "schema.name-mapping.default"

    # Where files go.
    WRITE_DATA_PATH = "write.data.path"
    WRITE_METADATA_PATH = "write.metadata.path"
    OBJECT_STORE_ENABLED, OBJECT_STORE_ENABLED_DEFAULT = "write.object-storage.enabled", False
    WRITE_OBJECT_STORE_PARTITIONED_PATHS = "write.object-storage.partitioned-paths"
    WRITE_OBJECT_STORE_PARTITIONED_PATHS_DEFAULT = True

    # Data files.
    WRITE_FILE_FORMAT, WRITE_FILE_FORMAT_DEFAULT = "write.format.default", "parquet"
    WRITE_TARGET_FILE_SIZE_BYTES = "write.target-file-size-bytes"
    WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT = 512 * _MIB
    PARQUET_COMPRESSION, PARQUET_COMPRESSION_DEFAULT = "write.parquet.compression-codec", "zstd"
    PARQUET_COMPRESSION_LEVEL, PARQUET_COMPRESSION_LEVEL_DEFAULT = "write.parquet.compression-level", None
    PARQUET_ROW_GROUP_SIZE_BYTES = "write.parquet.row-group-size-bytes"
    PARQUET_ROW_GROUP_SIZE_BYTES_DEFAULT = 128 * _MIB
    PARQUET_ROW_GROUP_LIMIT, PARQUET_ROW_GROUP_LIMIT_DEFAULT = "write.parquet.row-group-limit", 1 << 20
    PARQUET_PAGE_SIZE_BYTES, PARQUET_PAGE_SIZE_BYTES_DEFAULT = "write.parquet.page-size-bytes", _MIB
    PARQUET_PAGE_ROW_LIMIT, PARQUET_PAGE_ROW_LIMIT_DEFAULT = "write.parquet.page-row-limit", 20_000
    PARQUET_DICT_SIZE_BYTES, PARQUET_DICT_SIZE_BYTES_DEFAULT = "write.parquet.dict-size-bytes", 2 * _MIB
    PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX = "write.parquet.bloom-filter-enabled.column"
    PARQUET_BLOOM_FILTER_MAX_BYTES = "write.parquet.bloom-filter-max-bytes"
    PARQUET_BLOOM_FILTER_MAX_BYTES_DEFAULT = _MIB
    WRITE_AVRO_COMPRESSION, WRITE_AVRO_COMPRESSION_DEFAULT = "write.avro.compression-codec", "gzip"
    DEFAULT_WRITE_METRICS_MODE = "write.metadata.metrics.default"
    DEFAULT_WRITE_METRICS_MODE_DEFAULT = "truncate(16)"
    METRICS_MODE_COLUMN_CONF_PREFIX = "write.metadata.metrics.column"

    # Changing rows.
    DELETE_MODE = "write.delete.mode"
    DELETE_MODE_DEFAULT = DELETE_MODE_COPY_ON_WRITE = "copy-on-write"
    DELETE_MODE_MERGE_ON_READ = "merge-on-read"
    WRITE_DELETE_ISOLATION_LEVEL = "write.delete.isolation-level"
    WRITE_UPDATE_ISOLATION_LEVEL = "write.update.isolation-level"
    WRITE_ISOLATION_LEVEL_DEFAULT = "serializable"

    # Commits.
    COMMIT_NUM_RETRIES, COMMIT_NUM_RETRIES_DEFAULT = "commit.retry.num-retries", 4
    COMMIT_MIN_RETRY_WAIT_MS, COMMIT_MIN_RETRY_WAIT_MS_DEFAULT = "commit.retry.min-wait-ms", 100
    COMMIT_MAX_RETRY_WAIT_MS, COMMIT_MAX_RETRY_WAIT_MS_DEFAULT = "commit.retry.max-wait-ms", 60_000
    COMMIT_TOTAL_RETRY_TIME_MS = "commit.retry.total-timeout-ms"
    COMMIT_TOTAL_RETRY_TIME_MS_DEFAULT = 1_800_000
    MANIFEST_MERGE_ENABLED, MANIFEST_MERGE_ENABLED_DEFAULT = "commit.manifest-merge.enabled", True
    MANIFEST_MIN_MERGE_COUNT, MANIFEST_MIN_MERGE_COUNT_DEFAULT = "commit.manifest.min-count-to-merge", 100
    MANIFEST_TARGET_SIZE_BYTES = "commit.manifest.target-size-bytes"
    MANIFEST_TARGET_SIZE_BYTES_DEFAULT = 8 * _MIB
    WRITE_PARTITION_SUMMARY_LIMIT, WRITE_PARTITION_SUMMARY_LIMIT_DEFAULT = "write.summary.partition-limit", 0

    # History.
    MAX_SNAPSHOT_AGE_MS, MAX_SNAPSHOT_AGE_MS_DEFAULT = "history.expire.max-snapshot-age-ms", 432_000_000
    MIN_SNAPSHOTS_TO_KEEP, MIN_SNAPSHOTS_TO_KEEP_DEFAULT = "history.expire.min-snapshots-to-keep", 1
    METADATA_PREVIOUS_VERSIONS_MAX = "write.metadata.previous-versions-max"
    METADATA_PREVIOUS_VERSIONS_MAX_DEFAULT = 100
    METADATA_DELETE_AFTER_COMMIT_ENABLED = "write.metadata.delete-after-commit.enabled"
    METADATA_DELETE_AFTER_COMMIT_ENABLED_DEFAULT = False
