#include "format/orc/statistics.h"

#include "base/calendar.h"
#include "format/orc/protobuf.h"

#include <math.h>

#define JAVA_WRITER 0
/* The writer versions that mended the statistics of stripes (HIVE-8732), and of short decimals (ORC-517). */
#define FIRST_SOUND_VERSION 1
#define FIRST_SOUND_DECIMAL_VERSION 7

typedef struct judging {
    const bg_orc_file *file;
    const bg_decode_plan *plan;
    int64_t row_count;
    bg_bytes *columns; /* their statistics in this stripe */
} judging;

/* NULL for a field that the file lacks. */
static const bg_planned_field *find_field(const bg_planned_field *field, int32_t id) {
    while (field->stored) {
        const size_t index = bg_child_toward(field->type, id);
        const bool is_found = field->type->fields[index].id == id;
        field = &field->children[index];
        if (is_found) {
            break;
        }
    }
    return field->stored ? field : NULL;
}

static bool find_bound(bg_bytes statistics, uint64_t kind, uint64_t field, bg_message *bound) {
    bg_message outer = {statistics};
    const bool has_kind = bg_message_find(&outer, kind);
    *bound = (bg_message){outer.bytes};
    return has_kind && bg_message_find(bound, field);
}

static bool find_double(bg_bytes statistics, uint64_t field, double *value) {
    bg_message found;
    const bool is_found = find_bound(statistics, BG_ORC_STATISTICS_DOUBLE, field, &found);
    memcpy(value, &found.number, sizeof *value);
    return is_found;
}

static bool read_timestamp_bound(const bg_planned_field *field, int64_t millis, bool is_upper,
                                 bg_value *value) {
    const bool changes_clock = field->arrow->zone && bg_orc_type_of(field)->kind == BG_ORC_TIMESTAMP;
    const int64_t slack = bg_orc_timestamp_slack(changes_clock);
    const int64_t seconds = millis / BG_MILLIS_PER_SECOND + (is_upper ? slack : -slack);
    return field->arrow->per_second > 0 &&
           BG_MULTIPLY_FITS(seconds, field->arrow->per_second, &value->integer);
}

static bool read_bound(const bg_orc_file *file, const bg_planned_field *field, bg_bytes statistics,
                       bool is_upper, bg_value *value) {
    const bg_orc_kind kind = bg_orc_type_of(field)->kind;
    const uint64_t plain = (uint64_t)BG_ORC_MINIMUM + is_upper;
    bg_message bound;
    bool is_found = false;
    switch (field->stored->arrow.type) {
    case BG_ARROW_INT:
    case BG_ARROW_DATE:
        is_found =
            find_bound(statistics, kind == BG_ORC_DATE ? BG_ORC_STATISTICS_DATE : BG_ORC_STATISTICS_INTEGER,
                       plain, &bound);
        value->integer = bg_zigzag_decode(bound.number);
        return is_found && bg_planned_field_scale(field, &value->integer);
    case BG_ARROW_FLOAT:
        /* A NaN at the start of 10,000 rows keeps them all out of the bounds. Only the sum tells of one. */
        return find_double(statistics, BG_ORC_DOUBLE_SUM, &value->real) && !isnan(value->real) &&
               find_double(statistics, plain, &value->real);
    case BG_ARROW_STRING:
        is_found = find_bound(statistics, BG_ORC_STATISTICS_STRING, plain, &bound) ||
                   find_bound(statistics, BG_ORC_STATISTICS_STRING,
                              (uint64_t)BG_ORC_TRUNCATED_MINIMUM + is_upper, &bound);
        value->bytes = bound.bytes;
        /* Those of a char column are padded, and its values are read without that. */
        return is_found && bound.bytes.data && kind != BG_ORC_CHAR;
    case BG_ARROW_DECIMAL:
        return (file->writer != JAVA_WRITER || file->writer_version >= FIRST_SOUND_DECIMAL_VERSION) &&
               find_bound(statistics, BG_ORC_STATISTICS_DECIMAL, plain, &bound) &&
               bg_parse_decimal(bound.bytes, field->arrow->scale, &value->decimal) == BG_DECIMAL_EXACT;
    case BG_ARROW_TIMESTAMP:
        return find_bound(statistics, BG_ORC_STATISTICS_TIMESTAMP, (uint64_t)BG_ORC_MINIMUM_UTC + is_upper,
                          &bound) &&
               read_timestamp_bound(field, bg_zigzag_decode(bound.number), is_upper, value);
    default:
        return false;
    }
}

static bg_match judge_predicate(void *context, const bg_expr *predicate) {
    const judging *stripe = context;
    const bg_planned_field *field = find_field(&stripe->plan->root, predicate->field_id);
    if (!field) {
        return BG_MATCH_SOME;
    }

    const bg_bytes stored = stripe->columns[bg_orc_type_of(field)->number];
    bg_statistics known = {stripe->row_count, BG_ABSENT, BG_ABSENT};
    bg_message count = {stored};
    if (bg_message_find(&count, BG_ORC_STATISTICS_VALUE_COUNT) &&
        count.number <= (uint64_t)stripe->row_count) {
        known.null_count = stripe->row_count - (int64_t)count.number;
    }
    known.has_lower = read_bound(stripe->file, field, stored, false, &known.lower);
    known.has_upper = read_bound(stripe->file, field, stored, true, &known.upper);
    return bg_predicate_judge_statistics(predicate, &known);
}

bergy_status bg_orc_find_residuals(const bg_orc_file *file, const bg_decode_plan *plan, bg_arena *arena,
                                   const bg_expr **residuals, bergy_error *error) {
    bg_message stripes = {0};
    if (plan->filter->kind > BG_EXPR_FALSE && file->writer_version >= FIRST_SOUND_VERSION) {
        BG_TRY(bg_orc_read_message(&file->source, file->statistics, arena, &stripes.rest, error));
    }
    const bool has_all = bg_message_count(stripes.rest, BG_ORC_METADATA_STRIPES) == file->stripe_count;
    judging stripe = {file, plan, 0, BG_NEW(arena, bg_bytes, file->column_count)};
    BG_TRY_ALLOC(stripe.columns, error);

    for (size_t i = 0; i < file->stripe_count; i++) {
        bg_message columns = {has_all && bg_message_find(&stripes, BG_ORC_METADATA_STRIPES) ? stripes.bytes
                                                                                            : (bg_bytes){0}};
        for (size_t column = 0; column < file->column_count; column++) {
            stripe.columns[column] =
                bg_message_find(&columns, BG_ORC_STRIPE_STATISTICS_COLUMNS) ? columns.bytes : (bg_bytes){0};
        }
        stripe.row_count = file->stripes[i].row_count;
        residuals[i] = bg_expr_reduce(plan->filter, judge_predicate, &stripe, arena);
        BG_TRY_ALLOC(residuals[i], error);
    }
    return BERGY_OK;
}
