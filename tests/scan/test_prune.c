#include "support/test.h"

#include "scan/prune.h"
#include "support/values.h"

/* What planning decides about a file of one partition field, and perhaps with metrics for `x`. */
static bg_match judge(const bg_partition_field *field, const bg_value *partition,
                      const bg_column_metrics *metrics, const bg_bound_filter *filter) {
    const bg_partition_spec spec = {0, field, 1};
    const bergy_file file = {.spec = &spec,
                             .partition = partition,
                             .record_count = 3,
                             .metrics = metrics,
                             .metric_count = metrics != NULL,
                             .split_count = 1};
    bg_projection projection;
    bg_statistics range;
    bg_pruner pruner = {&projection, &range};
    assert_ok(bg_projection_init(&projection, filter, &spec, test_arena(), &test_error));
    if (!bg_pruner_may_match_partition(&pruner, filter->root, &file)) {
        return BG_MATCH_NONE;
    }
    const bg_expr_kind kind = bg_pruner_residual(&pruner, filter->root, test_arena())->kind;
    if (kind == BG_EXPR_FALSE) {
        return BG_MATCH_NONE;
    }
    return kind == BG_EXPR_TRUE ? BG_MATCH_ALL : BG_MATCH_SOME;
}

static void partitions_rule_files_out_and_in(void **state) {
    (void)state;
    const struct {
        const char *transform;
        const char *type;
        const char *partition;
        const char *filter;
        bg_match match;
    } cases[] = {
        {"day", "timestamp", "2026-07-01", "x >= '2026-07-02'", BG_MATCH_NONE},
        {"day", "timestamp", "2026-07-01", "x >= '2026-07-01' and x < '2026-07-02'", BG_MATCH_ALL},
        {"day", "timestamp", "2026-07-01", "x > '2026-07-01'", BG_MATCH_SOME},
        {"month", "date", "678", "x < '2026-07-01'", BG_MATCH_NONE},
        {"hour", "timestamp", NULL, "x is null", BG_MATCH_ALL},
        /* An old Java may have put the last hour of 1969 in hour 0. */
        {"hour", "timestamp", "0", "x < '1970-01-01'", BG_MATCH_SOME},
        {"hour", "timestamp", "0", "x >= '1970-01-01'", BG_MATCH_SOME},
        {"hour", "timestamp", "1", "x < '1970-01-01T01:00'", BG_MATCH_NONE},
        {"bucket[16]", "int", "3", "x = 34", BG_MATCH_SOME},
        {"bucket[16]", "int", "4", "x = 34", BG_MATCH_NONE},
        {"bucket[16]", "int", "4", "x != 34", BG_MATCH_ALL},
        {"truncate[10]", "int", "-10", "x >= 0", BG_MATCH_NONE},
        {"truncate[2]", "string", "ab", "x like 'a%'", BG_MATCH_ALL},
        {"truncate[2]", "string", "ab", "x like 'abc%'", BG_MATCH_SOME},
        {"truncate[2]", "string", "ab", "x >= 'ac'", BG_MATCH_NONE},
        {"truncate[2]", "string", "a", "x = 'a'", BG_MATCH_ALL},
        {"identity", "string", "", "x is null", BG_MATCH_NONE},
        {"identity", "boolean", "false", "x = false", BG_MATCH_ALL},
        {"identity", "double", "nan", "not x > 0", BG_MATCH_ALL},
        {"void", "int", NULL, "x = 1", BG_MATCH_SOME},
    };
    for (size_t i = 0; i < BG_COUNT_OF(cases); i++) {
        const bg_partition_field field = partition_field(cases[i].transform, type_named(cases[i].type));
        const bg_value partition = value_named(field.result_type, cases[i].partition);
        bg_bound_filter filter;
        assert_ok(try_bind(field.source_type, cases[i].filter, &filter));
        assert_int_equal(i * 10 + judge(&field, &partition, NULL, &filter), i * 10 + cases[i].match);
    }
}

static void check_all_pairs(const char *transform, const char *type_name, const char *const *values,
                            size_t count) {
    const char *const tests[] = {"x < '%s'", "x <= '%s'", "x > '%s'", "x >= '%s'", "x = '%s'", "x != '%s'"};
    const bg_partition_field field = partition_field(transform, type_named(type_name));
    for (size_t test = 0; test < BG_COUNT_OF(tests) * count; test++) {
        const char *shape = tests[test / count];
        const char *text =
            bg_arena_format(test_arena(), "%.*s%s'", (int)strcspn(shape, "%"), shape, values[test % count]);
        bg_bound_filter filter;
        assert_ok(try_bind(field.source_type, text, &filter));
        for (size_t row = 0; row < count; row++) {
            const bg_value value = value_named(field.source_type, values[row]);
            const bg_value partition = bg_transform_apply(&field.transform, field.source_type, &value);
            const bg_match wrong = filter_matches(filter.root, &value) ? BG_MATCH_NONE : BG_MATCH_ALL;
            if (judge(&field, &partition, NULL, &filter) == wrong) {
                fail_msg("%s of %s under %s", transform, values[row], text);
            }
        }
    }
}

