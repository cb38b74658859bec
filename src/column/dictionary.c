/* Open addressing with linear probing. Small tables are kept sparse, since a collision costs a mispredicted
 * branch, and large ones dense, since there a cache miss costs more. */
#include "column/dictionary.h"

#include "base/hash.h"
#include "column/kernel.h"

#define FIRST_SLOT_BITS 11
#define SMALL_SLOT_BITS 14
#define MEDIUM_SLOT_BITS 17
/* Numbers lie close together when their range is at most this, and this many times their count. */
#define MAX_NEAR_RANGE ((uint64_t)1 << 18)
#define NEAR_RANGE_PER_VALUE 64
#define NEAR_MARGIN 64
#define FETCH_DISTANCE 32
#define STRIDE ((size_t)64)
#define KEY_WORDS 3
#define KEY_SIZE (KEY_WORDS * sizeof(uint64_t))
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

/* A value of up to KEY_SIZE bytes, padded with zeros; or else its first word and its hash. */
typedef struct key {
    uint64_t words[KEY_WORDS];
    uint64_t size;
} key;

static inline bool is_number(const bg_column *column) {
    return column->layout == BG_LAYOUT_FIXED &&
           (column->width == sizeof(uint32_t) || column->width == sizeof(uint64_t));
}

BG_ALWAYS_INLINE uint64_t number_at(const uint8_t *values, size_t width, size_t index) {
    const uint8_t *at = values + index * width;
    return width == sizeof(uint32_t) ? (uint64_t)(int32_t)bg_load_u32(at) : bg_load_u64(at);
}

/* The fold brings down the high bits, in which floating numbers differ. */
static inline uint64_t hash_number(uint64_t number) {
    return (number ^ (number >> 32)) * GOLDEN_RATIO;
}

static inline uint64_t hash_key(const key *value) {
    return hash_number(value->words[0] + value->size +
                       hash_number(value->words[1] + hash_number(value->words[2])));
}

static key key_of_any(bg_bytes value) {
    key result = {.size = value.size};
    if (value.size > KEY_SIZE) {
        result.words[0] = bg_load_u64(value.data);
        result.words[1] = bg_xxh64(value.data, value.size);
    } else if (value.size) {
        memcpy(result.words, value.data, value.size);
    }
    return result;
}

BG_ALWAYS_INLINE key key_of(bg_bytes value, size_t readable) {
    static const uint64_t ONES_THEN_ZEROS[2 * KEY_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    if (__builtin_expect(value.size > KEY_SIZE || readable < KEY_SIZE, 0)) {
        return key_of_any(value);
    }

    const uint8_t *mask = (const uint8_t *)ONES_THEN_ZEROS + KEY_SIZE - value.size;
    return (key){{bg_load_u64(value.data) & bg_load_u64(mask),
                  bg_load_u64(value.data + 8) & bg_load_u64(mask + 8),
                  bg_load_u64(value.data + 16) & bg_load_u64(mask + 16)},
                 value.size};
}

static inline bool keys_equal(const key *a, const key *b) {
    return ((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]) | (a->words[2] ^ b->words[2]) |
            (a->size ^ b->size)) == 0;
}

static size_t capacity_of(unsigned slot_bits) {
    const unsigned spare_bits = 1U + (slot_bits <= MEDIUM_SLOT_BITS) + (slot_bits <= SMALL_SLOT_BITS);
    return (size_t)1 << (slot_bits - spare_bits);
}

static bool grow_slots(bg_dictionary *dictionary) {
    const unsigned old_bits = dictionary->slot_bits;
    const unsigned bits = old_bits ? BG_MAX(old_bits + 1, SMALL_SLOT_BITS) : FIRST_SLOT_BITS;
    const size_t mask = ((size_t)1 << bits) - 1;
    bg_pile_release(&dictionary->slots);
    uint32_t *slots = bg_pile_reserve(&dictionary->slots, (mask + 1) * sizeof *slots);
    if (!slots) {
        return false;
    }
    dictionary->slots.size = (mask + 1) * sizeof *slots;
    dictionary->slot_bits = bits;
    memset(slots, 0, dictionary->slots.size);

    const bg_column values = dictionary->values;
    const key *keys = bg_pile_data(&dictionary->keys);
    for (size_t code = 0; code < values.length; code++) {
        const uint64_t number = keys ? 0 : number_at(values.values, values.width, code);
        if (!keys && number - dictionary->first_near < dictionary->near_slots.size / sizeof *slots) {
            continue;
        }

        const uint64_t hash = keys ? hash_key(&keys[code]) : hash_number(number);
        size_t slot = hash >> (64 - bits);
        while (slots[slot]) {
            slot = (slot + 1) & mask;
        }
        slots[slot] = (uint32_t)code + 1;
    }
    return true;
}

