#include "spec/schema.h"

#include "base/alloc.h"
#include "base/limits.h"
#include "spec/value_text.h"

/* The keys under which a list's or map's field is spelled out. */
typedef struct item_keys {
    const char *name;
    const char *id;
    const char *required; /* NULL: always */
} item_keys;

static const item_keys list_keys[] = {{"element", "element-id", "element-required"}};
static const item_keys map_keys[] = {{"key", "key-id", NULL}, {"value", "value-id", "value-required"}};

static bergy_status read_type(const bg_json *json, int depth, bg_arena *arena, const bg_type **type,
                              bergy_error *error);

static bergy_status read_default(const bg_json *json, const bg_type *type, bg_arena *arena,
                                 const bg_value **value, bergy_error *error) {
    if (!json) {
        return BERGY_OK;
    }
    bg_value *parsed = BG_NEW(arena, bg_value, 1);
    BG_TRY_ALLOC(parsed, error);
    *value = parsed;
    BG_TRY_IN(bg_value_from_json(type, json, arena, parsed, error), error, "%s", json->key);
    return BERGY_OK;
}

static bergy_status read_field(const bg_json *json, int depth, bg_arena *arena, bergy_field *field,
                               bergy_error *error) {
    const bg_json *required = NULL;
    BG_TRY(bg_json_get_int32(json, "id", BG_REQUIRED, &field->id, error));
    BG_TRY(bg_json_get(json, "required", BG_JSON_BOOLEAN, BG_REQUIRED, &required, error));
    field->required = bg_json_is_true(required);
    BG_TRY(bg_json_get_text(json, "doc", BG_OPTIONAL, arena, &field->doc, error));
    BG_TRY(read_type(bg_json_member(json, "type"), depth, arena, &field->type, error));
    BG_TRY(read_default(bg_json_member(json, "initial-default"), field->type, arena, &field->initial_default,
                        error));
    return read_default(bg_json_member(json, "write-default"), field->type, arena, &field->write_default,
                        error);
}

static bergy_status read_struct(const bg_json *json, int depth, bg_arena *arena, bg_type *type,
                                bergy_error *error) {
    const bg_json *list;
    BG_TRY(bg_json_get(json, "fields", BG_JSON_ARRAY, BG_REQUIRED, &list, error));
    bergy_field *field = BG_NEW(arena, bergy_field, list->count);
    BG_TRY_ALLOC(field, error);
    *type = (bg_type){.id = BG_STRUCT, .fields = field, .field_count = list->count};

    for (const bg_json *item = list->first; item; item = item->next, field++) {
        BG_TRY(bg_json_get_text(item, "name", BG_REQUIRED, arena, &field->name, error));
        BG_TRY_IN(read_field(item, depth + 1, arena, field, error), error, "field %s", field->name);
    }
    return BERGY_OK;
}

static bergy_status read_items(const bg_json *json, bg_type_id id, int depth, bg_arena *arena, bg_type *type,
                               bergy_error *error) {
    const item_keys *keys = id == BG_LIST ? list_keys : map_keys;
    const size_t count = id == BG_LIST ? BG_COUNT_OF(list_keys) : BG_COUNT_OF(map_keys);
    bergy_field *fields = BG_NEW(arena, bergy_field, count);
    BG_TRY_ALLOC(fields, error);
    *type = (bg_type){.id = id, .fields = fields, .field_count = count};

    for (size_t i = 0; i < count; i++) {
        fields[i].name = keys[i].name;
        fields[i].required = !keys[i].required || bg_json_is_true(bg_json_member(json, keys[i].required));
        BG_TRY(bg_json_get_int32(json, keys[i].id, BG_REQUIRED, &fields[i].id, error));
        BG_TRY(read_type(bg_json_member(json, keys[i].name), depth + 1, arena, &fields[i].type, error));
    }
    return BERGY_OK;
}

static bergy_status read_type(const bg_json *json, int depth, bg_arena *arena, const bg_type **type,
                              bergy_error *error) {
    if (bg_json_string(json)) {
        return bg_type_parse(bg_json_string(json), arena, type, error);
    }
    if (depth > BG_MAX_TYPE_DEPTH) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "types are nested more than %d levels deep",
                       BG_MAX_TYPE_DEPTH);
    }

    const bg_json *kind;
    BG_TRY(bg_json_get(json, "type", BG_JSON_STRING, BG_REQUIRED, &kind, error));
    bg_type *nested = BG_NEW(arena, bg_type, 1);
    BG_TRY_ALLOC(nested, error);
    *type = nested;

    const char *name = (const char *)kind->text.data;
    if (strcmp(name, "struct") == 0) {
        return read_struct(json, depth, arena, nested, error);
    }
    if (strcmp(name, "list") == 0 || strcmp(name, "map") == 0) {
        return read_items(json, name[0] == 'l' ? BG_LIST : BG_MAP, depth, arena, nested, error);
    }
    return BG_FAIL(error, BERGY_UNSUPPORTED, "unknown type '%s'", name);
}

bergy_status bg_type_from_json(const bg_json *json, bg_arena *arena, const bg_type **type,
                               bergy_error *error) {
    return read_type(json, 0, arena, type, error);
}

