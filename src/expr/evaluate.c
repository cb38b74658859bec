#include "expr/evaluate.h"

#include "base/hash.h"
#include "column/compare.h"
#include "expr/spatial.h"

#include <math.h>

/* A table this sparse answers most misses with one load. */
#define SLOTS_PER_VALUE 4
/* Searching the sorted values for one row costs about as much as hashing this many of them. */
#define VALUES_PER_SEARCH 8
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)
#define LARGEST_INT128 ((bg_int128)(~(bg_uint128)0 >> 1))

void bg_matcher_release(bg_matcher *matcher) {
    bg_free(matcher->slots);
    *matcher = (bg_matcher){0};
}

/* The comparisons and NaN tests of numbers are each one range, or all that lies outside one. */
static bool keeps_inside(bergy_operator operation) {
    return operation != BERGY_NOT_EQUAL && operation != BERGY_IS_NAN;
}

static bool has_low_end(bergy_operator operation) {
    return operation != BERGY_LESS && operation != BERGY_LESS_OR_EQUAL;
}

static bool has_high_end(bergy_operator operation) {
    return operation != BERGY_GREATER && operation != BERGY_GREATER_OR_EQUAL;
}

static void select_integers(const bg_expr *predicate, const bg_column *column, uint64_t *rows) {
    const bergy_operator operation = predicate->operation;
    const bg_value *given = &predicate->values[0];
    const bg_int128 value = predicate->type->id == BG_DECIMAL ? given->decimal : given->integer;

    const bg_int128 low = has_low_end(operation) ? value + (operation == BERGY_GREATER) : -LARGEST_INT128 - 1;
    const bg_int128 high = has_high_end(operation) ? value - (operation == BERGY_LESS) : LARGEST_INT128;
    bg_keep_integers(column, low, high, keeps_inside(operation), rows);
}

/* The neighbour of a value towards an infinity; or NaN, which empties a range, when it has none. */
static double step_towards(double value, double infinity, bool is_float) {
    if (value == infinity) {
        return NAN;
    }
    return is_float ? nextafterf((float)value, (float)infinity) : nextafter(value, infinity);
}

static void select_reals(const bg_expr *predicate, const bg_column *column, uint64_t *rows) {
    const bergy_operator operation = predicate->operation;
    const bool is_float = predicate->type->id == BG_FLOAT;
    double low = -INFINITY;
    double high = INFINITY;

    if (predicate->value_count > 0) {
        const double value = predicate->values[0].real;
        if (has_low_end(operation)) {
            low = operation == BERGY_GREATER ? step_towards(value, INFINITY, is_float) : value;
        }
        if (has_high_end(operation)) {
            high = operation == BERGY_LESS ? step_towards(value, -INFINITY, is_float) : value;
        }
    }

    if (is_float) {
        bg_keep_floats(column, (float)low, (float)high, keeps_inside(operation), rows);
    } else {
        bg_keep_doubles(column, low, high, keeps_inside(operation), rows);
    }
}

static void select_booleans(const bg_expr *predicate, const bg_column *column, uint64_t *rows) {
    for (int truth = 0; truth <= 1; truth++) {
        if (!bg_predicate_matches(predicate, &(bg_value){.integer = truth})) {
            bg_mask_keep(rows, column->length, column->values, !truth);
        }
    }
}

/* Asks `matches` of each selected row. */
BG_ALWAYS_INLINE void select_each(const bg_matcher *matcher, const bg_column *column,
                                  bool (*matches)(const bg_matcher *, const bg_column *, size_t), bool wanted,
                                  uint64_t *rows) {
    for (size_t i = 0; i < bg_mask_words(column->length); i++) {
        uint64_t kept = 0;
        for (uint64_t rest = rows[i]; rest; rest &= rest - 1) {
            const size_t bit = bg_lowest_bit(rest);
            kept |= (uint64_t)(matches(matcher, column, i * BG_WORD_BITS + bit) == wanted) << bit;
        }
        rows[i] = kept;
    }
}

