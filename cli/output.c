/* Rows, to standard output or to a file, in the format that the options choose. */
#include "command.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define PARQUET "parquet"

static const struct {
    const char *name;
    bergy_text_format format;
} text_formats[] = {
    {"csv", BERGY_TEXT_CSV},   {"jsonl", BERGY_TEXT_JSON_LINES}, {"ndjson", BERGY_TEXT_JSON_LINES},
    {"json", BERGY_TEXT_JSON}, {"table", BERGY_TEXT_TABLE},
};

static const char *choose_format(const invocation *call) {
    const char *output = option(call, &output_option);
    const char *ending = output ? strrchr(output, '.') : NULL;
    if (option(call, &format_option)) {
        return option(call, &format_option);
    }
    if (ending && !strchr(ending, '/')) {
        return ending + 1;
    }
    if (option(call, &json_option)) {
        return "json";
    }
    return !output && isatty(STDOUT_FILENO) ? "table" : "csv";
}

static bool write_piece(void *file, const char *text, size_t size) {
    return fwrite(text, 1, size, file) == size;
}

static bergy_status write_text(invocation *call, bergy_text_format format, const bergy_field *columns,
                               struct ArrowArrayStream *rows) {
    const char *output = option(call, &output_option);
    const bool is_to_file = output && strcmp(output, "-") != 0;
    FILE *file = is_to_file ? fopen(output, "wb") : stdout;
    if (!file) {
        const int cause = errno;
        rows->release(rows);
        return FAIL(call, BERGY_IO_FAILED, "cannot create %s: %s", output, strerror(cause));
    }

    const bergy_text_options options = {sizeof options, format, columns, write_piece, file};
    const bergy_status status = bergy_io_write_text(rows, &options, &call->error);
    const bool is_closed = !is_to_file || fclose(file) == 0;
    if (status == BERGY_CANCELLED || (status == BERGY_OK && !is_closed)) {
        return FAIL(call, BERGY_IO_FAILED, "cannot write to %s: %s", is_to_file ? output : "standard output",
                    strerror(errno));
    }
    return status;
}

bergy_status choose_output(invocation *call, row_output *output) {
    const char *format = choose_format(call);
    const char *file = option(call, &output_option);
    *output = (row_output){.name = format, .is_parquet = strcasecmp(format, PARQUET) == 0};
    if (output->is_parquet) {
        return file && strcmp(file, "-") != 0 ? BERGY_OK
                                              : MISUSE(call, "Parquet goes to a file; name it with -o");
    }
    for (size_t i = 0; i < COUNT_OF(text_formats); i++) {
        if (strcasecmp(format, text_formats[i].name) == 0) {
            output->text_format = text_formats[i].format;
            return BERGY_OK;
        }
    }
    return MISUSE(call, "'%s' is no format; give --format table, csv, jsonl, json or parquet", format);
}

bergy_status write_rows(invocation *call, row_output output, const bergy_field *columns,
                        struct ArrowArrayStream *rows) {
    return output.is_parquet ? bergy_io_write_parquet(rows, option(call, &output_option), &call->error)
                             : write_text(call, output.text_format, columns, rows);
}
