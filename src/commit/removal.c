/* Data manifests come first, since what stays of them decides which deletes dangle. Each kind is surveyed in
 * parallel, without metrics, and only the manifests that lose a file are then read whole and rewritten. */
#include "commit/removal.h"

#include "base/pool.h"
#include "commit/file_order.h"
#include "scan/delete_index.h"
#include "spec/metadata_columns.h"
#include "storage/location.h"

#include <inttypes.h>

typedef struct manifest_job {
    struct remover *remover;
    bg_manifest *manifest;
    bg_arena arena;
    bg_file_list gone;
    /* Of the data files that stay. The manifest's own minimum is too high in some writers' tables. */
    int64_t least_sequence_number;
    const char *new_path;
    bg_manifest_writer writer;
} manifest_job;

typedef struct remover {
    const bg_new_snapshot *snapshot;
    const bg_removal *removal;
    atomic_bool *was_removed;
    atomic_bool *path_stays; /* for the first removed file of each path: another entry has it too */
    atomic_bool *is_live;    /* for each required file */
    bool has_removed_data;
    int64_t least_sequence_number;
    manifest_job *jobs;
    size_t job_count;
} remover;

static bergy_status check_dangling(manifest_job *job, const bergy_file *entry, bool *dangles,
                                   bergy_error *error) {
    const remover *state = job->remover;
    /* Equality deletes spare the data of their own number. */
    const int64_t reach = entry->sequence_number - (entry->content == BG_CONTENT_EQUALITY_DELETES);
    *dangles = entry->sequence_number >= 0 && reach < state->least_sequence_number;

    bergy_file file = *entry;
    BG_TRY_ALLOC(bg_delete_note_referenced_file(&file, &job->arena), error);
    if (file.referenced_data_file && file.content == BG_CONTENT_POSITION_DELETES) {
        const size_t place = bg_files_find_path(state->removal->removed, file.referenced_data_file);
        *dangles |= place < state->removal->removed.count && !state->path_stays[place];
    }
    return BERGY_OK;
}

static bergy_status decide(manifest_job *job, const bergy_file *entry, bool *goes, bergy_error *error) {
    const remover *state = job->remover;
    const size_t place = bg_files_find_entry(state->removal->removed, entry);
    *goes = place < state->removal->removed.count;
    if (*goes) {
        state->was_removed[place] = true;
    }
    const bool may_dangle = !*goes && entry->content != BG_CONTENT_DATA && state->has_removed_data;
    return may_dangle ? check_dangling(job, entry, goes, error) : BERGY_OK;
}

static bergy_status note_staying_data(manifest_job *job, const bergy_file *entry, bergy_error *error) {
    const remover *state = job->remover;
    const bg_removal *removal = state->removal;
    job->least_sequence_number = BG_MIN(job->least_sequence_number, entry->sequence_number);

    const size_t place = bg_files_find_path(removal->removed, entry->path);
    if (place < removal->removed.count) {
        state->path_stays[place] = true;
    }
    if (bg_files_find_path(removal->refused, bg_location_key(entry->path)) < removal->refused.count) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "Cannot add files that are already referenced by table, files: %s", entry->path);
    }
    return BERGY_OK;
}

static bergy_status survey_entry(void *context, bg_entry_status status, const bergy_file *entry,
                                 bergy_error *error) {
    manifest_job *job = context;
    if (status == BG_ENTRY_DELETED) {
        return BERGY_OK;
    }
    const bg_file_list required = job->remover->removal->required;
    const size_t place = bg_files_find_entry(required, entry);
    if (place < required.count) {
        job->remover->is_live[place] = true;
    }

    bool goes;
    BG_TRY(decide(job, entry, &goes, error));
    if (!goes) {
        return entry->content == BG_CONTENT_DATA ? note_staying_data(job, entry, error) : BERGY_OK;
    }
    bergy_file kept = *entry;
    kept.metric_count = 0;
    BG_TRY_ALLOC(bg_file_keep(&kept, &job->arena) && bg_file_list_add(&job->gone, &kept, &job->arena), error);
    return BERGY_OK;
}

static bergy_status survey_manifest(void *context, size_t index, bergy_error *error) {
    static const int32_t path_id = BG_ID_DELETED_FILE_PATH;
    const remover *state = context;
    manifest_job *job = &state->jobs[index];
    const bg_entry_visitor visitor = {survey_entry, job, false, &path_id, job->manifest->holds_deletes};
    return bg_manifest_read(state->snapshot->transaction->table->storage, state->snapshot->table,
                            job->manifest, &visitor, error);
}

static bergy_status rewrite_entry(void *context, bg_entry_status status, const bergy_file *entry,
                                  bergy_error *error) {
    manifest_job *job = context;
    if (status == BG_ENTRY_DELETED) {
        return BERGY_OK;
    }
    bool goes;
    BG_TRY(decide(job, entry, &goes, error));
    return bg_manifest_writer_add(&job->writer, goes ? BG_ENTRY_DELETED : BG_ENTRY_EXISTING, entry, error);
}

