#include "base/alloc.h"
#include "column/mask.h"
#include "format/puffin/roaring.h"
#include "support/test.h"

#define SPAN ((uint64_t)1 << 16)
#define HIGH ((uint64_t)3 << 32)

static void put(bg_buffer *bytes, size_t count, const uint16_t *values) {
    bg_buffer_append(bytes, values, count * sizeof *values);
}

/* Two bitmaps: an array and a bitset; and then, under a high key, runs. */
static bg_buffer sample(void) {
    bg_buffer bytes = {0};
    put(&bytes, 6, (const uint16_t[]){2, 0, 0, 0, 0, 0});
    put(&bytes, 12, (const uint16_t[]){12346, 0, 2, 0, 0, 2, 1, SPAN / 4 - 1, 24, 0, 30, 0});
    put(&bytes, 3, (const uint16_t[]){0, 64, SPAN - 1});
    for (size_t i = 0; i < SPAN / 8; i++) {
        bg_buffer_append_byte(&bytes, 0x81);
    }
    put(&bytes, 4, (const uint16_t[]){3, 0, 12347, 0});
    bg_buffer_append_byte(&bytes, 1);
    put(&bytes, 7, (const uint16_t[]){0, 200, 2, 60, 199, SPAN - 1, 0});
    assert_false(bytes.failed);
    return bytes;
}

static bool is_member(uint64_t position) {
    if (position >= HIGH) {
        return (position >= HIGH + 60 && position < HIGH + 260) || position == HIGH + SPAN - 1;
    }
    if (position >= SPAN) {
        return position < 2 * SPAN && (position % 8 == 0 || position % 8 == 7);
    }
    return position == 0 || position == 64 || position == SPAN - 1;
}

/* The mask has no room to spare, so that the sanitizers see a write past it. */
static uint64_t *clear_window(const bg_roaring *set, uint64_t first, size_t count) {
    uint64_t *rows = bg_malloc(bg_mask_size(count));
    assert_non_null(rows);
    bg_mask_push_run(rows, 0, true, count);
    bg_roaring_clear_rows(set, first, count, rows);
    return rows;
}

static void every_container_clears_its_members_from_any_window(void **state) {
    (void)state;
    bg_buffer bytes = sample();
    bg_roaring set = {0};
    assert_ok(bg_roaring_open(bg_buffer_bytes(&bytes), &set, &test_error));
    assert_int_equal(set.cardinality, 3 + SPAN / 4 + 201);

    const uint64_t starts[] = {0, SPAN - 70, 2 * SPAN - 70, HIGH - 10, HIGH + SPAN - 70};
    for (size_t i = 0; i < BG_COUNT_OF(starts); i++) {
        for (uint64_t first = starts[i]; first < starts[i] + 140; first++) {
            for (size_t count = 1; count < 300; count += 21) {
                uint64_t *rows = clear_window(&set, first, count);
                for (size_t row = 0; row < count; row++) {
                    assert_int_equal(bg_mask_has(rows, row), !is_member(first + row));
                }
                bg_free(rows);
            }
        }
    }
    bg_roaring_release(&set);
    bg_buffer_release(&bytes);
}

static bergy_status open_and_use(bg_bytes bytes) {
    void *exact = bg_malloc(bytes.size);
    assert_non_null(exact);
    if (bytes.data) {
        memcpy(exact, bytes.data, bytes.size);
    }
    bg_roaring set = {0};
    const bergy_status status = bg_roaring_open(bg_bytes_of(exact, bytes.size), &set, &test_error);
    if (status == BERGY_OK) {
        bg_free(clear_window(&set, 1, 3 * SPAN));
        bg_free(clear_window(&set, HIGH + 1, 100));
    }
    bg_roaring_release(&set);
    bg_free(exact);
    return status;
}

static void damage_is_an_error_or_another_set(void **state) {
    (void)state;
    bg_buffer bytes = sample();
    for (size_t at = 0; at < bytes.size; at = at == 50 ? bytes.size - 30 : at + 1) {
        assert_fails(open_and_use(bg_bytes_of(bytes.data, at)), BERGY_CORRUPT, "cut off");
        for (unsigned bit = 0; bit < 8; bit++) {
            bytes.data[at] ^= (uint8_t)(1U << bit);
            const bergy_status status = open_and_use(bg_buffer_bytes(&bytes));
            assert_true(status == BERGY_OK || status == BERGY_CORRUPT);
            bytes.data[at] ^= (uint8_t)(1U << bit);
        }
    }
    bg_buffer_append_byte(&bytes, 0);
    assert_fails(open_and_use(bg_buffer_bytes(&bytes)), BERGY_CORRUPT, "followed by");
    bg_buffer_release(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_container_clears_its_members_from_any_window),
        cmocka_unit_test(damage_is_an_error_or_another_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
