/* What people type: filters, types, transforms, values, names, addresses, paths, AWS profiles and settings.
 * The input is a byte that chooses one, a struct's type as text, and the phrase. */
#include "base/number.h"
#include "catalog/database/address.h"
#include "catalog/database/database.h"
#include "catalog/metadata_file.h"
#include "catalog/yaml.h"
#include "expr/filter.h"
#include "fuzz/harness/files.h"
#include "fuzz/harness/rows.h"
#include "spec/term.h"
#include "spec/type_text.h"
#include "spec/value_text.h"
#include "storage/aws/profile.h"
#include "storage/handle.h"
#include "storage/http/url.h"

static void check_predicate(void *context, const bg_expr *predicate) {
    (void)context;
    const bool is_list = predicate->operation == BERGY_IN || predicate->operation == BERGY_NOT_IN;
    for (size_t i = 0; is_list && i < predicate->value_count; i++) {
        const bg_value *value = &predicate->values[i];
        FUZZ_REQUIRE(i == 0 || bg_value_compare(predicate->type, value - 1, value) < 0);
        FUZZ_REQUIRE(bg_predicate_matches(predicate, value) == (predicate->operation == BERGY_IN));
    }
}

static void read_filter(const bg_type *columns, const char *text) {
    bergy_filter *filter = NULL;
    bg_bound_filter bound;
    if (fuzz_accepts(bergy_filter_parse(text, &filter, &fuzz_error)) &&
        fuzz_accepts(bg_filter_bind(filter, columns, strlen(text) % 2, fuzz_arena(), &bound, &fuzz_error))) {
        bg_expr_visit(bound.root, check_predicate, NULL);
    }
    bergy_filter_free(filter);
}

static void read_term(const bg_type *columns, const char *text) {
    const bergy_field *column;
    bg_transform transform;
    fuzz_accepts(bg_transform_parse(text, fuzz_arena(), &transform, &fuzz_error));
    if (fuzz_accepts(bg_term_parse(text, columns, fuzz_arena(), &column, &transform, &fuzz_error)) &&
        fuzz_accepts(bg_term_check(columns, column, &transform, &fuzz_error))) {
        bg_buffer term = {0};
        bg_term_append(&term, columns, column->id, &transform);
        fuzz_touch(fuzz_keep(&term));
    }
}

static bg_bytes value_text(const bg_type *type, const bg_value *value) {
    bg_buffer text = {0};
    bg_value_append_text(&text, type, value);
    return fuzz_keep(&text);
}

/* As each of the columns' types. Its text must be read back as the same value. */
static void read_value(const bg_type *columns, const char *text) {
    const bg_bytes bytes = fuzz_copy(bg_bytes_of_text(text));
    for (size_t i = 0; i < columns->field_count; i++) {
        const bg_type *type = columns->fields[i].type;
        bg_value value;
        bg_value again;
        if (!bg_type_is_nested(type) &&
            fuzz_accepts(bg_value_parse(type, bytes, fuzz_arena(), &value, &fuzz_error))) {
            FUZZ_REQUIRE_OK(
                bg_value_parse(type, value_text(type, &value), fuzz_arena(), &again, &fuzz_error));
            FUZZ_REQUIRE(bg_value_compare(type, &value, &again) == 0);
        }
    }
    bg_parse_byte_size(bytes, &(size_t){0});
    fuzz_accepts(bergy_time_parse(text, &(int64_t){0}, &fuzz_error));
}

static void read_name(const char *text) {
    bergy_names *levels;
    if (!fuzz_accepts(bergy_names_split(text, &levels, &fuzz_error))) {
        return;
    }
    char *joined;
    bergy_names *again;
    FUZZ_REQUIRE_OK(bergy_names_join(levels->items, levels->count, &joined, &fuzz_error));
    FUZZ_REQUIRE(bergy_names_split(joined, &again, &fuzz_error) == BERGY_OK && again->count == levels->count);
    for (size_t i = 0; i < levels->count; i++) {
        FUZZ_REQUIRE(strcmp(levels->items[i], again->items[i]) == 0);
    }
    bergy_names_free(again);
    bergy_text_free(joined);
    bergy_names_free(levels);
}

