/* The rows that a change may remove: the planned files of its branch, and marks on the rows that go.
 *
 * A change plans, visits rows and marks some, may push new rows, and finishes. Only finishing knows
 * copy-on-write from merge-on-read. */
#ifndef BG_TARGET_H
#define BG_TARGET_H

#include "change/change.h"
#include "commit/row_rules.h"
#include "scan/plan.h"
#include "scan/visit.h"

/* What becomes of one planned file. Masks have a bit for each of its records, and are NULL until needed. */
typedef struct bg_file_fate {
    uint64_t *marked;
    int64_t marked_count;
    uint64_t *hidden; /* by position deletes, once finishing has loaded them */
    bool is_covered;  /* all its rows go, marked or not */
    bool was_read;    /* the change rests on its rows, whether or not any go */
    bool was_copied;  /* its other rows are in a new file already */
} bg_file_fate;

typedef struct bg_target {
    bg_change *change;
    const bergy_metadata *table;
    bg_row_rules rules;
    bool has_lineage;
    const bg_type *columns; /* the table's, and then those of row lineage if it has that */
    bg_arrow_field arrow;   /* of those */

    bg_plan plan;
    bg_scan_task *tasks; /* a copy, whose residuals the change may replace */
    bg_file_fate *fates;
    size_t count;
    bg_read_request reading;
    bg_read_counters counters;

    bg_writer *writer;     /* made by the first push */
    int64_t removed_count; /* of rows; known after finishing */
} bg_target;

/* Release the target on failure too. */
bergy_status bg_target_init(bg_target *target, bg_change *change, bg_row_command command);
void bg_target_release(bg_target *target);

/* Plans, once. The filter and its types are in the transaction's arena: it also decides what conflicts. */
bergy_status bg_target_plan(bg_target *target, bg_bound_filter filter);
/* The same with a caller's filter, which may be NULL. Files that it matches wholly are covered. */
bergy_status bg_target_plan_matching(bg_target *target, const bergy_filter *filter);

/* Chooses a task for a visit, and may change the copy that it is given. */
typedef bool (*bg_task_chooser)(void *context, size_t index, bg_scan_task *task);
/* `choose` may be NULL for all. The visitor hears of tasks by their places in the target. */
bergy_status bg_target_visit(bg_target *target, const bg_type *columns, bg_task_chooser choose,
                             bg_row_visitor visit, void *context);

/* Sets a position in one of a task's masks, which it makes when that is NULL. */
bergy_status bg_target_set_bit(const bg_target *target, size_t task, int64_t position, uint64_t **mask);
/* No row may be marked twice. */
bergy_status bg_target_mark(bg_target *target, size_t task, const int64_t *positions, size_t count);
/* Marks the rows that match, reading no file whose rows all do unless it takes that to count them. */
bergy_status bg_target_mark_matching(bg_target *target);

/* As bg_push_column, with a batch of `columns` for the change's new data files. */
bergy_status bg_target_push(bg_target *target, bergy_status made, bg_column *batch);

/* The path of a file that was adopted twice, or NULL. Positions cannot tell its two entries apart. */
bergy_status bg_target_find_twin(const bg_target *target, const char **path);

/* Removes the marked rows, and completes the change's snapshot. */
bergy_status bg_target_finish(bg_target *target);

#endif
