/* The numbers of the Parquet format, for reading and writing: parquet.thrift's enums and field ids, and
 * the type codes of Thrift's compact protocol. A field id is named BG_PQ_<struct>_<field>. Fields that are
 * neither read nor written are left out. */
#ifndef BG_FORMAT_PARQUET_FORMAT_H
#define BG_FORMAT_PARQUET_FORMAT_H

#include "format/codec/codec.h"

#define BG_PARQUET_MAGIC "PAR1"
#define BG_PARQUET_ENCRYPTED_MAGIC "PARE"
#define BG_PARQUET_MAGIC_SIZE 4
/* A file ends with its footer's size and the magic. */
#define BG_PARQUET_TAIL_SIZE 8
#define BG_PARQUET_INT96_SIZE 12

/* A field's header is its type, with the rise of its id in the high half when that fits. A list's is its
 * items' type, with their count in the high half unless that is BG_THRIFT_LONG_LIST or more. */
#define BG_THRIFT_MAX_ID_DELTA 15
#define BG_THRIFT_LONG_LIST 15

typedef enum bg_thrift_type {
    BG_THRIFT_STOP = 0,
    BG_THRIFT_TRUE = 1,
    BG_THRIFT_FALSE = 2,
    BG_THRIFT_BYTE = 3,
    BG_THRIFT_I16 = 4,
    BG_THRIFT_I32 = 5,
    BG_THRIFT_I64 = 6,
    BG_THRIFT_DOUBLE = 7,
    BG_THRIFT_BINARY = 8,
    BG_THRIFT_LIST = 9,
    BG_THRIFT_SET = 10,
    BG_THRIFT_MAP = 11,
    BG_THRIFT_STRUCT = 12,
    BG_THRIFT_UUID = 13,
} bg_thrift_type;

typedef enum bg_parquet_type {
    BG_PARQUET_BOOLEAN = 0,
    BG_PARQUET_INT32 = 1,
    BG_PARQUET_INT64 = 2,
    BG_PARQUET_INT96 = 3,
    BG_PARQUET_FLOAT = 4,
    BG_PARQUET_DOUBLE = 5,
    BG_PARQUET_BYTE_ARRAY = 6,
    BG_PARQUET_FIXED_LEN_BYTE_ARRAY = 7,
} bg_parquet_type;

typedef enum bg_converted_type {
    BG_CONVERTED_UTF8 = 0,
    BG_CONVERTED_MAP = 1,
    BG_CONVERTED_MAP_KEY_VALUE = 2,
    BG_CONVERTED_LIST = 3,
    BG_CONVERTED_ENUM = 4,
    BG_CONVERTED_DECIMAL = 5,
    BG_CONVERTED_DATE = 6,
    BG_CONVERTED_TIME_MILLIS = 7,
    BG_CONVERTED_TIME_MICROS = 8,
    BG_CONVERTED_TIMESTAMP_MILLIS = 9,
    BG_CONVERTED_TIMESTAMP_MICROS = 10,
    BG_CONVERTED_UINT_8 = 11,
    BG_CONVERTED_UINT_16 = 12,
    BG_CONVERTED_UINT_32 = 13,
    BG_CONVERTED_UINT_64 = 14,
    BG_CONVERTED_INT_8 = 15,
    BG_CONVERTED_INT_16 = 16,
    BG_CONVERTED_INT_32 = 17,
    BG_CONVERTED_INT_64 = 18,
    BG_CONVERTED_JSON = 19,
    BG_CONVERTED_BSON = 20,
    BG_CONVERTED_INTERVAL = 21,
} bg_converted_type;

/* The field ids of the LogicalType union. */
typedef enum bg_logical_type {
    BG_LOGICAL_NONE = 0,
    BG_LOGICAL_STRING = 1,
    BG_LOGICAL_MAP = 2,
    BG_LOGICAL_LIST = 3,
    BG_LOGICAL_ENUM = 4,
    BG_LOGICAL_DECIMAL = 5,
    BG_LOGICAL_DATE = 6,
    BG_LOGICAL_TIME = 7,
    BG_LOGICAL_TIMESTAMP = 8,
    BG_LOGICAL_INTEGER = 10,
    BG_LOGICAL_UNKNOWN = 11,
    BG_LOGICAL_JSON = 12,
    BG_LOGICAL_BSON = 13,
    BG_LOGICAL_UUID = 14,
    BG_LOGICAL_FLOAT16 = 15,
    BG_LOGICAL_VARIANT = 16,
    BG_LOGICAL_GEOMETRY = 17,
    BG_LOGICAL_GEOGRAPHY = 18,
} bg_logical_type;

