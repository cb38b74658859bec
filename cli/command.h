/* The commands, their options, and what they share. */
#ifndef BERGY_CLI_COMMAND_H
#define BERGY_CLI_COMMAND_H

#include "progress.h"

#include <bergy/bergy.h>

#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* Of text that is put together for showing. */
#define LONGEST_LINE 256
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const bergy_status tried_status = (call);                                                            \
        if (tried_status != BERGY_OK) {                                                                      \
            return tried_status;                                                                             \
        }                                                                                                    \
    } while (0)

/* Commands may each have their own option of one name, but must agree on whether it takes a value.
 * What the help calls a value or an operand also says how shells complete it: see candidates.c. */
typedef struct option_spec {
    const char *name;
    const char *value; /* how the help calls it; NULL for a flag */
    const char *help;
    char letter;
    const char *const *choices; /* all the values that it takes; there may be gaps */
    size_t choice_count;
} option_spec;

#define CHOICES(array) .choices = (array), .choice_count = COUNT_OF(array)

#define OPTIONS(...) ((const option_spec *const[]){__VA_ARGS__, NULL})
#define NO_OPTIONS OPTIONS(NULL)

typedef struct given_option {
    const option_spec *spec;
    const char *value; /* "" for a flag */
} given_option;

typedef struct word_list {
    const char **items;
    size_t count;
} word_list;

/* One run of the program. It owns what its commands open, and frees that at the end. */
typedef struct invocation {
    const struct command *command;
    word_list operands;
    given_option *options; /* in their order */
    size_t option_count;
    double start_seconds;

    bergy_error error;
    bool is_misused;

    bergy_catalog *catalog;
    bergy_table *table;
    bergy_metadata *metadata;
    bergy_filter *filter;
    bergy_scan *scan;
    bergy_transaction *transaction;
    bergy_audit *audit; /* it takes the transaction over */
    bergy_check *checks;
    size_t check_count;
    bergy_properties *table_properties;
    bergy_properties *snapshot_properties;
    const char *draft_file; /* of --output, until it is whole */
    word_list allocations;
} invocation;

typedef struct command {
    const char *name;
    const char *operands;
    size_t fewest_operands;
    size_t most_operands;
    const option_spec *const *options; /* besides the global ones; ends with NULL */
    const char *summary;
    const char *const *examples; /* what follows "bergy "; ends with NULL */
    bergy_status (*run)(invocation *call);
    const char *const *choices; /* of the last operand, for completion */
    size_t choice_count;
    const char *alias;
} command;

#define EXAMPLES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* commands.c: all of these, and then NULL. */
extern const command *const commands[];
extern const command add_files_command, alter_command, changes_command, count_command, create_command,
    delete_command, describe_command, drop_command, inspect_command, load_command, log_command, ls_command,
    plan_command, register_command, rename_command, run_command, scan_command, sql_command, update_command;
extern const command compact_command, doctor_command, maintain_command, verify_command;
extern const command branch_command, publish_command, rollback_command, tag_command;
extern const command expire_command, orphans_command, sweep_command;
extern const command completion_command, man_command;
extern const option_spec *const global_options[];
extern const char table_note[], external_note[];
/* The heading of the group that starts with this command, or NULL. */
const char *heading_before(const command *about);

/* arguments.c */
bergy_status parse_arguments(invocation *call, int count, char **arguments);
/* Asks for no more than is there, and runs no other program. */
bergy_status parse_unfinished_arguments(invocation *call, int count, char **arguments);
/* As if it were given last. */
bergy_status add_option(invocation *call, const option_spec *spec, const char *value);

/* help.c: `about` is NULL for the whole program. */
void print_help(const command *about, FILE *to);
void json_help(const command *about);

/* candidates.c: answers the completion scripts, which put this word before what was typed. */
#define COMPLETION_REQUEST "__complete"
bergy_status print_candidates(invocation *call, int count, char **arguments);

/* suggest.c: these add "did you mean" to the error, when something is close. */
void suggest_command(invocation *call, const char *typed);
void suggest_option(invocation *call, const char *typed);
void suggest_choice(invocation *call, const char *typed, const char *const *choices, size_t count);
/* For the first operand, in the open catalog. */
void suggest_table(invocation *call);
/* The tables and namespaces under the one that a name starts with, or else under all; in a large catalog,
 * some. */
typedef void name_visitor(void *context, const char *name, bool is_table);
void visit_nearby_names(bergy_catalog *catalog, const char *name, name_visitor *visit, void *context);

/* confirm.c */
/* Succeeds with --yes or --dry-run, or if the user agrees on a terminal. The text follows "This will". */
__attribute__((format(printf, 2, 3))) bergy_status confirm(invocation *call, const char *format, ...);
bool will_ask(const invocation *call);

/* invocation.c */
__attribute__((format(printf, 3, 4))) void set_error(invocation *call, bergy_status status,
                                                     const char *format, ...);
#define FAIL(call, status, ...) (set_error((call), (status), __VA_ARGS__), (bergy_status)(status))
/* For a mistake on the command line itself. */
#define MISUSE(call, ...) ((call)->is_misused = true, FAIL((call), BERGY_INVALID_ARGUMENT, __VA_ARGS__))