static inline bool matches_by_definition(const bg_matcher *matcher, const bg_column *column, size_t row) {
    const bg_value value = bg_value_at(matcher->predicate->type, column, row);
    return bg_predicate_matches(matcher->predicate, &value);
}

/* The first byte settles most rows without a call. */
static inline bool has_prefix(bg_bytes bytes, bg_bytes prefix) {
    return bytes.size >= prefix.size &&
           (prefix.size == 0 || (bytes.data[0] == prefix.data[0] && bg_bytes_starts_with(bytes, prefix)));
}

static inline bool bytes_start_with(const bg_matcher *matcher, const bg_column *column, size_t row) {
    return has_prefix(bg_column_bytes_at(column, row), matcher->predicate->values[0].bytes);
}

static inline bool bytes_equal(const bg_matcher *matcher, const bg_column *column, size_t row) {
    const bg_bytes bytes = bg_column_bytes_at(column, row);
    const bg_bytes given = matcher->predicate->values[0].bytes;
    return bytes.size == given.size && has_prefix(bytes, given);
}

static inline bool bytes_less(const bg_matcher *matcher, const bg_column *column, size_t row) {
    return bg_bytes_compare(bg_column_bytes_at(column, row), matcher->predicate->values[0].bytes) < 0;
}

static inline bool bytes_greater(const bg_matcher *matcher, const bg_column *column, size_t row) {
    return bg_bytes_compare(bg_column_bytes_at(column, row), matcher->predicate->values[0].bytes) > 0;
}

static void select_bytes(const bg_matcher *matcher, const bg_column *column, uint64_t *rows) {
    const bergy_operator operation = matcher->predicate->operation;
    if (operation == BERGY_EQUAL || operation == BERGY_NOT_EQUAL) {
        select_each(matcher, column, bytes_equal, operation == BERGY_EQUAL, rows);
    } else if (operation == BERGY_LESS || operation == BERGY_GREATER_OR_EQUAL) {
        select_each(matcher, column, bytes_less, operation == BERGY_LESS, rows);
    } else if (operation == BERGY_GREATER || operation == BERGY_LESS_OR_EQUAL) {
        select_each(matcher, column, bytes_greater, operation == BERGY_GREATER, rows);
    } else {
        select_each(matcher, column, bytes_start_with, operation == BERGY_STARTS_WITH, rows);
    }
}

BG_ALWAYS_INLINE size_t hash_value(bg_value_kind kind, const bg_value *value) {
    uint64_t bits = 0;
    if (kind == BG_KIND_BYTES) {
        bits = bg_xxh64(value->bytes.data, value->bytes.size);
    } else if (kind == BG_KIND_REAL) {
        const double with_one_zero = value->real + 0.0;
        bits = bg_load_u64(&with_one_zero);
    } else if (kind == BG_KIND_DECIMAL) {
        bits = (uint64_t)value->decimal + (uint64_t)(value->decimal >> 64) * GOLDEN_RATIO;
    } else {
        bits = (uint64_t)value->integer;
    }
    return (size_t)(((bits ^ (bits >> 32)) * GOLDEN_RATIO) >> 32);
}

BG_ALWAYS_INLINE bool values_equal(bg_value_kind kind, const bg_value *a, const bg_value *b) {
    switch (kind) {
    case BG_KIND_BYTES:
        return bg_bytes_equal(a->bytes, b->bytes);
    case BG_KIND_REAL:
        return a->real == b->real;
    case BG_KIND_DECIMAL:
        return a->decimal == b->decimal;
    default:
        return a->integer == b->integer;
    }
}

BG_ALWAYS_INLINE bool table_has(const bg_matcher *matcher, bg_value_kind kind, const bg_value *value) {
    size_t slot = hash_value(kind, value) & matcher->slot_mask;
    for (; matcher->slots[slot]; slot = (slot + 1) & matcher->slot_mask) {
        if (values_equal(kind, &matcher->predicate->values[matcher->slots[slot] - 1], value)) {
            return true;
        }
    }
    return false;
}

