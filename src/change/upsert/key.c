#include "change/upsert/key.h"

#include "base/text.h"
#include "scan/deletes/fields.h"
#include "spec/arrow_schema.h"
#include "spec/value_text.h"

static bergy_status find_key_field(const bg_change *change, size_t index, const bergy_field **field) {
    const bg_schema *schema = change->transaction->current->schema;
    if (change->options.key_column_count > 0) {
        return bg_schema_find(schema->root.type, change->options.key_columns[index],
                              change->options.ignore_case, field, change->error);
    }
    *field = bg_type_find_field(schema->root.type, schema->identifier_field_ids[index]);
    return *field ? BERGY_OK
                  : BG_FAIL(change->error, BERGY_CORRUPT, "the schema lacks its identifier field %d",
                            schema->identifier_field_ids[index]);
}

static bergy_status check_key_field(const bg_change *change, const bg_type *columns,
                                    const bergy_field *field) {
    const bg_type *type = field->type;
    if (bg_type_is_nested(type) || bg_type_is_opaque(type) || type->id == BG_UNKNOWN ||
        !bg_schema_is_in_structs(columns, field->id)) {
        return BG_FAIL(change->error, BERGY_INVALID_ARGUMENT,
                       "column '%s' cannot be a key: those have a primitive type that compares, and lie in "
                       "no list or map",
                       field->name);
    }
    if (change->options.uses_equality_deletes && bg_type_is_floating(type)) {
        return BG_FAIL(change->error, BERGY_INVALID_ARGUMENT,
                       "column '%s' is floating-point, which equality deletes cannot have as a key",
                       field->name);
    }
    return BERGY_OK;
}

bergy_status bg_key_bind(bg_change *change, bg_key *key) {
    const bg_schema *schema = change->transaction->current->schema;
    const size_t given = change->options.key_column_count;
    const size_t count = given ? given : schema->identifier_field_count;
    if (count == 0) {
        return BG_FAIL(
            change->error, BERGY_INVALID_ARGUMENT,
            "Join columns could not be found, please set identifier-field-ids or pass in explicitly.");
    }
    bergy_field *fields = BG_NEW(&change->arena, bergy_field, count);
    BG_TRY_ALLOC(fields, change->error);
    *key = (bg_key){{BG_STRUCT, .fields = fields}};

    for (size_t i = 0; i < count; i++) {
        const bergy_field *field;
        BG_TRY(find_key_field(change, i, &field));
        BG_TRY(check_key_field(change, schema->root.type, field));
        if (!bg_type_find_field(&key->flat, field->id)) {
            fields[key->flat.field_count] = *field;
            fields[key->flat.field_count++].required = false;
            key->projection =
                bg_schema_include(key->projection, schema->root.type, field->id, &change->arena);
            BG_TRY_ALLOC(key->projection, change->error);
        }
    }
    return bg_struct_to_arrow(&key->flat, &change->arena, &key->arrow, change->error);
}

bergy_status bg_key_view(const bg_key *key, const bg_type *type, const bg_column *batch, bg_column *view,
                         bergy_error *error) {
    *view = (bg_column){BG_LAYOUT_STRUCT, .length = batch->length};
    BG_TRY(bg_column_add_children(view, key->flat.field_count, error));
    for (size_t i = 0; i < view->child_count; i++) {
        BG_TRY(bg_batch_view_field(type, batch, key->flat.fields[i].id, &view->children[i], error));
    }
    return BERGY_OK;
}

bergy_status bg_key_fail(const bg_key *key, const bg_column *view, size_t row, const char *message,
                         bergy_error *error) {
    bg_buffer text = {0};
    for (size_t i = 0; i < view->child_count; i++) {
        const bergy_field *field = &key->flat.fields[i];
        const bg_value value = bg_value_at(field->type, &view->children[i], row);
        bg_buffer_append_format(&text, "%s%s = ", i ? ", " : "", field->name);
        if (value.is_null) {
            bg_buffer_append_text(&text, "null");
        } else if (field->type->id == BG_STRING) {
            bg_append_quoted(&text, value.bytes, '\'');
        } else {
            bg_value_append_text(&text, field->type, &value);
        }
    }
    const bergy_status status = text.failed
                                    ? BG_FAIL_MEMORY(error)
                                    : BG_FAIL(error, BERGY_INVALID_DATA, "%s: %.*s", message, BG_SHOW(text));
    bg_buffer_release(&text);
    return status;
}
