/* The filter that all rows of a write must match. With none, the checks pass. */
#ifndef BG_CHANGE_CONSTRAINT_H
#define BG_CHANGE_CONSTRAINT_H

#include "change/change.h"

/* To the table's columns, once the write has changed them. */
bergy_status bg_constraint_bind(bg_change *change);

/* A batch of all the table's columns. */
bergy_status bg_constraint_check_rows(const bg_change *change, const bg_column *rows);
/* New data files. Only those are read whose partition and statistics leave it open. */
bergy_status bg_constraint_check_files(bg_change *change, bg_written_files files);

#endif
