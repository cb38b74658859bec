#include "format/parquet/read/file.h"

/* One read of this much finds most footers. */
#define TAIL_SIZE ((int64_t)(64 * BG_KIB))

bool bg_parquet_file_holds(const bg_parquet_file *file, bg_file_range range) {
    return range.offset >= 0 && range.size >= 0 && range.offset <= file->input->size &&
           range.size <= file->input->size - range.offset;
}

bg_bytes bg_window_from(const bg_window *window, int64_t offset) {
    const bg_bytes bytes = window->held.bytes;
    if (!bytes.data || offset < window->offset || (size_t)(offset - window->offset) > bytes.size) {
        return (bg_bytes){0};
    }
    const size_t passed = (size_t)(offset - window->offset);
    return bg_bytes_of(bytes.data + passed, bytes.size - passed);
}

bg_bytes bg_window_part(const bg_window *window, bg_file_range range) {
    return bg_bytes_of(window->held.bytes.data + (range.offset - window->offset), (size_t)range.size);
}

static bool covers(const bg_window *window, bg_file_range range) {
    const bg_bytes bytes = bg_window_from(window, range.offset);
    return bytes.data && bytes.size >= (size_t)range.size;
}

static bergy_status read_window(const bg_parquet_file *file, bg_file_range range, bg_bytes start,
                                bg_window *window, bergy_error *error) {
    const size_t missing = (size_t)range.size - start.size;
    file->counters->bytes_read += (int64_t)missing;
    if (file->input->storage->borrow) {
        bg_held_bytes *held = &window->held;
        BG_TRY(file->input->storage->borrow(file->input, range, &held->block, &held->bytes.data, error));
        if (held->block) {
            held->bytes.size = (size_t)range.size;
            return BERGY_OK;
        }
    }

    BG_TRY(bg_held_create(&window->held, (size_t)range.size, error));
    uint8_t *to = window->held.block->data;
    if (start.size > 0) {
        memcpy(to, start.data, start.size);
    }
    return bg_input_read(file->input, range.offset + (int64_t)start.size, missing, to + start.size, error);
}

bergy_status bg_parquet_file_fetch(const bg_parquet_file *file, bg_file_range range, int64_t ahead,
                                   bg_window *window, bergy_error *error) {
    if (!bg_parquet_file_holds(file, range)) {
        return BG_FAIL(error, BERGY_CORRUPT,
                       "the file refers to bytes outside itself: it is damaged or cut off");
    }
    if (covers(window, range)) {
        return BERGY_OK;
    }

    bg_window fetched = {.offset = range.offset};
    if (covers(&file->tail, range)) {
        fetched = (bg_window){bg_held_share(file->tail.held), file->tail.offset};
    } else {
        range.size += BG_MIN(BG_MAX(ahead, 0), file->input->size - range.offset - range.size);
        const bergy_status status =
            read_window(file, range, bg_window_from(window, range.offset), &fetched, error);
        if (status != BERGY_OK) {
            bg_held_release(&fetched.held);
            return status;
        }
    }
    bg_held_release(&window->held);
    *window = fetched;
    return BERGY_OK;
}

static bergy_status fetch_tail(bg_parquet_file *file, int64_t size, bg_bytes *tail, bergy_error *error) {
    const bg_file_range range = {file->input->size - size, size};
    BG_TRY(bg_parquet_file_fetch(file, range, 0, &file->tail, error));
    *tail = bg_window_part(&file->tail, range);
    return BERGY_OK;
}

static bergy_status fetch_footer(bg_parquet_file *file, bg_bytes *footer, bergy_error *error) {
    const int64_t room = file->input->size - BG_PARQUET_MAGIC_SIZE - BG_PARQUET_TAIL_SIZE;
    if (room < 0) {
        return BG_FAIL(error, BERGY_CORRUPT, "the file is cut off, or is not Parquet: it is too short");
    }
    bg_bytes tail = {0};
    BG_TRY(fetch_tail(file, BG_MIN(file->input->size, TAIL_SIZE), &tail, error));

    const bg_bytes magic = bg_bytes_of(tail.data + tail.size - BG_PARQUET_MAGIC_SIZE, BG_PARQUET_MAGIC_SIZE);
    if (bg_bytes_equal(magic, bg_bytes_of_text(BG_PARQUET_ENCRYPTED_MAGIC))) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the file is encrypted, which is not supported");
    }
    if (!bg_bytes_equal(magic, bg_bytes_of_text(BG_PARQUET_MAGIC))) {
        return BG_FAIL(error, BERGY_CORRUPT,
                       "the file is cut off, or is not Parquet: it does not end with %s", BG_PARQUET_MAGIC);
    }

    const uint32_t size = bg_load_u32(tail.data + tail.size - BG_PARQUET_TAIL_SIZE);
    if (size > room) {
        return BG_FAIL(error, BERGY_CORRUPT, "the Parquet footer is damaged: it is larger than the file");
    }
    BG_TRY(fetch_tail(file, (int64_t)size + BG_PARQUET_TAIL_SIZE, footer, error));
    footer->size = size;
    return BERGY_OK;
}

static bergy_status check_groups(const bg_parquet_file *file, bergy_error *error) {
    int64_t row_count = 0;
    for (size_t i = 0; i < file->footer.group_count; i++) {
        const bg_group_metadata *group = &file->footer.groups[i];
        if (group->chunk_count != file->schema.column_count || group->row_count < 0 ||
            !BG_ADD_FITS(row_count, group->row_count, &row_count)) {
            return BG_FAIL(error, BERGY_CORRUPT, "the Parquet footer is damaged in row group %zu", i);
        }
    }
    return BERGY_OK;
}

bergy_status bg_parquet_file_open(bg_parquet_file *file, bg_input *input, bg_read_counters *counters,
                                  bergy_error *error) {
    file->input = input;
    file->counters = counters;
    counters->files_opened++;

    bg_bytes footer = {0};
    BG_TRY(fetch_footer(file, &footer, error));
    BG_TRY(bg_footer_parse(footer, &file->arena, &file->footer, error));
    BG_TRY(bg_stored_schema_build(&file->footer, &file->arena, &file->schema, error));
    return check_groups(file, error);
}

void bg_parquet_file_close(bg_parquet_file *file) {
    bg_input_close(file->input);
    bg_held_release(&file->tail.held);
    bg_arena_release(&file->arena);
}
