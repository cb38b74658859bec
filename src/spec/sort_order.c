#include "spec/sort_order.h"

#include "base/text.h"

static const char *const directions[] = {"asc", "desc"};
static const char *const null_orders[] = {"nulls-first", "nulls-last"};

static bergy_status read_choice(const bg_json *json, const char *key, const char *const choices[2],
                                bool *is_second, bergy_error *error) {
    const bg_json *word;
    BG_TRY(bg_json_get(json, key, BG_JSON_STRING, BG_REQUIRED, &word, error));
    *is_second = bg_equal_ignoring_case(word->text, choices[1]);
    if (!*is_second && !bg_equal_ignoring_case(word->text, choices[0])) {
        return BG_FAIL(error, BERGY_CORRUPT, "'%s' must be %s or %s", key, choices[0], choices[1]);
    }
    return BERGY_OK;
}

bergy_status bg_sort_order_from_json(const bg_json *json, bg_arena *arena, bg_sort_order *order,
                                     bergy_error *error) {
    const bg_json *list;
    BG_TRY(bg_json_get(json, "fields", BG_JSON_ARRAY, BG_REQUIRED, &list, error));
    bg_sort_field *field = BG_NEW(arena, bg_sort_field, list->count);
    BG_TRY_ALLOC(field, error);
    *order = (bg_sort_order){.fields = field, .field_count = list->count};
    BG_TRY(bg_json_get_int32(json, "order-id", BG_OPTIONAL, &order->id, error));

    for (const bg_json *item = list->first; item; item = item->next, field++) {
        BG_TRY(bg_transform_from_json(item, arena, &field->transform, &field->source_id, error));
        BG_TRY(read_choice(item, "direction", directions, &field->is_descending, error));
        BG_TRY(read_choice(item, "null-order", null_orders, &field->nulls_last, error));
    }
    return BERGY_OK;
}

void bg_sort_order_put_json(bg_buffer *out, const bg_sort_order *order) {
    bg_json_open(out, NULL, '{');
    bg_json_put_int(out, "order-id", order->id);
    bg_json_open(out, "fields", '[');
    for (size_t i = 0; i < order->field_count; i++) {
        const bg_sort_field *field = &order->fields[i];
        bg_json_open(out, NULL, '{');
        bg_json_put_text(out, "transform", field->transform.name);
        bg_json_put_int(out, "source-id", field->source_id);
        bg_json_put_text(out, "direction", directions[field->is_descending]);
        bg_json_put_text(out, "null-order", null_orders[field->nulls_last]);
        bg_json_close(out, '}');
    }
    bg_json_close(out, ']');
    bg_json_close(out, '}');
}