static inline bool integer_is_listed(const bg_matcher *matcher, const bg_column *column, size_t row) {
    const uint8_t *at = (const uint8_t *)column->values + row * column->width;
    const bg_value value = {.integer = column->width == sizeof(int32_t) ? (int32_t)bg_load_u32(at)
                                                                        : (int64_t)bg_load_u64(at)};
    return table_has(matcher, BG_KIND_INTEGER, &value);
}

static inline bool value_is_listed(const bg_matcher *matcher, const bg_column *column, size_t row) {
    const bg_type *type = matcher->predicate->type;
    const bg_value value = bg_value_at(type, column, row);
    return table_has(matcher, bg_value_kind_of(type), &value);
}

static bergy_status build_table(bg_matcher *matcher, bergy_error *error) {
    const bg_expr *predicate = matcher->predicate;
    size_t size = 256;
    while (size < predicate->value_count * SLOTS_PER_VALUE) {
        size *= 2;
    }
    matcher->slots = bg_calloc(size, sizeof *matcher->slots);
    BG_TRY_ALLOC(matcher->slots, error);
    matcher->slot_mask = size - 1;

    const bg_value_kind kind = bg_value_kind_of(predicate->type);
    for (size_t i = 0; i < predicate->value_count; i++) {
        size_t slot = hash_value(kind, &predicate->values[i]) & matcher->slot_mask;
        while (matcher->slots[slot]) {
            slot = (slot + 1) & matcher->slot_mask;
        }
        matcher->slots[slot] = (uint32_t)i + 1;
    }
    return BERGY_OK;
}

static bergy_status select_listed(bg_matcher *matcher, const bg_column *column, uint64_t *rows,
                                  bergy_error *error) {
    const bg_expr *predicate = matcher->predicate;
    matcher->rows_seen += column->length;
    if (!matcher->slots && matcher->rows_seen * VALUES_PER_SEARCH >= predicate->value_count) {
        BG_TRY(build_table(matcher, error));
    }

    const bool wanted = predicate->operation == BERGY_IN;
    if (!matcher->slots) {
        select_each(matcher, column, matches_by_definition, true, rows);
    } else if (bg_value_kind_of(predicate->type) == BG_KIND_INTEGER) {
        select_each(matcher, column, integer_is_listed, wanted, rows);
    } else {
        select_each(matcher, column, value_is_listed, wanted, rows);
    }
    return BERGY_OK;
}

static bergy_status select_shapes(const bg_expr *predicate, const bg_column *column, uint64_t *rows,
                                  bergy_error *error) {
    for (size_t row = bg_mask_next(rows, 0, column->length); row < column->length;
         row = bg_mask_next(rows, row + 1, column->length)) {
        bool matches = false;
        BG_TRY(bg_shape_matches(predicate, bg_column_bytes_at(column, row), &matches, error));
        rows[row / BG_WORD_BITS] ^= (uint64_t)!matches << row % BG_WORD_BITS;
    }
    return BERGY_OK;
}

/* Keeps the valid rows, or the null ones. */
static void select_by_validity(const bg_column *column, bool valid, uint64_t *rows) {
    if (column->validity) {
        bg_mask_keep(rows, column->length, column->validity, valid);
    } else if (valid == (column->layout == BG_LAYOUT_NULL)) {
        memset(rows, 0, bg_mask_size(column->length));
    }
}

/* Settles the null rows, and returns whether the values must still be tested. */
static bool select_nulls(const bg_expr *predicate, const bg_column *column, uint64_t *rows) {
    select_by_validity(column, predicate->operation != BERGY_IS_NULL, rows);
    return predicate->operation != BERGY_IS_NULL && predicate->operation != BERGY_NOT_NULL &&
           column->null_count < column->length;
}

