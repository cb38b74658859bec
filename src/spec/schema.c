#include "spec/schema.h"

#include <bergy/text.h>

#include "base/text.h"
#include "spec/metadata_columns.h"

#define MOST_COLUMNS_LISTED 30

typedef struct search {
    bool ignore_case;
    const bergy_field *found;
    size_t count;
} search;

/* What follows the field's name at the start of `name`, or NULL. */
static const char *after_name(const char *name, const char *field_name, bool ignore_case) {
    const size_t size = strlen(field_name);
    if (ignore_case) {
        return bg_equal_ignoring_case(bg_bytes_of(name, strnlen(name, size)), field_name) ? name + size
                                                                                          : NULL;
    }
    return bg_text_after(name, field_name);
}

/* A field's own name may hold dots, so several may fit. */
static void search_fields(const bg_type *type, const char *name, search *state) {
    const size_t count_before = state->count;
    for (size_t i = 0; i < type->field_count; i++) {
        const char *rest = after_name(name, type->fields[i].name, state->ignore_case);
        if (rest && !*rest) {
            state->found = &type->fields[i];
            state->count++;
        } else if (rest && *rest == '.') {
            search_fields(type->fields[i].type, rest + 1, state);
        }
    }

    if (state->count == count_before && (type->id == BG_LIST || type->id == BG_MAP)) {
        const bg_type *item = type->fields[type->field_count - 1].type;
        if (item->id == BG_STRUCT) {
            search_fields(item, name, state);
        }
    }
}

typedef struct guess {
    const char *typed;
    size_t distance;
    bg_buffer path;
    bg_buffer question;
} guess;

static void guess_field(const bg_type *type, guess *state) {
    const size_t start = state->path.size;
    for (const bergy_field *field = type->fields; field < type->fields + type->field_count; field++) {
        state->path.size = start;
        bg_buffer_append(&state->path, field->name, strlen(field->name) + 1);
        if (state->path.failed) {
            return;
        }
        const char *path = (const char *)state->path.data;
        const size_t distance = bergy_text_distance(state->typed, path);
        if (distance < state->distance) {
            state->distance = distance;
            state->question.size = 0;
            bg_buffer_append_format(&state->question, "; did you mean '%s'?", path);
        }
        state->path.data[state->path.size - 1] = '.';
        if (bg_type_is_nested(field->type)) {
            guess_field(field->type, state);
        }
    }
}

static bergy_status fail_missing(const bg_type *columns, const char *name, bergy_error *error) {
    size_t count = columns->field_count;
    while (count > 0 && bg_is_metadata_id(columns->fields[count - 1].id)) {
        count--;
    }
    bg_buffer list = {0};
    for (size_t i = 0; i < BG_MIN(count, MOST_COLUMNS_LISTED); i++) {
        bg_buffer_append_format(&list, "%s%s", i ? ", " : "", columns->fields[i].name);
    }
    bg_buffer_append_text(&list, count > MOST_COLUMNS_LISTED ? ", ..." : "");

    guess closest = {name, SIZE_MAX};
    guess_field(columns, &closest);
    if (closest.question.size > 0) {
        bg_buffer_append(&list, closest.question.data, closest.question.size);
    }
    bg_buffer_release(&closest.question);
    bg_buffer_release(&closest.path);

    bg_error_set(error, BERGY_INVALID_ARGUMENT, "Could not find field with name %s; the columns are: %.*s",
                 name, (int)list.size, list.size ? (const char *)list.data : "");
    bg_buffer_release(&list);
    return BERGY_INVALID_ARGUMENT;
}

bergy_status bg_schema_find(const bg_type *columns, const char *name, bool ignore_case,
                            const bergy_field **field, bergy_error *error) {
    search state = {0};
    search_fields(columns, name, &state);
    if (!state.found && ignore_case) {
        state.ignore_case = true;
        search_fields(columns, name, &state);
    }

    if (state.count > 1) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the name %s fits several columns", name);
    }
    *field = state.found;
    return state.found ? BERGY_OK : fail_missing(columns, name, error);
}

