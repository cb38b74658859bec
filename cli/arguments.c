/* Parsing, by the commands' declarations. */
#include "command.h"

#include <string.h>

bergy_status add_option(invocation *call, const option_spec *spec, const char *value) {
    given_option *options = allocate(call, (call->option_count + 1) * sizeof *options);
    if (!options) {
        return BERGY_NO_MEMORY;
    }
    call->options = memcpy(options, call->options, call->option_count * sizeof *options);
    call->options[call->option_count++] = (given_option){spec, value};
    return BERGY_OK;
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
        const bergy_status status = MISUSE(call, "unknown option %s", argument);
        suggest_option(call, argument);
        return status;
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
        if (strcmp(argument, commands[i]->name) == 0 ||
            (commands[i]->alias && strcmp(argument, commands[i]->alias) == 0)) {
            call->command = commands[i];
            return BERGY_OK;
        }
    }
    const bergy_status status = MISUSE(call, "unknown command '%s'", argument);
    suggest_command(call, argument);
    return status;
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
            const bergy_status status =
                MISUSE(call, "%s does not take --%s", chosen->name, given->spec->name);
            suggest_option(call, given->spec->name);
            return status;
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

static bergy_status take_arguments(invocation *call, int count, char **arguments, bool may_run_another) {
    call->options = allocate(call, (size_t)count * sizeof *call->options);
    if (!call->options) {
        return BERGY_NO_MEMORY;
    }
    bool has_options_ended = false;
    for (char **next = arguments + (count > 0); *next;) {
        const char *argument = *next++;
        if (has_options_ended || argument[0] != '-' || !argument[1]) {
            const bergy_status status = take_operand(call, argument);
            TRY(call->is_misused && may_run_another ? try_external(call, arguments, next - 1, count)
                                                    : status);
        } else if (strcmp(argument, "--") == 0) {
            has_options_ended = true;
        } else {
            TRY(take_option(call, argument, &next));
        }
    }
    return BERGY_OK;
}

bergy_status parse_unfinished_arguments(invocation *call, int count, char **arguments) {
    TRY(take_arguments(call, count, arguments, false));
    for (size_t i = 0; call->command && i < call->option_count; i++) {
        adopt(&call->options[i], call->command->options);
    }
    return BERGY_OK;
}

bergy_status parse_arguments(invocation *call, int count, char **arguments) {
    TRY(take_arguments(call, count, arguments, true));
    return option(call, &help_option) || option(call, &version_option) ? BERGY_OK : check_usage(call);
}
