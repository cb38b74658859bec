/* How many files of one partition must be read to find one value. Sorting leaves files that at most touch. */
#include "maintain/health/checkup.h"
#include "write/keys.h"
#include "write/metrics.h"

#include <stdlib.h>

#define LONGEST_CODE_POINT 4
/* Compaction sorts so much at once, unless it is told to take more. */
#define USUAL_GROUP_SIZE (INT64_C(100) << 30)

typedef struct edge {
    uint64_t partition;
    bg_value value;
    int step; /* 1 where a file's range begins, and -1 where it ends */
} edge;

typedef struct axis {
    const bg_type *source;
    bg_transform transform;
    const bg_type *type;
    size_t bound_length;
} axis;

static int compare_edges(const void *left, const void *right, void *type) {
    const edge *a = left;
    const edge *b = right;
    int order = BG_COMPARE(a->partition, b->partition);
    order = order ? order : bg_value_compare(type, &a->value, &b->value);
    return order ? order : BG_COMPARE(a->step, b->step);
}

/* False for a file that covers no stretch of the axis. */
static bool find_edges(const axis *along, bg_file_span span, edge edges[2]) {
    /* A shortened upper bound was raised at its end. Without that, it is below the highest value. */
    if (bg_value_kind_of(along->source) == BG_KIND_BYTES && span.upper.size >= along->bound_length) {
        span.upper.size -=
            BG_MIN(span.upper.size, span.upper.size > along->bound_length ? LONGEST_CODE_POINT : 1);
    }
    bg_value lower;
    bg_value upper;
    if (!bg_value_from_bytes(along->source, span.lower, &lower) ||
        !bg_value_from_bytes(along->source, span.upper, &upper)) {
        return false;
    }
    edges[0] = (edge){span.partition, bg_transform_apply(&along->transform, along->source, &lower), 1};
    edges[1] = (edge){span.partition, bg_transform_apply(&along->transform, along->source, &upper), -1};
    return bg_value_compare(along->type, &edges[0].value, &edges[1].value) < 0;
}

static bergy_status choose_axis(bg_checkup *checkup, const char *column, axis *along) {
    const bergy_metadata *table = checkup->metadata;
    const char *own_key = bg_arena_format(&checkup->arena, BG_PREFIX_METRICS "%s", column);
    bg_metrics_mode mode = {true, BG_DEFAULT_BOUND_LENGTH};
    BG_TRY_ALLOC(own_key, checkup->error);
    BG_TRY(bg_metrics_mode_read(&table->properties, BG_KEY_METRICS_DEFAULT, &mode, checkup->error));
    BG_TRY(bg_metrics_mode_read(&table->properties, own_key, &mode, checkup->error));

    along->source = checkup->census.span_field->type;
    along->transform = table->sort_order->field_count > 0 ? table->sort_order->fields->transform
                                                          : (bg_transform){BG_IDENTITY};
    along->type = bg_transform_accepts(&along->transform, along->source)
                      ? bg_transform_result_type(&along->transform, along->source)
                      : NULL;
    along->bound_length = mode.bound_length ? mode.bound_length : BG_DEFAULT_BOUND_LENGTH;
    return BERGY_OK;
}

static bergy_status measure(bg_checkup *checkup, const axis *along, bg_overlap *overlap) {
    const bg_census *census = &checkup->census;
    edge *edges = BG_NEW(&checkup->arena, edge, census->span_count * 2);
    BG_TRY_ALLOC(edges, checkup->error);
    size_t count = 0;
    for (size_t i = 0; i < census->span_count; i++) {
        count += find_edges(along, census->spans[i], edges + count) ? 2 : 0;
    }
    qsort_r(edges, count, sizeof *edges, compare_edges, (void *)along->type);

    int64_t depth = 0;
    const edge *last_counted = NULL;
    for (const edge *at = edges; at < edges + count; at++) {
        depth += at->step;
        overlap->depth = BG_MAX(overlap->depth, depth);
        if (depth >= BG_HARMFUL_DEPTH && (!last_counted || last_counted->partition != at->partition)) {
            last_counted = at;
            overlap->partition_count++;
        }
    }
    return BERGY_OK;
}

static const char *spell_command(bg_checkup *checkup, const char *column) {
    bg_buffer arguments = {0};
    bg_buffer_append_text(&arguments, " --strategy sort --rewrite-all");
    if (checkup->metadata->sort_order->field_count == 0) {
        bg_buffer_append_text(&arguments, " --sort-by");
        bg_append_shell_word(&arguments, column);
    }
    if (checkup->census.report.data_bytes > USUAL_GROUP_SIZE) {
        bg_buffer_append_format(&arguments, " --option max-file-group-size-bytes=%" PRId64, INT64_MAX);
    }
    return bg_checkup_compact_command(checkup, bg_buffer_move_to_arena(&arguments, &checkup->arena));
}

bergy_status bg_checkup_measure_overlap(bg_checkup *checkup, bg_overlap *overlap) {
    *overlap = (bg_overlap){0};
    if (!checkup->census.span_field) {
        return BERGY_OK;
    }
    const char *column = bg_checkup_column_name(checkup, checkup->census.span_field->id);
    axis along;
    BG_TRY_ALLOC(column, checkup->error);
    BG_TRY(choose_axis(checkup, column, &along));
    return along.type ? measure(checkup, &along, overlap) : BERGY_OK;
}

bergy_status bg_checkup_judge_overlap(bg_checkup *checkup) {
    bg_overlap overlap;
    BG_TRY(bg_checkup_measure_overlap(checkup, &overlap));
    if (overlap.partition_count == 0) {
        return BERGY_OK;
    }

    const char *column = bg_checkup_column_name(checkup, checkup->census.span_field->id);
    BG_TRY_ALLOC(column, checkup->error);
    const bg_diagnosis found = {
        "overlapping_files",
        bg_arena_format(&checkup->arena,
                        "Files overlap on %s in %" PRId64
                        " partition%s: finding one value reads up to %" PRId64 " of them.",
                        column, BG_PLURAL(overlap.partition_count), overlap.depth),
        spell_command(checkup, column),
        {{"partitions", overlap.partition_count}, {"depth", overlap.depth}},
    };
    return bg_checkup_tell(checkup, &found);
}
