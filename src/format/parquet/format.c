#include "format/parquet/format.h"

static const struct {
    bg_parquet_codec number;
    bg_codec codec;
} CODECS[] = {
    {BG_PARQUET_UNCOMPRESSED, BG_CODEC_NONE}, {BG_PARQUET_SNAPPY, BG_CODEC_SNAPPY},
    {BG_PARQUET_GZIP, BG_CODEC_GZIP},         {BG_PARQUET_BROTLI, BG_CODEC_BROTLI},
    {BG_PARQUET_LZ4, BG_CODEC_LZ4_HADOOP},    {BG_PARQUET_ZSTD, BG_CODEC_ZSTD},
    {BG_PARQUET_LZ4_RAW, BG_CODEC_LZ4_RAW},
};

bergy_status bg_codec_from_parquet(int32_t number, bg_codec *codec, bergy_error *error) {
    for (size_t i = 0; i < BG_COUNT_OF(CODECS); i++) {
        if ((int32_t)CODECS[i].number == number) {
            *codec = CODECS[i].codec;
            return BERGY_OK;
        }
    }
    if (number == BG_PARQUET_LZO) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "LZO compression is not supported");
    }
    return BG_FAIL(error, BERGY_UNSUPPORTED, "compression codec %d is not supported", number);
}

bool bg_codec_to_parquet(bg_codec codec, bg_parquet_codec *number) {
    for (size_t i = 0; i < BG_COUNT_OF(CODECS); i++) {
        if (CODECS[i].codec == codec) {
            *number = CODECS[i].number;
            return true;
        }
    }
    return false;
}

const char *bg_edge_algorithm_name(int32_t number) {
    static const char *const NAMES[] = {"spherical", "vincenty", "thomas", "andoyer", "karney"};
    return (size_t)number < BG_COUNT_OF(NAMES) ? NAMES[number] : NULL;
}
