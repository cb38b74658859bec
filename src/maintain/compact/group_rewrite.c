/* Rewriting one group. Files with large row groups are copied from their pages. The others are read and
 * written, which joins their row groups, and what that leaves short of a whole file is copied along with the
 * rest. */
#include "column/mask.h"
#include "maintain/compact/groups.h"
#include "scan/deletes/hidden.h"
#include "write/copy.h"
#include "write/keys.h"

#include <inttypes.h>

/* A row group of either size is large. */
#define LARGE_GROUP_SIZE ((int64_t)(4 * BG_MIB))
#define LARGE_GROUP_ROWS 500000
/* A writer ends a file a little short of its target. */
#define TARGET_HEADROOM 1.12
/* A source is not cut for less than this share of a file. */
#define LEAST_CUT 0.1

typedef struct job {
    const bg_rewrite *rewrite;
    const bg_compaction_settings *settings;
    bg_write_request request;
    bg_file_group *group;
    bergy_error *error;

    bg_scan_task *copied;
    size_t copied_count;
    uint64_t **live; /* for each copied task: its rows that are not deleted, or NULL for all */
} job;

static bergy_status note_written(const job *work, bg_written_files files) {
    bergy_status status = BERGY_OK;
    for (size_t i = 0; i < files.count; i++) {
        if (!bg_file_list_add(&work->group->written, &files.files[i], &work->group->arena)) {
            bg_storage_discard(work->request.storage, files.files[i].path);
            status = BG_FAIL_MEMORY(work->error);
        }
    }
    return status;
}

void bg_file_group_discard(const bg_storage *storage, bg_file_group *group) {
    for (size_t i = 0; i < group->written.count; i++) {
        bg_storage_discard(storage, group->written.items[i].path);
    }
    group->written = (bg_file_list){0};
}

static bg_read_request reading_of(const job *work, const bg_scan_task *tasks, size_t count) {
    bg_read_request request = work->rewrite->target.reading;
    request.tasks = tasks;
    request.task_count = count;
    request.projection = work->request.schema;
    request.limit = -1;
    return request;
}

static bergy_status pump(bg_batch_source *source, bg_writer *writer, bergy_error *error) {
    for (;;) {
        bg_column batch = {0};
        const bergy_status status = source->next(source, &batch, error);
        if (status == BERGY_OK && batch.length == 0) {
            return BERGY_OK;
        }
        BG_TRY(bg_push_column(writer, status, &batch, error));
    }
}

static bergy_status read_and_write(const job *work, const bg_scan_task *tasks, size_t count) {
    const bg_read_request reading = reading_of(work, tasks, count);
    bg_batch_source *source;
    BG_TRY(bg_read_open(&reading, &source, work->error));

    bg_writer *writer = NULL;
    bg_written_files written;
    bergy_status status;
    BG_TRY_OR_DONE(bg_writer_create(&work->request, source->schema, &writer, work->error));
    BG_TRY_OR_DONE(pump(source, writer, work->error));
    BG_TRY_OR_DONE(bg_writer_finish(writer, &work->group->arena, &written, work->error));
    status = note_written(work, written);

done:
    bg_writer_free(writer);
    source->free(source);
    return status;
}

static bergy_status has_large_row_groups(const job *work, const bg_scan_task *task, bool *has) {
    const bergy_file *file = &task->file;
    *has = false;
    if (bg_task_has_equality_deletes(task) ||
        (file->file_size < LARGE_GROUP_SIZE && file->record_count < LARGE_GROUP_ROWS)) {
        return BERGY_OK;
    }
    bg_copy_survey survey;
    BG_TRY(bg_copy_survey_file(&work->request, file, &survey, work->error));
    *has = survey.can_copy && survey.row_group_count > 0 &&
           (survey.smallest_group_size >= LARGE_GROUP_SIZE ||
            file->record_count / (int64_t)survey.row_group_count >= LARGE_GROUP_ROWS);
    return BERGY_OK;
}

/* Reads and writes the files that are not to be copied. */
static bergy_status sort_out_files(job *work) {
    bg_file_group *group = work->group;
    bg_scan_task *others = BG_NEW(&group->arena, bg_scan_task, group->count);
    work->copied = BG_NEW(&group->arena, bg_scan_task, group->count + 1);
    work->live = BG_NEW(&group->arena, uint64_t *, group->count + 1);
    BG_TRY_ALLOC(others && work->copied && work->live, work->error);

    size_t other_count = 0;
    for (size_t i = 0; i < group->count; i++) {
        bool is_copied;
        BG_TRY(has_large_row_groups(work, &group->tasks[i], &is_copied));
        *(is_copied ? &work->copied[work->copied_count++] : &others[other_count++]) = group->tasks[i];
    }
    return other_count > 0 ? read_and_write(work, others, other_count) : BERGY_OK;
}

static double live_size(const job *work, size_t index) {
    const bergy_file *file = &work->copied[index].file;
    const size_t count = (size_t)file->record_count;
    return (double)file->file_size *
           (work->live[index] ? (double)bg_mask_count(work->live[index], count) / (double)count : 1);
}

