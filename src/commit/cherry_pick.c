/* Publishing one snapshot's changes on main. Each attempt decides anew between moving main and making a copy.
 */
#include <bergy/refs.h>

#include "base/text.h"
#include "commit/file_order.h"
#include "commit/snapshot.h"
#include "spec/metadata_refs.h"

#include <inttypes.h>

#define SUMMARY_WAP_ID "wap.id"
#define SUMMARY_PUBLISHED_WAP_ID "published-wap-id"
#define SUMMARY_REPLACES_PARTITIONS "replace-partitions"

typedef struct pick_operation {
    bg_operation operation;
    int64_t id;
    const char *id_text;
    bg_operation *copy; /* makes the new snapshot; NULL where only moving main will do */
} pick_operation;

/* What one snapshot did. */
typedef struct changes {
    const bg_storage *storage;
    const bergy_metadata *table;
    bg_arena *arena;
    int64_t snapshot_id;
    bg_file_list added;
    bg_file_list removed;
    bg_file_list added_deletes;
} changes;

static bergy_status note_change(void *context, bg_entry_status status, const bergy_file *entry,
                                bergy_error *error) {
    changes *found = context;
    const bool is_data = entry->content == BG_CONTENT_DATA;
    if (entry->snapshot_id != found->snapshot_id || status == BG_ENTRY_EXISTING ||
        (!is_data && status != BG_ENTRY_ADDED)) {
        return BERGY_OK;
    }
    bergy_file file = *entry;
    bg_file_list *added = is_data ? &found->added : &found->added_deletes;
    bg_file_list *list = status == BG_ENTRY_ADDED ? added : &found->removed;
    BG_TRY_ALLOC(bg_file_keep(&file, found->arena) && bg_file_list_add(list, &file, found->arena), error);
    return BERGY_OK;
}

static bergy_status read_changes(const bg_snapshot *snapshot, bool wants_metrics, changes *found,
                                 bergy_error *error) {
    const bg_entry_visitor visitor = {note_change, found, wants_metrics};
    bg_manifest_list list = {0};
    found->snapshot_id = snapshot->id;
    BG_TRY(bg_manifest_list_read(found->storage, found->table, snapshot, found->arena, &list, error));
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i].snapshot_id == snapshot->id) {
            BG_TRY(bg_manifest_read(found->storage, found->table, &list.items[i], &visitor, error));
        }
    }
    return BERGY_OK;
}

static bool says(const bg_snapshot *snapshot, const char *key, const char *value) {
    return value && *value && bg_text_equal(bergy_properties_get(&snapshot->summary, key), value);
}

static bool replaces_partitions(const bg_snapshot *snapshot) {
    return says(snapshot, SUMMARY_REPLACES_PARTITIONS, "true");
}

static bergy_status check_unpublished(const pick_operation *pick, const bergy_metadata *table,
                                      const bg_snapshot *picked, bergy_error *error) {
    const char *wap_id = bergy_properties_get(&picked->summary, SUMMARY_WAP_ID);
    for (bg_ancestry at = {table, bg_metadata_head(table, BG_MAIN_BRANCH)}; at.snapshot;
         bg_ancestry_step(&at)) {
        if (at.snapshot == picked || says(at.snapshot, BG_SUMMARY_SOURCE_SNAPSHOT, pick->id_text)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "Cannot cherry-pick snapshot %s: main already has it, as snapshot %" PRId64,
                           pick->id_text, at.snapshot->id);
        }
        if (says(at.snapshot, SUMMARY_WAP_ID, wap_id) ||
            says(at.snapshot, SUMMARY_PUBLISHED_WAP_ID, wap_id)) {
            return BG_FAIL(
                error, BERGY_INVALID_ARGUMENT,
                "Cannot cherry-pick snapshot %s: wap.id %s was already published, as snapshot %" PRId64,
                pick->id_text, wap_id, at.snapshot->id);
        }
    }
    return BERGY_OK;
}

