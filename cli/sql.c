/* The sql command, whose work the Python package does. */
#include "command.h"
#include "print.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NANOS_BETWEEN_LOOKS 5000000

/* Only bergy-sql takes these. */
static const option_spec width_option = {"width", "N"};
static const option_spec color_option = {"color"};
static const option_spec unicode_option = {"unicode"};

/* A query cannot stop to clean up, so this process stays to do that. */
static bergy_status run_and_wait(invocation *call) {
    watch_work(NULL, "row");
    const pid_t child = fork();
    if (child == 0) {
        return run_in_python(call);
    }

    int outcome = 0;
    pid_t ended = child < 0 ? child : 0;
    while (ended == 0) {
        if (is_interrupted()) {
            kill(child, SIGKILL);
        }
        nanosleep(&(struct timespec){.tv_nsec = NANOS_BETWEEN_LOOKS}, NULL);
        ended = waitpid(child, &outcome, WNOHANG);
    }
    if (ended < 0) {
        return FAIL(call, BERGY_IO_FAILED, "cannot run the query: %s", strerror(errno));
    }
    if (is_interrupted()) {
        return FAIL(call, BERGY_CANCELLED, "cancelled");
    }
    if (WIFSIGNALED(outcome)) {
        return FAIL(call, BERGY_IO_FAILED, "the query was ended: %s", strsignal(WTERMSIG(outcome)));
    }
    /* It has said why. */
    return WEXITSTATUS(outcome) == 0 ? BERGY_OK : FAIL(call, BERGY_IO_FAILED, "%s", "");
}

static bergy_status run_sql(invocation *call) {
    row_output output;
    TRY(choose_output(call, &output));
    TRY(begin_output(call, &output));

    const spelled width = spell("%zu", output.text.width);
    TRY(add_option(call, &format_option, output.name));
    TRY(add_option(call, &width_option, width.text));
    TRY(output.text.has_color ? add_option(call, &color_option, "") : BERGY_OK);
    TRY(output.text.has_unicode ? add_option(call, &unicode_option, "") : BERGY_OK);
    TRY(call->draft_file ? add_option(call, &output_option, call->draft_file) : BERGY_OK);
    TRY(output.file ? run_and_wait(call) : run_in_python(call));
    return finish_output(call, &output);
}

const command sql_command = {
    "sql",
    "QUERY",
    1,
    1,
    OPTIONS(OUTPUT_OPTIONS),
    "query tables with DuckDB; needs the Python package",
    EXAMPLES("sql 'select region, sum(amount) from shop.orders group by region'",
             "sql 'select * from shop.orders order by ts' -o orders.csv"),
    run_sql,
};
