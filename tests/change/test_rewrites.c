/* Changes and compactions with another writer's commit just before their own, and with failing allocations.
 */
#include "support/test.h"

#include "base/clock.h"
#include "catalog/table.h"
#include "storage/location.h"

#include <bergy/bergy.h>

#include <ftw.h>

#define NAME "db.t"
#define ALL_ROWS "1,eu,a 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f "
/* Most allocations are alike, and each attempt syncs files. */
#define ALLOCATION_STRIDE 7

typedef bergy_status (*deed)(bergy_table *table);

static struct fixture {
    const char *folder;
    bergy_catalog *catalog;
    bergy_table *table;
    bg_catalog_kind kind;
    const bg_catalog_kind *real;
    deed rival; /* runs before the next swap */
    int files;
    const char *csv[3];
} the;

static bergy_status write_csv(bergy_table *table, size_t number, bergy_write_options options) {
    struct ArrowArrayStream rows;
    options.size = sizeof options;
    BG_TRY(bergy_io_read_files(&the.csv[number], 1, NULL, &rows, &test_error));
    return bergy_table_write(table, &rows, &options, NULL, &test_error);
}

static bergy_status upsert_with(bergy_table *table, bool equality_deletes) {
    return write_csv(table, 2,
                     (bergy_write_options){.mode = BERGY_WRITE_UPSERT,
                                           .key_columns = (const char *[]){"id"},
                                           .key_column_count = 1,
                                           .uses_equality_deletes = equality_deletes});
}

static bergy_status upsert(bergy_table *table) {
    return upsert_with(table, false);
}

static bergy_status upsert_blindly(bergy_table *table) {
    return upsert_with(table, true);
}

static bergy_status append(bergy_table *table) {
    return write_csv(table, 2, (bergy_write_options){0});
}

static bergy_status overwrite_partitions(bergy_table *table) {
    return write_csv(table, 2, (bergy_write_options){.mode = BERGY_WRITE_OVERWRITE_PARTITIONS});
}

static bergy_status change_first_row(bergy_table *table, const bergy_assignment *assignment) {
    bergy_filter *filter = NULL;
    bergy_transaction *transaction = NULL;
    bergy_status status;
    BG_TRY_OR_DONE(bergy_filter_parse("id = 1", &filter, &test_error));
    BG_TRY_OR_DONE(bergy_transaction_begin(table, &transaction, &test_error));
    BG_TRY_OR_DONE(assignment
                       ? bergy_transaction_update(transaction, assignment, 1, filter, NULL, NULL, &test_error)
                       : bergy_transaction_delete(transaction, filter, NULL, NULL, &test_error));
    status = bergy_transaction_commit(transaction, &test_error);
done:
    bergy_transaction_free(transaction);
    bergy_filter_free(filter);
    return status;
}

static bergy_status delete_row(bergy_table *table) {
    return change_first_row(table, NULL);
}

static bergy_status update_row(bergy_table *table) {
    return change_first_row(
        table, &(bergy_assignment){"word", {BERGY_LITERAL_STRING, .bytes = "z", .byte_count = 1}});
}

static bergy_rewrite_options rewriting_all(void) {
    static bg_property all = {"rewrite-all", "true"};
    static const bergy_properties options = {&all, 1};
    return (bergy_rewrite_options){sizeof(bergy_rewrite_options), .options = &options};
}

static bergy_status compact(bergy_table *table) {
    const bergy_rewrite_options options = rewriting_all();
    return bergy_table_rewrite_data_files(table, &options, NULL, &test_error);
}

static bergy_status compact_deletes(bergy_table *table) {
    const bergy_rewrite_options options = rewriting_all();
    return bergy_table_rewrite_position_deletes(table, &options, NULL, &test_error);
}

static bergy_status compact_manifests(bergy_table *table) {
    return bergy_table_rewrite_manifests(table, NULL, NULL, &test_error);
}

static int note_file(const char *path, const struct stat *status, int kind) {
    (void)path;
    (void)status;
    the.files += kind == FTW_F;
    return 0;
}

