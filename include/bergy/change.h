/* Changing rows. Each call stages one snapshot, or none where it says so, and a failure stages nothing.
 * `result` may be NULL.
 *
 * Rows go by copy-on-write or merge-on-read, as write.delete.mode (for overwrites too), write.update.mode and
 * write.merge.mode (for upserts) say. A commit fails with BERGY_COMMIT_CONFLICT when another writer has
 * meanwhile changed what the call read, as write.*.isolation-level defines that. */
#ifndef BERGY_CHANGE_H
#define BERGY_CHANGE_H

#include <bergy/filter.h>
#include <bergy/task.h>
#include <bergy/transaction.h>

BERGY_BEGIN_DECLARATIONS

typedef enum bergy_write_mode {
    BERGY_WRITE_APPEND = 0,
    BERGY_WRITE_OVERWRITE = 1,            /* replaces the rows that match `filter`, or all */
    BERGY_WRITE_OVERWRITE_PARTITIONS = 2, /* replaces the partitions that get rows; with none, no snapshot */
    BERGY_WRITE_UPSERT = 3,               /* replaces rows by key; when nothing changes, no snapshot */
} bergy_write_mode;

typedef enum bergy_schema_mode {
    BERGY_SCHEMA_KEEP = 0,      /* a column that the table lacks is an error */
    BERGY_SCHEMA_MERGE = 1,     /* adds columns and widens types; not for upserts */
    BERGY_SCHEMA_OVERWRITE = 2, /* also drops the columns that the rows lack; only for overwriting all rows */
} bergy_schema_mode;

typedef struct bergy_write_options {
    size_t size;
    const char *branch;   /* NULL for main; a missing branch starts from main's head */
    bool moves_no_branch; /* the snapshot builds on the branch, and waits to be cherry-picked */
    const bergy_properties *snapshot_properties;
    bergy_monitor monitor;
    bool ignore_case; /* of the names in filters, keys and assignments */

    /* The rest is for the functions that end in _write. */
    bergy_write_mode mode;
    bergy_schema_mode schema_mode;
    const bergy_filter *filter;
    /* An upsert's key; with none, the identifier fields. A null key matches a null key. */
    const char *const *key_columns;
    size_t key_column_count;
    bool skips_updates;
    bool skips_inserts;
    /* Writes every row, and an equality delete for its key, without reading the table. All count as
     * inserted. Not every engine reads such deletes. */
    bool uses_equality_deletes;
    /* Has more rows written elsewhere, beside those of the stream, which may be none. Not for upserts. */
    const bergy_executor *executor;
    /* A row to write that does not match it fails the write, with BERGY_INVALID_DATA. */
    const bergy_filter *constraint;
} bergy_write_options;

typedef struct bergy_write_result {
    size_t size;
    bool has_snapshot; /* false when nothing changed */
    int64_t snapshot_id;
    int64_t rows_inserted;
    int64_t rows_updated;
    int64_t rows_deleted;
    int64_t files_added; /* data and delete files */
    int64_t bytes_added;
} bergy_write_result;

/* Columns match by name. One that the rows lack gets its write default, else null. */
BERGY_API bergy_status bergy_transaction_write(bergy_transaction *transaction, struct ArrowArrayStream *rows,
                                               const bergy_write_options *options, bergy_write_result *result,
                                               bergy_error *error);
/* Begins, writes and commits. */
BERGY_API bergy_status bergy_table_write(bergy_table *table, struct ArrowArrayStream *rows,
                                         const bergy_write_options *options, bergy_write_result *result,
                                         bergy_error *error);
/* The same for the table `name`. If it is missing, the commit creates it from `definition`, which may be
 * NULL; with no schema there, it takes that of the rows. If it exists, the commit sets the definition's
 * properties. */
BERGY_API bergy_status bergy_catalog_write(bergy_catalog *catalog, const char *name,
                                           struct ArrowArrayStream *rows,
                                           const bergy_table_definition *definition,
                                           const bergy_write_options *options, bergy_write_result *result,
                                           bergy_error *error);
/* Only the first step of that. It reads the schema of the rows, which stay the caller's. */
BERGY_API bergy_status bergy_transaction_begin_write(bergy_catalog *catalog, const char *name,
                                                     struct ArrowArrayStream *rows,
                                                     const bergy_table_definition *definition,
                                                     bergy_transaction **transaction, bergy_error *error);

/* Deletes the rows that match; with a NULL filter, all. When none does, there is no snapshot. */
BERGY_API bergy_status bergy_transaction_delete(bergy_transaction *transaction, const bergy_filter *filter,
                                                const bergy_write_options *options,
                                                bergy_write_result *result, bergy_error *error);

typedef struct bergy_assignment {
    size_t size;
    const char *column;  /* dotted for a field in a struct */
    bergy_literal value; /* text is read as the column's type; a number is never a date or a time */
    /* In place of `value`, for any type: a stream of one row and one column. */
    struct ArrowArrayStream *row;
} bergy_assignment;

/* Sets columns in the rows that match; with a NULL filter, in all. When none does, there is no snapshot. */
BERGY_API bergy_status bergy_transaction_update(bergy_transaction *transaction,
                                                const bergy_assignment *assignments, size_t assignment_count,
                                                const bergy_filter *filter,
                                                const bergy_write_options *options,
                                                bergy_write_result *result, bergy_error *error);

/* Adopts Parquet files where they lie, with their statistics, and gives the table a name mapping if it has
 * none. Each file must lie within one partition. Unless `allows_duplicates`, a file that the branch already
 * has is refused, at the commit too. */
BERGY_API bergy_status bergy_transaction_add_files(bergy_transaction *transaction,
                                                   const char *const *locations, size_t count,
                                                   bool allows_duplicates, const bergy_write_options *options,
                                                   bergy_write_result *result, bergy_error *error);

BERGY_END_DECLARATIONS

#endif
