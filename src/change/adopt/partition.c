/* A partition value comes from the bounds where they decide it, and else from the rows. For a column that the
 * file lacks it comes from a folder in Hive's style, key=value, and else from the column's default. */
#include "change/adopt/adoption.h"

#include "base/text.h"
#include "spec/arrow_schema.h"
#include "spec/value_text.h"
#include "write/partitioner.h"

#define HIVE_NULL "__HIVE_DEFAULT_PARTITION__"

/* Undoes %XX. Unlike in a form, a plus is itself. NULL when out of memory. */
static char *unescape(const char *start, const char *end, bg_arena *arena, size_t *size) {
    char *text = BG_NEW(arena, char, (size_t)(end - start) + 1);
    for (*size = 0; text && start < end; (*size)++) {
        const bool is_escape = *start == '%' && end - start > 2 &&
                               bg_parse_hex(bg_bytes_of(start + 1, 2), (uint8_t *)text + *size);
        if (!is_escape) {
            text[*size] = *start;
        }
        start += is_escape ? strlen("%XX") : 1;
    }
    return text;
}

/* The value of the innermost folder that is named for the field or for its column; or no bytes. */
static bergy_status find_folder(const bg_adoption *adoption, const bg_partition_field *field,
                                const char *column, bg_bytes *value, bergy_error *error) {
    *value = (bg_bytes){0};
    for (const char *start = adoption->file->path, *end; (end = strchr(start, '/')); start = end + 1) {
        const char *equals = memchr(start, '=', (size_t)(end - start));
        size_t size = 0;
        const char *key = equals ? unescape(start, equals, adoption->arena, &size) : "";
        BG_TRY_ALLOC(key, error);
        if (equals && (strcmp(key, field->name) == 0 || strcmp(key, column) == 0)) {
            value->data = (uint8_t *)unescape(equals + 1, end, adoption->arena, &value->size);
            BG_TRY_ALLOC(value->data, error);
        }
    }
    return BERGY_OK;
}

static bergy_status parse_folder(const bg_type *type, bg_bytes text, bg_arena *arena, bg_value *value,
                                 bergy_error *error) {
    const bool is_text = type->id == BG_STRING || type->id == BG_BINARY;
    *value = (bg_value){.is_null = true};
    if (bg_bytes_equal(text, bg_bytes_of_text(HIVE_NULL)) ||
        (!is_text && bg_equal_ignoring_case(text, "null"))) {
        return BERGY_OK;
    }
    if (is_text) {
        *value = (bg_value){.bytes = text};
        return type->id == BG_BINARY || bg_utf8_is_valid(text)
                   ? BERGY_OK
                   : BG_FAIL(error, BERGY_INVALID_DATA, "it is not UTF-8");
    }
    return bg_value_parse(type, text, arena, value, error);
}

/* What an identity field's column holds if the file lacks it. */
static bergy_status read_stand_in(const bg_adoption *adoption, const bg_partition_field *field,
                                  bg_value *value, bergy_error *error) {
    const bergy_field *column =
        bg_type_find_field(adoption->adopter->settings.request.schema, field->source_id);
    bg_bytes text;
    BG_TRY(find_folder(adoption, field, column->name, &text, error));
    if (!text.data) {
        *value = column->initial_default ? *column->initial_default : (bg_value){.is_null = true};
        return BERGY_OK;
    }
    BG_TRY_IN(parse_folder(column->type, text, adoption->arena, value, error), error, "the folder for '%s'",
              field->name);
    return BERGY_OK;
}

/* A bad folder is no error yet, since the file may have the column. */
bergy_status bg_adopt_guess_partition(const bg_adoption *adoption, bergy_error *error) {
    const bg_partition_spec *spec = adoption->file->spec;
    for (size_t i = 0; i < spec->field_count; i++) {
        bg_value *value = &adoption->partition[i];
        *value = (bg_value){.is_null = true};
        const bergy_status status = spec->fields[i].transform.kind == BG_IDENTITY
                                        ? read_stand_in(adoption, &spec->fields[i], value, NULL)
                                        : BERGY_OK;
        BG_TRY_ALLOC(status != BERGY_NO_MEMORY, error);
        if (status != BERGY_OK) {
            *value = (bg_value){0};
        }
    }
    return BERGY_OK;
}

/* The field's node, or the constant that it lies in. */
static const bg_output_node *find_node(const bg_output_node *node, int32_t id) {
    const bergy_field *field = NULL;
    while (node->stored && (!field || field->id != id)) {
        field = bg_type_field_toward(node->type, id);
        node = &node->children[field - node->type->fields];
    }
    return node;
}

