#include "base/limits.h"
#include "base/number.h"
#include "column/arrow_format.h"

/* Each level of a type may be wrapped in a dictionary or a run-end array. */
#define MAX_DEPTH (2 * BG_MAX_TYPE_DEPTH + 2)

/* Reads up to `capacity` numbers between commas. Returns how many, or 0 when the text is something else. */
static size_t parse_numbers(const char *text, int64_t *numbers, size_t capacity) {
    for (size_t count = 0; count < capacity; count++) {
        const size_t size = strcspn(text, ",");
        if (!bg_parse_int64(bg_bytes_of(text, size), &numbers[count]) || numbers[count] < INT32_MIN ||
            numbers[count] > INT32_MAX) {
            return 0;
        }
        if (text[size] == '\0') {
            return count + 1;
        }
        text += size + 1;
    }
    return 0;
}

static bool parse_parameters(const char *text, bg_arrow_field *field) {
    int64_t numbers[] = {0, 0, 8 * BG_DECIMAL_SIZE};
    if (field->type == BG_ARROW_DECIMAL) {
        const size_t count = parse_numbers(text, numbers, BG_COUNT_OF(numbers));
        const int64_t bits = numbers[2];
        field->precision = (int)numbers[0];
        field->scale = (int)numbers[1];
        field->width = (size_t)bits / 8;
        return count >= 2 && field->precision > 0 && (bits == 32 || bits == 64 || bits == 128 || bits == 256);
    }
    if (field->type == BG_ARROW_FIXED || field->form == BG_FORM_FIXED_SIZE) {
        const size_t count = parse_numbers(text, numbers, 1);
        field->width = (size_t)numbers[0];
        return count == 1 && numbers[0] >= 0;
    }
    return true;
}

static bergy_status import_format(const char *text, bg_arena *arena, bg_arrow_field *field,
                                  bergy_error *error) {
    const bg_arrow_format *format = bg_arrow_format_of_text(text);
    if (!format) {
        const bool is_union = strncmp(text, "+u", 2) == 0;
        const char *other = strncmp(text, "ti", 2) == 0 ? "an interval" : "an unknown type";
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "column '%s' is %s (Arrow format '%s'), which Iceberg cannot hold", field->name,
                       is_union ? "a union" : other, text);
    }

    field->type = format->type;
    field->form = format->form;
    field->width = format->width;
    field->per_second = format->per_second;

    const char *parameters = text + strlen(format->format);
    if (field->type == BG_ARROW_TIMESTAMP && *parameters) {
        field->zone = bg_arena_text(arena, parameters);
        BG_TRY_ALLOC(field->zone, error);
    }
    if (!parse_parameters(parameters, field)) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "column '%s' has the malformed Arrow format '%s'",
                       field->name, text);
    }
    return BERGY_OK;
}

static bg_bytes next_metadata_item(const char **cursor) {
    const bg_bytes item = bg_bytes_of(*cursor + sizeof(int32_t), bg_load_u32(*cursor));
    *cursor += sizeof(int32_t) + item.size;
    return item;
}

static bergy_status import_metadata(const char *metadata, bg_arena *arena, bg_arrow_field *field,
                                    bergy_error *error) {
    if (!metadata) {
        return BERGY_OK;
    }

    const char *cursor = metadata + sizeof(int32_t);
    for (int32_t remaining = (int32_t)bg_load_u32(metadata); remaining > 0; remaining--) {
        const bg_bytes key = next_metadata_item(&cursor);
        const bg_bytes value = next_metadata_item(&cursor);
        const char **text = NULL;
        int64_t id = 0;

        if (bg_bytes_equal(key, bg_bytes_of_text(BG_ARROW_KEY_FIELD_ID))) {
            field->has_field_id = bg_parse_int64(value, &id) && id >= 0 && id <= INT32_MAX;
            field->field_id = field->has_field_id ? (int32_t)id : 0;
        } else if (bg_bytes_equal(key, bg_bytes_of_text(BG_ARROW_KEY_DOC))) {
            text = &field->doc;
        } else if (bg_bytes_equal(key, bg_bytes_of_text(BG_ARROW_KEY_EXTENSION))) {
            text = &field->extension;
        } else if (bg_bytes_equal(key, bg_bytes_of_text(BG_ARROW_KEY_EXTENSION_METADATA))) {
            text = &field->extension_metadata;
        }

        if (text) {
            *text = bg_arena_copy(arena, value.data, value.size);
            BG_TRY_ALLOC(*text, error);
        }
    }
    return BERGY_OK;
}

