#include "format/parquet/write/statistics.h"

#include "base/text.h"
#include "column/kernel.h"
#include "column/move.h"

#define FLOAT_INFINITY INT32_C(0x7F800000)
#define DOUBLE_INFINITY INT64_C(0x7FF0000000000000)
#define LAST_CODE_POINT 0x10FFFF
#define FIRST_SURROGATE 0xD800
#define AFTER_SURROGATES 0xE000
#define MARKING_STEP ((size_t)256)
#define GATHERING_STEP ((size_t)1024)

/* Floating numbers take part as integers that sort as they do, with -0.0 before +0.0. */
typedef struct extremes {
    int64_t lowest;
    int64_t highest;
    int64_t nan_count;
} extremes;

/* Flips the magnitude of a negative number. It is its own inverse. */
#define SORTABLE(bits, largest) ((bits) ^ ((bits) < 0 ? (largest) : 0))

#define DEFINE_EXTREMES(name, integer, largest, infinity)                                                    \
    BG_ALWAYS_INLINE extremes name(const uint8_t *values, size_t count, bool is_real) {                      \
        integer lowest = (largest);                                                                          \
        integer highest = -(largest) - 1;                                                                    \
        integer nan_count = 0;                                                                               \
        for (size_t i = 0; i < count; i++) {                                                                 \
            integer bits;                                                                                    \
            memcpy(&bits, values + i * sizeof bits, sizeof bits);                                            \
            const integer nan_mask = is_real && (bits & (largest)) > (infinity) ? -1 : 0;                    \
            const integer key = is_real ? SORTABLE(bits, largest) & ~nan_mask : bits;                        \
            const integer low_key = key | (nan_mask & (largest));                                            \
            const integer high_key = key | (nan_mask & ~(largest));                                          \
            lowest = BG_MIN(lowest, low_key);                                                                \
            highest = BG_MAX(highest, high_key);                                                             \
            nan_count -= nan_mask;                                                                           \
        }                                                                                                    \
        return (extremes){lowest, highest, nan_count};                                                       \
    }

DEFINE_EXTREMES(extremes_32, int32_t, INT32_MAX, FLOAT_INFINITY)
DEFINE_EXTREMES(extremes_64, int64_t, INT64_MAX, DOUBLE_INFINITY)

BG_ALWAYS_INLINE void extremes_body(const uint8_t *values, size_t count, size_t width, bool is_real,
                                    extremes *found) {
    if (width == sizeof(int32_t)) {
        *found = is_real ? extremes_32(values, count, true) : extremes_32(values, count, false);
    } else {
        *found = is_real ? extremes_64(values, count, true) : extremes_64(values, count, false);
    }
}

BG_KERNEL(find_extremes, extremes_body,
          (const uint8_t *values, size_t count, size_t width, bool is_real, extremes *found),
          (values, count, width, is_real, found))

static bg_value value_of_key(const bg_type *type, int64_t key) {
    if (type->id == BG_FLOAT) {
        float real;
        bg_store_u32(&real, (uint32_t)SORTABLE(key, INT32_MAX));
        return (bg_value){.real = real};
    }
    if (type->id == BG_DOUBLE) {
        double real;
        bg_store_u64(&real, (uint64_t)SORTABLE(key, INT64_MAX));
        return (bg_value){.real = real};
    }
    return type->id == BG_DECIMAL ? (bg_value){.decimal = key} : (bg_value){.integer = key};
}

static bool add_numbers(bg_written_statistics *statistics, const bg_type *type, bg_span values) {
    const size_t width = values.column->width;
    const uint8_t *first = (const uint8_t *)values.column->values + values.start * width;
    extremes found;
    find_extremes(first, values.count, width, bg_type_is_floating(type), &found);
    statistics->nan_count += found.nan_count;

    const bg_value lower = value_of_key(type, found.lowest);
    const bg_value upper = value_of_key(type, found.highest);
    return found.nan_count == (int64_t)values.count || bg_statistics_widen(statistics, type, &lower, &upper);
}

