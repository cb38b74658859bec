/* What tells a draft from the version that it was made of. */
#ifndef BG_SPEC_METADATA_DIFF_H
#define BG_SPEC_METADATA_DIFF_H

#include "spec/metadata.h"

/* A draft keeps the order of the snapshots that remain, and puts new ones last. This is the first of those.
 */
size_t bg_draft_first_new_snapshot(const bergy_metadata *base, const bergy_metadata *draft);

/* In their snapshot, kind and retention. Either may be NULL. */
bool bg_ref_is_same(const bg_ref *a, const bg_ref *b);

/* Whether `newest` has a snapshot that the draft added. That proves that the draft was committed. */
bool bg_draft_left_snapshot(const bergy_metadata *base, const bergy_metadata *draft,
                            const bergy_metadata *newest);

/* Whether it has such a snapshot or, where the draft added none, shows each of its changes. */
bool bg_draft_is_in_effect(const bergy_metadata *base, const bergy_metadata *draft,
                           const bergy_metadata *newest);

#endif
