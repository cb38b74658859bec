#include "maintain/compact/groups.h"

#include <stdlib.h>

typedef struct planner {
    const bg_compaction_settings *settings;
    const bg_sort_order *order;
} planner;

/* Only deletes for the one file tell how many of its rows they take. */
static double deleted_share(const bg_scan_task *task) {
    int64_t deleted = 0;
    for (size_t scope = BG_DELETES_VECTOR; task->deletes && scope <= BG_DELETES_FILE_POSITIONS; scope++) {
        for (size_t i = 0; i < task->deletes[scope].count; i++) {
            deleted = bg_add_counts(deleted, task->deletes[scope].files[i].file.record_count);
        }
    }
    return deleted
               ? (double)BG_MIN(deleted, task->file.record_count) / (double)BG_MAX(task->file.record_count, 1)
               : 0;
}

/* Whether the file is reason enough to rewrite its group. */
static bool needs_rewrite(const planner *plan, const bg_scan_task *task) {
    const bg_compaction_settings *settings = plan->settings;
    return settings->rewrites_all || (settings->sorts && task->file.sort_order_id != plan->order->id) ||
           (int64_t)bg_task_delete_count(task) >= settings->delete_file_threshold ||
           deleted_share(task) >= settings->delete_ratio_threshold;
}

static bool is_candidate(const planner *plan, const bg_scan_task *task) {
    return task->file.file_size < plan->settings->min_size ||
           task->file.file_size > plan->settings->max_size || needs_rewrite(plan, task);
}

static bool is_worthwhile(const planner *plan, const bg_file_group *group) {
    const bg_compaction_settings *settings = plan->settings;
    bool is_needed = group->changes_spec || group->size > settings->max_size ||
                     (group->count > 1 && ((int64_t)group->count >= settings->min_input_files ||
                                           group->size > settings->target_size));
    for (size_t i = 0; !is_needed && i < group->count; i++) {
        is_needed = needs_rewrite(plan, &group->tasks[i]);
    }
    return is_needed;
}

/* Files of all other specs count as one partition, since any of their rows may go anywhere. */
static int compare_partitions(const bg_partition_spec *spec, const bergy_file *a, const bergy_file *b) {
    if (a->spec != spec || b->spec != spec) {
        return BG_COMPARE(a->spec == spec, b->spec == spec);
    }
    return bg_partition_compare(spec, a->partition, b->partition);
}

/* The order of arrival keeps whatever clustering came with it. */
static int compare_tasks(const void *a, const void *b, void *spec) {
    const bergy_file *first = &((const bg_scan_task *)a)->file;
    const bergy_file *second = &((const bg_scan_task *)b)->file;
    int order = compare_partitions(spec, first, second);
    order = order ? order : BG_COMPARE(first->sequence_number, second->sequence_number);
    return order ? order : strcmp(first->path, second->path);
}

static bg_file_group next_group(const bg_compaction_settings *settings, const bg_scan_task *tasks,
                                size_t count) {
    bg_file_group group = {tasks, .changes_spec = tasks->file.spec != settings->spec};
    for (const bg_scan_task *task = tasks; group.count < count; task++) {
        const int64_t size = bg_add_counts(group.size, task->file.file_size);
        if (group.count > 0 &&
            (compare_partitions(settings->spec, &tasks->file, &task->file) != 0 ||
             size > settings->max_group_size || (int64_t)group.count == settings->max_group_files)) {
            break;
        }
        group.size = size;
        group.live_size = bg_add_counts(group.live_size,
                                        (int64_t)((double)task->file.file_size * (1 - deleted_share(task))));
        group.count++;
    }
    return group;
}

static int64_t rank_of(const bg_file_group *group, bg_job_order order) {
    switch (order) {
    case BG_JOBS_BYTES_ASCENDING:
        return group->size;
    case BG_JOBS_BYTES_DESCENDING:
        return -group->size;
    case BG_JOBS_FILES_ASCENDING:
        return (int64_t)group->count;
    case BG_JOBS_FILES_DESCENDING:
        return -(int64_t)group->count;
    default:
        return 0;
    }
}

static int compare_groups(const void *a, const void *b, void *settings) {
    const bg_file_group *first = a;
    const bg_file_group *second = b;
    const bg_job_order order = ((const bg_compaction_settings *)settings)->job_order;
    const int by_rank = BG_COMPARE(rank_of(first, order), rank_of(second, order));
    return by_rank ? by_rank : BG_COMPARE(first->tasks, second->tasks);
}

bergy_status bg_plan_file_groups(bg_rewrite *rewrite, const bg_compaction_settings *settings,
                                 bg_file_group **groups, size_t *count) {
    const bg_target *target = &rewrite->target;
    const planner plan = {settings, rewrite->start->sort_order};
    bg_scan_task *tasks = BG_NEW(&rewrite->reading.arena, bg_scan_task, target->count);
    *groups = BG_NEW(&rewrite->reading.arena, bg_file_group, target->count);
    BG_TRY_ALLOC(tasks && *groups, rewrite->error);

    size_t task_count = 0;
    for (size_t i = 0; i < target->count; i++) {
        tasks[task_count] = target->tasks[i];
        tasks[task_count].residual = bg_expr_constant(true);
        task_count += is_candidate(&plan, &target->tasks[i]);
    }
    qsort_r(tasks, task_count, sizeof *tasks, compare_tasks, (void *)settings->spec);

    *count = 0;
    size_t allowed = (size_t)settings->max_files;
    for (size_t start = 0; start < task_count && allowed > 0;) {
        const bg_file_group group = next_group(settings, tasks + start, task_count - start);
        start += group.count;
        if (is_worthwhile(&plan, &group)) {
            (*groups)[*count] = next_group(settings, group.tasks, BG_MIN(group.count, allowed));
            allowed -= (*groups)[(*count)++].count;
        }
    }
    qsort_r(*groups, *count, sizeof **groups, compare_groups, (void *)settings);
    return BERGY_OK;
}
