#include "support/test.h"

#include "base/calendar.h"
#include "base/hash.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

#define TEXT bg_bytes_of_text

static void assert_spelled(bg_buffer *text, const char *wanted) {
    assert_string_equal(bg_buffer_move_to_arena(text, test_arena()), wanted);
}

static void doubles_take_their_shortest_text(void **state) {
    (void)state;
    const struct {
        double value;
        const char *text;
    } cases[] = {{0.1, "0.1"},
                 {-0.0, "-0.0"},
                 {100, "100.0"},
                 {1e16, "1e+16"},
                 {1.5e-7, "1.5e-07"},
                 {5e-324, "5e-324"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {-INFINITY, "-inf"},
                 {NAN, "nan"}};
    bg_buffer text = {0};
    for (size_t i = 0; i < BG_COUNT_OF(cases); i++) {
        bg_append_double(&text, cases[i].value);
        assert_spelled(&text, cases[i].text);
    }
    bg_append_float(&text, 0.1F);
    assert_spelled(&text, "0.1");
}

static void any_double_reads_back_from_its_text(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        const uint64_t bits = test_random(&seed);
        double value = (double)(bits % 100000000) / 1000;
        if (i % 2) {
            memcpy(&value, &bits, sizeof value);
        }
        bg_buffer text = {0};
        bg_append_double(&text, value);
        char *spelled = bg_buffer_detach(&text);
        double parsed;
        assert_true(bg_parse_double(TEXT(spelled), &parsed));
        assert_true(isnan(value) ? isnan(parsed) : parsed == value && strtod(spelled, NULL) == value);
        free(spelled);
    }
}

static void only_whole_numbers_that_fit_are_read(void **state) {
    (void)state;
    int64_t integer;
    double real;
    assert_true(bg_parse_int64(TEXT("-9223372036854775808"), &integer) && integer == INT64_MIN);
    const char *const bad[] = {"", "-", "9223372036854775808", "1 ", "1.0", "0x1"};
    for (size_t i = 0; i < BG_COUNT_OF(bad); i++) {
        assert_false(bg_parse_int64(TEXT(bad[i]), &integer));
    }
    assert_false(bg_parse_double(TEXT("1e999"), &real) || bg_parse_double(TEXT("1e"), &real) ||
                 bg_parse_double(TEXT("."), &real));
}

static void decimals_say_how_they_fit(void **state) {
    (void)state;
    const struct {
        const char *text;
        bg_decimal_fit fit;
        int64_t unscaled;
    } cases[] = {{"14.2", BG_DECIMAL_EXACT, 1420},   {"-1.230", BG_DECIMAL_EXACT, -123},
                 {"2E+3", BG_DECIMAL_EXACT, 200000}, {"0e99999", BG_DECIMAL_EXACT, 0},
                 {"1.239", BG_DECIMAL_FLOORED, 123}, {"-0.001", BG_DECIMAL_FLOORED, -1},
                 {"-1e36", BG_DECIMAL_TOO_LARGE, -1}};
    for (size_t i = 0; i < BG_COUNT_OF(cases); i++) {
        bg_int128 unscaled;
        assert_int_equal(bg_parse_decimal(TEXT(cases[i].text), 2, &unscaled), cases[i].fit);
        assert_true(unscaled == cases[i].unscaled);
    }

    bg_buffer text = {0};
    bg_append_decimal(&text, 1 - bg_power_of_ten(38), 38);
    assert_spelled(&text, "-0.99999999999999999999999999999999999999");
    bg_append_decimal(&text, 5, 3);
    assert_spelled(&text, "0.005");
}

static void decimal_bytes_are_the_shortest_twos_complement(void **state) {
    (void)state;
    uint8_t bytes[3];
    assert_int_equal(bg_decimal_shortest_size(-128), 1);
    assert_int_equal(bg_decimal_shortest_size(128), 2);
    assert_int_equal(bg_decimal_shortest_size(32768), 3);
    bg_decimal_to_bytes(32768, bytes, 3);
    assert_memory_equal(bytes, "\x00\x80\x00", 3);

    bg_int128 value;
    assert_true(bg_decimal_from_bytes(TEXT("\x80"), &value) && value == -128);
    assert_false(bg_decimal_from_bytes(TEXT("\x01ghijklmnopqrstuv"), &value));
    assert_int_equal(bg_decimal_size_for_precision(9), 4);
    assert_int_equal(bg_decimal_size_for_precision(38), 16);
}

static void sizes_take_units(void **state) {
    (void)state;
    size_t size;
    assert_true(bg_parse_byte_size(TEXT("256MB"), &size) && size == 256 * BG_MIB);
    assert_true(bg_parse_byte_size(TEXT("1.5 gib"), &size) && size == 1536 * BG_MIB);
    assert_true(bg_parse_byte_size(TEXT("4096"), &size) && size == 4096);
    assert_false(bg_parse_byte_size(TEXT("12 parsecs"), &size) || bg_parse_byte_size(TEXT("-1"), &size));
}

static void each_day_follows_the_one_before(void **state) {
    (void)state;
    bg_date expected = {-399, 1, 1};
    for (int64_t days = bg_date_to_days(expected); expected.year < 2500; days++) {
        const bg_date found = bg_date_from_days(days);
        assert_true(found.year == expected.year && found.month == expected.month &&
                    found.day == expected.day);
        assert_true(bg_date_to_days(found) == days &&
                    (days == 0) == (found.year == 1970 && found.month + found.day == 2));
        expected.day++;
        if (!bg_date_is_valid(expected)) {
            expected = (bg_date){expected.year + (expected.month == 12), expected.month % 12 + 1, 1};
        }
    }
}

static void instants_read_and_print_as_iso(void **state) {
    (void)state;
    bg_instant instant;
    assert_true(bg_parse_instant(TEXT("1970-01-01 01:00:00.5+01:30"), &instant));
    assert_true(instant.seconds == -1800 && instant.nanos == 500000000 && instant.has_offset);
    const char *const bad[] = {"2026-02-29", "2026-01-01T24:00", "2026-01-01T", "2026-1-1",
                               "2026-01-01T10:00+1"};
    for (size_t i = 0; i < BG_COUNT_OF(bad); i++) {
        assert_false(bg_parse_instant(TEXT(bad[i]), &instant));
    }

    bg_buffer text = {0};
    bg_append_timestamp(&text, -1, BG_MICROS_PER_SECOND);
    assert_spelled(&text, "1969-12-31T23:59:59.999999");
    bg_append_date(&text, INT32_MAX);
    assert_spelled(&text, "+5881580-07-11");
}

static void xxh64_gives_the_published_values(void **state) {
    (void)state;
    const char *sentence = "Nobody inspects the spammish repetition";
    assert_int_equal(bg_xxh64("", 0), 0xEF46DB3751D8E999U);
    assert_int_equal(bg_xxh64(sentence, strlen(sentence)), 0xFBCEA83C8A378BF1U);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubles_take_their_shortest_text),
        cmocka_unit_test(any_double_reads_back_from_its_text),
        cmocka_unit_test(only_whole_numbers_that_fit_are_read),
        cmocka_unit_test(decimals_say_how_they_fit),
        cmocka_unit_test(decimal_bytes_are_the_shortest_twos_complement),
        cmocka_unit_test(sizes_take_units),
        cmocka_unit_test(each_day_follows_the_one_before),
        cmocka_unit_test(instants_read_and_print_as_iso),
        cmocka_unit_test(xxh64_gives_the_published_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
