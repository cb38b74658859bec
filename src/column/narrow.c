#include "column/narrow.h"

#include "column/kernel.h"

#define WIDEST sizeof(bg_int128)

/* The low 64 bits, for the widest. */
BG_ALWAYS_INLINE int64_t load(const uint8_t *at, size_t width) {
    if (width >= sizeof(int64_t)) {
        return (int64_t)bg_load_u64(at);
    }
    if (width == sizeof(int32_t)) {
        return (int32_t)bg_load_u32(at);
    }

    const unsigned bits = width == sizeof(int16_t) ? at[0] | (unsigned)at[1] << 8 : (unsigned)at[0] << 8;
    return (int16_t)bits >> (width == sizeof(int16_t) ? 0 : 8);
}

BG_ALWAYS_INLINE size_t narrowest(const uint8_t *numbers, size_t width, size_t count) {
    int64_t magnitudes = 0;
    int64_t beyond = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t number = load(numbers + i * width, width);
        const int64_t sign = number >> 63;
        magnitudes |= number ^ sign;
        beyond |= width == WIDEST ? load(numbers + i * width + sizeof number, sizeof number) ^ sign : 0;
    }

    size_t narrow = 1;
    while (magnitudes >> (8 * narrow - 1)) {
        narrow *= 2;
    }
    return beyond ? width : narrow;
}

BG_ALWAYS_INLINE void change(const uint8_t *restrict from, size_t from_width, size_t count,
                             uint8_t *restrict to, size_t to_width) {
    for (size_t i = 0; i < count; i++) {
        const int64_t number = load(from + i * from_width, from_width);
        memcpy(to + i * to_width, &number, BG_MIN(to_width, sizeof number));
        if (to_width == WIDEST) {
            bg_store_u64(to + i * to_width + sizeof number, (uint64_t)(number >> 63));
        }
    }
}

/* Each pair of widths gets a loop of its own, which the compiler can vectorise. */
#define WITH_CONSTANT(width, call)                                                                           \
    switch (width) {                                                                                         \
    case 1:                                                                                                  \
        call(1);                                                                                             \
        break;                                                                                               \
    case 2:                                                                                                  \
        call(2);                                                                                             \
        break;                                                                                               \
    case 4:                                                                                                  \
        call(4);                                                                                             \
        break;                                                                                               \
    case 8:                                                                                                  \
        call(8);                                                                                             \
        break;                                                                                               \
    default:                                                                                                 \
        call(WIDEST);                                                                                        \
        break;                                                                                               \
    }

BG_ALWAYS_INLINE void change_from(const uint8_t *from, size_t from_width, size_t count, uint8_t *to,
                                  size_t to_width){
#define CHANGE_TO(width) change(from, from_width, count, to, width)
    WITH_CONSTANT(to_width, CHANGE_TO)}

BG_ALWAYS_INLINE
    void change_any(const uint8_t *from, size_t from_width, size_t count, uint8_t *to, size_t to_width){
#define CHANGE_FROM(width) change_from(from, width, count, to, to_width)
        WITH_CONSTANT(from_width, CHANGE_FROM)}

BG_ALWAYS_INLINE void narrowest_body(const uint8_t *numbers, size_t width, size_t count, size_t *result) {
    if (width == sizeof(int32_t)) {
        *result = narrowest(numbers, sizeof(int32_t), count);
    } else if (width == sizeof(int64_t)) {
        *result = narrowest(numbers, sizeof(int64_t), count);
    } else if (width == WIDEST) {
        *result = narrowest(numbers, WIDEST, count);
    }
}

BG_KERNEL(find_narrowest, narrowest_body,
          (const uint8_t *numbers, size_t width, size_t count, size_t *result),
          (numbers, width, count, result))

BG_KERNEL(change_all, change_any,
          (const uint8_t *from, size_t from_width, size_t count, uint8_t *to, size_t to_width),
          (from, from_width, count, to, to_width))

size_t bg_narrowest_width(const void *numbers, size_t width, size_t count) {
    size_t result = width;
    find_narrowest(numbers, width, count, &result);
    return result;
}

void bg_change_width(const void *from, size_t from_width, size_t count, void *to, size_t to_width) {
    if (from_width != to_width) {
        change_all(from, from_width, count, to, to_width);
    } else if (count && to_width) {
        memcpy(to, from, count * to_width);
    }
}
