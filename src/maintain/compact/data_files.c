/* Rewriting data files: groups are planned, rewritten, and committed together or in several commits. */
#include "base/pool.h"
#include "base/resources.h"
#include "maintain/compact/groups.h"

/* A larger group keeps all threads busy by itself. */
#define SMALL_GROUP_SIZE ((int64_t)(16 * BG_MIB))

typedef struct compaction {
    bg_rewrite *rewrite;
    bg_compaction_settings settings;
    bg_file_group *groups;
    size_t group_count;
    bg_file_list replaced; /* by the commits so far, and by the one at hand */

    /* The groups of the commit at hand. */
    size_t first;
    size_t end;
    atomic_size_t next;
    size_t lane_count;

    pthread_t caller;
    atomic_bool has_stopped;
    _Atomic int64_t rows_done; /* of the finished groups */
    int64_t rows_total;
} compaction;

static int64_t count_rows(const bg_file_group *group) {
    int64_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        count = bg_add_counts(count, group->tasks[i].file.record_count);
    }
    return count;
}

/* The caller's monitor runs only on the caller's thread, and the others hear of a cancellation from that. */
static bool watch(void *context, const bergy_progress *progress) {
    compaction *state = context;
    const int64_t done = BG_MIN(bg_add_counts(state->rows_done, progress->rows_done), state->rows_total);
    if (pthread_equal(pthread_self(), state->caller) &&
        bg_monitor_report(&state->rewrite->options.monitor, done, state->rows_total, NULL) != BERGY_OK) {
        state->has_stopped = true;
    }
    return !state->has_stopped;
}

static bergy_status rewrite_group(compaction *state, bg_file_group *group, size_t memory_limit,
                                  bergy_error *error) {
    bg_write_request request = bg_group_write_request(state->rewrite, &state->settings,
                                                      bg_change_write_request(&state->rewrite->reading));
    request.memory_limit = memory_limit;
    request.monitor = (bergy_monitor){watch, state};
    BG_TRY(bg_rewrite_file_group(state->rewrite, &state->settings, &request, group, error));
    state->rows_done += count_rows(group);
    return bg_monitor_report(&request.monitor, 0, -1, error);
}

static bergy_status rewrite_small_groups(void *context, size_t lane, bergy_error *error) {
    (void)lane;
    compaction *state = context;
    for (size_t i = state->next++; i < state->end; i = state->next++) {
        const bergy_status status =
            state->groups[i].size < SMALL_GROUP_SIZE
                ? rewrite_group(state, &state->groups[i], bergy_runtime_memory_limit() / state->lane_count,
                                error)
                : BERGY_OK;
        if (status != BERGY_OK) {
            state->next = state->end;
            return status;
        }
    }
    return BERGY_OK;
}

static bergy_status rewrite_groups(compaction *state) {
    size_t small_count = 0;
    for (size_t i = state->first; i < state->end; i++) {
        if (state->groups[i].size < SMALL_GROUP_SIZE) {
            small_count++;
        } else {
            BG_TRY(rewrite_group(state, &state->groups[i], 0, state->rewrite->error));
        }
    }
    state->next = state->first;
    state->lane_count =
        BG_MIN(BG_MIN(small_count, bergy_runtime_threads()), (size_t)state->settings.max_concurrent_groups);
    return state->lane_count == 1
               ? rewrite_small_groups(state, 0, state->rewrite->error)
               : bg_parallel_for(state->lane_count, rewrite_small_groups, state, state->rewrite->error);
}

static bergy_status hand_out_groups(compaction *state) {
    bg_rewrite *rewrite = state->rewrite;
    BG_TRY(bg_rewrite_groups_elsewhere(rewrite, state->groups + state->first, state->end - state->first));
    for (size_t i = state->first; i < state->end; i++) {
        state->rows_done += count_rows(&state->groups[i]);
    }
    return bg_monitor_report(&rewrite->options.monitor, state->rows_done, state->rows_total, rewrite->error);
}

static bergy_status list_sources(const compaction *state, bg_file_list *list) {
    for (const bg_file_group *group = state->groups + state->first; group < state->groups + state->end;
         group++) {
        for (size_t i = 0; i < group->count; i++) {
            BG_TRY_ALLOC(bg_file_list_add(list, &group->tasks[i].file, &state->rewrite->reading.arena),
                         state->rewrite->error);
        }
    }
    return BERGY_OK;
}

/* The sources of the groups at hand, and with the last of all the delete files that nothing needs any more.
 */
