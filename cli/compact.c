/* The command that rewrites data files, position deletes or manifests. */
#include "maintenance.h"

static const char *const strategies[] = {[BERGY_REWRITE_BIN_PACK] = "binpack",
                                         [BERGY_REWRITE_SORT] = "sort",
                                         [BERGY_REWRITE_Z_ORDER] = "zorder",
                                         [BERGY_REWRITE_HILBERT] = "hilbert"};

static const option_spec deletes_option = {"position-deletes", NULL,
                                           "rewrite position deletes, not data files"};
static const option_spec manifests_option = {"manifests", NULL, "rewrite manifests, not data files"};
static const option_spec files_option = {"where", "FILTER", "only the files that may hold a matching row"};
static const option_spec strategy_option = {
    "strategy", "NAME", "binpack (the default), sort, zorder or hilbert", CHOICES(strategies)};
static const option_spec order_option = {"sort-by", "TERMS",
                                         "the order or the curve's columns, such as \"region,ts desc\""};
static const option_spec any_option = {"option", "KEY=VALUE",
                                       "any of Spark's options, by its name; may be repeated"};

/* These are named as the library's options are. */
static const option_spec target_option = {"target-file-size-bytes", "N", "by default, the table's"};
static const option_spec min_size_option = {"min-file-size-bytes", "N", "smaller files are joined"};
static const option_spec max_size_option = {"max-file-size-bytes", "N", "larger files are split"};
static const option_spec min_files_option = {"min-input-files", "N",
                                             "so many small files are worth joining (default: 5)"};
static const option_spec delete_files_option = {"delete-file-threshold", "N",
                                                "rewrite a file with so many delete files"};
static const option_spec delete_ratio_option = {
    "delete-ratio-threshold", "R", "rewrite a file with this share of deleted rows (default: 0.3)"};
static const option_spec rewrite_all_option = {"rewrite-all", NULL, "rewrite whatever the sizes and counts"};
static const option_spec partial_option = {"partial-progress", NULL,
                                           "commit in parts, so that a conflict loses only one"};

#define THRESHOLD_OPTIONS                                                                                    \
    &target_option, &min_size_option, &max_size_option, &min_files_option, &delete_files_option,             \
        &delete_ratio_option
#define DATA_OPTIONS &files_option, &strategy_option, &order_option, THRESHOLD_OPTIONS, &partial_option

static bergy_status check_kind(invocation *call) {
    const bool wants_deletes = option(call, &deletes_option);
    const bool wants_manifests = option(call, &manifests_option);
    if (wants_deletes && wants_manifests) {
        return MISUSE(call, "give --position-deletes or --manifests, not both");
    }
    for (const option_spec *const *spec = OPTIONS(DATA_OPTIONS); *spec; spec++) {
        if ((wants_deletes || wants_manifests) && option(call, *spec)) {
            return MISUSE(call, "--%s is only for data files", (*spec)->name);
        }
    }
    return BERGY_OK;
}

static bergy_status read_settings(invocation *call, bergy_properties *settings) {
    size_t position = 0;
    for (const char *text; (text = next_value(call, &any_option, &position));) {
        const char *key;
        const char *value;
        TRY(split_pair(call, &any_option, text, &key, &value));
        TRY(bergy_properties_set(settings, key, value, &call->error));
    }
    for (const option_spec *const *spec = OPTIONS(THRESHOLD_OPTIONS, &rewrite_all_option); *spec; spec++) {
        const char *value = option(call, *spec);
        TRY(value
                ? bergy_properties_set(settings, (*spec)->name, (*spec)->value ? value : "true", &call->error)
                : BERGY_OK);
    }
    return option(call, &partial_option)
               ? bergy_properties_set(settings, "partial-progress.enabled", "true", &call->error)
               : BERGY_OK;
}

static bergy_status compact(invocation *call, bergy_properties *settings) {
    bergy_write_options write;
    size_t strategy;
    word_list order;
    TRY(check_kind(call));
    TRY(read_settings(call, settings));
    TRY(option_choice(call, &strategy_option, &strategy));
    TRY(option_list(call, &order_option, &order));
    TRY(read_write_options(call, &write));
    TRY(open_table(call));

    const bergy_rewrite_options options = {
        .size = sizeof options,
        .is_dry_run = option(call, &dry_run_option),
        .branch = write.branch,
        .snapshot_properties = write.snapshot_properties,
        .monitor = watch_work("Compacting", "row"),
        .options = settings,
        .filter = write.filter,
        .strategy = (bergy_rewrite_strategy)strategy,
        .sort_by = order.items,
        .sort_by_count = order.count,
    };
    bergy_maintenance_report report = BERGY_INIT(bergy_maintenance_report);
    if (option(call, &deletes_option)) {
        TRY(bergy_table_rewrite_position_deletes(call->table, &options, &report, &call->error));
    } else if (option(call, &manifests_option)) {
        TRY(bergy_table_rewrite_manifests(call->table, &options, &report, &call->error));
    } else {
        TRY(bergy_table_rewrite_data_files(call->table, &options, &report, &call->error));
    }
    print_maintenance_report(call, &report, NULL);
    return BERGY_OK;
}

static bergy_status run_compact(invocation *call) {
    bergy_properties *settings;
    TRY(bergy_properties_create(&settings, &call->error));
    const bergy_status status = compact(call, settings);
    bergy_properties_free(settings);
    return status;
}

const command compact_command = {
    "compact",
    "TABLE",
    1,
    1,
    OPTIONS(DATA_OPTIONS, &rewrite_all_option, &any_option, &deletes_option, &manifests_option, WRITE_OPTIONS,
            &dry_run_option),
    "join small files, fold deletes in, and sort rows",
    EXAMPLES("compact shop.orders --strategy zorder --sort-by region,ts",
             "compact shop.orders --where \"ts >= '2026-07-01'\" --dry-run"),
    run_compact,
};
