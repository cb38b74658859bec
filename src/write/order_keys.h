/* The sort keys of a write: a row's partition, and then its place in a sort order or on a curve. */
#ifndef BG_WRITE_ORDER_KEYS_H
#define BG_WRITE_ORDER_KEYS_H

#include "column/sorter.h"
#include "write/write.h"

/* Fails, naming the cause, when rows of the schema cannot be put in the order. */
bergy_status bg_row_order_check(const bg_row_order *order, const bg_type *schema, bergy_error *error);

/* For a checked order and a writable spec. The maker lives in the arena, and borrows the rest. */
bergy_status bg_order_keys_create(const bg_type *schema, const bg_partition_spec *spec,
                                  const bg_row_order *order, bg_arena *arena, bg_key_maker **maker,
                                  bergy_error *error);
/* NULL is safe. */
void bg_order_keys_release(bg_key_maker *maker);

#endif
