#include "format/orc/values.h"

#include "base/calendar.h"
#include "column/mask.h"

#define STEP 512
#define SECONDS_TO_2015 INT64_C(1420070400)
#define LONGEST_DECIMAL 19
#define MAX_PRECISION 38
#define ZERO_COUNT_BITS 3
#define SHARE_OF_TEXT_REQUIRED 256

static bg_orc_kind kind_of(const bg_orc_values *values) {
    return bg_orc_type_of(values->field)->kind;
}

static bool has_dictionary(const bg_orc_values *values) {
    return values->dictionary.offsets != NULL;
}

static bergy_status fail_to_fit(bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, BG_OUT_OF_RANGE);
}

bergy_status bg_orc_check_size(bg_orc_reading *reading, size_t count, size_t width, bergy_error *error) {
    reading->is_over_limit = count > reading->size_limit / BG_MAX(width, 1);
    return reading->is_over_limit ? BG_FAIL(error, BERGY_UNSUPPORTED, "one row holds more than 2 GB")
                                  : BERGY_OK;
}

/* Adds lengths to `*total`, and writes each sum to `offsets` if there are any. */
static bergy_status read_offsets(bg_orc_runs *lengths, size_t count, int32_t *offsets, size_t *total,
                                 bergy_error *error) {
    int64_t step[STEP];
    for (size_t first = 0; first < count; first += STEP) {
        const size_t size = BG_MIN(count - first, STEP);
        BG_TRY(bg_orc_runs_read(lengths, step, size, error));
        for (size_t i = 0; i < size; i++) {
            if ((uint64_t)step[i] > INT32_MAX) {
                return bg_orc_fail_damaged(error);
            }
            *total += (size_t)step[i];
            if (offsets) {
                offsets[first + i + 1] = (int32_t)BG_MIN(*total, INT32_MAX);
            }
        }
    }
    return BERGY_OK;
}

static bergy_status read_strings(bg_orc_values *values, size_t count, bg_column *column, bergy_error *error) {
    int32_t *offsets = bg_column_new_offsets(column);
    BG_TRY_ALLOC(offsets, error);
    size_t total = 0;
    offsets[0] = 0;
    BG_TRY(read_offsets(&values->numbers, count, offsets, &total, error));
    BG_TRY(bg_orc_check_size(values->reading, total, 1, error));
    if (column->layout != BG_LAYOUT_BYTES) {
        return BERGY_OK;
    }

    /* To look at all of them would hold them twice. */
    BG_TRY(bg_orc_stream_require(&values->bytes, total / SHARE_OF_TEXT_REQUIRED, error));
    uint8_t *text = bg_column_new_values(column, total);
    BG_TRY_ALLOC(text, error);
    return bg_orc_stream_read(&values->bytes, text, total, error);
}

static bergy_status read_codes(bg_orc_values *values, size_t count, int64_t *codes, bg_column *column,
                               bergy_error *error) {
    const bg_column *dictionary = &values->dictionary;
    int32_t *offsets = bg_column_new_offsets(column);
    BG_TRY_ALLOC(offsets && codes, error);
    BG_TRY(bg_orc_runs_read(&values->numbers, codes, count, error));

    size_t total = 0;
    offsets[0] = 0;
    for (size_t i = 0; i < count; i++) {
        if ((uint64_t)codes[i] >= dictionary->length) {
            return bg_orc_fail_damaged(error);
        }
        total += (size_t)(dictionary->offsets[codes[i] + 1] - dictionary->offsets[codes[i]]);
        offsets[i + 1] = (int32_t)total;
    }
    BG_TRY(bg_orc_check_size(values->reading, total, 1, error));

    uint8_t *text = bg_column_new_values(column, total);
    BG_TRY_ALLOC(text, error);
    const uint8_t *entries = dictionary->values;
    for (size_t i = 0; i < count; i++) {
        bg_copy_value(text + offsets[i], entries + dictionary->offsets[codes[i]],
                      (size_t)(offsets[i + 1] - offsets[i]), BG_BLOCK_PADDING);
    }
    return BERGY_OK;
}

static void trim_padding(bg_column *column, size_t count) {
    int32_t *offsets = (int32_t *)column->offsets_block->data;
    uint8_t *text = column->values_block->data;
    int32_t start = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t size = offsets[i + 1] - start;
        while (size > 0 && text[start + size - 1] == ' ') {
            size--;
        }
        memmove(text + offsets[i], text + start, (size_t)size);
        start = offsets[i + 1];
        offsets[i + 1] = offsets[i] + size;
    }
}

