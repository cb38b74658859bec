#include "format/parquet/read/schema.h"

#include "base/calendar.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "spec/arrow_schema.h"
#include "spec/geoarrow.h"

#include <stdio.h>

#define WIDE_DECIMAL_SIZE 32
#define WIDE_DECIMAL_PRECISION 76
#define FLOAT16_SIZE 2
#define PATH_SIZE 256

/* Goes through the elements, which list the tree depth first. */
typedef struct builder {
    const bg_schema_element *next;
    const bg_schema_element *end;
    bg_arena *arena;
    bg_stored_schema *schema;
} builder;

static bergy_status fail_damaged(bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "the Parquet schema is damaged");
}

static bool is_group(const bg_schema_element *element) {
    return element->child_count > 0 || element->type < 0;
}

static bergy_status take_element(builder *build, const bg_schema_element **element, bergy_error *error) {
    if (build->next == build->end || build->next->repetition < BG_REPETITION_REQUIRED ||
        build->next->repetition > BG_REPETITION_REPEATED) {
        return fail_damaged(error);
    }
    *element = build->next++;
    return BERGY_OK;
}

/* Gives a field children that have the levels of required ones. */
static bergy_status add_children(builder *build, bg_stored_field *field, bg_stored_kind kind, int32_t count,
                                 bergy_error *error) {
    if (count > build->end - build->next + 1) {
        return fail_damaged(error);
    }
    field->kind = kind;
    field->child_count = (size_t)BG_MAX(count, 0);
    field->children = BG_NEW(build->arena, bg_stored_field, field->child_count);
    BG_TRY_ALLOC(field->children, error);

    const bool repeats = kind != BG_STORED_STRUCT;
    for (size_t i = 0; i < field->child_count; i++) {
        field->children[i] = (bg_stored_field){
            .parent = field,
            .repetition = field->repetition + repeats,
            .slot_level = repeats ? field->valid_level + 1 : field->slot_level,
            .valid_level = field->valid_level + repeats,
        };
    }
    return BERGY_OK;
}

static bergy_status name_field(builder *build, bg_stored_field *field, const bg_schema_element *element,
                               bergy_error *error) {
    field->element = element;
    field->has_field_id = element->has_field_id;
    build->schema->has_field_ids |= element->has_field_id;
    field->name = bg_arena_copy(build->arena, element->name.data, element->name.size);
    BG_TRY_ALLOC(field->name, error);
    return BERGY_OK;
}

static bergy_status build_type(builder *build, bg_stored_field *field, bergy_error *error);

/* Builds a field from the next element. One that is repeated, outside any list, is a list by itself. */
static bergy_status build_field(builder *build, bg_stored_field *field, bergy_error *error) {
    const bg_schema_element *element = NULL;
    BG_TRY(take_element(build, &element, error));
    BG_TRY(name_field(build, field, element, error));

    if (element->repetition == BG_REPETITION_REPEATED) {
        BG_TRY(add_children(build, field, BG_STORED_LIST, 1, error));
        field = &field->children[0];
        field->name = field->parent->name;
        field->element = element;
    } else if (element->repetition == BG_REPETITION_OPTIONAL) {
        field->is_optional = true;
        field->valid_level++;
    }
    return build_type(build, field, error);
}

static bergy_status build_children(builder *build, bg_stored_field *field, bg_stored_kind kind, int32_t count,
                                   bergy_error *error) {
    BG_TRY(add_children(build, field, kind, count, error));
    for (size_t i = 0; i < field->child_count; i++) {
        BG_TRY(build_field(build, &field->children[i], error));
    }
    return BERGY_OK;
}

/* The old layouts, where the repeated field is the element, and no mere wrapper around it. */
static bool is_own_element(const builder *build, const bg_stored_field *list,
                           const bg_schema_element *repeated) {
    if (!is_group(repeated) || repeated->child_count != 1 || build->next == build->end) {
        return true;
    }

    const bg_bytes name = repeated->name;
    const bg_bytes list_name = list->element->name;
    const bool is_tuple = bg_bytes_starts_with(name, list_name) &&
                          bg_bytes_equal(bg_bytes_of(name.data + list_name.size, name.size - list_name.size),
                                         bg_bytes_of_text("_tuple"));
    return is_tuple || bg_bytes_equal(name, bg_bytes_of_text("array")) ||
           build->next->repetition == BG_REPETITION_REPEATED;
}