static bergy_status import_field(const struct ArrowSchema *schema, int depth, bg_arena *arena,
                                 bg_arrow_field *field, bergy_error *error);

static bool has_right_children(const bg_arrow_field *field, const struct ArrowSchema *schema) {
    switch (field->type) {
    case BG_ARROW_STRUCT:
        return schema->n_children >= 0;
    case BG_ARROW_LIST:
        return schema->n_children == 1;
    case BG_ARROW_MAP:
        return schema->n_children == 1 && schema->children[0]->n_children == 2;
    case BG_ARROW_RUN_END:
        return schema->n_children == 2;
    default:
        return schema->n_children == 0;
    }
}

static bergy_status import_children(const struct ArrowSchema *schema, int depth, bg_arena *arena,
                                    bg_arrow_field *field, bergy_error *error) {
    if (!has_right_children(field, schema)) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "column '%s' has the wrong children for Arrow format '%s'",
                       field->name, schema->format);
    }

    const struct ArrowSchema *parent = field->type == BG_ARROW_MAP ? schema->children[0] : schema;
    field->child_count = (size_t)parent->n_children;
    field->children = BG_NEW(arena, bg_arrow_field, field->child_count);
    BG_TRY_ALLOC(field->children, error);

    for (size_t i = 0; i < field->child_count; i++) {
        BG_TRY(import_field(parent->children[i], depth + 1, arena, &field->children[i], error));
    }
    return BERGY_OK;
}

static bergy_status import_dictionary(const struct ArrowSchema *schema, int depth, bg_arena *arena,
                                      bg_arrow_field *field, bergy_error *error) {
    field->type = BG_ARROW_DICTIONARY;
    field->child_count = 2;
    field->children = BG_NEW(arena, bg_arrow_field, field->child_count);
    BG_TRY_ALLOC(field->children, error);

    field->children[0].name = field->name;
    BG_TRY(import_format(schema->format, arena, &field->children[0], error));
    return import_field(schema->dictionary, depth + 1, arena, &field->children[1], error);
}

static bergy_status import_field(const struct ArrowSchema *schema, int depth, bg_arena *arena,
                                 bg_arrow_field *field, bergy_error *error) {
    *field = (bg_arrow_field){
        .name = bg_arena_text(arena, schema->name ? schema->name : ""),
        .nullable = (schema->flags & ARROW_FLAG_NULLABLE) != 0,
    };
    BG_TRY_ALLOC(field->name, error);
    if (depth > MAX_DEPTH) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "column '%s' is nested more than %d levels deep",
                       field->name, BG_MAX_TYPE_DEPTH);
    }
    if (!schema->format) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "column '%s' has no Arrow format", field->name);
    }

    BG_TRY(import_metadata(schema->metadata, arena, field, error));
    if (schema->dictionary) {
        BG_TRY(import_dictionary(schema, depth, arena, field, error));
    } else {
        BG_TRY(import_format(schema->format, arena, field, error));
        BG_TRY(import_children(schema, depth, arena, field, error));
    }

    const bool is_encoded = field->type == BG_ARROW_DICTIONARY || field->type == BG_ARROW_RUN_END;
    if (is_encoded && field->children[0].type != BG_ARROW_INT && field->children[0].type != BG_ARROW_UINT) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "column '%s' has indices that are not integers",
                       field->name);
    }
    return BERGY_OK;
}

bergy_status bg_arrow_field_import(const struct ArrowSchema *schema, bg_arena *arena, bg_arrow_field *field,
                                   bergy_error *error) {
    if (!schema || !schema->release) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the Arrow schema has been released");
    }
    return import_field(schema, 0, arena, field, error);
}

/* Each node has its own memory, since a consumer may move a child out. */