bool bg_schema_is_in_structs(const bg_type *columns, int32_t id) {
    const bergy_field *field = columns->id == BG_STRUCT ? bg_type_field_toward(columns, id) : NULL;
    return field && (field->id == id || bg_schema_is_in_structs(field->type, id));
}

bool bg_schema_is_identifier(const bg_schema *schema, int32_t id) {
    for (size_t i = 0; i < schema->identifier_field_count; i++) {
        if (schema->identifier_field_ids[i] == id) {
            return true;
        }
    }
    return false;
}

static bool can_identify(const bg_type *columns, const bergy_field *column) {
    for (const bergy_field *field; (field = bg_type_field_toward(columns, column->id));
         columns = field->type) {
        if (!field->required || columns->id != BG_STRUCT) {
            return false;
        }
    }
    return !bg_type_is_nested(column->type) && !bg_type_is_floating(column->type) &&
           column->type->id != BG_VARIANT;
}

bergy_status bg_schema_check_identifiers(const bg_schema *schema, bergy_error *error) {
    for (size_t i = 0; i < schema->identifier_field_count; i++) {
        const bergy_field *column = bg_type_find_field(schema->root.type, schema->identifier_field_ids[i]);
        if (column && !can_identify(schema->root.type, column)) {
            return BG_FAIL(
                error, BERGY_INVALID_ARGUMENT,
                "%s cannot be an identifier field: those are required, primitive, not floating-point, "
                "and in no list, map or optional struct",
                column->name);
        }
    }
    return BERGY_OK;
}

typedef struct pruner {
    const bergy_field **chosen;
    size_t count;
    bg_arena *arena;
    bergy_error *error;
} pruner;

/* Sets the copy's type to NULL when nothing of the field is chosen. */
static bergy_status prune_field(const pruner *state, const bergy_field *field, bergy_field *copy) {
    *copy = *field;
    for (size_t i = 0; i < state->count; i++) {
        if (state->chosen[i] == field) {
            return BERGY_OK;
        }
    }

    const bg_type *type = field->type;
    copy->type = NULL;
    if (!bg_type_is_nested(type)) {
        return BERGY_OK;
    }
    bg_type *pruned = bg_arena_copy(state->arena, type, sizeof *type);
    bergy_field *fields = BG_NEW(state->arena, bergy_field, type->field_count);
    BG_TRY_ALLOC(pruned && fields, state->error);
    pruned->fields = fields;
    pruned->field_count = 0;

    for (size_t i = 0; i < type->field_count; i++) {
        bergy_field *child = &fields[pruned->field_count];
        BG_TRY(prune_field(state, &type->fields[i], child));
        copy->type = child->type ? pruned : copy->type;
        /* A map needs its whole key, and some value. */
        if (type->id == BG_MAP && (i == 0 || !child->type)) {
            *child = type->fields[i];
        }
        pruned->field_count += child->type != NULL;
    }
    return BERGY_OK;
}

static void order_as_chosen(const pruner *state, const bg_type *columns, const bg_type *selected) {
    bergy_field *fields = (bergy_field *)selected->fields;
    size_t placed = 0;
    for (size_t i = 0; i < state->count; i++) {
        const int32_t id = bg_type_field_toward(columns, state->chosen[i]->id)->id;
        for (size_t at = placed; at < selected->field_count; at++) {
            if (fields[at].id == id) {
                const bergy_field moved = fields[at];
                fields[at] = fields[placed];
                fields[placed++] = moved;
                break;
            }
        }
    }
}

