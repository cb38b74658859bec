/* Verdicts on predicates from a file's statistics and bloom filters, as far as those can be trusted. */
#ifndef BG_FORMAT_PARQUET_READ_STATISTICS_H
#define BG_FORMAT_PARQUET_READ_STATISTICS_H

#include "format/parquet/read/plan.h"

/* Both bounds as the probe's type, which may borrow the footer. False when they are absent or unsound. */
bool bg_read_stored_bounds(const bg_parquet_file *file, const bg_probe_plan *probe,
                           const bg_stored_statistics *stored, bg_value *lower, bg_value *upper);

/* For a probe of a leaf, over `row_count` rows. */
bg_match bg_judge_stored_statistics(const bg_parquet_file *file, const bg_probe_plan *probe,
                                    const bg_stored_statistics *stored, int64_t row_count,
                                    const bg_expr *predicate);

/* For any probe, from the footer alone. */
bg_match bg_judge_row_group(const bg_parquet_file *file, const bg_probe_plan *probe,
                            const bg_group_metadata *group, const bg_expr *predicate);

/* For a chunk that has a bloom filter. Leaves `*bits` when it is of a kind that we do not know. */
bergy_status bg_find_bloom_bits(const bg_chunk_reader *chunk, bg_window *window, bg_file_range *bits,
                                bergy_error *error);

/* For a probe that reads values. Sets `*verdict` only when the chunk's bloom filter rules all rows out. */
bergy_status bg_judge_bloom_filter(const bg_chunk_reader *chunk, const bg_expr *predicate, bg_match *verdict,
                                   bergy_error *error);

#endif
