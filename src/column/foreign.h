/* Arrow arrays as others make them, in any of Arrow's forms: their shape, their size, and the way to each
 * row's items. A "slot" is a row's place in the buffers, which counts the array's offset. */
#ifndef BG_COLUMN_FOREIGN_H
#define BG_COLUMN_FOREIGN_H

#include "column/arrow_field.h"

/* An array that lasts as long as references to its block do. The last may go on any thread. */
typedef struct bg_foreign {
    bg_block block;
    struct ArrowArray array;
} bg_foreign;

/* Moves the array, and checks that it has the buffers and children of its type. Releases it on failure. */
bergy_status bg_foreign_adopt(const bg_arrow_field *type, struct ArrowArray *array, bg_foreign **foreign,
                              bergy_error *error);

/* About how many bytes some rows take once imported. */
size_t bg_foreign_weight(const bg_arrow_field *type, const struct ArrowArray *array, size_t start,
                         size_t count);

static inline const uint8_t *bg_foreign_validity(const struct ArrowArray *array) {
    return array->null_count && array->n_buffers ? array->buffers[0] : NULL;
}

static inline bool bg_foreign_has_rows(const struct ArrowArray *array, size_t start, size_t count) {
    return start <= (size_t)array->length && count <= (size_t)array->length - start;
}

/* One of a buffer of indices or offsets. A negative one comes out huge, and so fails every bound. */
static inline size_t bg_foreign_index(const void *buffer, size_t width, bool is_signed, size_t slot) {
    switch (width) {
    case sizeof(int8_t):
        return is_signed && ((const int8_t *)buffer)[slot] < 0 ? SIZE_MAX : ((const uint8_t *)buffer)[slot];
    case sizeof(int16_t):
        return is_signed ? (size_t)((const int16_t *)buffer)[slot] : ((const uint16_t *)buffer)[slot];
    case sizeof(int32_t):
        return is_signed ? (size_t)((const int32_t *)buffer)[slot] : ((const uint32_t *)buffer)[slot];
    default:
        return ((const uint64_t *)buffer)[slot];
    }
}

static inline size_t bg_form_offset_width(bg_arrow_form form) {
    return form == BG_FORM_LARGE || form == BG_FORM_LARGE_VIEW ? sizeof(int64_t) : sizeof(int32_t);
}

typedef struct bg_range {
    size_t start;
    size_t count;
} bg_range;

/* The children of a list or map at a slot, unchecked. */
bg_range bg_foreign_items(const bg_arrow_field *type, const struct ArrowArray *array, size_t slot);

/* Which value of a dictionary or run-end array a slot has, unchecked. `guess` is a likely one. */
size_t bg_foreign_code(const bg_arrow_field *type, const struct ArrowArray *array, size_t slot, size_t guess);

static inline const struct ArrowArray *bg_foreign_coded_values(const struct ArrowArray *array) {
    return array->dictionary ? array->dictionary : array->children[1];
}

/* A string or binary view. The first two buffers are validity and views, and the last has the sizes of
 * those between. */
#define BG_VIEW_INLINE_SIZE 12
#define BG_VIEW_OTHER_BUFFERS 3
typedef struct bg_view {
    uint32_t size;
    uint8_t prefix[4]; /* a short value starts here, and covers the fields below */
    uint32_t buffer;
    uint32_t offset;
} bg_view;

#endif
