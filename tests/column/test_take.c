/* Moving rows: take, concatenate, spill, narrowing and dictionaries. */
#include "column/take.h"

#include <stdlib.h>

#include "base/resources.h"
#include "column/dictionary.h"
#include "column/narrow.h"
#include "column/spill.h"
#include "support/batches.h"
#include "support/test.h"

static bg_column sample(size_t length, size_t variety) {
    uint64_t seed = length + variety;
    return test_random_column(test_arrow_schema(test_mixed_schema()), length, variety, &seed);
}

static void take_gives_the_rows_asked_for(void **state) {
    (void)state;
    bg_column rows = sample(300, 1000);
    uint32_t picks[500];
    uint64_t seed = 1;
    for (size_t i = 0; i < BG_COUNT_OF(picks); i++) {
        picks[i] = (uint32_t)(test_random(&seed) % rows.length);
    }

    bg_column taken = {0};
    assert_ok(bg_column_take(&rows, picks, BG_COUNT_OF(picks), &taken, &test_error));
    assert_int_equal(taken.length, BG_COUNT_OF(picks));
    for (size_t i = 0; i < taken.length; i++) {
        assert_true(test_rows_equal(&taken, i, &rows, picks[i]));
    }
    bg_column_release(&taken);
    bg_column_release(&rows);
}

static void concatenation_joins_spans_at_any_offset(void **state) {
    (void)state;
    bg_column rows = sample(300, 1000);
    const bg_span spans[] = {
        {&rows, 3, 130}, {&rows, 299, 1}, {&rows, 8, 0}, {&rows, 61, 57}, {&rows, 0, 300}};
    for (size_t count = 1; count <= BG_COUNT_OF(spans); count++) {
        bg_column joined = {0};
        assert_ok(bg_column_concatenate(spans, count, &joined, &test_error));

        size_t at = 0;
        for (const bg_span *span = spans; span < spans + count; span++) {
            for (size_t i = 0; i < span->count; i++) {
                assert_true(test_rows_equal(&joined, at++, &rows, span->start + i));
            }
        }
        assert_int_equal(joined.length, at);
        bg_column_release(&joined);
    }
    bg_column_release(&rows);
}

static void spilled_columns_come_back(void **state) {
    (void)state;
    bg_column columns[] = {sample(1, 5), sample(70, 200), sample(0, 1), sample(2000, 900000)};
    bg_spilled places[BG_COUNT_OF(columns)];
    bg_spill *spill = NULL;
    assert_ok(bg_spill_create(&spill, &test_error));
    assert_ok(bg_spill_write(spill, columns, 1, places, &test_error));
    assert_ok(bg_spill_write(spill, columns + 1, BG_COUNT_OF(columns) - 1, places + 1, &test_error));

    for (size_t i = 0; i < BG_COUNT_OF(columns); i++) {
        bg_column read = {0};
        assert_ok(bg_spill_read(spill, places[i], &read, &test_error));
        assert_int_equal(read.length, columns[i].length);
        for (size_t row = 0; row < read.length; row++) {
            assert_true(test_rows_equal(&read, row, &columns[i], row));
        }
        bg_column_release(&read);
        bg_column_release(&columns[i]);
    }
    bg_spill_free(spill);
}

static void a_slice_spills_without_the_bytes_before_it(void **state) {
    (void)state;
    static const char text[10000] = {[9998] = 'a', 'b'};
    const bg_column slice = {BG_LAYOUT_BYTES, .length = 2, .offsets = (int32_t[]){9998, 9999, 10000},
                             .values = text};
    bg_spill *spill = NULL;
    bg_spilled place;
    bg_column read = {0};
    assert_ok(bg_spill_create(&spill, &test_error));
    assert_ok(bg_spill_write(spill, &slice, 1, &place, &test_error));
    assert_ok(bg_spill_read(spill, place, &read, &test_error));

    assert_true(place.size < 100);
    assert_true(test_rows_equal(&read, 0, &slice, 0) && test_rows_equal(&read, 1, &slice, 1));
    bg_column_release(&read);
    bg_spill_free(spill);
}

