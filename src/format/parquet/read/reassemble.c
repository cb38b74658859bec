#include "format/parquet/read/reassemble.h"

#include "base/alloc.h"
#include "column/builder.h"
#include "spec/arrow_schema.h"

#include <stdlib.h>

/* The id of a shredded field's name, as last looked up. */
typedef struct known_id {
    size_t id;
    size_t metadata_number;
} known_id;

typedef struct assembler {
    bg_buffer out;
    /* Two stacks, with a run for each object or array that is open. */
    bg_buffer members;   /* of bg_variant_member */
    bg_buffer leftovers; /* of leftover */

    bg_bytes metadata;
    size_t metadata_number; /* grows whenever a row's metadata differs from the last */
    bg_variant_names names;
    known_id *ids; /* by the number of a pair */
    bergy_error *error;
} assembler;

/* A field of an object that was not shredded. */
typedef struct leftover {
    bg_bytes name;
    size_t id;
    bg_bytes encoded;
} leftover;

/* A group's child, if it has it and the row is not null there. */
static const bg_column *present_child(const bg_column *group, size_t child, size_t row) {
    const bool is_present = child != BG_NO_CHILD && bg_column_is_valid(group, row) &&
                            bg_column_is_valid(&group->children[child], row);
    return is_present ? &group->children[child] : NULL;
}

static bergy_status use_metadata(assembler *state, bg_bytes metadata) {
    if (state->metadata_number > 0 && bg_bytes_equal(metadata, state->metadata)) {
        return BERGY_OK;
    }
    state->metadata = metadata;
    state->metadata_number++;
    return bg_variant_names_open(metadata, &state->names, state->error);
}

static void begin_member(assembler *state, size_t id) {
    const bg_variant_member member = {id, state->out.size};
    bg_buffer_append(&state->members, &member, sizeof member);
}

static bergy_status begin_shredded_member(assembler *state, const bg_shredded *field) {
    known_id *known = &state->ids[field->number];
    if (known->metadata_number != state->metadata_number) {
        BG_TRY(bg_variant_find_name(&state->names, field->name, &known->id, state->error));
        known->metadata_number = state->metadata_number;
    }
    begin_member(state, known->id);
    return BERGY_OK;
}

/* Closes the object or array that began when the output and the stack of members had these sizes. */
static bergy_status enclose(assembler *state, bg_variant_type type, size_t start, size_t members_start) {
    BG_TRY_ALLOC(!state->out.failed && !state->members.failed, state->error);
    const size_t count = (state->members.size - members_start) / sizeof(bg_variant_member);
    const void *members = count > 0 ? state->members.data + members_start : NULL;
    bg_variant_enclose(&state->out, type, start, members, count);
    state->members.size = members_start;
    return BERGY_OK;
}

static bergy_status append_pair(assembler *state, const bg_shredded *pair, const bg_column *group,
                                size_t row);

static bergy_status append_array(assembler *state, const bg_shredded *pair, const bg_column *list,
                                 size_t row) {
    const size_t start = state->out.size;
    const size_t members_start = state->members.size;
    for (size_t item = (size_t)list->offsets[row]; item < (size_t)list->offsets[row + 1]; item++) {
        begin_member(state, 0);
        BG_TRY(append_pair(state, pair->members, list->children, item));
    }
    return enclose(state, BG_VARIANT_ARRAY, start, members_start);
}

static int compare_leftovers(const void *a, const void *b) {
    return bg_bytes_compare(((const leftover *)a)->name, ((const leftover *)b)->name);
}

