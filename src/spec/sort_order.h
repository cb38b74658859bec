/* Sort orders. */
#ifndef BG_SPEC_SORT_ORDER_H
#define BG_SPEC_SORT_ORDER_H

#include "spec/partition.h"

#define BG_UNSORTED_ORDER_ID 0

typedef struct bg_sort_field {
    int32_t source_id;
    bg_transform transform;
    bool is_descending;
    bool nulls_last;
} bg_sort_field;

typedef struct bg_sort_order {
    int32_t id;
    const bg_sort_field *fields;
    size_t field_count;
} bg_sort_order;

bergy_status bg_sort_order_from_json(const bg_json *json, bg_arena *arena, bg_sort_order *order,
                                     bergy_error *error);
void bg_sort_order_put_json(bg_buffer *out, const bg_sort_order *order);

#endif