static void a_bad_temporary_folder_is_named(void **state) {
    (void)state;
    bg_spill *spill = NULL;
    const char *missing = bg_arena_format(test_arena(), "%s/missing", test_folder());
    assert_int_equal(setenv("TMPDIR", missing, 1), 0);
    assert_fails(bg_spill_create(&spill, &test_error), BERGY_IO_FAILED, missing);
    assert_int_equal(unsetenv("TMPDIR"), 0);
}

static void check_narrowing(bg_int128 extreme, size_t width, size_t wanted) {
    enum {
        COUNT = 37
    };
    uint8_t wide[COUNT * sizeof extreme];
    uint8_t narrow[sizeof wide];
    uint8_t back[sizeof wide];
    for (size_t i = 0; i < COUNT; i++) {
        const bg_int128 number = i == 20 ? extreme : (bg_int128)i - 9;
        memcpy(wide + i * width, &number, width);
    }

    assert_int_equal(bg_narrowest_width(wide, width, COUNT), wanted);
    bg_change_width(wide, width, COUNT, narrow, wanted);
    bg_change_width(narrow, wanted, COUNT, back, width);
    assert_memory_equal(wide, back, COUNT * width);
}

static void narrowing_is_exact_at_every_simd_level(void **state) {
    (void)state;
    for (bg_simd level = BG_SIMD_NONE; level <= BG_SIMD_AVX512 && bg_simd_force(level); level++) {
        for (size_t width = 4; width <= sizeof(bg_int128); width *= 2) {
            for (size_t narrow = 1; narrow < width; narrow *= 2) {
                const bg_int128 edge = (bg_int128)1 << (8 * narrow - 1);
                check_narrowing(edge - 1, width, narrow);
                check_narrowing(-edge, width, narrow);
                check_narrowing(edge, width, 2 * narrow);
                check_narrowing(-edge - 1, width, 2 * narrow);
            }
        }
    }
}

static void check_dictionary(const bg_column *values, size_t limit) {
    bg_dictionary dictionary = {0};
    uint32_t *codes = BG_NEW(test_arena(), uint32_t, values->length);
    size_t done = 0;
    assert_ok(bg_dictionary_encode(&dictionary, bg_span_of(values), limit, codes, &done, &test_error));
    assert_int_equal(done == values->length, limit == SIZE_MAX);
    assert_true(bg_dictionary_size(&dictionary) <= limit);
    for (size_t row = 0; row < done; row++) {
        assert_true(bg_bytes_equal(bg_column_bytes_at(&dictionary.values, codes[row]),
                                   bg_column_bytes_at(values, row)));
    }

    /* With no value in it twice, each is its own code. */
    const bg_column distinct = dictionary.values;
    bg_dictionary again = {0};
    assert_ok(bg_dictionary_encode(&again, bg_span_of(&distinct), SIZE_MAX, codes, &done, &test_error));
    assert_int_equal(again.values.length, distinct.length);
    bg_dictionary_release(&again);
    bg_dictionary_release(&dictionary);
}

static void dictionaries_hold_each_value_once_and_obey_their_limit(void **state) {
    (void)state;
    const bg_arrow_field *schema = test_arrow_schema(test_mixed_schema());
    uint64_t seed = 5;
    for (size_t i = 0; schema->children[i].child_count == 0; i++) {
        bg_column values =
            test_random_column(&schema->children[i], i ? 9000 : 200000, i ? 3000 : 400000, &seed);
        check_dictionary(&values, SIZE_MAX);
        check_dictionary(&values, 1001);
        bg_column_release(&values);
    }
}

#define CODED_COUNT ((size_t)60000)
#define CODED_RANGE ((size_t)1 << 16)

