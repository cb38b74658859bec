#include "expr/projection.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

#define LONGEST_UPPER_BOUND 256

typedef struct projector {
    bg_projection *projection;
    bg_arena *arena;
    bool failed;
} projector;

static int compare_buckets(const void *a, const void *b) {
    return BG_COMPARE(((const bg_value *)a)->integer, ((const bg_value *)b)->integer);
}

static const bg_expr *project_to_buckets(const bg_expr *predicate, const bg_transform *transform,
                                         bg_arena *arena) {
    bg_value *buckets = BG_NEW(arena, bg_value, predicate->value_count);
    if (!buckets) {
        return NULL;
    }
    for (size_t i = 0; i < predicate->value_count; i++) {
        buckets[i] = bg_transform_apply(transform, predicate->type, &predicate->values[i]);
    }
    qsort(buckets, predicate->value_count, sizeof *buckets, compare_buckets);

    const bg_expr projected = {.kind = BG_EXPR_PREDICATE,
                               .operation = BERGY_IN,
                               .type = bg_type_of(BG_INT),
                               .values = buckets,
                               .value_count = predicate->value_count};
    return bg_arena_copy(arena, &projected, sizeof projected);
}

static void project(void *context, const bg_expr *predicate) {
    projector *state = context;
    const bg_partition_spec *spec = state->projection->spec;
    const bergy_operator operation = predicate->operation;
    if (operation != BERGY_EQUAL && operation != BERGY_NOT_EQUAL && operation != BERGY_IN &&
        operation != BERGY_NOT_IN) {
        return;
    }
    for (size_t i = 0; i < spec->field_count; i++) {
        const bg_partition_field *field = &spec->fields[i];
        if (field->source_id == predicate->field_id && field->transform.kind == BG_BUCKET &&
            field->result_type) {
            const bg_expr *buckets = project_to_buckets(predicate, &field->transform, state->arena);
            state->projection->buckets[predicate->number * spec->field_count + i] = buckets;
            state->failed |= !buckets;
        }
    }
}

bergy_status bg_projection_init(bg_projection *projection, const bg_bound_filter *filter,
                                const bg_partition_spec *spec, bg_arena *arena, bergy_error *error) {
    *projection =
        (bg_projection){spec, BG_NEW(arena, const bg_expr *, filter->predicate_count * spec->field_count)};
    BG_TRY_ALLOC(projection->buckets, error);
    projector state = {projection, arena, false};
    bg_expr_visit(filter->root, project, &state);
    BG_TRY_ALLOC(!state.failed, error);
    return BERGY_OK;
}

bg_statistics bg_partition_range_of(const bg_type *type, const bg_value *value) {
    const bool is_nan = !value->is_null && type && bg_type_is_floating(type) && isnan(value->real);
    const bool has_bounds = !value->is_null && !is_nan;
    return (bg_statistics){1, value->is_null, is_nan, has_bounds, has_bounds, *value, *value};
}

static void set_integer_bound(bg_int128 bound, bool *has_bound, bg_value *value) {
    value->integer = (int64_t)bound;
    *has_bound = *has_bound && value->integer == bound;
}

static void widen_periods(bg_transform_kind kind, const bg_type *type, bg_statistics *range) {
    const int64_t first = range->lower.integer;
    const int64_t last = range->upper.integer;
    if (first != (int32_t)first || last != (int32_t)last) {
        range->has_lower = range->has_upper = false;
        return;
    }

    /* Java up to 0.10 stored periods before 1970 one too high. It had the days of dates right. */
    const bool may_be_too_high = first <= 0 && !(kind == BG_DAY && type->id == BG_DATE);
    set_integer_bound(bg_transform_period_start(kind, type, first - may_be_too_high), &range->has_lower,
                      &range->lower);
    set_integer_bound(bg_transform_period_start(kind, type, last + 1) - 1, &range->has_upper, &range->upper);

    /* Hours wrap around, in Java too, some 245,000 years from now: those of later times look like these. */
    const int64_t wrapped =
        (int64_t)UINT32_MAX -
        INT64_MAX / (int64_t)bg_transform_period_start(BG_HOUR, bg_type_of(BG_TIMESTAMP), 1) - 1;
    if (kind == BG_HOUR && (first <= -wrapped || last >= wrapped)) {
        range->has_lower = range->has_upper = false;
    }
}

