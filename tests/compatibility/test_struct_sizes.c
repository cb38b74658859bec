/* Arrays of public structs, as programs built against an older or a newer header pass them. */
#include "support/small_table.h"

#define COUNT 2
#define LONGER_BY 24
#define STATISTICS_OF(id)                                                                                    \
    "{\"snapshot-id\":" #id ",\"statistics-path\":\"" #id "\",\"file-size-in-bytes\":9,"                     \
    "\"file-footer-size-in-bytes\":4,\"blob-metadata\":[]}"

typedef enum header {
    OLDER,
    NEWER,
    NO_SIZE
} header;

static header built_against;

/* The older struct ends before `member`. The result lasts until the next call. */
#define AS_BUILT(array, type, member) lay_out(array, sizeof(type), offsetof(type, member))

static const void *lay_out(const void *array, size_t size, size_t older_size) {
    static size_t room[64];
    const size_t stride = built_against == OLDER ? older_size : size + LONGER_BY;
    assert_true(COUNT * stride <= sizeof room);
    memset(room, UINT8_MAX, sizeof room);
    for (size_t i = 0; i < COUNT; i++) {
        char *element = (char *)room + i * stride;
        const size_t stated = built_against == NO_SIZE && i == 1 ? 0 : stride;
        memcpy(element, (const char *)array + i * size, BG_MIN(size, stride));
        memcpy(element, &stated, sizeof stated);
    }
    return room;
}

/* True if the call had to succeed. */
static bool judge(bergy_status status) {
    if (built_against == NO_SIZE) {
        assert_fails(status, BERGY_INVALID_ARGUMENT, "needs a size");
        return false;
    }
    assert_ok(status);
    return true;
}

static bergy_transaction *begin(void) {
    bergy_transaction *transaction;
    make_table("2", "copy-on-write");
    assert_ok(bergy_transaction_begin(the.table, &transaction, &test_error));
    return transaction;
}

static bool commit(bergy_transaction *transaction, bergy_status staging) {
    const bool is_staged = judge(staging);
    if (is_staged) {
        assert_ok(bergy_transaction_commit(transaction, &test_error));
    }
    bergy_transaction_free(transaction);
    return is_staged;
}

static void change_schema(void) {
    const bergy_schema_change changes[COUNT] = {{0, BERGY_COLUMN_ADD, .name = "a", .type = "int"},
                                                {0, BERGY_COLUMN_ADD, .name = "b", .type = "int"}};
    bergy_transaction *transaction = begin();
    if (commit(transaction,
               bergy_transaction_update_schema(transaction, AS_BUILT(changes, bergy_schema_change, doc),
                                               COUNT, &test_error))) {
        assert_int_equal(bergy_field_child_count(&the.table->metadata->schema->root), 5);
    }
}

static void change_spec(void) {
    const bergy_spec_change changes[COUNT] = {{0, BERGY_SPEC_ADD_FIELD, "id", "bucket[2]"},
                                              {0, BERGY_SPEC_ADD_FIELD, "id", "truncate[3]"}};
    bergy_transaction *transaction = begin();
    if (commit(transaction,
               bergy_transaction_update_spec(transaction, AS_BUILT(changes, bergy_spec_change, name), COUNT,
                                             &test_error))) {
        assert_int_equal(the.table->metadata->spec->field_count, 3);
    }
}

static void change_statistics(void) {
    const bergy_statistics_change changes[COUNT] = {{0, STATISTICS_OF(1)}, {0, STATISTICS_OF(2)}};
    bergy_transaction *transaction = begin();
    if (commit(transaction, bergy_transaction_update_statistics(
                                transaction, AS_BUILT(changes, bergy_statistics_change, snapshot_id), COUNT,
                                &test_error))) {
        assert_int_equal(the.table->metadata->statistics_file_count, COUNT);
    }
}

