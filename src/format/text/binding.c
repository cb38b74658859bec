#include "format/text/binding.h"

#include <bergy/text.h>

#define LONGEST_SUGGESTED_NAME 128

bergy_status bg_fail_unknown_key(const bg_binding *parent, bg_bytes key, bergy_error *error) {
    char typed[LONGEST_SUGGESTED_NAME] = "";
    memcpy(typed, key.data, BG_MIN(key.size, sizeof typed - 1));
    const bg_type *type = parent->field->type;
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < type->field_count; i++) {
        const size_t distance = bergy_text_distance(typed, type->fields[i].name);
        nearest = distance < least ? type->fields[i].name : nearest;
        least = BG_MIN(least, distance);
    }
    return BG_FAIL(error, BERGY_INVALID_DATA,
                   "the table has no column '%s%s%.*s'; %s%s%s--schema-mode merge adds it", parent->path,
                   *parent->path ? "." : "", BG_SHOW(key), nearest ? "did you mean '" : "",
                   nearest ? nearest : "", nearest ? "'? If not, " : "");
}

static bergy_status match_fields(const bg_clues *clues, bg_binding *parent, bergy_error *error) {
    const bg_type *type = parent->field->type;
    const bg_shape *shape = parent->shape;
    for (const bg_shape *member = shape->fields; member < shape->fields + shape->field_count; member++) {
        if (member->is_unnamed && !member->has_text) {
            continue;
        }
        const bergy_field *field = bg_find_field_alike(type, member->name);
        if (!field) {
            return bg_fail_unknown_key(parent, member->name, error);
        }
        bg_binding *child = &parent->children[field - type->fields];
        if (child->shape && clues->delimiter) {
            return BG_FAIL(error, BERGY_INVALID_DATA, "'%.*s' and '%.*s' both name the column %s; rename one",
                           BG_SHOW(child->key), BG_SHOW(member->name), child->path);
        }
        child->shape = child->shape ? child->shape : member;
        child->key = child->shape->name;
    }
    return BERGY_OK;
}

static bergy_status bind_field(const bg_clues *clues, bg_binding *binding, bg_arena *arena,
                               bergy_error *error) {
    const bg_type *type = binding->field->type;
    const bg_shape *shape = binding->shape;
    binding->weight = 1;
    if (!bg_type_is_nested(type)) {
        return bg_choose_convention(clues, shape, type, &binding->convention, error);
    }

    bg_binding *children = binding->children = BG_NEW(arena, bg_binding, type->field_count);
    BG_TRY_ALLOC(children, error);
    for (size_t i = 0; i < type->field_count; i++) {
        const char *name = type->fields[i].name;
        const char *path = *binding->path ? bg_arena_format(arena, "%s.%s", binding->path, name) : name;
        BG_TRY_ALLOC(path, error);
        children[i] = (bg_binding){&type->fields[i], path, .key = bg_bytes_of_text(name)};
    }
    if (shape && type->id == BG_STRUCT) {
        BG_TRY(match_fields(clues, binding, error));
    } else if (shape) {
        children[type->field_count - 1].shape = shape->item;
    }
    for (size_t i = 0; i < type->field_count; i++) {
        BG_TRY(bind_field(clues, &children[i], arena, error));
        binding->weight += type->id == BG_STRUCT ? children[i].weight : 0;
    }
    return BERGY_OK;
}

bergy_status bg_bind_columns(const bg_clues *clues, const bg_type *columns, const bg_arrow_field *schema,
                             bg_arena *arena, bg_binding *root, bergy_error *error) {
    const bergy_field field = {.required = true, .name = "", .type = columns};
    *root = (bg_binding){bg_arena_copy(arena, &field, sizeof field), "", clues->columns};
    BG_TRY_ALLOC(root->field, error);
    BG_TRY(bind_field(clues, root, arena, error));

    for (size_t i = 0; i < columns->field_count; i++) {
        bg_binding *column = &root->children[i];
        column->filler = column->shape ? NULL : schema->children[i].filler;
        root->weight += column->filler ? column->filler->row_size / sizeof(int64_t) : 0;
        if (!column->shape && !column->filler && column->field->required && clues->columns->field_count > 0) {
            return BG_FAIL(error, BERGY_INVALID_DATA, "the required column %s is missing", column->path);
        }
    }
    return BERGY_OK;
}

static bergy_status read_either_way(const bg_type *type, bg_bytes text, bg_buffer *scratch, bg_value *value,
                                    bool *is_valid, bergy_error *error) {
    bg_value second = {0};
    const bool has_first = bg_read_spelling(type, text, BG_CONVENTION_FIRST, scratch, value);
    const bool has_second = bg_read_spelling(type, text, BG_CONVENTION_SECOND, scratch, &second);
    if (has_first && has_second && !bg_is_dotted_date(text) && bg_value_compare(type, value, &second) != 0) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "'%.*s' is ambiguous; give " BG_ASK_FOR_DATE_ORDER,
                       BG_SHOW(text));
    }
    *value = has_first ? *value : second;
    *is_valid = has_first || has_second;
    return BERGY_OK;
}

/* For a time that looks right. */
static const char *explain_misfit(const bg_type *type, bg_bytes text) {
    bg_instant instant;
    if ((type->id != BG_DATE && type->id != BG_TIMESTAMP && type->id != BG_TIMESTAMPTZ) ||
        !bg_parse_instant(text, &instant)) {
        return "";
    }
    if (instant.has_offset && type->id != BG_TIMESTAMPTZ) {
        return ": it has a time zone, and the column has none";
    }
    return instant.nanos % BG_NANOS_PER_MICRO != 0 ? ": it has digits beyond microseconds" : "";
}

bergy_status bg_read_value(const bg_binding *binding, bg_bytes text, bg_convention convention,
                           bg_buffer *scratch, bg_value *value, bergy_error *error) {
    const bg_type *type = binding->field->type;
    const bool may_be_empty = type->id == BG_BINARY || bg_type_is_shape(type);
    *value = (bg_value){.is_null = text.size == 0 ? !may_be_empty : bg_spells_null(text)};
    /* NumPy and pandas write this for whatever is missing. */
    value->is_null |= !bg_type_is_floating(type) && bg_equal_ignoring_case(text, "nan");
    if (value->is_null) {
        return BERGY_OK;
    }

    bool is_valid = false;
    if (convention == BG_CONVENTION_COUNT) {
        BG_TRY(read_either_way(type, text, scratch, value, &is_valid, error));
    } else if (type->id != BG_UNKNOWN && type->id != BG_VARIANT && !bg_type_is_nested(type)) {
        is_valid = bg_read_spelling(type, text, convention, scratch, value);
    }
    if (!is_valid) {
        char name[BG_TYPE_NAME_SIZE];
        BG_TRY(bg_buffer_check(scratch, error));
        return BG_FAIL(error, BERGY_INVALID_DATA, "'%.*s' is not a valid %s%s", BG_SHOW(text),
                       bg_type_name(type, name), explain_misfit(type, text));
    }
    return BERGY_OK;
}

bergy_status bg_append_checked(const bg_binding *binding, const bg_value *value, bg_appender *rows,
                               bergy_error *error) {
    if (value->is_null && binding->field->required) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "it is required, but has no value");
    }
    bg_append_value(rows, value);
    return BERGY_OK;
}
