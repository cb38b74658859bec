#include "column/arrow_field.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/calendar.h"
#include "base/limits.h"
#include "base/number.h"

#define KEY_FIELD_ID "PARQUET:field_id"
#define KEY_DOC "doc"
#define KEY_EXTENSION "ARROW:extension:name"
#define KEY_EXTENSION_METADATA "ARROW:extension:metadata"

#define MILLIS 1000
#define MICROS BG_MICROS_PER_SECOND
#define NANOS BG_NANOS_PER_SECOND

/* Each level of a type may be wrapped in a dictionary or a run-end array. */
#define MAX_DEPTH (2 * BG_MAX_TYPE_DEPTH + 2)

/* A format that ends in a colon is followed by parameters. */
typedef struct arrow_format {
    const char *format;
    const char *name;
    bg_arrow_type type;
    bg_arrow_form form;
    size_t width; /* 0 when it has none, or it is a parameter */
    int64_t per_second;
} arrow_format;

static const arrow_format FORMATS[] = {
    {"n", "null", BG_ARROW_NULL},
    {"b", "bool", BG_ARROW_BOOLEAN},
    {"c", "int8", BG_ARROW_INT, .width = 1},
    {"s", "int16", BG_ARROW_INT, .width = 2},
    {"i", "int32", BG_ARROW_INT, .width = 4},
    {"l", "int64", BG_ARROW_INT, .width = 8},
    {"C", "uint8", BG_ARROW_UINT, .width = 1},
    {"S", "uint16", BG_ARROW_UINT, .width = 2},
    {"I", "uint32", BG_ARROW_UINT, .width = 4},
    {"L", "uint64", BG_ARROW_UINT, .width = 8},
    {"e", "float16", BG_ARROW_FLOAT, .width = 2},
    {"f", "float", BG_ARROW_FLOAT, .width = 4},
    {"g", "double", BG_ARROW_FLOAT, .width = 8},
    {"d:", "decimal", BG_ARROW_DECIMAL},
    {"tdD", "date32", BG_ARROW_DATE, .width = 4},
    {"tdm", "date64", BG_ARROW_DATE, .width = 8},
    {"tts", "time32[s]", BG_ARROW_TIME, .width = 4, .per_second = 1},
    {"ttm", "time32[ms]", BG_ARROW_TIME, .width = 4, .per_second = MILLIS},
    {"ttu", "time64[us]", BG_ARROW_TIME, .width = 8, .per_second = MICROS},
    {"ttn", "time64[ns]", BG_ARROW_TIME, .width = 8, .per_second = NANOS},
    {"tss:", "timestamp[s", BG_ARROW_TIMESTAMP, .width = 8, .per_second = 1},
    {"tsm:", "timestamp[ms", BG_ARROW_TIMESTAMP, .width = 8, .per_second = MILLIS},
    {"tsu:", "timestamp[us", BG_ARROW_TIMESTAMP, .width = 8, .per_second = MICROS},
    {"tsn:", "timestamp[ns", BG_ARROW_TIMESTAMP, .width = 8, .per_second = NANOS},
    {"tDs", "duration[s]", BG_ARROW_DURATION, .width = 8, .per_second = 1},
    {"tDm", "duration[ms]", BG_ARROW_DURATION, .width = 8, .per_second = MILLIS},
    {"tDu", "duration[us]", BG_ARROW_DURATION, .width = 8, .per_second = MICROS},
    {"tDn", "duration[ns]", BG_ARROW_DURATION, .width = 8, .per_second = NANOS},
    {"u", "string", BG_ARROW_STRING},
    {"U", "large_string", BG_ARROW_STRING, BG_FORM_LARGE},
    {"vu", "string_view", BG_ARROW_STRING, BG_FORM_VIEW},
    {"z", "binary", BG_ARROW_BINARY},
    {"Z", "large_binary", BG_ARROW_BINARY, BG_FORM_LARGE},
    {"vz", "binary_view", BG_ARROW_BINARY, BG_FORM_VIEW},
    {"w:", "fixed_size_binary", BG_ARROW_FIXED},
    {"+s", "struct", BG_ARROW_STRUCT},
    {"+l", "list", BG_ARROW_LIST},
    {"+L", "large_list", BG_ARROW_LIST, BG_FORM_LARGE},
    {"+vl", "list_view", BG_ARROW_LIST, BG_FORM_VIEW},
    {"+vL", "large_list_view", BG_ARROW_LIST, BG_FORM_LARGE_VIEW},
    {"+w:", "fixed_size_list", BG_ARROW_LIST, BG_FORM_FIXED_SIZE},
    {"+m", "map", BG_ARROW_MAP},
    {"+r", "run_end_encoded", BG_ARROW_RUN_END},
};

