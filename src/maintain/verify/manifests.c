/* Verifying a manifest against what its list says of it. */
#include "base/pool.h"
#include "maintain/verify/bounds.h"
#include "maintain/verify/verification.h"

#include <inttypes.h>

#define BATCH_COUNT 64
/* About what a manifest's entries take once decoded, for each of its bytes. */
#define MEMORY_PER_BYTE 32

typedef struct bg_manifest_check {
    bg_verification *state;
    bg_manifest listed;
    const bg_table_view *view;

    bg_arena arena;
    bg_file_list files;
    bg_manifest counted;
    bool has_stray_entry;
    bg_causes causes;
} manifest_check;

static bool summary_holds(const bg_field_summary *summary, const bg_type *type, const bg_value *value) {
    if (value->is_null) {
        return summary->contains_null;
    }
    if (bg_value_is_nan(type, value)) {
        return summary->contains_nan != 0;
    }
    if (!summary->lower_bound.data && !summary->upper_bound.data) {
        return !summary->contains_null; /* which would say that all are null */
    }
    /* Writers disagree on the order of UUIDs. */
    const bg_bounds bounds = bg_bounds_read(type, summary->lower_bound, summary->upper_bound);
    return type->id == BG_UUID || bg_bounds_hold(&bounds, type, value);
}

static void check_summaries(manifest_check *check, const bergy_file *file) {
    const bg_partition_spec *spec = file->spec;
    for (size_t i = 0; check->listed.summary_count == spec->field_count && i < spec->field_count; i++) {
        const bg_partition_field *field = &spec->fields[i];
        if (!check->has_stray_entry && field->result_type && field->transform.kind != BG_VOID &&
            !summary_holds(&check->listed.summaries[i], field->result_type, &file->partition[i])) {
            check->has_stray_entry = true;
            BG_ADD_CAUSE(&check->causes, "the manifest list's summary of partition field '%s' leaves out %s",
                         field->name, file->path);
        }
    }
}

static bergy_status check_entry(void *context, bg_entry_status status, const bergy_file *file,
                                bergy_error *error) {
    manifest_check *check = context;
    bg_manifest_count(&check->counted, status, file);
    if (status == BG_ENTRY_DELETED) {
        return BERGY_OK;
    }
    if (check->state->options.is_deep) {
        check_summaries(check, file);
    }
    bergy_file copy = *file;
    BG_TRY_ALLOC(bg_file_keep(&copy, &check->arena) && bg_file_list_add(&check->files, &copy, &check->arena),
                 error);
    return BERGY_OK;
}

static void check_counts(manifest_check *check) {
    static const char *const words[] = {
        [BG_ENTRY_EXISTING] = "existing", [BG_ENTRY_ADDED] = "added", [BG_ENTRY_DELETED] = "deleted"};
    const bg_manifest *counted = &check->counted;
    const bg_manifest *listed = &check->listed;
    for (size_t i = 0; i < BG_ENTRY_STATUS_COUNT; i++) {
        if (counted->file_counts[i] != listed->file_counts[i] ||
            counted->row_counts[i] != listed->row_counts[i]) {
            BG_ADD_CAUSE(&check->causes,
                         "its %s entries count %" PRId64 " files and %" PRId64
                         " rows, but the manifest list says %" PRId64 " and %" PRId64,
                         words[i], counted->file_counts[i], counted->row_counts[i], listed->file_counts[i],
                         listed->row_counts[i]);
        }
    }
}

static bergy_status read_manifest(manifest_check *check, bergy_error *error) {
    bg_verification *state = check->state;
    const bg_entry_visitor visitor = {check_entry, check, .wants_all_metrics = state->options.is_deep};
    BG_TRY(bg_verification_go_on(state, error));
    BG_TRY(bg_verify_size(state->storage, check->listed.path, check->listed.length, &check->causes, error));
    BG_TRY(bg_manifest_read(state->storage, check->view->table, &check->listed, &visitor, error));
    if (state->options.is_deep) {
        check_counts(check);
    }
    return BERGY_OK;
}

static bergy_status check_manifest(void *context, size_t index, bergy_error *error) {
    manifest_check *check = (manifest_check *)context + index;
    bergy_error failure;
    const bergy_status status = read_manifest(check, &failure);
    return bg_causes_absorb(&check->causes, check->listed.path, status, &failure, error);
}

void bg_release_manifest_batch(bg_verification *state) {
    for (size_t i = 0; i < state->manifest_count; i++) {
        bg_buffer_release(&state->manifests[i].causes);
        bg_arena_release(&state->manifests[i].arena);
    }
    state->manifest_count = 0;
}

bergy_status bg_verify_manifest_batch(bg_verification *state) {
    BG_TRY(bg_parallel_requests(state->manifest_count, check_manifest, state->manifests, &state->error));
    for (size_t i = 0; i < state->manifest_count; i++) {
        manifest_check *check = &state->manifests[i];
        BG_TRY(bg_verification_tell(state, check->listed.path, &check->causes));
        for (size_t entry = 0; entry < check->files.count; entry++) {
            BG_TRY(bg_verify_entry(state, &check->files.items[entry], check->view->columns));
        }
    }
    bg_release_manifest_batch(state);
    return BERGY_OK;
}

static bool is_batch_full(const bg_verification *state) {
    int64_t size = 0;
    for (size_t i = 0; i < state->manifest_count; i++) {
        size = bg_add_counts(size, state->manifests[i].listed.length);
    }
    return state->manifest_count == BATCH_COUNT ||
           size > (int64_t)(bergy_runtime_memory_limit() / MEMORY_PER_BYTE);
}

/* Each list has its own copy of what it says of a manifest, and any of them may be wrong. */
static bergy_status meet(bg_verification *state, const bg_manifest *manifest, bool *is_new) {
    bg_buffer key = {0};
    bg_buffer_append_format(&key, "manifest %s", manifest->path);
    BG_TRY(bg_verification_meet(state, &key, is_new));
    state->report.manifests += *is_new;

    bg_buffer_append_format(&key, "listed %s %" PRId64 " %d", manifest->path, manifest->length,
                            manifest->spec_id);
    bg_buffer_append(&key, manifest->file_counts, sizeof manifest->file_counts);
    bg_buffer_append(&key, manifest->row_counts, sizeof manifest->row_counts);
    for (size_t i = 0; i < manifest->summary_count; i++) {
        const bg_field_summary *summary = &manifest->summaries[i];
        bg_buffer_append_format(&key, " %d %" PRId64 " %zu ", summary->contains_null, summary->contains_nan,
                                summary->lower_bound.size);
        bg_buffer_append(&key, summary->lower_bound.data, summary->lower_bound.size);
        bg_buffer_append(&key, summary->upper_bound.data, summary->upper_bound.size);
    }
    return bg_verification_meet(state, &key, is_new);
}

bergy_status bg_verify_manifest(bg_verification *state, const bg_manifest *manifest,
                                const bg_table_view *view) {
    bool is_new;
    BG_TRY(meet(state, manifest, &is_new));
    if (!is_new) {
        return BERGY_OK;
    }

    state->manifests =
        state->manifests ? state->manifests : BG_NEW(&state->arena, manifest_check, BATCH_COUNT);
    BG_TRY_ALLOC(state->manifests, &state->error);
    manifest_check *check = &state->manifests[state->manifest_count++];
    *check = (manifest_check){state, *manifest, view};
    BG_TRY_ALLOC(bg_manifest_keep(&check->listed, &check->arena), &state->error);
    return is_batch_full(state) ? bg_verify_manifest_batch(state) : BERGY_OK;
}