static bergy_status rewrite_manifest(void *context, size_t index, bergy_error *error) {
    const remover *state = context;
    const bg_new_snapshot *snapshot = state->snapshot;
    const bg_storage *storage = snapshot->transaction->table->storage;
    manifest_job *job = &state->jobs[index];
    if (job->gone.count == 0) {
        return BERGY_OK;
    }

    const bg_entry_visitor visitor = {rewrite_entry, job, .wants_all_metrics = true};
    bergy_status status;
    BG_TRY_OR_DONE(bg_manifest_writer_open(&job->writer, snapshot->table, job->gone.items->spec,
                                           job->manifest->holds_deletes, snapshot->id, &job->arena, error));
    BG_TRY_OR_DONE(bg_manifest_read(storage, snapshot->table, job->manifest, &visitor, error));
    BG_TRY_OR_DONE(bg_manifest_writer_finish(&job->writer, storage, job->new_path, error));
    *job->manifest = job->writer.manifest;

done:
    bg_manifest_writer_release(&job->writer);
    return status;
}

static bergy_status run_jobs(remover *state, bg_file_list *gone, bergy_error *error) {
    BG_TRY(bg_parallel_requests(state->job_count, survey_manifest, state, error));
    for (manifest_job *job = state->jobs; job < state->jobs + state->job_count; job++) {
        if (job->gone.count > 0) {
            BG_TRY(bg_new_snapshot_name_manifest(state->snapshot, &job->new_path, error));
        }
        for (size_t i = 0; i < job->gone.count; i++) {
            BG_TRY_ALLOC(bg_file_list_add(gone, &job->gone.items[i], state->snapshot->arena), error);
        }
        state->least_sequence_number = BG_MIN(state->least_sequence_number, job->least_sequence_number);
    }
    return bg_parallel_requests(state->job_count, rewrite_manifest, state, error);
}

static bergy_status filter_manifests(remover *state, const bg_manifest_list *manifests, bool holds_deletes,
                                     bg_file_list *gone, bergy_error *error) {
    state->job_count = 0;
    for (size_t i = 0; i < manifests->count; i++) {
        if (manifests->items[i].holds_deletes == holds_deletes) {
            state->jobs[state->job_count++] =
                (manifest_job){state, &manifests->items[i], .least_sequence_number = INT64_MAX};
        }
    }
    const bergy_status status = run_jobs(state, gone, error);
    for (size_t i = 0; i < state->job_count; i++) {
        bg_arena_absorb(state->snapshot->arena, &state->jobs[i].arena);
    }
    return status;
}

static bergy_status check_found(const bg_new_snapshot *snapshot, bg_file_list files,
                                const atomic_bool *is_found, bool only_data, bergy_error *error) {
    for (size_t i = 0; i < files.count; i++) {
        const bool is_needed = !only_data || files.items[i].content == BG_CONTENT_DATA;
        if (is_needed && !is_found[bg_files_find_entry(files, &files.items[i])]) {
            return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                           "another writer changed %s meanwhile: its snapshot %" PRId64 " no longer has %s",
                           snapshot->transaction->table->name, snapshot->parent ? snapshot->parent->id : 0,
                           files.items[i].path);
        }
    }
    return BERGY_OK;
}

bergy_status bg_remove_files(const bg_new_snapshot *snapshot, const bg_removal *removal,
                             bg_manifest_list *manifests, bg_file_list *gone, bergy_error *error) {
    bg_arena *arena = snapshot->arena;
    remover state = {
        snapshot,
        removal,
        BG_NEW(arena, atomic_bool, removal->removed.count),
        BG_NEW(arena, atomic_bool, removal->removed.count),
        BG_NEW(arena, atomic_bool, removal->required.count),
        .least_sequence_number = removal->least_added_sequence_number,
        .jobs = BG_NEW(arena, manifest_job, manifests->count),
    };
    BG_TRY_ALLOC(state.was_removed && state.path_stays && state.is_live && state.jobs, error);

    bool names_data = removal->required.count > 0 || removal->refused.count > 0;
    for (size_t i = 0; i < removal->removed.count; i++) {
        names_data |= removal->removed.items[i].content == BG_CONTENT_DATA;
    }
    if (names_data) {
        BG_TRY(filter_manifests(&state, manifests, false, gone, error));
    }
    state.has_removed_data = gone->count > 0;
    if (removal->removed.count > 0) {
        BG_TRY(filter_manifests(&state, manifests, true, gone, error));
    }
    BG_TRY(check_found(snapshot, removal->removed, state.was_removed, removal->tolerates_missing_deletes,
                       error));
    return check_found(snapshot, removal->required, state.is_live, false, error);
}
