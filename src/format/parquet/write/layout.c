#include "format/parquet/write/layout.h"

#include "base/calendar.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "format/parquet/write/thrift.h"
#include "spec/metadata_columns.h"

#define MAX_INT32_PRECISION 9
#define MAX_INT64_PRECISION 18
#define DEFAULT_FALSE_POSITIVE_RATE 0.01
#define NO_CONVERTED_TYPE (-1)
#define VARIANT_VERSION 1

typedef struct parquet_form {
    bg_parquet_type physical_type;
    size_t width;
    bg_logical_type logical_type;
    int converted_type;
} parquet_form;

/* As in Java, timestamps with no zone have the old annotation too, for readers that know no other. */
static const parquet_form FORMS[] = {
    [BG_BOOLEAN] = {BG_PARQUET_BOOLEAN, 0, BG_LOGICAL_NONE, NO_CONVERTED_TYPE},
    [BG_INT] = {BG_PARQUET_INT32, 4, BG_LOGICAL_NONE, NO_CONVERTED_TYPE},
    [BG_LONG] = {BG_PARQUET_INT64, 8, BG_LOGICAL_NONE, NO_CONVERTED_TYPE},
    [BG_FLOAT] = {BG_PARQUET_FLOAT, 4, BG_LOGICAL_NONE, NO_CONVERTED_TYPE},
    [BG_DOUBLE] = {BG_PARQUET_DOUBLE, 8, BG_LOGICAL_NONE, NO_CONVERTED_TYPE},
    [BG_DATE] = {BG_PARQUET_INT32, 4, BG_LOGICAL_DATE, BG_CONVERTED_DATE},
    [BG_TIME] = {BG_PARQUET_INT64, 8, BG_LOGICAL_TIME, BG_CONVERTED_TIME_MICROS},
    [BG_TIMESTAMP] = {BG_PARQUET_INT64, 8, BG_LOGICAL_TIMESTAMP, BG_CONVERTED_TIMESTAMP_MICROS},
    [BG_TIMESTAMPTZ] = {BG_PARQUET_INT64, 8, BG_LOGICAL_TIMESTAMP, BG_CONVERTED_TIMESTAMP_MICROS},
    [BG_TIMESTAMP_NS] = {BG_PARQUET_INT64, 8, BG_LOGICAL_TIMESTAMP, NO_CONVERTED_TYPE},
    [BG_TIMESTAMPTZ_NS] = {BG_PARQUET_INT64, 8, BG_LOGICAL_TIMESTAMP, NO_CONVERTED_TYPE},
    [BG_STRING] = {BG_PARQUET_BYTE_ARRAY, 0, BG_LOGICAL_STRING, BG_CONVERTED_UTF8},
    [BG_UUID] = {BG_PARQUET_FIXED_LEN_BYTE_ARRAY, BG_UUID_SIZE, BG_LOGICAL_UUID, NO_CONVERTED_TYPE},
    [BG_BINARY] = {BG_PARQUET_BYTE_ARRAY, 0, BG_LOGICAL_NONE, NO_CONVERTED_TYPE},
    [BG_DECIMAL] = {BG_PARQUET_FIXED_LEN_BYTE_ARRAY, 0, BG_LOGICAL_DECIMAL, BG_CONVERTED_DECIMAL},
    [BG_FIXED] = {BG_PARQUET_FIXED_LEN_BYTE_ARRAY, 0, BG_LOGICAL_NONE, NO_CONVERTED_TYPE},
    [BG_GEOMETRY] = {BG_PARQUET_BYTE_ARRAY, 0, BG_LOGICAL_GEOMETRY, NO_CONVERTED_TYPE},
    [BG_GEOGRAPHY] = {BG_PARQUET_BYTE_ARRAY, 0, BG_LOGICAL_GEOGRAPHY, NO_CONVERTED_TYPE},
    [BG_VARIANT] = {BG_PARQUET_BYTE_ARRAY, 0, BG_LOGICAL_VARIANT, NO_CONVERTED_TYPE},
    [BG_STRUCT] = {.converted_type = NO_CONVERTED_TYPE},
    [BG_LIST] = {.logical_type = BG_LOGICAL_LIST, .converted_type = BG_CONVERTED_LIST},
    [BG_MAP] = {.logical_type = BG_LOGICAL_MAP, .converted_type = BG_CONVERTED_MAP},
};

