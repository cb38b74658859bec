/* The parts of zstd's format, RFC 8878, that frames of records use. */
#ifndef BG_FORMAT_CODEC_RECORDS_ZSTD_FORMAT_H
#define BG_FORMAT_CODEC_RECORDS_ZSTD_FORMAT_H

/* The magic number, a flag that four bytes of content size follow, and a window of 256 KiB. */
#define BG_ZSTD_FRAME_START "\x28\xB5\x2F\xFD\x80\x40"

enum {
    BG_ZSTD_FRAME_START_SIZE = sizeof BG_ZSTD_FRAME_START - 1,
    BG_ZSTD_FRAME_HEADER_SIZE = BG_ZSTD_FRAME_START_SIZE + 4,

    BG_ZSTD_BLOCK_HEADER_SIZE = 3,
    BG_ZSTD_LAST_BLOCK = 1,
    BG_ZSTD_RAW_BLOCK = 0 << 1,
    BG_ZSTD_COMPRESSED_BLOCK = 2 << 1,
    BG_ZSTD_BLOCK_TYPE_MASK = 3 << 1,
    BG_ZSTD_BLOCK_SIZE_SHIFT = 3,

    /* Each with its longest header. */
    BG_ZSTD_RAW_LITERALS = 0 | 3 << 2,
    BG_ZSTD_RAW_LITERALS_HEADER_SIZE = 3,
    BG_ZSTD_CODED_LITERALS = 2 | 3 << 2,
    BG_ZSTD_CODED_LITERALS_HEADER_SIZE = 5,
    BG_ZSTD_LITERAL_COUNT_SHIFT = 4,
    BG_ZSTD_CODED_SIZE_SHIFT = 22,

    BG_ZSTD_ONE_BYTE_COUNT_END = 0x80,
    BG_ZSTD_ONE_CODE_MODE = 1,
    BG_ZSTD_TABLE_MODE = 2,
    BG_ZSTD_LAST_OFFSET = 1,
    BG_ZSTD_NEW_OFFSET_BIAS = 3,
};

#define BG_ZSTD_MODES(literal_lengths, offsets, match_lengths)                                               \
    ((literal_lengths) << 6 | (offsets) << 4 | (match_lengths) << 2)
/* Of an even block, whose sequences are all the same, and take no bits. */
#define BG_ZSTD_EVEN_MODES BG_ZSTD_MODES(BG_ZSTD_ONE_CODE_MODE, BG_ZSTD_ONE_CODE_MODE, BG_ZSTD_ONE_CODE_MODE)

#endif
