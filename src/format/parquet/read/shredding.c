#include "format/parquet/read/shredding.h"

#include "base/calendar.h"
#include "base/number.h"

#include <stdlib.h>

typedef struct finder {
    bg_arena *arena;
    bg_shredding *shredding;
    bergy_error *error;
} finder;

static bergy_status fail_in(const finder *find, const bg_stored_field *field, const char *cause) {
    bg_error_set(find->error, BERGY_CORRUPT, "%s", cause);
    bg_stored_field_blame(field, find->error);
    return BERGY_CORRUPT;
}

static bg_variant_type integer_type(size_t width) {
    return (bg_variant_type)(BG_VARIANT_INT8 + __builtin_ctzll(width));
}

/* In these three, BG_VARIANT_NULL stands for a type that no variant has. */
static bg_variant_type decimal_type(const bg_stored_field *leaf, const bg_arrow_field *arrow) {
    if (arrow->width != BG_DECIMAL_SIZE || arrow->scale < 0 || arrow->scale > BG_MAX_DECIMAL_PRECISION) {
        return BG_VARIANT_NULL;
    }
    if (leaf->element->type == BG_PARQUET_INT32) {
        return BG_VARIANT_DECIMAL4;
    }
    return leaf->element->type == BG_PARQUET_INT64 ? BG_VARIANT_DECIMAL8 : BG_VARIANT_DECIMAL16;
}

static bg_variant_type timestamp_type(const bg_stored_field *leaf, const bg_arrow_field *arrow) {
    /* Spark stores its timestamps with a zone as INT96 unless told otherwise. */
    const bool has_zone = arrow->zone || leaf->element->type == BG_PARQUET_INT96;
    if (arrow->per_second == BG_MICROS_PER_SECOND) {
        return has_zone ? BG_VARIANT_TIMESTAMPTZ : BG_VARIANT_TIMESTAMP;
    }
    if (arrow->per_second == BG_NANOS_PER_SECOND) {
        return has_zone ? BG_VARIANT_TIMESTAMPTZ_NS : BG_VARIANT_TIMESTAMP_NS;
    }
    return BG_VARIANT_NULL;
}

static bg_variant_type primitive_type(const bg_stored_field *leaf, const bg_arrow_field *arrow) {
    switch (arrow->type) {
    case BG_ARROW_BOOLEAN:
        return BG_VARIANT_TRUE;
    case BG_ARROW_INT:
        return integer_type(arrow->width);
    case BG_ARROW_FLOAT:
        if (arrow->width < sizeof(float)) {
            return BG_VARIANT_NULL;
        }
        return arrow->width == sizeof(float) ? BG_VARIANT_FLOAT : BG_VARIANT_DOUBLE;
    case BG_ARROW_DECIMAL:
        return decimal_type(leaf, arrow);
    case BG_ARROW_DATE:
        return BG_VARIANT_DATE;
    case BG_ARROW_TIME:
        return arrow->per_second == BG_MICROS_PER_SECOND ? BG_VARIANT_TIME : BG_VARIANT_NULL;
    case BG_ARROW_TIMESTAMP:
        return timestamp_type(leaf, arrow);
    case BG_ARROW_STRING:
        return BG_VARIANT_STRING;
    case BG_ARROW_BINARY:
        return BG_VARIANT_BINARY;
    case BG_ARROW_FIXED:
        return arrow->extension ? BG_VARIANT_UUID : BG_VARIANT_NULL;
    default:
        return BG_VARIANT_NULL;
    }
}

static bergy_status find_primitive(const finder *find, const bg_stored_field *leaf, bg_shredded *pair) {
    const bg_arrow_field arrow = bg_stored_leaf_type(leaf);
    pair->type = primitive_type(leaf, &arrow);
    pair->scale = arrow.scale;
    if (pair->type != BG_VARIANT_NULL || arrow.type == BG_ARROW_NULL) {
        return BERGY_OK;
    }
    char name[BG_ARROW_TYPE_NAME_SIZE];
    bg_error_set(find->error, BERGY_CORRUPT, "a variant cannot be shredded as %s",
                 bg_arrow_field_type_name(&arrow, name));
    bg_stored_field_blame(leaf, find->error);
    return BERGY_CORRUPT;
}

