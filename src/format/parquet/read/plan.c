#include "format/parquet/read/plan.h"

#include "format/constant.h"
#include "spec/arrow_schema.h"

typedef struct planner {
    const bg_stored_schema *schema;
    const bg_file_request *request;
    bg_arena *arena;
    bg_read_plan *plan;
} planner;

/* A field of the file, with its entry in the name mapping if it has one. */
typedef struct place {
    const bg_stored_field *stored;
    const bg_name_mapping *mapping;
} place;

static const bg_stored_field *first_leaf(const bg_stored_field *field) {
    for (size_t i = 0; i < field->child_count; i++) {
        const bg_stored_field *leaf = first_leaf(&field->children[i]);
        if (leaf) {
            return leaf;
        }
    }
    return field->kind == BG_STORED_LEAF ? field : NULL;
}

static bool is_always_null(const bg_stored_field *field) {
    return field->element->annotation.type == BG_LOGICAL_UNKNOWN || !first_leaf(field);
}

static place child_of(place parent, size_t index) {
    const bg_stored_field *child = &parent.stored->children[index];
    const char *name = child->name;
    if (parent.stored->kind == BG_STORED_LIST) {
        name = "element";
    } else if (parent.stored->kind == BG_STORED_MAP) {
        name = index == 0 ? "key" : "value";
    }
    return (place){child, bg_name_mapping_find(parent.mapping, name)};
}

/* Finds a field in a stored struct, or leaves `found` zeroed. The search starts at `*next`, since
 * fields mostly come in order. */
static bergy_status find_child(const planner *plans, place parent, const bergy_field *field, size_t *next,
                               place *found, bergy_error *error) {
    *found = (place){0};
    const size_t count = parent.stored->child_count;
    bool may_be_unlabelled = !plans->schema->has_field_ids && !plans->request->name_mapping;

    for (size_t tried = 0; tried < count; tried++) {
        const size_t index = (*next + tried) % count;
        const bg_stored_field *stored = &parent.stored->children[index];
        if (stored->has_field_id && stored->element->field_id != field->id) {
            continue;
        }
        const place child = child_of(parent, index);
        if (stored->has_field_id ||
            (child.mapping && child.mapping->has_field_id && child.mapping->field_id == field->id)) {
            *found = child;
            *next = index + 1;
            return BERGY_OK;
        }
        may_be_unlabelled |= !plans->request->name_mapping && strcmp(stored->name, field->name) == 0;
    }
    return may_be_unlabelled ? bg_fail_without_ids(field->name, error) : BERGY_OK;
}

static bergy_status check_kind(const bg_stored_field *stored, bg_layout layout, bergy_error *error) {
    static const char *const NAMES[] = {[BG_STORED_LEAF] = "a plain value",
                                        [BG_STORED_STRUCT] = "a struct",
                                        [BG_STORED_LIST] = "a list",
                                        [BG_STORED_MAP] = "a map"};
    static const bg_stored_kind KINDS[] = {[BG_LAYOUT_STRUCT] = BG_STORED_STRUCT,
                                           [BG_LAYOUT_LIST] = BG_STORED_LIST,
                                           [BG_LAYOUT_MAP] = BG_STORED_MAP};

    if (stored->kind == KINDS[layout]) {
        return BERGY_OK;
    }
    bg_error_set(error, BERGY_CORRUPT, "the file has %s, which cannot be read as %s", NAMES[stored->kind],
                 NAMES[KINDS[layout]]);
    bg_stored_field_blame(stored, error);
    return BERGY_CORRUPT;
}

static bergy_status plan_leaf(const bg_stored_field *field, const bg_arrow_field *values, bg_leaf_plan *plan,
                              bergy_error *error) {
    *plan = (bg_leaf_plan){.leaf = first_leaf(field), .field = field, .reads_values = values != NULL};
    const bergy_status status =
        values ? bg_conversion_choose(field, values, &plan->conversion, error) : BERGY_OK;
    if (status != BERGY_OK) {
        bg_stored_field_blame(field, error);
    }
    return status;
}

