/* A literal as a value of a column's type. Comparisons stay exact where the type cannot hold the
 * literal, except that a number is rounded to a floating-point column's precision, as in Java. */
#include "expr/filter.h"

#include "base/calendar.h"
#include "base/text.h"
#include "spec/value_text.h"

#include <float.h>
#include <math.h>

typedef struct conversion {
    const bergy_literal *literal;
    bg_bytes text;
    const bg_type *type;
    bg_value *value;
    bg_literal_fit fit;
} conversion;

static bool place(conversion *state, bg_int128 floored, bool is_exact) {
    const bg_type *type = state->type;
    bg_int128 highest = type->id == BG_INT || type->id == BG_DATE ? INT32_MAX : INT64_MAX;
    bg_int128 lowest = -highest - 1;
    if (type->id == BG_DECIMAL) {
        highest = bg_power_of_ten(type->precision) - 1;
        lowest = -highest;
        state->value->decimal = floored;
    } else {
        state->value->integer = (int64_t)floored;
    }

    state->fit = is_exact ? BG_FIT_EXACT : BG_FIT_JUST_ABOVE;
    if (floored > highest || floored < lowest) {
        state->fit = floored > highest ? BG_FIT_ABOVE_ALL : BG_FIT_BELOW_ALL;
    }
    return true;
}

static bool place_digits(conversion *state, bg_bytes digits) {
    bg_int128 unscaled;
    const bg_decimal_fit fit = bg_parse_decimal(digits, state->type->scale, &unscaled);
    if (fit == BG_DECIMAL_TOO_LARGE) {
        unscaled *= bg_power_of_ten(BG_MAX_DECIMAL_PRECISION);
    }
    return fit != BG_DECIMAL_INVALID && place(state, unscaled, fit == BG_DECIMAL_EXACT);
}

static bool to_exact_number(conversion *state, bg_buffer *digits) {
    const bergy_literal *literal = state->literal;
    if (literal->kind == BERGY_LITERAL_DECIMAL || literal->kind == BERGY_LITERAL_STRING) {
        return place_digits(state, state->text);
    }
    if (literal->kind == BERGY_LITERAL_DOUBLE && !isfinite(literal->real)) {
        const bg_literal_fit side = literal->real > 0 ? BG_FIT_ABOVE_ALL : BG_FIT_BELOW_ALL;
        state->fit = isnan(literal->real) ? BG_FIT_NAN : side;
        return true;
    }

    /* A fraction counts as the digits that it was written with, so that 0.1 equals the decimal 0.10. */
    if (literal->kind == BERGY_LITERAL_INTEGER) {
        bg_append_int64(digits, literal->integer);
    } else if (literal->kind == BERGY_LITERAL_DOUBLE && literal->real == floor(literal->real)) {
        bg_buffer_append_format(digits, "%.0f", literal->real);
    } else if (literal->kind == BERGY_LITERAL_DOUBLE) {
        bg_append_double(digits, literal->real);
    }
    return place_digits(state, bg_buffer_bytes(digits));
}

static bool to_real(conversion *state) {
    const bergy_literal *literal = state->literal;
    double real = literal->kind == BERGY_LITERAL_INTEGER ? (double)literal->integer : literal->real;
    const bool is_text = literal->kind == BERGY_LITERAL_DECIMAL || literal->kind == BERGY_LITERAL_STRING;
    if (is_text ? !bg_parse_double(state->text, &real)
                : literal->kind != BERGY_LITERAL_INTEGER && literal->kind != BERGY_LITERAL_DOUBLE) {
        return false;
    }

    state->fit = isnan(real) ? BG_FIT_NAN : BG_FIT_EXACT;
    double rounded = state->type->id == BG_FLOAT ? (double)(float)real : real;
    if (isinf(rounded) && !isinf(real)) {
        rounded = real > 0 ? (double)FLT_MAX : rounded;
        state->fit = BG_FIT_JUST_ABOVE;
    }
    state->value->real = rounded == 0 ? 0 : rounded;
    return true;
}

static bool find_nanos(const conversion *state, bg_int128 *nanos) {
    const bergy_literal *literal = state->literal;
    const bool wants_time_of_day = state->type->id == BG_TIME;
    bg_instant instant;
    int64_t since_midnight;
    switch (literal->kind) {
    case BERGY_LITERAL_DATE:
        *nanos = (bg_int128)literal->integer * BG_MICROS_PER_DAY * BG_NANOS_PER_MICRO;
        return !wants_time_of_day;
    case BERGY_LITERAL_TIME:
    case BERGY_LITERAL_TIMESTAMP:
        *nanos = (bg_int128)literal->integer * BG_NANOS_PER_MICRO;
        return wants_time_of_day == (literal->kind == BERGY_LITERAL_TIME);
    case BERGY_LITERAL_TIMESTAMP_NS:
        *nanos = literal->integer;
        return !wants_time_of_day;
    case BERGY_LITERAL_STRING:
        if (wants_time_of_day && bg_parse_time(state->text, &since_midnight)) {
            *nanos = since_midnight;
            return true;
        }
        if (wants_time_of_day || !bg_parse_instant(state->text, &instant)) {
            return false;
        }
        *nanos = (bg_int128)instant.seconds * BG_NANOS_PER_SECOND + instant.nanos;
        return !instant.has_offset || bg_type_has_zone(state->type);
    default:
        return false;
    }
}

