/* The sorter against a plain comparison of values: in memory, spilled, and merged in several passes. */
#include "column/sorter.h"

#include "column/sort_key.h"
#include "column/take.h"
#include "spec/value.h"
#include "support/batches.h"
#include "support/test.h"

#define AMPLE_MEMORY (1024 * BG_MIB)

enum {
    ID,
    NAME,
    SCORE,
    DAY,
    PRICE,
};

typedef struct term {
    size_t column;
    bool is_descending;
    bool nulls_last;
} term;

/* Each row's ID is its place in the input. */
typedef struct job {
    bg_key_maker keys;
    term terms[3];
    size_t term_count;
    const bg_type *schema;
    bg_column rows;
    size_t batch_rows;
    size_t memory_limit;
    bergy_monitor monitor;

    size_t seen_count;
    size_t previous;
    size_t heaviest_batch;
    size_t observed_count;
    bool is_settled;
} job;

static bergy_status make_keys(const bg_key_maker *maker, const bg_column *batch, bg_column *keys,
                              bergy_error *error) {
    const job *work = (const job *)maker;
    bg_key_part parts[BG_COUNT_OF(work->terms)];
    for (size_t i = 0; i < work->term_count; i++) {
        const term own = work->terms[i];
        const bg_ordering number = own.column == SCORE ? BG_ORDERING_FLOAT : BG_ORDERING_SIGNED;
        parts[i] =
            (bg_key_part){&batch->children[own.column], own.column == NAME ? BG_ORDERING_BYTES : number,
                          own.is_descending, own.nulls_last};
    }
    return maker->observe && !work->is_settled ? BG_FAIL(error, BERGY_INVALID_ARGUMENT, "too early")
                                               : bg_sort_keys_make(parts, work->term_count, keys, error);
}

static job new_job(size_t count, size_t variety, size_t memory_limit) {
    uint64_t seed = count + variety;
    job work = {{make_keys}, .schema = test_mixed_schema(), .batch_rows = 97, .memory_limit = memory_limit};
    work.rows = test_random_column(test_arrow_schema(work.schema), count, variety, &seed);
    int64_t *ids = bg_column_new_values(&work.rows.children[ID], count * sizeof *ids);
    for (size_t row = 0; row < count; row++) {
        ids[row] = (int64_t)row;
    }
    return work;
}

static void order_by(job *work, term added) {
    work->terms[work->term_count++] = added;
}

static int compare_rows(const job *work, size_t a, size_t b) {
    for (const term *own = work->terms; own < work->terms + work->term_count; own++) {
        const bg_type *type = work->schema->fields[own->column].type;
        const bg_value left = bg_value_at(type, &work->rows.children[own->column], a);
        const bg_value right = bg_value_at(type, &work->rows.children[own->column], b);
        const int order = bg_value_compare_nulls_first(type, &left, &right);
        if (order != 0) {
            const bool is_reversed = left.is_null || right.is_null ? own->nulls_last : own->is_descending;
            return is_reversed ? -order : order;
        }
    }
    return BG_COMPARE(a, b);
}

static bergy_status check_batch(void *context, bg_column *batch, bergy_error *error) {
    (void)error;
    job *work = context;
    work->heaviest_batch = BG_MAX(work->heaviest_batch, bg_span_weight(bg_span_of(batch)));
    for (size_t row = 0; row < batch->length; row++) {
        const size_t id = (size_t)((const int64_t *)batch->children[ID].values)[row];
        assert_true(test_rows_equal(batch, row, &work->rows, id));
        assert_true(work->seen_count++ == 0 || compare_rows(work, work->previous, id) < 0);
        work->previous = id;
    }
    return BERGY_OK;
}

static bergy_status sort(void *context) {
    job *work = context;
    work->seen_count = 0;
    bg_sorter *sorter = NULL;
    bergy_status status = bg_sorter_create(
        (bg_sorter_options){&work->keys, work->memory_limit, &work->monitor}, &sorter, &test_error);
    for (size_t at = 0; status == BERGY_OK && at < work->rows.length; at += work->batch_rows) {
        const bg_span rows = {&work->rows, at, BG_MIN(work->batch_rows, work->rows.length - at)};
        bg_column batch = {0};
        status = bg_column_concatenate(&rows, 1, &batch, &test_error);
        status = status == BERGY_OK ? bg_sorter_add(sorter, &batch, &test_error) : status;
        bg_column_release(&batch);
    }
    if (status == BERGY_OK) {
        status = bg_sorter_drain(sorter, 64 * BG_KIB, check_batch, work, &test_error);
    }
    bg_sorter_free(sorter);
    assert_true(status != BERGY_OK || work->seen_count == work->rows.length);
    return status;
}

static void check(job *work) {
    assert_ok(sort(work));
    bg_column_release(&work->rows);
}

