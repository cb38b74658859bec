/* A manifest's metrics from a footer. What any row group leaves unknown is unknown for the file. */
#include "change/adopt/adoption.h"

#include "base/text.h"
#include "format/parquet/read/statistics.h"

static int64_t count_nulls(const bg_stored_field *leaf, const bg_group_metadata *group) {
    const int64_t count = group->chunks[leaf->column].statistics.null_count;
    if (leaf->valid_level == 0 || group->row_count == 0) {
        return 0;
    }
    return count >= 0 && count <= group->row_count ? count : BG_ABSENT;
}

static bool read_bounds(const bg_adoption *adoption, const bg_probe_plan *probe,
                        const bg_group_metadata *group, bg_value *lower, bg_value *upper) {
    const bg_stored_statistics *stored = &group->chunks[probe->plan.leaf->column].statistics;
    if (!bg_read_stored_bounds(&adoption->parquet, probe, stored, lower, upper)) {
        return false;
    }

    /* In Parquet's bounds either zero may stand for both. */
    if (bg_type_is_floating(probe->type)) {
        lower->real = lower->real == 0 ? -0.0 : lower->real;
        upper->real = upper->real == 0 ? 0.0 : upper->real;
    }
    /* Some writers shorten text in the middle of a character. */
    return probe->type->id != BG_STRING || (bg_utf8_is_valid(lower->bytes) && bg_utf8_is_valid(upper->bytes));
}

static void widen(bg_footer_summary *summary, const bg_type *type, const bg_value *lower,
                  const bg_value *upper) {
    if (!summary->has_bounds || bg_value_compare(type, lower, &summary->lower) < 0) {
        summary->lower = *lower;
    }
    if (!summary->has_bounds || bg_value_compare(type, upper, &summary->upper) > 0) {
        summary->upper = *upper;
    }
    summary->has_bounds = true;
}

bg_footer_summary bg_summarise_column(const bg_adoption *adoption, const bg_output_node *leaf) {
    bg_probe_plan probe = {.type = leaf->type, .plan = {leaf->stored, leaf->stored, .reads_values = true}};
    bool is_bounded =
        !bg_type_is_opaque(leaf->type) &&
        bg_conversion_choose(leaf->stored, leaf->arrow, &probe.plan.conversion, NULL) == BERGY_OK;

    bg_footer_summary summary = {0};
    const bg_footer *footer = &adoption->parquet.footer;
    for (const bg_group_metadata *group = footer->groups; group < footer->groups + footer->group_count;
         group++) {
        const int64_t null_count = count_nulls(leaf->stored, group);
        const bool is_counted = null_count != BG_ABSENT && summary.null_count != BG_ABSENT;
        summary.null_count = is_counted ? summary.null_count + null_count : BG_ABSENT;
        if (null_count == group->row_count) {
            continue;
        }

        bg_value lower = {0};
        bg_value upper = {0};
        is_bounded = is_bounded && read_bounds(adoption, &probe, group, &lower, &upper);
        if (is_bounded) {
            widen(&summary, leaf->type, &lower, &upper);
        }
    }
    summary.has_bounds &= is_bounded;
    return summary;
}

/* NULL unless the file has the column as one of its own leaves, which a variant is not. */
static const bg_output_node *find_leaf(const bg_adoption *adoption, const bg_parquet_leaf *leaf) {
    const bg_output_node *node = &adoption->plan.root;
    for (size_t i = 0; i < leaf->step_count && node->stored && node->type; i++) {
        node = &node->children[leaf->steps[i].child];
    }
    return node->stored && node->type && node->stored->kind == BG_STORED_LEAF ? node : NULL;
}

static bg_column_summary summarise_leaf(const bg_adoption *adoption, const bg_output_node *leaf) {
    const bg_footer *footer = &adoption->parquet.footer;
    int64_t size = 0;
    for (size_t i = 0; i < footer->group_count; i++) {
        size = bg_add_counts(size, footer->groups[i].chunks[leaf->stored->column].pages.size);
    }

    const bg_footer_summary known = bg_summarise_column(adoption, leaf);
    return (bg_column_summary){
        .statistics = {.value_count = adoption->file->record_count,
                       .null_count = known.null_count,
                       .nan_count = BG_ABSENT,
                       .has_bounds = known.has_bounds,
                       .lower = known.lower,
                       .upper = known.upper},
        .stored_size = (size_t)size,
    };
}

/* Engines split a file at these, so a list that does not rise is left out. */
static bergy_status find_split_offsets(const bg_adoption *adoption, bergy_error *error) {
    const bg_footer *footer = &adoption->parquet.footer;
    int64_t *offsets = BG_NEW(adoption->arena, int64_t, footer->group_count);
    BG_TRY_ALLOC(offsets, error);

    size_t count = 0;
    for (const bg_group_metadata *group = footer->groups; group < footer->groups + footer->group_count;
         group++) {
        if (group->row_count == 0 || group->chunk_count == 0) {
            continue;
        }
        const int64_t offset = group->chunks[0].pages.offset;
        if (offset <= (count ? offsets[count - 1] : 0) || offset >= adoption->file->file_size) {
            return BERGY_OK;
        }
        offsets[count++] = offset;
    }
    adoption->file->split_offsets = offsets;
    adoption->file->split_count = count;
    return BERGY_OK;
}

bergy_status bg_adopt_metrics(const bg_adoption *adoption, bergy_error *error) {
    const bg_write_settings *settings = &adoption->adopter->settings;
    const bg_parquet_layout *layout = &settings->layout;
    bg_metrics_mode *modes = BG_NEW(adoption->arena, bg_metrics_mode, layout->leaf_count);
    bg_column_summary *columns = BG_NEW(adoption->arena, bg_column_summary, layout->leaf_count);
    BG_TRY_ALLOC(modes && columns, error);

    for (size_t i = 0; i < layout->leaf_count; i++) {
        const bg_output_node *leaf = find_leaf(adoption, &layout->leaves[i]);
        if (leaf) {
            modes[i] = settings->metrics_modes[i];
            columns[i] = summarise_leaf(adoption, leaf);
        }
    }
    BG_TRY(bg_metrics_describe(layout, modes, columns, adoption->arena, adoption->file, error));
    return find_split_offsets(adoption, error);
}
