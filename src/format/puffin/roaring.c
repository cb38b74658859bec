#include "format/puffin/roaring.h"

#include "column/mask.h"
#include "format/puffin/roaring_format.h"

typedef struct container {
    uint64_t first_position;
    container_kind kind;
    bg_bytes content;
} container;

static size_t value_at(bg_bytes bytes, size_t index) {
    return bytes.data[index * VALUE_SIZE] | (size_t)bytes.data[index * VALUE_SIZE + 1] << 8;
}

static bergy_status fail(const char *cause, bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "its bitmap %s", cause);
}

static bergy_status take(bg_bytes *rest, size_t size, bg_bytes *taken, bergy_error *error) {
    if (size > rest->size) {
        return fail("is cut off", error);
    }
    *taken = bg_bytes_of(rest->data, size);
    *rest = bg_bytes_of(rest->data + size, rest->size - size);
    return BERGY_OK;
}

static size_t range_count(const container *held) {
    return held->content.size / (held->kind == RUNS ? PAIR_SIZE : VALUE_SIZE);
}

/* One item of an array or of runs, as the values from `*start` up to the one returned. */
static size_t range_at(const container *held, size_t index, size_t *start) {
    *start = value_at(held->content, held->kind == RUNS ? 2 * index : index);
    return *start + 1 + (held->kind == RUNS ? value_at(held->content, 2 * index + 1) : 0);
}

/* 0 when they are out of order. */
static size_t count_members(const container *held) {
    size_t count = 0;
    if (held->kind == BITSET) {
        for (size_t at = 0; at < held->content.size; at += sizeof(uint64_t)) {
            count += (size_t)__builtin_popcountll(bg_load_u64(held->content.data + at));
        }
        return count;
    }
    for (size_t i = 0, end_before = 0; i < range_count(held); i++) {
        size_t start;
        const size_t end = range_at(held, i, &start);
        if (start < end_before || end > CONTAINER_SPAN) {
            return 0;
        }
        count += end - start;
        end_before = end;
    }
    return count;
}

static bergy_status read_container(bg_bytes *rest, container held, size_t cardinality, bg_roaring *set,
                                   bergy_error *error) {
    size_t size = held.kind == ARRAY ? cardinality * VALUE_SIZE : CONTAINER_SPAN / 8;
    if (held.kind == RUNS) {
        bg_bytes run_count;
        BG_TRY(take(rest, VALUE_SIZE, &run_count, error));
        size = value_at(run_count, 0) * PAIR_SIZE;
    }
    BG_TRY(take(rest, size, &held.content, error));
    if (count_members(&held) != cardinality) {
        return fail("has a container that disagrees with its header", error);
    }

    const container *before = (const container *)set->containers.data;
    const size_t count_before = set->containers.size / sizeof held;
    if (count_before > 0 && before[count_before - 1].first_position >= held.first_position) {
        return fail("has containers out of order", error);
    }
    set->cardinality += cardinality;
    bg_buffer_append(&set->containers, &held, sizeof held);
    return bg_buffer_check(&set->containers, error);
}

static bergy_status read_bitmap(bg_bytes *rest, uint64_t first_position, bg_roaring *set,
                                bergy_error *error) {
    bg_bytes field;
    bg_bytes run_flags = {0};
    BG_TRY(take(rest, PAIR_SIZE, &field, error));
    size_t count = value_at(field, 1) + 1;
    if (value_at(field, 0) == COOKIE_WITH_RUNS) {
        BG_TRY(take(rest, (count + 7) / 8, &run_flags, error));
    } else if (bg_load_u32(field.data) == COOKIE_WITHOUT_RUNS) {
        BG_TRY(take(rest, sizeof(uint32_t), &field, error));
        count = bg_load_u32(field.data);
    } else {
        return fail("is not in Roaring's portable format", error);
    }

    bg_bytes headers;
    BG_TRY(take(rest, count * PAIR_SIZE, &headers, error));
    if (!run_flags.data || count >= FEWEST_WITH_OFFSETS) {
        BG_TRY(take(rest, count * sizeof(uint32_t), &field, error));
    }
    for (size_t i = 0; i < count; i++) {
        const size_t cardinality = value_at(headers, 2 * i + 1) + 1;
        container held = {first_position + (value_at(headers, 2 * i) << CONTAINER_BITS),
                          cardinality > LARGEST_ARRAY ? BITSET : ARRAY};
        if (run_flags.data && ((run_flags.data[i / 8] >> (i % 8)) & 1)) {
            held.kind = RUNS;
        }
        BG_TRY(read_container(rest, held, cardinality, set, error));
    }
    return BERGY_OK;
}

