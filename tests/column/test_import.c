/* Casts at their edges, and arrays that break Arrow's rules. The Python tests give every valid form. */
#include "column/import.h"

#include "column/stream.h"
#include "support/batches.h"
#include "support/test.h"

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array) {
    array->release = NULL;
}

static bg_arrow_field type_of(const char *format) {
    const struct ArrowSchema schema = {format, "x", .flags = ARROW_FLAG_NULLABLE, .release = release_schema};
    bg_arrow_field type;
    assert_ok(bg_arrow_field_import(&schema, test_arena(), &type, &test_error));
    return type;
}

static bergy_status import_all(const bg_arrow_field *source, const bg_arrow_field *target,
                               struct ArrowArray *array, bg_column *rows) {
    bg_import_plan plan;
    bg_foreign *batch = NULL;
    BG_TRY(bg_foreign_adopt(source, array, &batch, &test_error));

    const size_t length = (size_t)batch->array.length;
    bergy_status status = bg_import_plan_create(source, target, test_arena(), &plan, &test_error);
    if (status == BERGY_OK) {
        (void)bg_foreign_weight(source, &batch->array, 0, length);
        status = bg_import_rows(&plan, batch, 0, length, rows, &test_error);
    }
    bg_block_release(&batch->block);
    return status;
}

/* Imports a batch of one column, and gives the first value's leading bytes. */
static bergy_status import_one(bg_arrow_field source, bg_arrow_field target, struct ArrowArray column,
                               bg_int128 *first) {
    struct ArrowArray *children[] = {&column};
    const void *no_validity[] = {NULL};
    struct ArrowArray array = {column.length, 0, 0, 1, 1, no_validity, children, .release = release_array};
    const bg_arrow_field from = {.type = BG_ARROW_STRUCT, .children = &source, .child_count = 1};
    const bg_arrow_field to = {.type = BG_ARROW_STRUCT, .children = &target, .child_count = 1};

    bg_column rows = {0};
    const bergy_status status = import_all(&from, &to, &array, &rows);
    if (status == BERGY_OK && first) {
        memcpy(first, rows.children[0].values, target.width);
    }
    bg_column_release(&rows);
    return status;
}

typedef struct cast_case {
    const char *from;
    int64_t value;
    const char *to;
    int64_t wanted;
    const char *failure;
} cast_case;

static void casts_are_exact_or_name_the_value(void **state) {
    (void)state;
    const cast_case cases[] = {
        {"c", -128, "i", -128},
        {"C", 255, "l", 255},
        {"l", INT32_MIN, "i", INT32_MIN},
        {"l", 2147483648, "i", .failure = "column 'x': the int64 value 2147483648 does not fit int32"},
        {"I", 4294967295, "i", .failure = "4294967295"},
        {"L", -1, "l", .failure = "18446744073709551615"},
        {"i", 16777216, "f", 0x4B800000},
        {"i", 16777217, "f", .failure = "16777217"},
        {"l", 9007199254740993, "g", .failure = "9007199254740993"},
        {"e", 0xC500, "f", 0xC0A00000},
        {"g", 0x3FB999999999999A, "f", .failure = "0.1"},
        {"s", -99, "d:4,2", -9900},
        {"s", 100, "d:4,2", .failure = "100 does not fit decimal(4, 2)"},
        {"d:9,3,32", -1230, "d:5,2", -123},
        {"d:18,3,64", 1234, "d:5,2", .failure = "1.234"},
        {"d:3,1", 1000, "d:3,1", .failure = "100.0"},
        {"d:70,-2,256", -7, "d:9,1", -7000},
        {"d:70,-60,256", 1, "d:9,1", .failure = "1e60"},
        {"tdm", -86400000, "tdD", -1},
        {"tdm", 1, "tdD", .failure = "date64"},
        {"tts", 86399, "ttu", 86399000000},
        {"ttu", 86400000000, "ttu", .failure = "86400000000"},
        {"ttn", 1500, "ttu", .failure = "1500"},
        {"tsn:", -1, "tsu:", -1},
        {"tsn:Asia/Tokyo", 1999, "tsu:UTC", 1},
        {"tss:", INT64_MAX / 1000, "tsu:", .failure = "timestamp[s]"},
        {"tsu:", 0, "tsu:UTC",
         .failure = "timestamp[us, tz=UTC] in the table, but timestamp[us] in the data"},
        {"l", 1, "u", .failure = "column 'x' has type string in the table, but int64 in the data"},
        {"g", 0, "l", .failure = "double"},
    };

    for (const cast_case *each = cases; each < cases + BG_COUNT_OF(cases); each++) {
        const int64_t sign = each->value < 0 ? -1 : 0;
        const int64_t words[] = {each->value, sign, sign, sign};
        const void *buffers[] = {NULL, words};
        const bg_int128 wanted = each->wanted;
        bg_int128 found = 0;
        const bergy_status status = import_one(type_of(each->from), type_of(each->to),
                                               (struct ArrowArray){1, 0, 0, 2, 0, buffers}, &found);
        if (each->failure) {
            assert_fails(status, BERGY_INVALID_DATA, each->failure);
        } else {
            assert_ok(status);
            assert_memory_equal(&found, &wanted, type_of(each->to).width);
        }
    }
}

