#include "base/siphash.h"
#include "column/row_key.h"
#include "column/take.h"
#include "support/batches.h"
#include "support/reading.h"
#include "support/test.h"

#include <math.h>

#define ROWS ((size_t)600)

static bool has_same_digest(bg_row_digest a, bg_row_digest b) {
    return a.low == b.low && a.high == b.high;
}

/* Compares every pair of rows, one of them taken to another place in another batch. */
static void check_pairs(const bg_arrow_field *type, const bg_column *batch) {
    static uint64_t hashes[2 * ROWS];
    static bg_row_digest digests[2 * ROWS];
    uint32_t reversed[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        reversed[i] = (uint32_t)(ROWS - 1 - i);
    }
    bg_column other = {0};
    bg_row_keys keys = {0};
    assert_ok(bg_column_take(batch, reversed, ROWS, &other, &test_error));
    assert_ok(bg_row_keys_add(&keys, type, bg_span_of(batch), &test_error));
    assert_ok(bg_row_keys_add(&keys, type, (bg_span){&other, 0, 3}, &test_error));
    assert_ok(bg_row_keys_add(&keys, type, (bg_span){&other, 3, ROWS - 3}, &test_error));
    bg_row_keys_hash(&keys, 0, hashes);
    bg_row_keys_hash(&keys, ROWS, hashes + ROWS);
    assert_ok(bg_row_digests(type, batch, digests, &test_error));
    assert_ok(bg_row_digests(type, &other, digests + ROWS, &test_error));

    for (size_t a = 0; a < ROWS; a++) {
        for (size_t b = ROWS - 1 - a; b < ROWS; b += 7) {
            const bool is_same = bg_bytes_equal(bg_row_key_at(&keys, a), bg_row_key_at(&keys, ROWS + b));
            assert_int_equal(is_same, test_rows_equal(batch, a, &other, b));
            assert_int_equal(is_same, hashes[a] == hashes[ROWS + b]);
            assert_int_equal(is_same, has_same_digest(digests[a], digests[ROWS + b]));
        }
    }
    bg_row_keys_release(&keys);
    bg_column_release(&other);
}

static void check_every_run_of_columns(void) {
    const bg_arrow_field *type = test_arrow_schema(test_mixed_schema());
    uint64_t seed = 1;
    bg_column batch = test_random_column(type, ROWS, 1000, &seed);
    for (size_t first = 0; first < type->child_count; first++) {
        for (size_t count = 1; count <= BG_MIN(type->child_count - first, 3); count++) {
            const bg_arrow_field some_type = {.children = type->children + first, .child_count = count};
            bg_column some = batch;
            some.children += first;
            some.child_count = count;
            check_pairs(&some_type, &some);
        }
    }
    bg_column_release(&batch);
}

static void keys_are_equal_exactly_when_rows_are(void **state) {
    (void)state;
    test_each_simd_level(check_every_run_of_columns);
}

/* A letter for each row: the same one for equal rows. */
static void assert_classes(const char *field, bg_column column, const char *classes) {
    const bg_column batch = {BG_LAYOUT_STRUCT, .length = column.length, .children = &column,
                             .child_count = 1};
    bg_row_digest digests[8];
    assert_ok(bg_row_digests(test_arrow_schema(test_struct_of(field)), &batch, digests, &test_error));
    for (size_t a = 0; a < column.length; a++) {
        for (size_t b = 0; b < column.length; b++) {
            assert_int_equal(has_same_digest(digests[a], digests[b]), classes[a] == classes[b]);
        }
    }
}

static void nans_are_one_value_and_zeros_two(void **state) {
    (void)state;
    const double doubles[] = {NAN, -NAN, nan("7"), INFINITY, 0.0, -0.0, 0.0, 5.0};
    const float floats[] = {NAN, -NAN, nanf("7"), INFINITY, 0.0F, -0.0F, 0.0F, 5.0F};
    const uint8_t last_two_null = 0x3F;
    assert_classes("{'id':1,'name':'x','required':false,'type':'double'}",
                   (bg_column){BG_LAYOUT_FIXED, 8, 8, 2, &last_two_null, .values = doubles}, "aaabcdee");
    assert_classes("{'id':1,'name':'x','required':false,'type':'float'}",
                   (bg_column){BG_LAYOUT_FIXED, 4, 8, 2, &last_two_null, .values = floats}, "aaabcdee");
}

static void maps_are_equal_in_any_order_and_null_is_not_empty(void **state) {
    (void)state;
    bg_column entries[] = {{BG_LAYOUT_FIXED, 4, 7, .values = (const int32_t[]){1, 2, 2, 1, 2, 1, 9}},
                           {BG_LAYOUT_FIXED, 4, 7, .values = (const int32_t[]){5, 6, 6, 5, 5, 6, 9}}};
    assert_classes("{'id':1,'name':'m','required':false,'type':{'type':'map','key-id':2,'key':'int',"
                   "'value-id':3,'value':'int','value-required':false}}",
                   (bg_column){BG_LAYOUT_MAP, 0, 6, 2, &(uint8_t){0x0F},
                               (const int32_t[]){0, 2, 4, 6, 6, 6, 7}, .children = entries, .child_count = 2},
                   "aabcdd");
}

/* From `openssl mac -macopt hexkey:00... -macopt c-rounds:1 -macopt d-rounds:3 SIPHASH`. */
static void the_digest_is_siphash(void **state) {
    (void)state;
    const bg_uint128 digest = bg_siphash128(bg_bytes_of_text("nineteen characters"));
    assert_memory_equal(&digest, "\x1E\x11\x62\xC3\xBC\xE4\x18\xCB\x80\xDF\x79\xFF\xD6\xA3\x42\x17",
                        sizeof digest);
}

static bergy_status digest_rows(void *context) {
    static bg_row_digest digests[ROWS];
    const void *const *given = context;
    return bg_row_digests(given[0], given[1], digests, &test_error);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    const bg_arrow_field *type = test_arrow_schema(test_mixed_schema());
    uint64_t seed = 2;
    bg_column batch = test_random_column(type, 40, 10, &seed);
    test_each_allocation_failure(digest_rows, (void *)(const void *[]){type, &batch});
    bg_column_release(&batch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_equal_exactly_when_rows_are),
        cmocka_unit_test(nans_are_one_value_and_zeros_two),
        cmocka_unit_test(maps_are_equal_in_any_order_and_null_is_not_empty),
        cmocka_unit_test(the_digest_is_siphash),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