/* Bounds say nothing of NaN, and too little of the two zeros. */
static bool decide_by_footer(const bg_adoption *adoption, const bg_partition_field *field,
                             const bg_output_node *node, bg_value *value) {
    const bg_footer_summary known = bg_summarise_column(adoption, node);
    if (known.null_count == adoption->file->record_count) {
        *value = (bg_value){.is_null = true};
        return true;
    }
    if (known.null_count != 0 || !known.has_bounds || bg_type_is_floating(node->type)) {
        return false;
    }

    *value = bg_transform_apply(&field->transform, node->type, &known.lower);
    const bg_value last = bg_transform_apply(&field->transform, node->type, &known.upper);
    return field->transform.kind == BG_BUCKET ? bg_value_compare(node->type, &known.lower, &known.upper) == 0
                                              : bg_value_compare(field->result_type, value, &last) == 0;
}

typedef struct search {
    const bg_partition_field *field;
    const bg_type *projection;
    bg_arena *arena;
    bool has_value;
    bg_value value;
} search;

static bergy_status fail_as_spanning(const search *found, const bg_value *other, bergy_error *error) {
    bg_buffer values = {0};
    bg_partition_append_value(&values, found->field, &found->value);
    bg_buffer_append_text(&values, " and ");
    bg_partition_append_value(&values, found->field, other);
    const char *text = bg_buffer_move_to_arena(&values, found->arena);
    BG_TRY_ALLOC(text, error);
    return BG_FAIL(error, BERGY_INVALID_DATA,
                   "its rows lie in more than one partition, with %s as '%s'; load the file instead", text,
                   found->field->name);
}

static bergy_status compare_rows(void *context, bg_column *batch, bergy_error *error) {
    search *found = context;
    const bg_type *type = found->field->result_type;
    const bg_column *source = bg_find_source_column(found->projection, batch, found->field->source_id);
    for (size_t row = 0; row < batch->length; row++) {
        const bg_value value = bg_partition_value_at(found->field, source, row);
        if (!found->has_value) {
            found->has_value = true;
            found->value = value;
            BG_TRY_ALLOC(bg_value_keep(type, &found->value, found->arena), error);
        } else if (bg_value_compare_nulls_first(type, &value, &found->value) != 0) {
            return fail_as_spanning(found, &value, error);
        }
    }
    return BERGY_OK;
}

/* As nullable, so that a field of a null struct is null. With no rows, the value stays as it was guessed. */
static bergy_status decide_by_rows(const bg_adoption *adoption, const bg_partition_field *field,
                                   bg_value *value, bergy_error *error) {
    const bg_type *projection =
        bg_schema_include(NULL, adoption->plan.root.type, field->source_id, adoption->arena);
    BG_TRY_ALLOC(projection, error);
    bg_arrow_field output;
    BG_TRY(bg_struct_to_arrow(projection, adoption->arena, &output, error));
    bg_arrow_field_make_nullable(output.children);

    search found = {field, projection, adoption->arena, .value = *value};
    BG_TRY(bg_adopt_read(adoption, projection, &output, compare_rows, &found, error));
    *value = found.value;
    return BERGY_OK;
}

static bergy_status decide(const bg_adoption *adoption, const bg_partition_field *field, bg_value *value,
                           bergy_error *error) {
    const bg_output_node *node = find_node(&adoption->plan.root, field->source_id);
    if (node->stored && decide_by_footer(adoption, field, node, value)) {
        BG_TRY_ALLOC(bg_value_keep(field->result_type, value, adoption->arena), error);
        return BERGY_OK;
    }
    if (!node->stored && node->parent == &adoption->plan.root && !bg_type_is_nested(node->type)) {
        *value = bg_transform_apply(&field->transform, node->type, &node->constant);
        return BERGY_OK;
    }
    return decide_by_rows(adoption, field, value, error);
}

bergy_status bg_adopt_find_partition(const bg_adoption *adoption, bergy_error *error) {
    const bg_partition_spec *spec = adoption->file->spec;
    for (size_t i = 0; i < spec->field_count; i++) {
        const bg_partition_field *field = &spec->fields[i];
        if (field->transform.kind == BG_IDENTITY &&
            !find_node(&adoption->plan.root, field->source_id)->stored) {
            BG_TRY(read_stand_in(adoption, field, &adoption->partition[i], error));
        }
    }
    for (size_t i = 0; i < spec->field_count; i++) {
        if (spec->fields[i].transform.kind != BG_VOID) {
            BG_TRY(decide(adoption, &spec->fields[i], &adoption->partition[i], error));
        }
    }
    return BERGY_OK;
}
