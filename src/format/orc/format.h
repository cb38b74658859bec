/* The numbers in ORC's metadata, from its orc_proto.proto. */
#ifndef BG_FORMAT_ORC_FORMAT_H
#define BG_FORMAT_ORC_FORMAT_H

#include "base/error.h"

typedef enum bg_orc_kind {
    BG_ORC_BOOLEAN,
    BG_ORC_BYTE,
    BG_ORC_SHORT,
    BG_ORC_INT,
    BG_ORC_LONG,
    BG_ORC_FLOAT,
    BG_ORC_DOUBLE,
    BG_ORC_STRING,
    BG_ORC_BINARY,
    BG_ORC_TIMESTAMP,
    BG_ORC_LIST,
    BG_ORC_MAP,
    BG_ORC_STRUCT,
    BG_ORC_UNION,
    BG_ORC_DECIMAL,
    BG_ORC_DATE,
    BG_ORC_VARCHAR,
    BG_ORC_CHAR,
    BG_ORC_INSTANT,
    BG_ORC_GEOMETRY,
    BG_ORC_GEOGRAPHY,
    BG_ORC_KIND_COUNT,
} bg_orc_kind;

/* Streams of later kinds hold no values. */
typedef enum bg_orc_stream_kind {
    BG_ORC_PRESENT = 0,
    BG_ORC_DATA = 1,
    BG_ORC_LENGTH = 2,
    BG_ORC_DICTIONARY_DATA = 3,
    BG_ORC_SECONDARY = 5,
    BG_ORC_STREAM_KINDS = 6,
} bg_orc_stream_kind;

/* A column's encoding is these flags. */
enum {
    BG_ORC_HAS_DICTIONARY = 1,
    BG_ORC_HAS_RLE_V2 = 2,
    BG_ORC_HIGHEST_ENCODING = 3
};

/* The fields of each message. */
enum {
    BG_ORC_POSTSCRIPT_FOOTER_LENGTH = 1,
    BG_ORC_POSTSCRIPT_COMPRESSION = 2,
    BG_ORC_POSTSCRIPT_BLOCK_SIZE = 3,
    BG_ORC_POSTSCRIPT_VERSION = 4,
    BG_ORC_POSTSCRIPT_METADATA_LENGTH = 5,
    BG_ORC_POSTSCRIPT_WRITER_VERSION = 6,
    BG_ORC_POSTSCRIPT_MAGIC = 8000,
};
enum {
    BG_ORC_FOOTER_STRIPES = 3,
    BG_ORC_FOOTER_TYPES = 4,
    BG_ORC_FOOTER_ROWS = 6,
    BG_ORC_FOOTER_WRITER = 9,
    BG_ORC_FOOTER_ENCRYPTION = 10
};
enum {
    BG_ORC_STRIPE_OFFSET = 1,
    BG_ORC_STRIPE_INDEX_LENGTH = 2,
    BG_ORC_STRIPE_DATA_LENGTH = 3,
    BG_ORC_STRIPE_FOOTER_LENGTH = 4,
    BG_ORC_STRIPE_ROWS = 5,
};
enum {
    BG_ORC_TYPE_KIND = 1,
    BG_ORC_TYPE_SUBTYPES = 2,
    BG_ORC_TYPE_FIELD_NAMES = 3,
    BG_ORC_TYPE_PRECISION = 5,
    BG_ORC_TYPE_SCALE = 6,
    BG_ORC_TYPE_ATTRIBUTES = 7,
};
enum {
    BG_ORC_PAIR_KEY = 1,
    BG_ORC_PAIR_VALUE = 2
};
enum {
    BG_ORC_LAYOUT_STREAMS = 1,
    BG_ORC_LAYOUT_ENCODINGS = 2,
    BG_ORC_LAYOUT_TIME_ZONE = 3
};
enum {
    BG_ORC_STREAM_KIND = 1,
    BG_ORC_STREAM_COLUMN = 2,
    BG_ORC_STREAM_LENGTH = 3
};
enum {
    BG_ORC_ENCODING_KIND = 1,
    BG_ORC_ENCODING_DICTIONARY_SIZE = 2
};
enum {
    BG_ORC_METADATA_STRIPES = 1,
    BG_ORC_STRIPE_STATISTICS_COLUMNS = 1
};
enum {
    BG_ORC_STATISTICS_VALUE_COUNT = 1,
    BG_ORC_STATISTICS_INTEGER = 2,
    BG_ORC_STATISTICS_DOUBLE = 3,
    BG_ORC_STATISTICS_STRING = 4,
    BG_ORC_STATISTICS_DECIMAL = 6,
    BG_ORC_STATISTICS_DATE = 7,
    BG_ORC_STATISTICS_TIMESTAMP = 9,
};
/* In each type's statistics, the upper bound follows the lower. */
enum {
    BG_ORC_MINIMUM = 1,
    BG_ORC_MINIMUM_UTC = 3,
    BG_ORC_DOUBLE_SUM = 3,
    BG_ORC_TRUNCATED_MINIMUM = 4
};

static inline bergy_status bg_orc_fail_damaged(bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "the ORC file is cut off or damaged");
}

#endif
