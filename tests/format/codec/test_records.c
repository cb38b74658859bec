/* What the quick way writes is read back by libzstd, and by our snappy. */
#include "format/codec/habit.h"

#include "base/alloc.h"
#include "base/resources.h"
#include "format/codec/backend.h"
#include "format/codec/records/zstd_even.h"
#include "support/test.h"

#define ROUNDS 600

/* From few values to all, evenly or with some far rarer than others. */
static uint8_t random_byte(uint64_t style, uint64_t *seed) {
    const uint64_t number = test_random(seed);
    const uint64_t variety = 1 + (style >> 8) % 256;
    const uint64_t skewed = (uint64_t)__builtin_ctzll(number | UINT64_C(1) << 40);
    const uint64_t rare = number % 500 ? 0 : number >> 32;
    const uint64_t values[] = {number % variety, skewed, rare, number % 2 * variety,
                               (number >> 9) % (1 + number % 256)};
    return (uint8_t)(values[style % BG_COUNT_OF(values)] * ((style >> 16 & 1) ? 37 : 1) +
                     (style >> 24 & 0x41));
}

/* Stretches that repeat the last record, and stretches that do not, short and very long. On the heap, so that
 * the sanitizer sees any overrun. */
static uint8_t *make_records(size_t size, size_t record_size, uint64_t *seed) {
    static const size_t LONGEST[] = {1, 3, 8, 40, 300, 5000, 300000};
    const uint64_t style = test_random(seed);
    const size_t longest[] = {LONGEST[test_random(seed) % 7], LONGEST[test_random(seed) % 7]};
    const bool is_even = test_random(seed) % 4 == 0;
    uint8_t *data = bg_malloc(size);
    for (size_t at = 0, turn = 0; at < size; turn ^= 1) {
        const size_t length = is_even ? longest[turn] : 1 + test_random(seed) % longest[turn];
        for (const size_t end = BG_MIN(size, at + length); at < end; at++) {
            data[at] =
                turn && record_size && at >= record_size ? data[at - record_size] : random_byte(style, seed);
        }
    }
    return data;
}

static void assert_holds(bg_codec codec, const bg_buffer *packed, bg_bytes plain) {
    bg_buffer streamed = {0};
    uint8_t *whole = bg_malloc(plain.size);
    assert_ok(bg_decompress(codec, bg_buffer_bytes(packed), whole, plain.size, &test_error));
    assert_ok(bg_decompress_unsized(codec, bg_buffer_bytes(packed), plain.size, &streamed, &test_error));
    assert_true(bg_bytes_equal(bg_bytes_of(whole, plain.size), plain));
    assert_true(bg_bytes_equal(bg_buffer_bytes(&streamed), plain));
    bg_buffer_release(&streamed);
    bg_free(whole);
}

static void assert_round_trips(bg_codec codec, bg_codec_piece piece) {
    const bg_simd level = bg_simd_level();
    bg_buffer packed = {0};
    bg_buffer portable = {0};
    assert_ok(bg_codec_backend_of(codec)->compress_records(piece, &packed, &test_error));
    assert_holds(codec, &packed, piece.bytes);

    assert_true(bg_simd_force(BG_SIMD_NONE));
    assert_ok(bg_codec_backend_of(codec)->compress_records(piece, &portable, &test_error));
    assert_true(bg_simd_force(level));
    assert_true(bg_bytes_equal(bg_buffer_bytes(&portable), bg_buffer_bytes(&packed)));
    bg_buffer_release(&packed);
    bg_buffer_release(&portable);
}

static void any_records_round_trip(void **state) {
    (void)state;
    static const size_t RECORD_SIZES[] = {0, 1, 2, 4, 8, 8, 8, 16, 36, 64, 65, 1000, 65535, 65536};
    static const size_t LARGEST[] = {70, 300, 5000, 5000, 40000, 300000};
    uint64_t seed = 1;
    for (size_t round = 0; round < ROUNDS; round++) {
        const size_t record_size = RECORD_SIZES[test_random(&seed) % BG_COUNT_OF(RECORD_SIZES)];
        const size_t size = 1 + test_random(&seed) % LARGEST[round % BG_COUNT_OF(LARGEST)];
        uint8_t *data = make_records(size, record_size, &seed);
        const bg_codec_piece piece = {bg_bytes_of(data, size), record_size, round % 3 ? 0 : size / 3};
        assert_round_trips(BG_CODEC_ZSTD, piece);
        assert_round_trips(BG_CODEC_SNAPPY, piece);
        bg_free(data);
    }
}

