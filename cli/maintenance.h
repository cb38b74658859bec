/* What the commands of maintenance share. */
#ifndef BERGY_CLI_MAINTENANCE_H
#define BERGY_CLI_MAINTENANCE_H

#include "command.h"

/* Adds the counts to an open JSON object. */
void json_maintenance_counts(const bergy_maintenance_report *report);
/* Such as "removed 9 data files (1.2 MB), added 1 data file (0.9 MB)", with no line break. */
void print_maintenance_counts(FILE *to, const bergy_maintenance_report *report, bool is_dry_run);

/* The whole result of a command. `names`, which may be NULL, are what it removed. */
void print_maintenance_report(const invocation *call, const bergy_maintenance_report *report,
                              const bergy_names *names);

#endif
