#include "format/codec/habit.h"

#include "format/codec/backend.h"

/* Below this, the quick way's tables cost more than it saves. */
#define MIN_SIZE (2 * BG_KIB)
#define SAMPLE_SIZE (48 * BG_KIB)
#define BYTES_PER_SAMPLED_BYTE 100
/* The quick way may be larger by one part in this many. */
#define TOLERANCE_DIVISOR 32

static bergy_status take_sample(bg_codec codec, int32_t level, bg_codec_piece piece, bg_codec_habit *habit,
                                bg_buffer *to, bergy_error *error) {
    const size_t size = BG_MIN(piece.bytes.size, SAMPLE_SIZE);
    const bg_bytes sample = bg_bytes_of(piece.bytes.data + piece.bytes.size - size, size);
    const size_t start = to->size;
    BG_TRY(bg_compress(codec, level, sample, to, error));
    const size_t searched = to->size - start;
    to->size = start;
    BG_TRY(
        bg_codec_backend_of(codec)->compress_records((bg_codec_piece){sample, piece.record_size}, to, error));

    habit->is_quick = to->size - start <= searched + searched / TOLERANCE_DIVISOR;
    habit->credit = (int64_t)(size * BYTES_PER_SAMPLED_BYTE);
    to->size = start;
    return BERGY_OK;
}

bergy_status bg_compress_by_habit(bg_codec codec, int32_t level, bg_codec_piece piece, bg_codec_habit *habit,
                                  bg_buffer *to, bergy_error *error) {
    const bg_codec_backend *backend = bg_codec_backend_of(codec);
    const bool is_default = level == BG_DEFAULT_LEVEL || level == BG_ZSTD_LEVEL_FOR_LONGS;
    if (!backend->compress_records || !is_default || piece.bytes.size < MIN_SIZE ||
        piece.bytes.size > INT32_MAX) {
        return bg_compress(codec, level, piece.bytes, to, error);
    }

    if (atomic_fetch_sub(&habit->credit, (int64_t)piece.bytes.size) <= 0) {
        BG_TRY(take_sample(codec, level, piece, habit, to, error));
    }
    return habit->is_quick ? backend->compress_records(piece, to, error)
                           : bg_compress(codec, level, piece.bytes, to, error);
}
