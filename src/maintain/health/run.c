/* Routine maintenance. Branches go first, since they hold snapshots. Position deletes come before data files:
 * only once each file has its own does compaction see how many of its rows they hide. Manifests follow, and
 * expiry comes after all that makes a snapshot. A rewrite runs only while its dry run shows a gain, so that a
 * second run finds nothing to do. */
#include "base/resources.h"
#include "base/sized.h"
#include "maintain/expired.h"
#include "maintain/health/checkup.h"
#include "spec/table_properties.h"

/* Joined files and manifests are smaller than their sources, so they may be worth joining again. */
#define MOST_PASSES 4
#define MOST_SETTINGS 4

typedef struct step_run {
    bergy_table *table;
    const bergy_maintain_options *options;
    bergy_metadata *start;
    bg_property settings[MOST_SETTINGS];
    size_t setting_count;
    bergy_maintenance_report report;
    bool is_refused;
    bergy_error error;
} step_run;

typedef bool gain_test(const bergy_maintenance_report *would);

static void add_report(bergy_maintenance_report *sum, const bergy_maintenance_report *pass) {
    sum->data_files_removed += pass->data_files_removed;
    sum->data_files_added += pass->data_files_added;
    sum->delete_files_removed += pass->delete_files_removed;
    sum->delete_files_added += pass->delete_files_added;
    sum->manifests_removed += pass->manifests_removed;
    sum->manifests_added += pass->manifests_added;
    sum->bytes_removed = bg_add_counts(sum->bytes_removed, pass->bytes_removed);
    sum->bytes_added = bg_add_counts(sum->bytes_added, pass->bytes_added);
    sum->files_failed += pass->files_failed;
}

static bool has_removed(const bergy_maintenance_report *report) {
    return report->data_files_removed || report->delete_files_removed || report->manifests_removed ||
           report->other_files_removed || report->snapshots_removed || report->refs_removed;
}

static bergy_status rewrite_once(step_run *step, bg_rewriter *rewrite, bool is_dry_run,
                                 bergy_maintenance_report *report) {
    const bergy_rewrite_options options = {sizeof options, is_dry_run, .monitor = step->options->monitor,
                                           .options =
                                               &(bergy_properties){step->settings, step->setting_count}};
    *report = (bergy_maintenance_report)BERGY_INIT(bergy_maintenance_report);
    return rewrite(step->table, &options, report, &step->error);
}

static bergy_status rewrite_while_gainful(step_run *step, bg_rewriter *rewrite, gain_test *has_gain) {
    for (int pass = 0; pass < MOST_PASSES && step->report.files_failed == 0; pass++) {
        bergy_maintenance_report report;
        BG_TRY(rewrite_once(step, rewrite, true, &report));
        if (!has_gain(&report)) {
            break;
        }
        if (step->options->is_dry_run) {
            step->report = report;
            break;
        }
        BG_TRY(rewrite_once(step, rewrite, false, &report));
        add_report(&step->report, &report);
    }
    return BERGY_OK;
}

static bool leaves_fewer_deletes(const bergy_maintenance_report *would) {
    return would->delete_files_removed > 0;
}

static bool leaves_fewer_files(const bergy_maintenance_report *would) {
    return would->data_files_removed > would->data_files_added || leaves_fewer_deletes(would);
}

static bool leaves_far_fewer_manifests(const bergy_maintenance_report *would) {
    const int64_t spare = would->manifests_removed - would->manifests_added;
    return spare > 0 && spare >= BG_MIN(would->manifests_added, BG_MANY_SPARE_MANIFESTS);
}

static void add_setting(step_run *step, bg_property setting) {
    step->settings[step->setting_count++] = setting;
}

static bergy_status choose_settings(step_run *step, bg_checkup *checkup) {
    bg_overlap overlap;
    BG_TRY(bg_checkup_begin(checkup));
    BG_TRY(bg_checkup_measure_overlap(checkup, &overlap));
    add_setting(step, (bg_property)BG_ANY_LARGE_SIZE);
    if (bg_census_has_equality_load(&checkup->census) || bg_census_has_position_load(&checkup->census)) {
        add_setting(step, (bg_property)BG_ANY_DELETE);
    }
    if (overlap.partition_count > 0) {
        add_setting(step, (bg_property){"min-input-files", "3"}); /* BG_HARMFUL_DEPTH */
    }
    return BERGY_OK;
}

