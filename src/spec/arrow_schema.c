#include "spec/arrow_schema.h"

#include "base/calendar.h"
#include "base/number.h"
#include "base/text.h"
#include "spec/geoarrow.h"

static const bg_arrow_field arrow_forms[] = {
    [BG_BOOLEAN] = {.type = BG_ARROW_BOOLEAN},
    [BG_INT] = {.type = BG_ARROW_INT, .width = sizeof(int32_t)},
    [BG_LONG] = {.type = BG_ARROW_INT, .width = sizeof(int64_t)},
    [BG_FLOAT] = {.type = BG_ARROW_FLOAT, .width = sizeof(float)},
    [BG_DOUBLE] = {.type = BG_ARROW_FLOAT, .width = sizeof(double)},
    [BG_DATE] = {.type = BG_ARROW_DATE, .width = sizeof(int32_t)},
    [BG_TIME] = {.type = BG_ARROW_TIME, .width = sizeof(int64_t)},
    [BG_TIMESTAMP] = {.type = BG_ARROW_TIMESTAMP, .width = sizeof(int64_t)},
    [BG_TIMESTAMPTZ] = {.type = BG_ARROW_TIMESTAMP, .width = sizeof(int64_t), .zone = "UTC"},
    [BG_TIMESTAMP_NS] = {.type = BG_ARROW_TIMESTAMP, .width = sizeof(int64_t)},
    [BG_TIMESTAMPTZ_NS] = {.type = BG_ARROW_TIMESTAMP, .width = sizeof(int64_t), .zone = "UTC"},
    [BG_STRING] = {.type = BG_ARROW_STRING},
    [BG_UUID] = {.type = BG_ARROW_FIXED, .extension = BG_EXTENSION_UUID, .extension_metadata = ""},
    [BG_BINARY] = {.type = BG_ARROW_BINARY},
    [BG_UNKNOWN] = {.type = BG_ARROW_NULL},
    [BG_VARIANT] = {.type = BG_ARROW_STRUCT, .extension = BG_EXTENSION_VARIANT, .extension_metadata = ""},
    [BG_DECIMAL] = {.type = BG_ARROW_DECIMAL, .width = BG_DECIMAL_SIZE},
    [BG_FIXED] = {.type = BG_ARROW_FIXED},
    [BG_GEOMETRY] = {.type = BG_ARROW_BINARY},
    [BG_GEOGRAPHY] = {.type = BG_ARROW_BINARY},
    [BG_STRUCT] = {.type = BG_ARROW_STRUCT},
    [BG_LIST] = {.type = BG_ARROW_LIST},
    [BG_MAP] = {.type = BG_ARROW_MAP},
};

static const bg_arrow_field variant_parts[] = {
    [BG_VARIANT_METADATA_PART] = {.name = "metadata", .type = BG_ARROW_BINARY},
    [BG_VARIANT_VALUE_PART] = {.name = "value", .type = BG_ARROW_BINARY},
};

const char *bg_variant_part_name(size_t part) {
    return variant_parts[part].name;
}

bool bg_arrow_is_variant(const bg_arrow_field *arrow) {
    return arrow->type == BG_ARROW_STRUCT && arrow->child_count == BG_VARIANT_PART_COUNT &&
           bg_text_equal(arrow->extension, BG_EXTENSION_VARIANT);
}

bg_arrow_type bg_arrow_type_of(const bg_type *type) {
    return arrow_forms[type->id].type;
}

bergy_status bg_field_to_arrow(const bergy_field *field, bg_arena *arena, bg_arrow_field *arrow,
                               bergy_error *error) {
    const bg_type *type = field->type;
    *arrow = arrow_forms[type->id];
    arrow->name = field->name;
    arrow->nullable = !field->required;
    arrow->has_field_id = field->id >= 0;
    arrow->field_id = field->id;
    arrow->doc = field->doc;
    arrow->width = type->length ? type->length : arrow->width;
    arrow->precision = type->precision;
    arrow->scale = type->scale;
    arrow->per_second = bg_type_per_second(type);

    if (bg_type_is_shape(type)) {
        BG_TRY(bg_mark_as_geoarrow(type, arena, arrow, error));
    } else if (type->id == BG_VARIANT) {
        arrow->children = bg_arena_copy(arena, variant_parts, sizeof variant_parts);
        arrow->child_count = BG_COUNT_OF(variant_parts);
        BG_TRY_ALLOC(arrow->children, error);
    } else if (bg_type_is_nested(type)) {
        arrow->children = BG_NEW(arena, bg_arrow_field, type->field_count);
        arrow->child_count = type->field_count;
        BG_TRY_ALLOC(arrow->children, error);
        for (size_t i = 0; i < type->field_count; i++) {
            BG_TRY(bg_field_to_arrow(&type->fields[i], arena, &arrow->children[i], error));
        }
    }
    return BERGY_OK;
}

bergy_status bg_struct_to_arrow(const bg_type *type, bg_arena *arena, bg_arrow_field *arrow,
                                bergy_error *error) {
    const bergy_field root = bg_root_field(type);
    return bg_field_to_arrow(&root, arena, arrow, error);
}

