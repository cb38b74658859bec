#include "command.h"
#include "print.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define COPY_SIZE 65536
#define NANOS_PER_SECOND 1e9

static double seconds_now(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOS_PER_SECOND;
}

static bool copy_all(FILE *from, FILE *to) {
    char piece[COPY_SIZE];
    size_t size = sizeof piece;
    while (size == sizeof piece) {
        size = fread(piece, 1, sizeof piece, from);
        if (ferror(from) || fwrite(piece, 1, size, to) != size) {
            return false;
        }
    }
    return fflush(to) == 0;
}

/* Files are read twice, which a pipe does not allow. The copy has no name, and goes with the program. */
static bergy_status copy_if_piped(invocation *call, const char **location) {
    struct stat status;
    const bool is_standard_input = strcmp(*location, "-") == 0;
    if (!is_standard_input && (stat(*location, &status) != 0 || !S_ISFIFO(status.st_mode))) {
        return BERGY_OK;
    }

    const size_t path_size = sizeof "/dev/fd/2147483647";
    char *path = allocate(call, path_size);
    FILE *from = is_standard_input ? stdin : fopen(*location, "rb");
    FILE *copy = from ? tmpfile() : NULL;
    const bool is_copied = path && copy && copy_all(from, copy) &&
                           snprintf(path, path_size, "/dev/fd/%d", dup(fileno(copy))) > 0;
    const int cause = errno;
    if (from && from != stdin) {
        (void)fclose(from);
    }
    if (copy) {
        (void)fclose(copy);
    }
    if (!is_copied) {
        return FAIL(call, BERGY_IO_FAILED, "cannot copy %s to a temporary file: %s", *location,
                    strerror(cause));
    }
    *location = path;
    return BERGY_OK;
}

static bergy_status option_character(invocation *call, option_id id, char *character) {
    const char *text = option(call, id);
    if (text && (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)) {
        text = "\t";
    }
    if (text && strlen(text) != 1) {
        return MISUSE(call, "--%s is '%s', but must be one character", option_name(id), text);
    }
    *character = *(text ? text : "");
    return BERGY_OK;
}

static void print_note(void *context, const char *note) {
    (void)context;
    print_escaped(stderr, note);
    print_to(stderr, "\n");
}

static bergy_status read_options(invocation *call, bergy_read_options *options) {
    const char *mode = option(call, OPTION_MODE);
    if (mode && strcmp(mode, "append") != 0) {
        return MISUSE(call, "--mode is '%s', but only append is supported", mode);
    }
    const char *order = option(call, OPTION_DATE_ORDER);
    if (order && strcmp(order, "dmy") != 0 && strcmp(order, "mdy") != 0) {
        return MISUSE(call, "--date-order is '%s', but must be dmy or mdy", order);
    }
    if (order) {
        options->date_order = *order == 'd' ? BERGY_DATE_ORDER_DAY_FIRST : BERGY_DATE_ORDER_MONTH_FIRST;
    }
    options->null_text = option(call, OPTION_NULL);
    options->on_note = print_note;
    TRY(option_character(call, OPTION_DELIMITER, &options->delimiter));
    return option_character(call, OPTION_DECIMAL, &options->decimal_mark);
}

static bergy_status read_properties(invocation *call, bergy_properties *properties) {
    const word_list *given = &call->options[OPTION_PROPERTY];
    for (size_t i = 0; i < given->count; i++) {
        const char *sign = strchr(given->items[i], '=');
        if (!sign) {
            return MISUSE(call, "--property is '%s', but must be KEY=VALUE", given->items[i]);
        }
        char *key = allocate(call, (size_t)(sign - given->items[i]));
        if (!key) {
            return BERGY_NO_MEMORY;
        }
        memcpy(key, given->items[i], (size_t)(sign - given->items[i]));
        TRY(bergy_properties_set(properties, key, sign + 1, &call->error));
    }
    return BERGY_OK;
}

/* An existing table decides the types. */
static bergy_status open_files(invocation *call, bergy_read_options *options, struct ArrowArrayStream *rows) {
    TRY(open_catalog(call));
    const bergy_status status =
        bergy_catalog_load_table(call->catalog, call->operands.items[0], &call->table, &call->error);
    if (status == BERGY_OK) {
        bergy_table_metadata(call->table, &call->metadata);
        options->columns = bergy_metadata_schema(call->metadata);
    } else if (status != BERGY_NO_SUCH_TABLE) {
        return status;
    }

    for (size_t i = 1; i < call->operands.count; i++) {
        TRY(copy_if_piped(call, &call->operands.items[i]));
    }
    return bergy_io_read_files(call->operands.items + 1, call->operands.count - 1, options, rows,
                               &call->error);
}

static void report(const invocation *call, const bergy_write_result *result, double seconds) {
    if (!option(call, OPTION_JSON)) {
        print("Loaded %s into %s%s: %s, %s, snapshot %" PRId64 " (%.2f s)\n",
              spell_amount(result->rows_inserted, "row").text, call->table ? "" : "the new table ",
              call->operands.items[0], spell_amount(result->files_added, "file").text,
              spell_size(result->bytes_added).text, result->snapshot_id, seconds);
        return;
    }
    json_open(NULL, '{');
    json_text("table", call->operands.items[0]);
    json_integer("snapshot_id", result->snapshot_id);
    json_integer("rows_inserted", result->rows_inserted);
    json_integer("rows_updated", result->rows_updated);
    json_integer("rows_deleted", result->rows_deleted);
    json_integer("files_added", result->files_added);
    json_integer("bytes_added", result->bytes_added);
    json_real("seconds", seconds);
    json_close('}');
}

static bergy_status load(invocation *call, bergy_properties *properties) {
    const double start = seconds_now();
    bergy_read_options reading = BERGY_INIT(bergy_read_options);
    word_list terms;
    struct ArrowArrayStream rows;
    TRY(read_options(call, &reading));
    TRY(read_properties(call, properties));
    TRY(option_list(call, OPTION_PARTITION_BY, &terms));
    TRY(open_files(call, &reading, &rows));

    bergy_table_definition definition = BERGY_INIT(bergy_table_definition);
    definition.partition_by = terms.items;
    definition.partition_by_count = terms.count;
    definition.properties = properties;
    bergy_write_options writing = BERGY_INIT(bergy_write_options);
    writing.branch = option(call, OPTION_BRANCH);
    writing.monitor = watch_for_interrupt();

    bergy_write_result result = BERGY_INIT(bergy_write_result);
    TRY(bergy_catalog_write(call->catalog, call->operands.items[0], &rows, &definition, &writing, &result,
                            &call->error));
    report(call, &result, seconds_now() - start);
    return BERGY_OK;
}

bergy_status run_load(invocation *call) {
    bergy_properties *properties;
    TRY(bergy_properties_create(&properties, &call->error));
    const bergy_status status = load(call, properties);
    bergy_properties_free(properties);
    return status;
}
