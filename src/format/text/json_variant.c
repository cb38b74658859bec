/* A JSON value as a variant. Its text is read twice: for the sorted names of its keys, and then to encode it.
 */
#include "format/text/json.h"

#include "base/limits.h"
#include "format/variant/encoding.h"
#include "spec/arrow_schema.h"

#include <stdlib.h>

#define DECIMAL4_DIGITS 9
#define DECIMAL8_DIGITS 18

typedef struct encoder {
    bg_json_lexer *lexer;
    bg_arena arena;
    bg_buffer names;   /* of bg_bytes */
    bg_buffer members; /* of the objects and arrays that are open */
    bg_buffer *out;
} encoder;

static int compare_members(const void *a, const void *b) {
    return BG_COMPARE(((const bg_variant_member *)a)->id, ((const bg_variant_member *)b)->id);
}

static bergy_status gather_names(encoder *self, bg_json_kind kind, int depth) {
    if (kind != BG_JSON_OBJECT && kind != BG_JSON_ARRAY) {
        return BERGY_OK;
    }
    if (depth >= BG_MAX_VARIANT_DEPTH) {
        return BG_FAIL(self->lexer->error, BERGY_UNSUPPORTED, "a variant is nested more than %d levels deep",
                       BG_MAX_VARIANT_DEPTH);
    }
    for (size_t count = 0;; count++) {
        bg_bytes key = {0};
        bool has_item;
        bg_json_token item;
        BG_TRY(bg_json_next_item(self->lexer, count, kind == BG_JSON_OBJECT ? &key : NULL, &has_item));
        if (!has_item) {
            return BERGY_OK;
        }
        BG_TRY_ALLOC(bg_arena_keep_bytes(&self->arena, &key), self->lexer->error);
        bg_buffer_append(&self->names, &key, key.data ? sizeof key : 0);
        BG_TRY(bg_json_take_token(self->lexer, &item));
        BG_TRY(gather_names(self, item.kind, depth + 1));
    }
}

static size_t sort_names(encoder *self) {
    bg_bytes *names = (bg_bytes *)self->names.data;
    const size_t all = self->names.size / sizeof *names;
    size_t count = 0;
    if (all > 0) {
        qsort(names, all, sizeof *names, bg_bytes_compare_items);
    }
    for (size_t i = 0; i < all; i++) {
        if (count == 0 || !bg_bytes_equal(names[count - 1], names[i])) {
            names[count++] = names[i];
        }
    }
    self->names.size = count * sizeof *names;
    return count;
}

static bg_variant_type exact_type(bg_int128 number, int scale) {
    if (scale == 0 && number == (int64_t)number) {
        const int widths =
            (number != (int8_t)number) + (number != (int16_t)number) + (number != (int32_t)number);
        return (bg_variant_type)(BG_VARIANT_INT8 + widths);
    }
    const bg_int128 magnitude = number < 0 ? -number : number;
    const int widths = (magnitude >= bg_power_of_ten(DECIMAL4_DIGITS) || scale > DECIMAL4_DIGITS) +
                       (magnitude >= bg_power_of_ten(DECIMAL8_DIGITS) || scale > DECIMAL8_DIGITS);
    return (bg_variant_type)(BG_VARIANT_DECIMAL4 + widths);
}

/* As in Spark, a number is exact unless it has an exponent. */
static bergy_status put_number(encoder *self, bg_bytes text) {
    const uint8_t *point = memchr(text.data, '.', text.size);
    const size_t scale = point ? (size_t)(text.data + text.size - point) - 1 : 0;
    bg_int128 exact;
    if (!memchr(text.data, 'e', text.size) && !memchr(text.data, 'E', text.size) &&
        scale <= BG_MAX_DECIMAL_PRECISION && bg_parse_decimal(text, (int)scale, &exact) == BG_DECIMAL_EXACT &&
        (exact != 0 || text.data[0] != '-')) {
        bg_variant_append_primitive(self->out, exact_type(exact, (int)scale), (int)scale,
                                    bg_bytes_of(&exact, sizeof exact));
        return BERGY_OK;
    }
    double real;
    if (!(bg_find_number_readings(text) & BG_READS_DOUBLE) || !bg_parse_double(text, &real)) {
        return BG_FAIL(self->lexer->error, BERGY_INVALID_DATA, "a variant cannot hold the number %.*s",
                       BG_SHOW(text));
    }
    bg_variant_append_primitive(self->out, BG_VARIANT_DOUBLE, 0, bg_bytes_of(&real, sizeof real));
    return BERGY_OK;
}

