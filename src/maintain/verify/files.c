/* Verifying data and delete files, a batch at a time. */
#include "base/pool.h"
#include "maintain/verify/verification.h"

#include <inttypes.h>

#define BATCH_COUNT 1024
/* A larger file keeps all threads busy by itself. */
#define SMALL_FILE_SIZE (16 * BG_MIB)
/* About what a file takes once decoded, for each of its bytes. */
#define MEMORY_PER_BYTE 32

static bergy_status inspect_file(bg_verification *state, bg_waiting_file *waiting, bergy_error *error) {
    BG_TRY(bg_verification_go_on(state, error));
    BG_TRY(
        bg_verify_size(state->storage, waiting->file.path, waiting->file.file_size, &waiting->causes, error));
    return state->options.is_deep && waiting->columns ? bg_verify_content(state, waiting, error) : BERGY_OK;
}

static bergy_status check_file(bg_verification *state, bg_waiting_file *waiting, bergy_error *error) {
    bergy_error failure;
    const bergy_status status = inspect_file(state, waiting, &failure);
    return bg_causes_absorb(&waiting->causes, waiting->file.path, status, &failure, error);
}

static bool is_checked_alone(const bg_verification *state, const bergy_file *file) {
    const size_t share = bergy_runtime_memory_limit() / bergy_runtime_threads() / MEMORY_PER_BYTE;
    return state->options.is_deep && file->file_size > (int64_t)BG_MIN(share, SMALL_FILE_SIZE);
}

static bergy_status check_small_file(void *context, size_t index, bergy_error *error) {
    bg_verification *state = context;
    bg_waiting_file *waiting = &state->batch[index];
    return is_checked_alone(state, &waiting->file) ? BERGY_OK : check_file(state, waiting, error);
}

bergy_status bg_verify_batch(bg_verification *state) {
    BG_TRY(bg_parallel_requests(state->batch_count, check_small_file, state, &state->error));
    for (size_t i = 0; i < state->batch_count; i++) {
        bg_waiting_file *waiting = &state->batch[i];
        BG_TRY(is_checked_alone(state, &waiting->file) ? check_file(state, waiting, &state->error)
                                                       : BERGY_OK);
        BG_TRY(bg_verification_tell(state, waiting->file.path, &waiting->causes));
    }
    bg_arena_release(&state->batch_arena);
    state->batch = NULL;
    state->batch_count = 0;
    return bg_verification_go_on(state, &state->error);
}

/* Each manifest has its own copy of an entry, and any of them may be wrong. */
static void describe_entry(bg_buffer *key, const bergy_file *file) {
    bg_buffer_append_format(key, "entry %s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %d ", file->path,
                            file->content_offset, file->content_size, file->file_size, file->record_count,
                            file->spec->id);
    bg_partition_append_path(key, file->spec, file->partition);
    for (size_t i = 0; i < file->metric_count; i++) {
        const bg_column_metrics *column = &file->metrics[i];
        const int64_t numbers[] = {column->field_id, column->value_count, column->null_count,
                                   column->nan_count, (int64_t)column->lower_bound.size};
        bg_buffer_append(key, numbers, sizeof numbers);
        bg_buffer_append(key, column->lower_bound.data, column->lower_bound.size);
        bg_buffer_append(key, column->upper_bound.data, column->upper_bound.size);
    }
}

bergy_status bg_verify_entry(bg_verification *state, const bergy_file *file, const bg_type *columns) {
    bg_buffer key = {0};
    bool is_new;
    bg_buffer_append_format(&key, "file %s %" PRId64, file->path, file->content_offset);
    BG_TRY(bg_verification_meet(state, &key, &is_new));
    *(file->content == BG_CONTENT_DATA ? &state->report.data_files : &state->report.delete_files) += is_new;
    describe_entry(&key, file);
    BG_TRY(bg_verification_meet(state, &key, &is_new));
    return is_new ? bg_verify_file(state, file, columns) : BERGY_OK;
}

bergy_status bg_verify_file(bg_verification *state, const bergy_file *file, const bg_type *columns) {
    state->batch = state->batch ? state->batch : BG_NEW(&state->batch_arena, bg_waiting_file, BATCH_COUNT);
    BG_TRY_ALLOC(state->batch, &state->error);
    bg_waiting_file *waiting = &state->batch[state->batch_count++];
    *waiting = (bg_waiting_file){*file, columns};
    BG_TRY_ALLOC(!columns || bg_file_keep(&waiting->file, &state->batch_arena), &state->error);
    return state->batch_count == BATCH_COUNT ? bg_verify_batch(state) : BERGY_OK;
}
