/* Each cell has a 64-bit lane, with a byte for each digit. A lane's flaws are any bits that are set. */
#include "format/text/plain_cells.h"

#include "base/resources.h"

#ifdef BG_HAS_X86_KERNELS
#include <immintrin.h>

#define LANES ((size_t)4)
#define VECTOR_INLINE BG_TARGET_AVX2 BG_ALWAYS_INLINE
#define MOST_LONG_DIGITS 18
/* An integer below 2^52 is the low bits of this double, plus itself. */
#define TWO_TO_THE_52 0x1p52
/* A mark that no number has. */
#define NO_MARK 0

VECTOR_INLINE __m256i lanes_of(int64_t value) {
    return _mm256_set1_epi64x(value);
}

VECTOR_INLINE bool has_flaw(__m256i flaws) {
    return !_mm256_testz_si256(flaws, flaws);
}

/* The first and the second 8 bytes at four places. */
VECTOR_INLINE void load_halves(const void *const from[LANES], __m256i *first, __m256i *second) {
    const __m256i even = _mm256_loadu2_m128i(from[2], from[0]);
    const __m256i odd = _mm256_loadu2_m128i(from[3], from[1]);
    *first = _mm256_unpacklo_epi64(even, odd);
    *second = _mm256_unpackhi_epi64(even, odd);
}

VECTOR_INLINE __m256i load_cells(const bg_cell *cell, size_t stride, __m256i *start, __m256i *rest) {
    _Static_assert(offsetof(bg_cell, size) == 8 && sizeof(bg_cell) == 16,
                   "a cell's second half has its size");
    __m256i pointers;
    __m256i sizes;
    load_halves((const void *[]){cell, cell + stride, cell + 2 * stride, cell + 3 * stride}, &pointers,
                &sizes);
    load_halves((const void *[]){cell->data, cell[stride].data, cell[2 * stride].data, cell[3 * stride].data},
                start, rest);
    return _mm256_and_si256(sizes, lanes_of(UINT32_MAX));
}

typedef struct numbers {
    __m256i digits; /* at the lanes' high ends */
    __m256i fraction_count;
    __m256i is_negative;
    __m256i flaws;
} numbers;

/* A zero before another digit. */
VECTOR_INLINE __m256i find_leading_zeros(__m256i text, __m256i is_negative, __m256i length, uint8_t mark) {
    const __m256i magnitude = _mm256_srlv_epi64(text, _mm256_and_si256(is_negative, lanes_of(8)));
    const __m256i is_zero = _mm256_cmpeq_epi64(_mm256_and_si256(magnitude, lanes_of(0xFF)), lanes_of(0));
    const __m256i has_mark_next =
        _mm256_cmpeq_epi64(_mm256_and_si256(magnitude, lanes_of(0xFF00)), lanes_of((mark ^ '0') << 8));
    return _mm256_and_si256(_mm256_andnot_si256(has_mark_next, is_zero),
                            _mm256_cmpgt_epi64(length, lanes_of(1)));
}

