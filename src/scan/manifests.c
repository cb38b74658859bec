/* The public view of a snapshot's manifests. */
#include <bergy/manifest.h>

#include "base/sized.h"
#include "manifest/manifest_list.h"
#include "scan/task.h"
#include "storage/handle.h"

#include <inttypes.h>

struct bergy_manifests {
    bg_arena arena;
    const bg_storage *storage;
    bergy_metadata *table;
    bg_manifest_list list;
};

bergy_status bergy_manifests_read(bergy_storage *storage, bergy_metadata *metadata, int64_t snapshot_id,
                                  bergy_manifests **manifests, bergy_error *error) {
    const bg_snapshot *snapshot = bg_metadata_find_snapshot(metadata, snapshot_id);
    if (!snapshot) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the table at %s has no snapshot %" PRId64,
                       metadata->location, snapshot_id);
    }
    bergy_manifests *read = bg_calloc(1, sizeof *read);
    BG_TRY_ALLOC(read, error);
    read->storage = bg_storage_retain(storage->inner);
    read->table = bg_metadata_retain(metadata);

    const bergy_status status =
        bg_manifest_list_read(read->storage, metadata, snapshot, &read->arena, &read->list, error);
    if (status != BERGY_OK) {
        bergy_manifests_free(read);
        return status;
    }
    *manifests = read;
    return BERGY_OK;
}

void bergy_manifests_free(bergy_manifests *manifests) {
    if (manifests) {
        bg_storage_release(manifests->storage);
        bergy_metadata_free(manifests->table);
        bg_arena_release(&manifests->arena);
        bg_free(manifests);
    }
}

bool bergy_manifests_at(const bergy_manifests *manifests, size_t index, bergy_manifest_info *info) {
    if (index >= manifests->list.count) {
        return false;
    }
    const bg_manifest *manifest = &manifests->list.items[index];
    bergy_manifest_info full = {
        .path = manifest->path,
        .length = manifest->length,
        .spec_id = manifest->spec_id,
        .holds_deletes = manifest->holds_deletes,
        .added_snapshot_id = manifest->snapshot_id,
        .sequence_number = manifest->sequence_number,
        .min_sequence_number = manifest->min_sequence_number,
    };
    memcpy(full.file_counts, manifest->file_counts, sizeof full.file_counts);
    memcpy(full.row_counts, manifest->row_counts, sizeof full.row_counts);
    bg_sized_write(info, &full, sizeof full);
    return true;
}

bool bergy_manifests_summary_at(const bergy_manifests *manifests, size_t index, size_t field_index,
                                bergy_partition_summary *summary) {
    if (index >= manifests->list.count || field_index >= manifests->list.items[index].summary_count) {
        return false;
    }
    const bg_field_summary *range = &manifests->list.items[index].summaries[field_index];
    const bergy_partition_summary full = {
        .contains_null = range->contains_null,
        .contains_nan = (int)range->contains_nan,
        .lower_bound = range->lower_bound.data,
        .lower_bound_size = range->lower_bound.size,
        .upper_bound = range->upper_bound.data,
        .upper_bound_size = range->upper_bound.size,
    };
    bg_sized_write(summary, &full, sizeof full);
    return true;
}

typedef struct caller {
    bool (*visit)(void *context, const bergy_entry *entry);
    void *context;
} caller;

static bergy_status pass_on(void *context, bg_entry_status status, const bergy_file *file,
                            bergy_error *error) {
    const caller *to = context;
    /* Every data file that is handed out starts a task. */
    const bg_scan_task task = {*file};
    const bergy_entry entry = {(bergy_entry_status)status, file->snapshot_id, file->sequence_number,
                               file->file_sequence_number, &task.file};
    return to->visit(to->context, &entry) ? BERGY_OK : BG_FAIL(error, BERGY_CANCELLED, "cancelled");
}

bergy_status bergy_manifests_visit(const bergy_manifests *manifests, size_t index,
                                   bool (*visit)(void *context, const bergy_entry *entry), void *context,
                                   bergy_error *error) {
    if (index >= manifests->list.count) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "there is no manifest %zu among the snapshot's %zu",
                       index, manifests->list.count);
    }
    const bg_entry_visitor visitor = {pass_on, &(caller){visit, context}, .wants_all_metrics = true};
    return bg_manifest_read(manifests->storage, manifests->table, &manifests->list.items[index], &visitor,
                            error);
}
