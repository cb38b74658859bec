/* Avro's object container files, held in memory. */
#ifndef BG_FORMAT_AVRO_CONTAINER_H
#define BG_FORMAT_AVRO_CONTAINER_H

#include "base/properties.h"
#include "format/avro/encoding.h"
#include "format/codec/codec.h"

#define BG_AVRO_SYNC_SIZE 16

static inline bergy_status bg_avro_fail_damaged(bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "the Avro file is cut off or damaged");
}

typedef struct bg_avro_block {
    int64_t record_count;
    bg_bytes data;
} bg_avro_block;

/* False when the block is damaged. The cursor fails too when it is cut off. */
bool bg_avro_read_block(bg_avro_cursor *in, bg_bytes sync, bg_avro_block *block);

/* Points compressed data at its records in `scratch`, with a block's padding after them. */
bergy_status bg_avro_decompress_block(bg_codec codec, bg_bytes *data, bg_buffer *scratch, bergy_error *error);

typedef struct bg_avro_reader {
    bg_arena arena;
    bergy_properties header;
    bg_avro_node schema;
    bg_codec codec;
    bg_bytes sync;
    bg_avro_cursor file;

    bg_buffer decompressed;
    bg_avro_cursor record; /* decode each record from here */
    int64_t records_left;
} bg_avro_reader;

/* `content` outlives the reader. Release the reader on failure too. */
bergy_status bg_avro_reader_open(bg_avro_reader *reader, bg_bytes content, bergy_error *error);

/* Right after opening: leaves the reader only the blocks that start in one of `count` equal parts. */
bergy_status bg_avro_reader_keep_part(bg_avro_reader *reader, size_t index, size_t count, bergy_error *error);

/* Checks the record before, and moves to the next. Its bytes last until the call after. */
bergy_status bg_avro_reader_next(bg_avro_reader *reader, bool *has_record, bergy_error *error);

void bg_avro_reader_release(bg_avro_reader *reader);

typedef struct bg_avro_compression {
    bg_codec codec; /* none, deflate, snappy or zstd */
    int32_t level;
} bg_avro_compression;

typedef struct bg_avro_writer {
    bg_avro_compression compression;
    uint8_t sync[BG_AVRO_SYNC_SIZE];
    bg_buffer file;
    bg_buffer records; /* encode each record here */
    int64_t record_count;
    bg_buffer compressed;
} bg_avro_writer;

/* A NULL schema or header value stands for a failed allocation. Release the writer on failure too. */
bergy_status bg_avro_writer_open(bg_avro_writer *writer, const char *schema, const bg_property *header,
                                 size_t header_count, bg_avro_compression compression, bergy_error *error);
bergy_status bg_avro_writer_end_record(bg_avro_writer *writer, bergy_error *error);
/* After this, `file` is whole. */
bergy_status bg_avro_writer_flush(bg_avro_writer *writer, bergy_error *error);
void bg_avro_writer_release(bg_avro_writer *writer);

#endif
