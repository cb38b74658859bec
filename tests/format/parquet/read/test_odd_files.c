/* Files that are valid, but on which readers have gone wrong; and features that are refused by name. */
#include <math.h>

#include "support/crafted_parquet.h"
#include "support/reading.h"
#include "support/test.h"

#define BYTES(text) bg_bytes_of((text), sizeof(text) - 1)
#define ARRAY(type, ...) bg_bytes_of((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define AS(converted_type) (BG_CONVERTED_##converted_type + 1)
#define REQUIRED BG_REPETITION_REQUIRED
#define OPTIONAL BG_REPETITION_OPTIONAL
#define REPEATED BG_REPETITION_REPEATED

/* Reads the file as a table of one column, x, whose type is given in JSON. */
static test_reading *reading_of(const crafted_file *file, const char *type, const char *filter) {
    const char *field = bg_arena_format(test_arena(), "{'id':1,'name':'x','required':false,'type':%s}", type);
    return test_reading_of(test_craft_parquet(file), test_struct_of(field), filter);
}

#define assert_rows(file, type, filter, rows)                                                                \
    assert_string_equal(test_read_text(reading_of((file), (type), (filter))), (rows))

static void bounds_say_nothing_of_nan_or_the_sign_of_zero(void **state) {
    (void)state;
    crafted_file file = {{{"x", REQUIRED, 1}},    BG_PARQUET_DOUBLE,
                         .row_count = 3,          .pages = {{ARRAY(double, 1, 2, NAN), 3}},
                         .min = ARRAY(double, 1), .max = ARRAY(double, 2)};
    assert_rows(&file, "'double'", "x > 0", "{1.0} {2.0}");
    assert_rows(&file, "'double'", "x IS NAN", "{nan}");
    assert_rows(&file, "'double'", "NOT (x > 0)", "{nan}");

    file.min = ARRAY(double, NAN);
    file.max = ARRAY(double, 1);
    assert_rows(&file, "'double'", "x = 2", "{2.0}");

    file.pages[0].body = ARRAY(double, -0.0, -0.0, -0.0);
    file.min = file.max = ARRAY(double, -0.0);
    assert_rows(&file, "'double'", "x >= 0", "{-0.0} {-0.0} {-0.0}");
    assert_rows(&file, "'double'", "x < 0", "");
}

static void a_missing_null_count_is_not_zero(void **state) {
    (void)state;
    const crafted_file file = {{{"x", OPTIONAL, 1}},
                               BG_PARQUET_INT32,
                               .row_count = 3,
                               .pages = {{BYTES("\2\0\0\0\3\3"
                                                "\1\0\0\0\2\0\0\0"),
                                          3}},
                               .min = ARRAY(int32_t, 1),
                               .max = ARRAY(int32_t, 2)};
    assert_rows(&file, "'int'", "x > 0", "{1} {2}");
    assert_rows(&file, "'int'", "x IS NULL", "{null}");
}

static void a_dictionary_lists_no_nulls_and_may_be_given_up(void **state) {
    (void)state;
    crafted_file file = {{{"x", OPTIONAL, 1}},
                         BG_PARQUET_INT32,
                         .row_count = 2,
                         .pages = {{ARRAY(int32_t, 7), 1, BG_ENCODING_PLAIN_DICTIONARY, true},
                                   {BYTES("\2\0\0\0\3\1"
                                          "\0\2"),
                                    2, BG_ENCODING_PLAIN_DICTIONARY}}};
    assert_rows(&file, "'int'", "x IS NULL OR x = 8", "{null}");
    assert_rows(&file, "'int'", "x = 7", "{7}");
    test_reading *absent = reading_of(&file, "'int'", "x = 8");
    assert_string_equal(test_read_text(absent), "");
    assert_int_equal(absent->counters.row_groups_skipped_by_dictionary, 1);

    file.pages[2] = (crafted_page){BYTES("\2\0\0\0\2\1"
                                         "\10\0\0\0"),
                                   1};
    file.row_count = 3;
    assert_rows(&file, "'int'", "x = 8", "{8}");
    assert_rows(&file, "'long'", NULL, "{7} {null} {8}");
}

static void a_field_is_null_under_a_null_struct(void **state) {
    (void)state;
    const crafted_file file = {{{"x", OPTIONAL, 1}, {"a", OPTIONAL, 2}},
                               BG_PARQUET_INT32,
                               .row_count = 3,
                               .pages = {{BYTES("\2\0\0\0\3\x24"
                                                "\5\0\0\0"),
                                          3}},
                               .has_null_count = true,
                               .null_count = 2};
    const char *type = "{'type':'struct','fields':[{'id':2,'name':'a','required':false,'type':'int'}]}";
    assert_rows(&file, type, "x.a IS NULL", "{null} {{null}}");
    assert_rows(&file, type, "x IS NOT NULL", "{{null}} {{5}}");

    const char *added =
        "{'type':'struct','fields':[{'id':3,'name':'b','required':true,'type':'int','initial-default':9}]}";
    assert_rows(&file, added, NULL, "{null} {{9}} {{9}}");
    assert_rows(&file, added, "x.b = 9", "{{9}} {{9}}");
    assert_rows(&file, added, "x.b != 9", "");
}