static bergy_status read_sized(bg_orc_values *values, size_t count, bg_column *column, bergy_error *error) {
    bg_pile codes = {0};
    const bergy_status status =
        has_dictionary(values)
            ? read_codes(values, count, bg_pile_reserve(&codes, count * sizeof(int64_t)), column, error)
            : read_strings(values, count, column, error);
    bg_pile_release(&codes);
    if (status == BERGY_OK && kind_of(values) == BG_ORC_CHAR) {
        trim_padding(column, count);
    }
    return status;
}

/* Each of these decodes at most a STEP of fixed-width values. */
typedef bergy_status (*step_reader)(bg_orc_values *values, size_t count, uint8_t *to, bergy_error *error);

static bergy_status read_integers(bg_orc_values *values, size_t count, uint8_t *to, bergy_error *error) {
    const bg_planned_field *field = values->field;
    int64_t narrow[STEP] = {0};
    int64_t *numbers = field->arrow->width == sizeof(int64_t) ? (int64_t *)to : narrow;
    BG_TRY(bg_orc_runs_read(&values->numbers, numbers, count, error));

    bool fits = true;
    for (size_t i = 0; field->multiplier != field->divisor && i < count; i++) {
        fits &= bg_planned_field_scale(field, &numbers[i]);
    }
    for (size_t i = 0; numbers == narrow && i < count; i++) {
        ((int32_t *)to)[i] = (int32_t)narrow[i];
        fits &= narrow[i] == (int32_t)narrow[i];
    }
    return fits ? BERGY_OK : fail_to_fit(error);
}

static bergy_status read_reals(bg_orc_values *values, size_t count, uint8_t *to, bergy_error *error) {
    const size_t width = values->field->stored->arrow.width;
    if (width == values->field->arrow->width) {
        return bg_orc_stream_read(&values->bytes, to, count * width, error);
    }
    float singles[STEP] = {0};
    BG_TRY(bg_orc_stream_read(&values->bytes, singles, count * width, error));
    for (size_t i = 0; i < count; i++) {
        ((double *)to)[i] = singles[i];
    }
    return BERGY_OK;
}

static bergy_status read_fixed(bg_orc_values *values, size_t count, uint8_t *to, bergy_error *error) {
    const size_t width = values->field->arrow->width;
    int64_t lengths[STEP] = {0};
    BG_TRY(bg_orc_runs_read(&values->numbers, lengths, count, error));
    for (size_t i = 0; i < count; i++) {
        if ((uint64_t)lengths[i] != width || has_dictionary(values)) {
            return fail_to_fit(error);
        }
    }
    return bg_orc_stream_read(&values->bytes, to, count * width, error);
}

static bool take_decimal(bg_orc_stream *in, bg_int128 *value) {
    bg_uint128 bits = 0;
    for (unsigned shift = 0; shift < 8 * sizeof bits && in->at < in->end; shift += 7) {
        const uint8_t byte = *in->at++;
        bits |= (bg_uint128)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            *value = (bg_int128)((bits >> 1) ^ (0 - (bits & 1)));
            return true;
        }
    }
    return false;
}

/* Writers may drop a value's trailing zeros. */
static bool rescale(bg_int128 *value, int64_t from, int64_t to) {
    if (from < to - MAX_PRECISION || from > to + MAX_PRECISION) {
        return false;
    }
    if (from < to) {
        return BG_MULTIPLY_FITS(*value, bg_power_of_ten((int)(to - from)), value);
    }
    const bg_int128 divisor = bg_power_of_ten((int)(from - to));
    const bool is_exact = *value % divisor == 0;
    *value /= divisor;
    return is_exact;
}

static bergy_status read_decimals(bg_orc_values *values, size_t count, uint8_t *to, bergy_error *error) {
    const int64_t scale = values->field->arrow->scale;
    int64_t scales[STEP] = {0};
    BG_TRY(bg_orc_runs_read(&values->numbers, scales, count, error));
    BG_TRY(bg_orc_stream_want(&values->bytes, count * LONGEST_DECIMAL, error));
    for (size_t i = 0; i < count; i++) {
        bg_int128 value = 0;
        if (!take_decimal(&values->bytes, &value)) {
            return bg_orc_fail_damaged(error);
        }
        if (scales[i] != scale && !rescale(&value, scales[i], scale)) {
            return fail_to_fit(error);
        }
        memcpy(to + i * sizeof value, &value, sizeof value);
    }
    return BERGY_OK;
}

