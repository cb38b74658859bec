/* Comparing columns with the expected ones, by name. */
#include "audit/subject.h"
#include "spec/type_text.h"

typedef struct comparison {
    bg_buffer *differences;
    int64_t *count;
    bg_buffer path;
} comparison;

/* Starts a sentence about the field at the path. */
static void note(const comparison *state, const char *predicate) {
    bg_buffer_append_text(state->differences, (*state->count)++ ? "; " : "");
    bg_buffer_append(state->differences, state->path.data, state->path.size);
    bg_buffer_append_text(state->differences, predicate);
}

/* Returns the size to which to cut the path back. */
static size_t enter(comparison *state, const bergy_field *field) {
    const size_t size = state->path.size;
    bg_buffer_append_format(&state->path, "%s%s", size ? "." : "", field->name);
    return size;
}

static void compare_fields(comparison *state, const bg_type *actual, const bg_type *expected);

static void compare_field(comparison *state, const bergy_field *actual, const bergy_field *expected) {
    if (!actual) {
        note(state, " is missing");
        return;
    }
    if (expected->required && !actual->required) {
        note(state, " is optional, not required");
    }
    if (bg_type_is_nested(actual->type) && actual->type->id == expected->type->id) {
        compare_fields(state, actual->type, expected->type);
    } else if (bg_type_is_nested(actual->type) || bg_type_is_nested(expected->type) ||
               !bg_type_reads_as(actual->type, expected->type) ||
               !bg_type_reads_as(expected->type, actual->type)) {
        note(state, " is ");
        bg_type_append_name(state->differences, actual->type);
        bg_buffer_append_text(state->differences, ", not ");
        bg_type_append_name(state->differences, expected->type);
    }
}

static void compare_fields(comparison *state, const bg_type *actual, const bg_type *expected) {
    for (size_t i = 0; i < expected->field_count; i++) {
        const size_t size = enter(state, &expected->fields[i]);
        compare_field(state, bg_type_field_named(actual, expected->fields[i].name), &expected->fields[i]);
        state->path.size = size;
    }
    for (size_t i = 0; i < actual->field_count; i++) {
        if (!bg_type_field_named(expected, actual->fields[i].name)) {
            const size_t size = enter(state, &actual->fields[i]);
            note(state, " is not expected");
            state->path.size = size;
        }
    }
}

static bergy_status read_expected(bg_check_run *run, const bg_type **expected) {
    if (run->check.arrow_schema) {
        bg_arrow_field arrow;
        BG_TRY(bg_arrow_field_import(run->check.arrow_schema, &run->arena, &arrow, run->error));
        return bg_subject_columns_from_arrow(run, &arrow, expected);
    }
    BG_TRY(bg_type_from_text(run->check.schema, &run->arena, expected, run->error));
    return (*expected)->id == BG_STRUCT
               ? BERGY_OK
               : BG_FAIL(run->error, BERGY_INVALID_ARGUMENT, "the expected schema is no struct");
}

bergy_status bg_check_schema(bg_check_run *run, bg_buffer *differences) {
    const bg_type *expected;
    BG_TRY(read_expected(run, &expected));
    comparison state = {differences, &run->finding->result.count};
    compare_fields(&state, run->columns, expected);
    const bergy_status status = bg_buffer_check(&state.path, run->error);
    bg_buffer_release(&state.path);
    return status;
}