static void decimals_come_in_four_forms_with_signed_bounds(void **state) {
    (void)state;
    const crafted_file files[] = {
        {.type = BG_PARQUET_INT32,
         .pages = {{ARRAY(int32_t, -128, 32768), 2}},
         .min = ARRAY(int32_t, -128),
         .max = ARRAY(int32_t, 32768)},
        {.type = BG_PARQUET_INT64,
         .pages = {{ARRAY(int64_t, -128, 32768), 2}},
         .min = ARRAY(int64_t, -128),
         .max = ARRAY(int64_t, 32768)},
        {.type = BG_PARQUET_FIXED_LEN_BYTE_ARRAY,
         .type_length = 3,
         .pages = {{BYTES("\xff\xff\x80\0\x80\0"), 2}},
         .min = BYTES("\xff\xff\x80"),
         .max = BYTES("\0\x80\0")},
        {.type = BG_PARQUET_BYTE_ARRAY,
         .pages = {{BYTES("\1\0\0\0\x80\3\0\0\0\0\x80\0"), 2}},
         .min = BYTES("\x80"),
         .max = BYTES("\0\x80\0")},
    };
    for (size_t i = 0; i < BG_COUNT_OF(files); i++) {
        crafted_file file = files[i];
        file.elements[0] = (crafted_element){"x", REQUIRED, 1, AS(DECIMAL)};
        file.row_count = 2;
        assert_rows(&file, "'decimal(20,2)'", NULL, "{-1.28} {327.68}");
        assert_rows(&file, "'decimal(9,2)'", "x < 0", "{-1.28}");

        test_reading *below = reading_of(&file, "'decimal(9,2)'", "x < -1.28");
        assert_string_equal(test_read_text(below), "");
        assert_int_equal(below->counters.row_groups_skipped_by_statistics, 1);
    }
}

static void bounds_in_a_signed_order_are_not_trusted_for_unsigned_values(void **state) {
    (void)state;
    const crafted_file text = {{{"x", REQUIRED, 1, AS(UTF8)}},
                               BG_PARQUET_BYTE_ARRAY,
                               .row_count = 3,
                               .pages = {{BYTES("\1\0\0\0k\3\0\0\0k\xc3\xa9\2\0\0\0kk"), 3}},
                               .min = BYTES("k"),
                               .max = BYTES("kk"),
                               .has_old_bounds = true};
    assert_rows(&text, "'string'", "x > 'kz'", "{k\xc3\xa9}");

    const crafted_file number = {{{"x", REQUIRED, 1, AS(UINT_32)}},
                                 BG_PARQUET_INT32,
                                 .row_count = 2,
                                 .pages = {{ARRAY(int32_t, -1, 1), 2}},
                                 .min = ARRAY(int32_t, -1),
                                 .max = ARRAY(int32_t, 1),
                                 .has_old_bounds = true};
    assert_rows(&number, "'long'", "x > 1", "{4294967295}");
    assert_fails(test_read_batches(reading_of(&number, "'int'", NULL), NULL, NULL), BERGY_CORRUPT,
                 "out of the range");

    /* As signed halves, the bounds would be the wrong way round. */
    const uint8_t uuids[3][16] = {{0x70}, {0x80}, {0x90}};
    const crafted_file uuid = {{{"x", REQUIRED, 1}},
                               BG_PARQUET_FIXED_LEN_BYTE_ARRAY,
                               16,
                               .row_count = 3,
                               .pages = {{bg_bytes_of(uuids, sizeof uuids), 3}},
                               .min = bg_bytes_of(uuids[0], 16),
                               .max = bg_bytes_of(uuids[2], 16)};
    assert_rows(&uuid, "'uuid'", "x = '80000000-0000-0000-0000-000000000000'",
                "{80000000-0000-0000-0000-000000000000}");
}

static void times_are_filtered_in_the_table_s_unit(void **state) {
    (void)state;
    const crafted_file millis = {{{"x", REQUIRED, 1, AS(TIMESTAMP_MILLIS)}},
                                 BG_PARQUET_INT64,
                                 .row_count = 1,
                                 .pages = {{ARRAY(int64_t, 2000), 1}},
                                 .min = ARRAY(int64_t, 2000),
                                 .max = ARRAY(int64_t, 2000)};
    assert_rows(&millis, "'timestamp'", "x > '1970-01-01T00:00:01'", "{1970-01-01T00:00:02}");

    const crafted_file int96 = {{{"x", REQUIRED, 1}},
                                BG_PARQUET_INT96,
                                .row_count = 1,
                                .pages = {{ARRAY(int32_t, 1999, 0, 5373484), 1}}};
    assert_rows(&int96, "'timestamp'", "x > '9000-01-01T00:00:00'", "{9999-12-31T00:00:00.000001}");
    assert_fails(test_read_batches(reading_of(&int96, "'timestamp_ns'", NULL), NULL, NULL), BERGY_CORRUPT,
                 "out of the range");
}

