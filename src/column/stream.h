/* Batches of columns, going out as Arrow arrays and streams; and the schema of a stream coming in. */
#ifndef BG_COLUMN_STREAM_H
#define BG_COLUMN_STREAM_H

#include "column/arrow_field.h"

/* Moves the column into an Arrow array, with no copy. The column is released on failure too. */
bergy_status bg_column_export(bg_column *column, struct ArrowArray *array, bergy_error *error);

/* Anything that makes batches. Its own state follows these fields. */
typedef struct bg_batch_source {
    const bg_arrow_field *schema;
    /* Fills a zeroed `batch`. It has no rows only at the end. Not called after the end or a failure. */
    bergy_status (*next)(struct bg_batch_source *source, bg_column *batch, bergy_error *error);
    void (*free)(struct bg_batch_source *source);
} bg_batch_source;

/* The stream owns the source, which is freed on failure too. A failure of the stream is lasting. */
bergy_status bg_stream_export(bg_batch_source *source, struct ArrowArrayStream *stream, bergy_error *error);

/* The schema of any stream, which must be a struct. */
bergy_status bg_stream_schema(struct ArrowArrayStream *stream, bg_arena *arena, bg_arrow_field *schema,
                              bergy_error *error);

/* Safe on a released stream. */
static inline void bg_stream_release(struct ArrowArrayStream *stream) {
    if (stream && stream->release) {
        stream->release(stream);
    }
}

#endif
