/* The commands that delete what a table no longer needs: expire, orphans and sweep. */
#include "maintenance.h"
#include "print.h"

#include <string.h>

static const option_spec expire_before_option = {
    "older-than", "WHEN", "a time, or an age such as 12h (default: the table's, else 5d)"};
static const option_spec older_than_option = {"older-than", "WHEN",
                                              "a time, or an age such as 7d (default: 3d)"};
static const option_spec retain_last_option = {"retain-last", "N", "each branch keeps so many snapshots"};
static const option_spec snapshot_option = {"snapshot", "ID",
                                            "expire this one, and by default no other; may be repeated"};
static const option_spec prefix_option = {"prefix", "TEXT",
                                          "how the names start (default: only audits' branches)"};
static const option_spec outside_option = {"delete-outside", NULL,
                                           "delete files outside the table's folder too"};
static const option_spec force_young_option = {"force", NULL,
                                               "accept an age under a day; only if nothing is writing"};
static const option_spec force_empty_option = {"force", NULL,
                                               "also take branches with no commit of their own"};

typedef bergy_status cleaner(bergy_table *, const bergy_cleanup_options *, bergy_maintenance_report *,
                             bergy_cleanup_details *, bergy_error *);

static bergy_status read_snapshot_ids(invocation *call, bergy_cleanup_options *options) {
    word_list words;
    TRY(option_list(call, &snapshot_option, &words));
    int64_t *ids = allocate(call, words.count * sizeof *ids);
    if (!ids) {
        return BERGY_NO_MEMORY;
    }
    for (size_t i = 0; i < words.count; i++) {
        TRY(parse_number(call, &snapshot_option, words.items[i], &ids[i]));
    }
    options->snapshot_ids = words.count > 0 ? ids : NULL;
    options->snapshot_id_count = words.count;
    return BERGY_OK;
}

/* A user who is asked first sees what a dry run finds. If that is nothing, the dry run stands for the real
 * one. */
static bergy_status get_consent(invocation *call, cleaner *clean, const char *deed,
                                bergy_cleanup_options *options) {
    if (will_ask(call)) {
        bergy_cleanup_options trial = *options;
        bergy_maintenance_report would = BERGY_INIT(bergy_maintenance_report);
        trial.is_dry_run = true;
        trial.monitor = watch_work("Looking", "file");
        TRY(clean(call->table, &trial, &would, NULL, &call->error));
        if (would.refs_removed + would.snapshots_removed + would.other_files_removed +
                would.data_files_removed + would.delete_files_removed + would.manifests_removed ==
            0) {
            *options = trial;
            return BERGY_OK;
        }
        print_to(stderr, "%s: ", ESCAPED(call->operands.items[0]));
        print_maintenance_counts(stderr, &would, true);
        print_to(stderr, "\n");
    }
    return confirm(call, "%s of %s for good", deed, call->operands.items[0]);
}

static bergy_status run_cleaner(invocation *call, cleaner *clean, const char *deed) {
    bergy_cleanup_options options = {sizeof options, .is_dry_run = option(call, &dry_run_option),
                                     .deletes_outside = option(call, &outside_option),
                                     .is_forced = option(call, &force_young_option),
                                     .prefix = option(call, &prefix_option)};
    TRY(option_time(call, &older_than_option, &options.has_older_than, &options.older_than_ms));
    TRY(option_count(call, &retain_last_option, &options.retain_last));
    TRY(read_snapshot_ids(call, &options));
    TRY(open_table(call));
    TRY(get_consent(call, clean, deed, &options));
    options.monitor = watch_work("Cleaning up", "file");

    bergy_maintenance_report report = BERGY_INIT(bergy_maintenance_report);
    bergy_cleanup_details details = BERGY_INIT(bergy_cleanup_details);
    TRY(clean(call->table, &options, &report, &details, &call->error));
    print_maintenance_report(call, &report, details.names);
    bergy_names_free(details.names);
    if (details.files_left_outside > 0) {
        print_to(stderr, "note: %s that the table does not reach stayed, being outside its own locations\n",
                 spell_amount(details.files_left_outside, "file").text);
    }
    return report.files_failed > 0
               ? FAIL(call, BERGY_IO_FAILED,
                      "%s could not be deleted, and `bergy orphans` will try again: %s",
                      spell_amount(report.files_failed, "file").text, details.failure.message)
               : BERGY_OK;
}

static bergy_status run_expire(invocation *call) {
    return run_cleaner(call, bergy_table_expire_snapshots, "delete old snapshots");
}

static bergy_status run_orphans(invocation *call) {
    return run_cleaner(call, bergy_table_remove_orphan_files, "delete the unreached files");
}

static bergy_status run_sweep(invocation *call) {
    return run_cleaner(call, bergy_table_sweep_branches, "delete old branches");
}

const command expire_command = {
    "expire",
    "TABLE",
    1,
    1,
    OPTIONS(&expire_before_option, &retain_last_option, &snapshot_option, &outside_option, &dry_run_option),
    "remove old snapshots, and delete the files that only they reach",
    EXAMPLES("expire shop.orders --older-than 7d --retain-last 10", "expire shop.orders --yes"),
    run_expire,
};

const command orphans_command = {
    "orphans",
    "TABLE",
    1,
    1,
    OPTIONS(&older_than_option, &force_young_option, &outside_option, &dry_run_option),
    "delete the files in a table's folder that it does not reach",
    EXAMPLES("orphans shop.orders --dry-run", "orphans shop.orders --older-than 7d --yes"),
    run_orphans,
};

const command sweep_command = {
    "sweep",
    "TABLE",
    1,
    1,
    OPTIONS(&older_than_option, &prefix_option, &force_empty_option, &outside_option, &dry_run_option),
    "remove the branches that killed jobs left, with their files",
    EXAMPLES("sweep shop.orders --prefix job_ --older-than 1d", "sweep shop.orders --dry-run"),
    run_sweep,
};
