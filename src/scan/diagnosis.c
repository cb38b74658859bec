#include "scan/diagnosis.h"

/* A read may waste this many rows, a few pages, and this many for each that it returns. */
#define HARMLESS_ROWS 50000
#define HARMLESS_WASTE 10
#define MOST_COLUMNS 4

const char *bergy_pruning_cause_name(bergy_pruning_cause cause) {
    static const char *const names[] = {[BERGY_PRUNING_MISSING_STATISTICS] = "missing statistics",
                                        [BERGY_PRUNING_UNSORTED] = "unsorted files"};
    return (unsigned)cause < BG_COUNT_OF(names) ? names[cause] : NULL;
}

bergy_status bg_pruning_begin(bg_pruning_diagnosis *diagnosis, const bg_bound_filter *filter, bg_arena *arena,
                              bergy_error *error) {
    diagnosis->doubts = BG_NEW(arena, _Atomic unsigned, filter->predicate_count);
    BG_TRY_ALLOC(diagnosis->doubts, error);
    return BERGY_OK;
}

typedef struct file_visit {
    bg_pruning_diagnosis *diagnosis;
    const bg_pruner *pruner;
    unsigned doubts;
} file_visit;

static void note_predicate(void *context, const bg_expr *predicate) {
    file_visit *visit = context;
    const unsigned doubt = bg_pruner_doubt(visit->pruner, predicate);
    _Atomic unsigned *known = &visit->diagnosis->doubts[predicate->number];
    visit->doubts |= doubt;
    if (doubt & ~*known) {
        *known |= doubt;
    }
}

void bg_pruning_note(bg_pruning_diagnosis *diagnosis, const bg_pruner *pruner, const bg_expr *residual) {
    file_visit visit = {diagnosis, pruner};
    bg_expr_visit(residual, note_predicate, &visit);
    if (visit.doubts & BG_DOUBT_NO_BOUNDS) {
        diagnosis->files_without_bounds++;
    } else if (visit.doubts & BG_DOUBT_STRADDLES) {
        diagnosis->files_straddling++;
    }
}

/* The first columns whose predicates met some doubts. */
typedef struct suspects {
    const bg_pruning_diagnosis *diagnosis;
    unsigned doubts;
    int32_t ids[MOST_COLUMNS];
    size_t count;
    bool has_shapes;
} suspects;

static void add_suspect(void *context, const bg_expr *predicate) {
    suspects *found = context;
    bool is_new = found->diagnosis->doubts[predicate->number] & found->doubts;
    for (size_t i = 0; i < found->count; i++) {
        is_new &= found->ids[i] != predicate->field_id;
    }
    if (is_new && found->count < MOST_COLUMNS) {
        found->ids[found->count++] = predicate->field_id;
        found->has_shapes |= bg_type_is_shape(predicate->type);
    }
}

static void append_names(bg_buffer *text, const suspects *found, const bg_type *columns, const char *before,
                         const char *after) {
    for (size_t i = 0; i < found->count; i++) {
        bg_buffer_append_format(text, "%s%s", i ? ", " : "", before);
        if (!bg_type_append_path(text, columns, found->ids[i])) {
            bg_buffer_append_format(text, "field %d", (int)found->ids[i]);
        }
        bg_buffer_append_text(text, after);
    }
}

static const char *advise_bounds(const suspects *found, const bg_type *columns, bg_arena *arena) {
    bg_buffer text = {0};
    bg_buffer_append_text(&text, "Files have no bounds to be skipped by. Set ");
    append_names(&text, found, columns, "write.metadata.metrics.column.", "=full");
    bg_buffer_append_text(&text, ", and rewrite them: rewrite_data_files(rewrite_all=True), "
                                 "or bergy compact --rewrite-all");
    return bg_buffer_move_to_arena(&text, arena);
}

static const char *advise_sorting(const suspects *found, const bg_type *columns, bg_arena *arena) {
    const char *strategy = found->count > 1 || found->has_shapes ? "hilbert" : "sort";
    bg_buffer text = {0};
    bg_buffer_append_format(&text,
                            "Matching rows lie all over the files. Bring them together: "
                            "rewrite_data_files(strategy=\"%s\", sort_by=[",
                            strategy);
    append_names(&text, found, columns, "\"", "\"");
    bg_buffer_append_format(&text, "]), or bergy compact --strategy %s --sort-by '", strategy);
    append_names(&text, found, columns, "", "");
    bg_buffer_append_text(&text, "'");
    return bg_buffer_move_to_arena(&text, arena);
}

bergy_status bg_pruning_judge_plan(bg_pruning_diagnosis *diagnosis, const bg_expr *filter,
                                   const bg_type *columns, bg_arena *arena, bergy_plan_summary *summary,
                                   bergy_error *error) {
    suspects unbounded = {diagnosis, BG_DOUBT_NO_BOUNDS};
    suspects unsorted = {diagnosis, BG_DOUBT_STRADDLES};
    bg_expr_visit(filter, add_suspect, &unbounded);
    bg_expr_visit(filter, add_suspect, &unsorted);
    if (unsorted.count > 0) {
        diagnosis->sorting_remedy = advise_sorting(&unsorted, columns, arena);
        BG_TRY_ALLOC(diagnosis->sorting_remedy, error);
    }

    const int64_t straddling = diagnosis->files_straddling;
    summary->files_without_statistics = diagnosis->files_without_bounds;
    if (summary->files_without_statistics > 0 &&
        summary->files_without_statistics >= summary->files_planned / 2) {
        summary->cause = BERGY_PRUNING_MISSING_STATISTICS;
        summary->remedy = advise_bounds(&unbounded, columns, arena);
        BG_TRY_ALLOC(summary->remedy, error);
    } else if (straddling > 1 &&
               straddling > (summary->files_planned + summary->files_skipped_by_statistics) / 2) {
        summary->cause = BERGY_PRUNING_UNSORTED;
        summary->remedy = diagnosis->sorting_remedy;
    }
    return BERGY_OK;
}

void bg_pruning_judge_read(const bg_pruning_diagnosis *diagnosis, const bergy_plan_summary *summary,
                           bergy_read_metrics *metrics) {
    const bool is_wasteful = metrics->rows_read > BG_MAX(HARMLESS_ROWS, summary->rows_total / 2) &&
                             metrics->rows_read / HARMLESS_WASTE > metrics->rows_returned;
    metrics->cause = summary->cause;
    metrics->remedy = summary->remedy;
    if (!metrics->remedy && is_wasteful && diagnosis->sorting_remedy) {
        metrics->cause = BERGY_PRUNING_UNSORTED;
        metrics->remedy = diagnosis->sorting_remedy;
    }
}
