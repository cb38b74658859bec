#include "base/json.h"

#include "base/json_escape.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"

typedef struct parser {
    const uint8_t *start;
    const uint8_t *at;
    const uint8_t *end;
    bg_arena *arena;
    bergy_error *error;
} parser;

static bergy_status fail(const parser *in, const char *expected) {
    return BG_FAIL(in->error, BERGY_CORRUPT, "invalid JSON: expected %s at byte %zu%s", expected,
                   (size_t)(in->at - in->start), in->at == in->end ? ", where the text ends" : "");
}

static void skip_space(parser *in) {
    while (in->at < in->end && bg_is_space(*in->at)) {
        in->at++;
    }
}

static bool take(parser *in, const char *word) {
    const size_t size = strlen(word);
    if ((size_t)(in->end - in->at) < size || memcmp(in->at, word, size) != 0) {
        return false;
    }
    in->at += size;
    return true;
}

static bool take_escape(parser *in, bg_buffer *text) {
    const size_t size = bg_json_append_unescaped(text, bg_bytes_of(in->at, (size_t)(in->end - in->at)));
    in->at += size;
    if (size > 0 && !text->failed && text->data[text->size - 1] == 0) {
        text->size--;
        bg_buffer_append_text(text, BERGY_ESCAPED_ZERO);
    }
    return size > 0;
}

static bg_bytes take_plain_run(parser *in) {
    const uint8_t *start = in->at;
    const uint8_t *at = start;
    while (at < in->end && *at != '"' && *at != '\\') {
        at++;
    }
    in->at = at;
    return bg_bytes_of(start, (size_t)(at - start));
}

static bergy_status parse_string(parser *in, bg_bytes *text) {
    if (!take(in, "\"")) {
        return fail(in, "a string");
    }
    *text = take_plain_run(in);
    if (take(in, "\"")) {
        text->data = bg_arena_copy(in->arena, text->data, text->size);
    } else {
        bg_buffer unescaped = {0};
        bg_buffer_append(&unescaped, text->data, text->size);
        while (!take(in, "\"")) {
            if (in->at == in->end || !take_escape(in, &unescaped)) {
                bg_buffer_release(&unescaped);
                return fail(in, "a valid escape or a closing quote");
            }
            const bg_bytes run = take_plain_run(in);
            bg_buffer_append(&unescaped, run.data, run.size);
        }
        text->size = unescaped.size;
        text->data = (const uint8_t *)bg_buffer_move_to_arena(&unescaped, in->arena);
    }
    BG_TRY_ALLOC(text->data, in->error);
    return BERGY_OK;
}

static bool take_digits(parser *in) {
    const uint8_t *start = in->at;
    while (in->at < in->end && bg_is_digit(*in->at)) {
        in->at++;
    }
    return in->at > start;
}

static bool take_number(parser *in) {
    take(in, "-");
    if (!take_digits(in) || (take(in, ".") && !take_digits(in))) {
        return false;
    }
    if (!take(in, "e") && !take(in, "E")) {
        return true;
    }
    if (!take(in, "+")) {
        take(in, "-");
    }
    return take_digits(in);
}

static bergy_status parse_value(parser *in, bg_json *json, int depth);

static bergy_status parse_key(parser *in, bg_json *member) {
    bg_bytes key = {0};
    skip_space(in);
    BG_TRY(parse_string(in, &key));
    member->key = (const char *)key.data;
    skip_space(in);
    return take(in, ":") ? BERGY_OK : fail(in, "a colon");
}

static bergy_status parse_items(parser *in, bg_json *json, const char *closer, int depth) {
    if (depth >= BG_MAX_JSON_DEPTH) {
        return BG_FAIL(in->error, BERGY_UNSUPPORTED, "JSON is nested more than %d levels deep",
                       BG_MAX_JSON_DEPTH);
    }
    skip_space(in);
    if (take(in, closer)) {
        return BERGY_OK;
    }

    const bg_json **link = &json->first;
    do {
        bg_json *item = BG_NEW(in->arena, bg_json, 1);
        BG_TRY_ALLOC(item, in->error);
        if (json->kind == BG_JSON_OBJECT) {
            BG_TRY(parse_key(in, item));
        }
        BG_TRY(parse_value(in, item, depth + 1));
        *link = item;
        link = &item->next;
        json->count++;
        skip_space(in);
    } while (take(in, ","));
    return take(in, closer) ? BERGY_OK : fail(in, "a comma or a closing bracket");
}

static bergy_status parse_value(parser *in, bg_json *json, int depth) {
    skip_space(in);
    const uint8_t *start = in->at;
    if (in->at < in->end && *in->at == '"') {
        json->kind = BG_JSON_STRING;
        return parse_string(in, &json->text);
    }

    if (take(in, "{")) {
        json->kind = BG_JSON_OBJECT;
        BG_TRY(parse_items(in, json, "}", depth));
    } else if (take(in, "[")) {
        json->kind = BG_JSON_ARRAY;
        BG_TRY(parse_items(in, json, "]", depth));
    } else if (take(in, "true") || take(in, "false")) {
        json->kind = BG_JSON_BOOLEAN;
    } else if (take(in, "null")) {
        json->kind = BG_JSON_NULL;
    } else if (take_number(in)) {
        json->kind = BG_JSON_NUMBER;
    } else {
        return fail(in, "a value");
    }
    json->text = bg_bytes_of(start, (size_t)(in->at - start));
    return BERGY_OK;
}

