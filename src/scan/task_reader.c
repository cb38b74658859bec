/* A format's reader knows its filter and a sieve of positions. Position deletes are such a sieve. What
 * depends on values becomes one through a scout: equality deletes, and the terms of the filter that name a
 * position or row lineage, which no format can test. */
#include "scan/task_reader.h"

#include "column/mask.h"
#include "expr/filter.h"
#include "scan/deletes/fields.h"
#include "scan/deletes/task_deletes.h"
#include "scan/metadata_reader.h"
#include "scan/scout.h"
#include "scan/wrapper.h"
#include "spec/arrow_schema.h"
#include "spec/metadata_columns.h"

typedef struct task_reader {
    bg_wrapper wrapper;
    const bg_read_request *request;
    bg_bytes only_positions;
    bool inverts_positions;
    bg_task_deletes deletes;

    /* With no projection there are no scouts. */
    const bg_type *scout_projection;
    bg_arrow_field scout_output;
    const bg_expr *scout_filter;
    bg_file_reader *scout_file;
    bg_read_counters scout_counters;
} task_reader;

typedef struct task_part {
    bg_wrapper_part wrapper;
    bg_sieve sieve;
    int64_t sifted_until;
    bg_scout scout;
} task_part;

static bergy_status judge_batch(void *context, const bg_column *batch, uint64_t *rows, bergy_error *error) {
    const task_reader *own = context;
    BG_TRY(bg_batch_select(own->scout_projection, batch, own->scout_filter, rows, error));
    return bg_task_deletes_clear_keys(&own->deletes, own->scout_projection, batch, rows, error);
}

/* A scout's rows and row groups are counted when they are read whole, and only its bytes add to that. */
static void count_scout_bytes(task_reader *own) {
    own->request->counters->bytes_read += atomic_exchange(&own->scout_counters.bytes_read, 0);
}

static void keep_only(bg_bytes positions, bool inverts, size_t first, size_t count, uint64_t *rows) {
    for (size_t word = 0; word < bg_mask_words(count); word++) {
        const size_t start = first + word * BG_WORD_BITS;
        uint64_t wanted = 0;
        if (start < positions.size * 8) {
            bg_mask_slice((const uint64_t *)positions.data, start,
                          BG_MIN(positions.size * 8 - start, BG_WORD_BITS), &wanted);
        }
        rows[word] &= inverts ? ~wanted : wanted;
    }
}

static bergy_status sift(bg_sieve *sieve, int64_t first_position, size_t row_count, uint64_t *rows,
                         bergy_error *error) {
    task_part *part = (task_part *)((char *)sieve - offsetof(task_part, sieve));
    task_reader *own = (task_reader *)part->wrapper.file;
    part->sifted_until = first_position + (int64_t)row_count;
    bg_task_deletes_clear_positions(&own->deletes, first_position, row_count, rows);
    if (own->only_positions.data) {
        keep_only(own->only_positions, own->inverts_positions, (size_t)first_position, row_count, rows);
    }
    if (own->scout_file) {
        BG_TRY(bg_scout_sift(&part->scout, first_position, row_count, rows, error));
        count_scout_bytes(own);
    }
    return BERGY_OK;
}

static bergy_status open_part(bg_file_reader *file, size_t index, bg_part **part, bergy_error *error) {
    task_reader *own = (task_reader *)file;
    BG_TRY(bg_wrapper_open_part(file, index, sizeof(task_part), part, error));
    task_part *opened = (task_part *)*part;
    opened->sieve = (bg_sieve){sift, .applies_filter = own->scout_file != NULL};
    opened->scout = (bg_scout){own->scout_file, index, judge_batch, own};
    return BERGY_OK;
}

static size_t part_memory(const bg_file_reader *file, size_t index) {
    const bg_file_reader *scout_file = ((const task_reader *)file)->scout_file;
    return bg_wrapper_part_memory(file, index) +
           (scout_file ? scout_file->format->part_memory(scout_file, index) : 0);
}

static bergy_status select_slice(bg_part *part, bg_slice_bounds bounds, bg_slice *slice, bergy_error *error) {
    task_part *own = (task_part *)part;
    bounds.sieve = &own->sieve;
    BG_TRY(bg_wrapper_select(part, bounds, slice, error));
    if (slice->selected_count > 0 && !slice->is_too_large &&
        own->sifted_until < slice->first_position + (int64_t)slice->row_count) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the reader of its format did not apply its deletes");
    }
    return BERGY_OK;
}

static void rewind_part(bg_part *part, int64_t position) {
    bg_scout_reset(&((task_part *)part)->scout);
    bg_wrapper_rewind(part, position);
}

static void close_part(bg_part *part) {
    bg_scout_reset(&((task_part *)part)->scout);
    bg_wrapper_close_part(part);
}

