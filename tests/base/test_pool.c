#include "support/test.h"

#include "base/block.h"
#include "base/pool.h"

#define LOOP_SIZE ((size_t)50)
#define HELD_BLOCKS 64

static bergy_status count_visit(void *context, size_t index, bergy_error *error) {
    (void)error;
    atomic_fetch_add(&((atomic_int *)context)[index], 1);
    return BERGY_OK;
}

static bergy_status run_inner_loop(void *context, size_t index, bergy_error *error) {
    return bg_parallel_for(LOOP_SIZE, count_visit, (atomic_int *)context + index * LOOP_SIZE, error);
}

static void loops_inside_loops_visit_each_index_once(void **state) {
    (void)state;
    static atomic_int visits[LOOP_SIZE * LOOP_SIZE];
    assert_ok(bg_parallel_for(LOOP_SIZE, run_inner_loop, visits, &test_error));
    for (size_t i = 0; i < BG_COUNT_OF(visits); i++) {
        assert_int_equal(visits[i], 1);
    }
}

static bergy_status fail_at_seven(void *context, size_t index, bergy_error *error) {
    (void)context;
    return index == 7 ? BG_FAIL(error, BERGY_CORRUPT, "item %zu", index) : BERGY_OK;
}

static void a_failure_reaches_the_caller(void **state) {
    (void)state;
    assert_fails(bg_parallel_for(LOOP_SIZE, fail_at_seven, NULL, &test_error), BERGY_CORRUPT, "item 7");
}

static bergy_status churn_blocks(void *context, size_t index, bergy_error *error) {
    (void)context;
    uint64_t seed = index;
    bg_block *held[HELD_BLOCKS] = {0};
    bool is_intact = true;
    for (int step = 0; step < 600; step++) {
        const size_t slot = test_random(&seed) % HELD_BLOCKS;
        const size_t size = 1 + test_random(&seed) % ((size_t)1 << (step % 20));
        const size_t kept = held[slot] ? BG_MIN(held[slot]->size, size) : 0;
        is_intact =
            is_intact && bg_block_resize(&held[slot], size, kept) && (uintptr_t)held[slot]->data % 64 == 0;
        for (size_t i = 0; is_intact && i < kept; i += 509) {
            is_intact = held[slot]->data[i] == slot;
        }
        if (is_intact) {
            memset(held[slot]->data, (int)slot, size + BG_BLOCK_PADDING);
        }
    }
    for (size_t slot = 0; slot < HELD_BLOCKS; slot++) {
        bg_block_release(held[slot]);
    }
    return is_intact ? BERGY_OK : BG_FAIL(error, BERGY_CORRUPT, "a block was overwritten");
}

static void blocks_never_overlap_as_threads_resize_them(void **state) {
    (void)state;
    assert_ok(bg_parallel_for(4, churn_blocks, NULL, &test_error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_inside_loops_visit_each_index_once),
        cmocka_unit_test(a_failure_reaches_the_caller),
        cmocka_unit_test(blocks_never_overlap_as_threads_resize_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