static void assign(void) {
    const bergy_assignment assignments[COUNT] = {{0, "region", {BERGY_LITERAL_STRING, .bytes = "r", 1}},
                                                 {0, "word", {BERGY_LITERAL_STRING, .bytes = "w", 1}}};
    bergy_transaction *transaction = begin();
    if (commit(transaction,
               bergy_transaction_update(transaction, AS_BUILT(assignments, bergy_assignment, row), COUNT,
                                        NULL, NULL, NULL, &test_error))) {
        assert_rows("1,r,w 2,r,w 3,r,w 4,r,w 5,r,w 6,r,w ");
    }
}

static void publish(void) {
    bergy_transaction *transactions[COUNT];
    bergy_publication publications[COUNT] = {0};
    make_table("2", "copy-on-write");
    for (size_t i = 0; i < COUNT; i++) {
        struct ArrowArrayStream rows;
        assert_ok(bergy_transaction_begin(the.table, &transactions[i], &test_error));
        assert_ok(bergy_audit_begin(transactions[i], NULL, &publications[i].audit, &test_error));
        assert_ok(bergy_io_read_files(&the.csv[2], 1, NULL, &rows, &test_error));
        assert_ok(bergy_transaction_write(transactions[i], &rows, NULL, NULL, &test_error));
    }
    const bool is_published = judge(bergy_audit_publish_each(
        AS_BUILT(publications, bergy_publication, checks), COUNT, NULL, &test_error));
    assert_ok(bergy_table_refresh(the.table, &test_error));
    assert_int_equal(the.table->metadata->snapshot_count, is_published ? 4 : 2);
    for (size_t i = 0; i < COUNT; i++) {
        bergy_audit_free(publications[i].audit);
    }
}

/* No query can do with fewer members than today's. */
static void create_view(void) {
    const bergy_view_query queries[COUNT] = {{0, "spark", "SELECT 1"}, {0, "trino", "SELECT 2"}};
    const bergy_view_definition definition = {sizeof definition, .schema_text = "id long",
                                              .queries = lay_out(queries, sizeof *queries, sizeof *queries),
                                              .query_count = COUNT};
    bergy_view *view = NULL;
    make_table("2", "copy-on-write");
    if (judge(bergy_catalog_create_view(the.catalog, "db.v", &definition, &view, &test_error))) {
        assert_string_equal(bergy_view_sql(view, "trino"), "SELECT 2");
    }
    bergy_view_free(view);
}

static void pass_every_array(header kind) {
    built_against = kind;
    change_schema();
    change_spec();
    change_statistics();
    assign();
    publish();
    create_view();
}

static void shorter_elements_work(void **state) {
    (void)state;
    pass_every_array(OLDER);
}

static void longer_elements_work(void **state) {
    (void)state;
    pass_every_array(NEWER);
}

static void an_element_without_a_size_is_refused(void **state) {
    (void)state;
    pass_every_array(NO_SIZE);
}

static void count_sized_tallies(void *count, const bergy_file_spread *spread) {
    for (size_t i = 0; i < spread->size_count; i++) {
        assert_int_equal(spread->sizes[i].size, sizeof(bergy_file_tally));
    }
    for (size_t i = 0; i < spread->partition_count; i++) {
        assert_int_equal(spread->partitions[i].size, sizeof(bergy_file_tally));
    }
    *(size_t *)count = spread->size_count > 0 ? spread->partition_count : 0;
}

static void tallies_say_their_size(void **state) {
    (void)state;
    size_t count = 0;
    const bergy_health_options options = {sizeof options, .on_spread = count_sized_tallies,
                                          .context = &count};
    bergy_health_report report = BERGY_INIT(bergy_health_report);
    make_table("2", "copy-on-write");
    assert_ok(bergy_table_health(the.table, &options, &report, &test_error));
    assert_int_equal(count, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shorter_elements_work),
        cmocka_unit_test(longer_elements_work),
        cmocka_unit_test(an_element_without_a_size_is_refused),
        cmocka_unit_test(tallies_say_their_size),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_table();
    return failures;
}
