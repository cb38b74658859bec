/* The files of one write. Rows arrive clustered by partition, and become row groups and files of the sizes
 * that the table asks for. Only the newest partition has an open row group, which bounds the memory. */
#ifndef BG_WRITE_FILE_SET_H
#define BG_WRITE_FILE_SET_H

#include "write/parcel.h"
#include "write/settings.h"

typedef struct bg_file_set bg_file_set;

/* A partition. Set its tuple, and keep it and the tuple until the set is freed. */
typedef struct bg_destination {
    const bg_value *partition;
    struct bg_data_file *file; /* the open one */
} bg_destination;

/* All tasks go to the group, which the caller may wait for at any time, and must before freeing the set.
 * Files are described in `arena`. */
bergy_status bg_file_set_create(const bg_write_settings *settings, bg_group *group, bg_arena *arena,
                                bg_file_set **set, bergy_error *error);

/* Takes the parcel, even on failure. It is filled by the time the group is next idle. */
bergy_status bg_file_set_add(bg_file_set *set, bg_destination *destination, bg_parcel *parcel,
                             bergy_error *error);

/* Closes the destination's file after the rows that it was given. Until then the file holds a handle. */
bergy_status bg_file_set_close(bg_file_set *set, bg_destination *destination, bergy_error *error);

/* Once every destination is closed: waits until the files are durable, and gives them to the caller. */
bergy_status bg_file_set_finish(bg_file_set *set, bg_written_files *written, bergy_error *error);

/* Removes the files unless the set has finished. NULL is safe. */
void bg_file_set_free(bg_file_set *set);

#endif
