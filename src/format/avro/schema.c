#include "format/avro/schema.h"

#include "base/json.h"

/* A named type can be used many times, so a short schema could describe a huge tree. */
#define MOST_NODES ((size_t)1 << 22)

static const char *const kind_names[] = {"null",   "boolean", "int",  "long",   "float", "double", "bytes",
                                         "string", "fixed",   "enum", "record", "array", "map"};

typedef struct named_type {
    const char *name;
    bg_avro_node node;
    size_t node_count;
    const struct named_type *next;
} named_type;

typedef struct compiler {
    bg_arena *arena;
    const named_type *named;
    size_t node_count;
    bergy_error *error;
} compiler;

static const char *without_namespace(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static bergy_status compile(compiler *state, const bg_json *json, bg_avro_node *node);

static bergy_status compile_children(compiler *state, const bg_json *first, size_t count,
                                     bg_avro_node *node) {
    bg_avro_node *children = BG_NEW(state->arena, bg_avro_node, count);
    BG_TRY_ALLOC(children, state->error);
    node->children = children;
    node->child_count = count;

    const bg_json *item = first;
    for (size_t i = 0; i < count; i++, item = item->next) {
        const bool is_field = node->kind == BG_AVRO_RECORD;
        BG_TRY(compile(state, is_field ? bg_json_member(item, "type") : item, &children[i]));
        if (is_field) {
            BG_TRY(
                bg_json_get_text(item, "name", BG_REQUIRED, state->arena, &children[i].name, state->error));
            BG_TRY(bg_json_get_int32(item, "field-id", BG_OPTIONAL, &children[i].field_id, state->error));
        }
    }
    return BERGY_OK;
}

static bergy_status compile_symbols(compiler *state, const bg_json *json, bg_avro_node *node) {
    const bg_json *list = bg_json_empty();
    BG_TRY(bg_json_get(json, "symbols", BG_JSON_ARRAY, BG_OPTIONAL, &list, state->error));
    bg_bytes *symbols = BG_NEW(state->arena, bg_bytes, list->count);
    BG_TRY_ALLOC(symbols, state->error);
    node->symbols = symbols;
    for (const bg_json *item = list->first; item; item = item->next) {
        symbols[node->size] = item->text;
        BG_TRY_ALLOC(bg_arena_keep_bytes(state->arena, &symbols[node->size++]), state->error);
    }
    return BERGY_OK;
}

static bergy_status compile_logical_type(compiler *state, const bg_json *json, bg_avro_node *node) {
    node->logical_type = bg_json_string(bg_json_member(json, "logicalType"));
    if (!node->logical_type || strcmp(node->logical_type, "decimal") != 0) {
        return BERGY_OK;
    }
    BG_TRY(bg_json_get_int32(json, "precision", BG_OPTIONAL, &node->precision, state->error));
    return bg_json_get_int32(json, "scale", BG_OPTIONAL, &node->scale, state->error);
}

static bergy_status compile_parts(compiler *state, const bg_json *json, bg_avro_node *node) {
    const bg_json *fields;
    int32_t size;
    switch (node->kind) {
    case BG_AVRO_RECORD:
        BG_TRY(bg_json_get(json, "fields", BG_JSON_ARRAY, BG_REQUIRED, &fields, state->error));
        return compile_children(state, fields->first, fields->count, node);
    case BG_AVRO_ARRAY:
    case BG_AVRO_MAP:
        return compile_children(state, bg_json_member(json, node->kind == BG_AVRO_ARRAY ? "items" : "values"),
                                1, node);
    case BG_AVRO_ENUM:
        return compile_symbols(state, json, node);
    case BG_AVRO_FIXED:
        BG_TRY(bg_json_get_int32(json, "size", BG_REQUIRED, &size, state->error));
        node->size = (size_t)size;
        return size < 0 ? BG_FAIL(state->error, BERGY_CORRUPT, "a fixed has a negative size") : BERGY_OK;
    default:
        return BERGY_OK;
    }
}

static bergy_status use_named_type(compiler *state, const char *name, bg_avro_node *node) {
    for (const named_type *type = state->named; type; type = type->next) {
        if (strcmp(type->name, without_namespace(name)) == 0) {
            *node = type->node;
            state->node_count += type->node_count;
            return BERGY_OK;
        }
    }
    return BG_FAIL(state->error, BERGY_CORRUPT, "the type '%s' is unknown or recursive", name);
}

static bergy_status compile(compiler *state, const bg_json *json, bg_avro_node *node) {
    const size_t nodes_before = state->node_count++;
    if (!json || nodes_before > MOST_NODES) {
        return BG_FAIL(state->error, BERGY_CORRUPT, "%s",
                       json ? "there are too many types" : "a type is missing");
    }
    *node = (bg_avro_node){.kind = BG_AVRO_UNION, .field_id = -1};
    if (json->kind == BG_JSON_ARRAY) {
        return compile_children(state, json->first, json->count, node);
    }

    const bg_json *type = json->kind == BG_JSON_OBJECT ? bg_json_member(json, "type") : json;
    const char *kind_name = bg_json_string(type);
    if (!kind_name) {
        return compile(state, type == json ? NULL : type, node);
    }
    for (node->kind = BG_AVRO_NULL; strcmp(kind_name, kind_names[node->kind]) != 0;) {
        if (++node->kind == BG_AVRO_UNION) {
            return use_named_type(state, kind_name, node);
        }
    }
    BG_TRY(compile_parts(state, json, node));
    BG_TRY(compile_logical_type(state, json, node));
    node->is_empty = node->kind == BG_AVRO_NULL || node->kind == BG_AVRO_RECORD;
    for (size_t i = 0; i < node->child_count; i++) {
        node->is_empty &= node->children[i].is_empty;
    }

    const char *name = bg_json_string(bg_json_member(json, "name"));
    if (name) {
        const named_type named = {without_namespace(name), *node, state->node_count - nodes_before,
                                  state->named};
        state->named = bg_arena_copy(state->arena, &named, sizeof named);
        BG_TRY_ALLOC(state->named, state->error);
    }
    return BERGY_OK;
}

bergy_status bg_avro_schema_parse(bg_bytes json, bg_arena *arena, bg_avro_node *root, bergy_error *error) {
    compiler state = {.arena = arena, .error = error};
    const bg_json *tree;
    BG_TRY_IN(bg_json_parse(json, arena, &tree, error), error, "the Avro schema");
    BG_TRY_IN(compile(&state, tree, root), error, "the Avro schema");
    return BERGY_OK;
}

const bg_avro_node *bg_avro_without_null(const bg_avro_node *node) {
    if (node->kind != BG_AVRO_UNION || node->child_count != 2) {
        return node;
    }
    if (node->children[0].kind == BG_AVRO_NULL) {
        return &node->children[1];
    }
    return node->children[1].kind == BG_AVRO_NULL ? &node->children[0] : node;
}