VECTOR_INLINE numbers read_numbers(const bg_cell *cell, size_t stride, uint8_t mark,
                                   bool refuses_leading_zeros) {
    __m256i text;
    __m256i rest;
    const __m256i size = load_cells(cell, stride, &text, &rest);
    text = _mm256_xor_si256(text, _mm256_set1_epi8('0'));

    numbers found = {.is_negative =
                         _mm256_cmpeq_epi64(_mm256_and_si256(text, lanes_of(0xFF)), lanes_of('-' ^ '0'))};
    __m256i length = _mm256_add_epi64(size, found.is_negative);
    found.flaws = _mm256_cmpgt_epi64(size, lanes_of(8));
    if (refuses_leading_zeros) {
        found.flaws = _mm256_or_si256(found.flaws, find_leading_zeros(text, found.is_negative, length, mark));
    }
    text = _mm256_andnot_si256(_mm256_srli_epi64(found.is_negative, 56), text);
    text = _mm256_sllv_epi64(text, _mm256_sub_epi64(lanes_of(64), _mm256_slli_epi64(size, 3)));

    if (mark != NO_MARK) {
        /* The digits before the first mark move up over it. A second mark stays, as a flaw. */
        const __m256i marks = _mm256_cmpeq_epi8(text, _mm256_set1_epi8((char)(mark ^ '0')));
        const __m256i has_none = _mm256_cmpeq_epi64(marks, lanes_of(0));
        const __m256i before = _mm256_andnot_si256(marks, _mm256_add_epi64(marks, lanes_of(-1)));
        const __m256i moved =
            _mm256_andnot_si256(has_none, _mm256_or_si256(_mm256_slli_epi64(before, 8), lanes_of(0xFF)));
        text = _mm256_blendv_epi8(text, _mm256_slli_epi64(text, 8), moved);
        found.fraction_count = _mm256_sad_epu8(
            _mm256_andnot_si256(_mm256_or_si256(moved, has_none), _mm256_set1_epi8(1)), lanes_of(0));
        length = _mm256_add_epi64(length, _mm256_xor_si256(has_none, lanes_of(-1)));
    }
    found.digits = text;
    found.flaws = _mm256_or_si256(_mm256_or_si256(found.flaws, _mm256_cmpgt_epi64(lanes_of(1), length)),
                                  _mm256_subs_epu8(text, _mm256_set1_epi8(9)));
    return found;
}

VECTOR_INLINE __m256i join_pairs(__m256i digits) {
    return _mm256_maddubs_epi16(digits, _mm256_set1_epi16(10 | 1 << 8));
}

VECTOR_INLINE __m256i join_digits(__m256i digits) {
    const __m256i fours = _mm256_madd_epi16(join_pairs(digits), _mm256_set1_epi32(100 | 1 << 16));
    return _mm256_add_epi64(_mm256_mul_epu32(fours, lanes_of(10000)), _mm256_srli_epi64(fours, 32));
}

/* For exponents up to 7. */
VECTOR_INLINE __m256i power_of_ten(__m256i exponent) {
    const __m256i powers = _mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000);
    return _mm256_and_si256(_mm256_permutevar8x32_epi32(powers, exponent), lanes_of(UINT32_MAX));
}

VECTOR_INLINE __m256d to_double(__m256i small) {
    const __m256d base = _mm256_set1_pd(TWO_TO_THE_52);
    return _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(small), base), base);
}

VECTOR_INLINE __m256i with_sign(__m256i magnitude, __m256i is_negative) {
    return _mm256_sub_epi64(_mm256_xor_si256(magnitude, is_negative), is_negative);
}

VECTOR_INLINE void store_low_halves(__m256i lanes, void *to) {
    _mm_storeu_si128(to, _mm256_castsi256_si128(
                             _mm256_permutevar8x32_epi32(lanes, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0))));
}

/* Returns the flaws. */
VECTOR_INLINE __m256i store_decimals(const bg_type *type, const numbers *found, __m256i *to) {
    const __m256i missing = _mm256_sub_epi64(lanes_of(type->scale), found->fraction_count);
    const __m256i magnitude = _mm256_mul_epu32(join_digits(found->digits), power_of_ten(missing));
    const __m256i largest =
        lanes_of((int64_t)bg_plain_power((size_t)BG_MIN(type->precision, MOST_LONG_DIGITS)) - 1);
    const __m256i low =
        _mm256_permute4x64_epi64(with_sign(magnitude, found->is_negative), _MM_SHUFFLE(3, 1, 2, 0));
    const __m256i high = _mm256_cmpgt_epi64(lanes_of(0), low);
    _mm256_storeu_si256(to, _mm256_unpacklo_epi64(low, high));
    _mm256_storeu_si256(to + 1, _mm256_unpackhi_epi64(low, high));
    return _mm256_or_si256(_mm256_srli_epi64(missing, 3), _mm256_cmpgt_epi64(magnitude, largest));
}

