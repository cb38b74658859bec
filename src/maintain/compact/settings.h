/* How data files are rewritten: Spark's options, with its defaults, and the order of the rows. */
#ifndef BG_COMPACT_SETTINGS_H
#define BG_COMPACT_SETTINGS_H

#include "maintain/compact/rewrite.h"

typedef enum bg_job_order {
    BG_JOBS_AS_PLANNED,
    BG_JOBS_BYTES_ASCENDING,
    BG_JOBS_BYTES_DESCENDING,
    BG_JOBS_FILES_ASCENDING,
    BG_JOBS_FILES_DESCENDING,
} bg_job_order;

typedef struct bg_compaction_settings {
    int64_t target_size;
    int64_t min_size;
    int64_t max_size;
    int64_t min_input_files;
    int64_t max_group_size;
    int64_t max_group_files;
    int64_t max_files;
    int64_t delete_file_threshold;
    double delete_ratio_threshold;
    bool rewrites_all;
    bool removes_dangling_deletes;
    bool uses_starting_sequence_number;
    int64_t max_concurrent_groups;
    bg_job_order job_order;

    bool has_partial_progress;
    int64_t max_commits;
    int64_t max_failed_commits;

    const bg_partition_spec *spec;   /* of the new files */
    const bg_row_order *other_order; /* NULL for the table's own, if it has one */
    bool sorts; /* a file that does not claim the table's order is rewritten for that alone */
} bg_compaction_settings;

extern const char *const bg_compaction_option_keys[];

bergy_status bg_compaction_settings_read(bg_rewrite *rewrite, bg_compaction_settings *settings);

/* Into how many files so many bytes go, as Java decides: a small remainder is shared out. */
int64_t bg_compaction_file_count(const bg_compaction_settings *settings, int64_t size);

#endif
