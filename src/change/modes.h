/* The ways to write rows. Each reads the stream to its end, and stages the change. */
#ifndef BG_MODES_H
#define BG_MODES_H

#include "change/target.h"

bergy_status bg_overwrite(bg_target *target, struct ArrowArrayStream *rows);
bergy_status bg_overwrite_partitions(bg_target *target, struct ArrowArrayStream *rows);
bergy_status bg_upsert(bg_target *target, struct ArrowArrayStream *rows);

#endif
