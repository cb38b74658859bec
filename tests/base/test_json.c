#include "support/test.h"

#include "base/json.h"
#include "base/limits.h"

static bergy_status parse(const char *text, const bg_json **root) {
    return bg_json_parse(bg_bytes_of_text(text), test_arena(), root, &test_error);
}

static void integers_keep_all_their_bits(void **state) {
    (void)state;
    const bg_json *root;
    int64_t id = 0;
    assert_ok(parse(" {\"id\": 9223372036854775807, \"more\": 9223372036854775808, \"none\": null}", &root));
    assert_ok(bg_json_get_int64(root, "id", BG_REQUIRED, &id, &test_error));
    assert_int_equal(id, INT64_MAX);
    assert_fails(bg_json_get_int64(root, "more", BG_REQUIRED, &id, &test_error), BERGY_CORRUPT, "'more'");
    assert_fails(bg_json_get_int64(root, "none", BG_REQUIRED, &id, &test_error), BERGY_CORRUPT,
                 "'none' is missing");
}

static void escapes_are_read_and_written(void **state) {
    (void)state;
    const bg_json *root;
    assert_ok(parse("\"a\\\"\\/\\n\\u0001\\u00e9\\ud83d\\ude00\"", &root));
    assert_string_equal(bg_json_string(root), "a\"/\n\x01\xC3\xA9\xF0\x9F\x98\x80");

    bg_buffer out = {0};
    bg_json_put_tree(&out, NULL, root);
    assert_string_equal(bg_buffer_move_to_arena(&out, test_arena()),
                        "\"a\\\"/\\n\\u0001\xC3\xA9\xF0\x9F\x98\x80\"");
}

static void a_zero_cuts_neither_key_nor_string(void **state) {
    (void)state;
    const bg_json *root;
    assert_ok(parse("{\"a\\u0000b\": \"\\u0000x\\u0000\"}", &root));
    assert_null(bg_json_member(root, "a"));

    bg_bytes bytes;
    assert_true(bg_json_to_bytes(root->first, test_arena(), &bytes));
    assert_int_equal(bytes.size, 3);
    assert_memory_equal(bytes.data, "\0x\0", 3);

    bg_buffer out = {0};
    bg_json_put_text(&out, root->first->key, bg_json_string(root->first));
    assert_string_equal(bg_buffer_move_to_arena(&out, test_arena()), "\"a\\u0000b\":\"\\u0000x\\u0000\"");
}

static void bad_syntax_and_every_cut_are_refused(void **state) {
    (void)state;
    const bg_json *root;
    const char *const bad[] = {"[1,]", "{\"a\" 1}", "[1] 2", "\"\\ud83d\"", "\"\\x\"",
                               "-",    "1.",        "nul",   "\"\xFF\""};
    for (size_t i = 0; i < BG_COUNT_OF(bad); i++) {
        assert_fails(parse(bad[i], &root), BERGY_CORRUPT, "invalid JSON");
    }

    const char *whole = "{\"a\": [1.5e3, true, \"\\u00e9\"], \"b\": {}}";
    assert_ok(parse(whole, &root));
    for (size_t size = 0; size < strlen(whole); size++) {
        assert_fails(parse(bg_arena_copy(test_arena(), whole, size), &root), BERGY_CORRUPT, "invalid JSON");
    }
}

static void nesting_has_a_limit(void **state) {
    (void)state;
    const bg_json *root;
    char *text = BG_NEW(test_arena(), char, 100 * BG_MAX_JSON_DEPTH);
    memset(text, '[', 100 * BG_MAX_JSON_DEPTH - 1);
    assert_fails(parse(text, &root), BERGY_UNSUPPORTED, "nested");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_keep_all_their_bits),
        cmocka_unit_test(escapes_are_read_and_written),
        cmocka_unit_test(a_zero_cuts_neither_key_nor_string),
        cmocka_unit_test(bad_syntax_and_every_cut_are_refused),
        cmocka_unit_test(nesting_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
