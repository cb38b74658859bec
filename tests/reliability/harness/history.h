/* Seeded histories of changes, and the rows that they should leave. */
#ifndef BG_RELIABILITY_HISTORY_H
#define BG_RELIABILITY_HISTORY_H

#include "reliability/harness/changes.h"

/* The ids suffice for so many. */
#define MOST_CHANGES (MOST_IDS / 4)

void model_apply(model *tables, const change *done);

/* The change that has this number, for a warehouse with these handles. It creates a table that is missing. */
change history_draw(uint64_t seed, int64_t number, const warehouse *place);

/* Runs a change, and loads the table if it made one. */
bergy_status history_step(warehouse *place, const change *asked);

/* What must hold after any crash, with new handles: the tables verify, they hold the acknowledged rows with
 * all or none of the change in flight, which may be NULL, and the next writer works. `acknowledged` becomes
 * what they then hold. */
bergy_status check_recovery(warehouse *place, model *acknowledged, const change *in_flight);

#endif
