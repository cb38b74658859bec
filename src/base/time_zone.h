/* Time zones, from the system's database. Iceberg's own values need none, but ORC's local timestamps do. */
#ifndef BG_BASE_TIME_ZONE_H
#define BG_BASE_TIME_ZONE_H

#include "base/arena.h"

/* Such as the second Sunday in March, at 2:00 on the clock before the change. */
typedef struct bg_yearly_change {
    int month;
    int week; /* 5 is the last */
    int weekday;
    int64_t seconds;
} bg_yearly_change;

/* Zeroed is UTC. Offsets are seconds east of it. */
typedef struct bg_time_zone {
    int64_t first_offset;
    const int64_t *change_times;
    const int32_t *offsets; /* from each of those on */
    size_t change_count;

    /* After the last change. */
    int64_t standard_offset;
    int64_t summer_offset;
    bg_yearly_change summer[2]; /* its start and end, if it has any */
} bg_time_zone;

/* Takes such names as "America/New_York", and Java's "GMT+05:30". */
bergy_status bg_time_zone_load(bg_bytes name, bg_arena *arena, bg_time_zone *zone, bergy_error *error);

int64_t bg_time_zone_offset(const bg_time_zone *zone, int64_t epoch_seconds);

#endif
