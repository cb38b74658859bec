#include "format/text/json_lexer.h"

#include "base/json_escape.h"
#include "base/limits.h"

#define LONGEST_SHOWN_TEXT 20

void bg_json_set_error(const bg_json_lexer *lexer, const char *expected) {
    bg_bytes found =
        bg_utf8_prefix(bg_bytes_of(lexer->at, (size_t)(lexer->end - lexer->at)), LONGEST_SHOWN_TEXT);
    found.size = BG_MIN(found.size, strcspn((const char *)found.data, "\r\n"));
    if (lexer->at == lexer->end) {
        bg_error_set(lexer->error, BERGY_INVALID_DATA,
                     "invalid JSON: expected %s, but it ends; it may be cut off", expected);
    } else {
        bg_error_set(lexer->error, BERGY_INVALID_DATA, "invalid JSON: expected %s, but found %s%.*s%s",
                     expected, found.size ? "'" : "the end of the line", BG_SHOW(found),
                     found.size ? "'" : "");
    }
}

bergy_status bg_json_take_escaped_string(bg_json_lexer *lexer, bg_bytes *text) {
    bg_buffer *scratch = lexer->scratch;
    scratch->size = 0;
    for (;;) {
        const uint8_t *special = bg_json_find_special(lexer->at);
        bg_buffer_append(scratch, lexer->at, (size_t)(special - lexer->at));
        lexer->at = special;
        if (*special == '"') {
            break;
        }
        if (special == lexer->end || *special == '\n' || *special == '\r') {
            return bg_json_fail(lexer, "a closing quote");
        }
        size_t size = 1;
        if (*special == '\\') {
            size = bg_json_append_unescaped(scratch, bg_bytes_of(special, (size_t)(lexer->end - special)));
        } else {
            bg_buffer_append_byte(scratch, *special);
        }
        if (size == 0) {
            return bg_json_fail(lexer, "a valid escape");
        }
        lexer->at += size;
    }

    lexer->at++;
    BG_TRY_ALLOC(bg_buffer_reserve(scratch, BG_BLOCK_PADDING) && !scratch->failed, lexer->error);
    *text = bg_buffer_bytes(scratch);
    scratch->size = 0;
    return BERGY_OK;
}

/* NULL when there is no digit. */
static inline const uint8_t *after_digits(const uint8_t *at) {
    const uint8_t *start = at;
    for (;; at += sizeof(uint64_t)) {
        const uint64_t others = bg_bytes_above_nine(bg_load_u64(at) ^ BG_EVERY_BYTE('0'));
        if (others) {
            at += __builtin_ctzll(others) / 8;
            return at > start ? at : NULL;
        }
    }
}

static const uint8_t *after_number(const uint8_t *at) {
    at = after_digits(at + (*at == '-'));
    if (at && *at == '.') {
        at = after_digits(at + 1);
    }
    if (at && (*at == 'e' || *at == 'E')) {
        at = after_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    }
    return at;
}

bergy_status bg_json_take_unquoted(bg_json_lexer *lexer, bg_json_token *token) {
    static const struct {
        const char *text;
        size_t size;
        bg_json_kind kind;
    } WORDS[] = {{"{", 1, BG_JSON_OBJECT},        {"[", 1, BG_JSON_ARRAY},         {"null", 4, BG_JSON_NULL},
                 {"true", 4, BG_JSON_BOOLEAN},    {"false", 5, BG_JSON_BOOLEAN},   {"NaN", 3, BG_JSON_NUMBER},
                 {"Infinity", 8, BG_JSON_NUMBER}, {"-Infinity", 9, BG_JSON_NUMBER}};
    const uint8_t *start = lexer->at;
    const uint8_t *end = after_number(start);
    token->kind = BG_JSON_NUMBER;
    for (size_t i = 0; !end && i < BG_COUNT_OF(WORDS); i++) {
        if (*start == (uint8_t)*WORDS[i].text && memcmp(start, WORDS[i].text, WORDS[i].size) == 0) {
            token->kind = WORDS[i].kind;
            end = start + WORDS[i].size;
        }
    }
    if (!end) {
        return bg_json_fail(lexer, "a value");
    }
    token->text = bg_bytes_of(start, (size_t)(end - start));
    lexer->at = end;
    return BERGY_OK;
}

static bergy_status skip_items(bg_json_lexer *lexer, bg_json_kind kind, int depth) {
    if (kind != BG_JSON_OBJECT && kind != BG_JSON_ARRAY) {
        return BERGY_OK;
    }
    if (depth >= BG_MAX_VARIANT_DEPTH) {
        return BG_FAIL(lexer->error, BERGY_UNSUPPORTED, "JSON is nested more than %d levels deep",
                       BG_MAX_VARIANT_DEPTH);
    }
    for (size_t count = 0;; count++) {
        bg_bytes key;
        bool has_item;
        bg_json_token item;
        BG_TRY(bg_json_next_item(lexer, count, kind == BG_JSON_OBJECT ? &key : NULL, &has_item));
        if (!has_item) {
            return BERGY_OK;
        }
        BG_TRY(bg_json_take_token(lexer, &item));
        BG_TRY(skip_items(lexer, item.kind, depth + 1));
    }
}

bergy_status bg_json_take_whole(bg_json_lexer *lexer, bg_json_token *token) {
    BG_TRY(skip_items(lexer, token->kind, 0));
    if (token->kind != BG_JSON_STRING) {
        token->text = bg_bytes_of(token->start, (size_t)(lexer->at - token->start));
    }
    return BERGY_OK;
}