bergy_status bg_roaring_open(bg_bytes bytes, bg_roaring *set, bergy_error *error) {
    bg_bytes field;
    BG_TRY(take(&bytes, sizeof(uint64_t), &field, error));
    for (uint64_t left = bg_load_u64(field.data); left > 0; left--) {
        BG_TRY(take(&bytes, sizeof(uint32_t), &field, error));
        const uint64_t key = bg_load_u32(field.data);
        if (key > INT32_MAX) {
            return fail("has a negative position", error);
        }
        BG_TRY(read_bitmap(&bytes, key << 32, set, error));
    }
    return bytes.size == 0 ? BERGY_OK : fail("is followed by other bytes", error);
}

/* A container's values from `low` up to `high`, of which the first is bit `row` of the mask. */
typedef struct overlap {
    size_t low;
    size_t high;
    size_t row;
} overlap;

/* The bits may reach into the next word only where the mask does. */
static void clear_bits(uint64_t *rows, size_t row, uint64_t bits) {
    const size_t place = row % BG_WORD_BITS;
    rows[row / BG_WORD_BITS] &= ~(bits << place);
    if (place > 0 && bits >> (BG_WORD_BITS - place)) {
        rows[row / BG_WORD_BITS + 1] &= ~(bits >> (BG_WORD_BITS - place));
    }
}

static void clear_bitset(const container *held, overlap shared, uint64_t *rows) {
    for (size_t value = shared.low; value < shared.high; value += BG_WORD_BITS - value % BG_WORD_BITS) {
        const uint64_t word = bg_load_u64(held->content.data + value / BG_WORD_BITS * sizeof word);
        clear_bits(rows, shared.row + value - shared.low,
                   (word >> (value % BG_WORD_BITS)) & bg_low_bits(shared.high - value));
    }
}

static void clear_ranges(const container *held, overlap shared, uint64_t *rows) {
    for (size_t i = 0; i < range_count(held); i++) {
        size_t start;
        const size_t end = range_at(held, i, &start);
        const size_t high = BG_MIN(end, shared.high);
        for (size_t value = BG_MAX(start, shared.low); value < high; value += BG_WORD_BITS) {
            clear_bits(rows, shared.row + value - shared.low, bg_low_bits(high - value));
        }
    }
}

void bg_roaring_clear_rows(const bg_roaring *set, uint64_t first, size_t count, uint64_t *rows) {
    const container *containers = (const container *)set->containers.data;
    const size_t total = set->containers.size / sizeof *containers;
    size_t index = 0;
    for (size_t end = total; index < end;) {
        const size_t middle = index + (end - index) / 2;
        if (containers[middle].first_position + CONTAINER_SPAN <= first) {
            index = middle + 1;
        } else {
            end = middle;
        }
    }

    for (; index < total && containers[index].first_position < first + count; index++) {
        const container *held = &containers[index];
        const uint64_t start = BG_MAX(first, held->first_position);
        const overlap shared = {start - held->first_position,
                                BG_MIN(first + count - held->first_position, CONTAINER_SPAN), start - first};
        (held->kind == BITSET ? clear_bitset : clear_ranges)(held, shared, rows);
    }
}

void bg_roaring_release(bg_roaring *set) {
    bg_buffer_release(&set->containers);
    set->cardinality = 0;
}
