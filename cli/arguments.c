/* Parsing and help, which are both made from the commands' declarations. */
#include "command.h"
#include "print.h"

#include <string.h>

#define HELP_COLUMN 34

static const option_spec *const global_options[] = {&warehouse_option, &catalog_option, &json_option,
                                                    &help_option,      &version_option, NULL};

static void print_options(const option_spec *const *list, FILE *to) {
    for (; *list; list++) {
        const option_spec *spec = *list;
        const char short_form[] = {'-', spec->letter, ',', '\0'};
        const int used = (int)(strlen("  -x, -- ") + strlen(spec->name));
        print_to(to, "  %-3s --%s %-*s %s\n", spec->letter ? short_form : "", spec->name, HELP_COLUMN - used,
                 spec->value ? spec->value : "", spec->help);
    }
}

void print_help(const command *about, FILE *to) {
    if (about) {
        print_to(to, "usage: bergy %s %s [OPTIONS]\n\nTo %s.\n\nOptions:\n", about->name, about->operands,
                 about->summary);
        print_options(about->options, to);
        print_options(global_options, to);
        print_to(to, "\nExamples:\n");
        for (const char *const *example = about->examples; *example; example++) {
            print_to(to, "  bergy %s\n", *example);
        }
        return;
    }

    print_to(to,
             "usage: bergy COMMAND ... [OPTIONS]\n\nReads and writes Apache Iceberg tables.\n\nCommands:\n");
    for (size_t i = 0; commands[i]; i++) {
        print_to(to, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    }
    print_to(to, "\nOptions:\n");
    print_options(global_options, to);
    print_to(to, "\nTABLE is namespace.name or, for reading, a table's folder or metadata file.\n"
                 "`bergy COMMAND --help` shows a command's own options.\n"
                 "Any other COMMAND runs the program bergy-COMMAND, from beside this one or from PATH.\n");
}

/* Takes --name, --name=value, -x and -xvalue. `*value` is NULL when the argument has none. */
static const option_spec *find_option(const option_spec *const *list, const char *argument,
                                      const char **value) {
    for (; *list; list++) {
        const size_t length = strlen((*list)->name);
        if (argument[1] == (*list)->letter) {
            *value = argument[2] ? argument + 2 : NULL;
            return *list;
        }
        if (argument[1] == '-' && strncmp(argument + 2, (*list)->name, length) == 0 &&
            strchr("=", argument[2 + length])) {
            *value = argument[2 + length] ? argument + 2 + length + 1 : NULL;
            return *list;
        }
    }
    return NULL;
}

/* `*next` is the argument after it, and moves on when that is the value. The command may come later. */
static bergy_status take_option(invocation *call, const char *argument, char ***next) {
    const char *value;
    const option_spec *spec = find_option(global_options, argument, &value);
    for (size_t i = 0; !spec && commands[i]; i++) {
        spec = find_option(commands[i]->options, argument, &value);
    }
    if (!spec) {
        return MISUSE(call, "unknown option %s", argument);
    }
    if (!spec->value && value) {
        return MISUSE(call, "--%s takes no value", spec->name);
    }
    if (spec->value && !value && !**next) {
        return MISUSE(call, "--%s needs a value", spec->name);
    }
    if (!value) {
        value = spec->value ? *(*next)++ : "";
    }
    call->options[call->option_count++] = (given_option){spec, value};
    return BERGY_OK;
}

static bergy_status take_operand(invocation *call, const char *argument) {
    if (call->command) {
        return add_word(call, &call->operands, argument);
    }
    if (strcmp(argument, "help") == 0) {
        call->options[call->option_count++] = (given_option){&help_option, ""};
        return BERGY_OK;
    }
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(argument, commands[i]->name) == 0) {
            call->command = commands[i];
            return BERGY_OK;
        }
    }
    return MISUSE(call, "unknown command '%s'", argument);
}

/* The program parses all that follows its name. Returns only if there is none, or it cannot be run. */
static bergy_status try_external(invocation *call, char **arguments, char **name, int count) {
    const char *path = find_external(call, *name);
    if (!path) {
        return BERGY_INVALID_ARGUMENT;
    }
    const char **passed = allocate(call, (size_t)count * sizeof *passed);
    if (!passed) {
        return BERGY_NO_MEMORY;
    }
    for (size_t from = 0, to = 0; arguments[from]; from++) {
        if (&arguments[from] != name) {
            passed[to++] = arguments[from];
        }
    }
    call->is_misused = false;
    return exec_external(call, path, passed);
}

/* Another command's option of the same name may have been found first. */
static bool adopt(given_option *given, const option_spec *const *list) {
    while (*list && !is_option(given, *list)) {
        list++;
    }
    given->spec = *list ? *list : given->spec;
    return *list;
}

static bergy_status check_usage(invocation *call) {
    const command *chosen = call->command;
    if (!chosen) {
        return MISUSE(call, "a command is missing");
    }
    for (given_option *given = call->options; given < call->options + call->option_count; given++) {
        if (!adopt(given, chosen->options) && !adopt(given, global_options)) {
            return MISUSE(call, "%s does not take --%s", chosen->name, given->spec->name);
        }
    }
    if (call->operands.count < chosen->fewest_operands || call->operands.count > chosen->most_operands) {
        return MISUSE(call, "usage: bergy %s %s", chosen->name, chosen->operands);
    }
    if (option(call, &warehouse_option) && option(call, &catalog_option)) {
        return MISUSE(call, "give --warehouse or --catalog, not both");
    }
    return BERGY_OK;
}

bergy_status parse_arguments(invocation *call, int count, char **arguments) {
    call->options = allocate(call, (size_t)count * sizeof *call->options);
    if (!call->options) {
        return BERGY_NO_MEMORY;
    }
    bool has_options_ended = false;
    for (char **next = arguments + (count > 0); *next;) {
        const char *argument = *next++;
        if (has_options_ended || argument[0] != '-' || !argument[1]) {
            const bergy_status status = take_operand(call, argument);
            TRY(call->is_misused ? try_external(call, arguments, next - 1, count) : status);
        } else if (strcmp(argument, "--") == 0) {
            has_options_ended = true;
        } else {
            TRY(take_option(call, argument, &next));
        }
    }
    return option(call, &help_option) || option(call, &version_option) ? BERGY_OK : check_usage(call);
}
