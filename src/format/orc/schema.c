/* The footer lists the types in the order of a walk of their tree, parents first. */
#include "format/orc/schema.h"

#include "base/calendar.h"
#include "base/limits.h"
#include "format/orc/protobuf.h"

#define ID_ATTRIBUTE "iceberg.id"
/* Of a decimal that states none. */
#define DEFAULT_PRECISION 38
#define DEFAULT_SCALE 10

static const bg_arrow_field TYPES[BG_ORC_KIND_COUNT] = {
    [BG_ORC_BOOLEAN] = {.type = BG_ARROW_BOOLEAN},
    [BG_ORC_BYTE] = {.type = BG_ARROW_INT, .width = sizeof(int32_t)},
    [BG_ORC_SHORT] = {.type = BG_ARROW_INT, .width = sizeof(int32_t)},
    [BG_ORC_INT] = {.type = BG_ARROW_INT, .width = sizeof(int32_t)},
    [BG_ORC_LONG] = {.type = BG_ARROW_INT, .width = sizeof(int64_t)},
    [BG_ORC_FLOAT] = {.type = BG_ARROW_FLOAT, .width = sizeof(float)},
    [BG_ORC_DOUBLE] = {.type = BG_ARROW_FLOAT, .width = sizeof(double)},
    [BG_ORC_STRING] = {.type = BG_ARROW_STRING},
    [BG_ORC_BINARY] = {.type = BG_ARROW_BINARY},
    [BG_ORC_TIMESTAMP] = {.type = BG_ARROW_TIMESTAMP,
                          .width = sizeof(int64_t),
                          .per_second = BG_NANOS_PER_SECOND},
    [BG_ORC_LIST] = {.type = BG_ARROW_LIST},
    [BG_ORC_MAP] = {.type = BG_ARROW_MAP},
    [BG_ORC_STRUCT] = {.type = BG_ARROW_STRUCT},
    [BG_ORC_UNION] = {.type = BG_ARROW_NULL},
    [BG_ORC_DECIMAL] = {.type = BG_ARROW_DECIMAL,
                        .width = BG_DECIMAL_SIZE,
                        .precision = DEFAULT_PRECISION,
                        .scale = DEFAULT_SCALE},
    [BG_ORC_DATE] = {.type = BG_ARROW_DATE, .width = sizeof(int32_t)},
    [BG_ORC_VARCHAR] = {.type = BG_ARROW_STRING},
    [BG_ORC_CHAR] = {.type = BG_ARROW_STRING},
    [BG_ORC_INSTANT] = {.type = BG_ARROW_TIMESTAMP,
                        .width = sizeof(int64_t),
                        .per_second = BG_NANOS_PER_SECOND,
                        .zone = "UTC"},
    [BG_ORC_GEOMETRY] = {.type = BG_ARROW_BINARY},
    [BG_ORC_GEOGRAPHY] = {.type = BG_ARROW_BINARY},
};

typedef struct walk {
    bg_message footer;
    size_t count;
    bg_arena *arena;
    bergy_error *error;
} walk;

static bool read_attribute(bg_bytes pair, bg_arrow_field *arrow) {
    bg_message key = {pair};
    bg_message value = {pair};
    if (!bg_message_find(&key, BG_ORC_PAIR_KEY) ||
        !bg_bytes_equal(key.bytes, bg_bytes_of_text(ID_ATTRIBUTE))) {
        return !key.failed;
    }
    int64_t id = 0;
    arrow->has_field_id =
        bg_message_find(&value, BG_ORC_PAIR_VALUE) && bg_parse_int64(value.bytes, &id) && id == (int32_t)id;
    arrow->field_id = (int32_t)id;
    return arrow->has_field_id;
}

static bergy_status read_own_type(walk *state, bg_bytes message, bg_file_field *field) {
    bg_message in = {message};
    const uint64_t kind = bg_message_find(&in, BG_ORC_TYPE_KIND) ? in.number : BG_ORC_BOOLEAN;
    if (kind >= BG_ORC_KIND_COUNT) {
        return BG_FAIL(state->error, BERGY_UNSUPPORTED, "ORC's type number %llu is not supported",
                       (unsigned long long)kind);
    }
    bg_orc_type *type = BG_NEW(state->arena, bg_orc_type, 1);
    BG_TRY_ALLOC(type, state->error);
    *type = (bg_orc_type){state->count++, (bg_orc_kind)kind};
    *field = (bg_file_field){TYPES[kind], kind == BG_ORC_UNION, .source = type};
    field->arrow.name = "";

    for (in = (bg_message){message}; bg_message_next(&in);) {
        const int small = (int)BG_MIN(in.number, INT8_MAX);
        field->arrow.precision = in.field == BG_ORC_TYPE_PRECISION ? small : field->arrow.precision;
        field->arrow.scale = in.field == BG_ORC_TYPE_SCALE ? small : field->arrow.scale;
        in.failed = in.field == BG_ORC_TYPE_ATTRIBUTES && !read_attribute(in.bytes, &field->arrow);
    }
    for (bg_message subtypes = {message}; bg_message_next_number(&subtypes, BG_ORC_TYPE_SUBTYPES);) {
        field->child_count++;
    }

    const size_t needed = kind == BG_ORC_LIST ? 1 : 2 * (size_t)(kind == BG_ORC_MAP);
    const bool has_any_count = kind == BG_ORC_STRUCT || kind == BG_ORC_UNION;
    return in.failed || (!has_any_count && field->child_count != needed) ? bg_orc_fail_damaged(state->error)
                                                                         : BERGY_OK;
}

static bergy_status read_type(walk *state, size_t depth, bg_file_field *field) {
    if (depth > BG_MAX_TYPE_DEPTH + 2) {
        return BG_FAIL(state->error, BERGY_UNSUPPORTED, "the ORC schema is nested deeper than %d levels",
                       BG_MAX_TYPE_DEPTH);
    }
    if (!bg_message_find(&state->footer, BG_ORC_FOOTER_TYPES)) {
        return bg_orc_fail_damaged(state->error);
    }
    bg_message subtypes = {state->footer.bytes};
    bg_message names = subtypes;
    BG_TRY(read_own_type(state, state->footer.bytes, field));
    /* Each child is a field of the footer, of two bytes at least. */
    if (field->child_count > state->footer.rest.size / 2) {
        return bg_orc_fail_damaged(state->error);
    }

    bg_file_field *children = BG_NEW(state->arena, bg_file_field, field->child_count);
    BG_TRY_ALLOC(children, state->error);
    field->children = children;
    for (size_t i = 0; i < field->child_count; i++) {
        if (!bg_message_next_number(&subtypes, BG_ORC_TYPE_SUBTYPES) || subtypes.number != state->count) {
            return bg_orc_fail_damaged(state->error);
        }
        BG_TRY(read_type(state, depth + 1, &children[i]));
        if (bg_message_find(&names, BG_ORC_TYPE_FIELD_NAMES)) {
            children[i].arrow.name = bg_arena_copy(state->arena, names.bytes.data, names.bytes.size);
            BG_TRY_ALLOC(children[i].arrow.name, state->error);
        }
    }
    return BERGY_OK;
}

bergy_status bg_orc_schema_read(bg_bytes footer, bg_arena *arena, bg_file_field *root, size_t *column_count,
                                bergy_error *error) {
    walk state = {{footer}, 0, arena, error};
    BG_TRY(read_type(&state, 0, root));
    *column_count = state.count;
    return BERGY_OK;
}
