#include "support/test.h"

#include "base/clock.h"
#include "catalog/table.h"

#include <bergy/bergy.h>

#define TABLE_COUNT 2

static const char *const names[TABLE_COUNT] = {"db.a", "db.b"};

static struct fixture {
    bergy_catalog *catalog;
    bg_catalog_kind kind;
    const bg_catalog_kind *real;
    bergy_table *tables[TABLE_COUNT];
    const char *sent[TABLE_COUNT];
} the;

static int set_up(void **state) {
    (void)state;
    bg_clock_freeze(1000000);
    the = (struct fixture){0};
    bg_property mapping = {"schema.name-mapping.default", "[{\"field-id\": 1, \"names\": [\"id\"]}]"};
    const bergy_table_definition definition = {
        sizeof definition, .partition_by = (const char *[]){"id"}, .partition_by_count = 1,
        .properties = &(bergy_properties){&mapping, 1}, .schema_text = "id int not null, at struct<x float>"};
    assert_ok(bergy_catalog_open_folder(test_folder(), NULL, &the.catalog, &test_error));
    assert_ok(bergy_catalog_create_namespace(the.catalog, "db", NULL, &test_error));
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        assert_ok(
            bergy_catalog_create_table(the.catalog, names[i], &definition, &the.tables[i], &test_error));
    }
    the.real = the.catalog->kind;
    the.kind = *the.real;
    the.catalog->kind = &the.kind;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        bergy_table_free(the.tables[i]);
    }
    bergy_catalog_free(the.catalog);
    return 0;
}

static bergy_status alter(bergy_transaction *transaction) {
    const size_t size = sizeof(bergy_schema_change);
    const bergy_schema_change changes[] = {
        {size, BERGY_COLUMN_UNION_BY_NAME, .type = "struct<id long, at struct<x double, tags list<string>>>"},
        {size, BERGY_COLUMN_MOVE_FIRST, .column = "at.tags"},
    };
    BG_TRY(bergy_transaction_update_schema(transaction, changes, BG_COUNT_OF(changes), &test_error));
    return bergy_transaction_update_sort_order(transaction, (const char *[]){"at.x desc"}, 1, &test_error);
}

static bergy_status alter_all(bergy_table *const *tables) {
    bergy_transaction *transactions[TABLE_COUNT] = {0};
    bergy_status status;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        BG_TRY_OR_DONE(bergy_transaction_begin(tables[i], &transactions[i], &test_error));
        BG_TRY_OR_DONE(alter(transactions[i]));
    }
    status = bergy_transaction_commit_all(transactions, TABLE_COUNT, &test_error);
done:
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        bergy_transaction_free(transactions[i]);
    }
    return status;
}

static int count_altered(void) {
    int count = 0;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        assert_ok(bergy_table_refresh(the.tables[i], &test_error));
        count += the.tables[i]->metadata->schema->id;
    }
    return count;
}

static bergy_status lose_the_reply(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    assert_ok(the.real->swap_pointer(session, swap, &test_error));
    return BG_FAIL(error, BERGY_COMMIT_UNKNOWN, "no reply");
}

static void a_commit_whose_reply_is_lost_is_found(void **state) {
    (void)state;
    the.kind.swap_pointer = lose_the_reply;
    assert_ok(alter_all(the.tables));
    assert_int_equal(count_altered(), TABLE_COUNT);
}

static bergy_status lose_the_request(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    (void)session;
    for (size_t i = 0; i < TABLE_COUNT; i++, swap = swap->next) {
        the.sent[i] = bg_arena_text(test_arena(), swap->wanted);
    }
    return BG_FAIL(error, BERGY_COMMIT_UNKNOWN, "no reply");
}

static void an_unknown_outcome_keeps_the_files_of_every_table(void **state) {
    (void)state;
    the.kind.swap_pointer = lose_the_request;
    assert_fails(alter_all(the.tables), BERGY_COMMIT_UNKNOWN, "db.a and the other tables");
    assert_int_equal(count_altered(), 0);
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        bergy_table *sent;
        assert_ok(bergy_table_open(the.sent[i], NULL, &sent, &test_error));
        bergy_table_free(sent);
    }
}

static void what_cannot_be_one_swap_is_refused(void **state) {
    (void)state;
    bergy_catalog *other;
    bergy_table *stranger;
    assert_ok(bergy_catalog_load(the.catalog->name, &the.catalog->properties, &other, &test_error));
    assert_ok(bergy_catalog_load_table(other, names[1], &stranger, &test_error));
    assert_fails(alter_all((bergy_table *[]){the.tables[0], stranger}), BERGY_INVALID_ARGUMENT,
                 "different catalog");
    bergy_table_free(stranger);
    bergy_catalog_free(other);

    assert_fails(alter_all((bergy_table *[]){the.tables[0], the.tables[0]}), BERGY_INVALID_ARGUMENT,
                 "two transactions");
    the.kind.swaps_several = false;
    assert_fails(alter_all(the.tables), BERGY_UNSUPPORTED, "several tables at once");
    assert_int_equal(count_altered(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_commit_whose_reply_is_lost_is_found, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_unknown_outcome_keeps_the_files_of_every_table, set_up, tear_down),
        cmocka_unit_test_setup_teardown(what_cannot_be_one_swap_is_refused, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