/* Each row's value is known by its `ordinal`, so that first appearances can be counted without a hash. */
static void check_codes(const bg_column *values, const uint32_t *ordinals, size_t piece_size) {
    uint32_t *expected = BG_NEW(test_arena(), uint32_t, CODED_RANGE);
    uint32_t *codes = BG_NEW(test_arena(), uint32_t, values->length);
    bg_dictionary dictionary = {0};
    for (size_t start = 0, done = 0; start < values->length; start += done) {
        const bg_span piece = {values, start, BG_MIN(piece_size, values->length - start)};
        assert_ok(bg_dictionary_encode(&dictionary, piece, SIZE_MAX, codes + start, &done, &test_error));
        assert_int_equal(done, piece.count);
    }
    uint32_t distinct = 0;
    for (size_t row = 0; row < values->length; row++) {
        expected[ordinals[row]] = expected[ordinals[row]] ? expected[ordinals[row]] : ++distinct;
        assert_int_equal(codes[row], expected[ordinals[row]] - 1);
        assert_true(bg_bytes_equal(bg_column_bytes_at(&dictionary.values, codes[row]),
                                   bg_column_bytes_at(values, row)));
    }
    assert_int_equal(dictionary.values.length, distinct);
    bg_dictionary_release(&dictionary);
}

static void check_number_codes(size_t width, uint64_t first, size_t spread, size_t drift) {
    uint32_t *ordinals = BG_NEW(test_arena(), uint32_t, CODED_COUNT);
    bg_column values = {BG_LAYOUT_FIXED, width, CODED_COUNT};
    uint8_t *to = bg_column_new_values(&values, CODED_COUNT * width);
    uint64_t seed = spread;
    for (size_t row = 0; row < CODED_COUNT; row++) {
        const bool is_outlier = drift && row % 9001 == 9000;
        ordinals[row] =
            (uint32_t)(is_outlier ? CODED_RANGE - 1 : test_random(&seed) % spread + row * drift / 4);
        const uint64_t number = first + ordinals[row];
        memcpy(to + row * width, &number, width);
    }
    check_codes(&values, ordinals, 3000);
    check_codes(&values, ordinals, 67);
    bg_column_release(&values);
}

static void close_numbers_get_codes_in_the_order_of_first_appearance(void **state) {
    (void)state;
    const uint64_t firsts[] = {0, (uint64_t)-20, INT32_MAX - 20, INT64_MAX - 20, (uint64_t)INT64_MIN};
    const bg_simd best = bg_simd_level();
    for (bg_simd level = BG_SIMD_NONE; level <= best && bg_simd_force(level); level++) {
        for (size_t i = 0; i < 2 * BG_COUNT_OF(firsts); i++) {
            const size_t width = i % 2 ? sizeof(uint32_t) : sizeof(uint64_t);
            check_number_codes(width, firsts[i / 2], 50, 0);
            check_number_codes(width, firsts[i / 2], 50, 1);
            check_number_codes(width, firsts[i / 2], 40000, 0);
        }
    }
}

static void letters_get_codes_beside_empty_and_longer_strings(void **state) {
    (void)state;
    uint32_t *ordinals = BG_NEW(test_arena(), uint32_t, CODED_COUNT);
    bg_column values = {BG_LAYOUT_BYTES, 0, CODED_COUNT};
    int32_t *offsets = bg_column_new_offsets(&values);
    uint8_t *to = bg_column_new_values(&values, 2 * CODED_COUNT);
    uint64_t seed = 3;
    offsets[0] = 0;
    for (size_t row = 0; row < CODED_COUNT; row++) {
        const uint8_t letter = (uint8_t)(test_random(&seed) % (2 + row / 5000));
        const int32_t size = row == 7000 || row == 50001 ? 0 : 1 + (row == 50002);
        ordinals[row] = size ? letter + (uint32_t)size * 256 : 0;
        memset(to + offsets[row], letter, (size_t)size);
        offsets[row + 1] = offsets[row] + size;
    }
    check_codes(&values, ordinals, 1000);
    bg_column_release(&values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(take_gives_the_rows_asked_for),
        cmocka_unit_test(concatenation_joins_spans_at_any_offset),
        cmocka_unit_test(spilled_columns_come_back),
        cmocka_unit_test(a_slice_spills_without_the_bytes_before_it),
        cmocka_unit_test(narrowing_is_exact_at_every_simd_level),
        cmocka_unit_test(dictionaries_hold_each_value_once_and_obey_their_limit),
        cmocka_unit_test(close_numbers_get_codes_in_the_order_of_first_appearance),
        cmocka_unit_test(letters_get_codes_beside_empty_and_longer_strings),
        cmocka_unit_test(a_bad_temporary_folder_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
