#include "command.h"
#include "print.h"

#include <string.h>
#include <unistd.h>

static const char *const modes[] = {[BERGY_WRITE_APPEND] = "append",
                                    [BERGY_WRITE_OVERWRITE] = "overwrite",
                                    [BERGY_WRITE_OVERWRITE_PARTITIONS] = "overwrite-partitions",
                                    [BERGY_WRITE_UPSERT] = "upsert"};
static const char *const schema_modes[] = {[BERGY_SCHEMA_MERGE] = "merge",
                                           [BERGY_SCHEMA_OVERWRITE] = "overwrite"};
static const char *const orders[] = {[BERGY_DATE_ORDER_DAY_FIRST] = "dmy",
                                     [BERGY_DATE_ORDER_MONTH_FIRST] = "mdy"};
static const char *const paddings[] = {[BERGY_PADDING_TRIM] = "trim", [BERGY_PADDING_KEEP] = "keep"};
/* After those of bergy_input_format come their other names. */
enum {
    FORMAT_TSV = BERGY_INPUT_PARQUET + 1,
    FORMAT_JSON_LINES,
};
static const char *const formats[] = {[BERGY_INPUT_CSV] = "csv",
                                      [BERGY_INPUT_JSON] = "json",
                                      [BERGY_INPUT_PARQUET] = "parquet",
                                      [FORMAT_TSV] = "tsv",
                                      [FORMAT_JSON_LINES] = "jsonl"};

static const option_spec mode_option = {
    "mode", "MODE", "append (the default), overwrite, overwrite-partitions or upsert", CHOICES(modes)};
static const option_spec replaced_option = {"where", "FILTER", "overwrite only the rows that match"};
static const option_spec key_option = {"key", "COLUMNS",
                                       "what an upsert matches on (default: the identifier fields)"};
static const option_spec insert_only_option = {"insert-only", NULL, "an upsert leaves rows that match alone"};
static const option_spec update_only_option = {"update-only", NULL, "an upsert adds no rows"};
static const option_spec equality_deletes_option = {"equality-deletes", NULL,
                                                    "an upsert writes without reading the table"};
static const option_spec schema_mode_option = {
    "schema-mode", "MODE", "merge adds the files' new columns; overwrite also drops the others",
    CHOICES(schema_modes)};
static const option_spec delimiter_option = {"delimiter", "CHAR",
                                             "between CSV values, or \"tab\"; detected by default"};
static const option_spec decimal_option = {"decimal", "CHAR", "the decimal mark in CSV, . or ,"};
static const option_spec date_order_option = {"date-order", "ORDER",
                                              "dmy or mdy, for dates such as 03/04/2026", CHOICES(orders)};
static const option_spec null_option = {"null", "TEXT", "a value that stands for null in every column"};
static const option_spec input_format_option = {
    "format", "FORMAT", "csv, tsv, json, jsonl or parquet; detected by default", CHOICES(formats)};
static const option_spec encoding_option = {"encoding", "NAME",
                                            "of text, such as cp1251; detected by default"};
static const option_spec quote_option = {"quote", "CHAR", "around CSV values, or \"none\" (default: \")"};
static const option_spec header_line_option = {"header-line", "N", "the line that names the CSV columns"};
static const option_spec no_header_option = {"no-header", NULL, "the CSV columns are the table's, in order"};
static const option_spec padding_option = {"padding", "WHAT", "trim or keep spaces around text in CSV",
                                           CHOICES(paddings)};
static const option_spec rename_duplicates_option = {"rename-duplicates", NULL,
                                                     "a second CSV column id becomes id_2"};
static const option_spec short_rows_option = {"allow-short-rows", NULL,
                                              "what a CSV row lacks at its end is null"};

static bergy_status option_character(invocation *call, const option_spec *spec, char *character) {
    const char *text = option(call, spec);
    if (text && (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)) {
        text = "\t";
    }
    if (text && strlen(text) != 1) {
        return MISUSE(call, "--%s is '%s', but must be one character", spec->name, text);
    }
    *character = *(text ? text : "");
    return BERGY_OK;
}

static void print_note(void *context, const char *note) {
    (void)context;
    print_escaped(stderr, note);
    print_to(stderr, "\n");
}

