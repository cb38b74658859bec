#include "command.h"
#include "print.h"

#include <errno.h>
#include <string.h>

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_WRONG_USAGE = 2,
    EXIT_CHECK_FAILED = 3,
    EXIT_COMMIT_CONFLICT = 4,
    EXIT_COMMIT_UNKNOWN = 5,
};

static bergy_status run(invocation *call, int count, char **arguments) {
    TRY(parse_arguments(call, count, arguments));
    if (option(call, &help_option)) {
        print_help(call->command, stdout);
    } else if (option(call, &version_option)) {
        print("bergy %s\n", bergy_runtime_version());
    } else {
        TRY(call->command->run(call));
    }

    if (fflush(stdout) != 0 || ferror(stdout)) {
        return FAIL(call, BERGY_IO_FAILED, "cannot write to standard output: %s", strerror(errno));
    }
    return BERGY_OK;
}

static int report_failure(const invocation *call, bergy_status status) {
    print_to(stderr, "bergy: ");
    print_escaped(stderr, call->error.message);
    print_to(stderr, "\n");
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
