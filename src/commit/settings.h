/* The table properties that steer a commit, with Java's defaults. */
#ifndef BG_COMMIT_SETTINGS_H
#define BG_COMMIT_SETTINGS_H

#include "base/properties.h"

typedef struct bg_commit_settings {
    int64_t retries;
    int64_t min_wait_ms;
    int64_t max_wait_ms;
    int64_t total_timeout_ms;

    bool merges_manifests;
    int64_t min_count_to_merge;
    int64_t manifest_target_size;
    int64_t summary_partition_limit;

    int64_t previous_versions_max;
    bool deletes_old_metadata;
} bg_commit_settings;

bergy_status bg_commit_settings_read(const bergy_properties *properties, bg_commit_settings *settings,
                                     bergy_error *error);

/* Refuses properties that would make later writes or commits fail. */
bergy_status bg_commit_check_properties(const bergy_properties *properties, bergy_error *error);

#endif
