/* The short cuts for plain text must agree with the readers that know every form. */
#include "format/text/plain_cells.h"

#include "base/resources.h"
#include "support/test.h"

#include <stdio.h>

#define TEXT_ROOM 128
#define TRIES 200000

static bg_bytes random_number(uint64_t *seed, char text[TEXT_ROOM]) {
    const size_t longest = test_random(seed) % 2 ? 22 : 9;
    const size_t size = test_random(seed) % (longest + 1);
    for (size_t i = 0; i < TEXT_ROOM; i++) {
        text[i] = (char)('0' + test_random(seed) % 10);
    }
    for (uint64_t marks = test_random(seed) % 3; marks > 0; marks--) {
        text[test_random(seed) % (size + 1)] = ".....,,-e /:\xC3"[test_random(seed) % 13];
    }
    if (test_random(seed) % 4 == 0) {
        text[0] = '-';
    }
    return bg_bytes_of(text, size);
}

static bg_bytes random_instant(uint64_t *seed, char text[TEXT_ROOM]) {
    static const char *const ENDS[] = {"", "", "", "T10:00", "T10:00:00Z", " 10:00:00.123456789", "0"};
    const int size = snprintf(text, TEXT_ROOM, "%04d-%02d-%02d%s", (int)(test_random(seed) % 10000),
                              (int)(test_random(seed) % 14), (int)(test_random(seed) % 33),
                              ENDS[test_random(seed) % BG_COUNT_OF(ENDS)]);
    if (test_random(seed) % 8 == 0) {
        text[test_random(seed) % 10] = "/-.:x0"[test_random(seed) % 6];
    }
    return bg_bytes_of(text, (size_t)size);
}

/* Whether the short cut for four cells takes the text, in the place that `number` picks among plain ones. */
static bool store_among_others(const bg_type *type, uint8_t mark, bg_bytes text, size_t number, size_t width,
                               uint8_t *to) {
    static const uint8_t PADDED[2][TEXT_ROOM] = {"0", "2026-07-01"};
    const bg_cell other = {PADDED[type->id == BG_DATE], type->id == BG_DATE ? 10 : 1};
    bg_cell cells[] = {other, other, other, other};
    cells[number % 4] = (bg_cell){text.data, (uint32_t)text.size};
    _Alignas(bg_int128) uint8_t stored[4 * BG_DECIMAL_SIZE] = {0};
    const size_t count = bg_store_plain_cells(type, mark, (bg_cell_run){cells, 1, 4}, stored);
    memcpy(to, stored + number % 4 * width, width);
    return count > 0;
}

static void assert_spelled(const bg_type *type, bg_bytes text, bg_convention convention,
                           const uint8_t *stored, size_t width) {
    bg_value value = {0};
    assert_true(text.size > 0 && bg_read_spelling(type, text, convention, NULL, &value));
    const float single = (float)value.real;
    assert_memory_equal(stored, type->id == BG_FLOAT ? (const void *)&single : &value.decimal, width);
}

static void plain_values_are_those_that_their_spelling_gives(void **state) {
    (void)state;
    const bg_type types[] = {{BG_INT},  {BG_LONG},          {BG_FLOAT},          {BG_DOUBLE},
                             {BG_DATE}, {BG_DECIMAL, 9, 2}, {BG_DECIMAL, 38, 7}, {BG_DECIMAL, 38, 20}};
    uint64_t seed = 1;
    for (const bg_type *type = types; type < types + BG_COUNT_OF(types); type++) {
        const bool is_narrow = type->id == BG_INT || type->id == BG_DATE || type->id == BG_FLOAT;
        const size_t width = type->id == BG_DECIMAL ? BG_DECIMAL_SIZE : sizeof(int64_t) >> is_narrow;
        size_t plain_count = 0;
        size_t vector_count = 0;
        for (size_t i = 0; i < TRIES; i++) {
            char room[TEXT_ROOM] = "";
            const bg_bytes text =
                type->id == BG_DATE ? random_instant(&seed, room) : random_number(&seed, room);
            const bg_convention convention = (bg_convention)(i % BG_CONVENTION_COUNT);
            _Alignas(bg_int128) uint8_t stored[BG_DECIMAL_SIZE] = {0};
            if (bg_store_plain(type->id, type, text, bg_decimal_mark(convention), stored)) {
                assert_spelled(type, text, convention, stored, width);
                plain_count++;
            }
            if (store_among_others(type, bg_decimal_mark(convention), text, i / 2, width, stored)) {
                assert_spelled(type, text, convention, stored, width);
                vector_count++;
            }
        }
        assert_true(plain_count > TRIES / 20);
        assert_true(vector_count > TRIES / 20 || bg_simd_level() == BG_SIMD_NONE || type->id == BG_FLOAT ||
                    type->scale > 7);
    }
}

static void a_covered_value_changes_no_shape(void **state) {
    (void)state;
    uint64_t seed = 2;
    size_t covered_count = 0;
    for (size_t i = 0; i < TRIES; i++) {
        bg_shape shape = bg_shape_start(bg_bytes_of_text("x"));
        bg_arena arena = {0};
        for (size_t step = 0; step < 3; step++) {
            char room[TEXT_ROOM] = "";
            const bg_bytes text = bg_trim(i % 3 ? random_number(&seed, room) : random_instant(&seed, room));
            bg_value_form form = i % 2 ? BG_AS_CELL : BG_AS_STRING;
            form =
                form == BG_AS_STRING && text.size && bg_find_number_readings(text) && test_random(&seed) % 2
                    ? BG_AS_LITERAL
                    : form;
            const bg_shape before = shape;
            assert_true(bg_shape_observe(&shape, text, form, NULL, NULL, &arena));
            const bg_cell cell = {text.data, (uint32_t)text.size};
            if (bg_shape_covers(&before, text, form) ||
                (form == BG_AS_CELL && bg_shape_covers_cells(&before, (bg_cell_run){&cell, 0, 4}) > 0)) {
                assert_memory_equal(shape.readings, before.readings, sizeof shape.readings);
                assert_int_equal(shape.odd_count, before.odd_count);
                covered_count++;
            }
        }
        bg_arena_release(&arena);
    }
    assert_true(covered_count > TRIES / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_values_are_those_that_their_spelling_gives),
        cmocka_unit_test(a_covered_value_changes_no_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