static bool add_wide_decimals(bg_written_statistics *statistics, const bg_type *type, bg_span values) {
    const bg_int128 *decimals = (const bg_int128 *)values.column->values + values.start;
    bg_value lower = {.decimal = decimals[0]};
    bg_value upper = lower;
    for (size_t i = 1; i < values.count; i++) {
        lower.decimal = BG_MIN(lower.decimal, decimals[i]);
        upper.decimal = BG_MAX(upper.decimal, decimals[i]);
    }
    return bg_statistics_widen(statistics, type, &lower, &upper);
}

/* The first eight bytes as a number, which settles most comparisons. */
static inline uint64_t prefix_of(bg_bytes value) {
    uint64_t word = 0;
    if (value.size >= sizeof word) {
        return __builtin_bswap64(bg_load_u64(value.data));
    }
    for (size_t i = 0; i < value.size; i++) {
        word |= (uint64_t)value.data[i] << (56 - 8 * i);
    }
    return word;
}

/* With `picks`, the span's count is theirs. */
static bool add_bytes(bg_written_statistics *statistics, const bg_type *type, bg_span values,
                      const uint32_t *picks) {
    const bg_column column = *values.column;
    const bg_value first = {.bytes = bg_column_bytes_at(&column, picks ? picks[0] : values.start)};
    bg_value lower = statistics->has_bounds ? statistics->lower : first;
    bg_value upper = statistics->has_bounds ? statistics->upper : first;
    uint64_t lower_prefix = prefix_of(lower.bytes);
    uint64_t upper_prefix = prefix_of(upper.bytes);

    for (size_t i = 0; i < values.count; i++) {
        const bg_bytes value = bg_column_bytes_at(&column, picks ? picks[i] : values.start + i);
        const uint64_t prefix = prefix_of(value);
        if (prefix >= upper_prefix && bg_bytes_compare(value, upper.bytes) > 0) {
            upper.bytes = value;
            upper_prefix = prefix;
        } else if (prefix <= lower_prefix && bg_bytes_compare(value, lower.bytes) < 0) {
            lower.bytes = value;
            lower_prefix = prefix;
        }
    }
    return bg_statistics_widen(statistics, type, &lower, &upper);
}

bool bg_statistics_add(bg_written_statistics *statistics, const bg_type *type, bg_span values) {
    if (values.count == 0 || bg_type_is_opaque(type)) {
        return true;
    }
    if (bg_value_kind_of(type) == BG_KIND_BYTES) {
        return add_bytes(statistics, type, values, NULL);
    }
    return values.column->width == sizeof(bg_int128) ? add_wide_decimals(statistics, type, values)
                                                     : add_numbers(statistics, type, values);
}

/* Fills a zeroed `used` with the distinct codes, and returns their count. */
static size_t find_used(const uint32_t *codes, size_t count, size_t code_count, uint32_t *used) {
    size_t first_unused = 0;
    for (size_t done = 0; done < count && first_unused < code_count;) {
        for (const size_t end = BG_MIN(done + MARKING_STEP, count); done < end; done++) {
            used[codes[done]] = 1;
        }
        while (first_unused < code_count && used[first_unused]) {
            first_unused++;
        }
    }

    size_t used_count = 0;
    for (size_t code = 0; code < code_count; code++) {
        const uint32_t is_used = used[code];
        used[used_count] = (uint32_t)code;
        used_count += is_used;
    }
    return used_count;
}

/* Bounds of bytes are dear, so each distinct value is looked at once. */
static bool add_coded_bytes(bg_written_statistics *statistics, const bg_type *type,
                            const bg_column *dictionary, const uint32_t *codes, size_t count) {
    if (count <= dictionary->length) {
        return add_bytes(statistics, type, (bg_span){dictionary, 0, count}, codes);
    }

    uint32_t *used = bg_calloc(dictionary->length, sizeof *used);
    const size_t used_count = used ? find_used(codes, count, dictionary->length, used) : 0;
    const bool is_added = used && add_bytes(statistics, type, (bg_span){dictionary, 0, used_count}, used);
    bg_free(used);
    return is_added;
}