/* False for a type that has no Iceberg counterpart. */
static bool find_type(const bg_arrow_field *arrow, bg_type *type) {
    switch (arrow->type) {
    case BG_ARROW_BOOLEAN:
        type->id = BG_BOOLEAN;
        return true;
    case BG_ARROW_INT:
    case BG_ARROW_UINT:
        type->id = arrow->width + (arrow->type == BG_ARROW_UINT) <= sizeof(int32_t) ? BG_INT : BG_LONG;
        return true;
    case BG_ARROW_FLOAT:
        type->id = arrow->width <= sizeof(float) ? BG_FLOAT : BG_DOUBLE;
        return true;
    case BG_ARROW_DECIMAL:
        /* Parquet has no scale below 0 or above the precision. */
        type->id = BG_DECIMAL;
        type->scale = BG_MAX(arrow->scale, 0);
        type->precision = BG_MAX(arrow->precision + type->scale - arrow->scale, type->scale);
        return type->precision <= BG_MAX_DECIMAL_PRECISION;
    case BG_ARROW_DATE:
        type->id = BG_DATE;
        return true;
    case BG_ARROW_TIME:
        type->id = BG_TIME;
        return true;
    case BG_ARROW_TIMESTAMP:
        type->id = arrow->zone ? BG_TIMESTAMPTZ : BG_TIMESTAMP;
        return true;
    case BG_ARROW_STRING:
        type->id = BG_STRING;
        return true;
    case BG_ARROW_BINARY:
        type->id = BG_BINARY;
        return true;
    case BG_ARROW_FIXED:
        type->id = arrow->width == BG_UUID_SIZE && bg_text_equal(arrow->extension, BG_EXTENSION_UUID)
                       ? BG_UUID
                       : BG_FIXED;
        type->length = arrow->width;
        return arrow->width > 0;
    case BG_ARROW_STRUCT:
        type->id = BG_STRUCT;
        return true;
    case BG_ARROW_LIST:
        type->id = BG_LIST;
        return true;
    case BG_ARROW_MAP:
        type->id = BG_MAP;
        return true;
    default:
        return false;
    }
}

/* NULL unless it is one of the kept kinds. */
static const bg_type *find_kept_type(const bg_arrow_field *arrow, unsigned kept) {
    if ((kept & BG_KEEP_NANOSECONDS) && arrow->type == BG_ARROW_TIMESTAMP &&
        arrow->per_second == BG_NANOS_PER_SECOND) {
        return bg_type_of(arrow->zone ? BG_TIMESTAMPTZ_NS : BG_TIMESTAMP_NS);
    }
    if ((kept & BG_KEEP_UNKNOWN) && arrow->type == BG_ARROW_NULL) {
        return bg_type_of(BG_UNKNOWN);
    }
    return (kept & BG_KEEP_VARIANTS) && bg_arrow_is_variant(arrow) ? bg_type_of(BG_VARIANT) : NULL;
}

static const char *name_in(const bg_type *parent, size_t index, const bg_arrow_field *arrow) {
    if (parent->id == BG_MAP) {
        return index == 0 ? "key" : "value";
    }
    return parent->id == BG_LIST ? "element" : arrow->name;
}

static bergy_status type_from_arrow(const bg_arrow_field *arrow, unsigned kept, bg_arena *arena,
                                    const bg_type **converted, bergy_error *error) {
    while (arrow->type == BG_ARROW_DICTIONARY || arrow->type == BG_ARROW_RUN_END) {
        arrow = &arrow->children[1];
    }
    if ((kept & BG_KEEP_SHAPES) && bg_arrow_is_geoarrow(arrow)) {
        return bg_type_from_geoarrow(arrow, arena, converted, error);
    }
    *converted = find_kept_type(arrow, kept);
    if (*converted) {
        return BERGY_OK;
    }

    bg_type *type = BG_NEW(arena, bg_type, 1);
    bergy_field *fields = BG_NEW(arena, bergy_field, arrow->child_count);
    BG_TRY_ALLOC(type && fields, error);
    if (!find_type(arrow, type)) {
        char name[BG_ARROW_TYPE_NAME_SIZE];
        return BG_FAIL(error, BERGY_INVALID_DATA, "Iceberg has no type for Arrow's %s; cast the column first",
                       bg_arrow_field_type_name(arrow, name));
    }
    type->fields = fields;
    type->field_count = arrow->child_count;
    *converted = type;

    for (size_t i = 0; i < arrow->child_count; i++) {
        const bg_arrow_field *child = &arrow->children[i];
        fields[i] = (bergy_field){.id = child->has_field_id ? child->field_id : -1,
                                  .required = !child->nullable || (type->id == BG_MAP && i == 0),
                                  .name = name_in(type, i, child),
                                  .doc = child->doc};
        BG_TRY_IN(type_from_arrow(child, kept, arena, &fields[i].type, error), error, "column %s",
                  fields[i].name);
    }
    return BERGY_OK;
}

static bool has_distinct_ids(const bg_type *root, const bg_type *type) {
    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        if (field->id < 0 || bg_type_find_field(root, field->id) != field ||
            !has_distinct_ids(root, field->type)) {
            return false;
        }
    }
    return true;
}

bergy_status bg_struct_from_arrow(const bg_arrow_field *arrow, unsigned kept, bg_arena *arena,
                                  const bg_type **type, bergy_error *error) {
    if (arrow->type != BG_ARROW_STRUCT) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "an Arrow schema must be a struct of columns");
    }
    const bg_type *as_given;
    int32_t last_id = 0;
    BG_TRY(type_from_arrow(arrow, kept, arena, &as_given, error));
    BG_TRY(bg_schema_assign_ids(as_given, &last_id, arena, type, error));
    if (has_distinct_ids(as_given, as_given)) {
        *type = as_given;
    }
    return BERGY_OK;
}

bergy_status bg_schema_import(const struct ArrowSchema *arrow, unsigned kept, bg_arena *arena,
                              bg_schema *schema, bergy_error *error) {
    bg_arrow_field imported;
    const bg_type *columns;
    BG_TRY(bg_arrow_field_import(arrow, arena, &imported, error));
    BG_TRY(bg_struct_from_arrow(&imported, kept, arena, &columns, error));
    *schema = (bg_schema){.root = bg_root_field(columns)};
    return BERGY_OK;
}