static void close_reader(bg_file_reader *file) {
    task_reader *own = (task_reader *)file;
    count_scout_bytes(own);
    if (own->scout_file) {
        own->scout_file->format->close(own->scout_file);
    }
    bg_task_deletes_release(&own->deletes);
    bg_wrapper_close(file);
}

static const bg_file_format_reader SIFTED = {
    .part_memory = part_memory,
    .open_part = open_part,
    .select = select_slice,
    .read_lane = bg_wrapper_read_lane,
    .finish = bg_wrapper_finish,
    .rewind = rewind_part,
    .close_part = close_part,
    .close = close_reader,
};

static void note_metadata(void *context, const bg_expr *predicate) {
    *(bool *)context |= bg_is_metadata_id(predicate->field_id);
}

static bool names_metadata(const bg_expr *filter) {
    bool found = false;
    bg_expr_visit(filter, note_metadata, &found);
    return found;
}

/* The terms that a format leaves to be tested. NULL when out of memory. */
static const bg_expr *terms_with_metadata(const bg_expr *filter, bg_arena *arena) {
    if (filter->kind != BG_EXPR_AND) {
        return names_metadata(filter) ? filter : bg_expr_constant(true);
    }
    const bg_expr **terms = BG_NEW(arena, const bg_expr *, filter->term_count);
    for (size_t i = 0; terms && i < filter->term_count; i++) {
        terms[i] = terms_with_metadata(filter->terms[i], arena);
    }
    return terms ? bg_expr_combine(BG_EXPR_AND, terms, filter->term_count, arena) : NULL;
}

static bergy_status add_filter_fields(task_reader *own, const bg_expr *filter, bergy_error *error) {
    for (size_t i = 0; i < filter->term_count; i++) {
        BG_TRY(add_filter_fields(own, filter->terms[i], error));
    }
    return filter->kind != BG_EXPR_PREDICATE
               ? BERGY_OK
               : bg_projection_add_field(own->request, filter->field_id, &own->wrapper.arena,
                                         &own->scout_projection, error);
}

/* With the same filter, the file has the same parts. */
static bergy_status open_scout_file(task_reader *own, bg_file_request wanted, bergy_error *error) {
    bg_arena *arena = &own->wrapper.arena;
    BG_TRY(add_filter_fields(own, own->scout_filter, error));
    BG_TRY(bg_task_deletes_add_keys(&own->deletes, own->request, arena, &own->scout_projection, error));
    if (!own->scout_projection || own->wrapper.inner->part_count == 0) {
        return BERGY_OK;
    }

    BG_TRY(bg_struct_to_arrow(own->scout_projection, arena, &own->scout_output, error));
    wanted.projection = own->scout_projection;
    wanted.output = &own->scout_output;
    BG_TRY(bg_metadata_reader_open(own->request->storage, &wanted, &own->scout_counters, &own->scout_file,
                                   error));
    if (own->scout_file->part_count != own->wrapper.inner->part_count) {
        return BG_FAIL(error, BERGY_CORRUPT, "%s changed while it was read", wanted.file->path);
    }
    return BERGY_OK;
}

static bergy_status open_files(task_reader *own, bg_file_request wanted, bg_delete_store *store,
                               const bg_scan_task *task, bergy_error *error) {
    wanted.filter = bg_filter_without_metadata(task->residual, &own->wrapper.arena);
    own->scout_filter = terms_with_metadata(task->residual, &own->wrapper.arena);
    BG_TRY_ALLOC(wanted.filter && own->scout_filter, error);

    const bg_read_request *request = own->request;
    BG_TRY(bg_metadata_reader_open(request->storage, &wanted, request->counters, &own->wrapper.inner, error));
    BG_TRY(bg_task_deletes_load(store, task, &own->deletes, error));
    return open_scout_file(own, wanted, error);
}

bergy_status bg_task_reader_open(const bg_read_request *request, const bg_arrow_field *output,
                                 bg_delete_store *store, const bg_scan_task *task, bg_file_reader **reader,
                                 bergy_error *error) {
    const bg_file_request wanted = {
        .file = &task->file,
        .schema = request->schema,
        .filter = task->residual,
        .projection = request->projection,
        .output = output,
        .name_mapping = request->name_mapping,
    };
    if (!task->deletes && !task->only_positions.data && !names_metadata(task->residual)) {
        return bg_metadata_reader_open(request->storage, &wanted, request->counters, reader, error);
    }

    task_reader *own = bg_calloc(1, sizeof *own);
    BG_TRY_ALLOC(own, error);
    own->wrapper.reader.format = &SIFTED;
    own->request = request;
    own->only_positions = task->only_positions;
    own->inverts_positions = task->inverts_positions;
    return bg_wrapper_hand_over(&own->wrapper, open_files(own, wanted, store, task, error), reader);
}
