#include "spec/value_text.h"

#include "base/calendar.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>

#define FIELD_ID_TEXT_SIZE 16

static bool parse_timestamp(const bg_type *type, bg_bytes text, int64_t *ticks) {
    const int64_t per_second = bg_type_per_second(type);
    const int64_t nanos_per_tick = BG_NANOS_PER_SECOND / per_second;
    bg_instant instant;
    if (!bg_parse_instant(text, &instant) || instant.nanos % nanos_per_tick != 0 ||
        (instant.has_offset && !bg_type_has_zone(type))) {
        return false;
    }
    const bg_int128 wide = (bg_int128)instant.seconds * per_second + instant.nanos / nanos_per_tick;
    *ticks = (int64_t)wide;
    return wide == *ticks;
}

static bool parse_integer(const bg_type *type, bg_bytes text, int64_t *integer) {
    int64_t nanos;
    switch (type->id) {
    case BG_BOOLEAN:
        *integer = bg_equal_ignoring_case(text, "true");
        return *integer || bg_equal_ignoring_case(text, "false");
    case BG_INT:
        return bg_parse_int64(text, integer) && *integer >= INT32_MIN && *integer <= INT32_MAX;
    case BG_LONG:
        return bg_parse_int64(text, integer);
    case BG_DATE:
        return bg_parse_date(text, integer);
    case BG_TIME:
        if (!bg_parse_time(text, &nanos)) {
            return false;
        }
        *integer = nanos / BG_NANOS_PER_MICRO;
        return nanos % BG_NANOS_PER_MICRO == 0;
    default:
        return parse_timestamp(type, text, integer);
    }
}

static bool parse_real(const bg_type *type, bg_bytes text, double *real) {
    if (type->id == BG_DOUBLE) {
        return bg_parse_double(text, real);
    }
    float narrow;
    const bool is_valid = bg_parse_float(text, &narrow);
    *real = (double)narrow;
    return is_valid;
}

static bool parse_decimal(const bg_type *type, bg_bytes text, bg_int128 *decimal) {
    const bg_int128 bound = bg_power_of_ten(type->precision);
    return bg_parse_decimal(text, type->scale, decimal) == BG_DECIMAL_EXACT && *decimal < bound &&
           *decimal > -bound;
}

bool bg_value_parse_in_place(const bg_type *type, bg_bytes text, uint8_t *scratch, bg_value *value) {
    value->is_null = false;
    switch (bg_value_kind_of(type)) {
    case BG_KIND_INTEGER:
        return parse_integer(type, text, &value->integer);
    case BG_KIND_REAL:
        return parse_real(type, text, &value->real);
    case BG_KIND_DECIMAL:
        return parse_decimal(type, text, &value->decimal);
    default:
        break;
    }

    switch (type->id) {
    case BG_STRING:
        value->bytes = text;
        return true;
    case BG_UUID:
        value->bytes = bg_bytes_of(scratch, BG_UUID_SIZE);
        return bg_parse_uuid(text, scratch);
    case BG_BINARY:
    case BG_FIXED:
        value->bytes = bg_bytes_of(scratch, text.size / 2);
        return (type->id == BG_BINARY || value->bytes.size == type->length) && bg_parse_hex(text, scratch);
    default:
        return false;
    }
}

bergy_status bg_value_parse(const bg_type *type, bg_bytes text, bg_arena *arena, bg_value *value,
                            bergy_error *error) {
    uint8_t *copy = bg_arena_copy(arena, text.data, text.size);
    BG_TRY_ALLOC(copy, error);
    if (!bg_value_parse_in_place(type, type->id == BG_STRING ? bg_bytes_of(copy, text.size) : text, copy,
                                 value)) {
        char name[BG_TYPE_NAME_SIZE];
        return BG_FAIL(error, BERGY_INVALID_DATA, "'%.*s' is not a valid %s", BG_SHOW(text),
                       bg_type_name(type, name));
    }
    return BERGY_OK;
}

void bg_value_append_text(bg_buffer *text, const bg_type *type, const bg_value *value) {
    char uuid[BG_UUID_TEXT_SIZE];
    switch (type->id) {
    case BG_BOOLEAN:
        bg_buffer_append_text(text, value->integer ? "true" : "false");
        break;
    case BG_INT:
    case BG_LONG:
        bg_append_int64(text, value->integer);
        break;
    case BG_FLOAT:
        bg_append_float(text, (float)value->real);
        break;
    case BG_DOUBLE:
        bg_append_double(text, value->real);
        break;
    case BG_DECIMAL:
        bg_append_decimal(text, value->decimal, type->scale);
        break;
    case BG_DATE:
        bg_append_date(text, value->integer);
        break;
    case BG_TIME:
        bg_append_time(text, value->integer, bg_type_per_second(type));
        break;
    case BG_TIMESTAMP:
    case BG_TIMESTAMPTZ:
    case BG_TIMESTAMP_NS:
    case BG_TIMESTAMPTZ_NS:
        bg_append_timestamp(text, value->integer, bg_type_per_second(type));
        bg_buffer_append_text(text, bg_type_has_zone(type) ? "+00:00" : "");
        break;
    case BG_STRING:
        bg_buffer_append(text, value->bytes.data, value->bytes.size);
        break;
    case BG_UUID:
        bg_format_uuid(value->bytes.data, uuid);
        bg_buffer_append_text(text, uuid);
        break;
    default:
        bg_append_hex(text, value->bytes);
        break;
    }
}