/* The lowest bits count the trailing zeros, less one. */
static int64_t decode_nanos(int64_t stored) {
    static const int64_t factors[1 << ZERO_COUNT_BITS] = {1,      100,     1000,     10000,
                                                          100000, 1000000, 10000000, 100000000};
    return (int32_t)((uint64_t)stored >> ZERO_COUNT_BITS) * factors[(uint64_t)stored % BG_COUNT_OF(factors)];
}

/* Seconds count from the start of 2015 on the writer's clock, and before 1970 they were rounded up. */
static bergy_status read_timestamps(bg_orc_values *values, size_t count, uint8_t *to, bergy_error *error) {
    static const bg_time_zone utc = {0};
    const bg_arrow_field *wanted = values->field->arrow;
    const bg_time_zone *zone = kind_of(values) == BG_ORC_TIMESTAMP ? values->reading->time_zone : &utc;
    const int64_t epoch = SECONDS_TO_2015 - bg_time_zone_offset(zone, SECONDS_TO_2015);
    const bool is_in_nanos = wanted->per_second == BG_NANOS_PER_SECOND;

    int64_t *ticks = (int64_t *)to;
    int64_t all_nanos[STEP] = {0};
    BG_TRY(bg_orc_runs_read(&values->numbers, ticks, count, error));
    BG_TRY(bg_orc_runs_read(&values->nanos, all_nanos, count, error));
    for (size_t i = 0; i < count; i++) {
        const int64_t nanos = decode_nanos(all_nanos[i]);
        if (ticks[i] < INT64_MIN / BG_MICROS_PER_MILLI || ticks[i] > INT64_MAX / BG_MICROS_PER_MILLI) {
            return fail_to_fit(error);
        }
        int64_t seconds = ticks[i] + epoch;
        seconds -= seconds < 0 && nanos >= BG_NANOS_PER_MILLI;
        seconds += wanted->zone ? 0 : bg_time_zone_offset(zone, seconds);

        const bg_int128 exact = is_in_nanos ? (bg_int128)seconds * BG_NANOS_PER_SECOND + nanos
                                            : (bg_int128)seconds * BG_MICROS_PER_SECOND +
                                                  bg_floor_divide(nanos, BG_NANOS_PER_MICRO);
        ticks[i] = (int64_t)exact;
        if (ticks[i] != exact) {
            return fail_to_fit(error);
        }
    }
    return BERGY_OK;
}

static step_reader choose_reader(const bg_orc_values *values) {
    switch (values->field->stored->arrow.type) {
    case BG_ARROW_FLOAT:
        return read_reals;
    case BG_ARROW_DECIMAL:
        return read_decimals;
    case BG_ARROW_TIMESTAMP:
        return read_timestamps;
    case BG_ARROW_BINARY:
        return read_fixed;
    default:
        return read_integers;
    }
}

bergy_status bg_orc_values_read(bg_orc_values *values, size_t count, bg_column *column, bergy_error *error) {
    if (bg_layout_has_offsets(column->layout)) {
        return read_sized(values, count, column, error);
    }
    if (column->layout == BG_LAYOUT_BITS) {
        uint8_t *bits = bg_column_new_bits(column);
        BG_TRY_ALLOC(bits, error);
        return bg_orc_runs_read_bits(&values->numbers, (uint64_t *)bits, count, error);
    }
    if (column->layout == BG_LAYOUT_FIXED) {
        const step_reader read = choose_reader(values);
        uint8_t *to = bg_column_new_values(column, column->length * column->width);
        BG_TRY_ALLOC(to, error);
        for (size_t first = 0; first < count; first += STEP) {
            BG_TRY(read(values, BG_MIN(count - first, STEP), to + first * column->width, error));
        }
    }
    return BERGY_OK;
}

