/* Pruning an ORC file's stripes by their statistics. */
#ifndef BG_FORMAT_ORC_STATISTICS_H
#define BG_FORMAT_ORC_STATISTICS_H

#include "base/calendar.h"
#include "format/orc/tail.h"

/* The seconds by which a timestamp may lie outside its bounds. Those are in milliseconds, and writers move
 * the last second before 1970 to the one after. A local timestamp's are on the writer's clock, which matters
 * when it is read as an instant. */
static inline int64_t bg_orc_timestamp_slack(bool changes_clock) {
    return changes_clock ? BG_SECONDS_PER_DAY : 2;
}

/* Sets, for each stripe, what its statistics leave undecided of the plan's filter. */
bergy_status bg_orc_find_residuals(const bg_orc_file *file, const bg_decode_plan *plan, bg_arena *arena,
                                   const bg_expr **residuals, bergy_error *error);

#endif
