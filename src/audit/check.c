/* The kinds of check: what each needs, and what it says when it fails. */
#include "audit/subject.h"
#include "base/resources.h"
#include "base/sized.h"

#include <inttypes.h>

static const char *const KIND_NAMES[] = {
    [BERGY_CHECK_NOT_EMPTY] = "not_empty", [BERGY_CHECK_NOT_NULL] = "not_null",
    [BERGY_CHECK_UNIQUE] = "unique",       [BERGY_CHECK_BETWEEN] = "between",
    [BERGY_CHECK_HOLDS] = "holds",         [BERGY_CHECK_ROW_COUNT_WITHIN] = "row_count_within",
    [BERGY_CHECK_SCHEMA] = "schema",       [BERGY_CHECK_FUNCTION] = "function",
};

/* NULL when it has all that it needs. */
static const char *find_need(const bergy_check *check) {
    switch (check->kind) {
    case BERGY_CHECK_NOT_NULL:
    case BERGY_CHECK_UNIQUE:
        return check->column_count > 0 ? NULL : "a column";
    case BERGY_CHECK_BETWEEN: {
        const bool has_bound =
            check->lower.kind != BERGY_LITERAL_NULL || check->upper.kind != BERGY_LITERAL_NULL;
        return check->column_count > 0 && has_bound ? NULL : "a column and a bound";
    }
    case BERGY_CHECK_HOLDS:
        return check->filter ? NULL : "a filter";
    case BERGY_CHECK_ROW_COUNT_WITHIN:
        return check->factor >= 1 ? NULL : "a factor of at least 1";
    case BERGY_CHECK_SCHEMA:
        return !check->schema != !check->arrow_schema ? NULL : "one schema";
    case BERGY_CHECK_FUNCTION:
        return check->function ? NULL : "a function";
    default:
        return NULL;
    }
}

bergy_status bergy_check_validate(const bergy_check *check, bergy_error *error) {
    bergy_check full;
    bg_sized_read(&full, sizeof full, check);
    if ((unsigned)full.kind >= BG_COUNT_OF(KIND_NAMES)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "%d is no kind of check", (int)full.kind);
    }
    const char *need = find_need(&full);
    return need ? BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the check %s needs %s", KIND_NAMES[full.kind], need)
                : BERGY_OK;
}

static bergy_status add_length(void *count, const bg_column *batch) {
    *(int64_t *)count += (int64_t)batch->length;
    return BERGY_OK;
}

static bergy_status count_rows(bg_check_run *run, bool is_one_enough, int64_t *count) {
    *count = 0;
    return run->subject->table ? bg_subject_count(run, run->subject->staged, NULL, is_one_enough, count)
                               : bg_subject_visit(run, run->subject->rows, run->columns, add_length, count);
}

/* The functions below leave `failure` empty when the check passes. */

static bergy_status check_not_empty(bg_check_run *run, bg_buffer *failure) {
    int64_t count;
    BG_TRY(count_rows(run, true, &count));
    bg_buffer_append_text(failure, count == 0 ? "there are no rows" : "");
    return BERGY_OK;
}

static bergy_status check_row_count(bg_check_run *run, bg_buffer *failure) {
    int64_t count;
    int64_t before = run->subject->rows_before;
    BG_TRY(count_rows(run, false, &count));
    BG_TRY(run->subject->table ? bg_subject_count(run, run->subject->before, NULL, false, &before)
                               : BERGY_OK);

    /* A quotient rounds as the factor did, so 115 is within 1.15 of 100. */
    const double ratio = (double)BG_MAX(count, before) / (double)BG_MAX(BG_MIN(count, before), 1);
    if (before > 0 && (count == 0 || ratio > run->check.factor)) {
        run->finding->result.count = count;
        bg_buffer_append_format(failure, "the row count would go from %" PRId64 " to %" PRId64, before,
                                count);
    }
    return BERGY_OK;
}

static bergy_status check_each_row(bg_check_run *run, bg_buffer *failure) {
    static const char *const faults[] = {[BERGY_CHECK_NOT_NULL] = "with a null",
                                         [BERGY_CHECK_UNIQUE] = "with the key of an earlier one",
                                         [BERGY_CHECK_BETWEEN] = "out of range",
                                         [BERGY_CHECK_HOLDS] = "of which it is not true"};
    BG_TRY(run->check.kind == BERGY_CHECK_UNIQUE ? bg_check_unique(run) : bg_check_condition(run));
    const int64_t count = run->finding->result.count;
    if (count > 0) {
        bg_buffer_append_format(failure, "%" PRId64 " row%s %s", count, count == 1 ? "" : "s",
                                faults[run->check.kind]);
    }
    return BERGY_OK;
}