/* Truncating the lowest ints or longs wraps around, and a long column may once have been an int. */
static bool may_have_wrapped(const bg_transform *transform, const bg_statistics *range) {
    const bg_value wrapped[] = {
        bg_transform_apply(transform, bg_type_of(BG_INT), &(bg_value){.integer = INT32_MIN}),
        bg_transform_apply(transform, bg_type_of(BG_LONG), &(bg_value){.integer = INT64_MIN}),
    };
    for (size_t i = 0; i < BG_COUNT_OF(wrapped); i++) {
        const int64_t value = wrapped[i].integer;
        if (value > 0 && range->lower.integer <= value && value <= range->upper.integer) {
            return true;
        }
    }
    return false;
}

/* A bound above everything that starts with the upper one. */
static void widen_prefix(const bg_type *type, size_t width, bg_statistics *range, uint8_t *scratch) {
    bg_bytes prefix = range->upper.bytes;
    const bool is_whole =
        type->id == BG_STRING ? bg_utf8_prefix(prefix, width - 1).size == prefix.size : prefix.size < width;
    if (is_whole) {
        return;
    }
    while (prefix.size > 0 && prefix.data[prefix.size - 1] == UINT8_MAX) {
        prefix.size--;
    }
    range->has_upper = prefix.size > 0 && prefix.size < LONGEST_UPPER_BOUND;
    if (!range->has_upper) {
        return;
    }

    memcpy(scratch, prefix.data, prefix.size);
    if (type->id == BG_STRING) {
        scratch[prefix.size++] = UINT8_MAX; /* which UTF-8 never has */
    } else {
        scratch[prefix.size - 1]++;
    }
    range->upper.bytes = bg_bytes_of(scratch, prefix.size);
}

static void widen_truncated(const bg_transform *transform, const bg_type *type, bg_statistics *range,
                            uint8_t *scratch) {
    const int32_t width = transform->parameter;
    if (bg_value_kind_of(type) == BG_KIND_BYTES) {
        widen_prefix(type, (size_t)width, range, scratch);
    } else if (type->id == BG_DECIMAL) {
        range->has_upper = BG_ADD_FITS(range->upper.decimal, width - 1, &range->upper.decimal);
    } else if (may_have_wrapped(transform, range)) {
        range->has_lower = range->has_upper = false;
    } else {
        set_integer_bound((bg_int128)range->upper.integer + width - 1, &range->has_upper, &range->upper);
    }
}

static bg_match judge_field(const bg_expr *predicate, const bg_transform *transform, const bg_expr *buckets,
                            const bg_statistics *range) {
    if (buckets && bg_predicate_judge_statistics(buckets, range) == BG_MATCH_NONE) {
        if (predicate->operation == BERGY_EQUAL || predicate->operation == BERGY_IN) {
            return BG_MATCH_NONE;
        }
        if (range->null_count == 0) {
            return BG_MATCH_ALL;
        }
    }

    bg_statistics source = *range;
    uint8_t scratch[LONGEST_UPPER_BOUND];
    if (transform->kind == BG_BUCKET || !range->has_lower || !range->has_upper) {
        source.has_lower = source.has_upper = false;
    } else if (transform->kind == BG_TRUNCATE) {
        widen_truncated(transform, predicate->type, &source, scratch);
    } else if (transform->kind != BG_IDENTITY) {
        widen_periods(transform->kind, predicate->type, &source);
    }
    return bg_predicate_judge_statistics(predicate, &source);
}

bg_match bg_projection_judge(const bg_projection *projection, const bg_expr *predicate,
                             const bg_statistics *ranges) {
    const bg_partition_spec *spec = projection->spec;
    bg_match match = BG_MATCH_SOME;
    for (size_t i = 0; i < spec->field_count && match == BG_MATCH_SOME; i++) {
        const bg_partition_field *field = &spec->fields[i];
        if (field->source_id == predicate->field_id && field->result_type &&
            field->transform.kind != BG_VOID && bg_transform_accepts(&field->transform, predicate->type)) {
            match = judge_field(predicate, &field->transform,
                                projection->buckets[predicate->number * spec->field_count + i], &ranges[i]);
        }
    }
    return match;
}
