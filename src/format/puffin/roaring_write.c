#include "column/mask.h"
#include "format/puffin/roaring.h"
#include "format/puffin/roaring_format.h"

#define BITMAP_SPAN (CONTAINER_SPAN << CONTAINER_BITS)
#define BITSET_SIZE (CONTAINER_SPAN / 8)

/* A stretch of the mask that starts at a whole word. */
typedef struct stretch {
    const uint64_t *rows;
    size_t count;
} stretch;

typedef struct container {
    stretch bits;
    size_t key;
    size_t cardinality;
    size_t run_count;
    container_kind kind;
    size_t size;
} container;

static stretch part_of(stretch whole, size_t start, size_t span) {
    return (stretch){whole.rows + start / BG_WORD_BITS, BG_MIN(span, whole.count - start)};
}

static void append_value(bg_buffer *out, size_t value) {
    bg_buffer_append(out, &(uint16_t){(uint16_t)value}, VALUE_SIZE);
}

static void append_number(bg_buffer *out, size_t number) {
    bg_buffer_append(out, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

/* Takes the smallest form. */
static container plan_container(stretch bits, size_t key) {
    container planned = {bits, key, bg_mask_count(bits.rows, bits.count)};
    uint64_t carry = 0;
    for (size_t word = 0; word < bg_mask_words(bits.count); word++) {
        planned.run_count += (size_t)__builtin_popcountll(bits.rows[word] & ~(bits.rows[word] << 1 | carry));
        carry = bits.rows[word] >> (BG_WORD_BITS - 1);
    }

    planned.kind = planned.cardinality > LARGEST_ARRAY ? BITSET : ARRAY;
    planned.size = planned.kind == BITSET ? BITSET_SIZE : planned.cardinality * VALUE_SIZE;
    const size_t size_as_runs = VALUE_SIZE + planned.run_count * PAIR_SIZE;
    if (size_as_runs < planned.size) {
        planned.kind = RUNS;
        planned.size = size_as_runs;
    }
    return planned;
}

static void append_container(bg_buffer *out, const container *planned) {
    const stretch bits = planned->bits;
    if (planned->kind == BITSET) {
        for (size_t word = 0; word < bg_mask_words(CONTAINER_SPAN); word++) {
            bg_buffer_append(out, &(uint64_t){word < bg_mask_words(bits.count) ? bits.rows[word] : 0},
                             sizeof(uint64_t));
        }
        return;
    }

    if (planned->kind == RUNS) {
        append_value(out, planned->run_count);
    }
    for (size_t start = bg_mask_next(bits.rows, 0, bits.count), end; start < bits.count;
         start = bg_mask_next(bits.rows, end, bits.count)) {
        append_value(out, start);
        end = start + 1;
        if (planned->kind == RUNS) {
            while (end < bits.count && bg_mask_has(bits.rows, end)) {
                end++;
            }
            append_value(out, end - start - 1);
        }
    }
}

static void append_cookie(bg_buffer *out, const container *containers, size_t count, bool has_runs) {
    if (!has_runs) {
        append_number(out, COOKIE_WITHOUT_RUNS);
        append_number(out, count);
        return;
    }
    append_value(out, COOKIE_WITH_RUNS);
    append_value(out, count - 1);
    for (size_t first = 0; first < count; first += 8) {
        unsigned flags = 0;
        for (size_t i = first; i < BG_MIN(first + 8, count); i++) {
            flags |= (unsigned)(containers[i].kind == RUNS) << (i - first);
        }
        bg_buffer_append_byte(out, (uint8_t)flags);
    }
}

static void append_bitmap(bg_buffer *out, stretch bits) {
    bg_buffer list = {0};
    bool has_runs = false;
    for (size_t start = 0; start < bits.count; start += CONTAINER_SPAN) {
        const container planned =
            plan_container(part_of(bits, start, CONTAINER_SPAN), start / CONTAINER_SPAN);
        if (planned.cardinality > 0) {
            bg_buffer_append(&list, &planned, sizeof planned);
            has_runs |= planned.kind == RUNS;
        }
    }
    out->failed |= list.failed;

    const container *containers = (const container *)list.data;
    const size_t count = list.size / sizeof *containers;
    const size_t start = out->size;
    append_cookie(out, containers, count, has_runs);
    for (size_t i = 0; i < count; i++) {
        append_value(out, containers[i].key);
        append_value(out, containers[i].cardinality - 1);
    }
    size_t offset = out->size - start + count * sizeof(uint32_t);
    for (size_t i = 0; i < count && (!has_runs || count >= FEWEST_WITH_OFFSETS);
         offset += containers[i++].size) {
        append_number(out, offset);
    }
    for (size_t i = 0; i < count; i++) {
        append_container(out, &containers[i]);
    }
    bg_buffer_release(&list);
}

void bg_roaring_append(bg_buffer *out, const uint64_t *rows, size_t count) {
    const uint64_t bitmap_count = (count + BITMAP_SPAN - 1) / BITMAP_SPAN;
    bg_buffer_append(out, &bitmap_count, sizeof bitmap_count);
    for (size_t key = 0; key < bitmap_count; key++) {
        append_number(out, key);
        append_bitmap(out, part_of((stretch){rows, count}, key * BITMAP_SPAN, BITMAP_SPAN));
    }
}