static void old_lists_without_ids_go_through_the_name_mapping(void **state) {
    (void)state;
    const char *type = "{'type':'list','element-id':2,'element-required':true,'element':'int'}";
    /* The first row goes on in the second page. */
    const crafted_file bare = {{{"old", REPEATED}},
                               BG_PARQUET_INT32,
                               .row_count = 2,
                               .pages = {{BYTES("\2\0\0\0\2\0"
                                                "\2\0\0\0\2\1"
                                                "\1\0\0\0"),
                                          1},
                                         {BYTES("\2\0\0\0\3\1"
                                                "\2\0\0\0\3\1"
                                                "\2\0\0\0"),
                                          2}}};
    crafted_file two_levels = bare;
    two_levels.elements[0] = (crafted_element){"old", REQUIRED, 0, AS(LIST)};
    two_levels.elements[1] = (crafted_element){"array", REPEATED};

    const crafted_file *files[] = {&bare, &two_levels};
    for (size_t i = 0; i < BG_COUNT_OF(files); i++) {
        test_reading *reading = reading_of(files[i], type, "x IS NOT NULL");
        assert_fails(test_read_batches(reading, NULL, NULL), BERGY_CORRUPT, "name mapping");
        assert_ok(bg_name_mapping_parse("[{\"field-id\":1,\"names\":[\"x\",\"old\"]}]", test_arena(),
                                        &reading->request.name_mapping, &test_error));
        assert_string_equal(test_read_text(reading), "{[1,2]} {[]}");
    }
}

static void empty_pages_and_a_dictionary_offset_of_zero(void **state) {
    (void)state;
    const crafted_file file = {
        {{"x", REQUIRED, 1}},
        BG_PARQUET_INT32,
        .row_count = 2,
        .pages = {{BYTES(""), 0}, {ARRAY(int32_t, 1), 1}, {BYTES(""), 0}, {ARRAY(int32_t, 2), 1}},
        .has_zero_dictionary_offset = true};
    assert_rows(&file, "'int'", NULL, "{1} {2}");
}

static void lz4_comes_raw_or_in_hadoop_s_frames(void **state) {
    (void)state;
    crafted_file file = {{{"x", REQUIRED, 1}},
                         BG_PARQUET_INT32,
                         .row_count = 1,
                         .codec = BG_PARQUET_LZ4,
                         .pages = {{BYTES("\0\0\0\4\0\0\0\5\x40\7\0\0\0"), 1, .size = 4}}};
    assert_rows(&file, "'int'", NULL, "{7}");
    file.pages[0].body = BYTES("\x40\7\0\0\0");
    assert_rows(&file, "'int'", NULL, "{7}");
}

static void what_cannot_be_read_is_refused_by_name(void **state) {
    (void)state;
    const crafted_file plain = {
        {{"x", REQUIRED, 1}}, BG_PARQUET_INT32, .row_count = 1, .pages = {{ARRAY(int32_t, 1), 1}}};
    crafted_file file = plain;
    file.codec = BG_PARQUET_LZO;
    assert_fails(test_read_batches(reading_of(&file, "'int'", NULL), NULL, NULL), BERGY_UNSUPPORTED,
                 "crafted.parquet: column 'x': LZO");
    file = plain;
    file.is_encrypted = true;
    assert_fails(test_read_batches(reading_of(&file, "'int'", NULL), NULL, NULL), BERGY_UNSUPPORTED,
                 "encrypted");

    test_reading *puffin = reading_of(&plain, "'int'", NULL);
    puffin->task.file.format = BG_FORMAT_PUFFIN;
    assert_fails(test_read_batches(puffin, NULL, NULL), BERGY_UNSUPPORTED, "PUFFIN");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_say_nothing_of_nan_or_the_sign_of_zero),
        cmocka_unit_test(a_missing_null_count_is_not_zero),
        cmocka_unit_test(a_dictionary_lists_no_nulls_and_may_be_given_up),
        cmocka_unit_test(a_field_is_null_under_a_null_struct),
        cmocka_unit_test(decimals_come_in_four_forms_with_signed_bounds),
        cmocka_unit_test(bounds_in_a_signed_order_are_not_trusted_for_unsigned_values),
        cmocka_unit_test(times_are_filtered_in_the_table_s_unit),
        cmocka_unit_test(old_lists_without_ids_go_through_the_name_mapping),
        cmocka_unit_test(empty_pages_and_a_dictionary_offset_of_zero),
        cmocka_unit_test(lz4_comes_raw_or_in_hadoop_s_frames),
        cmocka_unit_test(what_cannot_be_read_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