static bergy_status build_collection(builder *build, bg_stored_field *field, bergy_error *error) {
    const bg_schema_element *repeated = NULL;
    BG_TRY(take_element(build, &repeated, error));
    if (field->element->child_count != 1 || repeated->repetition != BG_REPETITION_REPEATED) {
        return BG_FAIL(error, BERGY_CORRUPT, "list or map '%s' does not hold one repeated field",
                       field->name);
    }

    if (field->element->annotation.type == BG_LOGICAL_MAP) {
        if (repeated->child_count != 1 && repeated->child_count != 2) {
            return BG_FAIL(error, BERGY_CORRUPT, "map '%s' does not hold keys and values", field->name);
        }
        /* Keys without values are a list. */
        return build_children(build, field, repeated->child_count == 2 ? BG_STORED_MAP : BG_STORED_LIST,
                              repeated->child_count, error);
    }
    if (!is_own_element(build, field, repeated)) {
        return build_children(build, field, BG_STORED_LIST, 1, error);
    }
    BG_TRY(add_children(build, field, BG_STORED_LIST, 1, error));
    BG_TRY(name_field(build, &field->children[0], repeated, error));
    return build_type(build, &field->children[0], error);
}

static bergy_status build_leaf(builder *build, bg_stored_field *field, bergy_error *error) {
    const bg_schema_element *element = field->element;
    if (element->type > BG_PARQUET_FIXED_LEN_BYTE_ARRAY ||
        (element->type == BG_PARQUET_FIXED_LEN_BYTE_ARRAY && element->type_length <= 0)) {
        return BG_FAIL(error, BERGY_CORRUPT, "column '%s' has no valid physical type", field->name);
    }
    field->kind = BG_STORED_LEAF;
    field->column = build->schema->column_count++;
    return BERGY_OK;
}

static int depth_of(const bg_stored_field *field) {
    return field->parent ? depth_of(field->parent) + 1 : 0;
}

static bergy_status build_type(builder *build, bg_stored_field *field, bergy_error *error) {
    const bg_schema_element *element = field->element;
    if (!is_group(element)) {
        return build_leaf(build, field, error);
    }
    if (depth_of(field) > BG_MAX_TYPE_DEPTH) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the schema is nested more than %d deep", BG_MAX_TYPE_DEPTH);
    }
    if (element->annotation.type == BG_LOGICAL_LIST || element->annotation.type == BG_LOGICAL_MAP) {
        return build_collection(build, field, error);
    }
    return build_children(build, field, BG_STORED_STRUCT, element->child_count, error);
}

bergy_status bg_stored_schema_build(const bg_footer *footer, bg_arena *arena, bg_stored_schema *schema,
                                    bergy_error *error) {
    *schema = (bg_stored_schema){.root = {.name = "", .element = &footer->elements[0]}};
    builder build = {.next = footer->elements + 1,
                     .end = footer->elements + footer->element_count,
                     .arena = arena,
                     .schema = schema};

    BG_TRY(build_children(&build, &schema->root, BG_STORED_STRUCT, footer->elements[0].child_count, error));
    return build.next == build.end ? BERGY_OK : fail_damaged(error);
}

size_t bg_stored_width(const bg_stored_field *leaf) {
    switch (leaf->element->type) {
    case BG_PARQUET_BOOLEAN:
        return 1;
    case BG_PARQUET_INT32:
    case BG_PARQUET_FLOAT:
        return sizeof(int32_t);
    case BG_PARQUET_INT64:
    case BG_PARQUET_DOUBLE:
        return sizeof(int64_t);
    case BG_PARQUET_INT96:
        return BG_PARQUET_INT96_SIZE;
    case BG_PARQUET_FIXED_LEN_BYTE_ARRAY:
        return (size_t)leaf->element->type_length;
    default:
        return 0;
    }
}

