/* Changing a table. A transaction stages changes and commits them as one; when another writer got
 * there first, it rebuilds them on the new version and tries again, as commit.retry.* allows. */
#ifndef BERGY_TRANSACTION_H
#define BERGY_TRANSACTION_H

#include <bergy/catalog.h>
#include <bergy/runtime.h>

BERGY_BEGIN_DECLARATIONS

typedef struct bergy_transaction bergy_transaction;

BERGY_API bergy_status bergy_transaction_begin(bergy_table *table, bergy_transaction **transaction,
                                               bergy_error *error);

/* Begins with a table's creation: the table, and its namespace when missing, appear at the commit.
 * A REST catalog gets the namespace at once. */
BERGY_API bergy_status bergy_transaction_begin_create(bergy_catalog *catalog, const char *name,
                                                      const bergy_table_definition *definition,
                                                      bergy_transaction **transaction, bergy_error *error);

/* Commits, and moves the table handle to the new version. Only freeing may follow. */
BERGY_API bergy_status bergy_transaction_commit(bergy_transaction *transaction, bergy_error *error);

/* Commits the transactions of several tables, all or none. The tables come from one catalog handle, and the
 * first that changes gives the commit.retry.* settings. BERGY_UNSUPPORTED where the catalog cannot do this.
 */
BERGY_API bergy_status bergy_transaction_commit_all(bergy_transaction *const *transactions, size_t count,
                                                    bergy_error *error);

/* Deletes the files of changes that are known not to have been committed. */
BERGY_API void bergy_transaction_free(bergy_transaction *transaction);

/* The table as it would be after the changes staged so far. */
BERGY_API void bergy_transaction_metadata(const bergy_transaction *transaction, bergy_metadata **metadata);

/* Setting "format-version" upgrades the table, and is not kept as a property. */
BERGY_API bergy_status bergy_transaction_update_properties(bergy_transaction *transaction,
                                                           const bergy_properties *updates,
                                                           const char *const *removals, size_t removal_count,
                                                           bergy_error *error);

typedef enum bergy_spec_change_kind {
    BERGY_SPEC_ADD_FIELD = 0,    /* `subject` is a column; `name` may be NULL for the usual one */
    BERGY_SPEC_REMOVE_FIELD = 1, /* `subject` is a partition field */
    BERGY_SPEC_RENAME_FIELD = 2, /* `subject` is a partition field, and `name` its new name */
} bergy_spec_change_kind;

typedef struct bergy_spec_change {
    size_t size;
    bergy_spec_change_kind kind;
    const char *subject;
    /* To add, as the spec spells it: "day", "bucket[8]". With none, `subject` may be a term such as
     * "day(ts)". */
    const char *transform;
    const char *name;
} bergy_spec_change;

/* Stages one new partition spec. Files already written keep theirs. In format version 1, a removed field
 * stays in the spec with the transform void. */
BERGY_API bergy_status bergy_transaction_update_spec(bergy_transaction *transaction,
                                                     const bergy_spec_change *changes, size_t change_count,
                                                     bergy_error *error);

BERGY_END_DECLARATIONS

#endif
