/* The key of an upsert: its columns, and their values in batches. */
#ifndef BG_UPSERT_KEY_H
#define BG_UPSERT_KEY_H

#include "change/change.h"

typedef struct bg_key {
    bg_type flat;              /* a struct of the key's fields, wherever they lie in the table's */
    bg_arrow_field arrow;      /* of that */
    const bg_type *projection; /* the part of the table's columns that holds them */
} bg_key;

/* From the change's options, else the identifier fields. */
bergy_status bg_key_bind(bg_change *change, bg_key *key);

/* The keys of a batch of the struct `type`, as a batch of `flat` that borrows from it. The caller releases
 * that, on failure too. */
bergy_status bg_key_view(const bg_key *key, const bg_type *type, const bg_column *batch, bg_column *view,
                         bergy_error *error);

/* Fails with BERGY_INVALID_DATA and a message that ends in one key of a view. */
bergy_status bg_key_fail(const bg_key *key, const bg_column *view, size_t row, const char *message,
                         bergy_error *error);

#endif
