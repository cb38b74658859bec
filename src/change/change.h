/* What every change to a table's rows shares: its start, its new files, and its one snapshot. */
#ifndef BG_CHANGE_H
#define BG_CHANGE_H

#include "commit/snapshot.h"
#include "write/deletes.h"

#include <bergy/change.h>

typedef struct bg_change {
    bergy_transaction *transaction;
    bergy_write_options options;
    bg_savepoint savepoint;
    bg_arena arena;
    bg_snapshot_request snapshot; /* grows as the change goes on */
    bergy_write_result result;
    bergy_error *error;
    bg_bound_filter constraint; /* of a write */
} bg_change;

/* Checks that the table can be changed. End the change after a failure too. */
bergy_status bg_change_begin(bg_change *change, bergy_transaction *transaction,
                             const bergy_write_options *options, bergy_error *error);
/* Returns `status`. After a failure nothing stays staged, and the error starts "cannot <verb> <table>". */
bergy_status bg_change_end(bg_change *change, bergy_status status, const char *verb,
                           bergy_write_result *result);

/* For data files of the table as the transaction has it now. */
bg_write_request bg_change_write_request(const bg_change *change);
/* Adds files, which must last as long as the change, to the snapshot. */
bergy_status bg_change_add_files(bg_change *change, bg_written_files files);
/* The same for files that the change wrote, which go unless it is committed. */
bergy_status bg_change_own_files(bg_change *change, bg_written_files files);
/* Writes all the rows, and those of an executor, to new data files. The stream stays the caller's. */
bergy_status bg_change_insert(bg_change *change, struct ArrowArrayStream *rows);

/* Writes position deletes, or on version 3 deletion vectors. It reorders the list. */
bergy_status bg_change_write_deletes(bg_change *change, bg_deleted_rows *deleted, size_t count);

/* Stages the snapshot. */
bergy_status bg_change_stage(bg_change *change);
/* With no file added or removed, stages only a check that there is still nothing to do at the commit. */
bergy_status bg_change_stage_unless_empty(bg_change *change);

/* Gives a batch to a writer if `made`, the status of making it, is no failure. The batch goes in any case. */
bergy_status bg_push_column(bg_writer *writer, bergy_status made, bg_column *batch, bergy_error *error);

#endif
