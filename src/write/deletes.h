/* Writes the positions of deleted rows: as position delete files, or as deletion vectors. */
#ifndef BG_WRITE_DELETES_H
#define BG_WRITE_DELETES_H

#include "write/write.h"

typedef struct bg_deleted_rows {
    const bergy_file *file;
    const uint64_t *rows; /* a mask of the file's record count, not empty */
} bg_deleted_rows;

/* Both take the storage, location, properties and monitor from the table's request, and give files as
 * bg_write_rows does. The data files have distinct paths, and their partitions must last as the arena does.
 */

/* For data files of the request's spec, in the order of their partitions and then of their paths. */
bergy_status bg_write_position_deletes(const bg_write_request *table, const bg_deleted_rows *deleted,
                                       size_t count, bg_arena *arena, bg_written_files *written,
                                       bergy_error *error);
/* For at least one data file, of any spec. The vectors share one Puffin file. */
bergy_status bg_write_deletion_vectors(const bg_write_request *table, const bg_deleted_rows *deleted,
                                       size_t count, bg_arena *arena, bg_written_files *written,
                                       bergy_error *error);

/* Whether write.delete.granularity asks for a file of position deletes for each partition, not each data
 * file. */
bergy_status bg_deletes_are_by_partition(const bergy_properties *properties, bool *are, bergy_error *error);

/* The table's request, changed to write delete files with these columns, as write.delete.* says. */
bergy_status bg_delete_file_request(const bg_write_request *table, const bg_type *columns, bg_arena *arena,
                                    bg_write_request *request, bergy_error *error);

#endif
