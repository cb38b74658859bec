/* The sql command, whose work the Python package does. */
#include "command.h"

static bergy_status run_sql(invocation *call) {
    row_output output;
    TRY(choose_output(call, &output));
    /* There is room, since the program's name and the command's are no options. */
    call->options[call->option_count++] = (given_option){&format_option, output.name};
    return run_in_python(call);
}

const command sql_command = {
    "sql",
    "QUERY",
    1,
    1,
    OPTIONS(&format_option, &output_option),
    "query tables with DuckDB; needs the Python package",
    EXAMPLES("sql 'select region, sum(amount) from shop.orders group by region'",
             "sql 'select * from shop.orders order by ts' -o orders.csv"),
    run_sql,
};
