/* Transforms of literals, for callers. */
#include <bergy/transform.h>

#include "expr/filter.h"
#include "spec/data_file.h"
#include "spec/type_text.h"

typedef struct typed_transform {
    bg_arena arena;
    bg_transform transform;
    const bg_type *source;
} typed_transform;

static bergy_status parse(const char *transform, const char *type, typed_transform *parsed,
                          bergy_error *error) {
    BG_TRY(bg_error_blame_argument(bg_transform_parse(transform, &parsed->arena, &parsed->transform, error),
                                   error, "the transform"));
    BG_TRY(bg_type_from_text(type, &parsed->arena, &parsed->source, error));
    if (parsed->transform.kind == BG_UNKNOWN_TRANSFORM ||
        !bg_transform_accepts(&parsed->transform, parsed->source)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the transform %s does not take the type %s", transform,
                       type);
    }
    return BERGY_OK;
}

bergy_status bergy_transform_result_type(const char *transform, const char *type, char **result_type,
                                         bergy_error *error) {
    typed_transform parsed = {0};
    bergy_status status = parse(transform, type, &parsed, error);
    if (status == BERGY_OK) {
        bg_buffer name = {0};
        bg_type_append_name(&name, bg_transform_result_type(&parsed.transform, parsed.source));
        *result_type = bg_buffer_detach(&name);
        status = *result_type ? BERGY_OK : BG_FAIL_MEMORY(error);
    }
    bg_arena_release(&parsed.arena);
    return status;
}

static bergy_status apply(typed_transform *parsed, const bergy_literal *given, char *scratch,
                          bergy_literal *result, bergy_error *error) {
    *result = (bergy_literal){BERGY_LITERAL_NULL};
    if (given->kind == BERGY_LITERAL_NULL || parsed->transform.kind == BG_VOID) {
        return BERGY_OK;
    }
    if ((unsigned)given->kind > BERGY_LITERAL_TIMESTAMP_NS) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "%d is no kind of literal", (int)given->kind);
    }
    const bg_type_id id = parsed->source->id;
    if (given->kind == BERGY_LITERAL_STRING && (id == BG_BINARY || id == BG_FIXED)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a binary value is given as bytes, not as text");
    }

    bg_value value;
    bg_literal_fit fit;
    BG_TRY(bg_literal_convert(given, parsed->source, &parsed->arena, &value, &fit, error));
    const bool is_real = bg_type_is_floating(parsed->source) && given->kind == BERGY_LITERAL_DOUBLE;
    if (is_real && (fit == BG_FIT_NAN || given->real == 0)) {
        /* Filters have no NaN, and no sign on zero. */
        value = (bg_value){.real = given->real};
    } else if (fit != BG_FIT_EXACT) {
        char name[BG_TYPE_NAME_SIZE];
        return BG_FAIL(error, BERGY_INVALID_DATA, "the type %s has no such value",
                       bg_type_name(parsed->source, name));
    }

    const bg_type *type = bg_transform_result_type(&parsed->transform, parsed->source);
    value = bg_transform_apply(&parsed->transform, parsed->source, &value);
    *result = bg_value_to_literal(type, &value, scratch);
    /* Those bytes are the arena's. But for a UUID read from text, they are the start of the caller's. */
    if (result->kind == BERGY_LITERAL_UUID) {
        result->bytes = memcpy(scratch, value.bytes.data, value.bytes.size);
    } else if (bg_value_kind_of(type) == BG_KIND_BYTES) {
        result->bytes = given->bytes;
    }
    return BERGY_OK;
}

bergy_status bergy_transform_apply(const char *transform, const char *type, const bergy_literal *value,
                                   char scratch[BERGY_LITERAL_SCRATCH_SIZE], bergy_literal *result,
                                   bergy_error *error) {
    typed_transform parsed = {0};
    bergy_status status = parse(transform, type, &parsed, error);
    if (status == BERGY_OK) {
        status = apply(&parsed, value, scratch, result, error);
    }
    bg_arena_release(&parsed.arena);
    return status;
}
