/* The table of commands and options, from which parsing and help are both made. */
#include "command.h"
#include "print.h"

#include <string.h>

#define BIT(id) (1U << (id))
#define GLOBAL_OPTIONS (BIT(OPTION_COUNT) - BIT(OPTION_WAREHOUSE))
#define SCAN_OPTIONS (BIT(OPTION_FROM) - BIT(OPTION_WHERE))
#define RANGE_OPTIONS (BIT(OPTION_FORMAT) - BIT(OPTION_FROM))
#define OUTPUT_OPTIONS (BIT(OPTION_FORMAT) | BIT(OPTION_OUTPUT))
#define LOAD_OPTIONS (BIT(OPTION_WAREHOUSE) - BIT(OPTION_MODE))
#define HELP_COLUMN 28

static const struct {
    const char *name;
    char letter;
    const char *value; /* NULL for a flag */
    const char *help;
} options[OPTION_COUNT] = {
    [OPTION_WHERE] = {"where", 0, "FILTER", "keep the rows that match, such as \"day >= '2026-07-01'\""},
    [OPTION_SELECT] = {"select", 0, "COLUMNS", "the columns, with commas between; dots reach nested fields"},
    [OPTION_LIMIT] = {"limit", 'n', "N", "stop after this many"},
    [OPTION_SNAPSHOT] = {"snapshot", 0, "ID", "read this snapshot"},
    [OPTION_REF] = {"ref", 0, "NAME", "read this branch or tag"},
    [OPTION_AS_OF] = {"as-of", 0, "TIME", "read the table as it was then: ISO 8601, or milliseconds"},
    [OPTION_FROM] = {"from", 0, "ID", "start after this snapshot (default: from an empty table)"},
    [OPTION_TO] = {"to", 0, "ID", "end with this snapshot; the same as --snapshot"},
    [OPTION_APPENDS_ONLY] = {"appends-only", 0, NULL,
                             "only the rows that appends added, with no change columns"},
    [OPTION_FORMAT] = {"format", 0, "FORMAT", "table, csv, jsonl, json or parquet"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", "write to a file, whose ending gives the format"},
    [OPTION_FILES] = {"files", 0, NULL, "list the planned files too"},
    [OPTION_MODE] = {"mode", 0, "MODE", "append, which is the default"},
    [OPTION_PARTITION_BY] = {"partition-by", 0, "TERMS",
                             "for a new table, such as \"region,day(ts),bucket(8, id)\""},
    [OPTION_PROPERTY] = {"property", 0, "KEY=VALUE", "for a new table; may be repeated"},
    [OPTION_BRANCH] = {"branch", 0, "NAME", "commit to this branch, not to main"},
    [OPTION_DELIMITER] = {"delimiter", 0, "CHAR", "between CSV values, or \"tab\"; detected by default"},
    [OPTION_DECIMAL] = {"decimal", 0, "CHAR", "the decimal mark in CSV, . or ,"},
    [OPTION_DATE_ORDER] = {"date-order", 0, "ORDER", "dmy or mdy, for CSV dates such as 03/04/2026"},
    [OPTION_NULL] = {"null", 0, "TEXT", "a CSV value that stands for null in every column"},
    [OPTION_WAREHOUSE] = {"warehouse", 'w', "DIR",
                          "the folder of an embedded catalog (default: ./warehouse)"},
    [OPTION_CATALOG] = {"catalog", 0, "NAME", "a configured catalog"},
    [OPTION_JSON] = {"json", 0, NULL, "print the result as JSON"},
    [OPTION_HELP] = {"help", 'h', NULL, "show this help"},
    [OPTION_VERSION] = {"version", 0, NULL, "show the version"},
};

static const command commands[] = {
    {"load", "TABLE FILE...", 2, SIZE_MAX, LOAD_OPTIONS,
     "append CSV or Parquet files, or - for standard input, in one commit",
     "load shop.orders orders.csv --partition-by 'day(ts)'", run_load},
    {"scan", "TABLE", 1, 1, SCAN_OPTIONS | OUTPUT_OPTIONS, "print rows, or write them to a file",
     "scan shop.orders --where 'amount > 100' --select id,amount --limit 5", run_scan},
    {"count", "TABLE", 1, 1, SCAN_OPTIONS, "count rows", "count shop.orders --as-of 2026-07-01", run_count},
    {"plan", "TABLE", 1, 1, SCAN_OPTIONS | BIT(OPTION_FILES),
     "show how many files a scan would skip, and why", "plan shop.orders --where \"ts >= '2026-07-01'\"",
     run_plan},
    {"changes", "TABLE", 1, 1, SCAN_OPTIONS | RANGE_OPTIONS | OUTPUT_OPTIONS,
     "print the rows inserted and deleted between two snapshots",
     "changes shop.orders --from 4358109269873137077", run_changes},
    {"ls", "[NAMESPACE]", 0, 1, 0, "list namespaces and tables", "ls shop", run_ls},
    {"describe", "TABLE", 1, 1, 0, "show a table's columns, layout and properties", "describe shop.orders",
     run_describe},
    {"log", "TABLE", 1, 1, BIT(OPTION_LIMIT), "list a table's snapshots, the newest first", "log shop.orders",
     run_log},
    {"inspect", "TABLE KIND", 2, 2, (SCAN_OPTIONS - BIT(OPTION_SELECT) - BIT(OPTION_LIMIT)) | OUTPUT_OPTIONS,
     "print a metadata table, such as snapshots, manifests, files or partitions",
     "inspect shop.orders partitions --where \"region = 'EU'\"", run_inspect},
};

const char *option_name(option_id id) {
    return options[id].name;
}

static void print_options(unsigned shown, FILE *to) {
    for (unsigned id = 0; id < OPTION_COUNT; id++) {
        if (!(shown & BIT(id))) {
            continue;
        }
        const char short_form[] = {'-', options[id].letter, ',', '\0'};
        const char *value = options[id].value ? options[id].value : "";
        const int used = (int)(strlen("  -x, -- ") + strlen(options[id].name));
        print_to(to, "  %-3s --%s %-*s %s\n", options[id].letter ? short_form : "", options[id].name,
                 HELP_COLUMN - used, value, options[id].help);
    }
}

void print_help(const command *about, FILE *to) {
    if (about) {
        print_to(to, "usage: bergy %s %s [OPTIONS]\n\nTo %s.\n\nOptions:\n", about->name, about->operands,
                 about->summary);
        print_options(about->options | GLOBAL_OPTIONS, to);
        print_to(to, "\nExample:\n  bergy %s\n", about->example);
        return;
    }

    print_to(to,
             "usage: bergy COMMAND ... [OPTIONS]\n\nReads and writes Apache Iceberg tables.\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        print_to(to, "  %-9s %s\n", commands[i].name, commands[i].summary);
    }
    print_to(to, "\nOptions:\n");
    print_options(GLOBAL_OPTIONS, to);
    print_to(to, "\nTABLE is namespace.name or, for reading, a table's folder or metadata file.\n"
                 "`bergy COMMAND --help` shows a command's own options.\n");
}

/* Takes --name, --name=value, -x and -xvalue. `*value` is NULL when the argument has none. */
static option_id find_option(const char *argument, const char **value) {
    for (unsigned id = 0; id < OPTION_COUNT; id++) {
        const size_t length = strlen(options[id].name);
        if (argument[1] == options[id].letter) {
            *value = argument[2] ? argument + 2 : NULL;
            return (option_id)id;
        }
        if (argument[1] == '-' && strncmp(argument + 2, options[id].name, length) == 0 &&
            strchr("=", argument[2 + length])) {
            *value = argument[2 + length] ? argument + 2 + length + 1 : NULL;
            return (option_id)id;
        }
    }
    return OPTION_COUNT;
}

/* `*next` is the argument after it, and moves on when that is the value. */
static bergy_status take_option(invocation *call, const char *argument, char ***next) {
    const char *value;
    const option_id id = find_option(argument, &value);
    if (id == OPTION_COUNT) {
        return MISUSE(call, "unknown option %s", argument);
    }
    if (!options[id].value) {
        return value ? MISUSE(call, "--%s takes no value", options[id].name)
                     : add_word(call, &call->options[id], "");
    }
    if (!value && !**next) {
        return MISUSE(call, "--%s needs a value", options[id].name);
    }
    return add_word(call, &call->options[id], value ? value : *(*next)++);
}

static bergy_status take_operand(invocation *call, const char *argument) {
    if (call->command) {
        return add_word(call, &call->operands, argument);
    }
    if (strcmp(argument, "help") == 0) {
        return add_word(call, &call->options[OPTION_HELP], "");
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argument, commands[i].name) == 0) {
            call->command = &commands[i];
            return BERGY_OK;
        }
    }
    return MISUSE(call, "unknown command '%s'", argument);
}