bergy_status bg_schema_select(const bg_type *columns, const bg_column_choice *selection, bg_arena *arena,
                              const bg_type **selected, bergy_error *error) {
    bg_type *shown = bg_arena_copy(arena, columns, sizeof *columns);
    pruner state = {BG_NEW(arena, const bergy_field *, selection->count + columns->field_count), 0, arena,
                    error};
    BG_TRY_ALLOC(shown && state.chosen, error);
    shown->field_count -= selection->hidden_count;
    if (selection->count == 0 || (selection->count == 1 && strcmp(selection->names[0], "*") == 0)) {
        *selected = shown;
        return BERGY_OK;
    }

    bool has_star = false;
    for (size_t i = 0; i < selection->count; i++) {
        if (strcmp(selection->names[i], "*") != 0) {
            BG_TRY(bg_schema_find(columns, selection->names[i], selection->ignore_case,
                                  &state.chosen[state.count++], error));
            continue;
        }
        for (size_t column = 0; !has_star && column < shown->field_count; column++) {
            state.chosen[state.count++] = &columns->fields[column];
        }
        has_star = true;
    }

    const bergy_field root = bg_root_field(columns);
    bergy_field pruned;
    BG_TRY(prune_field(&state, &root, &pruned));
    if (selection->keep_order && pruned.type) {
        order_as_chosen(&state, columns, pruned.type);
    }
    *selected = pruned.type ? pruned.type : shown;
    return BERGY_OK;
}

bergy_status bg_schema_assign_ids(const bg_type *type, int32_t *last_id, bg_arena *arena,
                                  const bg_type **copy, bergy_error *error) {
    *copy = type;
    if (!bg_type_is_nested(type)) {
        return BERGY_OK;
    }
    bg_type *renumbered = bg_arena_copy(arena, type, sizeof *type);
    bergy_field *fields = bg_arena_copy(arena, type->fields, type->field_count * sizeof *fields);
    BG_TRY_ALLOC(renumbered && fields, error);
    renumbered->fields = fields;
    *copy = renumbered;

    for (size_t i = 0; i < type->field_count; i++) {
        fields[i].id = ++*last_id;
        if (fields[i].required && fields[i].type->id == BG_UNKNOWN) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "%s has no type yet, so it cannot be required",
                           fields[i].name);
        }
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(fields[earlier].name, fields[i].name) == 0) {
                return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "two columns have the name '%s'",
                               fields[i].name);
            }
        }
    }
    for (size_t i = 0; i < type->field_count; i++) {
        BG_TRY(bg_schema_assign_ids(type->fields[i].type, last_id, arena, &fields[i].type, error));
    }
    return BERGY_OK;
}

const bergy_field *bg_schema_follow(const bg_type *original, const bg_type *copy, int32_t id) {
    const bergy_field *field = bg_type_field_toward(original, id);
    if (!field) {
        return NULL;
    }
    const bergy_field *twin = &copy->fields[field - original->fields];
    return field->id == id ? twin : bg_schema_follow(field->type, twin->type, id);
}

const bg_type *bg_schema_include(const bg_type *part, const bg_type *whole, int32_t id, bg_arena *arena) {
    static const bg_type no_fields = {BG_STRUCT};
    part = part ? part : &no_fields;
    const bergy_field *wanted = bg_type_field_toward(whole, id);
    size_t index = 0;
    while (index < part->field_count && part->fields[index].id != wanted->id) {
        index++;
    }

    const bool is_new = index == part->field_count;
    bergy_field field = is_new ? *wanted : part->fields[index];
    field.type = is_new && field.type->id == BG_STRUCT ? &no_fields : field.type;
    field.type = wanted->id == id ? field.type : bg_schema_include(field.type, wanted->type, id, arena);
    if (!is_new && field.type == part->fields[index].type) {
        return part;
    }

    bg_type *grown = BG_NEW(arena, bg_type, 1);
    bergy_field *fields = bg_arena_extend(arena, part->fields, part->field_count, sizeof *fields);
    if (!grown || !fields || !field.type) {
        return NULL;
    }
    fields[index] = field;
    *grown = (bg_type){BG_STRUCT, .fields = fields, .field_count = part->field_count + is_new};
    return grown;
}
