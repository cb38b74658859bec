#include "write/copy.h"

bergy_status bg_copy_rows(const bg_write_request *request, const bg_copy_source *sources, size_t count,
                          bg_arena *arena, bg_written_files *written, bergy_error *error) {
    (void)request, (void)sources, (void)count, (void)arena, (void)error;
    *written = (bg_written_files){0};
    return BERGY_OK;
}
