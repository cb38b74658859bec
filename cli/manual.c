/* The manual page, in roff, made from the commands' declarations. */
#include "command.h"
#include "print.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

/* Hyphens and quotes stay the ASCII ones, so that options and examples can be copied. */
static void put_text(FILE *to, const char *text) {
    static const char special[] = "-'`\\\"^~";
    static const char *const escapes[] = {"\\-", "\\(aq", "\\(ga", "\\e", "\\(dq", "\\(ha", "\\(ti"};
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        print_to(to, "%s", found ? escapes[found - special] : spell("%c", *text).text);
    }
}

/* \& keeps a leading dot from being a request. */
static void put_line(FILE *to, const char *start, const char *text) {
    print_to(to, "%s\\&", start);
    put_text(to, text);
    print_to(to, "\n");
}

static void put_options(FILE *to, const option_spec *const *list) {
    for (; *list; list++) {
        print_to(to, ".TP\n\\fB%s\\-\\-", (*list)->letter ? spell("\\-%c, ", (*list)->letter).text : "");
        put_text(to, (*list)->name);
        print_to(to, "\\fI%s", (*list)->value ? " " : "");
        put_text(to, (*list)->value ? (*list)->value : "");
        print_to(to, "\\fR\n");
        put_line(to, "", (*list)->help);
    }
}

static void put_command(FILE *to, const command *about) {
    if (heading_before(about)) {
        print_to(to, ".SH ");
        for (const char *at = heading_before(about); *at; at++) {
            print_to(to, "%c", toupper(*at));
        }
        print_to(to, "\n");
    }
    print_to(to, ".SS bergy ");
    put_text(to, about->name);
    put_line(to, " ", about->operands);
    print_to(to, "%c", toupper(*about->summary));
    put_text(to, about->summary + 1);
    print_to(to, ".\n");
    put_options(to, about->options);
    for (const char *const *example = about->examples; *example; example++) {
        print_to(to, example == about->examples ? ".PP\n" : ".br\n");
        put_line(to, "$ bergy ", *example);
    }
}

static void put_terms(FILE *to, const char *heading, const char *const (*terms)[2], size_t count) {
    print_to(to, ".SH %s\n", heading);
    for (size_t i = 0; i < count; i++) {
        print_to(to, ".TP\n.B %s\n", terms[i][0]);
        put_line(to, "", terms[i][1]);
    }
}

static void put_manual(FILE *to) {
    static const char *const variables[][2] = {
        {"BERGY_THREADS", "How many threads compute; by default, the usable cores."},
        {"BERGY_MEMORY_LIMIT", "The memory budget; by default, a quarter of what the process may use."},
        {"NO_COLOR", "Turns colours off."},
    };
    static const char *const statuses[][2] = {
        {"0", "Done."},
        {"1", "Failed, or cancelled."},
        {"2", "Wrong usage."},
        {"3", "A check failed."},
        {"4", "Another writer's commit conflicts with this one; nothing was changed."},
        {"5", "The commit's outcome is unknown: look at `bergy log` before trying again."},
    };
    print_to(to, ".TH BERGY 1 \"\" \"Bergy %s\" \"User Commands\"\n.nh\n.ad l\n", bergy_runtime_version());
    print_to(to, ".SH NAME\nbergy \\- read, write and maintain Apache Iceberg tables\n"
                 ".SH SYNOPSIS\n\\fBbergy\\fI COMMAND\\fR ... [\\fIOPTIONS\\fR]\n");
    put_line(to, ".SH DESCRIPTION\n", table_note);
    put_line(to, "", external_note);
    put_line(to, ".PP\n",
             "Results go to standard output, and progress and errors to standard error. Rows are an aligned "
             "table on a terminal, and CSV in a pipe. A command that destroys something asks first on a "
             "terminal, and needs --yes elsewhere.");
    print_to(to, ".SH OPTIONS\nEvery command takes these, before or after its name.\n");
    put_options(to, global_options);
    for (size_t i = 0; commands[i]; i++) {
        put_command(to, commands[i]);
    }
    put_terms(to, "ENVIRONMENT", variables, COUNT_OF(variables));
    put_terms(to, "EXIT STATUS", statuses, COUNT_OF(statuses));
}

/* Returns only if there is no man to show it. */
static void show_with_man(void) {
    FILE *page = tmpfile();
    if (!page) {
        return;
    }
    put_manual(page);
    if (fflush(page) == 0 && fseek(page, 0, SEEK_SET) == 0 && dup2(fileno(page), STDIN_FILENO) >= 0) {
        execlp("man", "man", "-l", "-", (char *)NULL);
    }
    (void)fclose(page);
}

static bergy_status run_man(invocation *call) {
    if (is_terminal(stdout) && !option(call, &json_option)) {
        show_with_man();
    }
    return print_document(call, put_manual);
}

const command man_command = {
    "man",
    "",
    0,
    0,
    NO_OPTIONS,
    "show the manual page, or print its source into a pipe",
    EXAMPLES("man", "man > ~/.local/share/man/man1/bergy.1"),
    run_man,
};
