/* Bit packing, runs and bounds, at every SIMD level, against plain definitions. */
#include <math.h>

#include "base/resources.h"
#include "format/parquet/write/encode.h"
#include "format/parquet/write/statistics.h"
#include "support/batches.h"
#include "support/test.h"

static uint32_t bits_at(const uint8_t *bytes, size_t start, unsigned count) {
    uint32_t number = 0;
    for (unsigned bit = 0; bit < count; bit++) {
        number |= (uint32_t)bg_bit(bytes, start + bit) << bit;
    }
    return number;
}

static void assert_decodes_to(bg_bytes encoded, unsigned bits, const uint32_t *numbers, size_t count) {
    const uint8_t *at = encoded.data;
    for (size_t done = 0; done < count;) {
        uint64_t header = 0;
        assert_true(bg_varint_read(&at, encoded.data + encoded.size, &header));
        const bool is_packed = header & 1;
        const size_t length = (header >> 1) * (is_packed ? 8 : 1);
        assert_true(length > 0 && done + length < count + (is_packed ? 8 : 1));

        for (size_t i = 0; i < length && done < count; i++) {
            assert_int_equal(bits_at(at, is_packed ? i * bits : 0, bits), numbers[done++]);
        }
        at += bg_bitmap_size(is_packed ? length * bits : bits);
    }
    assert_ptr_equal(at, encoded.data + encoded.size);
}

static void the_hybrid_encoding_decodes_at_every_width(void **state) {
    (void)state;
    uint32_t numbers[777];
    uint64_t seed = 3;
    for (bg_simd level = BG_SIMD_NONE; level <= BG_SIMD_AVX512 && bg_simd_force(level); level++) {
        for (unsigned bits = 1; bits <= 32; bits++) {
            const size_t count = BG_COUNT_OF(numbers) - bits;
            for (size_t i = 0; i < count; i++) {
                const bool repeats = i % 256 > 150 + bits;
                numbers[i] =
                    repeats ? numbers[i - 1] : (uint32_t)(test_random(&seed) & ((UINT64_C(1) << bits) - 1));
            }

            bg_pile encoded = {0};
            assert_true(bg_encode_hybrid(numbers, count, bits, &encoded));
            assert_decodes_to(bg_pile_bytes(&encoded), bits, numbers, count);
            assert_true(encoded.size < count * bits / 8);
            bg_pile_release(&encoded);
        }
    }
}

static void check_bounds(const bg_type *type, const bg_column *values) {
    bg_written_statistics wanted = {0};
    for (size_t row = 1; row < values->length; row++) {
        const bg_value value = bg_value_at(type, values, row);
        if (bg_type_is_floating(type) && isnan(value.real)) {
            wanted.nan_count++;
        } else {
            assert_true(bg_statistics_widen(&wanted, type, &value, &value));
        }
    }

    bg_written_statistics found = {0};
    assert_true(bg_statistics_add(&found, type, (bg_span){values, 1, 10}));
    assert_true(bg_statistics_add(&found, type, (bg_span){values, 11, values->length - 11}));
    assert_int_equal(found.nan_count, wanted.nan_count);
    assert_int_equal(found.has_bounds, wanted.has_bounds);
    assert_int_equal(bg_value_compare(type, &found.lower, &wanted.lower), 0);
    assert_int_equal(bg_value_compare(type, &found.upper, &wanted.upper), 0);
    bg_statistics_release(&found);
    bg_statistics_release(&wanted);
}

static void bounds_agree_with_comparing_each_value(void **state) {
    (void)state;
    const bg_type *schema = test_mixed_schema();
    const size_t varieties[] = {1, 8, 100000};
    uint64_t seed = 1;
    for (bg_simd level = BG_SIMD_NONE; level <= BG_SIMD_AVX512 && bg_simd_force(level); level++) {
        for (size_t i = 0; !bg_type_is_nested(schema->fields[i / 3].type); i++) {
            bg_arrow_field type = test_arrow_schema(schema)->children[i / 3];
            type.nullable = false;
            bg_column values = test_random_column(&type, 150 + i, varieties[i % 3], &seed);
            check_bounds(schema->fields[i / 3].type, &values);
            bg_column_release(&values);
        }

        const float floats[] = {9,    NAN,  0.0F, -0.0F, -NAN, 0.0F,    0.0F,
                                0.0F, 0.0F, 0.0F, 0.0F,  0.0F, INFINITY};
        check_bounds(bg_type_of(BG_FLOAT),
                     &(bg_column){BG_LAYOUT_FIXED, sizeof(float), BG_COUNT_OF(floats), .values = floats});
    }
}

static void a_shortened_upper_bound_is_raised(void **state) {
    (void)state;
    const struct {
        bg_type_id type;
        const char *bound;
        const char *wanted;
    } cases[] = {
        {BG_STRING, "ab", "ab"},
        {BG_STRING, "abc", "ac"},
        {BG_STRING, "a\x7Fz", "a\xC2\x80"},
        {BG_STRING, "\xC3\xA9\xC3\xA9z", "\xC3\xA9\xC3\xAA"},
        {BG_STRING, "a\xED\x9F\xBFz", "a\xEE\x80\x80"},
        {BG_STRING, "a\xF4\x8F\xBF\xBFz", "b"},
        {BG_STRING, "\xF4\x8F\xBF\xBF\xF4\x8F\xBF\xBFz", NULL},
        {BG_STRING, "a\xE9z", "b"},
        {BG_STRING, "\xE9\x80\x80\x80\xE9z", NULL},
        {BG_BINARY, "a\xFFz", "b"},
        {BG_BINARY, "\xFF\xFFz", NULL},
        {BG_UUID, "0123456789abcdef", "0123456789abcdef"},
    };
    for (size_t i = 0; i < BG_COUNT_OF(cases); i++) {
        bg_buffer found = {0};
        const bool has_bound =
            bg_shorten_upper_bound(bg_type_of(cases[i].type), bg_bytes_of_text(cases[i].bound), 2, &found);
        assert_int_equal(has_bound, cases[i].wanted != NULL);
        assert_string_equal(bg_buffer_move_to_arena(&found, test_arena()),
                            cases[i].wanted ? cases[i].wanted : "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hybrid_encoding_decodes_at_every_width),
        cmocka_unit_test(bounds_agree_with_comparing_each_value),
        cmocka_unit_test(a_shortened_upper_bound_is_raised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