/* Adds the leaf that builds a node, and those above it that no other does. */
static bergy_status add_builder(planner *plans, bg_output_node *node, bergy_error *error) {
    bg_output_leaf *leaf = &plans->plan->leaves[plans->plan->leaf_count++];
    leaf->node = node;
    BG_TRY(plan_leaf(node->stored, node->stored->kind == BG_STORED_LEAF ? node->arrow : NULL, &leaf->plan,
                     error));

    for (; node->parent && !node->has_builder; node = node->parent) {
        node->has_builder = true;
        leaf->plan.depth++;
    }
    return BERGY_OK;
}

static bergy_status make_constant(planner *plans, bg_output_node *node, bg_value value, bergy_error *error) {
    if (value.is_null && !node->arrow->nullable) {
        return BG_FAIL(error, BERGY_CORRUPT,
                       "column '%s' is required, but the file lacks it and it has no default",
                       node->arrow->name);
    }
    node->constant = value;
    const bool has_bytes = !value.is_null && bg_arrow_field_layout(node->arrow) == BG_LAYOUT_BYTES;
    plans->plan->constant_size +=
        BG_MAX(node->arrow->width, sizeof(int32_t)) + (has_bytes ? value.bytes.size : 0);
    return BERGY_OK;
}

static bergy_status plan_children(planner *plans, bg_output_node *node, place from, bergy_error *error);

static bergy_status plan_variant(const planner *plans, bg_output_node *node, bergy_error *error) {
    bg_shredding *shredding = BG_NEW(plans->arena, bg_shredding, 1);
    bg_arrow_field *group = BG_NEW(plans->arena, bg_arrow_field, 1);
    BG_TRY_ALLOC(shredding && group, error);
    BG_TRY(bg_shredding_find(node->stored, plans->arena, shredding, error));
    BG_TRY(bg_stored_variant_to_arrow(node->stored, plans->arena, group, error));

    group->nullable = node->arrow->nullable;
    node->arrow = group;
    node->type = NULL;
    node->shredding = shredding;
    return BERGY_OK;
}

static bergy_status plan_node(planner *plans, bg_output_node *node, place from, bergy_error *error) {
    const bg_layout layout = bg_arrow_field_layout(node->arrow);
    if (layout == BG_LAYOUT_NULL || is_always_null(from.stored)) {
        return make_constant(plans, node, (bg_value){.is_null = true}, error);
    }

    BG_TRY(check_kind(from.stored, layout, error));
    node->stored = from.stored;
    if (bg_arrow_is_variant(node->arrow)) {
        BG_TRY(plan_variant(plans, node, error));
    }
    BG_TRY(plan_children(plans, node, from, error));
    return node->has_builder ? BERGY_OK : add_builder(plans, node, error);
}

static bergy_status plan_children(planner *plans, bg_output_node *node, place from, bergy_error *error) {
    node->children = BG_NEW(plans->arena, bg_output_node, node->arrow->child_count);
    BG_TRY_ALLOC(node->children, error);

    size_t next = 0;
    for (size_t i = 0; i < node->arrow->child_count; i++) {
        const bergy_field *field = node->type ? &node->type->fields[i] : NULL;
        bg_output_node *child = &node->children[i];
        *child = (bg_output_node){
            .arrow = &node->arrow->children[i], .type = field ? field->type : NULL, .parent = node};

        place found = {0};
        if (!field || from.stored->kind != BG_STORED_STRUCT) {
            BG_TRY(plan_node(plans, child, child_of(from, i), error));
            continue;
        }
        BG_TRY(find_child(plans, from, field, &next, &found, error));
        bg_value constant = {0};
        BG_TRY(found.stored ? BERGY_OK
                            : bg_stand_in_for_field(plans->request->file, field, &constant, error));
        BG_TRY(found.stored ? plan_node(plans, child, found, error)
                            : make_constant(plans, child, constant, error));
    }
    return BERGY_OK;
}

/* `missing` is the outermost field on the way to the probe's that the file lacks, and `parent` holds it. */
static bergy_status plan_constant_probe(const planner *plans, bg_probe_plan *probe,
                                        const bg_stored_field *parent, const bergy_field *missing,
                                        bergy_error *error) {
    probe->constant = bg_missing_field_value(plans->request->file, missing);
    while (missing->id != probe->field_id) {
        missing = bg_type_field_toward(missing->type, probe->field_id);
        probe->constant = bg_struct_value_field(&probe->constant, missing);
    }
    if (probe->constant.is_null || parent->valid_level == 0) {
        return BERGY_OK;
    }
    return plan_leaf(parent, NULL, &probe->plan, error);
}