static bergy_status call_function(bg_check_run *run, bg_buffer *failure) {
    if (!run->subject->table) {
        return BG_FAIL(run->error, BERGY_INVALID_ARGUMENT,
                       "a function needs a scan, so it runs only in an audit");
    }
    bergy_scan *scan;
    BG_TRY(bg_subject_scan(run, run->subject->staged, (bergy_scan_options){0}, &scan));
    bergy_check_result given = {run->finding->result.name};
    bergy_error cause = {.message = "its function failed"};
    const bergy_status status = run->check.function(run->check.context, scan, &given, &cause);
    if (status == BERGY_OK && !given.has_passed) {
        run->finding->result.count = given.count;
        bg_buffer_append_text(failure, given.message && *given.message ? given.message : "it did not pass");
        for (size_t i = 0; i < given.row_count; i++) {
            bg_buffer_append_format(&run->shown, "%s\n", given.rows[i]);
        }
    }
    bergy_scan_free(scan);
    return status == BERGY_OK ? status : BG_FAIL(run->error, status, "%s", cause.message);
}

static bergy_status find_failure(bg_check_run *run, bg_buffer *failure) {
    BG_TRY(bg_resources_check(run->error));
    BG_TRY(bg_subject_find_columns(run));
    switch (run->check.kind) {
    case BERGY_CHECK_NOT_EMPTY:
        return check_not_empty(run, failure);
    case BERGY_CHECK_ROW_COUNT_WITHIN:
        return check_row_count(run, failure);
    case BERGY_CHECK_SCHEMA:
        return bg_check_schema(run, failure);
    case BERGY_CHECK_FUNCTION:
        return call_function(run, failure);
    default:
        return check_each_row(run, failure);
    }
}

static bergy_status conclude(bg_check_run *run, bg_buffer *failure) {
    bergy_check_result *result = &run->finding->result;
    bg_arena *arena = &run->finding->arena;
    result->has_passed = failure->size == 0;
    result->message = bg_buffer_move_to_arena(failure, arena);
    char *lines = bg_buffer_move_to_arena(&run->shown, arena);
    const char **rows = BG_NEW(arena, const char *, BG_MOST_SHOWN_ROWS);
    BG_TRY_ALLOC(result->message && lines && rows, run->error);

    result->rows = rows;
    while (lines && *lines && result->row_count < BG_MOST_SHOWN_ROWS) {
        rows[result->row_count++] = strsep(&lines, "\n");
    }
    return BERGY_OK;
}

bergy_status bg_check_judge(const bergy_check *check, const bg_check_subject *subject,
                            const bergy_monitor *monitor, bg_finding *finding, bergy_error *error) {
    BG_TRY(bergy_check_validate(check, error));
    bg_check_run run = {.subject = subject, .monitor = monitor, .error = error, .finding = finding};
    bg_sized_read(&run.check, sizeof run.check, check);
    const char *name = run.check.name ? run.check.name : KIND_NAMES[run.check.kind];
    finding->result.name = bg_arena_text(&finding->arena, name);
    BG_TRY_ALLOC(finding->result.name, error);

    bg_buffer failure = {0};
    bergy_status status = find_failure(&run, &failure);
    if (status == BERGY_OK) {
        status = conclude(&run, &failure);
    }
    bg_buffer_release(&failure);
    bg_buffer_release(&run.shown);
    bg_arena_release(&run.arena);
    BG_TRY_IN(status, error, "cannot run the check %s", name);
    return BERGY_OK;
}

bergy_status bergy_check_run(const bergy_check *check, struct ArrowArrayStream *rows, int64_t rows_before,
                             const bergy_monitor *monitor, bergy_check_result **result, bergy_error *error) {
    const bg_check_subject subject = {.rows = rows, .rows_before = rows_before};
    bg_finding *finding = bg_calloc(1, sizeof *finding);
    const bergy_status status =
        finding ? bg_check_judge(check, &subject, monitor, finding, error) : BG_FAIL_MEMORY(error);
    bg_stream_release(rows);
    *result = (bergy_check_result *)finding;
    if (status != BERGY_OK) {
        bergy_check_result_free(*result);
        *result = NULL;
    }
    return status;
}

void bergy_check_result_free(bergy_check_result *result) {
    if (result) {
        bg_arena_release(&((bg_finding *)result)->arena);
        bg_free(result);
    }
}
