/* Open addressing with linear probing. Small tables are kept sparse, since a collision costs a mispredicted
 * branch, and large ones dense, since there a cache miss costs more. */
#include "column/dictionary.h"

#include "base/hash.h"

#define FIRST_SLOT_BITS 11
#define SMALL_SLOT_BITS 14
#define MEDIUM_SLOT_BITS 17
/* Numbers lie close together when their range is at most this, and this many times their count. */
#define MAX_NEAR_RANGE ((uint64_t)1 << 18)
#define NEAR_RANGE_PER_VALUE 64
#define MIN_NEAR_COUNT 64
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

/* Looks at the first numbers, and gives them near slots if that suits them, with room on both sides. */
static bool add_near_slots(bg_dictionary *dictionary, bg_span rows) {
    const size_t width = rows.column->width;
    const size_t count = BG_MIN(rows.count, (size_t)(MAX_NEAR_RANGE / NEAR_RANGE_PER_VALUE));
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    for (size_t row = 0; row < count; row++) {
        const int64_t number = (int64_t)number_at(rows.column->values, width, rows.start + row);
        lowest = BG_MIN(lowest, number);
        highest = BG_MAX(highest, number);
    }

    const uint64_t range = (uint64_t)highest - (uint64_t)lowest;
    if (count < MIN_NEAR_COUNT || range >= count * NEAR_RANGE_PER_VALUE) {
        return true;
    }
    const size_t margin = BG_MIN(range, count) + MIN_NEAR_COUNT;
    const size_t size = (range + 2 * margin) * sizeof(uint32_t);
    void *slots = bg_pile_reserve(&dictionary->near_slots, size);
    if (slots) {
        memset(slots, 0, size);
        dictionary->near_slots.size = size;
        dictionary->first_near = (uint64_t)lowest - margin;
    }
    return slots != NULL;
}

/* Returns how many rows it encoded before needing more than `room` new values. */
BG_ALWAYS_INLINE size_t encode_numbers(bg_dictionary *dictionary, bg_span rows, size_t width, size_t room,
                                       uint32_t *codes) {
    const uint8_t *from = (const uint8_t *)rows.column->values + rows.start * width;
    uint8_t *known = bg_pile_data(&dictionary->bytes);
    uint32_t *slots = bg_pile_data(&dictionary->slots);
    uint32_t *near_slots = bg_pile_data(&dictionary->near_slots);
    const size_t near_count = dictionary->near_slots.size / sizeof *near_slots;
    const uint64_t first_near = dictionary->first_near;
    const unsigned shift = 64 - dictionary->slot_bits;
    const size_t mask = ((size_t)1 << dictionary->slot_bits) - 1;
    const size_t end = dictionary->values.length + room;
    size_t count = dictionary->values.length;

    size_t row = 0;
    for (; row < rows.count; row++) {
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
    dictionary->bytes.size = count * width;
    return row;
}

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
        if (!entry || !keys_equal(&keys[entry - 1], &wanted)) {
            break;
        }
        codes[row] = entry - 1;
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

    size_t row = 0;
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

    if (!dictionary->slot_bits && !dictionary->near_slots.size && is_number(rows.column)) {
        BG_TRY_ALLOC(add_near_slots(dictionary, rows), error);
    }

    *done = 0;
    for (size_t before = SIZE_MAX; *done < rows.count && *done != before;) {
        const bg_span rest = {rows.column, rows.start + *done, rows.count - *done};
        size_t room = 0;
        BG_TRY_ALLOC(make_room(dictionary, rest, &room), error);

        before = *done;
        if (!is_number(rows.column)) {
            BG_TRY_ALLOC(encode_bytes(dictionary, rest, room, size_limit, codes + before, done), error);
            continue;
        }
        room = BG_MIN(room, (size_limit - BG_MIN(size_limit, dictionary->bytes.size)) / width);
        *done += width == sizeof(uint32_t)
                     ? encode_numbers(dictionary, rest, sizeof(uint32_t), room, codes + before)
                     : encode_numbers(dictionary, rest, sizeof(uint64_t), room, codes + before);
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
