/* Masks and the kernels that move values by them, at every level against the plainest loops. */
#include "column/move.h"

#include "base/block.h"
#include "support/reading.h"
#include "support/test.h"

#define MOST ((size_t)300)
#define WORDS (MOST / BG_WORD_BITS + 1)
#define WIDEST ((size_t)16)

typedef struct sample {
    size_t count;
    size_t width;
    uint64_t mask[WORDS];
    uint64_t bits[WORDS];
    uint8_t values[MOST * WIDEST + BG_BLOCK_PADDING];
    uint32_t selected[MOST];
    size_t selected_count;
} sample;

static sample draw_sample(uint64_t *seed) {
    const size_t widths[] = {1, 3, 4, 8, WIDEST};
    const uint64_t percents[] = {0, 3, 50, 98, 100};
    sample drawn = {.count = test_random(seed) % MOST};
    drawn.width = widths[test_random(seed) % BG_COUNT_OF(widths)];
    const uint64_t percent = percents[test_random(seed) % BG_COUNT_OF(percents)];

    for (size_t row = 0; row < drawn.count; row++) {
        const bool is_selected = test_random(seed) % 100 < percent;
        bg_mask_push(drawn.mask, row, is_selected);
        bg_mask_push(drawn.bits, row, test_random(seed) % 2);
        drawn.selected[drawn.selected_count] = (uint32_t)row;
        drawn.selected_count += is_selected;
    }
    for (size_t i = 0; i < drawn.count * drawn.width; i++) {
        drawn.values[i] = (uint8_t)test_random(seed);
    }
    return drawn;
}

static void check_mask(const sample *drawn) {
    uint64_t extracted[WORDS] = {0};
    bg_mask_extract(drawn->bits, drawn->mask, drawn->count, extracted);
    assert_int_equal(bg_mask_count(drawn->mask, drawn->count), drawn->selected_count);
    for (size_t i = 0; i < drawn->selected_count; i++) {
        assert_int_equal(bg_mask_has(extracted, i), bg_mask_has(drawn->bits, drawn->selected[i]));
        assert_int_equal(bg_mask_next(drawn->mask, i ? drawn->selected[i - 1] + 1 : 0, drawn->count),
                         drawn->selected[i]);
    }

    const size_t cut = drawn->count / 3;
    uint64_t joined[WORDS] = {0};
    uint64_t rest[WORDS] = {0};
    bg_mask_slice(drawn->mask, 0, cut, joined);
    bg_mask_slice(drawn->mask, cut, drawn->count - cut, rest);
    bg_mask_push_all(joined, cut, rest, drawn->count - cut);
    assert_memory_equal(joined, drawn->mask, sizeof joined);

    const size_t kept = drawn->selected_count / 2;
    bg_mask_truncate(joined, drawn->count, kept);
    assert_int_equal(bg_mask_count(joined, drawn->count), kept);
    assert_int_equal(bg_mask_next(joined, kept ? drawn->selected[kept - 1] + 1 : 0, drawn->count),
                     drawn->count);
}

/* The mask gives the places, and the starts of runs. */
static void check_places(const sample *drawn, bool has_first) {
    uint64_t filled[WORDS] = {0};
    uint32_t ranks[MOST];
    bg_mask_deposit(drawn->bits, drawn->mask, drawn->count, filled);
    bg_mask_fill_runs(filled, drawn->mask, drawn->count, has_first);
    bg_mask_rank(drawn->bits, drawn->mask, drawn->count, 7, ranks);

    size_t run_count = 0;
    size_t bit_count = 0;
    size_t filled_count = 0;
    for (size_t row = 0; row < drawn->count; bit_count += bg_mask_has(drawn->bits, row++)) {
        if (bg_mask_has(drawn->mask, row)) {
            assert_int_equal(bg_mask_find(drawn->mask, drawn->count, run_count), row);
            assert_int_equal(ranks[run_count++], 7 + bit_count);
        }
        const bool is_filled = run_count ? bg_mask_has(drawn->bits, run_count - 1) : has_first;
        assert_int_equal(bg_mask_has(filled, row), is_filled);
        filled_count += is_filled;
    }
    assert_int_equal(bg_mask_count(filled, drawn->count), filled_count);
    assert_int_equal(bg_mask_find(drawn->mask, drawn->count, run_count), drawn->count);
}

static void check_values(const sample *drawn) {
    const size_t width = drawn->width;
    const uint8_t zeros[WIDEST] = {0};
    sample moved = *drawn;
    uint8_t gathered[MOST * WIDEST];
    bg_compress_values(moved.values, width, drawn->mask, drawn->count, moved.values);
    bg_gather_values(drawn->values, width, drawn->selected, drawn->selected_count, gathered);
    assert_memory_equal(moved.values, gathered, drawn->selected_count * width);
    assert_int_equal(bg_largest_code(drawn->selected, drawn->selected_count),
                     drawn->selected_count ? drawn->selected[drawn->selected_count - 1] : 0);

    int32_t offsets[MOST + 1];
    for (size_t i = 0; i <= MOST; i++) {
        offsets[i] = (int32_t)i;
    }
    bg_spread_offsets(offsets, drawn->mask, drawn->count);
    bg_spread_values(moved.values, width, drawn->mask, drawn->count);
    for (size_t row = 0; row < drawn->count; row++) {
        const bool is_valid = bg_mask_has(drawn->mask, row);
        assert_memory_equal(moved.values + row * width, is_valid ? drawn->values + row * width : zeros,
                            width);
        assert_int_equal(offsets[row + 1] - offsets[row], is_valid);
    }
}

static void check_samples(void) {
    uint64_t seed = 2;
    for (int i = 0; i < 1500; i++) {
        const sample drawn = draw_sample(&seed);
        check_mask(&drawn);
        check_places(&drawn, i % 2);
        check_values(&drawn);
    }
}

static void every_level_moves_the_same_values(void **state) {
    (void)state;
    test_each_simd_level(check_samples);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_level_moves_the_same_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
