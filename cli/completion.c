/* Completion scripts, made from the commands' declarations. A script knows the commands and their options,
 * and asks the program for values (candidates.c). Where that has none, the shell completes a file's name. */
#include "command.h"
#include "print.h"

#include <string.h>

/* For single quotes, in a way that zsh and fish both read. */
static void put_quoted(FILE *to, const char *text) {
    for (; *text; text++) {
        print_to(to, *text == '\'' ? "'\\''" : "%c", *text);
    }
}

/* A pattern for the words after which a value stands where the command could. */
static void put_global_options_with_values(FILE *to) {
    const char *before = "";
    for (const option_spec *const *spec = global_options; *spec; spec++) {
        if ((*spec)->value) {
            print_to(to, "%s--%s%s", before, (*spec)->name,
                     (*spec)->letter ? spell("|-%c", (*spec)->letter).text : "");
            before = "|";
        }
    }
}

/* Bash and zsh share this part. It sets `chosen`, `commands` and `flags` from `typed`, the earlier words. */
static void put_tables(FILE *to, void (*put_item)(FILE *, const char *, const char *, const char *)) {
    print_to(to, "    local -a commands=(");
    for (size_t i = 0; commands[i]; i++) {
        put_item(to, "", commands[i]->name, commands[i]->summary);
    }
    print_to(to, " )\n    local -a flags=(");
    for (const option_spec *const *spec = global_options; *spec; spec++) {
        put_item(to, "--", (*spec)->name, (*spec)->help);
    }
    print_to(to, " )\n    local word chosen= is_value=\n"
                 "    for word in \"${typed[@]}\"; do\n"
                 "        case $is_value$word in\n        ");
    put_global_options_with_values(to);
    print_to(to, ") is_value=/ ;;\n");
    for (size_t i = 0; commands[i]; i++) {
        print_to(to, "        %s) chosen=$word; flags+=(", commands[i]->name);
        for (const option_spec *const *spec = commands[i]->options; *spec; spec++) {
            put_item(to, "--", (*spec)->name, (*spec)->help);
        }
        print_to(to, " ); break ;;\n");
    }
    print_to(to, "        *) is_value= ;;\n        esac\n    done\n\n");
}

static void put_bash_item(FILE *to, const char *dashes, const char *name, const char *help) {
    (void)help;
    print_to(to, " %s%s", dashes, name);
}

static void put_bash(FILE *to) {
    print_to(to, "# Completion of bergy for bash, from `bergy completion bash`.\n"
                 "_bergy() {\n"
                 "    # Bash splits words at equals signs, and keeps their quotes.\n"
                 "    local -a typed=()\n"
                 "    local piece previous=\n"
                 "    for piece in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\" \"${COMP_WORDS[COMP_CWORD]-}\"; do\n"
                 "        piece=${piece//[\\\\\\\"\\']/}\n"
                 "        if [[ ${#typed[@]} != 0 && ($piece == = || $previous == =) ]]; then\n"
                 "            typed[-1]+=$piece\n"
                 "        else\n"
                 "            typed+=(\"$piece\")\n"
                 "        fi\n"
                 "        previous=$piece\n"
                 "    done\n"
                 "    local current=${typed[-1]}\n"
                 "    unset 'typed[-1]'\n\n");
    put_tables(to, put_bash_item);
    print_to(to, "    COMPREPLY=()\n"
                 "    if [[ $current == -* && $current != *=* ]]; then\n"
                 "        mapfile -t COMPREPLY < <(compgen -W \"${flags[*]}\" -- \"$current\")\n"
                 "    elif [[ -z $chosen$is_value && $current != -* ]]; then\n"
                 "        mapfile -t COMPREPLY < <(compgen -W \"${commands[*]}\" -- \"$current\")\n"
                 "    else\n"
                 "        while IFS= read -r word; do\n"
                 "            [[ $word == *[^[:alnum:]_.,-]* ]] && printf -v word %%q \"$word\"\n"
                 "            COMPREPLY+=(\"$word\")\n"
                 "        done < <(\"${COMP_WORDS[0]}\" " COMPLETION_REQUEST
                 " \"${typed[@]}\" \"$current\" 2>/dev/null)\n"
                 "    fi\n"
                 "}\n"
                 "complete -o default -F _bergy bergy\n");
}

static void put_zsh_item(FILE *to, const char *dashes, const char *name, const char *help) {
    print_to(to, "\n            '%s%s:", dashes, name);
    put_quoted(to, help);
    print_to(to, "'");
}