static bergy_status struct_from_json(const bg_type *type, const bg_json *json, bg_arena *arena,
                                     bg_value *items, size_t *count, bergy_error *error) {
    for (const bg_json *member = json->first; member; member = member->next) {
        for (size_t i = 0; i < type->field_count; i++) {
            int64_t id;
            if (bg_parse_int64(bg_bytes_of_text(member->key), &id) && id == type->fields[i].id) {
                items[(*count)++].integer = id;
                BG_TRY(bg_value_from_json(type->fields[i].type, member, arena, &items[(*count)++], error));
                break;
            }
        }
    }
    return BERGY_OK;
}

static bergy_status nested_from_json(const bg_type *type, const bg_json *json, bg_arena *arena,
                                     bg_value *value, bergy_error *error) {
    const bg_json *lists[2] = {json, json};
    if (type->id == BG_MAP) {
        BG_TRY(bg_json_get(json, "keys", BG_JSON_ARRAY, BG_REQUIRED, &lists[0], error));
        BG_TRY(bg_json_get(json, "values", BG_JSON_ARRAY, BG_REQUIRED, &lists[1], error));
    }
    if (json->kind != (type->id == BG_LIST ? BG_JSON_ARRAY : BG_JSON_OBJECT) ||
        lists[0]->count != lists[1]->count) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "%.*s does not have its type's shape", BG_SHOW(json->text));
    }

    bg_value *items = BG_NEW(arena, bg_value, 2 * lists[0]->count);
    BG_TRY_ALLOC(items, error);
    value->nested.items = items;
    if (type->id == BG_STRUCT) {
        return struct_from_json(type, json, arena, items, &value->nested.count, error);
    }

    const size_t stride = type->id == BG_MAP ? 2 : 1;
    value->nested.count = stride * lists[0]->count;
    for (size_t part = 0; part < stride; part++) {
        size_t index = part;
        for (const bg_json *item = lists[part]->first; item; item = item->next, index += stride) {
            BG_TRY(bg_value_from_json(type->fields[part].type, item, arena, &items[index], error));
        }
    }
    return BERGY_OK;
}

bergy_status bg_value_from_json(const bg_type *type, const bg_json *json, bg_arena *arena, bg_value *value,
                                bergy_error *error) {
    *value = (bg_value){.is_null = json->kind == BG_JSON_NULL};
    if (value->is_null) {
        return BERGY_OK;
    }
    if (bg_type_is_nested(type)) {
        return nested_from_json(type, json, arena, value, error);
    }
    bg_bytes text;
    BG_TRY_ALLOC(bg_json_to_bytes(json, arena, &text), error);
    return bg_value_parse(type, text, arena, value, error);
}

static void put_items(bg_buffer *out, const char *key, const bg_type *type, const bg_value *value,
                      size_t part) {
    bg_json_open(out, key, '[');
    for (size_t i = part; i < value->nested.count; i += type->field_count) {
        bg_value_put_json(out, NULL, type->fields[part].type, &value->nested.items[i]);
    }
    bg_json_close(out, ']');
}

static void put_object(bg_buffer *out, const bg_type *type, const bg_value *value) {
    bg_buffer_append_byte(out, '{');
    if (type->id == BG_MAP) {
        put_items(out, "keys", type, value, 0);
        put_items(out, "values", type, value, 1);
    }
    for (size_t i = 0; type->id == BG_STRUCT && i < value->nested.count; i += 2) {
        const bergy_field *field = bg_type_find_field(type, (int32_t)value->nested.items[i].integer);
        char key[FIELD_ID_TEXT_SIZE];
        if (field && snprintf(key, sizeof key, "%d", field->id) > 0) {
            bg_value_put_json(out, key, field->type, &value->nested.items[i + 1]);
        }
    }
    bg_buffer_append_byte(out, '}');
}

void bg_value_put_json(bg_buffer *out, const char *key, const bg_type *type, const bg_value *value) {
    bg_json_begin_value(out, key);
    if (value->is_null) {
        bg_buffer_append_text(out, "null");
    } else if (type->id == BG_LIST) {
        put_items(out, NULL, type, value, 0);
    } else if (bg_type_is_nested(type)) {
        put_object(out, type, value);
    } else if (type->id == BG_STRING) {
        bg_json_append_string(out, value->bytes);
    } else if (bg_type_is_floating(type) && !isfinite(value->real)) {
        const char *infinity = value->real > 0 ? "Infinity" : "-Infinity";
        bg_json_append_string(out, bg_bytes_of_text(isnan(value->real) ? "NaN" : infinity));
    } else {
        const bool is_quoted = type->id > BG_DOUBLE;
        bg_buffer_append(out, "\"", is_quoted);
        bg_value_append_text(out, type, value);
        bg_buffer_append(out, "\"", is_quoted);
    }
}