/* Makes room for up to `*count` new values, and lowers that to what the slots allow. */
static bool make_room(bg_dictionary *dictionary, bg_span rows, size_t *count) {
    bg_column *values = &dictionary->values;
    if ((!dictionary->slot_bits || dictionary->hashed_count == capacity_of(dictionary->slot_bits)) &&
        !grow_slots(dictionary)) {
        return false;
    }

    *count = BG_MIN(rows.count, capacity_of(dictionary->slot_bits) - dictionary->hashed_count);
    if (values->layout == BG_LAYOUT_BYTES) {
        const int32_t zero = 0;
        if ((!values->offsets && !bg_pile_append(&dictionary->offsets, &zero, sizeof zero)) ||
            !bg_pile_reserve(&dictionary->offsets, *count * sizeof zero)) {
            return false;
        }
        values->offsets = bg_pile_data(&dictionary->offsets);
    }

    const bool has_room = bg_pile_reserve(&dictionary->bytes, *count * values->width) &&
                          (is_number(values) || bg_pile_reserve(&dictionary->keys, *count * sizeof(key)));
    values->values = bg_pile_data(&dictionary->bytes);
    return has_room;
}

/* Moves the known numbers to near slots if they lie close together, with room on both sides. */
static bool gather_near(bg_dictionary *dictionary) {
    const bg_column values = dictionary->values;
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    for (size_t code = 0; code < values.length; code++) {
        const int64_t number = (int64_t)number_at(values.values, values.width, code);
        lowest = BG_MIN(lowest, number);
        highest = BG_MAX(highest, number);
    }
    dictionary->gathered_count = values.length;
    const uint64_t range = (uint64_t)highest - (uint64_t)lowest;
    if (range >= BG_MIN((values.length + NEAR_MARGIN) * NEAR_RANGE_PER_VALUE, MAX_NEAR_RANGE)) {
        return true;
    }

    const size_t margin = BG_MIN(range, values.length) + NEAR_MARGIN;
    const size_t size = (range + 2 * margin) * sizeof(uint32_t);
    bg_pile near_slots = {0};
    uint32_t *slots = bg_pile_reserve(&near_slots, size);
    if (!slots) {
        return false;
    }
    memset(slots, 0, size);
    near_slots.size = size;
    bg_pile_release(&dictionary->near_slots);
    dictionary->near_slots = near_slots;
    dictionary->first_near = (uint64_t)lowest - margin;
    for (size_t code = 0; code < values.length; code++) {
        slots[number_at(values.values, values.width, code) - dictionary->first_near] = (uint32_t)code + 1;
    }
    memset(bg_pile_data(&dictionary->slots), 0, dictionary->slots.size);
    dictionary->hashed_count = 0;
    return true;
}

/* The three functions below return how many rows in turn they encoded. This one takes whole strides of known
 * numbers that have near slots, and tests for that only once a stride. */
BG_ALWAYS_INLINE size_t encode_known_near(const bg_dictionary *dictionary, const uint8_t *from, size_t width,
                                          size_t count, uint32_t *restrict codes) {
    const uint32_t *slots = bg_pile_data(&dictionary->near_slots);
    const uint64_t slot_count = dictionary->near_slots.size / sizeof *slots;
    const uint64_t first = dictionary->first_near;
    size_t row = 0;
    for (; row + STRIDE <= count; row += STRIDE) {
        uint32_t places[STRIDE];
        uint64_t beyond = 0;
        for (size_t i = 0; i < STRIDE; i++) {
            const uint64_t place = number_at(from, width, row + i) - first;
            beyond |= place | (slot_count - 1 - place);
            places[i] = (uint32_t)place;
        }
        if (beyond >> 63) {
            break;
        }
        uint32_t unknown = 0;
        for (size_t i = 0; i < STRIDE; i++) {
            codes[row + i] = slots[places[i]] - 1;
            unknown |= codes[row + i];
        }
        if (unknown >> 31) {
            break;
        }
    }
    return row;
}

