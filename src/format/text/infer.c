#include "format/text/infer.h"

#include <inttypes.h>

/* From the narrowest on. */
static const struct {
    unsigned reading;
    bg_type_id type;
} INFERRED_TYPES[] = {
    {BG_READS_BOOLEAN, BG_BOOLEAN}, {BG_READS_LONG, BG_LONG},           {BG_READS_DOUBLE, BG_DOUBLE},
    {BG_READS_DATE, BG_DATE},       {BG_READS_TIMESTAMP, BG_TIMESTAMP}, {BG_READS_ZONED, BG_TIMESTAMPTZ},
    {BG_READS_TIME, BG_TIME},
};

/* The one convention under which a shape has a reading, or BG_CONVENTION_COUNT. */
static bg_convention only_convention(const bg_shape *shape, unsigned reading) {
    if (!(shape->readings[0] & reading) == !(shape->readings[1] & reading)) {
        return BG_CONVENTION_COUNT;
    }
    return shape->readings[0] & reading ? BG_CONVENTION_FIRST : BG_CONVENTION_SECOND;
}

static bg_convention convention_asked_for(const bergy_read_options *options, bool is_number) {
    if (is_number && options->decimal_mark) {
        return options->decimal_mark == '.' ? BG_CONVENTION_FIRST : BG_CONVENTION_SECOND;
    }
    if (!is_number && options->date_order != BERGY_DATE_ORDER_DETECT) {
        return options->date_order == BERGY_DATE_ORDER_DAY_FIRST ? BG_CONVENTION_FIRST : BG_CONVENTION_SECOND;
    }
    return BG_CONVENTION_COUNT;
}

/* BG_UNKNOWN when the options give no such column. */
static bg_type_id given_type(const bg_clues *clues, const bg_shape *column) {
    const bergy_field *given = clues->options->columns;
    const bergy_field *field = given ? bg_find_field_alike(given->type, column->name) : NULL;
    return field ? field->type->id : BG_UNKNOWN;
}

/* What the file's other columns show, if they agree. */
static bg_convention convention_of_file(const bg_clues *clues, unsigned reading) {
    bool is_shown[BG_CONVENTION_COUNT] = {false};
    for (size_t i = 0; i < clues->columns->field_count; i++) {
        const bg_shape *column = &clues->columns->fields[i];
        const bg_convention shown = only_convention(column, reading);
        if (shown != BG_CONVENTION_COUNT && !is_shown[shown]) {
            is_shown[shown] = given_type(clues, column) != BG_STRING;
        }
    }
    if (is_shown[BG_CONVENTION_FIRST] == is_shown[BG_CONVENTION_SECOND]) {
        return BG_CONVENTION_COUNT;
    }
    return is_shown[BG_CONVENTION_FIRST] ? BG_CONVENTION_FIRST : BG_CONVENTION_SECOND;
}

/* BG_CONVENTION_COUNT when nothing settles it. `reading` is BG_READS_NUMBER or BG_READS_INSTANT. */
static bg_convention settle(const bg_clues *clues, const bg_shape *shape, unsigned reading) {
    const bool is_number = reading == BG_READS_NUMBER;
    const bg_convention asked = convention_asked_for(clues->options, is_number);
    if (asked != BG_CONVENTION_COUNT) {
        return asked;
    }
    if (!shape) {
        return is_number ? BG_CONVENTION_FIRST : BG_CONVENTION_COUNT;
    }
    if (only_convention(shape, reading) != BG_CONVENTION_COUNT) {
        return only_convention(shape, reading);
    }
    if (!shape->two_way.text || !(shape->readings[0] & reading)) {
        return shape->last_standing;
    }
    if (is_number ? !clues->delimiter && !shape->has_comma
                  : bg_is_dotted_date(bg_bytes_of_text(shape->two_way.text))) {
        return BG_CONVENTION_FIRST;
    }

    /* Where commas mark decimals, files are seldom delimited by them. */
    const bg_convention shown = convention_of_file(clues, reading);
    const bool has_points =
        is_number && (clues->delimiter == ',' || (clues->delimiter != ';' && !shape->has_comma));
    return shown == BG_CONVENTION_COUNT && has_points ? BG_CONVENTION_FIRST : shown;
}

void bg_settle_readings(const bg_clues *clues, bg_shape *shape) {
    const unsigned either = shape->readings[0] | shape->readings[1];
    const bg_convention convention =
        settle(clues, shape, either & BG_READS_NUMBER ? BG_READS_NUMBER : BG_READS_INSTANT);
    shape->settled_readings = convention == BG_CONVENTION_COUNT ? either : shape->readings[convention];
    for (size_t i = 0; i < shape->field_count; i++) {
        bg_settle_readings(clues, &shape->fields[i]);
    }
    if (shape->item) {
        bg_settle_readings(clues, shape->item);
    }
}

