#include "spec/name_mapping.h"

#include "base/json.h"

#define KEY_NAMES "names"
#define KEY_FIELD_ID "field-id"
#define KEY_FIELDS "fields"

static const bg_type no_fields = {BG_STRUCT};
static const bg_name_mapping unmapped = {0};

static bergy_status read_fields(const bg_json *list, bg_arena *arena, bg_name_mapping *parent,
                                bergy_error *error);

static bergy_status read_field(const bg_json *json, bg_arena *arena, bg_name_mapping *field,
                               bergy_error *error) {
    const bg_json *list = bg_json_empty();
    BG_TRY(bg_json_get(json, KEY_NAMES, BG_JSON_ARRAY, BG_OPTIONAL, &list, error));
    const char **names = BG_NEW(arena, const char *, list->count);
    BG_TRY_ALLOC(names, error);
    field->names = names;
    for (const bg_json *item = list->first; item; item = item->next) {
        if (!bg_json_string(item)) {
            return BG_FAIL(error, BERGY_CORRUPT, "a name is not a string");
        }
        names[field->name_count++] = bg_json_string(item);
    }

    field->has_field_id = bg_json_member(json, KEY_FIELD_ID) != NULL;
    BG_TRY(bg_json_get_int32(json, KEY_FIELD_ID, BG_OPTIONAL, &field->field_id, error));
    list = bg_json_member(json, KEY_FIELDS);
    return list ? read_fields(list, arena, field, error) : BERGY_OK;
}

static bergy_status read_fields(const bg_json *list, bg_arena *arena, bg_name_mapping *parent,
                                bergy_error *error) {
    if (list->kind != BG_JSON_ARRAY) {
        return BG_FAIL(error, BERGY_CORRUPT, "the fields are not a list");
    }
    bg_name_mapping *fields = BG_NEW(arena, bg_name_mapping, list->count);
    BG_TRY_ALLOC(fields, error);
    parent->fields = fields;
    for (const bg_json *item = list->first; item; item = item->next) {
        BG_TRY(read_field(item, arena, &fields[parent->field_count++], error));
    }
    return BERGY_OK;
}

bergy_status bg_name_mapping_parse(const char *json, bg_arena *arena, const bg_name_mapping **mapping,
                                   bergy_error *error) {
    bg_name_mapping *root = BG_NEW(arena, bg_name_mapping, 1);
    BG_TRY_ALLOC(root, error);
    *mapping = root;

    const bg_json *list;
    BG_TRY_IN(bg_json_parse(bg_bytes_of_text(json), arena, &list, error), error, "the name mapping");
    BG_TRY_IN(read_fields(list, arena, root, error), error, "the name mapping");
    return BERGY_OK;
}

const bg_name_mapping *bg_name_mapping_find(const bg_name_mapping *parent, const char *name) {
    for (size_t i = 0; parent && i < parent->field_count; i++) {
        for (size_t alias = 0; alias < parent->fields[i].name_count; alias++) {
            if (strcmp(parent->fields[i].names[alias], name) == 0) {
                return &parent->fields[i];
            }
        }
    }
    return NULL;
}

/* One struct, list or map, on both sides of a schema change. */
typedef struct level {
    const bg_name_mapping *mapping;
    const bg_type *before;
    const bg_type *after;
    bool has_files;
} level;

static bool gains_name(const level *at, const bergy_field *field) {
    const bergy_field *old = bg_type_find_field(at->before, field->id);
    return (!old || strcmp(old->name, field->name) != 0) &&
           !(at->has_files && bg_name_mapping_find(at->mapping, field->name));
}

static bool is_given_anew(const level *at, const char *name) {
    const bergy_field *field = bg_type_field_named(at->after, name);
    return field && gains_name(at, field);
}

static bool maps_id(const bg_name_mapping *parent, int32_t id) {
    for (size_t i = 0; i < parent->field_count; i++) {
        if (parent->fields[i].has_field_id && parent->fields[i].field_id == id) {
            return true;
        }
    }
    return false;
}

static void put_level(bg_buffer *out, const char *key, const level *at);

static void put_field(bg_buffer *out, const level *at, const bg_name_mapping *mapped) {
    const bergy_field *old = mapped->has_field_id ? bg_type_find_field(at->before, mapped->field_id) : NULL;
    const bergy_field *field = mapped->has_field_id ? bg_type_find_field(at->after, mapped->field_id) : NULL;
    bg_json_open(out, NULL, '{');
    if (mapped->has_field_id) {
        bg_json_put_int(out, KEY_FIELD_ID, mapped->field_id);
    }

    bg_json_open(out, KEY_NAMES, '[');
    for (size_t i = 0; i < mapped->name_count; i++) {
        bg_json_put_text(out, NULL, is_given_anew(at, mapped->names[i]) ? NULL : mapped->names[i]);
    }
    bg_json_put_text(out, NULL, field && gains_name(at, field) ? field->name : NULL);
    bg_json_close(out, ']');

    const level inner = {mapped, old ? old->type : &no_fields, field ? field->type : &no_fields,
                         at->has_files};
    if (mapped->field_count > 0 || inner.after->field_count > 0) {
        put_level(out, KEY_FIELDS, &inner);
    }
    bg_json_close(out, '}');
}

static void put_level(bg_buffer *out, const char *key, const level *at) {
    bg_json_open(out, key, '[');
    for (size_t i = 0; i < at->mapping->field_count; i++) {
        put_field(out, at, &at->mapping->fields[i]);
    }
    for (size_t i = 0; i < at->after->field_count; i++) {
        const int32_t id = at->after->fields[i].id;
        if (!bg_type_find_field(at->before, id) && !maps_id(at->mapping, id)) {
            put_field(out, at, &(bg_name_mapping){.has_field_id = true, .field_id = id});
        }
    }
    bg_json_close(out, ']');
}

const char *bg_name_mapping_evolve(const bg_name_mapping *mapping, const bg_type *before,
                                   const bg_type *after, bool has_files, bg_arena *arena) {
    bg_buffer out = {0};
    put_level(&out, NULL, &(level){mapping, before, after, has_files});
    return bg_buffer_move_to_arena(&out, arena);
}

const char *bg_name_mapping_of_schema(const bg_type *columns, bg_arena *arena) {
    return bg_name_mapping_evolve(&unmapped, &no_fields, columns, false, arena);
}
