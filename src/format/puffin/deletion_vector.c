/* A blob is a length, the magic bytes, a bitmap and a checksum. The two numbers are big-endian, and each
 * covers what lies between them. */
#include "format/puffin/deletion_vector.h"

#include "base/crc32.h"

#include <inttypes.h>

#define NUMBER_SIZE sizeof(uint32_t)
static const uint8_t MAGIC[] = {0xD1, 0xD3, 0x39, 0x64};

static bergy_status open_blob(const bergy_file *file, bg_deletion_vector *vector, bergy_error *error) {
    const bg_block *blob = vector->blob;
    if (blob->size < 2 * NUMBER_SIZE + sizeof MAGIC ||
        memcmp(blob->data + NUMBER_SIZE, MAGIC, sizeof MAGIC) != 0) {
        return BG_FAIL(error, BERGY_CORRUPT, "it lacks the magic bytes");
    }
    const bg_bytes content = bg_bytes_of(blob->data + NUMBER_SIZE, blob->size - 2 * NUMBER_SIZE);
    if (bg_load_u32_big_endian(blob->data) != content.size) {
        return BG_FAIL(error, BERGY_CORRUPT, "its length disagrees with the manifest");
    }
    if (bg_load_u32_big_endian(content.data + content.size) != bg_crc32(0, content.data, content.size)) {
        return BG_FAIL(error, BERGY_CORRUPT, "its checksum is wrong");
    }

    BG_TRY(bg_roaring_open(bg_bytes_of(content.data + sizeof MAGIC, content.size - sizeof MAGIC),
                           &vector->positions, error));
    if (vector->positions.cardinality != (uint64_t)file->record_count) {
        return BG_FAIL(error, BERGY_CORRUPT, "it has %" PRIu64 " positions, and the manifest says %" PRId64,
                       vector->positions.cardinality, file->record_count);
    }
    return BERGY_OK;
}

static bergy_status read_blob(bg_input *input, const bergy_file *file, bg_deletion_vector *vector,
                              bergy_error *error) {
    if (file->content_offset < 0 || file->content_size < 0 ||
        file->content_size > input->size - file->content_offset) {
        return BG_FAIL(error, BERGY_CORRUPT, "it lies outside the file");
    }
    vector->blob = bg_block_create((size_t)file->content_size);
    BG_TRY_ALLOC(vector->blob, error);
    BG_TRY(bg_input_read(input, file->content_offset, vector->blob->size, vector->blob->data, error));
    return open_blob(file, vector, error);
}

bergy_status bg_deletion_vector_read(const bg_storage *storage, const bergy_file *file,
                                     bg_deletion_vector *vector, bergy_error *error) {
    bg_input *input = NULL;
    BG_TRY(storage->open(storage, file->path, file->file_size, &input, error));
    const bergy_status status = read_blob(input, file, vector, error);
    bg_input_close(input);
    BG_TRY_IN(status, error, "%s: the deletion vector at byte %" PRId64, file->path, file->content_offset);
    return BERGY_OK;
}

void bg_deletion_vector_release(bg_deletion_vector *vector) {
    bg_roaring_release(&vector->positions);
    bg_block_release(vector->blob);
    vector->blob = NULL;
}

void bg_deletion_vector_append(bg_buffer *out, const uint64_t *rows, size_t count) {
    const size_t start = out->size + NUMBER_SIZE;
    bg_buffer_append(out, &(uint32_t){0}, NUMBER_SIZE);
    bg_buffer_append(out, MAGIC, sizeof MAGIC);
    bg_roaring_append(out, rows, count);
    if (!out->failed) {
        const size_t size = out->size - start;
        const uint32_t checksum = __builtin_bswap32(bg_crc32(0, out->data + start, size));
        bg_store_u32(out->data + start - NUMBER_SIZE, __builtin_bswap32((uint32_t)size));
        bg_buffer_append(out, &checksum, NUMBER_SIZE);
    }
}
