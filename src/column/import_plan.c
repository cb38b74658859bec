/* Matching an input's schema to the wanted one. */
#include "column/import.h"

static bergy_status plan_field(bg_import_plan *plan, bg_arena *arena, bergy_error *error);

static const bg_arrow_field *decoded(const bg_arrow_field *type) {
    while (type->type == BG_ARROW_DICTIONARY || type->type == BG_ARROW_RUN_END) {
        type = &type->children[1];
    }
    return type;
}

static const char *child_path(const bg_import_plan *parent, const char *name, bg_arena *arena) {
    return *parent->path ? bg_arena_format(arena, "%s.%s", parent->path, name) : name;
}

static bergy_status add_children(bg_import_plan *plan, bg_arena *arena, bergy_error *error) {
    plan->children = BG_NEW(arena, bg_import_plan, plan->target->child_count);
    BG_TRY_ALLOC(plan->children, error);

    for (size_t i = 0; i < plan->target->child_count; i++) {
        bg_import_plan *child = &plan->children[i];
        child->target = &plan->target->children[i];
        child->path = child_path(plan, child->target->name, arena);
        BG_TRY_ALLOC(child->path, error);
    }
    return BERGY_OK;
}

static bergy_status plan_children(bg_import_plan *plan, bg_arena *arena, bergy_error *error) {
    for (size_t i = 0; i < plan->target->child_count; i++) {
        BG_TRY(plan_field(&plan->children[i], arena, error));
    }
    return BERGY_OK;
}

/* The search starts at the same position, where the column usually is. */
static bg_import_plan *find_child(const bg_import_plan *plan, const char *name, size_t position) {
    const size_t count = plan->target->child_count;
    for (size_t i = 0; i < count; i++) {
        bg_import_plan *child = &plan->children[(position + i) % count];
        if (strcmp(child->target->name, name) == 0) {
            return child;
        }
    }
    return NULL;
}

static bergy_status plan_by_name(bg_import_plan *plan, const bg_arrow_field *source, bg_arena *arena,
                                 bergy_error *error) {
    BG_TRY(add_children(plan, arena, error));
    for (size_t i = 0; i < source->child_count; i++) {
        bg_import_plan *child = find_child(plan, source->children[i].name, i);
        if (!child) {
            const char *path = child_path(plan, source->children[i].name, arena);
            BG_TRY_ALLOC(path, error);
            return BG_FAIL(error, BERGY_INVALID_DATA, "the data has a column '%s', which the table does not",
                           path);
        }
        if (child->source) {
            return BG_FAIL(error, BERGY_INVALID_DATA, "the data has column '%s' more than once", child->path);
        }
        child->source = &source->children[i];
        child->source_index = i;
    }
    return plan_children(plan, arena, error);
}

/* The names of elements, keys and values differ among producers, and mean nothing. */
static bergy_status plan_by_position(bg_import_plan *plan, const bg_arrow_field *source, bg_arena *arena,
                                     bergy_error *error) {
    BG_TRY(add_children(plan, arena, error));
    for (size_t i = 0; i < source->child_count; i++) {
        plan->children[i].source = &source->children[i];
        plan->children[i].source_index = i;
    }
    return plan_children(plan, arena, error);
}

static bergy_status plan_map(bg_import_plan *plan, const bg_arrow_field *pair, bg_arena *arena,
                             bergy_error *error) {
    bg_arrow_field *entries = BG_NEW(arena, bg_arrow_field, 2);
    plan->children = BG_NEW(arena, bg_import_plan, 1);
    BG_TRY_ALLOC(entries && plan->children, error);

    entries[0] = (bg_arrow_field){.type = BG_ARROW_STRUCT, .children = pair->children, .child_count = 2};
    entries[1] =
        (bg_arrow_field){.type = BG_ARROW_STRUCT, .children = plan->target->children, .child_count = 2};
    *plan->children = (bg_import_plan){.path = plan->path, .source = &entries[0], .target = &entries[1]};
    return plan_by_position(plan->children, &entries[0], arena, error);
}

/* Libraries that have no maps, such as Polars, give them as lists of these. */
static bool is_key_and_value(const bg_arrow_field *type) {
    return type->type == BG_ARROW_STRUCT && type->child_count == 2 &&
           strcmp(type->children[0].name, "key") == 0 && strcmp(type->children[1].name, "value") == 0;
}

static bergy_status plan_field(bg_import_plan *plan, bg_arena *arena, bergy_error *error) {
    const bg_arrow_field *target = plan->target;
    if (!plan->source) {
        return target->nullable || target->filler
                   ? BERGY_OK
                   : BG_FAIL(error, BERGY_INVALID_DATA, "column '%s' is required, but the data lacks it",
                             plan->path);
    }

    const bg_arrow_field *source = decoded(plan->source);
    if (source->type == BG_ARROW_NULL) {
        return BERGY_OK;
    }
    if (source->type == BG_ARROW_STRUCT && target->type == BG_ARROW_STRUCT) {
        return plan_by_name(plan, source, arena, error);
    }
    if (source->type == BG_ARROW_LIST && target->type == BG_ARROW_LIST) {
        return plan_by_position(plan, source, arena, error);
    }
    if (source->type == BG_ARROW_MAP && target->type == BG_ARROW_MAP) {
        return plan_map(plan, source, arena, error);
    }
    if (source->type == BG_ARROW_LIST && target->type == BG_ARROW_MAP && is_key_and_value(source->children)) {
        return plan_map(plan, source->children, arena, error);
    }

    plan->cast = bg_cast_find(source, target);
    if (!plan->cast) {
        char source_name[BG_ARROW_TYPE_NAME_SIZE];
        char target_name[BG_ARROW_TYPE_NAME_SIZE];
        return BG_FAIL(error, BERGY_INVALID_DATA, "column '%s' has type %s in the table, but %s in the data",
                       plan->path, bg_arrow_field_type_name(target, target_name),
                       bg_arrow_field_type_name(source, source_name));
    }
    return BERGY_OK;
}

bergy_status bg_import_plan_create(const bg_arrow_field *source, const bg_arrow_field *target,
                                   bg_arena *arena, bg_import_plan *plan, bergy_error *error) {
    *plan = (bg_import_plan){.path = "", .source = source, .target = target};
    return plan_field(plan, arena, error);
}

static size_t null_row_size(const bg_arrow_field *type) {
    size_t size = type->width ? type->width : sizeof(int32_t);
    for (size_t i = 0; type->type == BG_ARROW_STRUCT && i < type->child_count; i++) {
        size += null_row_size(&type->children[i]);
    }
    return size;
}

size_t bg_import_plan_padding(const bg_import_plan *plan) {
    if (!plan->source && plan->target->filler) {
        return null_row_size(plan->target) + plan->target->filler->row_size;
    }
    if (!plan->source || plan->source->type == BG_ARROW_NULL) {
        return null_row_size(plan->target);
    }

    size_t size = 0;
    for (size_t i = 0;
         plan->children && plan->target->type == BG_ARROW_STRUCT && i < plan->target->child_count; i++) {
        size += bg_import_plan_padding(&plan->children[i]);
    }
    return size;
}
