/* The health check, and those of its findings that come from dry runs. */
#include "base/resources.h"
#include "base/sized.h"
#include "maintain/health/checkup.h"

#define FOLD_ALL_DELETES " --delete-file-threshold 1"
#define ANY_SMALL_SIZE {"min-file-size-bytes", "0"}
#define ANY_DELETED_SHARE {"delete-ratio-threshold", "1"}

static bergy_status try_rewrite(bg_checkup *checkup, bg_rewriter *rewrite, bergy_properties settings,
                                bergy_maintenance_report *report) {
    const bergy_rewrite_options options = {sizeof options, true, .monitor = checkup->options.monitor,
                                           .options = &settings};
    *report = (bergy_maintenance_report)BERGY_INIT(bergy_maintenance_report);
    bergy_error failure;
    const bergy_status status = rewrite(checkup->table, &options, report, &failure);
    /* What Bergy cannot rewrite, no command would mend. */
    return status == BERGY_OK || status == BERGY_UNSUPPORTED ? BERGY_OK
                                                             : bg_error_copy(checkup->error, &failure);
}

#define SETTINGS(...)                                                                                        \
    ((bergy_properties){(bg_property[]){__VA_ARGS__}, BG_COUNT_OF(((bg_property[]){__VA_ARGS__}))})
#define NO_SETTINGS ((bergy_properties){0})
#define SAY(checkup, ...) bg_arena_format(&(checkup)->arena, __VA_ARGS__)

static bergy_status judge_file_sizes(bg_checkup *checkup) {
    bergy_maintenance_report would;
    BG_TRY(try_rewrite(checkup, bergy_table_rewrite_data_files,
                       SETTINGS(BG_ANY_LARGE_SIZE, ANY_DELETED_SHARE), &would));
    const bg_diagnosis found = {
        "small_files",
        SAY(checkup, "%" PRId64 " small data files would fit in about %" PRId64 ".", would.data_files_removed,
            would.data_files_added),
        bg_checkup_compact_command(checkup, ""),
        {{"data_files", would.data_files_removed},
         {"data_files_after", would.data_files_added},
         {"bytes", would.bytes_removed}},
    };
    return would.data_files_removed > would.data_files_added ? bg_checkup_tell(checkup, &found) : BERGY_OK;
}

static bool has_position_deletes(const bg_checkup *checkup) {
    return checkup->census.report.position_delete_files + checkup->census.report.deletion_vectors > 0;
}

static bergy_status judge_deleted_rows(bg_checkup *checkup) {
    const bool is_heavy = bg_census_has_position_load(&checkup->census);
    const bergy_properties settings = is_heavy ? SETTINGS(ANY_SMALL_SIZE, BG_ANY_LARGE_SIZE, BG_ANY_DELETE)
                                               : SETTINGS(ANY_SMALL_SIZE, BG_ANY_LARGE_SIZE);
    bergy_maintenance_report would = {0};
    BG_TRY(has_position_deletes(checkup)
               ? try_rewrite(checkup, bergy_table_rewrite_data_files, settings, &would)
               : BERGY_OK);
    const bg_diagnosis found = {
        "deleted_rows",
        SAY(checkup, "Deletes hide a large share of the rows of %" PRId64 " data file%s.",
            BG_PLURAL(would.data_files_removed)),
        bg_checkup_compact_command(checkup, is_heavy ? FOLD_ALL_DELETES : ""),
        {{"data_files", would.data_files_removed}, {"bytes", would.bytes_removed}},
    };
    return would.data_files_removed > 0 ? bg_checkup_tell(checkup, &found) : BERGY_OK;
}

static bergy_status judge_position_deletes(bg_checkup *checkup) {
    bergy_maintenance_report would = {0};
    BG_TRY(has_position_deletes(checkup)
               ? try_rewrite(checkup, bergy_table_rewrite_position_deletes, NO_SETTINGS, &would)
               : BERGY_OK);
    const bg_diagnosis found = {
        "scattered_deletes",
        SAY(checkup,
            "The position deletes of %" PRId64 " data file%s are scattered, shared or in an older form.",
            BG_PLURAL(would.delete_files_added)),
        bg_checkup_compact_command(checkup, " --position-deletes"),
        {{"data_files", would.delete_files_added}, {"delete_files", would.delete_files_removed}},
    };
    return would.delete_files_added > 0 ? bg_checkup_tell(checkup, &found) : BERGY_OK;
}

static bergy_status judge_equality_deletes(bg_checkup *checkup) {
    const bg_census *census = &checkup->census;
    const bg_diagnosis found = {
        "equality_deletes",
        SAY(checkup, "Readers test rows against %" PRId64 " key%s in %" PRId64 " equality delete file%s.",
            BG_PLURAL(census->equality_delete_rows), BG_PLURAL(census->report.equality_delete_files)),
        bg_checkup_compact_command(checkup, FOLD_ALL_DELETES),
        {{"delete_files", census->report.equality_delete_files}, {"rows", census->equality_delete_rows}},
    };
    return bg_census_has_equality_load(census) ? bg_checkup_tell(checkup, &found) : BERGY_OK;
}

