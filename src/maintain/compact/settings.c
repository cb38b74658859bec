#include "maintain/compact/settings.h"

#include "base/text.h"
#include "write/keys.h"
#include "write/order_keys.h"

#include <inttypes.h>

#define TARGET_SIZE "target-file-size-bytes"
#define MIN_SIZE "min-file-size-bytes"
#define MAX_SIZE "max-file-size-bytes"
#define MIN_INPUT_FILES "min-input-files"
#define MAX_GROUP_SIZE "max-file-group-size-bytes"
#define MAX_GROUP_FILES "max-file-group-input-files"
#define MAX_FILES "max-files-to-rewrite"
#define DELETE_FILE_THRESHOLD "delete-file-threshold"
#define DELETE_RATIO_THRESHOLD "delete-ratio-threshold"
#define REMOVE_DANGLING "remove-dangling-deletes"
#define MAX_CONCURRENT "max-concurrent-file-group-rewrites"
#define PARTIAL_PROGRESS "partial-progress.enabled"
#define MAX_COMMITS "partial-progress.max-commits"
#define MAX_FAILED_COMMITS "partial-progress.max-failed-commits"
#define JOB_ORDER "rewrite-job-order"
#define USE_STARTING_NUMBER "use-starting-sequence-number"
#define OUTPUT_SPEC "output-spec-id"

#define MIN_SIZE_RATIO 0.75
#define MAX_SIZE_RATIO 1.8
/* Files may be this much over the target to spare a small one. */
#define STRETCH_RATIO 1.1
#define LARGEST_SIZE (INT64_MAX / 4)

const char *const bg_compaction_option_keys[] = {
    TARGET_SIZE,
    MIN_SIZE,
    MAX_SIZE,
    MIN_INPUT_FILES,
    MAX_GROUP_SIZE,
    MAX_GROUP_FILES,
    MAX_FILES,
    DELETE_FILE_THRESHOLD,
    DELETE_RATIO_THRESHOLD,
    BG_OPTION_REWRITE_ALL,
    REMOVE_DANGLING,
    MAX_CONCURRENT,
    PARTIAL_PROGRESS,
    MAX_COMMITS,
    MAX_FAILED_COMMITS,
    JOB_ORDER,
    USE_STARTING_NUMBER,
    OUTPUT_SPEC,
    NULL,
};

static const bg_compaction_settings defaults = {
    .target_size = BG_DEFAULT_TARGET_FILE_SIZE,
    .min_input_files = 5,
    .max_group_size = INT64_C(100) << 30,
    .max_group_files = INT64_MAX,
    .max_files = INT64_MAX,
    .delete_file_threshold = INT32_MAX,
    .delete_ratio_threshold = 0.3,
    .removes_dangling_deletes = true,
    .uses_starting_sequence_number = true,
    .max_concurrent_groups = 5,
    .max_commits = 10,
    .max_failed_commits = INT64_MAX,
};

static bergy_status read_sizes(const bg_rewrite *rewrite, bg_compaction_settings *settings) {
    const bergy_properties *options = rewrite->options.options;
    bergy_error *error = rewrite->error;
    BG_TRY(bg_properties_get_int(&rewrite->start->properties, BG_KEY_TARGET_FILE_SIZE, 1, INT64_MAX,
                                 &settings->target_size, error));
    BG_TRY(bg_properties_get_int(options, TARGET_SIZE, 1, INT64_MAX, &settings->target_size, error));
    settings->target_size = BG_MIN(settings->target_size, LARGEST_SIZE);
    settings->min_size = (int64_t)((double)settings->target_size * MIN_SIZE_RATIO);
    settings->max_size = (int64_t)((double)settings->target_size * MAX_SIZE_RATIO);
    BG_TRY(bg_properties_get_int(options, MIN_SIZE, 0, INT64_MAX, &settings->min_size, error));
    BG_TRY(bg_properties_get_int(options, MAX_SIZE, 1, INT64_MAX, &settings->max_size, error));
    if (settings->min_size >= settings->target_size || settings->target_size >= settings->max_size) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       TARGET_SIZE " (%" PRId64 ") must lie between " MIN_SIZE " (%" PRId64 ") and " MAX_SIZE
                                   " (%" PRId64 ")",
                       settings->target_size, settings->min_size, settings->max_size);
    }
    return BERGY_OK;
}

static bergy_status read_thresholds(const bergy_properties *options, bg_compaction_settings *settings,
                                    bergy_error *error) {
    const struct {
        const char *key;
        int64_t minimum;
        int64_t *value;
    } numbers[] = {
        {MIN_INPUT_FILES, 1, &settings->min_input_files},
        {MAX_GROUP_SIZE, 1, &settings->max_group_size},
        {MAX_GROUP_FILES, 1, &settings->max_group_files},
        {MAX_FILES, 1, &settings->max_files},
        {DELETE_FILE_THRESHOLD, 0, &settings->delete_file_threshold},
        {MAX_CONCURRENT, 1, &settings->max_concurrent_groups},
        {MAX_COMMITS, 1, &settings->max_commits},
        {MAX_FAILED_COMMITS, 0, &settings->max_failed_commits},
    };
    for (size_t i = 0; i < BG_COUNT_OF(numbers); i++) {
        BG_TRY(bg_properties_get_int(options, numbers[i].key, numbers[i].minimum, INT64_MAX, numbers[i].value,
                                     error));
    }

    const char *text = bergy_properties_get(options, DELETE_RATIO_THRESHOLD);
    double *ratio = &settings->delete_ratio_threshold;
    if (text && !(bg_parse_double(bg_bytes_of_text(text), ratio) && *ratio > 0 && *ratio <= 1)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       DELETE_RATIO_THRESHOLD " is '%s', but must be above 0 and at most 1", text);
    }
    BG_TRY(bg_properties_get_bool(options, REMOVE_DANGLING, &settings->removes_dangling_deletes, error));
    BG_TRY(bg_properties_get_bool(options, USE_STARTING_NUMBER, &settings->uses_starting_sequence_number,
                                  error));
    return bg_properties_get_bool(options, PARTIAL_PROGRESS, &settings->has_partial_progress, error);
}