/* After some noise, records of which only one stretch varies, though it may go round their end. */
static bg_codec_piece make_even_records(size_t count, uint64_t *seed) {
    const size_t record_size = 4 + test_random(seed) % 13;
    const size_t start = test_random(seed) % 200;
    const size_t first = test_random(seed) % record_size;
    const size_t varying = 1 + test_random(seed) % (record_size - 3);
    const uint64_t variety = test_random(seed) % 2 ? 256 : 100;
    const size_t size = start + count * record_size;
    uint8_t *data = BG_NEW(test_arena(), uint8_t, size);
    for (size_t at = 0; at < size; at++) {
        const bool is_new = at < start + record_size || (at + first) % record_size < varying;
        data[at] = (uint8_t)(is_new ? test_random(seed) % variety : data[at - record_size]);
    }
    return (bg_codec_piece){bg_bytes_of(data, size), record_size, start};
}

static void even_records_are_expanded_without_the_library(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (size_t round = 0; round < 100; round++) {
        const bg_codec_piece piece =
            make_even_records(100 + test_random(&seed) % (round % 2 ? 500 : 30000), &seed);
        bg_buffer packed = {0};
        uint8_t *whole = bg_malloc(piece.bytes.size);
        assert_round_trips(BG_CODEC_ZSTD, piece);
        assert_ok(bg_codec_backend_of(BG_CODEC_ZSTD)->compress_records(piece, &packed, &test_error));
        assert_true(bg_zstd_expand_even(bg_buffer_bytes(&packed), whole, piece.bytes.size));
        bg_buffer_release(&packed);
        bg_free(whole);
    }
}

static void a_damaged_frame_is_expanded_only_as_the_library_would(void **state) {
    (void)state;
    uint64_t seed = 3;
    size_t expanded_count = 0;
    for (size_t round = 0; round < 20000; round++) {
        const bg_codec_piece piece = make_even_records(100, &seed);
        bg_buffer packed = {0};
        assert_ok(bg_codec_backend_of(BG_CODEC_ZSTD)->compress_records(piece, &packed, &test_error));
        packed.size -= round % 8 == 0 ? test_random(&seed) % packed.size : 0;
        packed.data[test_random(&seed) % packed.size] ^= (uint8_t)(1 << test_random(&seed) % 8);

        uint8_t *damaged = memcpy(bg_malloc(packed.size), packed.data, packed.size);
        uint8_t *whole = bg_malloc(piece.bytes.size);
        if (bg_zstd_expand_even(bg_bytes_of(damaged, packed.size), whole, piece.bytes.size)) {
            assert_holds(BG_CODEC_ZSTD, &packed, bg_bytes_of(whole, piece.bytes.size));
            expanded_count++;
        }
        bg_buffer_release(&packed);
        bg_free(damaged);
        bg_free(whole);
    }
    assert_in_range(expanded_count, 1000, 19000);
}

/* Returns whether the piece went the quick way. */
static bool compress_numbers(int32_t level, uint64_t variety, bg_codec_habit *habit) {
    enum {
        COUNT = 20000
    };
    uint64_t *numbers = bg_calloc(COUNT, sizeof *numbers);
    uint64_t seed = variety;
    for (size_t i = 0; i < COUNT; i++) {
        numbers[i] = i < variety ? test_random(&seed) % (1 << 24) : numbers[i - variety];
    }

    const bg_codec_piece piece = {bg_bytes_of(numbers, COUNT * sizeof *numbers), sizeof *numbers};
    bg_buffer chosen = {0};
    bg_buffer searched = {0};
    assert_ok(bg_compress_by_habit(BG_CODEC_ZSTD, level, piece, habit, &chosen, &test_error));
    assert_ok(bg_compress(BG_CODEC_ZSTD, level, piece.bytes, &searched, &test_error));
    assert_holds(BG_CODEC_ZSTD, &chosen, piece.bytes);

    const bool is_quick = !bg_bytes_equal(bg_buffer_bytes(&chosen), bg_buffer_bytes(&searched));
    bg_buffer_release(&chosen);
    bg_buffer_release(&searched);
    bg_free(numbers);
    return is_quick;
}

static void the_quick_way_is_taken_while_it_loses_nothing(void **state) {
    (void)state;
    bg_codec_habit habit = {0};
    assert_false(compress_numbers(3, UINT32_MAX, &habit));
    assert_true(compress_numbers(BG_DEFAULT_LEVEL, UINT32_MAX, &habit));

    size_t quick_count = 0;
    for (size_t i = 0; i < 40; i++) {
        quick_count += compress_numbers(BG_DEFAULT_LEVEL, 100, &habit);
    }
    assert_in_range(quick_count, 1, 32);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_records_round_trip),
        cmocka_unit_test(even_records_are_expanded_without_the_library),
        cmocka_unit_test(a_damaged_frame_is_expanded_only_as_the_library_would),
        cmocka_unit_test(the_quick_way_is_taken_while_it_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
