/* The files that snapshots reach. Each manifest is read once, however many snapshots share it. */
#ifndef BG_MAINTAIN_CLEANUP_REACH_H
#define BG_MAINTAIN_CLEANUP_REACH_H

#include "maintain/cleanup/suspects.h"

/* Spares all that a version of the table reaches. Any file that cannot be read is a failure. */
bergy_status bg_spare_reached(const bg_cleanup *cleanup, const bergy_metadata *table, bg_suspects *suspects,
                              bergy_error *error);

/* Suspects what the snapshots of `before` that were not kept reached, and spares what `after` reaches. Others
 * that `after` lacks are not ours to judge: an audit takes its snapshots back, and uses their files again. */
bergy_status bg_suspect_retired(const bg_cleanup *cleanup, const bergy_metadata *before, const bool *was_kept,
                                const bergy_metadata *after, bg_suspects *suspects, bergy_error *error);

#endif
