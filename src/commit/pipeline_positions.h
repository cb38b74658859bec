/* A pipeline notes how far it has read in the summary of each snapshot that it publishes. Expiry may take
 * that snapshot, so a rollback copies the note that holds from then on into a property. */
#ifndef BG_COMMIT_PIPELINE_POSITIONS_H
#define BG_COMMIT_PIPELINE_POSITIONS_H

#include "spec/metadata.h"

/* For a draft whose main has been set to another snapshot than `old_head`, which may be NULL. */
bergy_status bg_pipeline_positions_follow(bergy_metadata *draft, const bg_snapshot *old_head,
                                          bergy_error *error);

#endif
