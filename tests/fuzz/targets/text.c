/* CSV and JSON files, with their encodings and compression. The input is four bytes of options, a struct's
 * type as text if the columns are not to be detected, and the file. */
#include "fuzz/harness/files.h"
#include "fuzz/harness/rows.h"
#include "spec/schema.h"
#include "spec/type_text.h"
#include "storage/handle.h"

/* Takes one of `count` choices out of a number. */
static unsigned take_choice(unsigned *choices, unsigned count) {
    const unsigned choice = *choices % count;
    *choices /= count;
    return choice;
}

static void take_note(void *context, const char *note) {
    (void)context;
    fuzz_touch_text(note);
}

static bergy_read_options take_options(bg_bytes *input) {
    static const char *const ENCODINGS[] = {NULL, NULL, "latin1", "utf-16le"};
    static const char *const NULLS[] = {NULL, "", "NA"};
    bergy_read_options options = {sizeof options, .on_note = take_note};
    unsigned choices = fuzz_take_byte(input);
    options.delimiter = "\0,;\t"[take_choice(&choices, 4)];
    options.decimal_mark = "\0.,"[take_choice(&choices, 3)];
    options.date_order = (bergy_date_order)take_choice(&choices, 3);
    options.null_text = NULLS[take_choice(&choices, 3)];
    options.takes_columns_of_files = take_choice(&choices, 2);

    choices = fuzz_take_byte(input);
    options.header_line = ((int64_t)take_choice(&choices, 4) + 1) % 4 - 1;
    options.padding = (bergy_padding)take_choice(&choices, 3);
    options.renames_duplicates = take_choice(&choices, 2);
    options.allows_short_rows = take_choice(&choices, 2);
    options.ignores_quotes = take_choice(&choices, 2);
    options.quote = "\0'"[take_choice(&choices, 2)];

    choices = fuzz_take_byte(input);
    options.format = (bergy_input_format)take_choice(&choices, 3);
    options.encoding = ENCODINGS[take_choice(&choices, 4)];
    fuzz_choose_kernels(choices);
    return options;
}

void fuzz_text(bg_bytes input) {
    static const char *const LOCATION = "memory://fuzz/rows";
    bergy_storage storage = {bg_storage_local()};
    bergy_read_options options = take_options(&input);
    const bergy_text_format format = (bergy_text_format)(fuzz_take_byte(&input) % (BERGY_TEXT_TABLE + 1));
    options.storage = &storage;

    const bg_type *type;
    bergy_field columns;
    if (fuzz_accepts(bg_type_from_text(fuzz_take_text(&input), fuzz_arena(), &type, &fuzz_error)) &&
        type->id == BG_STRUCT) {
        columns = bg_root_field(type);
        options.columns = &columns;
    }

    struct ArrowArrayStream rows;
    fuzz_put_file(LOCATION, fuzz_take_rest(&input));
    if (fuzz_accepts(bergy_io_read_files(&LOCATION, 1, &options, &rows, &fuzz_error))) {
        const bergy_status status = fuzz_print_stream(&rows, format);
        /* A column that was detected holds all of its values. */
        FUZZ_REQUIRE(fuzz_accepts(status) || options.columns || !strstr(fuzz_error.message, "column"));
    }
}
