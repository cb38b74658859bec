/* What planning hands to reading. */
#ifndef BG_SCAN_TASK_H
#define BG_SCAN_TASK_H

#include "expr/expr.h"
#include "spec/data_file.h"

/* A delete file or deletion vector of a plan. */
typedef struct bg_delete_file {
    bergy_file file;
    size_t number; /* counts the plan's delete files from 0, so that each can be loaded once */
} bg_delete_file;

/* Which data files a delete reaches. */
typedef enum bg_delete_scope {
    BG_DELETES_VECTOR, /* at most one, and then no position deletes apply */
    BG_DELETES_FILE_POSITIONS,
    BG_DELETES_PARTITION_POSITIONS, /* these may name other data files too, or only those */
    BG_DELETES_PARTITION_EQUALITY,
    BG_DELETES_GLOBAL_EQUALITY,
    BG_DELETE_SCOPE_COUNT,
} bg_delete_scope;

/* By rising sequence number. Runs of one scope and partition share their memory and their end, and
 * differ only in where they start. */
typedef struct bg_delete_run {
    const bg_delete_file *files;
    size_t count;
} bg_delete_run;

typedef struct bg_scan_task {
    bergy_file file;
    /* What the file's partition and statistics leave undecided of the filter. Never FALSE. */
    const bg_expr *residual;
    /* A run for each scope, of exactly the deletes that apply. NULL when none does. */
    const bg_delete_run *deletes;
    /* A bitmap of the only positions to read, or no data for all. */
    bg_bytes only_positions;
    bool inverts_positions; /* the bitmap has the only positions to skip */
} bg_scan_task;

/* Deletion vectors count too. They and the position deletes come first among a task's deletes. */
static inline size_t bg_task_position_delete_count(const bg_scan_task *task) {
    size_t count = 0;
    for (size_t scope = 0; task->deletes && scope < BG_DELETES_PARTITION_EQUALITY; scope++) {
        count += task->deletes[scope].count;
    }
    return count;
}

static inline bool bg_task_has_equality_deletes(const bg_scan_task *task) {
    return task->deletes && task->deletes[BG_DELETES_PARTITION_EQUALITY].count +
                                    task->deletes[BG_DELETES_GLOBAL_EQUALITY].count >
                                0;
}

/* True when the task's rows are all those of its file. */
static inline bool bg_task_is_whole(const bg_scan_task *task) {
    return task->residual->kind == BG_EXPR_TRUE && !task->deletes && !task->only_positions.data;
}

#endif