bergy_status bg_matcher_select(bg_matcher *matcher, const bg_column *column, uint64_t *rows,
                               bergy_error *error) {
    const bg_expr *predicate = matcher->predicate;
    if (!select_nulls(predicate, column, rows)) {
        return BERGY_OK;
    }

    const bg_value_kind kind = bg_value_kind_of(predicate->type);
    if (bg_operator_is_spatial(predicate->operation)) {
        return select_shapes(predicate, column, rows, error);
    }
    if (predicate->type->id == BG_BOOLEAN) {
        select_booleans(predicate, column, rows);
    } else if (predicate->operation == BERGY_IN || predicate->operation == BERGY_NOT_IN) {
        return select_listed(matcher, column, rows, error);
    } else if (kind == BG_KIND_REAL) {
        select_reals(predicate, column, rows);
    } else if (predicate->value_count == 0) {
        select_each(matcher, column, matches_by_definition, true, rows);
    } else if (kind == BG_KIND_BYTES) {
        select_bytes(matcher, column, rows);
    } else {
        select_integers(predicate, column, rows);
    }
    return BERGY_OK;
}

bergy_status bg_matcher_judge_dictionary(bg_matcher *matcher, const bg_column *dictionary,
                                         bg_verdicts *verdicts, bergy_error *error) {
    BG_TRY(bg_verdicts_init(verdicts, dictionary->length, error));
    return bg_matcher_select(matcher, dictionary, verdicts->passed, error);
}

void bg_predicate_select_codes(const bg_expr *predicate, const bg_column *codes, const bg_verdicts *verdicts,
                               uint64_t *rows) {
    if (select_nulls(predicate, codes, rows)) {
        bg_keep_codes(codes, verdicts, rows);
    }
}

void bg_predicate_select_constant(const bg_expr *predicate, const bg_column *column, const bg_value *value,
                                  uint64_t *rows) {
    if (!bg_predicate_matches(predicate, value)) {
        select_by_validity(column, false, rows);
    }
    if (predicate->operation != BERGY_IS_NULL) {
        select_by_validity(column, true, rows);
    }
}

/* Tries each term on the rows that no earlier one matched. */
static bergy_status select_any(const bg_expr *expr, bg_predicate_selector selector, void *context,
                               uint64_t *rows, size_t count, bergy_error *error) {
    const size_t words = bg_mask_words(count);
    uint64_t *unmatched = bg_calloc(2 * words, sizeof *unmatched);
    BG_TRY_ALLOC(unmatched, error);
    uint64_t *matched = unmatched + words;
    memcpy(unmatched, rows, bg_mask_size(count));

    bergy_status status = BERGY_OK;
    for (size_t term = 0; status == BERGY_OK && term < expr->term_count; term++) {
        memcpy(matched, unmatched, bg_mask_size(count));
        status = bg_expr_select(expr->terms[term], selector, context, matched, count, error);
        bg_mask_keep(unmatched, count, (const uint8_t *)matched, false);
    }

    bg_mask_keep(rows, count, (const uint8_t *)unmatched, false);
    bg_free(unmatched);
    return status;
}

bergy_status bg_expr_select(const bg_expr *expr, bg_predicate_selector selector, void *context,
                            uint64_t *rows, size_t count, bergy_error *error) {
    if (bg_mask_next(rows, 0, count) == count) {
        return BERGY_OK;
    }

    switch (expr->kind) {
    case BG_EXPR_PREDICATE:
        return selector(context, expr, rows, error);
    case BG_EXPR_OR:
        return select_any(expr, selector, context, rows, count, error);
    case BG_EXPR_AND:
        for (size_t term = 0; term < expr->term_count; term++) {
            BG_TRY(bg_expr_select(expr->terms[term], selector, context, rows, count, error));
        }
        break;
    case BG_EXPR_FALSE:
        memset(rows, 0, bg_mask_size(count));
        break;
    case BG_EXPR_TRUE:
        break;
    }
    return BERGY_OK;
}