/* Takes numbers that have near slots. Whether one is new is no branch, since among many it is a toss-up. */
BG_ALWAYS_INLINE size_t encode_near(bg_dictionary *dictionary, const uint8_t *from, size_t width,
                                    size_t count, uint32_t *restrict codes) {
    uint8_t *known = bg_pile_data(&dictionary->bytes);
    uint32_t *slots = bg_pile_data(&dictionary->near_slots);
    const uint64_t slot_count = dictionary->near_slots.size / sizeof *slots;
    const uint64_t first = dictionary->first_near;
    uint32_t known_count = (uint32_t)dictionary->values.length;
    size_t row = 0;
    for (; row < count; row++) {
        const uint64_t number = number_at(from, width, row);
        if (number - first >= slot_count) {
            break;
        }
        const uint64_t ahead = number_at(from, width, BG_MIN(row + FETCH_DISTANCE, count - 1)) - first;
        __builtin_prefetch(&slots[BG_MIN(ahead, slot_count)]);
        const uint32_t is_new = slots[number - first] == 0;
        memcpy(known + known_count * width, &number, width);
        known_count += is_new;
        slots[number - first] |= known_count & -is_new;
        codes[row] = slots[number - first] - 1;
    }
    dictionary->values.length = known_count;
    return row;
}

/* Takes any numbers, until the dictionary would have more than `end`. */
BG_ALWAYS_INLINE size_t encode_any(bg_dictionary *dictionary, const uint8_t *from, size_t width,
                                   size_t row_count, size_t end, uint32_t *codes) {
    uint8_t *known = bg_pile_data(&dictionary->bytes);
    uint32_t *slots = bg_pile_data(&dictionary->slots);
    uint32_t *near_slots = bg_pile_data(&dictionary->near_slots);
    const size_t near_count = dictionary->near_slots.size / sizeof *near_slots;
    const uint64_t first_near = dictionary->first_near;
    const unsigned shift = 64 - dictionary->slot_bits;
    const size_t mask = ((size_t)1 << dictionary->slot_bits) - 1;
    size_t count = dictionary->values.length;

    size_t row = 0;
    for (; row < row_count; row++) {
        const uint64_t number = number_at(from, width, row);
        uint32_t *slot = NULL;
        if (number - first_near < near_count) {
            slot = &near_slots[number - first_near];
        } else {
            size_t at = hash_number(number) >> shift;
            while (slots[at] && __builtin_expect(number_at(known, width, slots[at] - 1) != number, 0)) {
                at = (at + 1) & mask;
            }
            slot = &slots[at];
        }

        if (__builtin_expect(!*slot, 0)) {
            if (count == end) {
                break;
            }
            memcpy(known + count * width, &number, width);
            *slot = (uint32_t)++count;
            dictionary->hashed_count += number - first_near >= near_count;
        }
        codes[row] = *slot - 1;
    }

    dictionary->values.length = count;
    return row;
}

/* Adds to `*done`. Stops before needing more than `room` new values. */
BG_ALWAYS_INLINE void encode_numbers_of(size_t width, bg_dictionary *dictionary, bg_span rows, size_t room,
                                        uint32_t *codes, size_t *done) {
    const uint8_t *from = (const uint8_t *)rows.column->values + rows.start * width;
    const size_t end = dictionary->values.length + room;
    size_t row = encode_known_near(dictionary, from, width, rows.count, codes);
    row += encode_near(dictionary, from + row * width, width, BG_MIN(rows.count - row, room), codes + row);
    row += encode_any(dictionary, from + row * width, width, rows.count - row, end, codes + row);
    dictionary->bytes.size = dictionary->values.length * width;
    *done += row;
}

