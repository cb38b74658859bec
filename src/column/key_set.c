#include "column/key_set.h"

#include "column/kernel.h"
#include "column/mask.h"

#define KEYS_PER_SUMMARY_WORD 4
#define SLOTS_PER_KEY 2
/* Rows that go through each step together, so that their cache misses overlap. */
#define ROWS_AT_ONCE ((size_t)512)
#define PREFETCH_DISTANCE 16

static bool is_one_integer(const bg_key_set *set) {
    const bg_arrow_field *field = set->type->children;
    return set->type->child_count == 1 && bg_arrow_field_layout(field) == BG_LAYOUT_FIXED &&
           field->type != BG_ARROW_FLOAT &&
           (field->width == sizeof(uint32_t) || field->width == sizeof(uint64_t));
}

BG_ALWAYS_INLINE void hash_integers_body(bg_span rows, uint64_t *restrict hashes) {
    const uint8_t *values = bg_column_bytes_at(rows.column, rows.start).data;
    if (rows.column->width == sizeof(uint32_t)) {
        for (size_t i = 0; i < rows.count; i++) {
            hashes[i] = bg_scramble(bg_load_u32(values + i * sizeof(uint32_t)));
        }
    } else {
        for (size_t i = 0; i < rows.count; i++) {
            hashes[i] = bg_scramble(bg_load_u64(values + i * sizeof(uint64_t)));
        }
    }
}

BG_KERNEL(hash_integers, hash_integers_body, (bg_span rows, uint64_t *hashes), (rows, hashes))

/* Adds the rows to `keys`, unless their hashes say all. */
static bergy_status hash_rows(const bg_key_set *set, bg_span rows, bg_row_keys *keys, uint64_t *hashes,
                              bergy_error *error) {
    if (is_one_integer(set)) {
        hash_integers(bg_span_child(rows, 0), hashes);
        return BERGY_OK;
    }
    const size_t first = keys->count;
    BG_TRY(bg_row_keys_add(keys, set->type, rows, error));
    bg_row_keys_hash(keys, first, hashes);
    return BERGY_OK;
}

static size_t key_count(const bg_key_set *set) {
    return set->hashes.size / sizeof(uint64_t);
}

static void note_repeat(bg_key_set *set, uint32_t mark) {
    set->repeat_mark = set->has_repeat ? set->repeat_mark : mark;
    set->has_repeat = true;
}

/* Takes the null rows out, and returns how many are left. */
static size_t set_nulls_apart(bg_key_set *set, const bg_column *integers, uint64_t *hashes, uint32_t *marks) {
    size_t kept = 0;
    for (size_t row = 0; row < integers->length; row++) {
        if (bg_column_is_valid(integers, row)) {
            hashes[kept] = hashes[row];
            marks[kept++] = marks[row];
            continue;
        }
        if (set->has_null) {
            note_repeat(set, marks[row]);
        }
        set->has_null = true;
        set->null_mark = BG_MAX(set->null_mark, marks[row]);
    }
    return kept;
}

static bergy_status add_rows(bg_key_set *set, const bg_column *batch, uint32_t mark, uint32_t step,
                             bergy_error *error) {
    size_t count = batch->length;
    if (count > BG_MOST_KEYS - key_count(set)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "more than two billion keys cannot be held at once");
    }
    uint64_t *hashes = bg_pile_reserve(&set->hashes, count * sizeof *hashes);
    uint32_t *marks = bg_pile_reserve(&set->marks, count * sizeof *marks);
    BG_TRY_ALLOC(hashes && marks, error);
    BG_TRY(hash_rows(set, bg_span_of(batch), &set->keys, hashes, error));

    for (size_t i = 0; i < count; i++) {
        marks[i] = mark + (uint32_t)i * step;
    }
    if (is_one_integer(set) && batch->children->null_count > 0) {
        count = set_nulls_apart(set, batch->children, hashes, marks);
    }
    set->hashes.size += count * sizeof *hashes;
    set->marks.size += count * sizeof *marks;
    return BERGY_OK;
}

bergy_status bg_key_set_add(bg_key_set *set, const bg_column *batch, uint32_t mark, bergy_error *error) {
    return add_rows(set, batch, mark, 0, error);
}

bergy_status bg_key_set_add_counting(bg_key_set *set, const bg_column *batch, uint32_t first_mark,
                                     bergy_error *error) {
    return add_rows(set, batch, first_mark, 1, error);
}

size_t bg_key_set_memory(const bg_key_set *set) {
    /* The tables are rounded up to powers of two. */
    const size_t table_size = SLOTS_PER_KEY * sizeof(uint32_t) + sizeof(uint64_t) / KEYS_PER_SUMMARY_WORD;
    return set->keys.bytes.size + set->keys.ends.size + set->hashes.size + set->marks.size +
           2 * table_size * key_count(set);
}

