/* ORC's run-length encodings of bytes, booleans and integers. */
#ifndef BG_FORMAT_ORC_RUNS_H
#define BG_FORMAT_ORC_RUNS_H

#include "format/orc/stream.h"

#define BG_ORC_LONGEST_RUN 512

typedef enum bg_orc_run_encoding {
    BG_ORC_RUNS_OF_BYTES,
    BG_ORC_RUNS_V1,
    BG_ORC_RUNS_V2,
} bg_orc_run_encoding;

/* Set the first three in a zeroed one. */
typedef struct bg_orc_runs {
    bg_orc_stream stream;
    bg_orc_run_encoding encoding;
    bool is_signed;

    size_t position;
    size_t count;
    size_t spare_bit_count; /* of booleans */
    uint64_t spare_bits;
    int64_t values[BG_ORC_LONGEST_RUN];
} bg_orc_runs;

bergy_status bg_orc_runs_read(bg_orc_runs *runs, int64_t *to, size_t count, bergy_error *error);

/* Writes a mask of `count` booleans, from runs of bytes. */
bergy_status bg_orc_runs_read_bits(bg_orc_runs *runs, uint64_t *to, size_t count, bergy_error *error);

/* As bg_orc_stream_require, for a count of values. No byte of any encoding stands for 1,024 of them. */
static inline bergy_status bg_orc_runs_require(bg_orc_runs *runs, size_t count, bergy_error *error) {
    return bg_orc_stream_require(&runs->stream, count / BG_KIB, error);
}

#endif