bergy_status add_word(invocation *call, word_list *list, const char *word);
/* Zeroed memory that lasts for the run, or NULL with the error set. */
void *allocate(invocation *call, size_t size);
char *copy_text(invocation *call, const char *text, size_t size);
double steady_seconds(void);
double seconds_taken(const invocation *call);

bergy_status open_catalog(invocation *call);
/* The first operand: a table's name, folder or metadata file. Sets `table` and `metadata`. */
bergy_status open_table(invocation *call);
/* Opens the table, and sets `transaction`. */
bergy_status begin_transaction(invocation *call);
/* Prints what the function writes, or with --json an object that holds it as "text". */
bergy_status print_document(invocation *call, void (*put)(FILE *to));
void release_invocation(invocation *call);

/* options.c */
extern const option_spec warehouse_option, catalog_option, json_option, help_option, version_option,
    yes_option, dry_run_option;
extern const option_spec where_option, limit_option, branch_option, snapshot_property_option, property_option,
    format_version_option, partition_by_option, sort_by_option, identifier_option;

bool is_option(const given_option *given, const option_spec *spec);
/* The last value given, or NULL. */
const char *option(const invocation *call, const option_spec *spec);
/* Each value in turn, and then NULL. `*position` starts at 0. */
const char *next_value(const invocation *call, const option_spec *spec, size_t *position);
/* All values given, split at commas outside parentheses. */
bergy_status option_list(invocation *call, const option_spec *spec, word_list *list);
bergy_status parse_number(invocation *call, const option_spec *spec, const char *text, int64_t *number);
bergy_status option_number(invocation *call, const option_spec *spec, bool *is_given, int64_t *number);
/* At least 1, or 0 when it is not given. */
bergy_status option_count(invocation *call, const option_spec *spec, int64_t *count);
/* The place of the value among the choices; 0 when it is not given. */
bergy_status option_choice(invocation *call, const option_spec *spec, size_t *index);
/* Splits a value at its first equals sign. */
bergy_status split_pair(invocation *call, const option_spec *spec, const char *text, const char **left,
                        const char **right);

/* Sets `filter`, if there is a --where. Several must all hold. */
bergy_status read_filter(invocation *call);
/* Sets `table_properties`. */
bergy_status read_table_properties(invocation *call);
#define DEFINITION_OPTIONS &partition_by_option, &sort_by_option, &property_option, &format_version_option
bergy_status read_definition(invocation *call, bergy_table_definition *definition);
/* Reads the filter too. */
#define WRITE_OPTIONS &branch_option, &snapshot_property_option
bergy_status read_write_options(invocation *call, bergy_write_options *options);

/* times.c */
int64_t epoch_now_ms(void);
/* Such as 7d; 0 when it is not given. */
bergy_status option_age(invocation *call, const option_spec *spec, int64_t *age_ms);
/* ISO 8601, milliseconds since 1970, or an age. */
bergy_status option_time(invocation *call, const option_spec *spec, bool *is_given, int64_t *epoch_ms);

/* change.c: prints such as "Deleted 3 rows from shop.orders: ...". */
void report_change(const invocation *call, const char *verb, int64_t count, const char *preposition,
                   const bergy_write_result *result);

/* checks.c */
extern const option_spec check_option;
/* Sets `checks`. */
bergy_status read_checks(invocation *call);
/* Publishes `audit` if they pass, and else reports those that failed. */
bergy_status publish_audit(invocation *call, const bergy_monitor *monitor);
/* The member "checks", if there was an audit. */
void json_checks(const invocation *call);

/* external.c: commands that are programs of their own, called bergy-NAME. */
/* Beside this program, or else on PATH. NULL when there is none. */
const char *find_external(invocation *call, const char *name);
/* Becomes the program, or fails. `arguments` ends with NULL, and its first place is left for the program. */
bergy_status exec_external(invocation *call, const char *path, const char **arguments);
/* Runs a command that is declared here, and so has had its usage checked, but comes with the Python package.
 * The program gets each option but --yes as --name or --name=value, then --, then the operands. */
bergy_status run_in_python(invocation *call);

/* tables.c */
bergy_status commit_and_report(invocation *call, const char *verb);

/* output.c: where rows go, as --format, --output and --json say. */
extern const option_spec format_option, output_option, spreadsheet_option;
#define OUTPUT_OPTIONS &format_option, &output_option, &spreadsheet_option

typedef struct row_output {
    const char *name; /* of the format */
    bool is_parquet;
    const char *file; /* NULL for standard output */
    bergy_text_options text;
} row_output;

bergy_status choose_output(invocation *call, row_output *output);
/* Sets `draft_file`, where the file can be replaced in one step, so that a failure leaves the old one. */
bergy_status begin_output(invocation *call, const row_output *output);
/* Such writing never waits for a reader, and does not share the screen with a bar. */
bool goes_to_disk(const invocation *call, const row_output *output);
/* Consumes the rows, and finishes the output. */
bergy_status write_rows(invocation *call, const row_output *output, struct ArrowArrayStream *rows);
bergy_status finish_output(invocation *call, const row_output *output);

#endif
