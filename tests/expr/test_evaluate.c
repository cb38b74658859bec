/* Filters on columns agree with their definition on single values, at every level of kernels. */
#include "expr/evaluate.h"

#include <float.h>
#include <math.h>

#include "column/take.h"
#include "format/constant.h"
#include "support/batches.h"
#include "support/reading.h"
#include "support/test.h"

#define ROW_COUNT ((size_t)150)
#define WORDS (ROW_COUNT / BG_WORD_BITS + 1)
#define TEXT(text) {.bytes = {(const uint8_t *)(text), sizeof(text) - 1}}
#define HUGE_DECIMAL ((bg_int128)INT64_MAX * 1000)

/* Values in order. Those after the first `literal_count` cannot be literals. */
typedef struct domain {
    const char *type;
    size_t literal_count;
    size_t count;
    bg_value values[10];
} domain;

static const domain DOMAINS[] = {
    {"boolean", 2, 2, {{.integer = 0}, {.integer = 1}}},
    {"int", 4, 4, {{.integer = INT32_MIN}, {.integer = -1}, {.integer = 0}, {.integer = INT32_MAX}}},
    {"long",
     4,
     4,
     {{.integer = INT64_MIN}, {.integer = -1}, {.integer = UINT32_MAX}, {.integer = INT64_MAX}}},
    {"decimal(38,0)",
     4,
     4,
     {{.decimal = -HUGE_DECIMAL}, {.decimal = -1}, {.decimal = UINT64_MAX}, {.decimal = HUGE_DECIMAL}}},
    {"float",
     5,
     7,
     {{.real = -INFINITY},
      {.real = 0},
      {.real = FLT_TRUE_MIN},
      {.real = FLT_MAX},
      {.real = INFINITY},
      {.real = -0.0},
      {.real = NAN}}},
    {"double",
     5,
     7,
     {{.real = -INFINITY},
      {.real = -DBL_TRUE_MIN},
      {.real = 0},
      {.real = 0.1},
      {.real = INFINITY},
      {.real = -0.0},
      {.real = NAN}}},
    {"string", 5, 5, {TEXT(""), TEXT("a"), TEXT("ab"), TEXT("b"), TEXT("\xc3\xa9")}},
    {"fixed[2]", 3, 3, {TEXT("\x00\x01"), TEXT("\x7f\xff"), TEXT("\x80\x00")}},
};

static bg_column draw_column(const domain *values, const bg_type *schema, uint64_t *seed) {
    const bg_value null = {.is_null = true};
    bg_column rows[ROW_COUNT] = {0};
    bg_span spans[ROW_COUNT];
    for (size_t row = 0; row < ROW_COUNT; row++) {
        const size_t choice = test_random(seed) % (values->count + 1);
        assert_ok(bg_constant_column(test_arrow_schema(schema)->children, schema->fields[0].type,
                                     choice < values->count ? &values->values[choice] : &null, 1, &rows[row],
                                     &test_error));
        spans[row] = (bg_span){&rows[row], 0, 1};
    }

    bg_column column = {0};
    assert_ok(bg_column_concatenate(spans, ROW_COUNT, &column, &test_error));
    for (size_t row = 0; row < ROW_COUNT; row++) {
        bg_column_release(&rows[row]);
    }
    return column;
}

static void check_predicate(const bg_expr *predicate, const bg_column *column) {
    uint64_t rows[WORDS] = {0};
    for (size_t row = 0; row < ROW_COUNT; row++) {
        bg_mask_push(rows, row, row % 11 != 0);
    }
    bg_matcher matcher = {predicate};
    assert_ok(bg_matcher_select(&matcher, column, rows, &test_error));
    bg_matcher_release(&matcher);

    size_t count = 0;
    for (size_t row = 0; row < ROW_COUNT; row++) {
        const bg_value value = bg_value_at(predicate->type, column, row);
        const bool matches = row % 11 != 0 && bg_predicate_matches(predicate, &value);
        assert_int_equal(bg_mask_has(rows, row), matches);
        count += matches;
    }
    assert_int_equal(bg_mask_count(rows, ROW_COUNT), count);
}

static void check_operator(bergy_operator operation, const domain *values, const bg_type *type,
                           const bg_column *column) {
    const bool is_prefix = operation == BERGY_STARTS_WITH || operation == BERGY_NOT_STARTS_WITH;
    bg_expr predicate = {.kind = BG_EXPR_PREDICATE, .operation = operation, .type = type};
    predicate.value_count = operation >= BERGY_IN ? 2 : operation >= BERGY_EQUAL;

    for (size_t i = 0; (!is_prefix || type->id == BG_STRING) &&
                       i + BG_MAX(predicate.value_count, 1) <= values->literal_count;
         i++) {
        predicate.values = &values->values[i];
        check_predicate(&predicate, column);
    }
}

static void check_domains(void) {
    uint64_t seed = 3;
    for (size_t i = 0; i < BG_COUNT_OF(DOMAINS); i++) {
        const bg_type *schema = test_struct_of(bg_arena_format(
            test_arena(), "{'id':1,'name':'x','required':false,'type':'%s'}", DOMAINS[i].type));
        bg_column column = draw_column(&DOMAINS[i], schema, &seed);
        for (bergy_operator operation = BERGY_IS_NULL; operation <= BERGY_NOT_IN; operation++) {
            check_operator(operation, &DOMAINS[i], schema->fields[0].type, &column);
        }
        bg_column_release(&column);
    }
}

static void every_operator_on_the_edges_of_every_type(void **state) {
    (void)state;
    test_each_simd_level(check_domains);
}

static bergy_status keep_multiples(void *context, const bg_expr *predicate, uint64_t *rows,
                                   bergy_error *error) {
    (void)error;
    (*(int *)context)++;
    for (int row = 0; row < 12; row++) {
        *rows &= ~((uint64_t)(row % predicate->values[0].integer != 0) << row);
    }
    return BERGY_OK;
}

static void terms_are_asked_only_while_rows_depend_on_them(void **state) {
    (void)state;
    const bg_type *schema = test_struct_of("{'id':1,'name':'x','required':true,'type':'int'}");
    const bg_expr *filter = test_bind(schema, "(x > 2 AND x > 3) OR x > 5 OR (x > 99 AND x > 7)");
    uint64_t rows = 0xFFF;
    int asked = 0;

    assert_ok(bg_expr_select(filter, keep_multiples, &asked, &rows, 12, &test_error));
    assert_int_equal(rows, 1 << 0 | 1 << 5 | 1 << 6 | 1 << 10);
    assert_int_equal(asked, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operator_on_the_edges_of_every_type),
        cmocka_unit_test(terms_are_asked_only_while_rows_depend_on_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