bergy_status bg_choose_convention(const bg_clues *clues, const bg_shape *shape, const bg_type *type,
                                  bg_convention *convention, bergy_error *error) {
    const bool is_instant = type->id == BG_DATE || (type->id != BG_TIME && bg_type_per_second(type) > 0);
    const bool is_whole = type->id == BG_INT || type->id == BG_LONG;
    const bool is_number = is_whole || type->id == BG_DECIMAL || bg_type_is_floating(type);
    *convention = is_instant || is_number
                      ? settle(clues, shape, is_number ? BG_READS_NUMBER : BG_READS_INSTANT)
                      : BG_CONVENTION_FIRST;
    if (*convention == BG_CONVENTION_COUNT && shape && is_whole && given_type(clues, shape) != BG_UNKNOWN) {
        *convention = only_convention(shape, BG_READS_WHOLE);
    }
    if (*convention != BG_CONVENTION_COUNT || !shape) {
        return BERGY_OK;
    }
    return BG_FAIL(error, BERGY_INVALID_DATA,
                   "line %" PRId64
                   ", column %.*s: '%s' is ambiguous, and nothing in the file settles it; give %s",
                   shape->two_way.line, BG_SHOW(shape->name), shape->two_way.text,
                   is_number ? "the decimal mark (--decimal . or --decimal ,)" : BG_ASK_FOR_DATE_ORDER);
}

bg_type_id bg_infer_primitive(const bg_shape *shape) {
    for (size_t i = 0; shape->has_value && i < BG_COUNT_OF(INFERRED_TYPES); i++) {
        if (shape->settled_readings & INFERRED_TYPES[i].reading) {
            return INFERRED_TYPES[i].type;
        }
    }
    return BG_STRING;
}

/* Values of several kinds, and objects that never have a key, stay JSON text. */
static bg_type_id infer_kind(const bg_shape *shape) {
    if (!shape->has_object && !shape->has_array) {
        return bg_infer_primitive(shape);
    }
    if (shape->has_text || (shape->has_object && shape->has_array)) {
        return BG_STRING;
    }
    if (shape->has_array || shape->is_map) {
        return shape->has_array ? BG_LIST : BG_MAP;
    }
    return shape->field_count > 0 ? BG_STRUCT : BG_STRING;
}

static bergy_status infer_field(const bg_shape *shape, const bergy_field *known, const char *name,
                                bg_arena *arena, bergy_field *field, bergy_error *error) {
    *field = known ? *known : (bergy_field){.name = name, .type = bg_type_of(BG_STRING)};
    return shape ? bg_infer_type(shape, known ? known->type : NULL, arena, &field->type, error) : BERGY_OK;
}

static bergy_status infer_struct(const bg_shape *shape, const bg_type *known, bg_arena *arena, bg_type *type,
                                 bergy_error *error) {
    bergy_field *fields = (bergy_field *)type->fields;
    type->field_count = 0;
    for (const bg_shape *member = shape->fields; member < shape->fields + shape->field_count; member++) {
        const bergy_field *field = known ? bg_find_field_alike(known, member->name) : NULL;
        const bg_shape *exact = field ? bg_shape_find(shape, bg_bytes_of_text(field->name), 0) : NULL;
        /* Of several spellings, only one is the known field. */
        if (field && exact != member && (exact || bg_type_field_named(type, field->name))) {
            field = NULL;
        }
        BG_TRY(infer_field(member, field, (const char *)member->name.data, arena, &fields[type->field_count],
                           error));
        type->field_count++;
    }
    return BERGY_OK;
}

bergy_status bg_infer_type(const bg_shape *shape, const bg_type *known, bg_arena *arena, const bg_type **type,
                           bergy_error *error) {
    const bg_type_id kind = infer_kind(shape);
    const bool has_nothing = !shape->has_text && !shape->has_object && !shape->has_array;
    known = known && known->id == BG_UNKNOWN && !has_nothing ? NULL : known;
    if (kind < BG_STRUCT || (known && known->id != kind)) {
        *type = known ? known : bg_type_of(kind);
        return BERGY_OK;
    }

    const size_t count = kind == BG_STRUCT ? shape->field_count : (size_t)1 + (kind == BG_MAP);
    bg_type *nested = BG_NEW(arena, bg_type, 1);
    bergy_field *fields = BG_NEW(arena, bergy_field, count);
    BG_TRY_ALLOC(nested && fields, error);
    *nested = (bg_type){kind, .fields = fields, .field_count = count};
    *type = nested;
    if (kind == BG_STRUCT) {
        return infer_struct(shape, known, arena, nested, error);
    }
    if (kind == BG_MAP) {
        fields[0] = known ? known->fields[0] : (bergy_field){0, true, "key", bg_type_of(BG_STRING)};
    }
    return infer_field(shape->item, known ? &known->fields[count - 1] : NULL,
                       kind == BG_MAP ? "value" : "element", arena, &fields[count - 1], error);
}
