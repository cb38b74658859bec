#include "column/curve.h"

#include <stdlib.h>

#include "support/test.h"

#define SIDE_BITS 3
#define SIDE (1 << SIDE_BITS)

static int coordinate(size_t cell, size_t axis) {
    return (int)(cell >> (SIDE_BITS * axis)) % SIDE;
}

/* The cells of a coarse grid, in the order in which the curve passes through a random point of each. */
static const size_t *walk(bg_curve curve, size_t axis_count) {
    const size_t count = (size_t)1 << (SIDE_BITS * axis_count);
    uint16_t *axes = BG_NEW(test_arena(), uint16_t, axis_count *count);
    uint64_t seed = 1;
    for (size_t i = 0; i < axis_count * count; i++) {
        const uint64_t cell_size = (UINT16_MAX + 1) / SIDE;
        axes[i] = (uint16_t)((uint64_t)coordinate(i % count, i / count) * cell_size +
                             test_random(&seed) % cell_size);
    }

    bg_column places = {0};
    size_t *cells = BG_NEW(test_arena(), size_t, count);
    assert_ok(bg_curve_places(curve, axes, axis_count, count, &places, &test_error));
    for (size_t cell = 0; cell < count; cell++) {
        const uint8_t *place = bg_column_bytes_at(&places, cell).data;
        cells[(size_t)(place[0] << 8 | place[1]) >> (16 - SIDE_BITS * axis_count)] = cell;
    }
    bg_column_release(&places);
    return cells;
}

static void each_step_of_hilberts_curve_is_to_a_neighbour(void **state) {
    (void)state;
    for (size_t axis_count = 1; axis_count <= 4; axis_count++) {
        const size_t *cells = walk(BG_CURVE_HILBERT, axis_count);
        for (size_t i = 1; i < (size_t)1 << (SIDE_BITS * axis_count); i++) {
            int distance = 0;
            for (size_t axis = 0; axis < axis_count; axis++) {
                distance += abs(coordinate(cells[i], axis) - coordinate(cells[i - 1], axis));
            }
            assert_int_equal(distance, 1);
        }
    }
}

static void the_z_curve_interleaves_bits(void **state) {
    (void)state;
    const size_t *cells = walk(BG_CURVE_Z, 2);
    const int wanted[][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 0}};
    for (size_t i = 0; i < BG_COUNT_OF(wanted); i++) {
        assert_int_equal(coordinate(cells[i], 0), wanted[i][0]);
        assert_int_equal(coordinate(cells[i], 1), wanted[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_step_of_hilberts_curve_is_to_a_neighbour),
        cmocka_unit_test(the_z_curve_interleaves_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