typedef struct builder {
    const bg_parquet_options *options;
    bg_arena *arena;
    bg_parquet_layout *layout;
    bg_buffer elements;
    bg_leaf_step steps[BG_MAX_TYPE_DEPTH + 2];
} builder;

static parquet_form form_of(const bg_type *type) {
    parquet_form form = FORMS[type->id];
    if (type->id == BG_FIXED) {
        form.width = type->length;
    } else if (type->id == BG_DECIMAL && type->precision > MAX_INT64_PRECISION) {
        form.width = bg_decimal_size_for_precision(type->precision);
    } else if (type->id == BG_DECIMAL) {
        const parquet_form *whole = &FORMS[type->precision > MAX_INT32_PRECISION ? BG_LONG : BG_INT];
        form.physical_type = whole->physical_type;
        form.width = whole->width;
    }
    return form;
}

/* Negative for one that Parquet does not have. */
static int32_t algorithm_number(const bg_type *type) {
    for (int32_t number = 0; bg_edge_algorithm_name(number); number++) {
        if (!type->algorithm ||
            bg_equal_ignoring_case(bg_bytes_of_text(type->algorithm), bg_edge_algorithm_name(number))) {
            return number;
        }
    }
    return -1;
}

static void put_logical_type(bg_thrift_writer *element, const bg_type *type, bg_logical_type logical_type) {
    bg_thrift_writer choices = bg_thrift_put_struct(element, BG_PQ_ELEMENT_LOGICAL_TYPE);
    bg_thrift_writer member = bg_thrift_put_struct(&choices, (int)logical_type);
    if (logical_type == BG_LOGICAL_DECIMAL) {
        bg_thrift_put_i32(&member, BG_PQ_DECIMAL_SCALE, type->scale);
        bg_thrift_put_i32(&member, BG_PQ_DECIMAL_PRECISION, type->precision);
    } else if (logical_type == BG_LOGICAL_VARIANT) {
        bg_thrift_put_header(&member, BG_PQ_VARIANT_SPECIFICATION_VERSION, BG_THRIFT_BYTE);
        bg_buffer_append_byte(member.to, VARIANT_VERSION);
    } else if (logical_type == BG_LOGICAL_GEOMETRY || logical_type == BG_LOGICAL_GEOGRAPHY) {
        if (type->crs) {
            bg_thrift_put_bytes(&member, BG_PQ_SPATIAL_CRS, bg_bytes_of_text(type->crs));
        }
        if (type->algorithm) {
            bg_thrift_put_i32(&member, BG_PQ_SPATIAL_ALGORITHM, algorithm_number(type));
        }
    } else if (bg_type_per_second(type)) {
        const bool is_nanos = bg_type_per_second(type) == BG_NANOS_PER_SECOND;
        bg_thrift_put_bool(&member, BG_PQ_TIME_IS_ADJUSTED_TO_UTC,
                           type->id == BG_TIMESTAMPTZ || type->id == BG_TIMESTAMPTZ_NS);
        bg_thrift_put_choice(&member, BG_PQ_TIME_UNIT, is_nanos ? BG_UNIT_NANOS : BG_UNIT_MICROS);
    }
    bg_thrift_end(&member);
    bg_thrift_end(&choices);
}

/* The unknown type holds only nulls. Parquet has no empty struct, which a plain file therefore goes without.
 */
static bool is_stored(const builder *state, const bg_type *type) {
    return type->id != BG_UNKNOWN &&
           !(state->options->keeps_names && type->id == BG_STRUCT && type->field_count == 0);
}

static size_t stored_field_count(const builder *state, const bg_type *type) {
    size_t count = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        count += is_stored(state, type->fields[i].type);
    }
    return count;
}

static bg_thrift_writer start_element(builder *state) {
    state->layout->element_count++;
    return (bg_thrift_writer){&state->elements};
}

