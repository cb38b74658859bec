/* Seeded columns of any Iceberg type, and their comparison. */
#ifndef BG_SUPPORT_BATCHES_H
#define BG_SUPPORT_BATCHES_H

#include "column/arrow_field.h"
#include "spec/type.h"

/* A schema with every kind of layout, nested, in the test arena. */
const bg_type *test_mixed_schema(void);

/* The Arrow form of a schema, in the test arena. */
const bg_arrow_field *test_arrow_schema(const bg_type *schema);

/* Rows whose values are drawn from about `variety` for each column, and are null now and then where they may
 * be. */
bg_column test_random_column(const bg_arrow_field *type, size_t length, size_t variety, uint64_t *seed);

bool test_rows_equal(const bg_column *a, size_t a_row, const bg_column *b, size_t b_row);

#endif
