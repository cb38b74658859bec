/* Asking before something is destroyed. */
#include "command.h"
#include "print.h"

#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define POLL_MS 100

bool will_ask(const invocation *call) {
    return !option(call, &yes_option) && !option(call, &dry_run_option) && isatty(STDIN_FILENO) &&
           is_terminal(stderr);
}

/* Ctrl-C may be caught by now, and would not end a read. */
static bool hears_yes(void) {
    struct pollfd input = {STDIN_FILENO, POLLIN};
    while (!is_interrupted() && poll(&input, 1, POLL_MS) <= 0) {
    }
    char answer[LONGEST_LINE] = "";
    if (is_interrupted() || read(STDIN_FILENO, answer, sizeof answer - 1) <= 0) {
        print_to(stderr, "\n");
    }
    char *word = answer + strspn(answer, " ");
    word[strcspn(word, " \r\n")] = '\0';
    return strcasecmp(word, "y") == 0 || strcasecmp(word, "yes") == 0;
}

bergy_status confirm(invocation *call, const char *format, ...) {
    if (option(call, &yes_option) || option(call, &dry_run_option)) {
        return BERGY_OK;
    }
    char deed[BERGY_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(deed, sizeof deed, format, arguments);
    va_end(arguments);

    if (!will_ask(call)) {
        return MISUSE(call, "this would %s; give --yes, since there is no terminal to ask on", deed);
    }
    print_to(stderr, "This will ");
    print_escaped(stderr, deed);
    print_to(stderr, ".\n");
    print_styled(stderr, BOLD, "Go on? [y/N] ");
    (void)fflush(stderr);
    return hears_yes() ? BERGY_OK : FAIL(call, BERGY_CANCELLED, "cancelled; nothing was changed");
}