static void add_element(builder *state, const bergy_field *field, const char *name) {
    const bg_type *type = field->type;
    const parquet_form form = form_of(type);
    bg_thrift_writer element = start_element(state);
    if (!bg_type_is_nested(type) && type->id != BG_VARIANT) {
        bg_thrift_put_i32(&element, BG_PQ_ELEMENT_TYPE, form.physical_type);
    }
    if (form.physical_type == BG_PARQUET_FIXED_LEN_BYTE_ARRAY) {
        bg_thrift_put_i32(&element, BG_PQ_ELEMENT_TYPE_LENGTH, (int64_t)form.width);
    }
    bg_thrift_put_i32(&element, BG_PQ_ELEMENT_REPETITION_TYPE,
                      field->required ? BG_REPETITION_REQUIRED : BG_REPETITION_OPTIONAL);
    bg_thrift_put_bytes(&element, BG_PQ_ELEMENT_NAME, bg_bytes_of_text(name));
    if (bg_type_is_nested(type)) {
        bg_thrift_put_i32(&element, BG_PQ_ELEMENT_NUM_CHILDREN,
                          type->id == BG_STRUCT ? (int64_t)stored_field_count(state, type) : 1);
    } else if (type->id == BG_VARIANT) {
        bg_thrift_put_i32(&element, BG_PQ_ELEMENT_NUM_CHILDREN, BG_VARIANT_PART_COUNT);
    }

    if (form.converted_type != NO_CONVERTED_TYPE) {
        bg_thrift_put_i32(&element, BG_PQ_ELEMENT_CONVERTED_TYPE, form.converted_type);
    }
    if (type->id == BG_DECIMAL) {
        bg_thrift_put_i32(&element, BG_PQ_ELEMENT_SCALE, type->scale);
        bg_thrift_put_i32(&element, BG_PQ_ELEMENT_PRECISION, type->precision);
    }
    if (field->id >= 0) {
        bg_thrift_put_i32(&element, BG_PQ_ELEMENT_FIELD_ID, field->id);
    }
    if (form.logical_type != BG_LOGICAL_NONE) {
        put_logical_type(&element, type, form.logical_type);
    }
    bg_thrift_end(&element);
}

/* The root, or the repeated group inside a list or map. */
static void add_group(builder *state, const bg_type *type, const char *name) {
    bg_thrift_writer element = start_element(state);
    if (type->id != BG_STRUCT) {
        bg_thrift_put_i32(&element, BG_PQ_ELEMENT_REPETITION_TYPE, BG_REPETITION_REPEATED);
    }
    bg_thrift_put_bytes(&element, BG_PQ_ELEMENT_NAME, bg_bytes_of_text(name));
    bg_thrift_put_i32(&element, BG_PQ_ELEMENT_NUM_CHILDREN, (int64_t)stored_field_count(state, type));
    bg_thrift_end(&element);
}

static bergy_status add_leaf(builder *state, const bergy_field *field, const char *path, size_t depth,
                             bergy_error *error) {
    bg_parquet_layout *layout = state->layout;
    const bg_leaf_step *steps = bg_arena_copy(state->arena, state->steps, depth * sizeof *steps);
    layout->leaves = bg_arena_grow(state->arena, layout->leaves, layout->leaf_count, sizeof *layout->leaves);
    bg_codec_habit *habits = BG_NEW(state->arena, bg_codec_habit, 2);
    BG_TRY_ALLOC(steps && layout->leaves && habits, error);

    const parquet_form form = form_of(field->type);
    const bool is_row_id = field->id == BG_ID_ROW_ID && field->type->id == BG_LONG;
    bg_parquet_leaf *leaf = &layout->leaves[layout->leaf_count++];
    *leaf = (bg_parquet_leaf){
        .field = field,
        .path = path,
        .steps = steps,
        .step_count = depth,
        .physical_type = form.physical_type,
        .width = form.width,
        .options = state->options,
        .is_nearly_sequential = is_row_id,
        .has_dictionary = !is_row_id,
        .has_statistics = true,
        .bloom_false_positive_rate = DEFAULT_FALSE_POSITIVE_RATE,
        .habits = habits,
    };
    for (size_t i = 0; i < depth; i++) {
        leaf->max_repetition += steps[i].group_name != NULL;
        leaf->max_definition += steps[i].is_optional;
    }
    leaf->max_definition += leaf->max_repetition;
    return BERGY_OK;
}

