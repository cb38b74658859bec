/* Checks on rows. An audit runs them on a table, where they use statistics that decide. Checks only borrow
 * what they point to. */
#ifndef BERGY_CHECK_H
#define BERGY_CHECK_H

#include <bergy/scan.h>

BERGY_BEGIN_DECLARATIONS

typedef enum bergy_check_kind {
    BERGY_CHECK_NOT_EMPTY = 0,
    BERGY_CHECK_NOT_NULL = 1, /* in each of `columns` */
    /* No two rows agree in all of `columns`. Rows that are null in all of them are passed over. */
    BERGY_CHECK_UNIQUE = 2,
    /* Each of `columns` is null, or from `lower` through `upper`. A null bound is no bound. */
    BERGY_CHECK_BETWEEN = 3,
    BERGY_CHECK_HOLDS = 4, /* `filter` is true of every row; unknown is not true */
    /* Neither the count of rows nor the one before is above `factor` times the other, or that one is 0. */
    BERGY_CHECK_ROW_COUNT_WITHIN = 5,
    /* The columns of `schema` or `arrow_schema` and no others, in any order, with their types, and required
     * where it says so. */
    BERGY_CHECK_SCHEMA = 6,
    BERGY_CHECK_FUNCTION = 7, /* only in an audit */
} bergy_check_kind;

/* Only the library makes one, so later releases can add members. */
typedef struct bergy_check_result {
    const char *name;
    bool has_passed;
    /* Of offending rows; for UNIQUE, those that repeat an earlier one; for SCHEMA, differences; for
     * ROW_COUNT_WITHIN, all rows. */
    int64_t count;
    const char *message;     /* why it failed, else "" */
    const char *const *rows; /* a few offending rows, or for UNIQUE keys, each a JSON object */
    size_t row_count;
} bergy_check_result;

typedef struct bergy_check {
    size_t size;
    bergy_check_kind kind;
    const char *name; /* for reports; with NULL, the kind's */

    const char *const *columns; /* dotted for a field in a struct */
    size_t column_count;
    bergy_literal lower;
    bergy_literal upper;
    bergy_filter *filter;
    double factor;
    const char *schema; /* the spec's JSON form, or such as "struct<id: long not null, ts: timestamptz>" */
    const struct ArrowSchema *arrow_schema;

    /* Judges a scan of all rows, on the thread that called Bergy. `result` starts as failed, and what it is
     * set to point at is copied on return. Any status but BERGY_OK ends the audit with that error. */
    bergy_status (*function)(void *context, bergy_scan *scan, bergy_check_result *result, bergy_error *error);
    void *context;
} bergy_check;

/* Fails when a check lacks what its kind needs. Running it does this too. */
BERGY_API bergy_status bergy_check_validate(const bergy_check *check, bergy_error *error);

/* Runs a check on plain rows, which it consumes. A check that fails is a result, not an error. `rows_before`
 * is for ROW_COUNT_WITHIN, and `monitor` may be NULL. */
BERGY_API bergy_status bergy_check_run(const bergy_check *check, struct ArrowArrayStream *rows,
                                       int64_t rows_before, const bergy_monitor *monitor,
                                       bergy_check_result **result, bergy_error *error);
BERGY_API void bergy_check_result_free(bergy_check_result *result);

BERGY_END_DECLARATIONS

#endif
