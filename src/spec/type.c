#include "spec/type.h"

#include "base/calendar.h"
#include "base/number.h"
#include "base/text.h"

#include <stdio.h>

static const char *const names[] = {
    "boolean",     "int",          "long",           "float",     "double", "date",   "time",    "timestamp",
    "timestamptz", "timestamp_ns", "timestamptz_ns", "string",    "uuid",   "binary", "unknown", "variant",
    "decimal",     "fixed",        "geometry",       "geography", "struct", "list",   "map",
};
_Static_assert(BG_COUNT_OF(names) == BG_MAP + 1, "a name for each type");

const bg_type *bg_type_of(bg_type_id id) {
    static const bg_type types[] = {
        {BG_BOOLEAN},
        {BG_INT},
        {BG_LONG},
        {BG_FLOAT},
        {BG_DOUBLE},
        {BG_DATE},
        {BG_TIME},
        {BG_TIMESTAMP},
        {BG_TIMESTAMPTZ},
        {BG_TIMESTAMP_NS},
        {BG_TIMESTAMPTZ_NS},
        {BG_STRING},
        {BG_UUID, .length = BG_UUID_SIZE},
        {BG_BINARY},
        {BG_UNKNOWN},
        {BG_VARIANT},
    };
    return &types[id];
}

int64_t bg_type_per_second(const bg_type *type) {
    switch (type->id) {
    case BG_TIME:
    case BG_TIMESTAMP:
    case BG_TIMESTAMPTZ:
        return BG_MICROS_PER_SECOND;
    case BG_TIMESTAMP_NS:
    case BG_TIMESTAMPTZ_NS:
        return BG_NANOS_PER_SECOND;
    default:
        return 0;
    }
}

int bg_type_format_version(const bg_type *type) {
    switch (type->id) {
    case BG_TIMESTAMP_NS:
    case BG_TIMESTAMPTZ_NS:
    case BG_UNKNOWN:
    case BG_VARIANT:
    case BG_GEOMETRY:
    case BG_GEOGRAPHY:
        return 3;
    default:
        break;
    }

    int version = 1;
    for (size_t i = 0; i < type->field_count; i++) {
        const int needed = type->fields[i].initial_default ? 3 : bg_type_format_version(type->fields[i].type);
        version = BG_MAX(version, needed);
    }
    return version;
}

/* PyIceberg puts quotes around a CRS. */
static const char *keep_parameter(bg_bytes text, bg_arena *arena) {
    if (text.size >= 2 && (text.data[0] == '\'' || text.data[0] == '"') &&
        text.data[text.size - 1] == text.data[0]) {
        text = bg_bytes_of(text.data + 1, text.size - 2);
    }
    return bg_arena_copy(arena, text.data, text.size);
}

static bergy_status parse_parameters(bg_bytes inside, bg_arena *arena, bg_type *type, bergy_error *error) {
    const uint8_t *comma = type->id == BG_GEOMETRY ? NULL : memrchr(inside.data, ',', inside.size);
    const size_t first_size = comma ? (size_t)(comma - inside.data) : inside.size;
    const bg_bytes first = bg_trim(bg_bytes_of(inside.data, first_size));
    const bg_bytes second =
        comma ? bg_trim(bg_bytes_of(comma + 1, inside.size - first_size - 1)) : (bg_bytes){0};

    int64_t number;
    int64_t scale;
    if (type->id == BG_DECIMAL) {
        if (!bg_parse_int64(first, &number) || !bg_parse_int64(second, &scale) || number < 1 ||
            number > BG_MAX_DECIMAL_PRECISION || scale < 0 || scale > BG_MAX_DECIMAL_PRECISION) {
            return BG_FAIL(error, BERGY_UNSUPPORTED,
                           "a decimal needs a precision from 1 to 38 and a scale from 0 to 38");
        }
        type->precision = (int)number;
        type->scale = (int)scale;
    } else if (type->id == BG_FIXED) {
        if (comma || !bg_parse_int64(first, &number) || number < 1 || number > INT32_MAX) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "a fixed needs a positive length");
        }
        type->length = (size_t)number;
    } else {
        type->crs = first.size ? keep_parameter(first, arena) : NULL;
        type->algorithm = second.size ? keep_parameter(second, arena) : NULL;
        BG_TRY_ALLOC((type->crs || !first.size) && (type->algorithm || !second.size), error);
    }
    return BERGY_OK;
}

