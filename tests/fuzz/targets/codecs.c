/* Snappy, LZO, the frames around LZ4 and gzip, and our own share of zstd. The input is a byte each for the
 * deed, the codec, the kernels and a record's size, three for the decompressed size, and the data. */
#include "format/codec/backend.h"
#include "format/codec/decompressor.h"
#include "format/codec/records/zstd_even.h"
#include "format/codec/zstd_api.h"
#include "fuzz/harness/fuzz.h"

#define LARGEST_SIZE (256 * BG_KIB)
#define STEP_SIZE 1000

enum {
    DECOMPRESS,
    COMPRESS,
    COMPRESS_RECORDS,
    DEED_COUNT,
};

static uint8_t *room_for(size_t size) {
    static const uint8_t NOTHING[LARGEST_SIZE];
    return (uint8_t *)fuzz_copy(bg_bytes_of(NOTHING, size)).data;
}

static void require_libzstd_gives(bg_bytes frame, bg_bytes expected) {
    static ZSTD_DCtx *context;
    context = context ? context : ZSTD_createDCtx();
    uint8_t *theirs = room_for(expected.size);
    FUZZ_REQUIRE(ZSTD_decompressDCtx(context, theirs, expected.size, frame.data, frame.size) ==
                 expected.size);
    FUZZ_REQUIRE(bg_bytes_equal(bg_bytes_of(theirs, expected.size), expected));
}

static void decompress_in_steps(bg_codec codec, bg_bytes from) {
    bg_decompressor *decompressor;
    FUZZ_REQUIRE_OK(bg_decompressor_create(codec, &decompressor, &fuzz_error));
    uint8_t *to = room_for(STEP_SIZE);
    for (size_t total = 0, size = STEP_SIZE; total < LARGEST_SIZE && (from.size > 0 || size > 0);
         total += size) {
        size = STEP_SIZE;
        if (!fuzz_accepts(bg_decompressor_step(decompressor, &from, to, &size, &fuzz_error))) {
            break;
        }
    }
    bg_decompressor_free(decompressor);
}

static void decompress(bg_codec codec, bg_bytes from, size_t size) {
    uint8_t *to = room_for(size);
    const bg_bytes sized = bg_bytes_of(to, size);
    if (codec == BG_CODEC_ZSTD && bg_zstd_expand_even(from, to, size)) {
        require_libzstd_gives(from, sized);
    }
    const bool has_sized =
        codec != BG_CODEC_LZO && fuzz_accepts(bg_decompress(codec, from, to, size, &fuzz_error));

    FUZZ_REQUIRE(!has_sized || bg_codec_check_size(codec, from, size, &fuzz_error) == BERGY_OK);

    bg_buffer unsized = {0};
    if (codec != BG_CODEC_LZ4_HADOOP &&
        fuzz_accepts(bg_decompress_unsized(codec, from, size, &unsized, &fuzz_error))) {
        FUZZ_REQUIRE(unsized.size <= size);
        FUZZ_REQUIRE(!has_sized || bg_bytes_equal(bg_buffer_bytes(&unsized), sized));
    }
    bg_buffer_release(&unsized);

    if (codec != BG_CODEC_NONE && bg_codec_of_stream(from) == codec) {
        decompress_in_steps(codec, from);
    }
}

static void check_round_trip(bg_codec codec, bg_bytes plain, bg_buffer *compressed) {
    const bg_bytes stored = fuzz_keep(compressed);
    uint8_t *back = room_for(plain.size);
    FUZZ_REQUIRE_OK(bg_decompress(codec, stored, back, plain.size, &fuzz_error));
    FUZZ_REQUIRE(bg_bytes_equal(bg_bytes_of(back, plain.size), plain));
    if (codec == BG_CODEC_ZSTD) {
        require_libzstd_gives(stored, plain);
    }
}

void fuzz_codecs(bg_bytes input) {
    const unsigned deed = fuzz_take_byte(&input) % DEED_COUNT;
    const bg_codec codec = (bg_codec)(fuzz_take_byte(&input) % (BG_CODEC_LZO + 1));
    fuzz_choose_kernels(fuzz_take_byte(&input));
    const size_t record_size = fuzz_take_byte(&input);
    size_t size = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        size |= (size_t)fuzz_take_byte(&input) << shift;
    }

    const bg_codec_backend *backend = bg_codec_backend_of(codec);
    bg_buffer compressed = {0};
    if (deed == DECOMPRESS) {
        decompress(codec, input, size % LARGEST_SIZE);
    } else if (deed == COMPRESS && codec != BG_CODEC_LZO && input.size <= LARGEST_SIZE) {
        FUZZ_REQUIRE_OK(bg_compress(codec, BG_DEFAULT_LEVEL, input, &compressed, &fuzz_error));
        check_round_trip(codec, input, &compressed);
    } else if (backend->compress_records && record_size > 0 && input.size > 0 && input.size <= LARGEST_SIZE) {
        const bg_codec_piece piece = {input, record_size, size % input.size};
        FUZZ_REQUIRE_OK(backend->compress_records(piece, &compressed, &fuzz_error));
        check_round_trip(codec, input, &compressed);
    }
}
