/* Checks on rows that were decoded. A few bytes can honestly stand for billions of them, so each stops after
 * the first thousands. */
#ifndef BG_FUZZ_HARNESS_ROWS_H
#define BG_FUZZ_HARNESS_ROWS_H

#include "column/column.h"
#include "fuzz/harness/fuzz.h"

/* Requires the invariants of column.h, and returns the count of values at all depths. */
size_t fuzz_check_column(const bg_column *column);

/* Equal for rows that hold the same. */
uint64_t fuzz_digest_row(const bg_column *column, size_t row);

/* Writes the stream as text, and releases it. It succeeds if it only stopped early. */
bergy_status fuzz_print_stream(struct ArrowArrayStream *rows, bergy_text_format format);

#endif