static void put_zsh(FILE *to) {
    print_to(to, "#compdef bergy\n"
                 "# Completion of bergy for zsh, from `bergy completion zsh`.\n"
                 "_bergy() {\n"
                 "    local -a typed=(\"${(@Q)words[2,CURRENT-1]}\") values\n"
                 "    local current=${(Q)PREFIX}\n");
    put_tables(to, put_zsh_item);
    print_to(to, "    if [[ $current == -* && $current != *=* ]]; then\n"
                 "        _describe option flags\n"
                 "    elif [[ -z $chosen$is_value && $current != -* ]]; then\n"
                 "        _describe command commands\n"
                 "    else\n"
                 "        values=(${(f)\"$($words[1] " COMPLETION_REQUEST
                 " \"${typed[@]}\" \"$current\" 2>/dev/null)\"})\n"
                 "        compset -P 1 '--*='\n"
                 "        compadd -a values || _files\n"
                 "    fi\n"
                 "}\n"
                 "if [[ $funcstack[1] == _bergy ]]; then _bergy \"$@\"; else compdef _bergy bergy; fi\n");
}

/* An option of no command is global. */
static void put_fish_options(FILE *to, const command *about, const option_spec *const *list) {
    for (; *list; list++) {
        print_to(to, "complete -c bergy");
        if (about) {
            print_to(to, " -n '__bergy_runs %s'", about->name);
        }
        print_to(to, " -l %s%s%s -d '", (*list)->name,
                 (*list)->letter ? spell(" -s %c", (*list)->letter).text : "",
                 (*list)->value ? " -x -a '(__bergy_values)'" : "");
        put_quoted(to, (*list)->help);
        print_to(to, "'\n");
    }
}

static void put_fish(FILE *to) {
    print_to(to, "# Completion of bergy for fish, from `bergy completion fish`.\n"
                 "function __bergy_runs\n"
                 "    set -l previous ''\n"
                 "    for word in (commandline -opc)[2..]\n"
                 "        if not string match -qr -- '^(");
    put_global_options_with_values(to);
    print_to(to, ")$' $previous; and contains -- $word");
    for (size_t i = 0; commands[i]; i++) {
        print_to(to, " %s", commands[i]->name);
    }
    print_to(
        to, "\n"
            "            test -z \"$argv\" -o $word = \"$argv\"\n"
            "            return\n"
            "        end\n"
            "        set previous $word\n"
            "    end\n"
            "    false\n"
            "end\n\n"
            "function __bergy_values\n"
            "    set -l typed (commandline -opc)\n"
            "    set -l current (commandline -ct | string unescape)\n"
            "    set -l values ($typed[1] " COMPLETION_REQUEST " $typed[2..] \"$current\" 2>/dev/null)\n"
            "    string join \\n -- $values\n"
            "    set -q values[1]; or __fish_complete_path (string replace -r -- '^--.*?=' '' \"$current\")\n"
            "end\n\n"
            "complete -c bergy -f\n"
            "complete -c bergy -n __bergy_runs -a '(__bergy_values)'\n");
    put_fish_options(to, NULL, global_options);
    for (size_t i = 0; commands[i]; i++) {
        print_to(to, "complete -c bergy -n 'not __bergy_runs' -a %s -d '", commands[i]->name);
        put_quoted(to, commands[i]->summary);
        print_to(to, "'\n");
        put_fish_options(to, commands[i], commands[i]->options);
    }
}

static const char *const shells[] = {"bash", "zsh", "fish"};

static bergy_status run_completion(invocation *call) {
    static void (*const writers[COUNT_OF(shells)])(FILE *) = {put_bash, put_zsh, put_fish};
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        if (strcmp(call->operands.items[0], shells[i]) == 0) {
            return print_document(call, writers[i]);
        }
    }
    return MISUSE(call, "there are completions for bash, zsh and fish, but not for '%s'",
                  call->operands.items[0]);
}

const command completion_command = {
    "completion",
    "SHELL",
    1,
    1,
    NO_OPTIONS,
    "print the completion script for bash, zsh or fish",
    EXAMPLES("completion bash > ~/.local/share/bash-completion/completions/bergy",
             "completion zsh > ~/.zfunc/_bergy", "completion fish > ~/.config/fish/completions/bergy.fish"),
    run_completion,
    CHOICES(shells),
    .alias = "completions",
};
