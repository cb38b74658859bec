/* Parquet's encodings, on the examples of its specification and on bytes that are cut off. */
#include "format/parquet/read/transcode.h"

#include "column/mask.h"
#include "format/parquet/read/rle.h"
#include "support/reading.h"
#include "support/test.h"

#define BYTES(text) bg_bytes_of((text), sizeof(text) - 1)

static bg_held_bytes hold(bg_bytes bytes) {
    bg_held_bytes held = {0};
    assert_ok(bg_held_create(&held, bytes.size, &test_error));
    memcpy(held.block->data, bytes.data, bytes.size);
    return held;
}

static void check_widths(void) {
    enum {
        COUNT = 77
    };
    uint8_t bytes[COUNT * sizeof(uint32_t) + BG_BLOCK_PADDING];
    uint64_t seed = 4;
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)test_random(&seed);
    }

    for (unsigned width = 0; width <= BG_MAX_PACKED_WIDTH; width++) {
        uint32_t numbers[COUNT + BG_UNPACK_SLACK];
        bg_unpack(bytes, width, COUNT, numbers);
        for (size_t i = 0; i < COUNT; i++) {
            uint32_t wanted = 0;
            for (size_t bit = 0; bit < width; bit++) {
                wanted |= (uint32_t)bg_bit(bytes, i * width + bit) << bit;
            }
            assert_int_equal(numbers[i], wanted);
        }
    }
}

static void every_level_unpacks_every_width(void **state) {
    (void)state;
    test_each_simd_level(check_widths);
}

static void runs_are_read_skipped_and_picked_across_empty_ones(void **state) {
    (void)state;
    /* Three 5s, two runs of nothing, 0 to 7 packed, and 0 to 4 packed without their padding. */
    bg_held_bytes held = hold(BYTES("\x06\x05\x00\x07\x01\x03\x88\xC6\xFA\x03\x88\xC6"));
    const uint32_t all[] = {5, 5, 5, 0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4};
    uint32_t numbers[BG_COUNT_OF(all) + 1 + BG_UNPACK_SLACK];

    for (size_t skipped = 0; skipped < BG_COUNT_OF(all); skipped++) {
        bg_rle_decoder decoder = bg_rle_decoder_of(held.bytes, 3);
        assert_true(bg_rle_skip(&decoder, skipped));
        assert_true(bg_rle_read(&decoder, BG_COUNT_OF(all) - skipped, numbers));
        assert_memory_equal(numbers, all + skipped, sizeof all - skipped * sizeof *all);
        assert_false(bg_rle_read(&decoder, 1, numbers));
    }

    bg_rle_decoder decoder = bg_rle_decoder_of(held.bytes, 3);
    assert_true(
        bg_rle_pick(&decoder, BG_COUNT_OF(all), &(uint64_t){1 << 2 | 1 << 3 | 1 << 10 | 1 << 13}, numbers));
    assert_memory_equal(numbers, ((uint32_t[]){5, 0, 7, 2}), 4 * sizeof *numbers);
    bg_held_release(&held);
}

static void old_bit_packed_levels_have_their_highest_bit_first(void **state) {
    (void)state;
    bg_held_bytes held = hold(BYTES("\x05\x39\x77"));
    assert_ok(bg_transcode_levels(3, 8, &held, &test_error));

    uint32_t levels[8 + BG_UNPACK_SLACK];
    bg_rle_decoder decoder = bg_rle_decoder_of(held.bytes, 3);
    assert_true(bg_rle_read(&decoder, 8, levels));
    assert_memory_equal(levels, ((uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}), 8 * sizeof *levels);
    bg_held_release(&held);
}

/* Every shorter prefix of the bytes must be refused. */
static void assert_decodes(int32_t type, int32_t encoding, bg_bytes encoded, bg_bytes plain) {
    const bg_schema_element element = {.type = type};
    const bg_stored_field leaf = {.element = &element};

    for (size_t size = 1; size <= encoded.size; size++) {
        bg_held_bytes held = hold(bg_bytes_of(encoded.data, size));
        const bergy_status status = bg_transcode_values(&leaf, encoding, 8, &held, &test_error);
        if (size < encoded.size) {
            assert_fails(status, BERGY_CORRUPT, "damaged");
        } else {
            assert_ok(status);
            assert_true(bg_bytes_equal(held.bytes, plain));
        }
        bg_held_release(&held);
    }
}

static void rarer_encodings_become_plain_values(void **state) {
    (void)state;
    const int32_t numbers[] = {7, 5, 3, 1, 2, 3, 4, 5};
    assert_decodes(BG_PARQUET_INT32, BG_ENCODING_DELTA_BINARY_PACKED,
                   BYTES("\x08\x01\x08\x0E\x03\x02\xC0\x3F"), bg_bytes_of(numbers, sizeof numbers));
    assert_decodes(BG_PARQUET_BYTE_ARRAY, BG_ENCODING_DELTA_LENGTH_BYTE_ARRAY,
                   BYTES("\x08\x01\x02\x04\x01\x00xyz"), BYTES("\2\0\0\0xy\1\0\0\0z"));
    assert_decodes(BG_PARQUET_BYTE_ARRAY, BG_ENCODING_DELTA_BYTE_ARRAY,
                   BYTES("\x08\x01\x02\x00\x02\x00\x08\x01\x02\x04\x01\x00xyz"),
                   BYTES("\2\0\0\0xy\2\0\0\0xz"));
    assert_decodes(BG_PARQUET_FLOAT, BG_ENCODING_BYTE_STREAM_SPLIT, BYTES("wxyz"), BYTES("wxyz"));
    assert_decodes(BG_PARQUET_BOOLEAN, BG_ENCODING_RLE, BYTES("\4\0\0\0\x04\x01\x03\x05"),
                   BYTES("\1\1\1\0\1\0\0\0"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_unpacks_every_width),
        cmocka_unit_test(runs_are_read_skipped_and_picked_across_empty_ones),
        cmocka_unit_test(old_bit_packed_levels_have_their_highest_bit_first),
        cmocka_unit_test(rarer_encodings_become_plain_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