VECTOR_INLINE size_t store_numbers(bg_type_id id, const bg_type *type, uint8_t mark, bg_cell_run cells,
                                   void *to) {
    size_t done = 0;
    for (const bg_cell *cell = cells.first; done + LANES <= cells.count;
         done += LANES, cell += LANES * cells.stride) {
        numbers found = read_numbers(cell, cells.stride, mark, false);
        if (id == BG_DECIMAL) {
            found.flaws =
                _mm256_or_si256(found.flaws, store_decimals(type, &found, (__m256i *)to + done / 2));
        } else if (id == BG_DOUBLE) {
            const __m256d magnitude = _mm256_div_pd(to_double(join_digits(found.digits)),
                                                    to_double(power_of_ten(found.fraction_count)));
            _mm256_storeu_pd(
                (double *)to + done,
                _mm256_or_pd(magnitude, _mm256_castsi256_pd(_mm256_slli_epi64(found.is_negative, 63))));
        } else if (id == BG_LONG) {
            _mm256_storeu_si256((__m256i *)to + done / LANES,
                                with_sign(join_digits(found.digits), found.is_negative));
        } else {
            store_low_halves(with_sign(join_digits(found.digits), found.is_negative), (int32_t *)to + done);
        }
        if (has_flaw(found.flaws)) {
            break;
        }
    }
    return done;
}

/* For each lane's lowest byte, from 1 to 12. Its other bytes must be 0. */
#define BY_MONTH(month, ...)                                                                                 \
    _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_setr_epi8(0, __VA_ARGS__, 0, 0, 0)), month)

