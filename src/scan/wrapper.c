#include "scan/wrapper.h"

bergy_status bg_wrapper_hand_over(bg_wrapper *file, bergy_status status, bg_file_reader **reader) {
    if (status != BERGY_OK) {
        file->reader.format->close(&file->reader);
        return status;
    }
    file->reader.location = file->inner->location;
    file->reader.part_count = file->inner->part_count;
    *reader = &file->reader;
    return BERGY_OK;
}

bergy_status bg_wrapper_open_part(bg_file_reader *file, size_t index, size_t size, bg_part **part,
                                  bergy_error *error) {
    bg_wrapper_part *own = bg_calloc(1, size);
    BG_TRY_ALLOC(own, error);
    *part = &own->part;
    own->file = (bg_wrapper *)file;
    BG_TRY(own->file->inner->format->open_part(own->file->inner, index, &own->inner, error));
    own->part = *own->inner;
    return BERGY_OK;
}

size_t bg_wrapper_part_memory(const bg_file_reader *file, size_t index) {
    const bg_file_reader *inner = ((const bg_wrapper *)file)->inner;
    return inner->format->part_memory(inner, index);
}

bergy_status bg_wrapper_select(bg_part *part, bg_slice_bounds bounds, bg_slice *slice, bergy_error *error) {
    const bg_wrapper_part *own = (bg_wrapper_part *)part;
    BG_TRY(own->file->inner->format->select(own->inner, bounds, slice, error));
    part->is_exhausted = own->inner->is_exhausted;
    return BERGY_OK;
}

bergy_status bg_wrapper_read_lane(bg_part *part, size_t lane, bg_slice *slice, bergy_error *error) {
    const bg_wrapper_part *own = (bg_wrapper_part *)part;
    return own->file->inner->format->read_lane(own->inner, lane, slice, error);
}

bergy_status bg_wrapper_finish(const bg_part *part, bg_slice *slice, bergy_error *error) {
    const bg_wrapper_part *own = (const bg_wrapper_part *)part;
    return own->file->inner->format->finish(own->inner, slice, error);
}

void bg_wrapper_rewind(bg_part *part, int64_t position) {
    const bg_wrapper_part *own = (bg_wrapper_part *)part;
    own->file->inner->format->rewind(own->inner, position);
    part->is_exhausted = own->inner->is_exhausted;
}

void bg_wrapper_close_part(bg_part *part) {
    bg_wrapper_part *own = (bg_wrapper_part *)part;
    if (own->inner) {
        own->file->inner->format->close_part(own->inner);
    }
    bg_free(own);
}

void bg_wrapper_close(bg_file_reader *file) {
    bg_wrapper *own = (bg_wrapper *)file;
    if (own->inner) {
        own->inner->format->close(own->inner);
    }
    bg_arena_release(&own->arena);
    bg_free(own);
}
