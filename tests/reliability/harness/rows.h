/* The rows that the tests write, and a model of the tables that should hold them. A row follows from its id
 * and its value: its partition and its note too. */
#ifndef BG_RELIABILITY_ROWS_H
#define BG_RELIABILITY_ROWS_H

#include "base/bytes.h"
#include "base/error.h"

#include <bergy/table.h>

#define TABLE_COUNT 2
#define MOST_IDS 2048

/* Notes of this size do not compress. */
#define NOISY_NOTE (32 * BG_KIB)

/* Rows with consecutive ids and one value, which is not 0. */
typedef struct row_range {
    int64_t first;
    int64_t count;
    int64_t value;
    size_t note_size;
} row_range;

/* Ids alternate between the regions, which are the partitions. Every few values, one of them is a new one. */
int64_t region_of(int64_t id, int64_t value);

/* Of the columns id, region, value and note. */
bergy_status rows_stream(row_range range, struct ArrowArrayStream *stream, bergy_error *error);

/* Equal for the same rows in any order. */
typedef struct row_digest {
    int64_t count;
    uint64_t sum;
} row_digest;

bergy_status digest_table(bergy_table *table, row_digest *digest, bergy_error *error);

/* Zeroed, it has no rows. */
typedef struct table_model {
    struct model_row {
        int32_t value; /* 0 where there is no row */
        int32_t region;
        uint32_t note_size;
    } rows[MOST_IDS];
} table_model;

row_digest digest_model(const table_model *table);

#endif