bergy_status bg_json_parse(bg_bytes text, bg_arena *arena, const bg_json **root, bergy_error *error) {
    if (text.size == 0 || !bg_utf8_is_valid(text)) {
        return BG_FAIL(error, BERGY_CORRUPT, "invalid JSON: the text is %s",
                       text.size ? "not UTF-8" : "empty");
    }
    /* Inside a string, it would silently cut a path or a name short. */
    const uint8_t *zero = memchr(text.data, 0, text.size);
    if (zero) {
        return BG_FAIL(error, BERGY_CORRUPT, "invalid JSON: byte %zu is zero", (size_t)(zero - text.data));
    }
    bg_json *json = BG_NEW(arena, bg_json, 1);
    BG_TRY_ALLOC(json, error);

    parser in = {text.data, text.data, text.data + text.size, arena, error};
    take(&in, BG_BYTE_ORDER_MARK);
    BG_TRY(parse_value(&in, json, 0));
    skip_space(&in);
    *root = json;
    return in.at == in.end ? BERGY_OK : fail(&in, "the end");
}

const bg_json *bg_json_member(const bg_json *object, const char *key) {
    for (const bg_json *member = object && object->kind == BG_JSON_OBJECT ? object->first : NULL; member;
         member = member->next) {
        if (strcmp(member->key, key) == 0) {
            return member->kind == BG_JSON_NULL ? NULL : member;
        }
    }
    return NULL;
}

bool bg_json_to_int64(const bg_json *json, int64_t *value) {
    return json && json->kind == BG_JSON_NUMBER && bg_parse_int64(json->text, value);
}

void bg_json_append_with_zeros(bg_buffer *data, const char *text) {
    while (*text) {
        const char *after = bg_text_after(text, BERGY_ESCAPED_ZERO);
        bg_buffer_append_byte(data, after ? 0 : (uint8_t)*text);
        text = after ? after : text + 1;
    }
}

bool bg_json_to_bytes(const bg_json *json, bg_arena *arena, bg_bytes *bytes) {
    *bytes = json->text;
    const char *text = bg_json_string(json);
    if (!text || !strstr(text, BERGY_ESCAPED_ZERO)) {
        return true;
    }
    bg_buffer data = {0};
    bg_json_append_with_zeros(&data, text);
    bytes->size = data.size;
    bytes->data = (const uint8_t *)bg_buffer_move_to_arena(&data, arena);
    return bytes->data != NULL;
}

bergy_status bg_json_get(const bg_json *object, const char *key, bg_json_kind kind, bg_presence presence,
                         const bg_json **value, bergy_error *error) {
    static const char *const kinds[] = {"null", "a boolean", "a number", "a string", "a list", "an object"};
    const bg_json *member = bg_json_member(object, key);
    if (!member) {
        return presence == BG_REQUIRED ? BG_FAIL(error, BERGY_CORRUPT, "'%s' is missing", key) : BERGY_OK;
    }
    if (member->kind != kind) {
        return BG_FAIL(error, BERGY_CORRUPT, "'%s' is %s, but must be %s", key, kinds[member->kind],
                       kinds[kind]);
    }
    *value = member;
    return BERGY_OK;
}

bergy_status bg_json_get_int64(const bg_json *object, const char *key, bg_presence presence, int64_t *value,
                               bergy_error *error) {
    const bg_json *member = NULL;
    BG_TRY(bg_json_get(object, key, BG_JSON_NUMBER, presence, &member, error));
    if (member && !bg_json_to_int64(member, value)) {
        return BG_FAIL(error, BERGY_CORRUPT, "'%s' is %.*s, which is no 64-bit integer", key,
                       BG_SHOW(member->text));
    }
    return BERGY_OK;
}

bergy_status bg_json_get_int32(const bg_json *object, const char *key, bg_presence presence, int32_t *value,
                               bergy_error *error) {
    int64_t wide = presence == BG_OPTIONAL ? *value : 0;
    BG_TRY(bg_json_get_int64(object, key, presence, &wide, error));
    if (wide < INT32_MIN || wide > INT32_MAX) {
        return BG_FAIL(error, BERGY_CORRUPT, "'%s' is no 32-bit integer", key);
    }
    *value = (int32_t)wide;
    return BERGY_OK;
}

bergy_status bg_json_get_text(const bg_json *object, const char *key, bg_presence presence, bg_arena *arena,
                              const char **value, bergy_error *error) {
    const bg_json *member = NULL;
    BG_TRY(bg_json_get(object, key, BG_JSON_STRING, presence, &member, error));
    if (member && strstr(bg_json_string(member), BERGY_ESCAPED_ZERO)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "'%s' holds a zero byte, which is not supported", key);
    }
    if (member) {
        *value = bg_arena_copy(arena, member->text.data, member->text.size);
        BG_TRY_ALLOC(*value, error);
    }
    return BERGY_OK;
}
