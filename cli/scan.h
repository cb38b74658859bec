/* What the commands that read a snapshot share. */
#ifndef BERGY_CLI_SCAN_H
#define BERGY_CLI_SCAN_H

#include "command.h"

extern const option_spec select_option, read_snapshot_option, read_ref_option, read_as_of_option;
#define SNAPSHOT_OPTIONS &read_snapshot_option, &read_ref_option, &read_as_of_option
#define SCAN_OPTIONS &where_option, &select_option, &limit_option, SNAPSHOT_OPTIONS

/* Sets `scan`. */
bergy_status open_scan(invocation *call, bergy_scan_kind kind);
/* Starts a bar that follows the reading of `scan`. */
bergy_status watch_scan(invocation *call, const char *activity);
/* The member "snapshot_id", for `scan`. */
void json_snapshot_id(const invocation *call);

#endif
