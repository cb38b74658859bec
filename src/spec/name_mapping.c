#include "spec/name_mapping.h"

#include "base/json.h"

static bergy_status read_fields(const bg_json *list, bg_arena *arena, bg_name_mapping *parent,
                                bergy_error *error);

static bergy_status read_field(const bg_json *json, bg_arena *arena, bg_name_mapping *field,
                               bergy_error *error) {
    const bg_json *list = bg_json_empty();
    BG_TRY(bg_json_get(json, "names", BG_JSON_ARRAY, BG_OPTIONAL, &list, error));
    const char **names = BG_NEW(arena, const char *, list->count);
    BG_TRY_ALLOC(names, error);
    field->names = names;
    for (const bg_json *item = list->first; item; item = item->next) {
        if (!bg_json_string(item)) {
            return BG_FAIL(error, BERGY_CORRUPT, "a name is not a string");
        }
        names[field->name_count++] = bg_json_string(item);
    }

    field->has_field_id = bg_json_member(json, "field-id") != NULL;
    BG_TRY(bg_json_get_int32(json, "field-id", BG_OPTIONAL, &field->field_id, error));
    list = bg_json_member(json, "fields");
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
