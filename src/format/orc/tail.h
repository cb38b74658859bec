/* An ORC file's metadata: the postscript and footer at its end, and the footer of each stripe. */
#ifndef BG_FORMAT_ORC_TAIL_H
#define BG_FORMAT_ORC_TAIL_H

#include "format/orc/schema.h"
#include "format/orc/stream.h"

typedef struct bg_orc_stripe {
    int64_t offset;
    bg_orc_range footer;
    int64_t first_position;
    int64_t row_count;
} bg_orc_stripe;

typedef struct bg_orc_file {
    bg_orc_source source;
    bg_file_field schema;
    size_t column_count;
    bg_orc_stripe *stripes;
    size_t stripe_count;

    bg_orc_range statistics; /* of the stripes */
    uint64_t writer;
    uint64_t writer_version;
} bg_orc_file;

/* The file has the input and the counters of its source. */
bergy_status bg_orc_tail_read(bg_orc_file *file, bg_arena *arena, bergy_error *error);

typedef struct bg_orc_column_layout {
    bg_orc_range streams[BG_ORC_STREAM_KINDS];
    unsigned encoding;
    size_t dictionary_size;
} bg_orc_column_layout;

typedef struct bg_orc_stripe_layout {
    bg_orc_column_layout *columns;
    bg_bytes time_zone; /* the writer's */
} bg_orc_stripe_layout;

bergy_status bg_orc_stripe_layout_read(const bg_orc_file *file, const bg_orc_stripe *stripe, bg_arena *arena,
                                       bg_orc_stripe_layout *layout, bergy_error *error);

#endif
