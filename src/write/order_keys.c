#include "write/order_keys.h"

#include "column/quantiles.h"
#include "spec/schema.h"
#include "spec/wkb.h"
#include "write/partitioner.h"

#include <math.h>

typedef struct term {
    bg_sort_field field;
    const bg_type *source_type;
    size_t axis; /* a shape is two terms: the x and the y of its box's centre */
} term;

typedef struct order_keys {
    bg_key_maker maker;
    const bg_type *schema;
    term *terms; /* those that are key parts as they are, and then the curve's axes */
    size_t plain_count;
    size_t axis_count;
    bg_curve curve;
    bg_quantiles *axes;
} order_keys;

static bergy_status check_field(const bg_sort_field *field, const bg_type *schema, bool has_curve,
                                bergy_error *error) {
    const bergy_field *source = bg_type_find_field(schema, field->source_id);
    if (!source) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "cannot sort by field %d, which the table does not have", (int)field->source_id);
    }
    if (!bg_schema_is_in_structs(schema, source->id)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "cannot sort by '%s', which is inside a list or map",
                       source->name);
    }
    if (bg_type_is_shape(source->type) && field->transform.kind == BG_IDENTITY) {
        return has_curve ? BERGY_OK
                         : BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                                   "cannot sort by '%s', since shapes have no order; the strategy hilbert "
                                   "clusters them",
                                   source->name);
    }
    if (!bg_transform_accepts(&field->transform, source->type)) {
        char name[BG_TYPE_NAME_SIZE];
        const bg_transform *transform = &field->transform;
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "cannot sort by %s of column '%s', whose type is %s",
                       transform->name ? transform->name : bg_transform_kind_name(transform->kind),
                       source->name, bg_type_name(source->type, name));
    }
    return BERGY_OK;
}

bergy_status bg_row_order_check(const bg_row_order *order, const bg_type *schema, bergy_error *error) {
    if (order->curve != BG_CURVE_NONE && order->field_count == 0) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "clustering needs at least one column");
    }
    for (size_t i = 0; i < order->field_count; i++) {
        BG_TRY(check_field(&order->fields[i], schema, order->curve != BG_CURVE_NONE, error));
    }
    return BERGY_OK;
}

static bg_value result_at(const term *own, const bg_column *source, size_t row) {
    const bg_value value = bg_value_at(own->source_type, source, row);
    return bg_transform_apply(&own->field.transform, own->source_type, &value);
}

static bergy_status transform_to_bytes(const term *own, const bg_column *source, bg_column *results,
                                       bergy_error *error) {
    results->layout = BG_LAYOUT_BYTES;
    int32_t *offsets = bg_column_new_offsets(results);
    uint8_t *values = bg_column_new_values(results, bg_span_item_count(bg_span_of(source)));
    BG_TRY_ALLOC(offsets && values, error);

    offsets[0] = 0;
    for (size_t row = 0; row < source->length; row++) {
        const bg_value result = result_at(own, source, row);
        const size_t size = result.is_null ? 0 : result.bytes.size;
        bg_copy_value(values + offsets[row], result.bytes.data, size, size);
        offsets[row + 1] = offsets[row] + (int32_t)size;
    }
    return BERGY_OK;
}

static bergy_status transform_to_numbers(const term *own, const bg_column *source, bg_column *results,
                                         bergy_error *error) {
    results->layout = BG_LAYOUT_FIXED;
    results->width = own->field.transform.kind == BG_TRUNCATE ? source->width : sizeof(int32_t);
    uint8_t *values = bg_column_new_values(results, source->length * results->width);
    BG_TRY_ALLOC(values, error);

    /* Integers start where decimals do. What is too much is overwritten, or falls in the padding. */
    for (size_t row = 0; row < source->length; row++) {
        const bg_value result = result_at(own, source, row);
        memcpy(values + row * results->width, &result.decimal, sizeof result.decimal);
    }
    return BERGY_OK;
}

