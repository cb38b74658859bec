/* Numbers distinct values in the order of their first appearance. Values are equal when their bytes are. */
#ifndef BG_COLUMN_DICTIONARY_H
#define BG_COLUMN_DICTIONARY_H

#include "column/builder.h"

/* Zeroed is empty. All values must have one layout, FIXED or BYTES, and one width. */
typedef struct bg_dictionary {
    bg_column values; /* the distinct ones, in memory that the piles own */
    bg_pile bytes;
    bg_pile offsets;
    bg_pile keys;  /* what is compared in place of a value that is not 4 or 8 bytes */
    bg_pile slots; /* a code plus one, or 0 */
    unsigned slot_bits;
    size_t hashed_count; /* of the values in those slots */
    size_t longest_size; /* of the values that have keys */

    /* When numbers lie close together: a slot for each from `first_near` on, with no hash. */
    bg_pile near_slots;
    uint64_t first_near;
    size_t gathered_count; /* of the values, when that was last looked into */
} bg_dictionary;

/* The bytes of the values, with four more for each that has its own length. */
static inline size_t bg_dictionary_size(const bg_dictionary *dictionary) {
    return dictionary->bytes.size +
           (dictionary->values.offsets ? dictionary->values.length * sizeof(int32_t) : 0);
}

static inline size_t bg_dictionary_memory(const bg_dictionary *dictionary) {
    return dictionary->bytes.size + dictionary->offsets.size + dictionary->keys.size +
           dictionary->slots.size + dictionary->near_slots.size;
}

/* Writes a code for each row, null or not, and adds the values that are new. Stops before the first that
 * would take the size over `size_limit`; `*done` is the number of codes. */
bergy_status bg_dictionary_encode(bg_dictionary *dictionary, bg_span rows, size_t size_limit, uint32_t *codes,
                                  size_t *done, bergy_error *error);

/* Leaves it zeroed. */
void bg_dictionary_release(bg_dictionary *dictionary);

#endif
