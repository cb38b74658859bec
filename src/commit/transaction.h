/* Transactions: the one loop that builds, commits and retries every change.
 *
 * A change is an operation that can be applied to any version of its table. Staging applies it at once, so
 * that later changes see it. When the table has moved by the commit, all are applied again to the new
 * version.
 *
 * Every file written for the transaction is tracked from before it exists. Files are deleted only when the
 * commit is known not to have landed; after an unknown outcome, nothing is. */
#ifndef BG_COMMIT_TRANSACTION_H
#define BG_COMMIT_TRANSACTION_H

#include <bergy/transaction.h>

#include "catalog/table.h"
#include "column/arrow_field.h"

/* How long a file is needed. */
typedef enum bg_file_lifetime {
    BG_FILE_STAGED,     /* by every attempt: data files, and their manifests */
    BG_FILE_ATTEMPT,    /* by this attempt: manifest lists, merged manifests */
    BG_FILE_SUPERSEDED, /* a staged file that this attempt does not use after all */
    BG_FILE_LIFETIME_COUNT,
} bg_file_lifetime;

/* It lives in the transaction's arena, and its own state follows these fields. */
typedef struct bg_operation {
    /* Checks that the change still holds for `draft`, and makes it. */
    bergy_status (*apply)(struct bg_operation *operation, bergy_transaction *transaction,
                          bergy_metadata *draft, bergy_error *error);
    bool only_checks; /* it changes nothing, so alone it makes no new version */
    struct bg_operation *next;
} bg_operation;

typedef enum bg_outcome {
    BG_OUTCOME_OPEN,
    BG_OUTCOME_DONE,
    BG_OUTCOME_FAILED,
    BG_OUTCOME_UNKNOWN,
} bg_outcome;

struct bergy_transaction {
    bg_arena arena;
    bergy_table *table;
    bg_outcome outcome;
    bool is_audited; /* only its audit may commit it */

    bergy_metadata *base; /* the committed version that the changes stand on, or a new table's first draft */
    bergy_metadata *current; /* the base with every change applied */
    bg_operation *operations;
    bergy_names files[BG_FILE_LIFETIME_COUNT];

    /* For a new table. */
    bool makes_namespace;
    bool joins_twin; /* if another writer makes the same table first, the changes go to that one */
};

/* Begins on a table that the commit will create. `rows` is as for bg_metadata_define. */
bergy_status bg_transaction_begin_create(bergy_catalog *catalog, const char *name,
                                         const bergy_table_definition *definition, const bg_arrow_field *rows,
                                         bool makes_namespace, bergy_transaction **transaction,
                                         bergy_error *error);

/* Fails once the transaction has been committed, or has failed to. */
bergy_status bg_transaction_check_open(const bergy_transaction *transaction, bergy_error *error);

/* A failure stages nothing. Files that the caller tracked for the operation are the caller's to discard. */
bergy_status bg_transaction_stage(bergy_transaction *transaction, bg_operation *operation,
                                  bergy_error *error);

bergy_status bg_transaction_track(bergy_transaction *transaction, bg_file_lifetime lifetime, const char *file,
                                  bergy_error *error);

/* Deletes the tracked files of a lifetime, but for the first `keep`. */
void bg_transaction_discard(bergy_transaction *transaction, bg_file_lifetime lifetime, size_t keep);

/* Names and tracks a new Avro file among the table's metadata. The name is in the transaction's arena. */
bergy_status bg_transaction_name_file(bergy_transaction *transaction, const bergy_metadata *table,
                                      bg_file_lifetime lifetime, const char *prefix, const char *suffix,
                                      const char **file, bergy_error *error);

/* For a change that stages in several steps. */
typedef struct bg_savepoint {
    bergy_metadata *base; /* it may move meanwhile only if nothing was staged before */
    bergy_metadata *current;
    bg_operation **end_of_operations;
    size_t file_counts[BG_FILE_LIFETIME_COUNT];
} bg_savepoint;

bg_savepoint bg_transaction_save(bergy_transaction *transaction);
/* Ends a savepoint, and returns `status`. After a failure, all that was staged or tracked since then goes. */
bergy_status bg_transaction_keep_if_done(bergy_transaction *transaction, const bg_savepoint *point,
                                         bergy_status status);

/* Applies every operation again, to a newer base. */
bergy_status bg_transaction_rebase(bergy_transaction *transaction, bergy_metadata *base, bergy_error *error);

#endif
