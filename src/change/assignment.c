#include "change/assignment.h"

#include "column/conform.h"
#include "column/take.h"
#include "expr/filter.h"
#include "format/constant.h"
#include "spec/arrow_schema.h"
#include "spec/schema.h"

#include <inttypes.h>
#include <stdio.h>

/* Filters take a literal that lies between two of a type's values, drop the sign of zero, and read an integer
 * as days or microseconds. */
static bergy_status convert_exactly(const bergy_literal *literal, const bg_type *type, bg_arena *arena,
                                    bg_value *value, bergy_error *error) {
    char digits[sizeof "-9223372036854775808"];
    bergy_literal number = {BERGY_LITERAL_DECIMAL, .bytes = digits};
    if (literal->kind == BERGY_LITERAL_INTEGER && !bg_type_is_floating(type)) {
        number.byte_count = (size_t)snprintf(digits, sizeof digits, "%" PRId64, literal->integer);
        literal = &number;
    }

    bg_literal_fit fit;
    BG_TRY(bg_literal_convert(literal, bg_type_is_shape(type) ? bg_type_of(BG_BINARY) : type, arena, value,
                              &fit, error));
    if (bg_type_is_floating(type) && literal->kind == BERGY_LITERAL_DOUBLE && literal->real == 0) {
        value->real = literal->real;
    }

    const bool is_floored =
        fit == BG_FIT_JUST_ABOVE && literal->kind == BERGY_LITERAL_TIMESTAMP_NS && bg_type_per_second(type);
    const bool is_rounded = fit == BG_FIT_EXACT && bg_type_is_floating(type) &&
                            literal->kind == BERGY_LITERAL_INTEGER &&
                            (bg_int128)value->real != literal->integer;
    if ((fit == BG_FIT_EXACT && !is_rounded) || is_floored ||
        (fit == BG_FIT_NAN && bg_type_is_floating(type))) {
        return BERGY_OK;
    }
    char name[BG_TYPE_NAME_SIZE];
    return BG_FAIL(error, BERGY_INVALID_DATA, "the value does not fit the type %s", bg_type_name(type, name));
}

static bergy_status column_of_literal(const bergy_literal *literal, const bergy_field *field,
                                      const bg_arrow_field *arrow, bg_arena *arena, bg_column *column,
                                      bergy_error *error) {
    if ((unsigned)literal->kind > BERGY_LITERAL_TIMESTAMP_NS) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "%d is no kind of literal", (int)literal->kind);
    }
    bg_value value = {.is_null = true};
    if (literal->kind != BERGY_LITERAL_NULL) {
        BG_TRY(convert_exactly(literal, field->type, arena, &value, error));
    }
    return bg_constant_column(arrow, field->type, &value, 1, column, error);
}

static bergy_status take_only_row(bg_batch_source *source, bg_column *column, bergy_error *error) {
    bg_column batch = {0};
    bg_column rest = {0};
    bergy_status status;
    BG_TRY_OR_DONE(source->next(source, &batch, error));
    BG_TRY_OR_DONE(batch.length == 1 ? source->next(source, &rest, error) : BERGY_OK);
    if (batch.length != 1 || rest.length > 0) {
        status = BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a value's stream must have exactly one row");
        goto done;
    }
    *column = batch.children[0];
    batch.children[0] = (bg_column){0};

done:
    bg_column_release(&batch);
    bg_column_release(&rest);
    return status;
}

static bergy_status column_of_stream(struct ArrowArrayStream *row, bg_arrow_field arrow, bg_arena *arena,
                                     bg_column *column, bergy_error *error) {
    bg_arrow_field given;
    BG_TRY(bg_stream_schema(row, arena, &given, error));
    if (given.child_count != 1) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a value's stream must have exactly one column");
    }

    arrow.name = given.children->name;
    const bg_arrow_field wanted = {"", .type = BG_ARROW_STRUCT, .children = &arrow, .child_count = 1};
    bg_batch_source *source;
    BG_TRY(bg_conform_open(row, &wanted, &source, error));
    const bergy_status status = take_only_row(source, column, error);
    source->free(source);
    return status;
}

bergy_status bg_assignment_bind(const bergy_assignment *given, const bg_type *columns, bool ignore_case,
                                bg_arena *arena, bg_assignment *bound, bergy_error *error) {
    if (!given->column) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "an assignment needs a column");
    }
    BG_TRY(bg_schema_find(columns, given->column, ignore_case, &bound->field, error));
    if (!bg_schema_is_in_structs(columns, bound->field->id)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "column '%s' lies in a list or a map; set that as a whole", given->column);
    }

    bg_arrow_field arrow;
    BG_TRY(bg_field_to_arrow(bound->field, arena, &arrow, error));
    BG_TRY_IN(given->row
                  ? column_of_stream(given->row, arrow, arena, &bound->value, error)
                  : column_of_literal(&given->value, bound->field, &arrow, arena, &bound->value, error),
              error, "column '%s'", given->column);
    if (bound->field->required && !bg_column_is_valid(&bound->value, 0)) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "column '%s' is required, so it cannot be set to null",
                       given->column);
    }
    return BERGY_OK;
}

/* Makes a struct's null rows those of its fields instead. */
static bergy_status push_nulls_down(bg_column *parent, bergy_error *error) {
    for (size_t i = 0; parent->null_count > 0 && i < parent->child_count; i++) {
        bg_column *child = &parent->children[i];
        if (child->layout == BG_LAYOUT_NULL) {
            continue;
        }
        bg_column joined = {.length = child->length};
        uint8_t *validity = bg_column_new_validity(&joined);
        BG_TRY_ALLOC(validity, error);
        for (size_t row = 0; row < child->length; row++) {
            if (bg_column_is_valid(parent, row) && bg_column_is_valid(child, row)) {
                bg_set_bit(validity, row);
            }
        }
        bg_column_drop_validity(child);
        child->validity = validity;
        child->validity_block = joined.validity_block;
        bg_column_count_nulls(child);
    }
    bg_column_drop_validity(parent);
    return BERGY_OK;
}

bergy_status bg_assignment_apply(const bg_assignment *assignment, const bg_type *columns, bg_column *batch,
                                 bergy_error *error) {
    const int32_t id = assignment->field->id;
    const size_t length = batch->length;
    bg_column *column = batch;
    for (const bergy_field *field = NULL; !field || field->id != id; columns = field->type) {
        BG_TRY(push_nulls_down(column, error));
        field = bg_type_field_toward(columns, id);
        column = &column->children[field - columns->fields];
    }

    uint32_t *zeros = bg_calloc(length, sizeof *zeros);
    BG_TRY_ALLOC(zeros, error);
    bg_column_release(column);
    const bergy_status status = bg_column_take(&assignment->value, zeros, length, column, error);
    bg_free(zeros);
    return status;
}