static bergy_status read_csv_options(invocation *call, bergy_read_options *options) {
    size_t padding;
    TRY(option_choice(call, &padding_option, &padding));
    TRY(option_count(call, &header_line_option, &options->header_line));
    if (option(call, &no_header_option)) {
        if (options->header_line) {
            return MISUSE(call, "--no-header and --header-line exclude each other");
        }
        options->header_line = BERGY_NO_HEADER;
    }
    options->padding = (bergy_padding)padding;
    options->renames_duplicates = option(call, &rename_duplicates_option);
    options->allows_short_rows = option(call, &short_rows_option);

    const char *quote = option(call, &quote_option);
    options->ignores_quotes = quote && (!*quote || strcmp(quote, "none") == 0);
    TRY(options->ignores_quotes ? BERGY_OK : option_character(call, &quote_option, &options->quote));
    return option_character(call, &delimiter_option, &options->delimiter);
}

static bergy_status read_options(invocation *call, bergy_read_options *options) {
    size_t order;
    size_t format;
    TRY(option_choice(call, &date_order_option, &order));
    TRY(option_choice(call, &input_format_option, &format));
    TRY(option_character(call, &decimal_option, &options->decimal_mark));
    TRY(read_csv_options(call, options));
    if (format == FORMAT_TSV) {
        format = BERGY_INPUT_CSV;
        options->delimiter = *(options->delimiter ? &options->delimiter : "\t");
    }
    options->format = format == FORMAT_JSON_LINES ? BERGY_INPUT_JSON : (bergy_input_format)format;
    options->date_order = (bergy_date_order)order;
    options->takes_columns_of_files = option(call, &schema_mode_option);
    options->null_text = option(call, &null_option);
    options->encoding = option(call, &encoding_option);
    options->on_note = print_note;
    return BERGY_OK;
}

static bergy_status read_modes(invocation *call, bergy_write_options *options) {
    size_t mode;
    size_t schema_mode;
    word_list key;
    TRY(option_choice(call, &mode_option, &mode));
    TRY(option_choice(call, &schema_mode_option, &schema_mode));
    TRY(option_list(call, &key_option, &key));
    options->mode = (bergy_write_mode)mode;
    options->schema_mode = (bergy_schema_mode)schema_mode;
    options->key_columns = key.items;
    options->key_column_count = key.count;
    options->skips_updates = option(call, &insert_only_option);
    options->skips_inserts = option(call, &update_only_option);
    options->uses_equality_deletes = option(call, &equality_deletes_option);

    if (options->filter && mode != BERGY_WRITE_OVERWRITE) {
        return MISUSE(call, "--where needs --mode overwrite");
    }
    if (mode != BERGY_WRITE_UPSERT && (key.count > 0 || options->skips_updates || options->skips_inserts ||
                                       options->uses_equality_deletes)) {
        return MISUSE(call, "--key, --insert-only, --update-only and --equality-deletes need --mode upsert");
    }
    return BERGY_OK;
}

/* An existing table decides the types, and the catalog's properties say how to reach object stores. */
static bergy_status open_files(invocation *call, bergy_read_options *options, struct ArrowArrayStream *rows) {
    TRY(open_catalog(call));
    bergy_status status =
        bergy_catalog_load_table(call->catalog, call->operands.items[0], &call->table, &call->error);
    if (status == BERGY_OK) {
        bergy_table_metadata(call->table, &call->metadata);
        options->columns = bergy_metadata_schema(call->metadata);
    } else if (status != BERGY_NO_SUCH_TABLE) {
        return status;
    }

    TRY(bergy_storage_open(bergy_catalog_properties(call->catalog), &options->storage, &call->error));
    status =
        bergy_io_read_files(call->operands.items + 1, call->operands.count - 1, options, rows, &call->error);
    bergy_storage_free(options->storage);
    return status;
}

static bergy_status write_audited(invocation *call, struct ArrowArrayStream *rows,
                                  const bergy_table_definition *definition,
                                  const bergy_write_options *writing, bergy_write_result *result) {
    const bergy_audit_options options = {sizeof options, writing->branch};
    bergy_status status = bergy_transaction_begin_write(call->catalog, call->operands.items[0], rows,
                                                        definition, &call->transaction, &call->error);
    if (status == BERGY_OK) {
        status = bergy_audit_begin(call->transaction, &options, &call->audit, &call->error);
    }
    if (status != BERGY_OK) {
        rows->release(rows);
        return status;
    }
    bergy_transaction *staged = call->transaction;
    call->transaction = NULL;
    TRY(bergy_transaction_write(staged, rows, writing, result, &call->error));
    return publish_audit(call, &writing->monitor);
}

