/* A part of a scan as a task: its table, its options, and some of its planned files. The other side binds the
 * filter and the columns anew, so that they pass the same checks as any scan's. */
#include "base/limits.h"
#include "base/sized.h"
#include "scan/scan.h"
#include "scan/shipping/files.h"
#include "scan/shipping/table.h"

/* Opening a file costs about as much as reading this many bytes. */
#define FILE_COST (64.0 * BG_KIB)

static void pack_filter(bg_buffer *out, const bergy_filter *filter) {
    bg_avro_write_long(out, filter ? filter->kind : BG_EXPR_TRUE);
    if (filter && filter->kind == BG_EXPR_PREDICATE) {
        bg_pack_text(out, filter->column);
        bg_avro_write_long(out, filter->operation);
        bg_avro_write_long(out, (int64_t)filter->literal_count);
        for (size_t i = 0; i < filter->literal_count; i++) {
            const bergy_literal *literal = &filter->literals[i];
            bg_avro_write_long(out, literal->kind);
            bg_avro_write_long(out, literal->integer);
            bg_avro_write_long(out, (int64_t)bg_load_u64(&literal->real));
            bg_avro_write_bytes(out, bg_bytes_of(literal->bytes, literal->byte_count));
        }
    } else if (filter && filter->kind >= BG_EXPR_AND) {
        bg_avro_write_long(out, filter->is_negated);
        bg_avro_write_long(out, (int64_t)filter->term_count);
        for (size_t i = 0; i < filter->term_count; i++) {
            pack_filter(out, filter->terms[i]);
        }
    }
}

static bergy_status unpack_predicate(bg_unpacker *from, bergy_filter **filter, bergy_error *error) {
    const char *column = bg_unpack_text(from);
    const bergy_operator operation = (bergy_operator)bg_unpack_within(from, 0, INT8_MAX);
    size_t count;
    bergy_literal *literals = bg_unpack_array(from, sizeof *literals, &count);
    for (size_t i = 0; i < count; i++) {
        literals[i].kind = (bergy_literal_kind)bg_unpack_within(from, 0, INT8_MAX);
        literals[i].integer = bg_unpack_long(from);
        bg_store_u64(&literals[i].real, (uint64_t)bg_unpack_long(from));
        const bg_bytes bytes = bg_unpack_bytes(from);
        literals[i].bytes = (const char *)bytes.data;
        literals[i].byte_count = bytes.size;
    }
    BG_TRY(bg_unpacker_check(from, error));
    return bergy_filter_predicate(column, operation, literals, count, filter, error);
}

static bergy_status unpack_filter(bg_unpacker *from, int depth, bergy_filter **filter, bergy_error *error) {
    const int64_t kind = bg_unpack_within(from, BG_EXPR_TRUE, BG_EXPR_PREDICATE);
    if (kind == BG_EXPR_PREDICATE) {
        return unpack_predicate(from, filter, error);
    }
    if (kind < BG_EXPR_AND) {
        return bergy_filter_constant(kind == BG_EXPR_TRUE, filter, error);
    }

    const bool is_negated = bg_unpack_bool(from);
    size_t count;
    bergy_filter **terms = (bergy_filter **)bg_unpack_array(from, sizeof(bergy_filter *), &count);
    from->in.failed |= depth > BG_MAX_FILTER_DEPTH || (is_negated && count == 0);
    bergy_status status = bg_unpacker_check(from, error);
    for (size_t i = 0; status == BERGY_OK && i < count; i++) {
        status = unpack_filter(from, depth + 1, &terms[i], error);
    }
    if (status == BERGY_OK) {
        status = (kind == BG_EXPR_AND ? bergy_filter_and : bergy_filter_or)(terms, count, filter, error);
    }
    if (status == BERGY_OK) {
        (*filter)->is_negated = is_negated;
    }
    for (size_t i = 0; i < count; i++) {
        bergy_filter_free(terms[i]);
    }
    return status;
}

/* Where the splitting has got to. */
typedef struct splitter {
    const bergy_scan *scan;
    size_t next;
    size_t end;
    size_t parts_left;
    double cost_left;
    int64_t limit; /* on the rows from `next` on; negative for none */
} splitter;

static double cost_of(const bg_scan_task *task) {
    return (double)BG_MAX(task->file.file_size, 0) + FILE_COST;
}

static bool is_counted(const bg_scan_task *task) {
    return bg_task_is_whole(task) && task->file.record_count >= 0;
}

