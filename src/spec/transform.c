#include "spec/transform.h"

#include "base/calendar.h"
#include "base/hash.h"
#include "base/text.h"

#define MONTHS_PER_YEAR 12

static const char *const names[] = {"identity", "bucket", "truncate", "year", "month", "day", "hour", "void"};

const char *bg_transform_kind_name(bg_transform_kind kind) {
    return kind < BG_UNKNOWN_TRANSFORM ? names[kind] : "unknown";
}

bergy_status bg_transform_parse(const char *text, bg_arena *arena, bg_transform *transform,
                                bergy_error *error) {
    const size_t name_size = strcspn(text, "[");
    const bg_bytes rest = bg_bytes_of_text(text + name_size);
    bg_transform_kind kind = BG_IDENTITY;
    while (kind < BG_UNKNOWN_TRANSFORM &&
           !bg_equal_ignoring_case(bg_bytes_of(text, name_size), names[kind])) {
        kind++;
    }

    int64_t parameter = 0;
    if (kind == BG_BUCKET || kind == BG_TRUNCATE) {
        if (!bg_text_ends_with(text, "]") || rest.size < 2 ||
            !bg_parse_int64(bg_trim(bg_bytes_of(rest.data + 1, rest.size - 2)), &parameter) ||
            parameter < 1 || parameter > INT32_MAX) {
            return BG_FAIL(error, BERGY_CORRUPT, "the transform '%s' needs a positive number, as in %s[8]",
                           text, names[kind]);
        }
        text = bg_arena_format(arena, "%s[%d]", names[kind], (int)parameter);
    } else if (kind == BG_UNKNOWN_TRANSFORM || rest.size > 0) {
        kind = BG_UNKNOWN_TRANSFORM;
        text = bg_arena_text(arena, text);
    } else {
        text = names[kind];
    }
    BG_TRY_ALLOC(text, error);
    *transform = (bg_transform){kind, (int32_t)parameter, text};
    return BERGY_OK;
}

bool bg_transform_accepts(const bg_transform *transform, const bg_type *source) {
    const bg_type_id id = source->id;
    const bool is_plain = !bg_type_is_nested(source) && !bg_type_is_opaque(source);
    const bool is_timestamp = id != BG_TIME && bg_type_per_second(source) > 0;
    switch (transform->kind) {
    case BG_IDENTITY:
        return is_plain;
    case BG_BUCKET:
        return is_plain && id != BG_BOOLEAN && id != BG_UNKNOWN && !bg_type_is_floating(source);
    case BG_TRUNCATE:
        return id == BG_INT || id == BG_LONG || id == BG_DECIMAL || id == BG_STRING || id == BG_BINARY;
    case BG_YEAR:
    case BG_MONTH:
    case BG_DAY:
        return is_timestamp || id == BG_DATE;
    case BG_HOUR:
        return is_timestamp;
    case BG_VOID:
        return !bg_type_is_nested(source);
    default:
        return false;
    }
}

const bg_type *bg_transform_result_type(const bg_transform *transform, const bg_type *source) {
    switch (transform->kind) {
    case BG_IDENTITY:
    case BG_TRUNCATE:
    case BG_VOID:
        return source;
    case BG_DAY:
        return bg_type_of(BG_DATE);
    case BG_UNKNOWN_TRANSFORM:
        return NULL;
    default:
        return bg_type_of(BG_INT);
    }
}

int32_t bg_transform_hash(const bg_type *type, const bg_value *value) {
    if (bg_value_kind_of(type) == BG_KIND_INTEGER) {
        const bool has_nanos = bg_type_per_second(type) == BG_NANOS_PER_SECOND;
        const int64_t integer =
            has_nanos ? bg_floor_divide(value->integer, BG_NANOS_PER_MICRO) : value->integer;
        return (int32_t)bg_murmur3(&integer, sizeof integer);
    }
    uint8_t scratch[BG_DECIMAL_SIZE];
    const bg_bytes bytes = bg_value_to_bytes(type, value, scratch);
    return (int32_t)bg_murmur3(bytes.data, bytes.size);
}

static bg_value truncate_value(const bg_type *type, const bg_value *value, int32_t width) {
    bg_value result = *value;
    if (type->id == BG_STRING) {
        result.bytes = bg_utf8_prefix(value->bytes, (size_t)width);
    } else if (type->id == BG_BINARY) {
        result.bytes.size = BG_MIN(value->bytes.size, (size_t)width);
    } else if (type->id == BG_DECIMAL) {
        result.decimal -= (value->decimal % width + width) % width;
    } else {
        const uint64_t floored = (uint64_t)value->integer - (uint64_t)bg_floor_modulo(value->integer, width);
        result.integer = type->id == BG_INT ? (int32_t)floored : (int64_t)floored;
    }
    return result;
}

static int64_t count_periods(bg_transform_kind kind, const bg_type *type, int64_t value) {
    const int64_t per_second = bg_type_per_second(type);
    if (kind == BG_HOUR) {
        return (int32_t)bg_floor_divide(value, per_second * BG_SECONDS_PER_HOUR);
    }
    const int64_t days = per_second ? bg_floor_divide(value, per_second * BG_SECONDS_PER_DAY) : value;
    if (kind == BG_DAY) {
        return days;
    }
    const bg_date date = bg_date_from_days(days);
    const int64_t years = date.year - BG_EPOCH_YEAR;
    return kind == BG_YEAR ? years : years * MONTHS_PER_YEAR + date.month - 1;
}

bg_value bg_transform_apply(const bg_transform *transform, const bg_type *source, const bg_value *value) {
    if (value->is_null || transform->kind == BG_VOID) {
        return (bg_value){.is_null = true};
    }
    switch (transform->kind) {
    case BG_IDENTITY:
        return *value;
    case BG_BUCKET:
        return (bg_value){.integer = (bg_transform_hash(source, value) & INT32_MAX) % transform->parameter};
    case BG_TRUNCATE:
        return truncate_value(source, value, transform->parameter);
    default:
        return (bg_value){.integer = count_periods(transform->kind, source, value->integer)};
    }
}

bg_int128 bg_transform_period_start(bg_transform_kind kind, const bg_type *source, int64_t period) {
    const int64_t per_second = bg_type_per_second(source);
    if (kind == BG_HOUR) {
        return (bg_int128)period * BG_SECONDS_PER_HOUR * per_second;
    }

    int64_t days = period;
    if (kind != BG_DAY) {
        const int64_t months = kind == BG_YEAR ? period * MONTHS_PER_YEAR : period;
        days = bg_date_to_days((bg_date){BG_EPOCH_YEAR + bg_floor_divide(months, MONTHS_PER_YEAR),
                                         (int)bg_floor_modulo(months, MONTHS_PER_YEAR) + 1, 1});
    }
    return (bg_int128)days * (per_second ? BG_SECONDS_PER_DAY * per_second : 1);
}