static void an_unknown_null_count_is_counted_and_nulls_need_not_fit(void **state) {
    (void)state;
    const int64_t values[] = {0, 7, INT64_MAX};
    const uint8_t validity[] = {0x02};
    const void *buffers[] = {validity, values};
    bg_arrow_field required = type_of("i");
    required.nullable = false;

    assert_ok(import_one(type_of("l"), type_of("i"), (struct ArrowArray){2, -1, 1, 2, 0, buffers}, NULL));
    assert_ok(import_one(type_of("l"), required, (struct ArrowArray){1, -1, 1, 2, 0, buffers}, NULL));
    assert_fails(import_one(type_of("l"), required, (struct ArrowArray){2, -1, 1, 2, 0, buffers}, NULL),
                 BERGY_INVALID_DATA, "column 'x' is required");
}

static void malformed_strings_are_refused(void **state) {
    (void)state;
    const bg_arrow_field text = type_of("u");
    const int32_t falling[] = {0, 3, 1};
    const int32_t rising[] = {0, 1, 3};
    const bg_view outside[] = {{20, {0}, 0, 5}};
    const int64_t sizes[] = {24};
    const void *falls[] = {NULL, falling, "abc"};
    const void *cut_character[] = {NULL, rising, "\xC3\xA9z"};
    const void *views[] = {NULL, outside, "012345678901234567890123", sizes};

    assert_fails(import_one(text, text, (struct ArrowArray){2, 0, 0, 3, 0, falls}, NULL), BERGY_INVALID_DATA,
                 "offsets that fall");
    assert_fails(import_one(text, text, (struct ArrowArray){2, 0, 0, 3, 0, cut_character}, NULL),
                 BERGY_INVALID_DATA, "not UTF-8");
    assert_fails(import_one(text, text, (struct ArrowArray){2, 0, 0, 2, 0, falls}, NULL), BERGY_INVALID_DATA,
                 "stream's schema");
    assert_fails(import_one(type_of("vu"), text, (struct ArrowArray){1, 0, 0, 4, 0, views}, NULL),
                 BERGY_INVALID_DATA, "outside its buffer");
}

static void indices_and_lists_must_stay_inside_their_values(void **state) {
    (void)state;
    const int32_t numbers[] = {0, 3};
    const void *buffers[] = {NULL, numbers};
    struct ArrowArray values = {2, 0, 0, 2, 0, buffers};
    struct ArrowArray *children[] = {&values};
    bg_arrow_field parts[] = {type_of("i"), type_of("i")};
    const bg_arrow_field coded = {"x", true, .type = BG_ARROW_DICTIONARY, .children = parts,
                                  .child_count = 2};
    const bg_arrow_field list = {"x", true, .type = BG_ARROW_LIST, .children = parts, .child_count = 1};

    assert_fails(
        import_one(coded, parts[0], (struct ArrowArray){2, 0, 0, 2, 0, buffers, NULL, &values}, NULL),
        BERGY_INVALID_DATA, "index outside");
    assert_fails(import_one(list, list, (struct ArrowArray){1, 0, 0, 2, 1, buffers, children}, NULL),
                 BERGY_INVALID_DATA, "list outside");
}

static void exported_rows_import_unchanged_and_uncopied(void **state) {
    (void)state;
    const bg_arrow_field *type = test_arrow_schema(test_mixed_schema());
    uint64_t seeds[] = {9, 9};
    bg_column original = test_random_column(type, 200, 50, &seeds[0]);
    bg_column twin = test_random_column(type, 200, 50, &seeds[1]);
    const void *names = twin.children[1].values;

    struct ArrowSchema schema;
    struct ArrowArray array;
    bg_arrow_field source;
    bg_column rows = {0};
    assert_ok(bg_arrow_field_export(type, &schema, &test_error));
    assert_ok(bg_arrow_field_import(&schema, test_arena(), &source, &test_error));
    assert_ok(bg_column_export(&twin, &array, &test_error));
    assert_ok(import_all(&source, type, &array, &rows));

    assert_int_equal(source.children[6].field_id, 7);
    assert_string_equal(source.children[6].extension, BG_EXTENSION_UUID);
    assert_true(rows.children && rows.children[1].values == names);
    for (size_t row = 0; row < original.length; row++) {
        assert_true(test_rows_equal(&rows, row, &original, row));
    }
    schema.release(&schema);
    bg_column_release(&rows);
    bg_column_release(&original);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(casts_are_exact_or_name_the_value),
        cmocka_unit_test(an_unknown_null_count_is_counted_and_nulls_need_not_fit),
        cmocka_unit_test(malformed_strings_are_refused),
        cmocka_unit_test(indices_and_lists_must_stay_inside_their_values),
        cmocka_unit_test(exported_rows_import_unchanged_and_uncopied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