/* A shape with no box comes last, as NaN. */
static bergy_status find_centres(const term *own, const bg_column *source, bg_column *centres,
                                 bergy_error *error) {
    *centres = (bg_column){BG_LAYOUT_FIXED, sizeof(double), source->length};
    double *values = bg_column_new_values(centres, source->length * sizeof *values);
    BG_TRY_ALLOC(values, error);
    for (size_t row = 0; row < source->length; row++) {
        bg_extent extent = {0};
        bg_box box;
        if (bg_column_is_valid(source, row)) {
            BG_TRY(bg_extent_add(&extent, own->source_type, bg_column_bytes_at(source, row), error));
        }
        values[row] = bg_extent_box(&extent, &box) ? bg_box_centre(&box, own->axis) : (double)NAN;
    }
    return BERGY_OK;
}

static bg_ordering ordering_of(const bg_type *type) {
    if (type->id == BG_UUID) {
        return BG_ORDERING_SIGNED_HALVES;
    }
    if (bg_type_is_floating(type)) {
        return BG_ORDERING_FLOAT;
    }
    return bg_value_kind_of(type) == BG_KIND_BYTES ? BG_ORDERING_BYTES : BG_ORDERING_SIGNED;
}

/* The part may point to `results`, a zeroed column that the caller releases even after a failure. */
static bergy_status evaluate(const order_keys *keys, const term *own, const bg_column *batch,
                             bg_column *results, bg_key_part *part, bergy_error *error) {
    const bg_transform *transform = &own->field.transform;
    const bg_column *source = bg_find_source_column(keys->schema, batch, own->field.source_id);
    const bg_ordering ordering = ordering_of(bg_transform_result_type(transform, own->source_type));
    *part = (bg_key_part){source, ordering, own->field.is_descending, own->field.nulls_last};
    if (transform->kind == BG_IDENTITY && bg_type_is_shape(own->source_type)) {
        *part = (bg_key_part){results, BG_ORDERING_FLOAT};
        return find_centres(own, source, results, error);
    }
    if (transform->kind == BG_IDENTITY) {
        return BERGY_OK;
    }

    part->values = results;
    *results = (bg_column){BG_LAYOUT_NULL, .length = batch->length, .null_count = batch->length};
    if (transform->kind == BG_VOID) {
        return BERGY_OK;
    }
    results->null_count = source->null_count;
    results->validity = source->validity;
    return (ordering == BG_ORDERING_BYTES ? transform_to_bytes : transform_to_numbers)(own, source, results,
                                                                                       error);
}

static bergy_status observe(bg_key_maker *maker, const bg_column *batch, bergy_error *error) {
    const order_keys *keys = (order_keys *)maker;
    bergy_status status = BERGY_OK;
    for (size_t i = 0; i < keys->axis_count && status == BERGY_OK; i++) {
        bg_column results = {0};
        bg_key_part part;
        status = evaluate(keys, &keys->terms[keys->plain_count + i], batch, &results, &part, error);
        if (status == BERGY_OK) {
            status = bg_quantiles_observe(&keys->axes[i], part, error);
        }
        bg_column_release(&results);
    }
    return status;
}

static bergy_status settle(bg_key_maker *maker, bergy_error *error) {
    const order_keys *keys = (order_keys *)maker;
    for (size_t i = 0; i < keys->axis_count; i++) {
        BG_TRY(bg_quantiles_settle(&keys->axes[i], error));
    }
    return BERGY_OK;
}

static bergy_status place_on_curve(const order_keys *keys, const bg_key_part *axes, bg_column *places,
                                   bergy_error *error) {
    const size_t length = axes[0].values->length;
    bg_pile pile = {0};
    uint16_t *ranks = bg_pile_reserve(&pile, keys->axis_count * length * sizeof *ranks);
    BG_TRY_ALLOC(ranks, error);

    bergy_status status = BERGY_OK;
    for (size_t i = 0; i < keys->axis_count && status == BERGY_OK; i++) {
        status = bg_quantiles_rank(&keys->axes[i], axes[i], ranks + i * length, error);
    }
    if (status == BERGY_OK) {
        status = bg_curve_places(keys->curve, ranks, keys->axis_count, length, places, error);
    }
    bg_pile_release(&pile);
    return status;
}