/* Stacks the fields of an object, in the order of their names. Not every writer's order is the spec's. */
static bergy_status stack_leftovers(assembler *state, bg_bytes encoded) {
    bg_variant object;
    BG_TRY(bg_variant_open(encoded, &object, state->error));
    if (object.type != BG_VARIANT_OBJECT) {
        return BG_FAIL(state->error, BERGY_CORRUPT,
                       "a variant is damaged: it has shredded fields, and a value that is no object");
    }
    leftover *fields =
        (leftover *)bg_buffer_reserve(&state->leftovers, object.member_count * sizeof(leftover));
    BG_TRY_ALLOC(fields, state->error);

    bool is_sorted = true;
    for (size_t i = 0; i < object.member_count; i++) {
        bg_variant member;
        BG_TRY(bg_variant_take_member(&object, i, &member, state->error));
        fields[i] = (leftover){.id = bg_variant_member_id(&object, i), .encoded = member.encoded};
        BG_TRY(bg_variant_name(&state->names, fields[i].id, &fields[i].name, state->error));
        is_sorted = is_sorted && (i == 0 || compare_leftovers(&fields[i - 1], &fields[i]) < 0);
    }
    if (!is_sorted) {
        qsort(fields, object.member_count, sizeof *fields, compare_leftovers);
    }
    state->leftovers.size += object.member_count * sizeof(leftover);
    return BERGY_OK;
}

/* Appends the leftovers from `*next` on that come before a shredded field, or all with no field. One of
 * the field's own name should not exist, and gives way to it, as in Java. */
static void append_leftovers(assembler *state, const bg_shredded *field, size_t *next) {
    for (; *next < state->leftovers.size; *next += sizeof(leftover)) {
        const leftover *left = (const leftover *)(state->leftovers.data + *next);
        const int order = field ? bg_bytes_compare(left->name, field->name) : -1;
        if (order > 0) {
            return;
        }
        if (order < 0) {
            begin_member(state, left->id);
            bg_buffer_append(&state->out, left->encoded.data, left->encoded.size);
        }
    }
}

static bergy_status append_object(assembler *state, const bg_shredded *pair, const bg_column *fields,
                                  const bg_column *rest, size_t row) {
    const size_t start = state->out.size;
    const size_t members_start = state->members.size;
    const size_t leftovers_start = state->leftovers.size;
    if (rest) {
        BG_TRY(stack_leftovers(state, bg_column_bytes_at(rest, row)));
    }

    size_t next = leftovers_start;
    for (size_t i = 0; i < pair->member_count; i++) {
        const bg_shredded *field = &pair->members[i];
        const bg_column *group = &fields->children[field->child];
        append_leftovers(state, field, &next);
        if (present_child(group, field->typed_child, row) || present_child(group, field->value_child, row)) {
            BG_TRY(begin_shredded_member(state, field));
            BG_TRY(append_pair(state, field, group, row));
        }
    }
    append_leftovers(state, NULL, &next);
    state->leftovers.size = leftovers_start;
    return enclose(state, BG_VARIANT_OBJECT, start, members_start);
}

static bergy_status append_encoded(assembler *state, bg_bytes encoded) {
    bg_variant value;
    BG_TRY(bg_variant_open(encoded, &value, state->error));
    bg_buffer_append(&state->out, value.encoded.data, value.encoded.size);
    return BERGY_OK;
}

/* With neither value, it is a variant null. */
static bergy_status append_pair(assembler *state, const bg_shredded *pair, const bg_column *group,
                                size_t row) {
    const bg_column *value = present_child(group, pair->value_child, row);
    const bg_column *typed = present_child(group, pair->typed_child, row);
    if (typed && pair->type == BG_VARIANT_OBJECT) {
        return append_object(state, pair, typed, value, row);
    }
    if (typed && value) {
        return BG_FAIL(state->error, BERGY_CORRUPT,
                       "a variant is damaged: it has both a value and a typed value");
    }
    if (value) {
        return append_encoded(state, bg_column_bytes_at(value, row));
    }

    if (!typed) {
        bg_variant_append_primitive(&state->out, BG_VARIANT_NULL, 0, (bg_bytes){0});
    } else if (pair->type == BG_VARIANT_ARRAY) {
        return append_array(state, pair, typed, row);
    } else if (pair->type == BG_VARIANT_TRUE) {
        const bg_variant_type truth = bg_bit(typed->values, row) ? BG_VARIANT_TRUE : BG_VARIANT_FALSE;
        bg_variant_append_primitive(&state->out, truth, 0, (bg_bytes){0});
    } else {
        bg_variant_append_primitive(&state->out, pair->type, pair->scale, bg_column_bytes_at(typed, row));
    }
    return BERGY_OK;
}