bergy_status bg_type_parse(const char *text, bg_arena *arena, const bg_type **type, bergy_error *error) {
    const size_t name_size = strcspn(text, "([");
    const bg_bytes name = bg_trim(bg_bytes_of(text, name_size));
    const bg_bytes rest = bg_trim(bg_bytes_of_text(text + name_size));
    bg_type_id id = BG_BOOLEAN;
    while (id < BG_STRUCT && !bg_equal_ignoring_case(name, names[id])) {
        id++;
    }

    const bool is_closed = rest.size >= 2 && bg_index_in(")]", rest.data[rest.size - 1]) >= 0;
    if (id == BG_STRUCT || (rest.size > 0 && (id < BG_DECIMAL || !is_closed))) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "unknown type '%s'", text);
    }
    if (id < BG_DECIMAL) {
        *type = bg_type_of(id);
        return BERGY_OK;
    }

    bg_type *parsed = BG_NEW(arena, bg_type, 1);
    BG_TRY_ALLOC(parsed, error);
    parsed->id = id;
    *type = parsed;
    const bg_bytes inside = is_closed ? bg_bytes_of(rest.data + 1, rest.size - 2) : rest;
    BG_TRY_IN(parse_parameters(inside, arena, parsed, error), error, "type '%s'", text);
    return BERGY_OK;
}

void bg_type_append_name(bg_buffer *text, const bg_type *type) {
    bg_buffer_append_text(text, names[type->id]);
    if (type->id == BG_DECIMAL) {
        bg_buffer_append_format(text, "(%d, %d)", type->precision, type->scale);
    } else if (type->id == BG_FIXED) {
        bg_buffer_append_format(text, "[%zu]", type->length);
    } else if (type->crs) {
        bg_buffer_append_format(text, "(%s%s%s)", type->crs, type->algorithm ? ", " : "",
                                type->algorithm ? type->algorithm : "");
    } else if (bg_type_is_nested(type)) {
        bg_buffer_append_byte(text, '<');
        for (size_t i = 0; i < type->field_count; i++) {
            bg_buffer_append_text(text, i ? ", " : "");
            if (type->id == BG_STRUCT) {
                bg_buffer_append_format(text, "%s: ", type->fields[i].name);
            }
            bg_type_append_name(text, type->fields[i].type);
        }
        bg_buffer_append_byte(text, '>');
    }
}

const char *bg_type_name(const bg_type *type, char name[BG_TYPE_NAME_SIZE]) {
    bg_buffer text = {0};
    bg_type_append_name(&text, type);
    const bool is_written =
        !text.failed && snprintf(name, BG_TYPE_NAME_SIZE, "%.*s", BG_SHOW(bg_buffer_bytes(&text))) > 0;
    bg_buffer_release(&text);
    return is_written ? name : names[type->id];
}

const bergy_field *bg_type_find_field(const bg_type *type, int32_t id) {
    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        const bergy_field *found = field->id == id ? field : bg_type_find_field(field->type, id);
        if (found) {
            return found;
        }
    }
    return NULL;
}

const bergy_field *bg_type_field_named(const bg_type *type, const char *name) {
    for (size_t i = 0; i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) {
            return &type->fields[i];
        }
    }
    return NULL;
}

const bergy_field *bg_type_field_toward(const bg_type *type, int32_t id) {
    for (size_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].id == id || bg_type_find_field(type->fields[i].type, id)) {
            return &type->fields[i];
        }
    }
    return NULL;
}

const bg_type *bg_type_parent(const bg_type *type, int32_t id) {
    const bergy_field *field = bg_type_field_toward(type, id);
    if (!field) {
        return NULL;
    }
    return field->id == id ? type : bg_type_parent(field->type, id);
}

bool bg_type_append_path(bg_buffer *text, const bg_type *type, int32_t id) {
    for (const bergy_field *field; (field = bg_type_field_toward(type, id)); type = field->type) {
        bg_buffer_append_text(text, field->name);
        if (field->id == id) {
            return true;
        }
        bg_buffer_append_byte(text, '.');
    }
    return false;
}

bool bg_type_reads_as(const bg_type *stored, const bg_type *wanted) {
    if (stored->id == wanted->id) {
        return stored->scale == wanted->scale && stored->precision <= wanted->precision &&
               stored->length == wanted->length;
    }
    return stored->id == BG_UNKNOWN || (stored->id == BG_INT && wanted->id == BG_LONG) ||
           (stored->id == BG_FLOAT && wanted->id == BG_DOUBLE) ||
           (stored->id == BG_DATE && (wanted->id == BG_TIMESTAMP || wanted->id == BG_TIMESTAMP_NS));
}