static void rows_come_in_order_and_equal_ones_as_they_were_added(void **state) {
    (void)state;
    const size_t limits[] = {AMPLE_MEMORY, BG_MIB, 64 * BG_KIB};
    const size_t varieties[] = {1, 9, 100000};
    uint64_t seed = 1;
    for (size_t i = 0; i < 36; i++) {
        job work = new_job(i == 0 ? 0 : 6000, varieties[i / 3 % 3], limits[i % 3]);
        for (size_t count = 1 + test_random(&seed) % 3; count > 0; count--) {
            order_by(&work,
                     (term){NAME + test_random(&seed) % 4, test_random(&seed) % 2, test_random(&seed) % 2});
        }
        check(&work);
    }
}

static void rows_enough_for_all_threads_come_in_order(void **state) {
    (void)state;
    const size_t varieties[] = {2, 1000000};
    for (size_t i = 0; i < BG_COUNT_OF(varieties); i++) {
        job work = new_job(200000, varieties[i], AMPLE_MEMORY);
        work.batch_rows = 9000;
        order_by(&work, (term){PRICE});
        order_by(&work, (term){NAME, true});
        check(&work);
    }
}

static void sorted_and_reversed_rows_come_in_order(void **state) {
    (void)state;
    for (size_t i = 0; i < 4; i++) {
        job work = new_job(5000, 100, i / 2 ? AMPLE_MEMORY : 64 * BG_KIB);
        order_by(&work, (term){ID, i % 2});
        check(&work);
    }
}

/* Each name is `shared_size` letters and then a few low bytes; every `period`th has `extra_size` more. */
static void set_names(job *work, size_t shared_size, size_t period, size_t extra_size) {
    bg_column *names = &work->rows.children[NAME];
    int32_t *offsets = bg_column_new_offsets(names);
    uint8_t *bytes = bg_column_new_values(names, names->length * (shared_size + 4 + extra_size));
    uint64_t seed = 2;
    size_t size = 0;
    for (size_t row = 0; row < names->length; row++) {
        offsets[row] = (int32_t)size;
        const size_t letter_count = shared_size + (row % period ? 0 : extra_size);
        memset(bytes + size, 'x', letter_count);
        size += letter_count;
        for (size_t count = test_random(&seed) % 5; count > 0; count--) {
            bytes[size++] = (uint8_t)(test_random(&seed) % 4 - 1);
        }
    }
    offsets[names->length] = (int32_t)size;
}

static void bytes_sort_whatever_they_hold_and_share(void **state) {
    (void)state;
    const size_t shared_sizes[] = {0, 7, 30, 126, 400};
    for (size_t i = 0; i < 2 * BG_COUNT_OF(shared_sizes); i++) {
        job work = new_job(3000, 5, BG_MIB);
        set_names(&work, shared_sizes[i / 2], 1, 0);
        order_by(&work, (term){NAME, i % 2});
        order_by(&work, (term){DAY});
        check(&work);
    }
}

static void large_rows_that_sort_together_make_no_large_batch(void **state) {
    (void)state;
    job work = new_job(3000, 5, AMPLE_MEMORY);
    set_names(&work, 0, 50, 20000);
    order_by(&work, (term){NAME});
    check(&work);
    assert_in_range(work.heaviest_batch, 1, 100 * BG_KIB);
}

static bergy_status observe(bg_key_maker *maker, const bg_column *batch, bergy_error *error) {
    (void)error;
    ((job *)maker)->observed_count += batch->length;
    return BERGY_OK;
}

static bergy_status settle(bg_key_maker *maker, bergy_error *error) {
    (void)error;
    job *work = (job *)maker;
    work->is_settled = work->observed_count == work->rows.length;
    return BERGY_OK;
}

static void keys_can_wait_for_all_the_rows(void **state) {
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        job work = new_job(4000, 50, i ? AMPLE_MEMORY : 128 * BG_KIB);
        work.keys = (bg_key_maker){make_keys, observe, settle};
        order_by(&work, (term){SCORE});
        check(&work);
    }
}

static bool cancel_in_turn(void *context, const bergy_progress *progress) {
    (void)progress;
    return (*(int *)context)-- > 0;
}

static void sorting_can_be_cancelled_at_any_point(void **state) {
    (void)state;
    job work = new_job(700, 50, 48 * BG_KIB);
    order_by(&work, (term){DAY});
    int remaining = 0;
    int count = 0;
    work.monitor = (bergy_monitor){cancel_in_turn, &remaining};
    for (; sort(&work) != BERGY_OK; remaining = ++count) {
        assert_int_equal(test_error.status, BERGY_CANCELLED);
    }
    assert_true(count > 20);
    bg_column_release(&work.rows);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    job work = new_job(45, 50, 4 * BG_KIB);
    work.batch_rows = 15;
    order_by(&work, (term){NAME});
    test_each_allocation_failure(sort, &work);
    bg_column_release(&work.rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_in_order_and_equal_ones_as_they_were_added),
        cmocka_unit_test(rows_enough_for_all_threads_come_in_order),
        cmocka_unit_test(sorted_and_reversed_rows_come_in_order),
        cmocka_unit_test(bytes_sort_whatever_they_hold_and_share),
        cmocka_unit_test(large_rows_that_sort_together_make_no_large_batch),
        cmocka_unit_test(keys_can_wait_for_all_the_rows),
        cmocka_unit_test(sorting_can_be_cancelled_at_any_point),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
