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

/* The same from a caller's text. */
bergy_status bg_sort_order_parse(const char *json, bg_arena *arena, bg_sort_order *order, bergy_error *error);

/* From terms such as "id", "day(ts)" or "ts desc nulls last". Nulls are smallest unless a term says
 * otherwise. Whether the columns can be sorted by is left to the caller. */
bergy_status bg_sort_order_from_terms(const char *const *terms, size_t count, const bg_type *columns,
                                      bg_arena *arena, bg_sort_order *order, bergy_error *error);

/* Whatever their ids. */
bool bg_sort_order_is_same(const bg_sort_order *a, const bg_sort_order *b);

#endif