static bg_arrow_field integer_type(const bg_annotation *annotation, size_t width) {
    const bool is_long = width == sizeof(int64_t);
    const bool has_unit = annotation->per_second > 0;

    if (annotation->type == BG_LOGICAL_DATE && !is_long) {
        return (bg_arrow_field){.type = BG_ARROW_DATE, .width = width};
    }
    if (annotation->type == BG_LOGICAL_TIME && has_unit &&
        is_long == (annotation->per_second >= BG_MICROS_PER_SECOND)) {
        return (bg_arrow_field){.type = BG_ARROW_TIME, .width = width, .per_second = annotation->per_second};
    }
    if (annotation->type == BG_LOGICAL_TIMESTAMP && has_unit && is_long) {
        return (bg_arrow_field){.type = BG_ARROW_TIMESTAMP,
                                .width = width,
                                .per_second = annotation->per_second,
                                .zone = annotation->is_utc ? "UTC" : NULL};
    }
    const bool is_narrow = !is_long && (annotation->bit_width == 8 || annotation->bit_width == 16);
    return (bg_arrow_field){.type = annotation->is_unsigned ? BG_ARROW_UINT : BG_ARROW_INT,
                            .width = is_narrow ? (size_t)annotation->bit_width / 8 : width};
}

static bg_arrow_field bytes_type(bg_logical_type logical, size_t width) {
    if (width == 0) {
        const bool is_text =
            logical == BG_LOGICAL_STRING || logical == BG_LOGICAL_ENUM || logical == BG_LOGICAL_JSON;
        return (bg_arrow_field){.type = is_text ? BG_ARROW_STRING : BG_ARROW_BINARY};
    }
    if (logical == BG_LOGICAL_FLOAT16 && width == FLOAT16_SIZE) {
        return (bg_arrow_field){.type = BG_ARROW_FLOAT, .width = width};
    }
    const bool is_uuid = logical == BG_LOGICAL_UUID && width == BG_UUID_SIZE;
    return (bg_arrow_field){
        .type = BG_ARROW_FIXED, .width = width, .extension = is_uuid ? BG_EXTENSION_UUID : NULL};
}

bg_arrow_field bg_stored_leaf_type(const bg_stored_field *leaf) {
    const bg_annotation *annotation = &leaf->element->annotation;
    const int32_t type = leaf->element->type;
    const size_t width = bg_stored_width(leaf);

    if (annotation->type == BG_LOGICAL_UNKNOWN) {
        return (bg_arrow_field){.type = BG_ARROW_NULL};
    }
    if (type == BG_PARQUET_BOOLEAN) {
        return (bg_arrow_field){.type = BG_ARROW_BOOLEAN};
    }
    if (type == BG_PARQUET_FLOAT || type == BG_PARQUET_DOUBLE) {
        return (bg_arrow_field){.type = BG_ARROW_FLOAT, .width = width};
    }
    if (type == BG_PARQUET_INT96) {
        return (bg_arrow_field){
            .type = BG_ARROW_TIMESTAMP, .width = sizeof(int64_t), .per_second = BG_MICROS_PER_SECOND};
    }
    if (annotation->type == BG_LOGICAL_DECIMAL && annotation->precision > 0 &&
        annotation->precision <= WIDE_DECIMAL_PRECISION) {
        return (bg_arrow_field){.type = BG_ARROW_DECIMAL,
                                .width = annotation->precision > BG_MAX_DECIMAL_PRECISION ? WIDE_DECIMAL_SIZE
                                                                                          : BG_DECIMAL_SIZE,
                                .precision = annotation->precision,
                                .scale = annotation->scale};
    }
    return type == BG_PARQUET_INT32 || type == BG_PARQUET_INT64 ? integer_type(annotation, width)
                                                                : bytes_type(annotation->type, width);
}