/* Takes the next part's files. A limit cannot be shared out beyond a file of unknown rows. */
static bergy_scan_part take_files(splitter *state) {
    const double share = state->cost_left / (double)state->parts_left;
    bergy_scan_part part = {sizeof part};
    bool takes_all = state->parts_left-- == 1;
    for (double taken = 0; state->next < state->end; state->next++) {
        const bg_scan_task *task = &state->scan->plan.tasks[state->next];
        if (!takes_all && taken > 0 && taken + cost_of(task) / 2 > share) {
            break;
        }
        taken += cost_of(task);
        state->cost_left -= cost_of(task);
        takes_all |= state->limit >= 0 && !is_counted(task);
        part.file_bytes = bg_add_counts(part.file_bytes, task->file.file_size);
        part.row_count = part.row_count >= 0 && is_counted(task)
                             ? bg_add_counts(part.row_count, task->file.record_count)
                             : -1;
    }
    if (state->limit >= 0 && part.row_count >= 0) {
        part.row_count = BG_MIN(part.row_count, state->limit);
        state->limit -= part.row_count;
    }
    return part;
}

static void pack_options(bg_buffer *out, const bergy_scan *scan, int64_t limit) {
    bg_pack_texts(out, scan->choice.names, scan->choice.count);
    bg_avro_write_long(out, scan->choice.keep_order);
    bg_avro_write_long(out, scan->choice.ignore_case);
    bg_avro_write_long(out, limit);
    pack_filter(out, scan->filter);
}

bergy_status bergy_scan_split(bergy_scan *scan, size_t count,
                              bool (*take)(void *context, const bergy_scan_part *part), void *context,
                              bergy_error *error) {
    if (count == 0) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a scan cannot be split into no parts");
    }
    BG_TRY(bg_scan_require_plan(scan, error));
    const bg_scan_task *tasks = scan->plan.tasks;
    splitter state = {
        scan, .end = bg_count_needed_tasks(tasks, (size_t)scan->plan.summary.files_planned, scan->limit),
        .parts_left = count, .limit = scan->limit};
    for (size_t i = 0; i < state.end; i++) {
        state.cost_left += cost_of(&tasks[i]);
    }

    while (state.next < state.end) {
        bg_buffer out = {0};
        bg_envelope_begin(&out, BG_ENVELOPE_SCAN_TASK);
        bg_pack_table(&out, scan->table, scan->metadata, scan->schema);
        pack_options(&out, scan, state.limit);
        const size_t first = state.next;
        bergy_scan_part part = take_files(&state);
        bg_pack_tasks(&out, tasks + first, state.next - first);
        BG_TRY(bg_envelope_seal(&out, &part.task, error));

        const bool goes_on = take(context, &part);
        bergy_bytes_free(&part.task);
        if (!goes_on) {
            return BG_FAIL(error, BERGY_CANCELLED, "splitting the scan was cancelled");
        }
    }
    return BERGY_OK;
}

static bergy_status unpack_scan(bg_unpacker *from, bergy_table *table, bergy_scan **scan,
                                bergy_error *error) {
    bergy_scan_options options = {sizeof options};
    options.columns = bg_unpack_texts(from, &options.column_count);
    options.keep_column_order = bg_unpack_bool(from);
    options.ignore_case = bg_unpack_bool(from);
    options.limit = bg_unpack_within(from, -1, INT64_MAX);
    options.has_limit = options.limit >= 0;

    bergy_filter *filter = NULL;
    bergy_status status;
    BG_TRY_OR_DONE(unpack_filter(from, 0, &filter, error));
    BG_TRY_OR_DONE(bg_unpacker_check(from, error));
    options.filter = filter;
    BG_TRY_OR_DONE(bergy_scan_create(table, &options, scan, error));
    BG_TRY_OR_DONE(
        bg_unpack_tasks(from, (*scan)->metadata, (*scan)->request.filter.root, &(*scan)->plan, error));
    status = bg_unpacker_finish(from, error);
done:
    bergy_filter_free(filter);
    return status;
}

bergy_status bergy_task_open_scan(bergy_bytes task, const bergy_task_options *options, bergy_scan **scan,
                                  bergy_error *error) {
    bergy_task_options full;
    bg_sized_read(&full, sizeof full, options);
    bg_arena arena = {0};
    bg_unpacker from;
    bergy_table *table = NULL;
    bergy_scan *opened = NULL;
    bergy_status status;
    *scan = NULL;
    BG_TRY_OR_DONE(bg_envelope_open(task, BG_ENVELOPE_SCAN_TASK, &arena, &from, error));
    BG_TRY_OR_DONE(bg_unpack_table(&from, full.properties, &table, error));
    BG_TRY_OR_DONE(unpack_scan(&from, table, &opened, error));

    bg_arena_absorb(&opened->plan.arena, &arena);
    opened->is_planned = true;
    *scan = opened;
    opened = NULL;
done:
    bergy_scan_free(opened);
    bergy_table_free(table);
    bg_arena_release(&arena);
    return status;
}
