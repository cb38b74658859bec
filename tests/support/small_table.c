#include "support/small_table.h"

#include "base/clock.h"

struct small_table the;

bergy_status write_csv(bergy_table *table, size_t number, bergy_write_options options) {
    struct ArrowArrayStream rows;
    options.size = sizeof options;
    BG_TRY(bergy_io_read_files(&the.csv[number], 1, NULL, &rows, &test_error));
    return bergy_table_write(table, &rows, &options, NULL, &test_error);
}

bergy_status append(bergy_table *table) {
    return write_csv(table, 2, (bergy_write_options){0});
}

bergy_status overwrite_partitions(bergy_table *table) {
    return write_csv(table, 2, (bergy_write_options){.mode = BERGY_WRITE_OVERWRITE_PARTITIONS});
}

static bergy_status let_the_rival_in(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    const deed rival = the.rival;
    the.rival = NULL;
    if (rival) {
        bergy_table *table;
        assert_ok(bergy_catalog_load_table(the.catalog, NAME, &table, &test_error));
        assert_ok(rival(table));
        bergy_table_free(table);
    }
    return the.real->swap_pointer(session, swap, error);
}

void close_table(void) {
    bergy_table_free(the.table);
    bergy_catalog_free(the.catalog);
    the = (struct small_table){0};
}

void make_table(const char *version, const char *mode) {
    static const char *const contents[] = {"id,region,word\n1,eu,a\n2,us,b\n3,eu,c\n",
                                           "id,region,word\n4,eu,d\n5,us,e\n6,eu,f\n",
                                           "id,region,word\n1,us,x\n7,us,y\n"};
    close_table();
    bg_clock_freeze(1000000);
    the.folder = test_folder();
    for (size_t i = 0; i < BG_COUNT_OF(contents); i++) {
        the.csv[i] = bg_arena_format(test_arena(), "%s/%zu.csv", the.folder, i);
        assert_ok(bg_storage_write_file(bg_storage_local(), the.csv[i], bg_bytes_of_text(contents[i]),
                                        &test_error));
    }

    bg_property properties[] = {{"format-version", version},
                                {"write.delete.mode", mode},
                                {"write.update.mode", mode},
                                {"write.merge.mode", mode}};
    const bergy_table_definition definition = {
        sizeof definition, .partition_by = (const char *[]){"region"}, .partition_by_count = 1,
        .properties = &(bergy_properties){properties, BG_COUNT_OF(properties)}};
    struct ArrowArrayStream rows;
    assert_ok(bergy_catalog_open_folder(the.folder, NULL, &the.catalog, &test_error));
    assert_ok(bergy_io_read_files(&the.csv[0], 1, NULL, &rows, &test_error));
    assert_ok(bergy_catalog_write(the.catalog, NAME, &rows, &definition, NULL, NULL, &test_error));
    assert_ok(bergy_catalog_load_table(the.catalog, NAME, &the.table, &test_error));
    assert_ok(write_csv(the.table, 1, (bergy_write_options){0}));

    the.real = the.catalog->kind;
    the.kind = *the.real;
    the.kind.swap_pointer = let_the_rival_in;
    the.catalog->kind = &the.kind;
}

static bool collect(void *text, const char *piece, size_t size) {
    bg_buffer_append(text, piece, size);
    return true;
}

void assert_rows(const char *expected) {
    bergy_scan *scan;
    struct ArrowArrayStream rows;
    bg_buffer text = {0};
    assert_ok(bergy_table_refresh(the.table, &test_error));
    assert_ok(bergy_scan_create(the.table, NULL, &scan, &test_error));
    assert_ok(bergy_scan_read(scan, &rows, &test_error));
    assert_ok(bergy_io_write_text(
        &rows, &(bergy_text_options){sizeof(bergy_text_options), .write = collect, .context = &text},
        &test_error));
    bergy_scan_free(scan);

    bergy_names lines = {0};
    char *rest = strchr(bg_buffer_move_to_arena(&text, test_arena()), '\n') + 1;
    for (char *end; (end = strchr(rest, '\n')); rest = end + 1) {
        assert_true(bg_names_add(&lines, bg_bytes_of(rest, (size_t)(end - rest))));
    }
    const size_t count = lines.count;
    bg_names_sort(&lines);
    assert_int_equal(lines.count, count);
    for (size_t i = 0; i < count; i++) {
        bg_buffer_append_format(&text, "%s ", lines.items[i]);
    }
    bg_arena_release(&lines.arena);
    assert_string_equal(bg_buffer_move_to_arena(&text, test_arena()), expected);
}