static void no_partition_contradicts_its_rows_even_at_the_extremes(void **state) {
    (void)state;
    const char *const longs[] = {
        "-9223372036854775808", "-9223372036854775800", "-2147483648", "-1", "0", "9", "10",
        "2147483647",           "9223372036854775807"};
    const char *const times[] = {"-290000-01-01", "-240000-01-01",    "1969-12-31T23:59:59.999999",
                                 "1970-01-01",    "2024-02-29T23:00", "+240000-01-01",
                                 "+290000-01-01"};
    const char *const bytes[] = {"", "00", "01ff", "01ffff", "02", "ffff", "ffffff"};
    const char *const units[] = {"year", "month", "day", "hour", "bucket[2]"};
    check_all_pairs("truncate[10]", "long", longs, BG_COUNT_OF(longs));
    check_all_pairs("truncate[10]", "int", longs + 2, 6);
    check_all_pairs("truncate[7]", "decimal(20,0)", longs, BG_COUNT_OF(longs));
    check_all_pairs("truncate[2]", "binary", bytes, BG_COUNT_OF(bytes));
    check_all_pairs("truncate[2]", "string", bytes, BG_COUNT_OF(bytes));
    for (size_t i = 0; i < BG_COUNT_OF(units); i++) {
        check_all_pairs(units[i], "timestamp", times, BG_COUNT_OF(times));
    }
}

static bg_bytes bound_named(const bg_type *type, const char *text) {
    const bg_value value = value_named(type, text);
    return text ? bg_value_to_bytes(type, &value, BG_NEW(test_arena(), uint8_t, BG_DECIMAL_SIZE))
                : (bg_bytes){0};
}

#define LOW_UUID "10000000-0000-0000-8000-000000000000"
#define MIDDLE_UUID "20000000-0000-0000-8000-000000000000"
#define HIGH_UUID "f0000000-0000-0000-8000-000000000000"

static void metrics_prove_only_what_they_say(void **state) {
    (void)state;
    const struct {
        const char *type;
        int64_t values;
        int64_t nulls;
        int64_t nans;
        const char *lower;
        const char *upper;
        const char *filter;
        bg_match match;
    } cases[] = {
        {"int", 3, 0, -1, "1", "2", "x > 0", BG_MATCH_ALL},
        {"int", 3, -1, -1, "1", "2", "x > 0", BG_MATCH_SOME},
        {"int", 3, 0, -1, "1", "2", "x in (0, 3)", BG_MATCH_NONE},
        {"int", 3, 0, -1, NULL, NULL, "x = 9", BG_MATCH_SOME},
        {"int", 3, 3, -1, NULL, NULL, "x != 9", BG_MATCH_NONE},
        /* Two rows have a null struct above the field, and were not counted. */
        {"double", 1, 0, 0, "1", "1", "x is null", BG_MATCH_SOME},
        {"double", 3, 0, -1, "1", "2", "x > 0", BG_MATCH_SOME},
        {"double", 3, 0, -1, "1", "2", "not x > 0", BG_MATCH_SOME},
        {"double", 3, 0, 0, "1", "2", "not x > 0", BG_MATCH_NONE},
        {"double", 3, 0, -1, "1", "nan", "x < 0", BG_MATCH_SOME},
        {"double", 3, 0, 0, "-1", "-0.0", "x = 0", BG_MATCH_SOME},
        {"string", 3, 0, -1, "", "", "x > ''", BG_MATCH_NONE},
        {"string", 3, 0, -1, "ab", "ac", "x like 'abz%'", BG_MATCH_SOME},
        {"uuid", 3, 0, -1, LOW_UUID, MIDDLE_UUID, "x = '" HIGH_UUID "'", BG_MATCH_NONE},
        {"uuid", 3, 0, -1, HIGH_UUID, MIDDLE_UUID, "x = '" LOW_UUID "'", BG_MATCH_SOME},
        {"uuid", 3, 0, -1, LOW_UUID, MIDDLE_UUID, "x = '10000000-0000-0000-0000-000000000001'",
         BG_MATCH_SOME},
    };
    for (size_t i = 0; i < BG_COUNT_OF(cases); i++) {
        const bg_type *type = type_named(cases[i].type);
        const bg_partition_field field = partition_field("void", type);
        const bg_column_metrics metrics = {1,
                                           BG_ABSENT,
                                           cases[i].values,
                                           cases[i].nulls,
                                           cases[i].nans,
                                           bound_named(type, cases[i].lower),
                                           bound_named(type, cases[i].upper)};
        bg_bound_filter filter;
        assert_ok(try_bind(type, cases[i].filter, &filter));
        assert_int_equal(i * 10 + judge(&field, &(bg_value){.is_null = true}, &metrics, &filter),
                         i * 10 + cases[i].match);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partitions_rule_files_out_and_in),
        cmocka_unit_test(no_partition_contradicts_its_rows_even_at_the_extremes),
        cmocka_unit_test(metrics_prove_only_what_they_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