static bergy_status read_job_order(const bergy_properties *options, bg_job_order *order, bergy_error *error) {
    static const char *const names[] = {"none", "bytes-asc", "bytes-desc", "files-asc", "files-desc"};
    const char *text = bergy_properties_get(options, JOB_ORDER);
    for (size_t i = 0; i < BG_COUNT_OF(names); i++) {
        if (!text || bg_equal_ignoring_case(bg_bytes_of_text(text), names[i])) {
            *order = (bg_job_order)i;
            return BERGY_OK;
        }
    }
    return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                   JOB_ORDER " is '%s', but must be none, bytes-asc, bytes-desc, files-asc or files-desc",
                   text);
}

static bergy_status read_spec(const bg_rewrite *rewrite, bg_compaction_settings *settings) {
    int64_t id = rewrite->start->spec->id;
    BG_TRY(bg_properties_get_int(rewrite->options.options, OUTPUT_SPEC, 0, INT32_MAX, &id, rewrite->error));
    settings->spec = bg_metadata_find_spec(rewrite->start, (int32_t)id);
    if (!settings->spec) {
        return BG_FAIL(rewrite->error, BERGY_INVALID_ARGUMENT, "it has no partition spec %" PRId64, id);
    }
    return bg_partition_spec_check_writable(settings->spec, rewrite->error);
}

static bergy_status read_order(bg_rewrite *rewrite, bg_compaction_settings *settings) {
    static const bg_curve curves[] = {[BERGY_REWRITE_Z_ORDER] = BG_CURVE_Z,
                                      [BERGY_REWRITE_HILBERT] = BG_CURVE_HILBERT};
    const bergy_rewrite_options *options = &rewrite->options;
    const bg_type *columns = rewrite->start->schema->root.type;
    bg_arena *arena = &rewrite->reading.arena;
    if ((unsigned)options->strategy >= BG_COUNT_OF(curves)) {
        return BG_FAIL(rewrite->error, BERGY_INVALID_ARGUMENT, "%d is no strategy", (int)options->strategy);
    }
    settings->sorts = options->strategy != BERGY_REWRITE_BIN_PACK || options->sort_by_count > 0;
    if (!settings->sorts) {
        return BERGY_OK;
    }

    bg_sort_order order = *rewrite->start->sort_order;
    if (options->sort_by_count > 0) {
        BG_TRY(bg_sort_order_from_terms(options->sort_by, options->sort_by_count, columns, arena, &order,
                                        rewrite->error));
    }
    if (order.field_count == 0) {
        return BG_FAIL(rewrite->error, BERGY_INVALID_ARGUMENT,
                       "it has no sort order, so name the columns to sort by");
    }
    const bg_row_order wanted = {order.fields, order.field_count, curves[options->strategy]};
    BG_TRY(bg_row_order_check(&wanted, columns, rewrite->error));
    if (wanted.curve != BG_CURVE_NONE || !bg_sort_order_is_same(&order, rewrite->start->sort_order)) {
        settings->other_order = bg_arena_copy(arena, &wanted, sizeof wanted);
        BG_TRY_ALLOC(settings->other_order, rewrite->error);
    }
    return BERGY_OK;
}

bergy_status bg_compaction_settings_read(bg_rewrite *rewrite, bg_compaction_settings *settings) {
    const bergy_properties *options = rewrite->options.options;
    *settings = defaults;
    BG_TRY(read_sizes(rewrite, settings));
    BG_TRY(read_thresholds(options, settings, rewrite->error));
    BG_TRY(read_job_order(options, &settings->job_order, rewrite->error));
    BG_TRY(read_spec(rewrite, settings));
    BG_TRY(read_order(rewrite, settings));

    /* No file tells whether it is in an order that is not the table's. Saying no to all leaves it to the
     * sizes. */
    settings->rewrites_all = settings->other_order != NULL;
    settings->sorts &= !bergy_properties_get(options, BG_OPTION_REWRITE_ALL);
    return bg_properties_get_bool(options, BG_OPTION_REWRITE_ALL, &settings->rewrites_all, rewrite->error);
}

int64_t bg_compaction_file_count(const bg_compaction_settings *settings, int64_t size) {
    const int64_t whole = size / settings->target_size;
    const int64_t remainder = size % settings->target_size;
    if (whole == 0) {
        return 1;
    }
    const double largest = BG_MIN((double)settings->target_size * STRETCH_RATIO,
                                  ((double)settings->target_size + (double)settings->max_size) / 2);
    const bool stretches = remainder <= settings->min_size && (double)size / (double)whole < largest;
    return stretches ? whole : whole + 1;
}
