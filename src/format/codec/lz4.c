/* LZ4 blocks, through the system's library: raw, or in Hadoop's frames. A frame is its decompressed size
 * and then blocks, each after its own size. Sizes are big-endian. */
#include "format/codec/backend.h"
#include "format/codec/lz4_api.h"

#define SIZE_FIELD sizeof(uint32_t)

static bergy_status compress(bg_codec codec, int32_t level, bg_bytes from, bg_buffer *to,
                             bergy_error *error) {
    (void)level;
    const size_t header_size = codec == BG_CODEC_LZ4_HADOOP ? 2 * SIZE_FIELD : 0;
    const int capacity = LZ4_compressBound((int)from.size);
    uint8_t *end = bg_buffer_reserve(to, header_size + (size_t)capacity);
    BG_TRY_ALLOC(end, error);

    const int size =
        LZ4_compress_default((const char *)from.data, (char *)end + header_size, (int)from.size, capacity);
    if (size <= 0) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "%zu bytes are too many for one lz4 block", from.size);
    }

    if (header_size) {
        bg_store_u32(end, __builtin_bswap32((uint32_t)from.size));
        bg_store_u32(end + SIZE_FIELD, __builtin_bswap32((uint32_t)size));
    }
    to->size += header_size + (size_t)size;
    return BERGY_OK;
}

static bool take_size(bg_bytes *from, size_t *size) {
    if (from->size < SIZE_FIELD) {
        return false;
    }
    *size = bg_load_u32_big_endian(from->data);
    *from = bg_bytes_of(from->data + SIZE_FIELD, from->size - SIZE_FIELD);
    return true;
}

static bool decompress_frame(bg_bytes *from, uint8_t *to, size_t size) {
    size_t written = 0;
    do {
        size_t block_size = 0;
        if (!take_size(from, &block_size)) {
            return size == 0;
        }
        if (block_size > from->size) {
            return false;
        }

        const int count = LZ4_decompress_safe((const char *)from->data, (char *)to + written, (int)block_size,
                                              (int)(size - written));
        if (count < 0) {
            return false;
        }
        written += (size_t)count;
        *from = bg_bytes_of(from->data + block_size, from->size - block_size);
    } while (written < size);
    return true;
}

static bool decompress_frames(bg_bytes from, uint8_t *to, size_t size) {
    size_t written = 0;
    size_t frame_size = 0;
    while (take_size(&from, &frame_size)) {
        if (frame_size > size - written || !decompress_frame(&from, to + written, frame_size)) {
            return false;
        }
        written += frame_size;
    }
    return from.size == 0 && written == size;
}

static bergy_status decompress(bg_codec codec, bg_bytes from, uint8_t *to, size_t size, bergy_error *error) {
    if (codec == BG_CODEC_LZ4_HADOOP && decompress_frames(from, to, size)) {
        return BERGY_OK;
    }
    if (LZ4_decompress_safe((const char *)from.data, (char *)to, (int)from.size, (int)size) != (int)size) {
        return BG_FAIL_DAMAGED(error, codec);
    }
    return BERGY_OK;
}

/* Of a raw block. */
static bergy_status decompress_unsized(bg_codec codec, bg_bytes from, size_t limit, bg_buffer *to,
                                       bergy_error *error) {
    const int capacity = (int)BG_MIN(limit, INT32_MAX);
    uint8_t *end = bg_buffer_reserve(to, (size_t)capacity);
    BG_TRY_ALLOC(end, error);
    const int size = LZ4_decompress_safe((const char *)from.data, (char *)end, (int)from.size, capacity);
    if (size < 0) {
        return BG_FAIL_DAMAGED(error, codec);
    }
    to->size += (size_t)size;
    return BERGY_OK;
}

const bg_codec_backend *bg_lz4_backend(void) {
    static const bg_codec_backend BACKEND = {compress, decompress, decompress_unsized};
    return &BACKEND;
}
