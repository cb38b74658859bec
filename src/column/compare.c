#include "column/compare.h"

#include "column/kernel.h"

/* Defines a kernel that asks `test`, an expression of `value` and `given`, of each row. It makes a byte
 * a row first, a form that compilers turn into vector code for any CPU. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses. */
#define DEFINE_KEEP(name, value_type, given_type, test)                                                      \
    BG_ALWAYS_INLINE uint64_t name##_word(const uint8_t *values, size_t count, given_type given) {           \
        uint8_t flags[BG_WORD_BITS] = {0};                                                                   \
        for (size_t i = 0; i < count; i++) {                                                                 \
            value_type value;                                                                                \
            memcpy(&value, values + i * sizeof value, sizeof value);                                         \
            flags[i] = (test);                                                                               \
        }                                                                                                    \
        return bg_word_from_flags(flags);                                                                    \
    }                                                                                                        \
    BG_ALWAYS_INLINE void name##_body(const bg_column *column, given_type given, bool wanted,                \
                                      uint64_t *rows) {                                                      \
        const uint64_t flip = wanted ? 0 : UINT64_MAX;                                                       \
        const size_t whole = column->length / BG_WORD_BITS;                                                  \
        const size_t rest = column->length % BG_WORD_BITS;                                                   \
        const uint8_t *values = column->values;                                                              \
        for (size_t i = 0; i < whole; i++, values += BG_WORD_BITS * sizeof(value_type)) {                    \
            if (rows[i]) {                                                                                   \
                rows[i] &= name##_word(values, BG_WORD_BITS, given) ^ flip;                                  \
            }                                                                                                \
        }                                                                                                    \
        if (rest) {                                                                                          \
            rows[whole] &= name##_word(values, rest, given) ^ flip;                                          \
        }                                                                                                    \
    }                                                                                                        \
    BG_KERNEL(name, name##_body, (const bg_column *column, given_type given, bool wanted, uint64_t *rows),   \
              (column, given, wanted, rows))

#define DEFINE_KEEP_RANGE(name, value_type)                                                                  \
    typedef struct name##_range {                                                                            \
        value_type low;                                                                                      \
        value_type high;                                                                                     \
    } name##_range;                                                                                          \
    DEFINE_KEEP(keep_##name, value_type, name##_range, (value >= given.low) & (value <= given.high))
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_KEEP_RANGE(ints, int32_t)
DEFINE_KEEP_RANGE(longs, int64_t)
DEFINE_KEEP_RANGE(decimals, bg_int128)
DEFINE_KEEP_RANGE(floats, float)
DEFINE_KEEP_RANGE(doubles, double)

void bg_keep_integers(const bg_column *column, bg_int128 low, bg_int128 high, bool inside, uint64_t *rows) {
    const bg_int128 largest = (bg_int128)(((bg_uint128)1 << (8 * column->width - 1)) - 1);
    low = BG_MAX(low, -largest - 1);
    high = BG_MIN(high, largest);
    if (low > high) {
        /* An empty range that every width can hold. */
        low = 1;
        high = 0;
    }

    if (column->width == sizeof(int32_t)) {
        keep_ints(column, (ints_range){(int32_t)low, (int32_t)high}, inside, rows);
    } else if (column->width == sizeof(int64_t)) {
        keep_longs(column, (longs_range){(int64_t)low, (int64_t)high}, inside, rows);
    } else {
        keep_decimals(column, (decimals_range){low, high}, inside, rows);
    }
}

void bg_keep_floats(const bg_column *column, float low, float high, bool inside, uint64_t *rows) {
    keep_floats(column, (floats_range){low, high}, inside, rows);
}

void bg_keep_doubles(const bg_column *column, double low, double high, bool inside, uint64_t *rows) {
    keep_doubles(column, (doubles_range){low, high}, inside, rows);
}
