/* The command for routine maintenance of a table or a namespace. */
#include "maintenance.h"
#include "print.h"

#include <string.h>

static const option_spec quiet_option = {"quiet", NULL, "print only failures, as cron wants", 'q'};

typedef struct step_log {
    invocation *call;
    int64_t step_count;
    int64_t said_count;
    int64_t failure_count;
} step_log;

static void begin_json(const invocation *call) {
    json_open(NULL, '{');
    json_raw("dry_run", option(call, &dry_run_option) ? "true" : "false");
    json_open("steps", '[');
}

static void json_step(const bergy_step_result *result) {
    static const char *const outcomes[] = {[BERGY_STEP_UNNEEDED] = "unneeded",
                                           [BERGY_STEP_DONE] = "done",
                                           [BERGY_STEP_SKIPPED] = "skipped",
                                           [BERGY_STEP_FAILED] = "failed"};
    json_open(NULL, '{');
    json_text("table", result->table);
    json_text("name", result->step);
    json_text("outcome", outcomes[result->outcome]);
    json_text("reason", result->reason);
    json_maintenance_counts(result->report);
    json_close('}');
}

static void print_step(const invocation *call, const bergy_step_result *result, FILE *to) {
    print_escaped(to, result->table);
    print_to(to, " %s: ", result->step);
    if (result->reason) {
        print_to(to, "%s: ", result->outcome == BERGY_STEP_FAILED ? "failed" : "skipped");
        print_escaped(to, result->reason);
    } else {
        print_maintenance_counts(to, result->report, option(call, &dry_run_option));
    }
    print_to(to, "\n");
    (void)fflush(to); /* so that a log shows how far a long run is */
}

static bergy_monitor watch_maintenance(const invocation *call, const char *unit) {
    return watch_work(option(call, &quiet_option) ? NULL : "Maintaining", unit);
}

static void note_step(void *context, const bergy_step_result *result) {
    step_log *log = context;
    const invocation *call = log->call;
    const bool is_json = option(call, &json_option);
    if (is_json) {
        if (log->step_count == 0) {
            begin_json(call);
        }
        json_step(result);
    }
    if (result->outcome == BERGY_STEP_FAILED) {
        log->failure_count++;
        print_step(call, result, stderr);
    } else if (result->outcome != BERGY_STEP_UNNEEDED && !is_json && !option(call, &quiet_option)) {
        print_step(call, result, stdout);
    }
    /* The two rewrites that follow these count rows. */
    const bool counts_rows =
        strcmp(result->step, "sweep_branches") == 0 || strcmp(result->step, "rewrite_position_deletes") == 0;
    watch_maintenance(call, counts_rows ? "row" : "file");
    log->step_count++;
    log->said_count += result->outcome != BERGY_STEP_UNNEEDED;
}

static bergy_status begin_maintenance(invocation *call, const char *scope, bergy_maintain_options *options) {
    TRY(confirm(call, "compact %s%s, and delete old snapshots and unreached files for good", scope,
                call->operands.items[0]));
    options->monitor = watch_maintenance(call, "file");
    return BERGY_OK;
}

/* A name that could be either is a table's first. */
static bergy_status maintain(invocation *call, bergy_maintain_options *options) {
    const char *name = call->operands.items[0];
    const bergy_status status = open_table(call);
    if (status == BERGY_OK) {
        TRY(begin_maintenance(call, "", options));
        return bergy_table_maintain(call->table, options, &call->error);
    }

    /* A namespace's name may be no table's name at all, or that of a folder here. */
    bergy_properties *properties = NULL;
    const bool is_namespace =
        call->catalog && bergy_catalog_load_namespace(call->catalog, name, &properties, NULL) == BERGY_OK;
    bergy_properties_free(properties);
    if (is_namespace) {
        TRY(begin_maintenance(call, "every table in ", options));
        return bergy_catalog_maintain(call->catalog, name, options, &call->error);
    }
    return status == BERGY_NO_SUCH_TABLE ? FAIL(call, status, "there is no table or namespace %s", name)
                                         : status;
}

static bergy_status run_maintain(invocation *call) {
    step_log log = {call};
    bergy_maintain_options options = {sizeof options, option(call, &dry_run_option), .on_step = note_step,
                                      .context = &log};
    const bergy_status status = maintain(call, &options);
    if (status != BERGY_OK && log.step_count == 0) {
        return status;
    }

    if (option(call, &json_option)) {
        if (log.step_count == 0) {
            begin_json(call);
        }
        json_close(']');
        json_real("seconds", seconds_taken(call));
        json_close('}');
    } else if (log.said_count == 0 && status == BERGY_OK && !option(call, &quiet_option)) {
        print("%s: nothing to do\n", ESCAPED(call->operands.items[0]));
    }
    return log.failure_count > 0 && status != BERGY_CANCELLED
               ? FAIL(call, status, "cannot maintain %s", spell_amount(log.failure_count, "table").text)
               : status;
}

const command maintain_command = {
    "maintain",
    "TABLE|NAMESPACE",
    1,
    1,
    OPTIONS(&dry_run_option, &quiet_option),
    "sweep, compact, expire and remove orphans, as needed",
    EXAMPLES("maintain shop --yes --quiet", "maintain shop.orders --dry-run"),
    run_maintain,
};