/* Rows of another spec may belong to any partition. */
static bool shares_partition(bg_file_list ours, const bergy_file *theirs) {
    for (const bergy_file *file = ours.items; file < ours.items + ours.count; file++) {
        if (file->spec != theirs->spec ||
            bg_partition_compare(file->spec, file->partition, theirs->partition) == 0) {
            return true;
        }
    }
    return false;
}

static bergy_status check_none_shared(const bg_snapshot *picked, bg_file_list ours, bg_file_list theirs,
                                      bergy_error *error) {
    for (size_t i = 0; i < theirs.count; i++) {
        if (shares_partition(ours, &theirs.items[i])) {
            return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                           "Cannot cherry-pick snapshot %" PRId64
                           ": a partition that it replaces has gained %s",
                           picked->id, theirs.items[i].path);
        }
    }
    return BERGY_OK;
}

static bergy_status check_partitions_unchanged(const bg_snapshot *picked, changes theirs,
                                               bergy_error *error) {
    changes ours = theirs;
    BG_TRY(read_changes(picked, false, &ours, error));

    const bergy_metadata *table = ours.table;
    bool is_at_base = false;
    for (bg_ancestry at = {table, bg_metadata_head(table, BG_MAIN_BRANCH)}; at.snapshot && !is_at_base;
         bg_ancestry_step(&at)) {
        BG_TRY(read_changes(at.snapshot, false, &theirs, error));
        is_at_base = at.snapshot->has_parent == picked->has_parent &&
                     (!picked->has_parent || at.snapshot->parent_id == picked->parent_id);
    }
    if (!is_at_base) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "Cannot cherry-pick overwrite not based on an ancestor of the current state: %" PRId64,
                       picked->id);
    }
    BG_TRY(check_none_shared(picked, ours.added, theirs.added, error));
    return check_none_shared(picked, ours.added, theirs.added_deletes, error);
}

/* `moves_main` is false when a copy is needed, and may be made. */
static bergy_status judge(const pick_operation *pick, const bergy_transaction *transaction,
                          const bergy_metadata *table, bool *moves_main, bergy_error *error) {
    const bg_snapshot *picked = bg_metadata_find_snapshot(table, pick->id);
    if (!picked) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT, "snapshot %s expired meanwhile", pick->id_text);
    }
    BG_TRY(check_unpublished(pick, table, picked, error));
    const bg_snapshot *head = bg_metadata_head(table, BG_MAIN_BRANCH);
    *moves_main = head ? picked->has_parent && picked->parent_id == head->id : !picked->has_parent;
    if (*moves_main || !replaces_partitions(picked)) {
        return BERGY_OK;
    }

    bg_arena scratch = {0};
    const bergy_status status =
        check_partitions_unchanged(picked, (changes){transaction->table->storage, table, &scratch}, error);
    bg_arena_release(&scratch);
    return status;
}

static bergy_status apply(bg_operation *operation, bergy_transaction *transaction, bergy_metadata *draft,
                          bergy_error *error) {
    const pick_operation *pick = (pick_operation *)operation;
    bool moves_main;
    BG_TRY(judge(pick, transaction, draft, &moves_main, error));
    if (moves_main) {
        const bg_ref *existing = bg_metadata_find_ref(draft, BG_MAIN_BRANCH);
        bg_ref ref = existing ? *existing : (bg_ref){BG_MAIN_BRANCH};
        ref.snapshot_id = pick->id;
        return bg_metadata_set_ref(draft, &ref, error);
    }
    return pick->copy
               ? pick->copy->apply(pick->copy, transaction, draft, error)
               : BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                         "Cannot cherry-pick snapshot %s: not append, dynamic overwrite, or fast-forward",
                         pick->id_text);
}

static bergy_status note_adder(void *context, bg_entry_status status, const bergy_file *entry,
                               bergy_error *error) {
    (void)error;
    const changes *found = context;
    const bg_file_list removed = found->removed;
    size_t place = status == BG_ENTRY_DELETED ? removed.count : bg_files_find_path(removed, entry->path);
    for (; place < removed.count && strcmp(removed.items[place].path, entry->path) == 0; place++) {
        if (removed.items[place].snapshot_id == found->snapshot_id) {
            removed.items[place].snapshot_id = entry->snapshot_id;
            break;
        }
    }
    return BERGY_OK;
}

