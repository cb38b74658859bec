/* The live delete files of a snapshot, sorted so that those of a data file are found by binary search. */
#ifndef BG_SCAN_DELETE_INDEX_H
#define BG_SCAN_DELETE_INDEX_H

#include "scan/task.h"

/* Zeroed is empty. */
typedef struct bg_delete_index {
    bg_delete_file *files;
    size_t count;
} bg_delete_index;

/* Takes the files, in any order, and numbers them. */
bergy_status bg_delete_index_build(bg_delete_index *index, bg_delete_file *files, size_t count,
                                   bergy_error *error);

/* Sets the task's deletes. Any thread may call it, with its own arena. */
bergy_status bg_delete_index_match(const bg_delete_index *index, bg_scan_task *task, bg_arena *arena,
                                   bergy_error *error);

/* A position delete file whose path bounds are equal refers to that one data file: notes that. */
bool bg_delete_note_referenced_file(bergy_file *file, bg_arena *arena);

size_t bg_task_delete_count(const bg_scan_task *task);
/* NULL past the end. */
const bg_delete_file *bg_task_delete_at(const bg_scan_task *task, size_t index);

#endif
