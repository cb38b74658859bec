#include "spec/type_text.h"

#include "base/limits.h"
#include "base/text.h"
#include "spec/schema.h"

#define SPACES " \t\r\n"

typedef struct parser {
    const char *at;
    int32_t last_id;
    bg_arena *arena;
    bergy_error *error;
} parser;

static bool take(parser *state, const char *word) {
    state->at += strspn(state->at, SPACES);
    const size_t size = strnlen(state->at, strlen(word));
    const bool is_there = bg_equal_ignoring_case(bg_bytes_of(state->at, size), word);
    state->at += is_there ? size : 0;
    return is_there;
}

static bergy_status fail_expecting(const parser *state, const char *what) {
    return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "expected %s at '%s'", what, state->at);
}

static bergy_status expect(parser *state, const char *word) {
    return take(state, word) ? BERGY_OK : fail_expecting(state, word);
}

static bergy_status parse_name(parser *state, const char **name) {
    bg_buffer text = {0};
    state->at += strspn(state->at, SPACES);
    const char *end = state->at + strcspn(state->at, SPACES ":,<>");
    if (*state->at == '"') {
        end = bg_append_unquoted(&text, state->at);
    } else {
        bg_buffer_append(&text, state->at, (size_t)(end - state->at));
    }
    *name = bg_buffer_move_to_arena(&text, state->arena);
    BG_TRY_ALLOC(*name, state->error);
    if (!end || !**name) {
        return fail_expecting(state, "a name");
    }
    state->at = end;
    (void)take(state, ":");
    return BERGY_OK;
}

static bergy_status parse_type(parser *state, int depth, const bg_type **type);

static bergy_status parse_field(parser *state, int depth, bg_type *parent) {
    bergy_field *fields =
        bg_arena_grow(state->arena, (void *)parent->fields, parent->field_count, sizeof *fields);
    BG_TRY_ALLOC(fields, state->error);
    parent->fields = fields;
    bergy_field *field = &fields[parent->field_count++];
    const bool is_key = parent->id == BG_MAP && field == fields;
    const char *item_name = parent->id == BG_LIST ? "element" : "value";
    *field = (bergy_field){++state->last_id, is_key, is_key ? "key" : item_name};

    BG_TRY(parent->id == BG_STRUCT ? parse_name(state, &field->name) : BERGY_OK);
    BG_TRY(parse_type(state, depth + 1, &field->type));
    if (take(state, "not")) {
        field->required = true;
        return expect(state, "null");
    }
    return BERGY_OK;
}

static bergy_status parse_nested(parser *state, int depth, bg_type_id id, const bg_type **type) {
    if (depth > BG_MAX_TYPE_DEPTH) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "types are nested more than %d levels deep",
                       BG_MAX_TYPE_DEPTH);
    }
    bg_type *nested = BG_NEW(state->arena, bg_type, 1);
    BG_TRY_ALLOC(nested, state->error);
    nested->id = id;
    *type = nested;

    BG_TRY(expect(state, "<"));
    BG_TRY(parse_field(state, depth, nested));
    if (id == BG_MAP) {
        BG_TRY(expect(state, ","));
        BG_TRY(parse_field(state, depth, nested));
    }
    while (id == BG_STRUCT && take(state, ",")) {
        BG_TRY(parse_field(state, depth, nested));
    }
    return expect(state, ">");
}

static bergy_status parse_type(parser *state, int depth, const bg_type **type) {
    static const struct {
        const char *word;
        bg_type_id id;
    } nested[] = {{"struct", BG_STRUCT}, {"list", BG_LIST}, {"map", BG_MAP}};
    for (size_t i = 0; i < BG_COUNT_OF(nested); i++) {
        if (take(state, nested[i].word)) {
            return parse_nested(state, depth, nested[i].id, type);
        }
    }

    const char *end = state->at + strcspn(state->at, SPACES ",>([");
    if (bg_index_in("([", *end) >= 0) {
        end += strcspn(end, ")]");
        end += *end != '\0';
    }
    if (end == state->at) {
        return fail_expecting(state, "a type");
    }
    const char *name = bg_arena_copy(state->arena, state->at, (size_t)(end - state->at));
    BG_TRY_ALLOC(name, state->error);
    state->at = end;
    return bg_type_parse(name, state->arena, type, state->error);
}

static bergy_status parse_whole(parser *state, const bg_type **type) {
    if (*state->at == '{' || *state->at == '"') {
        const bg_json *json;
        BG_TRY(bg_json_parse(bg_bytes_of_text(state->at), state->arena, &json, state->error));
        return bg_type_from_json(json, state->arena, type, state->error);
    }
    BG_TRY(parse_type(state, 0, type));
    return state->at[strspn(state->at, SPACES)] ? fail_expecting(state, "the end") : BERGY_OK;
}

bergy_status bg_type_from_text(const char *text, bg_arena *arena, const bg_type **type, bergy_error *error) {
    if (!text) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a type is missing");
    }
    parser state = {text + strspn(text, SPACES), 0, arena, error};
    return bg_error_blame_argument(parse_whole(&state, type), error, "the type");
}
