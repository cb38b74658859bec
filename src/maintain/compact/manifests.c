/* Rewriting manifests. It is done anew at each attempt of the commit, on whatever the head then has, and so
 * never conflicts. The manifests of one spec and content are read in batches that fit the budget. */
#include "base/pool.h"
#include "base/resources.h"
#include "commit/settings.h"
#include "maintain/compact/rewrite.h"

#include <inttypes.h>
#include <stdlib.h>

/* About what an entry takes in memory, for each byte in a manifest. */
#define MEMORY_PER_BYTE 40

static const char *const option_keys[] = {BG_OPTION_REWRITE_ALL, NULL};

typedef struct regrouping {
    bg_regrouper regrouper;
    const bg_rewrite *rewrite;
    bool rewrites_all;
    int64_t target_size;
    bergy_maintenance_report report; /* of the last attempt */
    int64_t entry_count;
} regrouping;

/* The live entries of one manifest. */
typedef struct entries {
    bg_arena arena;
    bg_file_list files;
} entries;

typedef struct batch {
    const bg_new_snapshot *snapshot;
    const bg_manifest *manifests;
    size_t count;
    entries *entries;
} batch;

static int compare_kinds(const bg_manifest *a, const bg_manifest *b) {
    const int order = BG_COMPARE(a->holds_deletes, b->holds_deletes);
    return order ? order : BG_COMPARE(a->spec_id, b->spec_id);
}

static int compare_manifests(const void *a, const void *b) {
    const bg_manifest *first = a;
    const bg_manifest *second = b;
    const int order = compare_kinds(first, second);
    return order ? order : BG_COMPARE(first->sequence_number, second->sequence_number);
}

/* The manifests of the first one's kind, from a sorted list. */
static bg_manifest_list first_kind(bg_manifest *manifests, size_t count) {
    bg_manifest_list kind = {manifests, 1};
    while (kind.count < count && compare_kinds(manifests, &manifests[kind.count]) == 0) {
        kind.count++;
    }
    return kind;
}

static int64_t total_length(bg_manifest_list list) {
    int64_t length = 0;
    for (size_t i = 0; i < list.count; i++) {
        length = bg_add_counts(length, list.items[i].length);
    }
    return length;
}

static int64_t count_needed(const regrouping *state, bg_manifest_list kind) {
    return total_length(kind) / state->target_size + 1;
}

static bool is_worthwhile(const regrouping *state, const bergy_metadata *table, bg_manifest_list kind) {
    const bg_partition_spec *spec = bg_metadata_find_spec(table, kind.items->spec_id);
    bool has_gain = state->rewrites_all || (int64_t)kind.count > count_needed(state, kind);
    for (size_t i = 0; i < kind.count; i++) {
        has_gain |=
            kind.items[i].length / 2 > state->target_size && bg_live_count(kind.items[i].file_counts) > 1;
    }
    return has_gain && spec && bg_partition_spec_check_writable(spec, NULL) == BERGY_OK;
}

static bergy_status keep_entry(void *context, bg_entry_status status, const bergy_file *file,
                               bergy_error *error) {
    entries *kept = context;
    bergy_file copy = *file;
    BG_TRY_ALLOC(status == BG_ENTRY_DELETED || (bg_file_keep(&copy, &kept->arena) &&
                                                bg_file_list_add(&kept->files, &copy, &kept->arena)),
                 error);
    return BERGY_OK;
}

static bergy_status read_entries(void *context, size_t index, bergy_error *error) {
    const batch *work = context;
    const bg_entry_visitor visitor = {keep_entry, &work->entries[index], .wants_all_metrics = true};
    return bg_manifest_read(work->snapshot->transaction->table->storage, work->snapshot->table,
                            &work->manifests[index], &visitor, error);
}