/* `scratch` gets a child for each term, and one for the curve. */
static bergy_status make_through(const order_keys *keys, const bg_column *batch, bg_key_part *parts,
                                 bg_column *scratch, bg_column *made, bergy_error *error) {
    const size_t count = keys->plain_count + keys->axis_count;
    BG_TRY_ALLOC(parts, error);
    BG_TRY(bg_column_add_children(scratch, count + 1, error));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(evaluate(keys, &keys->terms[i], batch, &scratch->children[i], &parts[i], error));
    }
    if (keys->axis_count > 0) {
        BG_TRY(place_on_curve(keys, parts + keys->plain_count, &scratch->children[count], error));
        parts[keys->plain_count] = (bg_key_part){&scratch->children[count], BG_ORDERING_BYTES};
    }
    return bg_sort_keys_make(parts, keys->plain_count + (keys->axis_count > 0), made, error);
}

static bergy_status make(const bg_key_maker *maker, const bg_column *batch, bg_column *made,
                         bergy_error *error) {
    const order_keys *keys = (const order_keys *)maker;
    bg_key_part *parts = bg_calloc(keys->plain_count + keys->axis_count, sizeof *parts);
    bg_column scratch = {0};
    const bergy_status status = make_through(keys, batch, parts, &scratch, made, error);
    bg_column_release(&scratch);
    bg_free(parts);
    return status;
}

static void add_term(order_keys *keys, bg_sort_field field, size_t *count) {
    const bg_type *type = bg_type_find_field(keys->schema, field.source_id)->type;
    for (size_t axis = BG_AXIS_X; axis <= (bg_type_is_shape(type) ? BG_AXIS_Y : BG_AXIS_X); axis++) {
        keys->terms[keys->plain_count + keys->axis_count] = (term){field, type, axis};
        (*count)++;
    }
}

bergy_status bg_order_keys_create(const bg_type *schema, const bg_partition_spec *spec,
                                  const bg_row_order *order, bg_arena *arena, bg_key_maker **maker,
                                  bergy_error *error) {
    order_keys *keys = BG_NEW(arena, order_keys, 1);
    term *terms = BG_NEW(arena, term, spec->field_count + 2 * order->field_count);
    bg_quantiles *axes = BG_NEW(arena, bg_quantiles, 2 * order->field_count);
    BG_TRY_ALLOC(keys && terms && axes, error);

    /* Along one axis, a curve is the plain order. */
    const bool has_curve = order->curve != BG_CURVE_NONE &&
                           (order->field_count > 1 ||
                            bg_type_is_shape(bg_type_find_field(schema, order->fields->source_id)->type));
    *keys =
        (order_keys){{make, has_curve ? observe : NULL, settle}, schema, terms, .curve = order->curve, axes};
    for (const bg_partition_field *field = spec->fields; field < spec->fields + spec->field_count; field++) {
        if (field->transform.kind != BG_VOID) {
            BG_TRY(bg_check_partition_source(schema, field, error));
            add_term(keys, (bg_sort_field){field->source_id, field->transform}, &keys->plain_count);
        }
    }
    for (size_t i = 0; i < order->field_count; i++) {
        add_term(keys, order->fields[i], has_curve ? &keys->axis_count : &keys->plain_count);
    }
    *maker = &keys->maker;
    return BERGY_OK;
}

void bg_order_keys_release(bg_key_maker *maker) {
    const order_keys *keys = (order_keys *)maker;
    for (size_t i = 0; keys && i < keys->axis_count; i++) {
        bg_quantiles_release(&keys->axes[i]);
    }
}