static bergy_status rewrite_data_files(step_run *step) {
    bg_checkup checkup = {step->table, .error = &step->error};
    bergy_status status = choose_settings(step, &checkup);
    if (checkup.metadata) {
        status = bg_table_excuse_expiry(step->table, checkup.metadata, status, &step->error);
    }
    bg_checkup_end(&checkup);
    BG_TRY(status);

    status = rewrite_while_gainful(step, bergy_table_rewrite_data_files, leaves_fewer_files);
    if (status != BERGY_COMMIT_CONFLICT) {
        return status;
    }
    /* Else one busy partition would keep all others from ever being compacted. */
    add_setting(step, (bg_property){"partial-progress.enabled", "true"});
    BG_TRY(rewrite_while_gainful(step, bergy_table_rewrite_data_files, leaves_fewer_files));
    return step->report.files_failed > 0 && !has_removed(&step->report)
               ? BG_FAIL(&step->error, BERGY_COMMIT_CONFLICT,
                         "other writers keep changing the files to rewrite")
               : BERGY_OK;
}

static bergy_status rewrite_position_deletes(step_run *step) {
    return rewrite_while_gainful(step, bergy_table_rewrite_position_deletes, leaves_fewer_deletes);
}

static bergy_status rewrite_manifests(step_run *step) {
    return rewrite_while_gainful(step, bergy_table_rewrite_manifests, leaves_far_fewer_manifests);
}

static bergy_status clean_up(step_run *step, bg_cleaner *clean) {
    const bergy_cleanup_options options = {sizeof options, step->options->is_dry_run, step->options->monitor};
    bool is_allowed;
    BG_TRY(bg_allows_cleanup(step->start, &is_allowed, &step->error));
    step->is_refused = !is_allowed;
    if (!is_allowed) {
        return BG_FAIL(&step->error, BERGY_INVALID_ARGUMENT,
                       "the table sets " BG_PROPERTY_GC_ENABLED "=false");
    }
    bergy_cleanup_details details = {sizeof details};
    BG_TRY(clean(step->table, &options, &step->report, &details, &step->error));
    bergy_names_free(details.names);
    const bergy_status status = details.failure.status == BERGY_NO_MEMORY ? BERGY_NO_MEMORY : BERGY_IO_FAILED;
    return step->report.files_failed > 0
               ? BG_FAIL(&step->error, status, "cannot delete %" PRId64 " file%s of %s: %s",
                         BG_PLURAL(step->report.files_failed), step->table->name, details.failure.message)
               : BERGY_OK;
}

static bergy_status sweep_branches(step_run *step) {
    return clean_up(step, bergy_table_sweep_branches);
}

static bergy_status expire_snapshots(step_run *step) {
    return clean_up(step, bergy_table_expire_snapshots);
}

static bergy_status remove_orphan_files(step_run *step) {
    const bergy_status status = clean_up(step, bergy_table_remove_orphan_files);
    /* It is given no argument, so this is a folder whose orphans cannot be told. */
    step->is_refused |= status == BERGY_INVALID_ARGUMENT;
    return status;
}

static const struct step {
    const char *name;
    bergy_status (*run)(step_run *step);
} steps[] = {
    {"sweep_branches", sweep_branches},         {"rewrite_position_deletes", rewrite_position_deletes},
    {"rewrite_data_files", rewrite_data_files}, {"rewrite_manifests", rewrite_manifests},
    {"expire_snapshots", expire_snapshots},     {"remove_orphan_files", remove_orphan_files},
};

static bool gives_way(const step_run *step, bergy_status status) {
    return step->is_refused || status == BERGY_COMMIT_CONFLICT || status == BERGY_UNSUPPORTED;
}

static void tell(const bergy_maintain_options *options, bergy_step_result result) {
    result.size = sizeof result;
    if (options->on_step) {
        options->on_step(options->context, &result);
    }
}

