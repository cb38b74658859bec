/* Changing a table's columns, sort order and statistics. No file is rewritten, and a failure stages nothing.
 */
#ifndef BERGY_ALTER_H
#define BERGY_ALTER_H

#include <bergy/transaction.h>

BERGY_BEGIN_DECLARATIONS

typedef enum bergy_schema_change_kind {
    /* Adds `name` of `type` to the struct `column`, or to the struct in that list or map; with no `column`,
     * to the table. It takes `doc`, `is_required` and `default_value`. */
    BERGY_COLUMN_ADD = 0,
    BERGY_COLUMN_DROP = 1,
    BERGY_COLUMN_RENAME = 2,  /* to `name` */
    BERGY_COLUMN_PROMOTE = 3, /* to `type` */
    BERGY_COLUMN_MAKE_OPTIONAL = 4,
    BERGY_COLUMN_MAKE_REQUIRED = 5,
    BERGY_COLUMN_SET_DOC = 6,     /* to `doc`, which may be NULL */
    BERGY_COLUMN_SET_DEFAULT = 7, /* for rows written from now on, to `default_value`, which may be NULL */
    BERGY_COLUMN_MOVE_FIRST = 8,
    BERGY_COLUMN_MOVE_BEFORE = 9, /* the column `name` */
    BERGY_COLUMN_MOVE_AFTER = 10,
    BERGY_COLUMN_SET_IDENTIFIERS = 11, /* to `columns`, by the names that they have after all changes */
    /* Takes a struct, as `type` or `arrow_schema`. Adds its new fields as optional, and widens the others. */
    BERGY_COLUMN_UNION_BY_NAME = 12,
} bergy_schema_change_kind;

typedef struct bergy_schema_change {
    size_t size;
    bergy_schema_change_kind kind;
    bool ignore_case;
    /* Lets a column be required though old rows may lack it. Such rows then cannot be read. */
    bool allows_incompatible;
    bool is_required;

    const char *column; /* dotted, by its name before all the changes */
    const char *name;
    /* In the spec's JSON form, or such as "decimal(9, 2)" or "list<struct<x: int not null, y: string>>". */
    const char *type;
    const char *doc;
    /* Such as 7, 2026-07-01 or text with no quotes; JSON for a nested type. It needs format version 3. */
    const char *default_value;
    const char *const *columns;
    size_t column_count;
    const struct ArrowSchema *arrow_schema; /* stays yours */
} bergy_schema_change;

/* Stages one new schema, or nothing if the changes leave it as it is. The name mapping, and write.*
 * properties that name columns, follow it. If another writer changes the schema first, the commit fails with
 * BERGY_COMMIT_CONFLICT. */
BERGY_API bergy_status bergy_transaction_update_schema(bergy_transaction *transaction,
                                                       const bergy_schema_change *changes,
                                                       size_t change_count, bergy_error *error);

/* Stages the order of rows in new files, as terms such as "id", "day(ts)" or "ts desc nulls last". Nulls are
 * the smallest values unless a term says otherwise. With no terms, the table is unsorted. */
BERGY_API bergy_status bergy_transaction_update_sort_order(bergy_transaction *transaction,
                                                           const char *const *terms, size_t term_count,
                                                           bergy_error *error);
/* The same from the spec's JSON form, whose order id is ignored. */
BERGY_API bergy_status bergy_transaction_update_sort_order_json(bergy_transaction *transaction,
                                                                const char *json, bergy_error *error);

typedef struct bergy_statistics_change {
    size_t size;
    /* A table statistics file in the spec's JSON form, to list in place of any that its snapshot has. The
     * file itself is not read. Once listed it is the table's, and goes when its snapshot expires. */
    const char *json;
    /* With no `json`: the snapshot whose statistics to forget. It must have some, and their file stays. */
    int64_t snapshot_id;
} bergy_statistics_change;

BERGY_API bergy_status bergy_transaction_update_statistics(bergy_transaction *transaction,
                                                           const bergy_statistics_change *changes,
                                                           size_t change_count, bergy_error *error);

BERGY_END_DECLARATIONS

#endif
