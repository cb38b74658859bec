/* Whether a table is sound, whether it is in good shape, and keeping it so. Callbacks may be NULL. They run
 * on the thread that called Bergy, and what they are given lasts only for the call. */
#ifndef BERGY_HEALTH_H
#define BERGY_HEALTH_H

#include <bergy/catalog.h>
#include <bergy/maintain.h>

BERGY_BEGIN_DECLARATIONS

typedef struct bergy_verify_options {
    size_t size;
    bool is_deep;         /* decode every file, and check what manifests and their lists say of its content */
    bool has_snapshot_id; /* else all snapshots are checked */
    int64_t snapshot_id;
    bergy_monitor monitor;
    void (*on_problem)(void *context, const char *file, const char *cause);
    void *context;
} bergy_verify_options;

/* What was checked. A file that several snapshots share counts once. */
typedef struct bergy_verify_report {
    size_t size;
    int64_t problem_count;
    int64_t snapshots;
    int64_t manifests;
    int64_t data_files;
    int64_t delete_files; /* each deletion vector is one */
    int64_t statistics_files;
    int64_t rows_decoded;
} bergy_verify_report;

/* Checks that every file that the table refers to is there, with its recorded size. It goes on after a
 * problem, and then fails with BERGY_CHECK_FAILED. The table needs no catalog. */
BERGY_API bergy_status bergy_table_verify(bergy_table *table, const bergy_verify_options *options,
                                          bergy_verify_report *report, bergy_error *error);

typedef struct bergy_finding {
    size_t size;
    const char *name;    /* never changes, such as "small_files"; later releases add some */
    const char *message; /* a sentence, for people */
    const char *command; /* for a POSIX shell; it mends the finding */
    const char *const *figure_names;
    const int64_t *figures;
    size_t figure_count;
} bergy_finding;

/* The data files of one range of sizes, or of one partition. */
typedef struct bergy_file_tally {
    size_t size;
    int64_t size_from;
    int64_t size_below;
    const char *partition; /* such as "day=2026-07-01"; empty for files that have none */
    int64_t data_files;
    int64_t data_bytes;
    int64_t data_rows; /* deleted ones too */
} bergy_file_tally;

/* A later library's tallies may be longer: step through these arrays by the `size` of their first element. */
typedef struct bergy_file_spread {
    size_t size;
    const bergy_file_tally *sizes; /* a histogram, from the smallest file to the largest */
    size_t size_count;
    const bergy_file_tally *partitions; /* those with most rows first; none if no file has one */
    size_t partition_count;
} bergy_file_spread;

typedef struct bergy_health_options {
    size_t size;
    /* How commands name the catalog: a warehouse folder, or else a configured name. With neither, that is
     * inferred from the table's catalog. */
    const char *warehouse;
    const char *catalog_name;
    bergy_monitor monitor;
    void (*on_finding)(void *context, const bergy_finding *finding);
    void *context;
    void (*on_spread)(void *context, const bergy_file_spread *spread); /* once, before any finding */
} bergy_health_options;

/* Files and manifests are those of the head of main. */
typedef struct bergy_health_report {
    size_t size;
    int64_t finding_count;
    int64_t snapshots;
    int64_t manifests;
    int64_t data_files;
    int64_t data_bytes;
    int64_t data_rows; /* deleted ones too */
    int64_t position_delete_files;
    int64_t deletion_vectors;
    int64_t equality_delete_files;
} bergy_health_report;

/* Finds what slows the table down or wastes space, from its metadata alone. */
BERGY_API bergy_status bergy_table_health(bergy_table *table, const bergy_health_options *options,
                                          bergy_health_report *report, bergy_error *error);

typedef enum bergy_step_outcome {
    BERGY_STEP_UNNEEDED = 0,
    BERGY_STEP_DONE = 1,    /* or in a dry run, to be done */
    BERGY_STEP_SKIPPED = 2, /* it met another writer, or the table does not allow it */
    BERGY_STEP_FAILED = 3,  /* the table's later steps are left out */
} bergy_step_outcome;

typedef struct bergy_step_result {
    size_t size;
    const char *table;
    const char *step; /* such as "expire_snapshots"; "load" for a table that cannot be loaded */
    bergy_step_outcome outcome;
    const char *reason; /* why it was skipped or failed, else NULL */
    const bergy_maintenance_report *report;
} bergy_step_result;

typedef struct bergy_maintain_options {
    size_t size;
    bool is_dry_run; /* each step then reports on the table as it is, without the steps before it */
    bergy_monitor monitor;
    void (*on_step)(void *context, const bergy_step_result *result);
    void *context;
} bergy_maintain_options;

/* Sweeps the branches of killed audits, rewrites position deletes, data files and manifests, expires
 * snapshots and removes orphans, each by its defaults and the table's properties. A skipped step is no
 * failure. */
BERGY_API bergy_status bergy_table_maintain(bergy_table *table, const bergy_maintain_options *options,
                                            bergy_error *error);

/* The same for each table of a namespace and of those within it. It goes on after a table that fails, and
 * then returns the first failure. */
BERGY_API bergy_status bergy_catalog_maintain(bergy_catalog *catalog, const char *namespace_name,
                                              const bergy_maintain_options *options, bergy_error *error);

BERGY_END_DECLARATIONS

#endif
