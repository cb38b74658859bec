/* Turns rows in any order into rows clustered by partition, for a file set, in bounded memory.
 *
 * Each window of rows is sorted by partition. A partition that fills most of a window, or that arrives in
 * one stretch, goes straight on. The others are spilled, and read back at the end, one after another.
 * So each partition gets one file until that is full, and keeps the order of its rows. */
#ifndef BG_WRITE_FAN_OUT_H
#define BG_WRITE_FAN_OUT_H

#include "write/file_set.h"

typedef struct bg_fan_out bg_fan_out;

/* The group must be the set's, and be idle before the fan-out is freed. Tuples go into `arena`. */
bergy_status bg_fan_out_create(const bg_write_settings *settings, bg_file_set *files, bg_group *group,
                               bg_arena *arena, bg_fan_out **fan_out, bergy_error *error);

/* Takes the parcel, which must have rows, even on failure. */
bergy_status bg_fan_out_add(bg_fan_out *fan_out, bg_parcel *parcel, bergy_error *error);

/* Passes on all that is held, and closes every destination. Meanwhile the monitor hears `row_count`. */
bergy_status bg_fan_out_finish(bg_fan_out *fan_out, int64_t row_count, bergy_error *error);

/* NULL is safe. */
void bg_fan_out_free(bg_fan_out *fan_out);

#endif
