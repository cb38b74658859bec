/* Tells a remote store which bytes of a row group will be read, so that it fetches them at once and ahead. */
#ifndef BG_FORMAT_PARQUET_READ_READ_AHEAD_H
#define BG_FORMAT_PARQUET_READ_READ_AHEAD_H

#include "format/parquet/read/chunk.h"

typedef enum bg_chunk_choice {
    BG_CHUNKS_TESTED,
    /* Of the others, those where finding one row would take a request for each page before it. */
    BG_CHUNKS_WITHOUT_INDEX,
    BG_CHUNKS_OTHERS,
} bg_chunk_choice;

/* For the rows from `first_row` up to `end_row`. `chunks` is by column, with NULL for those that are not
 * read, and also names what was asked for. No chunk is asked for twice. */
bergy_status bg_chunks_read_ahead(bg_chunk_reader *const *chunks, size_t count, bg_chunk_choice choice,
                                  int64_t first_row, int64_t end_row, bergy_error *error);
void bg_chunks_forget(const bg_parquet_file *file, bg_chunk_reader *const *chunks);

#endif
