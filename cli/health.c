/* The commands that only look at a table's state: doctor and verify. */
#include "spread.h"

#include <string.h>

static const option_spec strict_option = {"strict", NULL, "exit with status 3 when there is a finding"};
static const option_spec deep_option = {"deep", NULL, "decode every file, and check its counts and bounds"};
static const option_spec one_snapshot_option = {"snapshot", "ID", "only this snapshot, not all"};

/* Results are printed as they come, but nothing before the first, so that an early failure prints nothing. */
typedef struct listing {
    invocation *call;
    const char *key;
    bool has_begun;
    kept_spread spread;
    bergy_status status; /* of keeping that */
} listing;

/* False when the output is text. */
static bool begin_json(listing *list) {
    const bool is_json = option(list->call, &json_option);
    if (is_json && !list->has_begun) {
        json_open(NULL, '{');
        json_text("table", list->call->operands.items[0]);
        json_open(list->key, '[');
    }
    list->has_begun = true;
    return is_json;
}

static void note_spread(void *list, const bergy_file_spread *spread) {
    listing *findings = list;
    findings->status = keep_spread(findings->call, spread, &findings->spread);
    if (findings->status == BERGY_OK && !option(findings->call, &json_option)) {
        findings->status = draw_spread(findings->call, &findings->spread);
    }
}

static void print_finding(void *list, const bergy_finding *finding) {
    if (!begin_json(list)) {
        print_styled(stdout, YELLOW, finding->name);
        print(": ");
        print_wrapped(stdout, strlen(finding->name) + strlen(": "), finding->message);
        print("    ");
        print_styled(stdout, BOLD, finding->command);
        print("\n");
        return;
    }
    json_open(NULL, '{');
    json_text("name", finding->name);
    json_text("message", finding->message);
    json_text("command", finding->command);
    json_open("figures", '{');
    for (size_t i = 0; i < finding->figure_count; i++) {
        json_integer(finding->figure_names[i], finding->figures[i]);
    }
    json_close('}');
    json_close('}');
}

static void print_health(listing *findings, const bergy_health_report *report) {
    if (!begin_json(findings)) {
        const int64_t deletes =
            report->position_delete_files + report->deletion_vectors + report->equality_delete_files;
        char total[BERGY_ERROR_MESSAGE_SIZE];
        WRITE_TEXT(total, "%s: %s in %s (%s), %s, %s and %s", findings->call->operands.items[0],
                   spell_amount(report->finding_count, "finding").text,
                   spell_amount(report->data_files, "data file").text, spell_size(report->data_bytes).text,
                   spell_amount(deletes, "delete file").text,
                   spell_amount(report->manifests, "manifest").text,
                   spell_amount(report->snapshots, "snapshot").text);
        print("%s", report->finding_count > 0 ? "\n" : "");
        print_wrapped(stdout, 0, total);
        return;
    }
    json_close(']');
    json_spread(&findings->spread);
    JSON_COUNT(report, snapshots);
    JSON_COUNT(report, manifests);
    JSON_COUNT(report, data_files);
    JSON_COUNT(report, data_bytes);
    JSON_COUNT(report, data_rows);
    JSON_COUNT(report, position_delete_files);
    JSON_COUNT(report, deletion_vectors);
    JSON_COUNT(report, equality_delete_files);
    json_close('}');
}

static bergy_status run_doctor(invocation *call) {
    TRY(open_table(call));
    listing findings = {call, "findings"};
    const bergy_health_options options = {sizeof options,
                                          option(call, &warehouse_option),
                                          option(call, &catalog_option),
                                          watch_work("Examining", "file"),
                                          print_finding,
                                          &findings,
                                          note_spread};
    bergy_health_report report = BERGY_INIT(bergy_health_report);
    TRY(bergy_table_health(call->table, &options, &report, &call->error));
    TRY(findings.status);
    print_health(&findings, &report);
    return report.finding_count > 0 && option(call, &strict_option)
               ? FAIL(call, BERGY_CHECK_FAILED, "%s has %s", call->operands.items[0],
                      spell_amount(report.finding_count, "finding").text)
               : BERGY_OK;
}

static void print_problem(void *list, const char *file, const char *cause) {
    if (!begin_json(list)) {
        print_escaped(stdout, file);
        print(": ");
        print_escaped(stdout, cause);
        print("\n");
        return;
    }
    json_open(NULL, '{');
    json_text("file", file);
    json_text("cause", cause);
    json_close('}');
}

static void print_verified(listing *problems, const bergy_verify_report *report) {
    if (!begin_json(problems)) {
        print("%s: %s in %s, %s, %s and %s", ESCAPED(problems->call->operands.items[0]),
              spell_amount(report->problem_count, "problem").text,
              spell_amount(report->data_files, "data file").text,
              spell_amount(report->delete_files, "delete file").text,
              spell_amount(report->manifests, "manifest").text,
              spell_amount(report->snapshots, "snapshot").text);
        if (option(problems->call, &deep_option)) {
            print("; decoded %s", spell_amount(report->rows_decoded, "row").text);
        }
        print("\n");
        return;
    }
    json_close(']');
    JSON_COUNT(report, snapshots);
    JSON_COUNT(report, manifests);
    JSON_COUNT(report, data_files);
    JSON_COUNT(report, delete_files);
    JSON_COUNT(report, statistics_files);
    JSON_COUNT(report, rows_decoded);
    json_close('}');
}

static bergy_status run_verify(invocation *call) {
    listing problems = {call, "problems"};
    bergy_verify_options options = {sizeof options, option(call, &deep_option), .on_problem = print_problem,
                                    .context = &problems};
    TRY(option_number(call, &one_snapshot_option, &options.has_snapshot_id, &options.snapshot_id));
    TRY(open_table(call));
    options.monitor = watch_work("Verifying", "row");

    bergy_verify_report report = BERGY_INIT(bergy_verify_report);
    const bergy_status status = bergy_table_verify(call->table, &options, &report, &call->error);
    if (status == BERGY_OK || status == BERGY_CHECK_FAILED) {
        print_verified(&problems, &report);
    }
    return status;
}

const command doctor_command = {
    "doctor",
    "TABLE",
    1,
    1,
    OPTIONS(&strict_option),
    "find what slows a table down, and how to mend it",
    EXAMPLES("doctor shop.orders", "doctor shop.orders --strict --json"),
    run_doctor,
};

const command verify_command = {
    "verify",
    "TABLE",
    1,
    1,
    OPTIONS(&deep_option, &one_snapshot_option),
    "check that a table's files are there and whole",
    EXAMPLES("verify shop.orders --deep"),
    run_verify,
};
