/* All entries go down the leaf's path together, one step at a time. An entry is alive while its definition
 * level is the highest so far, and then its position is a row of the current column. A dead entry keeps
 * a position that is safe to read. */
#include "format/parquet/write/levels.h"

#include "column/kernel.h"
#include "column/mask.h"
#include "column/take.h"

/* A list's entries are written this many at once, whatever it has, since its length is unpredictable. */
#define STRIDE 4

typedef struct entries {
    size_t count;
    uint32_t *definitions;
    uint32_t *repetitions;
    uint32_t *positions;
    bg_pile memory;
} entries;

static bool allocate(entries *list, size_t count) {
    *list = (entries){count};
    list->definitions = bg_pile_reserve(&list->memory, 3 * (count + STRIDE) * sizeof(uint32_t));
    if (!list->definitions) {
        return false;
    }
    list->repetitions = list->definitions + count + STRIDE;
    list->positions = list->repetitions + count + STRIDE;
    return true;
}

bg_span bg_leaf_span(const bg_parquet_leaf *leaf, bg_span rows) {
    for (size_t i = 0; i < leaf->step_count; i++) {
        rows = bg_span_child(rows, leaf->steps[i].child);
    }
    return rows;
}

static bool has_levels(const bg_parquet_leaf *leaf, const bg_column *column) {
    bool has_nulls = false;
    for (size_t i = 0; i < leaf->step_count; i++) {
        column = &column->children[leaf->steps[i].child];
        has_nulls |= leaf->steps[i].is_optional && column->null_count;
    }
    return has_nulls || leaf->max_repetition;
}

/* `is_in_order` says that the positions count up by one, as they do outside lists. */
BG_ALWAYS_INLINE void enter_optional_body(const entries *list, const uint8_t *validity, uint32_t alive,
                                          bool is_in_order) {
    enum {
        RUN = 32
    };
    uint32_t *restrict definitions = list->definitions;
    const uint32_t *restrict positions = list->positions;
    const size_t count = list->count;
    size_t done = 0;
    for (; !validity && done < count; done++) {
        definitions[done] += definitions[done] == alive;
    }
    /* The word that holds a run must end within the rows. */
    for (; is_in_order && done + BG_WORD_BITS <= count; done += RUN) {
        const uint32_t valid =
            (uint32_t)(bg_load_u64(validity + positions[done] / 8) >> (positions[done] % 8));
        for (uint32_t i = 0; i < RUN; i++) {
            definitions[done + i] += (uint32_t)(definitions[done + i] == alive) & (valid >> i);
        }
    }
    for (; done < count; done++) {
        definitions[done] += (uint32_t)((definitions[done] == alive) & bg_bit(validity, positions[done]));
    }
}

BG_KERNEL(enter_optional, enter_optional_body,
          (const entries *list, const uint8_t *validity, uint32_t alive, bool is_in_order),
          (list, validity, alive, is_in_order))

static inline void fill_stride(uint32_t *to, uint32_t first, uint32_t step) {
    for (uint32_t i = 0; i < STRIDE; i++) {
        to[i] = first + i * step;
    }
}

/* Replaces each living entry with one for each of its items, unless it has none. */
static bool enter_repeated(entries *list, const bg_column *column, uint32_t alive, uint32_t repetition) {
    const entries old = *list;
    size_t count = 0;
    for (size_t i = 0; i < old.count; i++) {
        const size_t items =
            old.definitions[i] == alive ? bg_span_item_count((bg_span){column, old.positions[i], 1}) : 0;
        count += BG_MAX(items, (size_t)1);
    }

    entries next;
    if (!allocate(&next, count)) {
        return false;
    }
    for (size_t i = 0, at = 0; i < old.count; i++) {
        const bool is_alive = old.definitions[i] == alive;
        const uint32_t first = is_alive ? (uint32_t)column->offsets[old.positions[i]] : 0;
        const uint32_t items = is_alive ? (uint32_t)column->offsets[old.positions[i] + 1] - first : 0;
        const uint32_t has_items = items > 0;
        const uint32_t definition = old.definitions[i] + has_items;
        const uint32_t length = items + 1 - has_items;

        for (uint32_t done = 0; done < length; done += STRIDE) {
            fill_stride(next.definitions + at + done, definition, 0);
            fill_stride(next.repetitions + at + done, repetition, 0);
            fill_stride(next.positions + at + done, first * has_items + done, 1);
        }
        next.repetitions[at] = old.repetitions[i];
        at += length;
    }

    bg_pile_release(&list->memory);
    *list = next;
    return true;
}

static bool descend(const bg_parquet_leaf *leaf, bg_span rows, entries *list) {
    if (!allocate(list, rows.count)) {
        return false;
    }
    memset(list->definitions, 0, 2 * (rows.count + STRIDE) * sizeof(uint32_t));
    for (size_t i = 0; i < rows.count; i++) {
        list->positions[i] = (uint32_t)(rows.start + i);
    }

    const bg_column *column = rows.column;
    uint32_t alive = 0;
    uint32_t repetition = 0;
    for (size_t i = 0; i < leaf->step_count; i++) {
        if (column->layout != BG_LAYOUT_STRUCT && !enter_repeated(list, column, alive++, ++repetition)) {
            return false;
        }
        column = &column->children[leaf->steps[i].child];
        if (leaf->steps[i].is_optional) {
            enter_optional(list, column->validity, alive++, repetition == 0);
        }
    }
    return true;
}

bergy_status bg_shred(const bg_parquet_leaf *leaf, bg_span rows, bg_shredded *shredded, bergy_error *error) {
    shredded->values = bg_leaf_span(leaf, rows);
    shredded->level_count = rows.count;
    if (!has_levels(leaf, rows.column)) {
        return BERGY_OK;
    }

    entries list = {0};
    const bool has_descended = descend(leaf, rows, &list);
    shredded->levels = list.memory;
    BG_TRY_ALLOC(has_descended, error);

    const uint32_t alive = leaf->max_definition;
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        list.positions[count] = list.positions[i];
        count += list.definitions[i] == alive;
    }
    shredded->level_count = list.count;
    shredded->definitions = count == list.count ? NULL : list.definitions;
    shredded->repetitions = leaf->max_repetition ? list.repetitions : NULL;
    if (count == shredded->values.count) {
        return BERGY_OK;
    }

    bg_column without_nulls = *shredded->values.column;
    without_nulls.validity = NULL;
    shredded->values = (bg_span){&shredded->gathered, 0, count};
    return bg_column_take(&without_nulls, list.positions, count, &shredded->gathered, error);
}

void bg_shredded_release(bg_shredded *shredded) {
    bg_pile_release(&shredded->levels);
    bg_column_release(&shredded->gathered);
}