static int count_files(void) {
    the.files = 0;
    assert_int_equal(ftw(the.folder, note_file, 8), 0);
    return the.files;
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

static void close_table(void) {
    bergy_table_free(the.table);
    bergy_catalog_free(the.catalog);
    the = (struct fixture){0};
}

/* Two commits, each with a file in the partitions eu and us. */
static void make_table(const char *version, const char *mode) {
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

/* Each row ends in a space. */
static void assert_rows(const char *expected) {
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

static const char *const SETUPS[][2] = {
    {"2", "copy-on-write"}, {"2", "merge-on-read"}, {"3", "merge-on-read"}};

static void a_delete_during_compaction_stops_the_compaction(void **state) {
    (void)state;
    for (size_t i = 0; i < BG_COUNT_OF(SETUPS); i++) {
        make_table(SETUPS[i][0], SETUPS[i][1]);
        the.rival = delete_row;
        assert_fails(compact(the.table), BERGY_COMMIT_CONFLICT, "conflicts with snapshot");
        assert_rows("2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f ");
    }
}

static void a_compaction_during_a_delete_stops_the_delete(void **state) {
    (void)state;
    for (size_t i = 0; i < BG_COUNT_OF(SETUPS); i++) {
        make_table(SETUPS[i][0], SETUPS[i][1]);
        the.rival = compact;
        assert_fails(delete_row(the.table), BERGY_COMMIT_CONFLICT, "replace");
        assert_rows(ALL_ROWS);
    }
}

static void equality_deletes_during_compaction_reach_its_new_files(void **state) {
    (void)state;
    make_table("2", "copy-on-write");
    the.rival = upsert_blindly;
    assert_ok(compact(the.table));
    assert_rows("1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y ");
}

static void an_append_stops_no_rewrite_and_rewritten_manifests_stop_no_change(void **state) {
    (void)state;
    const deed rewrites[] = {compact, compact_deletes, compact_manifests};
    for (size_t i = 0; i < BG_COUNT_OF(rewrites); i++) {
        make_table("3", "merge-on-read");
        the.rival = compact_manifests;
        assert_ok(delete_row(the.table));
        assert_ok(upsert_blindly(the.table));
        assert_ok(delete_row(the.table));
        the.rival = upsert_blindly;
        assert_ok(rewrites[i](the.table));
        assert_null(the.rival);
        assert_rows("1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y ");
    }
    make_table("2", "copy-on-write");
    the.rival = append;
    assert_ok(compact(the.table));
    assert_rows("1,eu,a 1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y ");
}

/* Failing tries leave nothing. A failure that the work can do without ends the sweep early, with success. */
static void sweep_allocations(deed change, const char *expected) {
    const int files = count_files();
    for (int64_t count = 0;; count += ALLOCATION_STRIDE) {
        bg_alloc_fail_after(count);
        const bergy_status status = change(the.table);
        bg_alloc_fail_after(-1);
        if (status == BERGY_OK) {
            assert_true(count > 0);
            break;
        }
        assert_fails(status, BERGY_NO_MEMORY, "memory");
        assert_int_equal(count_files(), files);
    }
    assert_rows(expected);
}

static void each_failed_allocation_leaves_the_table_as_it_was(void **state) {
    (void)state;
    for (size_t i = 0; i < BG_COUNT_OF(SETUPS); i++) {
        make_table(SETUPS[i][0], SETUPS[i][1]);
        sweep_allocations(update_row, "1,eu,z 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f ");
        sweep_allocations(upsert, "1,us,x 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y ");
        sweep_allocations(delete_row, "2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f 7,us,y ");
    }
    const char *const settled = "1,us,x 3,eu,c 4,eu,d 6,eu,f 7,us,y ";
    sweep_allocations(overwrite_partitions, settled);
    const deed others[] = {upsert_blindly, compact_deletes, compact_manifests, compact};
    for (size_t i = 0; i < BG_COUNT_OF(others); i++) {
        sweep_allocations(others[i], settled);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_delete_during_compaction_stops_the_compaction),
        cmocka_unit_test(a_compaction_during_a_delete_stops_the_delete),
        cmocka_unit_test(equality_deletes_during_compaction_reach_its_new_files),
        cmocka_unit_test(an_append_stops_no_rewrite_and_rewritten_manifests_stop_no_change),
        cmocka_unit_test(each_failed_allocation_leaves_the_table_as_it_was),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_table();
    return failures;
}
