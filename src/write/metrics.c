#include "write/metrics.h"

#include <math.h>

#include "base/text.h"
#include "write/keys.h"

static bool parse_mode(bg_bytes text, bg_metrics_mode *mode) {
    static const char TRUNCATE[] = "truncate(";
    const size_t start = sizeof TRUNCATE - 1;
    int64_t length = 0;
    if (text.size > start && bg_equal_ignoring_case(bg_bytes_of(text.data, start), TRUNCATE)) {
        const bool is_number = bg_parse_int64(bg_bytes_of(text.data + start, text.size - start - 1), &length);
        *mode = (bg_metrics_mode){true, (size_t)length};
        return is_number && length > 0 && text.data[text.size - 1] == ')';
    }

    const bool is_full = bg_equal_ignoring_case(text, "full");
    *mode = (bg_metrics_mode){is_full || bg_equal_ignoring_case(text, "counts"), is_full ? SIZE_MAX : 0};
    return mode->has_counts || bg_equal_ignoring_case(text, "none");
}

bergy_status bg_metrics_mode_read(const bergy_properties *properties, const char *key, bg_metrics_mode *mode,
                                  bergy_error *error) {
    const char *text = bergy_properties_get(properties, key);
    if (text && !parse_mode(bg_trim(bg_bytes_of_text(text)), mode)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the property %s must be none, counts, truncate(N) or full, not '%s'", key, text);
    }
    return BERGY_OK;
}

static size_t count_leaves(const bg_type *type) {
    if (type->id == BG_VARIANT) {
        return BG_VARIANT_PART_COUNT;
    }
    size_t count = !bg_type_is_nested(type) && type->id != BG_UNKNOWN;
    for (size_t i = 0; i < type->field_count; i++) {
        count += count_leaves(type->fields[i].type);
    }
    return count;
}

/* A type's own columns come before those nested in it. `first` is the index of its first leaf. */
static void share_out(const bg_type *type, size_t first, bg_metrics_mode *modes, int64_t *remaining) {
    for (size_t i = 0, leaf = first; i < type->field_count; leaf += count_leaves(type->fields[i++].type)) {
        const bg_type *child = type->fields[i].type;
        if (!bg_type_is_nested(child) && child->id != BG_UNKNOWN && (*remaining)-- <= 0) {
            modes[leaf] = (bg_metrics_mode){0};
        }
    }
    for (size_t i = 0, leaf = first; i < type->field_count; leaf += count_leaves(type->fields[i++].type)) {
        share_out(type->fields[i].type, leaf, modes, remaining);
    }
}

bergy_status bg_default_metrics_modes(const bergy_properties *properties, const bg_type *schema,
                                      const bg_parquet_layout *layout, bg_metrics_mode *modes,
                                      bergy_error *error) {
    bg_metrics_mode mode = {true, BG_DEFAULT_BOUND_LENGTH};
    int64_t limit = BG_DEFAULT_METRICS_COLUMN_LIMIT;
    BG_TRY(bg_metrics_mode_read(properties, BG_KEY_METRICS_DEFAULT, &mode, error));
    BG_TRY(bg_properties_get_int(properties, BG_KEY_METRICS_COLUMN_LIMIT, 0, INT32_MAX, &limit, error));

    for (size_t i = 0; i < layout->leaf_count; i++) {
        modes[i] = mode;
    }
    if (!bergy_properties_get(properties, BG_KEY_METRICS_DEFAULT)) {
        share_out(schema, 0, modes, &limit);
    }
    return BERGY_OK;
}

static bergy_status keep_bound(bg_bytes bound, bg_arena *arena, bg_bytes *kept, bergy_error *error) {
    *kept = bg_bytes_of(bg_arena_copy(arena, bound.data, bound.size), bound.size);
    BG_TRY_ALLOC(kept->data, error);
    return BERGY_OK;
}

