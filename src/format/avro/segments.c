#include "format/avro/segments.h"

#include "base/limits.h"

/* One read of this much finds most headers. */
#define HEADER_SIZE ((int64_t)(64 * BG_KIB))
#define MAX_BLOCK_HEAD_SIZE 20 /* two longs */

/* Adds the bytes up to an offset, or to the end of the file, to the rest. */
static bergy_status read_until(bg_avro_file *file, int64_t offset, bergy_error *error) {
    const size_t size = (size_t)BG_MAX(BG_MIN(offset, file->input->size) - file->read_until, 0);
    void *to = bg_pile_reserve(&file->rest, size);
    BG_TRY_ALLOC(to, error);
    BG_TRY(bg_input_read(file->input, file->read_until, size, to, error));
    file->rest.size += size;
    file->read_until += (int64_t)size;
    file->counters->bytes_read += (int64_t)size;
    return BERGY_OK;
}

/* Moves the bytes of the rest that lie before `at` to a pile of their own. */
static bergy_status split_rest(bg_avro_file *file, const uint8_t *at, bg_pile *before, bergy_error *error) {
    const size_t size = (size_t)(at - file->rest.block->data);
    bg_pile after = {0};
    if (size == 0) {
        return BERGY_OK;
    }
    BG_TRY_ALLOC(bg_pile_append(&after, at, file->rest.size - size), error);
    *before = (bg_pile){file->rest.block, size};
    file->rest = after;
    return BERGY_OK;
}

static bergy_status read_header(bg_avro_file *file, bergy_error *error) {
    for (int64_t size = HEADER_SIZE;; size *= 4) {
        BG_TRY(read_until(file, size, error));
        const bergy_status status = bg_avro_reader_open(&file->header, bg_pile_bytes(&file->rest), error);
        const bool may_be_longer = status == BERGY_CORRUPT && file->header.file.failed &&
                                   size < BG_MIN(file->input->size, (int64_t)BG_MAX_METADATA_SIZE);
        if (!may_be_longer) {
            return status;
        }
        bg_avro_reader_release(&file->header);
    }
}

/* A file that is cut between two blocks is whole to Avro. */
static bergy_status check_end(const bg_avro_file *file, bergy_error *error) {
    if (file->rest.size > 0) {
        return bg_avro_fail_damaged(error);
    }
    if (file->row_count < file->listed->record_count && file->input->size < file->listed->file_size) {
        return BG_FAIL(error, BERGY_CORRUPT, "the Avro file is cut off: it has %lld of its %lld rows",
                       (long long)file->row_count, (long long)file->listed->record_count);
    }
    return BERGY_OK;
}

bergy_status bg_avro_file_open(bg_avro_file *file, bg_input *input, const bergy_file *listed,
                               bg_read_counters *counters, bergy_error *error) {
    *file = (bg_avro_file){input, counters, listed, .lock = PTHREAD_MUTEX_INITIALIZER};
    counters->files_opened++;
    BG_TRY(read_header(file, error));
    BG_TRY_ALLOC(bg_arena_keep_bytes(&file->header.arena, &file->header.sync), error);

    bg_pile header = {0};
    BG_TRY(split_rest(file, file->header.file.at, &header, error));
    file->data_start = (int64_t)header.size;
    bg_pile_release(&header);

    const size_t size = (size_t)(input->size - file->data_start);
    file->segment_count = (size + BG_AVRO_SEGMENT_SIZE - 1) / BG_AVRO_SEGMENT_SIZE;
    file->segments = bg_calloc(file->segment_count, sizeof *file->segments);
    BG_TRY_ALLOC(file->segments, error);
    return size == 0 ? check_end(file, error) : BERGY_OK;
}

/* By what it declares, before its bytes are gathered. */
static bergy_status check_next_block(const bg_avro_file *file, bg_avro_cursor in, bergy_error *error) {
    const ptrdiff_t available = in.end - in.at;
    bg_avro_read_long(&in); /* its count of records */
    const int64_t size = bg_avro_read_long(&in);
    const bool is_cut_short = in.failed && available < MAX_BLOCK_HEAD_SIZE;
    if (is_cut_short || (!in.failed && size >= 0 && size <= (int64_t)BG_MAX_METADATA_SIZE)) {
        return BERGY_OK;
    }
    return in.failed || size < 0 || size > file->input->size
               ? bg_avro_fail_damaged(error)
               : BG_FAIL(error, BERGY_UNSUPPORTED, "an Avro block has more than the limit of %zu bytes",
                         BG_MAX_METADATA_SIZE);
}

static bergy_status read_segment(bg_avro_file *file, bergy_error *error) {
    bg_avro_segment *segment = &file->segments[file->next_segment++];
    BG_TRY(read_until(file, file->data_start + (int64_t)(file->next_segment * BG_AVRO_SEGMENT_SIZE), error));
    segment->first_position = file->row_count;

    const uint8_t *rest = file->rest.block->data;
    bg_avro_cursor whole = {rest, rest + file->rest.size};
    for (bg_avro_cursor in = whole; in.at < in.end; whole = in) {
        bg_avro_block block = {0};
        const bool is_sound = bg_avro_read_block(&in, file->header.sync, &block);
        if (in.failed) {
            break;
        }
        if (!is_sound || !BG_ADD_FITS(file->row_count, block.record_count, &file->row_count)) {
            return bg_avro_fail_damaged(error);
        }
    }
    segment->row_count = file->row_count - segment->first_position;
    BG_TRY(check_next_block(file, whole, error));
    BG_TRY(split_rest(file, whole.at, &segment->blocks, error));
    return file->next_segment == file->segment_count ? check_end(file, error) : BERGY_OK;
}

bergy_status bg_avro_file_take_segment(bg_avro_file *file, size_t index, bg_avro_segment *segment,
                                       bergy_error *error) {
    pthread_mutex_lock(&file->lock);
    while (!file->has_failed && file->next_segment <= index) {
        file->has_failed = read_segment(file, &file->failure) != BERGY_OK;
    }
    *segment = file->segments[index];
    file->segments[index] = (bg_avro_segment){0};
    const bergy_status status = file->has_failed ? bg_error_copy(error, &file->failure) : BERGY_OK;
    pthread_mutex_unlock(&file->lock);
    return status;
}

void bg_avro_file_close(bg_avro_file *file) {
    for (size_t i = 0; i < file->next_segment; i++) {
        bg_pile_release(&file->segments[i].blocks);
    }
    bg_free(file->segments);
    bg_pile_release(&file->rest);
    bg_avro_reader_release(&file->header);
    pthread_mutex_destroy(&file->lock);
    bg_input_close(file->input);
}