bool bg_statistics_add_coded(bg_written_statistics *statistics, const bg_type *type,
                             const bg_column *dictionary, const uint32_t *codes, size_t count) {
    if (count == 0 || bg_type_is_opaque(type)) {
        return true;
    }
    if (bg_value_kind_of(type) == BG_KIND_BYTES) {
        return add_coded_bytes(statistics, type, dictionary, codes, count);
    }

    _Alignas(BG_BLOCK_PADDING) uint8_t numbers[GATHERING_STEP * sizeof(bg_int128) + BG_BLOCK_PADDING];
    const bg_column gathered = {BG_LAYOUT_FIXED, dictionary->width, GATHERING_STEP, .values = numbers};
    bool is_added = true;
    for (size_t done = 0; done < count && is_added; done += GATHERING_STEP) {
        const size_t step = BG_MIN(count - done, GATHERING_STEP);
        bg_gather_values(dictionary->values, dictionary->width, codes + done, step, numbers);
        is_added = bg_statistics_add(statistics, type, (bg_span){&gathered, 0, step});
    }
    return is_added;
}

static bool set_bound(const bg_type *type, bg_value *bound, bg_buffer *bytes, const bg_value *value) {
    *bound = *value;
    if (bg_value_kind_of(type) == BG_KIND_BYTES) {
        bytes->size = 0;
        bg_buffer_append(bytes, value->bytes.data, value->bytes.size);
        bound->bytes = bg_buffer_bytes(bytes);
    }
    return !bytes->failed;
}

bool bg_statistics_widen(bg_written_statistics *statistics, const bg_type *type, const bg_value *lower,
                         const bg_value *upper) {
    const bool is_lower = !statistics->has_bounds || bg_value_compare(type, lower, &statistics->lower) < 0;
    const bool is_higher = !statistics->has_bounds || bg_value_compare(type, upper, &statistics->upper) > 0;
    statistics->has_bounds = true;
    return (!is_lower || set_bound(type, &statistics->lower, &statistics->lower_bytes, lower)) &&
           (!is_higher || set_bound(type, &statistics->upper, &statistics->upper_bytes, upper));
}

bool bg_statistics_merge(bg_written_statistics *statistics, const bg_type *type,
                         const bg_written_statistics *other) {
    statistics->value_count += other->value_count;
    statistics->null_count += other->null_count;
    statistics->nan_count += other->nan_count;
    bg_extent_merge(&statistics->extent, &other->extent);
    return !other->has_bounds || bg_statistics_widen(statistics, type, &other->lower, &other->upper);
}

void bg_statistics_release(bg_written_statistics *statistics) {
    bg_buffer_release(&statistics->lower_bytes);
    bg_buffer_release(&statistics->upper_bytes);
    *statistics = (bg_written_statistics){0};
}

bg_bytes bg_shorten_lower_bound(const bg_type *type, bg_bytes bound, size_t length) {
    if (type->id == BG_STRING) {
        return bg_utf8_prefix(bound, length);
    }
    return type->id == BG_BINARY ? bg_bytes_of(bound.data, BG_MIN(bound.size, length)) : bound;
}

/* Removes the last code point of text that is not empty, and returns it. A copied file may hold bytes that
 * are no UTF-8. They count as the highest, which cannot be raised. */
static uint32_t pop_code_point(bg_bytes *text) {
    const size_t end = text->size;
    do {
        text->size--;
    } while (text->size > 0 && (text->data[text->size] & 0xC0) == 0x80);

    const bg_bytes last = bg_bytes_of(text->data + text->size, end - text->size);
    uint32_t code_point = 0;
    return bg_utf8_decode(last, &code_point) == last.size ? code_point : LAST_CODE_POINT;
}

bool bg_shorten_upper_bound(const bg_type *type, bg_bytes bound, size_t length, bg_buffer *to) {
    bg_bytes prefix = bg_shorten_lower_bound(type, bound, length);
    if (prefix.size == bound.size) {
        bg_buffer_append(to, bound.data, bound.size);
        return true;
    }

    /* Raises the last unit that can be raised, and drops those after it. */
    const bool is_text = type->id == BG_STRING;
    while (prefix.size) {
        const uint32_t next = (is_text ? pop_code_point(&prefix) : prefix.data[--prefix.size]) + 1;
        if (next > (is_text ? LAST_CODE_POINT : UINT8_MAX)) {
            continue;
        }

        bg_buffer_append(to, prefix.data, prefix.size);
        if (is_text) {
            bg_append_code_point(to, next == FIRST_SURROGATE ? AFTER_SURROGATES : next);
        } else {
            bg_buffer_append_byte(to, (uint8_t)next);
        }
        return true;
    }
    return false;
}