bergy_status bg_orc_values_skip(bg_orc_values *values, size_t count, size_t *item_count, bergy_error *error) {
    const bg_layout layout = bg_arrow_field_layout(&values->field->stored->arrow);
    if (bg_layout_has_offsets(layout) && !has_dictionary(values)) {
        size_t total = 0;
        BG_TRY(read_offsets(&values->numbers, count, NULL, layout == BG_LAYOUT_BYTES ? &total : item_count,
                            error));
        return bg_orc_stream_read(&values->bytes, NULL, total, error);
    }

    int64_t scratch[STEP * (BG_DECIMAL_SIZE / sizeof(int64_t))];
    for (size_t first = 0; first < count && layout != BG_LAYOUT_STRUCT; first += STEP) {
        const size_t step = BG_MIN(count - first, STEP);
        if (layout == BG_LAYOUT_FIXED) {
            BG_TRY(choose_reader(values)(values, step, (uint8_t *)scratch, error));
        } else if (layout == BG_LAYOUT_BITS) {
            BG_TRY(bg_orc_runs_read_bits(&values->numbers, (uint64_t *)scratch, step, error));
        } else {
            BG_TRY(bg_orc_runs_read(&values->numbers, scratch, step, error));
        }
    }
    return BERGY_OK;
}

static void point_at(const bg_orc_values *values, bg_orc_stream_kind kind, bg_orc_stream *stream) {
    const bg_orc_reading *reading = values->reading;
    bg_orc_stream_release(stream);
    stream->source = reading->source;
    stream->unread = reading->layout->columns[bg_orc_type_of(values->field)->number].streams[kind];
}

/* A dictionary is stored as a column of strings is, and is not bound by a slice's limit. */
static bergy_status load_dictionary(bg_orc_values *values, size_t size, bergy_error *error) {
    bg_orc_reading *shared = values->reading;
    bg_orc_reading unbounded = {.size_limit = INT32_MAX};
    BG_TRY(bg_orc_check_size(&unbounded, size, sizeof(int32_t), error));
    BG_TRY(bg_orc_runs_require(&values->numbers, size, error));
    point_at(values, BG_ORC_DICTIONARY_DATA, &values->bytes);

    values->dictionary = (bg_column){BG_LAYOUT_BYTES, .length = size};
    values->reading = &unbounded;
    const bergy_status status = read_strings(values, size, &values->dictionary, error);
    values->reading = shared;
    values->numbers.position = values->numbers.count;
    bg_orc_stream_release(&values->bytes);
    point_at(values, BG_ORC_DATA, &values->numbers.stream);
    return status;
}

bergy_status bg_orc_values_open(bg_orc_values *values, bg_orc_reading *reading, const bg_planned_field *field,
                                bergy_error *error) {
    const bg_orc_type *type = bg_orc_type_of(field);
    const bg_orc_column_layout *stored = &reading->layout->columns[type->number];
    const bg_layout layout = bg_arrow_field_layout(&field->stored->arrow);
    values->reading = reading;
    values->field = field;

    values->nanos.encoding = stored->encoding & BG_ORC_HAS_RLE_V2 ? BG_ORC_RUNS_V2 : BG_ORC_RUNS_V1;
    const bool has_bytes = type->kind == BG_ORC_BOOLEAN || type->kind == BG_ORC_BYTE;
    values->numbers.encoding = has_bytes ? BG_ORC_RUNS_OF_BYTES : values->nanos.encoding;
    values->numbers.is_signed = !bg_layout_has_offsets(layout);

    bg_orc_stream_kind of_numbers = type->kind == BG_ORC_DECIMAL ? BG_ORC_SECONDARY : BG_ORC_DATA;
    of_numbers = bg_layout_has_offsets(layout) ? BG_ORC_LENGTH : of_numbers;
    point_at(values, of_numbers, &values->numbers.stream);
    point_at(values, BG_ORC_SECONDARY, &values->nanos.stream);
    point_at(values, BG_ORC_DATA, &values->bytes);

    if (!(stored->encoding & BG_ORC_HAS_DICTIONARY)) {
        return BERGY_OK;
    }
    return layout == BG_LAYOUT_BYTES ? load_dictionary(values, stored->dictionary_size, error)
                                     : bg_orc_fail_damaged(error);
}

void bg_orc_values_release(bg_orc_values *values) {
    bg_orc_stream_release(&values->bytes);
    bg_orc_stream_release(&values->numbers.stream);
    bg_orc_stream_release(&values->nanos.stream);
    bg_column_release(&values->dictionary);
}
