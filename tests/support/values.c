#include "support/values.h"

#include "spec/value_text.h"
#include "support/test.h"

const bg_type *type_named(const char *name) {
    const bg_type *type;
    assert_ok(bg_type_parse(name, test_arena(), &type, &test_error));
    return type;
}

bg_value value_named(const bg_type *type, const char *text) {
    bg_value value = {.is_null = true};
    if (text) {
        assert_ok(bg_value_parse(type, bg_bytes_of_text(text), test_arena(), &value, &test_error));
    }
    return value;
}

bg_partition_field partition_field(const char *transform, const bg_type *source) {
    bg_partition_field field = {1, BG_FIRST_PARTITION_FIELD_ID, "p"};
    assert_ok(bg_transform_parse(transform, test_arena(), &field.transform, &test_error));
    bg_partition_field_bind(&field, source);
    return field;
}

bergy_status try_bind(const bg_type *type, const char *filter, bg_bound_filter *bound) {
    const bergy_field column = {.id = 1, .name = "x", .type = type};
    const bg_type columns = {BG_STRUCT, .fields = &column, .field_count = 1};
    bergy_filter *parsed;
    BG_TRY(bergy_filter_parse(filter, &parsed, &test_error));
    const bergy_status status = bg_filter_bind(parsed, &columns, false, test_arena(), bound, &test_error);
    bergy_filter_free(parsed);
    return status;
}

static bg_match judge_value(void *value, const bg_expr *predicate) {
    return bg_predicate_matches(predicate, value) ? BG_MATCH_ALL : BG_MATCH_NONE;
}

bool filter_matches(const bg_expr *filter, const bg_value *value) {
    return bg_expr_judge(filter, judge_value, (void *)value) == BG_MATCH_ALL;
}
