#include "format/codec/codec.h"

#include "base/alloc.h"
#include "support/test.h"

static const bg_codec CODECS[] = {BG_CODEC_NONE,   BG_CODEC_SNAPPY, BG_CODEC_GZIP,    BG_CODEC_DEFLATE,
                                  BG_CODEC_BROTLI, BG_CODEC_ZSTD,   BG_CODEC_LZ4_RAW, BG_CODEC_LZ4_HADOOP};
static const bg_codec UNSIZED_CODECS[] = {BG_CODEC_NONE, BG_CODEC_SNAPPY, BG_CODEC_GZIP, BG_CODEC_DEFLATE,
                                          BG_CODEC_ZSTD};

/* Stretches of noise and of repeats, near and far, short and long. */
static bg_bytes sample(size_t size, uint64_t seed) {
    uint8_t *data = BG_NEW(test_arena(), uint8_t, size + 1);
    for (size_t at = 0; at < size;) {
        const uint64_t choice = test_random(&seed);
        const size_t distance = 1 + test_random(&seed) % (choice & 1 ? 9 : 5000);
        const size_t length = 1 + test_random(&seed) % (choice & 2 ? 12 : 400);
        const bool is_noise = (choice & 4) || distance > at;
        for (const size_t end = BG_MIN(size, at + length); at < end; at++) {
            data[at] = is_noise ? (uint8_t)test_random(&seed) : data[at - distance];
        }
    }
    return bg_bytes_of(data, size);
}

static bg_bytes compressed(bg_codec codec, int32_t level, bg_bytes plain) {
    bg_buffer buffer = {0};
    assert_ok(bg_compress(codec, level, plain, &buffer, &test_error));
    const size_t size = buffer.size;
    return bg_bytes_of(bg_buffer_move_to_arena(&buffer, test_arena()), size);
}

/* Between buffers of exact size, so that the sanitizer sees any overrun. */
static bergy_status decompress_exactly(bg_codec codec, bg_bytes packed, bg_bytes plain, bool *is_same) {
    uint8_t *from = memcpy(bg_malloc(packed.size), packed.data, packed.size);
    uint8_t *to = bg_calloc(plain.size, 1);
    const bergy_status status =
        bg_decompress(codec, bg_bytes_of(from, packed.size), to, plain.size, &test_error);
    *is_same = bg_bytes_equal(bg_bytes_of(to, plain.size), plain);
    bg_free(from);
    bg_free(to);
    return status;
}

static void assert_decompresses(bg_codec codec, bg_bytes packed, bg_bytes plain) {
    bool is_same = false;
    assert_ok(decompress_exactly(codec, packed, plain, &is_same));
    assert_true(is_same);
}

static void every_codec_round_trips_at_any_level(void **state) {
    (void)state;
    const size_t sizes[] = {0, 1, 4, 5, 63, 64, 65, 1000, 65535, 65537, 150000};
    for (size_t i = 0; i < BG_COUNT_OF(sizes); i++) {
        const bg_bytes plain = sample(sizes[i], i + 1);
        const int32_t levels[] = {BG_DEFAULT_LEVEL, 0, plain.size < 100 ? 1000 : 2};
        for (size_t j = 0; j < BG_COUNT_OF(CODECS) * BG_COUNT_OF(levels); j++) {
            const bg_codec codec = CODECS[j / BG_COUNT_OF(levels)];
            assert_decompresses(codec, compressed(codec, levels[j % BG_COUNT_OF(levels)], plain), plain);
        }
    }
}

static void a_wrong_size_or_a_cut_is_corrupt(void **state) {
    (void)state;
    const bg_bytes plain = sample(3000, 7);
    for (size_t i = 0; i < BG_COUNT_OF(CODECS); i++) {
        const bg_bytes packed = compressed(CODECS[i], BG_DEFAULT_LEVEL, plain);
        const char *name = bg_codec_name(CODECS[i]);
        bool is_same = false;
        assert_fails(decompress_exactly(CODECS[i], packed, bg_bytes_of(plain.data, 2999), &is_same),
                     BERGY_CORRUPT, name);
        assert_fails(decompress_exactly(CODECS[i], packed, bg_bytes_of(plain.data, 3001), &is_same),
                     BERGY_CORRUPT, name);
        for (size_t size = 0; size + 2 < packed.size; size += 13) {
            assert_fails(decompress_exactly(CODECS[i], bg_bytes_of(packed.data, size), plain, &is_same),
                         BERGY_CORRUPT, name);
        }
    }
}

static void damaged_bytes_stay_inside_the_buffers(void **state) {
    (void)state;
    const bg_bytes plain = sample(2000, 3);
    uint64_t seed = 11;
    for (size_t i = 0; i < BG_COUNT_OF(CODECS); i++) {
        const bg_bytes packed = compressed(CODECS[i], BG_DEFAULT_LEVEL, plain);
        for (size_t at = 0; at < packed.size; at++) {
            uint8_t *damaged = bg_arena_copy(test_arena(), packed.data, packed.size);
            damaged[at] = (uint8_t)test_random(&seed);
            bool is_same = false;
            const bergy_status status =
                decompress_exactly(CODECS[i], bg_bytes_of(damaged, packed.size), plain, &is_same);
            assert_true(status == BERGY_OK || status == BERGY_CORRUPT);
        }
    }
}

