/* What all maintenance shares. Each operation starts from the table's newest version, makes its own commits,
 * and with `is_dry_run` only reports what it would do. `report` may be NULL. */
#ifndef BERGY_MAINTAIN_H
#define BERGY_MAINTAIN_H

#include <bergy/runtime.h>
#include <bergy/table.h>

BERGY_BEGIN_DECLARATIONS

/* A rewrite removes files from the table and leaves them in the store. Expiry, sweeping and orphan removal
 * delete them. A dry run of a rewrite estimates what it adds. */
typedef struct bergy_maintenance_report {
    size_t size;
    int64_t data_files_removed;
    int64_t data_files_added;
    int64_t delete_files_removed;
    int64_t delete_files_added;
    int64_t manifests_removed;
    int64_t manifests_added;
    int64_t other_files_removed; /* manifest lists, statistics, metadata files, and orphans of any kind */
    int64_t bytes_removed;
    int64_t bytes_added;
    int64_t snapshots_removed;
    int64_t refs_removed;
    int64_t files_failed; /* that stay, since their rewrite conflicted or they could not be deleted */
} bergy_maintenance_report;

BERGY_END_DECLARATIONS

#endif
