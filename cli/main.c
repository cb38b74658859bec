#include "command.h"
#include "print.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_WRONG_USAGE = 2,
    EXIT_CHECK_FAILED = 3,
    EXIT_COMMIT_CONFLICT = 4,
    EXIT_COMMIT_UNKNOWN = 5,
};

static void print_version(const invocation *call) {
    if (option(call, &json_option)) {
        json_open(NULL, '{');
        json_text("version", bergy_runtime_version());
        json_close('}');
    } else {
        print("bergy %s\n", bergy_runtime_version());
    }
}

static bergy_status run_command_line(invocation *call, int count, char **arguments) {
    TRY(parse_arguments(call, count, arguments));
    if (option(call, &help_option) && option(call, &json_option)) {
        json_help(call->command);
    } else if (option(call, &help_option)) {
        print_help(call->command, stdout);
    } else if (option(call, &version_option)) {
        print_version(call);
    } else {
        const bergy_status status = call->command->run(call);
        if ((status == BERGY_NO_SUCH_TABLE || status == BERGY_NO_SUCH_NAMESPACE) && call->catalog &&
            call->operands.count > 0) {
            suggest_table(call);
        }
        TRY(status);
    }
    return BERGY_OK;
}

static bergy_status run(invocation *call, int count, char **arguments) {
    TRY(strcmp(arguments[1], COMPLETION_REQUEST) == 0 ? print_candidates(call, count - 1, arguments + 1)
                                                      : run_command_line(call, count, arguments));
    (void)fflush(stdout);
    const int cause = errno;
    if (ferror(stdout) && !is_output_closed()) {
        return FAIL(call, BERGY_IO_FAILED, "cannot write to standard output: %s", strerror(cause));
    }
    return BERGY_OK;
}

/* A closed pipe then fails the write, and cannot end a change halfway. Unlike ignoring the signal, this does
 * not pass on to other programs. */
static void outlive_pipe(int number) {
    (void)number;
}

static int report_failure(const invocation *call, bergy_status status) {
    (void)fflush(stdout);
    if (*call->error.message) {
        print_styled(stderr, RED, "bergy:");
        print_to(stderr, " ");
        print_escaped(stderr,
                      status == BERGY_CANCELLED && is_interrupted() ? "cancelled" : call->error.message);
        print_to(stderr, "\n");
    }
    if (call->is_misused) {
        print_to(stderr, "See `bergy %s%s--help`.\n", call->command ? call->command->name : "",
                 call->command ? " " : "");
        return EXIT_WRONG_USAGE;
    }
    if (status == BERGY_CHECK_FAILED) {
        return EXIT_CHECK_FAILED;
    }
    if (status == BERGY_COMMIT_CONFLICT) {
        return EXIT_COMMIT_CONFLICT;
    }
    return status == BERGY_COMMIT_UNKNOWN ? EXIT_COMMIT_UNKNOWN : EXIT_FAILED;
}

int main(int count, char **arguments) {
    (void)setvbuf(stderr, NULL, _IOLBF, 0);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = outlive_pipe, .sa_flags = SA_RESTART}, NULL);
    if (count < 2) {
        print_help(NULL, stderr);
        return EXIT_WRONG_USAGE;
    }

    invocation call = {.start_seconds = steady_seconds()};
    const bergy_status status = run(&call, count, arguments);
    erase_progress();
    const int exit_status = status == BERGY_OK ? EXIT_DONE : report_failure(&call, status);
    release_invocation(&call);
    return exit_status;
}
