/* Rows, to standard output or to a file, in the format that the options choose. */
#include "command.h"
#include "print.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PARQUET = BERGY_TEXT_TABLE + 1
};

static const char *const formats[] = {[BERGY_TEXT_CSV] = "csv",
                                      [BERGY_TEXT_JSON_LINES] = "jsonl",
                                      [BERGY_TEXT_JSON] = "json",
                                      [BERGY_TEXT_TABLE] = "table",
                                      [PARQUET] = "parquet"};

const option_spec format_option = {"format", "FORMAT", "table, csv, jsonl, json or parquet",
                                   CHOICES(formats)};
const option_spec output_option = {"output", "FILE", "write to a file, whose ending gives the format", 'o'};
const option_spec spreadsheet_option = {
    "spreadsheet", NULL,
    "CSV for a spreadsheet: text that starts with =, +, - or @ gets an apostrophe, so that it is no formula"};

static const char *choose_format(const invocation *call, const char *file) {
    const char *ending = file ? strrchr(file, '.') : NULL;
    if (option(call, &format_option)) {
        return option(call, &format_option);
    }
    if (ending && !strchr(ending, '/')) {
        return ending + 1;
    }
    if (option(call, &json_option)) {
        return formats[BERGY_TEXT_JSON];
    }
    const bool is_for_eyes =
        !option(call, &output_option) && !option(call, &spreadsheet_option) && is_terminal(stdout);
    return formats[is_for_eyes ? BERGY_TEXT_TABLE : BERGY_TEXT_CSV];
}

bergy_status choose_output(invocation *call, row_output *output) {
    const char *file = option(call, &output_option);
    file = file && strcmp(file, "-") != 0 ? file : NULL;
    const char *name = choose_format(call, file);
    name = strcasecmp(name, "ndjson") == 0 ? formats[BERGY_TEXT_JSON_LINES] : name;

    size_t format = 0;
    while (format < COUNT_OF(formats) && strcasecmp(name, formats[format]) != 0) {
        format++;
    }
    if (format == COUNT_OF(formats)) {
        return MISUSE(call, "'%s' is no format; give --format %s", name, format_option.help);
    }
    if (format == PARQUET && !file) {
        return MISUSE(call, "Parquet goes to a file; name it with -o");
    }
    if (option(call, &json_option) && !file && format != BERGY_TEXT_JSON && format != BERGY_TEXT_JSON_LINES) {
        return MISUSE(call, "--json and --format %s disagree; give one", formats[format]);
    }
    if (format != BERGY_TEXT_CSV && option(call, &spreadsheet_option)) {
        return MISUSE(call, "--spreadsheet is for CSV, not for %s", formats[format]);
    }

    *output =
        (row_output){formats[format],
                     format == PARQUET,
                     file,
                     {sizeof output->text, format == PARQUET ? BERGY_TEXT_CSV : (bergy_text_format)format,
                      .escapes_formulas = option(call, &spreadsheet_option)}};
    if (!file) {
        output->text.width = terminal_width(stdout);
        output->text.has_color = has_color(stdout);
        output->text.has_unicode = has_unicode(stdout);
    }
    return BERGY_OK;
}

/* Not a device, a link, or another user's file, which a new file would not stand in for. */
static bool can_replace(const char *file) {
    struct stat facts;
    return lstat(file, &facts) == 0 ? S_ISREG(facts.st_mode) && facts.st_nlink == 1 &&
                                          facts.st_uid == geteuid() && access(file, W_OK) == 0
                                    : errno == ENOENT;
}

bergy_status begin_output(invocation *call, const row_output *output) {
    if (!output->file || !can_replace(output->file)) {
        return BERGY_OK;
    }
    const char *slash = strrchr(output->file, '/');
    const size_t size = strlen(output->file) + sizeof ".bergy-2147483647.part";
    char *draft = allocate(call, size);
    if (!draft) {
        return BERGY_NO_MEMORY;
    }
    (void)snprintf(draft, size, "%.*s.bergy-%d.part", slash ? (int)(slash + 1 - output->file) : 0,
                   output->file, (int)getpid());

    /* If this fails, so may writing in place, whose message is the better one. */
    struct stat facts;
    const mode_t mode = stat(output->file, &facts) == 0 ? facts.st_mode & ACCESSPERMS : DEFFILEMODE;
    const int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0) {
        close(descriptor);
        call->draft_file = draft;
    }
    return BERGY_OK;
}

bergy_status finish_output(invocation *call, const row_output *output) {
    struct stat facts;
    if (call->draft_file &&
        ((stat(output->file, &facts) == 0 && chmod(call->draft_file, facts.st_mode & ACCESSPERMS) != 0) ||
         rename(call->draft_file, output->file) != 0)) {
        return FAIL(call, BERGY_IO_FAILED, "cannot create %s: %s", output->file, strerror(errno));
    }
    const bool was_drafted = call->draft_file;
    call->draft_file = NULL;

    /* A name such as /dev/stdout holds the rows, and nothing may follow them. */
    struct stat standard;
    if (!output->file ||
        (!was_drafted && stat(output->file, &facts) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
         facts.st_dev == standard.st_dev && facts.st_ino == standard.st_ino)) {
        return BERGY_OK;
    }
    if (option(call, &json_option)) {
        json_open(NULL, '{');
        json_text("file", output->file);
        json_text("format", output->name);
        json_real("seconds", seconds_taken(call));
        json_close('}');
    } else if (is_terminal(stdout) && was_drafted && stat(output->file, &facts) == 0) {
        print("Wrote %s: %s (%.2f s)\n", output->file, spell_size(facts.st_size).text, seconds_taken(call));
    }
    return BERGY_OK;
}

bool goes_to_disk(const invocation *call, const row_output *output) {
    struct stat facts;
    return output->file ? call->draft_file != NULL
                        : fstat(STDOUT_FILENO, &facts) == 0 && S_ISREG(facts.st_mode);
}

typedef struct text_sink {
    FILE *file;
    int failure; /* an errno */
} text_sink;

static bool write_piece(void *context, const char *text, size_t size) {
    text_sink *sink = context;
    sink->failure = fwrite(text, 1, size, sink->file) == size ? 0 : errno;
    return !sink->failure && note_progress(0, -1);
}

static bergy_status write_text(invocation *call, const row_output *output, const char *path,
                               struct ArrowArrayStream *rows) {
    text_sink sink = {path ? fopen(path, "wb") : stdout};
    if (!sink.file) {
        const int cause = errno;
        rows->release(rows);
        return FAIL(call, BERGY_IO_FAILED, "cannot create %s: %s", output->file, strerror(cause));
    }

    bergy_text_options options = output->text;
    options.write = write_piece;
    options.context = &sink;
    const bergy_status status = bergy_io_write_text(rows, &options, &call->error);
    if (path && fclose(sink.file) != 0 && status == BERGY_OK) {
        sink.failure = errno;
    }
    if (sink.failure == EPIPE) {
        return BERGY_OK;
    }
    if (sink.failure) {
        return FAIL(call, BERGY_IO_FAILED, "cannot write to %s: %s", path ? output->file : "standard output",
                    strerror(sink.failure));
    }
    return status;
}

bergy_status write_rows(invocation *call, const row_output *output, struct ArrowArrayStream *rows) {
    const char *path = call->draft_file ? call->draft_file : output->file;
    const bergy_status status = output->is_parquet ? bergy_io_write_parquet(rows, path, &call->error)
                                                   : write_text(call, output, path, rows);
    TRY(is_interrupted() ? FAIL(call, BERGY_CANCELLED, "cancelled") : status);
    return finish_output(call, output);
}
