/* The commands, their options, and what they share. */
#ifndef BERGY_CLI_COMMAND_H
#define BERGY_CLI_COMMAND_H

#include <bergy/bergy.h>

#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const bergy_status tried_status = (call);                                                            \
        if (tried_status != BERGY_OK) {                                                                      \
            return tried_status;                                                                             \
        }                                                                                                    \
    } while (0)

typedef enum option_id {
    OPTION_WHERE,
    OPTION_SELECT,
    OPTION_LIMIT,
    OPTION_SNAPSHOT,
    OPTION_REF,
    OPTION_AS_OF,
    OPTION_FROM,
    OPTION_TO,
    OPTION_APPENDS_ONLY,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_FILES,
    OPTION_MODE,
    OPTION_PARTITION_BY,
    OPTION_PROPERTY,
    OPTION_BRANCH,
    OPTION_DELIMITER,
    OPTION_DECIMAL,
    OPTION_DATE_ORDER,
    OPTION_NULL,
    /* Every command takes the rest. */
    OPTION_WAREHOUSE,
    OPTION_CATALOG,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
} option_id;

typedef struct word_list {
    const char **items;
    size_t count;
} word_list;

/* One run of the program. It owns what its commands open, and frees that at the end. */
typedef struct invocation {
    const struct command *command;
    word_list operands;
    word_list options[OPTION_COUNT]; /* the values given for each; "" for a flag */

    bergy_error error;
    bool is_misused;

    bergy_catalog *catalog;
    bergy_table *table;
    bergy_metadata *metadata;
    bergy_filter *filter;
    bergy_scan *scan;
    word_list allocations;
} invocation;

typedef struct command {
    const char *name;
    const char *operands;
    size_t fewest_operands;
    size_t most_operands;
    unsigned options; /* a bit for each option_id */
    const char *summary;
    const char *example;
    bergy_status (*run)(invocation *call);
} command;

/* arguments.c */
bergy_status parse_arguments(invocation *call, int count, char **arguments);
void print_help(const command *about, FILE *to);

/* invocation.c */
__attribute__((format(printf, 3, 4))) void set_error(invocation *call, bergy_status status,
                                                     const char *format, ...);
#define FAIL(call, status, ...) (set_error((call), (status), __VA_ARGS__), (bergy_status)(status))
/* For a mistake on the command line itself. */
#define MISUSE(call, ...) ((call)->is_misused = true, FAIL((call), BERGY_INVALID_ARGUMENT, __VA_ARGS__))

bergy_status add_word(invocation *call, word_list *list, const char *word);
/* Zeroed memory that lasts for the run, or NULL with the error set. */
void *allocate(invocation *call, size_t size);
/* The last value given, or NULL. */
const char *option(const invocation *call, option_id id);
/* All values given, split at commas outside parentheses. */
bergy_status option_list(invocation *call, option_id id, word_list *list);
bergy_status option_number(invocation *call, option_id id, bool *is_given, int64_t *number);
const char *option_name(option_id id);

bergy_status open_catalog(invocation *call);
/* The first operand: a table's name, folder or metadata file. Sets `table` and `metadata`. */
bergy_status open_table(invocation *call);
void release_invocation(invocation *call);

/* From now on, Ctrl-C cancels the work that this monitor watches, so that it can clean up. */
bergy_monitor watch_for_interrupt(void);

/* output.c: where rows go, as --format, --output and --json say. */
typedef struct row_output {
    bool is_parquet;
    bergy_text_format text_format;
} row_output;

bergy_status choose_output(invocation *call, row_output *output);
/* Consumes the rows. `columns` may be NULL. */
bergy_status write_rows(invocation *call, row_output output, const bergy_field *columns,
                        struct ArrowArrayStream *rows);

bergy_status run_load(invocation *call);
bergy_status run_scan(invocation *call);
bergy_status run_changes(invocation *call);
bergy_status run_inspect(invocation *call);
bergy_status run_count(invocation *call);
bergy_status run_plan(invocation *call);
bergy_status run_ls(invocation *call);
bergy_status run_describe(invocation *call);
bergy_status run_log(invocation *call);

#endif
