#include "spec/sort_order.h"

#include "base/text.h"
#include "spec/schema.h"
#include "spec/term.h"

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

bergy_status bg_sort_order_parse(const char *json, bg_arena *arena, bg_sort_order *order,
                                 bergy_error *error) {
    const bg_json *tree;
    bergy_status status = bg_json_parse(bg_bytes_of_text(json), arena, &tree, error);
    if (status == BERGY_OK) {
        status = bg_sort_order_from_json(tree, arena, order, error);
    }
    return bg_error_blame_argument(status, error, "the sort order");
}

static bool take_last_word(bg_bytes *text, const char *word) {
    const size_t size = strlen(word);
    if (text->size <= size || !bg_is_space(text->data[text->size - size - 1]) ||
        !bg_equal_ignoring_case(bg_bytes_of(text->data + text->size - size, size), word)) {
        return false;
    }
    *text = bg_trim(bg_bytes_of(text->data, text->size - size));
    return true;
}

/* Gives what is left of the term. */
static bg_bytes take_keywords(bg_bytes term, bg_sort_field *field) {
    bg_bytes rest = term;
    const bool says_last = take_last_word(&rest, "last");
    const bool places_nulls = (says_last || take_last_word(&rest, "first")) && take_last_word(&rest, "nulls");
    rest = places_nulls ? rest : term;
    field->is_descending = !take_last_word(&rest, directions[0]) && take_last_word(&rest, directions[1]);
    field->nulls_last = places_nulls ? says_last : field->is_descending;
    return rest;
}

bergy_status bg_sort_order_from_terms(const char *const *terms, size_t count, const bg_type *columns,
                                      bg_arena *arena, bg_sort_order *order, bergy_error *error) {
    bg_sort_field *fields = BG_NEW(arena, bg_sort_field, count);
    BG_TRY_ALLOC(fields, error);
    *order = (bg_sort_order){.fields = fields, .field_count = count};
    for (size_t i = 0; i < count; i++) {
        const bergy_field *column;
        const char *term = terms[i];
        if (bg_schema_find(columns, term, false, &column, NULL) != BERGY_OK) {
            const bg_bytes rest = take_keywords(bg_trim(bg_bytes_of_text(term)), &fields[i]);
            term = bg_arena_copy(arena, rest.data, rest.size);
            BG_TRY_ALLOC(term, error);
        }
        BG_TRY(bg_term_parse(term, columns, arena, &column, &fields[i].transform, error));
        fields[i].source_id = column->id;
    }
    return BERGY_OK;
}

bool bg_sort_order_is_same(const bg_sort_order *a, const bg_sort_order *b) {
    bool is_same = a->field_count == b->field_count;
    for (size_t i = 0; is_same && i < a->field_count; i++) {
        const bg_sort_field *x = &a->fields[i];
        const bg_sort_field *y = &b->fields[i];
        is_same = x->source_id == y->source_id && strcmp(x->transform.name, y->transform.name) == 0 &&
                  x->is_descending == y->is_descending && x->nulls_last == y->nulls_last;
    }
    return is_same;
}
