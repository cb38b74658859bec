/* Hilbert's curve is by Skilling's method (Programming the Hilbert curve, 2004), which changes coordinates so
 * that interleaving their bits gives the place. Each step goes over all points, so that it vectorises. */
#include "column/curve.h"

#define COORDINATE_BITS 16

/* Where the axis has the bit, mirrors the first axis below it; elsewhere the two trade their lower bits. */
static void turn(uint16_t *restrict first, uint16_t *restrict axis, size_t length, uint16_t bit) {
    const uint16_t below = (uint16_t)(bit - 1);
    for (size_t i = 0; i < length; i++) {
        const uint16_t traded = axis[i] & bit ? 0 : (first[i] ^ axis[i]) & below;
        first[i] ^= axis[i] & bit ? below : traded;
        axis[i] ^= traded;
    }
}

static void undo_turns(uint16_t *axes, size_t axis_count, size_t length) {
    for (uint16_t bit = 1U << (COORDINATE_BITS - 1); bit > 1; bit >>= 1) {
        for (size_t i = 0; i < length; i++) {
            axes[i] ^= axes[i] & bit ? (uint16_t)(bit - 1) : 0;
        }
        for (size_t axis = 1; axis < axis_count; axis++) {
            turn(axes, axes + axis * length, length, bit);
        }
    }
}

/* Makes each of the interleaved bits the parity of all up to it. */
static void undo_gray_code(uint16_t *axes, size_t axis_count, size_t length) {
    for (size_t i = length; i < axis_count * length; i++) {
        axes[i] ^= axes[i - length];
    }

    const uint16_t *last = axes + (axis_count - 1) * length;
    for (size_t i = 0; i < length; i++) {
        unsigned above = last[i] >> 1U;
        for (unsigned shift = 1; shift < COORDINATE_BITS; shift *= 2) {
            above ^= above >> shift;
        }
        for (size_t axis = 0; axis < axis_count; axis++) {
            axes[axis * length + i] ^= (uint16_t)above;
        }
    }
}

/* Eight of the interleaved bits of every point. */
static void interleave_byte(const uint16_t *axes, size_t axis_count, size_t length, size_t byte,
                            uint8_t *restrict to) {
    memset(to, 0, length);
    for (size_t bit = 8 * byte; bit < 8 * (byte + 1); bit++) {
        const uint16_t *axis = axes + bit % axis_count * length;
        const uint16_t mask = (uint16_t)(1U << (COORDINATE_BITS - 1 - bit / axis_count));
        for (size_t i = 0; i < length; i++) {
            to[i] = (uint8_t)(2 * to[i] + ((axis[i] & mask) != 0));
        }
    }
}

bergy_status bg_curve_places(bg_curve curve, uint16_t *axes, size_t axis_count, size_t length,
                             bg_column *places, bergy_error *error) {
    const size_t width = axis_count * sizeof *axes;
    *places = (bg_column){BG_LAYOUT_FIXED, width, length};
    uint8_t *values = bg_column_new_values(places, (width + 1) * length);
    BG_TRY_ALLOC(values, error);
    if (curve == BG_CURVE_HILBERT) {
        undo_turns(axes, axis_count, length);
        undo_gray_code(axes, axis_count, length);
    }

    uint8_t *scratch = values + width * length;
    for (size_t byte = 0; byte < width; byte++) {
        interleave_byte(axes, axis_count, length, byte, scratch);
        for (size_t i = 0; i < length; i++) {
            values[i * width + byte] = scratch[i];
        }
    }
    return BERGY_OK;
}
