#include "storage/storage.h"

#include "base/limits.h"

#include <inttypes.h>

#define REMOVALS_AT_ONCE 1000

const bg_storage *bg_storage_retain(const bg_storage *storage) {
    if (storage->references) {
        bg_references_add(storage->references);
    }
    return storage;
}

void bg_storage_release(const bg_storage *storage) {
    if (storage && storage->references && bg_references_drop(storage->references)) {
        storage->destroy(storage);
    }
}

bergy_status bg_storage_size(const bg_storage *storage, const char *location, int64_t *size,
                             bergy_error *error) {
    bg_input *input;
    BG_TRY(storage->open(storage, location, BG_SIZE_WANTED, &input, error));
    *size = input->size;
    bg_input_close(input);
    return BERGY_OK;
}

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

bergy_status bg_storage_remove_all(const bg_storage *storage, const char *const *locations, size_t count,
                                   bool *is_removed, bergy_error *error) {
    if (storage->remove_all) {
        return storage->remove_all(storage, locations, count, is_removed, error);
    }
    bergy_status status = BERGY_OK;
    for (size_t i = 0; i < count; i++) {
        const bergy_status result = storage->remove(storage, locations[i], status == BERGY_OK ? error : NULL);
        is_removed[i] = result == BERGY_OK;
        status = status == BERGY_OK ? result : status;
    }
    return status;
}

void bg_storage_discard_all(const bg_storage *storage, const char *const *locations, size_t count) {
    for (size_t first = 0; first < count; first += REMOVALS_AT_ONCE) {
        bool is_removed[REMOVALS_AT_ONCE] = {0};
        (void)bg_storage_remove_all(storage, locations + first, BG_MIN(count - first, REMOVALS_AT_ONCE),
                                    is_removed, NULL);
    }
}

void bg_storage_discard(const bg_storage *storage, const char *location) {
    (void)storage->remove(storage, location, NULL);
}