BG_ALWAYS_INLINE void encode_numbers_body(bg_dictionary *dictionary, bg_span rows, size_t room,
                                          uint32_t *codes, size_t *done) {
    if (rows.column->width == sizeof(uint32_t)) {
        encode_numbers_of(sizeof(uint32_t), dictionary, rows, room, codes, done);
    } else {
        encode_numbers_of(sizeof(uint64_t), dictionary, rows, room, codes, done);
    }
}

BG_KERNEL(encode_numbers, encode_numbers_body,
          (bg_dictionary * dictionary, bg_span rows, size_t room, uint32_t *codes, size_t *done),
          (dictionary, rows, room, codes, done))

static bool add_value(bg_dictionary *dictionary, bg_bytes value, size_t readable, key value_key) {
    uint8_t *end = bg_pile_reserve(&dictionary->bytes, value.size);
    if (!end) {
        return false;
    }
    bg_copy_value(end, value.data, value.size, readable);
    dictionary->bytes.size += value.size;
    dictionary->values.values = bg_pile_data(&dictionary->bytes);

    ((key *)bg_pile_data(&dictionary->keys))[dictionary->values.length++] = value_key;
    dictionary->keys.size += sizeof(key);
    dictionary->hashed_count++;
    dictionary->longest_size = BG_MAX(dictionary->longest_size, value.size);
    if (dictionary->values.offsets) {
        ((int32_t *)bg_pile_data(&dictionary->offsets))[dictionary->values.length] =
            (int32_t)dictionary->bytes.size;
        dictionary->offsets.size += sizeof(int32_t);
    }
    return true;
}

/* Returns how many rows in turn are short strings that lie in their first slots, as most repeated ones do. */
BG_ALWAYS_INLINE size_t encode_known_within(const bg_dictionary *dictionary, bg_span rows, size_t longest,
                                            uint32_t *codes) {
    const int32_t *offsets = rows.column->offsets + rows.start;
    const uint8_t *bytes = rows.column->values;
    const int32_t last_start = rows.column->offsets[rows.column->length] - (int32_t)KEY_SIZE;
    const key *keys = bg_pile_data(&dictionary->keys);
    const uint32_t *slots = bg_pile_data(&dictionary->slots);
    const unsigned shift = 64 - dictionary->slot_bits;

    size_t row = 0;
    for (; row < rows.count; row++) {
        const bg_bytes value = bg_bytes_of(bytes + offsets[row], (size_t)(offsets[row + 1] - offsets[row]));
        if (value.size > longest || offsets[row] > last_start) {
            break;
        }

        key wanted = key_of(value, KEY_SIZE);
        if (longest == sizeof(uint64_t)) {
            wanted = (key){{wanted.words[0]}, wanted.size};
        }
        const uint32_t entry = slots[hash_key(&wanted) >> shift];
        if (!entry) {
            break;
        }
        const key *found = &keys[entry - 1];
        if (longest == sizeof(uint64_t) ? (found->words[0] ^ wanted.words[0]) | (found->size ^ wanted.size)
                                        : !keys_equal(found, &wanted)) {
            break;
        }
        codes[row] = entry - 1;
    }
    return row;
}

/* The same for strings of one byte, such as flags, when all the rows are such. */
static size_t encode_known_letters(const bg_dictionary *dictionary, bg_span rows, uint32_t *codes) {
    const int32_t *offsets = rows.column->offsets + rows.start;
    int32_t other_sizes = 0;
    for (size_t row = 0; row < rows.count; row++) {
        other_sizes |= (offsets[row + 1] - offsets[row]) ^ 1;
    }
    if (other_sizes) {
        return 0;
    }

    uint32_t entries[UINT8_MAX + 1] = {0};
    const key *keys = bg_pile_data(&dictionary->keys);
    for (size_t code = 0; code < dictionary->values.length; code++) {
        entries[keys[code].words[0]] =
            keys[code].size == 1 ? (uint32_t)code + 1 : entries[keys[code].words[0]];
    }
    const uint8_t *letters = (const uint8_t *)rows.column->values + offsets[0];
    size_t row = 0;
    for (; row < rows.count && entries[letters[row]]; row++) {
        codes[row] = entries[letters[row]] - 1;
    }
    return row;
}