bergy_status bg_schema_from_json(const bg_json *json, bg_arena *arena, bg_schema *schema,
                                 bergy_error *error) {
    bg_type *columns = BG_NEW(arena, bg_type, 1);
    BG_TRY_ALLOC(columns, error);
    *schema = (bg_schema){.root = bg_root_field(columns)};
    BG_TRY(bg_json_get_int32(json, "schema-id", BG_OPTIONAL, &schema->id, error));
    BG_TRY(read_struct(json, 0, arena, columns, error));

    const bg_json *list = bg_json_empty();
    BG_TRY(bg_json_get(json, "identifier-field-ids", BG_JSON_ARRAY, BG_OPTIONAL, &list, error));
    int32_t *ids = BG_NEW(arena, int32_t, list->count);
    BG_TRY_ALLOC(ids, error);
    schema->identifier_field_ids = ids;
    for (const bg_json *item = list->first; item; item = item->next) {
        int64_t id;
        if (!bg_json_to_int64(item, &id) || id != (int32_t)id) {
            return BG_FAIL(error, BERGY_CORRUPT, "identifier-field-ids holds %.*s", BG_SHOW(item->text));
        }
        ids[schema->identifier_field_count++] = (int32_t)id;
    }
    return BERGY_OK;
}

static void put_type(bg_buffer *out, const char *key, const bg_type *type);

static void put_fields(bg_buffer *out, const bg_type *type) {
    bg_json_open(out, "fields", '[');
    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        bg_json_open(out, NULL, '{');
        bg_json_put_int(out, "id", field->id);
        bg_json_put_text(out, "name", field->name);
        bg_json_put_bool(out, "required", field->required);
        put_type(out, "type", field->type);
        bg_json_put_text(out, "doc", field->doc);
        if (field->initial_default) {
            bg_value_put_json(out, "initial-default", field->type, field->initial_default);
        }
        if (field->write_default) {
            bg_value_put_json(out, "write-default", field->type, field->write_default);
        }
        bg_json_close(out, '}');
    }
    bg_json_close(out, ']');
}

static void put_items(bg_buffer *out, const bg_type *type, const item_keys *keys, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bg_json_put_int(out, keys[i].id, type->fields[i].id);
        put_type(out, keys[i].name, type->fields[i].type);
        if (keys[i].required) {
            bg_json_put_bool(out, keys[i].required, type->fields[i].required);
        }
    }
}

static void put_type(bg_buffer *out, const char *key, const bg_type *type) {
    if (!bg_type_is_nested(type)) {
        bg_buffer name = {0};
        bg_type_append_name(&name, type);
        bg_json_begin_value(out, key);
        bg_json_append_string(out, bg_buffer_bytes(&name));
        out->failed |= name.failed;
        bg_buffer_release(&name);
        return;
    }

    bg_json_open(out, key, '{');
    if (type->id == BG_STRUCT) {
        bg_json_put_text(out, "type", "struct");
        put_fields(out, type);
    } else if (type->id == BG_LIST) {
        bg_json_put_text(out, "type", "list");
        put_items(out, type, list_keys, BG_COUNT_OF(list_keys));
    } else {
        bg_json_put_text(out, "type", "map");
        put_items(out, type, map_keys, BG_COUNT_OF(map_keys));
    }
    bg_json_close(out, '}');
}

void bg_schema_put_json(bg_buffer *out, const char *key, const bg_schema *schema) {
    bg_json_open(out, key, '{');
    bg_json_put_text(out, "type", "struct");
    bg_json_put_int(out, "schema-id", schema->id);
    if (schema->identifier_field_count > 0) {
        bg_json_open(out, "identifier-field-ids", '[');
        for (size_t i = 0; i < schema->identifier_field_count; i++) {
            bg_json_put_int(out, NULL, schema->identifier_field_ids[i]);
        }
        bg_json_close(out, ']');
    }
    put_fields(out, schema->root.type);
    bg_json_close(out, '}');
}

bergy_status bg_schema_parse(const char *text, bg_arena *arena, bg_schema *schema, bergy_error *error) {
    const bg_json *json;
    bergy_status status = bg_json_parse(bg_bytes_of_text(text), arena, &json, error);
    if (status == BERGY_OK) {
        status = bg_schema_from_json(json, arena, schema, error);
    }
    return bg_error_blame_argument(status, error, "the schema");
}

bergy_status bg_schema_to_text(const bg_schema *schema, char **text, bergy_error *error) {
    bg_buffer out = {0};
    bg_schema_put_json(&out, NULL, schema);
    *text = bg_buffer_detach(&out);
    BG_TRY_ALLOC(*text, error);
    return BERGY_OK;
}

bergy_status bg_schema_copy(const bg_type *columns, bg_arena *arena, const bg_type **copy,
                            bergy_error *error) {
    char *text;
    bg_schema schema = {.root = bg_root_field(columns)};
    BG_TRY(bg_schema_to_text(&schema, &text, error));
    const bergy_status status = bg_schema_parse(text, arena, &schema, error);
    bg_free(text);
    *copy = schema.root.type;
    return status;
}

bergy_status bg_schema_compare(const bg_schema *a, const bg_schema *b, bool *is_same, bergy_error *error) {
    bg_buffer first = {0};
    bg_buffer second = {0};
    put_type(&first, NULL, a->root.type);
    put_type(&second, NULL, b->root.type);
    const bool is_compared = !first.failed && !second.failed;
    *is_same = bg_bytes_equal(bg_buffer_bytes(&first), bg_buffer_bytes(&second)) &&
               a->identifier_field_count == b->identifier_field_count;
    bg_buffer_release(&first);
    bg_buffer_release(&second);
    BG_TRY_ALLOC(is_compared, error);

    for (size_t i = 0; i < a->identifier_field_count; i++) {
        *is_same &= bg_schema_is_identifier(b, a->identifier_field_ids[i]);
    }
    return BERGY_OK;
}
