/* What several commands say of a snapshot. */
#ifndef BERGY_CLI_SNAPSHOT_H
#define BERGY_CLI_SNAPSHOT_H

#include "command.h"
#include "print.h"

/* Negative when the summary lacks it. */
int64_t summary_count(const bergy_snapshot_info *snapshot, const char *key);
void json_snapshot(const bergy_metadata *metadata, const char *key, const bergy_snapshot_info *snapshot);

#endif
