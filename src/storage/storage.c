#include "storage/storage.h"

#include "base/limits.h"

#include <inttypes.h>

bergy_status bg_input_read(bg_input *input, int64_t offset, size_t size, void *to, bergy_error *error) {
    if (offset < 0 || offset > input->size || size > (uint64_t)(input->size - offset)) {
        return BG_FAIL(error, BERGY_CORRUPT,
                       "%s is cut off or damaged: it has %" PRId64
                       " bytes, but %zu are needed at offset %" PRId64,
                       input->location, input->size, size, offset);
    }
    return input->storage->read(input, offset, size, to, error);
}

void bg_input_close(bg_input *input) {
    if (input) {
        input->storage->close(input);
    }
}

bergy_status bg_output_write(bg_output *output, const void *data, size_t size, bergy_error *error) {
    BG_TRY(output->storage->write(output, data, size, error));
    output->size += (int64_t)size;
    return BERGY_OK;
}

bergy_status bg_output_finish(bg_output **output, bergy_error *error) {
    bg_output *finishing = *output;
    *output = NULL;
    return finishing->storage->finish(finishing, error);
}

void bg_output_abandon(bg_output **output) {
    if (*output) {
        (*output)->storage->abandon(*output);
        *output = NULL;
    }
}

static bergy_status read_whole(bg_input *input, bg_buffer *content, bergy_error *error) {
    const size_t size = (size_t)input->size;
    if (size > BG_MAX_METADATA_SIZE) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "%s has %zu bytes, more than the limit of %zu for metadata",
                       input->location, size, BG_MAX_METADATA_SIZE);
    }
    uint8_t *end = bg_buffer_reserve(content, size);
    BG_TRY_ALLOC(end, error);
    BG_TRY(bg_input_read(input, 0, size, end, error));
    content->size += size;
    return BERGY_OK;
}

bergy_status bg_storage_read_file(const bg_storage *storage, const char *location, int64_t expected_size,
                                  bg_buffer *content, bergy_error *error) {
    bg_input *input;
    BG_TRY(storage->open(storage, location, expected_size, &input, error));
    const bergy_status status = read_whole(input, content, error);
    bg_input_close(input);
    return status;
}

bergy_status bg_storage_write_file(const bg_storage *storage, const char *location, bg_bytes content,
                                   bergy_error *error) {
    bg_output *output;
    BG_TRY(storage->create(storage, location, BG_CREATE_NEW, &output, error));
    const bergy_status status = bg_output_write(output, content.data, content.size, error);
    if (status != BERGY_OK) {
        bg_output_abandon(&output);
        return status;
    }
    return bg_output_finish(&output, error);
}

void bg_storage_discard(const bg_storage *storage, const char *location) {
    (void)storage->remove(storage, location, NULL);
}