/* The field ids of the TimeUnit union. */
typedef enum bg_time_unit {
    BG_UNIT_MILLIS = 1,
    BG_UNIT_MICROS = 2,
    BG_UNIT_NANOS = 3,
} bg_time_unit;

/* The field ids of the ColumnOrder union. */
typedef enum bg_column_order {
    BG_ORDER_UNDEFINED = 0,
    BG_ORDER_TYPE_DEFINED = 1,
    BG_ORDER_IEEE_754_TOTAL = 2,
} bg_column_order;

typedef enum bg_repetition {
    BG_REPETITION_REQUIRED = 0,
    BG_REPETITION_OPTIONAL = 1,
    BG_REPETITION_REPEATED = 2,
} bg_repetition;

typedef enum bg_encoding {
    BG_ENCODING_PLAIN = 0,
    BG_ENCODING_PLAIN_DICTIONARY = 2,
    BG_ENCODING_RLE = 3,
    BG_ENCODING_BIT_PACKED = 4,
    BG_ENCODING_DELTA_BINARY_PACKED = 5,
    BG_ENCODING_DELTA_LENGTH_BYTE_ARRAY = 6,
    BG_ENCODING_DELTA_BYTE_ARRAY = 7,
    BG_ENCODING_RLE_DICTIONARY = 8,
    BG_ENCODING_BYTE_STREAM_SPLIT = 9,
    BG_ENCODING_ALP = 10,
} bg_encoding;

typedef enum bg_parquet_codec {
    BG_PARQUET_UNCOMPRESSED = 0,
    BG_PARQUET_SNAPPY = 1,
    BG_PARQUET_GZIP = 2,
    BG_PARQUET_LZO = 3,
    BG_PARQUET_BROTLI = 4,
    BG_PARQUET_LZ4 = 5,
    BG_PARQUET_ZSTD = 6,
    BG_PARQUET_LZ4_RAW = 7,
} bg_parquet_codec;

typedef enum bg_page_type {
    BG_PAGE_DATA = 0,
    BG_PAGE_INDEX = 1,
    BG_PAGE_DICTIONARY = 2,
    BG_PAGE_DATA_V2 = 3,
} bg_page_type;

typedef enum bg_boundary_order {
    BG_BOUNDARY_UNORDERED = 0,
    BG_BOUNDARY_ASCENDING = 1,
    BG_BOUNDARY_DESCENDING = 2,
} bg_boundary_order;

/* FileMetaData */
enum {
    BG_PQ_FILE_VERSION = 1,
    BG_PQ_FILE_SCHEMA = 2,
    BG_PQ_FILE_NUM_ROWS = 3,
    BG_PQ_FILE_ROW_GROUPS = 4,
    BG_PQ_FILE_KEY_VALUE_METADATA = 5,
    BG_PQ_FILE_CREATED_BY = 6,
    BG_PQ_FILE_COLUMN_ORDERS = 7,
};

/* KeyValue */
enum {
    BG_PQ_PAIR_KEY = 1,
    BG_PQ_PAIR_VALUE = 2,
};

/* SchemaElement */
enum {
    BG_PQ_ELEMENT_TYPE = 1,
    BG_PQ_ELEMENT_TYPE_LENGTH = 2,
    BG_PQ_ELEMENT_REPETITION_TYPE = 3,
    BG_PQ_ELEMENT_NAME = 4,
    BG_PQ_ELEMENT_NUM_CHILDREN = 5,
    BG_PQ_ELEMENT_CONVERTED_TYPE = 6,
    BG_PQ_ELEMENT_SCALE = 7,
    BG_PQ_ELEMENT_PRECISION = 8,
    BG_PQ_ELEMENT_FIELD_ID = 9,
    BG_PQ_ELEMENT_LOGICAL_TYPE = 10,
};

