/* Verdicts on predicates from a file's statistics and bloom filters, as far as those can be trusted. */
#ifndef BG_FORMAT_PARQUET_READ_STATISTICS_H
#define BG_FORMAT_PARQUET_READ_STATISTICS_H

#include "format/parquet/read/plan.h"

/* For a probe of a leaf, over `row_count` rows. */
bg_match bg_judge_stored_statistics(const bg_parquet_file *file, const bg_probe_plan *probe,
                                    const bg_stored_statistics *stored, int64_t row_count,
                                    const bg_expr *predicate);

/* For any probe, from the footer alone. */
bg_match bg_judge_row_group(const bg_parquet_file *file, const bg_probe_plan *probe,
                            const bg_group_metadata *group, const bg_expr *predicate);

/* For a probe that reads values. Sets `*verdict` only when the chunk's bloom filter rules all rows out. */
bergy_status bg_judge_bloom_filter(const bg_chunk_reader *chunk, const bg_expr *predicate, bg_match *verdict,
                                   bergy_error *error);

#endif