static bergy_status plan_probe(const planner *plans, bg_probe_plan *probe, bergy_error *error) {
    place at = {&plans->schema->root, plans->request->name_mapping};
    const bergy_field *field = NULL;

    for (const bg_type *type = plans->request->schema; !field || field->id != probe->field_id;
         type = field->type) {
        field = bg_type_field_toward(type, probe->field_id);
        if (!field) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the filter is not bound to the scan's schema");
        }
        BG_TRY(check_kind(at.stored, BG_LAYOUT_STRUCT, error));

        place found = {0};
        BG_TRY(find_child(plans, at, field, &(size_t){0}, &found, error));
        if (!found.stored) {
            return plan_constant_probe(plans, probe, at.stored, field, error);
        }
        if (field->type->id == BG_UNKNOWN || is_always_null(found.stored)) {
            probe->constant.is_null = true;
            return BERGY_OK;
        }
        at = found;
    }

    bg_arrow_field arrow = {0};
    if (probe->needs_values) {
        BG_TRY(bg_field_to_arrow(field, plans->arena, &arrow, error));
        BG_TRY(check_kind(at.stored, bg_arrow_field_layout(&arrow), error));
    }
    return plan_leaf(at.stored, probe->needs_values ? &arrow : NULL, &probe->plan, error);
}

static void count_predicate(void *context, const bg_expr *predicate) {
    bg_read_plan *plan = context;
    plan->predicate_count = BG_MAX(plan->predicate_count, predicate->number + 1);
}

static void assign_probe(void *context, const bg_expr *predicate) {
    bg_read_plan *plan = context;
    size_t index = 0;
    while (index < plan->probe_count && plan->probes[index].field_id != predicate->field_id) {
        index++;
    }
    plan->probe_count = BG_MAX(plan->probe_count, index + 1);
    plan->probe_of[predicate->number] = index;

    bg_probe_plan *probe = &plan->probes[index];
    probe->field_id = predicate->field_id;
    probe->type = predicate->type;
    probe->needs_values |= predicate->operation != BERGY_IS_NULL && predicate->operation != BERGY_NOT_NULL;
}

static bergy_status plan_filter(const planner *plans, bergy_error *error) {
    bg_read_plan *plan = plans->plan;
    bg_expr_visit(plans->request->filter, count_predicate, plan);
    plan->probes = BG_NEW(plans->arena, bg_probe_plan, plan->predicate_count);
    plan->probe_of = BG_NEW(plans->arena, size_t, plan->predicate_count);
    BG_TRY_ALLOC(plan->probes && plan->probe_of, error);

    bg_expr_visit(plans->request->filter, assign_probe, plan);
    for (size_t i = 0; i < plan->probe_count; i++) {
        BG_TRY(plan_probe(plans, &plan->probes[i], error));
        plan->probes[i].plan.depth = 1;
    }
    return BERGY_OK;
}

static size_t count_nodes(const bg_arrow_field *field) {
    size_t count = 1;
    for (size_t i = 0; i < field->child_count; i++) {
        count += count_nodes(&field->children[i]);
    }
    return count;
}

bergy_status bg_read_plan_build(const bg_stored_schema *schema, const bg_file_request *request,
                                bg_arena *arena, bg_read_plan *plan, bergy_error *error) {
    *plan = (bg_read_plan){
        .root = {.arrow = request->output, .type = request->projection, .stored = &schema->root}};
    /* A variant has more leaves than its output shows. */
    plan->leaves = BG_NEW(arena, bg_output_leaf, count_nodes(request->output) + schema->column_count);
    BG_TRY_ALLOC(plan->leaves, error);

    planner plans = {schema, request, arena, plan};
    BG_TRY(plan_children(&plans, &plan->root, (place){&schema->root, request->name_mapping}, error));
    return plan_filter(&plans, error);
}
