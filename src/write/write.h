/* Writes an Arrow stream to new data files: partitioned whatever the row order, rolled at the target
 * size, on all threads, and within the memory budget. */
#ifndef BG_WRITE_WRITE_H
#define BG_WRITE_WRITE_H

#include <bergy/runtime.h>

#include "column/stream.h"
#include "spec/data_file.h"
#include "storage/storage.h"

typedef struct bg_write_request {
    const bg_storage *storage;
    const char *table_location;
    const bg_type *schema;
    const bg_partition_spec *spec;
    const bergy_properties *properties; /* the table's */
    const int32_t *identifier_field_ids;
    size_t identifier_field_count;
    bergy_monitor monitor;
} bg_write_request;

typedef struct bg_written_files {
    bergy_file *files;
    size_t count;
} bg_written_files;

/* Reads `rows` to its end on the calling thread, and leaves releasing it to the caller. The files are
 * durable, have at least one row each, and are described in `arena`. A failure leaves none behind. */
bergy_status bg_write_rows(const bg_write_request *request, struct ArrowArrayStream *rows, bg_arena *arena,
                           bg_written_files *written, bergy_error *error);

/* Fails, naming the key, when a write.* property has a value that would fail every write. */
bergy_status bg_write_check_properties(const bergy_properties *properties, bergy_error *error);

#endif
