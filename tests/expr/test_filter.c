#include "support/test.h"

#include "base/limits.h"
#include "support/values.h"

#define MOST_VALUES 6

/* A digit for each value: 1 where the filter must keep it. */
static void check(const char *type_name, const char *const *values, const char *filter, const char *wanted) {
    const bg_type *type = type_named(type_name);
    bg_bound_filter bound;
    assert_ok(try_bind(type, filter, &bound));
    char found[MOST_VALUES + 1] = "";
    for (size_t i = 0; i < strlen(wanted); i++) {
        const bg_value value = value_named(type, values[i]);
        found[i] = filter_matches(bound.root, &value) ? '1' : '0';
    }
    assert_string_equal(bg_arena_format(test_arena(), "%s: %s", filter, found),
                        bg_arena_format(test_arena(), "%s: %s", filter, wanted));
}

static void a_comparison_with_null_is_never_true(void **state) {
    (void)state;
    const char *const values[] = {"1", "2", NULL};
    check("int", values, "x != 2", "100");
    check("int", values, "NOT x = 2", "100");
    check("int", values, "x NOT IN (2, 3)", "100");
    check("int", values, "NOT (x < 2 OR x IS NULL)", "010");
    check("int", values, "x is not nan", "110");
    check("int", values, "x not between 2 and 5 or x is null", "101");
    check("int", values, "true", "111");
    check("int", values, "x = 1 or x = 2 and false", "100");
}

static void nan_is_unordered_and_the_zeros_are_equal(void **state) {
    (void)state;
    const char *const values[] = {"-0.0", "0.0", "2", "nan", "inf", NULL};
    check("double", values, "x > 0", "001010");
    check("double", values, "NOT (x > 0)", "110100");
    check("double", values, "x <= 0", "110000");
    check("double", values, "x = -0.0", "110000");
    check("double", values, "x != 2", "110110");
    check("double", values, "x = 'nan'", "000000");
    check("double", values, "not x < 'nan'", "111110");
    check("float", values, "x > 1e300", "000010");
    check("float", values, "x is nan", "000100");
}

static void a_literal_that_the_type_cannot_hold_compares_exactly(void **state) {
    (void)state;
    const char *const numbers[] = {"-2147483648", "1", "2", "2147483647", NULL};
    check("int", numbers, "x < 1.5", "11000");
    check("int", numbers, "1.5 <= x", "00110");
    check("int", numbers, "x = 1.5", "00000");
    check("int", numbers, "x != 1.5", "11110");
    check("int", numbers, "x in (1.0, 2.5, 4294967297)", "01000");
    check("int", numbers, "x < 99999999999999999999999999999999999999999", "11110");
    check("int", numbers, "not x > -2147483649", "00000");
    check("decimal(12,2)", numbers, "x >= 1.001", "00110");

    const char *const days[] = {"2026-07-01", "2026-07-02"};
    check("date", days, "x >= '2026-07-01T12:00:00'", "01");
    check("timestamptz", days, "x < TIMESTAMP '2026-07-02 01:00:00+02:00'", "10");
    check("timestamp", days, "x < '2026-07-01T00:00:00.000000001'", "10");
}

static void text_is_quoted_and_matched_by_prefix(void **state) {
    (void)state;
    const char *const values[] = {"", "it's", "5%", "5%x", NULL};
    check("string", values, "x = ''", "10000");
    check("string", values, "\"x\" == 'it''s'", "01000");
    check("string", values, "x like '5\\%'", "00100");
    check("string", values, "x not like '5%'", "11000");
    check("string", values, "x LIKE '%'", "11110");
}

static void a_bad_filter_says_where_and_why(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"", "expected a column at its end"},
        {"x = ", "a value"},
        {"x = null", "IS NULL"},
        {"x = \"a\"", "single quotes"},
        {"x = 'a", "closing quote"},
        {"(x = 1", "closing parenthesis"},
        {"x = 1 y", "at \"y\""},
        {"x in (1,", "a value"},
        {"y = 1", "name y; the columns are: x"},
        {"x = 'one'", "the text 'one' into the type int"},
        {"x like 'a%b'", "wildcard"},
        {"x like '1%'", "only text"},
        {"x", "a boolean into the type int"},
    };
    bg_bound_filter bound;
    for (size_t i = 0; i < BG_COUNT_OF(cases); i++) {
        assert_fails(try_bind(type_named("int"), cases[i][0], &bound), BERGY_INVALID_ARGUMENT, cases[i][1]);
    }
    assert_fails(try_bind(type_named("timestamp"), "x > '2026-07-01T00:00+02:00'", &bound),
                 BERGY_INVALID_ARGUMENT, "timestamp");

    char *deep = BG_NEW(test_arena(), char, 100 * BG_MAX_FILTER_DEPTH);
    memset(deep, '(', 100 * BG_MAX_FILTER_DEPTH - 1);
    assert_fails(try_bind(type_named("int"), deep, &bound), BERGY_INVALID_ARGUMENT, "nested");
}

static bergy_status bind_a_mixed_filter(void *type) {
    bg_bound_filter bound;
    return try_bind(type, "not (x between 1 and 2.5 or x in (3, '4')) and x is not null", &bound);
}

static void binding_survives_each_failed_allocation(void **state) {
    (void)state;
    test_each_allocation_failure(bind_a_mixed_filter, (void *)type_named("double"));
    test_each_allocation_failure(bind_a_mixed_filter, (void *)type_named("long"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_comparison_with_null_is_never_true),
        cmocka_unit_test(nan_is_unordered_and_the_zeros_are_equal),
        cmocka_unit_test(a_literal_that_the_type_cannot_hold_compares_exactly),
        cmocka_unit_test(text_is_quoted_and_matched_by_prefix),
        cmocka_unit_test(a_bad_filter_says_where_and_why),
        cmocka_unit_test(binding_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
