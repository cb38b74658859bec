/* Cuts an Avro file into segments of whole blocks, which can be decoded at the same time.
 *
 * Only the blocks before it tell where a segment starts and what its first row's position is. So the file is
 * read once, from its start, by whichever thread asks for a segment that has not been reached. */
#ifndef BG_FORMAT_AVRO_SEGMENTS_H
#define BG_FORMAT_AVRO_SEGMENTS_H

#include "column/builder.h"
#include "format/avro/container.h"
#include "format/reader.h"

#include <pthread.h>

/* A segment has the blocks that end in one stretch of the file of this size. */
#define BG_AVRO_SEGMENT_SIZE BG_MIB

typedef struct bg_avro_segment {
    bg_pile blocks;
    int64_t first_position;
    int64_t row_count;
} bg_avro_segment;

typedef struct bg_avro_file {
    bg_input *input;
    bg_read_counters *counters;
    const bergy_file *listed;
    bg_avro_reader header; /* only its schema, codec and sync marker */
    size_t segment_count;

    pthread_mutex_t lock;
    bg_avro_segment *segments;
    size_t next_segment;
    int64_t data_start;
    int64_t read_until;
    int64_t row_count;
    bg_pile rest; /* read, but in no segment yet */
    bergy_error failure;
    bool has_failed;
} bg_avro_file;

/* Takes the input. Close the file on failure too. */
bergy_status bg_avro_file_open(bg_avro_file *file, bg_input *input, const bergy_file *listed,
                               bg_read_counters *counters, bergy_error *error);

/* Gives each segment once, to any thread. The caller releases its blocks. */
bergy_status bg_avro_file_take_segment(bg_avro_file *file, size_t index, bg_avro_segment *segment,
                                       bergy_error *error);

void bg_avro_file_close(bg_avro_file *file);

#endif