/* A hash's high bits choose its word and its slot, and its low bits what goes there. */
BG_ALWAYS_INLINE uint64_t summary_bits(uint64_t hash) {
    return UINT64_C(1) << (hash % BG_WORD_BITS) | UINT64_C(1) << (hash / BG_WORD_BITS % BG_WORD_BITS) |
           UINT64_C(1) << (hash / BG_WORD_BITS / BG_WORD_BITS % BG_WORD_BITS);
}

static uint32_t *home_slot(const bg_key_set *set, uint64_t hash) {
    return (uint32_t *)set->slots->data + (hash >> set->slot_shift);
}

/* The slot that holds key `index` of `keys`, or the empty one where it belongs. */
BG_ALWAYS_INLINE uint32_t *find_slot(const bg_key_set *set, uint64_t hash, const bg_row_keys *keys,
                                     size_t index) {
    const uint64_t *hashes = bg_pile_data(&set->hashes);
    uint32_t *slots = (uint32_t *)set->slots->data;
    const size_t last = UINT64_MAX >> set->slot_shift;
    size_t at = hash >> set->slot_shift;
    for (; slots[at]; at = (at + 1) & last) {
        const size_t number = (slots[at] & set->number_mask) - 1;
        if ((slots[at] ^ (uint32_t)hash) <= set->number_mask && hashes[number] == hash &&
            (!set->keys.bytes.block || !keys->bytes.block ||
             bg_bytes_equal(bg_row_key_at(&set->keys, number), bg_row_key_at(keys, index)))) {
            break;
        }
    }
    return &slots[at];
}

/* A zeroed table of a power of two items, more than `count`, and the shift that makes a hash an index. */
static bg_block *create_table(size_t count, size_t item_size, unsigned *shift) {
    *shift = (unsigned)__builtin_clzll(count | 1);
    bg_block *table = bg_block_create(item_size << (BG_WORD_BITS - *shift));
    if (table) {
        memset(table->data, 0, table->size);
    }
    return table;
}

bergy_status bg_key_set_seal(bg_key_set *set, bergy_error *error) {
    const size_t count = key_count(set);
    set->number_mask = (uint32_t)(UINT64_MAX >> __builtin_clzll(count | 1));
    set->summary = create_table(count / KEYS_PER_SUMMARY_WORD, sizeof(uint64_t), &set->summary_shift);
    set->slots = create_table(count * SLOTS_PER_KEY, sizeof(uint32_t), &set->slot_shift);
    BG_TRY_ALLOC(set->summary && set->slots, error);

    const uint64_t *hashes = bg_pile_data(&set->hashes);
    uint32_t *marks = bg_pile_data(&set->marks);
    uint64_t *summary = (uint64_t *)set->summary->data;
    for (size_t i = 0; i < count; i++) {
        summary[hashes[i] >> set->summary_shift] |= summary_bits(hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(home_slot(set, hashes[BG_MIN(i + PREFETCH_DISTANCE, count - 1)]), 1);
        uint32_t *slot = find_slot(set, hashes[i], &set->keys, i);
        if (*slot) {
            uint32_t *mark = &marks[(*slot & set->number_mask) - 1];
            *mark = BG_MAX(*mark, marks[i]);
            note_repeat(set, marks[i]);
        } else {
            *slot = ((uint32_t)hashes[i] & ~set->number_mask) | (uint32_t)(i + 1);
        }
    }
    return BERGY_OK;
}

/* Marks the hashes that the summary cannot rule out. There are whole words of them. */
BG_ALWAYS_INLINE void find_suspects_body(const bg_key_set *set, const uint64_t *hashes, size_t count,
                                         uint64_t *suspects) {
    const uint64_t *summary = (const uint64_t *)set->summary->data;
    const unsigned shift = set->summary_shift;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&summary[hashes[i] >> shift]);
    }
    for (size_t first = 0; first < count; first += BG_WORD_BITS) {
        uint8_t flags[BG_WORD_BITS];
        for (size_t i = 0; i < BG_WORD_BITS; i++) {
            const uint64_t hash = hashes[first + i];
            flags[i] = (summary_bits(hash) & ~summary[hash >> shift]) == 0;
        }
        suspects[first / BG_WORD_BITS] = bg_word_from_flags(flags);
    }
}

BG_KERNEL(find_suspects, find_suspects_body,
          (const bg_key_set *set, const uint64_t *hashes, size_t count, uint64_t *suspects),
          (set, hashes, count, suspects))

