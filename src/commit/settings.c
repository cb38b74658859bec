#include "commit/settings.h"

#include "commit/row_rules.h"
#include "manifest/manifest.h"
#include "spec/name_mapping.h"
#include "spec/table_properties.h"
#include "write/write.h"

static const bg_commit_settings defaults = {
    .retries = 4,
    .min_wait_ms = 100,
    .max_wait_ms = 60000,
    .total_timeout_ms = 1800000,
    .merges_manifests = true,
    .min_count_to_merge = 100,
    .manifest_target_size = 8 * BG_MIB,
    .previous_versions_max = 100,
};

bergy_status bg_commit_settings_read(const bergy_properties *properties, bg_commit_settings *settings,
                                     bergy_error *error) {
    *settings = defaults;
    const struct {
        const char *key;
        int64_t *value;
    } numbers[] = {
        {BG_PROPERTY_RETRIES, &settings->retries},
        {BG_PROPERTY_RETRY_MIN_WAIT, &settings->min_wait_ms},
        {BG_PROPERTY_RETRY_MAX_WAIT, &settings->max_wait_ms},
        {BG_PROPERTY_RETRY_TIMEOUT, &settings->total_timeout_ms},
        {BG_PROPERTY_MANIFEST_MIN_MERGE_COUNT, &settings->min_count_to_merge},
        {BG_PROPERTY_MANIFEST_TARGET_SIZE, &settings->manifest_target_size},
        {BG_PROPERTY_SUMMARY_PARTITION_LIMIT, &settings->summary_partition_limit},
        {BG_PROPERTY_PREVIOUS_VERSIONS_MAX, &settings->previous_versions_max},
    };
    for (size_t i = 0; i < BG_COUNT_OF(numbers); i++) {
        BG_TRY(bg_properties_get_int(properties, numbers[i].key, 0, INT64_MAX / 2, numbers[i].value, error));
    }
    settings->previous_versions_max = BG_MAX(settings->previous_versions_max, 1);

    BG_TRY(bg_properties_get_bool(properties, BG_PROPERTY_MANIFEST_MERGE_ENABLED, &settings->merges_manifests,
                                  error));
    return bg_properties_get_bool(properties, BG_PROPERTY_DELETE_AFTER_COMMIT,
                                  &settings->deletes_old_metadata, error);
}

static bergy_status check_name_mapping(const bergy_properties *properties, bergy_error *error) {
    const char *json = bergy_properties_get(properties, BG_PROPERTY_NAME_MAPPING);
    bg_arena arena = {0};
    const bg_name_mapping *mapping;
    const bergy_status status = json ? bg_name_mapping_parse(json, &arena, &mapping, error) : BERGY_OK;
    bg_arena_release(&arena);
    return bg_error_blame_argument(status, error, "the property " BG_PROPERTY_NAME_MAPPING);
}

bergy_status bg_commit_check_properties(const bergy_properties *properties, bergy_error *error) {
    bg_commit_settings settings;
    bg_avro_compression compression;
    BG_TRY(bg_commit_settings_read(properties, &settings, error));
    BG_TRY(bg_properties_get_bool(properties, BG_PROPERTY_GC_ENABLED, &(bool){true}, error));
    BG_TRY(bg_row_rules_check(properties, error));
    BG_TRY(check_name_mapping(properties, error));
    BG_TRY(bg_manifest_compression(properties, &compression, error));
    return bg_write_check_properties(properties, error);
}
