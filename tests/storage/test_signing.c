#include "support/test.h"

#include "base/clock.h"
#include "base/crc32.h"
#include "storage/aws/sigv4.h"
#include "storage/http/date.h"

/* 2015-08-30 12:36:00 */
#define MOMENT_MS INT64_C(1440938160000)

typedef struct example {
    const char *service;
    const char *url;
    const char *signature;
} example;

static bergy_status sign(void *context) {
    const example *wanted = context;
    bg_arena arena = {0};
    bg_http_attempt attempt = {"POST", wanted->url, .body = bg_bytes_of_text("{}"), .arena = &arena};
    const bergy_status status = bg_properties_set(&attempt.headers, &arena, "x-note", "  a   b ")
                                    ? bg_sigv4_sign(&(bg_aws_keys){"id", "secret", "token"}, "eu-west-1",
                                                    wanted->service, &attempt, &test_error)
                                    : BG_FAIL_MEMORY(&test_error);
    if (status == BERGY_OK) {
        assert_string_equal(strrchr(bergy_properties_get(&attempt.headers, "authorization"), '=') + 1,
                            wanted->signature);
    }
    bg_arena_release(&arena);
    return status;
}

/* The signatures are botocore's. */
static void paths_queries_and_headers_are_signed_as_aws_does(void **state) {
    (void)state;
    example examples[] = {
        {"glue", "https://h.example:443/a%20b/c%1Fd?b=2&a-b=%2F&a=2&a=1&e",
         "17e019e69d0c8606de5efa2ac12d4b2a7c5bf032ed2322715847695e73735c03"},
        {"glue", "https://h.example:8443//a/./b/../c/",
         "22dffa9bb42c45338ca0c99900c9717cc234ca4677c45f47aae31584c2b4fea5"},
        {"glue", "https://h.example", "18ea6d922e9ea01caaf7707984099c9a3dd2a3707efb6ea33848bf8fa8efb0d2"},
        {"s3", "https://h.example//a%20b/../k%3Dv?uploads",
         "0d45ad8eb886418229f263807302c305d2717d0d52b23599751613e67aac1ae9"},
    };
    bg_clock_freeze(MOMENT_MS);
    for (size_t i = 0; i < BG_COUNT_OF(examples); i++) {
        test_each_allocation_failure(sign, &examples[i]);
    }
    bg_clock_freeze(0);
}

static void castagnolis_checksum_goes_on_from_any_byte(void **state) {
    (void)state;
    const char text[] = "123456789";
    for (size_t cut = 0; cut < sizeof text; cut++) {
        assert_int_equal(bg_crc32c(bg_crc32c(0, text, cut), text + cut, strlen(text) - cut), 0xE3069283);
    }
}

static void dates_are_read_or_refused(void **state) {
    (void)state;
    assert_int_equal(bg_http_date_ms("Sun, 30 Aug 2015 12:36:00 GMT"), MOMENT_MS);
    assert_int_equal(bg_http_date_ms("Sun, 30 Agu 2015 12:36:00 GMT"), -1);
    assert_int_equal(bg_http_date_ms("Sun, 30 Aug"), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_queries_and_headers_are_signed_as_aws_does),
        cmocka_unit_test(castagnolis_checksum_goes_on_from_any_byte),
        cmocka_unit_test(dates_are_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
