#include "write/new_file.h"

#include "storage/location.h"

const char *bg_data_file_location(const bg_write_settings *settings, const bg_value *partition, size_t number,
                                  const char *uuid, bg_arena *arena) {
    if (settings->request.only_file) {
        return settings->request.only_file;
    }

    bg_buffer path = {0};
    if (!bg_partition_spec_is_unpartitioned(settings->request.spec)) {
        bg_partition_append_path(&path, settings->request.spec, partition);
        bg_buffer_append_byte(&path, '/');
    }
    bg_buffer_append_format(&path, "%05zu-%s.parquet", number, uuid);
    char *name = bg_buffer_detach(&path);
    const char *location = name ? bg_location_join(arena, settings->data_location, name) : NULL;
    bg_free(name);
    return location;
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
