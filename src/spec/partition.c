#include "spec/partition.h"

bool bg_partition_spec_is_unpartitioned(const bg_partition_spec *spec) {
    for (size_t i = 0; i < spec->field_count; i++) {
        if (spec->fields[i].transform.kind != BG_VOID) {
            return false;
        }
    }
    return true;
}

bergy_status bg_partition_spec_check_writable(const bg_partition_spec *spec, bergy_error *error) {
    for (size_t i = 0; i < spec->field_count; i++) {
        const bg_partition_field *field = &spec->fields[i];
        if (field->transform.kind == BG_UNKNOWN_TRANSFORM) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "partition field %s has the unknown transform '%s'",
                           field->name, field->transform.name);
        }
        if (!field->result_type) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "partition field %s has no column that %s can take",
                           field->name, field->transform.name);
        }
    }
    return BERGY_OK;
}

int bg_partition_compare(const bg_partition_spec *spec, const bg_value *a, const bg_value *b) {
    int order = 0;
    for (size_t i = 0; i < spec->field_count && order == 0; i++) {
        order = bg_value_compare_nulls_first(bg_partition_value_type(&spec->fields[i]), &a[i], &b[i]);
    }
    return order;
}

void bg_partition_field_bind(bg_partition_field *field, const bg_type *source) {
    field->source_type = source;
    const bool is_known = source && bg_transform_accepts(&field->transform, source);
    field->result_type = is_known ? bg_transform_result_type(&field->transform, source) : NULL;
}

bergy_status bg_transform_from_json(const bg_json *json, bg_arena *arena, bg_transform *transform,
                                    int32_t *source_id, bergy_error *error) {
    const bg_json *name;
    BG_TRY(bg_json_get(json, "transform", BG_JSON_STRING, BG_REQUIRED, &name, error));
    BG_TRY(bg_transform_parse((const char *)name->text.data, arena, transform, error));

    const bg_json *sources = bg_json_member(json, "source-ids");
    int64_t first;
    if (sources && bg_json_to_int64(sources->first, &first)) {
        *source_id = (int32_t)first;
        transform->kind = sources->count > 1 ? BG_UNKNOWN_TRANSFORM : transform->kind;
        return BERGY_OK;
    }
    return bg_json_get_int32(json, "source-id", BG_REQUIRED, source_id, error);
}

bergy_status bg_partition_spec_from_json(const bg_json *json, bg_arena *arena, bg_partition_spec *spec,
                                         bergy_error *error) {
    *spec = (bg_partition_spec){0};
    const bg_json *list = json;
    if (json->kind != BG_JSON_ARRAY) {
        BG_TRY(bg_json_get_int32(json, "spec-id", BG_OPTIONAL, &spec->id, error));
        BG_TRY(bg_json_get(json, "fields", BG_JSON_ARRAY, BG_REQUIRED, &list, error));
    }
    bg_partition_field *field = BG_NEW(arena, bg_partition_field, list->count);
    BG_TRY_ALLOC(field, error);
    spec->fields = field;

    for (const bg_json *item = list->first; item; item = item->next, field++) {
        field->field_id = BG_FIRST_PARTITION_FIELD_ID + (int32_t)spec->field_count++;
        BG_TRY(bg_json_get_int32(item, "field-id", BG_OPTIONAL, &field->field_id, error));
        BG_TRY(bg_json_get_text(item, "name", BG_REQUIRED, arena, &field->name, error));
        BG_TRY(bg_transform_from_json(item, arena, &field->transform, &field->source_id, error));
    }
    return BERGY_OK;
}

void bg_partition_fields_put_json(bg_buffer *out, const char *key, const bg_partition_spec *spec) {
    bg_json_open(out, key, '[');
    for (size_t i = 0; i < spec->field_count; i++) {
        bg_json_open(out, NULL, '{');
        bg_json_put_text(out, "name", spec->fields[i].name);
        bg_json_put_text(out, "transform", spec->fields[i].transform.name);
        bg_json_put_int(out, "source-id", spec->fields[i].source_id);
        bg_json_put_int(out, "field-id", spec->fields[i].field_id);
        bg_json_close(out, '}');
    }
    bg_json_close(out, ']');
}

void bg_partition_spec_put_json(bg_buffer *out, const bg_partition_spec *spec) {
    bg_json_open(out, NULL, '{');
    bg_json_put_int(out, "spec-id", spec->id);
    bg_partition_fields_put_json(out, "fields", spec);
    bg_json_close(out, '}');
}