static bergy_status run_step(bergy_table *table, const struct step *which,
                             const bergy_maintain_options *options, bergy_error *error) {
    step_run step = {table, options, .report = BERGY_INIT(bergy_maintenance_report)};
    BG_TRY(bg_monitor_report(&options->monitor, 0, -1, error));
    bergy_status status = bergy_table_refresh(table, &step.error);
    bergy_table_metadata(table, &step.start);
    status = status == BERGY_OK ? which->run(&step) : status;

    bergy_step_outcome outcome = has_removed(&step.report) ? BERGY_STEP_DONE : BERGY_STEP_UNNEEDED;
    if (status != BERGY_OK) {
        outcome = gives_way(&step, status) ? BERGY_STEP_SKIPPED : BERGY_STEP_FAILED;
    }
    bergy_metadata_free(step.start);
    tell(options, (bergy_step_result){0, table->name, which->name, outcome,
                                      status == BERGY_OK ? NULL : step.error.message, &step.report});
    return outcome == BERGY_STEP_FAILED ? bg_error_copy(error, &step.error) : BERGY_OK;
}

bergy_status bergy_table_maintain(bergy_table *table, const bergy_maintain_options *options,
                                  bergy_error *error) {
    bergy_maintain_options own;
    bg_sized_read(&own, sizeof own, options);
    BG_TRY(bg_table_check_writable(table, error));
    for (size_t i = 0; i < BG_COUNT_OF(steps); i++) {
        BG_TRY(run_step(table, &steps[i], &own, error));
    }
    return BERGY_OK;
}

typedef struct tour {
    bergy_catalog *catalog;
    bergy_maintain_options options;
    bergy_error first_failure;
    bergy_error error;
} tour;

static bergy_status visit_table(tour *state, const char *name) {
    bergy_table *table = NULL;
    bergy_status status = bergy_catalog_load_table(state->catalog, name, &table, &state->error);
    if (status == BERGY_NO_SUCH_TABLE) {
        return BERGY_OK; /* dropped or renamed since the listing */
    }
    if (status == BERGY_OK) {
        status = bergy_table_maintain(table, &state->options, &state->error);
        bergy_table_free(table);
    } else {
        const bergy_maintenance_report nothing = BERGY_INIT(bergy_maintenance_report);
        tell(&state->options,
             (bergy_step_result){0, name, "load", BERGY_STEP_FAILED, state->error.message, &nothing});
    }
    if (status != BERGY_OK && state->first_failure.status == BERGY_OK) {
        (void)bg_error_copy(&state->first_failure, &state->error);
    }
    return status == BERGY_CANCELLED ? status : BERGY_OK;
}

static bergy_status visit_namespace(tour *state, const char *name) {
    bergy_names *tables = NULL;
    bergy_names *children = NULL;
    bergy_status status;
    BG_TRY_OR_DONE(bergy_catalog_list_tables(state->catalog, name, &tables, &state->error));
    BG_TRY_OR_DONE(bergy_catalog_list_namespaces(state->catalog, name, &children, &state->error));
    for (size_t i = 0; i < tables->count; i++) {
        BG_TRY_OR_DONE(visit_table(state, tables->items[i]));
    }
    for (size_t i = 0; status == BERGY_OK && i < children->count; i++) {
        status = visit_namespace(state, children->items[i]);
        status = status == BERGY_NO_SUCH_NAMESPACE ? BERGY_OK : status;
    }
done:
    bergy_names_free(children);
    bergy_names_free(tables);
    return status;
}

bergy_status bergy_catalog_maintain(bergy_catalog *catalog, const char *namespace_name,
                                    const bergy_maintain_options *options, bergy_error *error) {
    tour state = {catalog};
    bg_sized_read(&state.options, sizeof state.options, options);
    if (visit_namespace(&state, namespace_name) != BERGY_OK) {
        return bg_error_copy(error, &state.error);
    }
    return state.first_failure.status == BERGY_OK ? BERGY_OK : bg_error_copy(error, &state.first_failure);
}
