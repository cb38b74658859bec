#include "catalog/yaml.h"

#include "base/dynamic.h"
#include "base/text.h"
#include "catalog/yaml_api.h"

#define MOST_LEVELS 32
#define NO_BREAK_SPACE "\xC2\xA0"
#define NO_BREAK_PROBLEM "the file has a no-break space; type a plain one"

/* clang-format off */
#define FUNCTIONS(X)                                                                                         \
    X(yaml_parser_initialize) X(yaml_parser_delete) X(yaml_parser_set_input_string) X(yaml_parser_parse)     \
    X(yaml_event_delete)
/* clang-format on */

BG_DYNAMIC_LIBRARY(yaml, FUNCTIONS, "libyaml-0.so.2")

typedef struct reader {
    yaml_parser_t parser;
    bg_bytes source;
    bg_arena *arena;
    bergy_error *error;

    /* Of the last event. */
    int type;
    size_t line;
    char *text;
} reader;

static bergy_status refuse(const reader *state, const char *problem) {
    return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "line %zu: %s", state->line, problem);
}

/* libyaml's words do not name these, which come with text that was pasted. NULL for others. */
static const char *find_usual_slip(const reader *state) {
    static const struct {
        const char *text;
        const char *problem;
    } slips[] = {
        {"```", "remove the lines of ```, which are Markdown's"},
        {NO_BREAK_SPACE, NO_BREAK_PROBLEM},
        {"\t", "the file has a tab; indent with spaces"},
    };
    for (size_t i = 0; i < BG_COUNT_OF(slips); i++) {
        if (memmem(state->source.data, state->source.size, slips[i].text, strlen(slips[i].text))) {
            return slips[i].problem;
        }
    }
    return NULL;
}

static bergy_status explain(reader *state) {
    const yaml_parser_t *parser = &state->parser;
    BG_TRY_ALLOC(parser->problem, state->error);
    if (parser->problem_offset > 0) {
        return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "byte %zu: %s; save the file as UTF-8",
                       parser->problem_offset, parser->problem);
    }
    state->line = parser->problem_mark.line + 1;
    const char *slip = find_usual_slip(state);
    return BG_FAIL(state->error, BERGY_INVALID_ARGUMENT, "line %zu: %s%s%s", state->line, parser->problem,
                   slip ? ": " : "", slip ? slip : "");
}

/* Passes over the events that only frame documents. */
static bergy_status advance(reader *state) {
    do {
        yaml_event_t event;
        if (!yaml.yaml_parser_parse(&state->parser, &event)) {
            return explain(state);
        }
        state->type = event.type;
        state->line = event.start_mark.line + 1;
        state->text = event.type == YAML_SCALAR_EVENT
                          ? bg_arena_copy(state->arena, event.data.scalar.value, event.data.scalar.length)
                          : NULL;
        yaml.yaml_event_delete(&event);
        BG_TRY_ALLOC(state->text || state->type != YAML_SCALAR_EVENT, state->error);
    } while (state->type < YAML_ALIAS_EVENT && state->type != YAML_STREAM_END_EVENT);
    return BERGY_OK;
}

static bergy_status read_node(reader *state, bg_yaml *node, int level);

static bergy_status read_members(reader *state, bg_yaml *mapping, int level) {
    const bg_yaml **end = &mapping->first;
    BG_TRY(advance(state));
    while (state->type != YAML_MAPPING_END_EVENT) {
        if (!state->text) {
            return refuse(state, "a key must be plain text");
        }
        if (strstr(state->text, NO_BREAK_SPACE)) {
            return refuse(state, NO_BREAK_PROBLEM);
        }
        if (bg_yaml_member(mapping, state->text)) {
            return refuse(state, "this key was given before");
        }
        bg_yaml *member = BG_NEW(state->arena, bg_yaml, 1);
        BG_TRY_ALLOC(member, state->error);
        bg_make_lower(state->text);
        *member = (bg_yaml){state->text, .line = state->line};
        *end = member;
        end = &member->next;
        BG_TRY(advance(state));
        BG_TRY(read_node(state, member, level + 1));
    }
    return BERGY_OK;
}

/* From the node's first event to the one after its last. */
static bergy_status read_node(reader *state, bg_yaml *node, int level) {
    if (level > MOST_LEVELS) {
        return refuse(state, "the settings are nested too deeply");
    }
    if (state->type == YAML_ALIAS_EVENT) {
        return refuse(state, "aliases are not supported; put a value that starts with * in quotes");
    }
    node->text = state->text;
    node->is_list = state->type == YAML_SEQUENCE_START_EVENT;
    if (node->is_list) {
        BG_TRY(advance(state));
        while (state->type != YAML_SEQUENCE_END_EVENT) {
            BG_TRY(read_node(state, &(bg_yaml){0}, level + 1));
        }
    } else if (!node->text) {
        BG_TRY(read_members(state, node, level));
    }
    return advance(state);
}

static bergy_status read_document(reader *state, const bg_yaml **root) {
    BG_TRY(advance(state));
    if (state->type == YAML_STREAM_END_EVENT) {
        return BERGY_OK;
    }
    bg_yaml *node = BG_NEW(state->arena, bg_yaml, 1);
    BG_TRY_ALLOC(node, state->error);
    node->line = state->line;
    *root = node;
    BG_TRY(read_node(state, node, 0));
    return state->type == YAML_STREAM_END_EVENT ? BERGY_OK : refuse(state, "a second document begins");
}

bergy_status bg_yaml_parse(bg_bytes text, bg_arena *arena, const bg_yaml **root, bergy_error *error) {
    *root = NULL;
    if (text.size == 0) {
        return BERGY_OK;
    }
    if (!has_yaml()) {
        return BG_FAIL_WITHOUT_LIBRARY(error, "reading it", "libyaml", "libyaml-0-2");
    }
    reader state = {.source = text, .arena = arena, .error = error};
    BG_TRY_ALLOC(yaml.yaml_parser_initialize(&state.parser), error);
    yaml.yaml_parser_set_input_string(&state.parser, text.data, text.size);
    const bergy_status status = read_document(&state, root);
    yaml.yaml_parser_delete(&state.parser);
    return status;
}

const bg_yaml *bg_yaml_member(const bg_yaml *mapping, const char *key) {
    const bg_yaml *member = mapping ? mapping->first : NULL;
    while (member && !bg_equal_ignoring_case(bg_bytes_of_text(key), member->key)) {
        member = member->next;
    }
    return member;
}
