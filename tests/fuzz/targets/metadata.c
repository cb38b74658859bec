/* JSON, and what is stored in it: the metadata of tables and views, schemas and name mappings. The input is a
 * byte that chooses one, and its text. */
#include "fuzz/harness/files.h"
#include "fuzz/harness/rows.h"
#include "spec/name_mapping.h"
#include "spec/view.h"

#define METADATA_FILE "/fuzz/table/metadata/v1.metadata.json"

static bg_bytes tree_text(const bg_json *root) {
    bg_buffer text = {0};
    bg_json_put_tree(&text, NULL, root);
    return fuzz_keep(&text);
}

static void read_json(bg_bytes input) {
    const bg_json *root;
    if (fuzz_accepts(bg_json_parse(input, fuzz_arena(), &root, &fuzz_error))) {
        const bg_bytes text = tree_text(root);
        FUZZ_REQUIRE_OK(bg_json_parse(text, fuzz_arena(), &root, &fuzz_error));
        FUZZ_REQUIRE(bg_bytes_equal(tree_text(root), text));
    }
}

static bg_bytes metadata_text(bergy_metadata *metadata) {
    bg_buffer text = {0};
    bg_metadata_put_json(&text, metadata);
    bergy_metadata_free(metadata);
    return fuzz_keep(&text);
}

/* A commit writes again what it has read, so that must be read back the same. */
static void read_table_metadata(bg_bytes input) {
    bergy_metadata *metadata;
    if (fuzz_accepts(bg_metadata_parse(input, METADATA_FILE, &metadata, &fuzz_error))) {
        const bg_bytes text = metadata_text(metadata);
        FUZZ_REQUIRE_OK(bg_metadata_parse(text, METADATA_FILE, &metadata, &fuzz_error));
        FUZZ_REQUIRE(bg_bytes_equal(metadata_text(metadata), text));
    }
}

static void scan_table(bergy_table *table, bergy_scan_options options) {
    bergy_scan *scan;
    struct ArrowArrayStream rows;
    options.size = sizeof options;
    if (fuzz_accepts(bergy_scan_create(table, &options, &scan, &fuzz_error))) {
        if (fuzz_accepts(bergy_scan_read(scan, &rows, &fuzz_error))) {
            fuzz_accepts(fuzz_print_stream(&rows, BERGY_TEXT_CSV));
        }
        bergy_scan_free(scan);
    }
}

/* These follow the ids by which the parts of metadata refer to each other. */
static void use_table(bg_bytes input) {
    static const char *const KINDS[] = {"snapshots", "history", "refs", "metadata_log_entries", "partitions"};
    static const char *const COLUMNS[] = {"*", "_partition", "_spec_id"};
    bergy_table *table;
    fuzz_put_file(METADATA_FILE, input);
    if (!fuzz_accepts(bergy_table_open(METADATA_FILE, NULL, &table, &fuzz_error))) {
        return;
    }
    for (size_t i = 0; i < BG_COUNT_OF(KINDS); i++) {
        struct ArrowArrayStream rows;
        if (fuzz_accepts(bergy_table_inspect(table, KINDS[i], NULL, &rows, &fuzz_error))) {
            fuzz_accepts(fuzz_print_stream(&rows, BERGY_TEXT_CSV));
        }
    }
    scan_table(table, (bergy_scan_options){.columns = COLUMNS, .column_count = BG_COUNT_OF(COLUMNS)});
    scan_table(table, (bergy_scan_options){.has_as_of = true, .as_of_ms = INT64_MAX});
    scan_table(table, (bergy_scan_options){.kind = BERGY_SCAN_APPENDS, .ref = "b"});
    scan_table(table, (bergy_scan_options){.kind = BERGY_SCAN_CHANGES});
    fuzz_accepts(bergy_table_verify(table, NULL, NULL, &fuzz_error));
    bergy_table_free(table);
}

static void read_view(bg_bytes input) {
    bergy_view *view;
    if (fuzz_accepts(bg_view_parse(input, METADATA_FILE, &view, &fuzz_error))) {
        const bg_bytes text = fuzz_copy(bg_bytes_of_text(bergy_view_json(view)));
        fuzz_touch_text(bergy_view_sql(view, "spark"));
        bergy_view_free(view);
        FUZZ_REQUIRE_OK(bg_view_parse(text, METADATA_FILE, &view, &fuzz_error));
        bergy_view_free(view);
    }
}

static void read_schema(bg_bytes input) {
    bg_schema schema;
    if (fuzz_accepts(bg_schema_parse(fuzz_take_text(&input), fuzz_arena(), &schema, &fuzz_error))) {
        char *text;
        bg_schema again;
        bool is_same = false;
        FUZZ_REQUIRE_OK(bg_schema_to_text(&schema, &text, &fuzz_error));
        FUZZ_REQUIRE_OK(bg_schema_parse(text, fuzz_arena(), &again, &fuzz_error));
        FUZZ_REQUIRE(bg_schema_compare(&schema, &again, &is_same, &fuzz_error) == BERGY_OK && is_same);
        bergy_text_free(text);
    }
}

static void read_name_mapping(bg_bytes input) {
    static const bg_type NO_COLUMNS = {BG_STRUCT};
    const bg_name_mapping *mapping;
    if (fuzz_accepts(bg_name_mapping_parse(fuzz_take_text(&input), fuzz_arena(), &mapping, &fuzz_error))) {
        bg_name_mapping_find(bg_name_mapping_find(mapping, "c_struct"), "inner");
        const char *text = bg_name_mapping_evolve(mapping, &NO_COLUMNS, &NO_COLUMNS, true, fuzz_arena());
        FUZZ_REQUIRE_OK(bg_name_mapping_parse(text, fuzz_arena(), &mapping, &fuzz_error));
    }
}

void fuzz_metadata(bg_bytes input) {
    static void (*const READERS[])(bg_bytes) = {read_json, read_table_metadata, use_table,
                                                read_view, read_schema,         read_name_mapping};
    const size_t choice = fuzz_take_byte(&input) % BG_COUNT_OF(READERS);
    READERS[choice](fuzz_take_rest(&input));
}
