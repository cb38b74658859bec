#include "storage/handle.h"

#include "base/alloc.h"
#include "storage/router.h"

bergy_status bg_storage_hand_out(const bg_storage *inner, bergy_storage **storage, bergy_error *error) {
    *storage = bg_malloc(sizeof **storage);
    BG_TRY_ALLOC(*storage, error);
    (*storage)->inner = bg_storage_retain(inner);
    return BERGY_OK;
}

bergy_status bergy_storage_open(const bergy_properties *properties, bergy_storage **storage,
                                bergy_error *error) {
    const bg_storage *inner;
    BG_TRY(bg_storage_create(properties, NULL, &inner, error));
    const bergy_status status = bg_storage_hand_out(inner, storage, error);
    bg_storage_release(inner);
    return status;
}

void bergy_storage_free(bergy_storage *storage) {
    if (storage) {
        bg_storage_release(storage->inner);
        bg_free(storage);
    }
}

bergy_status bergy_storage_size(bergy_storage *storage, const char *location, int64_t *size,
                                bergy_error *error) {
    return bg_storage_size(storage->inner, location, size, error);
}

bergy_status bergy_storage_read(bergy_storage *storage, const char *location, int64_t offset, size_t size,
                                void *to, bergy_error *error) {
    bg_input *input;
    BG_TRY(storage->inner->open(storage->inner, location, BG_SIZE_UNKNOWN, &input, error));
    const bergy_status status = bg_input_read(input, offset, size, to, error);
    bg_input_close(input);
    return status;
}

bergy_status bergy_storage_write(bergy_storage *storage, const char *location, const void *data, size_t size,
                                 bergy_error *error) {
    bg_output *output;
    BG_TRY(storage->inner->create(storage->inner, location, BG_CREATE_REPLACE, &output, error));
    bergy_status status = bg_output_write(output, data, size, error);
    if (status == BERGY_OK) {
        status = bg_output_finish(&output, error);
    }
    bg_output_abandon(&output);
    return status;
}

bergy_status bergy_storage_delete(bergy_storage *storage, const char *location, bergy_error *error) {
    return storage->inner->remove(storage->inner, location, error);
}
