/* A foreign stream as batches of a wanted type, one at a time on the caller's thread. */
#ifndef BG_COLUMN_CONFORM_H
#define BG_COLUMN_CONFORM_H

#include "column/import.h"
#include "column/stream.h"

/* The source owns the stream, which is released on failure too. `target` must outlive the source. */
bergy_status bg_conform_open(struct ArrowArrayStream *rows, const bg_arrow_field *target,
                             bg_batch_source **source, bergy_error *error);

#endif
