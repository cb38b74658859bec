#include "format/variant/to_json.h"

#include "base/limits.h"
#include "base/text.h"
#include "format/variant/encoding.h"
#include "spec/value_text.h"

/* The types whose text is that of an Iceberg type. */
static const bg_type_id COUNTERPARTS[BG_VARIANT_OBJECT] = {
    [BG_VARIANT_DOUBLE] = BG_DOUBLE,
    [BG_VARIANT_FLOAT] = BG_FLOAT,
    [BG_VARIANT_DATE] = BG_DATE,
    [BG_VARIANT_TIME] = BG_TIME,
    [BG_VARIANT_TIMESTAMP] = BG_TIMESTAMP,
    [BG_VARIANT_TIMESTAMPTZ] = BG_TIMESTAMPTZ,
    [BG_VARIANT_TIMESTAMP_NS] = BG_TIMESTAMP_NS,
    [BG_VARIANT_TIMESTAMPTZ_NS] = BG_TIMESTAMPTZ_NS,
    [BG_VARIANT_UUID] = BG_UUID,
};

static bergy_status put_string(bg_buffer *out, bg_bytes text, bergy_error *error) {
    if (!bg_utf8_is_valid(text)) {
        return BG_FAIL(error, BERGY_CORRUPT, "a variant is damaged: it holds text that is not UTF-8");
    }
    bg_json_begin_value(out, NULL);
    bg_json_append_string(out, text);
    return BERGY_OK;
}

static bergy_status put_counterpart(bg_buffer *out, const bg_variant *value, bergy_error *error) {
    const bg_type *type = bg_type_of(COUNTERPARTS[value->type]);
    bg_value converted = {0};
    if (!bg_value_from_bytes(type, value->content, &converted)) {
        return BG_FAIL_DAMAGED_VARIANT(error, "a value has the wrong size");
    }
    bg_value_put_json(out, NULL, type, &converted);
    return BERGY_OK;
}

static bergy_status put_primitive(bg_buffer *out, const bg_variant *value, bergy_error *error) {
    switch (value->type) {
    case BG_VARIANT_NULL:
        bg_json_begin_value(out, NULL);
        bg_buffer_append_text(out, "null");
        return BERGY_OK;
    case BG_VARIANT_TRUE:
    case BG_VARIANT_FALSE:
        bg_json_put_bool(out, NULL, value->type == BG_VARIANT_TRUE);
        return BERGY_OK;
    case BG_VARIANT_INT8:
    case BG_VARIANT_INT16:
    case BG_VARIANT_INT32:
    case BG_VARIANT_INT64:
        bg_json_put_int(out, NULL, (int64_t)bg_variant_exact_number(value));
        return BERGY_OK;
    case BG_VARIANT_DECIMAL4:
    case BG_VARIANT_DECIMAL8:
    case BG_VARIANT_DECIMAL16:
        bg_json_begin_value(out, NULL);
        bg_append_decimal(out, bg_variant_exact_number(value), value->scale);
        return BERGY_OK;
    case BG_VARIANT_BINARY:
        bg_json_begin_value(out, NULL);
        bg_buffer_append_byte(out, '"');
        bg_append_base64(out, value->content);
        bg_buffer_append_byte(out, '"');
        return BERGY_OK;
    case BG_VARIANT_STRING:
        return put_string(out, value->content, error);
    default:
        return put_counterpart(out, value, error);
    }
}

static bergy_status put_key(bg_buffer *out, const bg_variant_names *names, size_t id, bergy_error *error) {
    bg_bytes name;
    BG_TRY(bg_variant_name(names, id, &name, error));
    BG_TRY(put_string(out, name, error));
    bg_buffer_append_byte(out, ':');
    return BERGY_OK;
}

static bergy_status put_value(bg_buffer *out, const bg_variant_names *names, bg_variant *value, int depth,
                              bergy_error *error) {
    if (value->type < BG_VARIANT_OBJECT) {
        return put_primitive(out, value, error);
    }
    if (depth >= BG_MAX_VARIANT_DEPTH) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "a variant is nested more than %d levels deep",
                       BG_MAX_VARIANT_DEPTH);
    }

    const bool is_object = value->type == BG_VARIANT_OBJECT;
    bg_json_open(out, NULL, is_object ? '{' : '[');
    for (size_t i = 0; i < value->member_count; i++) {
        if (is_object) {
            BG_TRY(put_key(out, names, bg_variant_member_id(value, i), error));
        }
        bg_variant member;
        BG_TRY(bg_variant_take_member(value, i, &member, error));
        BG_TRY(put_value(out, names, &member, depth + 1, error));
    }
    bg_json_close(out, is_object ? '}' : ']');
    return BERGY_OK;
}

bergy_status bg_variant_put_json(bg_buffer *out, bg_bytes metadata, bg_bytes value, bergy_error *error) {
    bg_variant_names names;
    bg_variant root;
    BG_TRY(bg_variant_names_open(metadata, &names, error));
    BG_TRY(bg_variant_open(value, &root, error));
    return put_value(out, &names, &root, 0, error);
}
