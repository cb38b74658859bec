#include "support/test.h"

#include <bergy/io.h>

#include "base/alloc.h"
#include "base/json.h"
#include "base/limits.h"
#include "format/variant/encoding.h"
#include "format/variant/to_json.h"
#include "storage/storage.h"

#include <stdio.h>
#include <stdlib.h>

#define BYTES(text) bg_bytes_of((text), sizeof(text) - 1)

#define NAMES                                                                                                \
    "\x01\x02\x00\x01\x02"                                                                                   \
    "ba"
/* Its members are stored in another order than their names'. */
#define OBJECT                                                                                               \
    "\x02\x02\x01\x00\x06\x00\x18"                                                                           \
    "\x20\x02\x2E\xFB\xFF\xFF"                                                                               \
    "\x03\x03\x00\x02\x05\x0C"                                                                               \
    "\x0C\xFF\x09hi\x3C\x02\x00\x00\x00\x01\x02"

/* From exact copies, so that a sanitizer sees any read past them. */
static bergy_status to_json(bg_bytes metadata, bg_bytes value, const char **json) {
    uint8_t *copies[] = {bg_malloc(metadata.size), bg_malloc(value.size)};
    assert_true(copies[0] && copies[1]);
    memcpy(copies[0], metadata.data, metadata.size);
    memcpy(copies[1], value.data, value.size);

    bg_buffer out = {0};
    const bergy_status status = bg_variant_put_json(&out, bg_bytes_of(copies[0], metadata.size),
                                                    bg_bytes_of(copies[1], value.size), &test_error);
    *json = bg_buffer_move_to_arena(&out, test_arena());
    bg_free(copies[0]);
    bg_free(copies[1]);
    return status;
}

static void a_value_is_whole_or_refused(void **state) {
    (void)state;
    const char *json;
    assert_ok(to_json(BYTES(NAMES), BYTES(OBJECT), &json));
    assert_string_equal(json, "{\"a\":[-1,\"hi\",\"AQI=\"],\"b\":-12.34}");

    for (size_t size = 0; size < BYTES(OBJECT).size; size++) {
        assert_fails(to_json(BYTES(NAMES), bg_bytes_of(OBJECT, size), &json), BERGY_CORRUPT, "damaged");
    }
    for (size_t size = 0; size < BYTES(NAMES).size; size++) {
        assert_fails(to_json(bg_bytes_of(NAMES, size), BYTES(OBJECT), &json), BERGY_CORRUPT, "damaged");
    }
}

static void any_changed_byte_gives_json_or_an_error(void **state) {
    (void)state;
    uint8_t bytes[] = NAMES OBJECT;
    const bg_bytes metadata = bg_bytes_of(bytes, BYTES(NAMES).size);
    const bg_bytes value = bg_bytes_of(bytes + metadata.size, BYTES(OBJECT).size);

    for (size_t at = 0; at < metadata.size + value.size; at++) {
        for (int step = 0; step <= UINT8_MAX; step++) {
            bytes[at]++;
            const char *json;
            const bergy_status status = to_json(metadata, value, &json);
            if (status == BERGY_OK) {
                const bg_json *parsed;
                assert_ok(bg_json_parse(bg_bytes_of_text(json), test_arena(), &parsed, &test_error));
            } else {
                assert_true(status == BERGY_CORRUPT || status == BERGY_UNSUPPORTED);
            }
        }
    }
}

static void what_no_writer_makes_is_named(void **state) {
    (void)state;
    const char *json;
    assert_fails(to_json(BYTES(NAMES), BYTES("\x03\x02\x00\x00\x01\x00"), &json), BERGY_CORRUPT, "overlap");
    assert_fails(to_json(BYTES(NAMES), BYTES("\x05\xFF"), &json), BERGY_CORRUPT, "UTF-8");
    assert_fails(to_json(BYTES(NAMES), BYTES("\x20\x27\0\0\0\0"), &json), BERGY_CORRUPT, "scale");
    assert_fails(to_json(BYTES(NAMES), BYTES("\x44\0\0\0\0\0\0\0\x01"), &json), BERGY_CORRUPT, "time");
    assert_fails(to_json(BYTES(NAMES), BYTES("\x54"), &json), BERGY_UNSUPPORTED, "unknown type 21");
}

static void depth_has_a_limit(void **state) {
    (void)state;
    bg_buffer value = {0};
    const char *json;
    for (size_t depth = 0; depth < BG_MAX_VARIANT_DEPTH; depth++) {
        bg_variant_enclose(&value, BG_VARIANT_ARRAY, 0, &(bg_variant_member){0}, depth > 0);
    }
    assert_ok(to_json(BYTES(NAMES), bg_buffer_bytes(&value), &json));
    assert_int_equal(strlen(json), 2 * BG_MAX_VARIANT_DEPTH);

    bg_variant_enclose(&value, BG_VARIANT_ARRAY, 0, &(bg_variant_member){0}, 1);
    assert_fails(to_json(BYTES(NAMES), bg_buffer_bytes(&value), &json), BERGY_UNSUPPORTED, "levels deep");
    bg_buffer_release(&value);
}

static bool count_text(void *size, const char *text, size_t more) {
    (void)text;
    *(size_t *)size += more;
    return true;
}

static bergy_status print_file(void *path) {
    struct ArrowArrayStream rows;
    size_t size = 0;
    const bergy_text_options options = {sizeof options, BERGY_TEXT_JSON_LINES, NULL, count_text, &size};
    BG_TRY(bergy_io_read_parquet(path, &rows, &test_error));
    return bergy_io_write_text(&rows, &options, &test_error);
}

/* Arrays of objects that are partly shredded. */
static char *shredded_file(void) {
    const char *corpus = getenv("BERGY_CORPUS");
    if (!corpus) {
        skip();
    }
    return bg_arena_format(test_arena(), "%s/parquet/shredded_variant/case-126.parquet", corpus);
}

static void reassembly_survives_each_failed_allocation(void **state) {
    (void)state;
    test_each_allocation_failure(print_file, shredded_file());
}

static void a_shredded_file_with_any_byte_changed_is_read_or_refused(void **state) {
    (void)state;
    const bg_storage *storage = bg_storage_local();
    bg_buffer content = {0};
    assert_ok(bg_storage_read_file(storage, shredded_file(), BG_SIZE_UNKNOWN, &content, &test_error));

    char *path = bg_arena_format(test_arena(), "%s/changed.parquet", test_folder());
    uint64_t seed = 1;
    for (size_t at = 0; at < content.size; at++) {
        const uint8_t flip = (uint8_t)(1U << test_random(&seed) % 8);
        content.data[at] ^= flip;
        FILE *file = fopen(path, "wb");
        assert_true(file && fwrite(content.data, 1, content.size, file) == content.size);
        assert_true(file && fclose(file) == 0);
        content.data[at] ^= flip;
        assert_int_not_equal(print_file(path), BERGY_NO_MEMORY);
    }
    bg_buffer_release(&content);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_whole_or_refused),
        cmocka_unit_test(any_changed_byte_gives_json_or_an_error),
        cmocka_unit_test(what_no_writer_makes_is_named),
        cmocka_unit_test(depth_has_a_limit),
        cmocka_unit_test(reassembly_survives_each_failed_allocation),
        cmocka_unit_test(a_shredded_file_with_any_byte_changed_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