static bergy_status describe_bounds(const bg_type *type, const bg_written_statistics *statistics,
                                    size_t length, bg_arena *arena, bg_column_metrics *metrics,
                                    bergy_error *error) {
    uint8_t lower_scratch[BG_DECIMAL_SIZE];
    uint8_t upper_scratch[BG_DECIMAL_SIZE];
    const bg_bytes lower = bg_value_to_bytes(type, &statistics->lower, lower_scratch);
    const bg_bytes upper = bg_value_to_bytes(type, &statistics->upper, upper_scratch);
    if (type->id == BG_UUID && !bg_uuid_bounds_are_portable(lower, upper)) {
        return BERGY_OK;
    }
    BG_TRY(keep_bound(bg_shorten_lower_bound(type, lower, length), arena, &metrics->lower_bound, error));

    bg_buffer shortened = {0};
    const bool has_upper = bg_shorten_upper_bound(type, upper, length, &shortened);
    bergy_status status = bg_buffer_check(&shortened, error);
    if (status == BERGY_OK && has_upper) {
        status = keep_bound(bg_buffer_bytes(&shortened), arena, &metrics->upper_bound, error);
    }
    bg_buffer_release(&shortened);
    return status;
}

/* A corner is x and y, then z if the shapes have z or m, then m. */
static bergy_status describe_corner(const bg_extent *extent, const double *plane, const double *corner,
                                    bg_arena *arena, bg_bytes *bound, bergy_error *error) {
    const bool has_z = extent->has_axis[BG_AXIS_Z];
    const double point[] = {plane[BG_AXIS_X], plane[BG_AXIS_Y], has_z ? corner[BG_AXIS_Z] : (double)NAN,
                            corner[BG_AXIS_M]};
    const size_t count = extent->has_axis[BG_AXIS_M] ? BG_AXIS_COUNT : (size_t)BG_AXIS_Z + has_z;
    return keep_bound(bg_bytes_of(point, count * sizeof *point), arena, bound, error);
}

static bergy_status describe_box(const bg_extent *extent, bg_arena *arena, bg_column_metrics *metrics,
                                 bergy_error *error) {
    bg_box box;
    if (!bg_extent_box(extent, &box)) {
        return BERGY_OK;
    }
    BG_TRY(describe_corner(extent, box.lowest, extent->lowest, arena, &metrics->lower_bound, error));
    return describe_corner(extent, box.highest, extent->highest, arena, &metrics->upper_bound, error);
}

bergy_status bg_metrics_describe(const bg_parquet_layout *layout, const bg_metrics_mode *modes,
                                 const bg_column_summary *columns, bg_arena *arena, bergy_file *file,
                                 bergy_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < layout->leaf_count; i++) {
        count += modes[i].has_counts;
    }
    bg_column_metrics *all = BG_NEW(arena, bg_column_metrics, count);
    BG_TRY_ALLOC(all, error);
    file->metrics = all;

    for (size_t i = 0; i < layout->leaf_count; i++) {
        const bg_parquet_leaf *leaf = &layout->leaves[i];
        const bg_written_statistics *statistics = &columns[i].statistics;
        if (!modes[i].has_counts || bg_leaf_is_variant_value(leaf)) {
            continue;
        }

        bg_column_metrics *metrics = &all[file->metric_count++];
        *metrics = (bg_column_metrics){leaf->field->id, (int64_t)columns[i].stored_size, BG_ABSENT, BG_ABSENT,
                                       BG_ABSENT};
        if (leaf->field->type->id == BG_VARIANT) {
            metrics->column_size += (int64_t)columns[i + 1].stored_size;
        }
        if (leaf->max_repetition || !leaf->has_statistics) {
            continue;
        }

        metrics->value_count = statistics->value_count;
        metrics->null_count = statistics->null_count;
        metrics->nan_count = bg_type_is_floating(leaf->field->type) ? statistics->nan_count : BG_ABSENT;
        if (modes[i].bound_length && statistics->has_bounds) {
            BG_TRY(
                describe_bounds(leaf->field->type, statistics, modes[i].bound_length, arena, metrics, error));
        } else if (modes[i].bound_length) {
            BG_TRY(describe_box(&statistics->extent, arena, metrics, error));
        }
    }
    return BERGY_OK;
}
