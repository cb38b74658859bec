/* CSV and JSON files, with their encodings and compression. The input is four bytes of options, a struct's
 * type as text if the columns are not to be detected, and the file. */
#include "base/limits.h"
#include "format/text/json.h"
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

static bg_bytes padded(bg_bytes text) {
    uint8_t *copy = BG_NEW(fuzz_arena(), uint8_t, text.size + 1 + BG_BLOCK_PADDING);
    FUZZ_REQUIRE(copy);
    return bg_bytes_of(memcpy(copy, text.data, text.size), text.size);
}

/* Only a large file is cut into chunks, so this asks where the start of a small one would be. */
static void check_cut(bg_bytes file, size_t seen_size) {
    static bg_cell cells[BG_MAX_TEXT_COLUMNS];
    const bg_dialect dialect = {',', '"', seen_size % 2};
    const bg_bytes seen = padded(bg_bytes_of(file.data, BG_MIN(seen_size, file.size)));
    bg_pile marks = {0};
    size_t end = 0;
    FUZZ_REQUIRE(bg_json_find_end_of_records(seen, &marks, &end, &fuzz_error) == BERGY_OK &&
                 end <= seen.size);

    bg_splitter splitter;
    end = 0;
    FUZZ_REQUIRE_OK(bg_find_end_of_records(seen, dialect, &marks, &end, &fuzz_error));
    FUZZ_REQUIRE_OK(bg_splitter_start(&splitter, padded(file), dialect, &marks, &fuzz_error));
    const char *flaw = NULL;
    while (!flaw && splitter.position < end) {
        flaw = bg_split_record(&splitter, cells, &(size_t){0});
    }
    FUZZ_REQUIRE(flaw || splitter.position == end);
    bg_pile_release(&marks);
}

void fuzz_text(bg_bytes input) {
    static const char *const LOCATION = "memory://fuzz/rows";
    bergy_storage storage = {bg_storage_local()};
    bergy_read_options options = take_options(&input);
    const uint8_t choice = fuzz_take_byte(&input);
    const bergy_text_format format = (bergy_text_format)(choice % (BERGY_TEXT_TABLE + 1));
    options.storage = &storage;

    const bg_type *type;
    bergy_field columns;
    if (fuzz_accepts(bg_type_from_text(fuzz_take_text(&input), fuzz_arena(), &type, &fuzz_error)) &&
        type->id == BG_STRUCT) {
        columns = bg_root_field(type);
        options.columns = &columns;
    }

    struct ArrowArrayStream rows;
    const bg_bytes file = fuzz_take_rest(&input);
    check_cut(file, 1 + (size_t)choice);
    fuzz_put_file(LOCATION, file);
    if (fuzz_accepts(bergy_io_read_files(&LOCATION, 1, &options, &rows, &fuzz_error))) {
        const bergy_status status = fuzz_print_stream(&rows, format);
        /* A column that was detected holds all of its values. Only reading finds a key that comes twice. */
        FUZZ_REQUIRE(fuzz_accepts(status) || options.columns || !strstr(fuzz_error.message, "column") ||
                     strstr(fuzz_error.message, "twice"));
    }
}
