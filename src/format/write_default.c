#include "format/write_default.h"

#include "format/constant.h"
#include "spec/arrow_schema.h"

typedef struct default_filler {
    bg_filler filler;
    const bg_type *type;
    bg_arrow_field
        arrow; /* nullable throughout, so that a null struct's fields are null, as import has them */
    bg_value value;
    const char *lacking; /* a required field inside the value that has no default, or NULL */
} default_filler;

static bergy_status fill(const bg_filler *filler, size_t length, bg_column *column, bergy_error *error) {
    const default_filler *own = (const default_filler *)filler;
    if (own->lacking) {
        return BG_FAIL(error, BERGY_INVALID_DATA,
                       "the data lacks it, and its required field '%s' has no default", own->lacking);
    }
    return bg_constant_column(&own->arrow, own->type, &own->value, length, column, error);
}

static bg_value field_of_default(const bg_value *parent, const bergy_field *field) {
    for (size_t i = 0; i + 1 < parent->nested.count; i += 2) {
        if (parent->nested.items[i].integer == field->id) {
            return parent->nested.items[i + 1];
        }
    }
    return field->write_default ? *field->write_default : (bg_value){.is_null = true};
}

/* Gives every struct in the value all its fields, from their own defaults. False when out of memory. */
static bool complete(default_filler *own, const bg_type *type, bg_value *value, bg_arena *arena) {
    const bg_value_kind kind = bg_value_kind_of(type);
    if (value->is_null || kind != BG_KIND_NESTED) {
        own->filler.row_size +=
            !value->is_null && kind == BG_KIND_BYTES ? value->bytes.size : sizeof(int64_t);
        return true;
    }

    const bool is_struct = type->id == BG_STRUCT;
    const size_t count = is_struct ? type->field_count : value->nested.count;
    bg_value *items = BG_NEW(arena, bg_value, 2 * count);
    bg_value *next = items;
    for (size_t i = 0; items && i < count; i++, next++) {
        const bergy_field *field = &type->fields[i % type->field_count];
        if (is_struct) {
            next++->integer = field->id;
        }
        *next = is_struct ? field_of_default(value, field) : value->nested.items[i];
        own->lacking = next->is_null && field->required ? field->name : own->lacking;
        if (!complete(own, field->type, next, arena)) {
            return false;
        }
    }
    value->nested.items = items;
    value->nested.count = is_struct ? 2 * count : count;
    return items;
}

static bergy_status add_filler(const bergy_field *field, bg_arena *arena, bg_arrow_field *arrow,
                               bergy_error *error) {
    default_filler *own = BG_NEW(arena, default_filler, 1);
    BG_TRY_ALLOC(own, error);
    *own = (default_filler){{fill}, field->type, .value = *field->write_default};
    BG_TRY_ALLOC(complete(own, field->type, &own->value, arena), error);
    BG_TRY(bg_field_to_arrow(field, arena, &own->arrow, error));
    bg_arrow_field_make_nullable(&own->arrow);
    arrow->filler = &own->filler;
    return BERGY_OK;
}

static bergy_status add_fillers(const bg_type *type, bg_arena *arena, bg_arrow_field *arrow,
                                bergy_error *error) {
    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        if (field->write_default && !field->write_default->is_null && !bg_type_is_opaque(field->type)) {
            BG_TRY(add_filler(field, arena, &arrow->children[i], error));
        }
        BG_TRY(add_fillers(field->type, arena, &arrow->children[i], error));
    }
    return BERGY_OK;
}

bergy_status bg_struct_to_arrow_with_defaults(const bg_type *type, bg_arena *arena, bg_arrow_field *arrow,
                                              bergy_error *error) {
    BG_TRY(bg_struct_to_arrow(type, arena, arrow, error));
    return add_fillers(type, arena, arrow, error);
}