static bool reads_keyboard(const invocation *call) {
    for (size_t i = 1; i < call->operands.count; i++) {
        if (strcmp(call->operands.items[i], "-") == 0) {
            return isatty(STDIN_FILENO);
        }
    }
    return false;
}

static bool has_column(const struct ArrowSchema *schema, const char *name) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (strcmp(schema->children[i]->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* A script has said what it wants with its options, and is only told. A person may have taken the wrong file.
 */
static bergy_status confirm_drops(invocation *call, struct ArrowArrayStream *rows) {
    struct ArrowSchema schema;
    if (rows->get_schema(rows, &schema) != 0) {
        return FAIL(call, BERGY_NO_MEMORY, "out of memory");
    }
    const bergy_field *columns = bergy_metadata_schema(call->metadata);
    const char *first = NULL;
    int64_t count = 0;
    for (size_t i = 0; i < bergy_field_child_count(columns); i++) {
        const char *name = bergy_field_name(bergy_field_child_at(columns, i));
        if (!has_column(&schema, name) && count++ == 0) {
            first = name;
        }
    }
    schema.release(&schema);
    if (!first) {
        return BERGY_OK;
    }

    char deed[LONGEST_LINE];
    (void)snprintf(deed, sizeof deed, "drop what no file has: the column %s%s", first,
                   count > 1 ? spell(" and %s more", spell_count(count - 1).text).text : "");
    if (will_ask(call)) {
        return confirm(call, "%s", deed);
    }
    print_to(stderr, "This will ");
    print_note(NULL, deed);
    return BERGY_OK;
}

static bergy_status run_load(invocation *call) {
    bergy_read_options reading = BERGY_INIT(bergy_read_options);
    bergy_table_definition definition;
    bergy_write_options writing;
    struct ArrowArrayStream rows;
    TRY(read_options(call, &reading));
    TRY(read_definition(call, &definition));
    TRY(read_write_options(call, &writing));
    TRY(read_modes(call, &writing));
    TRY(read_checks(call));
    const bool is_typed = reads_keyboard(call);
    if (is_typed) {
        print_to(stderr, "Type or paste the rows, and end with Ctrl-D\n");
    }
    reading.monitor = writing.monitor = watch_work(is_typed ? NULL : "Loading", "row");
    TRY(open_files(call, &reading, &rows));

    const bool may_drop =
        call->table && writing.mode == BERGY_WRITE_OVERWRITE && writing.schema_mode == BERGY_SCHEMA_OVERWRITE;
    const bergy_status consent = may_drop ? confirm_drops(call, &rows) : BERGY_OK;
    if (consent != BERGY_OK) {
        rows.release(&rows);
        return consent;
    }

    bergy_write_result result = BERGY_INIT(bergy_write_result);
    TRY(call->check_count > 0 ? write_audited(call, &rows, &definition, &writing, &result)
                              : bergy_catalog_write(call->catalog, call->operands.items[0], &rows,
                                                    &definition, &writing, &result, &call->error));
    report_change(call, "Loaded", result.rows_inserted + result.rows_updated,
                  call->table ? "into" : "into the new table", &result);
    return BERGY_OK;
}

const command load_command = {
    "load",
    "TABLE FILE...",
    2,
    SIZE_MAX,
    OPTIONS(&mode_option, &replaced_option, &key_option, &insert_only_option, &update_only_option,
            &equality_deletes_option, &schema_mode_option, &check_option, WRITE_OPTIONS, DEFINITION_OPTIONS,
            &input_format_option, &encoding_option, &delimiter_option, &quote_option, &header_line_option,
            &no_header_option, &padding_option, &rename_duplicates_option, &short_rows_option,
            &decimal_option, &date_order_option, &null_option),
    "write CSV, JSON or Parquet files, folders, or - for standard input, in one commit",
    EXAMPLES("load shop.orders orders.csv --partition-by 'day(ts)'",
             "load web.events s3://logs/events/ --schema-mode merge",
             "load shop.orders changes.csv --mode upsert --key id",
             "load shop.orders july/*.parquet --check 'unique(id)'"),
    run_load,
};
