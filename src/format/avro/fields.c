#include "format/avro/fields.h"

#include "base/calendar.h"
#include "base/limits.h"
#include "base/number.h"

static const bg_arrow_field PLAIN_TYPES[] = {
    [BG_AVRO_NULL] = {.type = BG_ARROW_NULL},
    [BG_AVRO_BOOLEAN] = {.type = BG_ARROW_BOOLEAN},
    [BG_AVRO_INT] = {.type = BG_ARROW_INT, .width = sizeof(int32_t)},
    [BG_AVRO_LONG] = {.type = BG_ARROW_INT, .width = sizeof(int64_t)},
    [BG_AVRO_FLOAT] = {.type = BG_ARROW_FLOAT, .width = sizeof(float)},
    [BG_AVRO_DOUBLE] = {.type = BG_ARROW_FLOAT, .width = sizeof(double)},
    [BG_AVRO_BYTES] = {.type = BG_ARROW_BINARY},
    [BG_AVRO_STRING] = {.type = BG_ARROW_STRING},
    [BG_AVRO_FIXED] = {.type = BG_ARROW_FIXED},
    [BG_AVRO_ENUM] = {.type = BG_ARROW_STRING},
    [BG_AVRO_RECORD] = {.type = BG_ARROW_STRUCT},
    [BG_AVRO_ARRAY] = {.type = BG_ARROW_LIST},
    [BG_AVRO_MAP] = {.type = BG_ARROW_MAP},
    [BG_AVRO_UNION] = {.type = BG_ARROW_NULL},
};

static const struct {
    const char *name;
    bg_avro_kind kind;
    bg_arrow_type type;
    int64_t per_second;
} TEMPORAL_TYPES[] = {
    {"date", BG_AVRO_INT, BG_ARROW_DATE, 0},
    {"time-millis", BG_AVRO_INT, BG_ARROW_TIME, BG_MILLIS_PER_SECOND},
    {"time-micros", BG_AVRO_LONG, BG_ARROW_TIME, BG_MICROS_PER_SECOND},
    {"timestamp-millis", BG_AVRO_LONG, BG_ARROW_TIMESTAMP, BG_MILLIS_PER_SECOND},
    {"timestamp-micros", BG_AVRO_LONG, BG_ARROW_TIMESTAMP, BG_MICROS_PER_SECOND},
    {"timestamp-nanos", BG_AVRO_LONG, BG_ARROW_TIMESTAMP, BG_NANOS_PER_SECOND},
    {"local-timestamp-millis", BG_AVRO_LONG, BG_ARROW_TIMESTAMP, BG_MILLIS_PER_SECOND},
    {"local-timestamp-micros", BG_AVRO_LONG, BG_ARROW_TIMESTAMP, BG_MICROS_PER_SECOND},
    {"local-timestamp-nanos", BG_AVRO_LONG, BG_ARROW_TIMESTAMP, BG_NANOS_PER_SECOND},
};

static bg_arrow_field type_of(const bg_avro_node *node) {
    bg_arrow_field type = PLAIN_TYPES[node->kind];
    type.width = node->kind == BG_AVRO_FIXED ? node->size : type.width;
    if (!node->logical_type) {
        return type;
    }

    for (size_t i = 0; i < BG_COUNT_OF(TEMPORAL_TYPES); i++) {
        if (node->kind == TEMPORAL_TYPES[i].kind && strcmp(node->logical_type, TEMPORAL_TYPES[i].name) == 0) {
            type.type = TEMPORAL_TYPES[i].type;
            type.per_second = TEMPORAL_TYPES[i].per_second;
        }
    }
    if ((node->kind == BG_AVRO_FIXED || node->kind == BG_AVRO_BYTES) &&
        strcmp(node->logical_type, "decimal") == 0) {
        type = (bg_arrow_field){.type = BG_ARROW_DECIMAL,
                                .width = BG_DECIMAL_SIZE,
                                .precision = node->precision,
                                .scale = node->scale};
    }
    if (node->kind == BG_AVRO_ARRAY && strcmp(node->logical_type, "map") == 0 &&
        node->children->kind == BG_AVRO_RECORD && node->children->child_count == 2) {
        type.type = BG_ARROW_MAP;
    }
    return type;
}

static bergy_status describe(const bg_avro_node *source, size_t depth, bg_arena *arena, bg_file_field *field,
                             bergy_error *error) {
    static const bg_avro_node MAP_KEY = {.kind = BG_AVRO_STRING, .field_id = -1};
    if (depth > BG_MAX_TYPE_DEPTH + 2) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the Avro schema is nested deeper than %d levels",
                       BG_MAX_TYPE_DEPTH);
    }

    const bool has_one_branch = source->kind == BG_AVRO_UNION && source->child_count == 1;
    const bg_avro_node *node = has_one_branch ? source->children : bg_avro_without_null(source);
    *field = (bg_file_field){type_of(node), node->kind == BG_AVRO_UNION, .source = source};
    field->arrow.name = source->name ? source->name : "";
    field->arrow.has_field_id = source->field_id >= 0;
    field->arrow.field_id = source->field_id;

    const size_t key_count = node->kind == BG_AVRO_MAP;
    if (node->kind == BG_AVRO_ARRAY && field->arrow.type == BG_ARROW_MAP) {
        node = node->children;
    }
    field->child_count = key_count + node->child_count;
    bg_file_field *children = BG_NEW(arena, bg_file_field, field->child_count);
    BG_TRY_ALLOC(children, error);
    field->children = children;
    for (size_t i = 0; i < field->child_count; i++) {
        BG_TRY(describe(i < key_count ? &MAP_KEY : &node->children[i - key_count], depth + 1, arena,
                        &children[i], error));
    }
    return BERGY_OK;
}

bergy_status bg_avro_describe_fields(const bg_avro_node *schema, bg_arena *arena, bg_file_field *root,
                                     bergy_error *error) {
    return describe(schema, 0, arena, root, error);
}
