#include "format/decode_plan.h"

#include "base/calendar.h"
#include "format/constant.h"
#include "spec/arrow_schema.h"
#include "spec/schema.h"

typedef struct planner {
    const bg_file_request *request;
    bg_arena *arena;
    bg_decode_plan *plan;
    bool has_field_ids;
    const bg_type *decoded;
    bergy_error *error;
} planner;

static void append_path(bg_buffer *text, const bg_planned_field *field) {
    if (field->parent && field->parent->parent) {
        append_path(text, field->parent);
        bg_buffer_append_byte(text, '.');
    }
    bg_buffer_append_text(text, field->arrow->name);
}

void bg_planned_field_blame(const bg_planned_field *field, bergy_error *error) {
    if (!field->parent) {
        return;
    }
    bg_buffer path = {0};
    append_path(&path, field);
    const bg_bytes name = path.failed ? bg_bytes_of_text(field->arrow->name) : bg_buffer_bytes(&path);
    bg_error_add_context(error, "column '%.*s'", BG_SHOW(name));
    bg_buffer_release(&path);
}

static void include_predicate(void *context, const bg_expr *predicate) {
    planner *plans = context;
    plans->plan->predicate_count = BG_MAX(plans->plan->predicate_count, predicate->number + 1);
    if (plans->decoded) {
        plans->decoded =
            bg_schema_include(plans->decoded, plans->request->schema, predicate->field_id, plans->arena);
    }
}

/* As in Java, a bare integer may stand for a date or time in the wanted unit, and the reverse. */
static bool choose_unit(const bg_arrow_field *stored, bg_planned_field *field) {
    const bg_arrow_field *wanted = field->arrow;
    if (stored->type == BG_ARROW_INT) {
        return wanted->type == BG_ARROW_INT ? stored->width <= wanted->width : stored->width == wanted->width;
    }
    if (!bg_arrow_field_is_temporal(stored) || wanted->type == BG_ARROW_INT) {
        return bg_arrow_field_is_temporal(stored) && stored->width == wanted->width;
    }
    field->multiplier =
        BG_MAX(bg_arrow_field_ticks_per_day(wanted) / bg_arrow_field_ticks_per_day(stored), 1);
    field->divisor = BG_MAX(bg_arrow_field_ticks_per_day(stored) / bg_arrow_field_ticks_per_day(wanted), 1);
    return stored->type == wanted->type ||
           (stored->type == BG_ARROW_DATE && wanted->type == BG_ARROW_TIMESTAMP && !wanted->zone);
}

static bool choose_conversion(const bg_arrow_field *stored, bg_planned_field *field) {
    const bg_arrow_field *wanted = field->arrow;
    field->multiplier = 1;
    field->divisor = 1;
    switch (wanted->type) {
    case BG_ARROW_INT:
    case BG_ARROW_DATE:
    case BG_ARROW_TIME:
    case BG_ARROW_TIMESTAMP:
        return choose_unit(stored, field);
    case BG_ARROW_FLOAT:
        return stored->type == BG_ARROW_FLOAT && stored->width <= wanted->width;
    case BG_ARROW_DECIMAL:
        return stored->type == BG_ARROW_DECIMAL && stored->scale == wanted->scale &&
               stored->precision <= wanted->precision;
    case BG_ARROW_STRING:
    case BG_ARROW_BINARY:
        return stored->type == BG_ARROW_STRING || stored->type == BG_ARROW_BINARY;
    case BG_ARROW_FIXED:
        /* The size of each binary value is checked as it is read. */
        return stored->type == BG_ARROW_BINARY ||
               (stored->type == BG_ARROW_FIXED && stored->width == wanted->width);
    default:
        return stored->type == wanted->type;
    }
}

static bergy_status fail_to_convert(const bg_planned_field *field, bergy_error *error) {
    char stored_name[BG_ARROW_TYPE_NAME_SIZE];
    char wanted_name[BG_ARROW_TYPE_NAME_SIZE];
    const bg_file_field *stored = field->stored;
    bg_error_set(error, BERGY_CORRUPT, "the file has %s, which cannot be read as %s",
                 stored->is_union ? "a union" : bg_arrow_field_type_name(&stored->arrow, stored_name),
                 bg_arrow_field_type_name(field->arrow, wanted_name));
    bg_planned_field_blame(field, error);
    return BERGY_CORRUPT;
}

static bergy_status make_constant(const planner *plans, bg_planned_field *field, bg_value value) {
    if (value.is_null && !field->arrow->nullable) {
        return BG_FAIL(plans->error, BERGY_CORRUPT,
                       "column '%s' is required, but the file lacks it and it has no default",
                       field->arrow->name);
    }
    field->constant = value;
    const bool has_bytes = !value.is_null && bg_arrow_field_layout(field->arrow) == BG_LAYOUT_BYTES;
    plans->plan->constant_size +=
        BG_MAX(field->arrow->width, sizeof(int32_t)) + (has_bytes ? value.bytes.size : 0);
    return BERGY_OK;
}

static bool has_id(const bg_file_field *stored, const bg_name_mapping *parent_mapping, int32_t id) {
    if (stored->arrow.has_field_id) {
        return stored->arrow.field_id == id;
    }
    const bg_name_mapping *mapping = bg_name_mapping_find(parent_mapping, stored->arrow.name);
    return mapping && mapping->has_field_id && mapping->field_id == id;
}

