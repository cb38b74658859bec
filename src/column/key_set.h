/* A set of rows, equal as in row_key.h, each with the highest mark that it was added under. One thread at a
 * time fills it. Once it is sealed, any number may probe it. */
#ifndef BG_COLUMN_KEY_SET_H
#define BG_COLUMN_KEY_SET_H

#include "column/row_key.h"

#define BG_MOST_KEYS ((size_t)INT32_MAX)

/* Set `type`, a struct that outlives it, in a zeroed one. */
typedef struct bg_key_set {
    const bg_arrow_field *type;

    /* For each row added. A key of one integer is known by its hash alone, and a null one is kept apart. */
    bg_row_keys keys;
    bg_pile hashes;
    bg_pile marks;
    bool has_null;
    uint32_t null_mark;

    /* Once sealed: whether a key was added twice, and one of its marks. */
    bool has_repeat;
    uint32_t repeat_mark;

    /* A word of `summary` has a few bits set for each of its keys, which settles most misses. */
    bg_block *summary;
    unsigned summary_shift;
    /* A slot is 0, or a row's number plus one under `number_mask` and some of its hash above. */
    bg_block *slots;
    unsigned slot_shift;
    uint32_t number_mask;
} bg_key_set;

bergy_status bg_key_set_add(bg_key_set *set, const bg_column *batch, uint32_t mark, bergy_error *error);
/* The same, with marks that count up from `first_mark`. */
bergy_status bg_key_set_add_counting(bg_key_set *set, const bg_column *batch, uint32_t first_mark,
                                     bergy_error *error);
/* About what it takes once sealed. */
size_t bg_key_set_memory(const bg_key_set *set);
bergy_status bg_key_set_seal(bg_key_set *set, bergy_error *error);

/* Clears from a mask those of the batch's rows that the set has with at least that mark. */
bergy_status bg_key_set_clear_rows(const bg_key_set *set, const bg_column *batch, uint32_t least_mark,
                                   uint64_t *rows, bergy_error *error);

#define BG_NO_MARK UINT32_MAX

/* Writes each row's mark, or BG_NO_MARK. */
bergy_status bg_key_set_find(const bg_key_set *set, const bg_column *batch, uint32_t *marks,
                             bergy_error *error);

void bg_key_set_release(bg_key_set *set);

#endif
