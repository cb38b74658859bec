#include "maintain/cleanup/suspects.h"

#include "base/resources.h"
#include "catalog/sqlite.h"
#include "catalog/territory.h"
#include "spec/data_file.h"
#include "storage/location.h"

#define FILES_AT_ONCE 1000

static bool insert(bg_suspects *suspects, const bg_suspect *given, const char *resolved) {
    if (bg_text_index_find(&suspects->by_path, bg_location_path(resolved))) {
        return true;
    }
    bg_arena *arena = &suspects->arena;
    bg_suspect *kept = BG_NEW(arena, bg_suspect, 1);
    bg_suspect **items = bg_arena_grow(arena, (void *)suspects->items, suspects->count, sizeof(bg_suspect *));
    const char *location = bg_arena_text(arena, given->location);
    if (!kept || !items || !location) {
        return false;
    }
    const char *key = bg_location_key(location);
    *kept = (bg_suspect){location, given->size, given->kind, given->is_young,
                         .resolved = strcmp(key, resolved) == 0 ? key : bg_arena_text(arena, resolved)};
    suspects->items = items;
    items[suspects->count++] = kept;
    if (!kept->resolved || !bg_text_index_add(&suspects->by_path, bg_location_path(kept->resolved), kept)) {
        return false;
    }
    return suspects->is_listing ||
           (bg_text_index_add(&suspects->by_name, bg_location_name(location), kept) &&
            bg_text_index_add(&suspects->by_name, bg_location_name(kept->resolved), kept));
}

bergy_status bg_suspects_add(bg_suspects *suspects, const bg_suspect *suspect, bergy_error *error) {
    bg_arena scratch = {0};
    const char *resolved = suspects->is_listing && bg_location_local_path(suspect->location)
                               ? suspect->location
                               : bg_location_resolve(&scratch, suspect->location);
    pthread_mutex_lock(&suspects->lock);
    const bool is_added = resolved && insert(suspects, suspect, resolved);
    pthread_mutex_unlock(&suspects->lock);
    bg_arena_release(&scratch);
    return is_added ? BERGY_OK : BG_FAIL_MEMORY(error);
}

static bergy_status spare_resolved(const bg_suspects *suspects, const char *resolved, bergy_error *error) {
    BG_TRY_ALLOC(resolved, error);
    bg_suspect *found = bg_text_index_find(&suspects->by_path, bg_location_path(resolved));
    if (!found) {
        return BERGY_OK;
    }
    found->is_spared = true;
    if (suspects->is_listing && strcmp(found->resolved, resolved) != 0) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the table has %s, which may or may not be %s: their scheme or host differs", resolved,
                       found->location);
    }
    return BERGY_OK;
}

bergy_status bg_suspects_spare(const bg_suspects *suspects, const char *location, bergy_error *error) {
    if (!location) {
        return BERGY_OK;
    }
    bg_suspect *found = bg_text_index_find(&suspects->by_path, bg_location_path(location));
    if (found &&
        (strcmp(found->resolved, bg_location_key(location)) == 0 || strcmp(found->location, location) == 0)) {
        found->is_spared = true;
        return BERGY_OK;
    }
    /* Resolving costs system calls, which most of a large table's files can do without. */
    if (!suspects->is_listing && !bg_text_index_find(&suspects->by_name, bg_location_name(location))) {
        return BERGY_OK;
    }
    bg_arena scratch = {0};
    const bergy_status status = spare_resolved(suspects, bg_location_resolve(&scratch, location), error);
    bg_arena_release(&scratch);
    return status;
}

int64_t bg_suspects_count_unspared(const bg_suspects *suspects) {
    int64_t count = 0;
    for (size_t i = 0; i < suspects->count; i++) {
        count += !suspects->items[i]->is_spared;
    }
    return count;
}

bergy_status bg_suspects_spare_outside(const bg_suspects *suspects, bg_cleanup *cleanup,
                                       const bergy_metadata *table, bergy_error *error) {
    bg_territory territory = {cleanup->table->catalog, cleanup->table->storage, table};
    bergy_status status = BERGY_OK;
    for (size_t i = 0; !cleanup->options.deletes_outside && status == BERGY_OK && i < suspects->count; i++) {
        bg_suspect *file = suspects->items[i];
        bool is_own = true;
        if (!file->is_spared && !file->is_young) {
            status = bg_territory_holds(&territory, file->location, file->resolved, &is_own, error);
        }
        if (!is_own) {
            file->is_spared = true;
            cleanup->details.files_left_outside++;
        }
    }
    bg_territory_release(&territory);
    return status;
}

typedef struct deletion {
    const bg_cleanup *cleanup;
    bg_suspect **files;
} deletion;

static bergy_status learn_size(void *context, size_t index, bergy_error *error) {
    (void)error;
    const deletion *work = context;
    bg_suspect *file = work->files[index];
    if (file->size < 0) {
        (void)bg_storage_size(work->cleanup->table->storage, file->location, &file->size, NULL);
    }
    return BERGY_OK;
}

static bergy_status delete_files(bg_cleanup *cleanup, bg_suspect **files, size_t count, bergy_error *error) {
    BG_TRY(count > 0 ? bg_sqlite_catalog_sync(cleanup->table->catalog, error) : BERGY_OK);
    for (size_t first = 0; first < count; first += FILES_AT_ONCE) {
        BG_TRY(bg_monitor_report(&cleanup->options.monitor, (int64_t)first, (int64_t)count, error));
        const size_t size = BG_MIN(count - first, FILES_AT_ONCE);
        const char *locations[FILES_AT_ONCE];
        bool is_removed[FILES_AT_ONCE] = {0};
        for (size_t i = 0; i < size; i++) {
            locations[i] = files[first + i]->location;
        }
        bergy_error *failure = &cleanup->details.failure;
        (void)bg_storage_remove_all(cleanup->table->storage, locations, size, is_removed,
                                    failure->status == BERGY_OK ? failure : NULL);
        for (size_t i = 0; i < size; i++) {
            files[first + i]->has_failed = !is_removed[i];
        }
    }
    return BERGY_OK;
}

bergy_status bg_suspects_delete(bg_suspects *suspects, bg_cleanup *cleanup, bergy_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < suspects->count; i++) {
        if (!suspects->items[i]->is_spared && !suspects->items[i]->is_young) {
            suspects->items[count++] = suspects->items[i];
        }
    }
    suspects->count = count;
    BG_TRY(bg_cleanup_for_each(cleanup, count, learn_size, &(deletion){cleanup, suspects->items}, error));
    BG_TRY(cleanup->options.is_dry_run ? BERGY_OK : delete_files(cleanup, suspects->items, count, error));

    bergy_maintenance_report *report = &cleanup->report;
    int64_t *const counters[] = {[BG_SUSPECT_DATA] = &report->data_files_removed,
                                 [BG_SUSPECT_DELETES] = &report->delete_files_removed,
                                 [BG_SUSPECT_MANIFEST] = &report->manifests_removed,
                                 [BG_SUSPECT_OTHER] = &report->other_files_removed};
    for (size_t i = 0; i < count; i++) {
        const bg_suspect *file = suspects->items[i];
        ++*(file->has_failed ? &report->files_failed : counters[file->kind]);
        report->bytes_removed = bg_add_counts(report->bytes_removed, file->has_failed ? 0 : file->size);
    }
    return BERGY_OK;
}

void bg_suspects_release(bg_suspects *suspects) {
    bg_text_index_release(&suspects->by_path);
    bg_text_index_release(&suspects->by_name);
    bg_arena_release(&suspects->arena);
    suspects->items = NULL;
    suspects->count = 0;
}
