#include "maintenance.h"

#include "print.h"

void json_maintenance_counts(const bergy_maintenance_report *report) {
    JSON_COUNT(report, data_files_removed);
    JSON_COUNT(report, data_files_added);
    JSON_COUNT(report, delete_files_removed);
    JSON_COUNT(report, delete_files_added);
    JSON_COUNT(report, manifests_removed);
    JSON_COUNT(report, manifests_added);
    JSON_COUNT(report, other_files_removed);
    JSON_COUNT(report, bytes_removed);
    JSON_COUNT(report, bytes_added);
    JSON_COUNT(report, snapshots_removed);
    JSON_COUNT(report, refs_removed);
    JSON_COUNT(report, files_failed);
}

typedef struct amount {
    int64_t count;
    const char *noun;
} amount;

/* False when all are 0. */
static bool print_amounts(FILE *to, const char *before, const char *verb, const amount *amounts, size_t count,
                          int64_t bytes) {
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        if (amounts[i].count > 0) {
            print_to(to, "%s%s %s", has_any ? "" : before, has_any ? "," : verb,
                     spell_amount(amounts[i].count, amounts[i].noun).text);
            has_any = true;
        }
    }
    if (has_any && bytes > 0) {
        print_to(to, " (%s)", spell_size(bytes).text);
    }
    return has_any;
}

void print_maintenance_counts(FILE *to, const bergy_maintenance_report *report, bool is_dry_run) {
    const amount removed[] = {
        {report->refs_removed, "ref"},
        {report->snapshots_removed, "snapshot"},
        {report->data_files_removed, "data file"},
        {report->delete_files_removed, "delete file"},
        {report->manifests_removed, "manifest"},
        {report->other_files_removed, report->snapshots_removed > 0 ? "other file" : "file"},
    };
    const amount added[] = {
        {report->data_files_added, "data file"},
        {report->delete_files_added, "delete file"},
        {report->manifests_added, "manifest"},
    };
    const amount failed = {report->files_failed, "file"};

    bool has_any = print_amounts(to, "", is_dry_run ? "would remove" : "removed", removed, COUNT_OF(removed),
                                 report->bytes_removed);
    has_any |= print_amounts(to, has_any ? "; " : "", is_dry_run ? "would add" : "added", added,
                             COUNT_OF(added), report->bytes_added);
    has_any |= print_amounts(to, has_any ? "; " : "", "failed on", &failed, 1, 0);
    if (!has_any) {
        print_to(to, "nothing to do");
    }
}

void print_maintenance_report(const invocation *call, const bergy_maintenance_report *report,
                              const bergy_names *names) {
    const bool is_dry_run = option(call, &dry_run_option);
    if (option(call, &json_option)) {
        json_open(NULL, '{');
        json_text("table", call->operands.items[0]);
        json_raw("dry_run", is_dry_run ? "true" : "false");
        json_maintenance_counts(report);
        if (names) {
            json_names("names", names);
        }
        json_real("seconds", seconds_taken(call));
        json_close('}');
        return;
    }
    for (size_t i = 0; names && i < bergy_names_count(names); i++) {
        print_escaped(stdout, bergy_names_at(names, i));
        print("\n");
    }
    print("%s: ", ESCAPED(call->operands.items[0]));
    print_maintenance_counts(stdout, report, is_dry_run);
    print("\n");
}