static bergy_status list_removed(const compaction *state, bg_file_list *removed) {
    BG_TRY(list_sources(state, removed));
    if (state->end < state->group_count || !state->settings.removes_dangling_deletes) {
        return BERGY_OK;
    }
    bg_file_list replaced = {0};
    for (size_t i = 0; i < state->replaced.count; i++) {
        BG_TRY_ALLOC(bg_file_list_add(&replaced, &state->replaced.items[i], &state->rewrite->reading.arena),
                     state->rewrite->error);
    }
    return bg_rewrite_find_dangling(state->rewrite, replaced, removed);
}

static bergy_status fill_change(void *context, bg_change *change) {
    compaction *state = context;
    BG_TRY(state->rewrite->options.executor ? hand_out_groups(state) : rewrite_groups(state));
    for (bg_file_group *group = state->groups + state->first; group < state->groups + state->end; group++) {
        const bg_written_files written = {group->written.items, group->written.count};
        group->written = (bg_file_list){0};
        BG_TRY(bg_change_own_files(change, written));
        change->snapshot.reliance.moves_partitions |= group->changes_spec;
    }
    change->snapshot.tolerates_missing_deletes = true;
    /* Under a new number, the files would escape the equality deletes that land meanwhile. */
    change->snapshot.keeps_sequence_numbers = state->settings.uses_starting_sequence_number;
    change->snapshot.reliance.tolerates_equality_deletes = state->settings.uses_starting_sequence_number;
    BG_TRY(list_sources(state, &change->snapshot.reliance.files));
    return list_removed(state, &change->snapshot.removed);
}

static bergy_status commit_groups(compaction *state) {
    const size_t replaced_before = state->replaced.count;
    BG_TRY(list_sources(state, &state->replaced));
    const bergy_status status = bg_rewrite_commit(state->rewrite, fill_change, state);
    for (bg_file_group *group = state->groups + state->first; group < state->groups + state->end; group++) {
        bg_file_group_discard(state->rewrite->table->storage, group);
        bg_arena_release(&group->arena);
        state->rewrite->report.files_failed += status == BERGY_OK ? 0 : (int64_t)group->count;
    }
    state->replaced.count = status == BERGY_OK ? state->replaced.count : replaced_before;
    return status;
}

static bergy_status commit_all(compaction *state) {
    const bg_compaction_settings *settings = &state->settings;
    const size_t commit_count = settings->has_partial_progress ? (size_t)settings->max_commits : 1;
    const size_t step = state->group_count / commit_count + (state->group_count % commit_count > 0);
    int64_t failure_count = 0;
    do {
        state->first = state->end;
        state->end = BG_MIN(state->first + step, state->group_count);
        const bergy_status status = commit_groups(state);
        const bool is_tolerated = status == BERGY_COMMIT_CONFLICT && settings->has_partial_progress &&
                                  ++failure_count <= settings->max_failed_commits;
        BG_TRY(is_tolerated ? BERGY_OK : status);
    } while (state->end < state->group_count);
    return BERGY_OK;
}

static bergy_status estimate(compaction *state) {
    bergy_maintenance_report *report = &state->rewrite->report;
    bg_file_list removed = {0};
    state->end = state->group_count;
    BG_TRY(list_sources(state, &state->replaced));
    BG_TRY(list_removed(state, &removed));
    bg_rewrite_count(report, removed, false);
    for (size_t i = 0; i < state->group_count; i++) {
        report->data_files_added += bg_compaction_file_count(&state->settings, state->groups[i].live_size);
        report->bytes_added = bg_add_counts(report->bytes_added, state->groups[i].live_size);
    }
    return BERGY_OK;
}

static bergy_status compact(bg_rewrite *rewrite) {
    compaction state = {rewrite, .caller = pthread_self()};
    BG_TRY(bg_compaction_settings_read(rewrite, &state.settings));
    BG_TRY(bg_target_plan_matching(&rewrite->target, rewrite->options.filter));
    BG_TRY(bg_plan_file_groups(rewrite, &state.settings, &state.groups, &state.group_count));
    for (size_t i = 0; i < state.group_count; i++) {
        state.rows_total = bg_add_counts(state.rows_total, count_rows(&state.groups[i]));
    }
    return rewrite->options.is_dry_run ? estimate(&state) : commit_all(&state);
}

bergy_status bergy_table_rewrite_data_files(bergy_table *table, const bergy_rewrite_options *options,
                                            bergy_maintenance_report *report, bergy_error *error) {
    return bg_rewrite_run(compact, bg_compaction_option_keys, "data files", table, options, report, error);
}