static void read_address(const bg_type *columns, const char *text) {
    (void)columns;
    const bg_url url = bg_url_parse(text);
    const bg_bytes parts[] = {url.scheme, url.user, url.host, url.path, url.query};
    for (size_t i = 0; i < BG_COUNT_OF(parts); i++) {
        fuzz_touch(parts[i]);
    }
    fuzz_touch_text(bg_url_shown(text).text);
    bergy_properties parameters = {0};
    FUZZ_REQUIRE(bg_url_sorted_parameters(text, true, fuzz_arena(), &parameters));
    fuzz_touch_properties(&parameters);

    bg_database_address address = {0};
    if (bg_is_database_uri(text) && fuzz_accepts(bg_database_address_parse(
                                        text, &(bergy_properties){0}, fuzz_arena(), &address, &fuzz_error))) {
        fuzz_touch_text(address.shown);
        fuzz_touch_properties(&address.options);
    }
    read_name(text);
}

static void read_settings(const bg_type *columns, const char *text) {
    (void)columns;
    bergy_properties settings;
    fuzz_put_file(".aws/", bg_bytes_of_text(text));
    if (fuzz_accepts(bg_aws_section_read("profile", "default", fuzz_arena(), &settings, &fuzz_error))) {
        fuzz_touch_properties(&settings);
    }
    const bg_yaml *root;
    if (fuzz_accepts(bg_yaml_parse(bg_bytes_of_text(text), fuzz_arena(), &root, &fuzz_error))) {
        bg_yaml_member(bg_yaml_member(root, "catalog"), "default");
    }
    bergy_catalog *catalog;
    if (fuzz_accepts(bergy_catalog_restore(text, &catalog, &fuzz_error))) {
        bergy_catalog_free(catalog);
    }
}

/* Its key=value folders give columns: detected ones, and then those of a table. */
static void read_path(const bg_type *columns, const char *text) {
    bergy_storage storage = {bg_storage_local()};
    const bergy_field root = bg_root_field(columns);
    const char *location = bg_arena_format(fuzz_arena(), "memory://fuzz/%s/rows.csv", text);
    fuzz_put_file("", bg_bytes_of_text("id\n1\n"));
    for (int has_columns = 0; has_columns < 2; has_columns++) {
        const bergy_read_options options = {sizeof options, .storage = &storage,
                                            .columns = has_columns ? &root : NULL};
        struct ArrowArrayStream rows;
        if (fuzz_accepts(bergy_io_read_files(&location, 1, &options, &rows, &fuzz_error))) {
            fuzz_accepts(fuzz_print_stream(&rows, BERGY_TEXT_CSV));
        }
    }
}

static const char *listed_lines;

static bergy_status list_lines(const bg_storage *storage, const char *folder, bergy_names *names,
                               bergy_error *error) {
    (void)storage;
    (void)folder;
    for (const char *line = listed_lines; *line; line += strcspn(line + 1, "\n") + 1) {
        BG_TRY_ALLOC(bg_names_add(names, bg_bytes_of(line + 1, strcspn(line + 1, "\n"))), error);
    }
    return BERGY_OK;
}

/* A table's version hint, and then a line for each file in its metadata folder. */
static void read_listing(const bg_type *columns, const char *text) {
    (void)columns;
    bg_storage storage = *bg_storage_local();
    storage.list = list_lines;
    listed_lines = text + strcspn(text, "\n");
    fuzz_put_file("version-hint", bg_bytes_of(text, (size_t)(listed_lines - text)));

    const char *file;
    if (fuzz_accepts(bg_metadata_file_find(&storage, "/fuzz/table", fuzz_arena(), &file, &fuzz_error))) {
        fuzz_touch_text(file);
    }
    fuzz_accepts(bg_metadata_folder_holds_other(&storage, "/fuzz/table", NULL, &(bool){0}, &fuzz_error));
}

void fuzz_phrases(bg_bytes input) {
    static void (*const READERS[])(const bg_type *, const char *) = {
        read_filter, read_term, read_value, read_address, read_settings, read_path, read_listing};
    const size_t choice = fuzz_take_byte(&input) % BG_COUNT_OF(READERS);
    const bg_type *type;
    if (fuzz_accepts(bg_type_from_text(fuzz_take_text(&input), fuzz_arena(), &type, &fuzz_error))) {
        fuzz_touch_text(bg_type_name(type, (char[BG_TYPE_NAME_SIZE]){0}));
        if (type->id == BG_STRUCT) {
            READERS[choice](type, fuzz_take_text(&input));
        }
    }
}
