/* Writes an Arrow stream to new data files: partitioned whatever the row order, sorted, rolled at the target
 * size, on all threads, and within the memory budget. */
#ifndef BG_WRITE_WRITE_H
#define BG_WRITE_WRITE_H

#include <bergy/runtime.h>

#include "column/curve.h"
#include "column/stream.h"
#include "spec/data_file.h"
#include "spec/sort_order.h"
#include "storage/storage.h"

/* An order of rows. On a curve, each field is an axis, and its null order plays no part. Values are ranked
 * among all the rows of the write, so clustering is best with a write for each partition. */
typedef struct bg_row_order {
    const bg_sort_field *fields;
    size_t field_count;
    bg_curve curve;
} bg_row_order;

typedef struct bg_write_request {
    const bg_storage *storage;
    const char *table_location;
    const bg_type *schema;
    const bg_partition_spec *spec;
    const bergy_properties *properties; /* the table's */
    const int32_t *identifier_field_ids;
    size_t identifier_field_count;
    /* The table's, or NULL. Files claim it once they are sorted by it. One that cannot be honoured, as when
     * its column is gone, counts as none. */
    const bg_sort_order *sort_order;
    bergy_monitor monitor;
    /* For a plain file outside any table: its location. It is written even with no rows, replaces what
     * is there, and keeps its columns' names as they are. */
    const char *only_file;
    /* In place of the sort order, or NULL. Files then claim to be unsorted. A bad one is an error. */
    const bg_row_order *other_order;
    size_t memory_limit;  /* for one of several writers that run at once; 0 for the whole budget */
    const char *name_tag; /* ends the names of the data files; or NULL */
} bg_write_request;

typedef struct bg_written_files {
    bergy_file *files;
    size_t count;
} bg_written_files;

/* Reads `rows` to its end on the calling thread, and leaves releasing it to the caller. The files are
 * durable, have at least one row each, and are described in `arena`. A failure leaves none behind. */
bergy_status bg_write_rows(const bg_write_request *request, struct ArrowArrayStream *rows, bg_arena *arena,
                           bg_written_files *written, bergy_error *error);

/* The same work for a caller that has batches to push. After a failure, only freeing is left. */
typedef struct bg_writer bg_writer;

/* Batches will have the type `source`. It and what the request points to must outlive the writer. */
bergy_status bg_writer_create(const bg_write_request *request, const bg_arrow_field *source,
                              bg_writer **writer, bergy_error *error);

/* Moves the batch, even on failure. bg_column_export makes one of a column, with no copy. A batch's
 * failure may be reported by a later call. */
bergy_status bg_writer_push(bg_writer *writer, struct ArrowArray *batch, bergy_error *error);

bergy_status bg_writer_finish(bg_writer *writer, bg_arena *arena, bg_written_files *written,
                              bergy_error *error);

/* Removes the files unless the writer has finished. NULL is safe. */
void bg_writer_free(bg_writer *writer);

/* The Arrow form into which rows are imported for a schema, so that a missing column gets its write default.
 */
bergy_status bg_write_target(const bg_type *schema, bg_arena *arena, bg_arrow_field *target,
                             bergy_error *error);

/* Fails, naming the key, when a write.* property has a value that would fail every write. */
bergy_status bg_write_check_properties(const bergy_properties *properties, bergy_error *error);

#endif
