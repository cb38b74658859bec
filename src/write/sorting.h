/* Stands in for the fan-out when a write has an order. All rows are sorted, by partition first, and only then
 * go to the file set. So one file is open at a time, and those of a partition do not overlap. */
#ifndef BG_WRITE_SORTING_H
#define BG_WRITE_SORTING_H

#include "write/file_set.h"

typedef struct bg_sorting bg_sorting;

/* The group must be the set's, and be idle before the sorting is freed. Tuples go into `arena`. */
bergy_status bg_sorting_create(const bg_write_settings *settings, bg_file_set *files, bg_group *group,
                               bg_arena *arena, bg_sorting **sorting, bergy_error *error);

/* Takes the parcel, even on failure. */
bergy_status bg_sorting_add(bg_sorting *sorting, bg_parcel *parcel, bergy_error *error);

/* Passes on all rows, and closes every destination. */
bergy_status bg_sorting_finish(bg_sorting *sorting, bergy_error *error);

/* NULL is safe. */
void bg_sorting_free(bg_sorting *sorting);

#endif