/* DecimalType */
enum {
    BG_PQ_DECIMAL_SCALE = 1,
    BG_PQ_DECIMAL_PRECISION = 2,
};

/* TimeType and TimestampType */
enum {
    BG_PQ_TIME_IS_ADJUSTED_TO_UTC = 1,
    BG_PQ_TIME_UNIT = 2,
};

/* GeometryType and GeographyType */
enum {
    BG_PQ_SPATIAL_CRS = 1,
    BG_PQ_SPATIAL_ALGORITHM = 2,
};

/* VariantType */
enum {
    BG_PQ_VARIANT_SPECIFICATION_VERSION = 1,
};

/* IntType */
enum {
    BG_PQ_INT_BIT_WIDTH = 1,
    BG_PQ_INT_IS_SIGNED = 2,
};

/* RowGroup */
enum {
    BG_PQ_GROUP_COLUMNS = 1,
    BG_PQ_GROUP_TOTAL_BYTE_SIZE = 2,
    BG_PQ_GROUP_NUM_ROWS = 3,
    BG_PQ_GROUP_FILE_OFFSET = 5,
    BG_PQ_GROUP_TOTAL_COMPRESSED_SIZE = 6,
};

/* ColumnChunk */
enum {
    BG_PQ_CHUNK_FILE_PATH = 1,
    BG_PQ_CHUNK_FILE_OFFSET = 2,
    BG_PQ_CHUNK_META_DATA = 3,
    BG_PQ_CHUNK_OFFSET_INDEX_OFFSET = 4,
    BG_PQ_CHUNK_OFFSET_INDEX_LENGTH = 5,
    BG_PQ_CHUNK_COLUMN_INDEX_OFFSET = 6,
    BG_PQ_CHUNK_COLUMN_INDEX_LENGTH = 7,
    BG_PQ_CHUNK_CRYPTO_METADATA = 8,
    BG_PQ_CHUNK_ENCRYPTED_COLUMN_METADATA = 9,
};

/* ColumnMetaData */
enum {
    BG_PQ_COLUMN_TYPE = 1,
    BG_PQ_COLUMN_ENCODINGS = 2,
    BG_PQ_COLUMN_PATH_IN_SCHEMA = 3,
    BG_PQ_COLUMN_CODEC = 4,
    BG_PQ_COLUMN_NUM_VALUES = 5,
    BG_PQ_COLUMN_TOTAL_UNCOMPRESSED_SIZE = 6,
    BG_PQ_COLUMN_TOTAL_COMPRESSED_SIZE = 7,
    BG_PQ_COLUMN_DATA_PAGE_OFFSET = 9,
    BG_PQ_COLUMN_DICTIONARY_PAGE_OFFSET = 11,
    BG_PQ_COLUMN_STATISTICS = 12,
    BG_PQ_COLUMN_ENCODING_STATS = 13,
    BG_PQ_COLUMN_BLOOM_FILTER_OFFSET = 14,
    BG_PQ_COLUMN_BLOOM_FILTER_LENGTH = 15,
    BG_PQ_COLUMN_SIZE_STATISTICS = 16,
    BG_PQ_COLUMN_GEOSPATIAL_STATISTICS = 17,
};

/* GeospatialStatistics. The fields of its box are the lowest and the highest of each axis, in turn. */
enum {
    BG_PQ_GEOSPATIAL_BBOX = 1,
    BG_PQ_GEOSPATIAL_TYPES = 2,
    BG_PQ_BOX_XMIN = 1,
};

/* PageEncodingStats */
enum {
    BG_PQ_ENCODING_STATS_PAGE_TYPE = 1,
    BG_PQ_ENCODING_STATS_ENCODING = 2,
    BG_PQ_ENCODING_STATS_COUNT = 3,
};

/* Statistics. MAX and MIN are the old fields, which were compared as signed. */
enum {
    BG_PQ_STATISTICS_MAX = 1,
    BG_PQ_STATISTICS_MIN = 2,
    BG_PQ_STATISTICS_NULL_COUNT = 3,
    BG_PQ_STATISTICS_MAX_VALUE = 5,
    BG_PQ_STATISTICS_MIN_VALUE = 6,
    BG_PQ_STATISTICS_IS_MAX_VALUE_EXACT = 7,
    BG_PQ_STATISTICS_IS_MIN_VALUE_EXACT = 8,
    BG_PQ_STATISTICS_NAN_COUNT = 9,
};