static int compare_entries(const void *a, const void *b) {
    const bergy_file *first = a;
    const bergy_file *second = b;
    int order = bg_file_compare_partitions(first, second);
    order = order ? order : BG_COMPARE(first->sequence_number, second->sequence_number);
    return order ? order : strcmp(first->path, second->path);
}

/* Takes entries from `*next` on, up to the target size. */
static bergy_status write_manifest(const regrouping *state, const bg_new_snapshot *snapshot,
                                   bg_file_list files, size_t *next, bg_manifest_writer *writer,
                                   bergy_error *error) {
    const bergy_file *leader = &files.items[*next];
    BG_TRY(bg_manifest_writer_open(writer, snapshot->table, leader->spec, leader->content != BG_CONTENT_DATA,
                                   snapshot->id, snapshot->arena, error));
    do {
        BG_TRY(bg_manifest_writer_add(writer, BG_ENTRY_EXISTING, &files.items[(*next)++], error));
    } while (*next < files.count && (int64_t)writer->avro.file.size < state->target_size);

    const char *path;
    BG_TRY(bg_new_snapshot_name_manifest(snapshot, &path, error));
    return bg_manifest_writer_finish(writer, snapshot->transaction->table->storage, path, error);
}

static bergy_status rewrite_batch(regrouping *state, batch *work, bg_manifest_list *regrouped,
                                  bergy_error *error) {
    BG_TRY(bg_parallel_requests(work->count, read_entries, work, error));
    entries *all = work->entries;
    for (size_t i = 1; i < work->count; i++) {
        for (size_t at = 0; at < work->entries[i].files.count; at++) {
            BG_TRY_ALLOC(bg_file_list_add(&all->files, &work->entries[i].files.items[at], &all->arena),
                         error);
        }
    }
    if (all->files.count > 1) {
        qsort(all->files.items, all->files.count, sizeof(bergy_file), compare_entries);
    }
    state->entry_count += (int64_t)all->files.count;

    for (size_t next = 0; next < all->files.count;) {
        bg_manifest_writer writer;
        const bergy_status status = write_manifest(state, work->snapshot, all->files, &next, &writer, error);
        bg_manifest_writer_release(&writer);
        BG_TRY(status);
        BG_TRY_ALLOC(bg_manifest_list_add(regrouped, &writer.manifest, work->snapshot->arena), error);
        state->report.manifests_added++;
        state->report.bytes_added += writer.manifest.length;
        BG_TRY(bg_monitor_report(&state->rewrite->options.monitor, 0, -1, error));
    }
    return BERGY_OK;
}

static bergy_status rewrite_kind(regrouping *state, const bg_new_snapshot *snapshot, bg_manifest_list kind,
                                 bg_manifest_list *regrouped, bergy_error *error) {
    const int64_t batch_size =
        BG_MAX((int64_t)bergy_runtime_memory_limit() / MEMORY_PER_BYTE, state->target_size);
    for (size_t start = 0; start < kind.count;) {
        batch work = {snapshot, kind.items + start};
        for (int64_t size = 0; start < kind.count && size < batch_size; work.count++) {
            size = bg_add_counts(size, kind.items[start++].length);
        }
        work.entries = BG_NEW(snapshot->arena, entries, work.count);
        BG_TRY_ALLOC(work.entries, error);
        const bergy_status status = rewrite_batch(state, &work, regrouped, error);
        for (size_t i = 0; i < work.count; i++) {
            bg_arena_release(&work.entries[i].arena);
        }
        BG_TRY(status);
    }
    return BERGY_OK;
}

static void count_removed(bergy_maintenance_report *report, bg_manifest_list kind) {
    report->manifests_removed += (int64_t)kind.count;
    report->bytes_removed = bg_add_counts(report->bytes_removed, total_length(kind));
}