static bergy_status put_value(encoder *self, const bg_json_token *token);

/* Returns a key that the object has twice, or NULL. */
static const bg_bytes *sort_members(const encoder *self, bg_variant_member *members, size_t count) {
    qsort(members, count, sizeof *members, compare_members);
    for (size_t i = 1; i < count; i++) {
        if (members[i].id == members[i - 1].id) {
            return (const bg_bytes *)self->names.data + members[i].id;
        }
    }
    return NULL;
}

static bergy_status enclose(encoder *self, bool is_object, size_t start, size_t count) {
    uint8_t *end = bg_buffer_reserve(&self->members, 0);
    BG_TRY_ALLOC(end && !self->members.failed, self->lexer->error);
    bg_variant_member *members = (bg_variant_member *)end - count;
    self->members.size -= count * sizeof *members;

    const bg_bytes *repeated = is_object && self->names.data ? sort_members(self, members, count) : NULL;
    if (repeated) {
        return BG_FAIL(self->lexer->error, BERGY_INVALID_DATA, "an object has the key '%.*s' twice",
                       BG_SHOW(*repeated));
    }
    bg_variant_enclose(self->out, is_object ? BG_VARIANT_OBJECT : BG_VARIANT_ARRAY, start, members, count);
    return BERGY_OK;
}

static bergy_status put_members(encoder *self, bool is_object) {
    const bg_bytes *names = (const bg_bytes *)self->names.data;
    const size_t start = self->out->size;
    for (size_t count = 0;; count++) {
        bg_bytes key = {0};
        bool has_item;
        bg_json_token item;
        BG_TRY(bg_json_next_item(self->lexer, count, is_object ? &key : NULL, &has_item));
        if (!has_item) {
            return enclose(self, is_object, start, count);
        }
        const bg_bytes *name = is_object && names ? bsearch(&key, names, self->names.size / sizeof key,
                                                            sizeof key, bg_bytes_compare_items)
                                                  : NULL;
        const bg_variant_member member = {name ? (size_t)(name - names) : 0, self->out->size};
        bg_buffer_append(&self->members, &member, sizeof member);
        BG_TRY(bg_json_take_token(self->lexer, &item));
        BG_TRY(put_value(self, &item));
    }
}

static bergy_status put_value(encoder *self, const bg_json_token *token) {
    bg_variant_type type = token->kind == BG_JSON_STRING ? BG_VARIANT_STRING : BG_VARIANT_NULL;
    switch (token->kind) {
    case BG_JSON_OBJECT:
    case BG_JSON_ARRAY:
        return put_members(self, token->kind == BG_JSON_OBJECT);
    case BG_JSON_NUMBER:
        return put_number(self, token->text);
    case BG_JSON_BOOLEAN:
        type = token->text.data[0] == 't' ? BG_VARIANT_TRUE : BG_VARIANT_FALSE;
        break;
    default:
        break;
    }
    bg_variant_append_primitive(self->out, type, 0, token->text);
    return BERGY_OK;
}

static bergy_status encode(encoder *self, const bg_json_token *token, bg_appender *out) {
    const uint8_t *inside = self->lexer->at;
    BG_TRY(gather_names(self, token->kind, 0));
    BG_TRY(bg_buffer_check(&self->names, self->lexer->error));
    self->lexer->at = inside;

    bg_appender *metadata = &out->children[BG_VARIANT_METADATA_PART];
    const size_t name_count = sort_names(self);
    bg_variant_append_names(&metadata->values, (const bg_bytes *)self->names.data, name_count);
    BG_TRY(put_value(self, token));
    /* The bytes are there already, so these only end the rows. */
    bg_append_bytes(metadata, bg_bytes_of_text(""));
    bg_append_bytes(&out->children[BG_VARIANT_VALUE_PART], bg_bytes_of_text(""));
    bg_append_nested(out);
    return BERGY_OK;
}

bergy_status bg_json_read_variant(bg_json_lexer *lexer, const bg_json_token *token, bg_appender *out) {
    encoder self = {lexer, .out = &out->children[BG_VARIANT_VALUE_PART].values};
    const bergy_status status = encode(&self, token, out);
    bg_arena_release(&self.arena);
    bg_buffer_release(&self.names);
    bg_buffer_release(&self.members);
    return status;
}
