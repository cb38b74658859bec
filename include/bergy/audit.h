/* Write, audit, publish. An audit holds a transaction's snapshots on a private branch, runs checks on the
 * table as it would be, and moves main to exactly what passed. */
#ifndef BERGY_AUDIT_H
#define BERGY_AUDIT_H

#include <bergy/check.h>
#include <bergy/transaction.h>

BERGY_BEGIN_DECLARATIONS

typedef struct bergy_audit bergy_audit;

typedef struct bergy_audit_options {
    size_t size;
    const char *branch; /* to publish to, and the only ref that the changes may move; NULL for main */
} bergy_audit_options;

/* Takes over a transaction, which may be one that creates its table. Go on staging changes in it, but neither
 * commit nor free it. After a failure it is still yours, and only fit to be freed. */
BERGY_API bergy_status bergy_audit_begin(bergy_transaction *transaction, const bergy_audit_options *options,
                                         bergy_audit **audit, bergy_error *error);

/* The name of the private branch. */
BERGY_API const char *bergy_audit_branch(const bergy_audit *audit);
/* A handle to free. With the transaction's metadata, it scans the table as it would be published. */
BERGY_API void bergy_audit_table(const bergy_audit *audit, bergy_table **table);

/* Commits the snapshots staged so far to the private branch, where others can read them, and where sweeping
 * finds them if the program dies. Publishing starts with this too. Snapshots wait in the transaction while
 * the branch could not take them unnoticed: once it creates the table, or changes its schema, spec, sort
 * order or version. A failure abandons the audit. */
BERGY_API bergy_status bergy_audit_save(bergy_audit *audit, bergy_error *error);

/* Runs all the checks, and publishes if they pass; else the status is BERGY_CHECK_FAILED. If the table has
 * moved, the changes are applied anew where they do not conflict, and checked again. A failure abandons the
 * audit. `monitor` may be NULL. */
BERGY_API bergy_status bergy_audit_publish(bergy_audit *audit, const bergy_check *const *checks,
                                           size_t check_count, const bergy_monitor *monitor,
                                           bergy_error *error);

typedef struct bergy_publication {
    size_t size;
    bergy_audit *audit;
    const bergy_check *const *checks;
    size_t check_count;
} bergy_publication;

/* The same for several tables, all or none, as in bergy_transaction_commit_all. */
BERGY_API bergy_status bergy_audit_publish_all(const bergy_publication *publications, size_t count,
                                               const bergy_monitor *monitor, bergy_error *error);

/* The same for a catalog that cannot do that: once the checks of all have passed, the tables are published in
 * turn. A failure abandons those that are not yet published. */
BERGY_API bergy_status bergy_audit_publish_each(const bergy_publication *publications, size_t count,
                                                const bergy_monitor *monitor, bergy_error *error);

/* Of the last run of the checks, in their order; NULL past the end. It lives as long as the audit. */
BERGY_API const bergy_check_result *bergy_audit_result_at(const bergy_audit *audit, size_t index);

/* Commits the removal of the private branch and its snapshots, and then deletes the files. After a failure it
 * can be tried again. After an unknown outcome of any commit it does nothing, and sweeping does the rest. */
BERGY_API bergy_status bergy_audit_abandon(bergy_audit *audit, bergy_error *error);

/* Abandons it unless it was published, and frees the transaction too. */
BERGY_API void bergy_audit_free(bergy_audit *audit);

BERGY_END_DECLARATIONS

#endif