static bergy_status check_usage(invocation *call) {
    const command *chosen = call->command;
    if (!chosen) {
        return MISUSE(call, "a command is missing");
    }
    for (unsigned id = 0; id < OPTION_COUNT; id++) {
        if (call->options[id].count > 0 && !((chosen->options | GLOBAL_OPTIONS) & BIT(id))) {
            return MISUSE(call, "%s does not take --%s", chosen->name, options[id].name);
        }
    }
    if (call->operands.count < chosen->fewest_operands || call->operands.count > chosen->most_operands) {
        return MISUSE(call, "usage: bergy %s %s", chosen->name, chosen->operands);
    }
    if (option(call, OPTION_WAREHOUSE) && option(call, OPTION_CATALOG)) {
        return MISUSE(call, "give --warehouse or --catalog, not both");
    }
    return BERGY_OK;
}

bergy_status parse_arguments(invocation *call, int count, char **arguments) {
    bool has_options_ended = false;
    for (char **next = arguments + (count > 0); *next;) {
        const char *argument = *next++;
        if (has_options_ended || argument[0] != '-' || !argument[1]) {
            TRY(take_operand(call, argument));
        } else if (strcmp(argument, "--") == 0) {
            has_options_ended = true;
        } else {
            TRY(take_option(call, argument, &next));
        }
    }
    return option(call, OPTION_HELP) || option(call, OPTION_VERSION) ? BERGY_OK : check_usage(call);
}
