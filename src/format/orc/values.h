/* Decodes the values of one ORC column in a stripe. They lie together: nulls take no place. */
#ifndef BG_FORMAT_ORC_VALUES_H
#define BG_FORMAT_ORC_VALUES_H

#include "base/time_zone.h"
#include "column/builder.h"
#include "format/orc/runs.h"
#include "format/orc/tail.h"

/* What the columns under one top-level column share. */
typedef struct bg_orc_reading {
    const bg_orc_source *source;
    const bg_orc_stripe_layout *layout;
    const bg_time_zone *time_zone; /* the writer's */

    size_t size_limit; /* of one buffer */
    bool is_over_limit;
} bg_orc_reading;

typedef struct bg_orc_values {
    bg_orc_reading *reading;
    const bg_planned_field *field;
    bg_orc_stream bytes;
    bg_orc_runs numbers; /* the values, lengths, dictionary codes, seconds or scales */
    bg_orc_runs nanos;
    bg_column dictionary;
} bg_orc_values;

/* Fills a zeroed one, to be released on failure too. */
bergy_status bg_orc_values_open(bg_orc_values *values, bg_orc_reading *reading, const bg_planned_field *field,
                                bergy_error *error);

/* Gives a column that has its layout and length the buffers for that length, with `count` values at their
 * start. For a list or map, these are the offsets. */
bergy_status bg_orc_values_read(bg_orc_values *values, size_t count, bg_column *column, bergy_error *error);

/* `*item_count` gains the items of the lists or maps that are passed. */
bergy_status bg_orc_values_skip(bg_orc_values *values, size_t count, size_t *item_count, bergy_error *error);

void bg_orc_values_release(bg_orc_values *values);

/* Fails, and notes that, when a buffer of `count` items would be over the limit. */
bergy_status bg_orc_check_size(bg_orc_reading *reading, size_t count, size_t width, bergy_error *error);

#endif
