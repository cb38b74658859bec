/* What `doctor` shows of how data files spread over sizes and partitions. */
#ifndef BERGY_CLI_SPREAD_H
#define BERGY_CLI_SPREAD_H

#include "chart.h"

#define LARGEST_PARTITIONS_KEPT 8

/* What outlasts the library's callback. */
typedef struct kept_spread {
    const bergy_file_tally *sizes;
    size_t size_count;
    bergy_file_tally largest[LARGEST_PARTITIONS_KEPT];
    size_t partition_count;
    int64_t median_rows;
    int64_t fewest_rows;
} kept_spread;

bergy_status keep_spread(invocation *call, const bergy_file_spread *spread, kept_spread *kept);
bergy_status draw_spread(invocation *call, const kept_spread *spread);
/* Adds to an open JSON object. */
void json_spread(const kept_spread *spread);

#endif
