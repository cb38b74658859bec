/* Which snapshot a scan reads, and with which schema. */
#ifndef BG_SCAN_TIME_TRAVEL_H
#define BG_SCAN_TIME_TRAVEL_H

#include <bergy/scan.h>

#include "spec/metadata.h"

/* The snapshot is NULL for a table that has none yet. */
bergy_status bg_choose_snapshot(const bergy_metadata *table, const bergy_scan_options *options,
                                const bg_snapshot **snapshot, const bg_schema **schema, bergy_error *error);

#endif
