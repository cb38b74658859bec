/* What planning hands to reading. */
#ifndef BG_SCAN_TASK_H
#define BG_SCAN_TASK_H

#include "expr/expr.h"
#include "spec/data_file.h"

typedef struct bg_scan_task {
    bergy_file file;
    /* What the file's partition and statistics leave undecided of the filter. Never FALSE. */
    const bg_expr *residual;
} bg_scan_task;

#endif
