#include "scan/prune.h"

#include "base/text.h"
#include "expr/spatial.h"
#include "format/orc/statistics.h"
#include "spec/metadata_columns.h"

#define UUID_HALF_SIZE (BG_UUID_SIZE / 2)
#define SIGN_BIT 0x80

/* Java orders UUIDs as signed halves, and others as unsigned bytes. Both agree on first halves of one
 * sign, and on second halves of one sign under the same first half. */
static void keep_agreed_uuid_bounds(bg_statistics *statistics, uint8_t scratch[BG_UUID_SIZE]) {
    const uint8_t *lower = statistics->lower.bytes.data;
    const uint8_t *upper = statistics->upper.bytes.data;
    if (!statistics->has_lower || !statistics->has_upper || ((*lower ^ *upper) & SIGN_BIT)) {
        statistics->has_lower = statistics->has_upper = false;
    } else if (memcmp(lower, upper, UUID_HALF_SIZE) != 0 ||
               ((lower[UUID_HALF_SIZE] ^ upper[UUID_HALF_SIZE]) & SIGN_BIT)) {
        memcpy(scratch, upper, UUID_HALF_SIZE);
        memset(scratch + UUID_HALF_SIZE, UINT8_MAX, UUID_HALF_SIZE);
        statistics->lower.bytes.size = UUID_HALF_SIZE;
        statistics->upper.bytes.data = scratch;
    }
}

static void read_bounds(const bg_type *type, bg_bytes lower, bg_bytes upper, bg_statistics *statistics) {
    statistics->has_lower = lower.data && bg_value_from_bytes(type, lower, &statistics->lower);
    statistics->has_upper = upper.data && bg_value_from_bytes(type, upper, &statistics->upper);
}

static bg_statistics range_of_summary(const bg_type *type, const bg_field_summary *summary) {
    bg_statistics range = {BG_ABSENT, summary->contains_null ? BG_ABSENT : 0,
                           summary->contains_nan == 0 ? 0 : BG_ABSENT};
    if (!summary->lower_bound.data && !summary->upper_bound.data && summary->contains_null &&
        (summary->contains_nan == 0 || !bg_type_is_floating(type))) {
        range.value_count = range.null_count = 1;
    }
    read_bounds(type, summary->lower_bound, summary->upper_bound, &range);
    const bool is_one_value = summary->lower_bound.data && summary->upper_bound.data &&
                              bg_bytes_equal(summary->lower_bound, summary->upper_bound);
    if (type->id == BG_UUID && !is_one_value) {
        range.has_lower = range.has_upper = false;
    }
    return range;
}

static bg_match judge_partition(void *context, const bg_expr *predicate) {
    const bg_pruner *pruner = context;
    return bg_projection_judge(pruner->projection, predicate, pruner->ranges);
}

bool bg_pruner_may_match_manifest(bg_pruner *pruner, const bg_expr *filter, const bg_manifest *manifest) {
    const bg_partition_spec *spec = pruner->projection->spec;
    if (manifest->summary_count != spec->field_count) {
        return filter->kind != BG_EXPR_FALSE;
    }
    for (size_t i = 0; i < spec->field_count; i++) {
        if (spec->fields[i].result_type) {
            pruner->ranges[i] = range_of_summary(spec->fields[i].result_type, &manifest->summaries[i]);
        }
    }
    return bg_expr_judge(filter, judge_partition, pruner) != BG_MATCH_NONE;
}

bool bg_pruner_may_match_partition(bg_pruner *pruner, const bg_expr *filter, const bergy_file *file) {
    pruner->file = file;
    for (size_t i = 0; i < file->spec->field_count; i++) {
        pruner->ranges[i] = bg_partition_range_of(file->spec->fields[i].result_type, &file->partition[i]);
    }
    return bg_expr_judge(filter, judge_partition, pruner) != BG_MATCH_NONE;
}

/* Writers copy an ORC file's own bounds, with their flaws, but for those of floats whose NaNs they count. */
static void loosen_orc_bounds(const bg_pruner *pruner, const bg_type *type, bg_statistics *statistics) {
    if (bg_type_is_floating(type) && statistics->nan_count < 0) {
        statistics->has_lower = statistics->has_upper = false;
    }
    if (bg_type_per_second(type) > 0 && type->id != BG_TIME) {
        const int64_t slack =
            bg_type_per_second(type) *
            bg_orc_timestamp_slack(pruner->may_have_adopted_files && bg_type_has_zone(type));
        statistics->has_lower &= BG_ADD_FITS(statistics->lower.integer, -slack, &statistics->lower.integer);
        statistics->has_upper &= BG_ADD_FITS(statistics->upper.integer, slack, &statistics->upper.integer);
    }
}

