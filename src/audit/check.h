/* One run of a check, on a table or on plain rows. */
#ifndef BG_AUDIT_CHECK_H
#define BG_AUDIT_CHECK_H

#include <bergy/check.h>

#include "column/stream.h"
#include "spec/metadata.h"

#define BG_MOST_SHOWN_ROWS 5

/* A table, or else a stream. */
typedef struct bg_check_subject {
    bergy_table *table;
    bergy_metadata *staged;
    const char *branch;
    bergy_metadata *before;

    struct ArrowArrayStream *rows;
    int64_t rows_before;
} bg_check_subject;

/* A result, and the memory of what it points to. */
typedef struct bg_finding {
    bergy_check_result result;
    bg_arena arena;
} bg_finding;

typedef struct bg_check_run {
    bergy_check check;
    const bg_check_subject *subject;
    const bergy_monitor *monitor;
    bergy_error *error;
    bg_arena arena;

    const bg_type *columns; /* of the subject */
    bg_finding *finding;
    bg_buffer shown; /* a line of JSON for each offending row to show */
    size_t shown_count;
} bg_check_run;

/* Fills a zeroed finding, whose arena the caller releases on failure too. */
bergy_status bg_check_judge(const bergy_check *check, const bg_check_subject *subject,
                            const bergy_monitor *monitor, bg_finding *finding, bergy_error *error);

/* Each of these sets the finding's count. */
bergy_status bg_check_condition(bg_check_run *run);
bergy_status bg_check_unique(bg_check_run *run);
/* Also says what differs. */
bergy_status bg_check_schema(bg_check_run *run, bg_buffer *differences);

#endif