/* Kept apart from its caller, so that its loops have the registers to themselves. */
__attribute__((noinline)) static size_t encode_known(const bg_dictionary *dictionary, bg_span rows,
                                                     uint32_t *codes) {
    return dictionary->longest_size <= sizeof(uint64_t)
               ? encode_known_within(dictionary, rows, sizeof(uint64_t), codes)
               : encode_known_within(dictionary, rows, KEY_SIZE, codes);
}

/* Adds to `*done`. Stops before needing more than `room` new values, or passing the limit. */
static bool encode_bytes(bg_dictionary *dictionary, bg_span rows, size_t room, size_t size_limit,
                         uint32_t *codes, size_t *done) {
    const bg_column column = *rows.column;
    const bg_bytes last = bg_column_bytes_at(&column, column.length - 1);
    const size_t known_count = dictionary->values.length;
    const size_t length_size = column.offsets ? sizeof(int32_t) : 0;
    const key *keys = bg_pile_data(&dictionary->keys);
    uint32_t *slots = bg_pile_data(&dictionary->slots);
    const unsigned shift = 64 - dictionary->slot_bits;
    const size_t mask = ((size_t)1 << dictionary->slot_bits) - 1;

    const bool has_letters = column.offsets && dictionary->longest_size == 1 && rows.count > known_count;
    size_t row = has_letters ? encode_known_letters(dictionary, rows, codes) : 0;
    for (; row < rows.count; row++) {
        const bg_bytes value = bg_column_bytes_at(&column, rows.start + row);
        const size_t readable = (size_t)(last.data + last.size - value.data);
        const key wanted = key_of(value, readable);
        size_t slot = hash_key(&wanted) >> shift;
        while (slots[slot] &&
               (!keys_equal(&keys[slots[slot] - 1], &wanted) ||
                (value.size > KEY_SIZE &&
                 !bg_bytes_equal(bg_column_bytes_at(&dictionary->values, slots[slot] - 1), value)))) {
            slot = (slot + 1) & mask;
        }

        if (__builtin_expect(!slots[slot], 0)) {
            if (room-- == 0 || bg_dictionary_size(dictionary) + length_size + value.size > size_limit) {
                break;
            }
            if (!add_value(dictionary, value, readable, wanted)) {
                return false;
            }
            slots[slot] = (uint32_t)dictionary->values.length;
        }
        codes[row] = slots[slot] - 1;

        if (column.offsets && value.size <= KEY_SIZE && slots[slot] <= known_count) {
            row +=
                encode_known(dictionary, (bg_span){rows.column, rows.start + row + 1, rows.count - row - 1},
                             codes + row + 1);
        }
    }
    *done += row;
    return true;
}

bergy_status bg_dictionary_encode(bg_dictionary *dictionary, bg_span rows, size_t size_limit, uint32_t *codes,
                                  size_t *done, bergy_error *error) {
    const size_t width = rows.column->width;
    dictionary->values.layout = rows.column->layout;
    dictionary->values.width = width;
    size_limit = BG_MIN(size_limit, (size_t)INT32_MAX);

    *done = 0;
    for (size_t before = SIZE_MAX; *done < rows.count && *done != before;) {
        const bg_span rest = {rows.column, rows.start + *done, rows.count - *done};
        size_t room = 0;
        const bool has_doubled = dictionary->values.length > 2 * dictionary->gathered_count;
        if (is_number(rows.column) && dictionary->hashed_count > 0 && has_doubled) {
            BG_TRY_ALLOC(gather_near(dictionary), error);
        }
        BG_TRY_ALLOC(make_room(dictionary, rest, &room), error);

        before = *done;
        if (!is_number(rows.column)) {
            BG_TRY_ALLOC(encode_bytes(dictionary, rest, room, size_limit, codes + before, done), error);
            continue;
        }
        room = BG_MIN(room, (size_limit - BG_MIN(size_limit, dictionary->bytes.size)) / width);
        encode_numbers(dictionary, rest, room, codes + before, done);
    }
    return BERGY_OK;
}

void bg_dictionary_release(bg_dictionary *dictionary) {
    bg_pile_release(&dictionary->bytes);
    bg_pile_release(&dictionary->offsets);
    bg_pile_release(&dictionary->keys);
    bg_pile_release(&dictionary->near_slots);
    bg_pile_release(&dictionary->slots);
    *dictionary = (bg_dictionary){0};
}