static const arrow_format *format_of_text(const char *text) {
    for (size_t i = 0; i < BG_COUNT_OF(FORMATS); i++) {
        const char *format = FORMATS[i].format;
        const size_t size = strlen(format);
        if (strncmp(text, format, size) == 0 && (format[size - 1] == ':' || text[size] == '\0')) {
            return &FORMATS[i];
        }
    }
    return NULL;
}

/* NULL for a dictionary, which has no format of its own. */
static const arrow_format *format_of_field(const bg_arrow_field *field) {
    for (size_t i = 0; i < BG_COUNT_OF(FORMATS); i++) {
        const arrow_format *format = &FORMATS[i];
        if (format->type == field->type && format->form == field->form &&
            (format->width == 0 || format->width == field->width) &&
            (format->per_second == 0 || format->per_second == field->per_second)) {
            return format;
        }
    }
    return NULL;
}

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
    const arrow_format *format = format_of_text(text);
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

        if (bg_bytes_equal(key, bg_bytes_of_text(KEY_FIELD_ID))) {
            field->has_field_id = bg_parse_int64(value, &id) && id >= 0 && id <= INT32_MAX;
            field->field_id = field->has_field_id ? (int32_t)id : 0;
        } else if (bg_bytes_equal(key, bg_bytes_of_text(KEY_DOC))) {
            text = &field->doc;
        } else if (bg_bytes_equal(key, bg_bytes_of_text(KEY_EXTENSION))) {
            text = &field->extension;
        } else if (bg_bytes_equal(key, bg_bytes_of_text(KEY_EXTENSION_METADATA))) {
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
static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) {
            schema->children[i]->release(schema->children[i]);
        }
    }
    bg_free(schema->private_data);
    schema->release = NULL;
}

static void append_format(bg_buffer *text, const bg_arrow_field *field, const arrow_format *format) {
    bg_buffer_append_text(text, format->format);
    if (field->type == BG_ARROW_DECIMAL) {
        bg_buffer_append_format(text, "%d,%d", field->precision, field->scale);
        if (field->width != BG_DECIMAL_SIZE) {
            bg_buffer_append_format(text, ",%zu", 8 * field->width);
        }
    } else if (field->type == BG_ARROW_FIXED || field->form == BG_FORM_FIXED_SIZE) {
        bg_buffer_append_format(text, "%zu", field->width);
    } else if (field->type == BG_ARROW_TIMESTAMP && field->zone) {
        bg_buffer_append_text(text, field->zone);
    }
    bg_buffer_append_byte(text, 0);
}

static void append_metadata_item(bg_buffer *metadata, const char *text) {
    const int32_t size = (int32_t)strlen(text);
    bg_buffer_append(metadata, &size, sizeof size);
    bg_buffer_append_text(metadata, text);
}

/* Returns false, and appends nothing, when the field has no metadata. */
static bool append_metadata(bg_buffer *metadata, const bg_arrow_field *field) {
    char id[sizeof "-2147483648"];
    (void)snprintf(id, sizeof id, "%" PRId32, field->field_id);
    const char *extension_metadata = field->extension_metadata ? field->extension_metadata : "";
    const char *const pairs[][2] = {
        {KEY_DOC, field->doc},
        {KEY_FIELD_ID, field->has_field_id ? id : NULL},
        {KEY_EXTENSION, field->extension},
        {KEY_EXTENSION_METADATA, field->extension ? extension_metadata : NULL},
    };

    int32_t count = 0;
    for (size_t i = 0; i < BG_COUNT_OF(pairs); i++) {
        count += pairs[i][1] != NULL;
    }
    if (count == 0) {
        return false;
    }

    bg_buffer_append(metadata, &count, sizeof count);
    for (size_t i = 0; i < BG_COUNT_OF(pairs); i++) {
        if (pairs[i][1]) {
            append_metadata_item(metadata, pairs[i][0]);
            append_metadata_item(metadata, pairs[i][1]);
        }
    }
    return true;
}