/* Some rows on their way through a probe. */
typedef struct probe {
    bg_row_keys keys;
    uint64_t hashes[ROWS_AT_ONCE];
    uint64_t suspects[ROWS_AT_ONCE / BG_WORD_BITS];
    /* The rows that the set has, and their keys' places in it. Null integers are left out. */
    uint32_t rows[ROWS_AT_ONCE];
    uint32_t places[ROWS_AT_ONCE];
    size_t found_count;
} probe;

static bool has_null_integers(const bg_key_set *set, bg_span rows) {
    return is_one_integer(set) && rows.column->children->null_count > 0;
}

static const uint8_t *integer_validity(bg_span rows) {
    return rows.column->children->validity + rows.start / 8;
}

/* `wanted` is a mask of the rows to look for, or NULL for all. */
static bergy_status probe_rows(const bg_key_set *set, bg_span rows, const uint64_t *wanted, probe *state,
                               bergy_error *error) {
    bg_row_keys_clear(&state->keys);
    BG_TRY(hash_rows(set, rows, &state->keys, state->hashes, error));
    find_suspects(set, state->hashes, rows.count, state->suspects);
    if (has_null_integers(set, rows)) {
        bg_mask_keep(state->suspects, rows.count, integer_validity(rows), true);
    }

    size_t listed_count = 0;
    for (size_t word = 0; word < bg_mask_words(rows.count); word++) {
        const uint64_t among = wanted ? wanted[word] : bg_low_bits(rows.count - word * BG_WORD_BITS);
        for (uint64_t rest = state->suspects[word] & among; rest; rest &= rest - 1) {
            const size_t row = word * BG_WORD_BITS + bg_lowest_bit(rest);
            __builtin_prefetch(home_slot(set, state->hashes[row]));
            state->rows[listed_count++] = (uint32_t)row;
        }
    }

    size_t found_count = 0;
    for (size_t i = 0; i < listed_count; i++) {
        const uint32_t row = state->rows[i];
        const uint32_t slot = *find_slot(set, state->hashes[row], &state->keys, row);
        state->rows[found_count] = row;
        state->places[found_count] = (slot & set->number_mask) - 1;
        found_count += slot != 0;
    }
    state->found_count = found_count;
    return BERGY_OK;
}

bergy_status bg_key_set_clear_rows(const bg_key_set *set, const bg_column *batch, uint32_t least_mark,
                                   uint64_t *rows, bergy_error *error) {
    const uint32_t *marks = bg_pile_data(&set->marks);
    probe state = {0};
    bergy_status status = BERGY_OK;
    for (size_t done = 0; done < batch->length; done += ROWS_AT_ONCE) {
        const bg_span some = {batch, done, BG_MIN(batch->length - done, ROWS_AT_ONCE)};
        uint64_t *some_rows = rows + done / BG_WORD_BITS;
        BG_TRY_OR_DONE(probe_rows(set, some, some_rows, &state, error));
        for (size_t i = 0; i < state.found_count; i++) {
            if (least_mark == 0 || marks[state.places[i]] >= least_mark) {
                bg_mask_clear(some_rows, state.rows[i]);
            }
        }
        if (has_null_integers(set, some) && set->has_null && set->null_mark >= least_mark) {
            bg_mask_keep(some_rows, some.count, integer_validity(some), true);
        }
    }

done:
    bg_row_keys_release(&state.keys);
    return status;
}

bergy_status bg_key_set_find(const bg_key_set *set, const bg_column *batch, uint32_t *marks,
                             bergy_error *error) {
    const uint32_t *own_marks = bg_pile_data(&set->marks);
    const bool finds_nulls = set->has_null && has_null_integers(set, bg_span_of(batch));
    for (size_t row = 0; row < batch->length; row++) {
        marks[row] = finds_nulls && !bg_column_is_valid(batch->children, row) ? set->null_mark : BG_NO_MARK;
    }

    probe state = {0};
    bergy_status status = BERGY_OK;
    for (size_t done = 0; status == BERGY_OK && done < batch->length; done += ROWS_AT_ONCE) {
        status = probe_rows(set, (bg_span){batch, done, BG_MIN(batch->length - done, ROWS_AT_ONCE)}, NULL,
                            &state, error);
        for (size_t i = 0; status == BERGY_OK && i < state.found_count; i++) {
            marks[done + state.rows[i]] = own_marks[state.places[i]];
        }
    }
    bg_row_keys_release(&state.keys);
    return status;
}

void bg_key_set_release(bg_key_set *set) {
    bg_row_keys_release(&set->keys);
    bg_pile_release(&set->hashes);
    bg_pile_release(&set->marks);
    bg_block_release(set->summary);
    bg_block_release(set->slots);
    *set = (bg_key_set){0};
}
