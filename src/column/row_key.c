/* A key is its row's values in turn. A value is a byte that says whether it is there, and then:
 * - bits and fixed: the value, or zeros for a null;
 * - bytes, lists and maps, unless null: a count, and the items;
 * - structs, unless null: the fields.
 * Keys of one size are padded with zeros to whole words. They are written a column at a time. */
#include "column/row_key.h"

#include "base/hash.h"
#include "base/siphash.h"
#include "column/kernel.h"

#include <stdlib.h>

#define MARK_SIZE ((size_t)1)
#define COUNT_SIZE sizeof(uint32_t)
#define WORD_SIZE sizeof(uint64_t)
/* Rows that are written together, whose keys stay in the cache from one column to the next. */
#define ROWS_AT_ONCE ((size_t)256)

/* The bytes after the mark of a value, or SIZE_MAX when that depends on the value. */
static size_t fixed_size(const bg_column *column) {
    switch (column->layout) {
    case BG_LAYOUT_NULL:
        return 0;
    case BG_LAYOUT_BITS:
        return 1;
    case BG_LAYOUT_FIXED:
        return column->width;
    default:
        return SIZE_MAX;
    }
}

static size_t value_size(const bg_column *column, size_t row) {
    const size_t fixed = fixed_size(column);
    if (fixed != SIZE_MAX || !bg_column_is_valid(column, row)) {
        return MARK_SIZE + (fixed != SIZE_MAX ? fixed : 0);
    }

    const bg_span span = {column, row, 1};
    size_t size = MARK_SIZE + (column->layout == BG_LAYOUT_STRUCT ? 0 : COUNT_SIZE);
    if (column->layout == BG_LAYOUT_BYTES) {
        return size + bg_span_item_count(span);
    }
    for (size_t child = 0; child < column->child_count; child++) {
        const bg_span items = bg_span_child(span, child);
        for (size_t i = 0; i < items.count; i++) {
            size += value_size(items.column, items.start + i);
        }
    }
    return size;
}

/* Gives every NaN the same bits. */
BG_ALWAYS_INLINE void unify_nan(size_t width, uint8_t *value) {
    static const unsigned fraction_bits_by_width[] = {[2] = 10, [sizeof(float)] = 23, [sizeof(double)] = 52};
    const unsigned fraction_bits = fraction_bits_by_width[width];
    const uint64_t magnitude = UINT64_MAX >> (8 * (WORD_SIZE - width) + 1);
    const uint64_t infinity = magnitude >> fraction_bits << fraction_bits;
    uint64_t bits = 0;
    memcpy(&bits, value, width);
    if ((bits & magnitude) > infinity) {
        memcpy(value, &magnitude, width);
    }
}

BG_ALWAYS_INLINE uint8_t *write_fixed(size_t width, bool is_float, const uint8_t *value, bool is_valid,
                                      uint8_t *to) {
    *to++ = is_valid;
    if (is_valid) {
        memcpy(to, value, width);
    } else {
        memset(to, 0, width);
    }
    if (is_float && width > 0 && width <= WORD_SIZE) {
        unify_nan(width, to);
    }
    return to + width;
}

BG_ALWAYS_INLINE uint8_t *write_bytes(const bg_column *column, size_t row, uint8_t *to) {
    const bool is_valid = bg_column_is_valid(column, row);
    *to++ = is_valid;
    if (!is_valid) {
        return to;
    }
    const bg_bytes value = bg_column_bytes_at(column, row);
    bg_store_u32(to, (uint32_t)value.size);
    return value.size > 0 ? mempcpy(to + COUNT_SIZE, value.data, value.size) : to + COUNT_SIZE;
}

/* Orders the entries of a map, which have been written at `start`. */
static bool sort_entries(bg_span keys, bg_span values, uint8_t *start, size_t size) {
    bg_bytes *entries = bg_malloc(keys.count * sizeof *entries + size);
    if (!entries) {
        return false;
    }
    const uint8_t *copy = memcpy(entries + keys.count, start, size);
    for (size_t i = 0; i < keys.count; i++) {
        entries[i] = bg_bytes_of(copy, value_size(keys.column, keys.start + i) +
                                           value_size(values.column, values.start + i));
        copy += entries[i].size;
    }

    qsort(entries, keys.count, sizeof *entries, bg_bytes_compare_items);
    for (size_t i = 0; i < keys.count; i++) {
        start = mempcpy(start, entries[i].data, entries[i].size);
    }
    bg_free(entries);
    return true;
}