static bergy_status summarise(const regrouping *state, size_t before, bg_arena *arena,
                              bergy_properties *summary, bergy_error *error) {
    const struct {
        const char *key;
        int64_t count;
    } counts[] = {
        {"manifests-created", state->report.manifests_added},
        {"manifests-replaced", state->report.manifests_removed},
        {"manifests-kept", (int64_t)before - state->report.manifests_removed},
        {"entries-processed", state->entry_count},
    };
    for (size_t i = 0; i < BG_COUNT_OF(counts); i++) {
        BG_TRY_ALLOC(bg_properties_set(summary, arena, counts[i].key,
                                       bg_arena_format(arena, "%" PRId64, counts[i].count)),
                     error);
    }
    return BERGY_OK;
}

static bergy_status regroup(bg_regrouper *regrouper, const bg_new_snapshot *snapshot,
                            const bg_manifest_list *all, bg_manifest_list *regrouped,
                            bergy_properties *summary, bergy_error *error) {
    regrouping *state = (regrouping *)regrouper;
    state->report = (bergy_maintenance_report){0};
    state->entry_count = 0;
    if (all->count > 1) {
        qsort(all->items, all->count, sizeof *all->items, compare_manifests);
    }

    for (size_t start = 0; start < all->count;) {
        const bg_manifest_list kind = first_kind(all->items + start, all->count - start);
        start += kind.count;
        if (is_worthwhile(state, snapshot->table, kind)) {
            count_removed(&state->report, kind);
            BG_TRY(rewrite_kind(state, snapshot, kind, regrouped, error));
            continue;
        }
        for (size_t i = 0; i < kind.count; i++) {
            BG_TRY_ALLOC(bg_manifest_list_add(regrouped, &kind.items[i], snapshot->arena), error);
        }
    }
    return summarise(state, all->count, snapshot->arena, summary, error);
}

static bergy_status estimate(bg_rewrite *rewrite, regrouping *state) {
    bg_manifest_list listed = {0};
    BG_TRY(bg_manifest_list_read(rewrite->table->storage, rewrite->start, rewrite->head,
                                 &rewrite->reading.arena, &listed, rewrite->error));
    size_t count = 0;
    for (size_t i = 0; i < listed.count; i++) {
        listed.items[count] = listed.items[i];
        count += bg_live_count(listed.items[i].file_counts) > 0;
    }
    if (count > 1) {
        qsort(listed.items, count, sizeof *listed.items, compare_manifests);
    }

    for (size_t start = 0; start < count;) {
        const bg_manifest_list kind = first_kind(listed.items + start, count - start);
        start += kind.count;
        if (is_worthwhile(state, rewrite->start, kind)) {
            count_removed(&state->report, kind);
            state->report.manifests_added += count_needed(state, kind);
            state->report.bytes_added = state->report.bytes_removed;
        }
    }
    return BERGY_OK;
}

static bergy_status fill_change(void *context, bg_change *change) {
    change->snapshot.regrouper = context;
    change->snapshot.reliance.has_read = false;
    return BERGY_OK;
}

static bergy_status rewrite_manifests(bg_rewrite *rewrite) {
    bg_commit_settings settings;
    regrouping state = {{regroup}, rewrite};
    BG_TRY(bg_commit_settings_read(&rewrite->start->properties, &settings, rewrite->error));
    BG_TRY(bg_properties_get_bool(rewrite->options.options, BG_OPTION_REWRITE_ALL, &state.rewrites_all,
                                  rewrite->error));
    state.target_size = BG_MAX(settings.manifest_target_size, 1);

    BG_TRY(rewrite->head ? estimate(rewrite, &state) : BERGY_OK);
    if (state.report.manifests_removed > 0 && !rewrite->options.is_dry_run) {
        BG_TRY(bg_rewrite_commit(rewrite, fill_change, &state));
    }
    rewrite->report = state.report;
    return BERGY_OK;
}

bergy_status bergy_table_rewrite_manifests(bergy_table *table, const bergy_rewrite_options *options,
                                           bergy_maintenance_report *report, bergy_error *error) {
    return bg_rewrite_run(rewrite_manifests, option_keys, "manifests", table, options, report, error);
}