/* Finds a field in a stored struct, or leaves `*found` NULL. The parts of a variant go by name, and as in
 * Java so do the fields of a file that has neither ids nor a mapping. The search starts at `*next`, since
 * fields mostly come in order. */
static bergy_status find_child(const planner *plans, const bg_file_field *parent,
                               const bg_name_mapping *mapping, const bg_planned_field *field, size_t *next,
                               const bg_file_field **found) {
    const bool lacks_mapping = field->type && !plans->request->name_mapping;
    const bool goes_by_name = !field->type || (lacks_mapping && !plans->has_field_ids);
    bool may_be_unlabelled = !plans->has_field_ids;
    for (size_t tried = 0; tried < parent->child_count; tried++) {
        const size_t index = (*next + tried) % parent->child_count;
        const bg_file_field *stored = &parent->children[index];
        const bool has_name = strcmp(stored->arrow.name, field->arrow->name) == 0;
        if (goes_by_name ? has_name : has_id(stored, mapping, field->arrow->field_id)) {
            *found = stored;
            *next = index + 1;
            return BERGY_OK;
        }
        may_be_unlabelled |= has_name && !stored->arrow.has_field_id;
    }
    return lacks_mapping && may_be_unlabelled ? bg_fail_without_ids(field->arrow->name, plans->error)
                                              : BERGY_OK;
}

static bergy_status plan_children(const planner *plans, bg_planned_field *field,
                                  const bg_name_mapping *mapping);

static bergy_status plan_field(const planner *plans, bg_planned_field *field, const bg_file_field *stored,
                               const bg_name_mapping *mapping) {
    if (field->arrow->type == BG_ARROW_NULL || (stored->arrow.type == BG_ARROW_NULL && !stored->is_union)) {
        return make_constant(plans, field, (bg_value){.is_null = true});
    }
    field->stored = stored;
    if (stored->is_union || !choose_conversion(&stored->arrow, field)) {
        return fail_to_convert(field, plans->error);
    }
    return plan_children(plans, field, mapping);
}

static bergy_status plan_children(const planner *plans, bg_planned_field *field,
                                  const bg_name_mapping *mapping) {
    field->children = BG_NEW(plans->arena, bg_planned_field, field->arrow->child_count);
    BG_TRY_ALLOC(field->children, plans->error);

    size_t next = 0;
    for (size_t i = 0; i < field->arrow->child_count; i++) {
        const bergy_field *wanted =
            field->type && bg_type_is_nested(field->type) ? &field->type->fields[i] : NULL;
        bg_planned_field *child = &field->children[i];
        *child = (bg_planned_field){
            .arrow = &field->arrow->children[i], .type = wanted ? wanted->type : NULL, .parent = field};

        const bg_file_field *found = NULL;
        if (field->arrow->type == BG_ARROW_STRUCT) {
            BG_TRY(find_child(plans, field->stored, mapping, child, &next, &found));
        } else {
            found = &field->stored->children[i];
        }

        if (found) {
            const bool is_item = field->arrow->type != BG_ARROW_STRUCT;
            const char *name = is_item ? child->arrow->name : found->arrow.name;
            BG_TRY(plan_field(plans, child, found, bg_name_mapping_find(mapping, name)));
        } else {
            bg_value constant = {.is_null = true};
            BG_TRY(wanted ? bg_stand_in_for_field(plans->request->file, wanted, &constant, plans->error)
                          : BERGY_OK);
            BG_TRY(make_constant(plans, child, constant));
        }
    }
    return BERGY_OK;
}

static bool has_any_id(const bg_file_field *field) {
    bool found = field->arrow.has_field_id;
    for (size_t i = 0; !found && i < field->child_count; i++) {
        found = has_any_id(&field->children[i]);
    }
    return found;
}

static bg_match judge_constant(void *context, const bg_expr *predicate) {
    const bg_planned_field *root = context;
    const size_t index = bg_child_toward(root->type, predicate->field_id);
    if (root->children[index].stored) {
        return BG_MATCH_SOME;
    }

    bg_value value = root->children[index].constant;
    for (const bergy_field *field = &root->type->fields[index]; field->id != predicate->field_id;) {
        field = bg_type_field_toward(field->type, predicate->field_id);
        value = bg_struct_value_field(&value, field);
    }
    return bg_predicate_matches(predicate, &value) ? BG_MATCH_ALL : BG_MATCH_NONE;
}

bergy_status bg_decode_plan_build(const bg_file_field *schema, const bg_file_request *request,
                                  bg_arena *arena, bg_decode_plan *plan, bergy_error *error) {
    if (schema->arrow.type != BG_ARROW_STRUCT) {
        return BG_FAIL(error, BERGY_CORRUPT, "the file's rows are not structs");
    }
    *plan = (bg_decode_plan){.output = request->output};
    planner plans = {request, arena, plan, has_any_id(schema), request->projection, error};
    bg_expr_visit(request->filter, include_predicate, &plans);
    BG_TRY_ALLOC(plans.decoded, error);

    BG_TRY(bg_struct_to_arrow(plans.decoded, arena, &plan->arrow, error));
    plan->root = (bg_planned_field){.arrow = &plan->arrow, .type = plans.decoded, .stored = schema};
    BG_TRY(plan_children(&plans, &plan->root, request->name_mapping));

    plan->filter = bg_expr_reduce(request->filter, judge_constant, &plan->root, arena);
    BG_TRY_ALLOC(plan->filter, error);
    return BERGY_OK;
}
