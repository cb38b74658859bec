/* --help, as text or as JSON, made from the commands' declarations. */
#include "command.h"
#include "print.h"

#include <ctype.h>
#include <string.h>

#define WIDEST_NAME_COLUMN 36
#define NARROWEST_TEXT_COLUMN 30
#define STACKED_INDENT 8
#define COMMAND_COLUMN 14

static size_t name_width(const option_spec *spec) {
    return strlen("  -x, --") + strlen(spec->name) + (spec->value ? 1 + strlen(spec->value) : 0);
}

static void print_options(FILE *to, const char *heading, const option_spec *const *list) {
    size_t column = 0;
    for (size_t i = 0; list[i]; i++) {
        column = LARGER(column, SMALLER(name_width(list[i]) + 2, WIDEST_NAME_COLUMN));
    }
    if (is_terminal(to) && terminal_width(to) < column + NARROWEST_TEXT_COLUMN) {
        column = STACKED_INDENT;
    }
    if (*list) {
        print_heading(to, heading);
    }

    for (; *list; list++) {
        const option_spec *spec = *list;
        set_style(to, CYAN);
        print_to(to, "  %-3s --%s", spec->letter ? spell("-%c,", spec->letter).text : "", spec->name);
        set_style(to, PLAIN);
        print_to(to, "%s%s", spec->value ? " " : "", spec->value ? spec->value : "");

        const bool is_beside = name_width(spec) + 2 <= column;
        print_to(to, "%s%*s", is_beside ? "" : "\n", (int)(column - (is_beside ? name_width(spec) : 0)), "");
        print_wrapped(to, column, spec->help);
    }
}

static void print_usage(FILE *to, const char *name, const char *operands) {
    print_styled(to, BOLD, "usage:");
    print_to(to, " bergy %s %s%s[OPTIONS]\n\n", name, operands, *operands ? " " : "");
}

/* These are not wrapped, so that they can be copied. */
static void print_example(FILE *to, const char *example) {
    print_to(to, "  bergy %s\n", example);
}

static void print_command(FILE *to, const command *about) {
    char sentence[LONGEST_LINE];
    (void)snprintf(sentence, sizeof sentence, "%c%s.", toupper(*about->summary), about->summary + 1);
    print_usage(to, about->name, about->operands);
    print_wrapped(to, 0, sentence);
    print_options(to, "Options:", about->options);
    print_options(to, "Options of every command:", global_options);
    print_heading(to, "Examples:");
    for (const char *const *example = about->examples; *example; example++) {
        print_example(to, *example);
    }
}

static void print_overview(FILE *to) {
    print_usage(to, "COMMAND", "...");
    print_wrapped(to, 0, "Reads, writes and maintains Apache Iceberg tables.");
    for (size_t i = 0; commands[i]; i++) {
        if (heading_before(commands[i])) {
            print_heading(to, spell("%s:", heading_before(commands[i])).text);
        }
        print_styled(to, CYAN, spell("  %-*s", COMMAND_COLUMN - 2, commands[i]->name).text);
        print_wrapped(to, COMMAND_COLUMN, commands[i]->summary);
    }
    print_options(to, "Options of every command:", global_options);
    print_heading(to, "Examples:");
    print_example(to, *load_command.examples);
    print_example(to, *scan_command.examples);
    print_to(to, "\n");
    print_wrapped(to, 0, table_note);
    print_wrapped(to, 0, external_note);
    print_wrapped(to, 0, "`bergy COMMAND --help` shows a command's own options.");
}

void print_help(const command *about, FILE *to) {
    if (about) {
        print_command(to, about);
    } else {
        print_overview(to);
    }
}

static void json_options(const option_spec *const *list) {
    json_open("options", '[');
    for (; *list; list++) {
        json_open(NULL, '{');
        json_text("name", (*list)->name);
        json_text("value", (*list)->value);
        json_text("help", (*list)->help);
        json_close('}');
    }
    json_close(']');
}

static void json_command(const command *about) {
    json_open(NULL, '{');
    json_text("name", about->name);
    json_text("operands", about->operands);
    json_text("summary", about->summary);
    json_options(about->options);
    json_open("examples", '[');
    for (const char *const *example = about->examples; *example; example++) {
        json_text(NULL, *example);
    }
    json_close(']');
    json_close('}');
}

void json_help(const command *about) {
    if (about) {
        json_command(about);
        return;
    }
    json_open(NULL, '{');
    json_open("commands", '[');
    for (size_t i = 0; commands[i]; i++) {
        json_command(commands[i]);
    }
    json_close(']');
    json_options(global_options);
    json_close('}');
}
