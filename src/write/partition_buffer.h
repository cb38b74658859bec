/* The rows of one partition that wait for their turn: the older ones spilled, the newer ones in memory. */
#ifndef BG_WRITE_PARTITION_BUFFER_H
#define BG_WRITE_PARTITION_BUFFER_H

#include "base/buffer.h"
#include "column/spill.h"
#include "write/parcel.h"

/* Zeroed is empty. Once taking has begun, it must go on until the buffer is empty. */
typedef struct bg_partition_buffer {
    bg_buffer spilled; /* bg_spilled */
    bg_buffer spans;   /* bg_span, of columns that others own */
    size_t weight;     /* of the spans */
    size_t taken_spilled_count;
    size_t taken_span_count;
} bg_partition_buffer;

static inline bool bg_partition_buffer_is_empty(const bg_partition_buffer *buffer) {
    return buffer->spilled.size == 0 && buffer->spans.size == 0;
}

bergy_status bg_partition_buffer_add(bg_partition_buffer *buffer, bg_span rows, size_t weight,
                                     bergy_error *error);

/* Moves the spans of some buffers, which all have some, to the file in one write. */
bergy_status bg_partition_buffers_spill(bg_partition_buffer *const *buffers, size_t count, bg_spill *spill,
                                        bergy_error *error);

/* Removes the oldest rows, of about a weight. The spans' columns must last until the parcel is filled. */
bergy_status bg_partition_buffer_take(bg_partition_buffer *buffer, bg_spill *spill, size_t weight,
                                      bg_parcel **parcel, bergy_error *error);

void bg_partition_buffer_release(bg_partition_buffer *buffer);

#endif
