/* Writes one Parquet file, with a task for each column. It never waits, so that one caller can drive many
 * files. The caller works in steps: wait until the group is idle; settle; then flush or finish if a row
 * group has ended; then encode more rows. A row group is thus written while the next is encoded. */
#ifndef BG_FORMAT_PARQUET_WRITE_WRITER_H
#define BG_FORMAT_PARQUET_WRITE_WRITER_H

#include "format/parquet/write/chunk.h"
#include "storage/storage.h"

typedef struct bg_parquet_writer bg_parquet_writer;

typedef struct bg_parquet_target {
    const bg_storage *storage;
    const char *location;
    bg_create_mode mode;
} bg_parquet_target;

/* `count` rows of a series of batches, after the first `skipped`. */
typedef struct bg_batch_rows {
    const bg_column *const *batches;
    size_t skipped;
    size_t count;
} bg_batch_rows;

typedef struct bg_column_summary {
    bg_written_statistics statistics;
    size_t uncompressed_size;
    size_t stored_size;
} bg_column_summary;

/* As of the last settling, or the finish. */
typedef struct bg_parquet_progress {
    /* Of the row groups that have ended. */
    size_t row_count;
    size_t file_size;
    const bg_column_summary *columns; /* one for each leaf */
    const int64_t *group_offsets;
    size_t group_count;
    size_t unwritten_size; /* of the one that waits to be flushed, or 0 */

    /* Of the open one. */
    size_t open_row_count;
    size_t open_size; /* an estimate of its stored size */
    size_t open_memory;
} bg_parquet_progress;

/* The layout, location and group must outlive the writer. The file is made when it first has bytes. */
bergy_status bg_parquet_writer_create(const bg_parquet_layout *layout, bg_parquet_target target,
                                      bg_group *group, bg_parquet_writer **writer, bergy_error *error);

const bg_parquet_progress *bg_parquet_writer_progress(const bg_parquet_writer *writer);

/* Starts tasks that add rows, which must last until the group is idle, to the open row group. */
bergy_status bg_parquet_writer_encode(bg_parquet_writer *writer, bg_batch_rows rows, bool ends_row_group,
                                      bergy_error *error);

/* Gives an empty chunk all that it holds. It runs in a task. */
typedef struct bg_chunk_filler {
    bergy_status (*fill)(const struct bg_chunk_filler *filler, size_t leaf, bg_chunk_writer *chunk,
                         bergy_error *error);
} bg_chunk_filler;

/* With no open row group: starts tasks that make a whole one. The filler must last until they are done. */
bergy_status bg_parquet_writer_fill(bg_parquet_writer *writer, const bg_chunk_filler *filler,
                                    size_t row_count, bergy_error *error);

bergy_status bg_parquet_writer_settle(bg_parquet_writer *writer, bergy_error *error);

/* Starts a task that writes the row group that has ended, if one has. In a group of its own, it need only be
 * done before the next is settled, or the file is finished. */
void bg_parquet_writer_flush(bg_parquet_writer *writer, bg_group *group);

/* For a settled writer with no open row group, on any thread: writes the rest, and makes it durable. */
bergy_status bg_parquet_writer_finish(bg_parquet_writer *writer, bergy_error *error);

/* While none of its tasks remain. Removes the file unless it was finished. */
void bg_parquet_writer_free(bg_parquet_writer *writer);

#endif