static bergy_status mark_spatial(const bg_annotation *annotation, const bg_footer *footer, bg_arena *arena,
                                 bg_arrow_field *arrow, bergy_error *error) {
    const char *algorithm = bg_edge_algorithm_name(annotation->algorithm);
    if (!algorithm) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "column '%s' has the unknown edge algorithm %d", arrow->name,
                       annotation->algorithm);
    }

    bg_bytes crs = annotation->crs;
    const bg_bytes prefix = bg_bytes_of_text(BG_CRS_BY_KEY);
    if (bg_bytes_starts_with(crs, prefix)) {
        const bg_bytes stored =
            bg_footer_value(footer, bg_bytes_of(crs.data + prefix.size, crs.size - prefix.size));
        crs = stored.size > 0 ? stored : crs;
    }
    const bg_type type = {.id = annotation->type == BG_LOGICAL_GEOMETRY ? BG_GEOMETRY : BG_GEOGRAPHY,
                          .crs = crs.size > 0 ? bg_arena_copy(arena, crs.data, crs.size) : NULL,
                          .algorithm = algorithm};
    BG_TRY_ALLOC(type.crs || crs.size == 0, error);
    return bg_mark_as_geoarrow(&type, arena, arrow, error);
}

/* `footer` is NULL inside a variant. */
static bergy_status field_to_arrow(const bg_stored_field *field, const bg_footer *footer, bg_arena *arena,
                                   bg_arrow_field *arrow, bergy_error *error) {
    static const bg_arrow_type NESTED_TYPES[] = {[BG_STORED_STRUCT] = BG_ARROW_STRUCT,
                                                 [BG_STORED_LIST] = BG_ARROW_LIST,
                                                 [BG_STORED_MAP] = BG_ARROW_MAP};
    *arrow = field->kind == BG_STORED_LEAF ? bg_stored_leaf_type(field)
                                           : (bg_arrow_field){.type = NESTED_TYPES[field->kind]};

    const bool is_key =
        field->parent && field->parent->kind == BG_STORED_MAP && field == field->parent->children;
    arrow->nullable = !footer || (field->is_optional && !is_key) || arrow->type == BG_ARROW_NULL;
    arrow->has_field_id = field->has_field_id;
    arrow->field_id = field->element->field_id;
    arrow->name = bg_arena_text(arena, field->name);
    arrow->children = BG_NEW(arena, bg_arrow_field, field->child_count);
    BG_TRY_ALLOC(arrow->name && arrow->children, error);

    const bg_annotation *annotation = &field->element->annotation;
    if (footer && field->parent && field->kind == BG_STORED_STRUCT &&
        annotation->type == BG_LOGICAL_VARIANT) {
        const bergy_field variant = {.id = arrow->has_field_id ? arrow->field_id : -1,
                                     .required = !arrow->nullable,
                                     .name = arrow->name,
                                     .type = bg_type_of(BG_VARIANT)};
        return bg_field_to_arrow(&variant, arena, arrow, error);
    }
    if (footer && arrow->type == BG_ARROW_BINARY &&
        (annotation->type == BG_LOGICAL_GEOMETRY || annotation->type == BG_LOGICAL_GEOGRAPHY)) {
        return mark_spatial(annotation, footer, arena, arrow, error);
    }

    arrow->child_count = field->child_count;
    for (size_t i = 0; i < field->child_count; i++) {
        BG_TRY(field_to_arrow(&field->children[i], footer, arena, &arrow->children[i], error));
    }
    return BERGY_OK;
}

bergy_status bg_stored_schema_to_arrow(const bg_stored_schema *schema, const bg_footer *footer,
                                       bg_arena *arena, bg_arrow_field *arrow, bergy_error *error) {
    return field_to_arrow(&schema->root, footer, arena, arrow, error);
}

bergy_status bg_stored_variant_to_arrow(const bg_stored_field *group, bg_arena *arena, bg_arrow_field *arrow,
                                        bergy_error *error) {
    return field_to_arrow(group, NULL, arena, arrow, error);
}

/* Returns how much of `path` is used. A long one is cut. */
static size_t write_path(const bg_stored_field *field, char path[PATH_SIZE]) {
    if (!field->parent) {
        path[0] = '\0';
        return 0;
    }
    const size_t used = write_path(field->parent, path);
    const int added = snprintf(path + used, PATH_SIZE - used, "%s%s", used ? "." : "", field->name);
    return BG_MIN(used + (size_t)BG_MAX(added, 0), PATH_SIZE - 1);
}

void bg_stored_field_blame(const bg_stored_field *field, bergy_error *error) {
    char path[PATH_SIZE];
    write_path(field, path);
    bg_error_add_context(error, "column '%s'", path);
}