/* Makes one node, in one allocation, with zeroed children. */
static bergy_status export_node(const bg_arrow_field *field, size_t child_count, struct ArrowSchema *schema,
                                bergy_error *error) {
    const arrow_format *format = format_of_field(field);
    if (!format) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "column '%s' has no plain Arrow type", field->name);
    }

    bg_buffer text = {0};
    append_format(&text, field, format);
    const size_t name_at = text.size;
    bg_buffer_append_text(&text, field->name ? field->name : "");
    bg_buffer_append_byte(&text, 0);
    const size_t metadata_at = text.size;
    const bool has_metadata = append_metadata(&text, field);

    const size_t children_size = child_count * (sizeof(struct ArrowSchema) + sizeof(struct ArrowSchema *));
    struct ArrowSchema *children = text.failed ? NULL : bg_calloc(1, children_size + text.size);
    if (children) {
        const char *copy = memcpy((char *)children + children_size, text.data, text.size);
        *schema = (struct ArrowSchema){
            .format = copy,
            .name = copy + name_at,
            .metadata = has_metadata ? copy + metadata_at : NULL,
            .flags = field->nullable ? ARROW_FLAG_NULLABLE : 0,
            .n_children = (int64_t)child_count,
            .children = (struct ArrowSchema **)(children + child_count),
            .release = release_schema,
            .private_data = children,
        };
        for (size_t i = 0; i < child_count; i++) {
            schema->children[i] = &children[i];
        }
    }
    bg_buffer_release(&text);
    return children ? BERGY_OK : BG_FAIL_MEMORY(error);
}

bergy_status bg_arrow_field_export(const bg_arrow_field *field, struct ArrowSchema *schema,
                                   bergy_error *error) {
    const bg_arrow_field entries = {.name = "entries",
                                    .type = BG_ARROW_STRUCT,
                                    .children = field->children,
                                    .child_count = field->child_count};
    const bool is_map = field->type == BG_ARROW_MAP;
    const bg_arrow_field *children = is_map ? &entries : field->children;
    const size_t child_count = is_map ? 1 : field->child_count;

    *schema = (struct ArrowSchema){0};
    BG_TRY(export_node(field, child_count, schema, error));
    for (size_t i = 0; i < child_count; i++) {
        const bergy_status status = bg_arrow_field_export(&children[i], schema->children[i], error);
        if (status != BERGY_OK) {
            release_schema(schema);
            return status;
        }
    }
    return BERGY_OK;
}

void bg_arrow_field_make_nullable(bg_arrow_field *field) {
    field->nullable = true;
    for (size_t i = 0; i < field->child_count; i++) {
        bg_arrow_field_make_nullable(&field->children[i]);
    }
}

bg_layout bg_arrow_field_layout(const bg_arrow_field *field) {
    switch (field->type) {
    case BG_ARROW_NULL:
        return BG_LAYOUT_NULL;
    case BG_ARROW_BOOLEAN:
        return BG_LAYOUT_BITS;
    case BG_ARROW_STRING:
    case BG_ARROW_BINARY:
        return BG_LAYOUT_BYTES;
    case BG_ARROW_STRUCT:
        return BG_LAYOUT_STRUCT;
    case BG_ARROW_LIST:
        return BG_LAYOUT_LIST;
    case BG_ARROW_MAP:
        return BG_LAYOUT_MAP;
    case BG_ARROW_DICTIONARY:
    case BG_ARROW_RUN_END:
        return bg_arrow_field_layout(&field->children[1]);
    default:
        return BG_LAYOUT_FIXED;
    }
}

const char *bg_arrow_field_type_name(const bg_arrow_field *field, char name[BG_ARROW_TYPE_NAME_SIZE]) {
    if (field->type == BG_ARROW_DICTIONARY || field->type == BG_ARROW_RUN_END) {
        return bg_arrow_field_type_name(&field->children[1], name);
    }

    const arrow_format *format = format_of_field(field);
    const char *base = format ? format->name : "unknown";
    const size_t size = BG_ARROW_TYPE_NAME_SIZE;
    if (field->type == BG_ARROW_DECIMAL) {
        (void)snprintf(name, size, "%s(%d, %d)", base, field->precision, field->scale);
    } else if (field->type == BG_ARROW_TIMESTAMP) {
        (void)snprintf(name, size, "%s%s%s]", base, field->zone ? ", tz=" : "",
                       field->zone ? field->zone : "");
    } else if (field->extension && strcmp(field->extension, BG_EXTENSION_UUID) == 0) {
        (void)snprintf(name, size, "uuid");
    } else if (field->type == BG_ARROW_FIXED || field->form == BG_FORM_FIXED_SIZE) {
        (void)snprintf(name, size, "%s[%zu]", base, field->width);
    } else {
        (void)snprintf(name, size, "%s", base);
    }
    return name;
}