/* SizeStatistics */
enum {
    BG_PQ_SIZES_UNENCODED_BYTE_ARRAY_DATA_BYTES = 1,
};

/* PageHeader */
enum {
    BG_PQ_PAGE_TYPE = 1,
    BG_PQ_PAGE_UNCOMPRESSED_PAGE_SIZE = 2,
    BG_PQ_PAGE_COMPRESSED_PAGE_SIZE = 3,
    BG_PQ_PAGE_CRC = 4,
    BG_PQ_PAGE_DATA_PAGE_HEADER = 5,
    BG_PQ_PAGE_DICTIONARY_PAGE_HEADER = 7,
    BG_PQ_PAGE_DATA_PAGE_HEADER_V2 = 8,
};

/* DataPageHeader */
enum {
    BG_PQ_DATA_NUM_VALUES = 1,
    BG_PQ_DATA_ENCODING = 2,
    BG_PQ_DATA_DEFINITION_LEVEL_ENCODING = 3,
    BG_PQ_DATA_REPETITION_LEVEL_ENCODING = 4,
    BG_PQ_DATA_STATISTICS = 5,
};

/* DataPageHeaderV2 */
enum {
    BG_PQ_DATA_V2_NUM_VALUES = 1,
    BG_PQ_DATA_V2_NUM_NULLS = 2,
    BG_PQ_DATA_V2_NUM_ROWS = 3,
    BG_PQ_DATA_V2_ENCODING = 4,
    BG_PQ_DATA_V2_DEFINITION_LEVELS_BYTE_LENGTH = 5,
    BG_PQ_DATA_V2_REPETITION_LEVELS_BYTE_LENGTH = 6,
    BG_PQ_DATA_V2_IS_COMPRESSED = 7,
    BG_PQ_DATA_V2_STATISTICS = 8,
};

/* DictionaryPageHeader */
enum {
    BG_PQ_DICTIONARY_NUM_VALUES = 1,
    BG_PQ_DICTIONARY_ENCODING = 2,
};

/* OffsetIndex */
enum {
    BG_PQ_OFFSET_INDEX_PAGE_LOCATIONS = 1,
};

/* PageLocation */
enum {
    BG_PQ_LOCATION_OFFSET = 1,
    BG_PQ_LOCATION_COMPRESSED_PAGE_SIZE = 2,
    BG_PQ_LOCATION_FIRST_ROW_INDEX = 3,
};

/* ColumnIndex */
enum {
    BG_PQ_COLUMN_INDEX_NULL_PAGES = 1,
    BG_PQ_COLUMN_INDEX_MIN_VALUES = 2,
    BG_PQ_COLUMN_INDEX_MAX_VALUES = 3,
    BG_PQ_COLUMN_INDEX_BOUNDARY_ORDER = 4,
    BG_PQ_COLUMN_INDEX_NULL_COUNTS = 5,
    BG_PQ_COLUMN_INDEX_NAN_COUNTS = 8,
};

/* BloomFilterHeader */
enum {
    BG_PQ_BLOOM_NUM_BYTES = 1,
    BG_PQ_BLOOM_ALGORITHM = 2,
    BG_PQ_BLOOM_HASH = 3,
    BG_PQ_BLOOM_COMPRESSION = 4,
};

/* The one member of each of that header's unions: split blocks, XXH64 and no compression. */
#define BG_PQ_BLOOM_ONLY_CHOICE 1

/* The spec's name of a number of EdgeInterpolationAlgorithm, or NULL. */
const char *bg_edge_algorithm_name(int32_t number);

/* Refuses LZO and unknown codecs by name. */
bergy_status bg_codec_from_parquet(int32_t number, bg_codec *codec, bergy_error *error);

/* False for a codec that Parquet does not have. */
bool bg_codec_to_parquet(bg_codec codec, bg_parquet_codec *number);

#endif
