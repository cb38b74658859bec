/* Single values. A value does not know its type, which is passed beside it, and borrows its bytes. */
#ifndef BG_SPEC_VALUE_H
#define BG_SPEC_VALUE_H

#include "base/number.h"
#include "column/column.h"
#include "spec/type.h"

/* Which member of a value a type uses. */
typedef enum bg_value_kind {
    BG_KIND_INTEGER, /* boolean, int, long, date, time and timestamps */
    BG_KIND_REAL,    /* float and double */
    BG_KIND_DECIMAL, /* unscaled */
    BG_KIND_BYTES,   /* string, uuid, fixed, binary; and the bounds of variant, geometry and geography */
    BG_KIND_NESTED,  /* defaults only. List: elements; map: key, value, ...; struct: field id, value, ... */
} bg_value_kind;

typedef struct bg_value {
    bool is_null;
    union {
        int64_t integer;
        double real;
        bg_int128 decimal;
        bg_bytes bytes;
        struct {
            const struct bg_value *items;
            size_t count;
        } nested;
    };
} bg_value;

bg_value_kind bg_value_kind_of(const bg_type *type);

/* Orders two values that are not null, as bounds do: bytes unsigned, -0.0 before +0.0, NaN last. */
int bg_value_compare(const bg_type *type, const bg_value *a, const bg_value *b);

/* For qsort_r, on an array of values of one type. */
static inline int bg_value_compare_items(const void *a, const void *b, void *type) {
    return bg_value_compare(type, a, b);
}

static inline int bg_value_compare_nulls_first(const bg_type *type, const bg_value *a, const bg_value *b) {
    return a->is_null || b->is_null ? BG_COMPARE(b->is_null, a->is_null) : bg_value_compare(type, a, b);
}

/* Makes the value's bytes, if it has any, the arena's. False when out of memory. */
bool bg_value_keep(const bg_type *type, bg_value *value, bg_arena *arena);

/* The spec's binary single-value form, of a value that is not null. It may point into `scratch`. */
bg_bytes bg_value_to_bytes(const bg_type *type, const bg_value *value, uint8_t scratch[BG_DECIMAL_SIZE]);

/* The reverse, also from a type that was since promoted. False when the size is wrong. */
bool bg_value_from_bytes(const bg_type *type, bg_bytes bytes, bg_value *value);

/* One row of a column of a type that is not nested. */
bg_value bg_value_at(const bg_type *type, const bg_column *column, size_t row);

/* Java orders UUIDs as two signed halves, and everyone else as unsigned bytes. True when every UUID
 * between these unsigned bounds is also between them for Java, so that they can be written. */
bool bg_uuid_bounds_are_portable(bg_bytes lower, bg_bytes upper);

#endif
