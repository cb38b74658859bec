/* Rewriting a table's files without changing its rows. When there is nothing to gain, there is no snapshot.
 */
#ifndef BERGY_COMPACT_H
#define BERGY_COMPACT_H

#include <bergy/filter.h>
#include <bergy/maintain.h>
#include <bergy/task.h>

BERGY_BEGIN_DECLARATIONS

typedef enum bergy_rewrite_strategy {
    BERGY_REWRITE_BIN_PACK = 0, /* with `sort_by`, it sorts */
    BERGY_REWRITE_SORT = 1,     /* by `sort_by`, else by the table's order */
    BERGY_REWRITE_Z_ORDER = 2,
    BERGY_REWRITE_HILBERT = 3,
} bergy_rewrite_strategy;

typedef struct bergy_rewrite_options {
    size_t size;
    bool is_dry_run;
    const char *branch; /* NULL for main */
    const bergy_properties *snapshot_properties;
    bergy_monitor monitor;
    /* With Spark's names, such as "target-file-size-bytes" or "rewrite-all". An unknown one is an error. */
    const bergy_properties *options;

    /* The rest is for data files. */
    const bergy_filter *filter; /* chooses the files that may hold a match; NULL for all */
    bool ignore_case;
    bergy_rewrite_strategy strategy;
    const char *const *sort_by; /* terms such as "id" or "ts desc nulls last" */
    size_t sort_by_count;
    const bergy_executor *executor; /* rewrites the groups elsewhere; NULL for here */
} bergy_rewrite_options;

/* Joins small files, splits large ones, folds deletes in, and drops the delete files that then apply to
 * nothing. Fails with BERGY_COMMIT_CONFLICT when another writer meanwhile removed one of the files, or rows
 * of it by position. */
BERGY_API bergy_status bergy_table_rewrite_data_files(bergy_table *table,
                                                      const bergy_rewrite_options *options,
                                                      bergy_maintenance_report *report, bergy_error *error);

/* Leaves each data file with at most one file of position deletes, or on version 3 with a deletion vector. */
BERGY_API bergy_status bergy_table_rewrite_position_deletes(bergy_table *table,
                                                            const bergy_rewrite_options *options,
                                                            bergy_maintenance_report *report,
                                                            bergy_error *error);

/* Gathers the entries into manifests of the target size, in the order of their partitions. */
BERGY_API bergy_status bergy_table_rewrite_manifests(bergy_table *table, const bergy_rewrite_options *options,
                                                     bergy_maintenance_report *report, bergy_error *error);

BERGY_END_DECLARATIONS

#endif
