#include "support/test.h"

#include "spec/value_text.h"
#include "support/values.h"

static void hashes_equal_the_vectors_of_the_spec(void **state) {
    (void)state;
    const struct {
        const char *type;
        const char *value;
        int32_t hash;
    } vectors[] = {
        {"int", "34", 2017239379},
        {"long", "34", 2017239379},
        {"decimal(9,2)", "14.20", -500754589},
        {"date", "2017-11-16", -653330422},
        {"time", "22:31:08", -662762989},
        {"timestamp", "2017-11-16T22:31:08", -2047944441},
        {"timestamp", "2017-11-16T22:31:08.000001", -1207196810},
        {"timestamptz", "2017-11-16T14:31:08-08:00", -2047944441},
        {"timestamptz", "2017-11-16T14:31:08.000001-08:00", -1207196810},
        {"timestamp_ns", "2017-11-16T22:31:08", -2047944441},
        {"timestamp_ns", "2017-11-16T22:31:08.000001001", -1207196810},
        {"timestamptz_ns", "2017-11-16T14:31:08-08:00", -2047944441},
        {"timestamptz_ns", "2017-11-16T14:31:08.000001001-08:00", -1207196810},
        {"string", "iceberg", 1210000089},
        {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
        {"fixed[4]", "00010203", -188683207},
        {"binary", "00010203", -188683207},
    };
    for (size_t i = 0; i < BG_COUNT_OF(vectors); i++) {
        const bg_type *type = type_named(vectors[i].type);
        const bg_value value = value_named(type, vectors[i].value);
        assert_int_equal(bg_transform_hash(type, &value), vectors[i].hash);
    }
}

static void nanoseconds_floor_before_they_are_hashed(void **state) {
    (void)state;
    const bg_value just_before_1970 = {.integer = -1};
    assert_int_equal(bg_transform_hash(bg_type_of(BG_TIMESTAMP_NS), &just_before_1970),
                     bg_transform_hash(bg_type_of(BG_TIMESTAMP), &just_before_1970));
}

static void transforms_give_their_values_and_paths(void **state) {
    (void)state;
    const char *const cases[][5] = {
        {"bucket[16]", "int", "34", "3", "p=3"},
        {"truncate[10]", "int", "-1", "-10", "p=-10"},
        {"truncate[10]", "long", "1", "0", "p=0"},
        {"truncate[50]", "decimal(9,2)", "10.65", "10.50", "p=10.50"},
        {"truncate[50]", "decimal(9,2)", "-0.01", "-0.50", "p=-0.50"},
        {"truncate[2]", "string", "\xC3\xA9\xF0\x9F\x98\x80z", "\xC3\xA9\xF0\x9F\x98\x80",
         "p=%C3%A9%F0%9F%98%80"},
        {"truncate[3]", "binary", "01020304", "010203", "p=AQID"},
        {"year", "date", "1969-12-31", "-1", "p=1969"},
        {"month", "timestamp", "1969-12-31T23:30", "-1", "p=1969-12"},
        {"month", "timestamp_ns", "2026-07-01T00:00", "678", "p=2026-07"},
        {"day", "timestamptz", "1969-12-31T23:30Z", "1969-12-31", "p=1969-12-31"},
        {"hour", "timestamp", "1969-12-31T23:30", "-1", "p=1969-12-31-23"},
        {"identity", "string", "a b/c+%", "a b/c+%", "p=a+b%2Fc%2B%25"},
        {"identity", "string", "", "", "p="},
        {"identity", "double", "1e7", "10000000.0", "p=1.0E7"},
        {"identity", "time", "10:00", "10:00:00", "p=10%3A00"},
        {"identity", "timestamptz", "2026-07-01T10:00:00.5Z", "2026-07-01T10:00:00.500000+00:00",
         "p=2026-07-01T10%3A00%3A00.5%2B00%3A00"},
    };
    for (size_t i = 0; i < BG_COUNT_OF(cases); i++) {
        const bg_partition_field field = partition_field(cases[i][0], type_named(cases[i][1]));
        const bg_value source = value_named(field.source_type, cases[i][2]);
        const bg_value result = bg_transform_apply(&field.transform, field.source_type, &source);
        bg_buffer text = {0};
        bg_value_append_text(&text, field.result_type, &result);
        assert_string_equal(bg_buffer_move_to_arena(&text, test_arena()), cases[i][3]);
        bg_partition_append_path(&text, &(bg_partition_spec){0, &field, 1}, &result);
        assert_string_equal(bg_buffer_move_to_arena(&text, test_arena()), cases[i][4]);
        assert_true(
            bg_transform_apply(&field.transform, field.source_type, &(bg_value){.is_null = true}).is_null);
    }
}

static void a_transform_takes_only_its_types(void **state) {
    (void)state;
    const char *const refused[][2] = {{"bucket[2]", "double"}, {"bucket[2]", "boolean"},
                                      {"truncate[2]", "uuid"}, {"hour", "date"},
                                      {"day", "time"},         {"zorder", "int"}};
    for (size_t i = 0; i < BG_COUNT_OF(refused); i++) {
        assert_null(partition_field(refused[i][0], type_named(refused[i][1])).result_type);
    }
    bg_transform transform;
    assert_fails(bg_transform_parse("bucket[0]", test_arena(), &transform, &test_error), BERGY_CORRUPT,
                 "positive");
}

static void bounds_of_promoted_columns_are_read_by_their_size(void **state) {
    (void)state;
    bg_value value;
    assert_true(bg_value_from_bytes(bg_type_of(BG_LONG), bg_bytes_of("\xFF\xFF\xFF\xFF", 4), &value) &&
                value.integer == -1);
    assert_true(bg_value_from_bytes(bg_type_of(BG_DOUBLE), bg_bytes_of("\0\0\xC0\x3F", 4), &value) &&
                value.real == 1.5);
    assert_true(bg_value_from_bytes(bg_type_of(BG_TIMESTAMP), bg_bytes_of("\1\0\0\0", 4), &value) &&
                value.integer == 86400000000);
    assert_false(bg_value_from_bytes(bg_type_of(BG_LONG), bg_bytes_of("\1\0\0", 3), &value));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hashes_equal_the_vectors_of_the_spec),
        cmocka_unit_test(nanoseconds_floor_before_they_are_hashed),
        cmocka_unit_test(transforms_give_their_values_and_paths),
        cmocka_unit_test(a_transform_takes_only_its_types),
        cmocka_unit_test(bounds_of_promoted_columns_are_read_by_their_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