static void output_of_unknown_size_obeys_the_limit(void **state) {
    (void)state;
    const bg_bytes plain = bg_bytes_of(BG_NEW(test_arena(), uint8_t, 300000), 300000);
    for (size_t i = 0; i < BG_COUNT_OF(UNSIZED_CODECS); i++) {
        const bg_codec codec = UNSIZED_CODECS[i];
        const bg_bytes packed = compressed(codec, BG_DEFAULT_LEVEL, plain);
        bg_buffer buffer = {0};
        assert_ok(bg_decompress_unsized(codec, packed, plain.size, &buffer, &test_error));
        assert_true(bg_bytes_equal(bg_buffer_bytes(&buffer), plain));
        assert_fails(bg_decompress_unsized(codec, packed, plain.size - 1, &buffer, &test_error),
                     BERGY_UNSUPPORTED, "limit");
        if (codec != BG_CODEC_NONE) {
            const bg_bytes cut = bg_bytes_of(packed.data, packed.size - 5);
            assert_fails(bg_decompress_unsized(codec, cut, BG_MIB, &buffer, &test_error), BERGY_CORRUPT,
                         "damaged");
        }
        bg_buffer_release(&buffer);
    }
}

static void members_and_frames_follow_each_other(void **state) {
    (void)state;
    const bg_codec codecs[] = {BG_CODEC_GZIP, BG_CODEC_ZSTD, BG_CODEC_LZ4_HADOOP};
    for (size_t i = 0; i < BG_COUNT_OF(codecs); i++) {
        bg_buffer packed = {0};
        assert_ok(bg_compress(codecs[i], BG_DEFAULT_LEVEL, bg_bytes_of_text("ice"), &packed, &test_error));
        assert_ok(bg_compress(codecs[i], BG_DEFAULT_LEVEL, bg_bytes_of_text("berg"), &packed, &test_error));
        assert_decompresses(codecs[i], bg_buffer_bytes(&packed), bg_bytes_of_text("iceberg"));
        bg_buffer_release(&packed);
    }
}

static void other_framings_are_read(void **state) {
    (void)state;
    const bg_bytes plain = bg_bytes_of_text("abababab");
    const uint8_t zlib[] = {0x78, 0x9c, 0x4b, 0x4c, 0x4a, 0x04, 0x43, 0x00, 0x0d, 0xbc, 0x03, 0x0d};
    const uint8_t snappy_with_a_wide_offset[] = {8, 1 << 2, 'a', 'b', 5 << 2 | 3, 2, 0, 0, 0};

    assert_decompresses(BG_CODEC_GZIP, bg_bytes_of(zlib, sizeof zlib), plain);
    assert_decompresses(BG_CODEC_SNAPPY,
                        bg_bytes_of(snappy_with_a_wide_offset, sizeof snappy_with_a_wide_offset), plain);
    assert_decompresses(BG_CODEC_LZ4_HADOOP, compressed(BG_CODEC_LZ4_RAW, BG_DEFAULT_LEVEL, plain), plain);
}

static void codecs_that_reserve_their_limit_decompress_within_it(void **state) {
    (void)state;
    const bg_bytes plain = sample(3000, 5);
    const bg_codec codecs[] = {BG_CODEC_LZ4_RAW, BG_CODEC_BROTLI};
    for (size_t i = 0; i < BG_COUNT_OF(codecs); i++) {
        const bg_bytes packed = compressed(codecs[i], BG_DEFAULT_LEVEL, plain);
        bg_buffer buffer = {0};
        assert_ok(bg_decompress_unsized(codecs[i], packed, 2 * plain.size, &buffer, &test_error));
        assert_true(bg_bytes_equal(bg_buffer_bytes(&buffer), plain));
        assert_fails(bg_decompress_unsized(codecs[i], packed, plain.size - 1, &buffer, &test_error),
                     BERGY_CORRUPT, "damaged");
        bg_buffer_release(&buffer);
    }
}

static void lzo_stays_within_its_input_and_its_limit(void **state) {
    (void)state;
    /* Three literals, a match of six bytes from three back with one literal, and the end. */
    const uint8_t stream[] = {20, 'a', 'b', 'c', 0xA9, 0, 'd', 17, 0, 0};
    bg_buffer buffer = {0};
    assert_ok(
        bg_decompress_unsized(BG_CODEC_LZO, bg_bytes_of(stream, sizeof stream), 10, &buffer, &test_error));
    assert_string_equal(bg_buffer_move_to_arena(&buffer, test_arena()), "abcabcabcd");

    for (size_t size = 1; size <= sizeof stream; size++) {
        const size_t limit = size < sizeof stream ? 10 : 9;
        assert_fails(
            bg_decompress_unsized(BG_CODEC_LZO, bg_bytes_of(stream, size), limit, &buffer, &test_error),
            BERGY_CORRUPT, "lzo");
    }
    const uint8_t too_far[] = {20, 'a', 'b', 'c', 0xAC, 0, 17, 0, 0};
    assert_fails(
        bg_decompress_unsized(BG_CODEC_LZO, bg_bytes_of(too_far, sizeof too_far), 10, &buffer, &test_error),
        BERGY_CORRUPT, "lzo");
    bg_buffer_release(&buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_codec_round_trips_at_any_level),
        cmocka_unit_test(a_wrong_size_or_a_cut_is_corrupt),
        cmocka_unit_test(damaged_bytes_stay_inside_the_buffers),
        cmocka_unit_test(output_of_unknown_size_obeys_the_limit),
        cmocka_unit_test(members_and_frames_follow_each_other),
        cmocka_unit_test(other_framings_are_read),
        cmocka_unit_test(codecs_that_reserve_their_limit_decompress_within_it),
        cmocka_unit_test(lzo_stays_within_its_input_and_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