static int compare_names(const void *a, const void *b) {
    return bg_bytes_compare(((const bg_shredded *)a)->name, ((const bg_shredded *)b)->name);
}

static bergy_status find_pair(const finder *find, const bg_stored_field *group, bg_shredded *pair);

static bergy_status find_members(const finder *find, const bg_stored_field *typed, bg_shredded *pair) {
    if (typed->kind == BG_STORED_MAP) {
        return fail_in(find, typed, "a variant cannot be shredded as a map");
    }
    pair->type = typed->kind == BG_STORED_LIST ? BG_VARIANT_ARRAY : BG_VARIANT_OBJECT;
    pair->member_count = typed->child_count;
    pair->members = BG_NEW(find->arena, bg_shredded, pair->member_count);
    BG_TRY_ALLOC(pair->members, find->error);

    for (size_t i = 0; i < pair->member_count; i++) {
        pair->members[i].child = i;
        BG_TRY(find_pair(find, &typed->children[i], &pair->members[i]));
    }
    qsort(pair->members, pair->member_count, sizeof *pair->members, compare_names);
    for (size_t i = 1; i < pair->member_count; i++) {
        if (compare_names(&pair->members[i - 1], &pair->members[i]) == 0) {
            return fail_in(find, typed, "a variant has a shredded field twice");
        }
    }
    return BERGY_OK;
}

/* Where a child of that name is noted, or NULL. */
static size_t *place_of(const finder *find, bg_shredded *pair, const char *name) {
    if (strcmp(name, "value") == 0) {
        return &pair->value_child;
    }
    if (strcmp(name, "typed_value") == 0) {
        return &pair->typed_child;
    }
    const bool is_root = pair == &find->shredding->root;
    return is_root && strcmp(name, "metadata") == 0 ? &find->shredding->metadata_child : NULL;
}

static bool holds_bytes(const bg_stored_field *field) {
    if (field->kind != BG_STORED_LEAF) {
        return false;
    }
    const bg_arrow_field arrow = bg_stored_leaf_type(field);
    return bg_arrow_field_layout(&arrow) == BG_LAYOUT_BYTES;
}

static bergy_status find_pair(const finder *find, const bg_stored_field *group, bg_shredded *pair) {
    if (group->kind != BG_STORED_STRUCT || group->child_count == 0) {
        return fail_in(find, group, "it is not a group that holds a variant's value");
    }
    pair->name = group->element->name;
    pair->number = find->shredding->pair_count++;
    pair->value_child = pair->typed_child = BG_NO_CHILD;

    for (size_t i = 0; i < group->child_count; i++) {
        const bg_stored_field *child = &group->children[i];
        size_t *place = place_of(find, pair, child->name);
        if (!place || *place != BG_NO_CHILD) {
            return fail_in(find, child, "a variant has no such part");
        }
        *place = i;

        if (place == &pair->typed_child) {
            BG_TRY(child->kind == BG_STORED_LEAF ? find_primitive(find, child, pair)
                                                 : find_members(find, child, pair));
        } else if (!holds_bytes(child)) {
            return fail_in(find, child, "this part of a variant must be binary");
        }
    }
    return BERGY_OK;
}

bergy_status bg_shredding_find(const bg_stored_field *group, bg_arena *arena, bg_shredding *shredding,
                               bergy_error *error) {
    *shredding = (bg_shredding){.metadata_child = BG_NO_CHILD};
    const finder find = {arena, shredding, error};
    BG_TRY(find_pair(&find, group, &shredding->root));
    return shredding->metadata_child == BG_NO_CHILD ? fail_in(&find, group, "the variant has no metadata")
                                                    : BERGY_OK;
}