static uint8_t *write_value(const bg_arrow_field *type, const bg_column *column, size_t row, uint8_t *to);

static uint8_t *write_children(const bg_arrow_field *type, bg_span row, uint8_t *to) {
    const bg_column *column = row.column;
    size_t first = row.start;
    size_t count = 1;
    if (column->layout != BG_LAYOUT_STRUCT) {
        first = bg_span_first_item(row);
        count = bg_span_item_count(row);
        bg_store_u32(to, (uint32_t)count);
        to += COUNT_SIZE;
    }

    uint8_t *start = to;
    for (size_t item = first; item < first + count; item++) {
        for (size_t child = 0; to && child < column->child_count; child++) {
            to = write_value(&type->children[child], &column->children[child], item, to);
        }
    }
    if (to && column->layout == BG_LAYOUT_MAP && count > 1 &&
        !sort_entries(bg_span_child(row, 0), bg_span_child(row, 1), start, (size_t)(to - start))) {
        return NULL;
    }
    return to;
}

/* Returns the end of what it wrote, or NULL when out of memory. */
static uint8_t *write_value(const bg_arrow_field *type, const bg_column *column, size_t row, uint8_t *to) {
    const bool is_valid = bg_column_is_valid(column, row);
    switch (column->layout) {
    case BG_LAYOUT_BITS:
        return write_fixed(1, false, &(uint8_t){bg_bit(column->values, row)}, is_valid, to);
    case BG_LAYOUT_FIXED:
        return write_fixed(column->width, type->type == BG_ARROW_FLOAT, bg_column_bytes_at(column, row).data,
                           is_valid, to);
    case BG_LAYOUT_BYTES:
        return write_bytes(column, row, to);
    default:
        *to++ = is_valid;
        return is_valid ? write_children(type, (bg_span){column, row, 1}, to) : to;
    }
}

BG_ALWAYS_INLINE void write_fixed_column(size_t width, bool is_float, bg_span rows, uint8_t **cursors) {
    const uint8_t *validity = rows.column->validity;
    const uint8_t *values = rows.column->values;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t row = rows.start + i;
        cursors[i] = write_fixed(width, is_float, values + row * width, !validity || bg_bit(validity, row),
                                 cursors[i]);
    }
}

static bool write_column(const bg_arrow_field *type, bg_span rows, uint8_t **cursors) {
    if (rows.column->layout == BG_LAYOUT_FIXED) {
        BG_FOR_WIDTH(rows.column->width, write_fixed_column, type->type == BG_ARROW_FLOAT, rows, cursors);
        return true;
    }
    for (size_t i = 0; i < rows.count; i++) {
        cursors[i] = rows.column->layout == BG_LAYOUT_BYTES
                         ? write_bytes(rows.column, rows.start + i, cursors[i])
                         : write_value(type, rows.column, rows.start + i, cursors[i]);
        if (!cursors[i]) {
            return false;
        }
    }
    return true;
}

/* The bytes that a batch's columns of one size add to every key. Says whether those are all its columns. */
static size_t shared_size(const bg_column *batch, bool *is_all) {
    size_t size = 0;
    *is_all = true;
    for (size_t child = 0; child < batch->child_count; child++) {
        const size_t fixed = fixed_size(&batch->children[child]);
        size += fixed != SIZE_MAX ? MARK_SIZE + fixed : 0;
        *is_all &= fixed != SIZE_MAX;
    }
    return size;
}

static bool place_even_keys(bg_row_keys *keys, size_t count, uint8_t **cursors) {
    uint8_t *start = bg_pile_reserve(&keys->bytes, count * keys->width);
    if (!start) {
        return false;
    }
    memset(start, 0, count * keys->width);
    for (size_t i = 0; i < count; i++) {
        cursors[i] = start + i * keys->width;
    }
    keys->bytes.size += count * keys->width;
    return true;
}