/* Unshredded. Its parts have no ids. */
static bergy_status add_variant(builder *state, const bergy_field *field, const char *path, size_t depth,
                                bergy_error *error) {
    for (size_t part = 0; part < BG_VARIANT_PART_COUNT; part++) {
        const char *name = bg_variant_part_name(part);
        state->steps[depth] = (bg_leaf_step){part, false, NULL, name};
        add_element(state, &(bergy_field){-1, true, name, bg_type_of(BG_BINARY)}, name);
        BG_TRY(add_leaf(state, field, path, depth + 1, error));
    }
    return BERGY_OK;
}

/* Characters beyond ASCII stay, as Java keeps the letters among them. */
static const char *avro_name(const char *name, bg_arena *arena) {
    bg_buffer text = {0};
    if (bg_is_digit(*name)) {
        bg_buffer_append_byte(&text, '_');
    }
    for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
        const int lower = bg_to_lower(*at);
        if ((lower >= 'a' && lower <= 'z') || bg_is_digit(*at) || *at == '_' || *at >= 0x80) {
            bg_buffer_append_byte(&text, *at);
        } else {
            bg_buffer_append_format(&text, "_x%X", *at);
        }
    }
    return bg_buffer_move_to_arena(&text, arena);
}

/* A name stays as it is where changing it would give a sibling's. */
static const char *stored_name(const builder *state, const bg_type *parent, const char *name) {
    const char *changed = state->options->keeps_names ? name : avro_name(name, state->arena);
    for (size_t i = 0; changed && strcmp(changed, name) != 0 && i < parent->field_count; i++) {
        changed = strcmp(parent->fields[i].name, changed) == 0 ? name : changed;
    }
    return changed;
}

static bergy_status check_storable(const builder *state, const bg_type *type, const char *path, size_t depth,
                                   bergy_error *error) {
    const size_t stored_count = stored_field_count(state, type);
    const bool is_hollow = type->id == BG_STRUCT ? stored_count == 0 : stored_count < type->field_count;
    if (is_hollow && depth == 0) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "Parquet cannot store rows that have no columns");
    }
    if (is_hollow || (bg_type_is_nested(type) && depth > BG_MAX_TYPE_DEPTH) || algorithm_number(type) < 0) {
        char name[BG_TYPE_NAME_SIZE];
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "column '%s' has type %s, which cannot be written to Parquet", path,
                       bg_type_name(type, name));
    }
    return BERGY_OK;
}

static bergy_status add_fields(builder *state, const bg_type *type, const char *path, size_t depth,
                               bergy_error *error) {
    static const char *const GROUP_NAMES[] = {[BG_LIST] = "list", [BG_MAP] = "key_value"};
    const char *group_name = GROUP_NAMES[type->id];
    if (group_name) {
        add_group(state, type, group_name);
    }

    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        if (!is_stored(state, field->type)) {
            continue;
        }

        const char *name = stored_name(state, type, field->name);
        const char *field_path =
            depth ? bg_arena_format(state->arena, "%s.%s", path, field->name) : field->name;
        BG_TRY_ALLOC(name && field_path, error);
        BG_TRY(check_storable(state, field->type, field_path, depth + 1, error));

        state->steps[depth] = (bg_leaf_step){i, !field->required, group_name, name};
        add_element(state, field, name);
        if (bg_type_is_nested(field->type)) {
            BG_TRY(add_fields(state, field->type, field_path, depth + 1, error));
        } else {
            BG_TRY((field->type->id == BG_VARIANT ? add_variant : add_leaf)(state, field, field_path,
                                                                            depth + 1, error));
        }
    }
    return BERGY_OK;
}

bergy_status bg_parquet_layout_create(const bg_type *schema, const bg_parquet_options *options,
                                      bg_arena *arena, bg_parquet_layout *layout, bergy_error *error) {
    *layout = (bg_parquet_layout){0};
    builder state = {options, arena, layout};
    BG_TRY(check_storable(&state, schema, "", 0, error));

    add_group(&state, schema, "table");
    const bergy_status status = add_fields(&state, schema, "", 0, error);

    layout->elements.size = state.elements.size;
    layout->elements.data = (const uint8_t *)bg_buffer_move_to_arena(&state.elements, arena);
    BG_TRY(status);
    BG_TRY_ALLOC(layout->elements.data, error);
    return BERGY_OK;
}