/* Each row is put together in a small buffer, and then joins the others in a block. */
static bergy_status assemble_rows(assembler *state, const bg_shredding *shredding, const bg_column *group,
                                  int32_t *offsets, bg_pile *values) {
    offsets[0] = 0;
    BG_TRY_ALLOC(bg_pile_reserve(values, bg_span_weight(bg_span_of(group))), state->error);
    for (size_t row = 0; row < group->length; row++) {
        if (bg_column_is_valid(group, row)) {
            state->out.size = 0;
            BG_TRY(use_metadata(state, bg_column_bytes_at(&group->children[shredding->metadata_child], row)));
            BG_TRY(append_pair(state, &shredding->root, group, row));
            BG_TRY(bg_check_item_count(values->size + state->out.size, state->error));
            BG_TRY_ALLOC(!state->out.failed && bg_pile_append(values, state->out.data, state->out.size),
                         state->error);
        }
        offsets[row + 1] = (int32_t)values->size;
    }
    return BERGY_OK;
}

static bergy_status assemble(const bg_shredding *shredding, const bg_column *group, bg_column *value,
                             bergy_error *error) {
    *value = (bg_column){.layout = BG_LAYOUT_BYTES, .length = group->length};
    int32_t *offsets = bg_column_new_offsets(value);
    BG_TRY_ALLOC(offsets, error);
    assembler state = {.ids = bg_calloc(shredding->pair_count, sizeof(known_id)), .error = error};
    BG_TRY_ALLOC(state.ids, error);

    bg_pile values = {0};
    const bergy_status status = assemble_rows(&state, shredding, group, offsets, &values);
    value->values_block = values.block;
    value->values = bg_pile_data(&values);

    bg_free(state.ids);
    bg_buffer_release(&state.out);
    bg_buffer_release(&state.members);
    bg_buffer_release(&state.leftovers);
    return status;
}

/* Levels make a child null wherever its group is, so equal counts mean the same rows. */
static bool is_complete(const bg_column *group, size_t child) {
    return child != BG_NO_CHILD && group->children[child].null_count == group->null_count;
}

static bool is_unused(const bg_column *group, size_t child) {
    return child == BG_NO_CHILD || group->children[child].null_count == group->length;
}

static void move_as_required(bg_column *from, bg_column *to) {
    *to = *from;
    *from = (bg_column){0};
    bg_column_drop_validity(to);
}

static bergy_status fill_parts(const bg_shredding *shredding, bg_column *group, bg_column *parts,
                               bergy_error *error) {
    const bg_shredded *root = &shredding->root;
    if (!is_complete(group, shredding->metadata_child)) {
        return BG_FAIL(error, BERGY_CORRUPT, "a variant is damaged: its metadata is null");
    }
    if (is_complete(group, root->value_child) && is_unused(group, root->typed_child)) {
        move_as_required(&group->children[root->value_child], &parts[BG_VARIANT_VALUE_PART]);
    } else {
        BG_TRY(assemble(shredding, group, &parts[BG_VARIANT_VALUE_PART], error));
    }
    move_as_required(&group->children[shredding->metadata_child], &parts[BG_VARIANT_METADATA_PART]);
    return BERGY_OK;
}

bergy_status bg_variant_reassemble(const bg_shredding *shredding, bg_column *column, bergy_error *error) {
    bg_column other = {0};
    BG_TRY(bg_column_add_children(&other, BG_VARIANT_PART_COUNT, error));
    const bergy_status status = fill_parts(shredding, column, other.children, error);

    bg_column stored = {.children = column->children, .child_count = column->child_count};
    column->children = other.children;
    column->child_count = other.child_count;
    bg_column_release(&stored);
    return status;
}