static bool place_uneven_keys(bg_row_keys *keys, bg_span rows, size_t shared, uint8_t **cursors) {
    size_t *ends = bg_pile_reserve(&keys->ends, rows.count * sizeof *ends);
    if (!ends) {
        return false;
    }
    memset(ends, 0, rows.count * sizeof *ends);
    for (size_t child = 0; child < rows.column->child_count; child++) {
        const bg_column *column = &rows.column->children[child];
        for (size_t i = 0; fixed_size(column) == SIZE_MAX && i < rows.count; i++) {
            ends[i] += value_size(column, rows.start + i);
        }
    }
    size_t end = keys->bytes.size;
    for (size_t i = 0; i < rows.count; i++) {
        end += shared + ends[i];
        ends[i] = end;
    }

    if (!bg_pile_reserve(&keys->bytes, end - keys->bytes.size)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        cursors[i] = keys->bytes.block->data + keys->bytes.size;
        keys->bytes.size = ends[i];
    }
    keys->ends.size += rows.count * sizeof *ends;
    return true;
}

bergy_status bg_row_keys_add(bg_row_keys *keys, const bg_arrow_field *type, bg_span rows,
                             bergy_error *error) {
    bool is_even;
    const size_t shared = shared_size(rows.column, &is_even);
    keys->width = is_even ? BG_MAX((shared + WORD_SIZE - 1) / WORD_SIZE, 1) * WORD_SIZE : 0;

    for (size_t done = 0; done < rows.count; done += ROWS_AT_ONCE) {
        const bg_span some = {rows.column, rows.start + done, BG_MIN(rows.count - done, ROWS_AT_ONCE)};
        uint8_t *cursors[ROWS_AT_ONCE];
        BG_TRY_ALLOC(is_even ? place_even_keys(keys, some.count, cursors)
                             : place_uneven_keys(keys, some, shared, cursors),
                     error);
        for (size_t child = 0; child < rows.column->child_count; child++) {
            const bg_span values = {&rows.column->children[child], some.start, some.count};
            BG_TRY_ALLOC(write_column(&type->children[child], values, cursors), error);
        }
        keys->count += some.count;
    }
    return BERGY_OK;
}

BG_ALWAYS_INLINE void hash_words(size_t words, const uint64_t *restrict keys, size_t count,
                                 uint64_t *restrict hashes) {
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = 0;
        for (size_t word = 0; word < words; word++) {
            hash = bg_scramble(hash ^ keys[i * words + word]);
        }
        hashes[i] = hash;
    }
}

/* With the common sizes as constants, several rows are hashed at once. */
BG_ALWAYS_INLINE void hash_even_body(size_t words, const uint64_t *keys, size_t count, uint64_t *hashes) {
    if (words == 1) {
        hash_words(1, keys, count, hashes);
    } else if (words == 2) {
        hash_words(2, keys, count, hashes);
    } else if (words == 3) {
        hash_words(3, keys, count, hashes);
    } else {
        hash_words(words, keys, count, hashes);
    }
}

BG_KERNEL(hash_even_keys, hash_even_body,
          (size_t words, const uint64_t *keys, size_t count, uint64_t *hashes), (words, keys, count, hashes))

void bg_row_keys_hash(const bg_row_keys *keys, size_t first, uint64_t *hashes) {
    if (keys->width > 0 && first < keys->count) {
        hash_even_keys(keys->width / WORD_SIZE, (const uint64_t *)bg_row_key_at(keys, first).data,
                       keys->count - first, hashes);
        return;
    }
    for (size_t i = first; i < keys->count; i++) {
        const bg_bytes key = bg_row_key_at(keys, i);
        hashes[i - first] = bg_xxh64(key.data, key.size);
    }
}

void bg_row_keys_clear(bg_row_keys *keys) {
    keys->count = 0;
    keys->bytes.size = 0;
    keys->ends.size = 0;
}

void bg_row_keys_release(bg_row_keys *keys) {
    bg_pile_release(&keys->bytes);
    bg_pile_release(&keys->ends);
    keys->count = 0;
}

bergy_status bg_row_digests(const bg_arrow_field *type, const bg_column *batch, bg_row_digest *digests,
                            bergy_error *error) {
    bg_row_keys keys = {0};
    bergy_status status = BERGY_OK;
    for (size_t done = 0; status == BERGY_OK && done < batch->length; done += ROWS_AT_ONCE) {
        bg_row_keys_clear(&keys);
        status = bg_row_keys_add(&keys, type,
                                 (bg_span){batch, done, BG_MIN(batch->length - done, ROWS_AT_ONCE)}, error);
        for (size_t i = 0; i < keys.count; i++) {
            const bg_uint128 digest = bg_siphash128(bg_row_key_at(&keys, i));
            digests[done + i] = (bg_row_digest){(uint64_t)digest, (uint64_t)(digest >> 64)};
        }
    }
    bg_row_keys_release(&keys);
    return status;
}