static bg_match judge_metrics(const bg_pruner *pruner, const bg_expr *predicate) {
    const bergy_file *file = pruner->file;
    /* Row lineage is stored as nulls where it is inherited, so its metrics say nothing. */
    const bg_column_metrics *metrics = bg_file_metrics(file, predicate->field_id);
    if (!metrics || bg_type_is_nested(predicate->type) || bg_is_metadata_id(predicate->field_id)) {
        return BG_MATCH_SOME;
    }

    /* Some writers count neither values nor nulls in rows where a struct above the field is null. */
    const bool counts_every_row = metrics->value_count < 0 || metrics->value_count == file->record_count;
    bg_statistics statistics = {file->record_count, counts_every_row ? metrics->null_count : BG_ABSENT,
                                metrics->nan_count};
    read_bounds(predicate->type, metrics->lower_bound, metrics->upper_bound, &statistics);
    if (file->format == BG_FORMAT_ORC) {
        loosen_orc_bounds(pruner, predicate->type, &statistics);
    }

    uint8_t scratch[BG_UUID_SIZE];
    if (predicate->type->id == BG_UUID) {
        /* Java merges the unsigned bounds of row groups in its own order, which can lose values. */
        statistics.has_lower &= file->split_count == 1;
        keep_agreed_uuid_bounds(&statistics, scratch);
    }
    return bg_predicate_judge_statistics(predicate, &statistics);
}

static bg_match judge_file(void *context, const bg_expr *predicate) {
    const bergy_file *file = ((const bg_pruner *)context)->file;
    bg_value value;
    if (bg_file_constant_column(file, predicate->field_id, predicate->type, &value)) {
        return bg_predicate_matches(predicate, &value) ? BG_MATCH_ALL : BG_MATCH_NONE;
    }
    const bg_match match = judge_partition(context, predicate);
    return match == BG_MATCH_SOME ? judge_metrics(context, predicate) : match;
}

static bool straddles(const bg_expr *predicate, const bg_statistics *statistics) {
    if (!bg_operator_is_spatial(predicate->operation)) {
        return bg_value_compare(predicate->type, &statistics->lower, predicate->values) < 0 &&
               bg_value_compare(predicate->type, predicate->values, &statistics->upper) < 0;
    }
    const bg_box wanted = bg_box_of_predicate(predicate);
    const double x = bg_box_centre(&wanted, BG_AXIS_X);
    const double y = bg_box_centre(&wanted, BG_AXIS_Y);
    bg_box bounds;
    return bg_box_from_corners(statistics->lower.bytes, statistics->upper.bytes, &bounds) &&
           bg_boxes_meet(predicate->type, &bounds, &(bg_box){{x, y}, {x, y}});
}

bg_doubt bg_pruner_doubt(const bg_pruner *pruner, const bg_expr *predicate) {
    const bergy_operator operation = predicate->operation;
    const bool is_negative = operation == BERGY_NOT_EQUAL || operation == BERGY_NOT_IN ||
                             operation == BERGY_NOT_STARTS_WITH || operation == BERGY_NOT_BOX_INTERSECTS;
    if (predicate->value_count == 0 || is_negative || bg_is_metadata_id(predicate->field_id)) {
        return BG_DOUBT_OTHER;
    }
    const bg_column_metrics *metrics = bg_file_metrics(pruner->file, predicate->field_id);
    bg_statistics statistics = {0};
    if (metrics) {
        read_bounds(predicate->type, metrics->lower_bound, metrics->upper_bound, &statistics);
    }
    if (!statistics.has_lower || !statistics.has_upper) {
        return BG_DOUBT_NO_BOUNDS;
    }
    return straddles(predicate, &statistics) ? BG_DOUBT_STRADDLES : BG_DOUBT_OTHER;
}

const bg_expr *bg_pruner_residual(bg_pruner *pruner, const bg_expr *filter, bg_arena *arena) {
    /* Judging first keeps files that are ruled out from using the arena. */
    const bg_match match =
        pruner->file->record_count == 0 ? BG_MATCH_NONE : bg_expr_judge(filter, judge_file, pruner);
    return match == BG_MATCH_SOME ? bg_expr_reduce(filter, judge_file, pruner, arena)
                                  : bg_expr_constant(match == BG_MATCH_ALL);
}
