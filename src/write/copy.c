/* Each row group of a source becomes one of the new file. It is made while the one before is written. */
#include "write/copy.h"

#include "base/clock.h"
#include "base/resources.h"
#include "column/mask.h"
#include "write/copy_source.h"
#include "write/new_file.h"

typedef struct file_copy {
    bg_arena arena;
    bg_write_settings settings;
    bg_group group;
    bg_parquet_writer *writer;
    bg_pile kept; /* of one row group */
    bool is_durable;
    bergy_file description;
} file_copy;

static bergy_status start_file(file_copy *copy, const bergy_file *first, bg_arena *arena,
                               bergy_error *error) {
    const bg_write_request *request = &copy->settings.request;
    char uuid[BG_UUID_TEXT_SIZE];
    BG_TRY(bg_random_uuid(uuid, error));
    const char *location = bg_data_file_location(&copy->settings, first->partition, 0, uuid, &copy->arena);
    BG_TRY_ALLOC(location, error);

    copy->description = (bergy_file){BG_CONTENT_DATA, BG_FORMAT_PARQUET, location,
                                     request->spec,   first->partition,  .first_row_id = BG_ABSENT};
    BG_TRY_ALLOC(bg_file_keep(&copy->description, arena), error);
    const bg_parquet_target target = {request->storage, location, BG_CREATE_NEW};
    return bg_parquet_writer_create(&copy->settings.layout, target, &copy->group, &copy->writer, error);
}

static bergy_status copy_group(file_copy *copy, bg_group_copy *rows, const uint64_t *kept,
                               bergy_error *error) {
    const size_t row_count = (size_t)rows->group->row_count;
    rows->kept_count = row_count;
    if (kept) {
        uint64_t *own = bg_pile_reserve(&copy->kept, bg_mask_size(row_count));
        BG_TRY_ALLOC(own, error);
        bg_mask_slice(kept, rows->first_position, row_count, own);
        rows->kept_count = bg_mask_count(own, row_count);
        rows->kept = rows->kept_count < row_count ? own : NULL;
    }
    if (rows->kept_count == 0) {
        return BERGY_OK;
    }

    BG_TRY(bg_parquet_writer_fill(copy->writer, &rows->filler, rows->kept_count, error));
    bg_parquet_writer_flush(copy->writer, &copy->group);
    BG_TRY(bg_group_wait(&copy->group, error));
    BG_TRY(bg_parquet_writer_settle(copy->writer, error));
    const size_t done = bg_parquet_writer_progress(copy->writer)->row_count;
    return bg_monitor_report(&copy->settings.request.monitor, (int64_t)done, -1, error);
}

static bergy_status copy_source(file_copy *copy, const bg_copy_source *source, bergy_error *error) {
    bg_source_file file = {0};
    bergy_status status = bg_source_file_open(&file, &copy->settings, source->file, error);
    const bg_footer *footer = &file.parquet.footer;
    for (size_t i = 0, position = 0; status == BERGY_OK && i < footer->group_count; i++) {
        bg_group_copy rows = {{bg_group_copy_fill}, &file, &footer->groups[i], position};
        status = copy_group(copy, &rows, source->kept, error);
        position += (size_t)footer->groups[i].row_count;
    }
    bg_source_file_close(&file);
    return status;
}

static bergy_status copy_all(file_copy *copy, const bg_copy_source *sources, size_t count, bg_arena *arena,
                             bg_written_files *written, bergy_error *error) {
    BG_TRY(start_file(copy, sources[0].file, arena, error));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(copy_source(copy, &sources[i], error));
    }
    const bg_parquet_progress *progress = bg_parquet_writer_progress(copy->writer);
    if (progress->row_count == 0) {
        return BERGY_OK;
    }

    BG_TRY(bg_parquet_writer_finish(copy->writer, error));
    copy->is_durable = true;
    copy->description.sort_order_id = count == 1 ? sources[0].file->sort_order_id : 0;
    BG_TRY(bg_data_file_describe(&copy->settings, progress, arena, &copy->description, error));
    written->files = bg_arena_copy(arena, &copy->description, sizeof copy->description);
    BG_TRY_ALLOC(written->files, error);
    written->count = 1;
    return BERGY_OK;
}

bergy_status bg_copy_rows(const bg_write_request *request, const bg_copy_source *sources, size_t count,
                          bg_arena *arena, bg_written_files *written, bergy_error *error) {
    file_copy copy = {0};
    *written = (bg_written_files){0};
    bergy_status status = bg_write_settings_init(&copy.settings, request, &copy.arena, error);
    if (status == BERGY_OK && count > 0) {
        status = copy_all(&copy, sources, count, arena, written, error);
    }

    bg_parquet_writer_free(copy.writer);
    if (status != BERGY_OK && copy.is_durable) {
        bg_storage_discard(request->storage, copy.description.path);
    }
    bg_pile_release(&copy.kept);
    bg_arena_release(&copy.arena);
    return status == BERGY_UNSUPPORTED ? BERGY_OK : status;
}

static bg_copy_survey survey_groups(const bg_footer *footer) {
    bg_copy_survey survey = {true, footer->group_count};
    for (size_t i = 0; i < footer->group_count && (i == 0 || i + 1 < footer->group_count); i++) {
        const int64_t size = bg_stored_group_size(&footer->groups[i]);
        survey.smallest_group_size = i ? BG_MIN(survey.smallest_group_size, size) : size;
    }
    return survey;
}

bergy_status bg_copy_survey_file(const bg_write_request *request, const bergy_file *file,
                                 bg_copy_survey *survey, bergy_error *error) {
    bg_arena arena = {0};
    bg_write_settings settings;
    bg_source_file source = {0};
    bergy_status status = bg_write_settings_init(&settings, request, &arena, error);
    if (status == BERGY_OK) {
        status = bg_source_file_open(&source, &settings, file, error);
    }
    *survey = status == BERGY_OK ? survey_groups(&source.parquet.footer) : (bg_copy_survey){0};
    bg_source_file_close(&source);
    bg_arena_release(&arena);
    return status == BERGY_UNSUPPORTED ? BERGY_OK : status;
}
