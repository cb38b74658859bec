#include "spec/term.h"

#include "base/text.h"
#include "spec/schema.h"

static bg_bytes between(const char *start, const char *end) {
    return bg_trim(bg_bytes_of(start, (size_t)(end - start)));
}

/* Takes Spark's plurals, and the number before or after the column. */
static bergy_status parse_call(const char *term, bg_arena *arena, const char **column,
                               bg_transform *transform, bergy_error *error) {
    const char *open = strchr(term, '(');
    const char *close = strrchr(term, ')');
    bg_bytes function = between(term, open);
    function.size -= function.size > 0 && bg_to_lower(function.data[function.size - 1]) == 's';

    const char *comma = strchr(open, ',');
    bg_bytes name = between(open + 1, comma ? comma : close);
    bg_bytes number = comma ? between(comma + 1, close) : (bg_bytes){0};
    int64_t parsed;
    if (comma && bg_parse_int64(name, &parsed)) {
        const bg_bytes first = name;
        name = number;
        number = first;
    }

    const char *spelled = comma ? bg_arena_format(arena, "%.*s[%.*s]", BG_SHOW(function), BG_SHOW(number))
                                : bg_arena_copy(arena, function.data, function.size);
    *column = bg_arena_copy(arena, name.data, name.size);
    BG_TRY_ALLOC(spelled && *column, error);
    const bergy_status status = bg_transform_parse(spelled, arena, transform, error);
    if (status == BERGY_CORRUPT || (status == BERGY_OK && transform->kind == BG_UNKNOWN_TRANSFORM)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "'%s' is none of: column, year(column), month(column), day(column), hour(column), "
                       "bucket(N, column), truncate(N, column)",
                       term);
    }
    return status;
}

bergy_status bg_term_parse(const char *term, const bg_type *columns, bg_arena *arena,
                           const bergy_field **column, bg_transform *transform, bergy_error *error) {
    const bg_bytes trimmed = bg_trim(bg_bytes_of_text(term));
    const char *name = bg_arena_copy(arena, trimmed.data, trimmed.size);
    BG_TRY_ALLOC(name, error);

    *transform = (bg_transform){BG_IDENTITY, 0, bg_transform_kind_name(BG_IDENTITY)};
    if (bg_schema_find(columns, term, false, column, NULL) == BERGY_OK) {
        return BERGY_OK;
    }
    if (strchr(name, '(') && bg_text_ends_with(name, ")")) {
        BG_TRY(parse_call(name, arena, &name, transform, error));
    }
    return bg_schema_find(columns, name, false, column, error);
}

void bg_term_append(bg_buffer *text, const bg_type *columns, int32_t source_id,
                    const bg_transform *transform) {
    if (transform->parameter) {
        bg_buffer_append_format(text, "%s(%d, ", bg_transform_kind_name(transform->kind),
                                transform->parameter);
    } else if (transform->kind != BG_IDENTITY) {
        bg_buffer_append_format(text, "%s(", transform->name);
    }
    if (!bg_type_append_path(text, columns, source_id)) {
        bg_buffer_append_format(text, "dropped column %d", source_id);
    }
    bg_buffer_append(text, ")", transform->kind != BG_IDENTITY);
}

bergy_status bg_term_check(const bg_type *columns, const bergy_field *column, const bg_transform *transform,
                           bergy_error *error) {
    char type_name[BG_TYPE_NAME_SIZE];
    if (!bg_transform_accepts(transform, column->type)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the transform %s cannot take column %s, of type %s",
                       transform->name, column->name, bg_type_name(column->type, type_name));
    }
    if (!bg_schema_is_in_structs(columns, column->id)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "cannot partition or sort by %s, which is inside a list or map", column->name);
    }
    return BERGY_OK;
}
