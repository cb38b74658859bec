/* The two ways to merge an upsert's input into a table. Each reads all its blocks, and stages the change. */
#ifndef BG_UPSERT_JOIN_H
#define BG_UPSERT_JOIN_H

#include "change/target.h"
#include "change/upsert/block.h"

bergy_status bg_upsert_by_join(bg_target *target, bg_upsert_input *input);
bergy_status bg_upsert_by_equality_deletes(bg_upsert_input *input);

#endif