/* As in bg_read_plain_date, years start in March. */
VECTOR_INLINE __m256i count_days(__m256i pairs, __m256i month, __m256i day) {
    const __m256i year = _mm256_madd_epi16(pairs, lanes_of(100 | 1 << 16));
    const __m256i years =
        _mm256_add_epi64(_mm256_add_epi64(year, lanes_of(400)), _mm256_cmpgt_epi64(lanes_of(3), month));
    /* The product and shift divide by 100. */
    const __m256i centuries = _mm256_srli_epi64(_mm256_mul_epu32(years, lanes_of(5243)), 19);
    const __m256i leap_days = _mm256_add_epi64(_mm256_sub_epi64(_mm256_srli_epi64(years, 2), centuries),
                                               _mm256_srli_epi64(centuries, 2));
    const __m256i months = BY_MONTH(month, 10, 11, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    const __m256i long_months = BY_MONTH(month, 6, 7, 0, 1, 1, 2, 2, 3, 4, 4, 5, 5);
    const __m256i in_year =
        _mm256_add_epi64(_mm256_mul_epu32(months, lanes_of(30)), _mm256_add_epi64(long_months, day));
    return _mm256_add_epi64(_mm256_add_epi64(_mm256_mul_epu32(years, lanes_of(365)), leap_days),
                            _mm256_sub_epi64(in_year, lanes_of(BG_DAYS_FROM_YEAR_MINUS_400 + 1)));
}

/* With no `to`, it only checks them. A leap day is left to plain.h. */
VECTOR_INLINE size_t read_dates(bg_cell_run cells, int32_t *to) {
    size_t done = 0;
    for (const bg_cell *cell = cells.first; done + LANES <= cells.count;
         done += LANES, cell += LANES * cells.stride) {
        __m256i start;
        __m256i rest;
        const __m256i size = load_cells(cell, cells.stride, &start, &rest);
        start = _mm256_xor_si256(start, lanes_of((int64_t)bg_load_u64("0000-00-")));
        const __m256i month_digits = _mm256_and_si256(_mm256_srli_epi64(start, 8), lanes_of(0xFFFF00000000));
        const __m256i day_digits = _mm256_slli_epi64(_mm256_xor_si256(rest, _mm256_set1_epi8('0')), 48);
        const __m256i digits = _mm256_or_si256(_mm256_and_si256(start, lanes_of(UINT32_MAX)),
                                               _mm256_or_si256(month_digits, day_digits));
        const __m256i pairs = join_pairs(digits);
        const __m256i month = _mm256_and_si256(_mm256_srli_epi64(pairs, 32), lanes_of(UINT16_MAX));
        const __m256i day = _mm256_srli_epi64(pairs, 48);

        __m256i flaws = _mm256_xor_si256(size, lanes_of(sizeof "0000-00-00" - 1));
        flaws = _mm256_or_si256(
            flaws, _mm256_and_si256(start, lanes_of((int64_t)bg_load_u64("\0\0\0\0\xFF\0\0\xFF"))));
        flaws = _mm256_or_si256(flaws, _mm256_subs_epu8(digits, _mm256_set1_epi8(9)));
        flaws = _mm256_or_si256(flaws, _mm256_srli_epi64(month, 4));
        flaws = _mm256_or_si256(flaws, _mm256_cmpeq_epi64(day, lanes_of(0)));
        flaws = _mm256_or_si256(
            flaws, _mm256_cmpgt_epi64(day, BY_MONTH(month, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)));
        if (has_flaw(flaws)) {
            break;
        }
        if (to) {
            store_low_halves(count_days(pairs, month, day), to + done);
        }
    }
    return done;
}

BG_TARGET_AVX2 static size_t store_with_avx2(const bg_type *type, uint8_t mark, bg_cell_run cells, void *to) {
    switch (type->id) {
    case BG_INT:
        return store_numbers(BG_INT, type, NO_MARK, cells, to);
    case BG_LONG:
        return store_numbers(BG_LONG, type, NO_MARK, cells, to);
    case BG_DOUBLE:
        return store_numbers(BG_DOUBLE, type, mark, cells, to);
    case BG_DECIMAL:
        return store_numbers(BG_DECIMAL, type, mark, cells, to);
    case BG_DATE:
        return read_dates(cells, to);
    default:
        return 0;
    }
}

BG_TARGET_AVX2 static size_t cover_with_avx2(const bg_shape *shape, bg_cell_run cells) {
    const unsigned either = shape->readings[0] | shape->readings[1];
    if (either & BG_READS_INSTANT) {
        return either & BG_READS_ZONED ? 0 : read_dates(cells, NULL);
    }
    const bg_convention convention =
        !shape->readings[0] && either ? BG_CONVENTION_SECOND : BG_CONVENTION_FIRST;
    const bool has_fractions =
        !(shape->readings[convention] & BG_READS_WHOLE) && !shape->readings[!convention];
    const uint8_t mark = has_fractions ? bg_decimal_mark(convention) : NO_MARK;
    const bool is_exact = either & (BG_READS_LONG | BG_READS_DOUBLE);
    size_t done = 0;
    while (done + LANES <= cells.count &&
           !has_flaw(read_numbers(cells.first + done * cells.stride, cells.stride, mark, is_exact).flaws)) {
        done += LANES;
    }
    return done;
}

size_t bg_store_plain_cells(const bg_type *type, uint8_t mark, bg_cell_run cells, void *to) {
    return bg_simd_level() == BG_SIMD_NONE ? 0 : store_with_avx2(type, mark, cells, to);
}

size_t bg_shape_covers_cells(const bg_shape *shape, bg_cell_run cells) {
    const bool may_cover =
        shape->has_value && !((shape->readings[0] | shape->readings[1]) & (BG_READS_BOOLEAN | BG_READS_TIME));
    return may_cover && bg_simd_level() != BG_SIMD_NONE ? cover_with_avx2(shape, cells) : 0;
}

#else

size_t bg_store_plain_cells(const bg_type *type, uint8_t mark, bg_cell_run cells, void *to) {
    (void)type, (void)mark, (void)cells, (void)to;
    return 0;
}

size_t bg_shape_covers_cells(const bg_shape *shape, bg_cell_run cells) {
    (void)shape, (void)cells;
    return 0;
}

#endif
