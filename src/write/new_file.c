#include "write/new_file.h"

const char *bg_data_file_location(const bg_write_settings *settings, const bg_value *partition, size_t number,
                                  const char *uuid, bg_arena *arena) {
    if (settings->request.only_file) {
        return settings->request.only_file;
    }

    const char *tag = settings->request.name_tag;
    const char *name =
        bg_arena_format(arena, "%05zu-%s%s%s.parquet", number, uuid, tag ? "-" : "", tag ? tag : "");
    return name
               ? bg_file_layout_locate(&settings->file_layout, settings->request.spec, partition, name, arena)
               : NULL;
}

bergy_status bg_data_file_describe(const bg_write_settings *settings, const bg_parquet_progress *progress,
                                   bg_arena *arena, bergy_file *file, bergy_error *error) {
    file->record_count = (int64_t)progress->row_count;
    file->file_size = (int64_t)progress->file_size;
    file->split_count = progress->group_count;
    file->split_offsets =
        bg_arena_copy(arena, progress->group_offsets, progress->group_count * sizeof(int64_t));
    BG_TRY_ALLOC(file->split_offsets, error);
    return bg_metrics_describe(&settings->layout, settings->metrics_modes, progress->columns, arena, file,
                               error);
}