/* A source's live rows from `first` up to `end`. */
static bergy_status make_piece(const job *work, size_t index, size_t first, size_t end, bg_arena *arena,
                               bg_copy_source *piece) {
    const bergy_file *file = &work->copied[index].file;
    const uint64_t *live = work->live[index];
    *piece = (bg_copy_source){file, live};
    if (first == 0 && end == (size_t)file->record_count) {
        return BERGY_OK;
    }

    uint64_t *kept = BG_NEW(arena, uint64_t, bg_mask_words((size_t)file->record_count));
    BG_TRY_ALLOC(kept, work->error);
    bg_mask_push_run(kept, first, true, end - first);
    for (size_t word = 0; live && word < bg_mask_words(end); word++) {
        kept[word] &= live[word];
    }
    piece->kept = kept;
    return BERGY_OK;
}

/* Where the copying has got to. */
typedef struct cursor {
    size_t source;
    size_t row;
    double size_left;
    int64_t files_left;
} cursor;

/* Copies a share of what is left to a new file. `is_done` stays true unless the format forbids that. */
static bergy_status copy_one_file(const job *work, cursor *at, bg_arena *scratch, bool *is_done) {
    bg_copy_source *pieces = BG_NEW(scratch, bg_copy_source, work->copied_count);
    BG_TRY_ALLOC(pieces, work->error);
    const bool is_last = at->files_left <= 1;
    const double size = is_last ? 0 : at->size_left / (double)at->files_left--;
    size_t count = 0;
    for (double room = size;
         at->source < work->copied_count && (is_last || count == 0 || room > size * LEAST_CUT);) {
        const size_t total = (size_t)work->copied[at->source].file.record_count;
        const double row_size = live_size(work, at->source) / (double)total;
        const bool fits = is_last || (double)(total - at->row) * row_size <= room + size * LEAST_CUT;
        const size_t end = fits ? total : BG_MIN(total, at->row + 1 + (size_t)(room / row_size));
        BG_TRY(make_piece(work, at->source, at->row, end, scratch, &pieces[count++]));
        room -= (double)(end - at->row) * row_size;
        at->size_left -= (double)(end - at->row) * row_size;
        at->source += end == total;
        at->row = end == total ? 0 : end;
    }

    bg_written_files written;
    BG_TRY(bg_copy_rows(&work->request, pieces, count, &work->group->arena, &written, work->error));
    *is_done = written.count > 0;
    return note_written(work, written);
}

static bergy_status copy_files(const job *work, bool *is_done) {
    const bg_read_request reading = reading_of(work, work->copied, work->copied_count);
    BG_TRY(bg_load_hidden_rows(&reading, work->live, work->error));
    double total = 0;
    for (size_t i = 0; i < work->copied_count; i++) {
        if (work->live[i]) {
            bg_mask_invert(work->live[i], (size_t)work->copied[i].file.record_count);
        }
        total += live_size(work, i);
    }

    cursor at = {.size_left = total, .files_left = bg_compaction_file_count(work->settings, (int64_t)total)};
    for (*is_done = true; *is_done && at.source < work->copied_count;) {
        bg_arena scratch = {0};
        const bergy_status status = copy_one_file(work, &at, &scratch, is_done);
        bg_arena_release(&scratch);
        BG_TRY(status);
    }
    return BERGY_OK;
}

static bergy_status pack(job *work) {
    bg_file_group *group = work->group;
    BG_TRY(sort_out_files(work));
    if (work->copied_count == 0) {
        return BERGY_OK;
    }

    const char *passing = NULL;
    if (group->written.count > 0 &&
        group->written.items[group->written.count - 1].file_size < work->settings->min_size) {
        bg_scan_task *rest = &work->copied[work->copied_count++];
        rest->file = group->written.items[--group->written.count];
        rest->file.first_row_id = BG_ROW_IDS_PENDING;
        passing = rest->file.path;
    }
    bool is_done = false;
    const bergy_status status = copy_files(work, &is_done);
    if (passing) {
        bg_storage_discard(work->request.storage, passing);
    }
    if (status != BERGY_OK || is_done) {
        return status;
    }
    bg_file_group_discard(work->request.storage, group);
    return read_and_write(work, group->tasks, group->count);
}

/* Files get a little more than their share, so that no small one is left over. */
static bergy_status set_target_size(job *work) {
    const bg_compaction_settings *settings = work->settings;
    bg_arena *arena = &work->group->arena;
    const double share =
        (double)work->group->live_size / (double)bg_compaction_file_count(settings, work->group->live_size);
    const double largest = ((double)settings->target_size + (double)settings->max_size) / 2;
    const int64_t size = BG_MAX(settings->target_size, (int64_t)BG_MIN(share * TARGET_HEADROOM, largest));

    bergy_properties *properties = BG_NEW(arena, bergy_properties, 1);
    BG_TRY_ALLOC(properties && bg_properties_set_all(properties, arena, work->request.properties) &&
                     bg_properties_set(properties, arena, BG_KEY_TARGET_FILE_SIZE,
                                       bg_arena_format(arena, "%" PRId64, size)),
                 work->error);
    work->request.properties = properties;
    return BERGY_OK;
}

bergy_status bg_rewrite_file_group(const bg_rewrite *rewrite, const bg_compaction_settings *settings,
                                   const bg_write_request *request, bg_file_group *group,
                                   bergy_error *error) {
    job work = {rewrite, settings, *request, group, error};
    BG_TRY(set_target_size(&work));
    if (group->changes_spec || request->other_order || request->sort_order->field_count > 0) {
        return read_and_write(&work, group->tasks, group->count);
    }

    const bergy_status status = pack(&work);
    for (size_t i = 0; i < work.copied_count; i++) {
        bg_free(work.live[i]);
    }
    return status;
}
