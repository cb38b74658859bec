/* Row filters. A filter names its columns, and gets their types when a scan binds it to a schema.
 *
 * Filters follow SQL: only IS_NULL is true of a null, and NOT of an unknown stays unknown.
 * NaN follows IEEE 754: it is unequal to everything, and neither less nor greater. */
#ifndef BERGY_FILTER_H
#define BERGY_FILTER_H

#include <bergy/error.h>

BERGY_BEGIN_DECLARATIONS

typedef enum bergy_literal_kind {
    BERGY_LITERAL_NULL = 0,
    BERGY_LITERAL_BOOLEAN = 1,       /* integer: 0 or 1 */
    BERGY_LITERAL_INTEGER = 2,       /* integer */
    BERGY_LITERAL_DOUBLE = 3,        /* real */
    BERGY_LITERAL_DECIMAL = 4,       /* bytes: an exact number as text, such as -12.50 or 1E+30 */
    BERGY_LITERAL_STRING = 5,        /* bytes; binding also reads ISO dates and times, and UUIDs */
    BERGY_LITERAL_BINARY = 6,        /* bytes */
    BERGY_LITERAL_UUID = 7,          /* bytes: 16, big-endian */
    BERGY_LITERAL_DATE = 8,          /* integer: days since 1970 */
    BERGY_LITERAL_TIME = 9,          /* integer: microseconds since midnight */
    BERGY_LITERAL_TIMESTAMP = 10,    /* integer: microseconds since 1970 */
    BERGY_LITERAL_TIMESTAMP_NS = 11, /* integer: nanoseconds since 1970 */
} bergy_literal_kind;

typedef struct bergy_literal {
    bergy_literal_kind kind;
    int64_t integer;
    double real;
    const char *bytes;
    size_t byte_count;
} bergy_literal;

typedef enum bergy_operator {
    /* No literal. */
    BERGY_IS_NULL = 0,
    BERGY_NOT_NULL = 1,
    BERGY_IS_NAN = 2,
    BERGY_NOT_NAN = 3,
    /* One literal. */
    BERGY_EQUAL = 4,
    BERGY_NOT_EQUAL = 5,
    BERGY_LESS = 6,
    BERGY_GREATER_OR_EQUAL = 7,
    BERGY_GREATER = 8,
    BERGY_LESS_OR_EQUAL = 9,
    BERGY_STARTS_WITH = 10,
    BERGY_NOT_STARTS_WITH = 11,
    /* Any number of literals. */
    BERGY_IN = 12,
    BERGY_NOT_IN = 13,
    /* Four numbers, as bergy_filter_box_intersects takes them, on a geometry or geography. */
    BERGY_BOX_INTERSECTS = 14,
    BERGY_NOT_BOX_INTERSECTS = 15,
} bergy_operator;

/* Filters never change, and keep what they are made from: free every one that you are given. */
typedef struct bergy_filter bergy_filter;

/* Reads a filter such as `day >= '2026-07-01' AND region IN ('eu', 'us')`. */
BERGY_API bergy_status bergy_filter_parse(const char *text, bergy_filter **filter, bergy_error *error);

BERGY_API bergy_status bergy_filter_constant(bool value, bergy_filter **filter, bergy_error *error);
/* `column` is dotted for a field in a struct. */
BERGY_API bergy_status bergy_filter_predicate(const char *column, bergy_operator operation,
                                              const bergy_literal *literals, size_t literal_count,
                                              bergy_filter **filter, bergy_error *error);
/* Keeps the rows whose bounding box meets or touches `box`, which is xmin, ymin, xmax and ymax. The columns
 * are one geometry or geography, or four numbers in that order. An xmin above xmax crosses the antimeridian,
 * which a geometry refuses. */
BERGY_API bergy_status bergy_filter_box_intersects(const char *const *columns, size_t column_count,
                                                   const double box[4], bergy_filter **filter,
                                                   bergy_error *error);
BERGY_API bergy_status bergy_filter_and(bergy_filter *const *terms, size_t count, bergy_filter **filter,
                                        bergy_error *error);
BERGY_API bergy_status bergy_filter_or(bergy_filter *const *terms, size_t count, bergy_filter **filter,
                                       bergy_error *error);
BERGY_API bergy_status bergy_filter_not(bergy_filter *term, bergy_filter **filter, bergy_error *error);

BERGY_API void bergy_filter_free(bergy_filter *filter);

/* Later releases add values. */
typedef enum bergy_filter_kind {
    BERGY_FILTER_TRUE = 0,
    BERGY_FILTER_FALSE = 1,
    BERGY_FILTER_AND = 2,
    BERGY_FILTER_OR = 3,
    BERGY_FILTER_PREDICATE = 4,
} bergy_filter_kind;

/* The top of a filter's tree. What it points to is the filter's. */
typedef struct bergy_filter_info {
    size_t size;
    bergy_filter_kind kind;

    /* Of AND and OR, which may have any number of terms. NOT is a negated AND. */
    bool is_negated;
    bergy_filter *const *terms;
    size_t term_count;

    /* Of a predicate. */
    const char *column;
    bergy_operator operation;
    const bergy_literal *literals; /* each number that was parsed is a BERGY_LITERAL_DECIMAL */
    size_t literal_count;
} bergy_filter_info;

BERGY_API void bergy_filter_describe(const bergy_filter *filter, bergy_filter_info *info);

/* Reads an ISO 8601 date or timestamp as milliseconds since 1970. With no offset, it is UTC. */
BERGY_API bergy_status bergy_time_parse(const char *text, int64_t *epoch_ms, bergy_error *error);

BERGY_END_DECLARATIONS

#endif