static bool to_temporal(conversion *state) {
    if (state->literal->kind == BERGY_LITERAL_INTEGER) {
        return place(state, state->literal->integer, true);
    }
    bg_int128 nanos;
    if (!find_nanos(state, &nanos)) {
        return false;
    }
    const int64_t per_second = bg_type_per_second(state->type);
    const int64_t unit =
        per_second ? BG_NANOS_PER_SECOND / per_second : BG_MICROS_PER_DAY * BG_NANOS_PER_MICRO;
    return place(state, nanos / unit - (nanos % unit < 0), nanos % unit == 0);
}

static bool to_bytes(conversion *state, uint8_t *copy) {
    const bg_type *type = state->type;
    const bergy_literal_kind kind = state->literal->kind;
    if (kind == BERGY_LITERAL_STRING && type->id != BG_STRING) {
        return bg_value_parse_in_place(type, state->text, copy, state->value);
    }

    state->value->bytes = bg_bytes_of(copy, state->text.size);
    if (type->id == BG_STRING) {
        return kind == BERGY_LITERAL_STRING && bg_utf8_is_valid(state->text);
    }
    return (kind == BERGY_LITERAL_BINARY || kind == BERGY_LITERAL_UUID) &&
           (type->id == BG_BINARY || type->length == state->text.size);
}

static bool to_boolean(conversion *state) {
    state->value->integer = state->literal->integer != 0;
    return state->literal->kind == BERGY_LITERAL_BOOLEAN ||
           (state->literal->kind == BERGY_LITERAL_STRING &&
            bg_value_parse_in_place(state->type, state->text, NULL, state->value));
}

static const char *how_to_write(const bg_type *type) {
    if (type->id == BG_DATE) {
        return "; write a date as '2026-03-01'";
    }
    if (type->id == BG_TIME) {
        return "; write a time as '12:30:00'";
    }
    if (!bg_type_per_second(type)) {
        return "";
    }
    return bg_type_has_zone(type) ? "; write a timestamp as '2026-03-01T12:30:00+00:00'"
                                  : "; write a timestamp as '2026-03-01T12:30:00'";
}

static bergy_status fail_mismatch(const conversion *state, bergy_error *error) {
    static const char *const kinds[] = {"null",       "a boolean", "an integer",  "a floating-point number",
                                        "the number", "the text",  "bytes",       "a UUID",
                                        "a date",     "a time",    "a timestamp", "a timestamp"};
    const bergy_literal_kind kind = state->literal->kind;
    const bool is_shown = kind == BERGY_LITERAL_DECIMAL || kind == BERGY_LITERAL_STRING;
    const bg_bytes shown = is_shown ? state->text : bg_bytes_of_text("");
    char name[BG_TYPE_NAME_SIZE];
    return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "Could not convert %s%s%.*s%s into the type %s%s",
                   kinds[kind], is_shown ? " '" : "", BG_SHOW(shown), is_shown ? "'" : "",
                   bg_type_name(state->type, name), how_to_write(state->type));
}

bergy_status bg_literal_convert(const bergy_literal *literal, const bg_type *type, bg_arena *arena,
                                bg_value *value, bg_literal_fit *fit, bergy_error *error) {
    *value = (bg_value){0};
    conversion state = {literal, bg_bytes_of(literal->bytes, literal->byte_count), type, value, BG_FIT_EXACT};
    bool is_converted = false;
    if (type->id == BG_BOOLEAN) {
        is_converted = to_boolean(&state);
    } else if (type->id == BG_INT || type->id == BG_LONG || type->id == BG_DECIMAL) {
        bg_buffer digits = {0};
        is_converted = to_exact_number(&state, &digits);
        const bergy_status status = bg_buffer_check(&digits, error);
        bg_buffer_release(&digits);
        BG_TRY(status);
    } else if (bg_type_is_floating(type)) {
        is_converted = to_real(&state);
    } else if (bg_value_kind_of(type) == BG_KIND_INTEGER) {
        is_converted = to_temporal(&state);
    } else if (type->id == BG_STRING || type->id == BG_BINARY || type->length > 0) {
        uint8_t *copy = bg_arena_copy(arena, state.text.data, state.text.size);
        BG_TRY_ALLOC(copy, error);
        is_converted = to_bytes(&state, copy);
    }
    *fit = state.fit;
    return is_converted ? BERGY_OK : fail_mismatch(&state, error);
}