/* A deleted entry names the snapshot that deleted it, but a file to remove is known by the one that added it.
 */
static bergy_status find_removed_on_main(changes *found, bergy_error *error) {
    const bg_snapshot *head = bg_metadata_head(found->table, BG_MAIN_BRANCH);
    if (!head || found->removed.count == 0) {
        return BERGY_OK;
    }
    const bg_entry_visitor visitor = {note_adder, found};
    bg_manifest_list list = {0};
    bg_files_sort(found->removed);
    BG_TRY(bg_manifest_list_read(found->storage, found->table, head, found->arena, &list, error));
    for (size_t i = 0; i < list.count; i++) {
        if (!list.items[i].holds_deletes) {
            BG_TRY(bg_manifest_read(found->storage, found->table, &list.items[i], &visitor, error));
        }
    }
    return BERGY_OK;
}

static bergy_status prepare_copy(pick_operation *pick, bergy_transaction *transaction,
                                 const bg_snapshot *picked, bg_arena *scratch, bergy_error *error) {
    const bool is_append = bg_snapshot_is(picked, BG_OPERATION_APPEND);
    if (!is_append && !(bg_snapshot_is(picked, BG_OPERATION_OVERWRITE) && replaces_partitions(picked))) {
        return BERGY_OK;
    }
    changes found = {transaction->table->storage, transaction->current, scratch};
    BG_TRY(read_changes(picked, true, &found, error));
    if (found.added_deletes.count > 0) {
        return BERGY_OK;
    }

    BG_TRY(find_removed_on_main(&found, error));

    bergy_properties summary = {0};
    const char *wap_id = bergy_properties_get(&picked->summary, SUMMARY_WAP_ID);
    BG_TRY_ALLOC(bg_properties_set(&summary, scratch, BG_SUMMARY_SOURCE_SNAPSHOT, pick->id_text) &&
                     (!wap_id || bg_properties_set(&summary, scratch, SUMMARY_PUBLISHED_WAP_ID, wap_id)),
                 error);
    /* The history that would tell of an earlier pick may have expired, so the files are checked too. */
    const bg_snapshot_request request = {is_append ? BG_OPERATION_APPEND : BG_OPERATION_OVERWRITE,
                                         BG_MAIN_BRANCH,
                                         .properties = &summary,
                                         .added = found.added,
                                         .schema = bg_metadata_find_schema(found.table, picked->schema_id),
                                         .refuses_duplicates = true,
                                         .removed = found.removed};

    /* Staged and taken back, which leaves the operation for `apply` to use. */
    int64_t copy_id;
    const bg_savepoint point = bg_transaction_save(transaction);
    const bergy_status status = bg_snapshot_stage(transaction, &request, &copy_id, error);
    pick->copy = *point.end_of_operations;
    (void)bg_transaction_keep_if_done(transaction, &point, BERGY_CANCELLED);
    return status;
}

bergy_status bergy_transaction_cherry_pick(bergy_transaction *transaction, int64_t snapshot_id,
                                           bergy_error *error) {
    BG_TRY(bg_transaction_check_open(transaction, error));
    const bg_snapshot *picked = bg_metadata_find_snapshot(transaction->current, snapshot_id);
    if (!picked) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "Cannot cherry-pick unknown snapshot ID: %" PRId64,
                       snapshot_id);
    }
    pick_operation *pick = BG_NEW(&transaction->arena, pick_operation, 1);
    BG_TRY_ALLOC(pick, error);
    *pick =
        (pick_operation){{apply}, snapshot_id, bg_arena_format(&transaction->arena, "%" PRId64, snapshot_id)};
    BG_TRY_ALLOC(pick->id_text, error);

    /* First, for the clearer refusal. */
    bool moves_main;
    BG_TRY(judge(pick, transaction, transaction->current, &moves_main, error));
    bg_arena scratch = {0};
    const bergy_status status = prepare_copy(pick, transaction, picked, &scratch, error);
    bg_arena_release(&scratch);
    return status == BERGY_OK ? bg_transaction_stage(transaction, &pick->operation, error) : status;
}
