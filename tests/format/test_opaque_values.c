/* WKB and variants from a user are checked within their own bytes. The Python tests have the messages. */
#include "spec/wkb.h"

#include "base/alloc.h"
#include "format/variant/check.h"
#include "support/test.h"

#define ONE "\0\0\0\0\0\0\xf0\x3f"
#define BIG_TWO "\x40\0\0\0\0\0\0\0"

/* A collection of a polygon, and of a multipoint with a big-endian point. */
static const char SHAPE[] = "\1\7\0\0\0\2\0\0\0"
                            "\1\3\0\0\0\1\0\0\0\1\0\0\0" ONE ONE "\1\4\0\0\0\1\0\0\0"
                            "\0\0\0\0\1" BIG_TWO BIG_TWO;

/* {"a": ["x"], "b": null} */
static const char NAMES[] = "\x11\2\0\1\2ab";
static const char OBJECT[] = "\2\2\0\1\0\6\7\3\1\0\2\5x\0";

static bergy_status check_shape(bg_bytes bytes) {
    return bg_extent_add(&(bg_extent){0}, &(bg_type){BG_GEOGRAPHY}, bytes, &test_error);
}

static bergy_status check_variant(bg_bytes names, bg_bytes value) {
    const bg_column metadata = {BG_LAYOUT_FIXED, names.size, 1, .values = names.data};
    const bg_column values = {BG_LAYOUT_FIXED, value.size, 1, .values = value.data};
    return bg_variants_check(bg_span_of(&metadata), bg_span_of(&values), &test_error);
}

static bergy_status check_names(bg_bytes bytes) {
    return check_variant(bytes, bg_bytes_of(OBJECT, sizeof OBJECT - 1));
}

static bergy_status check_object(bg_bytes bytes) {
    return check_variant(bg_bytes_of(NAMES, sizeof NAMES - 1), bytes);
}

/* Each attempt has memory of its exact size, so that a sanitizer sees any read beyond. */
static void cut_and_change(bg_bytes whole, bergy_status (*check)(bg_bytes bytes)) {
    assert_ok(check(whole));
    for (size_t size = 1; size <= whole.size; size++) {
        uint8_t *bytes = bg_malloc(size);
        assert_non_null(bytes);
        memcpy(bytes, whole.data, size);
        assert_int_equal(check(bg_bytes_of(bytes, size)), size < whole.size ? BERGY_INVALID_DATA : BERGY_OK);
        for (size_t bit = 0; bit < 8 * size; bit++) {
            bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
            const bergy_status status = check(bg_bytes_of(bytes, size));
            assert_true(status == BERGY_OK || status == BERGY_INVALID_DATA);
            bytes[bit / 8] = whole.data[bit / 8];
        }
        bg_free(bytes);
    }
}

static void a_box_covers_every_member(void **state) {
    (void)state;
    bg_extent extent = {0};
    assert_ok(
        bg_extent_add(&extent, &(bg_type){BG_GEOMETRY}, bg_bytes_of(SHAPE, sizeof SHAPE - 1), &test_error));
    assert_true(extent.lowest[BG_AXIS_X] == 1 && extent.highest[BG_AXIS_Y] == 2 &&
                !extent.has_axis[BG_AXIS_Z]);
    assert_int_equal(bg_shape_kind_code((unsigned)__builtin_ctz(extent.kinds)), 7);
}

static void damage_is_refused_or_harmless(void **state) {
    (void)state;
    cut_and_change(bg_bytes_of(SHAPE, sizeof SHAPE - 1), check_shape);
    cut_and_change(bg_bytes_of(NAMES, sizeof NAMES - 1), check_names);
    cut_and_change(bg_bytes_of(OBJECT, sizeof OBJECT - 1), check_object);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_covers_every_member),
        cmocka_unit_test(damage_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