static bergy_status judge_dangling_deletes(bg_checkup *checkup) {
    bergy_maintenance_report would = {0};
    BG_TRY(has_position_deletes(checkup) || checkup->census.report.equality_delete_files > 0
               ? try_rewrite(checkup, bergy_table_rewrite_data_files,
                             SETTINGS(ANY_SMALL_SIZE, BG_ANY_LARGE_SIZE, ANY_DELETED_SHARE), &would)
               : BERGY_OK);
    const bg_diagnosis found = {
        "dangling_deletes",
        SAY(checkup, "No live row needs %" PRId64 " of the delete files.", would.delete_files_removed),
        bg_checkup_compact_command(checkup, ""),
        {{"delete_files", would.delete_files_removed}},
    };
    return would.delete_files_removed > 0 ? bg_checkup_tell(checkup, &found) : BERGY_OK;
}

static bergy_status judge_manifests(bg_checkup *checkup) {
    bergy_maintenance_report would;
    BG_TRY(try_rewrite(checkup, bergy_table_rewrite_manifests, NO_SETTINGS, &would));
    const bg_diagnosis found = {
        "small_manifests",
        SAY(checkup, "%" PRId64 " manifests would fit in about %" PRId64 ".", would.manifests_removed,
            would.manifests_added),
        bg_checkup_command(checkup, "compact", " --manifests"),
        {{"manifests", would.manifests_removed}, {"manifests_after", would.manifests_added}},
    };
    const bool is_worthwhile = would.manifests_removed - would.manifests_added >= BG_MANY_SPARE_MANIFESTS;
    return is_worthwhile ? bg_checkup_tell(checkup, &found) : BERGY_OK;
}

static bergy_status try_cleanup(bg_checkup *checkup, bg_cleaner *clean, bergy_maintenance_report *report) {
    const bergy_cleanup_options options = {sizeof options, true, checkup->options.monitor};
    bool is_allowed;
    *report = (bergy_maintenance_report)BERGY_INIT(bergy_maintenance_report);
    BG_TRY(bg_allows_cleanup(checkup->metadata, &is_allowed, checkup->error));
    return is_allowed ? clean(checkup->table, &options, report, NULL, checkup->error) : BERGY_OK;
}

static bergy_status judge_branches(bg_checkup *checkup) {
    bergy_maintenance_report would;
    BG_TRY(try_cleanup(checkup, bergy_table_sweep_branches, &would));
    const bg_diagnosis found = {
        "leaked_branches",
        SAY(checkup, "Audits that never finished left %" PRId64 " branch%s.", would.refs_removed,
            would.refs_removed == 1 ? "" : "es"),
        bg_checkup_command(checkup, "sweep", " --yes"),
        {{"branches", would.refs_removed},
         {"snapshots", would.snapshots_removed},
         {"bytes", would.bytes_removed}},
    };
    return would.refs_removed > 0 ? bg_checkup_tell(checkup, &found) : BERGY_OK;
}

static bergy_status judge_snapshots(bg_checkup *checkup) {
    bergy_maintenance_report would;
    BG_TRY(try_cleanup(checkup, bergy_table_expire_snapshots, &would));
    const bg_diagnosis found = {
        "old_snapshots",
        SAY(checkup, "The table's retention has run out for %" PRId64 " snapshot%s.",
            BG_PLURAL(would.snapshots_removed)),
        bg_checkup_command(checkup, "expire", " --yes"),
        {{"snapshots", would.snapshots_removed},
         {"refs", would.refs_removed},
         {"bytes", would.bytes_removed}},
    };
    return would.snapshots_removed > 0 ? bg_checkup_tell(checkup, &found) : BERGY_OK;
}

static bergy_status examine(bg_checkup *checkup) {
    static bergy_status (*const judges[])(bg_checkup *checkup) = {
        judge_file_sizes,       judge_deleted_rows, judge_position_deletes,      judge_equality_deletes,
        judge_dangling_deletes, judge_manifests,    bg_checkup_judge_statistics, bg_checkup_judge_overlap,
        judge_branches,         judge_snapshots,
    };
    BG_TRY(bg_table_check_writable(checkup->table, checkup->error));
    BG_TRY(bg_checkup_name_target(checkup));
    checkup->census.wants_spread = checkup->options.on_spread;
    BG_TRY(bg_checkup_begin(checkup));
    if (checkup->options.on_spread) {
        const bergy_file_spread spread = bg_spread_finish(&checkup->census.spread);
        checkup->options.on_spread(checkup->options.context, &spread);
    }
    for (size_t i = 0; i < BG_COUNT_OF(judges); i++) {
        BG_TRY(bg_monitor_report(&checkup->options.monitor, 0, -1, checkup->error));
        BG_TRY(judges[i](checkup));
    }
    return BERGY_OK;
}

bergy_status bergy_table_health(bergy_table *table, const bergy_health_options *options,
                                bergy_health_report *report, bergy_error *error) {
    bg_checkup checkup = {table, .error = error};
    bg_sized_read(&checkup.options, sizeof checkup.options, options);
    const bergy_status status = examine(&checkup);
    bg_sized_write(report, &checkup.census.report, sizeof checkup.census.report);
    bg_checkup_end(&checkup);
    BG_TRY_IN(status, error, "cannot check the health of %s", table->name);
    return BERGY_OK;
}
